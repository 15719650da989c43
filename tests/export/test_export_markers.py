"""Switches, lost samples and tracepoints, in the `markers` table and in a Firefox profile."""

import pytest
from export_inputs import CLOCK, CYCLES, MS, PREEMPTED, SWITCH_OUT, TRACEPOINT, Scene
from support.firefox_json import firefox, pick
from support.tool import table


@pytest.fixture
def switching(tmp_path):
    scene = Scene(tmp_path)
    scene.switch(MS)
    scene.hit(2 * MS, "main")
    scene.switch(3 * MS, SWITCH_OUT)
    scene.switch(5 * MS)
    scene.switch(6 * MS, SWITCH_OUT | PREEMPTED)
    scene.lost(12, time=7 * MS)
    scene.switch(8 * MS)
    scene.switch(9 * MS, SWITCH_OUT)
    return scene


def test_the_markers_table(switching):
    assert pick(table("markers", *switching.arguments()), "time name count") == [
        (MS, "switch_in", None),
        (3 * MS, "switch_out", None),
        (5 * MS, "switch_in", None),
        (6 * MS, "preempted", None),
        (7 * MS, "lost_samples", 12),
        (8 * MS, "switch_in", None),
        (9 * MS, "switch_out", None),
    ]


def test_a_switch_out_lasts_until_the_switch_in(switching):
    assert pick(firefox(*switching.arguments()).markers, "name startTime endTime data") == [
        ("Switched in", 0, None, {"type": "Switch", "reason": "unknown"}),
        ("Switched out", 2, 4, {"type": "Switch", "reason": "blocked"}),
        ("Switched out", 5, 7, {"type": "Switch", "reason": "preempted"}),
        ("Lost samples", 6, None, {"type": "Lost", "count": 12}),
        ("Switched out", 8, None, {"type": "Switch", "reason": "blocked"}),
    ]


def test_filters_apply_to_markers(switching):
    switching.hit(MS, "main")
    switching.switch(2 * MS, SWITCH_OUT, tid=101)
    arguments = [*switching.arguments(), "--track", "100", "--to", "4500us"]
    assert pick(table("markers", *arguments), "time") == [MS, 3 * MS, 5 * MS]
    assert pick(firefox(*arguments).markers, "startTime endTime") == [(0, None), (2, 4)]


def test_a_window_without_a_start_keeps_markers_before_the_first_sample(switching):
    assert table("markers", *switching.arguments(), "--to", "1s") == table("markers", *switching.arguments())


def test_switches_pair_up_by_thread_and_by_time(tmp_path):
    scene = Scene(tmp_path)
    scene.hit(MS, "main")
    scene.switch(4 * MS)
    scene.switch(3 * MS, SWITCH_OUT, tid=101)
    scene.switch(2 * MS, SWITCH_OUT)
    scene.switch(6 * MS, tid=101)
    threads = firefox(*scene.arguments()).threads
    found = {thread["tid"]: pick(thread["markers"], "startTime endTime") for thread in threads}
    assert found == {100: [(1, 3)], 101: [(2, 5)]}


@pytest.mark.parametrize("first_event", [0, 1])
def test_samples_lost_in_no_known_thread_are_marked(tmp_path, first_event):
    scene = Scene(tmp_path, CLOCK, CYCLES)
    scene.hit(MS, "main", event=first_event)
    scene.hit(2 * MS, "main", tid=101)
    scene.lost(5, time=3 * MS, pid=-1)
    assert pick(table("markers", *scene.arguments()), "count") == [5]
    assert pick(firefox(*scene.arguments()).markers, "name startTime") == [("Lost samples", 2)]


def test_the_closing_count_of_lost_samples_does_not_move_the_start(tmp_path):
    scene = Scene(tmp_path)
    scene.hit(1000 * MS, "main")
    scene.lost(5, time=1001 * MS)
    scene.lost_samples(5)
    profile = firefox(*scene.arguments())
    assert pick(profile.samples, "time") == [0]
    assert sum(marker["data"]["count"] for marker in profile.markers) == 5


@pytest.mark.parametrize("events", [(CLOCK, TRACEPOINT), (TRACEPOINT, CLOCK)], ids=["second", "first"])
def test_a_tracepoint_is_a_marker_with_a_stack(tmp_path, events):
    scene = Scene(tmp_path, *events)
    scene.hit(MS, "main", event=events.index(CLOCK))
    scene.hit(2 * MS, "main", "work", event=events.index(TRACEPOINT), period=1)
    profile = firefox(*scene.arguments())
    (marker,) = profile.markers
    assert (marker["name"], marker["startTime"], marker["phase"]) == ("sched:sched_wakeup", 1, 0)
    assert pick(marker["stack"], "name") == ["main", "work"]
    assert len(profile.samples) == 2
