"""Waits in collectives and at OpenMP barriers."""

import pytest
from parallel_job import Job
from parallel_rows import columns, findings, waits
from support.otf2_archive import COMM_LOCATIONS, OPENMP, UNDEFINED

STARTS = [10, 70, 40, 20]
BARRIER, IMPLICIT_BARRIER_ROLE, TEAM = "implicit barrier", 16, 9


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path, 4)


@pytest.mark.parametrize(
    ("call", "root", "kind", "cause", "expected"),
    [
        ("MPI_Barrier", UNDEFINED, "wait_at_barrier", 1, {0: 60, 2: 30, 3: 50}),
        ("MPI_Allreduce", UNDEFINED, "wait_at_nxn", 1, {0: 60, 2: 30, 3: 50}),
        ("MPI_Alltoall", UNDEFINED, "wait_at_nxn", 1, {0: 60, 2: 30, 3: 50}),
        ("MPI_Alltoallv", UNDEFINED, "wait_at_nxn", 1, {0: 60, 2: 30, 3: 50}),
        ("MPI_Bcast", 2, "late_broadcast", 2, {0: 30, 3: 20}),
        ("MPI_Scatter", 0, None, None, {}),
        ("MPI_Reduce", 0, "early_reduce", 1, {0: 60}),
        ("MPI_Gather", 3, "early_reduce", 1, {3: 50}),
        ("MPI_Gather", 1, None, None, {}),
    ],
)
@pytest.mark.parametrize("size", [8, 0], ids=["with sizes", "without"])
def test_who_waits_for_whom(job, call, root, kind, cause, expected, size):
    for rank, start in enumerate(STARTS):
        job.collective(call, rank, start, 100, root=root, sent=size, received=size)
    assert waits(job.write()) == {(rank, kind, call, cause): time for rank, time in expected.items()}


def test_a_rank_that_moves_no_data_neither_waits_nor_is_waited_for(job):
    for rank, start in enumerate(STARTS):
        job.collective("MPI_Allgather", rank, start, 100, sent=8 * (rank != 1), received=8 * (rank != 0))
    assert waits(job.write()) == {(3, "wait_at_nxn", "MPI_Allgather", 2): 20}


def test_each_communicator_has_its_own_order_and_roots(job):
    job.communicator(1, [3, 1])
    job.collective("MPI_Bcast", 1, 10, 31, communicator=1, root=0)
    job.collective("MPI_Bcast", 3, 30, 31, communicator=1, root=0)
    for rank in range(4):
        job.collective("MPI_Barrier", rank, 45 if rank else 40, 50)
    assert waits(job.write()) == {
        (1, "late_broadcast", "MPI_Bcast", 3): 20,
        (0, "wait_at_barrier", "MPI_Barrier", 1): 5,
    }


def test_a_broadcast_between_two_groups(job):
    job.archive.inter_communicator(1, "inter", job.group([0, 1]), job.group([2, 3]))
    for rank, root in enumerate([UNDEFINED - 2, UNDEFINED - 1, 1, 1]):
        job.collective("MPI_Bcast", rank, STARTS[rank], 100, communicator=1, root=root)
    assert waits(job.write()) == {(2, "late_broadcast", "MPI_Bcast", 1): 30, (3, "late_broadcast", "MPI_Bcast", 1): 50}


def test_a_missing_member_is_a_finding(job):
    job.collective("MPI_Barrier", 0, 10, 31)
    job.collective("MPI_Barrier", job.thread(1), 30, 31)
    path = job.write()
    assert waits(path) == {(0, "wait_at_barrier", "MPI_Barrier", 4): 20}
    assert "unmatched_collectives" in findings(path)


def test_collectives_that_are_out_of_step_give_no_waits(job):
    for rank, start in enumerate(STARTS):
        job.collective("MPI_Allreduce" if rank else "MPI_Barrier", rank, start, 100)
    path = job.write()
    assert (waits(path), set(findings(path))) == ({}, {"unmatched_collectives"})


@pytest.fixture
def threads(tmp_path):
    job = Job(tmp_path, 1)
    job.thread(0)
    job.archive.region(50, BARRIER, OPENMP, role=IMPLICIT_BARRIER_ROLE)
    return job


def define_team(job):
    job.archive.group(99, COMM_LOCATIONS, [track.id for track in job.tracks], paradigm=OPENMP)
    job.communicator(TEAM, [0, 1], paradigm=OPENMP)


def test_the_critical_path_follows_a_team_back_to_its_fork(threads):
    define_team(threads)
    master, worker = threads.tracks
    master.enter(0, "main").call(0, 5, BARRIER).call(5, 100, "serial")
    for location, start, end in (master, 100, 120), (worker, 102, 180):
        location.begin_team(start, TEAM).call(start, end, "loop").call(end, 181, BARRIER).end_team(181, TEAM)
    master.leave(200, "main")
    path = threads.write()
    assert waits(path) == {(0, "wait_at_omp_barrier", BARRIER, 1): 60}
    assert columns("critical_path", "track,start,duration,kind", path) == [
        (0, 0, 102, None),
        (1, 102, 78, "omp_fork"),
        (0, 180, 20, "wait_at_omp_barrier"),
    ]
    assert "because rank 0 (worker) is late from `loop`" in findings(path)["wait_at_omp_barrier"]["message"]
    assert columns("efficiency", "mean_useful,most_useful", path) == [((134 + 78) // 2, 134)]


def test_running_tasks_in_a_barrier_is_not_waiting(threads):
    define_team(threads)
    master, worker = (location.begin_team(1, TEAM) for location in threads.tracks)
    master.enter(10, BARRIER).switch(20, 1, team=TEAM).call(20, 45, "task").switch(45, 0, team=TEAM).leave(101, BARRIER)
    worker.call(100, 101, BARRIER)
    assert waits(threads.write()) == {(0, "wait_at_omp_barrier", BARRIER, 1): 65}


def test_without_teams_the_threads_of_a_process_meet(threads):
    threads.tracks[0].call(10, 31, BARRIER).call(90, 91, BARRIER)
    threads.tracks[1].call(30, 31, BARRIER).call(40, 91, BARRIER)
    assert waits(threads.write()) == {
        (0, "wait_at_omp_barrier", BARRIER, 1): 20,
        (1, "wait_at_omp_barrier", BARRIER, 0): 50,
    }
