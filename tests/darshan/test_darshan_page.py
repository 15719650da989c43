"""The blocks of the HTML page: they agree with the text, and hold what each finding links to."""

import json
import re
from collections import Counter

import pytest
from support.darshan_log import GIB, KIB, MIB, Log, transfers
from support.tool import run, table


def blocks_of(*arguments):
    text = run("report", *arguments, "--format", "html").stdout
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])["blocks"]


def options(block):
    return [choice["option"] for choice in block["choices"]]


def card(blocks, name, *chosen):
    """The first variant that has those options."""
    return next(block for block in blocks if block.get("id") == name and set(chosen) <= set(options(block)))


def keys(block):
    return [row[0] for row in block["rows"]]


def remark_after(blocks, block):
    return blocks[blocks.index(block) + 1].get("text")


def link(blocks, rule):
    """The card, layer and row that the first finding of a rule opens. They must be on the page."""
    evidence = next(b for b in blocks if b["kind"] == "finding" and b["text"].startswith(f"{rule}:"))["evidence"]
    name, layer, row = (evidence.get(part) for part in ("cards", "option", "row"))
    target = card(blocks, name, *filter(None, [layer]))
    assert row is None or row in keys(target)
    return name, layer, row


@pytest.fixture
def page(tmp_path):
    return lambda log: blocks_of(log.write(tmp_path / "a.darshan"))


def test_files_come_in_the_order_of_the_text(tmp_path):
    """Summed over the ranks, /all has most time; but the job waits longest for /own. STDIO has less than either."""
    log = Log(8).add("POSIX", "/own", 0, **transfers(10, GIB, 20))
    log.add("POSIX", "/all", -1, **transfers(80, GIB, 40), F_SLOWEST_RANK_TIME=5)
    log.add("STDIO", "/notes", 0, OPENS=1, WRITES=1, BYTES_WRITTEN=10, F_WRITE_TIME=1)
    path = log.write(tmp_path / "a.darshan")
    blocks = blocks_of(path)
    in_text = re.findall(r"(?m)^ *([\d.]+%) .* (/own|/all|/notes)$", run("report", path).stdout)
    assert [(row[1][0], row[0]) for row in card(blocks, "files")["rows"]] == in_text
    assert in_text == [("80.0%", "/own"), ("20.0%", "/all")]
    assert keys(card(blocks, "files", "STDIO")) == ["/notes"]


def test_small_requests_open_the_sizes_of_their_layer(page):
    log = Log(1).add("POSIX", "/large", **transfers(10, GIB, 30))
    small = {"INDEP_WRITES": 5000, "BYTES_WRITTEN": 5000 * KIB, "SIZE_WRITE_AGG_100_1K": 5000, "F_WRITE_TIME": 20}
    blocks = page(log.add("MPI-IO", "/small", **small))
    assert options(card(blocks, "sizes")) == ["POSIX"]
    assert link(blocks, "small_requests") == ("sizes", "MPI-IO", None)


def test_a_hot_ost_opens_its_row(page):
    log = Log(16)
    for rank in range(16):
        log.add("POSIX", f"/scratch/{rank}", rank, **transfers(64, 4 * MIB, 40 if rank % 8 == 5 else 4))
        log.lustre(f"/scratch/{rank}", (MIB, 0, -1, [rank % 8]), rank=rank)
    blocks = page(log)
    assert link(blocks, "hot_ost") == ("osts", None, "OST 5")
    assert len(keys(card(blocks, "osts"))) == 8


def test_a_straggler_opens_its_rank_or_else_the_file_that_all_share(page):
    log = Log(8)
    for rank in range(8):
        log.add("POSIX", f"/own{rank}", rank, **transfers(64, 4 * MIB, 40 if rank == 2 else 5))
    assert link(page(log), "straggler") == ("ranks", "POSIX", "rank 2")
    slowest = {"SLOWEST_RANK": 5, "SLOWEST_RANK_BYTES": GIB, "F_SLOWEST_RANK_TIME": 10}
    log = Log(8).add("POSIX", "/all", -1, **transfers(512, 16 * MIB, 10), **slowest)
    assert link(page(log), "straggler") == ("files", "POSIX", "/all")


def test_the_median_rank_is_in_sight_without_those_above_it(page):
    log = Log(100)
    for rank in range(100):
        log.add("POSIX", f"/own{rank}", rank, **transfers(1, GIB, 20 - rank / 100))
    ranks = card(page(log), "ranks")
    assert (ranks["shown"], [keys(ranks)[place] for place in ranks["pinned"]]) == (3, ["rank 50"])


def test_a_partial_layer_opens_its_row(page):
    log = Log(1).add("POSIX", "/a", **transfers(10, GIB, 20))
    log.partial = {"POSIX"}
    assert link(page(log), "partial_data") == ("layers", None, "POSIX")


def test_a_cheap_file_is_kept_if_a_finding_names_it(page, tmp_path):
    log = Log(1)
    for number in range(520):
        log.add("POSIX", f"/large/{number}", **transfers(1, GIB, 0.1))
    for number in range(100):
        log.add("POSIX", f"/again/{number}", **transfers(4, GIB, 0.09 - number / 1e4, "READ") | {"MAX_BYTE_READ": GIB})
    blocks = page(log)
    assert link(blocks, "redundant_reads") == ("files", "POSIX", "/again/0")
    files = card(blocks, "files")
    assert len(keys(files)) == 501 and "119 more" in remark_after(blocks, files)
    assert len(table("io_files", tmp_path / "a.darshan")) == 620


def test_heatmaps_sum_their_table(page, tmp_path):
    log = Log(200).add("POSIX", "/a", **transfers(10, GIB, 20))
    for rank in range(200):
        log.heatmap("POSIX", rank, 25.0, [rank, 0, 0, 0], [0, 10**6, 0, rank])
    blocks = page(log)
    for way, columns in {"Read": ["read"], "Written": ["written"], "Read and written": ["read", "written"]}.items():
        expected = Counter()
        for row in table("io_heatmap", tmp_path / "a.darshan"):
            expected[row["start"] // row["duration"], row["rank"] // 4] += sum(row[f"bytes_{c}"] for c in columns)
        chart = card(blocks, "heatmap", "POSIX", way)
        cells = chart["items"][0][3]
        assert {(cells[at], cells[at + 1]): cells[at + 2] for at in range(0, len(cells), 3)} == +expected
        assert remark_after(blocks, chart) == "Each row sums 4 ranks."


def test_the_job_with_most_at_stake_is_kept_though_it_has_least_time(tmp_path):
    count = 4100  # Enough for the list of logs to be cut while they are read.
    for number in range(count):
        requests = transfers(1, GIB, 10 + number / count) if number else transfers(5000, KIB, 5)
        log = Log(1).add("POSIX", f"/scratch/{number}", **requests)
        log.jobid = 90000 + number
        log.write(tmp_path / f"{number:04}.darshan")
    blocks = blocks_of(tmp_path)
    assert keys(card(blocks, "stakes")) == ["90000"]
    jobs = card(blocks, "job")
    assert keys(jobs)[-1] == "90000" and len(keys(jobs)) + jobs["dropped"] == count
    assert keys(card(blocks, "file"))[-1] == "/scratch/0"
    logs = card(blocks, "log")
    assert keys(logs)[-1] == str(tmp_path / "0000.darshan")
    assert f"{count - 1001:,} more" in remark_after(blocks, logs)
    assert sum(row["by"] == "log" for row in table("io_combined", tmp_path)) == 1000


def test_a_finding_of_several_logs_opens_the_log_that_it_names(tmp_path):
    for number in range(6):
        Log(1).add("POSIX", "/in", **transfers(5000 if number < 2 else 5, KIB, number + 10)).write(
            tmp_path / f"{number}.darshan"
        )
    assert link(blocks_of(tmp_path), "small_requests") == ("log", None, str(tmp_path / "1.darshan"))


def test_what_only_pages_need_is_no_table_of_users():
    assert "io_evidence" not in run("table", "--list").stdout
