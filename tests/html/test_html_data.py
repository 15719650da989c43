"""The data that a page embeds, which needs no browser."""

import re
from collections import Counter
from itertools import pairwise

import html_inputs as inputs
import pytest
from html_inputs import HOSTILE, HOSTILE_SHOWN, MS, cards, embedded
from support.otf2_archive import Archive
from support.tool import run


def records(flat, size):
    return [flat[at : at + size] for at in range(0, len(flat), size)]


def options(block):
    return {choice["menu"]: choice.get("option") for choice in block["choices"]}


def totals_by_path(data, graph):
    paths, totals = [()], {}
    for parent, name, _, total, _ in records(graph["items"][0][3], 5)[1:]:
        paths.append((*paths[parent], data["names"][name]))
        totals[paths[-1]] = total
    return totals


def texts(table):
    return [[cell if isinstance(cell, str) else cell[0] for cell in cells] for _, *cells in table["rows"]]


def model_totals(samples, step):
    totals = Counter()
    for _, period, stack in samples:
        for length in range(1, len(stack) + 1):
            totals[tuple(stack[::step][:length])] += period
    return totals


@pytest.mark.parametrize("seed", range(3))
def test_flame_graphs_and_calls_equal_a_model(tmp_path, seed):
    samples = inputs.random_samples(seed)
    data, _ = embedded("report", *inputs.recording(tmp_path, samples))
    assert len(cards(data, "flame")) == 6
    for graph in cards(data, "flame"):
        thread, step = options(graph)["Thread"], -1 if options(graph)["Inverted"] else 1
        own = [sample for sample in samples if thread == "All" or sample[0] == thread.startswith("worker")]
        assert totals_by_path(data, graph) == model_totals(own, step)
    calls = Counter()
    for _, period, stack in samples:
        calls.update(dict.fromkeys(pairwise(stack), period))
    names, (functions,) = data["names"], cards(data, "functions")
    assert {(names[a], names[b]): total for a, _, b, _, total in records(functions["items"][1][3], 5)} == calls


def test_a_large_tree_loses_its_lightest_boxes_and_says_so(tmp_path):
    samples = inputs.random_samples(1, count=3000, depth=30, functions=20)
    data, _ = embedded("report", *inputs.recording(tmp_path, samples))
    for graph, step in zip(cards(data, "flame"), (1, -1), strict=False):
        shown, model = totals_by_path(data, graph), model_totals(samples, step)
        assert shown.items() < model.items()
        assert max(model[path] for path in model.keys() - shown.keys()) <= min(shown.values())
        assert "are left out" in data["blocks"][data["blocks"].index(graph) + 1]["text"]


def test_a_cut_list_keeps_what_another_ranking_names(tmp_path):
    """`main` has no cost of its own, so it is last by that, and first by total."""
    samples = [(0, MS, ["main", f"leaf{number}"]) for number in range(4100)]
    (functions,) = cards(embedded("report", *inputs.recording(tmp_path, samples))[0], "functions")
    assert (len(functions["rows"]), functions["dropped"], functions["rows"][-1][0]) == (4001, 100, "main")


@pytest.mark.parametrize(
    "make", [inputs.profile, inputs.late_sender, inputs.darshan, inputs.overheads, inputs.schedule, inputs.results]
)
def test_html_has_the_percentages_and_findings_of_the_text(tmp_path, make):
    arguments = make(tmp_path)
    data, _ = embedded("report", *arguments)
    text = " ".join(run("report", *arguments).stdout.split())
    words = [block.get("text", "") + "".join(part for part, *_ in block.get("parts", [])) for block in data["blocks"]]
    words += [cell for block in data["blocks"] if block["kind"] == "table" for row in texts(block) for cell in row]
    percent = re.compile(r"[\d.]+%(?! of that)")
    assert set(percent.findall(text)) <= set(percent.findall(" ".join(words)))
    findings = [block["text"] for block in data["blocks"] if block["kind"] == "finding" and not block.get("extra")]
    assert len(findings) == len(re.findall(r"^(?:warning|note)  ", run("report", *arguments).stdout, re.M))
    places = [text.index(" ".join(finding.split())) for finding in findings]
    assert places == sorted(places)


def test_every_form_names_its_filters(tmp_path):
    arguments = [*inputs.profile(tmp_path), "--from", "1.25ms", "--to", "2s", "--track", "app*"]
    said = "Filtered by --from 1.25ms --to 2s --track app*"
    assert embedded("report", *arguments)[0]["filters"] == said
    assert said in run("report", *arguments).stdout
    assert said.replace("*", "\\*") in run("report", *arguments, "--format", "markdown").stdout
    assert "Filtered" not in run("report", *arguments[:3]).stdout


def test_the_title_has_the_inputs_as_they_were_named(tmp_path):
    first, second = (inputs.profile(tmp_path / name)[0] for name in ("before", "after"))
    assert embedded("report", first, second)[0]["title"] == f"{first}, {second}"


@pytest.mark.threaded
def test_merging_a_time_line_keeps_all_calls_and_time_for_any_threads(tmp_path):
    archive = Archive(tmp_path)
    for rank in range(300):
        location = archive.location(rank, process=rank).enter(0, "main")
        for call in range(3000 if rank < 2 else 1):
            location.call(10 * call, 10 * call + 7, "step")
        location.leave(MS - rank, "main")
    path = archive.write()
    data, text = embedded("report", path, "--threads", 4)
    assert text == embedded("report", path, "--threads", 1)[1]
    (timeline,) = cards(data, "timeline")
    assert len(timeline["items"]) == 256 and "no room for 44 more tracks" in text
    grain, _, *spans = timeline["items"][0][3]
    main, *steps = records(spans, 6)
    assert main[:3] == [0, 0, MS] and grain > 0 and len(steps) < 3000
    assert sum(run[4] for run in steps) == 3000 and sum(run[2] - run[5] for run in steps) == 7 * 3000


def test_a_comparison_keeps_its_exit_code(tmp_path):
    old, new = inputs.results(tmp_path / "old"), inputs.results(tmp_path / "new", factor=1.5)
    data, _ = embedded("compare", *old, *new, "--fail-on", "slower", status=3)
    assert {block["kind"] for block in data["blocks"]} >= {"headline", "intervals", "dots"}


def test_names_cannot_leave_the_data(tmp_path):
    for arguments in (inputs.profile(tmp_path / "perf", HOSTILE), inputs.darshan(tmp_path, b"/" + HOSTILE)):
        data, text = embedded("report", *arguments)
        assert text.count("</script>") == 2 and "<img" not in text and "<!--" not in text and "\x1b" not in text
        assert any(name.endswith(HOSTILE_SHOWN) for name in data["names"])


def test_a_damaged_source_is_named_and_the_rest_written(tmp_path):
    (good,) = inputs.darshan(tmp_path)
    bad = tmp_path / "cut.darshan"
    bad.write_bytes(good.read_bytes()[:-20])
    done = run("report", good, bad, "-o", tmp_path / "report.html", status=1)
    assert "cut.darshan" in done.stderr and "1 of 2 sources could not be read" in (tmp_path / "report.html").read_text()


def test_a_comparison_of_profiles_has_both_call_trees(tmp_path):
    old, new = (inputs.profile(tmp_path / str(solving), solving=solving) for solving in (50, 100))
    data, _ = embedded("compare", old[0], new[0], *old[1:])
    (difference,) = cards(data, "difference")
    totals = {data["names"][name]: (a, b) for _, name, _, b, a in records(difference["items"][0][3], 5)}
    assert [totals[name] for name in ("", "solve", "parse")] == [
        (80 * MS, 130 * MS),
        (50 * MS, 100 * MS),
        (20 * MS,) * 2,
    ]
