import os
import signal

import pytest

pytest.register_assert_rewrite("support")

from support.skips import pytest_sessionfinish, pytest_terminal_summary  # noqa: E402, F401
from support.tool import BINARY  # noqa: E402

# Where scripts/get-test-tools puts its programs.
os.environ["PATH"] = f"{BINARY.parent / 'tools' / 'bin'}{os.pathsep}{os.environ['PATH']}"

# A shell's background job ignores Ctrl-C, and would hand that on to the commands that tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

# These need `make package` first, and run only when they are named. .ci/packages does both.
collect_ignore = ["install"]


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keeps the user's caches and symbol servers out of every test."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp()))
    for name in ("PERF_BUILDID_DIR", "XDG_CACHE_HOME", "DEBUGINFOD_URLS", "NO_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
