"""Finding symbols in what --symbols names, and the index that is kept of a large file."""

import functools
import operator
import os
import random
import shutil
import struct
import tarfile
import zipfile

import pytest
from support.breakpad import DEBUG_ID, debug_id, files_under, member, name_at, sym, write_folder, write_zip
from support.elf import build, command
from support.tool import needs, run

pytestmark = needs("cc", "readelf")

OTHER_ID = "1" * 33
RIGHT, WRONG = sym("PUBLIC 5000 0 right\n"), sym("PUBLIC 5000 0 wrong\n", module_id=OTHER_ID)
PADDING = "".join(f"FUNC {0x10000 + 16 * i:x} 10 0 {'padding' * 40}{i}\n" for i in range(4000))
STORES = {
    "folder": write_folder,
    "zip": write_zip,
    "stored zip": functools.partial(write_zip, method=zipfile.ZIP_STORED),
}


def named(library, *stores):
    return name_at(library.path, library.address, *(word for store in stores for word in ("--symbols", store)))


@pytest.mark.parametrize("kind", STORES)
@pytest.mark.parametrize("name", [member(), member(module_id=DEBUG_ID.lower()), "libdemo.so.sym"])
def test_the_build_is_chosen_by_its_id(library, tmp_path, kind, name):
    store = STORES[kind](tmp_path / "store", {member(module_id=OTHER_ID): WRONG, name: RIGHT})
    assert named(library, store) == ("right", "")


@pytest.mark.parametrize("name", [f"top/{member()}", f"./{member()}", member().replace("/", "\\")])
def test_zips_as_people_make_them(library, tmp_path, name):
    assert named(library, write_zip(tmp_path / "s.zip", {name: RIGHT})) == ("right", "")


def test_a_single_file_is_matched_by_its_id(library, tmp_path):
    write_folder(tmp_path, {"any.sym": RIGHT.replace(b"libdemo", b"renamed"), "wrong.sym": WRONG})
    assert named(library, tmp_path / "wrong.sym", tmp_path / "any.sym") == ("right", "")


@pytest.mark.parametrize("kind", ["folder", "zip"])
@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"other.sym": RIGHT}, "not in "),
        ({member(module_id=OTHER_ID): WRONG}, f"has only another build, {OTHER_ID}"),
        ({member(): WRONG}, f"is of another build, {OTHER_ID}"),
        ({member(): b"<html>"}, "is a web page"),
    ],
)
def test_a_wrong_file_is_never_used_and_the_cause_is_told(library, tmp_path, kind, members, cause):
    store = STORES[kind](tmp_path / "store", members)
    name, warnings = named(library, store)
    assert name is None and cause in warnings and member() in warnings
    assert named(library, store, write_folder(tmp_path / "next", {member(): RIGHT})) == ("right", "")


def test_a_store_of_no_use_is_an_error(library, tmp_path):
    write_folder(
        tmp_path, {"notes.txt": b"hello\n", "cut.zip": write_zip(tmp_path / "z", {"a": b""}).read_bytes()[:-9]}
    )
    with tarfile.open(tmp_path / "s.tgz", "w:gz") as archive:
        archive.add(tmp_path / "notes.txt")
    causes = {"none": "no such file", "notes.txt": "a folder or a zip", "cut.zip": "stops before", "s.tgz": "unpack it"}
    for name, cause in causes.items():
        assert cause in run("symbolize", library.path, "0", "--symbols", tmp_path / name, status=1).stderr


def test_zip64_and_a_comment(library, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 8)
    with zipfile.ZipFile(tmp_path / "s.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("first", b"x" * 100)
        archive.writestr(member(), RIGHT)
        archive.comment = b"symbols"
    assert b"PK\6\6" in (tmp_path / "s.zip").read_bytes()
    assert named(library, tmp_path / "s.zip") == ("right", "")


@pytest.mark.parametrize("kind", ["zip", "stored zip"])
def test_damage_to_a_member_costs_only_that_member(library, tmp_path, kind):
    path = STORES[kind](tmp_path / "s.zip", {"other.sym": WRONG, member(): RIGHT})
    whole = path.read_bytes()
    for name, expected in (("other.sym", "right"), (member(), None)):
        data = bytearray(whole)
        data[whole.index(name.encode()) + len(name) + 40] ^= 1
        path.write_bytes(data)
        found, warnings = named(library, path)
        assert found == expected and ("is damaged" in warnings) == (not expected)


def test_a_damaged_zip_never_gives_a_wrong_name(library, tmp_path):
    whole, rng = write_zip(tmp_path / "s.zip", {member(): RIGHT}).read_bytes(), random.Random(1)
    for offset in rng.sample(range(len(whole)), 30):
        (tmp_path / "s.zip").write_bytes(whole[:offset] + b"\xff" + whole[offset + 1 :])
        done = run("symbolize", library.path, "5000", "--symbols", tmp_path / "s.zip", status=None)
        assert " right " in done.stdout or "s.zip" in done.stderr


def test_a_member_packed_another_way_says_what_to_do(library, tmp_path):
    assert "unpack the zip first" in named(library, write_zip(tmp_path / "z", {member(): RIGHT}, zipfile.ZIP_BZIP2))[1]


def test_addresses_count_from_the_first_segment_and_short_ids_are_padded(tmp_path):
    program = build(
        tmp_path / "fixed", "void _start(void) {}", "-nostdlib", "-no-pie", "-Wl,--build-id=0x0102030405060708"
    )
    module_id = "0403020106050807" + "0" * 17
    assert debug_id(program.build_id) == module_id
    text = sym(f"FUNC {program.symbols['_start'] - 0x400000:x} 1 0 begin\n", "fixed", module_id)
    store = write_folder(tmp_path / "store", {member("fixed", module_id): text})
    assert name_at(program.path, program.symbols["_start"], "--symbols", store) == ("begin", "")


@needs("objcopy")
def test_a_file_without_a_build_id_goes_by_its_code(tmp_path):
    source = '__asm__(".text; .rept 700; .quad 0x123456789 * (. - .text); .byte 1; .endr");'
    path = build(tmp_path / "plain.so", source, "-shared", "-nostdlib", "-s", "-Wl,--build-id=none").path
    command("objcopy", "-O", "binary", "-j", ".text", path, tmp_path / "code")
    code = (tmp_path / "code").read_bytes()
    module_id = debug_id(bytes(functools.reduce(operator.xor, code[i:4096:16]) for i in range(16)))
    store = write_folder(tmp_path / "store", {member("plain.so", module_id): sym("PUBLIC 0 0 f\n", "x", module_id)})
    assert name_at(path, 0x1000, "--symbols", store) == ("f", "")


@pytest.mark.parametrize("kind", STORES)
def test_a_large_file_is_indexed_once_and_nothing_else_is_kept(library, tmp_path, cache, monkeypatch, kind):
    monkeypatch.setenv("TMPDIR", str(write_folder(tmp_path / "tmp", {})))
    store = STORES[kind](tmp_path / "store", {member(): RIGHT + PADDING.encode() + b"bad\tline\n"})
    assert named(library, store)[0] == "right"
    (index,) = files_under(cache)
    os.utime(cache / index, (1e9, 1e9))
    name, warnings = name_at(library.path, 0x10000 + 16 * 3999, "--symbols", store)
    assert name.endswith("padding3999") and "first line 4003" in warnings
    assert (cache / index).stat().st_mtime == 1e9
    assert (files_under(cache), files_under(tmp_path / "tmp")) == ([index], [])


def test_a_very_large_member_is_unpacked_once_and_its_copy_is_checked(library, tmp_path, cache):
    def write(text):
        with zipfile.ZipFile(tmp_path / "s.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as store:
            store.writestr(member(), text + (b"STACK " + b"x" * 1017 + b"\n") * (32 << 10))
        return tmp_path / "s.zip"

    store = write(RIGHT)
    assert named(library, store) == ("right", "")
    (copy,) = (cache / "unpacked-symbols").iterdir()
    os.utime(copy, (1e9, 1e9))
    assert (named(library, store), copy.stat().st_mtime) == (("right", ""), 1e9)
    with copy.open("r+b") as damaged:
        damaged.write(RIGHT.replace(b"right", b"wrong"))
    assert named(library, store) == ("right", "")
    assert named(library, write(RIGHT.replace(b"right", b"newer"))) == ("newer", "")
    assert list(copy.parent.iterdir()) == [copy]


def test_a_stale_or_damaged_index_is_made_again(library, tmp_path, cache):
    store = write_folder(tmp_path / "store", {member(): RIGHT + PADDING.encode()})
    named(library, store)
    index = cache / files_under(cache)[0]
    whole = index.read_bytes()
    assert struct.unpack_from("<8sQ", whole) == (b"PFLSYMIX", 2)
    flipped = [whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :] for at in (8, 32, 39, 64, len(whole) - 16)]
    for damaged in (b"", whole[:-1], *flipped):
        index.write_bytes(damaged)
        assert named(library, store) == ("right", "")
        assert index.read_bytes() == whole

    before = (store / member()).stat()
    (store / member()).write_bytes(sym(PADDING + "PUBLIC 5000 0 newer\n"))
    os.utime(store / member(), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert named(library, store) == ("newer", "")


def test_old_indexes_go_when_a_new_one_comes(library, tmp_path, cache):
    folder = write_folder(cache / "symbol-indexes", {"old": b"", "young": b""})
    os.utime(folder / "old", (1e9, 1e9))
    named(library, write_folder(tmp_path / "store", {member(): RIGHT + PADDING.encode()}))
    assert len(files_under(folder)) == 2 and not (folder / "old").exists()


def test_the_cache_is_under_home_by_default_and_may_be_unwritable(library, tmp_path, monkeypatch):
    store = write_folder(tmp_path / "store", {member(): RIGHT + PADDING.encode()})
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    named(library, store)
    assert len(files_under(tmp_path / ".cache" / "perfloom")) == 1
    shutil.rmtree(tmp_path / ".cache")
    (tmp_path / ".cache").write_text("not a folder")
    assert named(library, store) == ("right", "")
