"""The rows of a scan or a query."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import _core, _output
from ._columns import Column, can_gather, importing, need
from ._news import Listener
from .errors import UsageError

if TYPE_CHECKING:
    import pandas
    from numpy.typing import NDArray
    from typing_extensions import Buffer

_SHOWN_ROWS = 10


class Table:
    """Rows that are read from the recordings each time that they are asked for.

    pyarrow, Polars and DuckDB take a Table as it is, a batch at a time and without a copy.
    """

    def __init__(
        self,
        handle: _core.Handle,
        begin: Callable[[int | None], _core.Stream],
        limit: int | None = None,
        inputs: Sequence[_output.Path] = (),
        keep_first: bool = False,
    ) -> None:
        self._handle, self._begin, self._limit, self._inputs = handle, begin, limit, inputs
        with Listener(handle):
            first = begin(limit)
            self._fields = _core.fields(first)
        self._begun = [first] if keep_first else []

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self._fields]

    def _stream(self) -> _core.Stream:
        try:
            return self._begun.pop()
        except IndexError:
            return self._begin(self._limit)

    def _buffers(self) -> list[tuple[Buffer, Buffer | None, Buffer | None]]:
        """The values, nulls and text of each column."""
        with Listener(self._handle):
            return _core.gather(self._stream())

    def _gather(self) -> list[Column]:
        return [Column(name, form, *part) for (name, form), part in zip(self._fields, self._buffers(), strict=True)]

    def _is_flat(self) -> bool:
        """Only SQL makes other types, such as lists and dates. Those are left to pyarrow."""
        return all(map(can_gather, {arrow_format for _, arrow_format in self._fields}))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        with Listener(self._handle):
            return _core.arrow(self._stream())

    def arrow_chunks(self, size: float = 32 << 20) -> Iterator[Any]:
        """Yields pyarrow Tables of about `size` bytes, for rows that do not fit in memory. The last may be empty."""
        pyarrow = need("pyarrow", "an Arrow table, or a column of dates or nested values,")
        with Listener(self._handle):
            stream = self._stream()
            try:
                reader = pyarrow.RecordBatchReader.from_stream(_Begun(stream))
                batches, held = [], 0
                for batch in reader:
                    batches.append(batch)
                    held += batch.get_total_buffer_size()
                    if held >= size:
                        yield pyarrow.Table.from_batches(batches)
                        batches, held = [], 0
                yield pyarrow.Table.from_batches(batches, reader.schema)
            except (OSError, pyarrow.ArrowException):
                _core.check(stream)
                raise

    def to_arrow(self) -> Any:
        """A pyarrow.Table."""
        [whole] = self.arrow_chunks(float("inf"))
        return whole

    def to_pandas(self, *, nullable: bool = False) -> pandas.DataFrame:
        """Integers stay exact: a column with nulls gets a nullable type, such as Int64. With `nullable`, all do."""
        with importing("pandas", "to_pandas()"):
            gathered = self._gather() if self._is_flat() else None
        numpy, library = need("numpy", "to_pandas()"), need("pandas", "to_pandas()")
        frame: pandas.DataFrame
        if gathered is not None:
            arrays = [column.to_pandas(numpy, library, nullable) for column in gathered]
        else:
            arrays = [_arrow_to_pandas(column, library, nullable) for column in self.to_arrow().columns]
        frame = library.DataFrame(dict(enumerate(arrays)), copy=False)
        frame.columns = library.Index(self.columns)
        return frame

    def to_numpy(self) -> dict[str, NDArray[Any]]:
        """An array for each column. Integers with nulls are masked, and text is an array of objects."""
        numpy = need("numpy", "to_numpy()")
        if self._is_flat():
            return {column.name: column.to_numpy(numpy) for column in self._gather()}
        raise UsageError("NumPy has no type for one of the columns", "use to_pandas() or to_arrow()")

    def to_pydict(self) -> dict[str, list[Any]]:
        """A list for each column."""
        if self._is_flat():
            return {column.name: column.to_list() for column in self._gather()}
        return dict(self.to_arrow().to_pydict())

    def to_pylist(self) -> list[dict[str, Any]]:
        """A dictionary for each row."""
        columns = self.to_pydict()
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def save(self, path: _output.Path, format: str | None = None) -> None:
        """Writes text, CSV, TSV, JSON, JSONL or Markdown, as the extension says."""
        code = _output.format_code(format, path)
        with Listener(self._handle):
            _output.to_file(
                lambda sink: _core.write(self._stream(), sink), path, self._inputs, format=code, text_rows=2**64 - 1
            )

    def __repr__(self) -> str:
        most = _SHOWN_ROWS + 1 if self._limit is None else min(self._limit, _SHOWN_ROWS + 1)
        with Listener(self._handle):
            stream = self._stream() if self._begun else self._begin(most)
            text = _output.to_memory(lambda sink: _core.write(stream, sink), text_rows=_SHOWN_ROWS)
        lines = text.decode().splitlines()
        return "\n".join(lines[: _SHOWN_ROWS + 1] + ["…"] * (len(lines) > _SHOWN_ROWS + 1))


class _Begun:
    def __init__(self, stream: _core.Stream) -> None:
        self._stream = stream

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.arrow(self._stream)


def _arrow_to_pandas(column: Any, pandas: Any, nullable: bool) -> Any:
    """pyarrow alone would turn integers with nulls into floats, and sums into Decimals."""
    pyarrow = need("pyarrow", "to_pandas()")
    if pyarrow.types.is_decimal(column.type):
        try:
            column = column.cast(pyarrow.float64() if column.type.scale else pyarrow.int64())
        except pyarrow.ArrowInvalid:
            return pandas.Series([None if value is None else int(value) for value in column.to_pylist()], dtype=object)
    if (column.null_count or nullable) and (pyarrow.types.is_integer(column.type) or column.type == pyarrow.bool_()):
        name = "boolean" if column.type == pyarrow.bool_() else str(column.type).replace("u", "U").replace("i", "I")
        return column.to_pandas(types_mapper={column.type: pandas.api.types.pandas_dtype(name)}.get)
    return column.to_pandas()
