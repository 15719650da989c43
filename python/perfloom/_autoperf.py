"""The records of Darshan's modules APMPI and APXC as PyDarshan has them: one about the job, and then the others."""

from typing import Any

import numpy as np

from ._trace import Trace

# Where a router is. These columns are no counters.
PLACE = {"APXC_GROUP": "group", "APXC_CHASSIS": "chassis", "APXC_BLADE": "blade", "APXC_NODE": "node"}
_APMPI_MAGIC = int.from_bytes(b"APMPI")


def _records(trace: Trace, table: str, plain: dict[str, str], key: str) -> list[dict[str, Any]]:
    """`plain` renames the columns that stand alone. The counters go under `key`, with 0 for a time not taken."""
    columns = trace.table(table).to_numpy()
    keys = {name: columns.pop(column).tolist() for column, name in {"id": "id", "rank": "rank", **plain}.items()}
    counters = {
        name: np.where(np.isnan(values), 0.0, values)
        if "_SYNC_TIME" in name and values.dtype.kind == "f"
        else np.asarray(values)
        for name, values in columns.items()
        if name.isupper()
    }
    return [
        {name: values[row] for name, values in keys.items()} | {key: dict(zip(counters, numbers, strict=True))}
        for row, numbers in enumerate(zip(*counters.values(), strict=True))
    ]


def mpi_records(trace: Trace) -> list[dict[str, Any]]:
    headers = [
        {
            "id": job["id"],
            "rank": job["rank"],
            "magic": _APMPI_MAGIC,
            "sync_flag": int(job["MPI_TOTAL_COMM_SYNC_TIME_VARIANCE"] is not None),
            "variance_total_mpitime": job["MPI_TOTAL_COMM_TIME_VARIANCE"],
            "variance_total_mpisynctime": job["MPI_TOTAL_COMM_SYNC_TIME_VARIANCE"] or 0.0,
        }
        for job in trace.table("apmpi_job").to_pylist()
    ]
    return headers + _records(trace, "apmpi", {"MPI_PROCESSOR_NAME": "node_name"}, "all_counters")


def router_records(trace: Trace) -> list[dict[str, Any]]:
    headers = [
        {
            "id": job["id"],
            "rank": job["rank"],
            "nblades": job["APXC_BLADES"],
            "nchassis": job["APXC_CHASSIS"],
            "ngroups": job["APXC_GROUPS"],
            "memory_mode": job["APXC_MEMORY_MODE"].removeprefix("MM_").lower(),
            "cluster_mode": job["APXC_CLUSTER_MODE"].removeprefix("CM_").lower(),
            "appid": job["APXC_APPLICATION_ID"],
        }
        for job in trace.table("apxc_job").to_pylist()
    ]
    return headers + _records(trace, "apxc", PLACE, "counters")
