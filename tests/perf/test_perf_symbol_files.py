"""Finding the right file for a mapping: build ids, split debug files and --symfs."""

import os
import shutil

import pytest
from support import elf
from support.perf_data import Recording
from support.perf_views import samples
from support.tool import needs, table

pytestmark = needs("cc", "readelf", "nm", "objcopy", "strip")

SOURCE = "static int %s(int x) { return x * 3; } int outer(int x) { return %s(x); }"


def library(path, *options, name="inner"):
    return elf.build(path, SOURCE % (name, name), "-fPIC", "-shared", "-nostdlib", "-g", *options)


@pytest.fixture
def lib(tmp_path):
    return library(tmp_path / "lib.so")


def put(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.move(source, target)


def by_id(file):
    return f".build-id/{file.build_id.hex()[:2]}/{file.build_id.hex()[2:]}"


def split(file, link=True):
    debug = file.path.with_name("names.dbg")
    elf.command("objcopy", "--only-keep-debug", file.path, debug)
    elf.command("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug}"] if link else []), file.path)
    return debug


def look_up(tmp_path, file, *options, recording=None, **mapping):
    """The name that a sample in the static function gets, and the state of its binary."""
    recording = recording or Recording()
    file.map_into(recording, **mapping)
    recording.sample(file.address("inner"), 1)
    arguments = [recording.write(tmp_path), "--no-inline", *options]
    [sample], [binary] = samples(*arguments), table("binaries", *arguments)
    return sample["frames"][0]["function"], binary["symbols"]


FOUND, STRIPPED = ("inner", "full"), (None, "stripped")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debuglink(tmp_path, folder, build_id):
    lib = library(tmp_path / "lib.so", f"-Wl,--build-id={build_id}")
    put(split(lib), tmp_path / folder / "names.dbg")
    assert look_up(tmp_path, lib) == FOUND


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_another_builds_debug_file_is_refused(tmp_path, build_id):
    lib = library(tmp_path / "lib.so", f"-Wl,--build-id={build_id}")
    split(lib)
    split(library(tmp_path / "other.so", f"-Wl,--build-id={build_id}", name="wrong"))
    assert look_up(tmp_path, lib) == STRIPPED


@pytest.mark.parametrize("linker", ["bfd", pytest.param("lld", marks=needs("ld.lld"))])
def test_debug_file_by_build_id(tmp_path, linker):
    lib, root = library(tmp_path / "lib.so", f"-fuse-ld={linker}"), tmp_path / "root"
    put(split(lib, link=False), root / "usr/lib/debug" / f"{by_id(lib)}.debug")
    assert look_up(tmp_path, lib) == STRIPPED
    assert look_up(tmp_path, lib, "--symfs", root, build_id=lib.build_id) == FOUND


def test_debuglink_under_the_debug_root(tmp_path, lib):
    root = tmp_path / "root"
    put(split(lib), root / "usr/lib/debug/opt/names.dbg")
    put(lib.path, root / "opt/lib.so")
    assert look_up(tmp_path, lib, "--symfs", root, path="/opt/lib.so") == FOUND


@pytest.mark.parametrize("place", ["absent/lib.so", "lib.so"])
def test_symfs(tmp_path, lib, place):
    put(lib.path, tmp_path / "root" / place)
    assert look_up(tmp_path, lib, path="/absent/lib.so") == (None, "missing")
    assert look_up(tmp_path, lib, "--symfs", tmp_path / "root", path="/absent/lib.so") == FOUND


def test_symfs_does_not_fall_back_on_an_unproven_file(tmp_path, lib):
    (tmp_path / "root").mkdir()
    assert look_up(tmp_path, lib, "--symfs", tmp_path / "root") == (None, "missing")


def test_perfs_cache_has_the_build_that_was_replaced(tmp_path, lib, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    put(lib.path, tmp_path / ".debug" / by_id(lib) / "elf")
    library(lib.path, name="wrong")
    assert look_up(tmp_path, lib, build_id=lib.build_id) == FOUND


@pytest.mark.parametrize("style", ["sha1", "md5"])
@pytest.mark.parametrize("stored", ["in the mapping", "with a size", "padded"])
def test_build_ids_are_checked(tmp_path, style, stored):
    lib = library(tmp_path / "lib.so", f"-Wl,--build-id={style}")
    other = lib.build_id[:-1] + bytes([lib.build_id[-1] ^ 1])
    for build_id, expected in ((lib.build_id, FOUND), (other, (None, "mismatch"))):
        recording = Recording()
        if stored == "in the mapping":
            assert look_up(tmp_path, lib, build_id=build_id) == expected
        else:
            recording.build_id(lib.path, build_id, sized=stored == "with a size")
            assert look_up(tmp_path, lib, recording=recording) == expected


def test_two_builds_at_one_path(tmp_path, lib):
    recording = Recording()
    for time, build_id in ((1, b"x" * 20), (3, lib.build_id)):
        lib.map_into(recording, build_id=build_id, time=time)
        recording.sample(lib.address("inner"), time + 1)
    assert [row["frames"][0]["function"] for row in samples(recording.write(tmp_path))] == [None, "inner"]


def test_a_deleted_file_is_found_again_by_its_build_id(tmp_path, lib):
    assert look_up(tmp_path, lib, path=f"{lib.path} (deleted)", build_id=lib.build_id) == FOUND


@pytest.mark.parametrize("damage", ["empty", "text", "cut", "folder", "fifo"])
def test_a_file_that_cannot_be_read_costs_only_its_names(tmp_path, lib, damage):
    whole = lib.path.read_bytes()
    lib.path.unlink()
    if damage in ("folder", "fifo"):
        (os.mkdir if damage == "folder" else os.mkfifo)(lib.path)
    else:
        lib.path.write_bytes({"empty": b"", "text": b"#!/bin/sh\n", "cut": whole[: len(whole) // 2]}[damage])
    assert look_up(tmp_path, lib) == (None, "unreadable")
