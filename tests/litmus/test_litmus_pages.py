"""The HTML pages of schedules and overheads: what they draw and keep, and where findings lead."""

from itertools import accumulate

import pytest
from support import litmus_overheads
from support.litmus_schedules import MS, Schedule
from support.page_blocks import Page, cells

MARKERS, CROSS = 4, 2


def hogged(jobs, late=None):
    """Two tasks with a period of 4 ms, from 0. In the period `late`, one runs so long that the other is 1/4 ms late."""
    schedule = Schedule().task(7, 1, 4).task(8, 2, 4, b"hog")
    for number in range(jobs):
        start = 4 * number
        switch = start + (3.25 if number == late else 2)
        schedule.job(8, number + 2, start, start + 4, start, switch)
        schedule.job(7, number + 2, start, start + 3.5, switch, switch + 0.5)
    return schedule


def spans(page, chart, track):
    """Each is its start and end in ms, its name, and how many slices it stands for."""
    (item,) = (item for item in page.items(chart) if item.label == track)
    records = item.records(6, skip=2)
    starts = accumulate(record[1] for record in records)
    return [
        (start / MS, (start + length) / MS, page.names[name], count)
        for start, (_, _, length, name, count, _) in zip(starts, records, strict=True)
    ]


def crosses(page, chart):
    marks = [mark for item in page.items(chart) if item.flags == MARKERS for mark in item.records(3)]
    return [time / MS for shape, _, time in marks if shape == CROSS]


def test_a_late_miss_in_a_long_schedule_opens_in_full_detail(tmp_path):
    page = Page(hogged(15000, late=14000).write(tmp_path))
    evidence, chart = page.of_kind("finding")[0]["evidence"], page.card("schedule")
    start, end = evidence["from"] / MS, evidence["to"] / MS
    assert (evidence["cards"], evidence["row"]) == ("schedule", "spin/7")
    assert 55996 < start < 56000 and 56003.75 < end < 56008 and crosses(page, chart) == [56003.5]
    on_cpu = spans(page, chart, "CPU 0")
    assert [span for span in on_cpu if span[1] > start and span[0] < end] == [
        (55998, 55998.5, "spin/7", 1),
        (56000, 56003.25, "hog/8", 1),
        (56003.25, 56003.75, "spin/7", 1),
        (56004, 56006, "hog/8", 1),
    ]
    assert len(on_cpu) < 15000 and sum(count for *_, count in on_cpu) == 30000
    assert "later jobs are left out" in page.remarks()


def test_a_schedule_without_misses_has_no_cross(tmp_path):
    page = Page(hogged(20).write(tmp_path))
    chart = page.card("schedule")
    assert len(spans(page, chart, "spin/7")) == 20 and not crosses(page, chart) and not page.of_kind("finding")


def test_each_finding_leads_to_its_own_job(tmp_path):
    schedule = Schedule().task(7, 4, 10).job(7, 2, 0, 10, 0, 11).job(7, 20, 100, 110, 100, 115)
    schedule.release(7, 21, 200, 210).run(7, 21, 200, 220)
    found = {each["text"][:14]: each["evidence"] for each in Page(schedule.write(tmp_path)).of_kind("finding")}
    for job, (release, end) in {"2 m": (0, 11), "20 ": (100, 115), "21 ": (200, 210)}.items():
        evidence = found[f"spin/7 job {job}"]
        assert release - 10 < evidence["from"] / MS < release and end < evidence["to"] / MS < end + 10


def test_the_task_that_missed_and_the_one_in_its_way_are_kept_among_many(tmp_path):
    schedule = Schedule().task(900, 1, 10).task(901, 10, 1000, b"hog")
    schedule.job(901, 2, 0, 1000, 0, 10).job(900, 2, 0, 10, 10, 11)
    for pid in range(1, 201):
        schedule.task(pid, 1, 2, cpu=1).job(pid, 2, 2 * pid, 2 * pid + 2, 2 * pid, 2 * pid + 1, cpu=1)
    page = Page(schedule.write(tmp_path))
    tracks = [item.label for item in page.items(page.card("schedule"))]
    assert cells(page.card("tasks"))[0][0] == tracks[0] == "spin/900" and "hog/901" in tracks
    assert "137 tasks from the end of the table are drawn only on the CPUs" in page.remarks()


def test_among_many_runs_a_finding_opens_its_own(tmp_path):
    for run in range(6):
        hogged(100 if run == 1 else 10, late=5 if run else None).write(tmp_path / f"run{run}")
    page = Page(tmp_path)
    finding = page.of_kind("finding")[0]
    assert finding["text"].startswith("run1/st-0.bin") and cells(page.card("runs"))[0][0] == "run2/st-0.bin"
    assert crosses(page, page.variants("schedule")[finding["evidence"]["option"]]) == [23.5]


def write_overheads(folder, labels, values):
    return litmus_overheads.write(folder / f"overheads_{labels}.bin", litmus_overheads.pairs(values))


def test_the_histogram_holds_all_samples_and_the_tail_both_ends(tmp_path):
    page = Page(write_overheads(tmp_path, "n=1", [*range(100, 2099), 90000]))
    ((bins,), (tail,)) = (page.items(page.card(card)) for card in ("histogram", "tail"))
    assert sum(y for _, y, _ in bins.records(3)) == 2 * 2000  # A bin has two corners.
    points = tail.records(3)
    assert points[0][:2] == [100, 1] and points[-2][:2] == pytest.approx([90000, 1 / 2000]) and len(points) < 200


def test_overheads_are_drawn_against_each_label_that_varies(tmp_path):
    for scheduler, cost in (("A", 100), ("B", 300)):
        for size in (10, 2):
            for trial in (0, 1):
                write_overheads(tmp_path, f"scheduler={scheduler}_n={size}_trial={trial}", [cost * size + 10 * trial])
    page = Page(tmp_path)

    def lines(option):
        items = page.items(page.variants("trend")[option])
        return {item.label: [point[:2] for point in item.records(3)] for item in items if item.numbers}

    assert page.card("trend") is page.variants("trend")["CXS, n, Maximum"]
    assert lines("CXS, n, Maximum") == {"scheduler=A": [[2, 210], [10, 1010]], "scheduler=B": [[2, 610], [10, 3010]]}
    assert lines("CXS, scheduler, Mean") == {"n=2": [[0, 205], [1, 605]], "n=10": [[0, 1005], [1, 3005]]}


def test_of_many_groups_those_with_the_highest_maxima_are_drawn(tmp_path):
    for size in range(1, 13):
        write_overheads(tmp_path, f"n={size}", [100 * size] * 50)
    page = Page(tmp_path, "--group-by", "n")
    assert [item.label for item in page.items(page.card("tail"))] == [f"n={size}" for size in range(5, 13)]
    assert "Of 12 groups, 8 are drawn" in page.remarks()
