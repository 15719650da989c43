"""Logs that are cut, corrupt, unfinished or of another version."""

import bz2
import gzip
import random
import zlib

import pytest
from support.darshan_log import MIB, Log
from support.tool import diagnostics, run, table


def three_streams(**options):
    log = Log(**options).add("STDIO", "/s")
    for rank in range(3):
        log.add("POSIX", f"/f{rank}", rank, OPENS=rank).end_stream("POSIX")
    return log


def ranks(path, *options):
    return [row["rank"] for row in table("posix", path, "--columns", "rank", *options)]


@pytest.mark.parametrize("compression", ["zlib", "bzip2"])
def test_a_corrupt_stream_names_its_module(tmp_path, compression):
    log = three_streams(compression=compression)
    data = bytearray(log.encode())
    offset = log.places["POSIX"][0] + len(log.compress(log.streams["POSIX"][:1]))
    data[offset + len(log.compress(log.streams["POSIX"][1:2])) - 3] ^= 0x55  # Its checksum.
    path = tmp_path / "a.darshan"
    path.write_bytes(data)
    message = run("report", path, status=1).stderr
    assert f"byte {offset}: the POSIX module" in message and "--salvage" in message
    assert len(table("stdio", path)) == 1
    assert ranks(path, "--salvage") == [0]
    assert [row["module"] for row in table("io_summary", path, "--salvage")] == ["POSIX", "STDIO"]
    assert diagnostics(path, "--salvage") == {"corrupt": 1}


def test_a_cut_log_keeps_its_whole_streams(tmp_path):
    log = three_streams()
    path = tmp_path / "a.darshan"
    path.write_bytes(log.encode()[: sum(log.places["POSIX"]) - 2])
    assert "the POSIX module" in run("table", "metadata", path, status=1).stderr
    assert ranks(path, "--salvage") == [0, 1]
    assert diagnostics(path, "--salvage") == {"truncated": 2}


def test_damaged_names_leave_the_records(tmp_path):
    log = three_streams()
    log.stored["names"] = b"\x78\x9c\xff\xff\xff\xff"
    path = log.write(tmp_path / "a.darshan")
    assert "the table of names" in run("table", "posix", path, status=1).stderr
    assert [row["name"] for row in table("posix", path, "--salvage")] == [None] * 3


@pytest.mark.parametrize(
    ("module", "rank", "values", "cause"),
    [
        ("POSIX", 4, [0] * 86, "rank 4, in a job of 4"),
        ("POSIX", -2, [0] * 86, "rank -2"),
        ("POSIX", 0, [0] * 85, "ends inside a record"),
        ("LUSTRE", 0, [1 << 60, 0], "components"),
        ("LUSTRE", 0, [1, -1], "-1 stripes"),
        ("LUSTRE", 0, [1, 1, MIB, 2, *[0] * 7, 3], "2 stripes in a component"),
        ("HEATMAP", 0, [0.1, 1 << 40, 0, 0], "bins"),
        ("MDHIM", 0, [0, 0, 0, 0, -5, 0, 0, 0, 0, 0], "-5 servers"),
        ("DXT_POSIX", 0, [0, bytes(64), -1, 0], "-1 writes"),
        ("DXT_POSIX", 0, [0, bytes(64), 1 << 30, 0, 0, 0, 0, 0], "ends before the segments"),
        ("APMPI", 0, [1, 0, 0, 0], "header record"),
    ],
)
def test_stored_counts_and_ranks_are_checked(tmp_path, module, rank, values, cause):
    path = Log().raw(module, "/a", rank, values).add("STDIO", "/s").write(tmp_path / "a.darshan")
    message = run("report", path, status=1).stderr
    assert f"the {module} module" in message and cause in message
    assert "STDIO" in run("report", path, "--salvage").stdout


@pytest.mark.parametrize("nprocs", [0, -1, 1 << 40])
def test_the_number_of_ranks_is_checked(tmp_path, nprocs):
    assert f"claims {nprocs} ranks" in run("report", Log(nprocs).write(tmp_path / "a.darshan"), status=1).stderr


@pytest.mark.parametrize(("compression", "streams"), [("zlib", 1), ("zlib", 24), ("bzip2", 1)])
def test_a_region_that_inflates_without_end_is_refused(tmp_path, compression, streams):
    log = Log(compression=compression).add("STDIO", "/s")
    log.stored["DXT_POSIX"] = (zlib if compression == "zlib" else bz2).compress(bytes(24 * MIB // streams)) * streams
    path = log.write(tmp_path / "a.darshan")
    assert "the DXT_POSIX module inflates to more than" in run("report", path, status=1).stderr


def test_unknown_modules_and_versions_are_skipped(tmp_path):
    log = three_streams().raw("slot 40", "/a", 0, [1])
    log.versions["STDIO"] = 3
    path = log.write(tmp_path / "a.darshan")
    done = run("export", "darshan-parser", path)
    assert "slot 40" in done.stderr and "STDIO, version 3" in done.stderr
    assert "\nPOSIX\t2\t" in done.stdout and "\nSTDIO\t" not in done.stdout
    assert diagnostics(path) == {"unknown_module": 1, "unknown_version": 1}


def test_format_3_20_is_doubted(tmp_path):
    assert diagnostics(Log(version="3.20").write(tmp_path / "a.darshan")) == {"doubtful_counters": 1}


def test_other_formats_are_refused_by_name(tmp_path):
    (tmp_path / "old.gz").write_bytes(gzip.compress(b"2.06\0\0\0\0" + (6567223).to_bytes(8, "big") + bytes(2000)))
    assert "Darshan 2.x log (format 2.06)" in run("report", tmp_path / "old.gz", status=1).stderr
    (tmp_path / "new").write_bytes(b"4.00" + Log().encode()[4:])
    assert "format '4.00' is unknown" in run("report", tmp_path / "new", status=1).stderr


def test_patterns_that_leave_nothing_are_named(tmp_path):
    path = Log().add("POSIX", "/scratch/a", OPENS=1).write(tmp_path / "a.darshan")
    assert diagnostics(path, "--include-names", "^/home") == {"no_match": 1}
    assert diagnostics(path, "--include-names", "^/scratch") == {}


def test_unfinished_logs_are_named_in_a_folder(tmp_path):
    three_streams().write(tmp_path / "whole.darshan")
    (tmp_path / "whole.darshan.txt").write_text("not a log")
    (tmp_path / "headless.darshan_partial").write_bytes(bytes(360) + three_streams(version="3.21").encode()[360:])
    (tmp_path / "newer.darshan_partial").write_bytes(bytes(1328) + three_streams().encode()[1328:])
    (tmp_path / "blank.darshan_partial").write_bytes(bytes(5000))
    (tmp_path / "empty.darshan_partial").touch()
    three_streams().write(tmp_path / "renamed.darshan_partial")
    done = run("report", tmp_path, status=1)
    assert "whole.darshan" in done.stdout and ".txt" not in done.stderr
    for name in ("headless", "newer", "blank", "empty", "renamed"):
        assert f"{name}.darshan_partial: this is an unfinished Darshan log" in done.stderr
    assert diagnostics(tmp_path / "renamed.darshan_partial", "--salvage") == {"unfinished": 1}


@pytest.mark.threaded
@pytest.mark.parametrize(
    "command",
    [
        ["report"],
        ["report", "--format", "json"],
        ["export", "darshan-dxt-parser"],
        ["export", "darshan-parser", "--base", "--total", "--perf", "--file"],
    ],
)
def test_wild_values_never_crash(tmp_path, command):
    """No checksum guards an uncompressed log, so the values reach the decoders and the analysis."""
    chance = random.Random(len(command))
    log = Log(compression="none")
    for rank in (-1, 0, 1):
        for module in ("POSIX", "MPI-IO", "STDIO"):
            log.add(module, f"/scratch/{rank < 0}", rank, BYTES_READ=1 << 30, F_READ_TIME=5, F_SLOWEST_RANK_TIME=4)
        log.lustre(f"/scratch/{rank < 0}", (MIB, 0, MIB, [1]), (MIB, MIB, -1, [2, 3]))
        log.heatmap("POSIX", rank, 0.5, [1, 2], [3, 4]).dxt("/scratch/True", rank, [(0, 4 * MIB, 1, 2)])
    wild = [-1, -2, 1, 2**63 - 1, -(2**63), 2**62, 1e300, -1e300, 1e-300, float("inf"), float("nan"), 3.0, 5000]
    clean = {module: streams[0] for module, streams in log.streams.items()}
    for number in range(150):
        for module, original in clean.items():
            log.streams[module] = [words := bytearray(original)]
            for at in chance.sample(range(0, len(words), 8), len(words) // chance.choice([60, 200, 9000])):
                words[at : at + 8] = log.pack([chance.choice(wild)])
        log.partial, log.seconds = set(), chance.choice([0, 10, 2**62, -5])
        log.stored = {"HEATMAP": b""} if number % 2 else {}
        log.write(tmp_path / f"{number}.darshan")
    run(*command, tmp_path, "--salvage", "--threads", 3, "-o", tmp_path / "out")
    for number in range(4 if command == ["report"] else 0):
        assert "layer" in run("report", *(tmp_path / f"{number * 4 + i}.darshan" for i in range(4)), "--salvage").stdout
    assert (tmp_path / "out").stat().st_size > 1000


@pytest.mark.parametrize("region", ["names", "POSIX", "STDIO"])
def test_a_header_that_has_lost_the_size_of_a_region(tmp_path, region):
    log = Log().add("POSIX", "/a", OPENS=1).add("STDIO", "/b", OPENS=1)
    data, (offset, size) = log.encode(), log.places[region]
    (tmp_path / "a.darshan").write_bytes(data.replace(log.pack([offset, size]), log.pack([offset, 0])))
    assert diagnostics(tmp_path / "a.darshan")["unclaimed_bytes"] == size


@pytest.mark.parametrize("format_name", ["firefox", "perfetto"])
def test_a_time_line_that_claims_to_be_shared(tmp_path, format_name):
    segments = [(0, 9, 1.0, 2.0)]
    logs = [Log().dxt("/a", -1, segments), Log().dxt("/a", -1, segments, module="DXT_MPIIO")]
    logs += [Log().heatmap("POSIX", -1, 0.5, [1], [2])] * (format_name == "perfetto")
    for log in logs:
        assert "rank -1" in run("export", format_name, log.write(tmp_path / "a.darshan"), status=1).stderr
