"""Switches and wake-ups of written recordings: spans, weights, wakers, and what the run's end waited for."""

import json
import os
import random
import struct

import pytest
from support.perf_data import PID, USER, Event, Feature, Field
from support.perf_scene import EVERY, FIELDS, IDLER, MS, PREEMPTED, SOME, WORKER, Scene
from support.perf_views import APP, started
from support.tool import diagnostics, run, table


def by_name(rows, column):
    return {row["name"]: row[column] / MS for row in rows if row[column]}


def wall(*arguments):
    return by_name([row for row in table("profile", *arguments) if row["metric"] == "wall"], "self")


def relay(flags=0):
    """The first thread waits at 0x20 for a worker, which waits at 0x30. A third thread idles at 0x40."""
    scene = Scene()
    scene.compute(PID, 0x10, 10, 20)
    scene.start(WORKER, 19)
    scene.start(IDLER, 19)
    scene.wait(IDLER, 0x40, 20, 129)
    scene.wait(PID, 0x20, 20, 125)
    scene.wait(WORKER, 0x30, 20, 120)
    scene.wake(WORKER, PID, 120, flags)
    scene.compute(PID, 0x10, 125, 130)
    return scene


def test_a_wait_is_put_down_to_its_waker_and_idle_threads_do_not_count(tmp_path):
    path = relay().end(tmp_path, 130)
    assert by_name(table("wall_time", path), "duration") == {"app+0x30": 100, "app+0x10": 15, "app+0x20": 5}
    assert wall(path) == wall(path, "--event", "wall")
    assert wall(path) == {"app+0x10": 15, "app+0x20": 105, "app+0x30": 100, "app+0x40": 109}
    folded = run("export", "folded", path, "--event", "wall").stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == 329 * MS
    (row,) = [row for row in table("blockers", path) if row["waker"] is not None]
    assert (row["name"], row["waker_name"], row["duration"]) == ("app+0x20", "app+0x30", 100 * MS)
    first = table("thread_states", path)[0]
    assert [first[state] / MS for state in ("running", "runnable", "blocked")] == [15, 5, 100]
    text = run("report", path).stdout
    assert "120 ms elapsed" in text and "no known waker" in text and "0x40" not in text


def test_few_samples_are_no_finding_where_the_run_mostly_waits(tmp_path):
    path = relay().end(tmp_path, 130)
    findings = table("findings", path)
    assert findings == json.loads(run("report", path, "--format", "json").stdout)["findings"]
    assert "few_samples" not in [row["rule"] for row in findings]


@pytest.mark.parametrize("flags", [0x08, 0x10])
def test_an_interrupt_does_not_make_its_thread_a_waker(tmp_path, flags):
    assert {row["waker"] for row in table("blockers", relay(flags).end(tmp_path, 130))} == {None}


def test_a_run_without_any_switch_has_its_elapsed_time(tmp_path):
    scene = Scene()
    scene.compute(PID, 0x10, 1, 4)
    path = scene.end(tmp_path, 4)
    assert by_name(table("wall_time", path), "duration") == wall(path) == {"app+0x10": 3}


def test_a_window_clips_waits_that_began_before_it(tmp_path):
    path = relay().end(tmp_path, 130)
    assert wall(path, "--from", "40ms", "--to", "60ms") == {"app+0x20": 20, "app+0x30": 20, "app+0x40": 20}


@pytest.mark.parametrize(("exit_time", "waits_for"), [(99, "app+0x30"), (50, "app+0x20")])
def test_an_exit_ends_a_wait_only_if_it_comes_just_before(tmp_path, exit_time, waits_for):
    scene = Scene()
    scene.compute(PID, 0x10, 9, 10)
    scene.start(WORKER, 10)
    scene.wait(PID, 0x20, 10, 100)
    scene.compute(WORKER, 0x30, 10, exit_time)
    scene.recording.exit(PID, tid=WORKER, time=exit_time * MS)
    assert table("wall_time", scene.end(tmp_path, 100))[0]["name"] == waits_for


def test_thinned_waits_take_the_stacks_of_like_waits_unless_they_are_long(tmp_path):
    scene = Scene()
    scene.compute(PID, 0x10, 9, 10)
    for turn in range(20):
        events = [(EVERY, SOME), (SOME,)][turn] if turn < 2 else ()
        scene.wait(PID, 0x20, 10 + 11 * turn, 11 + 11 * turn, events)
        scene.wait(PID, 0x30, 12 + 11 * turn, 20 + 11 * turn, events)
    scene.wait(PID, 0x40, 300, 800, ())
    path = scene.end(tmp_path, 800)
    assert wall(path) == {"app+0x10": 1, "app+0x20": 20, "app+0x30": 160}
    assert [table("wall_time", path)[0][key] for key in ("name", "duration")] == [None, 500 * MS]
    assert "thinned_switches" in diagnostics(path)


@pytest.mark.parametrize("seed", range(5))
def test_states_add_up_whatever_the_order_of_the_records(tmp_path, seed):
    chance, scene = random.Random(seed), Scene()
    head = scene.recording.take_records()
    scene.compute(PID, 0x10, 1, 2)
    time, expected = 1, {"running": 0, "runnable": 0, "blocked": 0}
    for _ in range(50):
        runs, waits, state = chance.randint(1, 9), chance.randint(1, 99), chance.choice(["runnable", "blocked"])
        scene.wait(PID, 0x20, time + runs, time + runs + waits, misc=PREEMPTED * (state == "runnable"))
        expected["running"] += runs * MS
        expected[state] += waits * MS
        time += runs + waits
    chance.shuffle(scene.recording.records)
    scene.recording.records[:0] = [head] if isinstance(head, bytes) else head
    path = scene.end(tmp_path, time)
    assert {state: table("thread_states", path)[0][state] for state in expected} == expected
    assert sum(row["duration"] for row in table("wall_time", path)) == (time - 1) * MS


@pytest.mark.parametrize("in_payload", [False, True])
def test_the_samples_of_off_cpu_weigh_their_waits(tmp_path, in_payload):
    fields = FIELDS & ~Field.CALLCHAIN | Field.RAW if in_payload else FIELDS
    recording = started(Event(fields=FIELDS, ids=(1,)), Event("offcpu-time", fields, (2,), config=10, period=1))
    recording.sample(APP + 0x10, MS, period=MS)
    if in_payload:
        raw = struct.pack("<ii5Q", PID, PID, 700 * MS, 2, USER, APP + 0x20, 0)
        recording.sample(0, 900 * MS, pid=0, period=1, event=1, raw=raw)
    else:
        recording.sample(APP + 0x20, 0xFFFFFFFF00000000, period=700 * MS, event=1)
    assert wall(recording.write(tmp_path)) == {"app+0x10": 1, "app+0x20": 700}


def naps(folder, nap, work=100, ends=True, with_kernel=True):
    """Six runs that compute at 0x10, and in between wait at 0x20. A second thread idles."""
    folder.mkdir()
    for index in range(6):
        scene, end = Scene(with_kernel), 20 + nap + work + index % 2
        scene.compute(PID, 0x10, 10, 20)
        scene.start(IDLER, 19)
        scene.wait(IDLER, 0x40, 20, end - 1)
        if nap:
            scene.wait(PID, 0x20, 20, 20 + nap, events=[EVERY] * with_kernel)
        scene.compute(PID, 0x10, 20 + nap, end)
        path = scene.end(folder, end) if ends else scene.recording.write(folder)
        os.rename(path, folder / f"run{index}.data")
    return folder


def compared(*words, status):
    result = json.loads(run("compare", *words, "--fail-on", "slower", "--format", "json", status=status).stdout)
    return [row["metric"] for row in result["comparison"] if row["decides"]], result["causes"]


def test_an_added_wait_is_slower_by_the_elapsed_time(tmp_path):
    before, after = naps(tmp_path / "before", 0), naps(tmp_path / "after", 200)
    deciding, causes = compared(before, after, status=3)
    assert deciding == ["elapsed"]
    (cause,) = [row for row in causes if row["metric"] == "elapsed" and row["difference"]]
    assert (cause["name"], cause["module"], cause["difference"]) == ("[unknown]", "app", pytest.approx(200 * MS))
    assert compared(after, after, status=0)[0] == ["elapsed"]
    assert compared(before, before, status=0)[0] == ["cpu-clock"]
    assert compared(before, after, "--gate", "cpu-clock", status=0)[0] == ["cpu-clock"]


def test_programs_that_only_wait_are_compared_without_any_sample(tmp_path):
    for side, nap in ("before", 100), ("after", 300):
        for index in range(6):
            folder = tmp_path / side / str(index)
            folder.mkdir(parents=True)
            scene = Scene(with_kernel=False)
            scene.wait(PID, 0x20, 20, 20 + nap + index % 2, events=())
            scene.end(folder, 21 + nap)
    deciding, causes = compared(tmp_path / "before", tmp_path / "after", status=3)
    assert (deciding, causes[0]["difference"]) == (["elapsed"], pytest.approx(200 * MS))
    cut_off = naps(tmp_path / "cut", 100, with_kernel=False, ends=False)
    assert "nothing to compare" in run("compare", tmp_path / "before", cut_off, status=1).stderr


def test_recordings_that_were_cut_off_are_judged_by_cpu_time(tmp_path):
    before, after = naps(tmp_path / "before", 200, 100, ends=False), naps(tmp_path / "after", 100, 200, ends=False)
    assert compared(before, after, status=3)[0] == ["cpu-clock"]


def test_recordings_with_and_without_the_kernel_are_compared_by_state_alone(tmp_path):
    root, user = naps(tmp_path / "root", 100), naps(tmp_path / "user", 100, with_kernel=False)
    deciding, causes = compared(root, user, status=0)
    assert deciding == ["elapsed"]
    assert {row["name"]: row["difference"] for row in causes} == {"[on a CPU]": 0, "[off the CPU]": 0}
    causes = compared(root, naps(tmp_path / "longer", 300, with_kernel=False), status=3)[1]
    assert (causes[0]["name"], causes[0]["difference"]) == ("[off the CPU]", pytest.approx(200 * MS))
    for words in ["--gate", "cpu-clock"], ["--event", "cpu-clock"]:
        assert "has samples of the kernel" in run("compare", root, user, *words, status=2).stderr


def test_a_change_of_wall_is_put_down_to_the_programs_own_function(tmp_path):
    for side, nap in ("before", 100), ("after", 300):
        for index in range(6):
            folder = tmp_path / side / str(index)
            folder.mkdir(parents=True)
            scene = Scene()
            sleep, own = scene.name(folder, "nanosleep", "app.call_backend")
            scene.compute(PID, 0x10, 10, 20)
            scene.wait(PID, sleep, 20, 20 + nap + index % 2, callers=[APP + own])
            scene.end(folder, 21 + nap)
    causes = compared(tmp_path / "before", tmp_path / "after", "--event", "wall", status=3)[1]
    assert (causes[0]["name"], causes[0]["difference"]) == ("app.call_backend", pytest.approx(200 * MS))


@pytest.mark.parametrize(("output", "deciding"), [(".perfloom-ab", "elapsed"), ("perf.data", "cpu-clock")])
def test_a_command_whose_exit_perf_kept_back_has_still_run_to_its_end(tmp_path, output, deciding):
    scene = Scene()
    recording = scene.recording
    scene.wait(PID, 0x20, 10, 500)
    scene.compute(PID, 0x10, 500, 2000)
    recording.exit(PID, time=2000 * MS)
    recording.features[Feature.COMMAND] = recording.pack("I", 1) + recording.string(f"perf record -o {output}")
    recording.compress(body_size=65527)
    recording.records.pop()
    path = recording.write(tmp_path)
    assert compared(path, path, status=3)[0] == [deciding]


@pytest.mark.parametrize(
    ("words", "said"), [("-p 7 -- sleep 1", "hardly ran"), ("-- mkdir -p a", "ran for long enough")]
)
def test_an_attached_process_without_samples_is_not_said_to_have_been_too_short(tmp_path, words, said):
    recording, command = started(), ["perf", "record", *words.split()]
    recording.features[Feature.COMMAND] = recording.pack("I", len(command)) + b"".join(map(recording.string, command))
    assert said in " ".join(run("report", recording.write(tmp_path)).stdout.split())
