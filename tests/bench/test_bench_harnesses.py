"""A command that reports benchmarks of its own: in {results}, or on stdout."""

import json
import shlex

import pytest
from support.tool import run

GO = "echo 'pkg: shop'; " + "".join(
    f"echo 'Benchmark{name}-2 100 {time} ns/op {count} allocs/op'; "
    for name, time, count in [("Get", "'$GET'", 1), ("Get", "'$GET'", 1), ("Get", 9000, 1), ("Put", 500, "'$ALLOCS'")]
)


def pytest_json(**times):
    rows = [{"name": key[1:], "fullname": f"{key[0]}.py::{key[1:]}", "stats": {"data": [times[key]]}} for key in times]
    return f"echo {shlex.quote(json.dumps({'machine_info': {}, 'benchmarks': rows}))}"


@pytest.fixture
def bench(tmp_path):
    """Runs `sh run.sh` in two builds, which have the two scripts."""

    def go(old, new, *options, command="sh run.sh", status=0, form="json"):
        for name, text in ("old", old), ("new", new):
            (tmp_path / name).mkdir(exist_ok=True)
            (tmp_path / name / "run.sh").write_text(text)
        builds = "--build", "old=old", "--build", "new=new"
        return run(
            "bench", *[command] * bool(command), *builds, *options, "--format", form, cwd=tmp_path, status=status
        )

    return go


def verdicts(done):
    rows = json.loads(done.stdout)["comparison"]
    return {row["benchmark"]: row["verdict"] or row["reason"] for row in rows if row["gated"]}


def go_lines(get=100, allocs=2):
    return f"GET={get} ALLOCS={allocs}; {GO}"


def test_a_run_counts_once_with_the_median_of_its_repeats(bench):
    done = bench(go_lines(), go_lines(get=130), "--fail-on", "slower", status=3)
    assert verdicts(done) == {"Get-2": "slower", "Put-2": "same"}
    row = json.loads(done.stdout)["comparison"][0]
    assert (row["baseline"], row["candidate"], row["candidate_count"], row["paired"]) == (100, 130, 10, True)


def test_the_page_says_what_was_measured(bench):
    assert "printed on stdout" in " ".join(bench(go_lines(), go_lines(), form="text").stdout.split())


def test_the_gate_chooses_a_unit_or_times_the_command(bench):
    done = bench(go_lines(), go_lines(allocs=3), "--gate", "allocs/op")
    assert verdicts(done) == {"Get-2": "same", "Put-2": "slower"}
    for gate in "wall", "cpu":
        assert list(verdicts(bench(go_lines(), go_lines(), "--gate", gate, "--rounds", 1))) == ["bench"]
    assert "ns/op, allocs/op" in bench(go_lines(), go_lines(), "--gate", "B/op", status=1).stderr


@pytest.mark.parametrize(
    "script",
    ["echo benchmark,value; echo a,1", "echo a:jit:1.500000", "echo 'goarch: amd64'", "head -c 300M /dev/zero"],
)
def test_control_nothing_else_on_stdout_is_read(bench, script):
    assert list(verdicts(bench(script, "true", "--rounds", 1))) == ["bench"]


@pytest.mark.parametrize("target", ['>"$1"', '>"$1.json"', '| { mkdir "$1"; cat >"$1/a.json"; }'])
def test_results_is_a_new_path_for_a_file_or_a_folder(bench, tmp_path, target):
    old, new = (f'test ! -e "$1" && echo "$1" >>../paths && {pytest_json(ax=time)} {target}' for time in (2, 1))
    done = bench(old, new, command="sh run.sh {results}")
    assert verdicts(done) == {"x": "faster"}
    paths = (tmp_path / "paths").read_text().split()
    assert len(set(paths)) == 22 and not any((tmp_path / path).parent.exists() for path in paths)


def test_a_suite_names_the_benchmarks_and_may_pass_the_path_in_the_environment(bench, tmp_path):
    (tmp_path / "s.yaml").write_text("benchmarks:\n  - {name: py, command: sh run.sh, env: {OUT: '{results}'}}\n")
    script = pytest_json(ax=1) + ' >"$OUT"'
    assert verdicts(bench(script, script, "-f", "s.yaml", command="")) == {"py/x": "same"}


def test_a_new_namesake_neither_takes_a_benchmarks_place_nor_trips_the_gate(bench):
    done = bench(pytest_json(ax=1), pytest_json(bx=5, ax=1), "--fail-on", "slower")
    assert list(verdicts(done).values()) == ["same"]


def test_a_benchmark_that_is_gone_trips_the_gate(bench):
    done = bench(pytest_json(ax=1, ay=1), pytest_json(ax=1), "--fail-on", "slower", status=3)
    assert verdicts(done) == {"x": "same", "y": "missing"}
    assert verdicts(bench(pytest_json(ax=1), "true", "--fail-on", "slower", status=3)) == {"x": "missing"}


def test_a_benchmark_that_fails_leaves_the_others_their_verdicts(bench):
    done = bench(
        go_lines(), "echo 'pkg: shop'; echo 'BenchmarkGet-2 1 100 ns/op'; echo '--- FAIL: BenchmarkPut-2'", status=1
    )
    assert verdicts(done) == {"Get-2": "same", "Put-2": "failed"}


@pytest.mark.parametrize(("script", "why"), [("true", "wrote nothing"), ('echo { >"$1"', "cannot be read")])
def test_results_that_are_absent_or_broken_fail_the_command(bench, script, why):
    assert why in bench(pytest_json(ax=1) + ' >"$1"', script, command="sh run.sh {results}", status=1).stderr


def test_a_harness_that_dies_later_fails_the_saved_gate_too(bench, tmp_path):
    dying = go_lines() + "echo >>count; test $(wc -l <count) -lt 5"
    assert set(verdicts(bench(go_lines(), dying, "--save", "r.jsonl", status=1)).values()) == {"failed"}
    run("report", tmp_path / "r.jsonl", "--fail-on", "slower", status=3)


def test_resuming_runs_only_what_is_missing(bench, tmp_path):
    scripts = "echo >>count; " + go_lines(), go_lines(get=130)
    bench(*scripts, "--save", "r.jsonl", "--max-rounds", 4)
    assert "same --gate" in bench(*scripts, "--save", "r.jsonl", "--resume", "--gate", "wall", status=2).stderr
    assert verdicts(bench(*scripts, "--save", "r.jsonl", "--resume")) == {"Get-2": "slower", "Put-2": "same"}
    assert len((tmp_path / "old/count").read_text()) == 10 + 2  # Each start has a warm-up.


@pytest.mark.parametrize("get", [130, 100], ids=["planted", "control"])
def test_the_profiles_of_a_harness_explain_a_change_in_any_of_its_benchmarks(bench, tmp_path, get):
    bench(go_lines(), go_lines(get=get), "--save", "r.jsonl")
    with (tmp_path / "r.jsonl").open("a") as file:
        for number in range(1, 11):
            for config, cost in ("sh run.sh@old", 100), ("sh run.sh@new", get):
                costs = [["lookup", "shop", cost * 1000 + number], ["store", "shop", 500000]]
                profile = {"metric": "cpu-clock", "unit": "ns", "self": costs}
                print(
                    json.dumps({"benchmark": "bench", "config": config, "round": number, "profile": profile}), file=file
                )
    assert ("lookup" in run("report", tmp_path / "r.jsonl").stdout) == (get != 100)
