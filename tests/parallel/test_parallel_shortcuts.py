"""A report sums calls by path in the reader's loop, and steps over attributes. Slower ways must give the same."""

import random
from collections import Counter

import pytest
from parallel_job import WORLD, Job
from support.otf2_archive import MPI, USER
from support.tool import diagnostics, report, table

RANKS, STEPS = 3, 60
PLAIN, TWIN, AS_MPI = 100, 101, 102  # Three regions with one name.
STRING, LOCATION, REGION = 11, 13, 14


def attributes(chance):
    """Of each size, and references. Attribute 9 and region 999 are not defined."""
    values = [(1, 200), (2, 999), (3, 1 << 30), (4, 1 << 60), (10, 1.5), (STRING, 0), (LOCATION, 100), (REGION, 999)]
    return [(chance.choice([0, 0, 0, 9]), *chance.choice(values)) for _ in range(chance.choice([0, 0, 0, 1, 4]))]


def work(chance, track, now, depth):
    for _ in range(chance.randrange(depth + 1)):
        region = chance.choice(["a", "b", PLAIN, TWIN, AS_MPI])
        track.enter(now, region, attributes=attributes(chance))
        now = work(chance, track, now + chance.choice([0, 3, 20, 70_000]), depth - 1)
        track.leave(now, region)
        now += chance.randrange(3)
    return now


def write(folder, seed, **encoding):
    chance, job = random.Random(seed), Job(folder, RANKS, **encoding)
    job.archive.attribute(0, "any", 4)
    for number, paradigm in (PLAIN, USER), (TWIN, USER), (AS_MPI, MPI):
        job.archive.region(number, "same", paradigm)
    now = 1
    for _ in range(STEPS):
        arrivals = [work(chance, track.enter(now, "step"), now, 4) for track in job.tracks]
        now = max(arrivals) + 5
        for track, arrival in zip(job.tracks, arrivals, strict=True):
            track.enter(arrival, "MPI_Barrier").collective(arrival, now, 0, WORLD).leave(now, "MPI_Barrier")
            track.leave(now, "step")
    for track in job.tracks:
        track.call(now, now + 1, "a").call(now + 1, now + 2, "a")
        for tick in range(now + 2, now + 100):  # The loop stops short of the end of a file, but takes that last exit.
            track.metric(tick, 0)
    job.archive.metric_class(0)
    return job.write()


@pytest.fixture(scope="module", params=range(3))
def paths(request, tmp_path_factory):
    """The same job twice. Big-endian files take the careful path."""
    return [write(tmp_path_factory.mktemp("job"), request.param, big_endian=big) for big in (False, True)]


def test_sums_by_path_are_those_of_the_rows(paths):
    whole = report(paths[0])
    for name in "summary", "profile", "track_profile", "hot_path", "efficiency", "imbalance":
        assert whole[name] == table(name, paths[0])
    selves = Counter()
    for row in table("slices", paths[0]):
        selves[row["name"]] += row["self"]
    assert {row["name"]: row["self"] for row in whole["profile"]} == selves


@pytest.mark.parametrize("options", [[], ["--from", "1ms", "--to", "9ms"], ["--threads", "7"]])
def test_the_loop_logs_the_work_that_the_careful_path_does(paths, options):
    for name in "delays", "critical_profile":
        fast, careful = (table(name, path, *options) for path in paths)
        assert fast == careful
        assert len(fast) > 2


def test_each_missing_definition_in_an_attribute_is_counted(paths):
    assert diagnostics(paths[0]) == diagnostics(paths[1])
    assert diagnostics(paths[0])["missing_definition"] > STEPS


def test_more_open_requests_than_have_slots(tmp_path):
    job, chance, count = Job(tmp_path, 2), random.Random(1), 300
    requests = chance.sample(range(1 << 40), count)
    for tag, request in enumerate(requests):
        job.irecv(0, 10 + tag, request)
    start = 1000
    for tag in chance.sample(range(count), count):
        job.send(1, start + 4, start + 5, 0, tag)
        job.tracks[0].enter(start, "MPI_Wait").complete_receive(start + 6, requests[tag], 1, WORLD, tag, 8)
        job.tracks[0].leave(start + 6, "MPI_Wait")
        start += 10
    path = job.write()
    receives = [row for row in table("transfers", path) if not row["sends"]]
    assert sorted((row["tag"], row["posted"]) for row in receives) == [(tag, 10 + tag) for tag in range(count)]
    assert [row["duration"] for row in table("waits", path)] == [4 * count]
