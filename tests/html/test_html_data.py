"""The data that a page embeds, which needs no browser."""

import re
from collections import Counter

import html_inputs as inputs
import pytest
from html_inputs import HOSTILE, HOSTILE_SHOWN, MS, cards, embedded
from html_packed import WHOLE, Profile
from support.otf2_archive import Archive
from support.tool import report, run, table


def records(flat, size):
    return [flat[at : at + size] for at in range(0, len(flat), size)]


def texts(block):
    return [[cell if isinstance(cell, str) else cell[0] for cell in cells] for _, *cells in block["rows"]]


def packed(*arguments):
    return Profile(cards(embedded("report", *arguments)[0], "selection")[0])


def own_costs(*arguments):
    sums, stack = Counter(), []
    for row in report(*arguments, "--tree", "--min-percent", 0)["call_tree"]:
        stack[row["depth"] :] = [row["name"]]
        sums[tuple(stack)] += row["self"]
    return +sums


@pytest.mark.parametrize("seed", range(3))
def test_the_page_holds_every_sample(tmp_path, seed):
    samples = inputs.random_samples(seed)
    costs = packed(*inputs.recording(tmp_path, samples)).costs
    assert sorted((time, track, weight, list(stack)) for track, _, time, stack, weight, _ in costs) == [
        (MS * number, *sample) for number, sample in enumerate(samples)
    ]


@pytest.mark.parametrize("make", [inputs.many_samples, inputs.many_calls, inputs.many_waits])
def test_a_filtered_page_holds_only_what_is_kept_and_the_whole(tmp_path, make):
    arguments = [*make(tmp_path / "run", 1, count=100), "--ignore", "^parse1$", "--hide", "^parse0$"]
    metric = table("summary", *arguments)[-1]
    arguments += ["--event", metric["metric"]]
    profile = packed(*arguments)
    assert profile.own_costs() == own_costs(*arguments) and not {"parse0", "parse1"} & set(profile.names)
    assert sum(weight for _, flags, _, _, weight, _ in profile.costs if flags & WHOLE) == metric["whole"]


def test_time_is_coarsened_before_stacks(tmp_path):
    samples = inputs.random_samples(1, count=20000, depth=3, functions=4)
    arguments = inputs.recording(tmp_path, samples)
    profile = packed(*arguments, *inputs.crowd(tmp_path / "crowd"))
    assert profile.grain > MS and not profile.cut and len(profile.costs) <= 10**6 / 64
    cells, model = Counter(), Counter()
    for _, _, time, stack, weight, _ in profile.costs:
        cells[time, stack] += weight
    for number, (_, period, stack) in enumerate(samples):
        model[MS * number // profile.grain * profile.grain, tuple(stack)] += period
    assert cells == model


@pytest.mark.parametrize("of_calls", [False, True])
def test_a_large_tree_loses_its_lightest_stacks_but_no_function_its_figures(tmp_path, of_calls):
    samples = inputs.random_samples(1, count=2000, depth=12, functions=20)
    archive, now = Archive(tmp_path / "calls"), 0
    location = archive.location(0)
    for _, period, stack in samples:
        for name in stack:
            location.enter(now := now + 1, name)
        now += period
        for name in reversed(stack):
            location.leave(now, name)
    arguments = [archive.write()] if of_calls else inputs.recording(tmp_path, samples)
    profile, model = packed(*arguments, *inputs.crowd(tmp_path / "crowd")), Counter()
    assert profile.cut and len(profile.stacks) <= 600_000 / 64
    assert profile.exact == {
        row["name"]: [row["count"], row["self"], row["total"]] for row in table("profile", *arguments)
    }
    kept = set(profile.stacks)
    for stack, cost in own_costs(*arguments).items():
        depth = max(length for length in range(len(stack) + 1) if stack[:length] in kept)
        model[stack if depth == len(stack) else (*stack[:depth], "[small calls]")] += cost
    assert profile.own_costs() == model


def test_a_cut_list_keeps_what_another_ranking_names(tmp_path):
    """The 65th source has no pictures. `main` has no cost of its own, so it is last by that, and first by total."""
    samples = [(0, MS, ["main", f"leaf{number}"]) for number in range(100)]
    others = inputs.crowd(tmp_path / "crowd", 64)
    functions = cards(embedded("report", *others, *inputs.recording(tmp_path, samples))[0], "functions")[-1]
    assert (len(functions["rows"]), functions["dropped"], functions["rows"][-1][0]) == (63, 38, "main")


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
    assert len(timeline["items"]) == 2 * 256 and "no room for 44 more tracks" in text
    grain, _, *spans = timeline["items"][0][3]
    main, *steps = records(spans, 6)
    assert main[:3] == [0, 0, MS] and grain > 0 and len(steps) < 3000
    assert sum(run[4] for run in steps) == 3000 and sum(run[2] - run[5] for run in steps) == 7 * 3000


@pytest.mark.threaded
def test_coarsening_calls_does_not_depend_on_threads(tmp_path):
    arguments = [*inputs.many_calls(tmp_path / "calls", 1, count=6000), *inputs.crowd(tmp_path / "crowd")]
    data, text = embedded("report", *arguments, "--threads", 4)
    assert text == embedded("report", *arguments, "--threads", 1)[1]
    profile = Profile(cards(data, "selection")[0])
    assert profile.grain and profile.own_costs() == own_costs(arguments[0])


def test_a_comparison_keeps_its_exit_code(tmp_path):
    old, new = inputs.results(tmp_path / "old"), inputs.results(tmp_path / "new", factor=1.5)
    data, _ = embedded("compare", *old, *new, "--fail-on", "slower", status=3)
    assert {block["kind"] for block in data["blocks"]} >= {"headline", "intervals", "dots"}


def test_names_cannot_leave_the_data(tmp_path):
    for arguments in (inputs.profile(tmp_path / "perf", HOSTILE), inputs.darshan(tmp_path, b"/" + HOSTILE)):
        data, text = embedded("report", *arguments)
        assert text.count("</script>") == 2 and "<img" not in text and "<!--" not in text and "\x1b" not in text
        names = data["names"] + [name for block in cards(data, "selection") for name in Profile(block).names]
        assert any(name.endswith(HOSTILE_SHOWN) for name in names)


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
