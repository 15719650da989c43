"""The error, values, attribute lists and id maps of perfloom.libotf2."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from . import _libotf2_constants as _constants
from . import errors as _errors
from ._libotf2_constants import Boolean, ErrorCode, IdMapMode, Type
from ._otf2_constants import Type as _Types

_Typed = tuple[int, float]
_NUMBERS: dict[str, Any] = {
    **{f"{sign}int{bits}": getattr(ctypes, f"c_{sign}int{bits}") for sign in ("u", "") for bits in (8, 16, 32, 64)},
    "float32": ctypes.c_float,
    "float64": ctypes.c_double,
}
_REFERENCES = {
    kind.name[0].lower() + kind.name.title().replace("_", "")[1:] + "Ref": (
        ctypes.c_uint64 if kind is _Types.LOCATION else ctypes.c_uint32
    )
    for kind in _Types
    if kind >= _Types.STRING
}
# By type, the member of an AttributeValue that holds it.
_MEMBERS = dict(enumerate([*_NUMBERS, *_REFERENCES], 1))
_READINGS: dict[int, str] = {
    _Types.INT64: "signed_int",
    _Types.UINT64: "unsigned_int",
    _Types.DOUBLE: "floating_point",
}


class Error(Exception):
    """`code` is an ErrorCode, and `name` is that code's. The text has the cause, and any remedy."""

    def __init__(self, code: ErrorCode, description: str = "") -> None:
        super().__init__(code, description)
        self.code, self.name, self.description = code, code.name, description
        self.message = description or repr(code)

    def __str__(self) -> str:
        return self.message


def _error(code: ErrorCode, message: str, hint: str | None = None) -> Error:
    return Error(code, _errors.with_hint(message, hint))


def _invalid(message: str) -> Error:
    return _error(_constants.ERROR_INVALID_ARGUMENT, message)


def _plain(number: Any) -> Any:
    """A number of ctypes as Python's."""
    return getattr(number, "value", number)


class AttributeValue(ctypes.Union):
    """A value of any type, such as `AttributeValue(uint32=7)` or `AttributeValue(stringRef=2)`."""

    _fields_ = (*_NUMBERS.items(), *_REFERENCES.items())


class MetricValue(ctypes.Union):
    """A metric's reading: `signed_int`, `unsigned_int` or `floating_point`."""

    _fields_ = tuple(zip(_READINGS.values(), (ctypes.c_int64, ctypes.c_uint64, ctypes.c_double), strict=True))


def _typed(type: int, value: AttributeValue) -> _Typed:
    if type not in _MEMBERS:
        raise _invalid(f"no value can have the type {type!r}")
    return type, getattr(value, _MEMBERS[type])


def _readings(types: Sequence[int], values: Sequence[MetricValue]) -> list[_Typed]:
    if len(types) != len(values):
        raise _invalid(f"there are {len(types)} types for {len(values)} readings")
    readings = []
    for index, type in enumerate(types):
        if (member := _READINGS.get(type)) is None:
            raise _invalid(f"a reading must be a TYPE_UINT64, TYPE_INT64 or TYPE_DOUBLE, not {type!r}")
        readings.append((type, getattr(values[index], member)))
    return readings


def _properties(keys: Sequence[int], types: Sequence[int], values: Sequence[AttributeValue]) -> dict[int, _Typed]:
    return {key: _typed(type, value) for key, type, value in zip(keys, types, values, strict=True)}


def AttributeValue_SetBoolean(enumValue: int) -> tuple[Type, AttributeValue]:
    return _constants.TYPE_UINT8, AttributeValue(uint8=enumValue)


def AttributeValue_GetBoolean(type: int, value: AttributeValue) -> Boolean:
    return Boolean(_typed(type, value)[1])


class AttributeList:
    """The attributes of the next event, in the order of their adding. Writing the event empties it."""

    def __init__(self) -> None:
        self.items: dict[int, _Typed] = {}

    def add(self, attribute: int, type: int, number: float) -> None:
        if not isinstance(attribute, int) or not isinstance(number, (int, float)):
            attribute, number = _plain(attribute), _plain(number)
        if attribute in self.items:
            raise _invalid(f"the list already has attribute {attribute}")
        if number < 0:  # For an unsigned type, C counts from the top.
            number = getattr(AttributeValue(**{_MEMBERS[type]: number}), _MEMBERS[type])
        self.items[attribute] = type, number

    def find(self, attribute: int) -> _Typed:
        if (item := self.items.get(_plain(attribute))) is None:
            raise _invalid(f"the list has no attribute {attribute}")
        return item

    def number(self, attribute: int, type: int) -> float:
        found, number = self.find(attribute)
        if found != type:
            raise _invalid(f"attribute {attribute} is a {Type(found)!r}, not a {Type(type)!r}")
        return number


def AttributeList_New() -> AttributeList:
    return AttributeList()


def AttributeList_Delete(attributeList: AttributeList) -> None:
    attributeList.items.clear()


def AttributeList_RemoveAllAttributes(attributeList: AttributeList) -> None:
    attributeList.items.clear()


def AttributeList_AddAttribute(
    attributeList: AttributeList, attribute: int, type: int, attributeValue: AttributeValue
) -> None:
    attributeList.add(attribute, *_typed(type, attributeValue))


def AttributeList_RemoveAttribute(attributeList: AttributeList, attribute: int) -> None:
    attributeList.find(attribute)
    del attributeList.items[_plain(attribute)]


def AttributeList_TestAttributeByID(attributeList: AttributeList, attribute: int) -> bool:
    return _plain(attribute) in attributeList.items


def AttributeList_GetNumberOfElements(attributeList: AttributeList) -> int:
    return len(attributeList.items)


def AttributeList_GetAttributeByID(attributeList: AttributeList, attribute: int) -> tuple[Type, AttributeValue]:
    type, number = attributeList.find(attribute)
    return Type(type), AttributeValue(**{_MEMBERS[type]: number})


def AttributeList_GetAttributeByIndex(attributeList: AttributeList, index: int) -> tuple[int, Type, AttributeValue]:
    if not 0 <= index < len(attributeList.items):
        raise _error(_constants.ERROR_INDEX_OUT_OF_BOUNDS, f"the list has no attribute at index {index}")
    attribute = list(attributeList.items)[index]
    return attribute, *AttributeList_GetAttributeByID(attributeList, attribute)


def AttributeList_PopAttribute(attributeList: AttributeList) -> tuple[int, Type, AttributeValue]:
    first = AttributeList_GetAttributeByIndex(attributeList, 0)
    del attributeList.items[first[0]]
    return first


class IdMap:
    """Global ids by local id. Those of a dense map count from 0."""

    def __init__(self, mode: int) -> None:
        self.mode = IdMapMode(mode)
        self.ids: dict[int, int] = {}


def IdMap_Create(mode: int, capacity: int) -> IdMap:
    return IdMap(mode)


def _map_of(mappings: Sequence[int], optimize: bool, undefined: int) -> IdMap | None:
    ids = dict(enumerate(map(_plain, mappings)))
    changed = {local: to for local, to in ids.items() if to not in (local, undefined)}
    if not (changed if optimize else ids):
        return None
    sparse = optimize and 2 * len(changed) < len(ids)
    made = IdMap(_constants.ID_MAP_SPARSE if sparse else _constants.ID_MAP_DENSE)
    made.ids = changed if sparse else ids
    return made


def IdMap_CreateFromUint64Array(mappings: Sequence[int], optimizeSize: bool) -> IdMap | None:
    """With `optimizeSize` it is sparse if that is smaller, and None if every id means itself."""
    return _map_of(mappings, optimizeSize, _constants.UNDEFINED_UINT64)


def IdMap_CreateFromUint32Array(length: int, mappings: Sequence[int], optimizeSize: bool) -> IdMap | None:
    """`length` is ignored, as `_otf2` ignores it."""
    return _map_of(mappings, optimizeSize, _constants.UNDEFINED_UINT32)


def IdMap_AddIdPair(instance: IdMap, localId: int, globalId: int) -> None:
    local = _plain(localId)
    if instance.mode == _constants.ID_MAP_DENSE and local != len(instance.ids):
        raise _invalid(f"the next local id of this dense map is {len(instance.ids)}, not {local}")
    if local in instance.ids:
        raise _invalid(f"the map already has the local id {local}")
    instance.ids[local] = _plain(globalId)


def IdMap_Clear(instance: IdMap) -> None:
    instance.ids.clear()


def IdMap_Free(instance: IdMap | None) -> None:
    """Python frees it."""


def IdMap_GetSize(instance: IdMap) -> int:
    return len(instance.ids)


def IdMap_GetMode(instance: IdMap) -> IdMapMode:
    return instance.mode


def IdMap_GetGlobalId(instance: IdMap, localId: int) -> int:
    """An id that is not in the map means itself."""
    local: int = _plain(localId)
    return instance.ids.get(local, local)


def IdMap_GetGlobalIdSave(instance: IdMap, localId: int) -> int:
    """An id that is not in the map is an error."""
    if _plain(localId) not in instance.ids:
        raise _error(_constants.ERROR_INDEX_OUT_OF_BOUNDS, f"the map has no local id {localId}")
    return IdMap_GetGlobalId(instance, localId)


def IdMap_Traverse(instance: IdMap, callback: Callable[[int, int, Any], object], userData: object) -> None:
    for local, to in sorted(instance.ids.items()):
        callback(local, to, userData)
