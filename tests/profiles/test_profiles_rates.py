"""`compare` takes rates of profiles that the clock has cut, totals of a job's runs, and asks where it cannot tell."""

import json

import pytest
from support.pprof_file import HEAP, TICK, Profile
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
