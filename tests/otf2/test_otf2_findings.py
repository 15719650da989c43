"""Faults of the tracer give a result and a warning. Each archive is also read without its fault."""

import pytest
from otf2_rows import rows
from support.otf2_archive import Archive
from support.tool import diagnostics, report, run


def unclosed(archive, location, faulty):
    location.enter(1000, "main").enter(1010, "solve").call(1020, 1030, "f")
    if not faulty:
        location.leave(1030, "solve").leave(1030, "main")


def misnested(archive, location, faulty):
    inner, outer = ("a", "b") if faulty else ("b", "a")
    location.enter(1000, "a").enter(1010, "b").leave(1020, inner).leave(1030, outer)


def unmatched(archive, location, faulty):
    if not faulty:
        location.enter(1000, "f")
    location.leave(1010, "f")


def missing_region(archive, location, faulty):
    location.call(1000, 1010, 77).call(1020, 1030, 77)
    if not faulty:
        archive.region(77, "late")


def missing_string(archive, location, faulty):
    archive.define(15, "iiiBiii", 77, 9999 if faulty else 0, 0, 1, 0, 0, 0)
    location.call(1000, 1010, 77)


def missing_attribute(archive, location, faulty):
    location.enter(1000, "f", attributes=[(77, 1, 0)]).leave(1010, "f")
    if not faulty:
        archive.attribute(77, "note", 1)


def no_clock(archive, location, faulty):
    if faulty:
        del archive.records[0]


def time_going_back(archive, location, faulty):
    location.call(1000, 990 if faulty else 1000, "f")


FAULTS = [
    (unclosed, "unclosed_regions", 2, "solve"),
    (misnested, "misnested_regions", 2, "innermost"),
    (unmatched, "unmatched_leaves", 1, "no entry"),
    (missing_region, "missing_definition", 4, "region 77"),
    (missing_string, "missing_definition", 1, "string 9999"),
    (missing_attribute, "missing_definition", 1, "attribute 77"),
    (no_clock, "no_clock", 1, "1 ns"),
    (time_going_back, "time_reversed", 1, "0.evt"),
]


def write(folder, fault, faulty):
    """Sound events stand on both sides, so that the fault is met at full speed."""
    archive = Archive(folder)
    location = archive.location()
    for tick in range(100):
        location.call(tick, tick + 1, "f")
    fault(archive, location, faulty)
    for tick in range(2000, 2100):
        location.event(tick, 22)
    return archive.write()


@pytest.mark.parametrize(("fault", "kind", "count", "word"), FAULTS)
def test_a_fault_is_a_diagnostic_and_a_finding(tmp_path, fault, kind, count, word):
    path = write(tmp_path, fault, faulty=True)
    assert diagnostics(path) == {kind: count}
    [finding] = report(path)["findings"]
    assert (finding["rule"], finding["severity"]) == (kind, "warning")
    assert word in finding["message"]


@pytest.mark.parametrize("fault", [fault for fault, *_ in FAULTS])
def test_without_the_fault_nothing_is_said(tmp_path, fault):
    path = write(tmp_path, fault, faulty=False)
    assert diagnostics(path) == {}
    assert report(path)["findings"] == []
    assert run("table", "slices", path, "--format", "csv").stderr == ""


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (unclosed, [("f", 1020, 10), ("solve", 1010, 1089), ("main", 1000, 1099)]),
        (misnested, [("b", 1010, 10), ("a", 1000, 30)]),
        (unmatched, []),
        (missing_region, [("<region 77>", 1000, 10), ("<region 77>", 1020, 10)]),
        (missing_string, [("<region 77>", 1000, 10)]),
        (no_clock, []),
        (time_going_back, [("f", 1000, 0)]),
    ],
)
def test_slices_in_spite_of_a_fault(tmp_path, fault, expected):
    path = write(tmp_path, fault, faulty=True)
    assert rows("slices", "name,start,duration", path) == [("f", tick, 1) for tick in range(100)] + expected
    assert "warning" in run("table", "slices", path).stderr


def test_local_definitions_are_missed_only_if_others_have_them(tmp_path):
    archive = Archive(tmp_path)
    for number in range(3):
        archive.location(number).call(1, 2, "f")
    assert diagnostics(archive.write(local_definitions=False)) == {}
    path = archive.write()
    (tmp_path / "traces" / "0.def").unlink()
    assert diagnostics(path) == {"missing_local_definitions": 1}


def test_a_location_without_events_needs_no_files(tmp_path):
    archive = Archive(tmp_path)
    archive.location(0).call(1, 2, "f")
    archive.location(1)
    path = archive.write()
    for extension in "evt", "def":
        (tmp_path / "traces" / f"1.{extension}").unlink()
    assert rows("tracks", "location", path) == [0, 1]
    assert diagnostics(path) == {}
