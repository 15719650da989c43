"""--resume goes on only with the programs that were measured."""

import os
import shutil
import sys

import pytest
from bench_rig import bench
from support.tool import run


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("./task", "task"),
        ("on-path", "bin/on-path"),
        ("nice on-path", "bin/on-path"),
        ("env A=1 ./task | cat >/dev/null", "task"),
        ("cd bin && ./on-path", "bin/on-path"),
        ("./wrapper", "task"),
        ("sh plain", "plain"),
        ("sh -c 'true; sh <plain'", "plain"),
        (f"{sys.executable} -S -X utf8 module.py", "module.py"),
        (f"{sys.executable} -S -B -m module", "module.py"),
        ("./binary", "binary"),
    ],
)
def test_a_changed_program_is_refused_and_the_file_stays(tmp_path, command, changed):
    script(tmp_path / "task", "")
    script(tmp_path / "bin" / "on-path", "")
    script(tmp_path / "wrapper", 'exec ./task "$@"')
    (tmp_path / "plain").write_text("true\n")
    (tmp_path / "module.py").write_text("pass\n")
    shutil.copy("/bin/sh", tmp_path / "binary")
    environment = {**os.environ, "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    bench(tmp_path, command, "-r", 1, "-w", 0, env=environment)
    (tmp_path / changed).touch()
    assert len(bench(tmp_path, command, "-r", 2, "-w", 0, "--resume", env=environment)[1]) == 2

    saved = (tmp_path / "runs.jsonl").read_bytes()
    with open(tmp_path / changed, "a") as file:
        file.write("#")
    done, _ = bench(tmp_path, command, "-r", 3, "--resume", env=environment, status=2)
    assert f"{os.path.basename(changed)} has changed" in done.stderr
    assert (tmp_path / "runs.jsonl").read_bytes() == saved


def test_a_torn_file_stays_torn_when_it_is_refused(tmp_path):
    script(tmp_path / "task", "")
    bench(tmp_path, "./task", "-r", 2)
    path = tmp_path / "runs.jsonl"
    torn = path.read_bytes()[:-22]
    path.write_bytes(torn)
    (tmp_path / "task").unlink()
    assert "./task has gone" in run("bench", "./task", "--resume", path, cwd=tmp_path, status=2).stderr
    assert path.read_bytes() == torn


@pytest.mark.parametrize(("build", "remove"), [("--setup", "--cleanup"), ("--prepare", "--conclude")])
def test_a_program_that_a_hook_builds_is_checked_as_built(tmp_path, build, remove):
    arguments = ["./task", build, "cp source task", remove, "rm task", "--resume", "-r"]
    script(tmp_path / "source", "true")
    bench(tmp_path, *arguments, 1)
    assert len(bench(tmp_path, *arguments, 2)[1]) == 2
    script(tmp_path / "source", "true; true")
    assert "./task has changed" in bench(tmp_path, *arguments, 3, status=2)[0].stderr


def test_data_and_outputs_may_change(tmp_path):
    script(tmp_path / "task", 'echo "#!$$" >"$2"; chmod +x "$2"')
    arguments = ["sh task ./input ./output >>log", "--setup", "echo $$ >input", "--resume", "-r"]
    bench(tmp_path, *arguments, 1)
    (tmp_path / "output").write_text("#!other")
    assert len(bench(tmp_path, *arguments, 2)[1]) == 2


def test_a_metric_keeps_its_unit(tmp_path):
    bench(tmp_path, "echo t: 2 ms", "--metric", "t", "-r", 1)
    done, _ = bench(tmp_path, "echo t: 2 ms", "--metric", "t:s", "-r", 2, "--resume", status=2)
    assert "values of 't' in ms" in done.stderr
    assert [
        line["values"]["t"] for line in bench(tmp_path, "echo t: 2 ms", "--metric", "t", "-r", 2, "--resume")[1]
    ] == [2, 2]
