"""Waits in calls of which the tracer records only the region, as EZTrace 2.0 does."""

import random
import re

import pytest
from parallel_job import Job
from parallel_simulator import MS, US
from support.tool import run, table

STEPS = 8


def trace(folder, work, call="MPI_Sendrecv", groups=None, late_start=0, barrier=False):
    """In each step the ranks of a group work, and then wait for their slowest. Each clock starts with its rank."""
    size = len(work(0))
    job = Job(folder, size)
    begin = [late_start] + [0] * (size - 1)
    now = list(begin)
    for track in job.tracks:
        track.enter(0, "Working")
    for step in range(STEPS):
        came = [time + 2 * MS + round(more * MS) for time, more in zip(now, work(step), strict=True)]
        for group in groups or [range(size)]:
            end = max(came[rank] for rank in group) + 10 * US
            for rank in group:
                track, zero = job.tracks[rank], begin[rank]
                track.call(now[rank] - zero, now[rank] + 2 * MS - zero, "setup")
                track.call(now[rank] + 2 * MS - zero, came[rank] - zero, "solve")
                if barrier:
                    job.collective("MPI_Barrier", rank, came[rank] - zero, end - zero)
                else:
                    track.call(came[rank] - zero, end - zero, call)
                now[rank] = end
    for rank, track in enumerate(job.tracks):
        track.leave(now[rank] - begin[rank], "Working")
    return job.write()


def said(path, *options):
    rows = [row for row in table("findings", path, *options) if row["rule"] == "unexplained_mpi"]
    assert [row["subject"] for row in rows] in ([], [None])
    return rows[0]["message"] if rows else None


@pytest.mark.parametrize("call", ["MPI_Sendrecv", "MPI_Wait", "mpi_waitall_"])
def test_the_report_leads_with_the_hidden_time_and_the_probable_cause(tmp_path, call):
    path = trace(tmp_path, lambda step: [8, 8, 48, 8], call)
    message = (
        f"60.0% of all time is in `{call}`, where the trace does not show who was waited for. About 960 ms of that is "
        "probably waiting for rank 2, which works for 400 ms while the others average 80.0 ms. Even out the work in "
        "`solve` to save up to 240 ms."
    )
    assert said(path) == message
    report = " ".join(run(path).stdout.split())
    assert report.split("warning ")[1].startswith(message)
    assert "critical path unknown" in report
    assert "Regions on the critical path" not in run("report", path, "--format", "html").stdout


def test_a_window_has_figures_of_its_own(tmp_path):
    path = trace(tmp_path, lambda step: [8, 48] if step < 4 else [8, 8])
    assert "for rank 1, which works for 200 ms while the other works for 40.0 ms" in said(path, "--to", "200ms")
    assert said(path, "--from", "201ms") is None


def test_of_several_busy_ranks_none_is_singled_out(tmp_path):
    assert "for the busiest ranks, such as rank 3," in said(trace(tmp_path, lambda step: [8, 47, 8, 48]))


def test_ranks_that_take_turns_are_not_named(tmp_path):
    message = said(trace(tmp_path, lambda step: [48 if rank == step % 4 else 8 for rank in range(4)]))
    assert message.startswith("60.0% of all time is in `MPI_Sendrecv`")
    assert "none is named" in message


def test_a_busy_rank_that_nobody_waited_for_is_not_named(tmp_path):
    path = trace(tmp_path, lambda step: [8, 8, 8, 48, 150], groups=[range(4), [4]])
    assert "rank 4" not in (said(path) or "")


def test_a_tracers_slow_start_is_no_finding(tmp_path):
    assert said(trace(tmp_path, lambda step: [8] * 4, late_start=1500 * MS)) is None


def test_calls_with_events_hide_nothing(tmp_path):
    path = trace(tmp_path, lambda step: [8, 8, 48, 8], barrier=True)
    assert [row["rule"] for row in table("findings", path)] == ["wait_at_barrier"]
    assert "Regions on the critical path" in run("report", path, "--format", "html").stdout


def test_file_io_is_work(tmp_path):
    assert said(trace(tmp_path, lambda step: [8, 8, 48, 8], "MPI_File_write")) is None


def test_the_slow_rank_is_named_in_random_programs_and_nobody_in_balanced_ones(tmp_path):
    for seed in range(40):
        chance = random.Random(seed)
        size = chance.randint(2, 8)
        slow = chance.randrange(size) if seed % 2 else None
        work = [[chance.uniform(20, 21) + 30 * (rank == slow) for rank in range(size)] for _ in range(STEPS)]
        path = trace(tmp_path / str(seed), work.__getitem__, late_start=chance.randrange(500 * MS))
        assert re.findall(r"rank (\d+)", said(path) or "") == ([] if slow is None else [str(slow)]), seed


def with_bystander(folder, work, its_call):
    """Rank 4 works longest, makes one call, and ends with the others, which exchange messages among themselves."""
    job = Job(folder, 5)
    step = max(work) * MS
    for rank, track in enumerate(job.tracks[:4]):
        for start in range(0, STEPS * step, step):
            track.call(start, start + work[rank] * MS, "solve")
            track.call(start + work[rank] * MS, start + step, "MPI_Sendrecv")
    job.tracks[4].call(0, STEPS * step + MS, "solve")
    job.tracks[4].call(STEPS * step + MS, STEPS * step + MS + US, its_call)
    return job.write()


@pytest.mark.parametrize(("its_call", "named"), [("MPI_Comm_rank", "rank 2"), ("MPI_Send", "rank 4")])
def test_only_a_rank_that_could_be_a_partner_is_named(tmp_path, its_call, named):
    assert re.findall(r"rank \d", said(with_bystander(tmp_path, [8, 8, 48, 8], its_call))) == [named]


def test_work_after_the_last_exchange_does_not_hide_the_slow_rank(tmp_path):
    job = Job(tmp_path, 4)
    for rank, track in enumerate(job.tracks):
        work = (48 if rank == 2 else 8) * MS
        for start in range(0, 400 * MS, 50 * MS):
            track.call(start, start + work, "solve")
            track.call(start + work, start + 50 * MS, "MPI_Sendrecv")
    job.tracks[0].call(400 * MS, 800 * MS, "write_results")
    message = said(job.write())
    assert "probably waiting for rank 2," in message and "in `solve`" in message
