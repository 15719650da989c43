"""JMH, criterion and BenchmarkDotNet: what one benchmark is, and what one sample is."""

import gzip
import json
import random
import shutil

import harness_files
import pytest
from support.tool import run, table


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def samples(path):
    found = {}
    for row in table("measurements", path):
        found.setdefault((row["benchmark"], row["metric"]), []).append(row["value"])
    return found


def jmh(mode="avgt", unit="us/op", more=None, **data):
    entry = {"jmhVersion": "1.37", "benchmark": "a.B.c", "mode": mode, "threads": 1}
    return entry | {"primaryMetric": {"score": 1, "scoreUnit": unit, **data}} | (more or {})


def test_a_sample_of_jmh_is_a_fork_unless_there_is_only_one(tmp_path):
    entries = [
        jmh(rawData=[[1, 2, 6], [5, 7]]),
        jmh(rawData=[[1, 2, 6]], more={"threads": 4, "params": {"z": "1,2", "a": "x"}}),
        jmh("sample", rawDataHistogram=[[[[1, 9], [11, 1]], [[8, 10]]], [[[3, 2]]]]),
    ]
    assert samples(write(tmp_path / "a.json", entries)) == {
        ("a.B.c/mode=avgt", "score"): [3, 6],
        ("a.B.c/a=x/z=1,2/mode=avgt/threads=4", "score"): [1, 2, 6],
        ("a.B.c/mode=sample", "score"): [5, 3],
    }


def test_many_iterations_of_three_forks_raise_no_false_alarm(tmp_path):
    for name, forks in ("old", [3.6, 4.4, 6.4]), ("new", [4.5, 6.3, 6.5]):
        write(tmp_path / name, [jmh(rawData=[[mean + n / 1000 for n in range(200)] for mean in forks])])
    done = run("compare", tmp_path / "old", tmp_path / "new", "--format", "json")
    assert [(row["verdict"] == "slower", row["baseline_count"]) for row in json.loads(done.stdout)["comparison"]] == [
        (False, 3)
    ]


def test_secondary_metrics_do_not_decide_and_more_garbage_is_not_better(tmp_path):
    garbage = {"·gc.alloc.rate": {"score": 5, "scoreUnit": "MB/sec", "rawData": [[5, "NaN"]]}}
    path = write(tmp_path / "a.json", [jmh("thrpt", "ops/s", {"secondaryMetrics": garbage}, rawData=[[1]])])
    rows = [(row["metric"], row["decides"], row["higher_is_better"]) for row in table("benchmark_series", path)]
    assert rows == [("score", True, True), ("gc.alloc.rate", False, False)]


def test_a_file_of_jmh_that_is_cut_between_two_entries_is_refused(tmp_path):
    path = write(tmp_path / "a.json", json.dumps([jmh(rawData=[[1]])])[:-1])
    assert "ends too soon" in run(path, status=1).stderr
    assert "a.B.c" in run(path, "--salvage").stdout


@pytest.mark.parametrize("writer", [harness_files.jmh, harness_files.benchmarkdotnet], ids=lambda one: one.__name__)
def test_variants_of_a_file_give_the_same_samples(tmp_path, writer):
    text = writer(random.Random(1), {"a": [1, 2, 3], "b": [4, 5, 6]})
    variants = [
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace("\n", "\r\n").encode(),
        gzip.compress(text.encode()),
        ("[info] starting\n" * 500 + text + "\n[info] done\n").encode(),
    ]
    expected = samples(write(tmp_path / "plain", text))
    for variant in variants:
        (tmp_path / "variant").write_bytes(variant)
        assert samples(tmp_path / "variant") == expected and len(expected) == 2


@pytest.fixture
def folder(tmp_path):
    for name in "new", "g/new", "g/base/7":
        for kept, time in ("new", 30), ("base", 900), ("main", 800):
            place = tmp_path / "criterion" / name / kept
            write(place / "benchmark.json", {"group_id": "g", "full_id": f"<{name}>", "directory_name": name})
            write(place / "sample.json", {"sampling_mode": "Linear", "iters": [1, 2], "times": [time, 3 * time]})
            write(place / "estimates.json", {"mean": {"confidence_interval": {}, "point_estimate": 1}})
            write(place / "tukey.json", [1, 2, 3, 4])
            write(place / "raw.csv", "group,function,value,sample_time_nanos,iteration_count\ng,f,1,5,1\n")
    return tmp_path / "criterion"


def test_a_folder_of_criterion_is_one_source_with_only_the_newest_runs(folder):
    for place in folder, shutil.make_archive(folder, "gztar", folder):
        assert samples(place) == {(f"<{name}>", "wall"): [30, 45] for name in ("new", "g/new", "g/base/7")}
        assert len(table("sources", place)) == 1 and run(place).stderr == ""


@pytest.mark.parametrize("text", [None, '{"iters": [1, 2], "times": [3', '{"iters": [1, 2], "times": [3]}'])
def test_samples_of_criterion_that_are_gone_or_damaged_are_an_error(folder, text):
    path = folder / "g/new/new/sample.json"
    path.unlink()
    if text:
        write(path, text)
    assert "g/new/new/sample.json" in run(folder, status=1).stderr


def dotnet(job="DefaultJob", launches=(), **more):
    rows = [
        {
            "IterationMode": "Workload",
            "IterationStage": stage,
            "LaunchIndex": index,
            "Operations": 2,
            "Nanoseconds": time,
        }
        for index, times in enumerate(launches, 1)
        for stage in ("Actual", "Result")
        for time in (times if stage == "Result" else [999])
    ]
    entry = {
        "DisplayInfo": f"T.'a: b': {job} [N=1]",
        "MethodTitle": "'a: b'",
        "Parameters": "N=1",
        "FullName": "T.M(N: 1)",
    }
    return entry | {"Statistics": {"OriginalValues": [1, 2, 3, 4]}, "Measurements": rows} | more


def report(*entries):
    return {"Title": "T-20250301-100000", "HostEnvironmentInfo": {}, "Benchmarks": entries}


def test_a_sample_of_benchmarkdotnet_is_a_launch_unless_there_is_only_one(tmp_path):
    entries = dotnet("Two", [[2, 4], [6, 8]]), dotnet("One", [[2, 4, 6, 8]]), dotnet("Broken", Statistics=None)
    assert samples(write(tmp_path / "a.json", report(*entries))) == {
        ("T.M(N: 1) Two", "wall"): [1.5, 3.5],
        ("T.M(N: 1) One", "wall"): [1, 2, 3, 4],
        ("T.M(N: 1) Broken", "wall"): [None],
    }


def test_the_reports_of_one_run_count_once(tmp_path):
    write(tmp_path / "T-report-brief.json", report(dotnet()))
    write(tmp_path / "T-report-full.json", report(dotnet(launches=[[2, 4], [6, 8]])))
    write(tmp_path / "T-report.csv", "Method,Job,AnalyzeLaunchVariance,Mean\nM,DefaultJob,False,2.5 ns\n")
    assert samples(tmp_path) == {("T.M(N: 1)", "wall"): [1.5, 3.5]} and run(tmp_path).stderr == ""


def test_a_job_is_known_by_its_settings_and_allocations_need_no_repeats(tmp_path):
    for name, job, size in ("old", "Job-QWERTY(Jit=A)", 80), ("new", "Job-ASDFGH(Jit=A)", 96):
        write(tmp_path / name, report(dotnet(job, Memory={"BytesAllocatedPerOperation": size})))
    done = run("compare", tmp_path / "old", tmp_path / "new", "--gate", "allocated", "--fail-on", "slower", status=3)
    assert "20%" in done.stdout
