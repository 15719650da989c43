"""Recordings whose figures are easy to tell."""

from functools import cache
from pathlib import Path

from support.otf2_archive import Archive
from support.perf_data import USUAL_FIELDS, Event, Field, Recording

MODULE_SIZE = 0x1000


@cache
def perf_bytes(count, events=1):
    """Sample i has period i + 1 and comes i ms after the first. Threads 10 and 11 take turns, as do the events."""
    fields = USUAL_FIELDS | Field.IDENTIFIER
    kinds = [Event("cpu-clock", fields, ids=(1,)), Event("page-faults", fields, ids=(2,), config=2)]
    recording = Recording(*kinds[:events])
    recording.comm("main", pid=10)
    recording.comm("worker", pid=10, tid=11)
    recording.mmap(0x10000, MODULE_SIZE, "/missing/program", pid=10)
    for i in range(count):
        values = {"pid": 10, "tid": 10 + i % 2, "period": i + 1, "event": i % events, "callers": (0x10800,)}
        recording.sample(0x10000 + i % 7, 10**9 + i * 10**6, **values)
    return recording.as_file()


def perf_of_stacks(calls):
    """A sample for each pair of stack (root first) and period. Each name is a module with one function in it."""
    recording = Recording()
    names = sorted({name for stack, _ in calls for name in stack})
    starts = {name: MODULE_SIZE * (16 + index) for index, name in enumerate(names)}
    for name, start in starts.items():
        recording.mmap(start, MODULE_SIZE, f"/missing/{name}")
    for time, (stack, period) in enumerate(calls, 1):
        returns = [starts[name] + 1 for name in reversed(stack[:-1])]
        recording.sample(starts[stack[-1]], time, period=period, callers=returns)
    return recording.as_file()


def write_calls(folder, *tracks):
    """An OTF2 archive. Each track is a list of pairs: regions to enter one in another, and the ns spent in the last."""
    archive = Archive(Path(folder))
    for number, calls in enumerate(tracks):
        location, tick = archive.location(number, process=number), 0
        for stack, duration in calls:
            for name in stack:
                location.enter(tick, name)
            tick += duration
            for name in reversed(stack):
                location.leave(tick, name)
    return archive.write()
