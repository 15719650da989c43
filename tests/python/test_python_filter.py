"""A filtered trace answers as one that was opened with the filter, and shares what its parent has decoded."""

import random
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import perfloom
import pytest
from support import litmus_overheads, mixed
from support.package import needs_duckdb
from support.perf_data import PID, USUAL_FIELDS, Event, Field
from support.perf_views import APP, started

SAMPLES, THREADS, EVENTS = 3000, 3, ("one", "two")
TRACKS = {"w0": {0}, "w1": {1}, "w[01]": {0, 1}, "w[12]": {1, 2}}


def write_recording(folder, compressed=False, padding=1604):
    """Sample N has time N + 1, and lies near its place in a file of about twenty runs."""
    rng = random.Random(3)
    fields = USUAL_FIELDS | Field.ID | Field.RAW
    recording = started(*(Event(name, fields, (number + 1,)) for number, name in enumerate(EVENTS)))
    for thread in range(THREADS):
        recording.comm(f"w{thread}", tid=PID + 1 + thread)
    model = []
    for time in sorted(range(SAMPLES), key=lambda time: time + rng.randrange(300)):
        thread, event, period = rng.randrange(THREADS), rng.randrange(2), rng.randrange(1, 99)
        callers = [APP + 0x1000 * rng.randrange(1, 3 + time // 1000) + 1 for _ in range(rng.randrange(1, 6))]
        values = {"tid": PID + 1 + thread, "event": event, "period": period, "raw": bytes(padding)}
        recording.sample(APP + rng.randrange(50), time + 1, callers=callers, **values)
        model.append((time, thread, EVENTS[event], period))
    if compressed:
        recording.compress(body_size=60000)
    return recording.write(folder), model


@pytest.fixture(scope="module", params=["plain", "compressed"])
def recorded(request, tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("filter"), request.param == "compressed")


def random_filter(rng):
    start = rng.randrange(SAMPLES // 2)
    choices = {
        "from_": f"{start}ns",
        "to": f"{start + rng.randrange(1, SAMPLES)}ns",
        "track": rng.choice(list(TRACKS)),
        "event": rng.choice(EVENTS),
    }
    return {name: value for name, value in choices.items() if rng.random() < 0.4}


def keeps(options, time, thread, event):
    in_window = int(options.get("from_", "0ns")[:-2]) <= time < int(options.get("to", f"{SAMPLES}ns")[:-2])
    return in_window and thread in TRACKS.get(options.get("track"), {thread}) and options.get("event", event) == event


def rows(trace, *names):
    return [trace.table(name).to_pylist() for name in names]


@pytest.mark.parametrize("seed", range(12))
def test_filters_keep_what_they_all_keep_in_any_order(recorded, seed):
    path, model = recorded
    rng = random.Random(seed)
    filters = [random_filter(rng) for _ in range(rng.randrange(2, 4))]
    kept = sorted(sample for sample in model if all(keeps(options, *sample[:3]) for options in filters))
    totals = Counter()
    for _, _, event, period in kept:
        totals[event] += period
    whole = {row["time"]: row for row in perfloom.open(path, quiet=True).table("samples").to_pylist()}
    for read_before in (False, True):
        rng.shuffle(filters)
        trace = perfloom.open(path, quiet=True, **filters[0])
        if read_before:
            trace.table("frames").to_pylist()
        for options in filters[1:]:
            trace = trace.filter(**options)
        summary, samples = rows(trace, "summary", "samples")
        assert {row["metric"]: row["total"] for row in summary} == totals
        assert samples == [whole[time + 1] for time, *_ in kept]


@pytest.mark.parametrize("seed", range(6))
def test_a_filter_of_a_decoded_trace_equals_opening_with_it(recorded, seed):
    options = random_filter(random.Random(seed)) | {"from_": f"{seed + 1}ns"}
    whole = perfloom.open(recorded[0], quiet=True)
    numbered = rows(whole, "stacks", "frames", "binaries")
    narrower = whole.filter(**options)
    for names in (["profile", "call_tree"], ["samples", "diagnostics", "contents"]):
        assert rows(narrower, *names) == rows(perfloom.open(recorded[0], quiet=True, **options), *names)
    assert str(narrower.report()) == str(perfloom.open(recorded[0], quiet=True, **options).report())
    assert rows(narrower, "stacks", "frames", "binaries") == numbered


def test_a_decoded_recording_is_not_read_again(tmp_path):
    path, _ = write_recording(tmp_path)
    expected = rows(perfloom.open(path, quiet=True, to="900ns"), "samples", "stacks", "profile")
    whole, undecoded = perfloom.open(path, quiet=True), perfloom.open(path, quiet=True)
    rows(whole, "profile")
    rows(undecoded, "tracks")
    path.write_bytes(b"")
    assert rows(whole.filter(to="900ns"), "samples", "stacks", "profile") == expected
    with pytest.raises(perfloom.Error):
        rows(undecoded, "samples")


def test_a_report_of_a_window_reads_only_its_part_of_the_file(tmp_path):
    path, _ = write_recording(tmp_path)
    expected = rows(perfloom.open(path, quiet=True, to="500ns"), "profile")
    whole = perfloom.open(path, quiet=True)
    rows(whole, "tracks")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert rows(whole.filter(to="500ns"), "profile") == expected


def test_a_scan_goes_on_when_another_fails_in_the_decoding_that_they_share(tmp_path):
    """The file takes several steps to decode, and the first gives a batch of stacks."""
    pytest.importorskip("pyarrow")
    path, _ = write_recording(tmp_path, padding=12004)
    content, trace = path.read_bytes(), perfloom.open(path, quiet=True, threads=1)
    expected = perfloom.open(path, quiet=True).table("stacks").to_pylist()
    chunks = trace.table("stacks").arrow_chunks(1)
    got = next(chunks).to_pylist()
    path.write_bytes(b"")
    with pytest.raises(perfloom.Error):
        rows(trace, "samples")
    path.write_bytes(content)
    assert len(got) < len(expected)
    assert got + [row for chunk in chunks for row in chunk.to_pylist()] == expected


@pytest.mark.threaded
def test_threads_decode_and_filter_one_trace_at_once(recorded):
    questions = [({}, "samples"), ({}, "stacks"), ({"track": "w1"}, "samples"), ({"to": "999ns"}, "call_tree")] * 2
    expected = [rows(perfloom.open(recorded[0], quiet=True, **options), name) for options, name in questions]
    for _ in range(3):
        whole = perfloom.open(recorded[0], quiet=True, threads=3)
        handles = [whole.filter(**options) for options, _ in questions]
        with ThreadPoolExecutor(len(questions)) as threads:
            assert list(threads.map(rows, handles, [name for _, name in questions])) == expected


def test_a_report_names_all_its_filters(recorded):
    narrow = perfloom.open(recorded[0], quiet=True, track="w[01]", to=1).filter(track="w[12]", to=2)
    assert "--to 1s --track w[12] --track w[01]" in str(narrow.report())


def test_handles_are_closed_apart(recorded):
    whole = perfloom.open(recorded[0], quiet=True)
    first, second = whole.filter(to="10ns"), whole.filter(to="20ns")
    first.close()
    assert len(*rows(whole, "samples")) == SAMPLES
    whole.close()
    assert len(*rows(second.filter(from_="5ns"), "samples")) == 15
    with pytest.raises(perfloom.UsageError, match="closed"):
        whole.filter(to=1)


def test_wrong_filters(recorded):
    whole = perfloom.open(recorded[0], quiet=True)
    with pytest.raises(perfloom.UsageError, match="window is empty"):
        whole.filter(from_=2, to=1)
    with pytest.raises(TypeError, match="symfs"):
        whole.filter(symfs="/")
    with pytest.raises(perfloom.UsageError, match="nobody"):
        rows(whole.filter(track="nobody").filter(to=1), "samples")
    assert rows(whole.filter(to="5ns").filter(from_="9ns"), "samples", "profile") == [[], []]


def answers(trace):
    """All tables that the trace fills, and its warnings."""
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        names = sorted({row["table"] for row in trace.table("contents").to_pylist()})
        return {name: repr(rows(trace, name)) for name in names}, {str(warning.message) for warning in heard}


@pytest.mark.parametrize(
    "options", [{"from_": 0.01, "to": 0.4}, {"to": "50ns"}, {"track": 1}, {"event": "POSIX"}, {"event": "CXS"}], ids=str
)
def test_every_format_is_filtered_as_by_opening(tmp_path, options):
    mixed.all_formats(tmp_path)
    records = litmus_overheads.pairs([5, 6, 7]) + litmus_overheads.pairs([8, 9], litmus_overheads.SCHED, 2 * 10**9)
    litmus_overheads.write(tmp_path / "overheads" / "overheads.bin", records)
    whole = perfloom.open(tmp_path)
    before = answers(whole)
    assert answers(whole.filter(**options)) == answers(perfloom.open(tmp_path, **options)) != before
    assert answers(whole) == before


def test_two_events_of_overheads_leave_none(tmp_path):
    records = litmus_overheads.pairs([5, 6, 7]) + litmus_overheads.pairs([8, 9], litmus_overheads.SCHED, 2 * 10**9)
    litmus_overheads.write(tmp_path / "overheads.bin", records)
    switches = perfloom.open(tmp_path, quiet=True).filter(event="CXS")
    assert len(*rows(switches.filter(event="CXS"), "overhead_samples")) == 3
    with pytest.raises(perfloom.UsageError, match="SCHED"):
        rows(switches.filter(event="SCHED"), "overhead_samples")


def test_a_filter_picks_one_pmu_of_a_hybrid_cpu(tmp_path):
    fields = USUAL_FIELDS | Field.IDENTIFIER
    recording = started(
        Event("cpu_atom/cycles/", fields, (1,), 0, 10 << 32), Event("cpu_core/cycles/", fields, (2,), 0, 4 << 32)
    )
    for time, event in enumerate([0, 1, 1], 1):
        recording.sample(APP, time, event=event)
    whole = perfloom.open(recording.write(tmp_path), quiet=True)
    assert [row["event"] for row in whole.table("samples").to_pylist()] == ["cycles"] * 3
    assert [row["time"] for row in whole.filter(event="cpu_core/cycles/").table("samples").to_pylist()] == [2, 3]


@pytest.mark.threaded
@needs_duckdb
def test_the_threads_of_a_query_share_the_rows_of_one_recording(recorded):
    path, model = recorded
    trace = perfloom.open(path, quiet=True, threads=4).filter(event="one")
    sql = "select count(*) n, sum(period) total from samples join stacks using (stack) join frames using (frame)"
    periods = [period for _, _, event, period in model if event == "one"]
    assert trace.query(sql).to_pylist() == [{"n": len(periods), "total": sum(periods)}]
    for name in ("samples", "stacks"):
        assert trace.query(f"select stack from {name}").to_pydict() == trace.table(name, ["stack"]).to_pydict()


@needs_duckdb
def test_expressions_of_several_handles_all_apply(tmp_path):
    (tmp_path / "in.folded").write_text("main;a;b 1\nmain;a 2\nmain;b 4\nmain;a;b;c 8\nmain;a;b;d 16\n")
    wider = perfloom.open(tmp_path / "in.folded", focus="^a", hide="b")
    narrower = wider.filter(focus="b", ignore="c")
    assert {row["name"]: row["self"] for row in narrower.table("profile").to_pylist()} == {"main": 0, "a": 1, "d": 16}
    assert wider.query("select sum(weight) n from samples").to_pylist() == [{"n": 27}]
    with pytest.raises(perfloom.UsageError, match="character 2"):
        wider.filter(hide="a(")
