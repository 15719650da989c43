"""Counts how often `perfloom bisect`, and `git bisect run` over hyperfine, name the right commit on a busy machine.

Each trial makes a history of a C program that only burns CPU time. One commit, chosen at random, adds a step; a flat
history has none. hyperfine's judge is told the step's size, and calls a commit bad if its mean is more than half a step
above that of the good commit.
"""

import argparse
import json
import os
import random
import resource
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PROGRAM = """
int main(void) {
    volatile unsigned long seed = 1;
    unsigned long x = seed;
    for (long i = 0; i < %d; i++) x = (x ^ x >> 7) * 6364136223846793005UL + 1;
    seed = x;
    return 0;
}
"""
BUILD = "cc -O1 burn.c -o burn"
NEIGHBOUR = """
import random, time
while True:
    until = time.monotonic() + random.uniform(0.1, 1)
    while time.monotonic() < until: bytes(1 << 22)
    time.sleep(random.uniform(0.1, 1))
"""
JUDGE = f"""{BUILD} || exit 125
hyperfine -N -w 1 -r "$1" --export-csv times.csv ./burn >/dev/null 2>&1 || exit 125
awk -F, -v gate="$2" -v limit="$3" 'NR == 2 {{ t = gate == "cpu" ? $5 + $6 : $2; print t; exit t > limit }}' times.csv
"""


@contextmanager
def busy_neighbours(count: int) -> Iterator[None]:
    neighbours = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(count)]
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()


def output(folder: Path, *command: object, check: bool = True, given: str = "") -> str:
    env = os.environ | {"XDG_CACHE_HOME": str(folder / ".git/cache")}
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=folder, env=env, input=given, check=check, capture_output=True, text=True).stdout


def make_history(folder: Path, options: argparse.Namespace, step_at: int | None) -> list[str]:
    stream = ""
    for n in range(options.commits + 1):
        factor = 1 + options.step / 100 if step_at is not None and n >= step_at else 1
        source = f"/* {n} */{PROGRAM % (options.iterations * factor)}"
        stream += f"commit refs/heads/main\ncommitter Trial <trial@example.org> {n + 1} +0000\ndata 1\nx\n"
        stream += f"M 644 inline burn.c\ndata {len(source)}\n{source}\n"
    output(folder, "git", "init", "-q", "-b", "main")
    output(folder, "git", "fast-import", "--quiet", given=stream)
    output(folder, "git", "reset", "-q", "--hard")
    return output(folder, "git", "rev-list", "--reverse", "main").split()


def ask_perfloom(folder: Path, options: argparse.Namespace, commits: list[str]) -> list[str]:
    arguments = ["./burn", "--build-command", BUILD, "--gate", options.gate, "--format", "json"]
    rows = json.loads(output(folder, options.perfloom, "bisect", commits[0], commits[-1], *arguments))["bisection"]
    return [row["commit"] for row in rows if row["culprit"]]


def ask_hyperfine(folder: Path, options: argparse.Namespace, commits: list[str]) -> list[str]:
    judge = ["sh", "-c", JUDGE, "judge", str(options.runs), options.gate]
    output(folder, "git", "checkout", "-q", commits[0])
    limit = float(output(folder, *judge, 1e9)) * (1 + options.step / 200)
    output(folder, "git", "checkout", "-q", commits[-1])
    if float(output(folder, *judge, 1e9)) <= limit:
        return []
    output(folder, "git", "bisect", "start", commits[-1], commits[0])
    (folder / "judge.sh").write_text(shlex.join([*judge, str(limit)]))
    output(folder, "git", "bisect", "run", "sh", "judge.sh")
    return output(folder, "git", "rev-parse", "refs/bisect/bad").split()


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_trials(options: argparse.Namespace) -> None:
    chance = random.Random(options.seed)
    counts: Counter[tuple[str, str, str]] = Counter()
    costs: Counter[str] = Counter()
    for trial in range(max(options.trials, options.flat)):
        for kind in ["step"] * (trial < options.trials) + ["flat"] * (trial < options.flat):
            if cpu_seconds() > options.cpu_seconds:
                break
            step_at = chance.randint(1, options.commits) if kind == "step" else None
            with tempfile.TemporaryDirectory() as folder:
                commits = make_history(Path(folder), options, step_at)
                expected = [commits[step_at]] if step_at else []
                for tool, ask in (("perfloom", ask_perfloom), ("hyperfine", ask_hyperfine)):
                    before = cpu_seconds()
                    named = ask(Path(folder), options, commits)
                    result = "right" if named == expected else "wrong commit" if named else "missed"
                    counts[tool, kind, result] += 1
                    costs[tool] += round(1000 * (cpu_seconds() - before))
                    print(f"{kind} {trial + 1}, {tool}: {result}", file=sys.stderr)
    print("| tool | history | right | missed | wrong commit |\n|---|---|--:|--:|--:|")
    for tool in costs:
        for kind in ("step", "flat"):
            cells = (str(counts[tool, kind, result]) for result in ("right", "missed", "wrong commit"))
            print(f"| {tool} | {kind} | {' | '.join(cells)} |")
    print("\nCPU time: " + ", ".join(f"{tool} {cost / 1000:.0f} s" for tool, cost in costs.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perfloom", type=lambda path: Path(path).resolve(), default="build/perfloom")
    parser.add_argument("--trials", type=int, default=20, help="histories with a step")
    parser.add_argument("--flat", type=int, default=20, help="histories without one")
    parser.add_argument("--commits", type=int, default=64)
    parser.add_argument("--step", type=float, default=10, help="in percent")
    parser.add_argument("--iterations", type=int, default=20_000_000, help="of the program's loop, about 2 ns each")
    parser.add_argument("--gate", choices=("cpu", "wall"), default="cpu")
    parser.add_argument("--runs", type=int, default=10, help="of hyperfine, for each commit")
    parser.add_argument("--neighbours", type=int, default=1, help="processes that are busy now and then")
    parser.add_argument("--cpu-seconds", type=float, default=float("inf"), help="start no trial after so many")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with busy_neighbours(options.neighbours):
        run_trials(options)


if __name__ == "__main__":
    main()
