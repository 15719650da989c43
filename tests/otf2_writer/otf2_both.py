"""Our writer and libotf2's behind one interface, so that a scenario can run through both.

Which records there are, and their parameters, comes from libotf2's headers and not from our catalogue.
"""

import ctypes
import functools
import re
import subprocess
import sys
from ctypes import CFUNCTYPE, byref, c_bool, c_int, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p

import pytest
from support.tool import BINARY, ROOT, SANITIZED

sys.path.append(str(ROOT / "tests" / "otf2"))
import otf2_library

CHUNK = 256 << 10
NOWHERE = 2**64 - 1
ANCHOR, GLOBAL, LOCAL, EVENTS = range(4)
DROPPED = 8
LIBRARY = BINARY.with_name("libperfloom_otf2.so")

needs_both = pytest.mark.skipif(
    SANITIZED or not otf2_library.HEADERS.is_dir(),
    reason="a sanitized library cannot be loaded" if SANITIZED else "needs libotf2",
)


@functools.cache
def records(file):
    """For each of libotf2's functions, its parameters as (C type, OTF2 type, name, whether it is an array)."""
    header, prefix, skipped = {
        EVENTS: ("OTF2_EvtWriter.h", "OTF2_EvtWriter_", 3),
        GLOBAL: ("OTF2_GlobalDefWriter.h", "OTF2_GlobalDefWriter_Write", 1),
        LOCAL: ("OTF2_DefWriter.h", "OTF2_DefWriter_Write", 1),
    }[file]
    base = otf2_library.Writer().base
    return {
        name: [(getattr(ctypes, "c_" + base(one[0]).removesuffix("_t")), *one) for one in parameters]
        for name, parameters in otf2_library.prototypes(header, prefix, skipped).items()
        if name not in ("MappingTable", "ClockOffset", "String")
    }


def otf2_print(*arguments):
    done = subprocess.run(["otf2-print", *map(str, arguments)], capture_output=True, errors="replace", check=True)
    assert "error" not in done.stderr.lower(), done.stderr
    return done.stdout


def files_of(folder):
    """All but the anchor, whose trace id is random."""
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.suffix in (".evt", ".def")
    }


def c_arguments(parameters, values):
    return [
        (c_type * len(value))(*value) if is_array else c_type(value)
        for (c_type, _, _, is_array), value in zip(parameters, values, strict=True)
    ]


class Writer:
    """Logs the callbacks. Each buffer gets `chunks` chunks from an allocator, if that is set."""

    def __init__(self, chunks, flush):
        self.log, self.memory, self.stop = [], {}, 0

        def pre_flush(user, file, location, caller, final):
            self.log.append(("pre", file, location, caller is not None, final))
            return flush(file, final)

        def post_flush(user, file, location):
            self.log.append(("post", file, location))
            self.stop += 7
            return self.stop

        def allocate(user, file, location, state, size):
            held = self.memory.setdefault((file, location), [])
            if len(held) == chunks:
                return None
            # libotf2 can write one byte past a chunk as it ends a file.
            held.append(ctypes.create_string_buffer(b"\xaa" * size))
            return ctypes.addressof(held[-1])

        def free_all(user, file, location, state, final):
            self.memory.pop((file, location), None)

        buffer = (c_void_p, c_uint8, c_uint64)
        self.callbacks = [
            CFUNCTYPE(c_int, *buffer, c_void_p, c_bool)(pre_flush),
            CFUNCTYPE(c_uint64, *buffer)(post_flush),
            CFUNCTYPE(c_void_p, *buffer, c_void_p, c_uint64)(allocate) if chunks else None,
            CFUNCTYPE(None, *buffer, c_void_p, c_bool)(free_all) if chunks else None,
        ]
        self.pointers = [ctypes.cast(one, c_void_p) for one in self.callbacks]


class Theirs(Writer):
    def __init__(self, folder, chunks=None, flush=lambda file, final: 1):
        super().__init__(chunks, flush)
        self.c = otf2_library.Writer()
        size = c_uint64(CHUNK)
        self.archive = self.c.handle("OTF2_Archive_Open", bytes(folder), b"traces", 0, size, size, 1, 1)
        self.tables = [(c_void_p * 2)(*self.pointers[:2]), (c_void_p * 2)(*self.pointers[2:])]
        self.c.call("OTF2_Archive_SetFlushCallbacks", self.archive, self.tables[0], None)
        if chunks:
            self.c.call("OTF2_Archive_SetMemoryCallbacks", self.archive, self.tables[1], None)
        for name in ("SetSerialCollectiveCallbacks", "OpenEvtFiles", "OpenDefFiles"):
            self.c.call("OTF2_Archive_" + name, self.archive)
        self.attributes = self.c.handle("OTF2_AttributeList_New")

    def open(self, file, location=0):
        kind = {EVENTS: "Evt", LOCAL: "Def", GLOBAL: "GlobalDef"}[file]
        return kind, self.c.handle(f"OTF2_Archive_Get{kind}Writer", self.archive, c_uint64(location))

    def close_writer(self, writer):
        self.c.call(f"OTF2_Archive_Close{writer[0]}Writer", self.archive, writer[1])

    def event(self, writer, name, tick, values, attributes=()):
        for key, type_code, bits in attributes:
            self.c.call("OTF2_AttributeList_AddAttribute", self.attributes, c_uint32(key), type_code, c_uint64(bits))
        arguments = c_arguments(records(EVENTS)[name], values)
        self.c.call("OTF2_EvtWriter_" + name, writer[1], self.attributes, c_uint64(tick), *arguments)

    def define(self, writer, name, values):
        arguments = values if name == "String" else c_arguments(records(GLOBAL)[name], values)
        self.c.call(f"OTF2_{writer[0]}Writer_Write{name}", writer[1], *arguments)

    def map_regions(self, writer, local_ids, global_ids):
        table = self.c.handle("OTF2_IdMap_Create", local_ids is not None, c_uint64(len(global_ids)))
        for pair in zip(local_ids or range(len(global_ids)), global_ids, strict=True):
            self.c.call("OTF2_IdMap_AddIdPair", table, *map(c_uint64, pair))
        self.c.call("OTF2_DefWriter_WriteMappingTable", writer[1], 3, table)

    def clock_offset(self, writer, *arguments):
        self.c.call("OTF2_DefWriter_WriteClockOffset", writer[1], *arguments)

    def close(self):
        self.c.call("OTF2_Archive_Close", self.archive)


class Value(ctypes.Structure):
    _fields_ = (("key", c_uint32), ("type", c_uint8), ("bits", c_uint64))


class Attributes(ctypes.Structure):
    _fields_ = (("count", c_uint32), ("values", ctypes.POINTER(Value)))


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("join", c_bool),
        *((name, c_uint64) for name in ("event_chunk_size", "definition_chunk_size", "memory_budget")),
        *((name, c_void_p) for name in ("user", "pre_flush", "post_flush", "allocate", "free_all")),
    )


def our_name(name):
    renamed = {"ParameterInt": "ParameterInt64", "ParameterUnsignedInt": "ParameterUint64"}
    name = renamed.get(name, name).replace("IoChangeStatusFlags", "IoChangeFlags")
    return re.sub(r"(?<!^)([A-Z])", r"_\1", name).lower()


def our_arguments(parameters, values):
    """A type and its value become one struct, and so do the arrays of them."""
    arguments = c_arguments(parameters, values)
    kinds = [kind for _, kind, _, _ in parameters]
    if kinds[-1:] not in (["OTF2_AttributeValue"], ["OTF2_MetricValue"]):
        return arguments
    if not parameters[-1][3]:
        return [*arguments[:-2], Value(0, *values[-2:])]
    keyed = parameters[-3][3]
    keys = values[-3] if keyed else [0] * len(values[-1])
    return [*arguments[: -2 - keyed], (Value * len(keys))(*zip(keys, *values[-2:], strict=True))]


class Ours(Writer):
    def __init__(self, folder, chunks=None, flush=lambda file, final: 1, budget=0, join=False):
        super().__init__(chunks, flush)
        self.library, self.archive = ctypes.CDLL(str(LIBRARY)), c_void_p()
        sizes = (0, 0) if join else (CHUNK, CHUNK)
        options = Options(ctypes.sizeof(Options), join, *sizes, budget, None, *self.pointers)
        self.call("open", bytes(folder), b"traces", byref(options), byref(self.archive))

    def call(self, name, *arguments, status=0):
        assert getattr(self.library, "pfl_otf2_" + name)(*arguments) == status, name

    def open(self, file, location=0):
        writer = c_void_p()
        name = {EVENTS: "events", LOCAL: "local_definitions", GLOBAL: "global_definitions"}[file]
        self.call("open_" + name, self.archive, *([] if file == GLOBAL else [c_uint64(location)]), byref(writer))
        return writer

    def close_writer(self, writer):
        self.call("close_writer", writer)

    def event(self, writer, name, tick, values, attributes=(), status=0):
        listed = byref(Attributes(len(attributes), (Value * len(attributes))(*attributes))) if attributes else None
        arguments = our_arguments(records(EVENTS)[name], values)
        self.call(our_name(name), writer, listed, c_uint64(tick), *arguments, status=status)

    def define(self, writer, name, values):
        arguments = values if name == "String" else our_arguments(records(GLOBAL)[name], values)
        self.call("define_" + our_name(name), writer, *arguments)

    def map_regions(self, writer, local_ids, global_ids):
        arrays = [ids and (c_uint64 * len(ids))(*ids) for ids in (local_ids, global_ids)]
        self.call("define_mapping_table", writer, 14, c_size_t(len(global_ids)), *arrays)

    def clock_offset(self, writer, *arguments):
        self.call("define_clock_offset", writer, *arguments)

    def close(self, status=0):
        self.call("close", self.archive, status=status)
        self.library.pfl_otf2_free(self.archive)
