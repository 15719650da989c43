"""Opening recordings, and asking them questions."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Unpack

from . import _core, _output
from ._news import Listener
from ._options import (
    CompareOptions,
    ExportOptions,
    FilterOptions,
    Inputs,
    OpenOptions,
    ReportOptions,
    ScaleOptions,
    Words,
    flatten,
    for_library,
    with_duckdb,
)
from ._report import Report
from ._table import Table
from .errors import UsageError


def _limited(limit: int | None) -> dict[str, object]:
    return {"limited": limit is not None, "limit": limit}


def _parameter_texts(parameters: Iterable[str | float]) -> list[str]:
    if isinstance(parameters, Mapping | set | bytes) or not isinstance(parameters, Iterable):
        raise TypeError(f"parameters must be a list of the values of $1, $2 and so on, not {parameters!r}")
    values: list[object] = [parameters] if isinstance(parameters, str) else list(parameters)
    for value in values:
        if value is None or isinstance(value, bytes | bytearray):
            raise TypeError(f"a parameter cannot be {value!r}; give text or a number, or write NULL in the SQL")
    return [str(value) for value in values]


class Trace:
    """One or more recordings, as open() found them. Several threads may use it at once."""

    def __init__(
        self, handle: _core.Handle, inputs: Sequence[_output.Path], side_files: Sequence[_output.Path] = ()
    ) -> None:
        self._open_handle: _core.Handle | None = handle
        self._names = inputs
        # What no output may replace, wherever the program has moved to by then.
        self._inputs = [path if path == "-" else os.path.abspath(path) for path in (*inputs, *side_files)]

    @property
    def _handle(self) -> _core.Handle:
        if (handle := self._open_handle) is None:
            raise UsageError("the trace is closed", "use it inside its `with` block")
        return handle

    def close(self) -> None:
        """Its tables and reports keep working. Its files are closed when the last of those is gone."""
        self._open_handle = None

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        names = [repr(os.fspath(path)) for path in self._names[:3]] + ["…"] * (len(self._names) > 3)
        return f"<perfloom.Trace of {', '.join(names) or 'results'}{'' if self._open_handle else ', closed'}>"

    def filter(self, **options: Unpack[FilterOptions]) -> Trace:
        """A narrower trace, which shares what this one has decoded. Times count from each source's first event."""
        handle = _core.handle()
        _core.filter(handle, self._handle, options)
        narrower = Trace(handle, self._names)
        narrower._inputs = self._inputs
        return narrower

    def table(self, name: str, columns: Words | None = None, limit: int | None = None) -> Table:
        """One table, such as "profile" or "posix". `table("contents")` lists those that the recordings fill."""
        handle = self._handle
        names = columns if columns is None or isinstance(columns, str) else list(columns)
        return Table(
            handle, lambda most: _core.scan(handle, name, {"columns": names, **_limited(most)}), limit, self._inputs
        )

    def query(self, sql: str, parameters: Iterable[str | float] = ()) -> Table:
        """Runs DuckDB's SQL, in which every table is a view. `parameters` are the values of $1, $2 and so on."""
        handle = self._handle
        texts = _parameter_texts(parameters)
        return Table(
            handle,
            lambda most: _core.query(handle, sql, {"parameters": texts, **_limited(most)}),
            inputs=self._inputs,
            keep_first=True,
        )

    def report(self, **options: Unpack[ReportOptions]) -> Report:
        """Says where the time went."""
        handle, fields = self._handle, for_library(options)
        return Report([handle], lambda sink, scans: _core.report(handle, fields, sink, scans), self._inputs)

    def scale(self, **options: Unpack[ScaleOptions]) -> Report:
        """Says how a program scales, from its runs of several sizes, and which functions lose the most time."""
        handle, fields = self._handle, for_library(options)
        return Report([handle], lambda sink, scans: _core.scale(handle, fields, sink, scans), self._inputs)

    def compare(self, candidate: Trace, **options: Unpack[CompareOptions]) -> Report:
        """Says what changed from this baseline to the candidate: by how much, how surely, and where."""
        if not isinstance(candidate, Trace):
            raise TypeError(f"the candidate must be a Trace, not {candidate!r}; perfloom.compare() takes paths")
        first, second, fields = self._handle, candidate._handle, for_library(options)
        inputs = [*self._inputs, *candidate._inputs]
        return Report([first, second], lambda sink, scans: _core.compare(first, second, fields, sink, scans), inputs)

    def export(self, format: str, output: _output.Path, **options: Unpack[ExportOptions]) -> None:
        """Writes the recordings for another tool, as `perfloom export` does."""
        handle = self._handle
        fields = {**options, "archive": os.fspath(output).endswith(".zip")}
        with Listener(handle):
            if format.lower() in _core.folder_formats:
                _core.export(handle, format, {**fields, "folder": output}, {})
            else:
                _output.to_file(lambda sink: _core.export(handle, format, fields, sink), output, self._inputs, format)


def open(*inputs: Inputs, **options: Unpack[OpenOptions]) -> Trace:
    """Finds the recordings in files, folders and archives. They are decoded only when rows are asked for."""
    return open_exactly(flatten(inputs), options)


def open_exactly(paths: Sequence[_output.Path], options: Mapping[str, object]) -> Trace:
    """No path is a pattern."""
    handle, fields = _core.handle(), with_duckdb(options)
    with Listener(handle):
        _core.open(handle, paths, fields, bool(fields.pop("quiet", False)), False)
    side_files = [fields.get("kallsyms"), fields.get("proguard")]
    return Trace(handle, paths, [path for path in side_files if isinstance(path, str | os.PathLike)])


def read_together(trace: Trace, names: list[str] | None) -> tuple[list[str], Callable[[str], Table]]:
    """Reads each source once for these tables, or for all. Gives those that have rows, and a way to get any of them.

    The rows wait in a temporary file. Those that combine several sources are left out.
    """
    handle = trace._handle
    with Listener(handle):
        stock, filled = _core.stock(handle, names)
    return filled, lambda name: Table(handle, lambda _: _core.scan_stock(handle, stock, name))


def _open_for(inputs: Iterable[Inputs], options: dict[str, Any]) -> Trace:
    """Takes the options of open() out of `options`."""
    return open(*inputs, **{name: options.pop(name) for name in {*_core.open_keywords, "quiet"} & options.keys()})


class _ReportAll(OpenOptions, ReportOptions):
    pass


class _ExportAll(OpenOptions, ExportOptions):
    pass


class _ScaleAll(OpenOptions, ScaleOptions):
    pass


class _CompareAll(OpenOptions, CompareOptions):
    pass


def _mutable(options: Mapping[str, object]) -> dict[str, Any]:
    return dict(options)


def query(sql: str, *inputs: Inputs, parameters: Iterable[str | float] = (), **options: Unpack[OpenOptions]) -> Table:
    """open(), and then Trace.query()."""
    return open(*inputs, **options).query(sql, parameters)


def report(*inputs: Inputs, **options: Unpack[_ReportAll]) -> Report:
    """open(), and then Trace.report()."""
    rest = _mutable(options)
    return _open_for(inputs, rest).report(**rest)


def scale(*inputs: Inputs, **options: Unpack[_ScaleAll]) -> Report:
    """open(), and then Trace.scale()."""
    rest = _mutable(options)
    return _open_for(inputs, rest).scale(**rest)


def export(format: str, *inputs: Inputs, output: _output.Path, **options: Unpack[_ExportAll]) -> None:
    """open(), and then Trace.export()."""
    rest = _mutable(options)
    _open_for(inputs, rest).export(format, output, **rest)


def compare(baseline: Inputs | Trace, candidate: Inputs | Trace, **options: Unpack[_CompareAll]) -> Report:
    """Opens each side that is no Trace yet, and then calls Trace.compare()."""
    rest = _mutable(options)
    first = baseline if isinstance(baseline, Trace) else _open_for([baseline], rest := _mutable(options))
    second = candidate if isinstance(candidate, Trace) else _open_for([candidate], rest := _mutable(options))
    return first.compare(second, **rest)


def tables() -> Table:
    """Describes every table and column: table, column, type, unit, description."""
    handle = _core.handle()
    return Table(handle, lambda _: _core.catalogue(handle))
