"""Reads Darshan logs through the functions of PyDarshan's `darshan.backend.cffi_backend`.

import perfloom.darshan as backend

log = backend.log_open("job.darshan")
while record := backend.log_get_record(log, "POSIX"):
    print(record["rank"], record["counters"][:3])
backend.log_close(log)
"""

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ._trace import Trace, open, tables
from .errors import UnsupportedError, UsageError

if TYPE_CHECKING:
    import pandas

DataType = Literal["numpy", "dict", "pandas"]
Record = dict[str, Any]
_Columns = dict[str, NDArray[Any]]

_COUNTER_TABLES = ("posix", "mpiio", "stdio", "h5f", "h5d", "pnetcdf_file", "pnetcdf_var", "bgq", "dfs", "daos")
_BLOCK_ROWS = 1000
_DXT = ("DXT_POSIX", "DXT_MPIIO")
_SPELLINGS = {"MPIIO": "MPI-IO", "BGQ": "BG/Q", "PNETCDF": "PNETCDF_FILE"}
_FILE_SYSTEM_COUNTERS = ["LUSTRE_OSTS", "LUSTRE_MDTS", "LUSTRE_STRIPE_OFFSET"]
_OLD_LUSTRE_COUNTERS = [*_FILE_SYSTEM_COUNTERS, "LUSTRE_STRIPE_SIZE", "LUSTRE_STRIPE_WIDTH"]
_JOB_COLUMNS = ["uid", "start_time_sec", "start_time_nsec", "end_time_sec", "end_time_nsec", "nprocs", "jobid"]


class _Layout(NamedTuple):
    counters: list[str]
    fcounters: list[str]
    file_id: list[str]


@functools.cache
def _layouts() -> dict[str, _Layout]:
    layouts = {table: _Layout([], [], []) for table in (*_COUNTER_TABLES, "lustre_components")}
    about = tables().to_pydict()
    for table, column, kind in zip(about["table"], about["column"], about["type"], strict=True):
        if table in layouts and column and column.isupper() and kind != "string":
            counters, fcounters, file_id = layouts[table]
            (file_id if column.endswith("_FILE_REC_ID") else fcounters if kind == "float64" else counters).append(
                column
            )
    return layouts


def _table_of(module: str) -> str:
    return "lustre_components" if module == "LUSTRE_COMP" else module.replace("-", "").replace("/", "").lower()


def _matrix(columns: _Columns, names: list[str], dtype: type[np.generic]) -> NDArray[Any]:
    """A row for each record."""
    return np.array([columns[name] for name in names], dtype).T


def _rows_of(columns: list[memoryview], dtype: type[np.generic], first: int) -> NDArray[Any]:
    """The same for a block of plain 8-byte values. An array for each column costs more than reading a small log."""
    part = slice(8 * first, 8 * (first + _BLOCK_ROWS))
    return np.frombuffer(b"".join([column[part] for column in columns]), dtype).reshape(len(columns), -1).T


def _frame(columns: dict[str, Any]) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame(columns)


def _part(frame: "pandas.DataFrame", start: int, count: int = 1) -> "pandas.DataFrame":
    """Cutting rows from one large frame is many times cheaper than building small ones."""
    part = frame.take(np.arange(start, start + count))
    part.index = np.zeros(count, np.int64)
    return part


class _Module(ABC):
    """A module's records, by column, and the place of the next."""

    def __init__(self, columns: _Columns) -> None:
        self.columns = columns
        self.ids: list[int] = columns["id"].tolist()
        self.ranks: list[int] = columns["rank"].tolist()
        self.place = 0

    @abstractmethod
    def fill(self, record: Record, place: int, dtype: DataType) -> None: ...


class _Block:
    """Some records of counters, as rows. Turning a large module all at once would hold it twice."""

    def __init__(self, keys: _Columns, values: list[memoryview], layout: _Layout, first: int) -> None:
        rows = slice(first, first + _BLOCK_ROWS)
        self.layout, self.ids, self.ranks = layout, keys["id"][rows], keys["rank"][rows]
        self.counters = _rows_of(values[: len(layout.counters)], np.int64, first)
        self.fcounters = _rows_of(values[len(layout.counters) :], np.float64, first)

    @functools.cached_property
    def frames(self) -> tuple["pandas.DataFrame", "pandas.DataFrame"]:
        counters = dict(zip(self.layout.counters, self.counters.T, strict=True))
        fcounters = dict(zip(self.layout.fcounters, self.fcounters.T, strict=True))
        return (
            _frame({"id": self.ids, "rank": self.ranks, **counters}),
            _frame({"id": self.ids, "rank": self.ranks.astype(np.float64), **fcounters}),
        )


class _Counters(_Module):
    block: _Block

    def __init__(self, trace: Trace, table: str) -> None:
        self.layout = layout = _layouts()[table]
        wanted = ["id", "rank", *layout.counters, *layout.fcounters, *layout.file_id]
        ids, ranks, *self.values = [memoryview(values) for values, _, _ in trace.table(table, wanted)._buffers()]
        super().__init__({"id": np.frombuffer(ids, np.uint64), "rank": np.frombuffer(ranks, np.int64)})
        self.file_ids = self.values.pop().cast("Q").tolist() if layout.file_id else None

    def fill(self, record: Record, place: int, dtype: DataType) -> None:
        if self.file_ids:
            record["file_rec_id"] = self.file_ids[place]
        row = place % _BLOCK_ROWS
        if row == 0:
            self.block = _Block(self.columns, self.values, self.layout, place)
        block = self.block
        if dtype == "numpy":
            record["counters"], record["fcounters"] = block.counters[row].copy(), block.fcounters[row].copy()
        elif dtype == "dict":
            record["counters"] = dict(zip(self.layout.counters, block.counters[row], strict=False))
            record["fcounters"] = dict(zip(self.layout.fcounters, block.fcounters[row], strict=False))
        else:
            record["counters"], record["fcounters"] = (_part(frame, row) for frame in block.frames)


class _Lustre(_Module):
    def __init__(self, trace: Trace) -> None:
        wanted = ["id", "rank", "LUSTRE_NUM_COMPONENTS", "LUSTRE_NUM_STRIPES", *_FILE_SYSTEM_COUNTERS]
        super().__init__(trace.table("lustre", wanted).to_numpy())
        self.names = _layouts()["lustre_components"].counters
        self.parts = parts = trace.table("lustre_components").to_numpy()
        self.osts = trace.table("lustre_stripes", ["ost"]).to_numpy()["ost"]
        self.pools = [name or "" for name in parts["LUSTRE_COMP_POOL_NAME"].tolist()]
        self.first_parts = _starts(self.columns["LUSTRE_NUM_COMPONENTS"])
        self.first_osts = _starts(parts["LUSTRE_COMP_STRIPE_COUNT"])
        sizes = np.append(parts["LUSTRE_COMP_STRIPE_SIZE"], -1)[self.first_parts[:-1]]
        self.columns["LUSTRE_STRIPE_SIZE"] = np.where(self.columns["LUSTRE_NUM_COMPONENTS"], sizes, -1)
        self.columns["LUSTRE_STRIPE_WIDTH"] = self.columns["LUSTRE_NUM_STRIPES"]
        self.old_counters = _matrix(self.columns, _OLD_LUSTRE_COUNTERS, np.int64)
        self.counters = _matrix(parts, self.names, np.int64)

    def osts_of(self, first: int, end: int) -> NDArray[np.int64]:
        return self.osts[self.first_osts[first] : self.first_osts[end]].copy()

    @functools.cached_property
    def frames(self) -> tuple["pandas.DataFrame", "pandas.DataFrame"]:
        osts = np.empty(len(self.pools), object)
        for part in range(len(osts)):
            osts[part] = self.osts_of(part, part + 1)
        old = dict(zip(_OLD_LUSTRE_COUNTERS, self.old_counters.T, strict=True))
        new = dict(zip(self.names, self.counters.T, strict=True)) | {"LUSTRE_POOL_NAME": self.pools}
        return (
            _frame({"rank": self.columns["rank"], "id": self.columns["id"], **old}),
            _frame({"rank": self.parts["rank"], "id": self.parts["id"], **new, "LUSTRE_OST_IDS": osts}),
        )

    def fill(self, record: Record, place: int, dtype: DataType) -> None:
        first, end = self.first_parts[place : place + 2]
        osts = self.osts_of(first, end)
        if dtype == "pandas":
            record["components"] = _part(self.frames[1], first, end - first) if end > first else None
            record["counters"], record["ost_ids"] = _part(self.frames[0], place), osts
            return
        record["components"] = [
            {
                "counters": self.counters[part].copy(),
                "pool_name": self.pools[part],
                "ost_ids": self.osts_of(part, part + 1),
            }
            for part in range(first, end)
        ]
        record["counters"], record["ost_ids"] = self.old_counters[place].copy(), osts
        if dtype == "dict":
            for item, names in ((record, _OLD_LUSTRE_COUNTERS), *((one, self.names) for one in record["components"])):
                item["counters"] = dict(zip(names, item["counters"], strict=True))
                item["ost_ids"] = item["ost_ids"].tolist()


def _starts(counts: NDArray[np.int64]) -> list[int]:
    """Where each run starts, and where the last ends."""
    return [0, *np.cumsum(counts).tolist()]


class _Heatmaps(_Module):
    def __init__(self, trace: Trace) -> None:
        cells = trace.table("heatmap", ["id", "rank", "bin_width", "bins", "bytes_written", "bytes_read"]).to_numpy()
        self.starts, row = [], 0
        while row < len(cells["bins"]):
            self.starts.append(row)
            row += max(int(cells["bins"][row]), 1)  # A record with no bins has one row too.
        self.written, self.read = (np.asarray(cells.pop(name)) for name in ("bytes_written", "bytes_read"))
        super().__init__({name: column[self.starts] for name, column in cells.items()})
        self.widths, self.lengths = self.columns["bin_width"].tolist(), self.columns["bins"].tolist()

    def fill(self, record: Record, place: int, dtype: DataType) -> None:
        bins = slice(self.starts[place], self.starts[place] + self.lengths[place])
        record["bin_width_seconds"], record["nbins"] = self.widths[place], self.lengths[place]
        record["write_bins"], record["read_bins"] = self.written[bins].copy(), self.read[bins].copy()


class _Traces(_Module):
    def __init__(self, trace: Trace, module: str) -> None:
        records = trace.table("dxt_records", ["module", "id", "rank", "host", "writes", "reads"]).to_numpy()
        starts = np.array(_starts(records["writes"] + records["reads"])[:-1], np.int64)
        own = records.pop("module") == module
        super().__init__({name: column[own] for name, column in records.items()})
        self.starts: list[int] = starts[own].tolist()
        self.hosts, self.writes, self.reads = (self.columns[name].tolist() for name in ("host", "writes", "reads"))
        segments = trace.table("dxt", ["offset", "length", "start_seconds", "end_seconds"]).to_numpy()
        self.segments = {
            "offset": np.asarray(segments["offset"]),
            "length": np.asarray(segments["length"]),
            "start_time": segments["start_seconds"],
            "end_time": segments["end_seconds"],
        }

    def segments_in(self, start: int, count: int, dtype: DataType) -> object:
        if dtype == "pandas":
            return _frame({name: column[start : start + count] for name, column in self.segments.items() if count})
        columns = (column[start : start + count].tolist() for column in self.segments.values())
        return [
            {"offset": offset, "length": length, "start_time": began, "end_time": ended}
            for offset, length, began, ended in zip(*columns, strict=True)
        ]

    def fill(self, record: Record, place: int, dtype: DataType, reads: bool = True, writes: bool = True) -> None:
        start, write_count, read_count = self.starts[place], self.writes[place], self.reads[place]
        record["hostname"], record["write_count"], record["read_count"] = self.hosts[place], write_count, read_count
        record["write_segments"] = self.segments_in(start, write_count if writes else 0, dtype)
        record["read_segments"] = self.segments_in(start + write_count, read_count if reads else 0, dtype)


class Log(dict[str, Any]):
    """An open log, and a context manager. `log["handle"]` is its perfloom.Trace, or None once it is closed."""

    def __init__(self, trace: Trace, path: str) -> None:
        super().__init__(handle=trace, modules=None, name_records=None)
        self._path = path
        self._reading: dict[str, _Module] = {}
        jobs = trace.table("io_logs", [*_JOB_COLUMNS, "run_time", "version", "pairs", "exe"], 2).to_pylist()
        if len(jobs) != 1:
            raise UsageError(f"{path}: it holds several logs", "name one, or read them all with perfloom.open()", path)
        self._job = jobs[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        log_close(self)

    def _trace(self) -> Trace:
        trace: Trace | None = self["handle"]
        if trace is None:
            raise UsageError(f"{self._path}: the log is closed", "open it again with log_open()", self._path)
        return trace

    @functools.cached_property
    def _modules(self) -> dict[str, Record]:
        rows = self._trace().table("io_modules").to_pylist()
        return {row["module"]: row for row in rows if row["module"] and row["bytes"]}

    def _load(self, name: str) -> _Module | None:
        trace = self._trace()
        if name not in self._modules:
            return None
        table = self._modules[name]["table"]
        if table is None:
            message = f"{self._path}: version {self._modules[name]['version']} of {name} is unknown"
            raise UnsupportedError(message, "it needs a newer perfloom", self._path)
        if table in _COUNTER_TABLES:
            return _Counters(trace, table)
        if table in ("lustre", "heatmap", "dxt"):
            return _Traces(trace, name) if table == "dxt" else _Lustre(trace) if table == "lustre" else _Heatmaps(trace)
        raise UsageError(f"{name} has no records of this form", f'log["handle"].table("{table}") has them')

    def _next(self, name: str, dtype: DataType, *options: bool) -> Record | None:
        """After the last record it gives None, and then starts again."""
        if dtype not in ("numpy", "dict", "pandas"):
            raise UsageError(f"there is no dtype {dtype!r}", 'use "numpy", "dict" or "pandas"')
        name = _SPELLINGS.get(name, name)
        module = self._reading.get(name)
        if module is None:
            if (module := self._load(name)) is None:
                return None
            self._reading[name] = module
        place = module.place
        if place == len(module.ids):
            self._reading.pop(name, None)
            return None
        record: Record = {"id": module.ids[place], "rank": module.ranks[place]}
        module.fill(record, place, dtype, *options)
        module.place = place + 1
        return record


def get_lib_version() -> str:
    """The release of PyDarshan whose functions these are."""
    return "3.5.0"


def log_open(filename: str | os.PathLike[str]) -> Log:
    """Raises a perfloom.Error if the file is no log."""
    return Log(open(filename, input_format="darshan"), os.fspath(filename))


def log_close(log: Log) -> None:
    """Records that were read stay valid."""
    log["handle"] = None
    log._reading.clear()


def log_get_job(log: Log) -> Record:
    """The job's ids, times and own pairs. `start_time` and `end_time` are older names for the whole seconds."""
    log._trace()
    row = log._job
    job = {name: row[name] for name in (*_JOB_COLUMNS, "run_time")}
    if row["start_time_nsec"] or row["end_time_nsec"]:  # PyDarshan's last digits come from rounding each end first.
        start, end = (row[f"{edge}_time_sec"] + row[f"{edge}_time_nsec"] / 1e9 for edge in ("start", "end"))
        job["run_time"] = end - start
    job["log_ver"] = row["version"]
    job["metadata"] = dict(line.split("=", 1) for line in row["pairs"].split("\n") if "=" in line)
    return job | {"start_time": row["start_time_sec"], "end_time": row["end_time_sec"]}


def log_get_exe(log: Log) -> str:
    """The command line."""
    log._trace()
    return str(log._job["exe"])


def log_get_mounts(log: Log) -> list[tuple[str, str]]:
    """Each mount point with its type, the longest first."""
    return list(zip(*log._trace().table("mounts", ["mount", "fs_type"]).to_pydict().values(), strict=True))


def log_get_modules(log: Log) -> dict[str, Record]:
    """For each module that has data: its stored length, its version, its slot and whether records are missing."""
    log._trace()
    if log["modules"] is None:
        log["modules"] = {
            name: {"len": row["bytes"], "ver": row["version"], "idx": row["slot"], "partial_flag": row["partial"]}
            for name, row in log._modules.items()
        }
    modules: dict[str, Record] = log["modules"]
    return modules


def log_get_name_records(log: Log) -> dict[int, str]:
    """The name of every record id."""
    trace = log._trace()
    if log["name_records"] is None:
        log["name_records"] = dict(zip(*trace.table("io_names", ["id", "name"]).to_pydict().values(), strict=True))
    names: dict[int, str] = log["name_records"]
    return names


def log_lookup_name_records(log: Log, ids: Iterable[int] = ()) -> dict[int, str]:
    """The names of those ids that have one."""
    names = log_get_name_records(log)
    return {number: names[number] for number in map(int, ids) if number in names}


def log_get_record(log: Log, mod: str, dtype: DataType = "numpy") -> Record | None:
    """A module's next record, or None after the last. Each module keeps its own place."""
    return log._next(mod, dtype)


def log_get_generic_record(log: Log, mod_name: str, dtype: DataType = "numpy") -> Record | None:
    """The next record of a module of `counters` and `fcounters`, such as POSIX."""
    return log._next(mod_name, dtype)


def log_get_lustre_record(log: Log, dtype: DataType = "numpy") -> Record | None:
    """The next layout: its `components`, and the `counters` and `ost_ids` that older releases had for the whole."""
    return log._next("LUSTRE", dtype)


def log_get_dxt_record(
    log: Log, mod_name: str, reads: bool = True, writes: bool = True, dtype: DataType = "dict"
) -> Record | None:
    """The next file and rank of DXT_POSIX or DXT_MPIIO. Segments that are not asked for are counted but not listed."""
    if mod_name not in _DXT:
        raise UsageError(f"{mod_name} is not a DXT module", "use log_get_record()")
    return log._next(mod_name, dtype, reads, writes)


def counter_names(mod_name: str, fcnts: bool = False) -> list[str] | None:
    """The names of a module's integer counters, or with `fcnts` of the others. None if it has none."""
    name = _SPELLINGS.get(mod_name.upper(), mod_name.upper())
    if name == "LUSTRE":
        return None if fcnts else list(_OLD_LUSTRE_COUNTERS)
    layout = _layouts().get(_table_of(name))
    return (layout and list(layout.fcounters if fcnts else layout.counters)) or None


def fcounter_names(mod_name: str) -> list[str] | None:
    """The names of a module's floating-point counters."""
    return counter_names(mod_name, fcnts=True)
