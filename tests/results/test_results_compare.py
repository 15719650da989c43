"""`compare`, on results and on recordings."""

import json
import random

import pytest
from result_files import compare, outcomes, words, write_rounds, write_samples
from support import litmus_overheads as ft
from support.otf2_archive import Archive
from support.perf_data import PID, Feature, Recording
from support.tool import CORPUS, needs_corpus, run

MS = 10**6
TEN = [1 + i / 1000 for i in range(10)]


def scaled(factor):
    return [value * factor for value in TEN]


@pytest.fixture
def sides(tmp_path):
    old = {"same": TEN, "slower": TEN, "faster": TEN, "too_few": [1.0]}
    new = {"same": TEN, "slower": scaled(1.15), "faster": scaled(0.5), "too_few": [9.0, 9.1], "new": TEN}
    return write_samples(tmp_path / "old", old), write_samples(tmp_path / "new", new)


def test_verdicts_and_the_gate(sides):
    tables = compare(*sides)
    assert all(name == outcome for name, outcome in outcomes(tables["comparison"]).items())
    assert [row["rule"] for row in tables["findings"]] == ["too_few", "unpaired"]
    assert [row["labels"] for row in tables["sources"]] == [{"side": "baseline"}, {"side": "candidate"}]
    assert sum(row["source"] == 1 for row in tables["measurements"]) == 42
    assert "is slower" in run("compare", *sides, "--fail-on", "slower", status=3).stderr
    assert "is slower" not in run("compare", *sides, "--fail-on", "slower", "--threshold", "20%", status=3).stderr


def test_bad_usage(sides):
    assert "not 'slow'" in run("compare", *sides, "--fail-on", "slow", status=2).stderr
    assert "the baseline has time" in run("compare", *sides, "--gate", "cpu", status=2).stderr
    assert "two inputs" in run("compare", sides[0], status=2).stderr


def test_what_is_missing_or_failed_never_passes(tmp_path):
    old = write_rounds(tmp_path / "old", {(name, "c"): TEN for name in ("kept", "gone", "crash")})
    crash = {"benchmark": "crash", "config": "c", "round": 11, "ok": False, "error": "killed by SIGSEGV"}
    new = write_rounds(tmp_path / "new", {("kept", "c"): TEN, ("crash", "c"): TEN}, [crash])
    rows = compare(old, new, "--fail-on", "slower", status=3)["comparison"]
    assert outcomes(rows) == {"kept": "same", "gone": "missing", "crash": "failed"}
    assert "SIGSEGV" in words("compare", old, new)
    assert outcomes(compare(new, old)["comparison"]) == {"kept": "same", "gone": "new", "crash": "baseline_failed"}


def test_nothing_in_common_is_an_error(tmp_path):
    done = run(
        "compare", write_samples(tmp_path / "a", {"x": TEN}), write_samples(tmp_path / "b", {"y": TEN}), status=1
    )
    assert "in common" in done.stderr and "the candidate has y jit" in done.stderr


def test_tools_and_units_may_differ(tmp_path):
    old = write_rounds(tmp_path / "old", {("x", "jit"): scaled(1e9)})
    (row,) = compare(old, write_samples(tmp_path / "new", {"x": scaled(2)}))["comparison"]
    assert (row["unit"], row["verdict"], row["change"]) == ("ns", "slower", pytest.approx(1))


def test_two_single_commands_are_compared_whatever_their_names(tmp_path):
    for name, times in {"old": TEN, "new": scaled(2)}.items():
        (tmp_path / name).write_text(json.dumps({"results": [{"command": f"./{name}", "times": times}]}))
    assert "`./new` against `./old`: 100% slower" in words("compare", tmp_path / "old", tmp_path / "new")


def test_exact_values_need_no_repeats(tmp_path):
    for size in (100, 105):
        (tmp_path / str(size)).write_text(f"Unit bytes assume=exact\nBenchmarkSize 1 {size} bytes\n")
    assert outcomes(compare(tmp_path / "100", tmp_path / "105")["comparison"]) == {"Size": "slower"}


def write_profile(path, costs, base=0x1000, rank=None):
    recording = Recording()
    if rank is not None:
        command = recording.string("perf") + recording.string(f"perfloom-rank={rank}")
        recording.features[Feature.COMMAND] = recording.pack("I", 2) + command
    recording.comm("program")
    for index, cost in enumerate(costs.values(), 1):
        recording.sample(base * index, index * MS, period=round(cost * MS))
    path.parent.mkdir(exist_ok=True)
    (path.parent / f"perf-{PID}.map").write_text(
        "".join(f"{base * i:x} 100 {name}\n" for i, name in enumerate(costs, 1))
    )
    path.write_bytes(recording.as_file())


@pytest.mark.threaded
def test_the_function_that_got_slower_comes_first(tmp_path):
    rng = random.Random(1)
    for side, parse, base in (("old", 15, 0x1000), ("new", 15 * 1.25, 0x3000)):
        for number in range(10):
            costs = {"sort": rng.gauss(60, 0.5), "parse_row": rng.gauss(parse, 0.3), "print": rng.gauss(25, 0.3)}
            write_profile(tmp_path / side / f"{number}.data", costs, base)
    sides = tmp_path / "old", tmp_path / "new"
    tables = compare(*sides, "--threads", "4")
    assert tables == compare(*sides, "--threads", "1")
    assert (
        [row["name"] for row in tables["causes"] if row["significant"]]
        == [tables["causes"][0]["name"]]
        == ["parse_row"]
    )
    assert sum(row["share"] for row in tables["causes"]) == pytest.approx(1)
    assert outcomes(tables["comparison"]) == {"total": "slower"}
    assert "`parse_row` accounts for" in words("compare", *sides)

    tables = compare(sides[0] / "0.data", sides[1] / "0.data")
    assert outcomes(tables["comparison"]) == {"total": "too_few"}
    assert (tables["causes"][0]["name"], tables["causes"][0]["low"]) == ("parse_row", None)


def test_the_ranks_of_a_job_are_one_run(tmp_path):
    for side, cost in (("old", 10), ("new", 15)):
        for job in range(2):
            for rank in range(3):
                write_profile(tmp_path / side / f"{job}-{rank}.data", {"solve": cost + job}, rank=rank)
    (row,) = compare(tmp_path / "old", tmp_path / "new")["comparison"]
    assert (row["baseline_count"], row["baseline"], row["candidate"]) == (2, 31.5 * MS, 46.5 * MS)


def test_the_files_of_a_run_s_cpus_are_one_run(tmp_path):
    for side, cost in (("old", 100), ("new", 300)):
        (tmp_path / side).mkdir()
        for cpu in range(2):
            ft.write(tmp_path / side / f"overheads_trial=1_cpu={cpu}.bin", ft.pairs([cost] * 5))
    (cause,) = compare(tmp_path / "old", tmp_path / "new")["causes"]
    assert (cause["name"], cause["difference"], cause["significant"]) == ("CXS", 2000, False)


def test_regions(tmp_path):
    for side, end in (("old", 300), ("new", 900)):
        (tmp_path / side).mkdir()
        archive = Archive(tmp_path / side)
        location = archive.location()
        location.call(0, 100, "setup")
        location.call(100, end, "solve")
        archive.write()
    causes = compare(tmp_path / "old", tmp_path / "new")["causes"]
    assert [(row["name"], row["difference"]) for row in causes] == [("solve", 600), ("setup", 0)]


@needs_corpus
def test_darshan_logs_differ_by_file():
    tables = compare(CORPUS / "darshan" / "ior-hdf5.darshan", CORPUS / "darshan" / "macsio.darshan", "--gate", "MPI-IO")
    assert [row["metric"] for row in tables["comparison"] if row["gated"]] == ["MPI-IO"]
    assert tables["causes"][0]["name"].endswith("macsio_hdf5_000.h5")


def test_each_kind_of_recording_in_a_folder_is_gated(tmp_path):
    for side, cost in (("old", 100), ("new", 300)):
        for number in range(6):
            write_profile(tmp_path / side / f"a{number}.data", {"solve": 10 + number / 100})
            archive = Archive(tmp_path / side / f"b{number}")
            archive.location().call(0, cost + number, "solve")
            archive.write()
    rows = compare(tmp_path / "old", tmp_path / "new", "--fail-on", "slower", status=3)["comparison"]
    assert {row["metric"]: row["verdict"] for row in rows if row["gated"]} == {"cpu-clock": "same", "time": "slower"}


def test_a_skipped_benchmark_is_called_so(tmp_path):
    for side, skipped in (("old", "A"), ("new", "AB")):
        rows = [{"name": name, "real_time": 1, "skipped": name in skipped, "skip_message": "no GPU"} for name in "ABC"]
        (tmp_path / side).write_text(json.dumps({"benchmarks": rows}))
    sides = tmp_path / "old", tmp_path / "new"
    assert outcomes(compare(*sides)["comparison"]) == {"A": "skipped", "B": "missing", "C": "too_few"}
    assert ",skipped," in run("compare", *sides, "--format", "csv").stdout
    assert "A skipped" in words("compare", *sides)


def test_many_files_keep_their_order_rows_and_warnings(tmp_path):
    """They are more than are studied in one step."""
    for side, factor in ("old", 1), ("new", 2):
        (tmp_path / side).mkdir()
        for number in range(300):
            lines = [f"BenchmarkSort 100 {factor * (1000 + number)} ns/op\n"] * 2
            cut = side == "new" and number in (7, 280)
            (tmp_path / side / f"{number:03}.txt").write_text("goos: linux\n" + "".join(lines)[: -1 if cut else None])
    tables = compare(tmp_path / "old", tmp_path / "new")
    assert [row["source"] for row in tables["sources"]] == list(range(600))
    assert [row["labels"]["side"] for row in tables["sources"]] == ["baseline"] * 300 + ["candidate"] * 300
    values = [factor * (1000 + number) for factor in (1, 2) for number in range(300)]
    assert [(row["source"], row["value"]) for row in tables["measurements"][::2]] == list(enumerate(values))
    assert [row["source"] for row in tables["diagnostics"]] == [307, 580]
    [finding] = [row for row in tables["findings"] if row["rule"] == "unended_line"]
    assert finding["source"] is None and "2 of 300 files" in finding["message"]
    assert [row["verdict"] for row in tables["comparison"]] == ["slower"]
