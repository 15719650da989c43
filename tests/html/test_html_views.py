"""How the selection is made and kept, and what its views show."""

import html_inputs as inputs
import pytest
import test_html_browser as browser
from html_browsers import BUILT
from html_inputs import MS
from support.otf2_archive import Archive
from support.perf_data import PID
from support.perf_scene import Scene
from test_html_browser import box, card, cells, column, expect, labels, saved, saved_rows

pytestmark, show, tab = browser.pytestmark, browser.show, browser.tab


def enter(page, name, text):
    page.locator(f"[name={name}]").fill(text)
    page.locator(f"[name={name}]").press("Enter")


def summary(page):
    return page.locator(".selection [role=status]")


def test_back_reload_and_links_keep_the_selection(show, tab, tmp_path):
    page = show("report", *inputs.profile(tmp_path))
    enter(page, "from", "40ms")
    enter(page, "focus", "^main$")
    box(card(page, "Flame graph"), "solve").click()
    page.get_by_role("link", name="Functions").click()
    page.reload()
    tab[1].pop()
    page.evaluate(BUILT)
    expect(page.locator(".target h3")).to_be_in_viewport()
    expect(summary(page)).to_have_text("30.0 ms of cpu-clock, 75.0% of 40.0 ms.")
    expect(page.locator(".selection code")).to_have_text("--from 40ms --focus '^main$'")
    assert labels(card(page, "Flame graph")) == ["selected: 30.0 ms (75.0%)", "main", "solve", "dot"]
    assert "Flame graph: cpu-clock, 40ms to end, focus ^main$" in saved(card(page, "Flame graph"), "SVG")
    for _ in range(3):
        page.go_back()
    expect(summary(page)).to_have_text("40.0 ms of cpu-clock.")
    expect(page.locator("[name=focus]")).to_have_value("")


def test_the_time_line_shows_phases_and_idle_threads_and_selects(show, tmp_path):
    page = show("report", *inputs.profile(tmp_path))
    line = card(page, "Time line")
    phases = {}
    for row in saved_rows(line):
        phases.setdefault((row["track"].split()[0], row["name"]), []).append(int(row["start_ns"]) / MS)
    for key, span in {("app", "dot"): (0, 50), ("app", "parse"): (50, 70), ("worker", "serve"): (70, 79)}.items():
        assert (min(phases[key]), max(phases[key])) == pytest.approx(span, abs=1.5)
    assert len([key for key in phases if key[0] != "All"]) == 3
    start, end = (line.locator("svg text", has_text=text).last.bounding_box() for text in ("50", "70"))
    page.mouse.move(start["x"] + start["width"], start["y"] - 20)
    page.mouse.down()
    page.mouse.move(end["x"], end["y"] - 20)
    page.mouse.up()
    assert column(card(page, "Functions"), "function") == ["parse", "main"]
    line.get_by_text("Reset zoom").click()
    line.locator("text.thread", has_text="worker").click()
    expect(summary(page)).to_have_text("10.0 ms of cpu-clock.")
    line.locator("text.thread", has_text="app").click(modifiers=["Shift"])
    expect(summary(page)).to_have_text("80.0 ms of cpu-clock.")


def test_the_time_line_of_calls_follows_the_selection(show, tmp_path):
    page = show("report", *inputs.late_sender(tmp_path))
    line = card(page, "Time line")
    page.locator(".selection").get_by_label("Thread").select_option(index=2)
    assert {row["name"] for row in saved_rows(line)} == {"work", "MPI_Recv"}
    line.locator(".drawing").press("+")
    assert cells(card(page, "Regions")) == [["100.0%", "100.0%", "5.50 ms", "5.50 ms", "1", "MPI_Recv"]]


@pytest.mark.parametrize("inverted", [False, True])
def test_a_search_leads_to_the_smallest_match(show, tmp_path, inverted):
    samples = [(0, 10**9, ["main", "work"]), (0, 2, ["main", "rare", "needle", "leaf"]), (0, 1, ["other", "needle"])]
    flame = card(show("report", *inputs.recording(tmp_path, samples)), "Flame graph")
    if inverted:
        flame.get_by_role("button", name="Inverted").click()
    flame.get_by_role("searchbox").fill("needle")
    expect(flame.get_by_role("status")).to_have_text("Matches: 3 ns (<0.1%) in 2 places")
    assert flame.locator('path[fill="var(--match)"]').count() == 1
    for _, _, stack in samples[1:]:
        flame.get_by_role("searchbox").press("Enter")
        assert labels(flame)[1:] == (stack[::-1] if inverted else stack)


def test_bad_input_is_refused_and_an_empty_selection_says_so(show, tmp_path):
    page = show("report", *inputs.profile(tmp_path))
    for name, text in (("focus", "solve("), ("hide", r"\d"), ("to", "12")):
        enter(page, name, text)
        expect(page.get_by_role("alert")).to_contain_text(f"{name.title()}: ")
        expect(summary(page)).to_have_text("80.0 ms of cpu-clock.")
    enter(page, "ignore", "main|serve")
    expect(summary(page)).to_have_text("The selection keeps nothing.")
    page.evaluate("location.hash = 'from=9s&to=1s&zoom=99999.x&threads=7&metric=none&focus=(&function=none&inverted=1'")
    expect(page.get_by_role("alert")).to_contain_text("Focus: ")


def test_waiting_is_called_that(show, tmp_path):
    scene = Scene()
    work, nap = scene.name(tmp_path, "work", "nap")
    scene.compute(PID, work, 10, 20)
    scene.wait(PID, nap, 20, 50)
    scene.compute(PID, work, 50, 60)
    page = show("report", scene.end(tmp_path, 60), "--symfs", tmp_path)
    assert sum(int(row["value"]) for row in saved_rows(card(page, "Time line")) if row["name"] == "waiting") == (
        pytest.approx(30 * MS, rel=1e-4)
    )
    page.get_by_label("Metric").select_option("wall (running and waiting)")
    enter(page, "to", "25ms")
    expect(summary(page)).to_have_text("25.0 ms of wall time, 15.0 ms of it waiting.")
    assert column(card(page, "Functions"), "of it waiting") == ["15.0 ms", "0 ns"]
    page.get_by_label("Metric").select_option(index=1)
    assert labels(card(page, "Flame graph")) == ["selected: 15.0 ms of waiting", "nap"]


def test_a_profile_without_times_has_no_span(show, tmp_path):
    (tmp_path / "stacks.folded").write_text("main;parse 1500\nmain;solve 500\n")
    page = show("report", tmp_path / "stacks.folded")
    assert card(page, "Time line").count() == page.locator("[name=from]").count() == 0
    card(page, "Functions").get_by_role("button", name="Hide it").click()
    assert cells(card(page, "Functions"))[0][:4] == ["75.0%", "100.0%", "1,500", "2,000"]


def test_names_can_be_read_at_phone_width(show, tmp_path):
    name = "geometry::Grid<std::vector<double, std::allocator<double> > >::interpolate(int, int) const"
    page = show("report", *inputs.recording(tmp_path, [(0, MS, ["main", name]), (1, MS, ["serve"])]), width=360)
    assert "Grid::interpolate" in " ".join(labels(card(page, "Flame graph")))
    assert f"worker (tid {PID + 1})" in labels(card(page, "Time line"))
    place = card(page, "Functions").get_by_role("button", name="Grid::interpolate").first.bounding_box()
    assert place["x"] + place["width"] <= page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_deep_stack_is_drawn_in_part_and_searched_in_full(show, tmp_path):
    archive, depth = Archive(tmp_path), 20000
    location = archive.location(0)
    for time in range(depth):
        location.enter(time, "descend")
    location.call(depth, 9 * depth, "bottom")
    for time in range(depth):
        location.leave(9 * depth + time, "descend")
    flame = card(show("report", archive.write()), "Flame graph")
    flame.get_by_role("searchbox").fill("bottom")
    flame.get_by_role("button", name="Next match").click()
    assert labels(flame)[-2:] == ["bottom", "Only 256 levels up and down are drawn."]
    assert saved_rows(flame)[-1]["depth"] == str(depth)
