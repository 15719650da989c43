"""Counts the false alarms and the finds of `bench --rev` over real benchmark harnesses.

Each suite has two benchmarks. Its repository has three commits: the baseline, one that changes only a comment, and one
in which the benchmark `work` does more. A trial compares one of the last two with the baseline. It needs Go, cargo,
Debian's libbenchmark-dev, and pytest-benchmark in the Python that runs it.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bisection import busy_neighbours

ITERATIONS = 10_000


@dataclass
class Suite:
    source_name: str
    source: str  # WORK stands for the iterations of the benchmark that changes.
    comment: str
    build: str
    command: str
    other_files: dict[str, str]


PYTHON = """
def spin(count):
    total = 0.0
    for _ in range(count // 5): total += 1.5
def test_work(benchmark): benchmark(spin, WORK)
def test_other(benchmark): benchmark(spin, 10000)
"""
GO = """
package suite
import "testing"
var sink uint64
//go:noinline
func spin(count int) { x := sink; for i := 0; i < count; i++ { x = (x ^ x>>7) * 6364136223846793005 + 1 }; sink = x }
func BenchmarkWork(b *testing.B) { for i := 0; i < b.N; i++ { spin(WORK) } }
func BenchmarkOther(b *testing.B) { for i := 0; i < b.N; i++ { spin(10000) } }
"""
CPP = """
#include <benchmark/benchmark.h>
static void spin(benchmark::State &state, long count) {
    unsigned long x = 1;
    for (auto _ : state) for (long i = 0; i < count; i++) x = (x ^ x >> 7) * 6364136223846793005UL + 1;
    benchmark::DoNotOptimize(x);
}
BENCHMARK_CAPTURE(spin, work, WORK);
BENCHMARK_CAPTURE(spin, other, 10000);
BENCHMARK_MAIN();
"""
RUST = """
use criterion::*;
fn spin(count: u64) -> u64 {
    (0..black_box(count)).fold(1, |x: u64, _| (x ^ x >> 7).wrapping_mul(6364136223846793005) | 1)
}
fn all(c: &mut Criterion) {
    c.bench_function("work", |b| b.iter(|| spin(WORK)));
    c.bench_function("other", |b| b.iter(|| spin(10000)));
}
criterion_group!(group, all);
criterion_main!(group);
"""
CARGO = """
package = {name = "suite", version = "0.1.0", edition = "2021"}
dev-dependencies.criterion = {version = "0.5", default-features = false, features = ["cargo_bench_support"]}
profile.bench.package."*".opt-level = 0
bench = [{name = "suite", path = "suite.rs", harness = false}]
"""
SUITES = {
    "pytest-benchmark": Suite(
        "test_suite.py",
        PYTHON,
        "#",
        "true",
        f"{shlex.quote(sys.executable)} -m pytest -q --benchmark-json {{results}} --benchmark-max-time 0.02",
        {},
    ),
    "Go": Suite(
        "suite_test.go",
        GO,
        "//",
        "go test -c -o suite",
        "./suite -test.run NONE -test.bench . -test.benchtime 500x",
        {"go.mod": "module suite\ngo 1.19\n"},
    ),
    "Google Benchmark": Suite(
        "suite.cc",
        CPP,
        "//",
        "c++ -O1 suite.cc -o suite -lbenchmark",
        "./suite --benchmark_out={results} --benchmark_min_time=0.01",
        {},
    ),
    "criterion": Suite(
        "suite.rs",
        RUST,
        "//",
        "cargo bench --no-run",
        "CRITERION_HOME={results} cargo bench --bench suite -- --noplot --warm-up-time 0.005 --measurement-time 0.01 "
        "--sample-size 10 --nresamples 20",
        {"Cargo.toml": CARGO},
    ),
}


def make_history(folder: Path, suite: Suite, step: float) -> None:
    git = ["git", "-C", str(folder), "-c", "user.name=Trial", "-c", "user.email=trial@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    for name, text in suite.other_files.items():
        (folder / name).write_text(text)
    for tag, factor in (("base", 1), ("same", 1), ("slower", 1 + step / 100)):
        source = suite.source.replace("WORK", str(round(ITERATIONS * factor)))
        (folder / suite.source_name).write_text(f"{source}{suite.comment} {tag}\n")
        for words in (["add", "."], ["commit", "-qm", tag], ["tag", tag]):
            subprocess.run([*git, *words], check=True)


def changes(folder: Path, suite: Suite, tag: str, options: argparse.Namespace) -> list[tuple[bool, str]]:
    """Each benchmark that is said to have changed: whether it is `work`, and its verdict."""
    words = [options.perfloom, "bench", "--rev", "base", "--rev", tag, "--build-command", suite.build, suite.command]
    words += ["--max-rounds", str(options.max_rounds), "--format", "json"]
    env = os.environ | {"XDG_CACHE_HOME": str(folder / ".git/cache")}
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    rows = [row for row in json.loads(done.stdout)["comparison"] if row["gated"]]
    print(tag, *(f"{row['benchmark']} {row['change']:+.1%} {row['verdict']};" for row in rows), file=sys.stderr)
    return [
        ("work" in row["benchmark"].lower(), row["verdict"]) for row in rows if row["verdict"] in ("slower", "faster")
    ]


def run_trials(options: argparse.Namespace) -> None:
    print("| harness | false alarms | slowdown found |\n|---|--:|--:|")
    for name in options.suites or SUITES:
        with tempfile.TemporaryDirectory() as path:
            folder, suite = Path(path), SUITES[name]
            make_history(folder, suite, options.step)
            alarms = sum(bool(changes(folder, suite, "same", options)) for _ in range(options.same))
            found = sum(changes(folder, suite, "slower", options) == [(True, "slower")] for _ in range(options.slower))
        print(f"| {name} | {alarms} of {options.same} | {found} of {options.slower} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; by default all")
    parser.add_argument("--perfloom", type=lambda path: Path(path).resolve(), default="build/perfloom")
    parser.add_argument("--same", type=int, default=20, help="trials on identical code")
    parser.add_argument("--slower", type=int, default=10, help="trials with the slowdown")
    parser.add_argument("--step", type=float, default=10, help="in percent")
    parser.add_argument("--max-rounds", type=int, default=320)
    parser.add_argument("--neighbours", type=int, default=1, help="processes that are busy now and then")
    options = parser.parse_args()
    with busy_neighbours(options.neighbours):
        run_trials(options)


if __name__ == "__main__":
    main()
