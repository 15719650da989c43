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


@pytest.fixture
def rows(tmp_path):
    return lambda log, name="findings": table(name, log.write(tmp_path / "a.darshan"))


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
    assert found(one_file(5000, KIB, seconds=0.9), None) == []
    assert found(one_file(5000, KIB, seconds=0.9).add("POSIX", "/big", **transfers(9, GIB, 5)), "note") == [
        ("small_requests", FILE)
    ]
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


def through_mpiio(log, asked, calls="INDEP_WRITES"):
    return log.add("MPI-IO", FILE, -1, **{calls: 64}, BYTES_WRITTEN=asked, F_WRITE_TIME=160, F_SLOWEST_RANK_TIME=40)


def rewritten():
    counters = transfers(8192, 512 * KIB, 60, "READ") | transfers(8192, 512 * KIB, 60)
    return Log(4).add("POSIX", FILE, -1, **counters, F_SLOWEST_RANK_TIME=30)


def test_amplification_silences_its_symptoms(found, rows):
    assert found(through_mpiio(rewritten(), GIB), None) == [("amplification", FILE)]
    assert found(through_mpiio(rewritten(), 4 * GIB), None) == [("small_requests", FILE)]  # It read back what it wrote.
    [finding] = rows(through_mpiio(rewritten(), GIB))
    assert finding["share"] * 40 == pytest.approx(15 + 15 * 3 / 4)
    assert "MPI_File_write_all" in finding["message"]
    assert "collective" not in rows(through_mpiio(rewritten(), GIB, "COLL_WRITES"))[0]["message"]


@pytest.mark.parametrize("call", ["FSYNCS", "FDSYNCS"])
def test_frequent_sync(found, call):
    assert found(one_file(200, MIB, **{call: 200})) == [("frequent_sync", FILE)]
    assert found(one_file(200, MIB, **{call: 2}), None) == []


def test_an_aggregator_is_no_straggler(found):
    for calls, wanted in (("COLL_WRITES", []), ("INDEP_WRITES", [("straggler", "rank 0")])):
        log = shared(Log(128), times=[30, *[0.1] * 127], moved=[GIB, *[0] * 127])
        assert found(through_mpiio(log, GIB, calls), None) == wanted


def test_metadata_summed_over_ranks_is_not_at_stake(found):
    for metadata, wanted in ((500, []), (20_000, [("metadata_heavy", FILE)])):
        log = Log(1000).add(
            "POSIX", FILE, -1, OPENS=10**5, F_WRITE_TIME=30, F_META_TIME=metadata, F_SLOWEST_RANK_TIME=30.5
        )
        assert found(log, None) == wanted


@pytest.mark.parametrize("name", ["/shared", "/own{}"])
def test_a_stake_is_no_more_than_a_rank_spent(rows, name):
    log = Log(101).add("POSIX", "/big", 0, **transfers(9, GIB, 50))
    for rank in range(1, 101):
        log.add("POSIX", name.format(rank), rank, **transfers(2000, 10, 2))
    [share] = [row["share"] for row in rows(log) if row["rule"] == "small_requests"]
    assert share * 50 == pytest.approx(2, rel=0.01)


def test_large_calls_are_not_told_to_grow(found):
    assert found(Log(1).add("STDIO", FILE, WRITES=1000, BYTES_WRITTEN=16 * GIB, F_WRITE_TIME=50), None) == []
    assert found(shared(Log(8), "MPI-IO", INDEP_WRITES=512), None) == []


def test_a_remedy_names_only_what_the_file_is_used_with(rows):
    def remedy(name):
        return rows(Log(1).add("POSIX", name, **transfers(2000, 2 * MIB, 20), FILE_NOT_ALIGNED=1999))[0]["message"]

    assert remedy("/home/a.tar").endswith("to the block size.")
    assert remedy("/scratch/a.h5").endswith("to the stripe size (H5Pset_alignment).")


@pytest.mark.parametrize("counter", ["F_READ_TIME", "F_META_TIME", "BYTES_READ", "SIZE_READ_0_100"])
def test_a_negative_counter_is_named_and_set_aside(rows, counter):
    log = one_file(9, GIB, **{counter: -7})
    [finding] = rows(log)
    assert finding["rule"] == "impossible_counter" and f"-7 as POSIX_{counter} of rank 0" in finding["message"]
    assert rows(log, "io_costs") == rows(one_file(9, GIB), "io_costs")
    assert rows(log, "io_summary")[0]["time_by_slowest"] == (13 if counter[:2] == "F_" else 20) * 10**9


def test_what_was_not_recorded_is_not_impossible(found):
    assert found(one_file(9, GIB, MMAPS=-1, F_READ_TIME=-1), None) == []
    assert found(shared(Log(4), MMAPS=-4), None) == []


def test_a_negative_bin_is_named(found):
    for value, wanted in ((-MIB, [("impossible_counter", "HEATMAP")]), (MIB, [])):
        assert found(Log(1).heatmap("POSIX", 0, 50.0, [0, 0], [MIB, value]), None) == wanted


def test_threads_take_no_longer_than_their_files_were_open(rows):
    log = Log(1)
    for number in range(8):
        log.add("POSIX", f"/{number}", **transfers(9, GIB, 30), F_OPEN_START_TIMESTAMP=5, F_CLOSE_END_TIMESTAMP=45)
    [job] = rows(log, "io_overview")
    assert job["io_share"] == pytest.approx(0.4) and job["overlapping"]
    assert [row["share"] for row in rows(log, "io_files")] == pytest.approx([1 / 8] * 8)
    assert [row["rule"] for row in rows(log)] == ["impossible_counter"]


@pytest.mark.parametrize(("name", "share"), [("/tmp/pipe_7", 0), ("/tmp/a.fifo", 0), ("/pipe/pipeline.ini", 0.5)])
def test_waiting_on_a_pipe_is_no_io(rows, name, share):
    log = Log(1).add("POSIX", name, **transfers(1, 9, 0, "READ"), F_META_TIME=50)
    assert rows(log, "io_overview")[0]["io_share"] == share
    assert [row["rule"] for row in rows(log)] == ["metadata_heavy" if share else "impossible_counter"]


def test_a_file_system_has_the_share_of_its_files(rows):
    log = shared(Log(16)).add("POSIX", "/home/a", **transfers(9, GIB, 30))
    for name in ("io_files", "io_file_systems"):
        assert [row["share"] for row in rows(log, name)] == pytest.approx([0.75, 0.25])


def test_mounts_match_by_whole_components_except_in_the_parsers_text(rows, tmp_path):
    log = Log(1)
    mounts = {"/scratch/a": "/scratch", "/scratch2/a": "/", "/scratch": "/scratch", "/scratchy": "/", "/scr": "/"}
    for name in mounts:
        log.add("POSIX", name, OPENS=1)
    assert {row["name"]: row["mount"] for row in rows(log, "posix")} == mounts
    assert "\t/scratch2/a\t/scratch\tlustre\n" in run("export", "darshan-parser", tmp_path / "a.darshan").stdout


@pytest.mark.parametrize(("way", "last"), [("READ", "MAX_BYTE_READ"), ("WRITE", "MAX_BYTE_WRITTEN")])
@pytest.mark.parametrize("size", [1, 64])
def test_going_over_the_same_bytes_is_not_random(rows, way, last, size):
    said = {
        row["rule"]: row["message"] for row in rows(one_file(5000, size, way, **{last: size - 1, f"SEQ_{way}S": 0}))
    }
    assert "random_access" not in said and "same bytes" in said["small_requests"]
    said = {row["rule"]: row["message"] for row in rows(one_file(5000, size, way, **{f"SEQ_{way}S": 0}))}
    assert "random_access" in said and "Gather them" in said["small_requests"]


def test_one_rank_does_the_io_of_all(found):
    def job(nprocs, writers):
        log = Log(nprocs)
        for rank in range(writers):
            log.add("POSIX", f"/scratch/{rank}", rank, **transfers(1000, 16 * MIB, 80))
        return log

    assert found(job(512, 1)) == [("straggler", "rank 0")]
    assert found(job(512, 4), None) == found(job(1, 1), None) == []
    assert found(through_mpiio(job(512, 1), 16 * GIB, "COLL_WRITES"), None) == []


@pytest.mark.parametrize("ending", ["pyc", "dat"])
def test_imports_are_not_told_to_change_their_calls(rows, ending):
    log = Log(8)
    for rank in range(8):
        log.add("POSIX", "/env/costliest.pyc", rank, **transfers(2, 9000, 0.06, "READ"), F_META_TIME=0.2)
        for number in range(100):
            log.add("POSIX", f"/env/{number}.{ending}", rank, **transfers(2, 9000, 0.05, "READ"), F_META_TIME=0.1)
    said = {row["rule"]: row["message"] for row in rows(log)}
    assert set(said) == {"metadata_heavy", "small_requests", "redundant_reads"}
    assert {"importing" in message for message in said.values()} == {ending == "pyc"}
    assert "largest part" not in said["metadata_heavy"]


def test_large_files_are_not_told_to_be_packed(found):
    for count, wanted in ((64, []), (1, [("many_files", "POSIX")])):
        log = Log(1)
        for number in range(1200):
            log.add("POSIX", f"/{number}", **transfers(count, 16 * MIB, 0.03), F_META_TIME=0.005)
        assert found(log, None) == wanted


@pytest.mark.parametrize(
    ("name", "flushes", "advice"), [("<STDOUT>", 0, "Print less"), (FILE, 10**6, "fflush"), (FILE, 9, "setvbuf")]
)
def test_the_remedy_fits_the_stream(rows, name, flushes, advice):
    [finding] = rows(Log(1).add("STDIO", name, WRITES=10**6, BYTES_WRITTEN=GIB, F_WRITE_TIME=30, FLUSHES=flushes))
    assert advice in finding["message"]


def test_waiting_for_input_is_no_io(rows):
    for moved, share in ((200, 0), (GIB, 0.9)):
        log = Log(1).add("STDIO", "<STDIN>", OPENS=1, READS=20, BYTES_READ=moved, F_READ_TIME=90)
        assert rows(log, "io_overview")[0]["io_share"] == pytest.approx(share)


def test_a_partial_trace_does_not_put_totals_in_doubt(rows):
    log = one_file(10, GIB)
    log.partial = {"POSIX", "DXT_POSIX"}
    assert ["lower bounds" in row["message"] for row in rows(log)] == [True, False]
