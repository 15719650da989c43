"""Perfetto's own protobuf classes (PyPI's `perfetto`) read our traces."""

import random
from collections import Counter, defaultdict

import pytest
from export_one_job import MS, ORIGIN, PHASES, SHOWN, write_all
from support.darshan_log import Log
from support.otf2_archive import DOUBLE, Archive
from support.tool import CORPUS, needs_corpus, run, table

protos = pytest.importorskip("perfetto.protos.perfetto.trace.perfetto_trace_pb2")
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


class Trace:
    """Follows interned names as Perfetto does, and checks that every track's slices are balanced and in time order."""

    def __init__(self, folder, *arguments):
        run("export", "perfetto", *arguments, "-o", folder / "out.pftrace")
        trace = protos.Trace.FromString((folder / "out.pftrace").read_bytes())
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size
        self.tracks, self.slices, self.counters, self.samples, self.flows = {}, [], [], [], defaultdict(list)
        self.origin, self._sequences, self._open, self._latest = None, {}, defaultdict(list), Counter()
        for packet in trace.packet:
            self._read(packet)
        assert not any(self._open.values())

    def _read(self, packet):
        if packet.HasField("clock_snapshot"):
            self.origin = {clock.clock_id: clock.timestamp for clock in packet.clock_snapshot.clocks}[1]
            return
        if packet.sequence_flags & 1:
            event = packet.trace_packet_defaults.perf_sample_defaults.timebase.name
            self._sequences[packet.trusted_packet_sequence_id] = {"event": event}
        known = self._sequences[packet.trusted_packet_sequence_id]
        for field, entries in packet.interned_data.ListFields():
            known |= {(field.name, entry.iid): entry for entry in entries}
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.uuid not in self.tracks and (not track.parent_uuid or track.parent_uuid in self.tracks)
            self.tracks[track.uuid] = track
        elif packet.HasField("track_event"):
            self._read_event(packet.timestamp, packet.track_event, known)
        elif packet.HasField("perf_sample"):
            frames = [
                known["frames", frame] for frame in known["callstacks", packet.perf_sample.callstack_iid].frame_ids
            ]
            assert all(
                known["mapping_paths", known["mappings", frame.mapping_id].path_string_ids[0]] for frame in frames
            )
            names = tuple(known["function_names", frame.function_name_id].str.decode() for frame in frames)
            self.samples.append((known["event"], packet.perf_sample.tid, packet.timestamp, names))

    def _read_event(self, time, event, known):
        track, stack = self.tracks[event.track_uuid], self._open[event.track_uuid]
        if event.type in (BEGIN, END):
            assert time >= self._latest[track.uuid]
            self._latest[track.uuid] = time
        if event.type == BEGIN:
            stack.append((known["event_names", event.name_iid].name, time))
        elif event.type == END:
            self.slices.append((*stack.pop(), time))
        elif event.type == COUNTER:
            self.counters.append((track.name, track.counter.unit_name, time, event.double_counter_value))
        for flow in (*event.flow_ids, *event.terminating_flow_ids):
            self.flows[flow].append((known["event_names", event.name_iid].name, track.name, time))


def slices_of(*arguments):
    return sorted((row["name"], row["start"], row["start"] + row["duration"]) for row in table("slices", *arguments))


def test_three_recordings_share_its_clock(tmp_path):
    trace = Trace(tmp_path, *write_all(tmp_path))
    assert trace.origin == ORIGIN
    for name, file, start, end in PHASES:
        assert (name, start * MS, end * MS) in trace.slices
        assert file is None or (file, start * MS, (start + 1) * MS) in trace.slices
        assert [time for _, _, time, stack in trace.samples if name in stack] == [
            time * MS for time in range(start, end)
        ]
    assert ("main", "solve", SHOWN) in [stack for *_, stack in trace.samples]


def test_requests_that_overlap_stay_balanced(tmp_path):
    chance, log = random.Random(3), Log(2).add("POSIX", "/file")
    for module in ("DXT_POSIX", "DXT_MPIIO"):
        starts = [chance.randrange(200) for _ in range(150)]
        log.dxt(
            "/file", 1, [(0, 1, start / 64, (start + chance.randrange(12)) / 64) for start in starts], module=module
        )
    path = log.write(tmp_path / "job.darshan")
    assert sorted(Trace(tmp_path, path).slices) == slices_of(path)


def test_regions_counters_and_messages(tmp_path):
    archive = Archive(tmp_path)
    sender, receiver = archive.location(0, process=0), archive.location(1, process=1)
    archive.group(0, 4, [0, 1])
    archive.group(1, 5, [0, 1])
    archive.communicator(0, "world", 1)
    archive.metric_member(0, "power", DOUBLE, "W")
    archive.metric_class(0, 0)
    sender.enter(0, "main").call(0, 0, "at once").enter(0, "MPI_Send").send(10, 1, 0, 7, 64).leave(20, "MPI_Send")
    sender.metric(20, 0, (DOUBLE, 1.5)).call(20, 20, "at once").leave(20, "main")
    receiver.enter(5, "MPI_Recv").event(30, 18, "iiil", 0, 0, 7, 64).leave(30, "MPI_Recv")
    path = archive.write()
    trace = Trace(tmp_path, path)
    assert sorted(trace.slices) == slices_of(path) and trace.counters == [("power", "W", 20, 1.5)]
    assert [[(name, track[:6], time) for name, track, time in ends] for ends in trace.flows.values()] == [
        [("send", "rank 0", 10), ("receive", "rank 1", 30)]
    ]


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "sched-trace/run-4cpu",
        "otf2/scorep1-late-sender-barrier",
        "darshan/example-dxt.darshan",
        "simpleperf/perf_with_trace_offcpu_v2.data.zst",
    ],
)
def test_the_corpus(tmp_path, name):
    got = Counter((name, end - start) for name, start, end in Trace(tmp_path, CORPUS / name).slices)
    assert got and got == Counter((name, end - start) for name, start, end in slices_of(CORPUS / name))
