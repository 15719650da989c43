"""Writes Darshan logs: every format version, byte order and compression, and records of every module.

A record is a list of 64-bit values (ints and floats) and bytes. `Log.add` builds one of the newest version of a
module from counters given by name; `Log.raw` takes any.
"""

import bz2
import hashlib
import struct
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

Value = int | float | bytes
Segment = tuple[int | float, ...]

SLOTS = [
    *("NULL", "POSIX", "MPI-IO", "H5F", "H5D", "PNETCDF_FILE", "PNETCDF_VAR", "BG/Q", "LUSTRE", "STDIO"),
    *("DXT_POSIX", "DXT_MPIIO", "MDHIM", "APXC", "APMPI", "HEATMAP", "DFS", "DAOS"),
]
VERSIONS = {"POSIX": 4, "MPI-IO": 3, "STDIO": 2, "LUSTRE": 2, "DXT_MPIIO": 2}
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
START = 1_700_000_000

BINS = {
    **{"0_100": 100, "100_1K": KIB, "1K_10K": 10 * KIB, "10K_100K": 100 * KIB, "100K_1M": MIB, "1M_4M": 4 * MIB},
    **{"4M_10M": 10 * MIB, "10M_100M": 100 * MIB, "100M_1G": GIB, "1G_PLUS": 1 << 63},
}


def _sizes(infix: str) -> str:
    return " ".join(f"SIZE_{way}{infix}_{name}" for way in ("READ", "WRITE") for name in BINS)


def _common(kind: str) -> str:
    return " ".join(f"{kind}{turn}_{what}" for what in (kind, "COUNT") for turn in range(1, 5))


def _stamps(calls: str) -> str:
    return " ".join(f"F_{call}_{edge}_TIMESTAMP" for edge in ("START", "END") for call in calls.split())


_EXTREMES = "FASTEST_RANK FASTEST_RANK_BYTES SLOWEST_RANK SLOWEST_RANK_BYTES"
_SPREAD = "F_FASTEST_RANK_TIME F_SLOWEST_RANK_TIME F_VARIANCE_RANK_TIME F_VARIANCE_RANK_BYTES"
_TIMES = f"{_stamps('OPEN READ WRITE CLOSE')} F_READ_TIME F_WRITE_TIME F_META_TIME F_MAX_READ_TIME F_MAX_WRITE_TIME"
COUNTERS = {
    "POSIX": f"""OPENS FILENOS DUPS READS WRITES SEEKS STATS MMAPS FSYNCS FDSYNCS RENAME_SOURCES RENAME_TARGETS
        RENAMED_FROM MODE BYTES_READ BYTES_WRITTEN MAX_BYTE_READ MAX_BYTE_WRITTEN CONSEC_READS CONSEC_WRITES SEQ_READS
        SEQ_WRITES RW_SWITCHES MEM_NOT_ALIGNED MEM_ALIGNMENT FILE_NOT_ALIGNED FILE_ALIGNMENT MAX_READ_TIME_SIZE
        MAX_WRITE_TIME_SIZE {_sizes("")} {_common("STRIDE")} {_common("ACCESS")} {_EXTREMES} {_TIMES}
        {_SPREAD}""".split(),
    "MPI-IO": f"""INDEP_OPENS COLL_OPENS INDEP_READS INDEP_WRITES COLL_READS COLL_WRITES SPLIT_READS SPLIT_WRITES
        NB_READS NB_WRITES SYNCS HINTS VIEWS MODE BYTES_READ BYTES_WRITTEN RW_SWITCHES MAX_READ_TIME_SIZE
        MAX_WRITE_TIME_SIZE {_sizes("_AGG")} {_common("ACCESS")} {_EXTREMES} {_TIMES} {_SPREAD}""".split(),
    "STDIO": f"""OPENS FDOPENS READS WRITES SEEKS FLUSHES BYTES_WRITTEN BYTES_READ MAX_BYTE_READ MAX_BYTE_WRITTEN
        {_EXTREMES} F_META_TIME F_WRITE_TIME F_READ_TIME {_stamps("OPEN CLOSE WRITE READ")} {_SPREAD}""".split(),
}


def record_id(name: str | bytes) -> int:
    return int.from_bytes(hashlib.blake2b(_encoded(name), digest_size=8).digest(), "little")


def _encoded(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode()


def transfers(count: int, size: int, seconds: float, way: str = "WRITE") -> dict[str, int | float]:
    """The POSIX counters of one open and `count` consecutive requests. `way` is READ or WRITE."""
    moved = "READ" if way == "READ" else "WRITTEN"
    bin_name = next(name for name, most in BINS.items() if size <= most)
    return {
        **{"OPENS": 1, f"{way}S": count, f"BYTES_{moved}": count * size, f"MAX_BYTE_{moved}": count * size - 1},
        **{f"CONSEC_{way}S": count - 1, f"SEQ_{way}S": count - 1, f"SIZE_{way}_{bin_name}": count},
        **{"ACCESS1_ACCESS": size, "ACCESS1_COUNT": count, f"F_{way}_TIME": seconds},
    }


class Log:
    def __init__(self, nprocs: int = 4, *, version: str = "3.41", order: str = "<", compression: str = "zlib") -> None:
        self.nprocs, self.version, self.order, self.compression = nprocs, version, order, compression
        self.uid, self.jobid, self.seconds, self.start_nsec = 1000, 77, 100, 0
        self.exe = b"/opt/bin/solver --fast"
        self.pairs = b"lib_ver=3.4.7\nh=cb_nodes=4\n"
        self.mounts = [("ext4", "/"), ("lustre", "/scratch")]
        self.names: list[tuple[int, bytes]] = []
        self.streams: dict[str, list[bytearray]] = {}
        self.versions = dict(VERSIONS)
        self.partial: set[str] = set()
        self.stored: dict[str, bytes] = {}  # Takes the place of a module's compressed streams.
        self.places: dict[str, tuple[int, int]] = {}  # Where `encode` put each region.
        self._named: set[int] = set()

    def pack(self, values: Iterable[Value]) -> bytes:
        return b"".join(
            value
            if isinstance(value, bytes)
            else struct.pack(f"{self.order}d", value)
            if isinstance(value, float)
            else struct.pack(f"{self.order}Q", value % (1 << 64))
            for value in values
        )

    def name(self, name: str | bytes | int) -> int:
        """The id of a name, which is added to the log. A number is an id with no name."""
        if isinstance(name, int):
            return name
        number = record_id(name)
        if number not in self._named:
            self._named.add(number)
            self.names.append((number, _encoded(name)))
        return number

    def raw(self, module: str, name: str | bytes | int, rank: int, values: Iterable[Value]) -> "Log":
        self.streams.setdefault(module, [bytearray()])[-1] += self.pack([self.name(name), rank, *values])
        return self

    def end_stream(self, module: str) -> None:
        self.streams[module].append(bytearray())

    def counters(self, module: str, **counters: int | float) -> bytes:
        values = [float(counters.pop(key, 0)) if key[:2] == "F_" else counters.pop(key, 0) for key in COUNTERS[module]]
        assert not counters, counters
        return self.pack(values)

    def add(self, module: str, name: str | bytes | int, rank: int = 0, **counters: int | float) -> "Log":
        return self.raw(module, name, rank, [self.counters(module, **counters)])

    def lustre(self, name: str, *components: tuple[int, int, int, Sequence[int]], rank: int = 0) -> "Log":
        """Each component is its stripe size, start, end and OSTs."""
        osts = [ost for *_, some in components for ost in some]
        values: list[Value] = [len(components), len(osts)]
        for size, start, end, some in components:
            values += [size, len(some), 0, 16, start, end, 0, b"flash".ljust(16, b"\0")]
        return self.raw("LUSTRE", name, rank, [*values, *osts])

    def heatmap(self, layer: str, rank: int, width: float, read: Sequence[int], written: Sequence[int]) -> "Log":
        return self.raw("HEATMAP", f"heatmap:{layer}", rank, [width, len(read), 0, 0, *written, *read])

    def dxt(
        self, name: str, rank: int, writes: Sequence[Segment], reads: Sequence[Segment] = (), module: str = "DXT_POSIX"
    ) -> "Log":
        """A segment is its offset, length, start and end, and in the newest versions its thread."""
        head: list[Value] = [0, f"node{rank}".encode().ljust(64, b"\0"), len(writes), len(reads)]
        packed = (struct.pack(f"{self.order}qqdd{'Q' * (len(one) - 4)}", *one) for one in (*writes, *reads))
        return self.raw(module, name, rank, [*head, b"".join(packed)])

    def compress(self, streams: Iterable[bytes | bytearray]) -> bytes:
        if self.compression == "none":
            return b"".join(streams)
        return b"".join((zlib if self.compression == "zlib" else bz2).compress(one) for one in streams if one)

    def _job(self) -> bytes:
        times = [START, START + self.seconds - 1]
        if self.version == "3.41":
            times = [START, self.start_nsec, START + self.seconds, self.start_nsec]
        mounts = "".join(f"\n{kind}\t{point}" for kind, point in self.mounts).encode()
        return self.pack([self.uid, *times, self.nprocs, self.jobid, self.pairs.ljust(1024, b"\0"), self.exe, mounts])

    def _name_streams(self) -> list[bytes]:
        entries = [
            self.pack(
                [number, struct.pack(f"{self.order}I", len(name)) + name if self.version == "3.00" else name + b"\0"]
            )
            for number, name in self.names
        ]
        return [b"".join(entries[i : i + 10_000]) for i in range(0, len(entries), 10_000)]

    def _slots(self) -> list[str]:
        absent = {"3.41": (), "3.21": ("PNETCDF_VAR",), "3.20": ("PNETCDF_VAR",)}.get(
            self.version, ("PNETCDF_VAR", "H5D")
        )
        known = [module for module in SLOTS if module not in absent]
        return [*known, *(f"slot {i}" for i in range(len(known), 64))][: 64 if self.version == "3.41" else 16]

    def encode(self) -> bytes:
        slots, wide = self._slots(), self.version == "3.41"
        regions = {"job": self.compress([self._job()]), "names": self.compress(self._name_streams())}
        regions |= {module: self.compress(self.streams.get(module, [])) for module in slots}
        regions |= self.stored
        offset = 1328 if wide else 360
        for key, region in regions.items():
            self.places[key] = (offset if region or key == "names" else 0, len(region))
            offset += len(region)
        flags = sum(1 << slots.index(module) for module in self.partial)
        method = ["zlib", "bzip2", "none"].index(self.compression)
        header = struct.pack(
            f"{self.order}8sqB{'7xQ' if wide else '3xI'}", self.version.encode(), 6567223, method, flags
        )
        header += self.pack(value for key in ("names", *slots) for value in self.places[key])
        versions = [self.versions.get(module, 1) if regions[module] else 0 for module in slots]
        return header + struct.pack(f"{self.order}{len(slots)}I", *versions) + b"".join(regions.values())

    def write(self, path: Path) -> Path:
        path.write_bytes(self.encode())
        return path
