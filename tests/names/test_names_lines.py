"""`report --lines`."""

import random
from collections import defaultdict
from pathlib import Path

import pytest
from names_programs import CHAINS, build_app, record_marks
from support.perf_data import Recording
from support.tool import needs, report, run

pytestmark = needs("gcc")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build_app(tmp_path_factory.mktemp("app"))


def record(app, folder, samples):
    """Each sample is a weight and a list of marks, the innermost first."""
    recording = Recording()
    app.map_into(recording)
    for time, (weight, (leaf, *callers)) in enumerate(samples, 1):
        recording.sample(app.address(leaf), time, period=weight, callers=[app.address(mark) + 1 for mark in callers])
    return recording.write(folder)


def lines(path, function, *options):
    rows = report(path, "--lines", function, *options)["lines"]
    assert [row["total"] for row in rows] == sorted((row["total"] for row in rows), reverse=True)
    return {
        (row["file"] and Path(row["file"]).name, row["line"]): [row["count"], row["self"], row["total"]] for row in rows
    }


def model(samples, function, inlined):
    costs = defaultdict(lambda: [0, 0, 0])
    for weight, marks in samples:
        places = [place for mark in marks for place in (CHAINS[mark] if inlined else CHAINS[mark][-1:])]
        if places[0][0] == function:
            costs[places[0][1:]][0] += 1
            costs[places[0][1:]][1] += weight
        for line in {place[1:] for place in places if place[0] == function}:
            costs[line][2] += weight
    return costs


@pytest.mark.parametrize(
    ("function", "inlined"), [("outer", True), ("middle", True), ("innermost", True), ("outer", False)]
)
def test_figures_equal_a_models(app, tmp_path, function, inlined):
    choices = random.Random(1)
    samples = [(choices.randint(1, 999), choices.choices(list(CHAINS), k=choices.randint(1, 6))) for _ in range(300)]
    options = [] if inlined else ["--no-inline"]
    assert lines(record(app, tmp_path, samples), function, *options) == model(samples, function, inlined)


def test_recursion_counts_once_for_each_line(app, tmp_path):
    path = record(app, tmp_path, [(7, ["in_outer", "after_middle", "after_middle", "in_outer"])])
    assert lines(path, "outer") == {("app.c", 9): [1, 7, 7], ("app.c", 11): [0, 0, 7]}


def test_top_keeps_the_hottest(app, tmp_path):
    path = record(app, tmp_path, [(1, ["in_outer"]), (5, ["after_middle"])])
    assert lines(path, "outer", "--top", "1") == {("app.c", 11): [1, 5, 5]}


def test_a_function_without_lines(tmp_path):
    path = record_marks(build_app(tmp_path, "-g0"), tmp_path)
    assert lines(path, "outer") == {(None, None): [4, 4000, 4000]}


def test_text_names_the_file_and_line(app, tmp_path):
    assert "inner.h:5" in run("report", record_marks(app, tmp_path), "--lines", "innermost").stdout


def test_an_unknown_function(app, tmp_path):
    done = run("report", record_marks(app, tmp_path), "--lines", "absent", status=None)
    assert done.returncode != 0
    assert "'absent'" in done.stderr
