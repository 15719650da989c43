"""simpleperf's own records and features."""

import random
import struct

import pytest
from support.perf_data import KERNEL, KERNEL_MODE, USER, Feature, Field, Flag, Read, Record, Recording, zstd_packed
from support.perf_views import places, samples, stack_names
from support.simpleperf_data import (
    EVENT_IDS,
    KERNEL_SYMBOLS,
    SPLIT,
    SPLIT_END,
    TRACING_DATA,
    UNWINDER_NOTE,
    UNWOUND,
    Simpleperf,
    clock,
)
from support.tool import diagnostics, run, table

TEXT = 0xFFFFFF8000000000


def with_one_sample(*events, **options):
    recording = Simpleperf(*events, **options)
    recording.load("/data/app/libapp.so", ["main", "work"])
    recording.hit(10, "main", "work")
    return recording


def test_it_describes_itself(tmp_path):
    path = with_one_sample(
        clock(name="cpu-cycles", type=0, flags=(*UNWOUND, Flag.EXCLUDE_KERNEL)),
        simpleperf_version="1.build.7",
        app_package_name="org.example",
        android_version="",
        clockid="realtime",
    ).write(tmp_path)
    (source,) = table("sources", path, "--input-format", "simpleperf")
    assert (source["format"], source["version"], source["origin_unix_ns"]) == ("simpleperf", "1.build.7", 0)
    metadata = {row["key"]: row["value"] for row in table("metadata", path)}
    assert metadata["app_package_name"] == "org.example" and "android_version" not in metadata
    assert [row["metric"] for row in table("metrics", path)] == ["cpu-cycles:u"]


def test_callers_are_not_moved_again_and_the_leaf_is_kept(tmp_path):
    recording = Simpleperf()
    recording.map(0x1000, 0x1000, "/lib.so")
    recording.sample(0x1010, 1, chain=[USER, 0x1010, 0x1020])
    recording.sample(0x1014, 2, chain=[USER, 0x1010, 0x1020])
    assert [[address for _, address in places(sample)] for sample in samples(recording.write(tmp_path))] == [
        [0x10, 0x20],
        [0x14, 0x10, 0x20],
    ]


def test_the_oldest_recordings_are_known_by_their_command(tmp_path):
    recording = Recording()
    recording.features[Feature.COMMAND] = recording.pack("I", 1) + recording.string("/system/xbin/simpleperf")
    assert table("sources", recording.write(tmp_path))[0]["format"] == "simpleperf"


def test_a_stack_unwound_on_the_device_has_no_depth_limit(tmp_path):
    recording = with_one_sample()
    recording.hit(20, *["work"] * 127)
    assert diagnostics(recording.write(tmp_path)) == {}


@pytest.mark.parametrize("lines", [3, 9000])
@pytest.mark.parametrize("way", ["split", "whole", "compressed"])
def test_the_kernels_list_in_a_record_of_any_size(tmp_path, lines, way):
    recording = Simpleperf()
    text = "".join(f"{TEXT + 16 * i:016x} T function_{i:020}\n" for i in range(lines))
    recording.add_sized(KERNEL_SYMBOLS, text.encode(), split=way == "split")
    recording.add_own(UNWINDER_NOTE, bytes(44))
    for time, number in enumerate([0, lines - 1], 1):
        recording.sample(TEXT + 16 * number + 1, time, mode=KERNEL_MODE, chain=[KERNEL, TEXT + 16 * number + 1])
    if way == "compressed":
        recording.compress(codec=zstd_packed)
    assert stack_names(recording.write(tmp_path)) == [[f"function_{0:020}"], [f"function_{lines - 1:020}"]]


def test_later_ids_extend_the_map(tmp_path):
    recording = with_one_sample(clock(), clock(name="page-faults", config=2, ids=(2,)))
    recording.add_own(EVENT_IDS, recording.words(1, 1, 77))
    recording.hit(20, "main", id=77)
    assert [row["event"] for row in table("samples", recording.write(tmp_path))] == ["cpu-clock", "page-faults"]


@pytest.mark.parametrize("kind", [TRACING_DATA, Record.TRACING_DATA])
def test_tracepoints_are_named_by_their_formats(tmp_path, kind):
    def sized(data):
        return struct.pack("<Q", len(data)) + data

    recording = Simpleperf(clock(name="", type=2, config=91))
    data = (
        b"\x17\x08Dtracing0.5\0\0\x08"
        + struct.pack("<I", 4096)
        + b"header_page\0"
        + sized(b"p")
        + b"header_event\0"
        + sized(b"")
    )
    data += struct.pack("<II", 0, 1) + b"kmem\0" + struct.pack("<I", 1) + sized(b"name: kfree\nID: 91\nformat:\n")
    recording.add_sized(kind, data)
    recording.sample(1, 1)
    assert [row["event"] for row in table("samples", recording.write(tmp_path))] == ["kmem:kfree"]


def test_added_counters_are_readings_and_not_samples(tmp_path):
    shape = {"fields": clock().fields | Field.READ, "read_format": Read.ID | Read.GROUP}
    recording = Simpleperf(clock(**shape), clock(name="instructions", type=0, config=1, ids=(2,), **shape))
    recording.sample(1, 10, period=5, readings=[(1, 5), (2, 70)])
    recording.sample(1, 20, period=6, readings=[(1, 11), (2, 90)])
    path = recording.write(tmp_path)
    assert [(row["event"], row["weight"]) for row in table("samples", path)] == [("cpu-clock", 5), ("cpu-clock", 6)]
    assert [(row["time"], row["value"]) for row in table("counters", path, "--event", "instructions")] == [
        (10, 70),
        (20, 90),
    ]


def test_mappings_read_from_proc_hold_for_a_process_forked_before(tmp_path):
    recording = with_one_sample()
    recording.fork(200, parent=150, time=20)
    recording.map(recording.addresses["main"] - 4, 0x1000, "/data/app/libapp.so", pid=200)
    recording.hit(30, "work", pid=200)
    assert stack_names(recording.write(tmp_path))[1] == ["work"]


def test_losses_name_simpleperfs_options(tmp_path):
    recording = with_one_sample(
        record_stat="sample_record_count=1,userspace_lost_samples=4,userspace_truncated_stack_samples=2"
    )
    recording.lost(3, time=11)
    recording.add_own(32800, b"new")
    path = recording.write(tmp_path)
    assert diagnostics(path) == {"lost_samples": 3, "dropped_samples": 4, "shortened_stacks": 2, "unknown_record": 1}
    assert "simpleperf record -m" in run("table", "samples", path).stderr


@pytest.mark.parametrize("fault", ["unended split", "id of no event", "long list"])
def test_a_damaged_record_is_refused_or_salvaged(tmp_path, fault):
    recording = with_one_sample()
    if fault == "unended split":
        recording.add(SPLIT, recording.pack("IHH", KERNEL_SYMBOLS, 1, 0))
        recording.add(SPLIT_END)
    else:
        recording.add_own(
            *((EVENT_IDS, recording.words(1, 9, 5)) if fault == "id of no event" else (KERNEL_SYMBOLS, b"\xff\0\0\0"))
        )
    path = recording.write(tmp_path)
    assert "do not fit" in run(path, status=1).stderr
    assert len(table("samples", path, "--salvage")) == 1


@pytest.mark.parametrize("protobuf", [False, True])
def test_no_damage_to_the_tables_crashes(tmp_path, protobuf):
    recording = with_one_sample(protobuf=protobuf, trace_offcpu="true")
    whole, chance = recording.as_file(), random.Random(4)
    features = recording.data_offset + len(b"".join(recording.records))
    for number in range(60):
        data = bytearray(whole)
        data[chance.randrange(features, len(data))] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
        (tmp_path / f"perf-{number}.data").write_bytes(data)
    done = run("report", tmp_path, "--format", "jsonl", status=1)
    assert done.stdout.count('"format":"simpleperf"') + done.stderr.count(".data: byte ") == 60
