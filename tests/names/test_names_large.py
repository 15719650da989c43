"""Large DWARF: units that are inflated on demand, work on several threads, and the answers in the cache."""

import os
import random
import shutil
import struct

import pytest
from names_programs import (
    CHAINS,
    SOURCE,
    SYMBOLS_ONLY,
    build_app,
    instructions,
    record_marks,
    recorded_marks,
    symbolize,
    symbolized_marks,
)
from support.elf import Elf, command
from support.perf_data import Recording
from support.tool import needs, run

pytestmark = needs("gcc", "objcopy", "objdump")
LARGE = 16 << 20


def enlarged(app, path, *options):
    """A copy whose .debug_info ends with a long unit of types."""
    info = path.with_suffix(".info")
    command("objcopy", "--dump-section", f".debug_info={info}", app.path, path)
    header = struct.pack("<IHBBI", LARGE + 8, 5, 2, 8, 0)
    info.write_bytes(info.read_bytes() + header + random.Random(1).randbytes(LARGE >> 8).rjust(LARGE, b"\0"))
    command("objcopy", "--update-section", f".debug_info={info}", path)
    command("objcopy", *options, path)
    info.unlink()
    return Elf(path)


def unit(number):
    """Its types make it longer than what is always kept of a unit, and lie before and after its code."""
    lines = ["extern volatile int sink;", f"static inline int inner{number}(int x) {{ return x * sink + {number}; }}"]
    for i in range(40):
        members = "".join(f"int member{m}; " for m in range(20))
        lines.append(f"struct type{i} {{ {members}}} value{number}_{i};")
        lines.append(f"int call{number}_{i}(int x) {{ return sink > {i} ? inner{number}(x) : inner{number}(-x) / 3; }}")
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module", params=["-gdwarf-4", "-flto"])
def many_units(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    for number in range(6):
        (folder / f"unit{number}.c").write_text(unit(number))
    return build_app(folder, request.param, "-rdynamic", *(f"unit{number}.c" for number in range(6)))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    return enlarged(build_app(folder), folder / "large", "--compress-debug-sections=zlib")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "perfloom" / "dwarf-answers"


def folded(app, folder, addresses, *options):
    recording = Recording()
    app.map_into(recording)
    for time, address in enumerate(addresses, 1):
        recording.sample(app.base + address, time)
    return run("export", "folded", recording.write(folder), *options).stdout


def test_units_are_inflated_when_they_are_hit(many_units, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    app = enlarged(many_units, tmp_path / "app", "--compress-debug-sections=zlib")
    addresses = instructions(app.path)
    expected = symbolize(many_units.path, addresses, "--threads", "1")
    assert len(addresses) > 2048 and {f"inner{number}" for number in range(6)} <= {c[0][0] for c in expected.values()}
    stacks = folded(many_units, tmp_path, addresses, "--threads", "1")
    for threads in "1", "2", "7":
        assert list(symbolize(app.path, addresses, "--threads", threads).items()) == list(expected.items())
        assert folded(app, tmp_path, addresses, "--threads", threads) == stacks


def test_a_root_that_is_longer_than_the_head_of_its_unit(tmp_path):
    """Without merged strings, the root holds the compiler's options."""
    options = ["-fno-merge-debug-strings", *["-fno-builtin-" + "x" * 100] * 100]
    app = build_app(tmp_path, *options, source=SOURCE + unit(0))
    assert symbolized_marks(enlarged(app, tmp_path / "large", "--compress-debug-sections=zlib")) == CHAINS


@pytest.mark.parametrize("place", [100, -2000, -1])
def test_damage_anywhere_in_the_compressed_entries_is_found(large, tmp_path, cache, place):
    (row,) = (
        line.split("]")[1].split()
        for line in command("readelf", "-SW", large.path).splitlines()
        if ".debug_info" in line
    )
    start, size = int(row[3], 16), int(row[4], 16)
    image = bytearray(large.path.read_bytes())
    image[start + place % size] ^= 0x10
    (tmp_path / "app").write_bytes(image)
    assert symbolized_marks(Elf(tmp_path / "app")) == SYMBOLS_ONLY
    assert "its DWARF is damaged" in run("symbolize", tmp_path / "app", "0").stderr
    assert not cache.exists()


def written(file):
    status = file.stat()
    return status.st_ino, status.st_mtime_ns


def test_answers_are_kept_by_build_id_and_added_to(large, cache, tmp_path):
    first, second = (large.symbols[mark] for mark in ("in_innermost", "in_middle"))
    kept = cache / large.build_id.hex()
    assert symbolize(large.path, [first]) == {first: CHAINS["in_innermost"]}
    assert b"innermost" in kept.read_bytes()
    assert symbolize(large.path, [second]) == {second: CHAINS["in_middle"]}
    os.utime(kept, ns=(1, 1))
    before = written(kept)
    assert symbolize(large.path, [first, second]) == {first: CHAINS["in_innermost"], second: CHAINS["in_middle"]}
    assert written(kept) == before


def test_answers_without_lines_do_not_stand_for_those_with(large, cache, tmp_path):
    path = record_marks(large, tmp_path)
    stacks = run("export", "folded", path).stdout
    assert b"inner.h" not in (cache / large.build_id.hex()).read_bytes()
    assert recorded_marks(path) == recorded_marks(path) == CHAINS
    assert run("export", "folded", path).stdout == stacks


def test_a_small_file_is_not_cached(tmp_path, cache):
    assert symbolized_marks(build_app(tmp_path)) == CHAINS
    assert not cache.exists()


def test_damaged_answers_are_made_again(large, cache):
    assert symbolized_marks(large) == CHAINS
    kept = cache / large.build_id.hex()
    whole, choices = kept.read_bytes(), random.Random(5)
    flips = [*range(0, 40, 8), *choices.sample(range(len(whole)), 8), whole.index(b"innermost")]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in flips]
    for damaged in [b"", whole[:20], whole[:-1], whole + b"\0", *flipped]:
        kept.write_bytes(damaged)
        assert symbolized_marks(large) == CHAINS
        assert kept.read_bytes() == whole


def test_a_better_debug_file_of_the_same_build_is_read(large, tmp_path):
    app = Elf(shutil.copy(large.path, tmp_path / "app"))
    command("objcopy", "--remove-section=.debug_line", app.path)
    assert symbolized_marks(app)["in_main"] == [("main", None, None)]
    shutil.copy(large.path, app.path)
    assert symbolized_marks(app) == CHAINS


def test_the_oldest_answers_make_room(large, cache):
    cache.mkdir(parents=True)
    for age, name in enumerate(["recent", "old"]):
        with open(cache / name, "wb") as file:
            file.truncate(300 << 20)
        os.utime(cache / name, (1000 - age, 1000 - age))
    assert symbolized_marks(large) == CHAINS
    assert {file.name for file in cache.iterdir()} == {"recent", large.build_id.hex()}


def test_a_cache_that_cannot_be_written_costs_nothing(large, cache):
    cache.parent.mkdir(parents=True)
    cache.write_text("in the way")
    assert symbolized_marks(large) == CHAINS
    assert run("symbolize", large.path, hex(large.symbols["in_main"])).stderr == ""
