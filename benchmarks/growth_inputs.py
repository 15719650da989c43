"""Makes each kind of benchmark input at a multiple of its size, mostly by repeating records at later times.

Each function writes to `out` what a race reads, under the same name. `kept` holds the benchmarks' own inputs.
"""

import os
import random
import re
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import breakpad_inputs
import darshan_inputs
import inputs
import litmus_inputs

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.darshan_log import Log
from tests.support.otf2_archive import COMM_GROUP, COMM_LOCATIONS, UNDEFINED, Archive

SAMPLE, FIRST_OF_PERF_ITSELF = 9, 64
# The bits of sample_type: IDENTIFIER, IP and TID come before a sample's time; ID, STREAM_ID, CPU and IDENTIFIER after
# that of any other record.
BEFORE_TIME, AFTER_TIME = 0x10003, 0x102C0


class Order(NamedTuple):
    kept: Path
    out: Path
    times: int
    build: Path


def words_of_times(data: memoryview, fields: int) -> list[int]:
    """Which 64-bit words of perf's records hold a time."""
    in_sample = 1 + (fields & BEFORE_TIME).bit_count()
    from_end = 1 + (fields & AFTER_TIME).bit_count()
    found, at = [], 0
    while at < len(data):
        kind, size = data[at] & 0xFFFFFFFF, data[at] >> 48 >> 3
        word = at + in_sample if kind == SAMPLE else at + size - from_end
        if kind < FIRST_OF_PERF_ITSELF and data[word]:
            found.append(word)
        at += size
    return found


def repeat_recording(source: Path, target: Path, times: int) -> None:
    """The same program again and again."""
    content = bytearray(source.read_bytes())
    attrs, _, start, size = struct.unpack_from("<4Q", content, 24)
    head, tail, data = content[:start], content[start + size :], memoryview(content)[start : start + size].cast("Q")
    struct.pack_into("<Q", head, 48, size * times)
    for at in range(0, 16 * int.from_bytes(head[72:104], "little").bit_count(), 16):
        struct.pack_into("<Q", tail, at, struct.unpack_from("<Q", tail, at)[0] + size * (times - 1))
    words = words_of_times(data, struct.unpack_from("<Q", content, attrs + 24)[0])
    span = max(data[word] for word in words) - min(data[word] for word in words) + 1
    with target.open("wb") as file:
        file.write(head)
        for _ in range(times):
            file.write(data)
            for word in words:
                data[word] += span
        file.write(tail)


def frame_pointers(order: Order) -> None:
    inputs.frame_pointers(order.kept)
    repeat_recording(order.kept / "fp.data", order.out / "fp.data", order.times)


def copied_stacks(order: Order) -> None:
    inputs.copied_stacks(order.kept)
    repeat_recording(order.kept / "dwarf.data", order.out / "dwarf.data", order.times)


def recordings(order: Order) -> None:
    """More files."""
    inputs.recordings(order.kept)
    (order.out / "runs").mkdir()
    for number, path in enumerate(sorted((order.kept / "runs").glob("*.data")) * order.times):
        os.link(path, order.out / "runs" / f"perf-{number}.data")


def symbols(order: Order) -> None:
    """More functions: 25 MB of them again and again, at higher addresses."""
    path = order.out / "symbols" / breakpad_inputs.MEMBER
    path.parent.mkdir(parents=True)
    breakpad_inputs.write_symbols(path, 0)
    marked = re.sub(rb"\b(?=[0-9a-f]{7}\b)", b"@", "".join(breakpad_inputs.records(25_000_000)).encode())
    with path.open("ab") as file:
        for number in range(10 * order.times):
            file.write(marked.replace(b"@", b"%02x" % number))


def otf2(order: Order) -> None:
    """More steps of the same ranks."""
    command = [str(order.build / "perfloom-write"), str(order.out / "otf2"), str(5000 * order.times)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def otf2_ranks(order: Order) -> None:
    """10,000 ranks, or so many times more. In each of four steps they work, pass a message round a ring, and meet."""
    size, chance, allreduce = 10_000 * order.times, random.Random(1), 11
    archive = Archive(order.out / "otf2", chunk=1 << 20)  # A group of all ranks must fit in a chunk.
    for rank in range(size):
        track = archive.location(rank, "master", process=rank).enter(0, "main")
        for start in range(0, 4000, 1000):
            done = start + chance.randrange(100, 500)
            track.call(start, done, "solve")
            track.enter(done, "MPI_Send").send(done, (rank + 1) % size, 0, 0, 8).leave(done + 1, "MPI_Send")
            track.enter(done + 1, "MPI_Recv").receive(start + 500, (rank - 1) % size, 0, 0, 8)
            track.leave(start + 500, "MPI_Recv")
            done = start + chance.randrange(600, 990)
            track.call(start + 500, done, "update").enter(done, "MPI_Allreduce")
            track.collective(done, start + 1000, allreduce, 0, UNDEFINED).leave(start + 1000, "MPI_Allreduce")
        track.leave(4000, "main")
    archive.group(0, COMM_LOCATIONS, list(range(size)))
    archive.group(1, COMM_GROUP, list(range(size)))
    archive.communicator(0, "MPI_COMM_WORLD", 1)
    archive.write()


def pack_ranks(log: Log, module: str, records: list[bytes], ranks: int) -> None:
    """Gives each rank a stream with these records, which lack their id and rank, for files of its own."""

    def streams() -> Iterable[bytes]:
        for rank in range(ranks):
            names = (log.name(f"/scratch/job/r{rank:03}/part-{file:06}.dat") for file in range(len(records)))
            yield b"".join(struct.pack("<Qq", name, rank) + body for name, body in zip(names, records, strict=True))

    log.stored[module] = b"".join(zlib.compress(stream, 1) for stream in streams())


def posix_records(count: int, requests: int) -> list[bytes]:
    scratch, chance = Log(), random.Random(1)
    for file in range(count):
        darshan_inputs.add_file(scratch, chance, "", 0, requests, (file + chance.random()) / 200)
        scratch.end_stream("POSIX")
    return [bytes(stream[16:]) for stream in scratch.streams["POSIX"][:count]]


def many_records(order: Order) -> None:
    """More ranks, each with its own files."""
    log = Log(darshan_inputs.RANKS * order.times)
    pack_ranks(log, "POSIX", posix_records(12_500, 1), log.nprocs)
    log.write(order.out / "many-records.darshan")


def many_segments(order: Order) -> None:
    """More requests to the same files."""
    log, scratch, chance, count = Log(darshan_inputs.RANKS), Log(), random.Random(2), 31_250 * order.times
    for file in range(4):
        starts = [file * 20 * order.times + (i + chance.random()) / 2000 for i in range(count)]
        segments = [(i % 4 * 1024, 640, start, start + 5e-5) for i, start in enumerate(starts)]
        scratch.dxt("", 0, segments[::2], segments[1::2]).end_stream("DXT_POSIX")
    pack_ranks(log, "POSIX", posix_records(4, count), log.nprocs)
    pack_ranks(log, "DXT_POSIX", [bytes(stream[16:]) for stream in scratch.streams["DXT_POSIX"][:4]], log.nprocs)
    log.write(order.out / "many-segments.darshan")


def overheads(order: Order) -> None:
    """More samples of the same events."""
    litmus_inputs.overheads(order.out, litmus_inputs.STRETCHES * order.times)
