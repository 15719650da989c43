"""The computed tables of random programs, against a plain model."""

import random
from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest
from cli_inputs import perf_of_stacks, write_calls
from support.tool import report, run


def random_calls(generator):
    """Few names and short stacks, so that recursion and ties are common."""
    return [
        (generator.choices("abcde", [8, 4, 2, 1, 1], k=generator.randint(1, 7)), generator.randint(1, 9))
        for _ in range(generator.randint(1, 60))
    ]


def name_of(row):
    return row["module"] or row["name"]


def tree_of(entries, percent):
    """Rows of (depth, name, self, total), depth first, from entries of (path, self, total)."""
    whole = sum(total for _, _, total in entries)

    def below(prefix):
        depth = len(prefix)
        inside = [entry for entry in entries if entry[0][:depth] == prefix and len(entry[0]) > depth]
        totals = Counter()
        for path, _, total in inside:
            totals[path[depth]] += total
        for name in sorted(totals, key=lambda name: (-totals[name], name)):
            if totals[name] * 100 >= percent * whole:
                yield depth, name, sum(own(depth) for path, own, _ in inside if path[depth] == name), totals[name]
                yield from below([*prefix, name])

    return list(below([]))


def call_tree(calls, percent):
    def entry(stack, cost):
        return stack, lambda depth: cost * (depth == len(stack) - 1), cost

    return tree_of([entry(*call) for call in calls], percent)


def callers(calls, name, percent):
    def entry(stack, cost):
        above = [caller for caller, _ in groupby(stack[stack.index(name) :: -1])]
        return above, lambda depth: cost * (stack[-1] == name), cost

    return tree_of([entry(*call) for call in calls if name in call[0]], percent)


def hot_path(calls):
    least = sum(cost for _, cost in calls) // 20
    path = []
    for row in call_tree(calls, 0):
        if row[0] != len(path) or (path and row[3] < max(least, path[-1][2])):
            break
        path.append(row)
    return path


def rows_of(table):
    return [(row["depth"], name_of(row), row["self"], row["total"]) for row in table]


@pytest.mark.threaded
@pytest.mark.parametrize("form", ["perf", "otf2"])
@pytest.mark.parametrize("seed", range(15))
def test_costs_agree_with_the_model(form, seed):
    generator = random.Random(seed)
    calls = random_calls(generator)
    if form == "perf":
        Path("run").write_bytes(perf_of_stacks(calls))
    else:
        write_calls("run", calls[0::3], calls[1::3], calls[2::3])
    percent, callee = generator.choice([0, 1, 10]), generator.choice(calls[0][0])
    full_name = next(row["name"] for row in report("run")["profile"] if name_of(row) == callee)
    tables = report("run", "--tree", "--callers", full_name, "--depth", 9, "--min-percent", percent, "--threads", 3)

    names = {name for stack, _ in calls for name in stack}
    own = {name: sum(cost for stack, cost in calls if stack[-1] == name) for name in names}
    total = {name: sum(cost for stack, cost in calls if name in stack) for name in names}
    order = sorted(names, key=lambda name: (-own[name], -total[name], name))
    assert [(name_of(row), row["self"], row["total"]) for row in tables["profile"]] == [
        (name, own[name], total[name]) for name in order
    ]
    for row in tables["profile"]:
        name = name_of(row)
        counted = [stack[-1:] if form == "perf" else stack for stack, _ in calls]
        assert row["count"] == sum(stack.count(name) for stack in counted)
        assert row["total_count"] == sum(name in stack for stack, _ in calls)
    assert rows_of(tables["call_tree"]) == call_tree(calls, percent)
    assert rows_of(tables["callers"]) == callers(calls, callee, percent)
    assert rows_of(tables["hot_path"]) == hot_path(calls)


@pytest.mark.threaded
@pytest.mark.parametrize("line", ["report --tree --format json", "info", "table slices --format csv"])
def test_output_is_the_same_for_any_threads(line):
    generator = random.Random(1)
    write_calls("runs/otf2", *(random_calls(generator) for _ in range(12)))
    for index in range(10):
        Path(f"runs/perf{index}").write_bytes(perf_of_stacks(random_calls(generator)))
    outcomes = [run(*line.split(), "runs", "--threads", threads) for threads in (1, 2, 7)]
    assert outcomes[0].stdout
    assert len({(done.stdout, done.stderr) for done in outcomes}) == 1
