"""A large module is summed in parts, on several threads. A log that is not compressed is summed in one pass."""

import json
import random
import zlib
from itertools import pairwise

import pytest
from support.darshan_log import MIB, Log, transfers
from support.tool import diagnostics, run, table

TABLES = (
    "findings io_summary io_costs io_operations io_sizes io_common_sizes io_patterns io_files io_ranks io_file_systems"
)
RANKS = 24


def random_record(chance):
    counters = transfers(chance.randrange(1, 99), chance.choice((80, 4096, MIB, 9 * MIB)), chance.random() / 9)
    counters |= {key: chance.getrandbits(40) for key in ("STRIDE1_STRIDE", "STRIDE2_STRIDE", "STRIDE3_STRIDE")}
    counters |= {"MMAPS": -1, "STATS": chance.choice((-1, 0, 3)), "FSYNCS": chance.choice((0, 0, 5))}
    counters |= {"F_META_TIME": chance.random() / 9, "F_OPEN_START_TIMESTAMP": chance.random()}
    return counters | ({"F_READ_TIME": 7 * chance.random()} if chance.random() < 0.05 else {})


def large_log(**options):
    """Some files are on several ranks or all, some have no name, some are pipes, and one counter is impossible."""
    log, chance = Log(RANKS, **options), random.Random(1)
    log.mounts.append(("lustre", "/scratch"))
    for rank in range(RANKS):
        for file in range(200):
            names = (f"/scratch/{rank}/{file}", f"/lib/{file}.py", f"/tmp/pipe{rank}-{file}", 1000 + file)
            log.add("POSIX", chance.choices(names, (6, 2, 1, 1))[0], rank, **random_record(chance))
        if rank % 8 == 0:
            log.add("POSIX", f"/scratch/all{rank}", -1, F_SLOWEST_RANK_TIME=0.5, **random_record(chance))
        if rank == 17:
            log.add("POSIX", "/scratch/odd", rank, READS=-9)
        log.end_stream("POSIX")
    return log


def answers(path, *options):
    report = json.loads(run("report", path, "--format", "json", *options).stdout)
    return {name: report[name] for name in TABLES.split()}


@pytest.mark.parametrize(
    ("options", "narrowing"),
    [({}, ()), ({"order": ">"}, ()), ({}, ("--exclude-names", "pipe")), ({}, ("--track", "3"))],
)
def test_parts_add_up_to_one_pass(tmp_path, options, narrowing):
    log = large_log(**options)
    parts = log.write(tmp_path / "parts.darshan")
    assert log.places["POSIX"][1] > 4 * 65536
    log.compression = "none"
    expected = answers(log.write(tmp_path / "whole.darshan"), *narrowing)
    assert narrowing or "impossible_counter" in [row["rule"] for row in expected["findings"]]
    for threads in (1, 7):
        assert answers(parts, *narrowing, "--threads", threads) == expected


@pytest.mark.parametrize("cuts", [(0, 1000, 0), (704 * 3,), (5, 0, 0, 0, 0, 0, 0, 0, -5)])
def test_streams_may_end_inside_records(tmp_path, cuts):
    log = large_log()
    expected = answers(log.write(tmp_path / "a.darshan"))
    data, ends = b"".join(log.streams["POSIX"]), [0]
    while ends[-1] < len(data):
        ends.append(ends[-1] + 704 * 200 + cuts[len(ends) % len(cuts)])
    log.streams["POSIX"] = [data[start:end] for start, end in pairwise(ends)]
    assert answers(log.write(tmp_path / "b.darshan"), "--threads", 3) == expected


@pytest.mark.parametrize("fault", ["checksum", "rank"])
def test_a_part_that_is_damaged_counts_up_to_the_fault(tmp_path, fault):
    log = large_log()
    streams = log.streams["POSIX"]
    if fault == "rank":
        streams[13][704 * 50 + 8] = RANKS
    packed = [zlib.compress(stream) for stream in streams if stream]
    if fault == "checksum":
        packed[13] = packed[13][:-1] + bytes([packed[13][-1] ^ 1])
    log.stored["POSIX"] = b"".join(packed)
    path = log.write(tmp_path / "a.darshan")
    assert f"its {fault}" in run("report", path, status=1).stderr.replace("a record of", "its")
    assert diagnostics(path, "--salvage") == {"corrupt": 1}
    log.stored.clear()
    log.streams["POSIX"] = [*streams[:13], streams[13][: 704 * 50 * (fault == "rank")]]
    expected = table("io_ranks", log.write(tmp_path / "b.darshan"))
    for threads in (1, 4):
        assert table("io_ranks", path, "--salvage", "--threads", threads) == expected


def test_many_files_are_ranked_and_summed_in_stretches(tmp_path):
    log, chance = Log(1), random.Random(2)
    shapes = [
        (seconds, log.counters("POSIX", OPENS=1, BYTES_READ=3, F_META_TIME=seconds / 2**24)) for seconds in range(999)
    ]
    times = {}
    for file in range(1, 40_000):
        times[file], counters = chance.choice(shapes)
        log.raw("POSIX", file, 0, [counters])
        if file % 5000 == 0:
            log.end_stream("POSIX")
    path = log.write(tmp_path / "a.darshan")
    for threads in (1, 4):
        listed = table("io_files", path, "--limit", 70, "--threads", threads)
        assert [row["id"] for row in listed] == sorted(times, key=lambda file: (-times[file], file))[:70]
        [system] = table("io_file_systems", path, "--threads", threads)
        assert (system["files"], system["bytes_read"]) == (len(times), 3 * len(times))
        assert system["metadata_time"] == round(sum(times.values()) / 2**24 * 1e9)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("files", "rule"), [(1, None), (99, "metadata_heavy"), (17_000, "many_files")])
def test_a_part_that_is_the_whole_has_the_share_1(tmp_path, files, rule, seed):
    times = ["F_META_TIME"] if rule == "metadata_heavy" else ["F_META_TIME", "F_READ_TIME"]
    log, chance = Log(8), random.Random(seed)
    shapes = [
        log.counters("POSIX", OPENS=1, READS=1, BYTES_READ=3, **{key: chance.uniform(1, 9) / files for key in times})
        for _ in range(99)
    ]
    for file in range(files):
        for rank in range(8 if files == 1 else 1):
            log.raw("POSIX", f"/scratch/{file}", rank, [chance.choice(shapes)])
    log.add("POSIX", "/idle", 0, OPENS=1)
    report = answers(log.write(tmp_path / "a.darshan"), "--threads", 3)
    assert [row["share"] for row in report["io_file_systems"]] == [1, 0]
    if files == 1:
        assert [row["share"] for row in report["io_files"]] == [1, 0]
    else:
        assert [row["share"] for row in report["findings"] if row["rule"] == rule] == [1]
