"""The pages of results in Markdown and HTML: what they say, draw and keep."""

import pytest
from result_files import words, write_rounds, write_samples
from support.page_blocks import Page, cells
from support.tool import run


def near(value, count=10):
    return [value * (1 + turn / 1000) for turn in range(count)]


def headline(page):
    return "".join(text for text, *_ in page.of_kind("headline")[0]["parts"])


def markdown(*arguments):
    return run(*arguments, "--format", "markdown").stdout


def test_all_forms_lead_with_the_same_sentence(tmp_path):
    path = write_rounds(tmp_path / "r", {("bench", "old"): near(10), ("bench", "new"): near(15)})
    assert headline(Page(path)) == "new against old: 50% slower (50% to 50%)."
    assert "`new` against `old`: 50% slower (50% to 50%)." in words(path)
    assert markdown(path).split("\n\n")[1] == "`new` against `old`: **50% slower** (50% to 50%)."


def test_more_memory_is_worse_in_every_table_and_chart(tmp_path):
    sizes = {"a": 1e6, "b": 2e6, "c": 1e6}
    series = {(name, config): near(size) for name in ("x", "y") for config, size in sizes.items()}
    path = write_rounds(tmp_path / "r", series, metric="rss", metrics={"rss": {"unit": "bytes"}})
    page = Page(path)
    assert [item.note for item in page.items(page.card("changes"))] == ["+100% worse", "0.0% same"] * 2
    assert "slower" not in f"{page.blocks} {page.names} {words(path)}" and "▲ worse" in page.remarks()


def test_a_finding_shows_code_in_markdown(tmp_path):
    old, new = (write_samples(tmp_path / name, {"a_b*": [1.0]}) for name in ("old", "new"))
    assert "No verdict on `a_b* / jit`: there are too few runs." in markdown("compare", old, new)


@pytest.mark.parametrize("name", ["a`<img src=x>", "`<img src=x>`", "``<img src=x>", "\\`<img src=x>`*"])
def test_backticks_in_a_name_let_no_markup_out_of_a_finding(tmp_path, name):
    parser = pytest.importorskip("markdown_it").MarkdownIt()
    old, new = (write_samples(tmp_path / side, {name: [1.0]}) for side in ("old", "new"))
    rendered = parser.render(markdown("compare", old, new))
    assert "No verdict on" in rendered and "<img" not in rendered and "<em" not in rendered


def test_the_dots_of_two_sides_are_their_runs_in_one_unit(tmp_path):
    (tmp_path / "old.csv").write_text("benchmark,time (ms)\n" + "a,3\na,1\na,2\nb,7\nb,8\n")
    (tmp_path / "new.csv").write_text("benchmark,time (s)\n" + "b,7\nb,8\na,0.004\na,0.005\n")
    page = Page("compare", tmp_path / "old.csv", tmp_path / "new.csv")
    assert list(page.variants("runs")) == ["b, time", "a, time"]  # The worst news is shown at first.
    rows = {item.label: item.numbers for item in page.items(page.variants("runs")["a, time"])}
    assert rows == {"baseline": [2e6, 1e6, 2e6, 3e6], "candidate": pytest.approx([4.5e6, 4e6, 5e6])}


def test_thinned_dots_keep_both_ends(tmp_path):
    page = Page(write_samples(tmp_path / "r", {"a": [float(value) for value in range(5000, 0, -1)]}))
    ((median, *values),) = (item.numbers for item in page.items(page.card("runs")))
    assert len(values) == 2000 and (values[-1] / values[0], median / values[0]) == pytest.approx((5000, 2500.5))
    assert "3,000 runs are left out" in page.remarks()


def test_the_one_regression_among_many_is_in_every_list_and_chart(tmp_path):
    """It comes last, and its change is the smallest."""
    names = [f"b{number}" for number in range(700)]
    old = write_samples(tmp_path / "old", dict.fromkeys(names, near(10)))
    new = write_samples(tmp_path / "new", dict.fromkeys(names, near(2)) | {"b699": near(12)})
    page = Page("compare", old, new)
    for table in (page.card("comparison"), *page.variants("benchmarks").values()):
        assert table["dropped"] and "b699" in [row[0] for row in cells(table)]
    assert page.items(page.card("changes"))[0].note == "+20.0% slower"
    assert next(iter(page.variants("runs"))) == "b699, time"
    assert "600 more are left out" in page.remarks() and "are not drawn" in page.remarks()


def test_a_step_links_to_its_series_among_many(tmp_path):
    for night in range(1, 11):
        series = {f"b{number}": near(10, 2) for number in range(250)} | {"late": near(20 if night > 6 else 10, 2)}
        write_samples(tmp_path / f"2025-03-{night:02}.txt", series)
    page = Page(tmp_path)
    step = page.of_kind("finding")[0]
    assert (step["label"], step["evidence"]["cards"]) == ("slower", "history")
    chart = page.variants("history")[step["evidence"]["option"]]
    *ticks, rule, line = page.items(chart)
    assert chart is page.card("history") and (ticks[6].label, rule.numbers) == ("2025-03-07", [5.5])
    medians = [y for _, y, _ in line.records(3)]
    assert [y / medians[0] for y in medians] == pytest.approx([1] * 6 + [2] * 4)
    assert "51 more series are not drawn" in page.remarks()


def test_files_too_few_for_a_history_are_drawn_and_not_judged(tmp_path):
    files = [write_samples(tmp_path / f"run{number}.txt", {"a": near(number)}) for number in (1, 2, 3)]
    page = Page(*files)
    assert [item.label for item in page.items(page.card("history"))[:-1]] == [file.name for file in files]
    assert not page.of_kind("finding") and "History" not in words(*files)
