"""Killed recorders, and cut and corrupt files."""

import json
import random

import pytest
from support.perf_data import USUAL_FIELDS, Event, Field, Record, zstd_packed
from support.perf_views import APP, column, started, with_samples
from support.tool import diagnostics, needs, run

COUNT = 20
ALL_TIMES = list(range(1, COUNT + 1))


def written(tmp_path, data):
    path = tmp_path / "damaged.data"
    path.write_bytes(data)
    return path


def sample_offset(recording, index):
    """Where a sample of `with_samples` starts in the file."""
    return recording.data_offset + sum(map(len, recording.records[: 2 + index]))


def times_in(done):
    return [json.loads(line)["time"] for line in done.stdout.splitlines()]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("torn", "kept"), [(0, COUNT), (1, COUNT - 1), (60, COUNT - 1)])
def test_a_killed_recorders_file_is_read_with_a_warning(tmp_path, order, torn, kept):
    data = with_samples(COUNT, order=order).as_file(killed=True)
    path = written(tmp_path, data[: len(data) - torn])
    done = run("table", "samples", path, "--format", "jsonl")
    assert times_in(done) == ALL_TIMES[:kept]
    assert "warning" in done.stderr
    assert diagnostics(path) == {"unfinished": 1}


def test_a_killed_recorders_compressed_file(tmp_path):
    recording = with_samples(COUNT)
    recording.compress(body_size=50)
    path = written(tmp_path, recording.as_file(killed=True)[:-1])
    assert column("time", path) == ALL_TIMES[:-1]
    assert diagnostics(path) == {"unfinished": 1}


@pytest.mark.parametrize("kind", [Record.COMPRESSED, Record.COMPRESSED2])
def test_the_end_that_perf_keeps_in_its_compressor_is_no_damage(tmp_path, kind):
    def without_last_body(body_size):
        recording = with_samples(1500)
        recording.compress(kind, body_size)
        assert len(recording.records) > 1
        recording.records.pop()
        return recording.write(tmp_path)

    path = without_last_body(65527 if kind == Record.COMPRESSED else 65512)
    times = column("time", path)
    assert len(times) > 800 and times == list(range(1, len(times) + 1))
    assert diagnostics(path) == {"unflushed": 1}
    assert "a compressed record runs past" in run("report", without_last_body(60001), status=1).stderr


def test_a_finished_file_without_records_is_not_unfinished(tmp_path):
    recording = started()
    recording.records = []
    assert diagnostics(recording.write(tmp_path)) == {}


def test_a_torn_pipe_is_read_with_a_warning(tmp_path):
    path = written(tmp_path, with_samples(COUNT).as_pipe()[:-3])
    assert column("time", path) == ALL_TIMES[:-1]
    assert diagnostics(path) == {"truncated": 1}


@needs("zstd")
def test_a_pipe_that_stops_inside_a_zstd_block_says_so(tmp_path):
    recording = with_samples(COUNT)
    recording.compress(body_size=100, codec=zstd_packed)
    recording.records.pop()
    path = recording.write(tmp_path, pipe=True)
    assert column("time", path) == []
    assert diagnostics(path) == {"truncated": 1}


@pytest.mark.parametrize("seed", range(20))
def test_a_cut_file_fails_and_salvage_keeps_every_whole_sample(tmp_path, seed):
    rng = random.Random(seed)
    recording = with_samples(COUNT, order=rng.choice("<>"))
    data = recording.as_file()
    size = rng.randrange(recording.data_offset, len(data))
    path = written(tmp_path, data[:size])
    message = run("table", "samples", path, status=1).stderr
    assert path.name in message and "--salvage" in message
    assert column("time", path, "--salvage") == [n for n in ALL_TIMES if sample_offset(recording, n) <= size]
    assert "truncated" in diagnostics(path, "--salvage")


@pytest.mark.parametrize("size", [8, 15, 16, 71, 103, 104, 200])
def test_a_file_cut_in_its_header_cannot_be_salvaged(tmp_path, size):
    path = written(tmp_path, with_samples(COUNT).as_file()[:size])
    assert path.name in run("table", "samples", path, "--salvage", status=1).stderr


@pytest.mark.parametrize(
    ("at", "layout", "value", "kept"),
    [
        pytest.param(6, "H", 0, ALL_TIMES[:5], id="size 0"),
        pytest.param(6, "H", 7, ALL_TIMES[:5], id="size below a header"),
        pytest.param(6, "H", 60000, ALL_TIMES[:5], id="size past the data"),
        pytest.param(0, "I", 0, ALL_TIMES[:5], id="type 0"),
        pytest.param(40, "Q", 4, ALL_TIMES[:5] + ALL_TIMES[6:], id="chain past its record"),
        pytest.param(40, "Q", 2**61, ALL_TIMES[:5] + ALL_TIMES[6:], id="chain whose size overflows"),
    ],
)
def test_a_corrupt_record_is_located(tmp_path, at, layout, value, kept):
    recording = with_samples(COUNT)
    data, offset, patch = bytearray(recording.as_file()), sample_offset(recording, 5), recording.pack(layout, value)
    data[offset + at : offset + at + len(patch)] = patch
    path = written(tmp_path, data)
    message = run("table", "samples", path, status=1).stderr
    assert path.name in message and str(offset) in message.replace(",", "")
    assert set(column("time", path, "--salvage")) >= set(kept)
    assert diagnostics(path, "--salvage") == {"corrupt": 1}


def test_a_sample_whose_size_swallows_its_neighbours_is_not_silent(tmp_path):
    recording = with_samples(COUNT)
    first, *rest = recording.records[5:10]
    recording.records[5:10] = [recording.record(Record.SAMPLE, first[8:] + b"".join(rest), 2)]
    path = recording.write(tmp_path)
    assert column("time", path, "--salvage") == ALL_TIMES or diagnostics(path, "--salvage")


def test_bad_zstd_data(tmp_path):
    recording = with_samples(COUNT)
    recording.compress()
    recording.add(Record.COMPRESSED, b"\xff" * 40)
    path = recording.write(tmp_path)
    assert "zstd" in run("table", "samples", path, status=1).stderr
    assert column("time", path, "--salvage") == ALL_TIMES
    assert diagnostics(path, "--salvage") == {"corrupt": 1}


def varied_recording(rng):
    fields = USUAL_FIELDS | Field.IDENTIFIER | Field.RAW | Field.BRANCH_STACK | Field.REGS_USER | Field.STACK_USER
    events = [Event(name, fields, (number,), user_registers=7) for number, name in enumerate("ab", 1)]
    recording = started(*events, order=rng.choice("<>"))
    recording.build_id("/absent/app", b"x" * 20)
    for time in range(1, 6):
        recording.fork(200 + time, time=time)
        recording.mmap(APP + time * 4096, 8192, "/absent/lib", time=time, pid=200 + time)
        recording.deferred_chain(time, [APP], time=time)
        recording.lost(1, time=time)
        recording.sample(APP, time, event=time % 2, pid=200 + time, branches=[(1, 2)], registers={0: 1}, stack=bytes(8))
    if rng.random() < 0.3:
        recording.compress(rng.choice([Record.COMPRESSED, Record.COMPRESSED2]), 200)
    return recording.as_pipe() if rng.random() < 0.4 else recording.as_file()


@pytest.mark.parametrize("seed", range(15))
def test_random_damage_gives_a_result_or_an_error(tmp_path, seed):
    rng = random.Random(seed)
    whole = varied_recording(rng)
    for _ in range(6):
        data = bytearray(whole)
        for _ in range(rng.randrange(1, 6)):
            at, size = rng.randrange(8, len(data) - 8), rng.choice([1, 2, 8])
            data[at : at + size] = rng.choice([bytes(size), b"\xff" * size, rng.randbytes(size)])
        path = written(tmp_path, data)
        strict, salvaged = run("report", path, status=None), run("report", path, "--salvage", status=None)
        assert strict.returncode in (0, 1) and salvaged.returncode <= strict.returncode
        if strict.returncode:
            assert path.name in strict.stderr and path.name in salvaged.stderr
        else:
            assert salvaged.stdout == strict.stdout


@pytest.mark.parametrize(
    ("period", "kinds"), [(10**7, {}), (2**40, {"lone_period": 1}), (2**64 - 1, {"absurd_period": 1})]
)
@pytest.mark.parametrize("place", [0, 2])
def test_an_overwritten_period(tmp_path, period, kinds, place):
    recording = started()
    for number in range(3):
        recording.sample(APP, number + 1, callers=[APP + 9], period=period if number == place else 1000)
    assert diagnostics(recording.write(tmp_path)) == kinds
