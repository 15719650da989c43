"""An exception for each cause of failure, and the warning for a loss that did not stop the work."""

from __future__ import annotations

import os
from typing import Any, ClassVar

_BY_CODE: dict[int, type[Error]] = {}


class Error(Exception):
    """`path` is the file at fault, `offset` the byte in it, and `hint` a remedy. Each may be None."""

    code: ClassVar[int] = 0
    """The value of `enum pfl_code`."""

    def __init_subclass__(cls, code: int | None = None) -> None:
        if code is not None:
            cls.code = code
            _BY_CODE[code] = cls

    def __init__(
        self, message: str, hint: str | None = None, path: str | None = None, offset: int | None = None
    ) -> None:
        super().__init__(message)
        self.message, self.hint, self.path, self.offset = message, hint, path, offset

    def __str__(self) -> str:
        return with_hint(self.message, self.hint)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.hint, self.path, self.offset)


class NotFoundError(Error, FileNotFoundError, code=1):
    """A file is missing."""


class UnreadableError(Error, OSError, code=2):
    """The system would not let a file be read."""


class EmptyError(Error, code=3):
    """A file has no bytes, or a folder or archive no recordings."""


class UnknownFormatError(Error, code=4):
    """A file is not a recording."""


class UnsupportedError(Error, code=5):
    """A known kind of input cannot be read, or a library that it needs is missing."""


class DamageError(Error):
    """A file is cut or corrupt. `salvage=True` uses what is readable."""


class TruncatedError(DamageError, code=6):
    """A file ends too soon."""


class CorruptError(DamageError, code=7):
    """A file's bytes break the rules of its format."""


class LimitError(Error, code=8):
    """An input passes a documented limit."""


class UsageError(Error, ValueError, code=9):
    """An argument is wrong."""


class WriteError(Error, OSError, code=10):
    """An output or a temporary file did not take the data."""


class OutOfMemoryError(Error, MemoryError, code=11):
    """Memory ran out."""


class CancelledError(Error, code=12):
    """A signal cancelled the work, and its handler raised nothing."""


class PartialError(Error, code=13):
    """The output is whole, but leaves out sources that were named in warnings. `result` has it, if it is no file."""

    result: Any = None


class ProgramError(Error, code=14):
    """A benchmark, a recorder or a recorded command failed. `result` has what a benchmark did measure."""

    result: Any = None


class NotPermittedError(Error, PermissionError, code=15):
    """Recording needs a privilege that is not to be had."""


class NoDeviceError(Error, code=16):
    """There is no Android device to use: none, several, or one that is not authorised."""


class LinkLostError(Error, code=17):
    """The device stopped answering."""


class WrongStateError(Error, code=18):
    """The device is already recording, or is not."""


class QueryError(Error, code=19):
    """DuckDB refused the SQL, or a value that it met."""


class LossWarning(UserWarning):
    """Something was lost, skipped or assumed. The table `diagnostics` has a row for each loss of a source."""


def with_hint(message: str, hint: str | None) -> str:
    return f"{message}\n  hint: {hint.replace('--salvage', 'salvage=True')}" if hint else message


def from_code(code: int, message: str, hint: str | None, path: bytes | None, offset: int) -> Error:
    kind = _BY_CODE.get(code, Error)
    return kind(message, hint, None if path is None else os.fsdecode(path), None if offset < 0 else offset)
