"""Writes recordings of threads that compute, wait and wake each other."""

import struct

from support.perf_data import PID, USUAL_FIELDS, Event, Feature, Field, Flag
from support.perf_views import APP, started

MS = 1_000_000
FIELDS = USUAL_FIELDS | Field.IDENTIFIER
CLOCK, EVERY, SOME, WAKING = range(4)
SWITCH_RECORD, OUT, PREEMPTED = 14, 1 << 13, 1 << 14
WORKER, IDLER = PID + 1, PID + 2
# The fields are not where any kernel has them.
FORMAT = (
    b"name: sched_waking\nID: 77\nformat:\n\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n"
    b"\tfield:pid_t pid;\toffset:4;\tsize:4;\tsigned:1;\n\tfield:unsigned char common_flags;\toffset:8;\tsize:1;\n"
)


class Scene:
    """Times are in milliseconds, and a function is an offset."""

    def __init__(self, with_kernel=True):
        scope = () if with_kernel else (Flag.EXCLUDE_KERNEL,)
        self.recording = started(
            Event(fields=FIELDS, ids=(1,), flags=(Flag.SAMPLE_ID_ALL, Flag.CONTEXT_SWITCH, *scope)),
            Event("context-switches", FIELDS, (2,), config=3, period=1),
            Event("context-switches", FIELDS, (3,), config=3, period=199, flags=(Flag.SAMPLE_ID_ALL, Flag.FREQ)),
            Event("sched:sched_waking", FIELDS | Field.RAW, (4,), type=2, config=77, period=1),
        )
        headers = b"\x17\x08Dtracing0.6\0" + bytes(6) + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
        systems = struct.pack("<II6sIQ", 0, 1, b"sched", 1, len(FORMAT))
        self.recording.features[Feature.TRACING_DATA] = headers + systems + FORMAT

    def name(self, folder, *names):
        """Gives the offsets of functions with these names, as a JIT would list them."""
        starts = [0x1000 * (index + 1) for index in range(len(names))]
        lines = [f"{start:x} 100 {name}\n" for start, name in zip(starts, names, strict=True)]
        (folder / f"perf-{PID}.map").write_text("".join(lines))
        return [start + 8 - APP for start in starts]

    def switch(self, tid, time, misc=0):
        self.recording.add_timed(SWITCH_RECORD, b"", misc, time=time * MS, tid=tid)

    def start(self, tid, time):
        self.recording.fork(PID, tid=tid, time=time * MS)
        self.switch(tid, time)

    def compute(self, tid, function, start, end):
        for time in range(start, end):
            self.recording.sample(APP + function, time * MS, tid=tid, period=MS)

    def wait(self, tid, function, start, end, events=(EVERY,), misc=0, callers=()):
        for event in events:
            self.recording.sample(APP + function, start * MS, tid=tid, period=1, event=event, callers=callers)
        self.switch(tid, start, OUT | misc)
        self.switch(tid, end)

    def wake(self, waker, woken, time, flags=0):
        raw = struct.pack("<iiB", waker, woken, flags)
        self.recording.sample(APP, time * MS, tid=waker, period=1, event=WAKING, raw=raw)

    def end(self, folder, time):
        self.recording.exit(PID, time=time * MS)
        return self.recording.write(folder)
