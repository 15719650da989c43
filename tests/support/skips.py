"""With PERFLOOM_STRICT_SKIPS set, as in CI, a run fails if it skips a test for a reason that is not listed here."""

import os
import re

import pytest

# A program or a package that `make test` installs never belongs here.
EXPECTED = [
    # The machine, and who runs the tests.
    "there is no corpus beside the checkout",
    "perf cannot record here: ",
    "this file system has no ",
    "needs extended attributes",
    "cannot mount a file system here",
    "chroot needs root",
    "this user can read any file",
    "there is no other user to become",
    "needs (x86-64|GNU ld for x86)$",
    "the other tests run on it natively",
    # The build.
    ".*sanitize",
    # What a judge can do depends on its release.
    "this dwz shares more than strings",
    "needs an objcopy with zstd",
    "PyDarshan's wheel reads no bzip2",
    # Neither Debian nor conda-forge has these judges.
    "needs (darshan-parser|ftsort|ft2csv|st-job-stats)",
]


def unexpected(config):
    """The place and the reason of each such skip, once."""
    if not os.environ.get("PERFLOOM_STRICT_SKIPS") or hasattr(config, "workerinput"):
        return []
    reports = config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])
    skips = {(report.nodeid.partition("[")[0], report.longrepr[2].removeprefix("Skipped: ")) for report in reports}
    return sorted(skip for skip in skips if not any(re.match(pattern, skip[1]) for pattern in EXPECTED))


def pytest_sessionfinish(session):
    if unexpected(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if skips := unexpected(config):
        terminalreporter.section("skips that tests/support/skips.py does not expect", red=True)
        for place, reason in skips:
            terminalreporter.line(f"{place}: {reason}")
