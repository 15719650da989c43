"""Writes OTF2 archives.

with otf2.Archive("run", creator="my tracer") as archive:
    define = archive.definitions()
    main = define.region("main")
    events = archive.events(0)
    events.enter(100, main)
    events.leave(250, main)
    define.clock_properties(10**9, 250)
    define.location(0, "thread 0", define.location_group("rank 0", define.system_tree_node("host")))
"""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from functools import partial
from types import TracebackType
from typing import NamedTuple, Self, TypeVar

from . import _otf2, errors
from ._otf2_constants import *  # noqa: F403
from ._otf2_constants import UNDEFINED_32, UNDEFINED_64, LocationType, Type
from ._otf2_records import DefinitionRecords, EventRecords, GlobalDefinitionRecords, Text, Typed

_STRING, _LOCATION = 10, 14
_W = TypeVar("_W", bound="Writer")


class File(IntEnum):
    """The kinds of files in an archive."""

    ANCHOR = 0
    GLOBAL_DEFINITIONS = 1
    LOCAL_DEFINITIONS = 2
    EVENTS = 3


class Value(NamedTuple):
    """An attribute, a reading or a property of a given type. A bare number is a UINT64, an INT64 or a DOUBLE."""

    type: Type
    value: float


PreFlush = Callable[[File, int | None, bool], bool | None]
PostFlush = Callable[[int], int]


class ClosedError(errors.UsageError):
    """The writer or the archive has been closed."""


class ExistsError(errors.WriteError, FileExistsError):
    """The archive or the location has been written, or is being written."""


class NoPrimaryError(errors.NotFoundError):
    """There is no open archive to join."""


class IncompleteError(errors.WriteError):
    """A process that joined has not closed, or a location's events are missing."""


class DroppedError(errors.WriteError):
    """`pre_flush` refused a flush, so records were lost."""


# By pfl_otf2_status. The others are WriteErrors.
_ERRORS: dict[int, type[errors.Error]] = {
    1: errors.UsageError,
    2: errors.UsageError,
    3: errors.LimitError,
    4: ClosedError,
    5: ExistsError,
    6: NoPrimaryError,
    7: IncompleteError,
    8: DroppedError,
    10: errors.OutOfMemoryError,
}


def _make_error(path: str, status: int, meaning: bytes, cause: bytes | None) -> errors.Error:
    text, _, hint = meaning.decode().partition("; ")
    message = f"{path}: {text}" if cause is None else cause.decode(errors="backslashreplace")
    return _ERRORS.get(status, errors.WriteError)(message, hint or None, path)


def _asking(pre_flush: PreFlush) -> Callable[[int, int, bool], bool]:
    def ask(file: int, location: int, final: bool) -> bool:
        answer = pre_flush(File(file), None if location == UNDEFINED_64 else location, final)
        if answer is not None and not isinstance(answer, bool):
            raise TypeError(f"pre_flush must return True, False or None, not {answer!r}")
        return answer is not False

    return ask


class Writer:
    """Writes one file of an archive. It closes with the archive; closing it sooner frees its memory."""

    def __init__(self, archive: _otf2.Archive, file: File, location: int) -> None:
        self._archive = archive
        self._number = archive.open(file, location)
        self._write: Callable[..., None] = partial(archive.write, self._number)

    @property
    def count(self) -> int:
        """Its records, with BufferFlush events and without dropped ones."""
        return self._archive.count(self._number)

    def close(self) -> None:
        self._archive.close_writer(self._number)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()


class Events(Writer, EventRecords):
    """The events of one location. Each method takes the time first, and times never decrease."""


class _Definitions(Writer, DefinitionRecords):
    def __init__(self, archive: _otf2.Archive, file: File, location: int, events: Mapping[int, Events]) -> None:
        super().__init__(archive, file, location)
        self._events = events
        self._strings: dict[str, int] = {}
        self._ids: dict[str, set[int]] = {}
        self._lock = threading.RLock()

    def string(self, text: str, *, id: int | None = None) -> int:
        """The id of a text. Unless `id` is given, each text is written only once."""
        with self._lock:
            if id is not None or text not in self._strings:
                id = self._define(_STRING, "string", id, text)
                self._strings.setdefault(text, id)
                return id
            return self._strings[text]

    def location(
        self,
        id: int,
        name: Text,
        group: int = UNDEFINED_32,
        *,
        type: int = LocationType.CPU_THREAD,
        events: int | None = None,
    ) -> int:
        """`events` defaults to the number that this process has written for it so far."""
        if events is None:
            events = self._events[id].count if id in self._events else 0
        return self._define(_LOCATION, "location", id, self._text(name), type, events, group)

    def _define(self, record: int, kind: str, id: int | None, *fields: object) -> int:
        with self._lock:
            used = self._ids.setdefault(kind, set())
            if id in used:
                raise ValueError(f"{kind} {id} is already defined")
            if id is None:
                id = len(used)
                while id in used:
                    id += 1
            self._write(record, None, 0, id, *fields)
            used.add(id)
            return id

    def _text(self, text: Text) -> int:
        return self.string(text) if isinstance(text, str) else text

    def _typed(self, value: str | Typed) -> Typed:
        return (Type.STRING, self.string(value)) if isinstance(value, str) else value


class Definitions(_Definitions, GlobalDefinitionRecords):
    """The global definitions. Text stands for the id of a string, and a method returns the id of what it defines."""


class LocalDefinitions(_Definitions):
    """The definitions of one location."""

    def mapping_table(self, type: Type, ids: Mapping[int, int] | Iterable[int]) -> None:
        """Says which global ids the location's events mean: by local id, or in a list that starts at local id 0."""
        if isinstance(ids, Mapping):
            local = sorted(ids)
            self._archive.mapping_table(self._number, type, local, [ids[number] for number in local])
        else:
            self._archive.mapping_table(self._number, type, None, ids)

    def clock_offset(self, time: int, offset: int, deviation: float = 0.0) -> None:
        """At the location's `time`, the global clock is `offset` ticks ahead. Readers need two."""
        self._archive.clock_offset(self._number, time, offset, deviation)


class Archive:
    """FOLDER/NAME.otf2 and its files. It gets that anchor file only by being closed.

    `pre_flush(file, location, final)` is asked before each flush, and refuses it by returning False.
    `post_flush(location)` follows a flush of events that was not final, and returns the time at which it ended.
    With `join`, this process adds locations to an archive that another has open.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        name: str = "traces",
        *,
        creator: str | None = None,
        description: str | None = None,
        machine: str | None = None,
        properties: Mapping[str, str] | None = None,
        pre_flush: PreFlush | None = None,
        post_flush: PostFlush | None = None,
        join: bool = False,
        event_chunk_size: int = 1 << 20,
        definition_chunk_size: int = 4 << 20,
        memory_budget: int = 128 << 20,
    ) -> None:
        if any(callback is not None and not callable(callback) for callback in (pre_flush, post_flush)):
            raise TypeError("pre_flush and post_flush must be callable")
        self.path = os.path.join(folder, f"{name}.otf2")
        self._native = native = _otf2.Archive(
            os.fsencode(folder),
            os.fsencode(name),
            join,
            event_chunk_size,
            definition_chunk_size,
            memory_budget,
            partial(_make_error, self.path),
            None if pre_flush is None else _asking(pre_flush),
            post_flush,
        )
        self._events: dict[int, Events] = {}
        self._local: dict[int, LocalDefinitions] = {}
        self._global: dict[int, Definitions] = {}
        try:
            if creator is not None:
                native.describe("creator", creator)
            if description is not None:
                native.describe("description", description)
            if machine is not None:
                native.describe("machine", machine)
            for key, value in (properties or {}).items():
                native.set_property(key, value)
        except BaseException:
            native.abandon()
            raise

    def events(self, location: int) -> Events:
        """The writer of a location's events: the same one each time."""
        return self._writer(self._events, location, lambda: Events(self._native, File.EVENTS, location))

    def definitions(self) -> Definitions:
        """The writer of the global definitions. A process that joined has none."""
        make = partial(Definitions, self._native, File.GLOBAL_DEFINITIONS, UNDEFINED_64, self._events)
        return self._writer(self._global, UNDEFINED_64, make)

    def local_definitions(self, location: int) -> LocalDefinitions:
        make = partial(LocalDefinitions, self._native, File.LOCAL_DEFINITIONS, location, self._events)
        return self._writer(self._local, location, make)

    def _writer(self, known: dict[int, _W], location: int, make: Callable[[], _W]) -> _W:
        self._native.check()
        return known[location] if location in known else known.setdefault(location, make())

    def set_property(self, name: str, value: str) -> None:
        """`name` is like MY_TOOL::VERSION. An empty value removes it."""
        self._native.set_property(name, value)

    @property
    def dropped(self) -> int:
        """How many records `pre_flush` has dropped."""
        return self._native.dropped()

    def close(self) -> None:
        """Closes the writers and finishes the archive. After an IncompleteError it may be called again."""
        self._native.close()

    def abandon(self) -> None:
        """Leaves the archive unfinished. The next one of its name replaces it."""
        self._native.abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
        else:
            self.abandon()
