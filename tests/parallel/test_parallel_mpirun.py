"""A real MPI program under Open MPI's mpirun, traced by EZTrace and sampled by `record`."""

import json
import subprocess
from pathlib import Path

import pytest
from support.live import skip_unless_perf_records
from support.tool import BINARY, needs, run, table

pytestmark = needs("mpirun.openmpi", "mpicc.openmpi")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("mpi") / "ranks"
    subprocess.run(["mpicc.openmpi", "-O1", Path(__file__).with_name("ranks.c"), "-o", path], check=True)
    return path


def mpirun(folder, ranks, *command):
    folder.mkdir(exist_ok=True)
    launcher = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks)]
    return subprocess.run([*launcher, *command], cwd=folder, capture_output=True, text=True, timeout=120)


@needs("eztrace")
def test_traces_of_eztrace_name_the_late_rank_and_scale(program, tmp_path):
    for ranks in 1, 2:
        done = mpirun(tmp_path / str(ranks), ranks, "eztrace", "-t", "openmpi", program)
        assert done.returncode == 0, done.stderr
    worst = table("waits", tmp_path / "2")[0]
    assert (worst["name"], worst["rank"], worst["cause_rank"]) == ("MPI_Allreduce", 0, 1)
    sizes = json.loads(run("scale", tmp_path, "--format", "json").stdout)["scaling"]
    assert [row["ranks"] for row in sizes] == [1, 2]


def test_a_failed_rank_keeps_its_exit_code_and_nobody_hears_of_ctrl_c(program, tmp_path):
    skip_unless_perf_records()
    done = mpirun(tmp_path, 2, BINARY, "record", "-o", "runs", "--", program, "7")
    assert (done.returncode, "exited with code 7" in done.stderr) == (7, True), done.stderr
    assert "Ctrl-C" not in done.stderr
