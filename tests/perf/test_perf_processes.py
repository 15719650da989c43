"""The order of records, and the lives of threads and mappings."""

import random

import pytest
from support.perf_data import PID, Event, Recording
from support.perf_views import APP, column, in_app, leaves, places, samples, started
from support.tool import table

LIB = 0x7000000
PAGE = 0x1000


@pytest.mark.parametrize("rounds", [False, True])
def test_a_sample_lies_before_the_mapping_that_it_needs(tmp_path, rounds):
    recording = started()
    recording.sample(LIB + 1, 10)
    recording.sample(LIB + 3, 30)
    if rounds:
        recording.end_round()
    recording.mmap(LIB, PAGE, "/absent/lib", time=20)
    recording.sample(LIB + 2, 25)
    assert leaves(recording.write(tmp_path)) == [(None, LIB + 1), ("lib", 2), ("lib", 3)]


@pytest.mark.parametrize("event", [Event(), Event(flags=())], ids=["equal times", "untimed mappings"])
def test_file_order_decides_where_time_does_not(tmp_path, event):
    recording = started(event)
    recording.sample(APP + 2, 10)
    recording.mmap(APP, PAGE, "/absent/new", time=10)
    recording.sample(APP + 1, 10)
    assert leaves(recording.write(tmp_path)) == [("app", 2), ("new", 1)]


def test_the_rest_of_an_overlapped_mapping_keeps_its_offsets(tmp_path):
    recording = Recording()
    recording.mmap(LIB, 3 * PAGE, "/absent/old", 0x5000, time=1)
    recording.mmap(LIB + PAGE, PAGE, "/absent/new", 0x9000, time=2)
    for offset in (0xFFF, 0x1000, 0x1FFF, 0x2000, 0x3000):
        recording.sample(LIB + offset, 3)
    expected = [("old", 0x5FFF), ("new", 0x9000), ("new", 0x9FFF), ("old", 0x7000), (None, LIB + 0x3000)]
    assert leaves(recording.write(tmp_path)) == expected


def test_a_made_up_fork_copies_no_mappings(tmp_path):
    recording = started()
    recording.fork(200, made_up=True)
    recording.fork(300, time=1)
    recording.sample(APP, 2, pid=200)
    recording.sample(APP, 3, pid=300)
    assert leaves(recording.write(tmp_path)) == [(None, APP), ("app", 0)]


def test_a_sample_may_follow_its_exit(tmp_path):
    recording = started()
    recording.exit(PID, time=1)
    recording.sample(APP, 2)
    [sample] = samples(recording.write(tmp_path))
    assert (sample["thread"]["name"], places(sample)) == ("app", in_app(0))


@pytest.mark.parametrize("exit_recorded", [True, False])
def test_a_pid_that_is_forked_again_is_a_new_track(tmp_path, exit_recorded):
    recording = started()
    recording.fork(200, time=1)
    recording.comm("first", pid=200, is_exec=True, time=2)
    recording.sample(APP, 3, pid=200)
    if exit_recorded:
        recording.exit(200, time=4)
    recording.fork(200, time=5)
    recording.sample(APP, 6, pid=200)
    assert [row["thread"]["name"] for row in samples(recording.write(tmp_path))] == ["first", "app"]


def test_a_tid_that_comes_back_in_another_process_without_a_fork(tmp_path):
    recording = started()
    recording.fork(PID, tid=101, time=1)
    recording.sample(APP, 2, tid=101)
    recording.exit(PID, tid=101, time=3)
    recording.comm("other", pid=101, is_exec=True, time=4)
    recording.sample(APP, 5, pid=101)
    threads = [row["thread"] for row in samples(recording.write(tmp_path))]
    assert [(thread["pid"], thread["name"]) for thread in threads] == [(PID, "app"), (101, "other")]


def test_a_thread_seen_before_its_leader_knows_its_process(tmp_path):
    recording = Recording()
    recording.sample(APP, 1, tid=PID + 1)
    recording.comm("app", time=2)
    assert {row["tid"]: row["process"] for row in table("tracks", recording.write(tmp_path))} == {
        100: "app",
        101: "app",
    }


def test_idle_and_unknown_threads(tmp_path):
    recording = started()
    recording.sample(APP, 1, pid=0)
    recording.sample(APP, 2, pid=-1)
    threads = [row["thread"] for row in samples(recording.write(tmp_path))]
    assert [(thread["tid"], thread["name"]) for thread in threads] == [(0, "swapper"), (None, None)]


def test_a_name_may_hold_any_bytes(tmp_path):
    recording = Recording()
    recording.comm(b'caf\xe9 "\n\x1b')
    assert [row["name"] for row in table("tracks", recording.write(tmp_path))] == ['caf\\xE9 "\n\x1b']


def test_track_filter(tmp_path):
    recording = started()
    for time, name in enumerate(["worker-a", "worker-b", "logger"], 1):
        recording.comm(name, tid=PID + time)
        recording.sample(APP, time, tid=PID + time)
    path = recording.write(tmp_path)
    assert column("time", path, "--track", "worker*") == [1, 2]
    assert column("time", path, "--track", PID + 3) == [3]


class Machine:
    """A naive model: each process has a dictionary of pages, and each thread is a dictionary that samples share."""

    def __init__(self, rng):
        self.rng, self.recording = rng, Recording()
        self.recording.comm("init")
        self.threads = {PID: {"pid": PID, "tid": PID, "name": "init"}}
        self.pages = {PID: {}}
        self.expected = []

    def step(self, time):
        actions = [self.sample, self.map, self.fork, self.spawn, self.execute, self.rename, self.exit]
        [action] = self.rng.choices(actions, [20, 10, 2, 2, 1, 1, 3])
        action(self.rng.choice(list(self.threads.values())), time)

    def sample(self, thread, time):
        pages = [self.rng.randrange(16), self.rng.randrange(16), 3]
        addresses = [LIB + page * PAGE + 8 for page in pages]
        callers = [address + 1 for address in addresses[1:]]
        self.recording.sample(addresses[0], time, pid=thread["pid"], tid=thread["tid"], callers=callers)
        found = [self.pages[thread["pid"]].get(page, (None, LIB + page * PAGE)) for page in pages]
        self.expected.append((thread, [(module, start + 8) for module, start in found]))

    def map(self, thread, time):
        first, count, offset = self.rng.randrange(16), self.rng.randrange(1, 8), self.rng.randrange(9) * PAGE
        name = f"lib{self.rng.randrange(5)}"
        self.recording.mmap(LIB + first * PAGE, count * PAGE, f"/absent/{name}", offset, pid=thread["pid"], time=time)
        self.pages[thread["pid"]].update({first + page: (name, offset + page * PAGE) for page in range(count)})

    def clone(self, parent, time, pid=None):
        tid = min(set(range(PID, PID + 999)) - set(self.threads))
        self.threads[tid] = {"pid": pid or tid, "tid": tid, "name": parent["name"]}
        self.recording.fork(pid or tid, tid=tid, parent=parent["pid"], parent_tid=parent["tid"], time=time)
        return tid

    def fork(self, thread, time):
        self.pages[self.clone(thread, time)] = dict(self.pages[thread["pid"]])

    def spawn(self, thread, time):
        self.clone(thread, time, thread["pid"])

    def is_alone(self, thread):
        return sum(other["pid"] == thread["pid"] for other in self.threads.values()) == 1

    def execute(self, thread, time):
        if self.is_alone(thread):
            self.pages[thread["pid"]] = {}
            self.rename(thread, time, is_exec=True)

    def rename(self, thread, time, is_exec=False):
        thread["name"] = f"name{time}"
        self.recording.comm(thread["name"], pid=thread["pid"], tid=thread["tid"], is_exec=is_exec, time=time)

    def exit(self, thread, time):
        if thread["tid"] != PID and (thread["tid"] != thread["pid"] or self.is_alone(thread)):
            self.recording.exit(thread["pid"], tid=thread["tid"], time=time)
            del self.threads[thread["tid"]]

    def deal_into_buffers(self):
        """Each round holds one CPU's records after another's."""
        records = self.recording.take_records()
        for start in range(0, len(records), 50):
            self.recording.records += sorted(records[start : start + 50], key=lambda _: self.rng.randrange(4))
            self.recording.end_round()


@pytest.mark.parametrize("seed", range(25))
def test_random_lives_agree_with_a_model(tmp_path, seed):
    machine = Machine(random.Random(seed))
    for time in range(1, 400):
        machine.step(time)
    machine.deal_into_buffers()
    rows = samples(machine.recording.write(tmp_path))
    found = [({key: row["thread"][key] for key in ("pid", "tid", "name")}, places(row)) for row in rows]
    assert found == machine.expected
    pairs = {(row["track"], id(thread)) for row, (thread, _) in zip(rows, machine.expected, strict=True)}
    assert len(pairs) == len({track for track, _ in pairs}) == len({life for _, life in pairs})
