"""Turns the columns that the library has gathered into lists, NumPy arrays and pandas arrays."""

from __future__ import annotations

import contextlib
import importlib.util
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer

# By Arrow's format, the letter that memoryview and NumPy have for a value. Those of text are offsets.
_LETTERS = dict(zip("bcCsSiIlLfguz", "?bBhHiIlLfdll", strict=True))


def need(name: str, purpose: str, package: str = "") -> Any:
    """Imports an optional library."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{purpose} needs {name}: pip install '{package or name}'", name=name) from error


def _try_import(name: str) -> None:
    with contextlib.suppress(Exception):  # need() tries again, and tells.
        importlib.import_module(name)


@contextlib.contextmanager
def importing(name: str, purpose: str) -> Iterator[None]:
    """Imports a library on another thread meanwhile. That of pandas takes longer than most scans."""
    if name in sys.modules or not importlib.util.find_spec(name):
        need(name, purpose)
        yield
        return
    thread = threading.Thread(target=_try_import, args=(name,))
    thread.start()
    try:
        yield
    finally:
        thread.join()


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
    text: Buffer | None

    def _decimals(self) -> list[Any]:
        """SQL's sums of integers are decimals with no places."""
        raw, scale = bytes(self.values), _decimal(self.format)[1]
        numbers = [int.from_bytes(raw[i : i + 16], sys.byteorder, signed=True) for i in range(0, len(raw), 16)]
        return [importlib.import_module("decimal").Decimal(f"{n}e-{scale}") for n in numbers] if scale else numbers

    def to_list(self) -> list[Any]:
        if self.text is not None:
            return _core.words(self.values, self.nulls, self.text, self.format == "z")
        letter: Any = _LETTERS.get(self.format)
        values: list[Any] = memoryview(self.values).cast(letter).tolist() if letter else self._decimals()
        if self.nulls is None:
            return values
        return [None if null else value for value, null in zip(values, memoryview(self.nulls), strict=True)]

    def _arrays(self, numpy: Any) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """The values, and a mask if a null cannot be among them."""
        if self.text is not None:
            return numpy.array(self.to_list(), object), None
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
        return values if mask is None else numpy.ma.MaskedArray(values, mask)

    def _strings(self, numpy: Any, pandas: Any) -> Any:
        """In pandas' own type for text. Where that rests on pyarrow, no Python string is made."""
        kind = pandas.Series([""]).dtype
        if getattr(kind, "storage", None) != "pyarrow":
            return pandas.Series(self.to_list(), dtype=kind)
        pyarrow = importlib.import_module("pyarrow")
        valid = None if self.nulls is None else numpy.packbits(~numpy.frombuffer(self.nulls, bool), bitorder="little")
        buffers = [None if part is None else pyarrow.py_buffer(part) for part in (valid, self.values, self.text)]
        rows = len(memoryview(self.values)) // 8 - 1
        return pandas.array(pyarrow.Array.from_buffers(pyarrow.large_string(), rows, buffers), dtype=kind, copy=False)

    def to_pandas(self, numpy: Any, pandas: Any, nullable: bool) -> Any:
        if self.format == "u":
            return self._strings(numpy, pandas)
        values, mask = self._arrays(numpy)
        if mask is None and not (nullable and values.dtype.kind in "iub"):
            return values
        masked = pandas.arrays.BooleanArray if values.dtype.kind == "b" else pandas.arrays.IntegerArray
        return masked(values, numpy.zeros(len(values), bool) if mask is None else mask)
