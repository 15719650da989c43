"""The recordings of an MPI job's processes, combined."""

import json

import pytest
from support.perf_data import PID, Feature, Recording
from support.tool import report, run, table

MS = 10**6
FUNCTIONS = {"main": 0x1000, "solve": 0x2000, "MPI_Barrier": 0x3000, "spin": 0x4000}


def write_rank(folder, rank, solving, waiting, name=None, marks="", seconds=None):
    """`marks` are those of the job. `seconds` are when the rank started and ended, by the wall clock."""
    folder.mkdir(exist_ok=True)
    recording = Recording()
    recording.features[Feature.COMMAND] = (
        recording.pack("I", 2) + recording.string("perf") + recording.string(f"{marks}.perfloom-rank={rank}")
    )
    recording.comm("solver")
    recording.lost(1, time=1)
    stacks = [["solve", "main"]] * solving + [["spin", "MPI_Barrier", "main"]] * waiting
    for time, stack in enumerate(stacks, 1):
        recording.sample(FUNCTIONS[stack[0]], time * MS, period=MS, callers=[FUNCTIONS[name] + 4 for name in stack[1:]])
    if seconds:
        start, end = (int(second * 1000) * MS for second in seconds)
        recording.features[Feature.CLOCK_DATA] = recording.pack("IIQQ", 1, 1, 1_700_000_000_000 * MS + start, 0)
        recording.exit(PID, time=end - start)
    (folder / f"perf-{PID}.map").write_text("".join(f"{start:x} 100 {name}\n" for name, start in FUNCTIONS.items()))
    (folder / (name or f"perf-rank-{rank}-node.data")).write_bytes(recording.as_file())


def test_the_rank_that_the_others_wait_for(tmp_path):
    for rank, solving in enumerate([200, 500, 100, 200]):
        write_rank(tmp_path, rank, solving, 500 - solving)
    tables = report(tmp_path)
    assert [(row["rank"], row["total"], row["busy"]) for row in tables["rank_totals"]] == [
        (1, 500 * MS, 500 * MS),
        (0, 500 * MS, 200 * MS),
        (3, 500 * MS, 200 * MS),
        (2, 500 * MS, 100 * MS),
    ]
    figures = {
        row["name"]: (row["self"], row["least"], row["most"], row["most_rank"])
        for row in table("rank_profile", tmp_path)
    }
    assert figures["solve"] == (1000 * MS, 100 * MS, 500 * MS, 1)
    assert figures["MPI_Barrier"] == (1000 * MS, 0, 400 * MS, 2) and "spin" not in figures
    (finding,) = [row for row in tables["findings"] if row["source"] is None]
    assert (finding["rule"], finding["subject"], finding["share"]) == ("rank_imbalance", "rank 1", 0.5)
    page = " ".join(run(tmp_path).stdout.split())
    assert (
        page.startswith("4 ranks") and "excess is in solve" in page and "Rank 0, like 3 more: A sample was lost" in page
    )
    assert ".data" not in page


def test_even_ranks_get_no_finding(tmp_path):
    for rank in range(3):
        write_rank(tmp_path, rank, 300 + rank, 5)
    assert "rank_imbalance" not in [row["rule"] for row in table("findings", tmp_path)]


def test_two_jobs_are_not_combined(tmp_path):
    write_rank(tmp_path, 0, 10, 0, "first.data")
    write_rank(tmp_path, 0, 90, 0, "second.data")
    assert table("rank_totals", tmp_path) == []
    assert "second.data" in run(tmp_path).stdout


def write_job(folder, size, solving, start, job=None, host="node"):
    """Its ranks start and end at slightly different times. Without `job`, the launcher has told only the ranks."""
    marks = f".perfloom-job={job}.perfloom-size={size}" if job else ""
    for rank in range(size):
        seconds = (start + rank / 10, start + 2 - rank / 10)
        write_rank(folder, rank, solving, 0, f"perf-rank-{rank}-{host}.data", marks, seconds)


def totals(folder):
    return sorted((row["rank"], row["total"] // MS) for row in table("rank_totals", folder))


def runs_compared(before, after):
    done = run("compare", before, after, "--format", "json")
    costs = [row for row in json.loads(done.stdout)["measurements"] if row["metric"] != "elapsed"]
    return sorted(row["value"] / MS for row in costs), done.stderr


@pytest.mark.parametrize("named", [True, False], ids=["named jobs", "only times"])
@pytest.mark.parametrize("host", ["a", "node", "z"])
@pytest.mark.parametrize("earlier_size", [2, 3, 5])
def test_ranks_of_an_earlier_job_are_not_joined(tmp_path, earlier_size, host, named):
    folder = tmp_path / "after"
    write_job(folder, earlier_size, 10, start=0, job=named and 9, host=host)
    write_job(folder, 3, 70, start=2.2, job=named and 8)
    assert totals(folder) == [(0, 70), (1, 70), (2, 70)]
    has_remnant = host == "node" and earlier_size > 3
    assert ("newest of 2 jobs" in " ".join(run(folder).stdout.split())) == (has_remnant or host != "node")

    write_job(tmp_path / "before", 3, 100, start=-50)
    runs, warnings = runs_compared(tmp_path / "before", folder)
    assert runs == [10 * earlier_size] * (host != "node") + [210, 300]
    assert ("ranks are missing" in warnings) == has_remnant


@pytest.mark.parametrize("export", ["folded", "pprof", "flamegraph", "firefox", "perfetto"])
@pytest.mark.parametrize("size", [1, 2])
def test_an_export_holds_only_the_newest_job_of_a_folder(tmp_path, export, size):
    folder, output = tmp_path / "ranks", tmp_path / "exported"
    write_job(folder, 4, 10, start=0, job=1)
    write_job(folder, size, 70, start=5, job=2)
    assert "earlier MPI job" in run("export", export, folder, "-o", output).stderr
    beside_earlier = output.read_bytes()
    for rank in range(size, 4):
        (folder / f"perf-rank-{rank}-node.data").unlink()
    assert "earlier MPI job" not in run("export", export, folder, "-o", output).stderr
    assert output.read_bytes() == beside_earlier


def test_an_export_holds_the_jobs_of_all_folders_and_files_that_are_named(tmp_path):
    write_job(tmp_path / "a", 2, 10, start=0, job=1)
    write_job(tmp_path / "b", 2, 70, start=5, job=2)
    for inputs in "[ab]", "[ab]/*.data":
        lines = run("export", "folded", *tmp_path.glob(inputs)).stdout.splitlines()
        assert sum(int(line.split()[-1]) for line in lines) == 160 * MS


def test_a_job_that_is_named_after_one_that_was_not(tmp_path):
    write_job(tmp_path, 4, 10, start=0)
    write_job(tmp_path, 2, 70, start=5, job=1)
    assert totals(tmp_path) == [(0, 70), (1, 70)]


def test_jobs_that_ran_side_by_side(tmp_path):
    write_job(tmp_path, 4, 10, start=0, job=2, host="a")
    write_job(tmp_path, 2, 70, start=0.05, job=1, host="b")
    assert totals(tmp_path) == [(0, 70), (1, 70)]


def test_a_named_job_stays_whole_under_skewed_clocks(tmp_path):
    for rank in range(3):
        write_rank(tmp_path, rank, 50, 0, marks=".perfloom-job=7.perfloom-size=3", seconds=(60 * rank, 60 * rank + 1))
    assert totals(tmp_path) == [(0, 50), (1, 50), (2, 50)]
    assert not {"several_jobs", "missing_ranks"} & {row["rule"] for row in table("findings", tmp_path)}


def test_an_earlier_file_does_not_stand_in_for_a_rank_that_failed(tmp_path):
    write_job(tmp_path, 3, 10, start=0, job=1)
    earlier = (tmp_path / "perf-rank-1-node.data").read_bytes()
    write_job(tmp_path, 3, 70, start=5, job=2)
    (tmp_path / "perf-rank-1-node.data").write_bytes(earlier)
    assert totals(tmp_path) == [(0, 70), (2, 70)]
    assert "only 2 of the job's 3 ranks" in " ".join(run(tmp_path).stdout.split())
    assert "nothing to compare" in run("compare", tmp_path, tmp_path, status=1).stderr


def test_jobs_of_which_the_same_ranks_were_recorded_are_compared(tmp_path):
    for job, side in enumerate(["before", "before", "after"], 1):
        for rank in 0, 5:
            write_rank(tmp_path / side, rank, 10 * job, 0, f"{job}-{rank}.data", f".perfloom-job={job}.perfloom-size=8")
    runs, warnings = runs_compared(tmp_path / "before", tmp_path / "after")
    assert runs == [20, 40, 60] and "missing" not in warnings
