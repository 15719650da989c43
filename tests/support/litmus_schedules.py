"""Writes sched_trace schedules, and models st-job-stats."""

import random
import struct
from collections import defaultdict

NAME, PARAM, RELEASE, _, SWITCH_TO, SWITCH_AWAY, COMPLETION, BLOCK, RESUME, ACTION, SYS_RELEASE = range(1, 12)
MS = 10**6
ORIGIN = 10**12


class Schedule:
    """Times are in ms from ORIGIN. A record is (type, cpu, pid, job, time or body, data)."""

    def __init__(self):
        self.records = []

    def add(self, kind, pid, job, time, data=0, cpu=0):
        self.records.append((kind, cpu, pid, job, ORIGIN + round(time * MS), data))
        return self

    def task(self, pid, cost, period, name=b"spin", cpu=0):
        self.records += [(NAME, cpu, pid, 0, name, 0), (PARAM, cpu, pid, 0, (cost * MS, period * MS, 0, cpu), 0)]
        return self

    def release(self, pid, job, time, deadline, cpu=0):
        return self.add(RELEASE, pid, job, time, ORIGIN + round(deadline * MS), cpu)

    def run(self, pid, job, start, end, cpu=0, completes=False):
        self.add(SWITCH_TO, pid, job, start, cpu=cpu)
        if completes:
            self.add(COMPLETION, pid, job, end, round((end - start) * MS) * 2, cpu)
        return self.add(SWITCH_AWAY, pid, job + completes, end, cpu=cpu)

    def job(self, pid, job, release, deadline, start, end, cpu=0):
        return self.release(pid, job, release, deadline, cpu).run(pid, job, start, end, cpu, completes=True)

    def write(self, folder, pattern="st-{}.bin", order="<"):
        files = defaultdict(bytearray)
        for kind, cpu, pid, job, body, data in self.records:
            files[cpu] += struct.pack(order + "BBHI", kind, cpu, pid, job)
            if kind == NAME:
                files[cpu] += struct.pack("16s", body)
            elif kind == PARAM:
                files[cpu] += struct.pack(order + "IIIB3x", *body)
            else:
                mirrored = kind == COMPLETION and order == ">"
                files[cpu] += struct.pack(order + "QQ", body, data >> 1 | (data & 1) << 63 if mirrored else data)
        folder.mkdir(parents=True, exist_ok=True)
        for cpu, data in files.items():
            (folder / pattern.format(cpu)).write_bytes(data)
        return folder


def random_schedule(seed, tasks=6, jobs=60):
    """Jobs that migrate, run late and lose records. Only repeated releases have the same time."""
    rng, schedule = random.Random(seed), Schedule()
    for pid in rng.sample(range(1, 65536), tasks):
        schedule.task(pid, 2, 10, cpu=rng.randrange(3))
        time = 0
        for job in range(2, jobs + 2):
            release = job * 10 if rng.random() > 0.03 else job * 10 - rng.choice([181, 191, 201, 211])
            for _ in range(rng.choice([0, 1, 1, 1, 1, 1, 1, 2])):
                schedule.release(pid, job, release, release + 10, rng.randrange(3))
            time = max(time, job * 10)
            for left in reversed(range(rng.randint(1, 4))):
                start = time + rng.uniform(0.1, 2)
                time, cpu = start + rng.uniform(0.1, 2), rng.randrange(3)
                schedule.add(SWITCH_TO, pid, job, start, cpu=cpu)
                if not left:
                    schedule.add(COMPLETION, pid, job, time - 0.01, rng.randrange(4 * MS), cpu)
                schedule.add(SWITCH_AWAY, pid, job + (not left), time, cpu=cpu)
    schedule.records = [record for record in schedule.records if record[0] <= PARAM or rng.random() > 0.03]
    rng.shuffle(schedule.records)
    return schedule


def job_stats(schedule):
    """The rows of st-job-stats."""
    rows = []
    for pid, period in sorted((r[2], r[4][1]) for r in schedule.records if r[0] == PARAM):
        own = sorted((r for r in schedule.records if r[2] == pid and r[0] > PARAM), key=lambda r: r[4])
        for at, (kind, _, _, job, release, deadline) in enumerate(own):
            if kind != RELEASE:
                continue
            ends = [i for i in [i for i in range(at, len(own)) if own[i][0] == COMPLETION][:20] if own[i][3] == job]
            if not ends:
                continue
            left, preemptions, migrations = None, 0, 0
            for other, cpu, *_ in (r for r in own[at : ends[0]] if r[3] == job):
                if other == SWITCH_AWAY:
                    left = cpu
                elif other == SWITCH_TO and left is not None:
                    preemptions, migrations = preemptions + 1, migrations + (cpu != left)
            *_, end, data = own[ends[0]]
            late = end - deadline
            timing = [end - release, late > 0, late, max(late, 0)]
            rows.append([pid, job, period, *timing, data % 2, data // 2, preemptions, migrations])
    return rows
