"""The statistics of one overhead trace, their units, and what the report says of them."""

import random
import struct
from fractions import Fraction

import pytest
from support import litmus_overheads as ft
from support.litmus_overheads import CXS, LATENCY, Record, pairs
from support.tool import report, run, table


@pytest.fixture
def trace(tmp_path):
    return ft.write(tmp_path / "ft.bin", pairs([2000, 4000, 9000]) + pairs([1500, 2500], LATENCY))


@pytest.mark.parametrize("seed", range(4))
def test_statistics_are_exact_however_the_values_are_spread(tmp_path, seed):
    rng = random.Random(seed)
    draws = [lambda: 7, lambda: rng.randrange(4), lambda: rng.randrange(3000), lambda: rng.randrange(2**40)]
    values = [rng.choice(draws[: seed + 1])() for _ in range(6000)]
    records = [Record(LATENCY, value, cpu=i % 3) for i, value in enumerate(values)]
    tables = report(ft.write(tmp_path / "trace", records))
    rows = [*tables["overheads_by_cpu"], *tables["overheads"]]
    for row, own in zip(rows, [values[0::3], values[1::3], values[2::3], values], strict=True):
        expected = ft.statistics(own)
        assert ft.figures_of(row, expected) == pytest.approx(expected, rel=1e-13)
        assert row["sum"] == sum(own)

    bins = tables["overhead_histogram"]
    assert [row["count"] for row in bins] == [sum(row["low"] <= v < row["high"] for v in values) for row in bins]
    assert sum(row["count"] for row in bins) == len(values)
    points = table("overhead_cdf", tmp_path / "trace")
    assert (points[0]["value"], points[-1]["value"], points[-1]["fraction"]) == (min(values), max(values), 1)
    assert len(points) < 1400
    assert all(row["count"] == sum(value <= row["value"] for value in values) for row in points[::40])


def summary(*arguments):
    return [(row["event"], row["unit"], row["max"]) for row in table("overheads", *arguments)]


def test_pairs_stay_in_cycles_without_a_rate(trace):
    assert summary(trace) == [("CXS", "cycles", 9000), ("RELEASE_LATENCY", "ns", 2500)]


def test_the_rate_scales_pairs_and_never_latencies(trace):
    (trace.parent / "params.py").write_text("{'clock-frequency': 2000.0}")
    assert summary(trace) == [("CXS", "ns", 4500), ("RELEASE_LATENCY", "ns", 2500)]
    assert summary(trace, "--cpu-mhz", "500") == [("CXS", "ns", 18000), ("RELEASE_LATENCY", "ns", 2500)]
    assert [(row["value"], row["raw"]) for row in table("overhead_samples", trace)][2:4] == [(4500, 9000), (1500, 1500)]
    expected = ft.statistics([Fraction(value * 1000, 2399) for value in (2000, 4000, 9000)])
    assert ft.figures_of(table("overheads", trace, "--cpu-mhz", "2399")[0], expected) == pytest.approx(expected)


@pytest.mark.parametrize("rate", ["0", "'fast'", "2.4e9"])
def test_an_impossible_rate_is_not_used(trace, rate):
    (trace.parent / "params.py").write_text(f"{{'clock-frequency': {rate}}}")
    done = run("table", "overheads", trace)
    assert "clock-frequency is no rate" in done.stderr and "cycles" in done.stdout


def test_the_profile_is_by_event(trace):
    assert [(row["metric"], row["name"], row["count"], row["self"]) for row in table("profile", trace)] == [
        ("overhead", "CXS", 3, 15000),
        ("latency", "RELEASE_LATENCY", 2, 4000),
    ]


@pytest.mark.parametrize("name", ["CXS", "cxs", "CXS_START", "104"])
def test_an_event_has_several_names(trace, name):
    assert summary(trace, "--event", name) == [("CXS", "cycles", 9000)]


def test_an_event_without_samples_has_a_row_and_a_reason(tmp_path):
    tables = report(ft.write(tmp_path / "ft.bin", [*pairs([5, 6], 190, kind=ft.UNKNOWN), Record(ft.TICK + 1, 2**40)]))
    assert [(row["event"], row["count"], row["max"], row["non_rt"]) for row in tables["overheads"]] == [
        ("TICK", 0, None, 0),
        ("SEND_RESCHED", 0, None, 2),
    ]
    (finding,) = tables["findings"]
    assert finding["subject"] == "SEND_RESCHED" and "--best-effort" in finding["message"]


def test_losses_put_a_maximum_in_doubt(tmp_path, trace):
    assert table("findings", trace) == []
    records = pairs([100] * 20)
    records[5].irq = records[9].irq = True
    tables = report(ft.write(tmp_path / "hit.ft", records))
    (finding,) = tables["findings"]
    assert (finding["rule"], finding["severity"], finding["share"]) == ("untrusted_maximum", "warning", 0.1)
    assert "2 to interrupts" in finding["message"] and tables["overheads"][0]["doubtful"]
    assert "≥100" in run(tmp_path / "hit.ft").stdout


def test_one_large_hole_puts_all_in_doubt(tmp_path):
    records = ft.numbered(pairs([100] * 99))
    (tmp_path / "trace").write_bytes(ft.encode(records[:50] + records[150:]))
    tables = report(tmp_path / "trace")
    assert [(row["rule"], row["share"]) for row in tables["findings"]] == [("lost_records", 0.5)]
    assert (tables["overheads"][0]["incomplete"], tables["overheads"][0]["doubtful"]) == (0, True)


def test_the_page_is_in_microseconds(trace):
    lines = [line.split() for line in run(trace, "--cpu-mhz", "2000").stdout.splitlines()]
    assert ["CXS", "3", "1.000", "2.000", "2.500", "1.472", "4.450", "4.495", "4.500", "25.0%"] in lines
    assert "| CXS | cycles | 3 |" in run(trace, "--format", "markdown").stdout


def test_ft2csv_gives_what_was_recorded(trace, tmp_path):
    export = ("export", "ft2csv", trace, "--cpu-mhz", "2000")
    assert run(*export, "--event", "CXS").stdout.startswith("1000000051, 1000002051, 2000\n")
    assert run(*export, "--event", "RELEASE-LATENCY").stdout == "0, 0, 1500\n0, 0, 2500\n"
    run(*export, "--event", CXS, "--raw", "-o", tmp_path / "out")
    assert struct.unpack("<3f", (tmp_path / "out").read_bytes()) == (2000, 4000, 9000)
    assert "no record of this event (TICK)" in run(*export, "--event", "TICK").stderr
    assert "--event" in run(*export, status=2).stderr
    assert "did you mean SCHED?" in run(*export, "--event", "SHED", status=2).stderr


def test_ft_compute_stats(trace):
    path = trace.rename(trace.parent / "overheads_scheduler=P-FP_locks=MPCP_n=4.bin")
    output = run("export", "ft-compute-stats", path, "--cpu-mhz", "2000").stdout
    assert output.startswith("# ") and len({len(line) for line in output.splitlines()}) == 1
    heading, pair, latency = ([cell.strip() for cell in line[2:].split(",")] for line in output.splitlines())
    assert heading[:8] == ["Plugin", "#cores", "Overhead", "Unit", "Scale", "#tasks", "#samples", "max"]
    assert pair[:7] == ["P-FP_locks=MPCP", "*", "CXS", "microseconds", "1/2000.00", "4", "3"]
    assert " ".join(pair[7:]) == f"4.50000 4.49500 4.45000 4.25000 2.50000 2.00000 1.00000 1.80278 2.16667 {path}"
    assert latency[2:5] + latency[7:8] == ["RELEASE-LATENCY", "microseconds", "1/1000.00", "2.50000"]


def test_exports_say_which_ones_apply(trace):
    assert "ft2csv, ft-compute-stats, parse-exps" in run("export", "st-job-stats", trace, status=2).stderr
