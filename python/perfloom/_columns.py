"""Turns the columns that the library has gathered into lists, NumPy arrays and pandas arrays."""

from __future__ import annotations

import importlib
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer

# By Arrow's format, the letter that memoryview and NumPy have for a value. Text is a code for each row.
_LETTERS = dict(zip("bcCsSiIlLfguz", "?bBhHiIlLfdII", strict=True))


def need(name: str, purpose: str, package: str = "") -> Any:
    """Imports an optional library."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{purpose} needs {name}: pip install '{package or name}'", name=name) from error


def can_gather(arrow_format: str) -> bool:
    return arrow_format in _LETTERS or (arrow_format.startswith("d:") and _decimal(arrow_format)[2] == 128)


def _decimal(arrow_format: str) -> list[int]:
    """The precision, scale and bits."""
    return [*map(int, arrow_format[2:].split(",")), 128]


class Column(NamedTuple):
    name: str
    format: str
    values: Buffer
    nulls: Buffer | None
    words: list[str | bytes | None] | None

    def _decimals(self) -> list[Any]:
        """SQL's sums of integers are decimals with no places."""
        raw, scale = bytes(self.values), _decimal(self.format)[1]
        numbers = [int.from_bytes(raw[i : i + 16], sys.byteorder, signed=True) for i in range(0, len(raw), 16)]
        return [importlib.import_module("decimal").Decimal(f"{n}e-{scale}") for n in numbers] if scale else numbers

    def to_list(self) -> list[Any]:
        letter: Any = _LETTERS.get(self.format)
        values: list[Any] = memoryview(self.values).cast(letter).tolist() if letter else self._decimals()
        if self.words is not None:
            return list(map(self.words.__getitem__, values))
        if self.nulls is None:
            return values
        return [None if null else value for value, null in zip(values, memoryview(self.nulls), strict=True)]

    def _arrays(self, numpy: Any) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """The values, and a mask if a null cannot be among them."""
        mask = None if self.nulls is None else numpy.frombuffer(self.nulls, bool)
        if self.format in _LETTERS:
            values = numpy.frombuffer(self.values, _LETTERS[self.format])
        elif _decimal(self.format)[1]:
            values = numpy.array(self._decimals(), float)
        else:
            values, high = numpy.frombuffer(self.values, numpy.int64).reshape(-1, 2).T.copy()
            fits = high == values >> 63
            if not (fits if mask is None else fits | mask).all():
                return numpy.array(self.to_list(), object), None
        if mask is not None and values.dtype.kind == "f":
            values[mask], mask = numpy.nan, None
        return values, mask

    def to_numpy(self, numpy: Any) -> NDArray[Any]:
        values, mask = self._arrays(numpy)
        if self.words is not None:
            values = numpy.array(self.words, object)[values]
        return values if mask is None else numpy.ma.MaskedArray(values, mask)

    def to_pandas(self, numpy: Any, pandas: Any, nullable: bool) -> Any:
        values, mask = self._arrays(numpy)
        if self.words is not None:
            # Before pandas 3, this is the type `object`.
            kind = pandas.Series([""]).dtype if self.format == "u" else object
            return pandas.Series(self.words, dtype=kind).values.take(values)
        if mask is None and not (nullable and values.dtype.kind in "iub"):
            return values
        masked = pandas.arrays.BooleanArray if values.dtype.kind == "b" else pandas.arrays.IntegerArray
        return masked(values, numpy.zeros(len(values), bool) if mask is None else mask)
