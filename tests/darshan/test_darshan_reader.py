"""The container, the job record, names, and the layout of every version of every module."""

import itertools
import random
import zlib

import pytest
from support.darshan_log import COUNTERS, MIB, START, Log, record_id
from support.tool import diagnostics, run, table

VERSIONS = ["3.00", "3.10", "3.20", "3.21", "3.41"]


def counters_of(row):
    return [value for key, value in row.items() if key.isupper()]


@pytest.mark.parametrize(
    ("version", "order", "compression"), list(zip(VERSIONS * 2, "<>" * 5, itertools.cycle(["zlib", "bzip2", "none"])))
)
def test_every_container_gives_the_same_records(tmp_path, version, order, compression):
    log = Log(version=version, order=order, compression=compression)
    log.add("POSIX", "/scratch/a", 3, OPENS=2, F_META_TIME=0.25).end_stream("POSIX")
    log.add("POSIX", "/home/b", -1, BYTES_READ=1 << 40).add("STDIO", "<STDOUT>", WRITES=7)
    log.partial = {"STDIO"}
    path = log.write(tmp_path / "a.darshan")
    rows = table("posix", path, "--columns", "id,rank,name,POSIX_OPENS,POSIX_BYTES_READ,POSIX_F_META_TIME,fs_type")
    assert [list(row.values()) for row in rows] == [
        [record_id("/scratch/a"), 3, "/scratch/a", 2, 0, 0.25, "lustre"],
        [record_id("/home/b"), -1, "/home/b", 0, 1 << 40, 0, "ext4"],
    ]
    modules = [(row["module"], row["slot"], row["partial"]) for row in table("io_modules", path)]
    assert modules == [("POSIX", 1, False), ("STDIO", 9, True)]
    assert table("io_logs", path)[0]["run_time"] == 100


def test_metadata_and_origin(tmp_path):
    log = Log().add("POSIX", "/a")
    log.start_nsec = 5
    path = log.write(tmp_path / "job")
    metadata = {row["key"]: row["value"] for row in table("metadata", path)}
    assert metadata == {
        **{"exe": "/opt/bin/solver --fast", "uid": "1000", "jobid": "77", "nprocs": "4", "start_time": str(START)},
        **{"end_time": str(START + 100), "log_version": "3.41", "compression": "ZLIB", "lib_ver": "3.4.7"},
        **{"h": "cb_nodes=4", "POSIX_version": "4"},
    }
    [source] = table("sources", path)
    assert (source["format"], source["version"], source["origin_unix_ns"]) == ("darshan", "3.41", START * 10**9 + 5)


def test_a_log_without_mounts_keeps_its_command(tmp_path):
    log = Log().add("POSIX", "/a")
    log.mounts = []
    text = run("export", "darshan-parser", log.write(tmp_path / "a.darshan")).stdout
    assert "# exe: /opt/bin/solver --fast\n" in text and "\t/a\tUNKNOWN\tUNKNOWN\n" in text


def test_ids_are_unsigned_and_names_raw(tmp_path):
    log = Log()
    log.names = [(2**64 - 1, b"/caf\xe9\t1"), (5, b""), (5, b"/later"), (6, b"/first"), (6, b"/second")]
    for number in (2**64 - 1, 5, 6, 6, 7):
        log.add("POSIX", number, RENAMED_FROM=2**64 - 1)
    path = log.write(tmp_path / "a.darshan")
    rows = table("posix", path)
    named = [(2**64 - 1, "/caf\\xE9\t1"), (5, "/later"), (6, "/first")]
    assert [(row["id"], row["name"]) for row in rows] == [*named, (6, "/first"), (7, None)]
    assert rows[0]["POSIX_RENAMED_FROM"] == 2**64 - 1
    assert [(row["id"], row["name"]) for row in table("io_names", path)] == named
    run("export", "darshan-parser", path, "-o", tmp_path / "text")
    assert b"\t18446744073709551615\t/caf\xe9\t1\t/\text4\n" in (tmp_path / "text").read_bytes()


@pytest.mark.parametrize("compression", ["zlib", "bzip2", "none"])
def test_many_names_that_pack_well_and_come_in_another_order(tmp_path, compression):
    log = Log(compression=compression)
    numbers = range(1, 60_001)
    log.names = [(number, b"/first" if number % 2 else b"") for number in numbers]
    log.names += [(number, b"/second") for number in numbers]
    opened = random.Random(1).sample(numbers, 400)
    for number in [*opened, 70_000]:
        log.add("POSIX", number, OPENS=1)
    path = log.write(tmp_path / "a.darshan")
    named = {number: "/first" if number % 2 else "/second" for number in opened} | {70_000: None}
    assert {row["id"]: row["name"] for row in table("posix", path)} == named
    assert {row["id"]: row["name"] for row in table("io_files", path)} == named


def test_the_longest_mount_that_holds_the_file_wins(tmp_path):
    chance, log = random.Random(1), Log()
    log.mounts = [(f"fs{i}", point) for i, point in enumerate(["/a", "/a/b", "/ab", "/b/a/a", "/bb"])]
    for _ in range(500):
        log.add("STDIO", "/" + "".join(chance.choices("ab/", k=chance.randint(0, 6))))
    for row in table("stdio", log.write(tmp_path / "a.darshan"), "--columns", "name,mount"):
        fitting = [point for _, point in log.mounts if f"{row['name']}/".startswith(f"{point}/")]
        assert row["mount"] == max(fitting, key=len, default=None)


def insert(values, at, *more):
    return [*values[:at], *more, *values[at:]]


def upgrade_posix(version, c, f):
    c = c[:6] + c[10:] if version == 1 else c
    f = insert(f, 3, -1, -1) if version <= 2 else f
    return (insert(insert(c, 1, -1, -1), 10, -1, -1, 0) if version <= 3 else c) + f


def upgrade_pnetcdf(version, c, f):
    f = insert(f, 1, -1, -1) if version == 1 else f
    return c + f if version == 3 else [-1, c[0] + c[1], *[-1] * 7, f[0], f[1], -1, f[2], f[3], -1, -1, -1]


def unchanged(version, c, f):
    return c + f


# For each module: its table, the numbers of integers and floats in each version, and what they become.
LAYOUTS = {
    "POSIX": ("posix", [(68, 15), (64, 15), (64, 17), (69, 17)], upgrade_posix),
    "MPI-IO": ("mpiio", [(51, 15), (51, 15), (51, 17)], lambda v, c, f: c + (insert(f, 3, -1, -1) if v < 3 else f)),
    "STDIO": ("stdio", [(13, 15), (14, 15)], lambda v, c, f: (insert(c, 1, -1) if v == 1 else c) + f),
    "H5F": (
        "h5f",
        [(1, 2), (1, 4), (3, 5)],
        lambda v, c, f: c + f if v == 3 else [*c, -1, -1, *(insert(f, 1, -1, -1) if v == 1 else f), -1],
    ),
    "H5D": ("h5d", [(94, 17), (95, 17)], lambda v, c, f: ([0] if v == 1 else []) + c + f),
    "PNETCDF_FILE": ("pnetcdf_file", [(2, 2), (2, 4), (9, 8)], upgrade_pnetcdf),
    "PNETCDF_VAR": ("pnetcdf_var", [(121, 17)], unchanged),
    "BG/Q": ("bgq", [(12, 1), (11, 1)], lambda v, c, f: c[-11:] + f),
}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("module", LAYOUTS)
def test_every_version_is_upgraded(tmp_path, module, order):
    name, shapes, upgrade = LAYOUTS[module]
    chance, wanted = random.Random(module), []
    for version, (integers, floats) in enumerate(shapes, 1):
        log = Log(order=order)
        log.versions[module] = version
        for _ in range(20):
            c, f = [chance.getrandbits(62) for _ in range(integers)], [chance.random() for _ in range(floats)]
            if (module, version) == ("POSIX", 1):
                c[6] = 0
            log.raw(module, "/a", 0, c + f)
            wanted.append(upgrade(version, c, f))
        log.write(tmp_path / f"{version}.darshan")
    assert [counters_of(row) for row in table(name, tmp_path)] == wanted


def test_the_first_posix_version_leaves_out_streams(tmp_path):
    log = Log(version="3.00")
    log.versions["POSIX"] = 1
    for name, fopens in (("/stream", 1), ("/plain", 0)):
        log.raw("POSIX", name, 0, [*[0] * 6, fopens, *[0] * 76])
    path = log.write(tmp_path / "a.darshan")
    assert [row["name"] for row in table("posix", path)] == ["/plain"]
    assert diagnostics(path) == {"stream_records": 1}


@pytest.mark.parametrize("order", "<>")
def test_modules_with_more_than_counters(tmp_path, order):
    log, uuids = Log(order=order), bytes(range(32))
    log.raw("DFS", "/f", 0, [*range(52), *[0.5] * 15, uuids]).raw("DAOS", 9, 0, [*range(64), *[0.5] * 15, uuids, 3, 4])
    log.raw("MDHIM", "m", 0, [1, 2, 3, 4, 3, *[0.5] * 4, 7, 8, 9]).raw("MDHIM", "m", 1, [*[0] * 5, *[0.5] * 4, 0])
    log.raw("APXC", "h", 0, [int.from_bytes(b"AUTOPERF", "big"), 3, 2, 1, 4 | 1 << 31, 2, 99])
    log.raw("APXC", "r", 0, range(396))
    path = log.write(tmp_path / "a.darshan")
    lines = run("export", "darshan-parser", path).stdout.split("\n")
    printed = {(fields[3], fields[1]): fields[4:] for line in lines if len(fields := line.split("\t")) == 8}
    place = "00010203-0405-0607-0809-0a0b0c0d0e0f:10111213-1415-1617-1819-1a1b1c1d1e1f"
    assert printed["DFS_SLOWEST_RANK_BYTES", "0"] == ["51", "/f", place, "N/A"]
    assert printed["DAOS_F_SLOWEST_RANK_TIME", "0"] == ["0.500000", "3.4", place, "N/A"]
    assert [printed[f"MDHIM_SERVER_{i}", "0"][0] for i in range(3)] == ["7", "8", "9"]
    assert [row["servers"] for row in table("mdhim", path)] == [[7, 8, 9], []]
    assert counters_of(table("apxc_job", path)[0]) == [1, 2, 3, "MM_CACHE", 0, "CM_QUAD", 1, 99]
    assert counters_of(table("apxc", path)[0]) == list(range(396))


def test_each_log_has_its_own_autoperf_header(tmp_path):
    for timed in (0, 1):
        log = Log().raw("APMPI", "h", 0, [int.from_bytes(b"APMPI", "big"), timed, 0.5, 0.25])
        log.raw("APMPI", "r", 0, [*range(396), *[1.5] * 240, b"node7".ljust(128, b"\0")])
        log.write(tmp_path / f"{timed}.darshan")
    rows = table("apmpi", tmp_path, "--columns", "MPI_PROCESSOR_NAME,MPI_TOTAL_COMM_TIME,MPI_BCAST_TOTAL_SYNC_TIME")
    assert [list(row.values()) for row in rows] == [["node7", 1.5, None], ["node7", 1.5, 1.5]]
    text = run("export", "darshan-parser", tmp_path).stdout
    assert (text.count("\tMPI_TOTAL_COMM_TIME_VARIANCE\t"), text.count("_SYNC_TIME")) == (2, 18)


def test_lustre_layouts(tmp_path):
    Log().lustre("/scratch/a", (MIB, 0, MIB, [4]), (MIB, MIB, -1, [5, 6]), (-1, 0, 0, [7])).write(
        tmp_path / "2.darshan"
    )
    old = Log().raw("LUSTRE", "/scratch/a", -1, [248, 1, 0, MIB, 2, 8, 9])
    old.versions["LUSTRE"] = 1
    old.write(tmp_path / "1.darshan")
    assert [counters_of(row) for row in table("lustre", tmp_path)] == [[1, 2, 248, 1, 0], [2, 3, -1, -1, -1]]
    assert [counters_of(row) for row in table("lustre_components", tmp_path)] == [
        [MIB, 2, -1, -1, 0, -1, -1, None],
        [MIB, 1, 0, 16, 0, MIB, 0, "flash"],
        [MIB, 2, 0, 16, MIB, -1, 0, "flash"],
    ]
    stripes = [(row["component"], row["stripe"], row["ost"]) for row in table("lustre_stripes", tmp_path)]
    assert stripes == [(1, 0, 8), (1, 1, 9), (1, 0, 4), (2, 0, 5), (2, 1, 6)]


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(3))
def test_streams_may_end_anywhere_and_hold_false_starts(tmp_path, seed):
    chance, log = random.Random(seed), Log()
    decoy = zlib.compress(b"decoy").ljust(16, b"\0")
    for number in range(3000):
        log.raw(
            "POSIX", number, number % 4, [number, decoy, chance.randbytes(200), bytes(8 * len(COUNTERS["POSIX"]) - 224)]
        )
    whole = log.streams["POSIX"][0]
    cuts = [0, *sorted(chance.sample(range(len(whole)), [2, 30, 900][seed])), len(whole)]
    # Level 0 stores the decoys as they are. Its header is made that of the other streams.
    streams = [zlib.compress(whole[a:b], chance.choice([0, 6])) for a, b in itertools.pairwise(cuts)]
    log.stored["POSIX"] = b"".join(b"\x78\x9c" + stream[2:] for stream in streams)
    path = log.write(tmp_path / "a.darshan")
    for threads in (1, 4):
        rows = table("posix", path, "--columns", "id,POSIX_OPENS", "--threads", threads)
        assert [(row["id"], row["POSIX_OPENS"]) for row in rows] == [(i, i) for i in range(3000)]
        assert table("io_operations", path, "--threads", threads)[2]["count"] == sum(range(3000))


def test_a_stream_too_long_to_hold_is_read_in_steps(tmp_path):
    log = Log()
    counters = log.counters("POSIX", BYTES_READ=1)
    log.stored["POSIX"] = zlib.compress(b"".join(log.pack([i, 0, counters]) for i in range(32_000)), 1)
    [row] = table("io_summary", log.write(tmp_path / "a.darshan"))
    assert (row["files"], row["total_bytes"]) == (32_000, 32_000)


def test_text_rounds_fractions_and_csv_does_not(tmp_path):
    shown = {1 / 3: "0.333333", -2e-5 / 3: "-0.00000666667", 0.99999999: "1", 0.1: "0.1", 0: "0", float("inf"): "inf"}
    shown |= {123456789.75: "123456790", 1e-30 / 3: "3.33333e-31", 9.9999999e-12: "1e-11"}
    log = Log()
    for seconds in shown:
        log.add("POSIX", str(seconds), F_READ_TIME=seconds)
    command = ("table", "posix", log.write(tmp_path / "a.darshan"), "--columns", "POSIX_F_READ_TIME")
    assert run(*command).stdout.split()[1:] == list(shown.values())
    assert list(map(float, run(*command, "--format", "csv").stdout.split()[1:])) == list(shown)
