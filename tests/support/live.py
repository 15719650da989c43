"""Records programs with the perf on PATH."""

import functools
import shutil
import subprocess

import pytest

RECORD = ["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u"]


@functools.cache
def refusal():
    """Why perf cannot record even `true`, or None."""
    done = subprocess.run([*RECORD, "-o", "-", "true"], capture_output=True, check=False)
    return done.stderr.decode().strip()[:100] if done.returncode else None


def skip_unless_perf_records():
    if not shutil.which("perf"):
        pytest.skip("needs perf")
    if refusal() is not None:
        pytest.skip(f"perf cannot record here: {refusal()}")


def perf_record(*arguments):
    """Returns perf's output. Skips the test on a machine that forbids recording; any other failure fails it."""
    skip_unless_perf_records()
    done = subprocess.run([*RECORD, *arguments], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout
