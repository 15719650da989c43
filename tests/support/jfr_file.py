"""Writes chunks of JFR files. A seed picks the ids, the order of fields, and how values are encoded."""

import random
import struct

START = 1_700_000_000 * 10**9
PRIMITIVES = ["long", "int", "boolean", "float", "double", "java.lang.String"]
# A field is NAME:TYPE. A star marks a key of the type's pool, and brackets an array.
OF_THREAD = "startTime:long eventThread:*Thread stackTrace:*StackTrace"
SAMPLED = "startTime:long sampledThread:*Thread stackTrace:*StackTrace state:*ThreadState"
TYPES = {
    "java.lang.Thread": "osName:String osThreadId:long javaName:String javaThreadId:long virtual:boolean",
    "java.lang.Class": "name:*Symbol modifiers:int",
    "jdk.types.Symbol": "string:String",
    "jdk.types.ThreadState": "name:String",
    "jdk.types.Method": "type:*Class name:*Symbol descriptor:*Symbol hidden:boolean",
    "jdk.types.StackFrame": "method:*Method lineNumber:int bytecodeIndex:int type:int",
    "jdk.types.StackTrace": "truncated:boolean frames:[]StackFrame",
    "jdk.types.Unwanted": "ratio:float mean:double notes:[]String",
    "jdk.CPULoad": "startTime:long jvmUser:float",
    "jdk.ActiveRecording": "startTime:long",
    "jdk.ActiveSetting": "startTime:long id:long name:String value:String",
    "jdk.JVMInformation": "startTime:long jvmName:String jvmVersion:String javaArguments:String pid:long",
    "jdk.ThreadStart": "startTime:long thread:*Thread",
    "jdk.DataLoss": "startTime:long amount:long",
    "jdk.CPUTimeSamplesLost": "startTime:long lostSamples:int",
    "jdk.ExecutionSample": SAMPLED,
    "jdk.NativeMethodSample": SAMPLED,
    "jdk.CPUTimeSample": f"{OF_THREAD} failed:boolean samplingPeriod:long",
    "jdk.ObjectAllocationSample": f"{OF_THREAD} objectClass:*Class weight:long",
    "jdk.ObjectAllocationInNewTLAB": f"{OF_THREAD} objectClass:*Class allocationSize:long tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB": f"{OF_THREAD} objectClass:*Class allocationSize:long",
    "jdk.JavaMonitorEnter": f"{OF_THREAD} duration:long monitorClass:*Class",
    "jdk.ThreadPark": f"{OF_THREAD} duration:long parkedClass:*Class",
}
OF_ASYNC_PROFILER = {"profiler.WallClockSample": f"{SAMPLED} samples:int timeSpan:long"}


def integer(value, width=1):
    value &= 2**64 - 1
    width = min(max(width, -(-value.bit_length() // 7)), 9)
    first = bytes(value >> 7 * place & 127 | 128 for place in range(width - 1))
    return first + bytes([value >> 7 * (width - 1)])


def thread(name, tid=0, java_id=0, virtual=False):
    return {"osName": "os", "osThreadId": tid, "javaName": name, "javaThreadId": java_id, "virtual": virtual}


def class_named(name):
    return {"name": {"string": name}}


def stack(*frames, truncated=False):
    """Each frame is (class, method, line) or (class, method, line, descriptor), the root first."""

    def frame(owner, name, line, descriptor="()V"):
        method = {"type": class_named(owner), "name": {"string": name}, "descriptor": {"string": descriptor}}
        return {"method": method, "lineNumber": line, "bytecodeIndex": 300 * line}

    return {"truncated": truncated, "frames": [frame(*each) for each in reversed(frames)]}


class Chunk:
    """A value is a dictionary of fields. One that belongs in a pool is put there, unless it is given as a bare key."""

    def __init__(self, seed=0, start=START, duration=10**9, ticks_per_second=10**9, async_profiler=False):
        self.chance, self.clock = random.Random(seed), (start, duration, 0, ticks_per_second)
        described = dict.fromkeys(PRIMITIVES, "") | TYPES | (OF_ASYNC_PROFILER if async_profiler else {})
        self.full_names = {name.rpartition(".")[2]: name for name in described}
        self.ids = dict(zip(self.full_names, self.chance.sample(range(2, 3000), len(described)), strict=True))
        self.fields = {
            short: [tuple(field.split(":")) for field in described[name].split()]
            for short, name in self.full_names.items()
        }
        for fields in self.fields.values():
            if seed % 2:
                self.chance.shuffle(fields)
        self.keys, self.pools, self.events, self.strings = {}, {}, [], {}
        self.key_of("Unwanted", {"ratio": 0.5, "mean": -1.0, "notes": ["é", None, ""]})

    def key_of(self, kind, value, encoded=None):
        if (kind, repr(value)) not in self.keys:
            key = self.keys[kind, repr(value)] = (
                self.chance.getrandbits(self.chance.choice([4, 48])) << 16 | len(self.keys) + 1
            )
            entry = integer(key) + (encoded or self.encode(kind, value))
            self.pools.setdefault(kind, []).append(entry)
        return self.keys[kind, repr(value)]

    def string(self, text, pooled=True):
        if not text:
            return b"\0" if text is None else b"\1"
        way = self.chance.randrange(2 if pooled else 3, 6 if max(text) < "\u0100" else 5)
        if way == 2:
            return b"\2" + integer(self.key_of("String", text, self.string(text, pooled=False)))
        if way == 4:
            units = memoryview(text.encode("utf-16-le")).cast("H")
            return b"\4" + integer(len(units)) + b"".join(map(integer, units))
        data = text.encode("utf-8" if way == 3 else "latin-1")
        return bytes([way]) + integer(len(data)) + data

    def encode(self, kind, value):
        if kind.startswith("[]"):
            return integer(len(value or [])) + b"".join(self.encode(kind[2:], item) for item in value or [])
        if kind.startswith("*"):
            return integer(self.key_of(kind[1:], value) if isinstance(value, dict) else value or 0)
        if kind == "String":
            return self.string(value)
        if kind in ("long", "int"):
            return integer(value or 0, self.chance.choice([1, 1, 1, 4, 9]))
        if kind in ("boolean", "float", "double"):
            return struct.pack(">" + {"boolean": "?", "float": "f", "double": "d"}[kind], value or 0)
        return b"".join(self.encode(of, value.get(name)) for name, of in self.fields[kind])

    def add(self, kind, **values):
        self.events.append(event(self.ids[kind], self.encode(kind, values)))
        return self

    def setting(self, kind, name, value, time=0):
        return self.add("ActiveSetting", startTime=time, id=self.ids[kind], name=name, value=value)

    def element(self, tag, children=(), **attributes):
        def index(text):
            return integer(self.strings.setdefault(str(text), len(self.strings)))

        pairs = b"".join(index(key.rstrip("_")) + index(value) for key, value in attributes.items())
        return index(tag) + integer(len(attributes)) + pairs + integer(len(children)) + b"".join(children)

    def metadata(self):
        def field(name, kind):
            marks = {"constantPool": "true"} if "*" in kind else {"dimension": 1} if "[" in kind else {}
            return self.element("field", name=name, class_=self.ids[kind.lstrip("*[]")], **marks)

        classes = [
            self.element("class", [field(*each) for each in self.fields[short]], name=name, id=self.ids[short])
            for short, name in self.full_names.items()
        ]
        root = self.element("root", [self.element("metadata", classes), self.element("region")])
        table = b"".join(self.string(text, pooled=False) for text in self.strings)
        return event(0, bytes(3) + integer(len(self.strings)) + table + root)

    def bytes(self, state=0):
        parts = list(self.events)
        for kind, entries in self.pools.items():
            pool = integer(self.ids[kind]) + integer(len(entries)) + b"".join(entries)
            parts.insert(self.chance.randint(0, len(parts)), event(1, bytes(4) + integer(1) + pool))
        body, metadata = b"".join(parts), self.metadata()
        places = (68 + len(body) + len(metadata), 0, 68 + len(body))
        return b"FLR\0" + struct.pack(">HH7QB3x", 2, 1, *places, *self.clock, state) + body + metadata


def event(type_id, fields):
    body = integer(type_id) + fields
    return integer(len(body) + 4, 4) + body
