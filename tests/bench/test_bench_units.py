"""The units and directions of the values that commands print."""

import json

import pytest
from bench_rig import bench, suite
from support.tool import run


def deciding(done):
    (row,) = (row for row in json.loads(done.stdout)["comparison"] if row["gated"])
    return row


def compare(folder, old, new, *options, **more):
    return bench(folder, f"echo '{old}'", f"echo '{new}'", "-w", 0, *options, **more)[0]


@pytest.mark.parametrize(
    ("old", "new", "metric", "verdict"),
    [
        ("t: 900 ms", "t: 1.8 s", "t:ms", "slower"),
        ("t: 900", "t: 1.8s", "t:ms", "slower"),
        ("t: 900 ms", "t: 1.8 seconds", "t", "slower"),
        ("t=900µs", "t=1.8ms", "t", "slower"),
        ("t: 900 (ms)", "t: 1.8 (s)", "t", "slower"),
        ("took 900 ms", "took 1.8 s", "t=took ([0-9.]+)", "slower"),
        ("took 900 ms.", "took 1.8 s.", "t=took ([0-9.]+ m?s)", "slower"),
        ("m: 512 KiB", "m: 1 MiB", "m", "slower"),
        ("r: 900 MB/s", "r: 1.8 GB/s", "r", "faster"),
        ("r: 900 ops/s", "r: 1.8k ops/s", "r", "faster"),
        ("n: 900 for old", "n: 1800 with new", "n", "slower"),
        ("n: 900 widgets", "n: 1800widgets", "n:widgets", "slower"),
    ],
)
def test_a_printed_unit_is_converted(tmp_path, old, new, metric, verdict):
    row = deciding(compare(tmp_path, old, new, "--metric", metric))
    assert (row["verdict"], row["change"]) == (verdict, pytest.approx(1))


@pytest.mark.parametrize(
    ("old", "new", "metric"),
    [
        ("t: 900 ms", "t: 2 MB", "t:ms"),
        ("t: 900 ms", "t: 2 MB", "t"),
        ("t: 900", "t: 1.8 s", "t"),
        ("t: 900", "t: 1.8k", "t"),
        ("t: 20 h", "t: 2 days", "t"),
        ("t: 59s", "t: 1m30s", "t:s"),
        ("t: 0m1.0s", "t: 0m1.9s", "t"),
        ("t: 60 s", "t: 1 min 59 s", "t"),
        ("t: 1:00", "t: 1:59", "t"),
    ],
)
def test_a_unit_that_cannot_be_converted_fails_the_run(tmp_path, old, new, metric):
    done = compare(tmp_path, old, new, "--metric", metric, status=1)
    assert "its 't' is" in done.stderr and deciding(done)["verdict"] is None


@pytest.mark.parametrize(
    ("name", "options", "verdict"),
    [
        ("x", ["--metric", "x:MB/s"], "slower"),
        ("x", ["--metric", "x:fps"], "slower"),
        ("throughput", ["--metric", "throughput"], "slower"),
        ("ops_per_sec", ["--metric", "ops_per_sec"], "slower"),
        ("x", ["--metric", "x"], None),
        ("x", ["--metric", "x:lower"], "faster"),
        ("x", ["--metric", "x", "--gate", "x:lower"], "faster"),
        ("x", ["--metric", "x:ms"], "faster"),
        ("errors", ["--metric", "errors"], "faster"),
        ("value", ["--metric", "value"], "faster"),
        ("x", ["--metric", "x:higher"], "slower"),
        ("x", ["--metric", "x:MB/s:lower"], "faster"),
        ("x", ["--metric", "x", "--gate", "x:higher"], "slower"),
        ("x", ["--metric", "x:MB/s:higher", "--gate", "x:lower"], "faster"),
    ],
)
def test_a_rate_is_better_when_higher_unless_the_user_says_otherwise(tmp_path, name, options, verdict):
    assert deciding(compare(tmp_path, f"{name}: 100", f"{name}: 50", *options))["verdict"] == verdict


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ("metrics: [{name: x, unit: qps}]", "slower"),
        ("metrics: [{name: x, unit: qps, better: lower}]", "faster"),
        ("metrics: [x]", None),
        ("metrics: [{name: x, better: lower}]", "faster"),
        ("metrics: [x]\ngate: x:higher", "slower"),
    ],
)
def test_a_suite_gives_directions_in_the_same_way(tmp_path, keys, verdict):
    text = f"benchmarks: [a]\nconfigurations: [100, 50]\ncommand: echo x={{config}}\n{keys}"
    assert deciding(suite(tmp_path, text, "--rounds", 10)[0])["verdict"] == verdict


def test_a_gate_asks_for_the_direction_of_a_score_that_fell(tmp_path):
    done = compare(tmp_path, "score: 100", "score: 50", "--metric", "score", "--fail-on", "slower", status=2)
    assert deciding(done)["reason"] == "unclear" and "--gate score:higher" in done.stderr
    gate = ["report", tmp_path / "runs.jsonl", "--fail-on", "slower"]
    run(*gate, status=2)
    run(*gate, "--gate", "score:higher", status=3)
    run(*gate, "--gate", "score:lower")


def test_a_score_that_rose_trips_the_gate_and_one_that_stayed_does_not(tmp_path):
    done = compare(tmp_path, "score: 50", "score: 100", "--metric", "score", "--fail-on", "slower", status=3)
    assert "taken_as_cost" in [row["rule"] for row in json.loads(done.stdout)["findings"]]
    (tmp_path / "runs.jsonl").unlink()
    compare(tmp_path, "score: 50", "score=50", "--metric", "score", "--fail-on", "slower")


def test_a_stored_direction_still_holds(tmp_path):
    compare(tmp_path, "score: 100", "score: 50", "--metric", "score:lower")
    assert deciding(run("report", tmp_path / "runs.jsonl", "--format", "json"))["verdict"] == "faster"


def test_a_file_without_a_direction_is_read_as_the_rate_that_it_holds(tmp_path):
    compare(tmp_path, "x: 100", "x: 50", "--metric", "x:MB/s:lower")
    path = tmp_path / "runs.jsonl"
    assert deciding(run("report", path, "--format", "json"))["verdict"] == "faster"
    path.write_text(path.read_text().replace(',"higher_is_better":false', ""))
    assert deciding(run("report", path, "--format", "json"))["verdict"] == "slower"
