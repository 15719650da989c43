"""Unpacks a profile that a page embeds. src/output/profile_block.c has the layout."""

import base64
import io
import zlib
from collections import Counter
from itertools import accumulate

NESTED, WHOLE = 2, 8


class Profile:
    """A cost is a tuple of its track, the flags of its run, its time, stack, weight and count."""

    def __init__(self, block):
        _, _, self.grain, self.cut = block["items"][0][3]
        self.bytes = io.BytesIO(zlib.decompress(base64.b64decode(block["packed"] + "==")))
        size = self.number()
        labels, distances = self.numbers(size - 1), self.numbers(size - 1)
        self.names = self.bytes.read(self.number()).decode().split("\n")[:-1:2]
        self.numbers(len(self.names))
        self.stacks = [()]
        for label, distance in zip(labels, distances, strict=True):
            self.stacks.append((*self.stacks[-distance], self.names[label]))
        self.costs = []
        for _ in range(self.number()):
            track, _, flags, count = self.numbers(4)
            columns = [*(self.changes(count) for _ in range(3)), self.numbers(count)]
            self.costs += [(track, flags, t, self.stacks[n], w, c >> 1) for t, n, w, c in zip(*columns, strict=True)]
        self.exact = {}
        while self.bytes.tell() < len(self.bytes.getbuffer()):
            _, label, *figures = self.changes(5)
            self.exact[self.names[label]] = figures

    def number(self):
        value = shift = 0
        while True:
            (byte,) = self.bytes.read(1)
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def changes(self, count):
        return list(accumulate(value >> 1 ^ -(value & 1) for value in self.numbers(count)))

    def own_costs(self):
        sums = Counter()
        for _, flags, _, stack, weight, _ in self.costs:
            sums[stack] += 0 if flags & WHOLE else weight
            sums[stack[:-1]] -= weight if flags & NESTED and stack[:-1] else 0
        return +sums
