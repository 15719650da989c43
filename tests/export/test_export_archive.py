"""`export firefox INPUT -o NAME.zip`: a named profile for each recording."""

import io
import os
import struct
import tarfile
import zipfile

import pytest
from support.firefox_json import Profile
from support.perf_data import PID
from support.simpleperf_data import Simpleperf
from support.tool import run

CODE = 0x5000_0000


def recorded(name="work", address=None):
    recording = Simpleperf()
    recording.load("/data/app/libapp.so", [name])
    recording.map(CODE, 0x1000, "[anon:js-executable-memory]")
    recording.map(0x6000_0000, 0x1000, f"/sdcard/jit-{PID}.dump")
    recording.sample(address or recording.addresses[name], 1)
    return recording.as_file()


def packed(tmp_path, files, way="folder"):
    path = tmp_path / f"in.{way}"
    if way == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    elif way == "tgz":
        with tarfile.open(path, "w:gz") as archive:
            for name, data in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    else:
        for name, data in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(data)
    return path


def exported(tmp_path, *arguments, status=0):
    """The leaves of each member in order, and stderr."""
    (tmp_path / "out").mkdir(exist_ok=True)
    path = tmp_path / "out" / "profile_run.zip"
    done = run(
        "export", "firefox", *arguments, "-o", path, status=status, env=os.environ | {"TMPDIR": str(path.parent)}
    )
    assert list(path.parent.iterdir()) == [path]
    with zipfile.ZipFile(path) as archive:
        members = [(name, Profile(archive.read(name))) for name in archive.namelist()]
    return [
        (name, *(sample["stack"][-1]["name"] for sample in profile.samples)) for name, profile in members
    ], done.stderr


@pytest.mark.threaded
@pytest.mark.parametrize("way", ["folder", "tgz", "zip"])
def test_members_are_named_and_ordered(tmp_path, way):
    names = ["b/perf-10.data", "b/perf-9.data", "b/cold start.data", "a/deep/perf-1.data", "a/perf-2.data", "perf.data"]
    files = {name: recorded(name) for name in names} | {"b/notes.txt": b"no recording"}
    assert exported(tmp_path, packed(tmp_path, files, way), "--threads", 3) == (
        [
            ("perf.json", "perf.data"),
            ("a/profile-2.json", "a/perf-2.data"),
            ("a/deep/profile-1.json", "a/deep/perf-1.data"),
            ("b/profile-9.json", "b/perf-9.data"),
            ("b/profile-10.json", "b/perf-10.data"),
            ("b/cold start.json", "b/cold start.data"),
        ],
        "",
    )


@pytest.mark.parametrize("way", ["folder", "tgz", "zip"])
def test_side_files_name_generated_code(tmp_path, way):
    load = struct.pack("<IIQQQQ", PID, PID, CODE, CODE, 16, 0) + b"dumped\0"
    dump = struct.pack("<6IQQ", 0x4A695444, 1, 40, 183, 0, PID, 0, 0) + struct.pack("<IIQ", 0, 16 + len(load), 0) + load
    files = {
        "a/perf-0.data": recorded(address=CODE),
        f"a/jit-{PID}.dump": dump,
        "b/perf-0.data": recorded(address=CODE),
        f"b/perf-{PID}.map": f"{CODE:x} 10 mapped\r\n".encode("utf-8-sig"),
    }
    assert exported(tmp_path, packed(tmp_path, files, way))[0] == [
        ("a/profile-0.json", "dumped"),
        ("b/profile-0.json", "mapped"),
    ]


@pytest.mark.parametrize("bad", [b"", b"adb: error", recorded()[:200]], ids=["empty", "text", "cut"])
def test_a_bad_recording_is_named_and_the_rest_written(tmp_path, bad):
    folder = packed(tmp_path, {"perf-0.data": recorded(), "perf-1.data": bad, "perf-2.data": recorded()})
    members, errors = exported(tmp_path, folder, status=1)
    assert members == [("profile-0.json", "work"), ("profile-2.json", "work")] and "perf-1.data" in errors


def test_nothing_is_written_if_all_are_bad(tmp_path):
    run("export", "firefox", packed(tmp_path, {"perf-0.data": recorded()[:200]}), "-o", tmp_path / "out.zip", status=1)
    assert not (tmp_path / "out.zip").exists()


def test_missing_names_and_samples_only_warn(tmp_path):
    folder = packed(tmp_path, {"perf-0.data": recorded(address=0x7000_9000), "perf-1.data": Simpleperf().as_file()})
    members, errors = exported(tmp_path, folder, "--symbols", tmp_path / "absent.zip")
    assert members == [("profile-0.json", "libapp.so+0x9000"), ("profile-1.json",)]
    assert "absent.zip" in errors and "most of them in libapp.so" in errors and "its profile is empty" in errors


def test_no_name_leads_outside_or_comes_twice(tmp_path):
    names = ["../../perf-0.data", "/etc/perf-1.data", "..\\..\\perf-2.data", "x.data", "x.perf"]
    members, _ = exported(tmp_path, packed(tmp_path, dict.fromkeys(names, recorded()), "tgz"))
    assert [name for name, _ in members] == [
        "profile-0.json",
        "profile-2.json",
        "x.json",
        "x~2.json",
        "etc/profile-1.json",
    ]


def test_a_single_file_and_a_second_run(tmp_path):
    path = packed(tmp_path, {"perf-3.data": recorded()}) / "perf-3.data"
    assert exported(tmp_path, path) == exported(tmp_path, path) == ([("profile-3.json", "work")], "")
