"""Runs `bench` in a test's folder, and reads the results file."""

import json
import time
from pathlib import Path

from support.tool import run

# A child that leaves its session, ignores SIGTERM and notes its id.
STUBBORN = "setsid sh -c 'trap \"\" TERM; echo $$ >pid.new; mv pid.new pid; exec sleep 600' &"
AWAIT_STUBBORN = "until [ -e pid ]; do sleep 0.02; done"


def runs_in(folder):
    lines = map(json.loads, (folder / "runs.jsonl").read_text().splitlines())
    return [line for line in lines if "ok" in line]


def bench(folder, *arguments, **options):
    """The finished process, and the runs that it has stored."""
    done = run("bench", *arguments, "--save", "runs.jsonl", "--format", "json", cwd=folder, **options)
    return done, runs_in(folder)


def suite(folder, text, *arguments, **options):
    (folder / "suite.yaml").write_text(text)
    return bench(folder, "-f", "suite.yaml", "--rounds", 1, "--warmup", 0, *arguments, **options)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stubborn_lives(folder):
    return Path("/proc", (folder / "pid").read_text().strip()).exists()
