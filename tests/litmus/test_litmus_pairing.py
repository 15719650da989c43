"""The streaming reader against a model that has the whole file, and against the reference tools if they are there."""

import json
import subprocess
from array import array
from collections import Counter
from dataclasses import replace

import pytest
from support import litmus_overheads as ft
from support.litmus_overheads import CXS, Record, pairs
from support.tool import CORPUS, diagnostics, needs, needs_corpus, report, run, table

SORTING = ("holes", "reordered", "refused_moves", "struck_out")
DROPPED = ("incomplete", "interrupted", "non_rt", "silent")


def samples_in(path, *options):
    found = {}
    for row in table("overhead_samples", path, *options):
        found.setdefault(row["event"], []).append(
            (row["start"] or 0, row["end"] or 0, row["value"], row["cpu"], row["pid"])
        )
    return found


def check_against_model(path, records, *options):
    path.write_bytes(ft.encode(records))
    ordered, counts = ft.sort(records)
    samples, dropped = ft.extract(ordered, "--best-effort" in options)
    assert samples_in(path, *options) == samples
    tables = report(path, *options)
    assert {row["kind"]: row["count"] for row in tables["diagnostics"] if row["kind"] in SORTING} == counts
    assert {row["event"] for row in tables["overheads"]} >= {*samples, *dropped}
    starts = Counter(ft.NAMES.get(record.event, str(record.event)) for record in records)
    for row in tables["overheads"]:
        expected = ft.statistics([sample[2] for sample in samples[row["event"]]])
        assert ft.figures_of(row, expected) == pytest.approx(expected, rel=1e-12)
        assert +Counter({reason: row[reason] for reason in DROPPED}) == dropped[row["event"]]
        assert sum(row[key] for key in ("count", "struck_out", *DROPPED)) == starts[row["event"]]


@pytest.mark.parametrize("seed", range(12))
def test_seeded_traces_give_what_the_model_gives(tmp_path, seed):
    records = ft.random_trace(seed, 2500, faults=[0.003, 0.02, 0.08][seed % 3], cpus=[1, 2, 4, 9][seed % 4])
    check_against_model(tmp_path / "trace", records, *["--best-effort"] * (seed % 2))


@pytest.mark.parametrize("cpus", [1, 40])
def test_long_stretches_without_a_fault(tmp_path, cpus):
    """With many CPUs, a START and its END lie further apart than a vector is long."""
    check_against_model(tmp_path / "trace", ft.random_trace(cpus, 6000, faults=0.0005, cpus=cpus))


@pytest.mark.threaded
def test_faults_at_the_edges_of_blocks(tmp_path):
    check_against_model(tmp_path / "trace", ft.random_trace(99, 70_000, faults=0.01), "--threads", "3")


@pytest.mark.threaded
@pytest.mark.parametrize("hindrance", ["none", "a quiet CPU", "an open START"])
def test_ranges_that_are_read_side_by_side_give_what_one_pass_gives(tmp_path, hindrance):
    """A hindrance is a state that comes from far back, so that a range is read again."""
    if hindrance == "an open START":
        first, repeated = pairs([5], cpu=1, pid=2000)[:-1], pairs(range(1, 5001))
        data = bytearray(ft.encode(first) + ft.encode(repeated) * 180)
        words = memoryview(data).cast("I")
        words[2::4] = array("I", range(len(data) // 16))  # A hole would close it.
    else:
        records = ft.random_trace(5, 20_001, faults=0.01)
        common = ft.encode([record for record in records if record.cpu < 200])
        data = (common * 15 + ft.encode(records) * (hindrance == "a quiet CPU")) * 4
    path = tmp_path / "ft.bin"
    path.write_bytes(data)
    alone = report(path, "--threads", "1")
    assert sum(row["count"] for row in alone["overheads"]) > 50_000
    assert report(path, "--threads", "3") == alone
    assert table("overheads", path, "--threads", "3") == alone["overheads"]  # Without CPUs, samples count in parts.


def test_a_time_is_judged_by_a_record_that_is_far_ahead(tmp_path):
    def quiet(times):
        return [Record(ft.TICK + i % 2, time, cpu, 9 + cpu) for cpu in times for i, time in enumerate(times[cpu])]

    records = quiet({1: [10, 20, 30, 900], 2: [10, 20, 30, 40], 255: [10, 20, 30, 900]}) + pairs([5] * 26_000)
    path = ft.write(tmp_path / "trace", [*records, Record(ft.TICK, 50, 1), Record(ft.TICK, 50, 2)])
    assert diagnostics(path)["struck_out"] == 1
    assert [(row["cpu"], row["value"]) for row in table("overhead_samples", path, "--event", "TICK")] == [
        (2, 10), (2, 10), (255, 10), (255, 870),
    ]  # fmt: skip


def test_samples_wait_for_a_start_that_stays_open_for_long(tmp_path):
    slow = pairs([10**7], cpu=1, pid=2000)
    path = ft.write(tmp_path / "trace", slow[:-1] + pairs([7] * 20_000) + slow[-1:])
    values = [int(line.split(",")[2]) for line in run("export", "ft2csv", "--event", "CXS", path).stdout.splitlines()]
    assert values == [10**7, 1] + [7] * 20_000


@pytest.mark.parametrize(
    ("reason", "event", "records"),
    [
        ("trace_ended", CXS, [Record(CXS, 10)]),
        ("restarted", CXS, [Record(CXS, 10), Record(CXS, 20), Record(CXS + 1, 30)]),
        ("bad_time", CXS, [Record(CXS, 2**48 - 5, 1), Record(CXS + 1, 5, 1)]),
        ("interrupted", CXS, [Record(CXS, 10), Record(CXS + 1, 20, irq=True)]),
        ("interrupted_between", CXS, [Record(CXS, 10), Record(208, 7, irq=True), Record(CXS + 1, 20)]),
        ("non_rt", CXS, [Record(CXS, 10, kind=ft.UNKNOWN), Record(CXS + 1, 20, kind=ft.BEST_EFFORT)]),
        ("struck_out", CXS, [Record(CXS, 5000), Record(CXS + 1, 20)]),
        ("other_record", 40, [Record(40, 10), Record(100, 15), Record(41, 20)]),
    ],
)
def test_each_loss_has_its_reason(tmp_path, reason, event, records):
    rows = table("overhead_losses", ft.write(tmp_path / "ft.bin", pairs([], event, 1) + records), "--event", event)
    counts = sum((Counter(dict(list(row.items())[6:])) for row in rows), Counter())
    assert counts == {"before_first_end": 1, reason: 1}


@pytest.mark.parametrize("layout", ["big", "swapped"])
def test_big_endian_traces_read_the_same(tmp_path, layout):
    records = ft.random_trace(5, 1500)
    (tmp_path / "trace").write_bytes(ft.encode(records, layout))
    assert samples_in(tmp_path / "trace") == ft.extract(ft.sort(records)[0])[0]


@pytest.mark.parametrize("layout", ["big", "swapped"])
def test_big_endian_latencies_alone(tmp_path, layout):
    path = ft.write(tmp_path / "trace", pairs(range(100, 120), ft.LATENCY, pid=7), layout)
    assert [row["value"] for row in table("overhead_samples", path)] == list(range(100, 120))


@pytest.mark.parametrize("layout", ["old", "big-old"])
@pytest.mark.parametrize("start", [10**9, 3 * 2**48 - 60_000, 3 * 2**48 + 5])
def test_the_old_layout_has_64_bits_of_time_and_no_pid(tmp_path, layout, start):
    both = zip(pairs([100] * 1200, time=start), pairs([100] * 1200, ft.TICK, start, cpu=1), strict=True)
    records = ft.numbered([record for two in both for record in two])
    records[50], records[51] = records[51], records[50]  # The top of the time is no pid that would forbid the move.
    (tmp_path / "trace").write_bytes(ft.encode(records, layout))
    samples = table("overhead_samples", tmp_path / "trace")
    assert Counter((row["value"], row["pid"]) for row in samples) == {(100, None): 2400}
    assert samples[-1]["start"] == start + 51 + 1199 * 150


def test_a_new_trace_may_begin_and_end_with_the_idle_task(tmp_path):
    records = pairs([10] * 1500, pid=0)
    records[1500:1502] = [replace(records[1500], pid=77), replace(records[1501], pid=78)]
    samples = table("overhead_samples", ft.write(tmp_path / "trace", records))
    assert Counter((row["value"], row["pid"]) for row in samples) == {(10, 0): 1499, (10, 77): 1}


@needs("ftsort", "ft2csv")
@pytest.mark.parametrize("seed", range(2))
def test_the_reference_tools_give_the_same_bytes(tmp_path, seed):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    for path in (ours, theirs):
        path.write_bytes(ft.encode(ft.random_trace(seed, 8000)))
    subprocess.run(["ftsort", theirs], check=True, capture_output=True)
    for event in ("SCHED", "SEND_RESCHED", "LOCK", "SYSCALL_IN", "RELEASE_LATENCY", "140", "50"):
        expected = subprocess.run(["ft2csv", event, theirs], check=True, capture_output=True, text=True).stdout
        assert expected and run("export", "ft2csv", "--event", event, ours).stdout == expected


@needs_corpus
@pytest.mark.parametrize("mode", ["default", "best_effort"])
def test_the_corpus(mode):
    for expected in (CORPUS / "feather-trace").glob("*.expected.json"):
        wanted = json.loads(expected.read_text())
        path = next(expected.parent.glob(expected.name.replace("expected.json", "bin*")))
        tables = report(path, *["--best-effort"] * (mode == "best_effort"))
        for row in tables["overheads"]:
            figures = {key: value for key, value in wanted[mode].pop(row["event"]).items() if key in row}
            close = {key: value and pytest.approx(value, rel=1e-12) for key, value in figures.items()}
            assert ft.figures_of(row, figures) == close
        assert not wanted[mode]
        counts = {row["kind"]: row["count"] for row in tables["diagnostics"]}
        assert [counts[kind] for kind in SORTING] == [
            wanted["sort"][key] for key in ("holes", "reordered", "refused_moves", "non_monotonic")
        ]
