"""Runs commands while their allocations or writes fail in turn (see fuzz/faults.c), and judges each outcome.

Run as a program with tests/ on PYTHONPATH, it fails at most MOST calls of each KIND in each case that matches PATTERN:

    robust_faults.py MOST [KIND,KIND... [PATTERN]]
"""

import fnmatch
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from robust_samples import SYM, SYM_ADDRESSES, files_in, samples, zipped
from support import breakpad
from support.tool import BINARY

FAILING = BINARY.parent / "fuzz" / "perfloom-failing"
# The variable, what follows the number in it, and what an error must say.
KINDS = {
    "ours": ("FAIL_OURS", "", b"memory"),
    "ours-onward": ("FAIL_OURS", "+", b"memory"),
    "any": ("FAIL_ALLOCATION", "", b""),
    "write": ("FAIL_WRITE", "", b"space"),
}

# A sample, and a command in which `in` is the folder that holds it.
CASES = {
    "perf": ("perf/file", "report in --kallsyms in/kallsyms --symbols symbols.zip"),
    "perf-threads": ("perf/threads", "report in --tree --threads 3"),
    "perf-filter": ("jit/map", "report in --ignore zz --hide zz --by module"),
    "otf2-filter": ("otf2/mpi", "report in --focus . --hide Send --callees main"),
    "perf-json": ("perf/compressed", "report in -o out.json"),
    "perf-html": ("perf/pipe", "report in -o out.html"),
    "perf-table": ("perf/wide", "table samples in -o out.csv.gz"),
    "perf-compare": ("perf/file", "compare in in -o out.svg"),
    "perf-jit": ("jit/dump", "table frames in"),
    "perf-map": ("jit/map", "export folded in -o out"),
    "perf-firefox": ("perf/file", "export firefox in -o out.json.gz"),
    "perf-perfetto": ("perf/file", "export perfetto in -o out"),
    "perf-pprof": ("perf/file", "export pprof in -o out"),
    "perf-flamegraph": ("perf/file", "export flamegraph in -o out.svg"),
    "unwind": ("perf/x86_64", "export folded in --symfs in"),
    "simpleperf": ("perf/simpleperf-2", "report in --proguard in/mapping.txt"),
    "simpleperf-zip": ("perf/simpleperf-1", "export firefox in -o out.zip"),
    "otf2": ("otf2/mpi", "report in"),
    "otf2-html": ("otf2/mixed", "report in -o out.html"),
    "otf2-events": ("otf2/catalogue", "table events in -o out.jsonl"),
    "otf2-info": ("otf2/chunks", "info in"),
    "otf2-copy": ("otf2/mpi", "export otf2 in -o out --from 20ns"),
    "otf2-perfetto": ("otf2/mpi", "export perfetto in -o out"),
    "otf2-firefox": ("otf2/mixed", "export firefox in"),
    "jfr": ("jfr/both", "table samples in"),
    "cpuprofile": ("cpuprofile/cpu", "table frames in"),
    "speedscope": ("speedscope/mixed", "table frames in"),
    "chrome": ("chrome/lines", "table slices in"),
    "chrome-perfetto": ("chrome/ranks", "export perfetto in -o out"),
    "gpu": ("chrome/ranks", "report in"),
    "gpu-compare": ("chrome/ranks", "compare in in"),
    "build": ("chrome/clang", "report in"),
    "pprof": ("pprof/cpu", "report in"),
    "pprof-sum": ("pprof/heaps", "report in"),
    "pprof-compare": ("pprof/heaps", "compare in in"),
    "folded-sum": ("folded/fractions", "report in"),
    "darshan": ("darshan/zlib", "report in"),
    "darshan-html": ("darshan/bzip2", "report in -o out.html"),
    "darshan-many": ("darshan/two", "report in -o out.md"),
    "darshan-merged": ("darshan/two", "export perfetto in -o out"),
    "darshan-parser": ("darshan/rare", "export darshan-parser in --base --total --perf --file -o out"),
    "darshan-dxt": ("darshan/zlib", "export darshan-dxt-parser in"),
    "overheads": ("overheads/new", "report in"),
    "overheads-csv": ("overheads/new", "export ft2csv in --event CXS -o out"),
    "overheads-stats": ("overheads/cpus", "export ft-compute-stats in"),
    "schedule": ("schedules/little", "report in -o out.html"),
    "schedule-stats": ("schedules/big", "export st-job-stats in"),
    "experiments": ("experiments/two", "report in --group-by scheduler"),
    "experiments-tree": ("experiments/two", "export parse-exps in -o out"),
    "results": ("results/own", "report in"),
    "results-html": ("results/own", "report in -o out.html"),
    "results-history": ("results/history", "report in"),
    "results-compare": ("results/google", "compare in in"),
    "results-csv": ("results/wide", "table benchmarks in --format csv"),
    "results-pytest": ("results/pytest", "export perf-data-txt in"),
    "results-gzip": ("packed/gzip", "table measurements in"),
    "results-zip": ("packed/zip", "table measurements in"),
    "sym": ("sym/gzip", "symbolize in/libdemo.so.sym " + " ".join(map(hex, SYM_ADDRESSES))),
    "sql-query": ("otf2/mpi", "query 'SELECT name, sum(self) FROM slices GROUP BY ALL ORDER BY ALL' in -o out.csv"),
    "sql-parquet": ("schedules/little", "export parquet in -o out"),
    "bench": ("results/csv", "bench true true --rounds 2 --warmup 0 --format csv -o out"),
    "bench-suite": ("results/csv", "bench -f suite.yaml --format csv -o out"),
    "elf": ("elf/dwarf-5", "symbolize in/lib.so " + " ".join(map(hex, range(0x3A0, 0x440, 8)))),
}
SUITE = b"""{rounds: 2, warmup: 0, configurations: [a, b], env: {A: "{config}"}, setup: "true",
  benchmarks: [{name: x, command: "echo rate 5 with {config} | cat", metrics: [rate]}]}"""


@dataclass
class Outcome:
    status: int
    stdout: bytes
    stderr: bytes
    files: dict  # All that it has left in the working folder.


class Trial:
    def __init__(self, folder, case):
        sample, command = CASES[case]
        target, name = sample.split("/")
        self.folder, self.work, self.count = folder, folder / "work", folder / "count"
        self.arguments = shlex.split(command)
        if "--threads" not in command and self.arguments[0] not in ("symbolize", "bench"):
            self.arguments += ["--threads", "1"]
        self.arguments += ["--kallsyms", "kallsyms"] * (target == "perf" and "--kallsyms" not in command)
        self.inputs = {f"in/{file}": data for file, data in samples(target)[name].items()}
        self.inputs["symbols.zip"] = zipped({breakpad.member(): breakpad.sym(SYM)})
        self.inputs["kallsyms"] = samples("kallsyms")["list"]["input"]
        self.inputs["suite.yaml"] = SUITE
        breakpad.write_folder(self.work, self.inputs)
        self.given = set(self.work.iterdir())

    def run(self, kind, number):
        variable, suffix, _ = KINDS[kind]
        settings = {variable: f"{number}{suffix * bool(number)}", "FAIL_COUNT": str(self.count)}
        environment = os.environ | settings | {"HOME": str(self.folder), "TMPDIR": str(self.work)}
        done = subprocess.run(
            [FAILING, *self.arguments], cwd=self.work, env=environment, capture_output=True, timeout=60, check=False
        )
        files = {}
        for path in set(self.work.iterdir()) - self.given:
            if path.is_dir():
                files |= {f"{path.name}/{name}": data for name, data in files_in(path).items()}
                shutil.rmtree(path)
            else:
                files[path.name] = path.read_bytes()
                path.unlink()
        if self.arguments[0] == "bench":  # Its figures vary.
            files = {name: sorted(row.split(b",")[1:3] for row in data.splitlines()) for name, data in files.items()}
        return Outcome(done.returncode, done.stdout, done.stderr, files)


def judge(good, got, cause):
    """One of the words in GOOD_VERDICTS, or else what is wrong."""
    if got.status not in (0, 1, 2) or re.search(rb"Sanitizer|runtime error", got.stderr):
        return "a crash or a leak"
    if got.status == 0 and (got.stdout, got.files) == (good.stdout, good.files):
        return "unharmed"
    news = b"\n".join(set(got.stderr.splitlines()) - set(good.stderr.splitlines()))
    if got.status == 0:
        return "warned" if news and cause in news else "other output, and no word of why"
    if got.status == 2 or not news or cause not in news:
        return "an error that does not name the cause"
    partial = b"sources could not be read" in news  # Then the output is whole, and says what it leaves out.
    if not partial and any(good.files.get(name) != data for name, data in got.files.items()):
        return "a file that is not whole"
    return "refused"


GOOD_VERDICTS = {"unharmed", "warned", "refused"}


def sweep(folder, case, kind, most):
    """Returns how often each verdict was given, and a description of each bad one."""
    trial = Trial(folder, case)
    good = trial.run(kind, 0)
    assert good.status == 0 and (good.stdout or good.files), good.stderr
    calls = int(trial.count.read_text())
    verdicts, faults = Counter(), []
    for number in sorted(random.Random(case).sample(range(1, calls + 1), min(calls, most))):
        got = trial.run(kind, number)
        verdict = judge(good, got, KINDS[kind][2])
        verdicts[verdict] += 1
        if verdict not in GOOD_VERDICTS:
            faults.append(f"{case}, {kind} {number}: {verdict} ({got.status}): {got.stderr.decode(errors='replace')}")
    return verdicts, faults


def main(most, kinds="ours,ours-onward,any,write", pattern="*"):
    total = Counter()
    for kind in kinds.split(","):
        for case in fnmatch.filter(CASES, pattern):
            with tempfile.TemporaryDirectory() as folder:
                verdicts, faults = sweep(Path(folder), case, kind, int(most))
            print(*faults, f"{case}, {kind}: {dict(verdicts)}", sep="\n", flush=True)
            total += verdicts
    print(f"{total.total()} runs: {dict(total)}")
    return not set(total) <= GOOD_VERDICTS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
