"""Runs perfloom's side of each race on its input and on ten times as much. Prints a Markdown table of the growth.

The large inputs take up to 6 GB. They are made one at a time, and deleted.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import growth_inputs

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
    """CPU time in user and kernel mode, and peak memory. What the command prints is thrown away."""
    with tempfile.TemporaryDirectory() as scratch:
        # Linux hands a process's peak on through exec, so it is read by a small parent, not by Python.
        peak, before = Path(scratch, "peak"), os.times()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak, *command],
            cwd=folder,
            env={**os.environ, "DEBUGINFOD_URLS": "", "XDG_CACHE_HOME": scratch},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        after = os.times()
        if done.returncode:
            raise SystemExit(f"{shlex.join(command)} failed: {done.stderr.decode(errors='replace')}")
        shutil.rmtree(folder / "copy", ignore_errors=True)  # No writer replaces an OTF2 archive.
        seconds = after.children_user + after.children_system - before.children_user - before.children_system
        return Cost(seconds, int(peak.read_text()) / 1024)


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the perfloom executable, with perfloom-write beside it")
    parser.add_argument("folder", type=Path, help="where the benchmarks' inputs are made and kept")
    parser.add_argument("kinds", nargs="*", help=f"any of {', '.join(KINDS)}; all by default")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_intermixed_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"no such kind: {', '.join(sorted(unknown))}")
    binary, kept = options.binary.resolve(), options.folder.resolve()
    kept.mkdir(parents=True, exist_ok=True)
    print("| race | CPU time | at 10x | ratio | memory | at 10x | ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for kind in options.kinds or KINDS:
        make, races = KINDS[kind]
        with tempfile.TemporaryDirectory(dir=kept) as small, tempfile.TemporaryDirectory(dir=kept) as large:
            make(growth_inputs.Order(kept, Path(small), 1, binary.parent))
            make(growth_inputs.Order(kept, Path(large), TIMES, binary.parent))
            for race in races:
                row = compare(our_side(RACES[race], binary), Path(small), Path(large), options.rounds)
                print(f"| `{race}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
