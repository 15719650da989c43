"""Runs perfloom's side of each race on its input and on ten times as much. Prints a Markdown table of the growth.

The large inputs take up to 6 GB. They are made one at a time, and deleted.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import growth_inputs
from timing import parse_arguments, run_once

from run import RACES, our_side

TIMES = 10
KINDS: dict[str, tuple[Callable[[growth_inputs.Order], None], list[str]]] = {
    "perf": (growth_inputs.frame_pointers, ["perf-report", "perf-firefox"]),
    "dwarf": (growth_inputs.copied_stacks, ["dwarf-firefox", "dwarf-inline"]),
    "archive": (growth_inputs.recordings, ["archive"]),
    "sym": (growth_inputs.symbols, ["sym-index"]),
    "otf2": (growth_inputs.otf2, ["otf2-profile", "otf2-report", "otf2-copy", "otf2-query"]),
    "otf2-ranks": (growth_inputs.otf2_ranks, ["otf2-report"]),
    "darshan": (growth_inputs.many_records, ["darshan-report", "darshan-text", "darshan-frame"]),
    "dxt": (growth_inputs.many_segments, ["darshan-dxt"]),
    "feather-trace": (growth_inputs.overheads, ["feather-trace"]),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str], folder: Path) -> Cost:
    run = run_once(command, folder, keeps_output=False)
    return Cost(run.cpu_seconds, run.megabytes)


def compare(command: list[str], small: Path, large: Path, rounds: int) -> str:
    """Runs on the small input, as much work in all, surround each on the large one. Gives the median round."""
    pairs = []
    for _ in range(rounds):
        runs = [measure(command, small) for _ in range(TIMES // 2)]
        grown = measure(command, large)
        runs += [measure(command, small) for _ in range(TIMES // 2)]
        pairs.append((Cost(sum(run.seconds for run in runs) / TIMES, max(run.megabytes for run in runs)), grown))
    one, ten = sorted(pairs, key=lambda pair: pair[1].seconds / pair[0].seconds)[(rounds - 1) // 2]
    return (
        f"{one.seconds:.2f} s | {ten.seconds:.2f} s | {ten.seconds / one.seconds:.1f}x | "
        f"{one.megabytes:.0f} MB | {ten.megabytes:.0f} MB | {ten.megabytes / one.megabytes:.1f}x"
    )


def main() -> None:
    options = parse_arguments(argparse.ArgumentParser(description=__doc__), KINDS, rounds=3)
    binary, kept = options.binary, options.folder
    print("| race | CPU time | at 10x | ratio | memory | at 10x | ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for kind in options.names:
        make, races = KINDS[kind]
        with tempfile.TemporaryDirectory(dir=kept) as small, tempfile.TemporaryDirectory(dir=kept) as large:
            make(growth_inputs.Order(kept, Path(small), 1, binary.parent))
            make(growth_inputs.Order(kept, Path(large), TIMES, binary.parent))
            for race in races:
                row = compare(our_side(RACES[race], binary), Path(small), Path(large), options.rounds)
                print(f"| `{race}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
