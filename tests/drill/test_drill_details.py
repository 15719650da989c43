"""--callees, --by, and the naming of functions."""

import gzip
import random
import re
import shlex
from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest
from cli.cli_inputs import perf_bytes
from drill_inputs import random_stacks, write_folded, write_processes, write_regions
from support.tool import report, run


@pytest.mark.parametrize("seed", range(5))
def test_callees_follow_the_model(seed):
    stacks, expected = random_stacks(random.Random(seed), 200), Counter()
    for stack, weight in stacks:
        stack = tuple(name for name, _ in groupby(stack))
        below = stack[stack.index("parse") :] if "parse" in stack else ()
        expected.update({below[:end]: weight for end in range(1, min(len(below), 4) + 1)})
    path, got = (), {}
    for row in report(write_folded(stacks), "--callees", "parse", "--min-percent", 0)["callees"]:
        path = (*path[: row["depth"]], row["name"])
        got[path] = row["total"]
    assert got == expected


def test_callees_of_regions_take_the_place_of_the_lists():
    anchor, moments, _ = write_regions(random.Random(0), 200)
    assert report(anchor, "--callees", "solve")["callees"][0]["total"] == sum("solve" in stack for stack in moments)
    text = run(anchor, "--callees", "solve", "--depth", 1).stdout
    assert "callees" in text and "call tree" not in text and "hottest path" not in text


NAMES = [("main;ns::read(int)", 4), ("main;ns::read(Writer)", 3), ("main;ns::read_all()", 2), ("main;Writer::put()", 1)]


@pytest.mark.parametrize(
    ("part", "names"),
    [
        ("ns::read(int)", ["ns::read(int)"]),
        ("ns::read", ["ns::read(int)", "ns::read(Writer)"]),
        ("_all", ["ns::read_all()"]),
        ("Writer", ["Writer::put()"]),
        ("(int", ["ns::read(int)"]),
    ],
)
def test_a_part_of_a_name_is_enough(part, names):
    rows = report(write_folded(NAMES), "--callers", part)["callers"]
    assert [row["name"] for row in rows if not row["depth"]] == names


@pytest.mark.parametrize("sources", [1, 2])
def test_a_part_that_fits_several_functions_is_refused(sources):
    paths = [write_folded(NAMES, f"{number}.folded") for number in range(sources)]
    assert "'ns::read', 'ns::read_all'?" in run(*paths, "--callees", "read", status=2).stderr


def test_a_name_that_the_filter_drops_does_not_stand_for_a_longer_one():
    path = write_folded([("main;solve", 1), ("main;solve_all", 1)])
    assert "has any cost" in run(path, "--ignore", "^solve$", "--callers", "solve", status=2).stderr


def breakdown(*arguments):
    return [(row["name"], row["count"], row["self"], row["total"]) for row in report(*arguments)["breakdown"]]


def test_by_module_process_and_thread():
    path = write_processes([("cc", ["lib", "app", "lib"], 5), ("cc", ["app"], 2), ("ld", ["lib", "app"], 4)])
    assert breakdown(path, "--by", "module") == [("app", 2, 6, 11), ("lib", 1, 5, 9)]
    assert breakdown(path, "--by", "process") == [("cc", 2, 7, 7), ("ld", 1, 4, 4)]
    assert [row[2] for row in breakdown(path, "--by", "thread")] == [5, 4, 2]
    assert breakdown(path, "--by", "file") == [(None, 3, 11, 11)]
    assert re.search(r"54\.5% +100\.0% .* app\n", run(path, "--by", "module").stdout)


def test_regions_add_up_by_thread_but_not_by_module():
    anchor, moments, calls = write_regions(random.Random(0), 50)
    assert [row[1:3] for row in breakdown(anchor, "--by", "thread")] == [(len(calls), sum(map(bool, moments)))]
    assert "by process or thread" in run(anchor, "--by", "module", status=2).stderr


def test_by_label():
    recording = write_processes([('a"b', ["app"], 5), ("c", ["app"], 2), ('a"b', ["app"], 4)])
    run("export", "pprof", recording, "-o", "in.pb.gz")
    Path("in.pb").write_bytes(gzip.decompress(Path("in.pb.gz").read_bytes()).replace(b"\x06thread", b"\x06tenant"))
    assert [(row[0], row[2]) for row in breakdown("in.pb", "--by", "tenant")] == [('a"b', 9), ("c", 2)]
    assert "or a label: tenant" in run("in.pb", "--by", "tenan", status=2).stderr


def test_a_function_of_another_metric_is_pointed_to():
    Path("two").write_bytes(perf_bytes(2, events=2))
    assert "Add --event page-faults." in run("two", "--callers", "program+0x1").stdout


def test_an_unknown_key_is_refused():
    assert "have no labels" in run(write_folded(NAMES), "--by", "modul", status=2).stderr


def test_csv_holds_the_table_that_was_asked_for():
    path = write_folded(NAMES)
    run(path, "--by", "thread", "-o", "out.csv")
    assert Path("out.csv").read_text().startswith("source,metric,unit,by,name,")
    assert "one table" in run(path, "--by", "thread", "--callees", "main", "--format", "csv", status=2).stderr


RECURSIVE = [("main;fib;fib;fib;fib;fib;fib;mix", 70), ("main;fib;fib;fib;fib;fib", 20), ("main;fib", 10)]


def test_a_function_that_calls_itself_takes_one_level():
    def rows(option, name):
        found = report(write_folded(RECURSIVE), f"--{option}", name)[option]
        return [(row["depth"], row["name"], row["self"], row["total"]) for row in found]

    assert rows("callees", "fib") == [(0, "fib", 30, 100), (1, "mix", 70, 70)]
    assert rows("callees", "main") == [(0, "main", 0, 100), (1, "fib", 30, 100), (2, "mix", 70, 70)]
    assert rows("callers", "mix") == [(0, "mix", 70, 70), (1, "fib", 70, 70), (2, "main", 70, 70)]
    assert "main → 6× fib → mix (70.0%)" in run(write_folded(RECURSIVE)).stdout


def test_a_function_that_the_filter_took_out_is_blamed_on_it():
    path = write_folded(RECURSIVE)
    assert "try without --hide" in run(path, "--hide", "mix", "--callers", "mix", status=2).stderr
    assert "filter" not in run(path, "--callers", "max", status=2).stderr


@pytest.mark.parametrize("option", ["--focus", "--ignore", "--hide", "--track", "--callers", "--callees", "--by"])
def test_a_second_value_does_not_silently_replace_the_first(option):
    message = run(write_folded(RECURSIVE), option, "fib", option, "mix", status=2).stderr
    assert f"{option} is given twice" in message
    assert (f"{option} 'fib|mix'" in message) == (option in ("--focus", "--ignore", "--hide"))


@pytest.mark.parametrize("name", ["fib(int)", "main.(*Store).Add", "Sum[go.shape.int]", "!$omp for", "f(&'a str)"])
def test_a_pasted_name_gets_the_expression_that_matches_it(name):
    path = write_folded([(("main", name), 3), ("main;other", 4)])
    message = run(path, "--focus", name, status=2 if "*" in name else 0).stderr
    advice = re.search(r"(?:write|that is) (--focus '.*')", message)[1]
    assert report(path, *shlex.split(advice))["summary"][0]["total"] == 3
