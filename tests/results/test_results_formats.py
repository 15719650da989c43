"""Each format of results, clean and damaged, and the export."""

import json
import random
from pathlib import Path

import pytest
from result_files import header, words, write_lines, write_rounds
from support.tool import CORPUS, diagnostics, needs_corpus, report, run, table

SAMPLE = Path(__file__).with_name("version-1.jsonl")
GO = """goos: linux
pkg: a
Unit bytes assume=exact
BenchmarkAdd
BenchmarkAdd-4 \t 100 \t 12.5 ns/op \t 80 MB/s
    add_test.go:7: note: logged
BenchmarkAdd-4 \t 100 \t 13.5 ns/op \t 74 MB/s
BenchmarkAdd-4 \t 100 \t oops
pkg: b
BenchmarkAdd-4 100 99 ns/op
BenchmarkSize-4 1 512 bytes
--- FAIL: BenchmarkBroken
PASS
"""
HYPERFINE = {"results": [{"command": 'a "é"', "mean": 2, "times": [1, 2, 9, 8], "exit_codes": [0, 0, 3, None]}]}
GOOGLE = """{"context": {"date": "2024-05-31T14:00:00+02:00", "num_cpus": 2}, "benchmarks": [
{"run_name": "A", "run_type": "iteration", "real_time": 2, "cpu_time": 1, "time_unit": "us", "hits": NaN},
{"run_name": "A", "run_type": "iteration", "real_time": 4000, "cpu_time": 1, "time_unit": "ns", "hits": -Infinity},
{"run_name": "A", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 7, "time_unit": "s"},
{"run_name": "B", "run_type": "iteration", "real_time": 0, "error_occurred": true, "error_message": "no input"}]}
"""


def figures(path, *options):
    rows = table("benchmarks", path, *options)
    return {(row["benchmark"], row["config"], row["metric"]): (row["count"], row["median"]) for row in rows}


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def test_version_1_of_our_file():
    tables = report(SAMPLE)
    assert tables["sources"][0]["origin_unix_ns"] == 1717156800000000001
    assert len(tables["measurements"]) == 61
    (row,) = [row for row in tables["comparison"] if row["gated"]]
    assert (row["config"], row["baseline_config"], row["verdict"], row["paired"]) == ("new", "old", "slower", True)
    assert [(row["name"], row["significant"]) for row in tables["causes"]] == [
        ("parse_row", True),
        ("sort_rows", True),
    ]


def test_a_torn_last_line_and_a_stray_one(tmp_path):
    lines = SAMPLE.read_text().splitlines(keepends=True)
    path = saved(tmp_path / "cut", "".join([*lines[:3], "Killed\n", *lines[3:6], lines[6][:40]]))
    assert diagnostics(path) == {"bad_line": 1, "truncated": 1}
    assert "line 4" in run("table", "measurements", path).stderr


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("benchmark,value\na,12.5\na,13.5\n", 4),
        ("a:jit:12.500000\na:jit:13.500000\n", 9),
        ("BenchmarkA 1 2 ns/op 3 B/op\nBenchmarkA 1 2 ns/op 3 B/op\n", 8),
    ],
)
def test_a_cut_that_leaves_a_good_line_is_warned_of(tmp_path, text, cut):
    assert diagnostics(saved(tmp_path / "perf_data", text)) == {}
    assert diagnostics(saved(tmp_path / "perf_data", text[:-cut])) == {"unended_line": 1}


def test_our_own_file_shows_a_cut_between_two_lines(tmp_path):
    lines = SAMPLE.read_text().splitlines(keepends=True)
    assert diagnostics(saved(tmp_path / "cut", "".join(lines[:-1]))) == {"unfinished": 1}
    assert diagnostics(saved(tmp_path / "resumed", "".join(lines[:9] + lines[:1] + lines[9:]))) == {}
    assert diagnostics(saved(tmp_path / "resumed and cut", "".join(lines + lines[:1]))) == {"unfinished": 1}


def test_a_later_version_is_refused(tmp_path):
    path = write_lines(tmp_path / "new", [header([("a", "b")], perfloom_results=2)])
    assert "newer perfloom" in run(path, status=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_perf_data_txt(tmp_path, encoding):
    text = "a:b:jit,x:1.500000\r\n\r\nlog text\r\na:b:jit,x:2.500000 \r\nc:jit:nan\r\n12:30:45.5\r\n"
    text += "c:jit:3.0\r\nc:jit:4.000000"
    path = saved(tmp_path / "results", text, encoding)
    assert figures(path) == {("a:b", "jit,x", "time"): (2, 2), ("c", "jit", "time"): (2, 3.5)}
    (row,) = table("diagnostics", path)
    assert row["count"] == 3 and all(f"line {number}" in row["message"] for number in (3, 5, 6))


def test_go(tmp_path):
    path = saved(tmp_path / "out", GO)
    assert figures(path) == {
        ("Add-4", "pkg=a", "ns/op"): (2, 13),
        ("Add-4", "pkg=a", "MB/s"): (2, 77),
        ("Add-4", "pkg=b", "ns/op"): (1, 99),
        ("Size-4", "", "bytes"): (1, 512),
        ("Broken", "", "ns/op"): (0, None),
    }
    assert diagnostics(path) == {"bad_line": 1} and table("comparison", path) == []


def test_hyperfine_never_times_a_failed_run(tmp_path):
    rows = table("measurements", saved(tmp_path / "h", json.dumps(HYPERFINE)))
    assert [(row["value"], row["ok"]) for row in rows] == [(1, True), (2, True), (None, False), (None, False)]
    assert rows[0]["benchmark"] == 'a "é"'


def test_google_benchmark_with_bare_nan(tmp_path):
    path = saved(tmp_path / "g", GOOGLE)
    assert figures(path) == {("A", "", "wall"): (2, 3000), ("A", "", "cpu"): (2, 500.5), ("B", "", "wall"): (0, None)}
    assert diagnostics(path) == {"bad_value": 2}
    assert table("sources", path)[0]["origin_unix_ns"] == 1717156800 * 10**9


def test_cut_json_fails_unless_salvaged(tmp_path):
    path = saved(tmp_path / "g", GOOGLE[: GOOGLE.index("4000") + 2])
    assert "line 3" in run(path, status=1).stderr
    assert figures(path, "--salvage")["A", "", "wall"] == (1, 2000)


def test_pytest_benchmark_with_and_without_samples(tmp_path):
    benchmarks = [
        {
            "name": "test_a",
            "fullname": "x.py::test_a",
            "stats": {"mean": 2, "median": 2, "rounds": 3, "data": [1, 2, 4]},
        },
        {"name": "test_b", "fullname": "x.py::test_b", "stats": {"mean": 6, "median": 5, "rounds": 70}},
        {"name": "test_b", "fullname": "y.py::test_b", "stats": {"mean": 8, "median": 7, "rounds": 9}},
    ]
    path = saved(tmp_path / "p", json.dumps({"machine_info": {"python_version": "3"}, "benchmarks": benchmarks}))
    assert {key[0]: value for key, value in figures(path).items()} == {
        "test_a": (3, 2),
        "x.py::test_b": (70, 5),
        "y.py::test_b": (9, 7),
    }


@pytest.mark.parametrize(
    "text",
    [
        'benchmark,config,value,unit\nsort,"a,b",1.5,ms\nsort,"a,b",2500,us\n',
        "Timings;;\n\nBenchmark;Config;Value (ms)\r\nsort;a,b;1,5\r\n;;\r\nsort;a,b;2,5\r\n",
        "config\ttest\tvalue_ms\na,b\tsort\t1.5\na,b\tsort\t2.5\n",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    (row,) = table("benchmarks", saved(tmp_path / "m.csv", text))
    assert (row["benchmark"], row["config"], row["unit"], row["count"], row["mean"]) == ("sort", "a,b", "ms", 2, 2)


def test_csv_with_a_column_for_each_configuration(tmp_path):
    path = saved(tmp_path / "m.csv", "round,old,new\n1,10,12\n2,20,1,5\n3,x,1\n4,30,14\n")
    assert figures(path) == {("benchmark", "old", "value"): (2, 20), ("benchmark", "new", "value"): (2, 13)}
    assert diagnostics(path) == {"bad_line": 2}


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("round,host,size,value", {"a/8", "b/8"}),
        ("round,host,size,time", {"a", "b"}),
        ("benchmark,host,size,value", {"1"}),
    ],
)
def test_further_columns_name_the_benchmark_if_none_does(tmp_path, header, names):
    path = saved(tmp_path / "m.csv", f"{header}\n1,a,8,10\n1,b,8,20\n")
    assert {row["benchmark"] for row in table("benchmarks", path)} == names


def test_a_row_of_totals_is_no_benchmark(tmp_path):
    path = saved(tmp_path / "m.csv", "benchmark,round,value\nx,1,2\nx,2,4\nTotal,,6\n")
    assert figures(path) == {("x", "", "value"): (2, 3)} and diagnostics(path) == {"bad_line": 1}


def test_numbers_may_be_in_quotes(tmp_path):
    text = json.dumps({"results": [{"command": "a", "times": ["1.5"], "exit_codes": ["0"]}]})
    assert figures(saved(tmp_path / "h", text)) == {("a", "", "wall"): (1, 1.5)}


def test_a_cell_that_no_header_lists(tmp_path):
    stray = {"benchmark": "x", "config": "B", "round": 1, "values": {"wall": 1}}
    assert diagnostics(write_rounds(tmp_path / "r", {("x", "b"): [1]}, [stray])) == {"unlisted_cell": 1}


def test_our_own_csv_reads_back(tmp_path):
    run("table", "measurements", SAMPLE, "-o", tmp_path / "m.csv")
    assert figures(tmp_path / "m.csv") == figures(SAMPLE)


def test_other_text_in_a_folder_is_passed_over(tmp_path):
    others = [
        '{"name": "x", "results": []}',
        "10:31:07.25\n10:31:08.50\n",
        "a.c:12:3\n",
        "key,value\nx,1\n",
        "a: b: 1.5\n",
    ]
    for number, text in enumerate([*others, GO]):
        saved(tmp_path / f"{number}.txt", text)
    assert [row["format"] for row in table("sources", tmp_path)] == ["go-benchmark"]


@pytest.mark.parametrize("text", [GO, GOOGLE, json.dumps(HYPERFINE), SAMPLE.read_text()], ids=range(4))
def test_damage_never_crashes(tmp_path, text):
    rng = random.Random(len(text))
    for number in range(60):
        data = bytearray(text.encode())
        for _ in range(3):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(8)] = rng.choice(
                [b"", b'"', b"\\", b"[", b"}", b"\n", b"1e999", b"-", b"\xff"]
            )
        (tmp_path / str(number)).write_bytes(data)
    assert "failed" in run(tmp_path, "--salvage", "--format", "json", status=None).stdout
    run("compare", tmp_path, tmp_path, "--salvage", status=None)


def test_export_has_a_line_in_seconds_for_each_run(tmp_path):
    path = write_rounds(tmp_path / "r", {("fib", "jit,x"): [[1e9, 2e9], 250], ("fib", "a:b"): [2e6]})
    done = run("export", "perf-data-txt", path)
    mean, tiny, renamed = done.stdout.splitlines()
    assert (mean, renamed) == ("fib:jit,x:1.500000", "fib:a_b:0.002000") and "colon" in done.stderr
    assert float(tiny.removeprefix("fib:jit,x:")) == 250e-9


def test_a_file_without_results_says_so(tmp_path):
    assert "no results" in run(saved(tmp_path / "perf_data.txt", "fib:jit:0,5\n"), status=1).stderr
    assert "FAILED" in words(saved(tmp_path / "out", "goarch: amd64\nBenchmarkA\npanic: boom\n"))


@needs_corpus
def test_the_corpus():
    folder = CORPUS / "results"
    tables = report(folder)
    for source in tables["sources"]:
        path = Path(source["path"])
        rows = [row for row in tables["benchmarks"] if row["source"] == source["source"] and row["decides"]]
        for want in json.loads(path.with_suffix(".expected.json").read_text())["rows"] * (path.suffix != ".csv"):
            (row,) = [row for row in rows if (row["benchmark"], row["config"]) == (want["benchmark"], want["config"])]
            assert (row["count"], row["failed"]) == (want["n"], want.get("failed", 0))
            for key in ("mean", "median"):
                assert row[key] == (want[key] and pytest.approx(want[key], rel=1e-9))
    assert len(tables["sources"]) == len(list(folder.glob("*.expected.json")))


def test_a_csv_is_as_old_as_its_oldest_row(tmp_path):
    text = "date,benchmark,value\n2024-05-31 14:30,x,1\n2024-05-31T14:00:00+02:00,x,2\n"
    path = saved(tmp_path / "2020-01-01.csv", text)
    assert table("sources", path)[0]["origin_unix_ns"] == 1717156800 * 10**9 and diagnostics(path) == {}
    assert diagnostics(saved(path, text + "2024-06-03,x,3\n")) == {"several_days": 1}
    saved(path, "date,benchmark,value\n01/02/2024,x,1\n")
    assert table("sources", path)[0]["origin_unix_ns"] == 1577836800 * 10**9 and diagnostics(path) == {"bad_date": 1}


def test_a_history_follows_the_dates_in_csv_files(tmp_path):
    for name, day in (("a", 3), ("b", 1), ("c", 2)):
        saved(tmp_path / f"{name}.csv", f"Benchmark;Date;Value\nx;2024-05-0{day};{day}\n")
    assert [row["median"] for row in table("history", tmp_path)] == [1, 2, 3]


@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_names_that_look_like_formulas_read_back(tmp_path, ending):
    path = write_rounds(tmp_path / "r", {("=sum", "-O2"): [1], ("@x", "+y"): [2], ("'tis", "'"): [3]})
    run("table", "measurements", path, "-o", tmp_path / f"m.{ending}")
    assert figures(tmp_path / f"m.{ending}") == figures(path)
