"""Recordings of every format from one imagined job, with figures that are easy to tell."""

import json
import os
from pathlib import Path

import pytest
from parallel.parallel_job import Job

from support import litmus_schedules
from support.darshan_log import START, Log, transfers
from support.perf_data import PID, Feature, Recording
from support.tool import BINARY, SANITIZED

MS = 10**6
CODE = 0x10000000
DUCKDB = Path(os.environ.get("PERFLOOM_DUCKDB") or BINARY.parent / "duckdb" / "lib" / "libduckdb.so")
needs_duckdb = pytest.mark.skipif(not DUCKDB.exists(), reason="needs libduckdb, which scripts/get-duckdb installs")


def let_duckdb_throw(monkeypatch):
    """AddressSanitizer can only pass an exception on to a C++ library that was there from the start."""
    if SANITIZED:
        own = DUCKDB.with_name("libstdc++.so.6")
        monkeypatch.setenv("LD_PRELOAD", str(own.absolute()) if own.exists() else own.name)


def profile(folder, lost=0):
    """A sample every 100 ms for 2 s, from `main` through `solve`: the first five in `flush`, the others in `step`."""
    folder.mkdir(parents=True, exist_ok=True)
    starts = {name: CODE + 0x100 * i for i, name in enumerate(["main", "solve", "flush", "step"])}
    (folder / f"perf-{PID}.map").write_text("".join(f"{start:x} 100 {name}\n" for name, start in starts.items()))
    recording = Recording()
    recording.features[Feature.CLOCK_DATA] = recording.pack("IIQQ", 1, 1, START * 10**9, 0)
    recording.comm("solver")
    recording.mmap(CODE, 0x1000, "//anon")
    for i in range(20):
        leaf = starts["flush" if i < 5 else "step"]
        recording.sample(leaf, (100 * i + 1) * MS, period=100 * MS, callers=(starts["solve"] + 1, starts["main"] + 1))
    if lost:
        recording.lost(lost, time=2000 * MS)
    (folder / "perf.data").write_bytes(recording.as_file())
    return folder / "perf.data"


def io_log(path, number=0, files=2):
    """File i has 10 (i + 1) + number writes of 100 bytes. The first is traced, from 0 to 0.5 s."""
    log = Log()
    log.jobid, log.uid = 100 + number, 1000 + number % 3
    for i in range(files):
        log.add("POSIX", f"/scratch/{number}/out{i}", i % 4, **transfers(10 * (i + 1) + number, 100, 0.5))
    log.dxt(f"/scratch/{number}/out0", 0, [(0, 100, 0.0, 0.5)])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(log.encode())
    return path


def mpi_trace(folder):
    """Of 100 ns in `main`, rank 0 sends for 10 and rank 1 receives for 32."""
    job = Job(folder, 2)
    for track in job.tracks:
        track.enter(0, "main")
    job.send(0, 30, 40, 1)
    job.receive(1, 10, 42, 0)
    for track in job.tracks:
        track.leave(100, "main")
    job.write()
    return folder


def schedule(folder):
    """Two jobs of `spin`, of which the second ends 3 ms late."""
    return litmus_schedules.Schedule().task(7, 2, 10).job(7, 2, 10, 20, 11, 13).job(7, 3, 20, 30, 21, 33).write(folder)


def results(path, times=(1.0, 2.0, 3.0)):
    path.write_text(json.dumps({"results": [{"command": "solve", "times": list(times), "mean": 0}]}))
    return path


def all_formats(folder):
    profile(folder)
    io_log(folder / "job.darshan")
    mpi_trace(folder / "trace")
    schedule(folder / "schedule")
    results(folder / "times.json")
    return folder
