"""Perfetto's own trace processor loads our traces, and is asked what its viewer asks."""

from collections import Counter

import pytest
from export_inputs import CLOCK, CYCLES, MS, Scene, random_scene
from support.otf2_archive import Archive
from support.perf_data import PID
from support.perfetto_engine import ask
from support.tool import needs, run

pytestmark = needs("node")


def exported(folder, *arguments):
    run("export", "perfetto", *arguments, "-o", folder / "out.pftrace")
    return folder / "out.pftrace"


def test_threads_keep_their_names_and_their_one_process_across_sources(tmp_path):
    names = {PID: "app", 101: "render", 102: "audio", 103: "net"}
    paths = []
    for side in "ab":
        scene = Scene(tmp_path / side)
        for tid, name in names.items():
            scene.comm(name, tid=tid)
            scene.hit(tid * MS, "main", tid=tid)
        paths.append(scene.arguments()[0])
    sampled, processes = ask(
        exported(tmp_path, *paths),
        "select tid, name, count(*) as samples from perf_sample join thread using (utid) group by utid",
        "select pid, name from process where pid",
    )
    assert sampled == [(tid, name, 2) for tid, name in names.items()]
    assert processes == [(PID, "app")]


def flame_graph(process):
    """The query behind the viewer's flame graph of a process: each innermost function, and its count of samples."""
    samples = f"select callsite_id from perf_sample join thread using (utid) join process using (upid) where {process}"
    boxes = f"_callstacks_for_callsites!(({samples}))"
    return f"include perfetto module linux.perf.samples; select name, sum(self_count) as count from {boxes} group by 1"


@pytest.mark.threaded
def test_the_flame_graph_has_each_events_shares_though_it_only_counts_samples(tmp_path):
    arguments, model = random_scene(tmp_path, 5, CLOCK, CYCLES)
    *graphs, threads, counters = ask(
        exported(tmp_path, *arguments, "--threads", 3),
        flame_graph("process.name = 'app'"),
        flame_graph("process.name = 'app [cycles]'"),
        "select distinct name from perf_sample join thread using (utid)",
        "select name, sum(value) as total from counter join counter_track on track_id = counter_track.id group by 1",
    )
    for event, graph in zip(["cpu-clock", "cycles"], graphs, strict=True):
        weights = Counter()
        for _, _, stack, period in filter(lambda sample: sample[0] == event, model):
            weights[stack[-1]] += period
        shares = {name: count / sum(dict(graph).values()) for name, count in graph}
        assert shares == pytest.approx({name: weight / weights.total() for name, weight in weights.items()}, abs=0.001)
        assert dict(counters)[event] == pytest.approx(weights.total(), rel=0.001)
    assert {name for (name,) in threads} == {
        name + mark for name in ("app", "pool", "io") for mark in ("", " [cycles]")
    }


def test_a_profile_without_times_is_exact_and_regions_keep_their_lengths(tmp_path):
    (tmp_path / "in.folded").write_text("main;parse 700\nmain;render 200\nmain 100\n")
    archive = Archive(tmp_path / "run")
    archive.location(0).enter(0, "main").call(5, 10**10, "solve").leave(10**10 + 1, "main")
    graph, slices = ask(
        exported(tmp_path, tmp_path / "in.folded", archive.write()),
        flame_graph("true"),
        "select name, dur, depth from slice",
    )
    assert dict(graph) == {"parse": 7, "render": 2, "main": 1}
    assert slices == [("main", 10**10 + 1, 0), ("solve", 10**10 - 5, 1)]
