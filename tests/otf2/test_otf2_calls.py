"""`slices`, `call_paths` and `profile` of random programs, against a plain model."""

import random
from collections import Counter, namedtuple
from types import SimpleNamespace

import pytest
from otf2_rows import rows
from support.otf2_archive import MPI, USER, Archive
from support.tool import diagnostics, run

Call = namedtuple("Call", "track path category start end callees")
COLUMNS = "track,name,category,start,duration,self,depth,recursive"
FIRST = 5000


def add_calls(location, track, regions, chance, steps):
    """Writes a random walk, with other events strewn in. Returns its calls in the order they end."""
    calls, stack, now = [], [], FIRST + track
    while steps > 0 or stack:
        steps -= 1
        if steps > 0 and chance.random() < (0.55 if len(stack) < 6 else 0.3) + (not stack):
            local, name, category = chance.choice(regions)
            location.enter(now, local, attributes=[(0, 4, now)] if chance.random() < 0.05 else ())
            stack.append((local, Call(track, (*(stack[-1][1].path if stack else ()), name), category, now, None, [])))
        elif stack:
            local, call = stack.pop()
            location.leave(now, local)
            calls.append(call._replace(end=now))
            if stack:
                stack[-1][1].callees.append(calls[-1])
        now += chance.choice([0, 1, 7, 1000])
        if chance.random() < 0.1:
            location.event(now, *chance.choice([(22,), (16, "l", 2**64 - 1), (24, "i", 12), (85, "l", 2**60)]))
    return calls


@pytest.fixture(scope="module", params=[(1, {}), (2, {"big_endian": True}), (3, {"long_lengths": True, "chunk": 999})])
def program(request, tmp_path_factory):
    seed, encoding = request.param
    chance = random.Random(seed)
    archive = Archive(tmp_path_factory.mktemp("program"), **encoding)
    archive.attribute(0, "note", 4)
    # Ids of each width, many with the same low bits, and fewer names than ids.
    ids = [0, 1, 255, 256, 65536, 2**24, 2**31, 2**32 - 2, *chance.sample(range(2**25, 2**31), 4 * seed)]
    regions = [(number, f"f{index % 7}", "MPI" if index % 3 else "USER") for index, number in enumerate(ids)]
    for number, name, category in regions:
        archive.region(number, name, MPI if category == "MPI" else USER)
    calls = add_calls(archive.location(2**33), 0, regions, chance, 32_000 if seed == 1 else 3000)
    renumbered = [(index, name, category) for index, (_, name, category) in enumerate(regions)]
    for track in range(1, 4):
        calls += add_calls(archive.location(track).map("Region", ids), track, renumbered, chance, 600)
    path = archive.write()
    assert seed != 1 or (path.parent / "traces" / f"{2**33}.evt").stat().st_size > 300_000
    return SimpleNamespace(path=path, calls=calls)


def slices_of(calls, start=0, end=2**62):
    def length(call):
        return max(0, min(call.end, end) - max(call.start, start))

    for call in calls:
        if call.start < end and (call.end > start or call.start >= start):
            *outer, name = call.path
            own = length(call) - sum(map(length, call.callees))
            yield call.track, name, call.category, max(call.start, start), length(call), own, len(outer), name in outer


def profile_of(slices):
    totals = {}
    for _, name, _, _, duration, own, _, recursive in slices:
        totals.setdefault(name, Counter()).update(count=1, self=own)
        totals[name].update(total_count=int(not recursive), total=0 if recursive else duration)
    return sorted((name, one["count"], one["total_count"], one["self"], one["total"]) for name, one in totals.items())


def profile(*arguments):
    return sorted(rows("profile", "name,count,total_count,self,total", *arguments))


def test_slices(program):
    assert rows("slices", COLUMNS, program.path) == list(slices_of(program.calls))
    assert diagnostics(program.path) == {}


def test_call_paths(program):
    paths = {}
    for track, path, parent, name in rows("call_paths", "track,path,parent,name", program.path):
        assert parent is None or parent < path
        paths[track, path] = (name,) if parent is None else (*paths[track, parent], name)
    assert len(paths) == len({(call.track, call.path) for call in program.calls})
    assert [paths[key] for key in rows("slices", "track,path", program.path)] == [call.path for call in program.calls]


def test_profile(program):
    assert profile(program.path) == profile_of(slices_of(program.calls))


@pytest.mark.parametrize("seed", range(3))
def test_a_window_clips_slices(program, seed):
    chance = random.Random(seed)
    edges = sorted({edge for call in program.calls if call.track == 1 for edge in (call.start, call.end)})
    start, end = (edge + seed // 2 for edge in sorted(chance.sample(edges, 2)))
    window = ("--from", f"{start - FIRST}ns", "--to", f"{end - FIRST}ns")
    expected = list(slices_of(program.calls, start, end))
    assert rows("slices", COLUMNS, program.path, *window) == expected
    assert profile(program.path, *window) == profile_of(expected)


def test_a_window_does_not_renumber_paths(program):
    columns = "track,path,parent,name"
    clipped = rows("call_paths", columns, program.path, "--from", "20us", "--to", "50us")
    assert clipped and set(clipped) <= set(rows("call_paths", columns, program.path))


@pytest.mark.threaded
@pytest.mark.parametrize("command", ["report --tree", "table slices", "table call_paths", "table events"])
def test_output_is_the_same_for_any_number_of_threads(program, command):
    outputs = {run(*command.split(), program.path, "--format", "json", "--threads", n).stdout for n in (1, 2, 7)}
    assert len(outputs) == 1


def test_deep_recursion_counts_once(tmp_path):
    archive = Archive(tmp_path)
    location = archive.location()
    for tick in range(10_000):
        (location.enter if tick < 5000 else location.leave)(tick, "f")
    assert profile(archive.write()) == [("f", 5000, 1, 9999, 9999)]


@pytest.mark.parametrize("columns", ["name,duration,self", "name,self,recursive"])
def test_fewer_columns_have_the_same_values(program, columns):
    places = [COLUMNS.split(",").index(column) for column in columns.split(",")]
    expected = [tuple(row[place] for place in places) for row in slices_of(program.calls)]
    assert rows("slices", columns, program.path) == expected


def test_profile_of_regions_with_small_ids_and_names_of_their_own(tmp_path):
    archive = Archive(tmp_path)
    regions = [(number, f"f{number}", "USER") for number in range(20)]
    for number, name, _ in regions:
        archive.region(number, name)
    calls = add_calls(archive.location(), 0, regions, random.Random(4), 5000)
    assert profile(archive.write()) == profile_of(slices_of(calls))


@pytest.mark.parametrize("names", ["--focus f1", "--ignore f2", "--hide f3", "--focus f1 --hide f[14] --ignore f5"])
def test_filters_of_names_give_the_slices_of_the_careful_path(tmp_path, names):
    found = []
    for big_endian in (False, True):  # Only the careful path reads big-endian files.
        archive = Archive(tmp_path / str(big_endian), big_endian=big_endian)
        regions = [(number, f"f{number}", "USER") for number in range(10)]
        for number, name, _ in regions:
            archive.region(number, name)
        add_calls(archive.location(), 0, regions, random.Random(5), 8000)
        arguments = (archive.write(), *names.split(), "--from", "20us")
        found.append((rows("slices", COLUMNS + ",path,resumed", *arguments), profile(*arguments)))
    assert found[0] == found[1] and len(found[0][0]) > 100
