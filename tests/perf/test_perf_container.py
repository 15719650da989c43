"""Files, pipes, folders, compression, byte orders and features."""

import pytest
from support.perf_data import USUAL_FIELDS, Event, Feature, Field, Flag, Record, zstd_packed
from support.perf_views import APP, column, in_app, leaves, places, samples, started, with_samples
from support.tool import diagnostics, needs, run, table

both_orders = pytest.mark.parametrize("order", "<>")
both_modes = pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
both_compressions = pytest.mark.parametrize("kind", [Record.COMPRESSED, Record.COMPRESSED2])


def assert_whole(path, count):
    assert [(row["time"], places(row)) for row in samples(path)] == [(n, in_app(n, 0x800)) for n in range(1, count + 1)]
    assert diagnostics(path) == {}


@both_orders
@both_modes
@pytest.mark.parametrize("attr_size", [64, 72, 80, 96, 112, 136, 256])
def test_attrs_of_any_size(tmp_path, order, pipe, attr_size):
    assert_whole(with_samples(3, order=order, attr_size=attr_size).write(tmp_path, pipe), 3)


def test_pipe_on_stdin():
    assert [row["time"] for row in table("samples", "-", input=with_samples(3).as_pipe())] == [1, 2, 3]


@both_orders
@both_modes
@both_compressions
@pytest.mark.parametrize("body_size", [3, 61, 60000])
def test_records_straddle_compressed_bodies(tmp_path, order, pipe, kind, body_size):
    recording = with_samples(100, order=order)
    recording.compress(kind, body_size)
    assert_whole(recording.write(tmp_path, pipe), 100)


@needs("zstd")
@both_compressions
def test_a_small_body_inflates_to_megabytes(tmp_path, kind):
    recording = started()
    recording.sample(APP, 1, period=3, callers=[APP + 9] * 100)
    recording.records += recording.records[-1:] * 2999
    recording.compress(kind, 60000, zstd_packed)
    [summary] = table("summary", recording.write(tmp_path))
    assert (summary["count"], summary["total"]) == (3000, 9000)


def test_plain_records_lie_between_compressed_ones(tmp_path):
    recording = with_samples(50)
    recording.compress(body_size=333)
    for record in recording.take_records():
        recording.records.append(record)
        recording.end_round()
    assert_whole(recording.write(tmp_path), 50)


@both_orders
@both_modes
def test_features(tmp_path, order, pipe):
    recording = with_samples(1, order=order)
    recording.features |= {
        Feature.OS_RELEASE: recording.string("6.1.0"),
        Feature.VERSION: recording.string("6.16"),
        Feature.COMMAND: recording.pack("I", 2) + recording.string("perf") + recording.string("record"),
        Feature.CLOCK_DATA: recording.pack("IIQQ", 1, 1, 1_700_000_000_000_000_500, 500),
        70: b"from a newer perf",
    }
    path = recording.write(tmp_path, pipe)
    metadata = {row["key"]: row["value"] for row in table("metadata", path)}
    assert metadata.items() >= {"host": "testhost", "kernel": "6.1.0", "command": "perf record"}.items()
    [source] = table("sources", path)
    assert (source["format"], source["version"], source["origin_unix_ns"]) == ("perf", "6.16", 17 * 10**17)


@both_orders
def test_events_without_names_are_named_from_their_attrs(tmp_path, order):
    fields = USUAL_FIELDS | Field.ID
    events = [Event(None, fields, (1,), config=1), Event(None, fields, (2,), type=0, flags=(Flag.EXCLUDE_KERNEL,))]
    rows = table("metrics", started(*events, order=order).write(tmp_path))
    assert [(row["metric"], row["unit"]) for row in rows] == [("task-clock", "ns"), ("cycles:u", "events")]


def test_a_pipe_renames_an_event(tmp_path):
    recording = started(Event(ids=(7,)))
    recording.add(Record.EVENT_UPDATE, recording.words(2, 7) + b"renamed\0")
    recording.sample(APP, 1)
    assert column("event", recording.write(tmp_path, pipe=True)) == ["renamed"]


@both_modes
@pytest.mark.parametrize("size", [0, 24, 300_000])
@pytest.mark.parametrize(("kind", "layout"), [(Record.TRACING_DATA, "I4x"), (Record.AUXTRACE, "Q32x")])
def test_payloads_outside_a_records_size_are_stepped_over(tmp_path, pipe, size, kind, layout):
    recording = with_samples(1)
    recording.add(kind, recording.pack(layout, size), payload=b"\xff" * size)
    recording.sample(APP, 2)
    path = recording.write(tmp_path, pipe)
    assert column("time", path) == [1, 2]
    assert ("hardware_trace" in diagnostics(path)) == (kind == Record.AUXTRACE)


@pytest.mark.threaded
@pytest.mark.parametrize("blocks", [1, 3])
@pytest.mark.parametrize("gap", [-56, -8, -4, 0, 8])
def test_a_payload_may_end_anywhere_near_the_end_of_a_block(tmp_path, blocks, gap):
    recording = with_samples(1)
    size = blocks * (256 << 10) + gap - sum(map(len, recording.records)) - 48
    recording.add(Record.AUXTRACE, recording.pack("Q32x", size), payload=b"\xff" * size)
    for number in (2, 3):
        recording.sample(APP, number)
    assert column("time", recording.write(tmp_path), "--threads", 3) == [1, 2, 3]


def test_unknown_and_unaligned_records_are_skipped_and_counted(tmp_path):
    recording = with_samples(3)
    recording.records[3:3] = [recording.record(50, b"odd"), recording.record(200)]
    path = recording.write(tmp_path)
    assert leaves(path) == in_app(1, 2, 3)
    assert diagnostics(path) == {"unknown_record": 2}


def threads_folder(tmp_path, compressed=False):
    recording = started()
    main, parts = recording.take_records(), []
    for part in range(3):
        for time in range(1 + part, 31, 3):
            recording.sample(APP + time, time, callers=[APP + 0x801])
        if compressed:
            recording.compress(body_size=100)
        parts.append(recording.take_records())
    recording.records = main
    return recording.write_folder(tmp_path, [*parts, []])


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("named", ["perf.data", "perf.data/data", "."])
def test_a_threads_folder_is_one_source(tmp_path, compressed, named):
    threads_folder(tmp_path, compressed)
    assert len(table("sources", tmp_path / named)) == 1
    assert_whole(tmp_path / named, 30)


@pytest.mark.parametrize("missing", ["data.0", "data.1"])
def test_a_threads_folder_with_a_gap_is_refused(tmp_path, missing):
    folder = threads_folder(tmp_path)
    (folder / missing).unlink()
    assert missing in run("table", "samples", folder, status=1).stderr


@pytest.mark.parametrize("missing", ["data.0", "data.1"])
def test_salvage_reads_the_files_after_a_gap(tmp_path, missing):
    folder = threads_folder(tmp_path)
    (folder / missing).unlink()
    assert len(column("time", folder, "--salvage")) == 20
    assert diagnostics(folder, "--salvage") == {"unreadable": 1}


def test_a_threads_folder_with_a_cut_file(tmp_path):
    folder = threads_folder(tmp_path)
    (folder / "data.1").write_bytes((folder / "data.1").read_bytes()[:-5])
    assert "data.1" in run("table", "samples", folder, status=1).stderr
    assert column("time", folder, "--salvage") == [time for time in range(1, 31) if time != 29]
    assert diagnostics(folder, "--salvage") == {"truncated": 1}
