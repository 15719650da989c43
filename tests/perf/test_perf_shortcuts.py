"""The reader's guesses and quick paths give what the plain reading of each record gives."""

import random

import pytest
from support.perf_data import PID, USER, USUAL_FIELDS, Event, Field, Record
from support.perf_views import APP, column, places, samples, started
from support.tool import run, table

pytestmark = pytest.mark.threaded

COUNT = 1200
HYPERVISOR = 2**64 - 32
LIBRARY = 0x7000000


def with_decoys(*events):
    """Five blocks, nearly all of whose bytes are payloads that look like samples of another thread."""
    recording = started(Event("one", USUAL_FIELDS | Field.ID | Field.RAW, (1,)), *events)
    recording.sample(APP, 10**9, tid=PID + 99)
    decoy = recording.records.pop()
    rng = random.Random(3)
    for time in range(1, COUNT + 1):
        decoys = decoy * (1000 // len(decoy)) if time % 400 < 300 else bytes(1000)
        recording.sample(APP + time, time, tid=PID + time // 500, raw=bytes(4) + decoys + bytes(rng.randrange(3) * 8))
        if time % 50 == 0:
            recording.lost(1, time=time)
    return recording


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("pipe", [False, True])
def test_payloads_that_look_like_records(tmp_path, threads, pipe):
    path = with_decoys().write(tmp_path, pipe)
    assert column("time", path, "--threads", threads) == list(range(1, COUNT + 1))
    assert [row["tid"] for row in table("tracks", path, "--threads", threads)] == [PID, PID + 1, PID + 2]
    losses = {row["kind"]: row["count"] for row in table("diagnostics", path, "--threads", threads)}
    assert losses["lost_samples"] == COUNT // 50


@pytest.mark.parametrize("threads", [1, 7])
def test_damage_in_a_later_block_is_found_at_its_place(tmp_path, threads):
    recording = started()
    for time in range(1, 9001):
        recording.sample(APP, time, callers=[APP + 8] * 8)
    recording.records[8000] = recording.record(Record.SAMPLE, bytes(8))
    offset = recording.data_offset + sum(map(len, recording.records[:8000]))
    path = recording.write(tmp_path)
    assert f"byte {offset}" in run("report", path, "--threads", threads, status=1).stderr.replace(",", "")
    assert len(column("time", path, "--salvage", "--threads", threads)) == 8999


@pytest.mark.parametrize("threads", [1, 7])
def test_an_event_that_a_pipe_describes_late(tmp_path, threads):
    fields = USUAL_FIELDS | Field.ID | Field.RAW
    recording = started(Event(None, fields, (1,)), Event(None, fields, (2,)))
    for time in range(1, COUNT + 1):
        recording.sample(APP, time, event=time > 600 and time % 2, raw=bytes(1004))
    whole = recording.as_pipe()
    second = recording.record(Record.ATTR, recording._attr(recording.events[1]) + recording.words(2))
    before = recording.records[600]
    path = tmp_path / "perf.data"
    path.write_bytes(whole.replace(second, b"").replace(before, second + before))
    assert column("time", path, "--threads", threads) == list(range(1, COUNT + 1))
    assert len(set(column("event", path, "--threads", threads))) == 2


def test_chains_are_read_alike_in_both_byte_orders(tmp_path):
    """Only little-endian chains are compared and followed where they lie."""
    found = {}
    for order in "<>":
        rng = random.Random(4)
        recording = started(order=order)
        recording.mmap(LIBRARY, 0x1000, "/absent/library")
        callers = []
        for time in range(1, 1501):
            odd = [0, 1, USER, HYPERVISOR] if rng.random() < 0.2 else []
            words = [APP + 8, APP + 16, APP + 24, LIBRARY + 8, 0x30, *odd]
            callers = rng.choices(words, k=rng.randrange(6)) + callers[rng.randrange(5) :][-12:]
            callers = rng.choices(words, k=rng.randrange(4)) if time % 4 == 0 else callers
            padding = [APP + 8] * (126 - len(callers)) if rng.random() < 0.02 else []
            recording.sample(APP + rng.randrange(3), time, callers=padding + callers)
        (tmp_path / str(ord(order))).mkdir()
        path = recording.write(tmp_path / str(ord(order)))
        losses = [(row["kind"], row["count"]) for row in table("diagnostics", path)]
        found[order] = [(row["stack"], row["truncated"], places(row)) for row in samples(path)], losses
    assert found["<"] == found[">"]
    assert any(truncated for _, truncated, _ in found["<"][0])
