"""A file that is not the one that ran gives no names, and a comparison then claims no cause."""

import array
import fcntl
import json
import os
import shutil
import time

import pytest
from support import elf
from support.perf_data import Feature, Record, Recording, terminated
from support.perf_views import findings
from support.tool import needs, run, table

pytestmark = needs("cc", "readelf", "nm")

BASE = 0x10000
HOUR = 3600
FS_IOC_GETVERSION = 0x80087601


def build(path, function, build_id="none"):
    source = f"int {function}(int x) {{ return x + 1; }} int main(void) {{ return {function}(1); }}"
    return elf.build(path, source, "-fPIE", "-pie", f"-Wl,--build-id={build_id}")


@pytest.fixture
def app(tmp_path):
    return build(tmp_path / "app", "ran")


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    return build(tmp_path_factory.mktemp("other") / "other", "never_ran").path


def generation_of(path):
    answer = array.array("I", [0, 0])
    with open(path, "rb") as file:
        try:
            fcntl.ioctl(file, FS_IOC_GETVERSION, answer)
        except OSError:
            pytest.skip("this file system has no inode generations")
    return answer[0]


def run_of(app, *, host=None, inode=None, generation=0, count=200, into=None, start=0):
    recording = into or Recording()
    recording.features[Feature.HOSTNAME] = recording.string(host or os.uname().nodename)
    file = (8, 1, inode or app.path.stat().st_ino, generation, 5, 2)
    body = recording.pack("iiQQQIIQQII", 100, 100, BASE, 0x10000, 0, *file) + terminated(app.path)
    recording.add_timed(Record.MMAP2, body, 2, time=start + 1)
    for moment in range(start + 2, start + 2 + count):
        recording.sample(BASE + app.symbols["ran"], moment, callers=[BASE + 4 + app.symbols["main"]])
    return recording


def saved(recording, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(recording.as_file())
    return outlived(path)


def outlived(path):
    """Returns once the file system's clock has moved on, so that what follows is later."""
    probe = path.with_suffix(".clock")
    probe.touch()
    while probe.stat().st_mtime_ns <= path.stat().st_mtime_ns:
        probe.touch()
    probe.unlink()
    return path


def names(*arguments):
    return {row["name"] for row in table("profile", *arguments) if "+0x" not in row["name"]}


def assert_refused(path):
    assert names(path) == set()
    assert findings(path)["build_id_mismatch"]["severity"] == "warning"


def test_an_unchanged_file_keeps_its_names_when_perf_links_it_into_its_cache(tmp_path, app):
    path = saved(run_of(app), tmp_path / "perf.data")
    os.link(app.path, tmp_path / "cached")
    assert (names(path), findings(path)) == ({"ran", "main"}, {})


@pytest.mark.parametrize("copy", [shutil.copyfile, shutil.copy2])
@pytest.mark.parametrize("host", [None, "a-node-with-the-same-file-system"])
def test_a_file_that_is_overwritten_in_place_gives_no_names(tmp_path, app, other, copy, host):
    path = saved(run_of(app, host=host), tmp_path / "perf.data")
    copy(other, app.path)
    assert_refused(path)


@pytest.mark.parametrize("packing", ["gztar", "zip"])
def test_an_archive_tells_when_its_recording_was_whole(tmp_path, app, other, packing):
    saved(run_of(app), tmp_path / "run" / "perf.data")
    archive = outlived(tmp_path / shutil.make_archive(str(tmp_path / "packed"), packing, tmp_path, "run"))
    assert "ran" in names(archive)
    shutil.copyfile(other, app.path)
    assert_refused(archive)


def test_an_inode_in_a_later_use_gives_no_names(tmp_path, app):
    generation = generation_of(app.path)
    assert "ran" in names(saved(run_of(app, generation=generation), tmp_path / "same.data"))
    assert_refused(saved(run_of(app, generation=generation ^ 4), tmp_path / "perf.data"))


def test_the_wall_clock_tells_when_the_recording_was_copied_later(tmp_path, app):
    for name, age in ("early", HOUR), ("late", 0):
        recording = run_of(app)
        recording.features[Feature.CLOCK_DATA] = recording.pack("IIQQ", 1, 1, time.time_ns() - age * 10**9, 0)
        saved(recording, tmp_path / f"{name}.data")
    assert_refused(tmp_path / "early.data")
    assert "ran" in names(tmp_path / "late.data")


def test_copies_still_give_names(tmp_path, app, other):
    home = saved(run_of(app), tmp_path / "home.data")
    moved = saved(run_of(app, host="elsewhere", inode=1), tmp_path / "moved.data")
    (tmp_path / "kept").mkdir()
    shutil.copyfile(app.path, tmp_path / "kept" / "app")
    shutil.copyfile(tmp_path / "kept" / "app", app.path)
    assert ("ran" in names(moved), list(findings(moved))) == (True, ["unchecked_names"])
    shutil.copyfile(other, app.path)
    assert names(home, "--symfs", tmp_path / "kept") == {"ran", "main"}


def test_a_build_id_outweighs_inode_and_times(tmp_path):
    app = build(tmp_path / "app", "ran", "0x0123456789abcdef")
    recording = run_of(app, inode=1)
    recording.build_id(app.path, bytes.fromhex("0123456789abcdef"))
    path = saved(recording, tmp_path / "perf.data")
    app.path.touch()
    assert (names(path), findings(path)) == ({"ran", "main"}, {})


def test_of_two_builds_in_one_recording_only_the_last_has_names(tmp_path):
    app = build(tmp_path / "app", "ran", "0x0123456789abcdef")
    generation = generation_of(app.path)
    recording = run_of(app, generation=generation ^ 4, count=300)
    run_of(app, generation=generation, count=100, into=recording, start=1000)
    recording.build_id(app.path, bytes.fromhex("0123456789abcdef"))
    path = saved(recording, tmp_path / "perf.data")
    assert [row["count"] for row in table("profile", path) if row["name"] == "ran"] == [100]
    assert findings(path)["build_id_mismatch"]["share"] == 0.75


def test_a_build_id_that_perf_took_from_a_later_file_vouches_for_nothing(tmp_path):
    path = saved(Recording(), tmp_path / "perf.data")
    if elf.command("stat", "--format=%W", path).strip() == "0":
        pytest.skip("this file system has no times of birth")
    app = build(tmp_path / "app", "ran", "0x0123456789abcdef")
    recording = run_of(app, generation=generation_of(app.path) ^ 4)
    recording.build_id(app.path, bytes.fromhex("0123456789abcdef"))
    assert_refused(saved(recording, path))


def sides(tmp_path, other, rebuilt, files=6):
    """The work doubles. Each side has its own copy of the program, and those of `rebuilt` are overwritten."""
    for side, count in ("baseline", 200), ("candidate", 400):
        (tmp_path / f"{side}-build").mkdir()
        program = build(tmp_path / f"{side}-build" / "app", "ran")
        for number in range(files):
            recording = run_of(program, count=count + number)
            recording.lost(50 * (side in rebuilt), time=5)
            saved(recording, tmp_path / side / f"{number}.data")
        if side in rebuilt:
            shutil.copyfile(other, program.path)
    return tmp_path / "baseline", tmp_path / "candidate"


@pytest.mark.parametrize("files", [1, 6])
@pytest.mark.parametrize("rebuilt", [(), ("baseline",), ("candidate",), ("baseline", "candidate")])
def test_a_comparison_shows_each_doubt_once_a_side_and_claims_no_cause(tmp_path, other, rebuilt, files):
    arguments = ("compare", *sides(tmp_path, other, rebuilt, files))
    tables = json.loads(run(*arguments, "--format", "json").stdout)
    for rule in "build_id_mismatch", "lost_samples":
        messages = [row["message"] for row in tables["findings"] if row["rule"] == rule]
        assert sorted(message.split()[2].rstrip(":") for message in messages) == list(rebuilt)
    significant = [row["name"] for row in tables["causes"] if row["significant"]]
    assert significant == ([] if rebuilt or files == 1 else ["ran"])
    for layout in "text", "markdown":
        page = " ".join(run(*arguments, "--format", layout).stdout.split())
        assert ("accounts for" in page, "lack names" in page) == (not rebuilt, bool(rebuilt))
        assert page.count("was rebuilt") == len(rebuilt)


def test_a_library_without_names_does_not_hide_a_cause_elsewhere(tmp_path, app):
    for side, count in ("baseline", 200), ("candidate", 400):
        for number in range(6):
            recording = run_of(app, count=count + number)
            recording.mmap(0x900000, 0x1000, "/absent/libz.so")
            for moment in range(count // 4 + number):
                recording.sample(0x900010, 1000 + moment, callers=[BASE + 4 + app.symbols["main"]])
            saved(recording, tmp_path / side / f"{number}.data")
    tables = json.loads(run("compare", tmp_path / "baseline", tmp_path / "candidate", "--format", "json").stdout)
    assert [(row["name"], row["share"]) for row in tables["causes"] if row["significant"]] == [("ran", 0.8)]


@pytest.mark.parametrize("stripped", [False, True])
def test_the_profiles_of_a_benchmark_claim_no_cause_against_a_stripped_build(tmp_path, stripped):
    cells = [{"benchmark": "b", "config": "old"}, {"benchmark": "b", "config": "new", "baseline": "old", "gated": True}]
    lines = [{"perfloom_results": 1, "gate": "wall", "metrics": {"wall": {"unit": "ns"}}, "cells": cells}]
    for number in range(1, 11):
        for config, cost in ("old", 1000 + number), ("new", 2000 + 2 * number):
            name = "old+0x1150" if stripped and config == "old" else "parse"
            own = {"benchmark": "b", "config": config, "round": number}
            lines.append(own | {"ok": True, "values": {"wall": cost}})
            lines.append(own | {"profile": {"metric": "cpu-clock", "unit": "ns", "self": [[name, config, cost]]}})
    path = tmp_path / "results.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert [row["name"] for row in table("causes", path) if row["significant"]] == ([] if stripped else ["parse"])
    assert ("no_symbols" in findings(path)) == stripped
