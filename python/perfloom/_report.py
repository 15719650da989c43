"""Reports and comparisons, in any of their formats."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core, _output
from ._news import Listener
from .errors import PartialError

_OUTCOMES = ["slower", "faster", "same", "inconclusive", "no_verdict", "failed", "missing"]
_OUTCOMES += ["nothing_compared", "passed_over", "unclear"]


class Report:
    """It prints as text, and Jupyter shows its HTML page. It keeps what it has scanned for its other formats."""

    def __init__(
        self,
        handles: Sequence[_core.Handle],
        write: Callable[[Mapping[str, object], _core.Scans], int],
        inputs: Sequence[_output.Path],
    ) -> None:
        self._handles, self._write, self._inputs = handles, write, inputs
        self._scans, self._lock = _core.scans(), RLock()
        self._rendered: dict[int, str] = {}
        self.outcomes: frozenset[str] = frozenset()
        """What became of the gated comparisons: slower, faster, same or inconclusive; or why not all were judged:
        no_verdict, failed, missing, nothing_compared, passed_over or unclear."""
        try:
            with Listener(*handles):
                self._rendered[0] = _output.to_memory(self._run).decode()
        except PartialError as error:
            self._rendered[0], error.result = error.result.decode(), self
            raise

    def _run(self, sink: Mapping[str, object]) -> None:
        try:
            with self._lock:
                bits = self._write(sink, self._scans)
            self.outcomes = frozenset(name for i, name in enumerate(_OUTCOMES) if bits >> i & 1)
        except PartialError:
            if not self._rendered:
                raise
        finally:
            for handle in self._handles if self._rendered else ():
                _core.news(handle)  # The first reading has told it all.

    def render(self, format: str = "text") -> str:
        """As text, markdown, html, json, jsonl, csv or tsv; a comparison of profiles also as svg."""
        code = _output.format_code(format)
        if code not in self._rendered:
            self._rendered[code] = _output.to_memory(self._run, format=code).decode()
        return self._rendered[code]

    @property
    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """The rows of each of its tables, such as `findings`."""
        import json

        return dict(json.loads(self.render("json")))

    def save(self, path: _output.Path, format: str | None = None) -> None:
        """The extension picks the format."""
        _output.to_file(self._run, path, self._inputs, format=_output.format_code(format, path))

    def __repr__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        """In a frame of its own, so that its style and script do not meet the notebook's."""
        import html

        return (
            '<iframe title="perfloom" sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:48em;border:0;resize:vertical" '
            f'srcdoc="{html.escape(self.render("html"))}"></iframe>'
        )
