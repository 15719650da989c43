"""Running benchmarks from a test harness."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, Unpack

from . import _core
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
