"""The writers of perfloom.libotf2, and those of their functions that no record of the catalogue stands for."""

import functools
from typing import Any

from . import _otf2
from ._libotf2_constants import FILETYPE_EVENTS, FILETYPE_GLOBAL_DEFS, FILETYPE_LOCAL_DEFS, ID_MAP_DENSE, TYPE_STRING
from ._libotf2_values import IdMap, _invalid, _plain

_LOCATION = 14


class _Writer:
    file: int

    def __init__(self, archive: _otf2.Archive, location: int) -> None:
        self.archive, self.location = archive, location
        self.number = archive.open(self.file, location)
        self.put = functools.partial(archive.put, self.number)


class EvtWriter(_Writer):
    file = FILETYPE_EVENTS
    user_data: object = None


class _Definitions(_Writer):
    locations = 0

    def define(self, record: int, *fields: object) -> None:
        self.put(record, None, 0, *fields)
        self.locations += record == _LOCATION


class DefWriter(_Definitions):
    file = FILETYPE_LOCAL_DEFS


class GlobalDefWriter(_Definitions):
    file = FILETYPE_GLOBAL_DEFS


def EvtWriter_GetLocationID(writer: EvtWriter) -> int:
    return writer.location


def EvtWriter_GetNumberOfEvents(writer: EvtWriter) -> int:
    return writer.archive.count(writer.number)


def EvtWriter_SetUserData(writer: EvtWriter, userData: object) -> None:
    writer.user_data = userData


def EvtWriter_GetUserData(writer: EvtWriter) -> Any:
    return writer.user_data


def DefWriter_GetLocationID(writer: DefWriter) -> int:
    return writer.location


def DefWriter_WriteMappingTable(writerHandle: DefWriter, mappingType: int, idMap: IdMap | None) -> None:
    if idMap is None:
        raise _invalid("a mapping table needs an id map")
    local = sorted(idMap.ids)
    writerHandle.archive.mapping_table(
        writerHandle.number,
        TYPE_STRING + mappingType,
        None if idMap.mode == ID_MAP_DENSE else local,
        [idMap.ids[number] for number in local],
    )


def DefWriter_WriteClockOffset(writerHandle: DefWriter, time: int, offset: int, standardDeviation: float) -> None:
    writerHandle.archive.clock_offset(writerHandle.number, _plain(time), _plain(offset), _plain(standardDeviation))


def GlobalDefWriter_GetNumberOfDefinitions(writerHandle: GlobalDefWriter) -> int:
    return writerHandle.archive.count(writerHandle.number)


def GlobalDefWriter_GetNumberOfLocations(writerHandle: GlobalDefWriter) -> int:
    return writerHandle.locations
