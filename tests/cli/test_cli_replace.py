"""What `-o` may replace, and what it must keep."""

import gzip
import json
import os
import resource
import shutil
import zipfile
from pathlib import Path

import pytest
from cli_inputs import perf_bytes, write_calls
from support.tool import run, table

RESULTS = "benchmark,time_ms\nparse,100\nparse,101\n"
HYPERFINE = json.dumps({"results": [{"command": "true", "mean": 1.5, "stddev": 0.5, "times": [1, 2]}]})
JMH = b'[\n{\n"jmhVersion": "1.37",\n"benchmark": "parse"\n}\n]\n'


@pytest.fixture
def nightly():
    Path("nightly").mkdir()
    for day in ("monday", "tuesday"):
        Path(f"nightly/{day}.csv").write_text(RESULTS)


@pytest.fixture
def marks():
    try:
        os.setxattr(".", "user.test", b"")
    except OSError:
        pytest.skip("needs extended attributes")


def keeps(path, *arguments):
    before = Path(path).read_bytes()
    assert "overwritten" in run(*arguments, status=2).stderr
    assert Path(path).read_bytes() == before


def drop_mark(path):
    shutil.copyfile(path, "copy")
    os.replace("copy", path)


def test_an_input_in_a_folder_is_kept_under_any_name(nightly):
    Path("soft.csv").symlink_to("nightly/monday.csv")
    Path("hard.csv").hardlink_to("nightly/monday.csv")
    for name in ("nightly/monday.csv", "soft.csv", "hard.csv"):
        keeps(name, "report", "nightly", "-o", name)
        keeps(name, "compare", "nightly", "nightly/tuesday.csv", "-o", name)


@pytest.mark.parametrize(
    "content", [RESULTS.encode(), gzip.compress(RESULTS.encode(), mtime=0), HYPERFINE.encode(), JMH]
)
def test_results_that_are_no_input_are_kept(recording, content):
    Path("saved").write_bytes(content)
    keeps("saved", "table", "profile", recording, "--format", "csv", "-o", "saved")


def test_a_zip_of_results_is_no_archive_of_profiles(recording):
    with zipfile.ZipFile("runs.zip", "w") as archive:
        archive.writestr("monday.json", HYPERFINE)
    keeps("runs.zip", "export", "firefox", recording, "-o", "runs.zip")


@pytest.mark.parametrize("name", ["pprof", "perfetto", "firefox", "folded"])
def test_no_export_replaces_a_recording(recording, name):
    Path("other").write_bytes(perf_bytes(5))
    keeps("other", "export", name, recording, "-o", "other")


@pytest.mark.parametrize("option", ["--kallsyms", "--proguard"])
def test_a_file_that_an_option_names_is_kept(recording, option):
    Path("names.txt").write_text("text\n")
    keeps("names.txt", "report", recording, option, "names.txt", "-o", "./names.txt")


def test_a_symbol_file_and_a_suite_are_kept(recording):
    Path("lib.txt").write_text("MODULE Linux x86_64 00 lib\nPUBLIC 10 0 first\n")
    keeps("lib.txt", "symbolize", "lib.txt", "10", "-o", "lib.txt")
    keeps("lib.txt", "report", recording, "--symbols", ".", "-o", "lib.txt")
    Path("suite.txt").write_text("version: 1\n")
    keeps("suite.txt", "bench", "-f", "suite.txt", "-o", "suite.txt")


def test_saved_runs_are_kept():
    Path("here").symlink_to(".")
    bench = ("bench", "true", "--rounds", 2)
    assert "same file" in run(*bench, "--save", "runs.jsonl", "-o", "here/runs.jsonl", status=2).stderr
    Path("link.jsonl").symlink_to("runs.jsonl")
    run(*bench, "--save", "link.jsonl", "-o", "runs.jsonl", status=2)
    assert table("measurements", "runs.jsonl")
    keeps("runs.jsonl", *bench, "-o", "runs.jsonl")


def test_a_read_only_file_is_kept_even_if_it_is_an_earlier_output(recording):
    run(recording, "-o", "signed.txt")
    Path("signed.txt").chmod(0o444)
    keeps("signed.txt", "info", recording, "-o", "signed.txt")


@pytest.mark.parametrize("extension", ["txt", "csv", "tsv", "json", "jsonl", "md", "csv.gz"])
@pytest.mark.parametrize(
    "line",
    [
        "report nightly",
        "info nightly",
        "compare nightly nightly/monday.csv",
        "table measurements nightly",
        "table measurements nightly --columns benchmark,value",
        "export perf-data-txt nightly",
    ],
)
def test_an_output_in_the_input_folder_is_replaced_and_not_read(nightly, marks, line, extension):
    output = Path(f"nightly/out.{extension}")
    told = run(*line.split(), "-o", output).stderr
    first, inode = output.read_bytes(), output.stat().st_ino
    assert run(*line.split(), "-o", output).stderr == told
    assert output.read_bytes() == first and output.stat().st_ino != inode


def test_an_output_that_has_become_an_input_is_kept(nightly, marks):
    Path("new.csv").write_text(RESULTS)
    for _ in range(2):
        run("table", "measurements", "new.csv", "-o", "nightly/wednesday.csv")
    keeps("nightly/wednesday.csv", "table", "measurements", "nightly", "-o", "nightly/wednesday.csv")
    drop_mark("nightly/wednesday.csv")
    keeps("nightly/wednesday.csv", "table", "measurements", "nightly", "-o", "nightly/wednesday.csv")


def test_an_output_that_was_overwritten_with_results_is_kept(recording):
    run("table", "profile", recording, "-o", "out.csv")
    Path("out.csv").write_text(RESULTS)
    keeps("out.csv", "table", "profile", recording, "-o", "out.csv")


@pytest.mark.parametrize(
    "line",
    [
        "export pprof perf.data -o out.pb.gz",
        "export pprof perf.data -o out.pb",
        "export perfetto perf.data -o out.pftrace",
        "export firefox perf.data -o out.zip",
        "export folded perf.data -o out.txt",
        "export perf-data-txt nightly -o out.txt",
        "table measurements nightly -o out.csv",
        "table samples perf.data -o out.tsv",
        "report nightly -o out.csv",
        "report nightly -o out.json",
        "report perf.data -o out.csv",
        "report perf.data -o out.json",
        "info nightly -o out.json",
        "table measurements nightly -o out.json",
        "table measurements nightly -o out.jsonl",
        "compare nightly nightly/monday.csv -o out.json",
        "compare nightly nightly/monday.csv -o out.csv",
        "bench true --rounds 2 -o out.csv",
        "bench true --rounds 2 -o out.jsonl",
    ],
)
def test_a_copy_of_an_earlier_output_is_replaced(recording, nightly, line):
    output = Path(line.split()[-1])
    run(*line.split())
    drop_mark(output)
    inode = output.stat().st_ino
    run(*line.split())
    assert output.stat().st_ino != inode


def test_an_export_does_not_replace_a_binary_file_of_another_format(recording):
    run("export", "perfetto", recording, "-o", "trace")
    drop_mark("trace")
    keeps("trace", "export", "pprof", recording, "-o", "trace")


def test_an_otf2_export_replaces_the_earlier_one_once_it_is_whole(marks):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    write_calls("run", [(["main"], 5)], [(["work"], 5)])
    write_calls("small", [(["other"], 5)])
    for _ in range(2):
        run("export", "otf2", "run", "-o", "run/cut")
    before = table("slices", "run/cut")
    run("export", "otf2", "small", "-o", "run/cut", preexec_fn=limit_files, status=1)
    assert table("slices", "run/cut") == before
    keeps("run/cut/traces.otf2", "export", "otf2", "run/cut", "-o", "run/cut")
    run("export", "otf2", "small", "-o", "run/cut")
    assert [row["name"] for row in table("slices", "run/cut")] == ["other"]
    assert sorted(os.listdir("run/cut")) == ["traces", "traces.def", "traces.otf2"]
    assert len(os.listdir("run/cut/traces")) == 2
