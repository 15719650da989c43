"""Help, mistakes on the command line, and inputs that are no recordings."""

import os
import re
import shlex
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest
from support.tool import BINARY, needs, run, table


@pytest.mark.parametrize("command", ["report", "info", "table"])
def test_help_shows_examples_that_parse(command):
    assert re.search(rf"^  {command} ", run("--help").stdout, re.M)
    done = run(command, "--help")
    assert done.stderr == ""
    assert done.stdout == run("help", command).stdout == run(command, "-h").stdout
    assert max(map(len, done.stdout.splitlines())) <= 100
    examples = re.findall(rf"perfloom ({command} .*)", done.stdout.split("Examples:")[1])
    assert len(examples) >= 2
    for example in examples:
        assert "no such file" in run(*shlex.split(example), status=1).stderr


def test_the_overview_names_every_format_and_record_has_help():
    assert "perf.data, simpleperf, OTF2, Cube," in run("--help").stdout
    lines = run("record", "--help").stdout.splitlines()
    assert max(map(len, lines)) <= 100
    assert sum("--output" in line for line in lines) == 1


def test_an_archive_of_profiles_replaces_its_own_kind_but_not_one_of_recordings(recording):
    for _ in range(2):
        run("export", "firefox", recording, "-o", "out.zip")
    with zipfile.ZipFile("runs.zip", "w") as archive:
        archive.write("perf.data")
    assert "overwritten" in run("export", "firefox", ".", "-o", "runs.zip", status=2).stderr
    assert zipfile.ZipFile("runs.zip").namelist() == ["perf.data"]


@pytest.mark.parametrize(
    ("content", "refused"),
    [(struct.pack("4f", 0, 1024, 0.25, 3e9), False), (struct.pack("<QIBBBB", 5000, 1, 100, 0, 0, 0) * 4, True)],
    ids=["samples", "recording"],
)
def test_raw_samples_may_replace_raw_samples(content, refused):
    Path("out").write_bytes(content)
    assert ("overwritten" in run("export", "ft2csv", "absent", "--raw", "-o", "out", status=None).stderr) == refused


def test_no_arguments_show_the_overview_as_an_error():
    done = run(status=2)
    assert (done.stdout, done.stderr) == ("", run("--help").stdout)


def test_version():
    assert re.fullmatch(r"perfloom \d+\.\d+\.\d+\n", run("--version").stdout)


def test_spellings_of_one_command(recording):
    expected = run("report", "perf.data", "--top", "2").stdout
    assert run("perf.data", "--top=2").stdout == expected
    assert run("--top", "2", "--", "perf.data").stdout == expected
    recording.rename("--top")
    assert "100 samples" in run("report", "--", "--top").stdout


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("report", "input"),
        ("info", "input"),
        ("table profile", "input"),
        ("table perf.data", "name"),
        ("reprot perf.data", "report"),
        ("perf.data --tre", "--tree"),
        ("perf.data --tree=yes", "no value"),
        ("perf.data --top", "needs a value"),
        ("perf.data --top 0", "--top"),
        ("perf.data --top -1", "-1"),
        ("perf.data --threads many", "many"),
        ("perf.data --min-percent 101", "101"),
        ("perf.data --format yaml", "yaml"),
        ("perf.data -o out.yaml", ".yaml"),
        ("perf.data --input-format gprof", "gprof"),
        ("perf.data --from 3", "unit"),
        ("perf.data --from 2s --to 1s", "--to"),
        ("perf.data --to 99999999999h", "--to"),
        ("perf.data --track nobody", "worker"),
        ("perf.data --event cycles", "cpu-clock"),
        ("perf.data --callers nobody", "nobody"),
        ("info perf.data --tree", "--tree"),
        ("table sampels perf.data", "did you mean samples"),
        ("table samples perf.data --columns wieght", "weight"),
        ("table samples perf.data --columns time,time", "twice"),
        ("table samples perf.data --limit 99999999999999999999", "--limit"),
    ],
)
def test_usage_errors(recording, line, word):
    done = run(*line.split(), status=2)
    assert word in done.stderr
    assert done.stdout == ""
    assert os.listdir() == ["perf.data"]


@pytest.mark.parametrize("command", [["report"], ["info"], ["table", "samples"]], ids=lambda words: words[0])
@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (b"hello\n", "unknown format"), (b"\x7fELF" + bytes(60), "perf record")],
    ids=["missing", "empty", "text", "program"],
)
def test_a_bad_file_says_which_kind_it_is(command, content, cause):
    if content is not None:
        Path("given").write_bytes(content)
    done = run(*command, "given", status=1)
    assert "given" in done.stderr and cause in done.stderr and "hint" in done.stderr
    assert done.stdout == ""


@needs("setpriv")
def test_an_unreadable_file(recording):
    recording.chmod(0)
    powerless = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if subprocess.run([*powerless, "test", "!", "-r", recording], check=False).returncode != 0:
        pytest.skip("this user can read any file")
    done = subprocess.run([*powerless, BINARY, recording], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "perf.data" in done.stderr and "permission" in done.stderr.lower()


def test_nothing_in_a_folder_or_on_stdin():
    Path("notes.txt").write_text("hello")
    assert "no recordings" in run(".", status=1).stderr
    assert "empty" in run("-", input=b"", status=1).stderr


def test_errors_escape_what_a_terminal_would_obey():
    assert "a\\x1B[2J\\xFF" in run(os.fsdecode(b"a\x1b[2J\xff"), status=1).stderr


def test_input_format_overrides_detection(recording):
    assert table("sources", recording, "--input-format", "perf")[0]["format"] == "perf"
    assert "perf.data" in run(recording, "--input-format", "otf2", status=1).stderr
