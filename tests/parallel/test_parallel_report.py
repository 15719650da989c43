"""The diagnosis, and the page that leads with it."""

import pytest
from parallel_job import Job
from parallel_rows import columns, findings, waits
from support.otf2_archive import MPI, USER, Archive
from support.tool import CORPUS, needs_corpus, report, run, table

MS = 10**6


def page(*arguments):
    return " ".join(run(*arguments).stdout.split())


def chain(folder, solve_times):
    """In each step, all ranks solve and then pack, and a message goes from rank to rank, starting at the slowest."""
    job, now = Job(folder, 4), 0
    for track in job.tracks:
        track.enter(0, "main")
    for times in solve_times:
        order = sorted(range(4), key=lambda rank: -times[rank])
        sent = now + (max(times) + 50) * MS
        for turn, rank in enumerate(order):
            packed = now + (times[rank] + 50) * MS
            job.tracks[rank].call(now, packed - 50 * MS, "solve").call(packed - 50 * MS, packed, "pack")
            job.tracks[rank].enter(packed, "exchange")
            if turn:
                job.receive(rank, packed, sent + turn, order[turn - 1])
            if turn < 3:
                job.send(rank, sent + turn, sent + turn + 1, order[turn + 1])
            job.tracks[rank].leave(sent + 4, "exchange")
            job.collective("MPI_Barrier", rank, sent + 4, sent + 5)
        now = sent + 5
    for track in job.tracks:
        track.leave(now, "main")
    return job.write()


def test_the_report_leads_with_the_rank_and_the_region_at_the_root(tmp_path):
    # The delay is shorter than `pack`, which is all that the late rank runs while the others wait.
    path = chain(tmp_path, [[10, 10, 50, 10]] * 5)
    cause = "30.0% of all time is waiting; 100.0% of that is in MPI_Recv under `exchange`, because rank 2 is late from "
    text = page(path)
    assert f"4 ranks warning {cause}`solve`." in text
    assert "70.0% parallel = 70.0% load balance × 100.0% communication" in text
    assert "critical path 500 ms: 50.0% in solve, 50.0% in pack" in text
    assert "imbalance solve takes 250 ms on rank 2, 100 ms on average" in text
    first = report(path)["findings"][0]
    assert (first["rule"], first["subject"], first["share"]) == ("late_sender", "rank 2", pytest.approx(0.3))
    assert columns("waits", "rank,cause_rank,count,call_path", path) == [
        (rank, cause, 5, "main;exchange;MPI_Recv") for rank, cause in [(0, 2), (1, 0), (3, 1)]
    ]
    assert "to save up to 150 ms (30.0% of the run)" in text
    assert columns("delays", "rank,call_path,duration", path)[0] == (2, "main;solve", pytest.approx(600 * MS))
    assert ("solve", 250 * MS, 100 * MS, 150 * MS) in columns("critical_profile", "name,duration,mean,imbalance", path)


def test_ranks_that_take_turns_are_not_one_culprit(tmp_path):
    path = chain(tmp_path, [[50 if rank == step else 10 for rank in range(4)] for step in range(4)])
    assert "because several ranks are late from `solve`" in findings(path)["late_sender"]["message"]


def test_the_cause_comes_before_other_warnings(tmp_path):
    job = Job(tmp_path, 2)
    job.tracks[0].enter(0, "main")
    job.receive(0, 10, 101, 1)
    job.tracks[1].call(0, 100, "solve")
    job.send(1, 100, 101, 0)
    text = page(job.write())
    assert text.index("of all time is waiting") < text.index("A region was never left")


def test_a_long_start_can_be_left_out(tmp_path):
    job = Job(tmp_path, 2)
    for rank, track in enumerate(job.tracks):
        track.call(0, 9 * MS + rank, "MPI_Init").call(9 * MS + rank, 10 * MS, "work")
    path = job.write()
    option = findings(path)["long_startup"]["message"].rstrip(".").split()[-2:]
    assert columns("efficiency", "parallel,in_mpi", path, *option) == [(1, 0)]


def test_a_trace_without_mpi_has_none_of_this(tmp_path):
    archive = Archive(tmp_path)
    for number in range(2):
        archive.location(number, process=number).call(0, 10 + 10 * number, "main")
    path = archive.write()
    assert table("waits", path) == table("critical_path", path) == []
    assert "efficiency" not in report(path) and "efficiency" not in page(path).replace(str(path), "")


@needs_corpus
def test_the_recorded_late_sender_and_barrier():
    path = CORPUS / "otf2" / "scorep1-late-sender-barrier"
    text = page(path)
    assert "is in MPI_Recv under `late_sender` and elsewhere, because rank 0 is late from `foo`" in text
    assert columns("delays", "rank,call_path", path)[:2] == [(0, "main;late_sender;foo"), (0, "main;barrier;foo")]
    assert {key: time for key, time in waits(path).items() if key[2] in ("MPI_Recv", "MPI_Barrier")} == {
        (1, "late_sender", "MPI_Recv", 0): 106116946908054 - 106107922094015,
        (2, "late_sender", "MPI_Recv", 1): 106117924094517 - 106107918769568,
        (3, "late_sender", "MPI_Recv", 2): 106118975541798 - 106107985107808,
        (1, "wait_at_barrier", "MPI_Barrier", 0): 106126796092142 - 106118960929793,
        (2, "wait_at_barrier", "MPI_Barrier", 0): 106126796092142 - 106119952296334,
        (3, "wait_at_barrier", "MPI_Barrier", 0): 106126796092142 - 106120065783752,
    }


@needs_corpus
@pytest.mark.parametrize(
    "folder", [pytest.param(path, id=path.name) for path in sorted(CORPUS.glob("otf2/scorep[1-7]*"))]
)
def test_recordings_match_whole_and_wait_no_longer_than_their_calls(folder):
    tables = report(folder)
    assert not [row for row in tables["findings"] if row["rule"] in ("unmatched_messages", "unmatched_collectives")]
    for region in tables["profile"]:
        assert sum(row["duration"] for row in tables["waits"] if row["name"] == region["name"]) <= region["self"]
    assert len(run(folder).stdout.splitlines()) <= 42


@needs_corpus
def test_a_recording_with_bad_clocks_and_no_completions():
    found = findings(CORPUS / "otf2" / "eztrace-mpi-ring")
    assert found["unmatched_messages"]["message"].startswith("80 sends have no matching receive")
    assert set(found) == {"unmatched_messages", "corrected_clocks"}


@pytest.mark.parametrize("paradigm", [MPI, USER])
def test_time_in_mpi_is_not_busy_whatever_paradigm_the_tracer_gives_it(tmp_path, paradigm):
    job = Job(tmp_path, 2, paradigm)
    job.tracks[0].call(0, 70, "solve")
    job.send(0, 70, 80, 1)
    job.receive(1, 0, 90, 0)
    job.tracks[1].call(90, 95, "solve")
    assert sorted(row["busy"] for row in table("track_profile", job.archive.write())) == [5, 70]


@needs_corpus
def test_the_report_of_a_cut_says_that_waits_are_missing(tmp_path):
    whole = CORPUS / "otf2" / "scorep1-late-sender-barrier"
    run("export", "otf2", whole, "--from", "5s", "--to", "12s", "-o", tmp_path / "cut")
    assert "incomplete_messages" in findings(tmp_path / "cut")
    assert "incomplete_messages" not in findings(whole, "--from", "5s", "--to", "12s")
