"""Work that a command leaves running."""

import json
import sys

import pytest
from bench_rig import bench
from support.tool import run


def left(runs):
    return {line["config"]: line.get("left_running") for line in runs}


def gated(done):
    return [(row["verdict"], row["reason"]) for row in json.loads(done.stdout)["comparison"] if row["gated"]]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("sleep 600 &> /dev/null &", "sleep"),
        ("setsid -f sleep 600", "sleep"),
        ("yes > /dev/null &", "yes"),
        ("sleep 600 & sleep 601 &", "sleep"),
    ],
)
def test_what_is_left_running_is_named_with_the_remedy(tmp_path, command, name):
    done, runs = bench(tmp_path, command, "-n", "x", "-r", 2, "-w", 0)
    assert left(runs) == {"x": name}
    (message,) = (row["message"] for row in json.loads(done.stdout)["findings"] if "left_running" in row.values())
    assert f"`{name}`" in message and "`wait`" in message and "--setup" in message


@pytest.mark.parametrize("commands", [("true", "sleep 600 &"), ("sleep 600 &", "true")])
def test_a_comparison_with_leftovers_ends_at_the_first_look_without_a_verdict(tmp_path, commands):
    done, runs = bench(tmp_path, *commands, "--fail-on", "slower", status=3)
    assert len(runs) == 20 and gated(done) == [(None, "left_running")]
    assert gated(run("report", tmp_path / "runs.jsonl", "--format", "json")) == [(None, "left_running")]
    assert bench(tmp_path, *commands, "--resume")[1] == runs


@pytest.mark.parametrize(
    "command",
    [
        "yes | head -1",
        "sleep 0.01 & wait",
        "sleep 600 & kill -KILL $!",
        "bash -c 'seq 1000 > >(cat)'",
        "bash -c 'head -1 <(yes)'",
    ],
)
def test_a_child_that_is_ending_is_no_leftover(tmp_path, command):
    assert left(bench(tmp_path, command, "-r", 20)[1]) == {command: None}


def test_a_child_that_is_ending_counts_in_wall_time(tmp_path):
    burn = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < 0.05: pass' &"
    _, (line,) = bench(tmp_path, burn, "-r", 1, "-w", 0)
    assert "left_running" in line or line["values"]["wall"] >= 5e7


@pytest.mark.parametrize("hook", ["--setup", "--prepare"])
def test_a_daemon_of_a_hook_is_no_leftover(tmp_path, hook):
    _, runs = bench(tmp_path, "kill -0 $(cat pid)", "-n", "x", hook, "sleep 600 & echo $! >pid", "-r", 2)
    assert left(runs) == {"x": None}
