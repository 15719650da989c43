"""Files of over 4 GB, in which what matters lies past that mark. They are mostly holes, so they take no room."""

import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from limits_inputs import TEXTS, io_log, profile, trace, write_sparse
from support import litmus_overheads as ft
from support.breakpad import name_at
from support.litmus_schedules import Schedule
from support.perf_data import Record
from support.tool import SANITIZED, table

MIB = 1 << 20
HOLE = (4 << 30) + 16 * MIB

pytestmark = pytest.mark.skipif(SANITIZED, reason="too slow under sanitizers")


def large_perf_data(path):
    """A hardware trace, then samples and the sections of features."""
    recording = profile()
    recording.records.insert(0, recording.record(Record.AUXTRACE, recording.words(HOLE, 0, 0, 0, 0)))
    content, start = bytearray(recording.as_file()), recording.data_offset
    index = start + len(b"".join(recording.records))
    for at in (48, *range(index, index + 16 * len(recording.features), 16)):
        struct.pack_into("<Q", content, at, struct.unpack_from("<Q", content, at)[0] + HOLE)
    start += len(recording.records[0])
    return write_sparse(path, bytes(content[:start]), HOLE, bytes(content[start:]))


def periods(*arguments, **options):
    return [row["period"] for row in table("samples", *arguments, **options)]


def test_perf_data():
    assert periods(large_perf_data("perf.data")) == [1500, 2500, 1000]
    assert {"source": 0, "key": "host", "value": "testhost"} in table("metadata", "perf.data")


def large_otf2(folder):
    """A call in each of 258 chunks of 16 MiB."""
    archive = trace(folder, chunk=16 * MIB)
    anchor, location, parts = archive.write(), archive.locations[0], []
    for number in range(HOLE // (16 * MIB) + 1):
        location.chunks = [[bytearray(), 0]]
        location.call(10 * number + 1, 10 * number + 3, "main")
        chunk = struct.pack("<BBQQ", 3, 0x42, 2 * number + 1, 2 * number + 2) + location.chunks[0][0]
        parts += [chunk, 16 * MIB - len(chunk)]
    write_sparse(Path(folder, "traces/0.evt"), *parts[:-1], b"\2\1")
    return anchor


def test_otf2():
    assert [row["start"] for row in table("slices", large_otf2("."))] == list(range(1, 2580, 10))


def large_darshan(path):
    """A module of an unknown kind, and then POSIX."""
    log = io_log()
    log.stored["slot 40"] = b"x"
    content = bytearray(log.encode())
    (start, size), (unknown, _) = log.places["POSIX"], log.places["slot 40"]
    struct.pack_into("<QQ", content, 48 + 16 * 40, unknown, HOLE + 1)
    struct.pack_into("<Q", content, 48 + 16, len(content) + HOLE)
    return write_sparse(path, bytes(content), HOLE, bytes(content[start : start + size]))


def test_darshan():
    assert [row["POSIX_BYTES_WRITTEN"] for row in table("posix", large_darshan("log"))] == [3000]


def test_overheads():
    """Records that are all zeros are passed over."""
    records = ft.numbered(ft.pairs([100] * 300 + [200] * 300), first=1)
    write_sparse("overheads.bin", ft.encode(records[:602]), HOLE, ft.encode(records[602:]))
    assert [(row["min"], row["max"]) for row in table("overheads", "overheads.bin", "--event", "CXS")] == [(100, 200)]


def test_a_schedule():
    schedule = Schedule().task(7, 2, 10)
    for job in range(100):
        schedule.job(7, job, 10 * job, 10 * job + 10, 10 * job + 1, 10 * job + 2)
    content = (schedule.write(Path()) / "st-0.bin").read_bytes()
    write_sparse("st-0.bin", content[: 24 * 202], HOLE // 24 * 24, content[24 * 202 :])
    assert [row["job"] for row in table("jobs", "st-0.bin")] == list(range(100))


def test_breakpad_symbols():
    write_sparse("a.sym", TEXTS["demo.sym"].encode() + b"INFO ", HOLE, b"\nFUNC 4000 10 0 after\n4000 10 9 0\n")
    assert name_at("a.sym", 0x4000)[0] == "after"


def ends_of(path):
    """What comes before and after all but the first MiB of the hole."""
    with open(path, "rb") as file:
        start = file.read(MIB)
        file.seek(HOLE)
        return start, file.read()


def test_a_pipe():
    for name, content in zip(("start", "end"), ends_of(large_perf_data("large")), strict=True):
        Path(name).write_bytes(content)
    script = f"cat start; dd if=/dev/zero bs={MIB} count={HOLE // MIB - 1} status=none; cat end"
    with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE) as writer:
        assert periods("-", stdin=writer.stdout) == [1500, 2500, 1000]


def test_a_zip():
    """Stored, in the 64-bit layout that its size needs."""
    start, end = ends_of(large_perf_data("large"))
    size, checksum, zeros = HOLE + len(end), zlib.crc32(start), bytes(MIB)
    for _ in range(HOLE // MIB - 1):
        checksum = zlib.crc32(zeros, checksum)
    name = b"a" + struct.pack("<HHQQ", 1, 16, size, size)
    fields = struct.pack("<HHHIIiiHH", 45, 0, 0, 0, zlib.crc32(end, checksum), -1, -1, 1, 20)
    header, listing = b"PK\3\4" + fields + name, b"PK\1\2\55\0" + fields + bytes(14) + name
    at = len(header) + size
    listing += struct.pack("<4sQHHQQQQQ", b"PK\6\6", 44, 45, 45, 0, 1, 1, len(listing), at) + struct.pack(
        "<4sIQI", b"PK\6\7", 0, at + len(listing), 1
    )
    listing += struct.pack("<4sIhhiiH", b"PK\5\6", 0, -1, -1, -1, -1, 0)
    assert periods(write_sparse("a.zip", header + start, HOLE - MIB, end + listing)) == [1500, 2500, 1000]
