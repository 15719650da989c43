"""`perfloom record -- COMMAND`, with the real perf and with scripts that play one that misbehaves."""

import json
import os
import re
import resource
import shutil
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest
from record_rig import await_pid, await_that, is_alive, running
from support.adb_device import write_script
from support.live import skip_unless_perf_records
from support.tool import BINARY, needs, run, table

HOST = socket.gethostname().split(".")[0]

PROGRAM = r"""
#include <stdio.h>
#include <time.h>
__attribute__((noinline)) static void burn(void) {
    while (clock() < CLOCKS_PER_SEC / 8)
        for (volatile int i = 0; i < 1000000; i++) {}
}
__attribute__((noinline)) static int descend(int depth) {
    volatile char room[1000] = {1};
    if (depth) descend(depth - 1); else burn();
    return room[0];
}
int main(void) { descend(9); fprintf(stderr, "got %c\n", getchar()); return 0; }
"""

# Writes a file that is marked as finished, and runs the command.
PERF = r"""
echo "$*" >>"$0.log"
out=$3
while [ "$1" != -- ]; do shift; done; shift
printf 'PERFILE2%056d' 0 >"$out"
exec "$@"
"""


@pytest.fixture
def real_perf():
    skip_unless_perf_records()


@pytest.fixture
def play_perf(tmp_path, monkeypatch):
    def install(first=""):
        write_script(tmp_path / "bin" / "perf", first + PERF)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
        return tmp_path / "bin" / "perf.log"

    return install


def as_rank(rank, variable="PMI_RANK"):
    return {**os.environ, variable: str(rank)}


@needs("cc")
def test_whole_stacks_a_clock_and_a_report(real_perf):
    subprocess.run(["cc", "-O1", "-fomit-frame-pointer", "-xc", "-", "-o", "deep"], input=PROGRAM.encode(), check=True)
    before = time.time_ns()
    done = run("record", "--format", "json", "./deep", "--not-ours", input=b"x")
    assert "got x" in done.stderr and "recorded perf.data" in done.stderr
    assert sorted(os.listdir()) == ["deep", "perf.data"]
    assert json.loads(done.stdout)["profile"][0]["name"] == "burn"
    stacks = [line for line in run("export", "folded", "perf.data").stdout.splitlines() if ";burn" in line]
    assert stacks and all(";main" + ";descend" * 10 + ";burn" in line for line in stacks)
    first = table("sources", "perf.data")[0]["origin_unix_ns"] + table("samples", "perf.data")[0]["time"]
    assert before < first < time.time_ns()


def test_a_rank_is_quiet_and_leaves_its_number_in_the_recording(real_perf):
    done = run("record", "-o", "runs/%r.data", "--", "sh", "-c", "echo out; exit 3", env=as_rank(12), status=3)
    assert done.stdout == "out\n"
    assert done.stderr.startswith("perfloom: error: the command failed: sh exited with code 3")
    (command,) = (row["value"] for row in table("metadata", "runs/12.data") if row["key"] == "command")
    assert "perfloom-rank=12 " in command


def test_an_interrupt_ends_the_command_and_reports(real_perf):
    with running("record", "--", "sh", "-c", "sleep 100 & echo $! > child; wait") as process:
        child = await_pid("child")
        process.send_signal(signal.SIGINT)
        assert "perf.data" in process.communicate(timeout=60)[0]
        assert process.returncode == -signal.SIGINT
    assert not is_alive(child)
    assert sorted(os.listdir()) == ["child", "perf.data"]


def test_a_second_interrupt_kills_a_command_that_ignores_the_first(play_perf):
    play_perf()
    script = "trap '' INT; trap 'echo $$ > termed' TERM; echo $$ > child; while :; do sleep 0.02; done"
    with running("record", "--", "sh", "-c", script) as process:
        child = await_pid("child")
        os.killpg(process.pid, signal.SIGINT)
        await_pid("termed")
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert not is_alive(child)
    assert sorted(os.listdir()) == ["child", "perf.data.failed", "termed"]


@pytest.mark.parametrize(
    ("variable", "output", "expected"),
    [
        ("OMPI_COMM_WORLD_RANK", None, "perf-rank-5-HOST.data"),
        ("PMIX_RANK", ".", "perf-rank-5-HOST.data"),
        ("PMI_RANK", "runs", "runs/perf-rank-5-HOST.data"),
        ("SLURM_PROCID", "a.b/", "a.b/perf-rank-5-HOST.data"),
        ("MV2_COMM_WORLD_RANK", "runs/job.data", "runs/job-rank-5-HOST.data"),
        ("PALS_RANKID", "%h/100%%-%r", "HOST/100%-5"),
        ("PMI_RANK", "%%r.%h.data", "%r.HOST-rank-5-HOST.data"),
        ("PMI_RANK", "-%r.data", "-5.data"),
    ],
)
def test_each_rank_has_a_file_of_its_own(play_perf, variable, output, expected):
    play_perf()
    done = run("record", *(["-o", output] if output else []), "true", env=as_rank(5, variable))
    assert (done.stdout, done.stderr) == ("", "")
    assert [str(path) for path in Path().rglob("*") if path.is_file()] == [expected.replace("HOST", HOST)]


def test_which_variable_gives_the_rank(play_perf):
    play_perf()
    run("record", "-o", "%r", "true", env={**as_rank(7, "OMPI_COMM_WORLD_RANK"), "SLURM_PROCID": "1"})
    run("record", "true", env={**as_rank(0, "SLURM_PROCID"), "ENVIRONMENT": "BATCH"}, status=None)
    run("record", "-o", "odd.data", "true", env=as_rank("../1"), status=None)
    assert sorted(os.listdir()) == ["7", "odd.data", "perf.data"]


def test_only_a_recording_is_replaced(play_perf):
    play_perf()
    Path("0").write_text("PERFILE2 earlier")
    Path("1").write_text("#!/bin/sh\n")
    run("record", "-o", "%r", "true", env=as_rank(0))
    assert "overwritten" in run("record", "-o", "%r", "true", env=as_rank(1), status=2).stderr
    assert (len(Path("0").read_text()), Path("1").read_text()) == (64, "#!/bin/sh\n")


def test_an_old_perf_gets_fewer_options_and_the_users_replace_the_defaults(play_perf):
    log = play_perf('case "$*" in *bpf*) echo "Error: unknown option" >&2; exit 129; esac')
    run("record", "--perf-options", "-g -e 'a b'", "true", env=as_rank(0))
    assert log.read_text().endswith(" -k CLOCK_MONOTONIC -g -e a b -q -- true\n")


def test_user_space_alone_where_the_kernel_is_off_limits(play_perf):
    log = play_perf('case "$*" in *--user-callchains*) ;; *) echo "see perf_event_paranoid" >&2; exit 255; esac')
    run("record", "true", env=as_rank(0))
    assert {"--all-user", "-z", "-q"} <= set(log.read_text().splitlines()[-1].split())


@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        (
            "Access is limited. Consider adjusting /proc/sys/kernel/perf_event_paranoid",
            "sysctl kernel.perf_event_paranoid=",
        ),
        ("No permission to enable cpu-clock event.", "--cap-add PERFMON"),
        ("Permission error mapping pages.", "ulimit -l"),
        ("WARNING: perf not found for kernel 6.8.0-31", "linux-tools"),
        ("something new", "perf cannot record: something new"),
    ],
)
def test_a_perf_that_refuses(play_perf, said, remedy):
    play_perf(f"echo '{said}' >&2; exit 255")
    assert remedy in run("record", "touch", "ran", status=1).stderr
    assert os.listdir() == []


def test_a_perf_that_dies_is_not_taken_for_a_failed_command(play_perf):
    play_perf('case "$*" in *" -q "*) printf PERFILE2 >"$3"; kill -KILL $$; esac')
    assert "perf was killed by signal 9" in run("record", "true", status=1).stderr


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_the_replaced_recording_is_kept_but_not_searched(real_perf):
    run("record", "true")
    first = contents()["perf.data"]
    run("record", "false", status=1)
    assert contents()["perf.data.old"] == first != contents()["perf.data"]
    for name in "perf.data.failed", ".perfloom-a1b2c3":
        Path(name).write_bytes(first)
    assert [Path(row["path"]).name for row in table("sources", ".")] == ["perf.data"]
    assert len(table("sources", "perf.data.old", "perf.data.failed")) == 2


def test_only_a_recording_is_replaced_as_the_old_one(play_perf):
    play_perf()
    Path("perf.data").write_text("PERFILE2 earlier")
    Path("perf.data.old").write_text("notes")
    assert "perf.data.old: is not an earlier recording" in run("record", "touch", "ran", status=2).stderr
    assert contents() == {"perf.data": b"PERFILE2 earlier", "perf.data.old": b"notes"}


@pytest.mark.parametrize("ending", ["kill -KILL $$", "exit 0"])
def test_failed_runs_replace_nothing(play_perf, ending):
    play_perf(f'case "$*" in *" -q "*) printf PERFILE2 >"$3"; {ending}; esac')
    earlier = {"perf.data": b"PERFILE2 yesterday", "perf.data.old": b"PERFILE2 last week"}
    for name, data in earlier.items():
        Path(name).write_bytes(data)
    assert "kept as perf.data.failed" in run("record", "true", status=1).stderr
    assert "kept as perf.data.2.failed" in run("record", "true", status=1).stderr
    assert contents() == {**earlier, "perf.data.failed": b"PERFILE2", "perf.data.2.failed": b"PERFILE2"}


def test_a_limit_on_file_size_is_called_that(play_perf):
    play_perf('case "$*" in *" -q "*) exec head -c 99999 /dev/zero >"$3"; esac')

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    assert "ulimit -f" in run("record", "true", status=1, preexec_fn=limit).stderr
    assert contents() == {"perf.data.failed": bytes(8192)}


@needs("unshare")
@pytest.mark.parametrize("when", ["*", '*" -q "*'], ids=["from the start", "during the run"])
def test_a_full_disk_is_called_that(play_perf, when):
    play_perf(f'case "$*" in {when}) cat /dev/zero >"$3" 2>/dev/null; exit 255; esac')
    on_a_small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64k none . && cd "$PWD" && "$@"', "sh"]
    if subprocess.run([*on_a_small_disk, "true"], capture_output=True, check=False).returncode:
        pytest.skip("cannot mount a file system here")
    done = subprocess.run([*on_a_small_disk, BINARY, "record", "true"], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "the disk is full" in done.stderr


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_kill_ends_perf_and_the_command(real_perf, kill):
    Path("perf.data").write_text("PERFILE2 earlier")
    script = "trap '' TERM; echo $PPID > perf; sleep 100 & echo $! > child; wait"
    with running("record", "--", "sh", "-c", script) as process:
        family = [await_pid("child"), await_pid("perf")]
        await_that(lambda: len(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()) == 2)
        kill(process.pid, signal.SIGKILL)
        process.communicate(timeout=60)
    assert not any(map(is_alive, family))
    assert sorted(os.listdir()) == ["child", "perf", "perf.data", "perf.data.failed"]
    assert Path("perf.data").read_text() == "PERFILE2 earlier"


@pytest.mark.parametrize(
    ("rank", "shared", "job"),
    [
        ("OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_SIZE": "2"}, "PMIX_NAMESPACE"),
        ("PMI_RANK", {"PMI_SIZE": "2"}, "PMI_JOBID"),
        ("SLURM_PROCID", {"SLURM_STEP_NUM_TASKS": "2", "SLURM_JOB_ID": "77"}, "SLURM_STEP_ID"),
    ],
)
def test_the_ranks_of_a_job_share_its_mark(play_perf, rank, shared, job):
    log = play_perf()
    # Under mpirun, Slurm's step is that of the node's daemon.
    for number, name, step in (0, "1", "4"), (1, "1", "5"), (0, "2", "4"):
        run("record", "true", env={**as_rank(number, rank), "SLURM_STEP_ID": step, **shared, job: name})
    first, second, other = re.findall(r"perfloom-job=(\d+)\.perfloom-size=2\..* -q ", log.read_text())
    assert first == second != other


@pytest.mark.parametrize("launcher", ["mpirun.openmpi --allow-run-as-root --oversubscribe", "mpiexec.hydra"])
def test_a_smaller_job_after_a_larger_one_under_a_real_launcher(real_perf, launcher):
    if not shutil.which(launcher.split()[0]):
        pytest.skip(f"needs {launcher.split()[0]}")
    work = ["sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"]
    for size in "3", "2":
        subprocess.run([*launcher.split(), "-n", size, BINARY, "record", "-o", "runs", *work], check=True)
    assert sorted(row["rank"] for row in table("rank_totals", "runs")) == [0, 1]
    jobs = [row["value"] for row in table("metadata", "runs") if row["key"] == "mpi_job"]
    assert jobs[0] == jobs[1] != jobs[2]


def test_no_perf(monkeypatch):
    monkeypatch.setenv("PATH", os.getcwd())
    assert "apt install linux-perf" in run("record", "/bin/true", status=1).stderr
    assert os.listdir() == []


def test_a_command_that_cannot_run():
    Path("notes").touch()
    assert "absent: command not found" in run("record", "--", "absent", status=1).stderr
    assert "./notes: cannot be run" in run("record", "--", "./notes", status=1).stderr
    assert os.listdir() == ["notes"]


def test_the_command_gets_the_signals_that_we_ignore(play_perf):
    play_perf()
    done = run("record", "sh", "-c", "kill -PIPE $$", env=as_rank(0), status=128 + signal.SIGPIPE)
    assert "sh was killed by signal 13" in done.stderr


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("", "needs a command"),
        ("--app x true", "--app needs --android"),
        ("--stop", "needs --android"),
        ("--simpleperf-options=-g true", "needs --android"),
        ("-o %x true", "%x"),
        ("-o 100% true", "%%"),
        ("-o - true", "stdout"),
        ("--format yaml true", "yaml"),
        ("--android --perf-options=-g", "--perf-options"),
        ("--android --start --stop", "only one"),
        ("--android --start true", "command"),
        ("--android --duration 0", "--duration"),
        ("--android --duration soon", "soon"),
        ("--android --simpleperf-options '-g", "quote"),
        ("--android --simpleperf-options -o", "-o"),
    ],
)
def test_usage_errors(line, word):
    assert word in run("record", *line.split(), status=2).stderr
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("version", "kind", "compresses"),
    [("6.17.1", 83, False), ("5.14.0-611.el9", 83, False), ("7.3", 83, True), ("6.1", 81, True)],
)
def test_a_perf_whose_compression_may_abort_does_without(play_perf, tmp_path, version, kind, compresses):
    trial = tmp_path / "trial"
    trial.write_bytes(b"PERFILE2".ljust(40, b"\0") + struct.pack("=QQIHH", 56, 8, kind, 0, 8))
    log = play_perf(f'case "$*" in version) echo {version}; exit;; *" -N "*) cat {trial} >"$3"; exit; esac')
    run("record", "true", env=as_rank(0))
    words = log.read_text().splitlines()[-1].split()
    assert "--buildid-mmap" in words and ("-z" in words) == compresses
