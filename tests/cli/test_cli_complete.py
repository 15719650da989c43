"""`perfloom --complete`, and the scripts in completions/ under their shells."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from support import help
from support.tool import BINARY, ROOT, needs, run

SCRIPTS = ROOT / "completions"


def complete(*words):
    kind, *lines = run("--complete", *words).stdout.splitlines()
    return kind, [line.split("\t")[0] for line in lines]


def test_it_offers_every_command_and_option():
    assert complete("") == complete("help", "") == ("nothing", help.commands())
    for command in help.commands():
        assert set(complete(command, "-")[1]) == set(help.options(command))


def test_it_offers_every_table_and_export_format():
    tables = [
        row["table"] for row in json.loads(run("table", "--list", "--format", "json").stdout) if not row["column"]
    ]
    assert complete("table", "--limit", "5", "") == ("nothing", tables)
    assert sorted(complete("export", "")[1]) == sorted(help.formats("export"))


@pytest.mark.parametrize(
    ("words", "kind", "offered"),
    [
        (["re"], "files", ["report", "record"]),
        (["--vers"], "nothing", ["--version"]),
        (["perf.data", "--tre"], "nothing", ["--tree"]),
        (["table", "profile", ""], "files", []),
        (["info", "--format", "js"], "nothing", ["json", "jsonl"]),
        (["compare", "--fail-on", ""], "nothing", ["slower", "faster", "inconclusive"]),
        (["report", "--top", ""], "nothing", []),
        (["report", "--top=3", ""], "files", []),
        (["report", "--symfs", ""], "folders", []),
        (["report", "-o", "-"], "files", []),
        (["report", "--", "--tre"], "files", []),
        (["report", "--nonsense", ""], "files", []),
        (["bench", ""], "programs", []),
        (["record", "--", ""], "programs", []),
        (["record", "ls", "--a"], "files", []),
    ],
)
def test_what_comes_next(words, kind, offered):
    assert complete(*words) == (kind, offered)


def test_it_needs_a_word():
    assert "needs the words" in run("--complete", status=2).stderr


def press_tab(shell, line):
    """The words of `line` once the shell has completed the last one."""
    environment = {**os.environ, "PATH": f"{BINARY.parent}:/usr/bin:/bin", "TERM": "xterm"}
    if shell == "fish":
        script = ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", SCRIPTS / "perfloom.fish", line]
        [offered] = subprocess.check_output(script, env=environment, text=True, timeout=60).splitlines()
        return [*line.split()[:-1], offered.split("\t")[0]]
    command, setup = {
        "bash": (["bash", "--norc", "-i"], f"source '{SCRIPTS}/perfloom.bash'"),
        "zsh": (["zsh", "-f", "-i"], f"bindkey -e; fpath=('{SCRIPTS}' $fpath); autoload compinit; compinit -u -D"),
    }[shell]
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment, start_new_session=True):
        os.close(theirs)
        os.write(ours, f"{setup}\n{line}\t\x01printf '%s\\n' >words \nexit\n".encode())
        with pytest.raises(OSError):  # Once the shell has gone.
            while os.read(ours, 4096):
                pass
    os.close(ours)
    return Path("words").read_text().splitlines()


@pytest.mark.parametrize("shell", [pytest.param(name, marks=needs(name)) for name in ("bash", "zsh", "fish")])
@pytest.mark.parametrize(
    ("line", "last"),
    [
        ("perfloom symb", "symbolize"),
        ("perfloom report --min-p", "--min-percent"),
        ("perfloom export --threads=2 flameg", "flamegraph"),
        ("perfloom info --format mar", "markdown"),
        ("perfloom info --format=mar", "--format=markdown"),
        ("perfloom table profile my", "my run.data"),
        ("perfloom my", "my run.data"),
        ("perfloom report --symfs m", "mirror"),
        ("perfloom record -- sha256s", "sha256sum"),
    ],
)
def test_the_shells(shell, line, last):
    Path("my run.data").touch()
    Path("mirror").mkdir()
    *before, completed = press_tab(shell, line)
    assert [*before, completed.rstrip("/")] == [*line.split()[:-1], last]
