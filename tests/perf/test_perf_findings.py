"""Each reason to doubt a profile is planted in a recording that has none."""

import pytest
from support import elf
from support.perf_data import USUAL_FIELDS, Event, Field, Record, Recording
from support.perf_views import APP, findings
from support.tool import diagnostics, needs, report, run

pytestmark = needs("cc", "readelf", "nm")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = "int work(int x) { return x + 1; } int main(void) { return work(1); }"
    return elf.build(tmp_path_factory.mktemp("findings") / "program", source, "-fPIE", "-pie")


def healthy(program, *events, count=200):
    recording = Recording(*events)
    recording.comm("program")
    program.map_into(recording)
    for time in range(1, count + 1):
        recording.sample(program.address("work"), time, callers=[program.address("main") + 4])
    return recording


def assert_only(path, rule, severity, *words):
    found = findings(path)
    assert {name: row["severity"] for name, row in found.items()} == {rule: severity}
    assert all(word in found[rule]["message"] for word in words), found[rule]["message"]


def test_a_healthy_recording_has_none(tmp_path, program):
    path = healthy(program).write(tmp_path)
    assert findings(path) == {}
    assert run("report", path).stderr == ""
    assert [(row["name"], row["self"]) for row in report(path)["profile"]] == [("work", 200_000), ("main", 0)]


@pytest.mark.parametrize(("lost", "closing"), [([20, 30], []), ([], [50]), ([20, 30], [10, 40])])
def test_lost_samples_count_once(tmp_path, program, lost, closing):
    recording = healthy(program)
    for count in lost:
        recording.lost(count, time=300)
    for count in closing:
        recording.lost_samples(count)
    path = recording.write(tmp_path)
    assert diagnostics(path) == {"lost_samples": 50}
    assert_only(path, "lost_samples", "warning", "50", "20", "-m")


def test_throttling(tmp_path, program):
    recording = healthy(program)
    recording.add_timed(Record.THROTTLE, recording.words(300, 0, 0), time=300)
    assert_only(recording.write(tmp_path), "throttled", "note", "lower rate")


@pytest.mark.parametrize(("count", "severity"), [(4, "note"), (50, "warning")])
@pytest.mark.parametrize(
    ("depth", "rule", "remedy"), [(126, "truncated_stacks", "max_stack"), (0, "broken_stacks", "frame-pointer")]
)
def test_cut_stacks_matter_by_their_share(tmp_path, program, count, severity, depth, rule, remedy):
    recording = healthy(program)
    for _ in range(count):
        recording.sample(program.address("work"), 300, callers=[program.address("main") + 4] * depth)
    assert_only(recording.write(tmp_path), rule, severity, str(count), remedy)


def test_no_stacks(tmp_path, program):
    recording = healthy(program, Event(fields=USUAL_FIELDS ^ Field.CALLCHAIN))
    assert "-g" in findings(recording.write(tmp_path))["no_stacks"]["message"]


@pytest.mark.parametrize(("count", "severity"), [(4, "note"), (50, "warning")])
def test_a_module_without_symbols(tmp_path, program, count, severity):
    recording = healthy(program)
    recording.mmap(APP, 4096, "/absent/libfoo.so")
    for _ in range(count):
        recording.sample(APP, 300, callers=[program.address("main") + 4])
    path = recording.write(tmp_path)
    assert_only(path, "no_symbols", severity, "libfoo.so", "--symfs")
    assert findings(path)["no_symbols"]["subject"] == "libfoo.so"


def test_a_module_without_samples_is_not_mentioned(tmp_path, program):
    recording = healthy(program)
    recording.mmap(APP, 4096, "/absent/libfoo.so")
    assert findings(recording.write(tmp_path)) == {}


def test_unmapped_code(tmp_path, program):
    recording = healthy(program)
    for _ in range(50):
        recording.sample(APP, 300, callers=[program.address("main") + 4])
    assert_only(recording.write(tmp_path), "unknown_code", "warning", "20")


def test_another_build(tmp_path, program):
    recording = healthy(program)
    recording.build_id(program.path, program.build_id)
    assert findings(recording.write(tmp_path)) == {}
    recording = healthy(program)
    recording.build_id(program.path, b"\xab" * 20)
    assert_only(recording.write(tmp_path), "build_id_mismatch", "warning", "abababab", program.build_id.hex()[:8])


def test_a_killed_recorder(tmp_path, program):
    path = tmp_path / "perf.data"
    path.write_bytes(healthy(program).as_file(killed=True))
    assert_only(path, "unfinished", "warning", "Ctrl-C")


@pytest.mark.parametrize(("count", "rule", "severity"), [(0, "no_samples", "warning"), (9, "few_samples", "note")])
def test_too_few_samples(tmp_path, program, count, rule, severity):
    assert_only(healthy(program, count=count).write(tmp_path), rule, severity)


@pytest.mark.parametrize("replaced", [False, True])
def test_a_file_without_a_build_id_is_checked_by_its_inode(tmp_path, program, replaced):
    recording = Recording()
    recording.mmap(0x10000, 0x10000, str(program.path), inode=program.path.stat().st_ino + replaced)
    for time in range(1, 201):
        recording.sample(0x10000 + program.symbols["work"], time, callers=[0x10004 + program.symbols["main"]])
    assert list(findings(recording.write(tmp_path))) == (["unchecked_names"] if replaced else [])


@pytest.mark.parametrize(("library", "is_missed"), [("libstdc++.so.6", False), ("libsolver.so", True)])
def test_nobody_misses_the_name_of_what_starts_a_thread(tmp_path, program, library, is_missed):
    recording = healthy(program)
    recording.mmap(0x900000, 0x1000, f"/nowhere/{library}")
    for time in range(300, 400):
        recording.sample(program.address("work"), time, callers=[program.address("main") + 4, 0x900010])
    assert ("no_symbols" in findings(recording.write(tmp_path))) == is_missed
