"""`scale`, and `compare` of parallel runs."""

import json

import pytest
from support.cube_file import Call, write
from support.tool import run

S = 10**9


def ocean(folder, ranks, name="", extra=0):
    calls = [Call("advance", 64 / ranks + extra), Call("write", 2), Call("MPI_Alltoall", ranks / 2)]
    return write(folder / f"{ranks}{name}.cubex", Call("main", 0, calls), ranks=ranks)


def tables(*arguments):
    return json.loads(run(*arguments, "--format", "json").stdout)


def losses(result, threads):
    return [(row["name"], row["lost"] / S) for row in result["scaling_profile"] if row["threads"] == threads]


def test_strong_scaling_with_an_outlier_among_the_repeats(tmp_path):
    for ranks, name, extra in (16, "", 0), (2, "", 0), (8, "a", 50), (8, "b", 0), (8, "c", -1):
        ocean(tmp_path, ranks, name, extra)
    result = tables("scale", tmp_path)
    assert [(row["ranks"], row["runs"], row["elapsed"] / S) for row in result["scaling"]] == [
        (2, 1, 35),
        (8, 3, 14),
        (16, 1, 14),
    ]
    assert [(row["speedup"], row["efficiency"]) for row in result["scaling"]] == [(1, 1), (2.5, 0.625), (2.5, 0.3125)]
    assert losses(result, 8) == [("MPI_Alltoall", 3.75), ("write", 1.5), ("advance", 0)]
    text = run("scale", tmp_path).stdout
    assert "MPI_Alltoall" in text and "advance" not in text
    assert "The functions that lose most" in run("scale", tmp_path, "--format", "html").stdout


def test_weak_scaling(tmp_path):
    result = tables("scale", "--weak", ocean(tmp_path, 2), ocean(tmp_path, 8, extra=24))
    assert result["scaling"][1]["efficiency"] == pytest.approx(35 / 38)
    assert losses(result, 8) == [("MPI_Alltoall", 3), ("advance", 0), ("write", 0)]


def test_serial_work_leaves_threads_idle(tmp_path):
    for threads in 1, 4:
        main = Call("main", [2] + [0] * (threads - 1), [Call("!$omp for", 8 / threads)])
        write(tmp_path / f"{threads}.cubex", main, threads=threads)
    result = tables("scale", tmp_path)
    assert [(row["ranks"], row["threads"], row["speedup"]) for row in result["scaling"]] == [(1, 1, 1), (1, 4, 2.5)]
    assert losses(result, 4)[0] == ("[idle]", 6)


def test_what_is_refused(tmp_path):
    runs = [ocean(tmp_path, 2), ocean(tmp_path, 4)]
    other = write(tmp_path / "other.cubex", Call("main", 1, [Call("fft", 9), Call("MPI_Alltoall", 90)]), ranks=8)
    assert "other.cubex" in run("scale", *runs, other, status=2).stderr
    assert "every run has 2 ranks" in run("scale", runs[0], ocean(tmp_path, 2, "again"), status=2).stderr
    (tmp_path / "a.folded").write_text("main;advance 5\n")
    assert "a.folded does not tell" in run("scale", *runs, tmp_path / "a.folded", status=2).stderr


def test_compare_gates_on_elapsed_time(tmp_path):
    for ranks in 1, 4:
        for repeat in range(6):
            ocean(tmp_path / str(ranks), ranks, f"-{repeat}", repeat / 100)
    sides = tmp_path / "1", tmp_path / "4"

    def gated(*options):
        return [(row["metric"], row["verdict"]) for row in tables("compare", *options)["comparison"] if row["gated"]]

    assert gated(*sides) == [("elapsed", "faster")]
    assert gated(*sides, "--gate", "time") == gated(*sides, "--event", "time") == [("time", "slower")]
    result = tables("compare", *sides)
    causes = {row["name"]: row["difference"] / S for row in result["causes"] if row["metric"] == "elapsed"}
    assert causes == pytest.approx({"advance": -48, "MPI_Alltoall": 1.5, "write": 0})
    assert "ran on 1 rank, and the candidate on 4 ranks" in result["findings"][0]["message"]
    assert "other_size" not in [row["rule"] for row in tables("compare", sides[1], sides[1])["findings"]]
