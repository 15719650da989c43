"""The archives of perfloom.libotf2."""

import functools
import os
import re
import threading
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from . import _libotf2_constants as _constants
from . import _otf2
from ._libotf2_constants import Compression, FileSubstrate
from ._libotf2_values import Error, _error, _invalid, _plain
from ._libotf2_writers import DefWriter, EvtWriter, GlobalDefWriter, _Writer

_W = TypeVar("_W", bound=_Writer)
_Note = Literal["machine", "creator", "description"]
_MEMORY_BUDGET = 128 << 20

# By pfl_otf2_status. The others are about files.
_CODES = {
    1: _constants.ERROR_INVALID_ARGUMENT,
    2: _constants.ERROR_INVALID_ARGUMENT,
    3: _constants.ERROR_INVALID_SIZE_GIVEN,
    4: _constants.ERROR_INVALID_CALL,
    5: _constants.ERROR_EEXIST,
    7: _constants.ERROR_INTEGRITY_FAULT,
    8: _constants.ERROR_MEM_ALLOC_FAILED,
    10: _constants.ERROR_MEM_ALLOC_FAILED,
    11: _constants.ERROR_INTERRUPTED_BY_CALLBACK,
}


def _make_error(path: str, status: int, meaning: bytes, cause: bytes | None) -> Error:
    text, _, hint = meaning.decode().partition("; ")
    message = f"{path}: {text}" if cause is None else cause.decode(errors="backslashreplace")
    return _error(_CODES.get(status, _constants.ERROR_FILE_INTERACTION), message, hint or None)


class FlushCallbacks(NamedTuple):
    """`pre_flush(userData, fileType, location, callerData, final)` returns FLUSH or NO_FLUSH.

    `post_flush(userData, fileType, location)` returns the time at which a flush of events ended.
    """

    pre_flush: Callable[[Any, int, int, None, bool], int] | None
    post_flush: Callable[[Any, int, int], int] | None


def _asking(callbacks: FlushCallbacks, data: object) -> tuple[Any, Any]:
    """The two callbacks as the native archive calls them."""
    before, after = callbacks

    def pre_flush(file: int, location: int, final: bool) -> bool:
        return before is None or before(data, file, location, None, final) != _constants.NO_FLUSH

    def post_flush(location: int) -> object:
        return after and _plain(after(data, _constants.FILETYPE_EVENTS.value, location))

    return pre_flush, post_flush if after else None


class Archive:
    """The native archive needs its callbacks from the start, so it is opened only when they are known."""

    def __init__(self, folder: str, name: str, chunk_sizes: tuple[int, int]) -> None:
        self.folder, self.name, self.chunk_sizes = folder, name, chunk_sizes
        self.callbacks: tuple[Any, Any] | None = None
        self.opened: _otf2.Archive | None = None
        self.notes: dict[_Note, str] = {}
        self.properties: dict[str, str] = {}
        self.writers: dict[tuple[int, int], Any] = {}
        self.lock = threading.RLock()

    def native(self) -> _otf2.Archive:
        with self.lock:
            if self.opened is None:
                self.opened = _otf2.Archive(
                    os.fsencode(self.folder),
                    os.fsencode(self.name),
                    False,
                    *self.chunk_sizes,
                    _MEMORY_BUDGET,
                    functools.partial(_make_error, os.path.join(self.folder, f"{self.name}.otf2")),
                    *(self.callbacks or (None, None)),
                )
                for what, text in self.notes.items():
                    self.opened.describe(what, text)
                for name, text in self.properties.items():
                    self.opened.set_property(name, text)
            return self.opened

    def describe(self, what: _Note, text: str) -> None:
        if self.opened:
            self.opened.describe(what, text)
        self.notes[what] = text

    def writer(self, kind: type[_W], location: int) -> _W:
        key = kind.file, _plain(location)
        with self.lock:
            native = self.native()
            native.check()
            if key not in self.writers:
                self.writers[key] = kind(native, key[1])
            writer: _W = self.writers[key]
            return writer


def Archive_Open(
    archivePath: str | os.PathLike[str],
    archiveName: str,
    fileMode: int,
    chunkSizeEvents: int,
    chunkSizeDefs: int,
    fileSubstrate: int,
    compression: int,
) -> Archive:
    """Only for writing, to plain files. An undefined `chunkSizeDefs` is the largest, which holds any definition."""
    if fileMode != _constants.FILEMODE_WRITE:
        raise _error(_constants.ERROR_INVALID_ARGUMENT, "perfloom.libotf2 only writes", "read with perfloom.open(path)")
    if fileSubstrate != _constants.SUBSTRATE_POSIX:
        raise _error(_constants.ERROR_FILE_SUBSTRATE_NOT_SUPPORTED, "the substrate must be SUBSTRATE_POSIX")
    if compression != _constants.COMPRESSION_NONE:
        raise _error(_constants.ERROR_FILE_COMPRESSION_NOT_SUPPORTED, "the compression must be COMPRESSION_NONE")
    events, definitions = _plain(chunkSizeEvents), _plain(chunkSizeDefs)
    sizes = events, _constants.CHUNK_SIZE_MAX.value if definitions == _constants.UNDEFINED_UINT64 else definitions
    if not all(_constants.CHUNK_SIZE_MIN <= size <= _constants.CHUNK_SIZE_MAX for size in sizes):
        raise _invalid(f"chunks must have 256 KiB to 16 MiB, not {sizes[0]} and {sizes[1]} bytes")
    return Archive(os.path.abspath(archivePath), archiveName, sizes)


def Archive_Close(archive: Archive) -> None:
    archive.native().close()


def Archive_SetFlushCallbacks(archive: Archive, flushCallbacks: FlushCallbacks, flushData: object) -> None:
    if archive.opened:
        raise _error(_constants.ERROR_INVALID_CALL, "the flush callbacks are set once, before any writer is asked for")
    archive.callbacks = _asking(flushCallbacks, flushData)


def Archive_SetSerialCollectiveCallbacks(archive: Archive) -> None:
    """This is where libotf2 makes the folder, so a program expects to hear of one that exists."""
    if archive.callbacks:
        archive.native()


def Archive_SetDefChunkSize(archive: Archive, chunkSizeDefs: int) -> None:
    """Once the folder is made, the size stays as it is."""
    if not archive.opened:
        archive.chunk_sizes = archive.chunk_sizes[0], _plain(chunkSizeDefs)


def _needs_nothing(archive: Archive) -> None:
    """A writer opens its file for each flush."""


Archive_OpenEvtFiles = Archive_CloseEvtFiles = Archive_OpenDefFiles = Archive_CloseDefFiles = _needs_nothing


def Archive_GetEvtWriter(archive: Archive, location: int) -> EvtWriter:
    return archive.writer(EvtWriter, location)


def Archive_GetDefWriter(archive: Archive, location: int) -> DefWriter:
    return archive.writer(DefWriter, location)


def Archive_GetGlobalDefWriter(archive: Archive) -> GlobalDefWriter:
    return archive.writer(GlobalDefWriter, _constants.UNDEFINED_LOCATION)


def _close_writer(archive: Archive, writer: _Writer | None) -> None:
    if writer is not None:
        writer.archive.close_writer(writer.number)


Archive_CloseEvtWriter = Archive_CloseDefWriter = Archive_CloseGlobalDefWriter = _close_writer


def Archive_SetCreator(archive: Archive, creator: str) -> None:
    archive.describe("creator", creator)


def Archive_SetDescription(archive: Archive, description: str) -> None:
    archive.describe("description", description)


def Archive_SetMachineName(archive: Archive, machineName: str) -> None:
    archive.describe("machine", machineName)


def Archive_GetCreator(archive: Archive) -> str:
    return archive.notes.get("creator", "")


def Archive_GetDescription(archive: Archive) -> str:
    return archive.notes.get("description", "")


def Archive_GetMachineName(archive: Archive) -> str:
    return archive.notes.get("machine", "")


def Archive_SetProperty(archive: Archive, name: str, value: str, overwrite: bool) -> None:
    """An empty value removes it."""
    if not re.fullmatch(r"\w+(::\w+)+", name, re.ASCII):
        raise _error(_constants.ERROR_PROPERTY_NAME_INVALID, f"{name!r} is not like MY_TOOL::VERSION")
    if value and not overwrite and name.upper() in archive.properties:
        raise _error(_constants.ERROR_PROPERTY_EXISTS, f"the property {name} is set", "pass overwrite=True")
    if archive.opened:
        archive.opened.set_property(name, value)
    if value:
        archive.properties[name.upper()] = value
    else:
        archive.properties.pop(name.upper(), None)


def Archive_SetBoolProperty(archive: Archive, name: str, value: bool, overwrite: bool) -> None:
    Archive_SetProperty(archive, name, "true" if value else "false", overwrite)


def Archive_GetProperty(archive: Archive, name: str) -> str:
    if name.upper() not in archive.properties:
        raise _error(_constants.ERROR_PROPERTY_NOT_FOUND, f"the property {name} is not set")
    return archive.properties[name.upper()]


def Archive_GetPropertyNames(archive: Archive) -> list[str]:
    return list(archive.properties)


def Archive_GetChunkSize(archive: Archive) -> tuple[int, int]:
    return archive.chunk_sizes


def Archive_GetFileSubstrate(archive: Archive) -> FileSubstrate:
    return _constants.SUBSTRATE_POSIX


def Archive_GetCompression(archive: Archive) -> Compression:
    return _constants.COMPRESSION_NONE


def _global_writer(archive: Archive) -> GlobalDefWriter | None:
    return archive.writers.get((GlobalDefWriter.file, _constants.UNDEFINED_LOCATION))


def Archive_GetNumberOfGlobalDefinitions(archive: Archive) -> int:
    return writer.archive.count(writer.number) if (writer := _global_writer(archive)) else 0


def Archive_GetNumberOfLocations(archive: Archive) -> int:
    return writer.locations if (writer := _global_writer(archive)) else 0


def Archive_IsPrimary(archive: Archive) -> bool:
    """An archive of this module has one process."""
    return True


Archive_IsMaster = Archive_IsPrimary
