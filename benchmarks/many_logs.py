"""Summarises 10,000 small Darshan logs beside two PyDarshan loops, which get a sample. Prints a Markdown table.

Run it with a Python that has PyDarshan. If that has Dask too, the sweep of the package built beside the executable is
timed as well.
"""

import argparse
import csv
import importlib
import importlib.util
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import darshan_inputs
from timing import run_once

darshan: Any = importlib.import_module("darshan")
backend: Any = importlib.import_module("darshan.backend.cffi_backend")

LAYERS = {"POSIX": "POSIX", "MPI-IO": "MPIIO", "STDIO": "STDIO"}
SUMMARY_TABLES = "io_overview,io_summary,findings"
Summary = tuple[dict[str, Any], str, float]
"""A log's job record, command line and I/O time."""


def through_reports(path: Path) -> Summary:
    """The calls that PyDarshan's own `job_stats` makes."""
    with darshan.DarshanReport(str(path), read_all=False) as report:
        job, times = report.metadata["job"], [0.0]
        for module in LAYERS.keys() & report.modules.keys():
            report.mod_read_all_records(module)
            totals = backend.accumulate_records(report.records[module].to_df(), module, job["nprocs"])
            times.append(totals.derived_metrics.agg_time_by_slowest)
        return job, report.metadata["exe"], max(times)


def through_the_backend(path: Path) -> Summary:
    """The least that gives the I/O time: no names, no data frames."""
    log = backend.log_open(str(path))
    job, command, times = backend.log_get_job(log), backend.log_get_exe(log), [0.0]
    for module in LAYERS.keys() & backend.log_get_modules(log).keys():
        names = backend.fcounter_names(module)
        meta, read, write, slowest = (
            names.index(f"{LAYERS[module]}_F_{name}_TIME") for name in ("META", "READ", "WRITE", "SLOWEST_RANK")
        )
        shared, by_rank = 0.0, {0: 0.0}
        while record := backend.log_get_record(log, module):
            seconds, rank = record["fcounters"], record["rank"]
            if rank < 0:
                shared += seconds[slowest]
            else:
                by_rank[rank] = by_rank.get(rank, 0.0) + seconds[meta] + seconds[read] + seconds[write]
        times.append(shared + max(by_rank.values()))
    backend.log_close(log)
    return job, command, max(times)


def rank(logs: list[Path], summarise: Callable[[Path], Summary]) -> dict[tuple[str, str], float]:
    times: dict[tuple[str, str], float] = defaultdict(float)
    for job, command, seconds in map(summarise, logs):
        for key in (("job", str(job["jobid"])), ("user", str(job["uid"])), ("program", Path(command.split()[0]).name)):
            times[key] += seconds
    return times


def time_loop(binary: Path, logs: list[Path], summarise: Callable[[Path], Summary]) -> float:
    """Seconds for each log, without Python's start. The loop's totals must be perfloom's."""
    start = time.perf_counter()
    theirs = rank(logs, summarise)
    seconds = time.perf_counter() - start
    command = [str(binary), "table", "io_combined", *map(str, logs), "--format", "csv"]
    rows = csv.DictReader(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines())
    ours = {(row["by"], row["name"]): int(row["io_time"]) / 1e9 for row in rows if (row["by"], row["name"]) in theirs}
    if ours.keys() != theirs.keys() or not all(math.isclose(ours[key], theirs[key], abs_tol=1e-8) for key in ours):
        raise SystemExit(f"{summarise.__name__} and perfloom disagree")
    return seconds / len(logs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the perfloom executable")
    parser.add_argument("folder", type=Path, help="where the logs are made and kept")
    parser.add_argument("--sample", type=int, default=500, help="how many logs the loops get")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    binary, folder = options.binary.resolve(), options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    darshan_inputs.many_logs(folder)
    logs = sorted((folder / "many-logs").iterdir())
    sample = logs[:: max(len(logs) // options.sample, 1)]
    loops = {"as in `job_stats`": through_reports, "over the bare backend": through_the_backend}
    costs = {
        name: statistics.median(time_loop(binary, sample, loop) for _ in range(options.rounds))
        for name, loop in loops.items()
    }
    print("| | logs per second | peak | against each loop |\n|---|--:|--:|--:|")
    for name, cost in costs.items():
        print(f"| a PyDarshan loop, {name} | {1 / cost:,.0f} | | |")

    def race(name: str, command: list[str], output: Path | None = None) -> None:
        runs = []
        for _ in range(options.rounds):
            runs.append(run_once(command, folder))
            if output:
                shutil.rmtree(output)  # A sweep would go on from where it stopped.
        rate = len(logs) / statistics.median(run.seconds for run in runs)
        ratios = ", ".join(f"{rate * cost:.1f}x" for cost in costs.values())
        # Of a sweep, only its largest process would be measured.
        figures = "|" if output else f"{max(run.megabytes for run in runs):.0f} MB | {ratios}"
        print(f"| `{name}` | {rate:,.0f} | {figures} |", flush=True)

    for count in "12":
        race(f"report --threads {count}", [str(binary), "report", "many-logs", "--threads", count])
    if importlib.util.find_spec("distributed") and (binary.parent / "python" / "perfloom" / "sweep.py").exists():
        os.environ["PYTHONPATH"] = str(binary.parent / "python")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            output = Path(scratch, "sweep")
            for count in "12":
                sweep = [
                    sys.executable,
                    "-m",
                    "perfloom.sweep",
                    "many-logs",
                    "--tables",
                    SUMMARY_TABLES,
                    "-o",
                    str(output),
                ]
                race(f"sweep --workers {count}", [*sweep, "--workers", count], output)


if __name__ == "__main__":
    main()
