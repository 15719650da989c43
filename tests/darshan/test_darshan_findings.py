"""Each rule, with its fault planted and without it."""

import pytest
from support.darshan_log import GIB, KIB, MIB, Log, transfers
from support.tool import run, table

FILE = "/scratch/out.dat"


@pytest.fixture
def found(tmp_path):
    def findings(log, severity="warning"):
        rows = table("findings", log.write(tmp_path / "a.darshan"))
        assert all("At stake" in row["message"] for row in rows if row["share"])
        return [(row["rule"], row["subject"]) for row in rows if severity in (None, row["severity"])]

    return findings


def one_file(count, size, way="WRITE", seconds=20, **changes):
    return Log(1).add("POSIX", FILE, **transfers(count, size, seconds, way) | changes)


def shared(log, module="POSIX", times=None, moved=None, **counters):
    """Adds a reduced record, from each rank's seconds and bytes."""
    times, moved = times or [10] * log.nprocs, moved or [GIB] * log.nprocs
    slowest = times.index(max(times))

    def variance(values):
        return sum(value**2 for value in values) / len(values) - (sum(values) / len(values)) ** 2

    if module == "POSIX":
        counters = transfers(sum(moved) // (4 * MIB), 4 * MIB, 0) | counters
    counters |= {"BYTES_WRITTEN": sum(moved), "F_WRITE_TIME": sum(times), "F_SLOWEST_RANK_TIME": max(times)}
    counters |= {"SLOWEST_RANK": slowest, "SLOWEST_RANK_BYTES": moved[slowest]}
    return log.add(
        module, FILE, -1, F_VARIANCE_RANK_TIME=variance(times), F_VARIANCE_RANK_BYTES=variance(moved), **counters
    )


def test_a_healthy_job_gets_no_finding(found):
    assert found(shared(Log(16)).lustre(FILE, (MIB, 0, -1, range(16))), None) == []


def test_small_requests(found):
    assert found(one_file(1001, 4 * KIB)) == [("small_requests", FILE)]
    assert found(one_file(1000, 4 * KIB), None) == []
    assert found(one_file(20_000, 4 * MIB, SIZE_WRITE_1M_4M=18_100, SIZE_WRITE_0_100=1900), None) == []


def test_requests_of_exactly_one_mebibyte_are_not_small(found):
    assert found(one_file(5000, MIB), None) == []
    assert found(one_file(5000, MIB, ACCESS1_COUNT=0), None) == []
    assert found(one_file(5000, MIB - 1)) == [("small_requests", FILE)]


def test_many_files_with_one_fault_make_one_finding(found):
    log = Log(16)
    for rank in range(16):
        log.add("POSIX", f"/f{rank}", rank, **transfers(500, KIB, 10 + rank / 10))
    assert found(log) == [("small_requests", "/f15")]


def test_what_costs_nothing_stays_quiet(found):
    assert found(one_file(5000, KIB, seconds=0.01), None) == []
    assert found(one_file(5000, KIB, seconds=0.5), "note") == [("small_requests", FILE)]
    assert found(one_file(5000, KIB, seconds=0.2).add("POSIX", "/big", **transfers(99, GIB, 50)), None) == []


def test_findings_are_ranked_by_their_share(tmp_path):
    log = one_file(5000, 10, seconds=10).add("POSIX", "/b", **transfers(5000, 10, 30))
    rows = table("findings", log.write(tmp_path / "a.darshan"))
    assert [(row["subject"], round(row["share"], 2)) for row in rows] == [("/b", 0.75), (FILE, 0.25)]


def test_straggler_on_a_reduced_file(found):
    assert found(shared(Log(8), times=[2, 2, 2, 30, 2, 2, 2, 2])) == [("straggler", "rank 3")]
    assert found(shared(Log(4), times=[9, 10, 9, 9], moved=[GIB, 9 * GIB, GIB, GIB])) == [("straggler", "rank 1")]
    assert found(shared(Log(4), times=[9, 12, 10, 9]), None) == []


def test_no_rank_lags_where_the_fastest_is_as_slow(found):
    extremes = {"SLOWEST_RANK": 5, "SLOWEST_RANK_BYTES": GIB, "F_SLOWEST_RANK_TIME": 10}
    for fastest, wanted in ((9.5, []), (0, [("straggler", "rank 5")])):
        log = Log(8).add("POSIX", FILE, -1, **transfers(512, 16 * MIB, 10), **extremes, F_FASTEST_RANK_TIME=fastest)
        assert found(log, None) == wanted


def test_a_file_with_few_requests_can_be_read_again(found):
    assert found(one_file(4, GIB, "READ", MAX_BYTE_READ=GIB - 1)) == [("redundant_reads", FILE)]


def test_one_of_several_aggregators_is_no_straggler(found):
    assert found(shared(Log(64), times=[20, *[0] * 15] * 4, moved=[GIB, *[0] * 15] * 4), None) == []


@pytest.mark.parametrize("name", ["/shared", "/own{}"])
def test_straggler_among_records_of_ranks(found, name):
    for slowest, wanted in ((40, [("straggler", "rank 2")]), (6, [])):
        log = Log(8)
        for rank in range(6):
            log.add("POSIX", name.format(rank), rank, **transfers(64, 4 * MIB, slowest if rank == 2 else 5))
        assert found(log, None) == wanted


def test_partial_data(found, tmp_path):
    log = one_file(10, GIB)
    assert found(log, None) == []
    log.partial = {"POSIX", "DXT_POSIX"}
    assert found(log) == [("partial_data", "POSIX"), ("partial_data", "DXT_POSIX")]
    page = run("report", tmp_path / "a.darshan").stdout
    assert "at least 20.0 s" in page and "DARSHAN_MODMEM" in page


def test_misaligned(found):
    assert found(one_file(2000, 2 * MIB, FILE_NOT_ALIGNED=1999)) == [("misaligned", FILE)]
    assert found(one_file(2000, 2 * MIB, FILE_NOT_ALIGNED=200), None) == []


def test_random_access(found):
    assert found(one_file(2000, MIB, "READ", SEQ_READS=1000)) == [("random_access", FILE)]
    assert found(one_file(2000, MIB, "READ", SEQ_READS=1600), None) == []
    assert found(one_file(2000, MIB, "READ", SEQ_READS=1000, OPENS=1000), None) == []


def test_redundant_reads(found):
    assert found(one_file(300, 4 * MIB, "READ", MAX_BYTE_READ=400 * MIB - 1)) == [("redundant_reads", FILE)]
    assert found(one_file(300, 4 * MIB, "READ"), None) == []


def test_metadata_heavy(found):
    assert found(one_file(9, GIB, F_META_TIME=30, STATS=90_000)) == [("metadata_heavy", FILE)]
    assert found(one_file(9, GIB, F_META_TIME=2), None) == []
    log = Log(1)
    for number in range(9):
        log.add("POSIX", f"/{number}", OPENS=500, F_META_TIME=2)
    assert found(log) == [("metadata_heavy", "POSIX")]


def test_many_files(found):
    for nprocs, wanted in ((2, [("many_files", "POSIX")]), (1200, [])):
        log = Log(nprocs)
        for number in range(1200):
            log.add("POSIX", f"/{number}", number % nprocs, **transfers(1, KIB, nprocs / 100))
        assert found(log, None) == wanted


def test_stdio_heavy(found):
    for moved, wanted in ((GIB, [("stdio_heavy", "STDIO")]), (100 * MIB, [])):
        log = one_file(2, GIB).add("STDIO", "/log.txt", WRITES=10**6, BYTES_WRITTEN=moved, F_WRITE_TIME=15)
        assert found(log, None) == wanted


def test_no_collectives(found):
    for calls, wanted in (("INDEP_WRITES", [("no_collectives", FILE)]), ("COLL_WRITES", [])):
        assert found(shared(Log(8), "MPI-IO", **{calls: 100_000}), None) == wanted
    alone = Log(8).add("MPI-IO", FILE, INDEP_WRITES=100_000, BYTES_WRITTEN=GIB, F_WRITE_TIME=20)
    assert found(alone, None) == []


def test_narrow_striping(found):
    assert found(shared(Log(16)).lustre(FILE, (MIB, 0, -1, [3]))) == [("narrow_striping", FILE)]
    assert found(shared(Log(16)).lustre(FILE, (MIB, 0, MIB, [3]), (MIB, MIB, -1, range(8))), None) == []
    assert found(one_file(9, GIB).lustre(FILE, (MIB, 0, -1, [3])), None) == []


def test_hot_ost(found):
    def job(ost_of, seconds_of):
        log = Log(16)
        for rank in range(16):
            log.add("POSIX", f"/scratch/{rank}", rank, **transfers(64, 4 * MIB, seconds_of(rank)))
            log.lustre(f"/scratch/{rank}", (MIB, 0, -1, [ost_of(rank)]), rank=rank)
        return log

    assert found(job(lambda rank: rank % 8, lambda rank: 40 if rank % 8 == 5 else 4)) == [("hot_ost", "OST 5")]
    assert found(job(lambda rank: min(rank, 6), lambda rank: 10)) == [("hot_ost", "OST 6")]
    assert found(job(lambda rank: rank % 8, lambda rank: 4 + rank / 8), None) == []
