"""Runs the commands of each guide, and of the README's sample, and compares what they print with the page.

In a block of the language `console`, a command follows `$` and goes on after `>`. `...` stands for any text. A block
marked `live` shows measurements, so its figures and the order of its lines are not compared.
"""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest
from support import live
from support.adb_device import Device
from support.adb_server import AdbServer
from support.mixed import DUCKDB
from support.tool import BINARY, ROOT, SANITIZED

GUIDES = ROOT / "docs" / "guides"
PAGES = [*sorted(set(GUIDES.glob("*.md")) - {GUIDES / "README.md"}), ROOT / "README.md"]


@dataclass
class Step:
    command: str
    shown: str
    is_live: bool
    status: int = 0


def steps_of(page):
    steps = []
    for mark, block in re.findall(r"^```console( live)?\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        for command, shown in re.findall(r"^\$ (.*(?:\n>.*)*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            if command == "echo $?":
                steps[-1].status = int(shown)
            else:
                steps.append(Step(command.replace("\n>", "\n"), shown, bool(mark)))
    return steps


def pattern_of(shown):
    lines = ("(?:.*\n)*" if line == "...\n" else re.escape(line) for line in shown.splitlines(keepends=True))
    return "".join(lines).replace(re.escape("..."), ".*")


def without_figures(text):
    return re.sub(r"(?m)^ +", "", re.sub(r" *[-+]?\d[\d.,]*(%| [nµm]?s\b)? *", "#", re.sub(" +", " ", text)))


def shows(step, printed):
    if not step.is_live:
        return re.fullmatch(pattern_of(step.shown), printed)
    lines = without_figures(step.shown).splitlines(keepends=True)
    return all(re.search("^" + pattern_of(line), without_figures(printed), re.M) for line in lines)


def lacks(step):
    """What the step needs and is not installed, or None."""
    if "--android" in step.command and not shutil.which("adb"):
        return "adb"
    runtime = step.command.split()[0]
    if runtime in ("go", "java", "node", "py-spy") and not shutil.which(runtime):
        return runtime
    return "libduckdb" if step.command.startswith("perfloom query") and not DUCKDB.exists() else None


def shell(script, **options):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return subprocess.run(command, stdin=subprocess.DEVNULL, timeout=600, check=False, **output, **options)


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """Follows the set-up in a stand-in for a clone after `make demo`. The only device is a stand-in too."""
    (script,) = re.findall(r"```sh\nmake demo\n(.*?)```", (GUIDES / "README.md").read_text(encoding="utf-8"), re.S)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "perfloom").symlink_to(BINARY)
    if os.path.exists("/usr/bin/go"):  # Debian's comes with its library compiled.
        (tmp_path / "build" / "go").symlink_to("/usr/bin/go")
    done = shell(script + 'echo "$PWD"; echo "$PATH"', cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    folder, path = done.stdout.splitlines()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{path}:{os.path.dirname(sys.executable)}:{BINARY.parent}/tools/bin")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    for name in [name for name in os.environ if name.startswith(("ANDROID_", "SLURM_", "PMI", "OMPI_"))]:
        monkeypatch.delenv(name)

    server = AdbServer()
    server.devices.append(Device(tmp_path / "device", (tmp_path / folder / "runs" / "perf-0.data").read_bytes()))
    monkeypatch.setenv("ADB_SERVER_SOCKET", server.socket_name)
    yield
    server.close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_guide_shows_what_its_commands_print(page, set_up):
    steps = steps_of(page)
    assert steps
    if any(step.is_live for step in steps):
        if SANITIZED:
            pytest.skip("sanitizers distort what is measured")
        live.skip_unless_perf_records()
    for step in steps:
        if lacks(step):
            continue
        done = shell(step.command)
        assert done.returncode == step.status and shows(step, done.stdout), f"$ {step.command}\n{done.stdout}"
        for written in re.findall(r" -o (\S+)", step.command):
            assert os.path.getsize(written) > 0
    if missing := sorted(set(filter(None, map(lacks, steps)))):
        pytest.skip(f"some steps need {', '.join(missing)}; the others passed")


def test_a_difference_from_the_page_is_noticed():
    exact, measured = (Step("", "...\n 5.0%  f ... g\n", is_live) for is_live in (False, True))
    assert shows(exact, "head\n 5.0%  f and g\n") and shows(measured, "12.5% f and g\ntail\n")
    assert not shows(exact, " 5.1%  f and g\n") and not shows(exact, " 5.0%  f and g\ntail\n")
    assert not shows(measured, " 5.0%  h and g\n")
