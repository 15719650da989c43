"""Byte orders, chunks, lengths, attributes, mapping tables, and records that are older or newer than the reader."""

import re

import pytest
from otf2_rows import objects, otf2_print, printed_events, rows
from support.otf2_archive import REFERENCES, UNDEFINED, Archive
from support.tool import diagnostics, needs, table

ENCODINGS = [{}, {"big_endian": True}, {"long_lengths": True}, {"big_endian": True, "long_lengths": True}]
each_encoding = pytest.mark.parametrize("encoding", ENCODINGS, ids=lambda one: "+".join(one) or "plain")
# By type code, from 1.
NUMBERS = [200, 60000, 2**32 - 2, 2**64 - 2, -100, -30000, -(2**31), -(2**62) - 1, 1.5, -0.1]


def with_attributes(folder, typed_values, **encoding):
    archive = Archive(folder, **encoding)
    attributes = [(number, type_code, value) for number, (type_code, value) in enumerate(typed_values)]
    for number, type_code, _ in attributes:
        archive.attribute(number, f"a{number}", type_code)
    archive.location().enter(1, "main", attributes=attributes).leave(1, "main")
    return archive


@each_encoding
def test_attributes_of_every_type_belong_to_the_next_event_only(tmp_path, encoding):
    references = [(code, 2**40 if code == 13 else 70000 + code) for code in range(12, 26)]
    typed = [*enumerate(NUMBERS, 1), *references, (99, 2**50), (11, 0)]
    expected = {f"a{number}": value for number, (_, value) in enumerate(typed)} | {f"a{len(typed) - 1}": "node"}
    assert objects("events", "attributes", with_attributes(tmp_path, typed, **encoding).write()) == [expected, None]


@needs("otf2-print")
@each_encoding
def test_libotf2_reads_the_same_numbers(tmp_path, encoding):
    path = with_attributes(tmp_path, enumerate(NUMBERS, 1), **encoding).write()
    printed = dict(re.findall(r'\("(a\d+)" <\d+>; \w+; (\S+)\)', otf2_print(path)))
    assert printed == {name: str(value) for name, value in objects("events", "attributes", path)[0].items()}


def test_numeric_attributes_of_all_ones_are_numbers(tmp_path):
    typed = list(enumerate([255, 65535, 2**32 - 1, 2**64 - 1, -1, -1, -1, -1], 1))
    found = objects("events", "attributes", with_attributes(tmp_path, typed).write())[0]
    assert list(found.values()) == [value for _, value in typed]


def test_attributes_that_share_a_name_are_both_kept(tmp_path):
    archive = Archive(tmp_path)
    archive.attribute(0, "size", 3)
    archive.attribute(1, "size", 3)
    archive.location().enter(1, "main", attributes=[(0, 3, 10), (1, 3, 20)]).leave(2, "main")
    assert list(objects("events", "attributes", archive.write())[0].values()) == [10, 20]


@pytest.mark.parametrize(("kind", "value"), [(33, -1), (33, 2**63 - 1), (34, 0), (34, 2**64 - 1)])
def test_a_parameter_may_have_any_value(tmp_path, kind, value):
    archive = Archive(tmp_path)
    archive.define(23, "iiB", 0, archive.string("mask"), kind - 32)
    archive.location().event(1, kind, "il", 0, value)
    assert objects("events", "fields", archive.write()) == [{"parameter": 0, "value": value}]


def test_undefined_fields_are_null(tmp_path):
    archive = Archive(tmp_path)
    archive.location().event(1, 23, "Biill", 0, UNDEFINED, UNDEFINED, 0, 2**64 - 1)
    path = archive.write()
    expected = {"operation": 0, "communicator": None, "root": None, "bytes_sent": 0, "bytes_received": None}
    assert objects("events", "fields", path) == [expected]
    assert diagnostics(path) == {}


@each_encoding
@pytest.mark.parametrize("ids", [[900, 2**31], {0: 900, 1: 2**31}], ids=["dense", "sparse"])
def test_mapping_tables_hold_for_one_location_and_the_ids_they_list(tmp_path, encoding, ids):
    archive = Archive(tmp_path, **encoding)
    for number, name in [(0, "zero"), (1, "one"), (2, "two"), (900, "far"), (2**31, "farther")]:
        archive.region(number, name)
    for location in archive.location(0).map("Region", ids), archive.location(1):
        location.call(1, 2, 0).call(3, 4, 1).call(5, 6, 2)
    assert rows("slices", "name", archive.write()) == ["far", "farther", "two", "zero", "one", "two"]


def test_attribute_ids_and_values_are_mapped(tmp_path):
    archive = Archive(tmp_path)
    location, expected = archive.location(), {}
    for index, kind in enumerate(REFERENCES):
        archive.attribute(100 + index, kind, 11 + index)
        expected[kind] = 2**40 if kind == "Location" else 500 + index
    tables = {kind: {77: value} for kind, value in expected.items()}
    tables["String"] = {77: archive.string("mapped")}
    tables["Attribute"] |= {index: 100 + index for index in range(len(REFERENCES))}
    for kind, ids in tables.items():
        location.map(kind, ids)
    location.event(1, 22, attributes=[(index, 11 + index, 77) for index in range(len(REFERENCES))])
    assert objects("events", "attributes", archive.write()) == [expected | {"String": "mapped"}]


@each_encoding
def test_record_is_little_endian_with_ids_mapped(tmp_path, encoding):
    archive = Archive(tmp_path, **encoding)
    archive.attribute(9, "port", 2)
    archive.region(0x1234, "main")
    location = archive.location().map("Region", [0x1234]).map("Attribute", [9])
    location.enter(1, 0, attributes=[(0, 2, 0xABCD)]).event(2, 85, "l", 0x010203).leave(3, 0)
    path = archive.write()
    assert rows("events", "record", path) == ["06070101010902cdab0c023412", "550403030201", "0d023412"]
    assert "record" not in table("events", path)[0]
    assert "record" not in table("definitions", path)[0]


@each_encoding
def test_records_of_any_length_in_several_chunks(tmp_path, encoding):
    archive = Archive(tmp_path, **encoding)
    names = ["x" * size for size in (*range(248, 258), 140_000, 200_000)]
    location = archive.location()
    for tick, name in enumerate(names, 1):
        count = min(len(name), 50_000)
        location.event(tick, 83, "ii" + "i" * count, archive.string(name), count, *[1] * count).call(tick, tick, name)
    location.event(99, 83, "ii" + "i" * 70_000, 0, 70_000, *[1] * 70_000)
    path = archive.write()
    assert len(location.chunks) > 1
    assert rows("slices", "name", path) == names
    counts = [len(one["arguments"]) for one in objects("events", "fields", path, "--event", "PROGRAM_BEGIN")]
    assert counts == [*range(248, 258), 50_000, 50_000, 70_000]
    assert diagnostics(path) == {}


@each_encoding
def test_unknown_records_and_fields_are_passed_over(tmp_path, encoding):
    archive = Archive(tmp_path, version=(3, 9, 0), **encoding)
    archive.define(200, "s", "from the future")
    location = archive.location()
    location.local.append(archive.encoding.record(200, "s", "from the future"))
    location.enter(1, "main").event(2, 93, "s", "new").event(3, 254, "s", "y" * 300)
    location.event(4, 85, "ls", 7, "a later field").leave(5, "main")
    path = archive.write()
    assert rows("events", "type", path) == ["ENTER", "UNKNOWN", "UNKNOWN", "NON_BLOCKING_COLLECTIVE_REQUEST", "LEAVE"]
    assert objects("events", "fields", path)[1:4] == [{"id": 93}, {"id": 254}, {"request": 7}]
    assert rows("slices", "name,duration", path) == [("main", 4)]
    assert diagnostics(path) == {"unknown_event": 2, "unknown_definition": 1}


@needs("otf2-print")
def test_regions_before_version_1_2_get_the_paradigm_that_libotf2_gives(tmp_path):
    archive = Archive(tmp_path, version=(1, 1, 0))
    location = archive.location()
    for old_type in range(37):
        archive.define(15, "iiiBiii", old_type, archive.string(f"r{old_type}"), 0, old_type, 0, 1, 2)
        location.call(old_type + 1, old_type + 1, old_type)
    path = archive.write()
    paradigms = re.findall(r"^REGION .*Paradigm: (\w+)", otf2_print("-G", path), re.MULTILINE)
    assert rows("slices", "category", path) == [None if one == "UNKNOWN" else one for one in paradigms]


@needs("otf2-print")
def test_groups_before_version_1_2_resolve_ranks(tmp_path):
    archive = Archive(tmp_path, version=(1, 1, 0))
    archive.define(18, "iiBill", 0, 0, 6, 2, 10, 20)
    archive.define(18, "iiBill", 1, 0, 4, 2, 1, 0)
    archive.define(18, "iiBi", 2, 0, 5, 0)
    archive.define(22, "iiii", 0, archive.string("reversed"), 1, UNDEFINED)
    archive.define(22, "iiii", 1, archive.string("self"), 2, UNDEFINED)
    archive.location(10, process=0).send(1, 0, 0).send(2, 0, 1)
    archive.location(20, process=1).send(3, 1, 0)
    path = archive.write()
    assert [re.search(r"<(\d+)>", rest)[1] for *_, rest in printed_events(path)] == ["20", "10", "10"]
    assert rows("messages", "sender,receiver", path) == [(0, 1), (0, 0), (1, 0)]
    assert rows("tracks", "rank", path) == [0, 1]


@each_encoding
def test_the_anchor_names_the_other_files_and_holds_the_metadata(tmp_path, encoding):
    archive = Archive(tmp_path, version=(2, 3, 1), **encoding)
    archive.location(2**63 + 5).call(1, 2, b"caf\xe9")
    path = archive.write("run.1")
    (tmp_path / "run.1" / "7.evt").write_bytes(b"a stray file")
    assert rows("sources", "format,version", path) == [("otf2", "2.3.1")]
    notes = {"host": "a host", "creator": "a creator", "description": "a description", "A::KEY": "a value"}
    assert notes.items() <= dict(rows("metadata", "key,value", path)).items()
    assert rows("tracks", "location", tmp_path) == [2**63 + 5]
    assert rows("slices", "name", tmp_path) == ["caf\\xE9"]
