"""Follows the links of a deadline miss and of a step in a browser."""

import test_html_browser as browser
from support.litmus_schedules import Schedule
from test_html_browser import card, expect, labels

pytestmark, show, tab = browser.pytestmark, browser.show, browser.tab


def test_the_link_of_a_miss_zooms_in_on_that_job(show, tmp_path):
    schedule = Schedule().task(7, 4, 10).job(7, 2, 0, 10, 0, 15).job(7, 3, 1000, 1010, 1000, 1012)
    page = show("report", schedule.write(tmp_path / "run"))
    for job, span in ((3, "24.0 ms"), (2, "30.0 ms")):
        page.locator("li", has_text=f"spin/7 job {job} missed").get_by_text("See the evidence").click()
        expect(card(page, "Schedule")).to_contain_text(f"Showing {span}")


def test_the_link_of_a_step_picks_its_series(show, tmp_path):
    (tmp_path / "nightly").mkdir()
    for night in range(1, 11):
        text = f"benchmark,time (ms)\nparse,{20 if night > 6 else 10}\nrender,{3000 if night > 4 else 1000}\n"
        (tmp_path / f"nightly/2025-03-{night:02}.csv").write_text(text)
    page = show("report", tmp_path / "nightly")
    assert "Median time (ms)" in labels(card(page, "History"))
    page.locator("li", has_text="render").get_by_text("See the evidence").click()
    expect(card(page, "History")).to_contain_text("Median time (s)")
