"""usage: drift.py PERFLOOM [PROCESSES]

Measures how far identical code drifts between two runs of a harness, which the allowance for drift has to cover.
It runs the same benchmarks many times, compares every two runs, and prints the changes and the false verdicts.
It needs go and hyperfine on PATH, and pytest-benchmark in the Python that runs it.
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PYTHON_BENCHMARKS = """
import json, random, re
NUMBERS = random.Random(1).sample(range(10**6), 500)
TEXT = json.dumps([{"id": n, "name": str(n)} for n in NUMBERS])
def test_sort(benchmark): benchmark(sorted, NUMBERS)
def test_parse(benchmark): benchmark(json.loads, TEXT)
def test_search(benchmark): benchmark(re.findall, r"\\d+", TEXT)
"""

GO_BENCHMARKS = """package drift
import ("crypto/sha256"; "math/rand"; "sort"; "testing")
func BenchmarkSort(b *testing.B) { for i := 0; i < b.N; i++ { sort.Ints(rand.New(rand.NewSource(1)).Perm(1000)) } }
func BenchmarkHash(b *testing.B) { data := make([]byte, 1<<16); for i := 0; i < b.N; i++ { sha256.Sum256(data) } }
func BenchmarkMap(b *testing.B) {
    for i := 0; i < b.N; i++ { m := map[int]int{}; for k := 0; k < 500; k++ { m[k] = k } }
}
"""

# Each writes the file $OUT.
HARNESSES = {
    "pytest-benchmark": '"$PYTHON" -m pytest -q --benchmark-max-time=0.2 --benchmark-json="$OUT" test_drift.py',
    "go test": './drift.test -test.bench=. -test.count=6 -test.benchtime=40ms > "$OUT"',
    "hyperfine": """hyperfine -N --runs 20 --export-json "$OUT" 'gzip -c text' 'sort text'""",
}


def shell(command: str, folder: Path, output: str = "") -> None:
    prefix = ["env", f"PYTHON={sys.executable}", f"OUT={output}", "sh", "-c"]
    subprocess.run([*prefix, command], cwd=folder, check=True, capture_output=True)


def compare(perfloom: Path, old: Path, new: Path, *options: str) -> list[tuple[float, bool]]:
    """The size of each gated change, and whether it is called one."""
    rows = json.loads(subprocess.check_output([perfloom, "compare", old, new, "--format", "json", *options]))
    return [(abs(row["change"]), row["verdict"] in ("slower", "faster")) for row in rows["comparison"] if row["gated"]]


def main() -> None:
    perfloom, processes = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 20
    print("| harness | median change | 95th percentile | largest | false at 2% | false at the allowance |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test_drift.py").write_text(PYTHON_BENCHMARKS, encoding="utf-8")
        (folder / "drift_test.go").write_text(GO_BENCHMARKS, encoding="utf-8")
        shell("go mod init drift && go test -c -o drift.test && seq 60000 > text", folder)
        for harness, command in HARNESSES.items():
            files = [folder / f"{number}.out" for number in range(processes)]
            for file in files:
                shell(command, folder, file.name)
            pairs = list(itertools.combinations(files, 2))
            strict = [row for pair in pairs for row in compare(perfloom, *pair, "--threshold", "2")]
            allowed = [row for pair in pairs for row in compare(perfloom, *pair)]
            sizes = [size for size, _ in strict]
            figures = [statistics.median(sizes), statistics.quantiles(sizes, n=20)[-1], max(sizes)]
            figures += [statistics.mean(is_false for _, is_false in rows) for rows in (strict, allowed)]
            print(f"| {harness} | " + " | ".join(f"{figure:.1%}" for figure in figures) + " |", flush=True)


if __name__ == "__main__":
    main()
