"""Drives the page in headless Chromium. Every test also checks that it logs nothing and requests nothing."""

import csv
import shutil
from xml.etree import ElementTree

import html_inputs as inputs
import pytest
from html_browsers import BUILT, QUIET_CHROMIUM
from html_inputs import HOSTILE, HOSTILE_SHOWN
from support.darshan_log import Log, transfers
from support.tool import SANITIZED, needs, run, table

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = [needs("chromium"), pytest.mark.skipif(SANITIZED, reason="test_html_data.py shows sanitizers the same C")]


@pytest.fixture(scope="module")
def tab():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM)
        page = browser.new_page()
        events = []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.stack))
        page.on("request", lambda request: events.append(request.url))
        yield page, events
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    page, events = tab
    opened = []
    events.clear()

    def open_page(*arguments, width=1200, scheme="light"):
        path = tmp_path / f"report{len(opened)}.html"
        run(*arguments, "-o", path)
        opened.append(path.as_uri())
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        page.goto(path.as_uri())
        assert events == opened
        page.evaluate(BUILT)
        return page

    yield open_page
    assert events == opened


def card(page, title):
    return page.locator(f'section[aria-label="{title}"]')


def cells(section):
    return section.locator("tbody").first.evaluate(
        "body => [...body.rows].map(r => [...r.cells].map(c => c.textContent))"
    )


def column(section, heading):
    """The cells under the first heading that starts so."""
    headings = section.locator("thead").first.locator("th").all_text_contents()
    place = next(place for place, text in enumerate(headings) if text.startswith(heading))
    return [row[place] for row in cells(section)]


def labels(section):
    return section.locator("svg text").evaluate_all("all => all.map(text => text.firstChild?.textContent)")


def saved(section, kind):
    with section.page.expect_download() as download:
        section.locator("button", has_text=kind).dispatch_event("click")
    return download.value.path().read_text()


def saved_rows(section):
    return list(csv.DictReader(saved(section, "CSV").splitlines()))


def box(flame, name):
    return flame.locator("svg text", has_text=name).first


def test_the_flame_graph_zooms_searches_inverts_and_picks_a_thread(show, tmp_path):
    page = show("report", *inputs.profile(tmp_path))
    flame = card(page, "Flame graph")
    assert labels(flame) == ["all: 80.0 ms", "main", "solve", "dot", "parse", "serve", "dot"]
    box(flame, "solve").click()
    assert labels(flame) == ["all: 80.0 ms", "main", "solve", "dot"]
    assert [row["name"] for row in saved_rows(flame)] == ["main", "solve", "dot"]
    for key in ("Escape", "ArrowDown", "ArrowRight", "Enter"):
        flame.locator(".drawing").press(key)
    assert labels(flame) == ["all: 80.0 ms", "serve", "dot"]
    flame.get_by_text("Reset zoom").click()
    flame.get_by_role("searchbox").fill("DOT")
    expect(flame.get_by_role("status")).to_have_text("Matches: 60.0 ms (75.0%) in 2 places")
    assert flame.locator('path[fill="var(--match)"]').get_attribute("d").count("M") == 2
    flame.get_by_role("button", name="Inverted").click()
    assert labels(flame)[1:] == ["dot", "solve", "main", "serve", "parse", "main"]
    box(flame, "solve").click()
    assert labels(flame)[1:] == ["dot", "solve", "main"]
    page.get_by_label("Thread", exact=True).select_option(index=2)
    assert labels(flame) == ["selected: 10.0 ms", "dot", "serve"]


def test_of_many_sources_all_show_their_findings_and_a_link_unfolds_one(show, tmp_path):
    page = show("report", *(inputs.profile(tmp_path / str(number))[0] for number in range(7)))
    assert (card(page, "Findings").count(), card(page, "Flame graph").count()) == (7, 1)
    card(page, "Findings").last.get_by_role("link").first.click()
    expect(page.locator(".target")).to_be_in_viewport()
    assert card(page, "Flame graph").count() == 2


def test_a_printed_page_has_no_controls(show, tmp_path):
    page = show("report", *inputs.profile(tmp_path))
    assert page.locator("button:visible").count() > 0
    page.emulate_media(media="print")
    controls = page.locator(":is(nav, .controls, header button, .heading button):visible").count()
    page.emulate_media(media="screen")
    assert controls == 0


def test_functions_equal_the_profile_and_sort_and_show_callers(show, tmp_path):
    arguments = inputs.profile(tmp_path)
    functions = card(show("report", *arguments), "Functions")
    columns = {"function": "name", "self time": "self", "total time": "total", "samples": "count"}
    assert [[row[key] for key in columns] for row in saved_rows(functions)] == [
        [str(row[key]) for key in columns.values()] for row in table("profile", *arguments)
    ]
    assert cells(functions)[0][:6] == ["75.0%", "75.0%", "60.0 ms", "60.0 ms", "60", "dot"]
    assert cells(functions.locator(".callers")) == [["solve", "50.0 ms", "62.5%"], ["serve", "10.0 ms", "12.5%"]]
    functions.get_by_role("button", name="total", exact=True).first.press("Enter")
    assert [row[5] for row in cells(functions)] == ["main", "dot", "solve", "parse", "serve"]
    functions.get_by_role("searchbox").fill("mai")
    functions.get_by_role("button", name="main").click()
    assert len(cells(functions)) == 1 and [row[0] for row in cells(functions.locator(".callees"))] == ["solve", "parse"]


def test_sources_share_a_time_line_that_zooms(show, tmp_path):
    line = card(show("report", *inputs.late_sender(tmp_path / "mpi"), *inputs.profile(tmp_path / "perf")), "Time line")
    expect(line).to_contain_text("No common clock is known for")
    assert {"work", "MPI_Recv", "parse"} <= set(labels(line))
    expect(line.get_by_role("status")).to_have_text("Showing 80.0 ms of 80.0 ms")
    line.locator(".drawing").press("+")
    expect(line.get_by_role("status")).to_have_text("Showing 40.0 ms of 80.0 ms")
    assert "20" in labels(line) and "0" not in labels(line)
    box = line.locator(".drawing").bounding_box()
    line.page.mouse.move(box["x"] + 500, box["y"] + 60)
    line.page.mouse.down()
    line.page.mouse.move(box["x"] + 600, box["y"] + 60)
    line.page.mouse.up()
    assert 3 < float(line.get_by_role("status").inner_text().split()[1]) < 5


def test_a_parallel_program_leads_from_its_finding_to_the_rank_waited_for(show, tmp_path):
    page = show("report", *inputs.late_sender(tmp_path))
    page.get_by_text("See the evidence").first.click()
    assert page.locator(".target h3").inner_text() == "Who was waited for"
    assert page.locator(".target .marked td").first.inner_text() == "rank 0"
    assert labels(card(page, "Waits by rank and region"))[-4:] == ["rank 0", "0 ns", "rank 1", "8.00 ms"]
    assert [row["end_ns"] for row in saved_rows(card(page, "Critical path"))] == ["9000000", "11000000"]
    expect(card(page, "Communication matrix").locator("title")).to_have_text(
        "sending rank 0, receiving rank 1: 4.00 KiB"
    )


def test_many_darshan_logs_are_ranked(show, tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    for number in range(6):
        log = Log(1).add("POSIX", "/in", **transfers(5000 if number < 2 else 5, 1024, number + 10, "READ"))
        log.jobid, log.uid = number, 1000 + number // 3
        log.write(logs / f"{number}.darshan")
    page = show("report", logs)
    expect(page.locator("header")).to_contain_text("6 Darshan logs")
    jobs = card(page, "Jobs")
    assert column(jobs, "job") == ["5", "4", "3", "2", "1", "0"]
    jobs.get_by_role("button", name="I/O time").click()
    jobs.get_by_role("button", name="I/O time").click()
    assert column(jobs, "job") == ["0", "1", "2", "3", "4", "5"]
    assert column(card(page, "Users"), "user") == ["1001", "1000"]


def test_a_darshan_log_at_phone_width_in_the_dark_saves_light_charts(show, tmp_path):
    page = show("report", *inputs.darshan(tmp_path), width=360, scheme="dark")
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.dataset.theme]") == [
        360,
        "dark",
    ]
    assert "20,000" in labels(card(page, "Operations")) and "20,000" in labels(card(page, "Request sizes"))
    assert column(card(page, "File systems"), "file system") == ["/scratch"]
    assert column(card(page, "Costliest files"), "costliest") == ["/scratch/out"]
    assert sum(int(row["value"]) for row in saved_rows(card(page, "Heatmap"))) == 4 * 10**6 + 6
    picture = saved(card(page, "Cost per layer"), "SVG")
    texts = list(ElementTree.fromstring(picture).itertext())
    assert {"Cost per layer", "80.0 s", "Time, summed over the ranks (s)"} <= set(texts)
    assert "var(" not in picture and 'fill="#ffffff"' in picture


def test_overheads_are_drawn_against_the_label_that_varies(show, tmp_path):
    page = show("report", *inputs.overheads(tmp_path))
    rows = saved_rows(card(page, "Overhead by label"))
    assert {(row["series"], row["n"], row["Maximum of CXS (cycles)"]) for row in rows} == {
        (f"scheduler={name}", str(n), str(cost * n + 49))
        for name, cost in (("P-FP", 100), ("G-EDF", 300))
        for n in (2, 4, 8)
    }
    for title in ("Histogram", "Tail"):
        assert {"scheduler=P-FP", "Overhead (cycles, log scale)"} <= set(labels(card(page, title).first))


def test_a_schedule_shows_its_misses(show, tmp_path):
    page = show("report", *inputs.schedule(tmp_path))
    assert cells(card(page, "Tasks"))[0][:5] == ["spin/7", "10.0 ms", "3", "33.3%", "2.00 ms"]
    crosses = card(page, "Schedule").locator('path[stroke="var(--alarm)"]').last.get_attribute("d")
    assert crosses.count("M") == 1
    page.get_by_text("See the evidence").first.click()
    assert page.locator(".target h3").inner_text() == "Schedule"
    expect(page.locator(".target .marked")).to_contain_text("spin/7")


def test_comparisons_show_intervals_runs_configurations_and_history(show, tmp_path):
    old, new = inputs.results(tmp_path / "old"), inputs.results(tmp_path / "new", factor=1.5)
    page = show("compare", *old, *new)
    assert labels(card(page, "Changes")).count("+50.0% slower") == 4
    assert card(page, "Runs").locator(".runs path").count() == 40
    assert cells(card(page, "Configurations"))[0][:2] == ["sort", "1.51 s (+50.0% slower)"]
    history = card(show("report", *old, *new), "History")
    assert [float(row["Median time (ns)"]) for row in saved_rows(history)] == [
        pytest.approx(row["median"] * 1e9)
        for row in table("history", *old, *new)
        if (row["benchmark"], row["config"]) == ("sort", "old")
    ]


def test_hostile_names_stay_text(show, tmp_path):
    page = show("report", *inputs.profile(tmp_path, HOSTILE), *inputs.darshan(tmp_path, b"/" + HOSTILE))
    assert HOSTILE_SHOWN in [row[5] for row in cells(card(page, "Functions"))]
    assert HOSTILE_SHOWN in "".join(card(page, "Findings").all_inner_texts()) and page.locator("img").count() == 0
    flame = card(page, "Flame graph")
    box(flame, "script>").click()
    assert HOSTILE_SHOWN in ElementTree.fromstring(saved(flame, "SVG")).itertext()
    assert HOSTILE_SHOWN in [row["name"] for row in saved_rows(flame)]


def test_the_differential_flame_graph_names_what_grew(show, tmp_path):
    old, new = (inputs.profile(tmp_path / str(solving), solving=solving) for solving in (50, 100))
    page = show("compare", old[0], new[0], *old[1:])
    assert {"all: 80.0 ms → 130 ms (+62.5%)", "solve +100.0%", "parse"} <= set(
        labels(card(page, "Differential flame graph"))
    )
    assert cells(card(page, "Causes"))[0][:4] == ["+50.0 ms", "60.0 ms", "110 ms", "dot"]


def test_a_benchmark_may_have_any_name(show, tmp_path):
    name = '=</script><b a="">'
    page = show("report", *inputs.results(tmp_path, name))
    assert (
        name in column(card(page, "Configurations"), "benchmark")
        and name in "".join(labels(card(page, "Changes")))
        and page.locator("b").count() == 0
    )
    assert saved_rows(card(page, "Benchmarks"))[0]["benchmark"] == f"'{name}"
