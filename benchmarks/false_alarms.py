"""Live trials of `perfloom bench` beside hyperfine: false alarms, a 5% slowdown, and the cost of a run."""

import argparse
import json
import math
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = """
#include <stdlib.h>
int main(int count, char **words)
{
    unsigned long state = 1;
    for (long i = atol(words[1]); i; i--)
        state = (state ^ state >> 29) * 6364136223846793005u + 1;
    return state == 0;
}
"""
STEPS = 4_000_000
HYPERFINE_RUNS = 30
CRITICAL_T = 2.0  # Two-sided 5%, at about 58 degrees of freedom.


def our_verdict(perfloom: Path, baseline: str, candidate: str, gate: str) -> str:
    command = [str(perfloom), "bench", baseline, candidate, "--gate", gate, "--max-time", "1.3", "--format", "json"]
    rows = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["comparison"]
    return str(next(row["verdict"] for row in rows if row["gated"]))


def their_verdict(folder: Path, baseline: str, candidate: str) -> str:
    """Welch's test on hyperfine's times."""
    export = folder / "hyperfine.json"
    options = ["-N", "-w", "1", "-r", str(HYPERFINE_RUNS), "--export-json", str(export)]
    subprocess.run(["hyperfine", *options, baseline, candidate], capture_output=True, check=True)
    before, after = (result["times"] for result in json.loads(export.read_text())["results"])
    error = math.sqrt((statistics.variance(before) + statistics.variance(after)) / HYPERFINE_RUNS)
    t = (statistics.mean(after) - statistics.mean(before)) / error
    return "slower" if t > CRITICAL_T else "faster" if t < -CRITICAL_T else "same"


def print_trials(perfloom: Path, folder: Path, trials: int) -> None:
    subprocess.run(["cc", "-O2", "-x", "c", "-", "-o", folder / "work"], input=WORK, text=True, check=True)
    plain, slowed = (shlex.join([str(folder / "work"), str(steps)]) for steps in (STEPS, STEPS * 105 // 100))
    for title, candidate, gate, counted in (
        ("a command against itself: called different", plain, "wall", ("slower", "faster")),
        ("5% more work: called slower (`--gate cpu`)", slowed, "cpu", ("slower",)),
    ):
        ours = theirs = 0
        for _ in range(trials):
            ours += our_verdict(perfloom, plain, candidate, gate) in counted
            theirs += their_verdict(folder, plain, candidate) in counted
        print(f"| {title} | {ours} of {trials} | {theirs} of {trials} |", flush=True)


def print_cost(perfloom: Path, runs: int) -> None:
    """Whole processes in turn, so start-up and the report count too."""
    commands = (
        [str(perfloom), "bench", "true", "--warmup", "0", "--rounds", str(runs)],
        ["hyperfine", "-N", "--runs", str(runs), "true"],
    )
    seconds: list[list[float]] = [[], []]
    for _ in range(7):
        for command, taken in zip(commands, seconds, strict=True):
            started = time.perf_counter()
            subprocess.run(command, capture_output=True, check=True)
            taken.append(time.perf_counter() - started)
    ours, theirs = (statistics.median(taken) / runs * 1e6 for taken in seconds)
    print(f"| a run of `true`, all included | {ours:.0f} µs | {theirs:.0f} µs |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perfloom", type=lambda text: Path(text).resolve(), default=ROOT / "build" / "perfloom")
    parser.add_argument("--trials", type=int, default=60)
    parser.add_argument("--runs", type=int, default=1000, help="runs of `true` in each timing")
    arguments = parser.parse_args()
    print("| | perfloom | hyperfine |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        print_trials(arguments.perfloom, Path(folder), arguments.trials)
    print_cost(arguments.perfloom, arguments.runs)


if __name__ == "__main__":
    main()
