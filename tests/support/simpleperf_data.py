"""Writes the recordings of Android's simpleperf. It shares nothing with the reader."""

from dataclasses import dataclass
from enum import IntEnum

from support.perf_data import (
    PID,
    USER,
    USER_MODE,
    USUAL_FIELDS,
    Event,
    Feature,
    Field,
    Flag,
    Record,
    Recording,
    pieces,
    terminated,
)

Kind = IntEnum("Kind", "KERNEL MODULE ELF DEX SYMBOL_MAP", start=0)
KERNEL_SYMBOLS, SPLIT, SPLIT_END, EVENT_IDS, UNWINDER_NOTE, TRACING_DATA = 32769, 32772, 32773, 32774, 32776, 32777
FILES, META, PROTOBUF_FILES = 128, 129, 132
SWITCH, SWITCH_OUT = 14, 1 << 13
READ_ONLY, EXECUTABLE, JIT = 1, 5, 0x4005
UNWOUND = (Flag.SAMPLE_ID_ALL, Flag.EXCLUDE_CALLCHAIN_USER)
FUNCTION_SIZE = 0x100


def clock(**values):
    return Event(**{"fields": USUAL_FIELDS | Field.ID, "ids": (1,), "flags": UNWOUND} | values)


def sched_switch():
    return clock(name="sched:sched_switch", type=2, config=47, ids=(2,), period=1)


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def message(*fields):
    """Protobuf of pairs of field number and value. As real writers do, it leaves out a 0."""
    return b"".join(
        varint(number << 3 | 2) + varint(len(value)) + value
        if isinstance(value, bytes)
        else varint(number << 3) + varint(value)
        for number, value in fields
        if value != 0
    )


@dataclass
class File:
    path: str
    kind: Kind
    symbols: list  # Triples of start, size and name.
    code_address: int = 0
    code_offset: int = 0  # None as in older recordings.


class Simpleperf(Recording):
    def __init__(self, *events, protobuf=True, **meta):
        super().__init__(*(events or [clock()]))
        self.features = {Feature.ARCH: self.string("aarch64")}
        self.protobuf, self.files, self.addresses = protobuf, [], {}
        self.meta = {
            "event_type_info": "\n".join(f"{e.name},{e.type},{e.config}" for e in self.events if e.name)
        } | meta
        self.comm("app")

    def map(self, start, size, path, offset=0, protection=EXECUTABLE, *, pid=PID, **when):
        body = self.pack("iiQQQ24xII", pid, pid, start, size, offset, protection, 2) + terminated(path)
        self.add_timed(Record.MMAP2, body, USER_MODE, pid=pid, **when)

    def load(self, path, names, kind=Kind.ELF, protection=EXECUTABLE):
        """Maps a file with these functions. `addresses` then has a place in each; "NAME@WORD" tells twins apart."""
        start = 0x7000_0000 + 0x10_0000 * len(self.files)
        first = start if protection == JIT else 0
        symbols = [(first + FUNCTION_SIZE * i, FUNCTION_SIZE, name.split("@")[0]) for i, name in enumerate(names)]
        self.files.append(File(path, kind, symbols))
        self.map(start, 0x10_0000, path, protection=protection)
        self.addresses |= {name: start + FUNCTION_SIZE * i + 4 for i, name in enumerate(names)}

    def hit(self, time, *names, **values):
        """A sample of loaded functions, the outermost first."""
        chain = [self.addresses[name] for name in reversed(names)]
        self.sample(chain[0], time, chain=[USER, *chain], **values)

    def switch(self, time, misc=0, tid=None):
        self.add_timed(SWITCH, b"", misc, time=time, tid=tid)

    def add_own(self, kind, body, split=True):
        size = 8 + len(body)
        whole = self.pack("IHH", kind, size >> 16, size & 0xFFFF) + body
        if size <= 0xFFFF or not split:
            self.records.append(whole)
            return
        for piece in pieces(whole, 0xFFFF - 8):
            self.add(SPLIT, piece)
        self.add(SPLIT_END)

    def add_sized(self, kind, data, **options):
        self.add_own(kind, self.pack("I", len(data)) + data, **options)

    def _plain_file(self, file):
        body = file.path.encode() + b"\0" + self.pack("IQI", file.kind, file.code_address, len(file.symbols))
        body += b"".join(self.pack("QI", start, size) + name.encode() + b"\0" for start, size, name in file.symbols)
        if file.kind == Kind.DEX:
            return body + self.pack("IQ", 1, 0x28)
        return body + (
            self.words(file.code_offset)
            if file.kind in (Kind.ELF, Kind.MODULE) and file.code_offset is not None
            else b""
        )

    def _protobuf_file(self, file):
        symbols = [(4, message((1, start), (2, size), (3, name.encode()))) for start, size, name in file.symbols]
        number = {Kind.DEX: 5, Kind.ELF: 6, Kind.MODULE: 7}.get(file.kind)
        rest = [(number, message((1, file.code_offset)))] if number else []
        return message((1, file.path.encode()), (2, file.kind), (3, file.code_address), *symbols, *rest)

    def as_file(self, killed=False):
        entries = [self._protobuf_file(file) if self.protobuf else self._plain_file(file) for file in self.files]
        self.features[PROTOBUF_FILES if self.protobuf else FILES] = b"".join(
            self.pack("I", len(entry)) + entry for entry in entries
        )
        self.features[META] = b"".join(f"{key}\0{value}\0".encode() for key, value in self.meta.items())
        self.features.pop(Feature.COMPRESSED, None)
        return super().as_file(killed)
