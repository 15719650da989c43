"""--from, --to, --track and --event."""

from pathlib import Path

import pytest
from cli_inputs import perf_bytes, write_calls
from support.tool import report, run, table


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--from", "90ms"], range(90, 100)),
        (["--to", "0.01s"], range(10)),
        (["--from", "1000001ns", "--to", "4001us"], range(2, 5)),
        (["--from", "0", "--to", "1min"], range(100)),
        (["--from", "1h"], []),
        (["--track", "11"], range(1, 100, 2)),
        (["--track", "worker"], range(1, 100, 2)),
        (["--track", "w*r"], range(1, 100, 2)),
        (["--track", "*"], range(100)),
        (["--track", "10", "--to", "5ms", "--event", "cpu-clock"], [0, 2, 4]),
    ],
)
def test_tables_and_reports_keep_the_same_samples(recording, options, kept):
    periods = [index + 1 for index in kept]
    assert [row["period"] for row in table("samples", recording, *options)] == periods
    assert sum(row["self"] for row in report(recording, *options)["profile"]) == sum(periods)


def test_filters_keep_the_numbers_of_tracks_and_stacks(recording):
    whole = table("samples", recording)
    assert table("samples", recording, "--track", "worker", "--from", "50ms") == whole[51::2]
    assert [row["track"] for row in table("tracks", recording, "--track", "worker")] == [whole[1]["track"]]


def test_event_picks_the_metric_of_the_report():
    Path("two").write_bytes(perf_bytes(10, events=2))
    assert "page-faults" in run("two").stdout
    summary = report("two", "--event", "page-faults")["summary"]
    assert [(row["metric"], row["count"], row["total"]) for row in summary] == [("page-faults", 5, 30)]


def test_a_window_clips_regions():
    anchor = write_calls("run", [(["a"], 100), (["b"], 100), (["c"], 100)])
    rows = table("profile", anchor, "--from", "70ns", "--to", "210ns")
    assert {row["name"]: row["self"] for row in rows} == {"a": 30, "b": 100, "c": 10}


def test_a_filter_may_match_only_some_sources(recording):
    arguments = [recording, write_calls("run", [(["a"], 1)]), "--track", "worker"]
    assert [(row["source"], row["count"]) for row in table("summary", *arguments)] == [(0, 50)]
    assert [row["source"] for row in table("diagnostics", *arguments) if row["kind"] == "no_match"] == [1]


def test_an_empty_window_is_explained(recording):
    assert "--from" in run(recording, "--from", "1h").stdout
