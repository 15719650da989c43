"""A small writer of OTF2 archives, which shares nothing with the reader and will write faulty ones too.

A layout is a string with a letter for each field: `i` and `l` are compressed 32 and 64 bits, `s` is text, and the
others are fixed-width letters of `struct`.
"""

import struct

CHUNK = 256 << 10
HEADER_SIZE = 18
UNDEFINED = 2**32 - 1
USER, OPENMP, MPI = 1, 3, 4
COMM_LOCATIONS, COMM_GROUP, COMM_SELF, COMM_LOCATION_GROUPS = 4, 5, 6, 7
UINT64, INT64, DOUBLE = 4, 8, 10
# The kinds of mapping table. As the type of an attribute, each has its index plus 11.
REFERENCES = [
    "String",
    "Attribute",
    "Location",
    "Region",
    "Group",
    "Metric",
    "Comm",
    "Parameter",
    "RmaWin",
    "SourceCodeLocation",
    "CallingContext",
    "InterruptGenerator",
    "IoFile",
    "IoHandle",
    "LocationGroup",
]
EVENTS_WITHOUT_LENGTH = {12, 13, 16, 17, 20, 21, 24, 28, 29, 30}


def value_layout(type_code):
    return dict(enumerate("BHilbhilfdiil", 1)).get(type_code, "i" if type_code <= 25 else "l")


class Encoding:
    def __init__(self, big_endian=False, long_lengths=False, chunk=CHUNK):
        self.order, self.sign, self.mark = ("big", ">", 0x23) if big_endian else ("little", "<", 0x42)
        self.long_lengths = long_lengths
        self.chunk = chunk

    def field(self, letter, value):
        if letter == "s":
            return (value.encode() if isinstance(value, str) else value) + b"\0"
        if letter not in "il":
            return struct.pack(self.sign + letter, value)
        ones = 2**32 - 1 if letter == "i" else 2**64 - 1
        if value == ones:
            return b"\xff"
        size = ((value & ones).bit_length() + 7) // 8
        return bytes([size]) + (value & ones).to_bytes(size, self.order)

    def pack(self, layout, *values):
        return b"".join(self.field(letter, value) for letter, value in zip(layout, values, strict=True))

    def record(self, kind, layout, *values):
        body = self.pack(layout, *values)
        if self.long_lengths or len(body) > 254:
            return self.pack("BBQ", kind, 255, len(body)) + body
        return bytes([kind, len(body)]) + body

    def join(self, chunks):
        """A file from the bodies of its chunks, each with the number of its events."""
        out, done = b"", 0
        for body, count in chunks:
            out += bytes(-len(out) % self.chunk) + self.pack("BBQQ", 3, self.mark, done + 1, done + count) + body
            done += count
        return out + b"\2\1"

    def overflows(self, body, more):
        return HEADER_SIZE + len(body) + len(more) + 2 > self.chunk

    def definition_file(self, records):
        bodies = [bytearray()]
        for record in records:
            if self.overflows(bodies[-1], record):
                bodies.append(bytearray())
            bodies[-1] += record
        return self.join((body, 0) for body in bodies)

    def mapping(self, kind, ids):
        """A dense table from a list, or a sparse one from a dictionary."""
        sparse = isinstance(ids, dict)
        items = [item for pair in sorted(ids.items()) for item in pair] if sparse else ids
        return self.record(5, "BlB" + "l" * len(items), REFERENCES.index(kind), len(ids), sparse, *items)


class Location:
    """Writes the events and local definitions of one location. Its methods can be chained."""

    def __init__(self, archive, number, name, group):
        self.archive, self.encoding = archive, archive.encoding
        self.id, self.name, self.group = number, name, group
        self.chunks = [[bytearray(), 0]]
        self.local = []
        self.tick = None

    def event(self, tick, kind, layout="", *values, attributes=()):
        """`attributes` are triples of id, type code and value."""
        encoding, data = self.encoding, b""
        if attributes:
            shape = "".join("iB" + value_layout(type_code) for _, type_code, _ in attributes)
            data = encoding.record(6, "i" + shape, len(attributes), *(part for one in attributes for part in one))
        if kind in EVENTS_WITHOUT_LENGTH:
            data += bytes([kind]) + encoding.field(layout, *values)
        else:
            data += encoding.record(kind, layout, *values)
        stamp = b"\5" + tick.to_bytes(8, encoding.order)
        if encoding.overflows(self.chunks[-1][0], stamp + data):
            self.chunks.append([bytearray(), 0])
            self.tick = None
        self.chunks[-1][0] += data if tick == self.tick and tick else stamp + data
        self.chunks[-1][1] += 1
        self.tick = tick
        return self

    def enter(self, tick, region, **more):
        return self.event(tick, 12, "i", self.archive.region_id(region), **more)

    def leave(self, tick, region):
        return self.event(tick, 13, "i", self.archive.region_id(region))

    def call(self, start, end, region):
        return self.enter(start, region).leave(end, region)

    def send(self, tick, rank, communicator, tag=0, size=0):
        return self.event(tick, 14, "iiil", rank, communicator, tag, size)

    def receive(self, tick, rank, communicator, tag=0, size=0):
        return self.event(tick, 18, "iiil", rank, communicator, tag, size)

    def post_send(self, tick, request, rank, communicator, tag=0, size=0):
        return self.event(tick, 15, "iiill", rank, communicator, tag, size, request)

    def complete_send(self, tick, request):
        return self.event(tick, 16, "l", request)

    def post_receive(self, tick, request):
        return self.event(tick, 17, "l", request)

    def complete_receive(self, tick, request, rank, communicator, tag=0, size=0):
        return self.event(tick, 19, "iiill", rank, communicator, tag, size, request)

    def probe(self, tick, rank, communicator, tag=0, message=2**64 - 1):
        return self.event(tick, 89, "iiil", rank, communicator, tag, message)

    def receive_probed(self, tick, message, size=0):
        return self.event(tick, 90, "ll", message, size)

    def post_probed(self, tick, message, request):
        return self.event(tick, 91, "ll", message, request)

    def complete_probed(self, tick, request, size=0):
        return self.event(tick, 92, "ll", request, size)

    def cancel(self, tick, request):
        return self.event(tick, 21, "l", request)

    def collective(self, start, end, operation, communicator, root=UNDEFINED, sent=8, received=8):
        return self.event(start, 22).event(end, 23, "Biill", operation, communicator, root, sent, received)

    def begin_team(self, tick, team):
        return self.event(tick, 55, "i", team)

    def end_team(self, tick, team):
        return self.event(tick, 56, "i", team)

    def begin_io(self, tick, handle, mode, size, matching=0):
        return self.event(tick, 75, "iBill", handle, mode, 0, size, matching)

    def complete_io(self, tick, handle, size, matching=0):
        return self.event(tick, 78, "ill", handle, size, matching)

    def sample(self, tick, context, generator):
        return self.event(tick, 68, "iii", context, 1, generator)

    def switch(self, tick, generation, creator=0, team=0):
        return self.event(tick, 60, "iii", team, creator, generation)

    def metric(self, tick, metric, *readings):
        """`readings` are pairs of type code and value."""
        parts = []
        for type_code, value in readings:
            parts += [type_code, struct.unpack("Q", struct.pack("d", value))[0] if type_code == DOUBLE else value]
        return self.event(tick, 31, "iB" + "Bl" * len(readings), metric, len(readings), *parts)

    def map(self, kind, ids):
        self.local.append(self.encoding.mapping(kind, ids))
        return self

    def clock_offset(self, tick, offset):
        self.local.append(self.encoding.record(6, "Qld", tick, offset, 0.0))
        return self


class Archive:
    """`resolution=None` leaves the clock undefined. Other keywords are those of `Encoding`."""

    def __init__(self, folder, resolution=10**9, offset=0, version=(3, 0, 2), **encoding):
        self.folder, self.version = folder, version
        self.encoding = Encoding(**encoding)
        self.records, self.locations, self.strings, self.regions, self.processes = [], [], {}, {}, set()
        if resolution is not None:
            self.define(5, "lll", resolution, offset, 0)
        self.define(12, "iiii", 0, self.string("node"), self.string("machine"), UNDEFINED)

    def define(self, kind, layout, *values):
        self.records.append(self.encoding.record(kind, layout, *values))

    def string(self, text):
        if text not in self.strings:
            self.strings[text] = len(self.strings)
            self.define(10, "is", self.strings[text], text)
        return self.strings[text]

    def region(self, number, name, paradigm=USER, file="", role=1):
        self.regions[name] = number
        name, empty, file = self.string(name), self.string(""), self.string(file)
        self.define(15, "iiiBiiiiBBi", number, name, empty, 0, file, 0, 0, name, role, paradigm, 0)

    def region_id(self, region):
        """A number stands for itself. A name is defined at its first use."""
        if isinstance(region, int):
            return region
        if region not in self.regions:
            self.region(max(self.regions.values(), default=-1) + 1, region)
        return self.regions[region]

    def attribute(self, number, name, type_code):
        self.define(11, "iiBi", number, self.string(name), type_code, self.string(""))

    def process(self, number, creator=UNDEFINED, accelerator=False):
        self.processes.add(number)
        self.define(13, "iiBii", number, self.string(f"process {number}"), 2 if accelerator else 1, 0, creator)

    def location(self, number=0, name="thread", process=0):
        if process not in self.processes:
            self.process(process)
        self.locations.append(Location(self, number, self.string(name), process))
        return self.locations[-1]

    def group(self, number, kind, members=(), flags=0, paradigm=MPI):
        layout = "iiBi" + "l" * len(members) + "BBi"
        self.define(18, layout, number, self.string(""), 0, len(members), *members, kind, paradigm, flags)

    def communicator(self, number, name, group):
        self.define(22, "iiiii", number, self.string(name), group, UNDEFINED, 0)

    def inter_communicator(self, number, name, group_a, group_b):
        self.define(43, "iiiiii", number, self.string(name), group_a, group_b, UNDEFINED, 0)

    def context(self, number, region, parent=UNDEFINED, place=UNDEFINED):
        self.define(34, "iiii", number, self.region_id(region), place, parent)

    def generator(self, number, name, period, exponent=-9, timed=True, base=10):
        self.define(36, "iiBBll", number, self.string(name), not timed, base == 10, exponent, period)

    def metric_member(self, number, name, type_code, unit="#", base=10, exponent=0, mode=0):
        name, empty, unit = self.string(name), self.string(""), self.string(unit)
        self.define(19, "iiiBBBBli", number, name, empty, 0, mode, type_code, base == 10, exponent, unit)

    def metric_class(self, number, *members):
        self.define(20, "iB" + "i" * len(members) + "BB", number, len(members), *members, 0, 0)

    def io_paradigm(self, number, name):
        self.define(8, "BiiBiB", number, self.string(name), self.string(name), 0, 0, 0)

    def io_file(self, number, name):
        self.define(38, "iii", number, self.string(name), 0)

    def io_handle(self, number, name, file=UNDEFINED, paradigm=0):
        self.define(40, "iiiBiii", number, self.string(name), file, paradigm, 0, UNDEFINED, UNDEFINED)

    def anchor(self, definitions):
        encoding, trace_format = self.encoding, 2 if self.version >= (1, 2) else 1
        head = encoding.pack("BBsBBBBB", 3, encoding.mark, "OTF2", 3, trace_format, *self.version)
        sizes = encoding.pack("QQBBQQ", encoding.chunk, encoding.chunk, 1, 1, len(self.locations), definitions)
        notes = encoding.pack("sssIssQII", "a host", "a creator", "a description", 1, "A::KEY", "a value", 0xABC, 0, 0)
        return head + sizes + notes + b"\2\1\0"

    def write(self, stem="traces", local_definitions=True):
        """Returns the path of the anchor."""
        encoding, records = self.encoding, list(self.records)
        (self.folder / stem).mkdir(parents=True, exist_ok=True)
        for location in self.locations:
            events = sum(count for _, count in location.chunks)
            records.append(encoding.record(14, "liBli", location.id, location.name, 1, events, location.group))
            (self.folder / stem / f"{location.id}.evt").write_bytes(encoding.join(location.chunks))
            if local_definitions:
                (self.folder / stem / f"{location.id}.def").write_bytes(encoding.definition_file(location.local))
        (self.folder / f"{stem}.def").write_bytes(encoding.definition_file(records))
        path = self.folder / f"{stem}.otf2"
        path.write_bytes(self.anchor(len(records)))
        return path
