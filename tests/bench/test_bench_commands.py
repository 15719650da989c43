import json
import os
import signal
import subprocess
import sys
import time

import pytest
from bench_rig import AWAIT_STUBBORN, STUBBORN, bench, runs_in, stubborn_lives, wait_until
from support.tool import BINARY, diagnostics, needs, run


def test_rounds_are_shuffled_and_stop_at_the_first_sure_look(tmp_path):
    arguments = ["echo speed: 20", "echo speed=10", "--metric", "speed:MB/s:higher", "--fail-on", "slower"]
    done, runs = bench(tmp_path, *arguments, status=3)
    assert [(line["round"], line["order"]) for line in runs] == [(n, order) for n in range(1, 11) for order in (0, 1)]
    (row,) = (row for row in json.loads(done.stdout)["comparison"] if row["gated"])
    assert (row["metric"], row["verdict"], row["change"]) == ("speed", "slower", pytest.approx(-0.5))


def test_either_command_may_come_first(tmp_path):
    _, runs = bench(tmp_path, "true", "true", "--rounds", 40)
    assert {line["config"] for line in runs if line["order"] == 0} == {"true", "true #2"}


def test_peak_memory_is_each_run_s_own(tmp_path):
    _, runs = bench(tmp_path, f"{sys.executable} -S -c 'b\"x\" * int(1e8)'", "true", "--rounds", 1, "-n", "large")
    peaks = {line["config"]: line["values"].get("rss", 0) for line in runs}
    assert peaks["large"] > 1e8 > 4 * peaks["true"]


def test_hooks_surround_the_runs(tmp_path):
    hooks = [
        word for name in ("setup", "prepare", "conclude", "cleanup") for word in (f"--{name}", f"echo {name} >>log")
    ]
    bench(tmp_path, "echo run >>log", "--rounds", 1, *hooks)
    assert (tmp_path / "log").read_text().split() == ["setup", *["prepare", "run", "conclude"] * 2, "cleanup"]


def test_lists_and_scans(tmp_path):
    _, runs = bench(
        tmp_path,
        "-P",
        "n",
        1,
        2,
        "-D",
        0.5,
        "echo took {n}",
        "-L",
        "x",
        "a\\,b",
        "echo took 7 {x}",
        "--metric",
        "t=took ([0-9.]+)",
        "--rounds",
        1,
        "-w",
        0,
    )
    values = {line["benchmark"]: line["values"]["t"] for line in runs if line["config"] == "echo took {n}"}
    assert values == {"n=1.0;x=a,b": 1, "n=1.5;x=a,b": 1.5, "n=2.0;x=a,b": 2}


def test_a_failed_cell_is_never_timed_and_the_others_go_on(tmp_path):
    done, runs = bench(tmp_path, "true", "echo why >&2; exit 4", "no-such-program", "--rounds", 2, status=1)
    failed = {line["error"]: line["stderr"] for line in runs if "values" not in line}
    assert failed == {"exited with code 4": "why\n", "no-such-program: command not found": ""}
    assert len(runs) == 4 and "why" in done.stderr


def test_a_tree_dies_with_its_run(tmp_path):
    bench(tmp_path, f"{STUBBORN} {AWAIT_STUBBORN}", "--rounds", 1, "-w", 0, "--conclude", "! kill -0 $(cat pid)")
    assert not stubborn_lives(tmp_path)


def test_a_time_out(tmp_path):
    _, (line,) = bench(tmp_path, "trap '' TERM; sleep 600", "--timeout", 0.1, status=1)
    assert line["error"] == "timed out after 100 ms"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_loses_nothing_and_leaves_nothing(tmp_path, number):
    command = f"if [ -e ran ]; then {STUBBORN} sleep 600; fi; touch ran"
    words = [BINARY, "bench", command, "-w", "0", "--save", "runs.jsonl", "--format", "json"]
    with subprocess.Popen(
        words, cwd=tmp_path, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_until((tmp_path / "pid").exists)
        process.send_signal(number)
        output, _ = process.communicate(timeout=60)
    assert process.returncode == -number and len(runs_in(tmp_path)) == 1
    assert number == signal.SIGKILL or json.loads(output)["benchmarks"][0]["count"] == 1
    assert diagnostics(tmp_path / "runs.jsonl") == ({"unfinished": 1} if number == signal.SIGKILL else {})
    wait_until(lambda: not stubborn_lives(tmp_path))


def test_resume_runs_only_what_is_missing(tmp_path):
    _, first = bench(tmp_path, "true", "true", "-n", "a", "--rounds", 2)
    path = tmp_path / "runs.jsonl"
    path.write_bytes(path.read_bytes()[:-22])  # The end line, and some of the last run.
    assert "--resume" in run("bench", "true", "--save", path, status=2).stderr
    assert "another command" in run("bench", "false", "-n", "a", "--resume", path, status=2).stderr
    _, runs = bench(tmp_path, "true", "true", "-n", "a", "--rounds", 3, "--resume")
    assert runs[:3] == first[:3]
    assert sorted((line["round"], line["config"]) for line in runs) == [
        (n, c) for n in (1, 2, 3) for c in ("a", "true")
    ]


def test_resume_refuses_a_changed_command_without_a_name(tmp_path):
    _, first = bench(tmp_path, "true", "true 1", "--rounds", 1)
    done, runs = bench(tmp_path, "true", "true 2", "--rounds", 1, "--resume", status=2)
    assert "another command: true 1" in done.stderr and runs == first


def test_resume_refuses_an_added_command(tmp_path):
    _, first = bench(tmp_path, "true", "true 1", "--rounds", 1)
    done, runs = bench(tmp_path, "true", "true 1", "true 2", "--rounds", 1, "--resume", status=2)
    assert "lacks true 2" in done.stderr and runs == first


def test_the_headline_counts_a_failed_baseline():
    assert "2 failed" in run("bench", "false", "false", "-r", 1, status=1).stdout
    assert "1 failed, 1 without a verdict" in run("bench", "false", "true", "-r", 1, status=1).stdout


def test_a_parameter_must_be_used():
    assert "'n' is used nowhere" in run("bench", "-L", "n", "1,2", "true {m}", status=2).stderr
    run("bench", "-L", "n", "1,2", "true", "--prepare", "true {n}", "-r", 1)


def test_a_missing_program_is_named_once():
    done = run("bench", "absent", status=1)
    assert "error: absent: command not found" in done.stderr and "failed   absent: command not found" in done.stdout


def test_a_report_says_interrupted_until_the_run_is_resumed(tmp_path):
    command = "if [ -e ran ] && [ ! -e waits ]; then touch waits; sleep 600; fi; touch ran"
    words = [BINARY, "bench", command, "-w", "0", "--save", "runs.jsonl", "-o", "x.md"]
    with subprocess.Popen(
        words, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_until((tmp_path / "waits").exists)
        process.send_signal(signal.SIGINT)
    assert "interrupted, on " in (tmp_path / "x.md").read_text()
    bench(tmp_path, command, "--resume")
    assert "interrupted, on " not in run("report", tmp_path / "runs.jsonl").stdout


@needs("perf", "cc")
def test_explain_blames_the_function_that_changed(tmp_path):
    if subprocess.run(["perf", "record", "-o", tmp_path / "probe", "true"], capture_output=True).returncode:
        pytest.skip("perf cannot record here: it refuses its default event")
    source = """void steady(void) { for (volatile long i = 0; i < 2000000; i++); }
                void parse_row(void) { for (volatile long i = 0; i < STEPS; i++); }
                int main(void) { steady(); parse_row(); }"""
    for name, steps in (("old", 1000), ("new", 40000000)):
        subprocess.run(["cc", f"-DSTEPS={steps}", "-xc", "-", "-o", tmp_path / name], input=source.encode(), check=True)
    done, _ = bench(tmp_path, "./old", "./new", "--explain", "--rounds", 2, "-w", 0)
    assert json.loads(done.stdout)["causes"][0]["name"] == "parse_row"


def test_a_second_interrupt_ends_a_cleanup_that_hangs(tmp_path):
    words = [BINARY, "bench", "touch runs; sleep 600", "-w", "0", "--cleanup", f"{STUBBORN} sleep 600", "-o", "x.md"]
    with subprocess.Popen(
        words, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_until((tmp_path / "runs").exists)
        process.send_signal(signal.SIGINT)
        wait_until((tmp_path / "pid").exists)
        time.sleep(0.1)  # Signals from the leader of its group count once if they come together.
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    wait_until(lambda: not stubborn_lives(tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pid", "runs"]


def test_an_interrupt_ends_the_wait_for_a_suite(tmp_path):
    os.mkfifo(tmp_path / "suite.yaml")
    with (
        subprocess.Popen(
            [BINARY, "bench", "-f", "suite.yaml"],
            cwd=tmp_path,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        open(tmp_path / "suite.yaml", "w"),
    ):
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


@pytest.mark.parametrize("limit", ["1ns", "1000"])
def test_max_time_starts_no_run_after_the_first_round(tmp_path, limit):
    _, runs = bench(tmp_path, "true", "true 1", "--rounds", 3, "-w", 0, "--max-time", limit)
    assert [line["round"] for line in runs] == ([1, 1] if limit == "1ns" else [1, 1, 2, 2, 3, 3])
