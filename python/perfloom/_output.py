"""Where the library writes: a file that gets its name once it is whole, or memory."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Callable, Mapping, Sequence
from typing import IO, TypeAlias

from . import _core
from .errors import PartialError, UsageError, WriteError

Path: TypeAlias = str | os.PathLike[str]
Writer: TypeAlias = Callable[[Mapping[str, object]], object]
"""Calls the library with the fields of a sink."""

_FORMATS = ["text", "csv", "tsv", "json", "jsonl", "markdown", "html", "svg"]
_EXTENSIONS = {"txt": "text", "md": "markdown", "htm": "html", "ndjson": "jsonl"}


def format_code(name: str | None, path: Path = "") -> int:
    """Without a name, the path's extension decides."""
    name = (name or os.path.splitext(os.fspath(path).removesuffix(".gz"))[1][1:] or "text").lower()
    name = _EXTENSIONS.get(name, name)
    if name not in _FORMATS:
        raise UsageError(f"there is no format {name!r}", f"the formats are {', '.join(_FORMATS)}")
    return _FORMATS.index(name)


def _unnamed_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):  # conda's Python is built for a glibc without it.
        return open(os.memfd_create("perfloom"), "rb")
    import tempfile

    return tempfile.TemporaryFile()


def to_memory(writer: Writer, **sink: object) -> bytes:
    """The `result` of a PartialError has the bytes too."""
    with _unnamed_file() as file:
        try:
            writer({"fd": file.fileno(), **sink})
        except PartialError as error:
            file.seek(0)
            error.result = file.read()
            raise
        file.seek(0)
        return file.read()


def _existing(path: Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def to_file(
    writer: Writer, path: Path, inputs: Sequence[Path], export_format: str | None = None, **sink: object
) -> None:
    name = os.fspath(path)
    old = _existing(name)
    request = {"path": name, "inputs": list(inputs), "export_format": export_format}
    _core.check_output(request)
    final = os.path.realpath(name)
    direct = old is not None and not stat.S_ISREG(old.st_mode)  # A pipe or a device.
    written = name if direct else os.path.join(os.path.dirname(final), f".perfloom-{os.urandom(8).hex()}")
    partial = None
    try:
        with open(written, "wb" if direct else "xb") as file:
            if old and not direct:
                with contextlib.suppress(OSError):  # Some file systems have no modes.
                    os.fchmod(file.fileno(), old.st_mode & 0o777)
            try:
                writer({"fd": file.fileno(), "name": name, "gzip": name.endswith(".gz"), **sink})
            except PartialError as error:
                partial = error
        if not direct:
            os.replace(written, final)
            _core.mark_output(request)
    except OSError as error:
        if error.strerror is None:  # One of ours.
            raise
        raise WriteError(f"{name}: cannot write: {error.strerror}", "name a file that can be written", name) from error
    finally:
        if not direct:
            with contextlib.suppress(OSError):
                os.unlink(written)
    if partial:
        raise partial
