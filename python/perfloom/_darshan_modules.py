"""The records of each module of a Darshan log, in the forms that PyDarshan has for them.

Most logs are small, so what counts here is the cost of reading a few records: no Table, and no array for each column.
"""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._news import tell
from ._trace import Trace, tables

if TYPE_CHECKING:
    import pandas

DataType = Literal["numpy", "dict", "pandas"]
Record = dict[str, Any]

COUNTER_TABLES = ("posix", "mpiio", "stdio", "h5f", "h5d", "pnetcdf_file", "pnetcdf_var", "bgq", "dfs", "daos")
_FILE_SYSTEM_COUNTERS = ["LUSTRE_OSTS", "LUSTRE_MDTS", "LUSTRE_STRIPE_OFFSET"]
OLD_LUSTRE_COUNTERS = [*_FILE_SYSTEM_COUNTERS, "LUSTRE_STRIPE_SIZE", "LUSTRE_STRIPE_WIDTH"]
# Where a router is. These columns are no counters.
_ROUTER_PLACE = {"APXC_GROUP": "group", "APXC_CHASSIS": "chassis", "APXC_BLADE": "blade", "APXC_NODE": "node"}
_APMPI_MAGIC = int.from_bytes(b"APMPI")
_FRAME_ROWS = 1000
_ID_MASK = 2**64 - 1


class Layout(NamedTuple):
    counters: list[str]
    fcounters: list[str]
    file_id: list[str]


@functools.cache
def layouts() -> dict[str, Layout]:
    found = {table: Layout([], [], []) for table in (*COUNTER_TABLES, "lustre_components", "apmpi", "apxc")}
    about = tables().to_pydict()
    for table, column, kind in zip(about["table"], about["column"], about["type"], strict=True):
        if table in found and column and column.isupper() and kind != "string" and column not in _ROUTER_PLACE:
            counters, fcounters, file_id = found[table]
            (file_id if column.endswith("_FILE_REC_ID") else fcounters if kind == "float64" else counters).append(
                column
            )
    return found


def rows(trace: Trace, table: str, columns: Sequence[str], limit: int | None = None) -> list[tuple[Any, ...]]:
    handle = trace._handle
    options = {"columns": columns, "limited": limit is not None, "limit": limit}
    try:
        return _core.rows(_core.scan(handle, table, options))
    finally:
        if news := _core.news(handle):
            tell(news)


def _matrix(trace: Trace, table: str, columns: Sequence[str]) -> NDArray[np.int64]:
    """A row for each record. An id or a float has its own bits there."""
    handle = trace._handle
    try:
        block: Any = _core.matrix(_core.scan(handle, table, {"columns": columns}))
    finally:
        if news := _core.news(handle):
            tell(news)
    return np.frombuffer(block, np.int64).reshape(-1, len(columns))


def _frame(columns: dict[str, Any]) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame(columns)


def _named(names: list[str], matrix: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return dict(zip(names, matrix.T, strict=True))


def _part(frame: "pandas.DataFrame", start: int, count: int = 1) -> "pandas.DataFrame":
    """Cutting rows from one large frame is many times cheaper than building small ones."""
    part = frame.take(np.arange(start, start + count))
    part.index = np.zeros(count, np.int64)
    return part


def _starts(counts: Iterable[int]) -> list[int]:
    """Where each run starts, and where the last ends."""
    return [0, *itertools.accumulate(counts)]


class Module(ABC):
    """A module's records, how many they are, and the place of the next."""

    count: int
    place = 0

    @abstractmethod
    def record(self, place: int, dtype: DataType) -> Record: ...


class Counters(Module):
    framed = -1  # The first record of `frames`. Turning a large module all at once would hold it twice.
    frames: tuple["pandas.DataFrame", "pandas.DataFrame"]

    def __init__(self, trace: Trace, table: str) -> None:
        self.layout = counters, fcounters, file_id = layouts()[table]
        self.matrix = matrix = _matrix(trace, table, ["id", "rank", *file_id, *counters, *fcounters])
        self.count, first = len(matrix), 2 + len(file_id)
        self.counters = matrix[:, first : first + len(counters)]
        self.fcounters = matrix.view(np.float64)[:, first + len(counters) :]

    def make_frames(self, first: int) -> None:
        some = slice(first, first + _FRAME_ROWS)
        ids, ranks = self.matrix[some, 0].view(np.uint64), self.matrix[some, 1]
        self.framed = first
        self.frames = (
            _frame({"id": ids, "rank": ranks, **_named(self.layout.counters, self.counters[some])}),
            _frame({"id": ids, "rank": ranks.astype(float), **_named(self.layout.fcounters, self.fcounters[some])}),
        )

    def record(self, place: int, dtype: DataType) -> Record:
        cell = self.matrix.item
        record: Record = {"id": cell(place, 0) & _ID_MASK, "rank": cell(place, 1)}
        if self.layout.file_id:
            record["file_rec_id"] = cell(place, 2) & _ID_MASK
        if dtype == "numpy":
            record["counters"], record["fcounters"] = self.counters[place].copy(), self.fcounters[place].copy()
        elif dtype == "dict":
            record["counters"] = dict(zip(self.layout.counters, self.counters[place], strict=False))
            record["fcounters"] = dict(zip(self.layout.fcounters, self.fcounters[place], strict=False))
        else:
            row = place % _FRAME_ROWS
            if self.framed != place - row:
                self.make_frames(place - row)
            record["counters"], record["fcounters"] = (_part(frame, row) for frame in self.frames)
        return record


class Lustre(Module):
    def __init__(self, trace: Trace) -> None:
        self.names = names = layouts()["lustre_components"].counters
        wanted = ["id", "rank", "LUSTRE_NUM_COMPONENTS", *_FILE_SYSTEM_COUNTERS, "LUSTRE_NUM_STRIPES"]
        self.files = _matrix(trace, "lustre", wanted)
        self.count = len(self.files)
        parts = rows(trace, "lustre_components", [*names, "LUSTRE_COMP_POOL_NAME"])
        self.pools = [part[-1] or "" for part in parts]
        stored = [[-(2**63) if number is None else number for number in part[:-1]] for part in parts]
        self.counters = np.array(stored, np.int64).reshape(-1, len(names))
        self.sizes = self.counters[:, names.index("LUSTRE_COMP_STRIPE_SIZE")]
        self.osts = _matrix(trace, "lustre_stripes", ["ost"])[:, 0]
        self.first_parts = _starts(self.files[:, 2].tolist())
        self.first_osts = _starts(self.counters[:, names.index("LUSTRE_COMP_STRIPE_COUNT")].tolist())

    def osts_of(self, first: int, end: int) -> NDArray[np.int64]:
        return self.osts[self.first_osts[first] : self.first_osts[end]].copy()

    def old_counters(self, place: int) -> NDArray[np.int64]:
        _, _, parts, *of_file_system, width = self.files[place].tolist()
        return np.array([*of_file_system, self.sizes[self.first_parts[place]] if parts else -1, width], np.int64)

    @functools.cached_property
    def frames(self) -> tuple["pandas.DataFrame", "pandas.DataFrame"]:
        osts = np.empty(len(self.pools), object)
        for part in range(len(osts)):
            osts[part] = self.osts_of(part, part + 1)
        of_files = {"rank": self.files[:, 1], "id": self.files[:, 0].view(np.uint64)}
        of_parts = {name: values.repeat(self.files[:, 2]) for name, values in of_files.items()}
        old = _named(OLD_LUSTRE_COUNTERS, np.array([self.old_counters(place) for place in range(self.count)]))
        new = {**_named(self.names, self.counters), "LUSTRE_POOL_NAME": self.pools, "LUSTRE_OST_IDS": osts}
        return _frame(of_files | old), _frame({**of_parts, **new})

    def record(self, place: int, dtype: DataType) -> Record:
        record: Record = {"id": self.files.item(place, 0) & _ID_MASK, "rank": self.files.item(place, 1)}
        first, end = self.first_parts[place : place + 2]
        osts = self.osts_of(first, end)
        if dtype == "pandas":
            record["components"] = _part(self.frames[1], first, end - first) if end > first else None
            record["counters"], record["ost_ids"] = _part(self.frames[0], place), osts
            return record
        record["components"] = [
            {
                "counters": self.counters[part].copy(),
                "pool_name": self.pools[part],
                "ost_ids": self.osts_of(part, part + 1),
            }
            for part in range(first, end)
        ]
        record["counters"], record["ost_ids"] = self.old_counters(place), osts
        if dtype == "dict":
            for item, names in ((record, OLD_LUSTRE_COUNTERS), *((one, self.names) for one in record["components"])):
                item["counters"] = dict(zip(names, item["counters"], strict=True))
                item["ost_ids"] = item["ost_ids"].tolist()
        return record


class Heatmaps(Module):
    def __init__(self, trace: Trace) -> None:
        self.cells = _matrix(trace, "heatmap", ["id", "rank", "bin_width", "bins", "bytes_read", "bytes_written"])
        self.reals = self.cells.view(np.float64)
        self.starts, row = [], 0
        while row < len(self.cells):
            self.starts.append(row)
            row += max(self.cells.item(row, 3), 1)  # A record with no bins has one row too.
        self.count = len(self.starts)

    def record(self, place: int, dtype: DataType) -> Record:
        start = self.starts[place]
        id, rank, _, bins, _, _ = self.cells[start].tolist()
        return {
            "id": id & _ID_MASK,
            "rank": rank,
            "bin_width_seconds": self.reals.item(start, 2),
            "nbins": bins,
            "write_bins": self.cells[start : start + bins, 5].copy(),
            "read_bins": self.cells[start : start + bins, 4].copy(),
        }


class Traces(Module):
    def __init__(self, trace: Trace, module: str) -> None:
        records = rows(trace, "dxt_records", ["module", "id", "rank", "host", "writes", "reads"])
        starts = _starts(writes + reads for *_, writes, reads in records)
        self.records = [(start, *one[1:]) for start, one in zip(starts, records, strict=False) if one[0] == module]
        self.count = len(self.records)
        segments = _matrix(trace, "dxt", ["offset", "length", "start_seconds", "end_seconds"])
        times = segments.view(np.float64)
        self.segments: dict[str, NDArray[Any]] = {
            "offset": segments[:, 0],
            "length": segments[:, 1],
            "start_time": times[:, 2],
            "end_time": times[:, 3],
        }

    def segments_in(self, start: int, count: int, dtype: DataType) -> object:
        if dtype == "pandas":
            return _frame({name: column[start : start + count] for name, column in self.segments.items() if count})
        columns = [column[start : start + count].tolist() for column in self.segments.values() if count]
        return [
            {"offset": offset, "length": length, "start_time": began, "end_time": ended}
            for offset, length, began, ended in zip(*columns, strict=True)
        ]

    def record(self, place: int, dtype: DataType, reads: bool = True, writes: bool = True) -> Record:
        start, id, rank, host, write_count, read_count = self.records[place]
        return {
            "id": id,
            "rank": rank,
            "hostname": host,
            "write_count": write_count,
            "read_count": read_count,
            "write_segments": self.segments_in(start, write_count if writes else 0, dtype),
            "read_segments": self.segments_in(start + write_count, read_count if reads else 0, dtype),
        }


def _renamed(trace: Trace, table: str, keys: dict[str, str]) -> list[Record]:
    """Each row's id, rank and the columns in `keys`, under the names there."""
    names = ["id", "rank", *keys.values()]
    return [dict(zip(names, row, strict=True)) for row in rows(trace, table, ["id", "rank", *keys])]


def _mpi_headers(trace: Trace) -> list[Record]:
    columns = ["id", "rank", "MPI_TOTAL_COMM_TIME_VARIANCE", "MPI_TOTAL_COMM_SYNC_TIME_VARIANCE"]
    return [
        {
            "id": id,
            "rank": rank,
            "magic": _APMPI_MAGIC,
            "sync_flag": int(of_waits is not None),
            "variance_total_mpitime": variance,
            "variance_total_mpisynctime": of_waits or 0.0,
        }
        for id, rank, variance, of_waits in rows(trace, "apmpi_job", columns)
    ]


def _router_headers(trace: Trace) -> list[Record]:
    sizes = {"APXC_BLADES": "nblades", "APXC_CHASSIS": "nchassis", "APXC_GROUPS": "ngroups"}
    modes = {"APXC_MEMORY_MODE": "memory_mode", "APXC_CLUSTER_MODE": "cluster_mode"}
    headers = _renamed(trace, "apxc_job", sizes | modes | {"APXC_APPLICATION_ID": "appid"})
    for header, mode in itertools.product(headers, modes.values()):
        header[mode] = header[mode].partition("_")[2].lower()
    return headers


class AutoPerf(Module):
    """APMPI or APXC: a record about the job, and then one for each rank or router. A wait that was not timed is 0."""

    def __init__(self, trace: Trace, table: str) -> None:
        of_mpi, (counters, fcounters, _) = table == "apmpi", layouts()[table]
        self.headers = _mpi_headers(trace) if of_mpi else _router_headers(trace)
        self.records = _renamed(trace, table, {"MPI_PROCESSOR_NAME": "node_name"} if of_mpi else _ROUTER_PLACE)
        self.count = len(self.headers) + len(self.records)
        self.key, self.names = "all_counters" if of_mpi else "counters", counters + fcounters
        matrix = _matrix(trace, table, self.names)
        self.counts, self.times = matrix.view(np.uint64)[:, : len(counters)], matrix.view(float)[:, len(counters) :]
        self.times[np.isnan(self.times)] = 0

    def record(self, place: int, dtype: DataType) -> Record:
        if (row := place - len(self.headers)) < 0:
            return self.headers[place]
        values = [*self.counts[row], *self.times[row]]
        return self.records[row] | {self.key: dict(zip(self.names, values, strict=True))}
