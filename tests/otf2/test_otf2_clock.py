"""From raw timestamps to corrected ticks, and from those to nanoseconds."""

import random
from itertools import pairwise

import pytest
from otf2_rows import objects, printed_events, rows
from support.otf2_archive import Archive
from support.tool import diagnostics, needs


def corrected(offsets, tick):
    intervals = list(pairwise(offsets))
    (t0, o0), (t1, o1) = next((one for one in intervals if tick <= one[1][0]), intervals[-1])
    return tick + o0 + round(float(o1 - o0) / float(t1 - t0) * float(tick - t0))


def drifting(folder, seed):
    """An archive with a call at each of many ticks: around, on and between its offsets. Also the corrected ticks."""
    chance = random.Random(seed)
    base = chance.choice([2**47, 2**53 + 1, 2**63 + 12345])
    span = chance.choice([10**5, 10**9, 10**13])
    times = [base + span * step + chance.randrange(span // 2) for step in range(chance.randint(2, 6))]
    offsets = [(time, chance.randint(-span // 10, span // 10)) for time in times]
    ticks = [time + step for time in times for step in (-1, 0, 1)]
    ticks = sorted(ticks + [chance.randrange(base - span, base + 8 * span) for _ in range(400)])
    archive = Archive(folder, offset=base - 4 * span, big_endian=seed % 4 == 3)
    location = archive.location()
    for offset in offsets:
        location.clock_offset(*offset)
    for tick in ticks:
        location.call(tick, tick, "f")
    return archive.write(), base - 4 * span, [corrected(offsets, tick) for tick in ticks]


@pytest.mark.parametrize("seed", range(20))
def test_clock_offsets_are_exact_to_the_tick(tmp_path, seed):
    path, origin, expected = drifting(tmp_path, seed)
    assert rows("events", "tick", path, "--event", "ENTER") == expected
    assert rows("slices", "start", path) == [tick - origin for tick in expected]


@needs("otf2-print")
@pytest.mark.parametrize("seed", range(5))
def test_libotf2_corrects_alike(tmp_path, seed):
    path, _, _ = drifting(tmp_path, seed)
    assert rows("events", "tick", path) == [tick for _, _, tick, _ in printed_events(path)]


def test_half_a_tick_of_correction_rounds_to_even(tmp_path):
    archive = Archive(tmp_path)
    location = archive.location().clock_offset(100, 0).clock_offset(110, 5)
    for tick in 97, 99, 101, 103, 105:
        location.event(tick, 22)
    assert rows("events", "tick", archive.write()) == [95, 99, 101, 105, 107]


def test_one_offset_alone_is_ignored(tmp_path):
    archive = Archive(tmp_path)
    archive.location(0).clock_offset(10, 500).event(20, 22)
    archive.location(1).clock_offset(10, 500).clock_offset(30, 500).event(20, 22)
    assert rows("events", "tick", archive.write()) == [20, 520]


def test_the_end_of_a_buffer_flush_is_corrected_too(tmp_path):
    archive = Archive(tmp_path)
    archive.location().clock_offset(0, 0).clock_offset(100, 10).clock_offset(200, 110).event(50, 10, "Q", 150)
    path = archive.write()
    assert rows("events", "tick", path) == [55]
    assert objects("events", "fields", path) == [{"stop_tick": 210}]


@pytest.mark.parametrize("resolution", [1, 3, 10**6, 10**9, 2 * 10**9, 2_593_906_001, 6 * 10**9, 10**12, 2**63 + 1])
def test_ticks_become_the_nearest_nanosecond(tmp_path, resolution):
    chance, origin = random.Random(resolution), 2**55 + 1
    most = min(resolution * 10**9, 2**62)
    ticks = sorted([*range(20), *(chance.randrange(most) >> chance.randrange(40) for _ in range(300))])
    archive = Archive(tmp_path, resolution, origin)
    location = archive.location()
    for tick in ticks:
        location.call(origin + tick, origin + tick, "f")
    path = archive.write()
    expected = [(2 * tick * 10**9 + resolution) // (2 * resolution) for tick in ticks]
    assert rows("events", "time", path, "--event", "ENTER") == expected
    assert rows("slices", "start", path) == expected


def test_times_before_the_global_offset_are_negative(tmp_path):
    archive = Archive(tmp_path, resolution=1000, offset=100)
    location = archive.location()
    for tick in range(0, 200, 2):
        location.call(tick, tick + 1, "f")
    path = archive.write()
    assert rows("slices", "start,duration", path) == [((tick - 100) * 10**6, 10**6) for tick in range(0, 200, 2)]
    assert diagnostics(path) == {}


def test_the_clock_may_be_defined_last_and_tell_the_date(tmp_path):
    archive = Archive(tmp_path, resolution=None)
    archive.location().call(15, 17, "f")
    archive.define(5, "llll", 1000, 10, 7, 1_700_000_000 * 10**9)
    path = archive.write()
    assert rows("slices", "start,duration", path) == [(5 * 10**6, 2 * 10**6)]
    assert rows("sources", "origin_unix_ns", path) == [1_700_000_000 * 10**9]
