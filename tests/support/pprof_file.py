"""Writes pprof profiles with a planted truth."""

import gzip
import random

TICK = 10_000_000
CPU = (("samples", "count"), ("cpu", "nanoseconds"))
HEAP = (("alloc_objects", "count"), ("alloc_space", "bytes"), ("inuse_objects", "count"), ("inuse_space", "bytes"))
LOCKS = (("contentions", "count"), ("delay", "nanoseconds"))


def varint(value):
    value %= 2**64
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes([*out, value])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """Fields 1, 2 and so on."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1) if value)


class Profile:
    """A stack is "outer;inner". `a+b` is b inlined into a, `a|FILE` has a source file, and `0x10` is a bare address.

    With a `seed`, the ids are sparse, and the fields come in a random order and form.
    """

    def __init__(self, types=CPU, seconds=0, default="", seed=None):
        self.chance = random.Random(seed)
        self.is_varied = seed is not None
        self.strings, self.functions, self.locations = {"": 0}, {}, {}
        self.types = [field(1, message(self.text(name), self.text(unit))) for name, unit in types]
        self.fields = [field(10, round(seconds * 1e9)), field(14, self.text(default))]
        self.mapping = 0
        if types == CPU:
            self.fields += [field(11, message(self.text("cpu"), self.text("nanoseconds"))), field(12, TICK)]

    def text(self, value):
        return self.strings.setdefault(value, len(self.strings))

    def new_id(self, known):
        return len(known) + 1 + (self.chance.choice([0, 2**12, 2**20, 2**32, 2**63]) if self.is_varied else 0)

    def map(self, path, start=0, end=0, offset=0, build_id=""):
        """For the locations from here on."""
        self.mapping += 1
        self.fields.append(field(3, message(self.mapping, start, end, offset, self.text(path), self.text(build_id))))
        return self

    def function(self, text):
        if text not in self.functions:
            name, _, file = text.partition("|")
            self.functions[text] = self.new_id(self.functions)
            self.fields.append(field(5, message(self.functions[text], self.text(name), 0, self.text(file))))
        return self.functions[text]

    def location(self, text):
        if text not in self.locations:
            self.locations[text] = self.new_id(self.locations)
            address = int(text, 16) if text.startswith("0x") else 0
            names = [] if address else text.split("+")
            lines = b"".join(field(4, message(self.function(name), 7)) for name in reversed(names))
            self.fields.append(field(4, message(self.locations[text], self.mapping, address) + lines))
        return self.locations[text]

    def repeated(self, number, values):
        if self.is_varied and self.chance.random() < 0.3:
            return b"".join(field(number, value) for value in values)
        return field(number, b"".join(map(varint, values)))

    def add(self, stack, *values, labels=()):
        body = self.repeated(1, [self.location(frame) for frame in reversed(stack.split(";")) if frame])
        body += self.repeated(2, values)
        for key, value in labels:
            label = (self.text(value),) if isinstance(value, str) else (0, value)
            body += field(3, message(self.text(key), *label))
        self.fields.append(field(2, body))
        return self

    def ticks(self, stacks):
        for stack, count in stacks.items():
            self.add(stack, count, count * TICK)
        return self

    def as_bytes(self):
        groups = [self.types, self.fields[:], [field(6, text.encode()) for text in self.strings]]
        if self.is_varied:
            self.chance.shuffle(groups[1])
            self.chance.shuffle(groups)
        return b"".join(b"".join(group) for group in groups)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(self.as_bytes()) if path.suffix == ".gz" else self.as_bytes())
        return path
