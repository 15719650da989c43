"""Reads Darshan logs through the functions of PyDarshan's `darshan.backend.cffi_backend`.

import perfloom.darshan as backend

log = backend.log_open("job.darshan")
while record := backend.log_get_record(log, "POSIX"):
    print(record["rank"], record["counters"][:3])
backend.log_close(log)

After `darshan.report.backend = perfloom.darshan`, PyDarshan's own DarshanReport reads through them.
"""

import os
from collections.abc import Iterable
from typing import Any, Self

from . import _darshan_modules as _records
from ._trace import Trace, open
from .errors import UnsupportedError, UsageError

DataType = _records.DataType
Record = dict[str, Any]

_DXT = ("DXT_POSIX", "DXT_MPIIO")
_SPELLINGS = {"MPIIO": "MPI-IO", "BGQ": "BG/Q", "PNETCDF": "PNETCDF_FILE"}
_JOB_KEYS = ["uid", "start_time_sec", "start_time_nsec", "end_time_sec", "end_time_nsec", "nprocs", "jobid", "run_time"]
_JOB_COLUMNS = [*_JOB_KEYS, "version", "pairs", "exe"]
_MODULE_COLUMNS = ["module", "table", "bytes", "version", "slot", "partial"]


def _table_of(module: str) -> str:
    return "lustre_components" if module == "LUSTRE_COMP" else module.replace("-", "").replace("/", "").lower()


class Log(dict[str, Any]):
    """An open log, and a context manager. `log["handle"]` is its perfloom.Trace, or None once it is closed."""

    def __init__(self, trace: Trace, path: str) -> None:
        super().__init__(handle=trace, modules=None, name_records=None)
        self._path = path
        self._reading: dict[str, _records.Module] = {}
        jobs = _records.rows(trace, "io_logs", _JOB_COLUMNS, 2)
        if len(jobs) != 1:
            raise UsageError(f"{path}: it holds several logs", "name one, or read them all with perfloom.open()", path)
        self._job = dict(zip(_JOB_COLUMNS, jobs[0], strict=True))
        listed = _records.rows(trace, "io_modules", _MODULE_COLUMNS)
        self._modules = {name: (table, size, *rest) for name, table, size, *rest in listed if name and size}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        log_close(self)

    def _trace(self) -> Trace:
        trace: Trace | None = self["handle"]
        if trace is None:
            raise UsageError(f"{self._path}: the log is closed", "open it again with log_open()", self._path)
        return trace

    def _load(self, name: str) -> _records.Module | None:
        trace = self._trace()
        if name not in self._modules:
            return None
        table, _, version, *_ = self._modules[name]
        if table is None:
            message = f"{self._path}: version {version} of {name} is unknown"
            raise UnsupportedError(message, "it needs a newer perfloom", self._path)
        if table in _records.COUNTER_TABLES:
            return _records.Counters(trace, table)
        if table in ("lustre", "heatmap"):
            return _records.Lustre(trace) if table == "lustre" else _records.Heatmaps(trace)
        if table == "dxt":
            return _records.Traces(trace, name)
        if table in ("apmpi", "apxc"):
            return _records.AutoPerf(trace, table)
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
        if place == module.count:
            self._reading.pop(name, None)
            return None
        record = module.record(place, dtype, *options)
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
    job = {name: row[name] for name in _JOB_KEYS}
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
    return _records.rows(log._trace(), "mounts", ["mount", "fs_type"])


def log_get_modules(log: Log) -> dict[str, Record]:
    """For each module that has data: its stored length, its version, its slot and whether records are missing."""
    log._trace()
    if log["modules"] is None:
        log["modules"] = {
            name: {"len": size, "ver": version, "idx": slot, "partial_flag": partial}
            for name, (_, size, version, slot, partial) in log._modules.items()
        }
    modules: dict[str, Record] = log["modules"]
    return modules


def log_get_name_records(log: Log) -> dict[int, str]:
    """The name of every record id."""
    trace = log._trace()
    if log["name_records"] is None:
        log["name_records"] = dict(_records.rows(trace, "io_names", ["id", "name"]))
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


def _log_get_lustre_record(log: Log, dtype: DataType = "numpy") -> Record | None:
    return log._next("LUSTRE", dtype)


def _log_get_heatmap_record(log: Log) -> Record | None:
    """DarshanReport calls this one, private though its name is."""
    return log._next("HEATMAP", "numpy")


def log_get_apmpi_record(log: Log, mod_name: str, structname: str, dtype: DataType = "dict") -> Record | None:
    """The job's "HEADER" first, and then a "PERF" record for each rank. The place decides which, not `structname`."""
    return log._next(mod_name, dtype)


def log_get_apxc_record(log: Log, mod_name: str, structname: str, dtype: DataType = "dict") -> Record | None:
    """The job's "HEADER" first, and then a "PERF" record for each router."""
    return log._next(mod_name, dtype)


def counter_names(mod_name: str, fcnts: bool = False) -> list[str] | None:
    """The names of a module's integer counters, or with `fcnts` of the others. None if it has none."""
    name = _SPELLINGS.get(mod_name.upper(), mod_name.upper())
    if name == "LUSTRE":
        return None if fcnts else list(_records.OLD_LUSTRE_COUNTERS)
    layout = _records.layouts().get(_table_of(name))
    return (layout and list(layout.fcounters if fcnts else layout.counters)) or None


def fcounter_names(mod_name: str) -> list[str] | None:
    """The names of a module's floating-point counters."""
    return counter_names(mod_name, fcnts=True)
