"""Results and numbering depend on the input alone."""

import hashlib
import random

import pytest
from support.perf_data import PID, USUAL_FIELDS, Event, Field
from support.perf_views import APP, column, in_app, places, samples, started
from support.tool import run, table

SAMPLES = 6000
STEP = 1000


def busy_recording(count, padding=0):
    """Four CPUs' buffers, of many threads and two events, with mappings that change on the way."""
    rng = random.Random(1)
    fields = USUAL_FIELDS | Field.ID | Field.RAW
    recording = started(Event("one", fields, (1,)), Event("two", fields, (2,)))
    for first in range(1, count, 200):
        for time in sorted(range(first * STEP, (first + 200) * STEP, STEP), key=lambda _: rng.randrange(4)):
            callers = [APP + 0x1000 * rng.randrange(1, 4) + 8 for _ in range(rng.randrange(1, 9))]
            values = {"tid": PID + rng.randrange(9), "event": rng.randrange(2), "period": rng.randrange(1, 99)}
            recording.sample(APP + rng.randrange(200), time, callers=callers, raw=bytes(padding), **values)
        recording.mmap(APP + 0x1000, 0x1000, f"/absent/lib{first % 7}", time=first * STEP + 1)
        recording.end_round()
    return recording


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Inputs of 18 MB, which is more than the reader takes in one step."""
    recording = busy_recording(SAMPLES, padding=3000)
    paths = {"plain": recording.write(tmp_path_factory.mktemp("plain"))}
    recording.compress(body_size=60000)
    paths["compressed"] = recording.write(tmp_path_factory.mktemp("compressed"))
    yield paths
    for path in paths.values():
        path.unlink()


@pytest.mark.threaded
@pytest.mark.parametrize("command", ["table samples", "table stacks", "table frames", "report --tree"])
@pytest.mark.parametrize("kind", ["plain", "compressed"])
def test_output_is_the_same_for_any_threads(large, kind, command):
    outputs = [run(*command.split(), large[kind], "--format", "json", "--threads", n).stdout for n in (1, 2, 7)]
    assert len(outputs[0]) > 1000
    assert len({hashlib.sha256(output.encode()).digest() for output in outputs}) == 1


@pytest.mark.threaded
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_stacks_that_are_partly_known(tmp_path, threads):
    """Over many runs, each thread's stack shrinks and grows, into frames that are known and frames that are new."""
    rng = random.Random(2)
    recording = started(Event("one", USUAL_FIELDS | Field.RAW))
    stacks, expected = {}, []
    for time in range(1, 3001):
        tid = PID + rng.choice([0, 1, 16])
        kept = stacks.get(tid, [])[: rng.randrange(9)]
        stack = stacks[tid] = kept + [8 * rng.randrange(1, 3 + time // 1000) for _ in range(rng.randrange(1, 4))]
        leaf, *callers = reversed(stack)
        recording.sample(APP + leaf, time, tid=tid, callers=[APP + at + 1 for at in callers], raw=bytes(2004))
        expected.append(in_app(leaf, *callers))
    rows = samples(recording.write(tmp_path), "--threads", threads)
    assert [places(row) for row in rows] == expected
    assert len({row["stack"] for row in rows}) == len({tuple(stack) for stack in expected})


@pytest.mark.threaded
@pytest.mark.parametrize("kind", ["plain", "compressed"])
def test_samples_come_in_time_order(large, kind):
    assert column("time", large[kind], "--threads", 3) == list(range(STEP, (SAMPLES + 1) * STEP, STEP))


@pytest.mark.parametrize(
    ("options", "keeps"),
    [
        (["--event", "two"], lambda row, tid: row["event"] == "two"),
        (["--track", PID + 3], lambda row, tid: tid == PID + 3),
        (["--from", "100.5us", "--to", "300.5us"], lambda row, tid: 100_500 < row["time"] - STEP < 300_500),
    ],
    ids=["event", "track", "window"],
)
def test_filters_do_not_change_numbers(tmp_path, options, keeps):
    path = busy_recording(400).write(tmp_path)
    tids = {row["track"]: row["tid"] for row in table("tracks", path)}
    expected = [row for row in table("samples", path) if keeps(row, tids[row["track"]])]
    assert expected and table("samples", path, *options) == expected
    for name in ("stacks", "frames"):
        assert table(name, path, *options) == table(name, path)


def test_columns_do_not_change_numbers(tmp_path):
    path = busy_recording(400).write(tmp_path)
    assert column("stack", path, "--columns", "stack") == column("stack", path)
    assert column("track", path, "--columns", "track") == column("track", path)
