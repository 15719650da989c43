"""The fields of samples, the events that they are of, and counters that are read."""

import random

import pytest
from support.perf_data import (
    BRANCH_COUNTERS,
    BRANCH_HW_INDEX,
    PID,
    USUAL_FIELDS,
    Event,
    Field,
    Flag,
    Read,
    Record,
    Recording,
)
from support.perf_views import APP, column, in_app, places, samples, started
from support.tool import diagnostics, table

# The fields that decide where ID lies, so all events must agree on them.
AROUND_ID = Field.IP | Field.TID | Field.TIME | Field.ADDR | Field.ID | Field.STREAM_ID | Field.CPU


def random_events(rng):
    count = rng.choice([1, 2, 4])
    marker = rng.choice([Field.ID, Field.IDENTIFIER, *([0] if count == 1 else [])])
    shared = Field.TID | Field.TIME | (AROUND_ID | Field.IDENTIFIER if marker != Field.IDENTIFIER else 0)
    common = rng.getrandbits(25) | Field.IP | marker
    flags = rng.choice([(), (Flag.SAMPLE_ID_ALL,)])
    events = []
    for index in range(count):
        fields = int(common) & int(shared) | rng.getrandbits(25) & ~int(shared) | int(Field.IP | marker)
        if fields & Field.WEIGHT:
            fields &= ~int(Field.WEIGHT_STRUCT)
        events.append(
            Event(
                f"event{index}",
                fields,
                ids=(10 + index, 20 + index),
                period=rng.randrange(1, 10**6),
                flags=flags,
                read_format=rng.getrandbits(5) | Read.ID,
                branch_options=rng.choice([0, BRANCH_HW_INDEX]) | rng.choice([0, BRANCH_COUNTERS]),
                user_registers=rng.getrandbits(33) | 1,
            )
        )
    return events


@pytest.mark.parametrize("seed", range(60))
def test_any_layout_agrees_with_a_model(tmp_path, seed):
    rng = random.Random(seed)
    events = random_events(rng)
    recording = Recording(*events, order=rng.choice("<>"), attr_size=rng.choice([112, 128, 136]))
    has_tid = events[0].fields & Field.TID
    recording.mmap(APP, 0x10000, "/absent/app", time=1, event=len(events) - 1, old=rng.random() < 0.3)
    totals, expected = {}, []
    for time in range(10, 40):
        index = rng.randrange(len(events))
        event = events[index]
        identity, rise, period = rng.choice(event.ids), rng.randrange(1, 2**40), rng.randrange(1, 2**40)
        totals[identity] = totals.get(identity, 0) + rise
        tid, cpu, ip = PID + rng.randrange(3), rng.randrange(64), APP + rng.randrange(0x10000)
        callers = [APP + rng.randrange(1, 0x10000) for _ in range(rng.randrange(5))]
        recording.sample(
            ip,
            time,
            event=index,
            id=identity,
            tid=tid,
            cpu=cpu,
            period=period,
            callers=callers,
            readings=[(identity, totals[identity])],
            raw=rng.randbytes(rng.randrange(20)),
            branches=[(APP, APP + 1)] * rng.randrange(4),
            registers=rng.choice([{}, {0: 1}]),
            stack=bytes(rng.choice([0, 8, 60])),
        )
        addresses = [ip, *(caller - 1 for caller in callers if event.fields & Field.CALLCHAIN)]
        expected.append(
            (
                event.name,
                time if event.fields & Field.TIME else None,
                tid if has_tid else None,
                cpu if event.fields & Field.CPU else None,
                rise if event.fields & Field.READ else period if event.fields & Field.PERIOD else event.period,
                [("app", address - APP) if has_tid else (None, address) for address in addresses],
            )
        )
    if rng.random() < 0.5:
        recording.compress(rng.choice([Record.COMPRESSED, Record.COMPRESSED2]), rng.randrange(1, 500))
    rows = samples(recording.write(tmp_path, pipe=rng.random() < 0.5))
    found = [(row["event"], row["time"], row["thread"]["tid"], row["cpu"], row["weight"], places(row)) for row in rows]
    assert found == expected


def two_events(second="faults"):
    fields = USUAL_FIELDS | Field.IDENTIFIER
    return started(Event("cpu-clock", fields, (1,)), Event(second, fields, (2,), config=2))


def test_a_sample_with_an_unknown_id_is_counted(tmp_path):
    recording = two_events()
    for time, identity in enumerate([1, 99, 2, 0], 1):
        recording.sample(APP, time, id=identity, callers=[APP + 9])
    path = recording.write(tmp_path)
    assert column("event", path) == ["cpu-clock", "faults", "cpu-clock"]
    assert diagnostics(path) == {"unknown_event_id": 1}


def test_events_of_one_name_are_not_added_up(tmp_path):
    recording = two_events(second="cpu-clock")
    recording.sample(APP, 1, event=0, period=5)
    recording.sample(APP, 2, event=1, period=7)
    assert sorted(row["total"] for row in table("summary", recording.write(tmp_path))) == [5, 7]


def test_several_events_without_ids_give_a_warning(tmp_path):
    recording = started(Event("one"), Event("two"))
    recording.sample(APP, 1, callers=[APP + 9])
    assert diagnostics(recording.write(tmp_path)) == {"ambiguous_events": 1}


def group(read_format=0, flags=(Flag.SAMPLE_ID_ALL,), **options):
    common = {"fields": USUAL_FIELDS | Field.ID | Field.READ, "flags": flags}
    common["read_format"] = Read.GROUP | Read.ID | read_format
    return started(Event("leader", ids=(1, 11), **common), Event("member", ids=(2, 12), **common), **options)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("extras", [0, Read.TIME_ENABLED, Read.TIME_ENABLED | Read.TIME_RUNNING | Read.LOST])
def test_each_member_that_rose_gets_a_sample(tmp_path, order, extras):
    recording = group(extras, order=order)
    recording.sample(APP + 1, 1, readings=[(1, 100), (2, 7)])
    recording.sample(APP + 2, 2, id=11, readings=[(11, 40), (12, 0)])  # Another CPU has its own totals.
    recording.sample(APP + 3, 3, readings=[(1, 250), (2, 7)])
    recording.sample(APP + 4, 4, readings=[(1, 251), (2, 10)])
    assert [(row["event"], row["weight"], places(row)) for row in samples(recording.write(tmp_path))] == [
        ("leader", 100, in_app(1)),
        ("member", 7, in_app(1)),
        ("leader", 40, in_app(2)),
        ("leader", 150, in_app(3)),
        ("leader", 1, in_app(4)),
        ("member", 3, in_app(4)),
    ]


def test_a_filter_does_not_change_the_rises(tmp_path):
    recording = group()
    for step in range(1, 4):
        recording.sample(APP, step * 10**9, readings=[(1, step * 100), (2, step**2)])
    assert column("weight", recording.write(tmp_path), "--from", "0.5s", "--event", "member") == [3, 5]


def test_inherited_counters_are_per_thread(tmp_path):
    recording = group(flags=(Flag.SAMPLE_ID_ALL, Flag.INHERIT))
    for time, (tid, total) in enumerate([(100, 50), (101, 20), (100, 60), (101, 70)], 1):
        recording.sample(APP, time, tid=tid, readings=[(1, total), (2, 0)])
    assert column("weight", recording.write(tmp_path)) == [50, 20, 10, 50]
