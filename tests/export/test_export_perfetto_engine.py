"""Perfetto's own trace processor loads our traces, and is asked what its viewer asks."""

from export_inputs import MS, Scene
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
