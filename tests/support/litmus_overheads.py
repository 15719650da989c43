"""Writes Feather-Trace overhead traces, and models what ftsort and ft2csv make of them, with the whole file at hand."""

import random
import struct
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

NAMES = {10: "SYSCALL_IN", 20: "SYSCALL_OUT", 30: "LOCK", 40: "UNLOCK", 100: "SCHED", 102: "SCHED2", 104: "CXS"}
NAMES |= {106: "RELEASE", 110: "TICK", 190: "SEND_RESCHED", 208: "RELEASE_LATENCY", 209: "TIMER_LATENCY"}
SCHED, CXS, TICK, LATENCY = 100, 104, 110, 208
BEST_EFFORT, REAL_TIME, UNKNOWN = range(3)
SUSPEND, RESUME, STRUCK_OUT = 38, 39, 255


@dataclass
class Record:
    event: int
    time: int
    cpu: int = 0
    pid: int = 1000
    kind: int = REAL_TIME
    irq: bool = False
    seq: int = 0


def numbered(records, first=0):
    return [replace(record, seq=(first + i) % 2**32) for i, record in enumerate(records)]


def pairs(values, event=CXS, time=10**9, **fields):
    """Records that give just these samples: the first pair, which is never counted, comes extra."""
    if event >= 200:
        return [Record(event, value, **fields) for value in values]
    records = []
    for value in [1, *values]:
        records += [Record(event, time, **fields), Record(event + 1, time + value, **fields)]
        time += value + 50
    return records


def encode(records, layout="new"):
    """The layouts are new, old, big (as GCC lays out bit fields), swapped (field by field) and big-old."""
    out = bytearray()
    for r in records:
        word, flags = r.time % 2**48 | r.pid << 48, r.kind | r.irq * 0b1100
        if layout.endswith("old"):
            word = r.time
        elif layout == "big":
            word, flags = r.time % 2**48 << 16 | r.pid, r.kind << 6 | r.irq * 0b100001
        out += struct.pack("<QIBBBx" if layout in ("new", "old") else ">QIBBBx", word, r.seq, r.cpu, r.event, flags)
    return bytes(out)


def write(path, records, layout="new"):
    """Numbers the records, and makes the folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(numbered(records), layout))
    return path


EPISODES = [
    [110, 111], [100, 101, 104, 105, 102, 103], [208, 106, 107], [209], [190, 191], [190, 190, 110, 111, 191],
    [102, 110, 111, 103], [140, 141], [198, 199], [230], [10, 11], [20, 21], [30, 31], [40, 41], [40, 100, 101, 41],
    [30, 38, 39, 31], [30, 38, 100, 101, 39, 38, 39, 31], [30, 38, 100, 101, 102, 39, 31], [10, 38, 39, 11], [50, 51],
]  # fmt: skip


def random_trace(seed, count, faults=0.02, cpus=4):
    """Episodes on several CPUs, with every kind of fault. Both the clock and the sequence number wrap."""
    rng = random.Random(seed)
    time, seq = 2**48 - count * 150, 2**32 - count // 3
    running, records = defaultdict(list), []
    while len(records) < count:
        cpu = rng.randrange(cpus) if rng.random() > 0.0005 else rng.choice([200, 254])  # Those two are mostly silent.
        if not running[cpu]:
            pid, kind = rng.choice([0, 700, 900 + cpu, 900 + cpu, 65535 - cpu]), rng.choice([0, 1, 1, 1, 2])
            running[cpu] = [(event, pid, kind) for event in reversed(rng.choice(EPISODES))]
        event, pid, kind = running[cpu].pop()
        time += rng.choice([0, 1, 90, 300, rng.randrange(1000)])
        record = Record(event, time % 2**48, cpu, pid, kind, rng.random() < 2 * faults, seq % 2**32)
        if rng.random() < (faults if cpu < cpus else 0.3):
            record.time = (time + rng.choice([-1, 1]) * rng.choice([500, 10**7])) % 2**48
        if rng.random() < faults:
            record.cpu, record.kind = rng.randrange(cpus), rng.randrange(3)
        if event >= 200:
            record.time = rng.randrange(50_000)
        records.append(record)
        seq += 1 if rng.random() > faults / 2 else rng.choice([0, 2, 2, 5, 1020, 1025, 1026, 70_000, -3000])
    for _ in range(int(count * faults)):
        at = rng.randrange(count)
        records.insert(at + rng.choice([1, 1, 1, 2, 3, 6, 7, 40, 1023, 1024]), records.pop(at))
    return records


def strike_out(records):
    on_cpu = defaultdict(list)
    for record in records:
        if record.event < 200 and record.event != 190:
            on_cpu[record.cpu].append(record)
    struck = 0
    for own in on_cpu.values():
        before = own[0].time
        for record, after in pairwise(own[1:]):
            if before < after.time and not before < record.time < after.time:
                record.event = STRUCK_OUT
                struck += 1
            else:
                before = record.time
    return struck


def nearest(records, at, wanted):
    best, least, far = at, 1023, 0
    for i in range(at, min(at + 1024, len(records))):
        distance = (records[i].seq - wanted) % 2**32
        far += distance > 1023
        if far == 6:
            return at
        if distance <= least:
            best, least = i, distance
        if distance == 0:
            break
    return best


def sort(records):
    """The sorted records, and ftsort's counters under the names of the diagnostics."""
    records = [replace(record) for record in records]
    counts = Counter(struck_out=strike_out(records))
    for at in range(1, len(records)):
        wanted = (records[at - 1].seq + 1) % 2**32
        if records[at].seq == wanted:
            continue
        best = nearest(records, at, wanted)
        late = records[best]
        blockers = [r for r in records[at:best] if r.cpu == late.cpu or r.pid == late.pid != 0]
        if any(190 not in (r.event, late.event) for r in blockers):
            counts["refused_moves"] += 1
        elif best != at:
            records.insert(at, records.pop(best))
            counts["reordered"] += 1
        counts["holes"] += records[at].seq != wanted
    return records, +counts


def until_hole(records, at):
    while at + 1 < len(records) and records[at + 1].seq == (records[at].seq + 1) % 2**32:
        at += 1
        yield records[at]


def pair_by_cpu(start, later, best_effort):
    for record in (r for r in later if r.cpu == start.cpu):
        if record.event == start.event + 1:
            if record.irq:
                return "interrupted"
            if record.time <= start.time:
                return "incomplete"
            counts = best_effort or REAL_TIME in (start.kind, record.kind)
            return (start.time, record.time, record.time - start.time) if counts else "non_rt"
        if record.event == start.event:
            return "incomplete"
        if record.irq:
            return "silent"
    return "incomplete"


def resume_after(suspend, later):
    own = (record for record in later if record.pid == suspend.pid)
    first = next(own, None)
    if not first or first.time < suspend.time:
        return None
    if first.event == RESUME:
        return first
    rest = [record for _, record in zip(range(2), own, strict=False)]
    fits = [record.event for record in [first, *rest]] == [100, 101, RESUME]
    return rest[1] if fits and min(record.time for record in rest) >= first.time else None


def pair_by_pid(start, later):
    total, begin = 0, start
    while begin:
        end = next((r for r in later if r.pid == start.pid or (r.irq and r.cpu == begin.cpu)), None)
        if end and end.irq and end.cpu == begin.cpu:
            return "interrupted"
        if not end or end.time < begin.time + (start.event < 30):
            break
        total += end.time - begin.time
        if end.event == start.event + 1:
            return (start.time, end.time, total)
        begin = resume_after(end, later) if end.event == SUSPEND and start.event >= 30 else None
    return "incomplete"


def extract(records, best_effort=False):
    """By event: the samples as (start, end, value, cpu, pid), and the counts of what was dropped."""
    samples, dropped, ended = defaultdict(list), defaultdict(Counter), set()
    for at, record in enumerate(records):
        event = record.event
        if event in (SUSPEND, RESUME, STRUCK_OUT):
            continue
        if event >= 200:
            outcome = (0, 0, record.time) if record.kind == REAL_TIME else "non_rt"
        elif event % 2:
            ended.add(event - 1)
            continue
        elif event not in ended:
            outcome = "silent"
        elif event >= 100:
            outcome = pair_by_cpu(record, until_hole(records, at), best_effort)
        else:
            outcome = pair_by_pid(record, until_hole(records, at))
        name = NAMES.get(event, str(event))
        if isinstance(outcome, str):
            dropped[name][outcome] += 1
        else:
            samples[name].append((*outcome, record.cpu, record.pid))
    return samples, dropped


def statistics(values):
    """The figures of a row of `overheads`, computed in fractions."""
    values, count = sorted(values), len(values)
    if not values:
        return {"count": 0, "sum": 0, "min": None, "max": None, "mean": None, "median": None, "variance": None}
    mean = Fraction(sum(values)) / count
    figures = {"min": values[0], "max": values[-1], "sum": sum(values), "mean": mean}
    figures["variance"] = Fraction(sum(value * value for value in values)) / count - mean**2
    figures["stddev"] = figures["variance"] ** 0.5
    for name, per_mille in {"median": 500, "p95": 950, "p99": 990, "p999": 999}.items():
        rank, rest = divmod((count - 1) * per_mille, 1000)
        figures[name] = values[rank] + Fraction(rest, 1000) * (values[min(rank + 1, count - 1)] - values[rank])
    return {"count": count} | {name: float(figure) for name, figure in figures.items()}


def figures_of(row, expected):
    return {name: row[name] for name in expected}
