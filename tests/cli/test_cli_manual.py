"""`perfloom --manual`, as man shows it."""

import os
import re
import subprocess

import pytest
from support import help
from support.tool import ROOT, needs, run

pytestmark = needs("man")


@pytest.fixture(scope="module")
def page():
    environment = {**os.environ, "MANWIDTH": "120", "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        ["man", "--warnings=w", "-l", "-"],
        input=run("--manual").stdout,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return " ".join(done.stdout.split())


@pytest.mark.parametrize("command", help.commands())
def test_it_has_every_option_and_example_of_the_help_in_plain_signs(page, command):
    lines = [line for line in run(command, "--help").stdout.splitlines() if line.startswith("  ")]
    assert len(lines) > 5
    assert [line for line in lines if " ".join(line.replace("`", "").split()) not in page] == []


def test_it_names_each_of_our_variables(page):
    source = "".join(path.read_text() for folder in ("src", "cli") for path in (ROOT / folder).rglob("*.c"))
    variables = set(re.findall(r'(?:getenv\(|_VARIABLE )"(PERF\w+)"', source))
    assert "PERF_BUILDID_DIR" in variables
    assert {name for name in variables if name not in page} == set()
