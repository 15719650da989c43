"""The same scenarios through libotf2 and through our writer: the same callbacks, and the same bytes."""

import ctypes
import itertools
import multiprocessing
import random
import re

import pytest
from otf2_both import (
    ANCHOR,
    CHUNK,
    DROPPED,
    EVENTS,
    GLOBAL,
    LOCAL,
    NOWHERE,
    Ours,
    Theirs,
    files_of,
    needs_both,
    otf2_print,
    records,
)
from support.tool import needs, table

pytestmark = [needs_both, needs("otf2-print")]

LOCATIONS = (0, 1, 4, 9)
BITS = dict(enumerate((8, 16, 32, 64, 7, 15, 31, 63, 32, 64), 1)) | dict.fromkeys(range(11, 26), 32)


def both(tmp_path, scenario, **options):
    """Returns our writer, having checked it against theirs."""
    theirs, ours = Theirs(tmp_path / "theirs", **options), Ours(tmp_path / "ours", **options)
    for writer in (theirs, ours):
        scenario(writer)
        writer.close()
    # With writers still open, libotf2 writes the anchor before their files. Ours is always last.
    assert ours.log == sorted(theirs.log, key=lambda call: call[1] == ANCHOR)
    mine, expected = files_of(tmp_path / "ours"), files_of(tmp_path / "theirs")
    assert expected and [name for name in expected if mine[name] != expected[name]] == []
    return ours


def define_locations(archive, counts):
    out = archive.open(GLOBAL)
    archive.define(out, "String", [0, b"name"])
    archive.define(out, "ClockProperties", [10**9, 0, 10**6, NOWHERE])
    archive.define(out, "SystemTreeNode", [0, 0, 0, 2**32 - 1])
    archive.define(out, "LocationGroup", [0, 0, 1, 0, 2**32 - 1])
    archive.define(out, "Region", [0, 0, 0, 0, 1, 1, 0, 0, 0, 0])
    for location, count in counts.items():
        archive.define(out, "Location", [location, 0, 1, count, 0])
    return out


def write_calls(archive, location, count, arguments=0):
    """With `arguments`, a long event between each entry and exit fills chunks quickly."""
    out = archive.open(EVENTS, location)
    for tick in range(count):
        archive.event(out, "Enter", 3 * tick, [0])
        if arguments:
            archive.event(out, "ProgramBegin", 3 * tick + 1, [0, arguments, [0] * arguments])
        archive.event(out, "Leave", 3 * tick + 2, [0])
    return out


def test_four_locations_give_ten_final_flushes_in_the_order_of_closing(tmp_path):
    def scenario(archive):
        events = [write_calls(archive, location, 50) for location in LOCATIONS]
        local = [archive.open(LOCAL, location) for location in LOCATIONS]
        for writer in [define_locations(archive, dict.fromkeys(LOCATIONS, 100)), *local, *events]:
            archive.close_writer(writer)

    assert both(tmp_path, scenario).log == [
        ("pre", GLOBAL, NOWHERE, True, True),
        *(("pre", file, location, True, True) for file in (LOCAL, EVENTS) for location in LOCATIONS),
        ("pre", ANCHOR, NOWHERE, False, True),
    ]
    assert otf2_print("-Werror", tmp_path / "ours/traces.otf2") == otf2_print(tmp_path / "theirs/traces.otf2")


def test_closing_the_archive_closes_its_writers_in_the_same_order(tmp_path):
    def scenario(archive):
        define_locations(archive, dict.fromkeys(LOCATIONS, 2))
        for location in LOCATIONS:
            archive.open(LOCAL, location)
            write_calls(archive, location, 1)

    assert len(both(tmp_path, scenario).log) == 10


def test_a_small_budget_and_a_small_allocator_overflow_alike(tmp_path):
    def scenario(archive):
        write_calls(archive, 2**40, 300, arguments=5000)
        out = define_locations(archive, {2**40: 900})
        for number in range(1, 8):
            archive.define(out, "String", [number, b"x" * 100_000])

    log = both(tmp_path, scenario, chunks=2).log
    assert log[:4] == [("pre", EVENTS, 2**40, True, False), ("post", EVENTS, 2**40)] * 2
    assert ("pre", GLOBAL, NOWHERE, True, False) in log and ("post", GLOBAL, NOWHERE) not in log
    budgeted = Ours(tmp_path / "budgeted", budget=2 * CHUNK + 100)
    scenario(budgeted)
    budgeted.close()
    assert budgeted.log == log and files_of(tmp_path / "budgeted") == files_of(tmp_path / "ours")
    flushes = table("events", tmp_path / "ours", "--event", "BUFFER_FLUSH")
    assert [row["fields"]["stop_tick"] for row in flushes] == [7, 14, 21]


def number(dice, bits):
    return dice.choice([0, 2**bits - 1, dice.getrandbits(bits) >> dice.randrange(bits), dice.getrandbits(bits)])


def invent(dice, parameters):
    """Values for a record's parameters, of every width."""
    values, length = [], dice.choice([0, 1, 3, 24, 25, 26, 49, 50, 200])
    for index, (c_type, kind, name, is_array) in enumerate(parameters):
        bits = 8 * ctypes.sizeof(c_type)
        if name.startswith("numberOf") and any(one[3] for one in parameters[index + 1 : index + 2]):
            values.append(length)
        elif kind == "OTF2_Type":
            values.append([dice.choice([4, 8]) for _ in range(length)] if is_array else dice.choice([4, 8, 10]))
        else:
            values.append([number(dice, bits) for _ in range(length)] if is_array else number(dice, bits))
    return values


def random_events(seed, count):
    dice, tick = random.Random(seed), 0
    names = list(records(EVENTS))
    for index in range(count):
        name = names[index] if index < len(names) else dice.choice(names)
        tick += dice.choice([0, 1, 2**33]) if index > 3 else 0
        keys = dice.sample(range(2**32 - 1), dice.choice([0, 0, 0, 1, 2, 16, 17, 120]))
        attributes = [(key, kind := dice.randint(1, 25), number(dice, BITS[kind])) for key in keys]
        yield name, tick, invent(dice, records(EVENTS)[name]), attributes


def numbers_in(values):
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


@pytest.mark.parametrize("seed", [1, 2])
def test_random_events_are_the_same_bytes_and_both_readers_read_them_back(tmp_path, seed):
    events = list(random_events(seed, 3000))

    def scenario(archive):
        out = archive.open(EVENTS, 0)
        for event in events:
            archive.event(out, *event)
        define_locations(archive, {0: len(events)})

    both(tmp_path, scenario)
    assert (tmp_path / "ours/traces/0.evt").stat().st_size > 2 * CHUNK
    printed = re.findall(r"^([A-Z_0-9]+) +0 +(\d+)", otf2_print(tmp_path / "ours/traces.otf2"), re.M)
    rows = table("events", tmp_path / "ours")
    assert [(row["type"], str(row["tick"])) for row in rows] == printed
    assert len({row["type"] for row in rows}) == 79
    for row, (name, tick, values, attributes) in zip(rows, events, strict=True):
        assert row["tick"] == tick
        assert list(row["attributes"] or {}) == [str(key) for key, _, _ in attributes]
        if name not in ("ProgramBegin", "ParameterString"):  # Strings are given as text.
            written = [values[0], *values[3]] if name == "Metric" else values
            for read, value in zip(numbers_in(row["fields"].values()), written, strict=True):
                assert value in (2**32 - 1, 2**64 - 1) if read is None else read % 2**64 == value


def test_every_definition_is_the_same_bytes(tmp_path):
    def scenario(archive):
        dice = random.Random(5)
        for file in (GLOBAL, LOCAL):
            out = archive.open(file)
            for (name, parameters), _ in itertools.product(records(file).items(), range(5)):
                values = invent(dice, parameters)
                if name == "Location":
                    values[0], values[3] = dice.getrandbits(63), 0
                archive.define(out, name, values)
            archive.define(out, "LocationProperty", [1, 2, 11, 3])
        archive.map_regions(out, None, [number(dice, 32) for _ in range(300)])
        archive.map_regions(archive.open(LOCAL, 1), [3, 70000], [2**31, 0])
        for tick, offset in ((0, -1), (2**63, 2**40)):
            archive.clock_offset(out, ctypes.c_uint64(tick), ctypes.c_int64(offset), ctypes.c_double(0.25))

    assert len(records(GLOBAL)) == 37
    both(tmp_path, scenario)


def test_the_types_of_old_readers_are_filled_in_alike(tmp_path):
    def scenario(archive):
        out = archive.open(GLOBAL)
        for role, paradigm, flags in itertools.product(range(40), range(6), range(4)):
            archive.define(out, "Region", [0, 0, 0, 0, role, paradigm, flags, 0, 0, 0])
            archive.define(out, "Group", [0, 0, role, paradigm, flags, 0, []])

    both(tmp_path, scenario)


def test_an_archive_with_dropped_events_is_readable_and_says_so(tmp_path):
    archive = Ours(tmp_path, budget=CHUNK, flush=lambda file, final: file != EVENTS or not final)
    write_calls(archive, 0, 100, arguments=5000)
    write_calls(archive, 1, 5)
    define_locations(archive, {0: 1, 1: 0})
    archive.close(status=DROPPED)
    kept = len(re.findall("^(ENTER|LEAVE|PROGRAM_BEGIN|BUFFER_FLUSH)", otf2_print(tmp_path / "traces.otf2"), re.M))
    dropped = {row["key"]: row["value"] for row in table("metadata", tmp_path)}["PERFLOOM::DROPPED_RECORDS"]
    flush_events = sum(call[0] == "post" for call in archive.log)
    assert 0 < kept < 300 and flush_events == 2 and kept + int(dropped) == 310 + flush_events
    assert len(table("events", tmp_path)) == kept


def join_and_write(folder, rank):
    archive = Ours(folder, join=True)
    out = archive.open(EVENTS, rank)
    for tick in range(20):  # Two chunks of the size that the primary chose.
        archive.event(out, "ProgramBegin", tick, [0, 3000, [2**31] * 3000])
    archive.close()


def test_four_processes_write_one_archive(tmp_path):
    primary, forking = Ours(tmp_path), multiprocessing.get_context("fork")
    others = [forking.Process(target=join_and_write, args=(tmp_path, rank)) for rank in (1, 2, 3)]
    for other in others:
        other.start()
    write_calls(primary, 0, 10)
    define_locations(primary, dict.fromkeys(range(4), 20))
    for other in others:
        other.join()
    assert [other.exitcode for other in others] == [0, 0, 0]
    primary.close()
    printed = re.findall(r"^[A-Z_]+ +(\d) ", otf2_print("-Werror", tmp_path / "traces.otf2"), re.M)
    assert sorted(printed) == sorted("0123" * 20)
    assert {path.suffix for path in (tmp_path / "traces").iterdir()} == {".evt", ".def"}
