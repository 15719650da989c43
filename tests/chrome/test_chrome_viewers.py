"""Perfetto's engine as the judge: of what we read, and of what we export."""

import json
from collections import Counter

from support.perfetto_engine import ask
from support.tool import needs, run, table
from support.torch_trace import training

SLICES = "select name, dur, depth from slice"


def trace_with_details(path):
    process = training(steps=3, layers=2)
    process.events[0]["args"] = {"dims": [[2, 3], []], "about": {"ok": True, "rate": 0.5, "who": 'a "b"'}}
    process.events.append({"ph": "i", "name": "saved", "pid": process.pid, "tid": process.pid, "ts": process.clock + 9})
    return process.write(path)


@needs("node")
def test_our_slices_are_those_of_perfettos_engine(tmp_path):
    path = training(steps=3, layers=2).write(tmp_path / "run.json")
    (theirs,) = ask(path, SLICES)
    assert Counter(theirs) == Counter((row["name"], row["duration"], row["depth"]) for row in table("slices", path))


@needs("node")
def test_a_window_keeps_its_flows_args_and_instants(tmp_path):
    run("export", "perfetto", trace_with_details(tmp_path / "run.json"), "--to", "7ms", "-o", tmp_path / "cut.pftrace")
    flows, args, instants = ask(
        tmp_path / "cut.pftrace",
        "select a.name as a, b.name as b from flow join slice a on a.id = slice_out join slice b on b.id = slice_in",
        "select key, display_value from slice join args using (arg_set_id) "
        " where name like 'Prof%' and key like 'debug%'",
        "select name from slice where dur = 0",
    )
    assert Counter(flows) == {
        ("cudaLaunchKernel", "sm90_gemm_bf16"): 2,
        ("cudaLaunchKernel", "softmax_warp_forward"): 1,
    }
    assert dict(args) == {
        **{"debug.dims[0][0]": "2", "debug.dims[0][1]": "3", "debug.dims[1]": "[]"},
        **{"debug.about.ok": "true", "debug.about.rate": "0.5", "debug.about.who": 'a "b"'},
    }
    assert instants == [("saved",)]


def test_a_window_without_events_is_not_exported_silently(tmp_path):
    path = trace_with_details(tmp_path / "run.json")
    assert "no events" in run("export", "perfetto", path, "--from", "9s", "-o", tmp_path / "none.pftrace").stderr
    assert run("export", "perfetto", path, "--from", "1ms", "-o", tmp_path / "some.pftrace").stderr == ""


def test_an_instant_keeps_its_name_in_the_firefox_profile(tmp_path):
    run("export", "firefox", trace_with_details(tmp_path / "run.json"), "-o", tmp_path / "out.json")
    profile = json.loads((tmp_path / "out.json").read_text())
    names = {profile["shared"]["stringArray"][i] for thread in profile["threads"] for i in thread["markers"]["name"]}
    assert "saved" in names and not any("witch" in name for name in names)
