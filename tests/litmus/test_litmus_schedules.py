"""Jobs, slices and the statistics of tasks."""

import subprocess

import pytest
from support import litmus_schedules as st
from support.litmus_overheads import statistics
from support.litmus_schedules import MS, ORIGIN, Schedule
from support.tool import CORPUS, diagnostics, needs, needs_corpus, report, run, table


def job_rows(*arguments):
    return [list(row.values())[1:12] for row in table("jobs", *arguments)]


@pytest.fixture
def two_tasks(tmp_path):
    """On CPU 0, `low` is preempted by `high`, blocks, and misses its deadline. CPU 1 has a task of its own."""
    schedule = Schedule().task(10, 4, 10, b"high").task(20, 4, 10, b"low").task(30, 9, 20, b"apart", cpu=1)
    schedule.add(st.BLOCK, 20, 1, -50).add(st.RESUME, 20, 1, -1)
    schedule.release(20, 2, 0, 10).run(20, 2, 0, 1).job(10, 2, 1, 11, 1, 8).run(20, 2, 8, 9)
    schedule.add(st.BLOCK, 20, 2, 9).add(st.RESUME, 20, 2, 11).run(20, 2, 11, 13, completes=True)
    schedule.job(20, 3, 10, 20, 13, 17).release(20, 4, 20, 30).job(30, 2, 0, 20, 0, 9, cpu=1)
    return schedule.write(tmp_path)


@pytest.mark.parametrize("seed", range(6))
def test_seeded_schedules_give_what_the_model_gives(tmp_path, seed):
    schedule = st.random_schedule(seed)
    expected = st.job_stats(schedule)
    assert job_rows(schedule.write(tmp_path, order="<>"[seed % 2])) == expected
    for row in table("task_stats", tmp_path):
        jobs = {job[1]: job for job in expected if job[0] == row["pid"]}.values()
        figures = statistics([job[3] for job in jobs])
        assert (row["jobs"], row["missed"]) == (len(jobs), sum(job[4] for job in jobs))
        assert row["miss_ratio"] == pytest.approx(row["missed"] / len(jobs))
        assert row["mean_tardiness"] == pytest.approx(sum(job[6] for job in jobs) / len(jobs))
        assert [row["preemptions"], row["migrations"]] == [sum(job[column] for job in jobs) for column in (9, 10)]
        for name in ("min", "mean", "median", "p95", "p99", "max"):
            assert row[f"{name}_response"] == pytest.approx(figures[name], rel=1e-12)


def test_there_is_no_limit_on_tasks(tmp_path):
    schedule = Schedule()
    for pid in range(1, 2001):
        schedule.task(pid, 1, 4000).job(pid, 2, 0, 4000, pid, pid + 1)
    assert [row[0] for row in job_rows(schedule.write(tmp_path))] == list(range(1, 2001))
    assert len(run(tmp_path).stdout.splitlines()) < 30


def slices(*arguments):
    rows = table("slices", *arguments)
    return sorted((row["track"], (row["start"] - ORIGIN) / MS, row["duration"] / MS, row["name"]) for row in rows)


def test_slices_are_what_ran_on_each_cpu(two_tasks):
    assert [row["name"] for row in table("tracks", two_tasks)] == ["CPU 0", "CPU 1"]
    assert slices(two_tasks) == [
        (0, 0, 1, "low/20"), (0, 1, 7, "high/10"), (0, 8, 1, "low/20"), (0, 11, 2, "low/20"), (0, 13, 4, "low/20"),
        (1, 0, 9, "apart/30"),
    ]  # fmt: skip
    assert slices(two_tasks, "--track", "CPU 1", "--from", "52ms", "--to", "55ms") == [(1, 2, 3, "apart/30")]
    profile = [(row["name"], row["count"], row["self"] / MS) for row in table("profile", two_tasks)]
    assert profile == [("apart/30", 1, 9), ("low/20", 4, 8), ("high/10", 1, 7)]


def test_blocking_counts_from_the_first_release(two_tasks):
    low = table("task_stats", two_tasks)[1]
    assert (low["suspensions"], low["blocking"], low["max_tardiness"], low["incomplete"]) == (1, 2 * MS, 3 * MS, 1)


def test_a_miss_names_the_job_and_what_ran_in_its_place(two_tasks):
    (finding,) = table("findings", two_tasks)
    assert (finding["rule"], finding["subject"]) == ("deadline_miss", "low/20")
    assert finding["message"].startswith(
        "low/20 job 2 missed its deadline by 3.00 ms: it ran 4.00 ms, was suspended 2.00 ms and waited 7.00 ms. "
        "In its place ran high/10 (7.00 ms)."
    )
    assert "4 jobs, 1 missed (25.0%), 1 never completed" in " ".join(run(two_tasks).stdout.split())


def test_a_backlog_is_blamed_on_the_task_itself(tmp_path):
    schedule = Schedule().task(5, 2, 10).job(5, 2, 0, 10, 0, 19).job(5, 3, 10, 20, 19, 21)
    first, second = (row["message"] for row in table("findings", schedule.write(tmp_path)))
    assert "It ran too long" in first and "its own earlier jobs (9.00 ms)" in second


def test_only_the_tardiest_misses_are_explained(tmp_path):
    schedule = Schedule().task(5, 2, 10)
    for job in range(2, 152):
        schedule.job(5, job, job * 10, job * 10 + 1, job * 10, job * 10 + 2 + job / 100)
    findings = table("findings", schedule.write(tmp_path))
    assert len(findings) == 101 and "job 151 " in findings[0]["message"] and "150 jobs" in findings[-1]["message"]


def test_jobs_that_never_complete_and_lost_records(tmp_path):
    schedule = Schedule().task(5, 2, 10).release(5, 2, 0, 10).job(5, 3, 10, 20, 10, 12)
    schedule.add(st.SWITCH_TO, 5, 4, 20).add(st.COMPLETION, 5, 4, 22, 4 * MS).add(77, 5, 0, 0)
    schedule.release(5, 5, 30, 40).run(5, 5, 30, 45).release(5, 6, 40, 50).write(tmp_path)
    incomplete = [(row["job"], row["reason"]) for row in table("incomplete_jobs", tmp_path)]
    assert incomplete == [(2, "lost"), (5, "overdue"), (6, "ended")]
    assert diagnostics(tmp_path) == {
        "lost_completions": 1,
        "lost_releases": 1,
        "lost_switches": 1,
        "unknown_records": 1,
    }
    assert (0, 20, 2, "spin/5") in slices(tmp_path)
    assert "spin/5 job 5 never completed" in table("findings", tmp_path)[0]["message"]


def test_an_old_kernels_stale_bytes_are_no_execution_time(tmp_path):
    schedule = Schedule().task(5, 2, 10).job(5, 2, 0, 10, 0, 2)
    assert table("jobs", schedule.write(tmp_path))[0]["exec_time"] == 2 * MS
    assert table("jobs", schedule.add(st.ACTION, 0, 0, -1000, ORIGIN).write(tmp_path))[0]["exec_time"] is None


def test_an_undescribed_task_with_a_hostile_name(tmp_path):
    schedule = Schedule().job(7, 2, 0, 10, 0, 2).task(9, 1, 10, b"a\nb\x1b[2Jcdefghijk").write(tmp_path)
    lines = run("export", "st-job-stats", schedule).stdout.splitlines()
    assert len(lines) == 4 and lines[2] == "# task NAME=<unknown> PID=7 COST=0 PERIOD=0 CPU=-1"
    assert "\x1b" not in run(schedule).stdout + lines[1]
    assert report(schedule)["task_stats"][1]["period"] is None


@needs("st-job-stats")
def test_the_reference_gives_the_same_bytes(tmp_path):
    files = sorted(st.random_schedule(11).write(tmp_path).iterdir())
    assert run("export", "st-job-stats", *files).stdout == subprocess.check_output(["st-job-stats", *files], text=True)


@needs_corpus
def test_the_corpus():
    for expected in (CORPUS / "sched-trace").glob("*/expected.csv"):
        wanted = [line.split(",") for line in expected.read_text().splitlines()]
        for cells in wanted[1:] if (expected.parent / "NO_EXEC_TIME").exists() else []:
            cells[8:9] = ["0".rjust(11)] * (len(cells) > 1)
        assert [
            line.split(",") for line in run("export", "st-job-stats", expected.parent).stdout.splitlines()
        ] == wanted
