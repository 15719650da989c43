"""Where output goes: files, pipes and terminals."""

import contextlib
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from cli_inputs import perf_bytes, write_calls
from support.tool import BINARY, run


@pytest.mark.parametrize(
    ("name", "form"),
    [("o.csv", "csv"), ("o.TSV", "tsv"), ("o.json", "json"), ("o.jsonl", "jsonl"), ("o.md", "markdown"), ("o", "text")],
)
def test_the_extension_picks_the_format(recording, name, form):
    assert run(recording, "-o", name).stdout == ""
    assert Path(name).read_text() == run(recording, "--format", form).stdout
    assert set(os.listdir()) == {"perf.data", name}


def test_format_wins_over_the_extension(recording):
    run(recording, "-o", "out.json", "--format", "csv")
    assert Path("out.json").read_text() == run(recording, "-o", "-", "--format", "csv").stdout


def test_a_replaced_file_keeps_its_mode_and_links(recording):
    Path("old").touch(0o600)
    Path("link.csv").symlink_to("old")
    run("table", "samples", recording, "-o", "link.csv")
    assert Path("link.csv").is_symlink()
    assert Path("old").stat().st_mode & 0o777 == 0o600
    assert Path("old").read_text().count("\n") == 101


@pytest.mark.parametrize("given", ["perf.data", "."])
def test_an_input_is_never_overwritten(recording, given):
    done = run(given, "-o", "perf.data", "--format", "csv", status=None)
    assert recording.read_bytes() == perf_bytes(100)
    assert done.returncode == 2


def test_a_part_of_an_input_is_never_overwritten():
    anchor = write_calls("run", [(["main"], 5)])
    definitions = anchor.with_suffix(".def")
    before = definitions.read_bytes()
    done = run(anchor, "-o", definitions, "--format", "csv", status=None)
    assert definitions.read_bytes() == before
    assert done.returncode == 2


def test_a_failed_write_keeps_the_old_file(recording):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("out.json").write_text("old")
    done = run("table", "samples", recording, "-o", "out.json", preexec_fn=limit_files, status=1)
    assert "out.json" in done.stderr and "space" in done.stderr
    assert Path("out.json").read_text() == "old"
    assert set(os.listdir()) == {"perf.data", "out.json"}


@pytest.mark.parametrize("line", ["report perf.data", "info perf.data", "table samples perf.data", "--help"])
def test_a_full_disk_is_an_error(recording, line):
    with open("/dev/full", "wb") as full:
        assert "space" in run(*line.split(), stdout=full, status=1).stderr


def test_a_missing_folder_is_an_error(recording):
    assert "nowhere/out.csv" in run(recording, "-o", "nowhere/out.csv", status=1).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_file(number):
    with subprocess.Popen(
        [BINARY, "table", "samples", "-", "-o", "out.csv"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        # This is more than a pipe holds, so the command is under way once it is written.
        process.stdin.write(perf_bytes(100) + bytes(2 << 20))
        process.stdin.flush()
        assert len(os.listdir()) == 1
        process.send_signal(number)
        assert process.wait(60) == -number
    assert os.listdir() == []


@pytest.mark.parametrize("line", ["table samples perf.data --format csv", "info perf.data", "--help"])
def test_a_closed_pipe_is_quiet(recording, line):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        assert run(*line.split(), stdout=closed).stderr == ""


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **variables}
    with open(ours, "rb", buffering=0) as screen:
        process = subprocess.Popen([BINARY, *arguments], stdout=theirs, env=environment)
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while block := screen.read(4096):
                shown += block
        assert process.wait(60) == 0
    return shown.decode().replace("\r\n", "\n")


def test_colour_is_only_for_terminals(recording):
    plain = run(recording, env={**os.environ, "TERM": "xterm"}).stdout
    assert "\x1b" not in plain
    assert "\x1b[1m" in on_terminal(recording)
    assert "\x1b[1m" in on_terminal(recording, NO_COLOR="")
    assert on_terminal(recording, NO_COLOR="1") == on_terminal(recording, TERM="dumb") == plain


@pytest.mark.parametrize("form", ["csv", "tsv", "json", "markdown"])
def test_formats_for_programs_send_a_terminal_no_escapes(form):
    shown = on_terminal("table", "profile", write_calls("run", [(["\x1b[2Jwipe"], 5)]), "--format", form)
    assert "2Jwipe" in shown and "\x1b" not in shown
