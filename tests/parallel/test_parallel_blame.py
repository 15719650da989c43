"""Root causes and clocks, on programs with a planted fault and on controls without one."""

import re
from collections import Counter

import pytest
from parallel_job import Job
from parallel_rows import columns, findings, waits
from parallel_simulator import MS, US, Simulation
from support.otf2_archive import OPENMP
from support.tool import run, table


def named(path):
    """The ranks and regions that findings are sure of, the first finding's first."""
    text = " ".join(row["message"] for row in table("findings", path))
    return [(int(rank), region) for rank, region in re.findall(r"because rank (\d+) is late(?: from `(\w+)`)?", text)]


def test_the_slow_rank_and_region_are_named_and_never_another(tmp_path):
    missed = []
    for seed in range(100):
        program = Simulation(tmp_path / str(seed), seed)
        names = named(program.path)
        assert {rank for rank, _ in names} <= {program.slow[0]}, seed
        missed += [seed] * (names[:1] != [program.slow])
    assert len(missed) <= 1, missed


def test_nobody_is_named_in_a_balanced_program(tmp_path):
    for seed in range(30):
        assert named(Simulation(tmp_path / str(seed), seed, balanced=True).path) == [], seed


def test_each_kind_of_wait_is_exact_and_good_clocks_are_left_alone(tmp_path):
    kinds = set()
    for seed in range(20):
        program, found = Simulation(tmp_path / str(seed), seed, skewed=False), Counter()
        for (rank, kind, _, _), time in waits(program.path).items():
            found[rank, kind] += time * (kind != "late_receiver")
        assert +found == +program.waited, seed
        assert table("clock_offsets", program.path) == []
        kinds |= {kind for _, kind in +found}
    assert len(kinds) == 11


@pytest.mark.parametrize(
    "options", [[], ["--from", "50ms", "--to", "150ms", "--track", "1"]], ids=["whole", "filtered"]
)
def test_delays_add_up_to_the_waits(tmp_path, options):
    path = Simulation(tmp_path, 3, skewed=False).path
    assert (
        sum(time for (time,) in columns("delays", "duration", path, *options))
        == sum(waits(path, *options).values())
        > 0
    )


def test_the_corrections_undo_the_offsets(tmp_path):
    program = Simulation(tmp_path, 1)
    left = [program.offsets[rank] + added for rank, added in columns("clock_offsets", "rank,offset", program.path)]
    assert len(left) == len(program.ranks) and max(left) - min(left) < 1000 * US


def test_a_clock_that_jumps_gets_nobody_blamed(tmp_path):
    job = Job(tmp_path, 3)
    for step in range(10):
        for rank, track in enumerate(job.tracks):
            start = step * 50 * MS + 900 * MS * (rank == 1 and step >= 5)
            ready = start + (40 if rank == 2 else 10) * MS
            track.call(start, ready, "solve")
            job.collective("MPI_Allreduce", rank, ready, start + 41 * MS)
    path = job.write()
    assert named(path) == [] and "unreliable_clocks" in findings(path)


def test_a_correction_does_not_part_clocks_that_agree(tmp_path):
    # Rank 0's clock starts 100 ms late, as under EZTrace. Only rank 2 enters the barrier late enough to prove it.
    job = Job(tmp_path, 3)
    job.collective("MPI_Barrier", 0, 60 * US, 80 * US)
    job.collective("MPI_Barrier", 1, 50 * US, 100 * MS)
    job.collective("MPI_Barrier", 2, 90 * US, 100 * MS)
    job.tracks[1].call(100 * MS, 150 * MS, "solve")
    job.send(1, 150 * MS, 151 * MS, 2)
    job.receive(2, 100 * MS, 151 * MS, 1)
    path = job.write()
    assert columns("clock_offsets", "rank,offset", path) == [(0, 100 * MS - 80 * US), (1, 0), (2, 0)]
    assert named(path) == [(1, "solve")]


@pytest.mark.parametrize(("call", "culprits"), [("MPI_Waitall", []), ("MPI_File_write", [(1, "MPI_File_write")])])
def test_a_rank_that_may_have_waited_unseen_is_not_to_blame(tmp_path, call, culprits):
    job = Job(tmp_path, 2)
    job.tracks[0].call(0, 10 * MS, "solve")
    job.tracks[1].call(0, 10 * MS, "solve").call(10 * MS, 50 * MS, call)
    job.collective("MPI_Allreduce", 0, 10 * MS, 51 * MS)
    job.collective("MPI_Allreduce", 1, 50 * MS, 51 * MS)
    path = job.write()
    finding = findings(path)["wait_at_nxn"]
    assert named(path) == culprits and f"`{call}`" in finding["message"]
    assert bool(finding["subject"]) == bool(culprits)


def test_a_rank_whose_trace_starts_late_is_not_to_blame(tmp_path):
    job = Job(tmp_path, 2)
    for rank, track in enumerate(job.tracks):
        track.enter(100 * rank, "Working")
        job.collective("MPI_Barrier", rank, 100 * rank + 1, 102)
        track.enter(103, "EZTrace finalize").leave(103, "Working").leave(103, "EZTrace finalize")
    path = job.write()
    assert (columns("delays", "track,duration", path), findings(path)) == ([(None, 100)], {})


def test_a_wait_for_a_critical_section_is_charged_to_the_work_in_it(tmp_path):
    job, section = Job(tmp_path, 1), "!$omp critical @solver.c:1"
    job.thread(0)
    job.archive.region(50, section, OPENMP)
    for order, (came, held, left) in enumerate([(0, 0, 100), (0, 100, 101)]):
        track = job.tracks[order].enter(came, section).event(held, 57, "Bii", OPENMP, 7, order)
        track.call(held, left, "insert").event(left, 58, "Bii", OPENMP, 7, order).leave(left, section)
    path = job.write()
    assert waits(path) == {(1, "wait_at_omp_lock", section, 0): 100}
    assert columns("delays", "track,name,duration", path) == [(0, "insert", 100)]


def test_eztraces_barriers_are_waits_and_work_may_last_for_minutes(tmp_path):
    job, minute = Job(tmp_path, 1), 60_000 * MS
    job.thread(0)
    for track, done in zip(job.tracks, [minute, 10 * minute], strict=True):
        track.call(0, done, "OpenMP For").call(done, 10 * minute, "OpenMP implicit barrier")
    path = job.write()
    assert columns("efficiency", "load_balance", path) == [(pytest.approx(0.55),)]
    assert columns("delays", "track,name,duration", path) == [(1, "OpenMP For", 9 * minute)]


def test_time_in_mpi_that_nothing_explains_is_stated(tmp_path):
    job = Job(tmp_path, 2)
    for track in job.tracks:
        track.call(0, 40 * MS, "solve").call(40 * MS, 100 * MS, "MPI_Neighbor_alltoall")
    assert "unexplained    120 ms in MPI (60.0% of all time)" in run(job.write()).stdout
