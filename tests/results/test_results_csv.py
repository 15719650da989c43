"""What the columns of a CSV mean: which decides, which way is better, in what unit, and which rows belong together."""

import random

import pytest
from result_files import compare
from support.tool import run, table


def saved(tmp_path, text, name="m.csv"):
    (tmp_path / name).write_text(text.strip() + "\n")
    return tmp_path / name


def deciding(path):
    return [row for row in table("benchmark_series", path) if row["decides"]]


def medians(path):
    return {row["benchmark"]: row["median"] for row in table("benchmarks", path) if row["decides"]}


@pytest.mark.parametrize(
    ("headings", "metric", "unit", "higher"),
    [
        ("threads,iterations,timestamp,time_ms", "time", "ms", False),
        ("memory (MB),seed,Elapsed [s]", "Elapsed", "s", False),
        ("rss_kb,ops_per_sec", "ops_per_sec", "ops_per_sec", True),
        ("throughput,latency_us", "latency", "us", False),
        ("cpu_ms,user_ms,wall_ms", "wall", "ms", False),
        ("setup_ms,query_ms", "query", "ms", False),
        ("stddev_ms,max_ms,mean_ms", "mean", "ms", False),
        ("latency_min,latency_max,latency_avg", "latency_avg", None, False),
        ("time_stddev,time_error,timeMs", "time", "Ms", False),
        ("latency_ms_p99,latency_ms_p50", "latency_ms_p50", "ms", False),
        ("start_time,end_time,timeout_s,run (ms)", "run", "ms", False),
        ("duration_s,qps", "qps", "qps", True),
        ("samples,tokens_s", "tokens_s", None, True),
        ("alpha,peak_mem_mib", "peak_mem", "mib", False),
        ("B/op,ns/op", "ns/op", "ns/op", False),
        ("user,sys,real", "real", None, False),
        ("size_mb,time/ms", "time", "ms", False),
        ("size_bytes", "size", "bytes", False),
        ("count,cpu_cycles", "cpu_cycles", None, False),
        ("time_ms,value", "value", None, False),
    ],
)
def test_the_column_that_decides_in_any_order(tmp_path, headings, metric, unit, higher):
    names = headings.split(",")
    for order in names, names[::-1]:
        path = saved(tmp_path, f"benchmark,{','.join(order)}\n" + f"x{',7' * len(names)}\n" * 2)
        found = [(row["metric"], row["unit"], row["higher_is_better"], row["unclear"]) for row in deciding(path)]
        assert found == [(metric, unit, higher, False)]


@pytest.mark.parametrize("headings", ["alpha,beta", "score", "threads", "iterations,stddev_ms", "read_ms,write_ms"])
def test_nothing_decides_where_that_is_unclear(tmp_path, headings):
    path = saved(tmp_path, f"benchmark,{headings}\nx{',7' * len(headings.split(','))}")
    rows = table("benchmark_series", path)
    assert rows and not any(row["decides"] for row in rows)
    assert all(row["unclear"] == (row["unit"] is None) for row in rows)


def test_the_same_rules_choose_among_the_metrics_of_the_long_form(tmp_path):
    rows = "x,threads,4,\nx,rss,9,MB\nx,stddev,1,ms\nx,latency,5,ms\ny,accuracy,0.9,\nz,rss,9,MB\nz,speed,3,fps"
    path = saved(tmp_path, "benchmark,metric,value,unit\n" + rows)
    assert [(row["benchmark"], row["metric"]) for row in deciding(path)] == [("x", "latency"), ("z", "speed")]


@pytest.mark.parametrize("clock", ["1700000000", "1700000000123", "2024-05-31 14:00:00", "14:00:00"])
def test_a_time_that_says_when_does_not_decide(tmp_path, clock):
    path = saved(tmp_path, f"time,benchmark,throughput\n{clock},x,5\n{clock},x,7")
    assert medians(path) == {"x": 6}


@pytest.mark.parametrize(
    "text",
    [
        "benchmark,time,memory (MB)\nx,900 ms,5\nx,1.9s,5\nx,0m2.5s,5",
        "benchmark,time (ms)\nx,900\nx,1.9 s\nx,2500000 µs",
        "benchmark;result\nx;900 ms\nx;1,9 s\nx;2.500,0 ms",
        "benchmark,value,unit\nx,900,ms\nx,1.9,seconds\nx,2500000,us",
        "benchmark,mem,time,time_unit,mem_unit\nx,1,900,ms,MB\nx,1,1.9,s,GB\nx,1,2500,ms,MB",
        "benchmark,value,unit\nx,5,MB\nx,900,ms\nx,1.9,s\nx,2500,ms",
    ],
)
def test_units_are_converted_wherever_they_stand(tmp_path, text):
    (row,) = [row for row in table("benchmarks", saved(tmp_path, text)) if row["decides"]]
    assert (row["unit"], row["min"], row["median"], row["max"]) == ("ms", 900, 1900, 2500)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("benchmark,time,memory (MB)\nx,9 jiffies,5\nx,8 jiffies,5", "'9 jiffies' is not a number"),
        ("benchmark,elapsed,rss_kb\nx,0:61.20,5", "'0:61.20' is not a number"),
        ("benchmark,value,unit\nx,9,rows/s\nx,8,MB/s", "cannot be converted"),
        ("benchmark,value,unit\nx,9,ms\nx,8,", "cannot be converted"),
    ],
)
def test_units_that_cannot_be_converted_are_refused(tmp_path, text, words):
    assert words in run(saved(tmp_path, text), status=1).stderr


def test_a_cell_without_the_unit_that_others_have_is_skipped(tmp_path):
    path = saved(tmp_path, "benchmark,time\nx,2\nx,900 ms")
    assert medians(path) == {"x": 900} and [row["kind"] for row in table("diagnostics", path)] == ["bad_line"]


@pytest.mark.parametrize("value", ["value", "time_ms", "fps"])
@pytest.mark.parametrize("parameter", ["threads", "batch_size", "Param: x", "fanout", "flavour"])
def test_a_slowdown_at_one_setting_is_not_diluted(tmp_path, parameter, value):
    rng = random.Random(1)
    settings = ["a", "b", "c", "d"] if parameter == "flavour" else [1, 2, 4, 8]
    for side, factor in ("old", 1), ("new", 0.5 if value == "fps" else 2):
        rows = [
            f"x,{setting},{100 * (factor if setting == settings[2] else 1) * rng.uniform(0.999, 1.001):.4f}"
            for _ in range(8)
            for setting in settings
        ]
        saved(tmp_path, "\n".join([f"benchmark,{parameter},{value}", *rows]), f"{side}.csv")
    rows = compare(tmp_path / "old.csv", tmp_path / "new.csv")["comparison"]
    assert len(rows) == 4
    name = parameter.removeprefix("Param: ")
    assert [row["benchmark"] for row in rows if row["verdict"] == "slower"] == [f"x/{name}={settings[2]}"]


def test_what_is_no_parameter_keeps_no_rows_apart(tmp_path):
    rows = [f"{name},{i},{i},{'ab'[i % 2]},{[3, 3, 4, 3, 5, 4][i]},4,10" for name in "xy" for i in range(6)]
    path = saved(tmp_path, "\n".join(["benchmark,rep,k,host,collections,threads,time_ms", *rows]))
    assert medians(path) == {"x": 10, "y": 10}


def test_a_setting_is_identified_whatever_else_its_file_holds(tmp_path):
    alone = deciding(saved(tmp_path, "benchmark,threads,size,time\nx,4,1000,1"))
    among = deciding(saved(tmp_path, "Size,Threads,Benchmark,Time\n1000.0,4,x,1\n1000.0,8,x,1"))
    assert [row["benchmark"] for row in alone + among] == ["x", "x/threads=4", "x/threads=8"]
    assert alone[0]["identity"] == among[0]["identity"] != among[1]["identity"]


def test_configurations_are_compared_at_each_setting(tmp_path):
    path = saved(tmp_path, "round,threads,old_fps,new_fps\n1,1,10,5\n1,2,20,20")
    rows = table("benchmark_series", path)
    assert [row["baseline"] for row in rows] == [None, 0, None, 2]
    assert all(row["decides"] and row["higher_is_better"] for row in rows)


def test_measures_are_not_taken_for_configurations(tmp_path):
    rows = table("benchmark_series", saved(tmp_path, "round,memory_mb,time_ms\n1,5,7"))
    assert [(row["config"], row["metric"], row["decides"]) for row in rows] == [
        ("", "memory", False),
        ("", "time", True),
    ]


def summaries(path):
    rows = [row for row in table("benchmarks", path) if row["decides"]]
    return {
        row["benchmark"]: (row["summary_only"], row["count"], row["mean"], row["median"], row["unit"]) for row in rows
    }


def test_jmh(tmp_path):
    text = """
"Benchmark","Mode","Threads","Samples","Score","Score Error (99,9%)","Unit","Param: n"
"a.B.f","thrpt",1,5,"8,500000",NaN,"ops/ms",10
"a.B.f:gc.time","thrpt",1,5,"3,000000",NaN,"ms",10
"a.B.f","avgt",1,5,"0,125000","0,010000","ms/op",10
"""
    assert summaries(saved(tmp_path, text)) == {
        "a.B.f/mode=thrpt": (True, 5, 8.5, None, "ops/ms"),
        "a.B.f/mode=avgt": (True, 5, 0.125, None, "ms/op"),
    }


def test_hyperfine(tmp_path):
    text = "command,mean,stddev,median,user,system,min,max\nmake,2,0.1,1.5,1,0,1,3\nmake,4,0.1,3.5,1,0,3,5"
    assert summaries(saved(tmp_path, text)) == {"make": (True, None, 2, 1.5, "s"), "make #2": (True, None, 4, 3.5, "s")}


def test_pytest_benchmark(tmp_path):
    text = """
name,param:n,min,max,mean,stddev,median,iqr,outliers,ops,rounds,iterations
t.py::test_a,10,1,3,2,0.1,1.5,0.1,3;4,0.5,70,1
t.py::test_a,20,3,5,4,0.1,3.5,0.1,0;0,0.25,30,1
t.py::test_b,,3,5,4,0.1,3.5,0.1,0;0,0.25,30,1
"""
    assert summaries(saved(tmp_path, text)) == {
        "t.py::test_a/n=10": (True, 70, 2, 1.5, "s"),
        "t.py::test_a/n=20": (True, 30, 4, 3.5, "s"),
        "t.py::test_b": (True, 30, 4, 3.5, "s"),
    }


def test_google_benchmark(tmp_path):
    text = """
2024-05-31T12:00:00+00:00
Running ./bench
Load Average: 1.00, 0.50, 0.25
name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_message,"size"
"BM_a",1000,1,1,us,8e+09,,"x,y",,,5
"BM_a",1000,3,1,us,8e+09,,"x,y",,,6
"BM_a_mean",2,2,1,us,8e+09,,"x,y",,,5.5
"BM_a_median",2,2,1,us,8e+09,,"x,y",,,5.5
"BM_a_cv",2,120000,0,us,0,,"x,y",,,0.1
"BM_a_running_mean",500,7,7,ns,,,,,,
"BM_a_BigO",,9,1,N,,,,,,
"BM_b_mean",9,5,4,ms,,,,,,
"BM_b_median",9,4,4,ms,,,,,,
"BM_b_stddev",9,1,1,ms,,,,,,
"BM_c",,,,,,,,true,"no file"
"""
    path = saved(tmp_path, text)
    assert summaries(path) == {
        "BM_a": (False, 2, 2, 2, "us"),
        "BM_a_running_mean": (False, 1, 7, 7, "ns"),
        "BM_b": (True, 9, 5, 4, "ms"),
        "BM_c": (False, 0, None, None, None),
    }
    assert deciding(path)[-1]["error"] == "no file" and table("diagnostics", path) == []


def test_damage_never_crashes(tmp_path):
    rng = random.Random(7)
    headings = [
        "benchmark",
        "config",
        "metric",
        "value",
        "unit",
        "time_unit",
        "threads",
        "time",
        "time_ms",
        "(ms)",
        "ms/",
        "per_s",
        "Param:",
        "round",
        "ok",
        "k",
    ]
    cells = ["", "1", "2", "1,5", "1 ms", "1m2s", "3 MB", "ms", "x", '"', "1h", "1e999", "false", "1m"]
    for number in range(200):
        width = rng.randrange(2, 7)
        rows = [["test", *rng.choices(headings, k=width)]] + [["x", *rng.choices(cells, k=width)] for _ in range(6)]
        saved(tmp_path, "\n".join(";".join(row) for row in rows), f"{number}.csv")
    assert '"benchmarks"' in run(tmp_path, "--salvage", "--format", "json", status=None).stdout


def test_the_gate_asks_for_what_is_unclear(tmp_path):
    for side, score in ("old", 200), ("new", 100):
        saved(tmp_path, "benchmark,score\n" + "".join(f"x,{score + i / 10}\n" for i in range(8)), f"{side}.csv")
    gate = "compare", tmp_path / "old.csv", tmp_path / "new.csv", "--fail-on", "slower"
    assert "--gate" in run(*gate, status=2).stderr
    run(*gate, "--gate", "score:higher", status=3)
    run(*gate, "--gate", "score:lower", status=0)


@pytest.mark.parametrize(
    ("heading", "lengths", "metric"),
    [
        ("duration_s", (30.02, 30.11), "qps"),
        ("elapsed", (10.01, 9.98), "qps"),
        ("duration_s", (31.7, 30.1), "duration"),
        ("duration_ms", (30.02, 30.11), "duration"),
    ],
)
def test_the_set_length_of_a_load_test_does_not_decide(tmp_path, heading, lengths, metric):
    path = saved(tmp_path, f"benchmark,{heading},qps\n" + "".join(f"x,{length},700\n" for length in lengths))
    assert [row["metric"] for row in deciding(path)] == [metric]


def test_a_bare_value_in_a_row_named_as_a_rate_needs_a_direction(tmp_path):
    def sides(name):
        rows = {top: "".join(f"{name},{top + i}\n" for i in range(6)) for top in (1000, 500)}
        return [saved(tmp_path, "benchmark,value\n" + text, f"{top}.csv") for top, text in rows.items()]

    assert "--gate" in run("compare", *sides("throughput"), "--fail-on", "slower", status=2).stderr
    run("compare", *sides("throughput"), "--fail-on", "slower", "--gate", "value:higher", status=3)
    run("compare", *sides("parse"), "--fail-on", "slower")


def test_a_length_that_is_round_on_one_side_only_is_still_compared(tmp_path):
    slow, fast = (
        saved(
            tmp_path, "benchmark,elapsed,qps\n" + "".join(f"x,{time}{i},{rate + i}\n" for i in range(6)), f"{rate}.csv"
        )
        for time, rate in ((23.0, 435), (10.0, 1000))
    )
    run("compare", slow, fast, "--fail-on", "slower")
    run("compare", fast, slow, "--fail-on", "slower", status=3)


@pytest.mark.parametrize(
    ("heading", "cell", "seconds"),
    [
        ("time", "0:10.02", 10.02),
        ("time", "61:05.5", 3665.5),
        ("time", '"1:10,25"', 70.25),
        ("time", "0:01:30.250000", 90.25),
        ("time", "25:00:01", 90001),
        ("elapsed", "1:02:03", 3723),
        ("value", "00:00:10.5000000", 10.5),
    ],
)
def test_a_time_may_be_written_with_colons(tmp_path, heading, cell, seconds):
    [row] = table("measurements", saved(tmp_path, f"benchmark,{heading}\nsort,{cell}"))
    assert (row["value"], row["unit"]) == (seconds, "s")


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [("elapsed", "1:30", "may be in hours or in minutes"), ("time", "14:03:22", "may be a time of day")],
)
def test_a_time_with_two_meanings_is_named(tmp_path, heading, cell, cause):
    errors = run(saved(tmp_path, f"benchmark,{heading}\nsort,{cell}"), status=1).stderr
    assert f"line 2: '{cell}' {cause}" in errors


def test_the_time_of_day_of_a_run_is_no_metric(tmp_path):
    path = saved(tmp_path, "benchmark,time,latency_ms\nsort,00:03:22,5\nsort,14:03:23.5,7")
    assert [(row["metric"], row["value"]) for row in table("measurements", path)] == [("latency", 5), ("latency", 7)]
