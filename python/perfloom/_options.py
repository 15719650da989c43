"""The keyword arguments that mirror the command's options."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Mapping
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from ._output import Path

if TYPE_CHECKING:
    from datetime import timedelta

Duration: TypeAlias = "str | float | timedelta"
"""Seconds, or text with a unit, such as "1.5ms"."""
Inputs: TypeAlias = Path | Iterable[Path]
Words: TypeAlias = str | Iterable[str]


class FilterOptions(TypedDict, total=False):
    track: str | int
    event: str
    from_: Duration
    to: Duration
    focus: str
    ignore: str
    hide: str


class OpenOptions(TypedDict, total=False):
    input_format: str
    track: str | int
    event: str
    from_: Duration
    to: Duration
    focus: str
    ignore: str
    hide: str
    threads: int
    salvage: bool
    align: Words
    symfs: Path
    kallsyms: Path
    symbols: Inputs
    symbol_servers: Words
    proguard: Path
    no_inline: bool
    no_demangle: bool
    show_art_frames: bool
    job: str | int
    uid: str | int
    include_names: Words
    exclude_names: Words
    group_by: str
    cpu_mhz: float
    best_effort: bool
    equal_samples: bool
    seed: int
    duckdb: Path
    quiet: bool


class ReportOptions(TypedDict, total=False):
    top: int
    tree: bool
    depth: int
    min_percent: float
    callers: str
    callees: str
    by: str
    lines: str
    source: str
    annotate: str
    gate: str
    threshold: float


class ExportOptions(TypedDict, total=False):
    tables: Words
    raw: bool
    base: bool
    total: bool
    perf: bool
    file: bool


class CompareOptions(TypedDict, total=False):
    gate: str
    threshold: float
    top: int
    per: str


class ScaleOptions(TypedDict, total=False):
    weak: bool
    top: int


class BenchOptions(TypedDict, total=False):
    commands: Words
    names: Words
    parameters: Words
    metrics: Words
    setup: Words
    prepare: Words
    conclude: Words
    cleanup: Words
    builds: Words
    revisions: Words
    build_command: str
    filters: Words
    shard: int
    shards: int
    gate: str
    threshold: float
    rounds: int
    max_rounds: int
    warmup: int
    max_time: Duration
    timeout: Duration
    save: Path
    resume: bool
    explain: bool
    keep_baselines: bool


def for_library(options: Mapping[str, object]) -> dict[str, object]:
    """The library takes 0 for its default, and a negative number for none."""
    return {
        name: -1 if name in ("min_percent", "threshold", "warmup") and value == 0 else value
        for name, value in options.items()
    }


@functools.cache
def _packaged_duckdb() -> str | None:
    found = PathFinder.find_spec("_duckdb")
    return found.origin if found else None


def with_duckdb(options: Mapping[str, object]) -> dict[str, object]:
    """DuckDB's Python package holds the whole library, so where that is installed no other is needed."""
    return {"duckdb": None if os.environ.get("PERFLOOM_DUCKDB") else _packaged_duckdb(), **options}


def _expand(path: Path) -> list[Path]:
    """As a shell would, unless a file has this very name. What matches nothing is left for the library to miss."""
    if not isinstance(path, str | os.PathLike):
        return [path]
    text = os.fsdecode(path)
    if not (text.startswith("~") or any(sign in text for sign in "*?[")) or os.path.lexists(text):
        return [path]
    import glob
    from pathlib import PurePath

    found = sorted(glob.glob(os.path.expanduser(text), recursive=True))
    if "**" in text:  # It may give a folder and what is in it, which would then count twice.
        matches = set(map(PurePath, found))
        found = [name for name in found if matches.isdisjoint(PurePath(name).parents)]
    return [*found] or [path]


def flatten(inputs: Iterable[Inputs]) -> list[Path]:
    paths: list[Path] = []
    for item in inputs:
        if hasattr(item, "read") or not isinstance(item, Iterable | os.PathLike):
            raise TypeError(f"an input must be a path or a list of paths, not {item!r}")
        for path in [item] if isinstance(item, str | bytes | os.PathLike) else item:
            paths += _expand(path)
    return paths
