"""One table of very many recordings, as a Dask DataFrame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from . import _batches
from ._columns import need
from ._options import Inputs, OpenOptions, Words
from ._trace import tables
from .errors import UsageError

_TYPES = {"uint32": "UInt32", "int64": "Int64", "uint64": "UInt64", "bool": "boolean", "binary": "object"}


def _types_of(table: str, columns: Words | None) -> dict[str, str]:
    """The pandas type of each column, known without reading a file."""
    rows = [row for row in tables().to_pylist() if row["table"] == table.lower() and row["column"]]
    if not rows:
        raise UsageError(f"there is no table {table!r}", "perfloom.tables() lists them")
    known = {row["column"].lower(): row for row in rows}
    if columns is not None:
        names = [columns] if isinstance(columns, str) else list(columns)
        if unknown := [name for name in names if name.lower() not in known]:
            raise UsageError(f"the table {table} has no column {unknown[0]!r}", "perfloom.tables() lists its columns")
        rows = [known[name.lower()] for name in names]
    return {
        row["column"]: "int64" if row["column"] == "source" else _TYPES.get(row["type"], row["type"])
        for row in rows
        if columns is not None or row["type"] != "binary"
    }


def _empty(types: Mapping[str, str]) -> Any:
    pandas = need("pandas", "perfloom.dask")
    return pandas.DataFrame({name: pandas.Series(dtype=kind) for name, kind in types.items()})


def _read(
    batch: _batches.Batch,
    table: str,
    types: Mapping[str, str],
    options: Mapping[str, Any],
    columns: Sequence[str] | None = None,
) -> Any:
    """Dask sets `columns` to those that the computation uses."""
    used = {name: types[name] for name in (types if columns is None else columns)}
    trace = _batches.open_batch(batch, options)
    if trace is None:
        return _empty(used)
    with trace:
        frame = trace.table(table, list({"source": None, **used})).to_pandas(nullable=True)
    if frame["source"].hasnans:  # Such rows pool the sources of this batch alone.
        frame = frame[frame["source"].notna()].reset_index(drop=True)
    frame["source"] = _batches.renumber(batch, frame["source"].to_numpy("int64"))
    return frame[list(used)].astype({name: kind for name, kind in used.items() if kind == "string"})


def read_table(
    paths: Inputs,
    table: str,
    columns: Words | None = None,
    *,
    batch_files: int = _batches.BATCH_FILES,
    **options: Unpack[OpenOptions],
) -> Any:
    """Gives a dask.dataframe.DataFrame, with a partition for each batch of files. Workers must see the same paths.

    Only the columns that a computation uses are decoded. A damaged file fails it, unless `salvage` is set.
    """
    frames = need("dask.dataframe", "perfloom.dask", "dask[dataframe]")
    types = _types_of(table, columns)
    batches = list(_batches.share_out(_batches.find(paths, options), batch_files))
    return frames.from_map(
        _read, batches, args=(table, types, options), meta=_empty(types), label=f"perfloom-{table.lower()}"
    )
