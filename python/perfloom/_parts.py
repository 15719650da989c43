"""Writes one batch of a sweep: a Parquet file in the folder of each table. This runs on the workers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import errors
from ._batches import Batch, Source, is_one_large_source, open_batch, renumber
from ._columns import need
from ._table import Table
from ._trace import Trace, open_exactly, read_together
from ._trace import tables as catalogue

ALWAYS = ("diagnostics", "sources")
"""Every batch has a part of these. That of `sources` is renamed last, so it tells that the batch is done."""
UNFINISHED = "_unfinished"

_ROW_GROUP_BYTES = 32 << 20
_INPUTS_FAULT = (
    errors.NotFoundError,
    errors.UnreadableError,
    errors.EmptyError,
    errors.UnknownFormatError,
    errors.UnsupportedError,
    errors.DamageError,
    errors.LimitError,
)

Tables = Callable[[str], Table]
Failures = dict[int, errors.Error]
"""By the number of the source."""


def part_path(folder: Path, table: str, index: int) -> Path:
    return folder / table / f"part-{index:06}.parquet"


class _Parts:
    """The files of one attempt at a batch, under temporary names."""

    def __init__(self, folder: Path) -> None:
        self._arrow = need("pyarrow", "a sweep")
        self._parquet = need("pyarrow.parquet", "a sweep", "pyarrow")
        self._folder = folder
        self.written: dict[str, Path] = {}

    def _rows(self, read: Tables, batch: Batch, table: str) -> Iterator[Any]:
        """Row groups, with the sources numbered as in the whole."""
        for rows in read(table).arrow_chunks(_ROW_GROUP_BYTES):
            if rows["source"].null_count:  # Such rows pool the sources of this batch alone.
                rows = rows.filter(rows["source"].is_valid())
            if rows.num_rows:
                yield rows.set_column(0, "source", self._arrow.array(renumber(batch, rows["source"].to_numpy())))

    @contextmanager
    def _writer(self, table: str, schema: Any) -> Iterator[Any]:
        path = self.written[table] = self._folder / UNFINISHED / f"{table}-{os.urandom(8).hex()}"
        with path.open("xb") as file:
            with self._parquet.ParquetWriter(file, schema) as writer:
                yield writer
            file.flush()
            os.fsync(file.fileno())

    def write(self, read: Tables, batch: Batch, table: str) -> None:
        groups = self._rows(read, batch, table)
        if (first := next(groups, None)) is not None:
            with self._writer(table, first.schema) as writer:
                writer.write_table(first)
                for rows in groups:
                    writer.write_table(rows)

    def write_with(self, read: Tables | None, batch: Batch, table: str, more: list[dict[str, Any]]) -> None:
        """For the small tables that also tell of the sources that failed."""
        fields = [(row["column"], row["type"]) for row in catalogue().to_pylist() if row["table"] == table]
        schema = self._arrow.schema([(name, "int64" if name == "source" else kind) for name, kind in fields if name])
        groups = [rows.cast(schema) for rows in (self._rows(read, batch, table) if read else ())]
        rows = self._arrow.concat_tables([*groups, self._arrow.Table.from_pylist(more, schema)])
        with self._writer(table, schema) as writer:
            writer.write_table(rows.sort_by("source"))

    def remove(self) -> None:
        while self.written:
            self.written.popitem()[1].unlink(missing_ok=True)


def _as_text(path: str) -> str:
    """As the tables show bytes that are not UTF-8."""
    return "".join(f"\\x{ord(c) - 0xDC00:02X}" if "\udc80" <= c <= "\udcff" else c for c in path)


def _diagnostic(number: int, error: errors.Error) -> dict[str, Any]:
    return {
        "source": number,
        "kind": "unreadable",
        "count": 1,
        "message": error.message,
        "severity": "warning",
        "remedy": error.hint,
    }


def _read(
    trace: Trace, batch: Batch, tables: Sequence[str] | None, options: Mapping[str, Any]
) -> tuple[Sequence[str], Tables]:
    """The tables to write, and a way to get their rows."""
    # The rows of a large source are not worth a copy on disk, and it stays open anyway.
    if is_one_large_source(batch) or any(options.get(name) for name in ("focus", "ignore", "hide")):
        if tables is None:
            tables = list(dict.fromkeys(trace.table("contents", "table").to_pydict()["table"]))
        return tables, trace.table
    wanted = None if tables is None else [name for name in (*tables, *ALWAYS) if name != "contents"]
    filled, read = read_together(trace, wanted)
    return filled if tables is None else tables, lambda name: trace.table(name) if name == "contents" else read(name)


def _attempt(
    parts: _Parts, batch: Batch, failures: Failures, tables: Sequence[str] | None, options: Mapping[str, Any]
) -> None:
    good = [source for source in batch if source.number not in failures]
    trace = open_batch(good, options) if good else None
    filled, read = _read(trace, good, tables, options) if trace else ((), None)
    parts.write_with(read, good, "diagnostics", [_diagnostic(*failure) for failure in failures.items()])
    for table in filled:
        if read and table not in ALWAYS:
            parts.write(read, good, table)
    paths = {source.number: _as_text(source.files[0]) for source in batch}
    parts.write_with(read, good, "sources", [{"source": n, "path": paths[n], "labels": "{}"} for n in failures])


def _fault_of(source: Source, options: Mapping[str, Any]) -> errors.Error | None:
    try:
        open_exactly(source.files, {"threads": 1, **options}).table("diagnostics").to_pydict()
    except _INPUTS_FAULT as error:
        return error
    return None


def _blame(error: errors.Error, suspects: Batch, options: Mapping[str, Any]) -> Failures:
    """Checks each file alone, so that a batch with many bad ones is still read only a few times."""
    if len(suspects) == 1:
        return {suspects[0].number: error}
    named = {source.number: error for source in suspects if error.path in source.files}
    return named | {source.number: fault for source in suspects if (fault := _fault_of(source, options))}


def write_batch(
    index: int, batch: Batch, folder: Path, tables: Sequence[str] | None, options: Mapping[str, Any]
) -> list[str]:
    """Returns a message for each source that could not be read."""
    options = {**options, "quiet": True}
    parts = _Parts(folder)
    failures: Failures = {}
    try:
        while True:
            try:
                _attempt(parts, batch, failures, tables, options)
                break
            except _INPUTS_FAULT as error:
                parts.remove()
                if batch[0].kind == "archive" and not options.get("salvage"):
                    options = {**options, "salvage": True}  # One bad member must not cost all the others.
                elif more := _blame(error, [source for source in batch if source.number not in failures], options):
                    failures |= more
                else:
                    raise
        for name in {table.name for table in folder.iterdir() if table.is_dir()} - parts.written.keys():
            part_path(folder, name, index).unlink(missing_ok=True)  # Of an earlier reading of this batch.
        for table, path in parts.written.items():
            part_path(folder, table, index).parent.mkdir(exist_ok=True)
            path.replace(part_path(folder, table, index))
    finally:
        parts.remove()
    return [error.message for error in failures.values()]
