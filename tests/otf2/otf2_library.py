"""Has the real libotf2 write one of every record. Which there are, and their parameters, comes from its headers."""

import ctypes
import itertools
import re
from pathlib import Path

from support.otf2_archive import CHUNK

HEADERS = Path("/usr/include/otf2")
LOCATION = 2**40 + 1
STRINGS = 4000
NOT_RECORDS = re.compile(r"^(Get|Set)|Rewind")


def prototypes(header, prefix, skipped):
    """For each function, the type and name of its parameters, and whether they are arrays."""
    text = re.sub(r"/\*.*?\*/", "", (HEADERS / header).read_text(), flags=re.DOTALL)
    return {
        name: [
            (kind, label, bool(star)) for kind, star, label in re.findall(r"(\w+)(\*?)\s+(\w+)\s*(?:,|$)", parameters)
        ][skipped:]
        for name, parameters in re.findall(prefix + r"(\w+)\s*\(([^)]*)\)", text)
        if not NOT_RECORDS.search(name)
    }


class Writer:
    """Gives each parameter a value of its own that needs the full width of its type, so a wrong width shows."""

    def __init__(self):
        self.library = ctypes.CDLL("libopen-trace-format2.so")
        text = "".join(header.read_text() for header in HEADERS.glob("*.h"))
        self.aliases = {name: base for base, name in re.findall(r"typedef\s+(\w+)\s+(\w+);", text)}
        self.aliases |= {"OTF2_AttributeValue": "int64_t", "OTF2_MetricValue": "int64_t"}
        self.numbers = itertools.count(1)

    def base(self, kind):
        return self.base(self.aliases[kind]) if kind in self.aliases else kind

    def invent(self, kind):
        number = next(self.numbers)
        if kind in ("OTF2_StringRef", "OTF2_Type"):
            return number if kind == "OTF2_StringRef" else 8  # Typed values are all INT64.
        wide = {"uint32_t": 2**31 + number, "uint64_t": 2**63 + number, "int64_t": -(2**40) - number}
        return wide.get(self.base(kind), 128 + number % 100)

    def call(self, name, *arguments):
        assert getattr(self.library, name)(*arguments) == 0, name

    def handle(self, name, *arguments):
        function = getattr(self.library, name)
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    def record(self, function, parameters, /, *leading, **fixed):
        """Returns the type and value of each parameter, by name. The lengths of arrays are left out."""
        arguments, written = [], {}
        for index, (kind, name, is_array) in enumerate(parameters):
            c_type = getattr(ctypes, "c_" + self.base(kind).removesuffix("_t"))
            if is_array:
                value = [self.invent(kind) for _ in range(3)]
                arguments.append((c_type * 3)(*value))
            elif name.startswith("numberOf") and any(array for _, _, array in parameters[index + 1 : index + 2]):
                arguments.append(c_type(3))
                continue
            else:
                value = fixed[name] if name in fixed else self.invent(kind)
                arguments.append(c_type(value))
            written[name] = (kind.removeprefix("OTF2_"), value)
        self.call(function, *leading, *arguments)
        return written

    def write(self, folder):
        """Returns the events and the definitions other than strings, each by the name of its function."""
        size, location = ctypes.c_uint64(CHUNK), ctypes.c_uint64(LOCATION)
        archive = self.handle("OTF2_Archive_Open", bytes(folder), b"traces", 0, size, size, 1, 1)
        always_flush = ctypes.CFUNCTYPE(ctypes.c_uint8)(lambda: 1)
        callbacks = (ctypes.c_void_p * 2)(ctypes.cast(always_flush, ctypes.c_void_p), None)
        self.call("OTF2_Archive_SetFlushCallbacks", archive, callbacks, None)
        self.call("OTF2_Archive_SetSerialCollectiveCallbacks", archive)
        self.call("OTF2_Archive_OpenEvtFiles", archive)

        writer, events = self.handle("OTF2_Archive_GetEvtWriter", archive, location), {}
        for name, parameters in prototypes("OTF2_EvtWriter.h", "OTF2_EvtWriter_", 3).items():
            tick = ctypes.c_uint64(1000 + len(events))
            events[name] = self.record("OTF2_EvtWriter_" + name, parameters, writer, None, tick)
        self.call("OTF2_Archive_CloseEvtWriter", archive, writer)
        self.call("OTF2_Archive_CloseEvtFiles", archive)

        prefix = "OTF2_GlobalDefWriter_Write"
        writer, definitions = self.handle("OTF2_Archive_GetGlobalDefWriter", archive), {}
        for number in range(STRINGS):
            self.call(prefix + "String", writer, number, f"s{number}".encode())
        fixed = {"Location": {"self": LOCATION}, "ClockProperties": {"timerResolution": 10**9, "globalOffset": 900}}
        for name, parameters in prototypes("OTF2_GlobalDefWriter.h", prefix, 1).items():
            if name != "String":
                definitions[name] = self.record(prefix + name, parameters, writer, **fixed.get(name, {}))
        self.call("OTF2_Archive_Close", archive)
        return events, definitions
