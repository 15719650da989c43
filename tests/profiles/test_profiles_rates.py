"""`compare` takes rates of profiles that the clock has cut, totals of a job's runs, and asks where it cannot tell."""

import json
import re

import pytest
from support.pprof_file import HEAP, LOCKS, TICK, Profile
from support.tool import run


def side(folder, lengths, load=0.4, flush=0.25):
    """`load` is in CPUs, and `flush` the part of it that main.flush has."""
    for n, seconds in enumerate(lengths):
        ticks = seconds * load * 100 * (1 + 0.004 * n)
        counts = {"main.serve": round(ticks * (1 - flush)) + n % 2, "main.flush": round(ticks * flush) + n % 3}
        Profile(seconds=seconds).ticks(counts).write(folder / str(n))
    return folder


def compare(*arguments):
    tables = json.loads(run("compare", *arguments, "--format", "json").stdout)
    rules = {row["rule"] for row in tables["findings"]} & {"rates", "whole_runs"}
    return tables["comparison"][0]["verdict"], [row["name"] for row in tables["causes"] if row["significant"]], rules


def test_longer_profiles_of_a_service_are_the_same(tmp_path):
    sides = side(tmp_path / "old", [10.1] * 6), side(tmp_path / "new", [30.12, 60.0] * 3)
    assert compare(*sides) == ("same", [], {"rates"})
    assert "Mean self cost per second" in run("compare", *sides).stdout
    assert " ms a second" in run("compare", *sides, "--format", "svg").stdout
    assert compare(*sides, "--per", "run")[0] == "slower"


def test_shorter_profiles_hide_no_slowdown(tmp_path):
    sides = side(tmp_path / "old", [60] * 6), side(tmp_path / "new", [20] * 6, 0.6, 0.5)
    assert compare(*sides) == ("slower", ["main.flush"], {"rates"})


def test_a_job_that_takes_longer_is_slower(tmp_path):
    sides = side(tmp_path / "old", [6.4] * 6, 1), side(tmp_path / "new", [9.6] * 6, 1, 0.5)
    assert compare(*sides) == ("slower", ["main.flush"], {"whole_runs"})


@pytest.mark.parametrize(
    ("old", "new", "load"),
    [([10], [15], 1), ([7], [23], 0.4), ([7.4], [23.6], 0.4), ([3.4, 9.6], [23.6, 8.5], 1)],
    ids=["never at rest", "odd lengths", "mostly idle", "stopped by hand"],
)
def test_where_the_files_cannot_tell_it_asks(tmp_path, old, new, load):
    sides = side(tmp_path / "old", old * 6, load), side(tmp_path / "new", new * 6, load)
    assert "--per second" in run("compare", *sides, status=2).stderr
    assert compare(*sides, "--per", "second")[0] == "same"


def test_an_idle_profile_is_a_run_without_cost(tmp_path):
    for name, counts in ("old", [0, 0, 0, 300]), ("new", [300] * 4):
        for n, count in enumerate(counts):
            Profile(seconds=30).ticks({"main.f": count}).write(tmp_path / name / str(n))
    (cause,) = json.loads(run("compare", tmp_path / "old", tmp_path / "new", "--format", "json").stdout)["causes"]
    assert (cause["baseline"], cause["candidate"]) == (75 * TICK, 300 * TICK)


def test_rates_need_lengths_and_no_snapshot(tmp_path):
    timeless = Profile().ticks({"main.f": 5}).write(tmp_path / "cpu")
    heap = Profile(HEAP, seconds=30).add("main.f", 1, 1, 1, 1).write(tmp_path / "heap")
    assert compare(timeless, timeless)[2] == {"whole_runs"} and compare(heap, heap)[2] == set()
    assert "cpu does not tell" in run("compare", timeless, timeless, "--per", "second", status=2).stderr
    assert "no snapshots" in run("compare", heap, heap, "--per", "second", status=2).stderr
    assert "--per cannot be 'day'" in run("compare", heap, heap, "--per", "day", status=2).stderr


def runs(folder, lengths, counts):
    for n, seconds in enumerate(lengths):
        profile = Profile(seconds=seconds).ticks({name: count + n % 3 for name, count in counts.items()})
        profile.write(folder / f"cpu-{n}")
    return folder


def verdicts(*arguments, status=0):
    rows = json.loads(run("compare", *arguments, "--format", "json", status=status).stdout)["comparison"]
    return {(row["benchmark"], row["metric"]): row["verdict"] for row in rows if row["gated"]}


@pytest.mark.parametrize(("ticks", "options"), [(2500, []), (300, ["--per", "run"])], ids=["fewer CPUs", "waits"])
def test_a_job_that_takes_longer_at_the_same_cost_is_slower(tmp_path, ticks, options):
    old = runs(tmp_path / "old", [6.4 + n / 100 for n in range(6)], {"main.f": ticks})
    new = runs(tmp_path / "new", [19.4 + n / 100 for n in range(6)], {"main.f": ticks})
    gate = [*options, "--fail-on", "slower"]
    assert verdicts(old, new, *gate, status=3) == {("total", "cpu"): "same", ("elapsed", "elapsed"): "slower"}
    assert verdicts(old, old, *gate) == verdicts(old, new, *gate, "--gate", "cpu") == {("total", "cpu"): "same"}


def test_a_service_that_never_rests_passes_no_gate_with_a_function_that_grew(tmp_path):
    old = runs(tmp_path / "old", [30.1] * 6, {"main.parse": 1000, "main.render": 2000})
    new = runs(tmp_path / "new", [30.1] * 6, {"main.parse": 2000, "main.render": 1000})
    assert "`main.parse` has grown by 33 points" in run("compare", old, new, "--fail-on", "slower", status=3).stderr
    run("compare", old, old, "--fail-on", "slower")
    old = runs(tmp_path / "old", [30.1] * 6, {"main.parse": 500, "main.render": 1000})
    new = runs(tmp_path / "new", [30.1] * 6, {"main.parse": 1000, "main.render": 500})
    run("compare", old, new, "--fail-on", "slower")


def waits(folder, kind, ms):
    leaf = {"mutex": "log.Print;sync.(*Mutex).Unlock", "block": "runtime.selectgo"}[kind]
    for n in range(6):
        Profile(LOCKS).add(f"main.f;{leaf}", 5, ms * (10**6 + n)).write(folder / f"{kind}-{n}")
    return folder


def test_profiles_without_lengths_leave_the_rates_of_others_alone(tmp_path):
    old = waits(side(tmp_path / "old", [60] * 6), "mutex", 100)
    new = waits(side(tmp_path / "new", [20] * 6, 0.6, 0.5), "mutex", 300)
    assert verdicts(old, new) == {("total", "cpu"): "slower", ("total", "delay"): "slower"}
    page = " ".join(run("compare", old, new).stdout.split())
    assert "200% higher (200% to 200%) in `delay`" in page
    assert re.search(r"per second[^.]*, in cpu", page) and re.search(r"per run[^.]*, in delay", page)


def test_mutex_and_block_profiles_are_not_runs_of_one_benchmark(tmp_path):
    old = waits(waits(tmp_path / "old", "mutex", 100), "block", 9000)
    new = waits(waits(tmp_path / "new", "mutex", 150), "block", 9000)
    assert verdicts(old, new) == {("mutex", "delay"): "slower", ("block", "delay"): "same"}
    sides = waits(tmp_path / "a", "mutex", 1), waits(tmp_path / "b", "block", 1)
    assert "baseline has mutex profiles and the candidate block" in run("compare", *sides, status=2).stderr


def test_a_heap_profile_and_its_allocs_twin_are_not_two_runs(tmp_path):
    for name in "inuse_space", "alloc_space":
        Profile(HEAP, default=name).add("main.f", 1, 8, 1, 8).write(tmp_path / name)
    assert set(verdicts(tmp_path, tmp_path)) == {("total", "inuse_space"), ("allocs", "alloc_space")}
