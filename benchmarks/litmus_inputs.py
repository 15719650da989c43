"""Makes a large synthetic Feather-Trace file, and holds the chain of reference tools that reads it."""

import heapq
import random
import shlex
import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

CPUS, STRETCH, STRETCHES = 8, 500_000, 40
RECORD = struct.Struct("<QIBBBx")

EVENTS = "SYSCALL_IN SYSCALL_OUT LOCK UNLOCK SCHED SCHED2 CXS RELEASE TICK SCHED_TIMER SEND_RESCHED"
STATISTICS = """
import sys, numpy
for name in sys.argv[1:]:
    v = numpy.fromfile(name, "float32")
    print(name, v.size, v.min(), v.max(), v.mean(), v.var(), numpy.percentile(v, [50, 95, 99, 99.9]))
"""
# It needs feather-trace-tools on PATH, and NumPy.
CHAIN = (
    f"cp overheads.bin sorted && ftsort sorted && for event in {EVENTS} RELEASE_LATENCY TIMER_LATENCY; do"
    f" ft2csv -r -b $event sorted >$event.f32 || exit; done && /usr/bin/python3 -c {shlex.quote(STATISTICS)} *.f32"
)

# A step is an id and the typical cycles since the step before.
SWITCH = [(100, 700), (101, 5000), (104, 100), (105, 2300), (102, 100), (103, 300)]
ENTER, LEAVE = [(10, 500), (11, 250)], [(20, 100), (21, 200)]
EPISODES = [
    (25, [(110, 900), (111, 2600)]),
    (35, SWITCH),
    (10, [(208, 300), (106, 150), (107, 6400), *SWITCH]),
    (3, [(209, 300), (114, 150), (115, 1800)]),
    (9, [(190, 500), (191, 2900), *SWITCH]),
    (7, [*ENTER, (30, 100), (31, 600), *LEAVE]),
    (2, [*ENTER, (30, 100), (38, 900), (100, 400), (101, 5000), (39, 40_000), (31, 300), *LEAVE]),
    (9, [*ENTER, (40, 100), (41, 800), *LEAVE]),
]


def run_cpu(rng: random.Random, cpu: int) -> Iterator[tuple[int, int, int, int]]:
    """The time, CPU, id and pid of each record. Durations are log-normal, with a rare heavy tail."""
    time, weights = 0, [weight for weight, _ in EPISODES]
    while True:
        time += int(rng.expovariate(1 / 30_000))
        pid = 2000 + cpu * 8 + rng.randrange(8)
        for event, cycles in rng.choices(EPISODES, weights)[0][1]:
            tail = min(2 + 4 * rng.paretovariate(1.3), 5000) if rng.random() < 0.002 else 1
            time += 1 + int(cycles * rng.lognormvariate(0, 0.4) * tail)
            yield time, cpu, event, pid


def stretch(rng: random.Random) -> tuple[bytes, bytes]:
    """Records with holes, late arrivals and bad times; then what to add to them for the next stretch."""
    records, number = [], 0
    rows = list(islice(heapq.merge(*(run_cpu(rng, cpu) for cpu in range(CPUS))), STRETCH))
    for time, cpu, event, pid in rows:
        number += 1 if rng.random() > 1e-4 else rng.randint(2, 500)
        time += 10**7 + (rng.randint(-(10**6), 10**6) if rng.random() < 1e-4 else 0)
        time = int(1900 * rng.lognormvariate(0, 0.4)) if event >= 200 else time
        flags = (pid % 8 >= 2) | 0b1100 * (event in (110, 208, 209) or rng.random() < 0.005)
        records.append((time | pid << 48, number, cpu, event, flags))
    for at in rng.sample(range(STRETCH - 1), STRETCH // 500):
        records[at], records[at + 1] = records[at + 1], records[at]
    steps = [RECORD.pack(rows[-1][0] * (record[3] < 200), number, 0, 0, 0) for record in records]
    return b"".join(RECORD.pack(*record) for record in records), b"".join(steps)


def overheads(folder: Path, stretches: int = STRETCHES) -> None:
    """overheads.bin: 20 million records of 13 events on 8 CPUs. One stretch repeats, later in time and sequence."""
    if (folder / "overheads.bin").exists():
        return
    first, step = (int.from_bytes(data, "little") for data in stretch(random.Random(1)))
    with open(folder / "overheads.partial", "wb") as file:
        for number in range(stretches):  # No field overflows, so one long addition moves all records.
            file.write((first + number * step).to_bytes(STRETCH * RECORD.size, "little"))
    (folder / "overheads.partial").rename(folder / "overheads.bin")
