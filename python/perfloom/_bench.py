"""Running benchmarks from a test harness."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Unpack

from . import _core, _output
from ._news import Listener
from ._options import BenchOptions, for_library, with_duckdb
from ._output import Path
from ._trace import Trace
from .errors import ProgramError


class Collected(NamedTuple):
    """A reply that a run collected from its server, as it was sent."""

    benchmark: str
    config: str
    round: int
    value: str


class Results(list[Collected]):
    """The collected values, in the order of the runs."""

    def __init__(self, collected: Iterable[Collected], trace: Trace, failed: int) -> None:
        super().__init__(collected)
        self.trace = trace
        """Has `report()`, and the tables `measurements`, `benchmarks` and `comparison`."""
        self.failed = failed
        """How many cells failed."""


def bench(suite: Path | None = None, *, check: bool = True, **options: Unpack[BenchOptions]) -> Results:
    """Runs a suite, or `commands`, as `perfloom bench` does. With `check`, a cell that fails raises ProgramError."""
    handle = _core.handle()
    with Listener(handle) as news:
        failed = _core.bench(handle, {**for_library(options), "suite": suite}, with_duckdb({}))
    collected = (Collected(name, config, int(round), value) for name, config, round, value in news.of_kind("collected"))
    results = Results(
        collected, Trace(handle, [options["save"]] if options.get("save") else [], [suite] if suite else []), failed
    )
    if failed and check:
        causes = "".join(f"\n  {item[0]}" for item in news.of_kind("failure"))
        error = ProgramError(f"{failed} cell{'s' * (failed > 1)} failed:{causes}", "check=False ignores that")
        error.result = results
        raise error
    return results


def bisect(
    good: str, bad: str, suite: Path | None = None, **options: Unpack[BenchOptions]
) -> dict[str, list[dict[str, Any]]]:
    """Searches the commits from `good` to `bad` as `perfloom bisect` does, and gives `bisection` and `causes`."""
    import json

    handle = _core.handle()

    def search(sink: Mapping[str, object]) -> None:
        if not _core.bisect(handle, good, bad, {**for_library(options), "suite": suite}, with_duckdb({}), sink):
            raise ProgramError("the time is up, and the search has not ended", "raise max_time")

    with Listener(handle):
        return dict(json.loads(_output.to_memory(search, format=_output.format_code("json"))))
