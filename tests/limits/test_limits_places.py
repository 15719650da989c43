"""Odd paths, folders that cannot be written, FIFOs and loops where a file is expected, and locales."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from limits_inputs import TEXTS, io_log, profile, trace, write_recordings
from support import breakpad
from support import litmus_overheads as ft
from support.perf_data import PID, Recording
from support.tool import BINARY, SANITIZED, needs, report, run, table

NOBODY = 65534


@pytest.mark.parametrize(
    "name", ["my runs (copy 2)", "測定 данные קובץ", 'it\'s "$(x)" *?[a] %s%n\\', "-x\n\ty", os.fsdecode(b"caf\xe9")]
)
def test_any_name_will_do(name):
    count = write_recordings("plain")
    odd = Path(name, name).absolute()
    shutil.copytree("plain", odd)
    elsewhere = {"env": {**os.environ, "TMPDIR": str(odd), "XDG_CACHE_HOME": str(odd)}}
    archive = shutil.make_archive(str(odd.parent / "packed"), "gztar", odd.parent, name)
    assert len(table("sources", odd)) == count
    assert table("profile", odd) == table("profile", archive, **elsewhere) == table("profile", "plain")
    run("report", odd, "-o", odd / f"{name}.html")
    run("export", "otf2", odd / "otf2", "-o", odd / name)
    assert table("slices", odd / name) == table("slices", "plain/otf2")
    (odd / "suite.yaml").write_text("benchmarks: {a: {command: 'test -f {suite}/suite.yaml && true'}}")
    run("bench", "-f", odd / "suite.yaml", "-r", 1, "-w", 0, "--save", odd / f"{name}.jsonl", **elsewhere)
    assert {row["ok"] for row in table("measurements", odd / f"{name}.jsonl")} == {True}


def with_breakpad_symbols(folder):
    """The recording, and a .sym that is large enough for its index to be cached."""
    recording = Recording()
    recording.mmap(0x10000, 0x1000, "/missing/libdemo.so", build_id=breakpad.BUILD_ID)
    recording.sample(0x10008, 10)
    text = "FUNC 0 10000 0 café()\n" + "".join(f"PUBLIC {0x100000 + i:x} 0 {'f' * 100}\n" for i in range(10_000))
    breakpad.write_folder(folder / "symbols", {breakpad.member(): breakpad.sym(text)})
    return recording.write(folder)


@pytest.fixture
def locked():
    """Runs the command as an ordinary user, who may write neither to its folder nor to home or $TMPDIR."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_recordings(folder / "runs")
        with_breakpad_symbols(folder)
        shutil.make_archive(f"{name}/runs", "zip", folder / "runs")
        shutil.copy(BINARY, folder)
        (folder / "secret").mkdir(mode=0)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0 if path.name == "secret" else 0o555)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        surroundings = {"executable": folder / BINARY.name, "cwd": folder, "env": {"HOME": name, "TMPDIR": name}}
        try:
            run("--version", **surroundings, **user)
        except OSError:
            pytest.skip("there is no other user to become")
        yield lambda line, **options: run(*line.split(), **surroundings, **user, **options)


def test_reading_needs_no_place_to_write(locked):
    assert len(json.loads(locked("report runs --format json").stdout)["sources"]) == 7
    assert "café()" in locked("perf.data --symbols symbols").stdout
    assert "runs" in locked("compare runs runs").stdout
    assert "INIT" in locked("export folded runs/otf2").stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("report runs -o out.html", "out.html: cannot be written: Permission denied"),
        ("export otf2 runs/otf2 -o copy", "Permission denied"),
        ("report runs.zip", "set TMPDIR"),
        ("report secret", "secret: cannot be read: Permission denied"),
        ("bench /bin/true --save runs.jsonl", "Permission denied"),
    ],
)
def test_what_may_not_be_done_is_named(locked, line, words):
    assert words in locked(line, status=1).stderr


@pytest.mark.parametrize("put", [os.mkfifo, lambda path: os.symlink(Path(path).name, path)], ids=["fifo", "loop"])
def test_a_fifo_or_a_loop_in_place_of_a_file_that_is_looked_for(put):
    anchor = trace("otf2").write()
    Path("otf2/traces/0.evt").unlink()
    put("otf2/traces/0.evt")
    assert "0.evt" in run(anchor, status=1).stderr

    put("params.py")
    assert "params.py" in run(ft.write(Path("overheads.bin"), ft.pairs([5])), status=1).stderr

    put(f"perf-{PID}.map")
    assert report(profile().write(Path()))["summary"][0]["count"] == 3

    path = with_breakpad_symbols(Path())
    Path("missing").mkdir()
    put("missing/libdemo.so")
    Path("symbols", breakpad.member()).unlink()
    put(Path("symbols", breakpad.member()))
    (row,) = table("profile", path, "--symfs", ".", "--symbols", "symbols")
    assert row["name"] == "libdemo.so+0x8"


@pytest.mark.parametrize(
    "line",
    [
        "perf.data --kallsyms loop",
        "perf.data --proguard loop",
        "perf.data --symfs loop",
        "perf.data --symbols loop",
        "perf.data -o loop/out.txt",
        "bench -f loop",
        "symbolize loop 1000",
    ],
)
def test_a_loop_that_is_named_is_an_error(line):
    profile().write(Path())
    Path("loop").symlink_to("loop")
    assert "error: loop" in run(*line.split(), status=1).stderr


def test_loops_in_a_folder_of_symbols_end():
    path = with_breakpad_symbols(Path())
    Path("symbols/again").symlink_to(".")
    Path("symbols/libdemo.so/up").symlink_to("..")
    assert [row["name"] for row in table("profile", path, "--symbols", "symbols")] == ["café()"]


def test_output_may_go_to_a_fifo():
    os.mkfifo("out.csv")
    with subprocess.Popen(["cat", "out.csv"], stdout=subprocess.PIPE) as reader:
        run("table", "posix", io_log().write(Path("log")), "--columns", "name", "-o", "out.csv")
        assert reader.communicate(timeout=60)[0].decode() == "name\n/scratch/café.dat\n"


@needs("localedef")
@pytest.mark.skipif(SANITIZED, reason="a sanitized library cannot be loaded")
def test_a_host_s_locale_changes_nothing(tmp_path):
    """Turkish has a decimal comma, and its I is not the capital of its i."""
    name = "tr_TR.UTF-8"
    if subprocess.run(["localedef", "-i", "tr_TR", "-f", "UTF-8", tmp_path / name], check=False).returncode:
        pytest.skip("needs the sources of locales")
    write_recordings("runs")
    Path("runs/wide.csv").write_text("ITERATION;CONFIG;TIME (MS)\n1;a;1,5\n2;a;2,5e-30\n")
    with zipfile.ZipFile("runs/more.zip", "w") as archive:
        archive.writestr("ıI.csv", TEXTS["results.csv"])
    host = [sys.executable, Path(__file__).with_name("limits_host.py"), BINARY.with_name("libperfloom.so"), "runs"]
    plain, turkish = ({**os.environ, "LOCPATH": str(tmp_path), "LC_ALL": one} for one in ("C", name))
    expected, found = (json.loads(subprocess.check_output(host, env=one)) for one in (plain, turkish))
    assert (expected["decimal_mark"], found["decimal_mark"]) == (".", ",")
    assert found["results"] == expected["results"]
    assert run("runs", env=turkish).stdout == run("runs", env=plain).stdout
