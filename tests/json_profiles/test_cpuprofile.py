"""V8's .cpuprofile and .heapprofile."""

import json
import os
import random
import subprocess
from collections import Counter

import pytest
from support.json_profiles import v8_node, v8_profile
from support.stack_rows import samples_with_stacks
from support.tool import needs, report, run, table

MS = 10**6
TREE = [v8_node(1, "(root)", [2, 4], url=""), v8_node(2, "main", [3]), v8_node(3, "work"), v8_node(4, "(idle)", url="")]


def written(folder, profile, encoding="utf-8", **options):
    (folder / "in").write_text(profile if isinstance(profile, str) else json.dumps(profile, **options), encoding)
    return folder / "in"


def costs(path, *options):
    return {(row["metric"], row["name"]): (row["self"], row["total"]) for row in table("profile", path, *options)}


@pytest.mark.parametrize("seed", range(6))
def test_any_tree_in_any_spelling_gives_every_sample_its_stack_and_the_time_to_the_next(tmp_path, seed):
    chance = random.Random(seed)
    ids = chance.sample(range(1, 10**6), 400)
    nodes, paths = {ids[0]: v8_node(ids[0], "(root)")}, {ids[0]: ()}
    for count, id in enumerate(ids[1:], 1):
        parent, name = chance.choice(ids[:count]), chance.choice(["a", "größe", 'q"\\', "🧵", "long" * 100])
        nodes[id], paths[id] = v8_node(id, name), (*paths[parent], name)
        if seed % 2:
            nodes[id]["parent"] = parent
        else:
            nodes[parent]["children"].append(id)
    times = sorted(chance.sample(range(10**7), 3000))
    samples = [(time, chance.choice(ids[1:])) for time in times]
    expected = [
        (time * 1000, (end - time) * 1000, paths[id])
        for (time, id), end in zip(samples, [*times[1:], 10**7], strict=True)
    ]
    for at in range(0, len(samples) - 3, 50):  # V8 writes some late.
        samples[at], samples[at + 3] = samples[at + 3], samples[at]
    deltas = [time - before for (time, _), (before, _) in zip(samples, [(0, 0), *samples], strict=False)]
    profile = v8_profile(chance.sample(list(nodes.values()), len(nodes)), [id for _, id in samples], deltas, start=0)
    spelling = {"indent": seed % 3 or None, "sort_keys": seed > 2, "ensure_ascii": seed < 4}
    path = written(tmp_path, profile | {"endTime": 10**7}, "utf-16" if seed == 5 else "utf-8", **spelling)
    assert expected == [
        (row["time"], row["weight"], tuple(frame["function"] for frame in row["frames"]))
        for row in samples_with_stacks(path)
    ]


def test_idle_time_is_a_metric_of_its_own(tmp_path):
    assert costs(written(tmp_path, v8_profile(TREE, [3, 4, 2], [9000, 2000, 50000]))) == {
        ("busy-time", "work"): (2 * MS, 2 * MS),
        ("busy-time", "main"): (MS, 3 * MS),
        ("idle-time", "(idle)"): (50 * MS, 50 * MS),
    }


def test_functions_without_names_differ_by_place_and_dependencies_keep_their_package(tmp_path):
    nodes = [
        v8_node(1, "", [2], "file:///srv/my%20app/main.js", line=0),
        v8_node(2, "", [3], "https://example.org/js/bundle.js?v=1/2", line=9),
        v8_node(3, "parse", [4], "/srv/node_modules/a/node_modules/yaml/index.js"),
        v8_node(4, "read", [5], "node:internal/fs/utils"),
        {"id": 5, "callFrame": {"functionName": "from", "scriptId": "0", "url": ""}},
    ]
    frames = table("frames", written(tmp_path, v8_profile(nodes, [4], [1])))
    assert [(row["function"], row["module"]) for row in frames] == [
        ("(anonymous main.js:1:2)", "main.js"),
        ("(anonymous bundle.js:10:2)", "bundle.js"),
        ("parse", "yaml/index.js"),
        ("read", "node:internal/fs/utils"),
        ("from", "[builtin]"),
    ]
    assert frames[0]["file"] == "/srv/my app/main.js"


def test_lines_have_the_samples_that_the_file_counts_for_them(tmp_path):
    ticks = {12: 61, 14: 27, 10: 12}
    node = v8_node(1, "work", positionTicks=[{"line": line, "ticks": count} for line, count in ticks.items()])
    rows = report(written(tmp_path, v8_profile([node], [1] * 100, [1000] * 100)), "--lines", "work")["lines"]
    assert {row["line"]: row["count"] for row in rows} == ticks


def test_the_old_nested_form_may_be_deeper_than_other_json(tmp_path):
    opened = "".join(f'{{"functionName":"f{n}","url":"a.js","children":[' for n in range(500))
    closed = "".join(f'],"id":{n}}}' for n in reversed(range(500)))
    text = f'{{"head":{opened}{closed},"startTime":1,"samples":[499,0,0],"timestamps":[1000,3000,4000]}}'
    found = costs(written(tmp_path, text))
    assert (found["busy-time", "f0"], found["busy-time", "f499"]) == ((MS, 3 * MS), (2 * MS, 2 * MS))


def test_without_samples_the_hits_are_counted(tmp_path):
    nodes = [node | {"hitCount": hits} for node, hits in zip(TREE, [0, 2, 5, 90], strict=True)]
    assert costs(written(tmp_path, {"nodes": nodes})) == {("samples", "main"): (2, 7), ("samples", "work"): (5, 5)}


@pytest.mark.parametrize(
    ("change", "at", "cause"),
    [
        ({"samples": [3, 88]}, "88", "no node has that id"),
        ({"samples": [3, 2.5]}, "2.5", "not a whole number"),
        ({"samples": [3]}, "7]", "more times than samples"),
        ({"timeDeltas": [6]}, "[6]", "fewer times than samples"),
        ({"timeDeltas": [6, 1e18]}, "1e+18", "past the limit"),
        ({"timeDeltas": [6, None]}, "null", "not a number"),
        ({"nodes": [v8_node(2, "a", [77])]}, "77", "no node has the id 77"),
        ({"nodes": [v8_node(2, "a", [3]), v8_node(3, "b", [2])]}, '{"id": 2', "among its own callers"),
        ({"nodes": [*TREE, v8_node(5, "a", [3, 4])]}, "3, 4]", "second parent"),
        ({"nodes": [*TREE, v8_node(3, "again")]}, '3, "callFrame": {"functionName": "again', "a second node"),
    ],
)
def test_a_fault_is_refused_with_its_place(tmp_path, change, at, cause):
    path = written(tmp_path, v8_profile(TREE, [3, 2], [6, 7]) | change)
    said = run("report", path, status=1).stderr
    assert f"{path}: byte {path.read_text().index(at)}: " in said and cause in said


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    text = json.dumps(v8_profile(TREE, [3, 2], [600, 700]))
    for size in [*range(40, len(text), 17), len(text) - 1]:
        assert f"byte {size}: the file ends" in run("report", written(tmp_path, text[:size]), status=1).stderr
    assert "more follows" in run("report", written(tmp_path, text + text), status=1).stderr


@needs("node")
def test_nodes_own_profiles(tmp_path):
    program = "function fill() { return Array.from({length: 200000}, (_, i) => ({i})); } globalThis.kept = fill();"
    options = ["--cpu-prof", "--cpu-prof-name=cpu", "--heap-prof", "--heap-prof-name=heap", "--heap-prof-interval=1024"]
    subprocess.run(["node", *options, "-e", program], cwd=tmp_path, check=True, timeout=300)
    cpu = json.loads((tmp_path / "cpu").read_text())
    names = {node["id"]: node["callFrame"]["functionName"].replace("(root)", "[no stack]") for node in cpu["nodes"]}
    leaves = Counter(row["frames"][-1]["function"] for row in samples_with_stacks(tmp_path / "cpu"))
    named = Counter({name: count for name, count in leaves.items() if not name.startswith("(anonymous")})
    assert leaves.total() == len(cpu["samples"]) and named == Counter(filter(None, map(names.get, cpu["samples"])))

    def size(node):
        return node["selfSize"] + sum(map(size, node["children"]))

    (summary,) = report(tmp_path / "heap")["summary"]
    assert (summary["unit"], summary["total"]) == ("bytes", size(json.loads((tmp_path / "heap").read_text())["head"]))


@pytest.mark.parametrize("place", ["", "missing"], ids=["spooled", "nowhere-to-write"])
def test_more_samples_than_are_kept_in_memory(tmp_path, place):
    path = written(tmp_path, v8_profile(TREE, [3, 3, 2] * 200_000, [0] + [1000] * 599_999))
    tables = report(path, "--from", "3s", env=os.environ | {"TMPDIR": str(tmp_path / place)})
    assert {row["name"]: row["self"] for row in tables["profile"]} == {"work": 398_000 * MS, "main": 199_000 * MS}
