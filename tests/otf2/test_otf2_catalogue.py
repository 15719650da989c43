"""Every type of event and definition, as the real libotf2 writes and names it."""

import re
import shutil
from types import SimpleNamespace

import pytest
from otf2_library import HEADERS, LOCATION, STRINGS, Writer
from otf2_rows import objects, otf2_print, printed_events, rows
from support.otf2_archive import REFERENCES, Encoding
from support.tool import needs

pytestmark = pytest.mark.skipif(not HEADERS.is_dir(), reason="needs libotf2 and its headers")

# Where the file has another order than libotf2's function: the fields, in the order of the function's parameters.
REORDERED = {
    "Attribute": "id name description type",
    "Region": "id name canonical_name description role paradigm flags file first_line last_line",
    "Group": "id name type paradigm flags members",
    "SystemTreeNodeProperty": "node name value",
    "LocationGroupProperty": "group name value",
    "LocationProperty": "location name value",
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libotf2") / "archive"
    events, definitions = Writer().write(folder)
    return SimpleNamespace(folder=folder, path=folder / "traces.otf2", events=events, definitions=definitions)


def shown(kind, value, shifts):
    if isinstance(value, list):
        return [shown(kind, item, shifts) for item in value]
    value += shifts.get(kind, 0)
    return f"s{value}" if kind == "StringRef" else value


def expected_values(parameters, **shifts):
    """The type code of a typed value is not a field of its own."""
    typed = any(kind in ("AttributeValue", "MetricValue") for kind, _ in parameters.values())
    values = [shown(kind, value, shifts) for kind, value in parameters.values() if not (typed and kind == "Type")]
    if "properties" in parameters:
        values[-2:] = [dict(zip(map(str, values[-2]), values[-1], strict=True))]
    return values


def event_values(written, path):
    fields = objects("events", "fields", path)
    return {name: list(row.values()) for name, row in zip(written.events, fields, strict=True)}


def test_fields_of_every_event(written):
    assert len(written.events) >= 79
    assert event_values(written, written.path) == {name: expected_values(one) for name, one in written.events.items()}


def test_times_of_every_event(written):
    assert rows("events", "tick,time", written.path) == [(1000 + i, 100 + i) for i in range(len(written.events))]


def test_every_reference_is_mapped_by_the_table_of_its_kind(written, tmp_path):
    shifts = {f"{kind}Ref": 1000 + 100 * index for index, kind in enumerate(REFERENCES)}
    ids = [*range(1000), *range(2**31, 2**31 + 1000)]
    encoding = Encoding()
    tables = [encoding.mapping(kind, {one: one + shifts[f"{kind}Ref"] for one in ids}) for kind in REFERENCES]
    copy = shutil.copytree(written.folder, tmp_path / "copy")
    (copy / "traces" / f"{LOCATION}.def").write_bytes(encoding.definition_file(tables))
    expected = {name: expected_values(one, **shifts) for name, one in written.events.items()}
    assert event_values(written, copy / "traces.otf2") == expected


def test_fields_of_every_definition(written):
    fields = objects("definitions", "fields", written.path)
    assert fields[:STRINGS] == [{"id": number, "text": f"s{number}"} for number in range(STRINGS)]
    found = {
        name: [row[field] for field in REORDERED[name].split()] if name in REORDERED else list(row.values())
        for name, row in zip(written.definitions, fields[STRINGS:], strict=True)
    }
    assert len(found) >= 37
    assert found == {name: expected_values(one) for name, one in written.definitions.items()}


def test_id_and_name_of_every_definition(written):
    expected = [
        (one["self"][1] if "self" in one else None, f"s{one['name'][1]}" if "name" in one else None)
        for one in written.definitions.values()
    ]
    assert rows("definitions", "id,name", written.path)[STRINGS:] == expected


def test_records_are_the_bytes_that_libotf2_wrote(written):
    records = [bytes.fromhex(record) for record in rows("events", "record", written.path)]
    stamped = b"".join(b"\5" + (1000 + i).to_bytes(8, "little") + record for i, record in enumerate(records))
    assert stamped == (written.folder / "traces" / f"{LOCATION}.evt").read_bytes()[18:-2]
    definitions = bytes.fromhex("".join(rows("definitions", "record", written.path)))
    assert definitions == (written.folder / "traces.def").read_bytes()[18:-2]


@needs("otf2-print")
def test_events_are_spelled_as_otf2_print_does(written):
    assert rows("events", "type", written.path) == [kind for kind, *_ in printed_events(written.path)]


@needs("otf2-print")
def test_definitions_are_spelled_as_otf2_print_does(written):
    printed = re.findall(r"^([A-Z][A-Z_]+) ", otf2_print("-G", written.path), re.MULTILINE)
    assert rows("definitions", "type", written.path) == printed
