"""Matching sends with receives, and the waits of both."""

import pytest
from parallel_job import WORLD, Job
from parallel_rows import columns, findings, waits
from support.otf2_archive import USER


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path, 4)


@pytest.mark.parametrize("options", [{}, {"paradigm": USER}, {"big_endian": True}, {"long_lengths": True}])
def test_late_sender_and_late_receiver(tmp_path, options):
    job = Job(tmp_path, 2, **options)
    job.receive(0, 10, 105, 1)
    job.send(1, 100, 102, 0)
    job.send(0, 200, 260, 1)
    job.receive(1, 250, 260, 0)
    assert waits(job.write()) == {(0, "late_sender", "MPI_Recv", 1): 90, (0, "late_receiver", "MPI_Send", 1): 50}


def test_a_send_that_returned_did_not_wait(job):
    job.send(0, 10, 50, 1)
    job.receive(1, 50, 60, 0)
    assert waits(job.write()) == {}


def test_waitall_counts_its_latest_sender_once_and_then_no_receiver(job):
    job.irecv(0, 1, 1)
    job.irecv(0, 3, 2)
    job.isend(0, 5, 3, 3)
    job.wait(0, 10, 100, (1, 1, WORLD), 3, (2, 2, WORLD), call="MPI_Waitall")
    job.send(1, 70, 71, 0)
    job.send(2, 40, 41, 0)
    job.receive(3, 90, 100, 0)
    assert waits(job.write()) == {(0, "late_sender", "MPI_Waitall", 1): 60}


def test_waitall_waits_for_the_receiver_that_posts_last(job):
    job.isend(0, 1, 1, 1)
    job.isend(0, 3, 2, 2)
    job.wait(0, 10, 100, 1, 2, call="MPI_Waitall")
    job.receive(1, 30, 35, 0)
    job.irecv(2, 80, 1)
    job.wait(2, 200, 201, (1, 0, WORLD))
    assert waits(job.write()) == {(0, "late_receiver", "MPI_Waitall", 2): 70}


def test_a_test_call_does_not_wait(job):
    job.irecv(0, 1, 1)
    job.wait(0, 10, 100, (1, 1, WORLD), call="MPI_Test")
    job.send(1, 70, 71, 0)
    assert waits(job.write()) == {}


def test_sendrecv_waits_once(job):
    for rank, start in (0, 10), (1, 60):
        location = job.tracks[rank].enter(start, "MPI_Sendrecv").send(start + 1, 1 - rank, WORLD)
        location.receive(70, 1 - rank, WORLD).leave(71, "MPI_Sendrecv")
    assert waits(job.write()) == {(0, "late_sender", "MPI_Sendrecv", 1): 50}


def test_receives_match_in_the_order_they_were_posted(job):
    job.irecv(0, 1, 1)
    job.irecv(0, 3, 2)
    job.wait(0, 10, 101, (2, 1, WORLD))
    job.wait(0, 110, 111, (1, 1, WORLD))
    job.send(1, 20, 21, 0)
    job.send(1, 100, 101, 0)
    path = job.write()
    assert waits(path) == {(0, "late_sender", "MPI_Wait", 1): 90}
    assert columns("deliveries", "sender,receiver,sent,received", path) == [(1, 0, 20, 111), (1, 0, 100, 101)]


@pytest.mark.parametrize("other", [{"tag": 7}, {"communicator": 5}])
def test_a_message_overtakes_on_another_tag_or_communicator(job, other):
    job.communicator(5, range(4))
    job.send(1, 20, 21, 0)
    job.send(1, 100, 101, 0, **other)
    job.receive(0, 10, 102, 1, **other)
    job.receive(0, 103, 104, 1)
    assert waits(job.write()) == {(0, "late_sender", "MPI_Recv", 1): 90}


def test_cancelled_requests_match_nothing(job):
    job.isend(1, 1, 9, 0)
    job.tracks[1].enter(5, "MPI_Wait").cancel(6, 9).leave(6, "MPI_Wait")
    job.send(1, 100, 101, 0)
    job.irecv(0, 1, 9)
    job.tracks[0].enter(5, "MPI_Wait").cancel(6, 9).leave(6, "MPI_Wait")
    job.receive(0, 10, 102, 1)
    path = job.write()
    assert waits(path) == {(0, "late_sender", "MPI_Recv", 1): 90}
    assert set(findings(path)) == {"late_sender"}
    assert columns("message_matrix", "sender,receiver,count", path) == [(1, 0, 1)]


def test_ranks_are_those_of_the_communicator(job):
    job.communicator(1, [3, 1])
    job.archive.inter_communicator(2, "inter", job.group([2]), job.group([1, 0]))
    job.receive(1, 10, 31, 0, communicator=1)
    job.send(3, 30, 31, 1, communicator=1)
    job.receive(2, 10, 51, 1, communicator=2)
    job.send(0, 50, 51, 0, communicator=2)
    assert waits(job.write()) == {(1, "late_sender", "MPI_Recv", 3): 20, (2, "late_sender", "MPI_Recv", 0): 40}


def test_any_thread_of_a_rank_may_send_and_receive(job):
    receiver, sender = job.thread(0), job.thread(1)
    job.receive(receiver, 10, 41, 1)
    job.receive(0, 50, 91, 1)
    job.send(1, 40, 41, 0)
    job.send(sender, 90, 91, 0)
    assert waits(job.write()) == {
        (receiver, "late_sender", "MPI_Recv", 1): 30,
        (0, "late_sender", "MPI_Recv", sender): 40,
    }


def test_one_thread_may_complete_the_requests_of_another(job):
    worker = job.thread(0)
    job.irecv(0, 1, 1)
    job.receive(0, 5, 61, 1)
    job.isend(0, 70, 2, 2)
    job.wait(worker, 10, 41, (1, 1, WORLD))
    job.wait(worker, 80, 100, 2)
    job.send(1, 40, 41, 0)
    job.send(1, 60, 61, 0)
    job.receive(2, 95, 100, 0)
    assert waits(job.write()) == {
        (worker, "late_sender", "MPI_Wait", 1): 30,
        (0, "late_sender", "MPI_Recv", 1): 55,
        (worker, "late_receiver", "MPI_Wait", 2): 15,
    }


def test_an_event_outside_an_mpi_call_does_not_make_its_region_wait(job):
    job.tracks[0].enter(0, "main").receive(100, 1, WORLD).leave(200, "main")
    job.send(1, 90, 91, 0)
    path = job.write()
    assert (waits(path), findings(path)) == ({}, {})


def test_a_receive_before_its_send_names_no_culprit_and_waits_no_longer_than_it_took(job):
    job.receive(0, 10, 30, 1)
    job.send(1, 100, 101, 0)
    path = job.write()
    assert waits(path) == {(0, "late_sender", "MPI_Recv", 1): 20}
    assert set(findings(path)) == {"corrected_clocks", "unreliable_clocks"}


def test_tracks_that_seem_to_wait_for_each_other_still_get_a_report(job):
    for rank in 0, 1:
        job.receive(rank, 10, 30, 1 - rank)
        job.send(rank, 30, 31, 1 - rank)
    path = job.write()
    assert (columns("delays", "track,duration", path), findings(path)) == ([(None, 40)], {})


def test_unmatched_messages_are_a_finding(job):
    job.send(2, 1, 2, 3)
    job.receive(1, 1, 2, 0)
    job.receive(1, 3, 4, 0)
    path = job.write()
    finding = findings(path)["unmatched_messages"]
    assert (waits(path), finding["subject"], finding["severity"]) == ({}, "rank 2", "warning")
    assert "1 send has no matching receive, from rank 2 to rank 3. 2 receives have no" in finding["message"]


def test_the_matrix_and_the_sizes(job):
    for time, (sender, receiver, size) in enumerate([(0, 2, 0), (0, 1, 1024), (0, 1, 2047), (3, 0, 2048)]):
        job.send(sender, time, time, receiver, size=size)
    path = job.write()
    assert columns("message_matrix", "sender,receiver,count,bytes", path) == [
        (0, 1, 2, 3071),
        (0, 2, 1, 0),
        (3, 0, 1, 2048),
    ]
    assert columns("message_sizes", "least,most,count", path) == [(0, 0, 1), (1024, 2047, 2), (2048, 4095, 1)]
