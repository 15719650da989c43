"""Makes random selections in Chromium and in Firefox, and compares the page's figures with the command's."""

import csv
import random
import re
import shlex
from collections import Counter

import html_browsers
import html_inputs as inputs
import pytest
from support.tool import SANITIZED, needs, report, run, table

pytestmark = pytest.mark.skipif(SANITIZED, reason="test_html_data.py shows sanitizers the same C")

# Fills in the controls as a reader would, and reads what the cards show and save.
SELECT = """async ({ fields, menus, picked, wanted }) => {
    const errors = [];
    window.onerror = (message) => errors.push(message);
    const [bar, flame, functions] = ["selection", "flame", "functions"]
        .map((name) => document.querySelector(`[id^=${name}-]`));
    const press = (card, text) => [...card.querySelectorAll("button")]
        .find((each) => each.textContent === text)?.click();
    const fill = (control, value, event) => Object.assign(control, value).dispatchEvent(new Event(event));
    const cells = (holder) => [...holder?.querySelector("tbody").rows ?? []]
        .map((row) => [...row.cells].map((cell) => cell.textContent));
    const save = (card) => {
        let file;
        URL.createObjectURL = (blob) => (file = blob) && "";
        HTMLAnchorElement.prototype.click = () => {};
        press(card, "CSV");
        return file.text();
    };
    press(bar, "Clear");
    for (const [name, value] of Object.entries(fields)) fill(bar.querySelector(`[name=${name}]`), { value }, "change");
    for (const [name, part] of Object.entries(menus)) {
        const menu = bar.querySelector(`[aria-label=${name}]`);
        const isIt = ({ text }) => [part, `waiting (${part})`, `${part} (running and waiting)`].includes(text);
        if (menu) fill(menu, { selectedIndex: [...menu.options].findIndex(isIt) }, "change");
    }
    const names = functions.querySelector("tbody").querySelectorAll("button");
    names[picked % names.length]?.click();
    fill(flame.querySelector("input"), { value: wanted }, "input");
    const seen = {
        errors,
        span: Object.fromEntries([...bar.querySelectorAll("[name=from], [name=to]")]
            .map((each) => [each.name, each.value])),
        options: bar.querySelector("code").textContent,
        name: names[picked % names.length]?.textContent ?? null,
        rows: cells(functions),
        functions: await save(functions),
        callers: cells(functions.querySelector(".callers")),
        callees: cells(functions.querySelector(".callees")),
        matches: flame.querySelector("[role=status]").textContent,
        upright: await save(flame),
    };
    press(flame, "Inverted");
    seen.inverted = await save(flame);
    press(flame, "Inverted");
    return seen;
}"""
EXPRESSIONS = ["^parse0$", "parse[13]", "solve[[:digit:]]", "solve2|Grid<int>::mix1", "(e1|e4)$", r"\<mix", "unknown"]
CHROMIUM = pytest.param(html_browsers.chromium, marks=needs("chromium"))
FIREFOX = pytest.param(html_browsers.firefox, marks=needs("firefox-esr", "geckodriver"))
in_one_browser = pytest.mark.parametrize("browser", [CHROMIUM], indirect=True)


@pytest.fixture(scope="module", params=[CHROMIUM, FIREFOX])
def browser(request):
    with request.param() as opened:
        yield opened


def random_selection(generator, arguments, expressions):
    """What to enter in the page, and the command's options that mean the same."""
    metric = generator.choice(table("summary", *arguments))
    fields, menus = {}, {"Metric": metric["metric"]}
    options = {"event": metric["metric"]}
    if metric["start"] is not None:
        unit = generator.choice((1, 1000, inputs.MS))
        ends = sorted(generator.sample(range(1, metric["duration"] // unit), 2))
        fields = {
            key: f"{end * unit}ns" for key, end in zip(("from", "to"), ends, strict=True) if generator.random() < 0.7
        }
    if metric["tracks"] > 1 and generator.random() < 0.5:
        menus["Thread"] = options["track"] = generator.choice(table("track_profile", *arguments))["name"]
    fields |= {key: generator.choice(expressions) for key in ("focus", "ignore", "hide") if generator.random() < 0.35}
    return {"fields": fields, "menus": menus, "picked": generator.randrange(12)}, options | fields


def stacks_of(rows, value):
    """The rows of a tree, by their stacks."""
    found, stack = Counter(), []
    for row in rows:
        stack[int(row["depth"]) :] = [row["name"]]
        found[tuple(stack)] += int(row[value])
    return found


def percent(part, whole):
    return "<0.1%" if 0 < 2000 * part < whole else f"{int(1000 * (part / whole) + 0.5) / 10:.1f}%"


def assert_same_functions(seen, profile, whole):
    saved = list(csv.reader(seen["functions"].splitlines()))
    rows = [dict(zip(saved[0], row, strict=True)) for row in saved[1:]]
    shown = [row for row in rows if int(row[saved[0][3]])]
    profile = [row for row in profile if row["total"]]
    assert [(row.get("function") or row["region"], *map(int, list(row.values())[2:4])) for row in shown] == [
        (row["name"], row["self"], row["total"]) for row in profile
    ]
    for own, row in zip(shown, profile, strict=True):
        assert own.get("samples", own.get("calls")) in (str(row["count"]), "–", None), row
    assert [row[:2] for row in seen["rows"]][: len(profile)] == [
        [percent(row["self"], whole), percent(row["total"], whole)] for row in profile[: len(seen["rows"])]
    ]


def assert_same_boxes(saved, totals):
    """All that is drawn is right, and all that is wide enough is drawn."""
    drawn = stacks_of(csv.DictReader(saved.splitlines()), "total")
    assert drawn == {stack: totals[stack] for stack in drawn}
    least = sum(total for stack, total in totals.items() if len(stack) == 1) / 400
    assert {stack for stack, total in totals.items() if total > least and len(stack) < 256} <= set(drawn)


def assert_same_calls(seen, own_costs, whole):
    callers, callees = Counter(), Counter()
    for stack, cost in own_costs.items():
        if seen["name"] in stack:
            place = stack.index(seen["name"])
            callers.update(dict.fromkeys(stack[:place][-1:], cost))
            callees.update(dict.fromkeys([name for name in stack[place:] if name != seen["name"]][:1], cost))
    for rows, calls in ((seen["callers"], +callers), (seen["callees"], +callees)):
        rows = [row for row in rows if row != ["None."]]
        assert [share for *_, share in rows] == [percent(cost, whole) for _, cost in calls.most_common(6)]
        assert all(share == percent(calls[name], whole) for name, _, share in rows)


def assert_same_figures(seen, arguments, wanted):
    """Returns whether the selection kept anything."""
    assert not seen["errors"]
    tables = report(*arguments, "--tree", "--min-percent", 0)
    summary = next((row for row in tables.get("summary", []) if row["total"]), None)
    if not summary:
        assert not any(cell not in ("None.", "0.0%", "–") for row in seen["rows"] for cell in row[:2])
        return False
    whole, of_metric = summary["whole"], lambda rows: [row for row in rows if row["metric"] == summary["metric"]]
    assert_same_functions(seen, of_metric(table("profile", *arguments)), whole)
    tree = of_metric(tables["call_tree"])
    own_costs, inverted = +stacks_of(tree, "self"), Counter()
    for stack, cost in own_costs.items():
        inverted.update({stack[::-1][: length + 1]: cost for length in range(len(stack))})
    assert_same_boxes(seen["upright"], stacks_of(tree, "total"))
    assert_same_boxes(seen["inverted"], inverted)
    assert_same_calls(seen, own_costs, whole)
    matched = sum(cost for stack, cost in own_costs.items() if any(wanted in name.lower() for name in stack))
    assert f"({percent(matched, whole)})" in seen["matches"] if matched else seen["matches"] == "No match"
    return True


def compare_selections(browser, page, arguments, seed, rounds, expressions=EXPRESSIONS, wanted="solve", coarse=False):
    browser.open(page.as_uri())
    generator, kept = random.Random(seed), 0
    for _ in range(rounds):
        entered, options = random_selection(generator, arguments, expressions)
        seen = browser.evaluate(SELECT, entered | {"wanted": wanted})
        offered = shlex.split(seen["options"])
        if coarse:  # The page widens the span, and shows how.
            options |= seen["span"]
        words = [f"--{key}={value}" for key, value in options.items() if value not in ("", "0s")]
        print(words)
        kept += assert_same_figures(seen, [*arguments, *words], wanted)
        if offered:
            own = [row for row in table("profile", *arguments, *offered) if row["metric"] == options["event"]]
            assert own == table("profile", *arguments, *words)
    assert kept > rounds / 2


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("selection")
    return {
        "samples": inputs.many_samples(folder / "samples", 1, count=20000),
        "calls": inputs.many_calls(folder / "calls", 2, count=6000),
        "waits": inputs.many_waits(folder / "waits", 3),
        "crowd": inputs.crowd(folder / "crowd"),
    }


@pytest.mark.parametrize("kind", ["samples", "calls", "waits"])
def test_random_selections_have_the_figures_of_the_command(browser, recordings, tmp_path, kind):
    run("report", *recordings[kind], "-o", tmp_path / "page.html")
    compare_selections(browser, tmp_path / "page.html", recordings[kind], kind, rounds=5)


@in_one_browser
@pytest.mark.parametrize("kind", ["samples", "calls", "waits"])
def test_shares_on_a_filtered_page_stay_of_the_whole(browser, recordings, tmp_path, kind):
    arguments = [*recordings[kind], "--ignore", "^parse1$"]
    run("report", *arguments, "-o", tmp_path / "page.html")
    browser.open((tmp_path / "page.html").as_uri())
    event = table("summary", *arguments)[-1]["metric"]
    seen = browser.evaluate(
        SELECT, {"fields": {"from": "20ms", "to": "61.5ms"}, "menus": {"Metric": event}, "picked": 0, "wanted": "solve"}
    )
    assert assert_same_figures(seen, [*arguments, "--from=20ms", "--to=61.5ms", f"--event={event}"], "solve")


@in_one_browser
def test_signatures_are_matched_and_shortened_as_by_the_command(browser, tmp_path):
    names = [
        "void std::sort<int*>(int*, int*)",
        "bool std::operator< <char>(text<char> const&, int)",
        "auto solve<(anonymous namespace)::a>(int) [clone .isra.0]",
        "solve(int) const",
        "operator()",
        "int java.lang.String.solve(java.lang.Object)",
        "<a as std::b>::solve",
        f"std::table<{'std::pair<int, long>, ' * 9}int>::compare(int) const",
    ]
    (tmp_path / "a.folded").write_text("".join(f"main;{name} {2**i}\n" for i, name in enumerate(names)))
    run("report", tmp_path / "a.folded", "-o", tmp_path / "page.html")
    browser.open((tmp_path / "page.html").as_uri())
    for hide in ("^std::", "^solve", "solve$", "^java", "^operator$", "<char>$"):
        seen = browser.evaluate(SELECT, {"fields": {"hide": hide}, "menus": {}, "picked": 0, "wanted": "solve"})
        assert_same_functions(seen, table("profile", tmp_path / "a.folded", "--hide", hide), 2 ** len(names) - 1)
    assert seen["name"] == "std::table::compare"


@in_one_browser
def test_spans_of_coarsened_time_stay_exact(browser, recordings, tmp_path):
    run("report", *recordings["calls"], *recordings["crowd"], "-o", tmp_path / "page.html")
    compare_selections(browser, tmp_path / "page.html", recordings["calls"], 4, rounds=3, coarse=True)
    said = browser.evaluate("() => document.querySelector('.selection').textContent", None)
    assert re.search("a span starts and ends at a multiple of", said) and "small calls" not in said


@in_one_browser
def test_functions_stay_exact_where_stacks_are_cut(browser, recordings, tmp_path):
    run("report", *recordings["samples"], *recordings["crowd"], "-o", tmp_path / "page.html")
    browser.open((tmp_path / "page.html").as_uri())
    seen = browser.evaluate(SELECT, {"fields": {}, "menus": {}, "picked": 0, "wanted": "small calls"})
    profile = table("profile", *recordings["samples"], "--event", "cpu-clock")
    assert_same_functions(seen, profile, sum(row["self"] for row in profile))
    assert seen["matches"].startswith("Matches")
