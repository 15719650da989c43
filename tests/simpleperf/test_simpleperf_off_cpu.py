"""Off-CPU time as weights and slices, in the report and in the Firefox export."""

import random
from collections import Counter

import pytest
from support.firefox_json import MS, firefox
from support.perf_data import KERNEL, KERNEL_MODE, USER
from support.simpleperf_data import READ_ONLY, SWITCH_OUT, File, Kind, Simpleperf, clock, sched_switch
from support.tool import report, run, table

SCHEDULE = 0xFFFFFF8000000000


def traced(**event):
    recording = Simpleperf(clock(**event), sched_switch(), trace_offcpu="true")
    recording.load("/data/app/base.vdex", ["Main.run"], Kind.DEX, READ_ONLY)
    recording.load("/system/lib64/libc.so", ["sleep", "nanosleep"])
    recording.files.append(File("[kernel.kallsyms]", Kind.KERNEL, [(SCHEDULE, 8, "__schedule")]))
    return recording


@pytest.fixture
def sleeper(tmp_path):
    """It runs for 2 ms, sleeps for 30 ms, and leaves the CPU again as the recording ends."""
    recording = traced()
    asleep = [KERNEL, SCHEDULE, USER, *(recording.addresses[name] for name in ("nanosleep", "sleep", "Main.run"))]
    recording.hit(MS, "Main.run", period=MS)
    recording.sample(SCHEDULE, 2 * MS, event=1, period=1, mode=KERNEL_MODE, chain=asleep)
    recording.switch(2 * MS + 1, SWITCH_OUT)
    recording.switch(32 * MS)
    recording.hit(33 * MS, "Main.run", period=MS)
    recording.sample(SCHEDULE, 34 * MS, event=1, period=1, mode=KERNEL_MODE, chain=asleep)
    return recording.write(tmp_path)


def test_every_sample_stays_a_row(sleeper):
    assert [(row["period"], row["weight"]) for row in table("samples", sleeper)] == [
        (MS, MS),
        (1, 30 * MS),
        (MS, MS),
        (1, None),
    ]


def test_slices_are_clipped_to_the_window(sleeper):
    def spans(*options):
        return [(row["name"], row["start"], row["duration"]) for row in table("slices", sleeper, *options)]

    assert spans() == [("off-CPU", 2 * MS, 30 * MS)]
    assert spans("--from", "9ms", "--to", "19ms") == [("off-CPU", 10 * MS, 10 * MS)]


def test_the_report_splits_the_time(sleeper):
    tables = report(sleeper)
    assert [(row["total"], row["unit"], row["off_cpu"]) for row in tables["summary"]] == [
        (2 * MS, "ns", False),
        (30 * MS, "ns", True),
        (32 * MS, "ns", False),
    ]
    assert [(row["name"], row["caller"], row["duration"]) for row in tables["off_cpu"]] == [
        ("nanosleep", "Main.run", 30 * MS)
    ]
    page = run(sleeper).stdout
    assert "2.00 ms on CPU, 30.0 ms off CPU" in page and "nanosleep ← Main.run" in page
    assert [row["rule"] for row in table("findings", sleeper, "--event", "sched:sched_switch")] == []


def test_the_firefox_export_has_both_in_one_thread(sleeper):
    (thread,) = firefox(sleeper).threads
    weights = Counter()
    for sample in thread["samples"]:
        weights[sample["stack"][-1]["name"], sample["stack"][-1]["category"]] += sample["weight"]
    assert (thread["weightType"], weights) == ("tracing-ms", {("Main.run", "Java"): 2, ("__schedule", "Off-CPU"): 30})


def test_sched_switch_alone_is_only_a_tracepoint(tmp_path):
    recording = Simpleperf(clock(), sched_switch(), trace_offcpu="false")
    recording.sample(1, 10, event=1, period=1)
    recording.sample(1, 20)
    assert [row["weight"] for row in table("samples", recording.write(tmp_path))] == [1, 1000]


@pytest.mark.threaded
@pytest.mark.parametrize("has_switches", [False, True], ids=["gap rule", "switch rule"])
def test_weights_follow_the_rule(tmp_path, has_switches):
    chance, recording, time, records = random.Random(11), traced(name="cpu-cycles", type=0), 1, []
    for _ in range(9000):
        time += chance.randrange(3) * 50
        kind, tid = chance.choice(["on", "off", *["in", "out"] * has_switches]), chance.randrange(100, 105)
        records.append((kind, tid, time))
        if kind in ("on", "off"):
            recording.hit(time, "Main.run", event=kind == "off", tid=tid, period=7)
        else:
            recording.switch(time, SWITCH_OUT * (kind == "out"), tid)
    wanted, following = [], {}
    for kind, tid, time in reversed(records):
        if kind in ("on", "off"):
            span = max(following[tid] - time, 1) if tid in following else None
            wanted.append(7 if kind == "on" and has_switches else span)
        if kind != "out":
            following[tid] = time
    path = recording.write(tmp_path)
    assert [row["weight"] for row in table("samples", path, "--threads", 3)] == wanted[::-1]
    assert [row["unit"] for row in table("metrics", path)] == (["events", "ns"] if has_switches else ["ns", "ns", "ns"])
