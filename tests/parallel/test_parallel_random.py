"""Random programs, whose waits are noted as they are simulated. The other figures are checked against `slices`."""

import random
from collections import Counter

import pytest
from parallel_job import WORLD, Job
from parallel_rows import columns, waits
from support.tool import run, table

RANKS, STEPS = 4, 150


class Program:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.job = Job(folder, RANKS)
        self.now = [self.random.randrange(1, 50) for _ in range(RANKS)]
        self.waits = []
        for rank in range(RANKS):
            self.job.tracks[rank].enter(self.now[rank], "main")
        for _ in range(STEPS):
            for rank in range(RANKS):
                self.work(rank, 3)
            self.random.choice([self.message, self.halo, self.meeting])()
        for rank in range(RANKS):
            self.job.tracks[rank].leave(self.now[rank] + rank, "main")
        self.path = self.job.write()

    def work(self, rank, depth):
        for _ in range(self.random.randrange(depth + 1)):
            name = self.random.choice("abcde")
            self.job.tracks[rank].enter(self.now[rank], name)
            self.now[rank] += self.random.randrange(20)
            self.work(rank, depth - 1)
            self.job.tracks[rank].leave(self.now[rank], name)
            self.now[rank] += self.random.randrange(3)

    def note(self, rank, kind, call, until):
        if until > self.now[rank]:
            self.waits.append((rank, kind, call, self.now[rank], until))

    def message(self):
        sender, receiver = self.random.sample(range(RANKS), 2)
        tag, end = self.random.randrange(3), max(self.now[sender], self.now[receiver]) + 2
        self.note(receiver, "late_sender", "MPI_Recv", self.now[sender])
        self.note(sender, "late_receiver", "MPI_Send", self.now[receiver])
        self.job.send(sender, self.now[sender], end, receiver, tag)
        self.job.receive(receiver, self.now[receiver], end, sender, tag)
        self.now[sender] = self.now[receiver] = end

    def halo(self):
        """Each rank sends to the next two, and posts its receives first."""
        posted, sent = list(self.now), [now + 2 for now in self.now]
        for rank in range(RANKS):
            for hop in 1, 2:
                self.job.irecv(rank, posted[rank] + hop - 1, hop)
            for hop in 1, 2:
                self.job.isend(rank, sent[rank] + hop - 1, 10 + hop, (rank + hop) % RANKS, hop)
            self.now[rank] += 4
            self.work(rank, 2)
        for rank in range(RANKS):
            last_send = max(sent[rank - hop] + hop - 1 for hop in (1, 2))
            last_post = max(posted[(rank + hop) % RANKS] + hop - 1 for hop in (1, 2))
            if last_send > self.now[rank]:
                self.note(rank, "late_sender", "MPI_Waitall", last_send)
            else:
                self.note(rank, "late_receiver", "MPI_Waitall", last_post)
            requests = [11, 12, *((hop, (rank - hop) % RANKS, WORLD, hop) for hop in (1, 2))]
            self.random.shuffle(requests)
            end = max(self.now[rank], last_send, last_post) + 2
            self.job.wait(rank, self.now[rank], end, *requests, call="MPI_Waitall")
            self.now[rank] = end

    def meeting(self):
        call, kind = self.random.choice([("MPI_Barrier", "wait_at_barrier"), ("MPI_Allreduce", "wait_at_nxn")])
        last = max(self.now)
        for rank in range(RANKS):
            self.note(rank, kind, call, last)
            self.job.collective(call, rank, self.now[rank], last + 1 + rank)
            self.now[rank] = last + 1 + rank


@pytest.fixture(scope="module", params=range(3))
def program(request, tmp_path_factory):
    return Program(tmp_path_factory.mktemp("job"), request.param)


@pytest.fixture(scope="module")
def running(program):
    """The innermost region in each nanosecond of each track."""
    innermost = {}
    for track, name, start, duration in reversed(columns("slices", "track,name,start,duration", program.path)):
        innermost.update(((track, time), name) for time in range(start, start + duration))
    return innermost


def without_causes(sums):
    merged = Counter()
    for key, time in sums.items():
        merged[key[:3]] += time
    return merged


def planted(program, only=None, start=0, end=2**62):
    sums = Counter()
    for rank, kind, call, since, until in program.waits:
        sums[rank, kind, call] += max(min(until, end) - max(since, start), 0) * (only in (None, rank))
    return +sums


def test_waits_are_the_planted_ones(program):
    assert without_causes(waits(program.path)) == planted(program)


def test_a_filter_cuts_the_waits_and_unmatches_nothing(program):
    first = min(start for (start,) in columns("slices", "start", program.path))
    options = ["--track", "2", "--from", "3us", "--to", "9us"]
    expected = planted(program, 2, first + 3000, first + 9000)
    assert expected and without_causes(waits(program.path, *options)) == expected
    assert not any(row["rule"].startswith("unmatched") for row in table("findings", program.path, *options))


def test_the_critical_path_is_unbroken_and_holds_no_waiting(program, running):
    path = columns("critical_path", "track,start,duration", program.path)
    assert [start + duration for _, start, duration in path[:-1]] == [start for _, start, _ in path[1:]]
    assert sum(path[-1][1:]) == max(time for _, time in running) + 1
    instants = {(track, time) for track, start, duration in path for time in range(start, start + duration)}
    assert not instants & {(rank, time) for rank, _, _, since, until in program.waits for time in range(since, until)}
    on_path = Counter(running[instant] for instant in instants)
    assert dict(columns("critical_profile", "name,duration", program.path)) == on_path


def test_the_profile_over_time(program, running):
    rows = columns("time_profile", "start,duration,name,self", program.path)
    first, width = rows[0][:2]
    expected = Counter((time - (time - first) % width, name) for (_, time), name in running.items())
    assert {(start, name): time for start, _, name, time in rows} == expected
    assert 90 < len({row[0] for row in rows}) <= 100


def test_imbalance_and_efficiency(program, running):
    times = Counter((name, track) for (track, _), name in running.items())
    for name, least, mean, most in columns("imbalance", "name,least,mean,most", program.path):
        own = [times[name, rank] for rank in range(RANKS)]
        assert (least, mean, most) == (min(own), sum(own) // RANKS, max(own))
    useful = Counter(track for (track, _), name in running.items() if not name.startswith("MPI_")).values()
    runtime, mean = len({time for _, time in running}), sum(useful) / RANKS
    (found,) = columns("efficiency", "load_balance,communication,parallel", program.path)
    assert found == pytest.approx((mean / max(useful), max(useful) / runtime, mean / runtime))


@pytest.mark.threaded
def test_the_number_of_threads_changes_nothing(program):
    outputs = {run("report", program.path, "--format", "json", "--threads", threads).stdout for threads in (1, 4)}
    assert len(outputs) == 1
