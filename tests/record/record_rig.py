"""Runs the command in the background, and waits for things without timing them."""

import contextlib
import signal
import subprocess
import time
from pathlib import Path

from support.tool import BINARY

# The recorders never look inside a recording.
RECORDING = b"PERFILE2" + bytes(range(256)) * 600


def await_that(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def await_pid(path):
    """The process id that a command writes to `path`."""
    await_that(lambda: Path(path).exists() and Path(path).read_text().endswith("\n"))
    return int(Path(path).read_text())


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@contextlib.contextmanager
def running(*arguments):
    """In a process group of its own, as under a terminal's shell."""
    with subprocess.Popen(
        [BINARY, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def await_line(process, word):
    assert any(word in line for line in iter(process.stderr.readline, ""))
