"""Files that are cut, emptied, removed or corrupt: never a crash, and never a silent loss."""

import random

import pytest
from otf2_rows import rows
from support.otf2_archive import COMM_GROUP, COMM_LOCATIONS, DOUBLE, HEADER_SIZE, Archive
from support.tool import diagnostics, run

CHUNK = 1024  # Far smaller than libotf2's, so that small files have several.
CALLS = 150
EVENTS, LOCAL, GLOBAL, ANCHOR = FILES = ["traces/1.evt", "traces/1.def", "traces.def", "traces.otf2"]


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path, chunk=CHUNK)
    archive.region(0, "f")
    archive.attribute(0, "note", 4)
    archive.group(0, COMM_LOCATIONS, [0, 1, 2])
    archive.group(1, COMM_GROUP, [0, 1, 2])
    archive.communicator(0, "world", 1)
    archive.metric_member(0, "power", DOUBLE)
    archive.metric_class(0, 0)
    archive.generator(0, "timer", 1000)
    archive.context(0, "f")
    for number in range(3):
        location = archive.location(number, process=number).map("Region", {5: 0})
        location.clock_offset(0, 1).clock_offset(10**6, 9)
        for tick in range(10, 10 + 10 * CALLS, 10):
            location.enter(tick, 5, attributes=[(0, 4, tick)]).send(tick, 0, 0).metric(tick, 0, (DOUBLE, 0.5))
            location.sample(tick, 0, 0).switch(tick, 0).leave(tick + 5, 5)
    return archive


def refused(path, *words):
    """Every way of reading fails, and says all the words."""
    for command in ["report"], ["table", "slices"], ["table", "events"]:
        message = run(*command, path, "--format", "csv", status=1).stderr
        assert all(word in message for word in words), message


def ticks(path, track, *options):
    return [tick for owner, tick in rows("events", "track,tick", path, *options) if owner == track]


def test_the_sound_archive_has_no_diagnostics(archive):
    path = archive.write()
    assert diagnostics(path, "--salvage") == {}
    assert len(rows("slices", "name", path)) == 3 * CALLS


@pytest.mark.parametrize("size", [0, 1, 17, 18, 23, 500, CHUNK - 1, CHUNK, CHUNK + 5, 3 * CHUNK + 300, -2])
def test_cut_events_keep_what_came_before(archive, tmp_path, size):
    path, file = archive.write(), tmp_path / EVENTS
    whole, data = ticks(path, 1), file.read_bytes()[:size]
    file.write_bytes(data)
    refused(path, EVENTS, "--salvage")
    kept = ticks(path, 1, "--salvage")
    assert kept == whole[: len(kept)]
    assert len(kept) >= sum(count for _, count in archive.locations[1].chunks[: len(data) // CHUNK])
    assert ticks(path, 2, "--salvage") == whole
    assert diagnostics(path, "--salvage") == {"truncated": 1}


@pytest.mark.parametrize("name", [LOCAL, GLOBAL, ANCHOR])
def test_other_files_cut_anywhere_are_refused(archive, tmp_path, name):
    path, file = archive.write(), tmp_path / name
    data = file.read_bytes()
    needed = len(data) - (11 if name == ANCHOR else 1)  # Nothing that is read follows the anchor's trace id.
    for size in [0, needed - 1, *random.Random(1).sample(range(needed), 12)]:
        file.write_bytes(data[:size])
        assert name in run("report", path, status=1).stderr
        done = run("table", "slices", path, "--salvage", "--format", "csv", status=None)
        assert name in done.stderr


def test_removed_events(archive, tmp_path):
    path = archive.write()
    (tmp_path / EVENTS).unlink()
    refused(path, EVENTS, "--salvage")
    assert rows("slices", "track", path, "--salvage") == [0] * CALLS + [2] * CALLS
    assert list(diagnostics(path, "--salvage").values()) == [1]
    assert len(rows("slices", "track", path, "--track", "rank 0")) == CALLS


def test_removed_definitions_cannot_be_salvaged(archive, tmp_path):
    path = archive.write()
    (tmp_path / GLOBAL).unlink()
    refused(path, GLOBAL)
    assert GLOBAL in run("report", path, "--salvage", status=1).stderr


@pytest.mark.parametrize(
    ("offset", "damage"),
    [(0, b"\x09"), (1, b"\x00"), (HEADER_SIZE, b"\x00"), (HEADER_SIZE, b"\x02"), (HEADER_SIZE, b"\x0e" + b"\xff" * 9)],
    ids=["header", "byte order", "end of chunk", "end of file", "length"],
)
def test_salvage_goes_on_after_a_corrupt_chunk(archive, tmp_path, offset, damage):
    path, file = archive.write(), tmp_path / EVENTS
    whole, data = ticks(path, 1), bytearray(file.read_bytes())
    data[CHUNK + offset : CHUNK + offset + len(damage)] = damage
    file.write_bytes(data)
    refused(path, EVENTS, "--salvage")
    (_, first), (_, second), *_ = archive.locations[1].chunks
    assert ticks(path, 1, "--salvage") == whole[:first] + whole[first + second :]
    assert diagnostics(path, "--salvage")["corrupt"] == 1


@pytest.mark.parametrize("order", [(0, 2), (1, 2), (0, 0, 1, 2)], ids=["middle lost", "first lost", "repeated"])
def test_chunks_out_of_sequence_are_noticed(tmp_path, order):
    archive = Archive(tmp_path, chunk=CHUNK)
    location = archive.location(1)
    while len(location.chunks) < 3:
        location.event(1, 22)
    path, file = archive.write(), tmp_path / EVENTS
    data = file.read_bytes()
    file.write_bytes(b"".join(data[index * CHUNK :][:CHUNK] for index in order))
    refused(path, EVENTS)


def test_a_location_lost_from_the_definitions_is_noticed(archive, tmp_path):
    path, file = archive.write(), tmp_path / GLOBAL
    last = archive.encoding.record(14, "liBli", 2, archive.string("thread"), 1, 6 * CALLS, 2)
    file.write_bytes(file.read_bytes().replace(last, last[:3] + b"\1" + last[4:]))  # Now there are two locations 1.
    assert run("table", "slices", path, "--format", "csv", status=None).stderr


def test_clock_offsets_out_of_order_are_corrupt(archive):
    archive.locations[1].clock_offset(10**6, 3)
    path = archive.write()
    refused(path, LOCAL, "clock offset")
    assert diagnostics(path, "--salvage") == {"corrupt": 1}


def test_extreme_clock_offsets_are_refused(archive):
    archive.locations[1].local.clear()
    archive.locations[1].clock_offset(0, -(2**63)).clock_offset(10**9, 2**63 - 1)
    refused(archive.write(), "traces/1.")


@pytest.mark.parametrize(("offset", "value", "word"), [(8, 9, "format"), (28, 2, "SION"), (29, 2, "compression")])
def test_unsupported_archives_say_why(archive, offset, value, word):
    path = archive.write()
    data = bytearray(path.read_bytes())
    data[offset] = value
    path.write_bytes(data)
    refused(path, ANCHOR, word)


@pytest.mark.parametrize("name", FILES)
def test_random_damage_is_refused_or_salvaged_with_a_warning(archive, tmp_path, name):
    path, file = archive.write(), tmp_path / name
    sound, chance = file.read_bytes(), random.Random(name)
    for _ in range(30):
        data = bytearray(sound)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice([0, 2, 5, 255, chance.randrange(256)])
        file.write_bytes(data)
        strict = run("table", "diagnostics", path, "--format", "csv", status=None)
        salvaged = run("table", "diagnostics", path, "--format", "csv", "--salvage", status=None)
        if strict.returncode == 0:
            assert (salvaged.returncode, salvaged.stdout) == (0, strict.stdout)
        else:
            assert strict.returncode == 1 and "traces" in strict.stderr and "traces" in salvaged.stderr
        for command in ["report"], ["table", "events"]:
            assert run(*command, path, "--salvage", "--format", "csv", status=None).returncode in (0, 1)


@pytest.mark.parametrize("seed", range(10))
def test_a_run_of_zeros_loses_no_events_silently(archive, tmp_path, seed):
    path, file = archive.write(), tmp_path / EVENTS
    data = bytearray(file.read_bytes())
    start = random.Random(seed).randrange(len(data) - 200)
    data[start : start + 200] = bytes(200)
    file.write_bytes(data)
    refused(path, EVENTS)
    assert "corrupt" in diagnostics(path, "--salvage")
