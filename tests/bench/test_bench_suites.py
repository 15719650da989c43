import json
import os
import sys

import pytest
from bench_rig import AWAIT_STUBBORN, STUBBORN, bench, stubborn_lives, suite
from support.tool import ROOT, run

SERVER = """
import os, socket, sys, time
port, mode = int(sys.argv[1]), sys.argv[2]
print("starting", file=sys.stderr, flush=True)
if mode == "unready":
    time.sleep(600)
listener = socket.create_server(("127.0.0.1", port))
replies = [b'"1.5"', b"2.5"]
while replies:
    with listener.accept()[0] as peer:
        request = peer.recv(65536)
        if request and mode == "dies":
            os._exit(7)
        if request and mode == "hangs":
            time.sleep(600)
        if request:
            open("requests", "ab").write(request + b"\\n")
            peer.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n" + replies.pop(0))
"""
START = f"{sys.executable} -S server.py {{port}}"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    return tmp_path


def test_the_example_gives_eight_configurations(tmp_path):
    _, runs = bench(tmp_path, "-f", ROOT / "examples" / "modelverse" / "suite.yaml", "--rounds", 1)
    lines = run("export", "perf-data-txt", tmp_path / "runs.jsonl").stdout.splitlines()
    assert sorted(lines) == sorted(f"fibonacci:{line['config']}:{line['values']['time']:.6f}" for line in runs)
    assert len(lines) == 8 and any(":baseline-jit,no-thunks:" in line for line in lines)


@pytest.mark.parametrize(
    ("mode", "server", "asking", "error"),
    [
        ("dies", "", "", "the server exited with code 7"),
        ("hangs", "", "timeout: 0.1", "timed out after 100 ms"),
        ("unready", "timeout: 0.1", "", "not ready after 100 ms"),
    ],
)
def test_a_bad_server_fails_only_its_cell(folder, mode, server, asking, error):
    text = f"""
        benchmarks:
          bad: {{server: {{command: '{START} {mode}', {server}}}, collect: {{path: /, {asking}}}}}
          good: {{command: 'true'}}"""
    _, runs = suite(folder, text, status=1)
    bad, good = sorted(runs, key=lambda line: line["benchmark"])
    assert error in bad["error"] and "values" not in bad and good["ok"]
    assert mode == "unready" or bad["stderr"] == "starting\n"


def test_all_values_are_collected_past_a_proxy_and_a_stubborn_child_dies(folder):
    text = f"""
        server: {json.dumps(f"{STUBBORN} {AWAIT_STUBBORN}; {START} fine")}
        variables: {{numbers: [1, a b]}}
        benchmarks: [{{name: all, collect: {{count: all, form: {{data: [{{numbers}}, 0]}}}}}}]"""
    _, (line,) = suite(folder, text, env={**os.environ, "http_proxy": "unsupported://127.0.0.1"})
    assert line["values"]["value"] == [1.5, 2.5] and not stubborn_lives(folder)
    assert b"data=%5B1%2C%22a%20b%22%2C0%5D" in (folder / "requests").read_bytes()


def test_output_is_checked(folder):
    text = f"""
        server: {START} fine
        collect: {{count: 2}}
        benchmarks: {{right: {{expect: [1.5, 2.50]}}, wrong: {{expect: [1.5, 3]}}}}"""
    _, runs = suite(folder, text, status=1)
    errors = {line["benchmark"]: line.get("error") for line in runs}
    assert errors == {"right": None, "wrong": "value 2 of the output is '2.5', where '3' was expected"}


def test_steps_are_skipped_retried_and_linked(folder):
    (folder / "lib").mkdir()
    for name in ("lib/a.src", "b.src", "b.done"):
        (folder / name).touch()
    text = """
        search-path: lib
        steps:
          - command: echo {stem} {unique} >>log; test -e tried || { touch tried; exit 2; }
            unless: test -e {stem}.done
            retry-on: 2
        link: echo {stems} >>log
        benchmarks: [{name: x, files: [a.src, b.src], command: "true"}]"""
    suite(folder, text)
    first, second, link = (line.split() for line in (folder / "log").read_text().splitlines())
    assert first[0] == second[0] == "a" and first[1] != second[1] and link == ["a", "b"]


@pytest.mark.parametrize("command", ["printf %s {v} >out", 'printf %s "{v}" >out', "sh -c \"printf %s '{v}' >out\""])
def test_values_never_reach_a_shell_as_code(folder, command):
    value = "a  b'\"; $(touch bad) `touch bad` *"
    suite(folder, json.dumps({"variables": {"v": value}, "benchmarks": {"x": {"command": command}}}))
    assert (folder / "out").read_text() == value and not (folder / "bad").exists()


@pytest.mark.parametrize(
    ("options", "cells"),
    [
        (["--filter", "jit"], {"a:jit", "b:jit"}),
        (["--filter", "b:*,*"], {"b:jit,x"}),
        (["--shard", "2/2"], {"b:jit", "b:jit,x"}),
        (["--shard", "2/4"], {"b:jit", "b:jit,x"}),
        (["--shard", "2/4", "--build", "p=.", "--build", "q=."], {"a:jit,x@p", "a:jit,x@q"}),
    ],
)
def test_cells_are_picked(folder, options, cells):
    _, runs = suite(folder, "command: 'true'\nbenchmarks: [a, b]\nconfigurations: [jit, 'jit,x']", *options)
    assert {f"{line['benchmark']}:{line['config']}" for line in runs} == cells


THREE_COSTS = "command: echo cost={config}\nmetrics: cost\nbenchmarks: [a]\nconfigurations: [10, 20, 19]"


def test_an_empty_shard_says_so_and_passes(folder):
    (folder / "suite.yaml").write_text(THREE_COSTS)
    arguments = ["bench", "-f", "suite.yaml", "--fail-on", "slower", "--save", "runs.jsonl", "--format", "json"]
    done = run(*arguments, "--shard", "2/2", cwd=folder)
    assert "shard 2/2 is empty" in done.stderr and json.loads(done.stdout) == {}
    assert not (folder / "runs.jsonl").exists()
    run(*arguments, "--shard", "1/2", cwd=folder, status=3)


@pytest.mark.parametrize("filters", [["--filter", "20"], ["--filter", "20", "--filter", "19"]])
def test_under_a_gate_a_filter_keeps_the_baseline(folder, filters):
    done, _ = suite(folder, THREE_COSTS, *filters, "--rounds", 10, "--fail-on", "slower", status=3)
    rows = [row for row in json.loads(done.stdout)["comparison"] if row["gated"]]
    assert [(row["baseline_config"], row["verdict"]) for row in rows] == [("10", "slower")] * (len(filters) // 2)


def test_cells_that_never_ran_have_no_verdict(folder):
    suite(folder, THREE_COSTS)
    path = folder / "runs.jsonl"
    path.write_text(path.read_text().splitlines()[0] + '\n{"end":true}\n')
    done = run("report", path, "--format", "json", "--fail-on", "slower", status=3)
    rows = [row for row in json.loads(done.stdout)["comparison"] if row["gated"]]
    assert [(row["config"], row["verdict"]) for row in rows] == [("20", None), ("19", None)]


def test_parts_of_a_suite_are_resumed_into_one_file(folder):
    for options in (["--shard", "1/3"], ["--filter", "b"], ["--shard", "3/3"], []):
        _, runs = suite(folder, "command: 'true'\nbenchmarks: [a, b, c]", "--resume", *options)
    assert [line["benchmark"] for line in runs] == ["a", "b", "c"]


def test_builds_are_compared_only_with_each_other(folder):
    for name, cost in (("main", 4), ("pr", 5)):
        (folder / name).mkdir()
        (folder / name / "cost").write_text(f"cost: {cost}")
    text = "command: cat cost\nmetrics: cost\nbenchmarks: [a]\nconfigurations: [x, y]"
    done, _ = suite(folder, text, "--build", "main=main", "--build", "pr=pr")
    rows = [row for row in json.loads(done.stdout)["comparison"] if row["gated"]]
    assert {(row["config"], row["baseline_config"], row["candidate"]) for row in rows} == {
        ("x@pr", "x@main", 5),
        ("y@pr", "y@main", 5),
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("comand: x", "unknown key 'comand' in benchmarks; did you mean 'command'?"),
        ("command: run {confg}", "did you mean {config}?"),
        ("command: run {port}", "{port} has no value here"),
        ("timeout: soon", "'timeout' takes a time"),
        ("name: b", "'name' is given twice"),
        ("command: a: b", "not valid YAML"),
        ("expect: " + "[" * 99, "32 levels"),
    ],
)
def test_a_mistake_gets_its_line_before_anything_runs(folder, line, message):
    (folder / "suite.yaml").write_text(f"setup: touch ran\nbenchmarks:\n  - name: a\n    {line}\n")
    done = run("bench", "-f", folder / "suite.yaml", status=2)
    assert "line 4" in done.stderr and message in done.stderr and not (folder / "ran").exists()


WEB_SERVER = """
import http.server, json, sys

class Handler(http.server.BaseHTTPRequestHandler):
    refusals = 2

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        with open("requests", "a") as log:
            print(json.dumps([self.command, self.path, self.headers["Content-Type"], body]), file=log)
        refuses = self.path == "/health" and Handler.refusals > 0
        Handler.refusals -= refuses
        self.send_response(503 if refuses else 200)
        self.end_headers()
        self.wfile.write(b'{"seconds": 9, "stats": {"seconds": "1.25", "calls": [1]}, "took": "2 min",')
        self.wfile.write(b'"value": 500, "unit": "ms"}')

    do_GET = do_POST = do_PUT = answer

http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def ask(folder, text, ready="", **options):
    """The run of a suite with a web server, and the requests that it got."""
    (folder / "server.py").write_text(WEB_SERVER)
    _, (line,) = suite(folder, f"server: {{command: '{START}', {ready}}}\nbenchmarks: [a]\n{text}", **options)
    return line, [json.loads(request) for request in (folder / "requests").read_text().splitlines()]


@pytest.mark.parametrize(("ready", "method"), [("/health", "GET"), ("{path: /health, method: PUT}", "PUT")])
def test_nothing_is_sent_until_the_server_says_that_it_is_ready(folder, ready, method):
    line, requests = ask(folder, "send: [{path: /work}]", f"ready: {ready}")
    assert line["ok"] and [request[:2] for request in requests] == [*[[method, "/health"]] * 3, ["GET", "/work"]]


def test_a_json_body_keeps_types_and_quotes_text(folder):
    text = """
variables: {limit: 100, words: [fast, 'a "b"'], name: 'é\\'}
send:
  - {path: /query, json: {limit: '{limit}', words: [first, '{words}'], text: 'to {name}', code: '007', on: true, no: ~}}
  - {path: /typed, json: [1.5], method: PUT, headers: {content-type: application/x-mine}}"""
    _, (query, typed) = ask(folder, text)
    assert query[:3] == ["POST", "/query", "application/json"]
    assert json.loads(query[3]) == {
        "limit": 100,
        "words": ["first", "fast", 'a "b"'],
        "text": "to é\\",
        "code": "007",
        "on": True,
        "no": None,
    }
    assert typed == ["PUT", "/typed", "application/x-mine", "[1.5]"]


@pytest.mark.parametrize(("field", "value"), [("seconds", 9), ("stats.seconds", 1.25)])
def test_a_field_of_the_reply_is_measured(folder, field, value):
    line, _ = ask(folder, f"collect: {{field: {field}, name: time}}")
    assert line["values"]["time"] in (value, [value])


@pytest.mark.parametrize(("field", "value"), [("took", 120), ("value", 0.5), ("seconds", 9)])
def test_a_unit_in_a_reply_is_converted(folder, field, value):
    line, _ = ask(folder, f"collect: {{field: {field}, name: time, unit: s}}")
    assert line["values"]["time"] == value


@pytest.mark.parametrize("field", ["stats.second", "stats.calls"])
def test_a_field_that_holds_no_number_fails_the_run(folder, field):
    line, _ = ask(folder, f"collect: {{field: {field}}}", status=1)
    assert "values" not in line and (field in line["error"] or "not a number" in line["error"])


def test_a_suite_has_its_own_max_time(folder):
    (folder / "suite.yaml").write_text("command: 'true'\nbenchmarks: [a]\nrounds: 3\nmax-time: 0.000001")
    assert len(bench(folder, "-f", "suite.yaml")[1]) == 1
