import json
import os
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import perfloom
import pytest
from support import mixed

distributed = pytest.importorskip("distributed")
parquet = pytest.importorskip("pyarrow.parquet")
pytest.importorskip("dask.dataframe")

from perfloom import _parts, _plan, _trace, sweep  # noqa: E402


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def client():
    """In this process, which is quick to start."""
    with distributed.Client(
        processes=False,
        n_workers=1,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        set_as_default=False,
    ) as started:
        yield started


def logs(numbers, folder="logs"):
    return [mixed.io_log(Path(folder, f"{number}.darshan").absolute(), number) for number in numbers]


def damage(path):
    path.write_bytes(path.read_bytes()[:-20])


def pack(archive, *paths):
    with tarfile.open(archive, "w") as tar:
        for path in paths:
            tar.add(path, Path(path).name)


def swept(table, folder="out"):
    return [row for part in sorted(Path(folder, table).iterdir()) for row in parquet.read_table(part).to_pylist()]


def test_read_table_batches_files_and_gives_the_rows_of_one_process():
    logs(range(25))
    mixed.mpi_trace(Path("logs/trace"))
    mixed.schedule(Path("logs/schedule"))
    for name in ("posix", "slices", "jobs", "io_summary", "findings"):
        frame = perfloom.dask.read_table("logs", name, batch_files=10)
        whole = perfloom.open("logs", quiet=True).table(name).to_pylist()
        rows = frame.compute(scheduler="sync")
        assert frame.npartitions == 5 and dict(rows.dtypes) == dict(frame.dtypes)
        rows = rows.astype(object).where(rows.notna(), None).to_dict("records")
        assert rows == [row for row in whole if row["source"] is not None]


def test_a_sweep_opens_each_file_once_and_gives_the_rows_of_each_table(client, monkeypatch):
    paths = logs(range(12)) + [mixed.results(Path(f"logs/{n}.json").absolute(), (1.0, 2.0 + n)) for n in range(3)]
    whole = perfloom.open(Path("logs").absolute(), quiet=True)
    wanted = {
        name: [row for row in whole.table(name).to_pylist() if row["source"] is not None]
        for name in set(whole.table("contents").to_pydict()["table"])
    }

    def read_and_remove(trace, names):
        stocked = _trace.read_together(trace, names)
        for path in paths:
            path.unlink()
        return stocked

    monkeypatch.setattr(_parts, "read_together", read_and_remove)
    assert not sweep.sweep("logs", "out", scheduler=client).failures
    assert wanted["posix"] and wanted["measurements"] and wanted["io_summary"] and not paths[0].exists()
    for name, rows in wanted.items():
        assert (swept(name) if Path("out", name).exists() else []) == rows, name


def test_small_profiles_share_a_batch():
    first = mixed.profile(Path().absolute())
    os.mkdir("runs")
    for number in range(65):
        Path(f"runs/{number}.data").write_bytes(Path(first).read_bytes())
    frame = perfloom.dask.read_table("runs", "profile", ["source", "self"], quiet=True)
    whole = perfloom.open("runs", quiet=True).table("profile", ["source", "self"]).to_pylist()
    assert frame.npartitions == 2 and len(whole) >= 65
    assert frame.compute(scheduler="sync").to_dict("records") == [row for row in whole if row["source"] is not None]


def test_only_the_columns_that_are_used_are_read(monkeypatch):
    logs(range(3))
    frame = perfloom.dask.read_table("logs", "POSIX", columns=["name", "posix_writes", "rank"])
    asked, table = [], perfloom.Trace.table
    monkeypatch.setattr(perfloom.Trace, "table", lambda *arguments: asked.append(arguments[2]) or table(*arguments))
    assert frame.POSIX_WRITES.sum().compute(scheduler="sync") == 96
    assert asked == [["source", "POSIX_WRITES"]]
    with pytest.raises(perfloom.UsageError, match="no column 'nam'"):
        perfloom.dask.read_table("logs", "posix", columns="nam")


def test_a_damaged_file_fails_a_frame():
    damage(logs(range(3))[1])
    with pytest.raises(perfloom.TruncatedError, match=r"1\.darshan"):
        perfloom.dask.read_table("logs", "dxt").compute(scheduler="sync")


def test_a_sweep_lists_what_it_cannot_read(client):
    paths = logs(range(7))
    for number in (1, 2, 6):
        damage(paths[number])
    Path("logs/notes.txt").write_text("no recording")
    pack("logs/notes.tar", "logs/notes.txt")
    pack("logs/old.tar", *logs([10], "old"), paths[1], *logs([11], "old"))
    done = sweep.sweep(["logs", "absent"], "out", scheduler=client, batch_files=3)
    assert (done.sources, done.done_now, len(done.failures)) == (10, 10, 4)
    path_of = {row["source"]: os.path.relpath(row["path"]) for row in swept("sources")}
    troubled = {path_of[row["source"]] for row in swept("diagnostics") if row["severity"] == "warning"}
    assert troubled == {"logs/1.darshan", "logs/2.darshan", "logs/6.darshan", "logs/old.tar/1.darshan", "absent"}
    traced = {path_of[row["source"]]: row["name"] for row in swept("dxt")}
    assert traced == {
        **{f"logs/{n}.darshan": f"/scratch/{n}/out0" for n in (0, 3, 4, 5)},
        **{f"logs/old.tar/{n}.darshan": f"/scratch/{n}/out0" for n in (10, 11)},
    }
    assert not Path("out/_unfinished").exists()


def test_a_sweep_goes_on_and_adds_new_files(client):
    logs(range(2, 8))
    options = {"scheduler": client, "batch_files": 2, "tables": ["posix"]}
    sweep.sweep("logs", "out", **options)
    first, kept = swept("posix"), Path("out/posix/part-000000.parquet").stat()
    os.remove("out/sources/part-000001.parquet")
    logs([0])
    assert sweep.sweep("logs", "out", **options)[:3] == (7, 4, 3)
    assert swept("posix")[:-2] == first and swept("posix")[-1]["source"] == 6
    assert os.path.samestat(kept, Path("out/posix/part-000000.parquet").stat())
    assert sorted(name for name in os.listdir("out") if name[0] != "_") == ["diagnostics", "posix", "sources"]
    with pytest.raises(perfloom.UsageError, match="other settings"):
        sweep.sweep("logs", "out", scheduler=client)
    with pytest.raises(perfloom.UsageError, match="holds other files"):
        sweep.sweep("logs", "logs", scheduler=client)
    with _plan.claim(Path("out")), pytest.raises(perfloom.UsageError, match="another sweep"):
        sweep.sweep("logs", "out", **options)


def test_a_batch_that_is_redone_keeps_no_old_rows(client):
    paths = logs(range(2))
    options = {"scheduler": client, "batch_files": 1, "tables": ["posix"]}
    sweep.sweep("logs/*.darshan", "logs/out", **options)
    paths[1].write_bytes(b"")
    os.remove("logs/out/sources/part-000001.parquet")
    assert sweep.sweep("logs", "logs/out", **options)[:3] == (2, 1, 1)
    assert {row["source"] for row in swept("posix", "logs/out")} == {0}


def test_a_lost_scheduler_is_one_error():
    logs([0])
    here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=0, processes=False, **here) as cluster:
        arguments = command("logs", "-o", "out", "--scheduler", cluster.scheduler_address)
        process = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
        while not cluster.scheduler.tasks and process.poll() is None:
            time.sleep(0.01)
    told = process.communicate(timeout=90)[1].splitlines()
    assert (process.returncode, len(told)) == (1, 3), told
    assert "has no worker yet" in told[0] and "the scheduler was lost" in told[1]


def test_a_plan_of_version_1_is_carried_out(client, tmp_path):
    logs(range(2))
    pack("logs/more.tar", *logs([5, 6], "more"))
    os.mkdir("out")
    plan = Path(__file__).with_name("sweep-version-1.jsonl").read_text().replace('"/logs', f'"{tmp_path}/logs')
    Path("out/_sweep.jsonl").write_text(plan)
    sweep.sweep("logs", "out", scheduler=client, tables=["posix"])
    assert {row["source"]: row["name"][9] for row in swept("posix")} == {0: "1", 1: "0", 2: "5", 2 + 2**32: "6"}
    for text, kind in [(plan[:-9], perfloom.CorruptError), (plan.replace(": 1,", ": 2,"), perfloom.UnsupportedError)]:
        Path("out/_sweep.jsonl").write_text(text)
        with pytest.raises(kind, match=r"_sweep\.jsonl"):
            sweep.sweep("logs", "out", scheduler=client, tables=["posix"])


def command(*arguments):
    return [sys.executable, "-m", "perfloom.sweep", *map(str, arguments)]


def test_the_command_starts_a_cluster_of_its_own():
    damage(logs(range(3))[2])
    done = subprocess.run(command("logs", "-o", "out", "--workers", 1), capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert done.stderr.splitlines()[1:] == [
        "perfloom: swept 3 sources into out; 1 could not be read, and `diagnostics` lists them"
    ]
    assert len(swept("posix")) == 4 and len(swept("io_summary")) == 2
    assert sweep.main(["absent", "-o", "other"]) == 1 and not Path("other").exists()


def test_ctrl_c_ends_a_sweep_with_one_line():
    logs(range(100))
    arguments = command("logs", "-o", "out", "--workers", 1, "--batch-files", 1)
    as_in_a_terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **as_in_a_terminal) as process:
        while not Path("out/sources").exists() and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=90)[1] == "perfloom: interrupted; the same command goes on from here\n"
    assert process.returncode == 130


# The first batch that a worker begins waits for ever, with a part half written. It is that worker that is killed.
STALL = """
import os, time
from perfloom import _parts

def dask_setup(worker):
    write = _parts._Parts.write

    def stall(*arguments):
        write(*arguments)
        try:
            os.symlink(str(os.getpid()), "stalled")
        except FileExistsError:
            return
        time.sleep(600)

    _parts._Parts.write = stall
"""


def test_a_killed_worker_changes_no_row(tmp_path):
    logs(range(40))
    Path("stall.py").write_text(STALL)
    dask = [sys.executable, "-m", "dask"]
    place = [
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        "scheduler.json",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [
        *dask,
        "worker",
        *place,
        "--no-nanny",
        "--nthreads",
        "1",
        "--preload",
        "stall.py",
        "--local-directory",
        ".",
    ]
    started = [
        subprocess.Popen(arguments) for arguments in ([*dask, "scheduler", *place, "--port", "0"], worker, worker)
    ]
    try:
        with distributed.Client(scheduler_file="scheduler.json", timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        address = json.loads(Path("scheduler.json").read_text())["address"]
        started.append(subprocess.Popen(command("logs", "--scheduler", address, "-o", "out", "--batch-files", 4)))
        give_up = time.monotonic() + 300
        while not os.path.islink("stalled") and started[-1].poll() is None and time.monotonic() < give_up:
            time.sleep(0.01)
        [victim] = [process for process in started if process.pid == int(os.readlink("stalled"))]
        victim.send_signal(signal.SIGKILL)
        assert started[-1].wait(300) == 0
    finally:
        for process in started:
            process.kill()
            process.wait()
    alone = perfloom.open(tmp_path / "logs")
    tables = sorted(name for name in os.listdir("out") if name[0] != "_")
    assert {"posix", "dxt", "io_summary", "sources"} <= set(tables) and not Path("out/_unfinished").exists()
    for name in tables:
        assert swept(name) == [row for row in alone.table(name).to_pylist() if row["source"] is not None], name
