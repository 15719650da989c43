"""Writes perf.data files. It follows the format's description and shares nothing with the reader."""

import struct
import subprocess
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag

Field = IntFlag(
    "Field",
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT DATA_SRC "
    "IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT",
)
Read = IntFlag("Read", "TIME_ENABLED TIME_RUNNING ID GROUP LOST")


class Record(IntEnum):
    MMAP = 1
    LOST = 2
    COMM = 3
    EXIT = 4
    THROTTLE = 5
    FORK = 7
    SAMPLE = 9
    MMAP2 = 10
    LOST_SAMPLES = 13
    CALLCHAIN_DEFERRED = 22
    ATTR = 64
    TRACING_DATA = 66
    BUILD_ID = 67
    FINISHED_ROUND = 68
    AUXTRACE = 71
    EVENT_UPDATE = 78
    FEATURE = 80
    COMPRESSED = 81
    COMPRESSED2 = 83


class Feature(IntEnum):
    TRACING_DATA = 1
    BUILD_ID = 2
    HOSTNAME = 3
    OS_RELEASE = 4
    VERSION = 5
    ARCH = 6
    COMMAND = 11
    EVENT_DESC = 12
    DIRECTORY = 24
    COMPRESSED = 27
    CPU_CAPABILITIES = 28
    CLOCK_DATA = 29


class Flag(IntEnum):
    """Bit numbers among an attr's flags."""

    INHERIT = 1
    EXCLUDE_KERNEL = 5
    FREQ = 10
    SAMPLE_ID_ALL = 18
    EXCLUDE_CALLCHAIN_USER = 22
    CONTEXT_SWITCH = 26


KERNEL_MODE, USER_MODE = 1, 2
# Markers in a call chain.
KERNEL, USER, USER_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
BRANCH_CALL_STACK, BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 11, 1 << 17, 1 << 19
USUAL_FIELDS = Field.IP | Field.TID | Field.TIME | Field.PERIOD | Field.CALLCHAIN
PID = 100
# The value of the fields that a reader must step over.
FILLER = 0x5A5A5A5A5A5A5A5A


@dataclass
class Event:
    name: str = "cpu-clock"
    fields: int = USUAL_FIELDS
    ids: tuple = ()
    type: int = 1
    config: int = 0
    period: int = 1000
    flags: tuple = (Flag.SAMPLE_ID_ALL,)
    read_format: int = 0
    branch_options: int = 0
    user_registers: int = 0  # A mask of perf's register numbers.
    stack_size: int = 0
    max_stack: int = 0


@dataclass
class Sample:
    """Every value that a sample can hold. Its event's `fields` pick those that are written."""

    ip: int
    time: int
    pid: int = PID
    tid: int = None  # By default the pid.
    period: int = 1000
    cpu: int = 0
    mode: int = USER_MODE
    event: int = 0  # An index of the recording's events.
    id: int = None  # By default the event's first.
    callers: tuple = ()  # Return addresses in user code, the innermost first.
    chain: list = None  # The whole call chain with its markers, in place of `callers`.
    readings: tuple = ()  # Pairs of id and running total.
    raw: bytes = b""
    branches: tuple = ()  # Pairs of from and to.
    registers: dict = field(default_factory=dict)  # By perf's numbers.
    stack: bytes = b""  # From the stack pointer up.


def padded(data, multiple=8):
    return data + bytes(-len(data) % multiple)


def terminated(text):
    return padded((text if isinstance(text, bytes) else str(text).encode()) + b"\0")


def pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def zstd_stored(data, block_size=4096):
    """A zstd frame of uncompressed blocks that is never closed, as perf's is not."""
    blocks = ((len(block) << 3).to_bytes(3, "little") + block for block in pieces(data, block_size))
    return b"\x28\xb5\x2f\xfd\x00\x58" + b"".join(blocks)


def zstd_packed(data):
    return subprocess.run(["zstd", "-1", "-c", "--no-check"], input=data, capture_output=True, check=True).stdout


class Recording:
    """Collects records in `records`, and lays them out with `as_file` or `as_pipe`. `order` is struct's."""

    def __init__(self, *events, order="<", attr_size=128):
        self.events = events or (Event(),)
        self.order = order
        self.attr_size = attr_size
        self.records = []
        self.build_ids = []
        self.features = {Feature.HOSTNAME: self.string("testhost"), Feature.ARCH: self.string("x86_64")}
        if all(event.name for event in self.events):
            self.features[Feature.EVENT_DESC] = self._event_names()

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        return self.pack("I", len(terminated(text))) + terminated(text)

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0, payload=b""):
        """Adds a record of any type. `payload` follows it, and its size leaves that out."""
        self.records.append(self.record(kind, body, misc) + payload)

    def add_timed(self, kind, body, misc=0, *, time=0, pid=PID, tid=None, event=0):
        """Adds a kernel record with its trailer. Time 0 marks one that perf made up, which has id 0."""
        event = self.events[event]
        identity = self.words(event.ids[0] if event.ids and time else 0)
        trailer = [
            (Field.TID, self.pack("ii", pid, pid if tid is None else tid)),
            (Field.TIME, self.words(time)),
            (Field.ID, identity),
            (Field.STREAM_ID, self.words(FILLER)),
            (Field.CPU, self.pack("II", 0, 0)),
            (Field.IDENTIFIER, identity),
        ]
        if Flag.SAMPLE_ID_ALL in event.flags:
            body += b"".join(value for bit, value in trailer if bit & event.fields)
        self.add(kind, body, misc)

    def mmap(self, start, size, path, offset=0, *, pid=PID, build_id=None, inode=0, old=False, mode=USER_MODE, **when):
        body = self.pack("iiQQQ", pid, pid, start, size, offset)
        if not old:
            file_id = self.pack("B3x20s", len(build_id), build_id) if build_id else self.pack("IIQQ", 8, 1, inode, 0)
            body += file_id + self.pack("II", 5, 2)
        misc = mode | (1 << 14 if build_id else 0)
        self.add_timed(Record.MMAP if old else Record.MMAP2, body + terminated(path), misc, pid=pid, **when)

    def comm(self, name, *, pid=PID, tid=None, is_exec=False, **when):
        body = self.pack("ii", pid, tid or pid) + terminated(name)
        self.add_timed(Record.COMM, body, is_exec << 13, pid=pid, tid=tid, **when)

    def fork(self, pid, *, tid=None, parent=PID, parent_tid=None, made_up=False, time=0):
        body = self.pack("iiiiQ", pid, parent, tid or pid, parent_tid or parent, time)
        self.add_timed(Record.FORK, body, made_up << 13, time=time, pid=parent, tid=parent_tid)

    def exit(self, pid, *, tid=None, time=0):
        self.add_timed(Record.EXIT, self.pack("iiiiQ", pid, 1, tid or pid, 1, time), time=time, pid=pid, tid=tid)

    def lost(self, count, **when):
        self.add_timed(Record.LOST, self.words(0, count), **when)

    def lost_samples(self, count, **when):
        self.add_timed(Record.LOST_SAMPLES, self.words(count), **when)

    def deferred_chain(self, cookie, addresses, **when):
        self.add_timed(Record.CALLCHAIN_DEFERRED, self.words(cookie, len(addresses), *addresses), **when)

    def end_round(self):
        self.add(Record.FINISHED_ROUND)

    def build_id(self, path, build_id, sized=True):
        body = self.pack("i20sB3x", -1, build_id, len(build_id) * sized) + terminated(path)
        self.build_ids.append(self.record(Record.BUILD_ID, body, USER_MODE | sized << 15))

    def sample(self, ip, time, **values):
        sample = Sample(ip, time, **values)
        event = self.events[sample.event]
        body = b"".join(value() for bit, value in self._sample_layout(event, sample) if bit & int(event.fields))
        self.add(Record.SAMPLE, body, sample.mode)

    def _sample_layout(self, event, sample):
        identity = sample.id if sample.id is not None else (*event.ids, 0)[0]
        chain = sample.chain if sample.chain is not None else [USER, sample.ip, *sample.callers]
        raw = padded(bytes(4) + sample.raw)[4:]

        def filler():
            return self.words(FILLER)

        layout = [
            (Field.IDENTIFIER, lambda: self.words(identity)),
            (Field.IP, lambda: self.words(sample.ip)),
            (Field.TID, lambda: self.pack("ii", sample.pid, sample.pid if sample.tid is None else sample.tid)),
            (Field.TIME, lambda: self.words(sample.time)),
            (Field.ADDR, filler),
            (Field.ID, lambda: self.words(identity)),
            (Field.STREAM_ID, filler),
            (Field.CPU, lambda: self.pack("II", sample.cpu, 0)),
            (Field.PERIOD, lambda: self.words(sample.period)),
            (Field.READ, lambda: self._readings(event, sample)),
            (Field.CALLCHAIN, lambda: self.words(len(chain), *chain)),
            (Field.RAW, lambda: self.pack("I", len(raw)) + raw),
            (Field.BRANCH_STACK, lambda: self._branches(event, sample)),
            (Field.REGS_USER, lambda: self._registers(event, sample)),
            (Field.STACK_USER, lambda: self._stack(event, sample)),
            (Field.WEIGHT, filler),
            (Field.WEIGHT_STRUCT, filler),
            (Field.DATA_SRC, filler),
            (Field.TRANSACTION, filler),
            (Field.REGS_INTR, lambda: self.words(0)),
            (Field.PHYS_ADDR, filler),
            (Field.CGROUP, filler),
            (Field.DATA_PAGE_SIZE, filler),
            (Field.CODE_PAGE_SIZE, filler),
            (Field.AUX, lambda: self.words(8, FILLER)),
        ]
        return [(int(bit), value) for bit, value in layout]

    def _readings(self, event, sample):
        layout = event.read_format
        times = [FILLER for bit in (Read.TIME_ENABLED, Read.TIME_RUNNING) if layout & bit]
        counters = [
            [total] + [identity] * bool(layout & Read.ID) + [0] * bool(layout & Read.LOST)
            for identity, total in sample.readings
        ]
        if layout & Read.GROUP:
            return self.words(len(counters), *times, *(word for counter in counters for word in counter))
        return self.words(counters[0][0], *times, *counters[0][1:])

    def _branches(self, event, sample):
        index = [FILLER] if event.branch_options & BRANCH_HW_INDEX else []
        entries = [word for source, target in sample.branches for word in (source, target, 0)]
        counters = [FILLER] * len(sample.branches) if event.branch_options & BRANCH_COUNTERS else []
        return self.words(len(sample.branches), *index, *entries, *counters)

    def _registers(self, event, sample):
        if not sample.registers:
            return self.words(0)
        return self.words(2, *(sample.registers.get(n, 0) for n in range(64) if event.user_registers >> n & 1))

    def _stack(self, event, sample):
        if not sample.stack:
            return self.words(0)
        room = event.stack_size or len(padded(sample.stack))
        return self.words(room) + sample.stack[:room].ljust(room, b"\0") + self.words(min(room, len(sample.stack)))

    def compress(self, kind=Record.COMPRESSED, body_size=1000, codec=zstd_stored):
        """Replaces the records by one zstd stream, cut into bodies with no regard for the records in it."""
        stream, self.records = codec(b"".join(self.records)), []
        for body in pieces(stream, body_size):
            self.add(kind, body if kind == Record.COMPRESSED else self.words(len(body)) + padded(body))
        self.features[Feature.COMPRESSED] = self.pack("5I", 0, 1, 1, 1, 528384)

    def _attr(self, event):
        # A big-endian compiler fills bit-fields from the top.
        flags = sum(1 << (63 - bit if self.order == ">" else bit) for bit in event.flags)
        attr = self.pack("II", event.type, self.attr_size)
        attr += self.words(event.config, event.period, event.fields, event.read_format, flags, 0, 0, 0)
        attr += self.pack(
            "QQIiQIH", event.branch_options, event.user_registers, event.stack_size, 0, 0, 0, event.max_stack
        )
        return attr.ljust(self.attr_size, b"\0")[: self.attr_size]

    def _event_names(self):
        entries = (
            self._attr(event) + self.pack("I", len(event.ids)) + self.string(event.name) + self.words(*event.ids)
            for event in self.events
        )
        return self.pack("II", len(self.events), self.attr_size) + b"".join(entries)

    def _magic(self):
        return self.words(int.from_bytes(b"PERFILE2", "little"))

    @property
    def data_offset(self):
        """Where the records start in `as_file`."""
        return 104 + sum(8 * len(event.ids) + self.attr_size + 16 for event in self.events)

    def as_file(self, killed=False):
        """A recorder that is killed leaves a data size of 0, and feature bits without their sections."""
        ids = attrs = b""
        for event in self.events:
            attrs += self._attr(event) + self.words(104 + len(ids), 8 * len(event.ids))
            ids += self.words(*event.ids)
        data = b"".join(self.records)
        features = self.features | ({Feature.BUILD_ID: b"".join(self.build_ids)} if self.build_ids else {})
        bits = sum(1 << feature for feature in features)
        header = self._magic() + self.words(104, self.attr_size + 16, 104 + len(ids), len(attrs))
        header += self.words(self.data_offset, 0 if killed else len(data), 0, 0)
        header += self.words(*(bits >> shift & (2**64 - 1) for shift in range(0, 256, 64)))
        index = sections = b""
        for feature in sorted(features):
            offset = self.data_offset + len(data) + 16 * len(features) + len(sections)
            index += self.words(offset, len(features[feature]))
            sections += features[feature]
        return header + ids + attrs + data + (b"" if killed else index + sections)

    def as_pipe(self):
        attrs = [self.record(Record.ATTR, self._attr(event) + self.words(*event.ids)) for event in self.events]
        features = [self.record(Record.FEATURE, self.words(key) + body) for key, body in sorted(self.features.items())]
        return b"".join([self._magic(), self.words(16), *attrs, *features, *self.build_ids, *self.records])

    def write(self, folder, pipe=False):
        path = folder / "perf.data"
        path.write_bytes(self.as_pipe() if pipe else self.as_file())
        return path

    def write_folder(self, folder, parts):
        """As `perf record --threads` does. Each of `parts` is the list of records of one data.N."""
        self.features[Feature.DIRECTORY] = self.words(1)
        path = folder / "perf.data"
        path.mkdir()
        (path / "data").write_bytes(self.as_file())
        for number, records in enumerate(parts):
            (path / f"data.{number}").write_bytes(b"".join(records))
        return path

    def take_records(self):
        records, self.records = self.records, []
        return records
