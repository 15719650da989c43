"""What the Firefox Profiler draws along its time line, where it goes by the samples' times and not their weights."""

import random

import pytest
from export_inputs import CLOCK, CYCLES, MS, Scene
from support.darshan_log import Log
from support.firefox_json import drawn, figures, firefox, pick
from support.otf2_archive import Archive


@pytest.mark.parametrize("seed", range(3))
def test_regions_are_drawn_where_they_are_and_nothing_in_the_gaps(tmp_path, seed):
    chance, archive, boxes, time = random.Random(seed), Archive(tmp_path), [], 0
    location = archive.location(0)
    for number in range(30):
        end = time + chance.choice([1, 3, 10_000])
        location.call(time * MS, end * MS, f"job{number}")
        boxes.append((f"job{number}", time, end))
        time = end + chance.choice([0, 1, 5000])
    profile = firefox(archive.write())
    (thread,) = profile.threads
    assert drawn(profile, thread) == boxes
    assert thread["rows"][-1]["time"] + profile.meta["interval"] == pytest.approx(boxes[-1][2], rel=0.002)
    assert figures([thread]) == {(name, None): ((end - start) * MS,) * 2 for name, start, end in boxes}
    assert "sampleUnits" not in profile.meta  # A region may wait, so nothing is said of the CPU.


def test_a_selection_inside_a_long_region_takes_its_part(tmp_path):
    archive = Archive(tmp_path)
    archive.location(0).call(0, 10_000 * MS, "solve")
    selected = [row["weight"] for row in firefox(archive.write()).samples if 3000 <= row["time"] < 5000]
    assert sum(selected) == pytest.approx(2000, rel=0.01)


def test_a_request_that_outlasts_a_later_one_leaves_no_gap(tmp_path):
    log = Log(1).add("POSIX", "/file")
    log.dxt("/file", 0, [(0, 1, 1.0, 4.0), (0, 1, 2.0, 2.5), (0, 1, 3.5, 5.0), (0, 1, 7.0, 8.0)])
    profile = firefox(log.write(tmp_path / "job.darshan"))
    assert [box[1:] for box in drawn(profile, profile.threads[0])] == [(0, 4000), (6000, 7000)]


@pytest.mark.parametrize("event", [CLOCK, CYCLES], ids=["clock", "cycles"])
def test_a_sleep_between_samples_is_neither_drawn_nor_cpu_use(tmp_path, event):
    scene = Scene(tmp_path, event)
    for time in [*range(10), *range(500, 510)]:
        scene.hit((1 + time) * MS, "main", "work", period=MS)
    profile = firefox(*scene.arguments())
    (thread,) = profile.threads
    assert drawn(profile, thread) == [("work", 0, 10), ("work", 500, 510)]
    assert sum(pick(thread["rows"], "threadCPUDelta")) == 20_000


def test_control_a_timer_that_is_a_little_late_leaves_no_gap(tmp_path):
    scene, chance = Scene(tmp_path), random.Random(1)
    for time in range(1, 50):
        scene.hit(time * MS + chance.randrange(MS // 2), "work", period=MS)
    assert len(firefox(*scene.arguments()).threads[0]["rows"]) == 49


def test_stacks_without_times_are_as_wide_as_they_weigh(tmp_path):
    (tmp_path / "in.folded").write_text("main;parse 700\nmain;render 200\nmain 100\n")
    profile = firefox(tmp_path / "in.folded")
    widths = {name: end - start for name, start, end in drawn(profile, profile.threads[0])}
    assert widths == {"parse": 700, "render": 200, "main": 100}
