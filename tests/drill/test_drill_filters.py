"""--focus, --ignore and --hide, against a plain model and against pprof."""

import json
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from drill_inputs import (
    build_program,
    by_name,
    costs,
    kept,
    kept_stack,
    random_filters,
    random_stacks,
    words,
    write_folded,
    write_perf,
    write_regions,
)
from support import mixed
from support.otf2_archive import Archive
from support.tool import needs, report, run, table

GO = shutil.which("go", path="/usr/bin") or "go"
SMALL = [("main;parse;alloc", 30), ("main;solve;alloc", 10), ("main;solve", 60)]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_program(tmp_path_factory.mktemp("program"))


def exported(*arguments):
    weights = Counter()
    for line in run("export", "folded", *arguments).stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        weights[tuple(stack.removeprefix("program;").split(";"))] += int(weight)
    return dict(weights)


def from_tables(*arguments):
    names = {row["frame"]: row["function"] for row in table("frames", *arguments)}
    stacks = {None: ()}
    for row in table("stacks", *arguments):
        stacks[row["stack"]] = (*stacks[row["parent"]], names[row["frame"]])
    weights = Counter()
    for row in table("samples", *arguments):
        weights[stacks[row["stack"]]] += row["weight"]
    return dict(weights)


@pytest.mark.parametrize("kind", ["perf", "folded"])
@pytest.mark.parametrize("seed", range(12))
def test_samples_follow_the_model(program, kind, seed):
    rng = random.Random(seed)
    stacks, filters = random_stacks(rng, 3000 if seed == 0 else 80), random_filters(rng)
    arguments = [write_perf(program, stacks) if kind == "perf" else write_folded(stacks), *words(filters)]
    if kind == "perf" and seed % 2:
        stacks, arguments = stacks[20:60], [*arguments, "--from", "20ns", "--to", "60ns"]
    expected, tables = kept(stacks, **filters), report(*arguments)
    assert by_name(tables["profile"]) == costs(expected)
    wholes = [(sum(expected.values()), sum(weight for _, weight in stacks))] if expected else []
    assert [(row["total"], row["whole"]) for row in tables["summary"]] == wholes
    assert from_tables(*arguments) == expected
    assert not expected or exported(*arguments) == expected


@pytest.mark.parametrize("seed", range(30))
def test_regions_follow_the_model(seed):
    rng = random.Random(seed)
    anchor, moments, calls = write_regions(rng, 200)
    filters, start, end = random_filters(rng), 0, len(moments) + 1
    arguments = [anchor, *words(filters)]
    if seed % 2:
        start, end = sorted(rng.sample(range(1, len(moments)), 2))
        arguments += ["--from", f"{start}ns", "--to", f"{end}ns"]
    expected = [kept_stack(stack, **filters) if start <= time < end else () for time, stack in enumerate(moments)]
    rows = table("profile", *arguments)
    assert by_name(rows) == costs(Counter(filter(None, expected)))

    drawn = [() for _ in moments]
    for row in sorted(table("slices", *arguments), key=lambda row: row["depth"]):
        for time in range(row["start"], row["start"] + row["duration"]):
            assert len(drawn[time]) == row["depth"]
            drawn[time] += (row["name"],)
    assert drawn == expected
    if "focus" not in filters and not seed % 2:
        shown = [stack[-1] for _, stack in calls if kept_stack(stack, **filters)[-1:] == stack[-1:]]
        assert {row["name"]: row["count"] for row in rows} == Counter(shown)
    if any(expected) and not seed % 3:
        assert exported(*arguments) == Counter(filter(None, expected))


@needs(GO)
def test_the_figures_are_those_of_pprof():
    rng = random.Random(1)
    path = write_folded(random_stacks(rng, 200))
    run("export", "pprof", path, "-o", "all.pb.gz")
    for filters in (random_filters(rng) for _ in range(6)):
        options = [f"-{name}={pattern}" for name, pattern in filters.items()]
        command = [GO, "tool", "pprof", "-top", "-nodefraction=0", *options, "all.pb.gz"]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*)$", text, re.MULTILINE)
        theirs = {name: (int(own), int(total)) for own, total, name in rows}
        assert by_name(table("profile", path, *words(filters))) == theirs


def test_shares_stay_of_the_whole():
    text = run(write_folded(SMALL), "--focus", "alloc", "--hide", "alloc").stdout
    assert "The filter keeps 40.0% of 100." in text
    assert re.search(r"30\.0% +30\.0% +parse", text) and re.search(r"10\.0% +10\.0% +solve", text)


def test_a_cut_stack_stays_cut_when_its_root_is_hidden(program):
    path = write_perf(program, [(("step",) * 126 + ("copy",), 5)])
    assert exported(path, "--hide", "step") == {("[truncated]", "copy"): 5}


def test_code_without_a_symbol_matches_only_by_its_address(program):
    path = write_perf(program, [(("main", "copy"), 5)])
    program.path.rename("away")
    try:
        assert table("profile", path, "--focus", "program") == []
        assert len(table("profile", path, "--focus", r"program\+0x")) == 2
    finally:
        Path("away").rename(program.path)


def test_a_region_matches_by_the_name_that_the_page_shows():
    archive = Archive(Path("run"))
    archive.location().call(0, 7, "_ZN3geo4areaEv")
    assert [row["self"] for row in table("profile", archive.write(), "--focus", "^geo::area")] == [7]


def test_compare_sees_only_what_is_kept():
    before, after = write_folded(SMALL, "a.folded"), write_folded([*SMALL, ("main;parse", 7), ("main;solve", 5)])
    causes = json.loads(run("compare", before, after, "--focus", "parse", "--format", "json").stdout)["causes"]
    assert {row["name"]: row["difference"] for row in causes if row["difference"]} == {"parse": 7}


def test_analyses_of_whole_runs_are_left_out_or_refused():
    anchor = mixed.mpi_trace(Path("run"))
    assert "efficiency" in report(anchor)
    assert "efficiency" not in report(anchor, "--ignore", "copy")
    assert "needs all stacks" in run("table", "efficiency", anchor, "--ignore", "copy", status=2).stderr
    run("export", "perfetto", anchor, "--hide", "MPI", "-o", "out.pftrace")
    assert b"MPI_Send" not in Path("out.pftrace").read_bytes()
    assert "do not apply" in run("export", "otf2", anchor, "--hide", "copy", "-o", "out", status=2).stderr
    assert "do not apply" in run("scale", anchor, "--focus", "copy", status=2).stderr


def test_a_source_without_stacks_is_refused():
    Path("go.txt").write_text("BenchmarkA-2 100 5 ns/op\n")
    assert "no stacks or regions" in run("go.txt", "--focus", "a", status=2).stderr


@pytest.mark.parametrize(
    ("pattern", "position"),
    [("ab|c(d", 5), ("(a)(b(c)", 4), ("ab[cd", 3), ("é(a|[z-a])", 5), (r"a\\\d", 4), ("a\\", 2)],
)
def test_a_bad_expression_is_refused_with_its_position(pattern, position):
    assert f"character {position}: " in run(write_folded(SMALL), "--ignore", pattern, status=2).stderr


def test_a_filter_that_misses_says_so():
    path = write_folded(SMALL)
    assert "keeps nothing (--focus 'none')" in run("table", "samples", path, "--focus", "none").stderr
    assert "No samples or regions pass the filter" in run(path, "--focus", "parse", "--ignore", "alloc").stdout
    assert "matches a filter (--hide 'none')" in run(path, "--focus", "parse", "--hide", "none").stderr
    assert run(path, "--focus", "parse", "--hide", "alloc").stderr == ""


@pytest.mark.parametrize(
    ("expression", "name", "matches"),
    [
        ("^std::", "void std::sort<int*>(int*, int*)", True),
        ("^std::", "bool std::operator< <char>(text const&, text const&)", True),
        ("^std::", "solve(std::string const&)", False),
        ("^solve$", "solve(int) const", True),
        ("^solve$", "solve_all(int)", False),
        (r"^java\.", "int java.lang.String.compareTo(java.lang.Object)", True),
        (r"^java\.", "int app.Index.add(java.lang.Object)", False),
    ],
)
def test_the_ends_of_a_name_are_also_those_without_its_signature(expression, name, matches):
    rows = table("profile", write_folded([(("main", name), 3), ("main;other", 4)]), "--hide", expression)
    assert any(row["name"] == name and row["total"] for row in rows) != matches
