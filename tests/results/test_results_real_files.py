"""Result files as tools leave them: among logs and prints, appended, crashed, and with names that repeat."""

import gzip
import json
import random

import pytest
from support.tool import diagnostics, run, table

LOG = "".join(f"=== RUN   TestCart/{n}\n--- PASS: TestCart/{n} (0.00s)\n" for n in range(4000))


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def runs(path, *options):
    found = {}
    for row in table("measurements", path, *options):
        if row["metric"] in ("wall", "ns/op"):
            found.setdefault((row["benchmark"], row["config"]), []).append(row["value"])
    return found


def identities(path):
    return [row["identity"] for row in table("benchmark_series", path)]


def go_start(package="shop"):
    return f"goos: linux\ngoarch: amd64\npkg: example.org/{package}\ncpu: Some CPU\n"


def go_figures(value):
    return f"{1000:8}\t{value:10} ns/op\n"


def go_result(name, value):
    return f"Benchmark{name}-8   \t{go_figures(value)}"


def as_events(texts, rng):
    """Cuts each package's text anywhere, and interleaves the pieces."""
    lines, left = [], dict(texts)
    while left:
        package = rng.choice(sorted(left))
        size = rng.randrange(1, 60)
        piece, left[package] = left[package][:size], left[package][size:]
        lines.append(json.dumps({"Time": "t", "Action": "output", "Package": package, "Output": piece}) + "\n")
        if not left[package]:
            del left[package]
    return "".join(lines)


@pytest.mark.parametrize("form", ["plain", "cr", "utf-16", "gzip", "json"])
def test_go_results_after_a_long_log(tmp_path, form):
    text = LOG + go_start() + go_result("Put", 7)
    if form == "cr":
        text = text.replace("\n", "\r")
    if form == "json":
        events = [{"Action": "output", "Package": "p", "Output": line} for line in text.splitlines(keepends=True)]
        text = "go: downloading x\n" + "".join(json.dumps(event) + "\n" for event in events)
    data = text.encode("utf-16" if form == "utf-16" else "utf-8")
    (tmp_path / "out.log").write_bytes(gzip.compress(data) if form == "gzip" else data)
    assert runs(tmp_path) == runs(tmp_path / "out.log") == {("Put-8", ""): [7]}


PRINTS = ["opened: store {}\n", "n={}", "{} 5 7\n", "row {}\t5 items\n", "BenchmarkPut: {}\n", "signal: {}\n", "\n"]


@pytest.mark.parametrize("seed", range(12))
def test_go_results_are_read_whatever_benchmarks_print(tmp_path, seed):
    rng = random.Random(seed)
    verbose, texts, expected = seed % 2, {}, {}
    for package in "cart", "tax":
        text = go_start(package)
        for name in "Get", "Put":
            form = rng.choice(PRINTS)
            values = expected[f"{name}-8", f"pkg=example.org/{package}"] = rng.sample(range(1, 999), 3)
            text += f"Benchmark{name}\n" * verbose
            for value in values:
                printed = "".join(form.format(rng.randrange(100)) for _ in range(rng.randrange(1, 3)))
                if verbose:
                    text += printed + go_result(name, value)
                else:
                    first_trial = form.format(1) if value == values[0] and not form.startswith("Bench") else ""
                    text += f"{first_trial}Benchmark{name}-8   \t{printed}{go_figures(value)}"
        texts[f"example.org/{package}"] = text + f"PASS\nok  \texample.org/{package}\t1s\n"
    for text in "".join(texts.values()), as_events(texts, rng):
        path = saved(tmp_path / "out", text)
        assert runs(path, "--input-format", "go") == expected
        assert diagnostics(path, "--input-format", "go") == {}


@pytest.mark.parametrize(
    ("ending", "why"),
    [
        ("BenchmarkPut-8 \tfatal error: out of memory\n\nexit status 2\nFAIL\tp\t1s\n", "fatal error"),
        ("BenchmarkPut-8 \tbye\nexit status 3\nFAIL\tp\t1s\n", "exit status 3"),
        ("BenchmarkPut-8 \tsignal: killed\nFAIL\tp\t1s\n", "killed"),
        ("BenchmarkPut-8 \thm\n--- FAIL: BenchmarkPut-8\n    a_test.go:1: bad\nFAIL\n", "--- FAIL"),
        ("BenchmarkPut\npanic: early\n\ngoroutine 8 [running]:\nexit status 2\nFAIL\tp\t1s\n", "panic: early"),
        ("BenchmarkPut-8 \t", "ends before"),
    ],
)
def test_a_go_benchmark_that_never_ends_has_failed(tmp_path, ending, why):
    get, put = table("benchmark_series", saved(tmp_path / "out", go_start() + go_result("Get", 5) + ending))
    assert get["error"] is None and put["benchmark"].startswith("Put") and why in put["error"]


def test_a_go_package_that_fails_by_itself_is_named(tmp_path):
    path = saved(tmp_path / "out", "FAIL\texample.org/bad [build failed]\n" + go_start() + go_result("Get", 5))
    assert diagnostics(path) == {"failed_package": 1} and "example.org/bad" in run(path).stderr


def test_a_broken_event_is_named_by_its_line_in_the_file(tmp_path):
    text = as_events({"p": go_start() + go_result("Get", 5)}, random.Random(1))
    path = saved(tmp_path / "out", text + '{"Time":"t","Action":"outp\n')
    assert f"line {len(text.splitlines()) + 1}:" in run(path, "--input-format", "go").stderr


def test_a_go_identity_does_not_depend_on_the_rest_of_the_file(tmp_path):
    cart = go_start("cart") + go_result("Encode", 5)
    other = "branch: x\n" + go_start("tax").replace("Some", "Other") + go_result("Encode", 9)
    assert identities(saved(tmp_path / "a", cart)) == ["example.org/cart.Encode-8"]
    assert identities(saved(tmp_path / "b", other + cart)) == ["example.org/tax.Encode-8", "example.org/cart.Encode-8"]
    assert identities(saved(tmp_path / "c", "note: hot\n" + cart)) == ["example.org/cart.Encode-8 note=hot"]
    both = saved(tmp_path / "d", f"gc: on\n{cart}gc: off\n{cart}")
    assert identities(both) == ["example.org/cart.Encode-8 gc=on", "example.org/cart.Encode-8 gc=off"]


def test_a_go_failure_stays_in_its_package(tmp_path):
    text = go_start("a") + go_result("Get", 5) + go_start("b") + "BenchmarkGet-8 \tpanic: no\n"
    assert runs(saved(tmp_path / "out", text)) == {
        ("Get-8", "pkg=example.org/a"): [5],
        ("Get-8", "pkg=example.org/b"): [None],
    }


def pytest_benchmark(*full_names):
    tests = [{"name": name.split("::")[1], "fullname": name, "stats": {"data": [1, 2]}} for name in full_names]
    return json.dumps({"machine_info": {"python_version": "3"}, "benchmarks": tests})


def test_a_pytest_identity_is_the_full_name(tmp_path):
    assert identities(saved(tmp_path / "a", pytest_benchmark("b.py::t"))) == ["b.py::t"]
    assert identities(saved(tmp_path / "b", pytest_benchmark("a.py::t", "b.py::t"))) == ["a.py::t", "b.py::t"]
    assert runs(saved(tmp_path / "c", pytest_benchmark("b.py::t") * 2)) == {("t", ""): [1, 2, 1, 2]}
    assert len(runs(saved(tmp_path / "d", pytest_benchmark("a.py::t") + pytest_benchmark("b.py::t")))) == 2


def hyperfine_2(*results, primary="time_wall_clock", version=2):
    metadata = {"hyperfine_version": "2.0.0", "start_time": "2024-05-31T12:00:00Z"}
    return json.dumps({"schema_version": version, "metadata": metadata, "primary_metric": primary, "results": results})


def measured(command, *times, **more):
    measurements = [
        {"time_wall_clock": {"value": time or 9, "unit": "second"}, "exit_code": 0 if time else 1}
        | {"memory_peak_resident": {"value": 4096, "unit": "byte"}, "instructions": {"value": 77}}
        for time in times
    ]
    return {"command": command, "measurements": measurements} | more


def test_hyperfine_2(tmp_path):
    results = measured("sleep 1", 1, None, name="nap", parameters={"n": {"value": "1"}}), measured("true", 3)
    path = saved(tmp_path / "h", hyperfine_2(*results))
    assert runs(path) == {("nap", "n=1"): [1, None], ("true", ""): [3]}
    assert [(row["metric"], row["unit"], row["decides"], row["command"]) for row in table("benchmark_series", path)][
        :3
    ] == [("wall", "s", True, "sleep 1"), ("rss", "bytes", False, "sleep 1"), ("instructions", None, False, "sleep 1")]
    assert table("sources", path)[0]["origin_unix_ns"] == 1717156800 * 10**9


def test_the_primary_metric_of_hyperfine_2_decides(tmp_path):
    path = saved(tmp_path / "h", hyperfine_2(measured("a", 1), measured("b", 2), primary="memory_peak_resident"))
    rows = table("benchmark_series", path)
    (gated,) = [row for row in rows if row["gated"]]
    baseline = rows[gated["baseline"]]
    assert (gated["benchmark"], gated["metric"], baseline["benchmark"], baseline["metric"]) == ("b", "rss", "a", "rss")


def test_hyperfine_results_that_share_a_name_stay_apart(tmp_path):
    first = json.dumps({"results": [{"command": name, "times": [n]} for n, name in enumerate(["a", "a", "a #2"], 1)]})
    second = hyperfine_2(measured("a", 1), measured("a", 2), measured("a #2", 3))
    for text in first, second:
        assert runs(saved(tmp_path / "h", text)) == {("a", ""): [1], ("a #2", ""): [2], ("a #2 #2", ""): [3]}
        assert runs(saved(tmp_path / "h", text * 2))["a #2", ""] == [2, 2]


def google(*rows, program="./bench"):
    """Each row is a name, the index of its family and a time."""
    benchmarks = [{"run_name": name, "family_index": family, "real_time": time} for name, family, time in rows]
    context = {"executable": program, "num_cpus": 2}
    return json.dumps({"context": context, "benchmarks": benchmarks}, indent=1) + "\n"


@pytest.mark.parametrize(
    "printed", ["", "loading {a} [b]\n", '{"level": "info"}\n', 'cut {"a\n', "n=", LOG], ids=range(6)
)
def test_google_runs_among_printed_lines(tmp_path, printed):
    saved(tmp_path / "g.json", "".join(printed + google(("A", 0, time)) for time in (1, 2, 3)) + "bye\n")
    assert runs(tmp_path) == {("A", ""): [1, 2, 3]} and diagnostics(tmp_path) == {}


def test_other_json_after_printed_lines(tmp_path):
    first = json.dumps({"results": [{"command": "a", "times": [1]}]})
    for number, text in enumerate([first, hyperfine_2(measured("b", 2)), pytest_benchmark("c.py::c")]):
        saved(tmp_path / f"{number}.out", f"starting\n{text}\n")
    assert runs(tmp_path) == {("a", ""): [1], ("b", ""): [2], ("c", ""): [1, 2]}


def test_google_namesakes_go_by_registration_and_program(tmp_path):
    text = google(("A", 5, 2), ("A", 4, 1)) + google(("A", 0, 1), ("A", 1, 2)) + google(("A", 0, 3), program="x/other")
    assert runs(saved(tmp_path / "g", text)) == {("A", ""): [1, 1], ("A #2", ""): [2, 2], ("A #3", ""): [3]}


def test_a_damaged_run_among_whole_ones_is_never_taken_for_a_print(tmp_path):
    whole = google(("A", 0, 1), ("A", 0, 1))
    for damaged in whole[:-9] + "\n", whole[3:], whole.replace("},\n  {", "}noise\n,\n  {"):
        for text in whole + damaged + whole, whole + damaged:
            path = saved(tmp_path / "g.json", text)
            assert "g.json" in run(path, status=1).stderr
            assert len(runs(path, "--salvage")["A", ""]) >= 2
    assert "ends too soon" in run(saved(tmp_path / "g.json", whole + whole[:20]), status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        hyperfine_2(measured("a")),
        hyperfine_2(measured("a", 1), version=3),
        json.dumps({"results": [{"command": "a", "times": []}]}),
        json.dumps({"machine_info": {}, "benchmarks": [{"name": "t", "stats": {}}]}),
        google(),
        google(("A", 0, 0)).replace('"real_time"', '"skipped": true, "real_time"'),
        go_start() + "PASS\n",
    ],
    ids=range(7),
)
def test_a_known_format_without_measurements_is_an_error(tmp_path, text):
    saved(tmp_path / "good.txt", go_start() + go_result("Get", 5))
    assert "hollow" in run(saved(tmp_path / "hollow", text), status=1).stderr
    assert "hollow" in run(tmp_path, status=1).stderr
