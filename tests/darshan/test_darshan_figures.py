"""The computed tables, the time line, the filters, and the pages."""

import random
from collections import Counter

import pytest
from support.darshan_log import GIB, KIB, MIB, Log, transfers
from support.tool import diagnostics, report, run, table

S = 10**9


def picked(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


@pytest.mark.parametrize("seed", range(4))
def test_sums_follow_their_definitions(tmp_path, seed):
    chance, log, records = random.Random(seed), Log(6), []
    for number in range(150):
        for rank in chance.choice([[-1], [chance.randrange(6)], chance.sample(range(6), 3)]):
            record = {
                key: chance.choice([0, chance.randrange(GIB)]) for key in ("BYTES_READ", "BYTES_WRITTEN", "READS")
            }
            record |= {f"F_{key}_TIME": chance.random() for key in ("READ", "WRITE", "META", "SLOWEST_RANK")}
            log.add(
                "POSIX",
                name := f"/{chance.choice(['home', 'scratch']) if rank < 0 else 'tmp'}/{number}",
                rank,
                **record,
            )
            records.append((name, rank, record))
    read, written, opened, own, by_file = Counter(), Counter(), Counter(), Counter(), Counter()
    for name, rank, record in records:
        time = record["F_READ_TIME"] + record["F_WRITE_TIME"] + record["F_META_TIME"]
        read[name] += record["BYTES_READ"]
        written[name] += record["BYTES_WRITTEN"]
        opened[name] += 1 + (rank < 0)
        own[rank] += record["F_SLOWEST_RANK_TIME"] if rank < 0 else time
        by_file[name] += time
    seconds = own.pop(-1) + max(own.values())
    tables = report(log.write(tmp_path / "a.darshan"))
    [summary] = tables["io_summary"]
    uses = Counter((read[name] > 0, written[name] > 0) for name in opened)
    assert picked([summary], "files", "read_only_files", "write_only_files", "read_write_files", "shared_files") == [
        (150, uses[True, False], uses[False, True], uses[True, True], sum(count > 1 for count in opened.values()))
    ]
    assert summary["slowest_rank"] == own.most_common(1)[0][0]
    assert summary["time_by_slowest"] == pytest.approx(seconds * S, abs=2)
    assert summary["mib_per_s"] == pytest.approx((read.total() + written.total()) / MIB / seconds)
    assert tables["io_overview"][0]["io_share"] == pytest.approx(seconds / 100)
    for name in ("io_costs", "io_files", "io_file_systems", "io_ranks"):
        assert sum(row["bytes_read"] for row in tables[name]) == read.total()
        assert sum(row["reads"] for row in tables[name]) == sum(record["READS"] for *_, record in records)
    assert sum(row["share"] for row in tables["io_files"]) == pytest.approx(1)
    assert picked(tables["profile"], "metric", "name") == [("POSIX", name) for name, _ in by_file.most_common()]
    assert tables["profile"][0]["self"] == pytest.approx(max(by_file.values()) * S, abs=2)


def test_requests_and_layers(tmp_path):
    log = Log(2).add("POSIX", "/a", 0, **transfers(10, 4 * KIB, 2) | {"MMAPS": -1, "FILE_NOT_ALIGNED": 3})
    log.add("POSIX", "/b", 1, **transfers(20, 2 * MIB, 3, "READ") | {"MMAPS": -1, "CONSEC_READS": 5})
    log.add("MPI-IO", "/b", 1, COLL_READS=20, BYTES_READ=40 * MIB, F_READ_TIME=4)
    tables = report(log.write(tmp_path / "a.darshan"))
    assert picked(tables["io_overview"], "program", "module", "io_time") == [("solver", "MPI-IO", 4 * S)]
    assert picked(tables["io_costs"], "module", "time_per_rank") == [("POSIX", 2.5 * S), ("MPI-IO", 2 * S)]
    operations = {row["operation"]: row["count"] for row in tables["io_operations"]}
    assert [operations[name] for name in ("read", "write", "open", "mmap", "collective read")] == [20, 10, 2, None, 20]
    sizes = [row for row in tables["io_sizes"] if row["reads"] or row["writes"]]
    assert picked(sizes, "least", "most", "reads", "writes") == [(KIB + 1, 10 * KIB, 0, 10), (MIB + 1, 4 * MIB, 20, 0)]
    assert picked(tables["io_common_sizes"], "size", "count") == [(2 * MIB, 20), (4 * KIB, 10)]
    patterns = picked(tables["io_patterns"], "count", "consecutive", "sequential", "misaligned")
    assert patterns == [(20, 5, 19, None), (10, 9, 9, None), (30, 14, 28, 3)]
    assert picked(tables["io_file_kinds"][:1], "mean_size", "max_size") == [(20 * MIB + 20 * KIB, 40 * MIB)]
    assert picked(table("io_costs", tmp_path / "a.darshan", "--event", "mpi-io"), "module") == [("MPI-IO",)]


def test_osts_get_what_the_layout_gives_them(tmp_path):
    log = Log().add("POSIX", "/scratch/a", **transfers(9, MIB // 2, 9))
    log.lustre("/scratch/a", (MIB, 0, MIB, [7]), (MIB, MIB, -1, [1, 2, 3]))
    rows = table("io_osts", log.write(tmp_path / "a.darshan"))
    assert picked(rows, "ost", "bytes_written", "time") == [
        (1, 1.5 * MIB, 3 * S),
        (7, MIB, 2 * S),
        (2, MIB, 2 * S),
        (3, MIB, 2 * S),
    ]


def traced(order="<"):
    log = Log(2, order=order).dxt("/a", 0, [(0, 100, 1.0, 3.0, 2**63 + 5)], [(5, 7, 4.0, 4.5, 6)])
    log.dxt("/b.h5", 1, [(8, 50, 2.0, 2.25, 6)]).dxt("/a", 1, [(9, 60, 0.5, 3.5)], module="DXT_MPIIO")
    log.versions |= {"DXT_POSIX": 2, "DXT_MPIIO": 1}
    return log


@pytest.mark.parametrize("order", "<>")
def test_dxt_fills_segments_and_slices(tmp_path, order):
    path = traced(order).write(tmp_path / "a.darshan")
    assert picked(table("dxt", path), "module", "rank", "thread", "name", "operation", "offset", "length", "end") == [
        ("DXT_POSIX", 0, 2**63 + 5, "/a", "write", 0, 100, 3 * S),
        ("DXT_POSIX", 0, 6, "/a", "read", 5, 7, 4.5 * S),
        ("DXT_POSIX", 1, 6, "/b.h5", "write", 8, 50, 2.25 * S),
        ("DXT_MPIIO", 1, None, "/a", "write", -1, 60, 3.5 * S),
    ]
    assert picked(table("dxt_records", path), "host", "writes", "reads") == [("node0", 1, 1), *[("node1", 1, 0)] * 2]
    rows = table("slices", path, "--from", "2.1s", "--to", "3s", "--track", "1")
    assert picked(rows, "track", "name", "category", "start", "duration") == [
        (1, "/b.h5", "POSIX write", 2.1 * S, 0.15 * S),
        (1, "/a", "MPI-IO write", 2.1 * S, 0.9 * S),
    ]
    assert diagnostics(path, "--to", "1s") == {"whole_run": 1}


def test_heatmaps_fill_counters(tmp_path):
    log = Log(2).add("MPI-IO", "/a").heatmap("MPIIO", 0, 0.5, [1, 2], [3, 4]).heatmap("MPIIO", 1, 0.5, [0, 6], [7, 0])
    path = log.write(tmp_path / "a.darshan")
    rows = table("counters", path, "--track", "1", "--from", "500ms")
    assert picked(rows, "track", "name", "time", "value") == [
        (1, "MPI-IO read", S / 2, 6),
        (1, "MPI-IO write", S / 2, 0),
    ]
    assert picked(table("counters", path, "--event", "MPI-IO write"), "value") == [(3,), (4,), (7,), (0,)]
    cells = picked(table("io_heatmap", path), "rank", "start", "bytes_read", "bytes_written")
    assert cells == [(0, 0, 1, 3), (0, S / 2, 2, 4), (1, 0, 0, 7), (1, S / 2, 6, 0)]


def test_a_heatmap_of_dxt_is_bounded_and_loses_no_byte(tmp_path):
    chance, log, moved = random.Random(1), Log(2000), Counter()
    for rank in range(0, 2000, 7):
        starts = [chance.uniform(0, 101) for _ in range(5)]
        writes = [(0, chance.randrange(GIB), start, start + chance.choice([0, 0.1, 3])) for start in starts]
        log.dxt("/a", rank, writes)
        moved[rank // 4 * 4] += sum(write[1] for write in writes)
    for row in table("io_heatmap", log.write(tmp_path / "a.darshan")):
        assert (row["ranks"], row["duration"], row["origin"]) == (4, S / 2, "dxt") and row["start"] < 100 * S
        moved[row["rank"]] -= row["bytes_written"]
    assert set(moved.values()) == {0}


def test_the_page_draws_the_heatmap(tmp_path):
    log = Log(2).heatmap("POSIX", 0, 50.0, [0, 0], [MIB, 0]).heatmap("POSIX", 1, 50.0, [0, MIB // 8], [0, 0])
    page = run("report", log.write(tmp_path / "a.darshan")).stdout
    assert f"0 │{'█' * 42}{' ' * 42}│\n" in page and f"1 │{' ' * 42}{'░' * 42}│\n" in page


@pytest.mark.parametrize(("seconds", "verdict"), [(80, "I/O dominates"), (0.2, "I/O is not the problem")])
def test_the_page_opens_with_a_verdict(tmp_path, seconds, verdict):
    log = Log().add("POSIX", b"/a\x1b[31m|", **transfers(5000, KIB, seconds))
    page = run("report", log.write(tmp_path / "a.darshan")).stdout
    assert ("small_requests" in page[page.index(verdict) : page.index("\nlayer")]) == (seconds > 1)
    assert f"{seconds:.1f}% of the run time" in page and "\x1b" not in page
    assert "31m\\|" in run("report", tmp_path / "a.darshan", "--format", "markdown").stdout


def test_names_narrow_every_table(tmp_path):
    log = traced()
    for name in ("/a", "/b.h5", "/c12.h5"):
        log.add("POSIX", name, BYTES_READ=1)
    path = log.write(tmp_path / "a.darshan")
    assert picked(table("dxt", path, "--include-names", r"\.h5$"), "name") == [("/b.h5",)]
    options = ["--include-names", "h5", "--include-names", "^/a", "--exclude-names", r"(?:c|d)\d+"]
    assert sorted(picked(table("io_files", path, *options), "name")) == [("/a",), ("/b.h5",)]
    assert "regular expression" in run("report", path, "--include-names", "(", status=2).stderr
