"""The recordings of an MPI job's processes, combined."""

from support.perf_data import PID, Feature, Recording
from support.tool import report, run, table

MS = 10**6
FUNCTIONS = {"main": 0x1000, "solve": 0x2000, "MPI_Barrier": 0x3000, "spin": 0x4000}


def write_rank(folder, rank, solving, waiting, name=None):
    recording = Recording()
    recording.features[Feature.COMMAND] = (
        recording.pack("I", 2) + recording.string("perf") + recording.string(f"perfloom-rank={rank}")
    )
    recording.comm("solver")
    recording.lost(1, time=1)
    stacks = [["solve", "main"]] * solving + [["spin", "MPI_Barrier", "main"]] * waiting
    for time, stack in enumerate(stacks, 1):
        recording.sample(FUNCTIONS[stack[0]], time * MS, period=MS, callers=[FUNCTIONS[name] + 4 for name in stack[1:]])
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
    assert figures["solve"] == (1000 * MS, 100 * MS, 500 * MS, 1) and figures["spin"] == (1000 * MS, 0, 400 * MS, 2)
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
