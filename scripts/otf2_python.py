"""Writes the records and constants of perfloom.otf2 and perfloom.libotf2, from the writer's catalogue and header.

Run it with the built package on the path, and then `ruff format`.
"""

import keyword
import os
import re
from pathlib import Path
from typing import NamedTuple

import otf2_libotf2
from perfloom import _otf2

ROOT = Path(__file__).resolve().parents[1]
GLOBAL, LOCAL, EVENTS = 1, 2, 3
VALUE, STRING = 1, 11
NOTICE = "scripts/otf2_python.py writes this file."

ENUM_NAMES = {"METRIC_SYNCHRONOUS_STRICT": "MetricOccurrence", "METRIC_ACCUMULATED_START": "MetricMode"}
SHARED_IDS = {"metric_instance": "metric_class", "inter_comm": "comm", "io_directory": "io_regular_file"}
BY_HAND = ("string", "location")

# The fields of definitions that may be left out.
DEFAULTS = {
    **dict.fromkeys(("description", "class", "unit", "region.file"), '""'),
    **dict.fromkeys(("flags", "first_line", "last_line", "offset", "exponent", "recorder_kind"), "0"),
    **dict.fromkeys(("parent", "creator", "place", "common", "io_handle.communicator"), "UNDEFINED_32"),
    "unix_ns": "UNDEFINED_64",
    "base": "Base.DECIMAL",
    "region.role": "RegionRole.FUNCTION",
    "region.paradigm": "Paradigm.USER",
    "group.paradigm": "Paradigm.UNKNOWN",
    "location_group.type": "LocationGroupType.PROCESS",
    "metric_member.type": "MetricType.OTHER",
    # These are no strings, so they have no default.
    **dict.fromkeys(("paradigm.class", "io_paradigm.class", "metric_instance.class"), ""),
}

RECORDS_HEAD = f'''"""A method for each record of OTF2 3.2. {NOTICE}"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping

from ._otf2_constants import UNDEFINED_32, UNDEFINED_64, Base, LocationGroupType, MetricType, Paradigm, RegionRole

Typed = float | tuple[int, float]
Attributes = Mapping[int, Typed] | None
Text = str | int


class EventRecords:
    _write: Callable[..., None]
'''

DEFINITIONS_HEAD = """
class DefinitionRecords(ABC):
    _write: Callable[..., None]

    @abstractmethod
    def _define(self, record: int, kind: str, id: int | None, *fields: object) -> int: ...

    @abstractmethod
    def _text(self, text: Text) -> int: ...

    @abstractmethod
    def _typed(self, value: str | Typed) -> Typed: ...
"""


class Field(NamedTuple):
    name: str
    shape: int
    type: int
    is_list: bool


def records(file: int) -> dict[int, tuple[str, list[Field]]]:
    found = {number: _otf2.record(file, number) for number in range(256)}
    return {number: (one[0].lower(), [Field(*field) for field in one[1]]) for number, one in found.items() if one}


def method(name: str, parameters: list[str], result: str, body: str) -> str:
    return f"\n    def {name}({', '.join(['self', *parameters])}) -> {result}:\n        {body}\n"


def event(number: int, name: str, fields: list[Field]) -> str:
    parameters = ["time: int"]
    for field in fields:
        item = "Typed" if field.shape == VALUE else "int"
        parameters.append(f"{field.name}: {f'Iterable[{item}]' if field.is_list else item}")
    arguments = ", ".join([str(number), "attributes", "time", *(field.name for field in fields)])
    return method(name, [*parameters, "*", "attributes: Attributes = None"], "None", f"self._write({arguments})")


def definition_field(field: Field, name: str) -> tuple[str, str]:
    """Its annotation, and what is written for it."""
    if field.shape == VALUE and field.is_list:
        return "Mapping[int, str | Typed]", f"{{key: self._typed(value) for key, value in {name}.items()}}"
    if field.shape == VALUE:
        return "str | Typed", f"self._typed({name})"
    if field.type == STRING:
        return "Text", f"self._text({name})"
    return "Iterable[int]" if field.is_list else "int", name


def definition(number: int, record: str, fields: list[Field]) -> str:
    numbered = fields[0].name == "id"
    required, optional, arguments = [], ["id: int | None = None"] * numbered, []
    for field in fields[numbered:]:
        name = field.name + "_" * keyword.iskeyword(field.name)
        annotation, argument = definition_field(field, name)
        default = DEFAULTS.get(f"{record}.{field.name}", DEFAULTS.get(field.name))
        if name == "canonical_name":
            annotation, default, argument = "Text | None", "None", f"self._text(name if {name} is None else {name})"
        if default:
            optional.append(f"{name}: {annotation} = {default}")
        else:
            required.append(f"{name}: {annotation}")
        arguments.append(argument)
    parameters, listed = required + ["*"] * bool(optional) + optional, ", ".join(arguments)
    if numbered:
        kind = SHARED_IDS.get(record, record)
        return method(record, parameters, "int", f'return self._define({number}, "{kind}", id, {listed})')
    return method(record, parameters, "None", f"self._write({number}, None, 0, {listed})")


def records_module() -> str:
    local = records(LOCAL)
    parts = [RECORDS_HEAD, *(event(number, *record) for number, record in records(EVENTS).items()), DEFINITIONS_HEAD]
    parts += [definition(number, *record) for number, record in local.items() if record[0] not in BY_HAND]
    parts.append("\nclass GlobalDefinitionRecords(DefinitionRecords):")
    parts += [definition(number, *record) for number, record in records(GLOBAL).items() if number not in local]
    return "".join(parts)


def enums(header: str) -> dict[str, tuple[str, dict[str, int]]]:
    """By the name of its class, the prefix of each enum and its members without it."""
    found = {}
    for block in re.findall(r"enum \{(.*?)\};", header, re.DOTALL):
        members = dict(re.findall(r"PFL_OTF2_(\w+) = (\d+)", block))
        prefix = os.path.commonprefix(list(members)).rpartition("_")[0] + "_"
        name = ENUM_NAMES.get(next(iter(members)), prefix.title().replace("_", ""))
        found[name] = prefix, {member.removeprefix(prefix): int(value) for member, value in members.items()}
    return found


def constants_module(header: str) -> str:
    parts = [f'"""The numbers of OTF2. {NOTICE}"""\n\nfrom enum import IntEnum, IntFlag\n\n']
    for name, bits, less in re.findall(r"#define PFL_OTF2_(\w+) \(?UINT(\d+)_MAX(?: - (\d))?", header):
        parts.append(f"{name} = 2**{bits} - {int(less or 0) + 1}\n")
    for name, (prefix, members) in enums(header).items():
        parts.append(f"\n\nclass {name}({'IntFlag' if prefix.endswith(('_FLAG_', '_LEVEL_')) else 'IntEnum'}):\n")
        parts += [f"    {member} = {value}\n" for member, value in members.items()]
    return "".join(parts)


def modules() -> dict[Path, str]:
    package = ROOT / "python" / "perfloom"
    header = (ROOT / "include" / "perfloom" / "otf2_constants.h").read_text()
    writers = {"EvtWriter": records(EVENTS), "GlobalDefWriter": records(GLOBAL), "DefWriter": records(LOCAL)}
    return {
        package / "_otf2_records.py": records_module(),
        package / "_otf2_constants.py": constants_module(header),
        package / "_libotf2_records.py": otf2_libotf2.records_module(NOTICE, writers, enums(header)),
        package / "_libotf2_constants.py": otf2_libotf2.constants_module(NOTICE, enums(header)),
    }


if __name__ == "__main__":
    for path, text in modules().items():
        path.write_text(text)
