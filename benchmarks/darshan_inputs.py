"""Makes large Darshan logs. They are synthetic, with times from a seeded generator. What is already there is kept."""

import random
import shutil
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.darshan_log import COUNTERS, Log, transfers

RANKS = 16
WORDS = struct.Struct("<69q17d")


def save(log: Log, path: Path) -> None:
    log.write(path.with_suffix(".partial")).rename(path)


def add_file(log: Log, chance: random.Random, name: str, rank: int, count: int, now: float) -> None:
    way = chance.choice(("READ", "WRITE", "WRITE", "WRITE"))
    took = count * chance.uniform(1e-5, 2e-4)
    counters = transfers(count, chance.choice((512, 1024, 4096, 16384)), took, way)
    counters |= {"MODE": 0o644, "MEM_ALIGNMENT": 8, "FILE_ALIGNMENT": 4096, "F_META_TIME": chance.uniform(1e-5, 3e-3)}
    counters |= {"F_OPEN_START_TIMESTAMP": now, f"F_{way}_END_TIMESTAMP": now + took, f"F_MAX_{way}_TIME": took / count}
    log.raw("POSIX", name, rank, [WORDS.pack(*(counters.get(key, 0) for key in COUNTERS["POSIX"]))])


def many_records(folder: Path) -> None:
    """many-records.darshan: 16 ranks each make one request to each of 12,500 files."""
    if (folder / "many-records.darshan").exists():
        return
    log, chance = Log(RANKS), random.Random(1)
    for rank in range(RANKS):
        for file in range(12_500):
            add_file(
                log, chance, f"/scratch/job/r{rank:02}/part-{file:06}.dat", rank, 1, (file + chance.random()) / 200
            )
        log.end_stream("POSIX")
    save(log, folder / "many-records.darshan")


def many_segments(folder: Path) -> None:
    """many-segments.darshan: 16 ranks each make 125,000 traced requests to 4 files."""
    if (folder / "many-segments.darshan").exists():
        return
    log, chance = Log(RANKS), random.Random(2)
    for rank in range(RANKS):
        for file in range(4):
            name = f"/scratch/job/r{rank:02}-step{file}.dat"
            starts = [file * 20 + (i + chance.random()) / 2000 for i in range(31_250)]
            segments = [(i % 4 * 1024, 640, start, start + 5e-5) for i, start in enumerate(starts)]
            add_file(log, chance, name, rank, len(segments), starts[0])
            log.dxt(name, rank, segments[::2], segments[1::2])
        log.end_stream("DXT_POSIX")
    save(log, folder / "many-segments.darshan")


def many_logs(folder: Path) -> None:
    """many-logs/: 10,000 logs from 2,500 jobs of 50 users. Each has up to 40 files, a heatmap and 26 mounts."""
    if (folder / "many-logs").exists():
        return
    partial, chance = folder / "many-logs.partial", random.Random(3)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    for number in range(10_000):
        log = Log(4)
        log.jobid, log.uid = number // 4, 1000 + number // 4 % 50
        log.exe = f"/opt/bin/program{log.uid % 12} --case {number}".encode()
        for file in range(chance.randint(1, 40)):
            add_file(log, chance, f"/scratch/{log.jobid}/{file}.dat", file % 4, chance.randint(1, 5000), file + 1)
        log.mounts += [("tmpfs", f"/run/node/part{part}") for part in range(24)]
        log.add("STDIO", "<STDOUT>", 0, WRITES=50, BYTES_WRITTEN=4000, F_WRITE_TIME=chance.uniform(1e-5, 1e-3))
        for rank in range(4):
            log.heatmap("POSIX", rank, 0.8, [0] * 125, [chance.choice((0, 0, 0, 1 << 20)) for _ in range(125)])
        log.write(partial / f"{number:05}.darshan")
    partial.rename(folder / "many-logs")
