"""Names of generated code, from perf maps and jitdump files."""

import struct
import time

import pytest
from names_programs import leaf_names
from support.perf_data import Event, Flag, Recording
from support.tool import diagnostics

CODE = 0x7E0000000000
PID = 5000000  # Above the kernel's limit, so that no real process has left a map for it.
MAP = f"perf-{PID}.map"
DUMP = f"jit-{PID}.dump"
USE_CLOCKID = 25


class MonotonicRecording(Recording):
    """As after `perf record -k mono`."""

    def __init__(self):
        super().__init__(Event(flags=(Flag.SAMPLE_ID_ALL, USE_CLOCKID)))

    def _attr(self, event):
        attr = super()._attr(event)
        return attr[:92] + self.pack("i", time.CLOCK_MONOTONIC) + attr[96:]


def record(folder, samples, recording=None, dump=False):
    """`samples` are pairs of time and offset in the generated code."""
    recording = recording or Recording()
    recording.comm("runtime", pid=PID, is_exec=True, time=1)
    recording.mmap(CODE, 0x10000, "//anon", pid=PID, time=2)
    if dump:
        recording.mmap(0x10000, 0x1000, f"/absent/{DUMP}", pid=PID, time=3)
    for when, offset in samples:
        recording.sample(CODE + offset, when, pid=PID)
    return recording.write(folder)


def record_offsets(folder, *offsets):
    return record(folder, enumerate(offsets, 10))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_perf_map(tmp_path, encoding):
    text = f"{CODE:x} 10 void A.b(int,  long)\r\n0x{CODE + 0x20:X} 0x10 py::café😀"
    (tmp_path / MAP).write_bytes(text.encode(encoding))
    names = leaf_names(record_offsets(tmp_path, 0, 0xF, 0x10, 0x20))
    assert names == ["void A.b(int,  long)", "void A.b(int,  long)", None, "py::café😀"]


def test_later_lines_win(tmp_path):
    (tmp_path / MAP).write_text(f"{CODE:x} 30 old\n{CODE + 0x10:x} 10 new\n")
    assert leaf_names(record_offsets(tmp_path, 0xF, 0x10, 0x1F, 0x20)) == ["old", "new", "new", "old"]


@pytest.mark.parametrize("place", ["tmp", "."])
def test_symfs_comes_first(tmp_path, place):
    (tmp_path / "root" / "tmp").mkdir(parents=True)
    (tmp_path / "root" / place / MAP).write_text(f"{CODE:x} 10 under_symfs\n")
    (tmp_path / MAP).write_text(f"{CODE:x} 10 beside\n")
    assert leaf_names(record_offsets(tmp_path, 0), "--symfs", tmp_path / "root") == ["under_symfs"]


def test_bad_lines_are_counted(tmp_path):
    (tmp_path / MAP).write_text(f"start size name\n{CODE:x} 10 good\n{CODE + 0x10:x} 1")
    path = record_offsets(tmp_path, 0, 0x10)
    assert leaf_names(path) == ["good", None]
    assert diagnostics(path)["bad_line"] == 2


def test_a_map_names_only_generated_code_of_its_own_process(tmp_path):
    (tmp_path / MAP).write_text(f"{CODE:x} 10 generated\n")
    recording = Recording()
    for pid in (PID, PID + 1):
        recording.mmap(CODE, 0x1000, "//anon", pid=pid, time=1)
        recording.sample(CODE, 2, pid=pid)
    recording.mmap(CODE, 0x1000, "/absent/lib.so", pid=PID, time=3)
    recording.sample(CODE, 4, pid=PID)
    assert leaf_names(recording.write(tmp_path)) == ["generated", None, None]


def test_code_in_a_memory_file(tmp_path):
    """.NET maps its generated code twice, to keep it from being writable and executable at once."""
    (tmp_path / MAP).write_text(f"{CODE:x} 10 generated\n")
    recording = Recording()
    recording.mmap(CODE, 0x1000, "/memfd:doublemapper (deleted)", pid=PID, time=1)
    recording.sample(CODE, 2, pid=PID)
    assert leaf_names(recording.write(tmp_path)) == ["generated"]


def dump_record(kind, when, body):
    return struct.pack("<IIQ", kind, 16 + len(body), when) + body


def load(when, offset, name, index, size=0x10):
    fields = struct.pack("<IIQQQQ", PID, PID, CODE + offset, CODE + offset, size, index)
    return dump_record(0, when, fields + name.encode() + b"\0" + b"\x90" * size)


def move(when, old, new, index):
    return dump_record(1, when, struct.pack("<IIQQQQQ", PID, PID, CODE + new, CODE + old, CODE + new, 0x10, index))


def jitdump(*records):
    return struct.pack("<6IQQ", 0x4A695444, 1, 40, 62, 0, PID, 0, 0) + b"".join(records)


def record_with_dump(folder, dump, samples, monotonic=True):
    (folder / DUMP).write_bytes(dump)
    return record(folder, samples, MonotonicRecording() if monotonic else None, dump=True)


def test_loads_and_moves(tmp_path):
    unknown = dump_record(99, 15, bytes(5))
    dump = jitdump(load(10, 0, "small", 1), unknown, load(20, 0x100, "large", 2, 0x2000), move(30, 0, 0x40, 1))
    samples = [(11, 0xF), (12, 0x10), (21, 0x20FF), (22, 0x40), (31, 0x40)]
    assert leaf_names(record_with_dump(tmp_path, dump, samples)) == ["small", None, "large", None, "small"]


@pytest.mark.parametrize(("monotonic", "names"), [(True, [None, "first", "second"]), (False, ["second"] * 3)])
def test_an_address_that_is_used_again(tmp_path, monotonic, names):
    dump = jitdump(load(10, 0, "first", 1), load(20, 0, "second", 2))
    assert leaf_names(record_with_dump(tmp_path, dump, [(5, 0), (15, 0), (25, 0)], monotonic)) == names


@pytest.mark.parametrize(("length", "names"), [(-1, ["whole", None]), (-70, ["whole", None]), (20, [None, None])])
def test_a_cut_dump_keeps_its_whole_records(tmp_path, length, names):
    dump = jitdump(load(10, 0, "whole", 1), load(11, 0x10, "cut", 2))
    path = record_with_dump(tmp_path, dump[:length], [(20, 0), (21, 0x10)])
    assert leaf_names(path) == names
    assert diagnostics(path)["unreadable_symbols"] == 1
