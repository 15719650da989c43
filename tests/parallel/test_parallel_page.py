"""The HTML page of a parallel program, as the blocks that it embeds."""

import json
import re

import pytest
from parallel_job import Job
from support.otf2_archive import Archive
from support.tool import run, table

MS = 10**6


class Page:
    def __init__(self, *arguments):
        html = run("report", *arguments, "--format", "html").stdout
        data = json.loads(re.search(r'<script[^>]* type="application/json"[^>]*>(.*?)</script>', html, re.S)[1])
        self.blocks, self.names = data["blocks"], data["names"]

    def of_kind(self, kind):
        return [block for block in self.blocks if block["kind"] == kind]

    def card(self, name, option=None):
        """The variant with that option, or else the first."""
        variants = [block for block in self.blocks if block.get("id") == name]
        return next((each for each in variants if option in [c["option"] for c in each["choices"]]), variants[0])

    def remark(self, name):
        return self.blocks[self.blocks.index(self.card(name)) + 1].get("text", "")

    def items(self, name):
        return {self.names[label]: numbers for label, _, _, numbers in self.card(name)["items"] if numbers}

    def evidence(self, index=0):
        """The cells of the row that a finding's link marks, by column."""
        link = self.of_kind("finding")[index]["evidence"]
        table = self.card(link["cards"].split()[0], link.get("option"))
        [cells] = [cells for key, *cells in table["rows"] if key == link["row"]]
        return {column["title"]: text(cell) for column, cell in zip(table["columns"], cells, strict=True)}


def text(cell):
    return cell if isinstance(cell, str) else cell[0]


def pass_along(job, order, start=0, late=40):
    """All solve for 10 ms, and the first for longer. Then a message goes from each to the next. Returns the end."""
    sent = start + (10 + late) * MS
    for turn, rank in enumerate(order):
        solved = start + 10 * MS if turn else sent
        job.tracks[rank].call(start, solved, "solve")
        if turn:
            job.receive(rank, solved, sent + 2 * turn, order[turn - 1])
        if turn + 1 < len(order):
            job.send(rank, sent + 2 * turn + 1, sent + 2 * turn + 2, order[turn + 1])
    return sent + 2 * len(order)


@pytest.fixture
def two_causes(tmp_path):
    """Rank 2 sends late, and then rank 1 is late for a barrier."""
    job = Job(tmp_path, 4)
    now = pass_along(job, [2, 0, 1, 3])
    for rank, track in enumerate(job.tracks):
        arrival = now + (30 if rank == 1 else 10) * MS
        track.call(now, arrival, "write")
        job.collective("MPI_Barrier", rank, arrival, now + 31 * MS)
    return job.write()


def test_the_page_says_what_the_text_says_in_its_order(two_causes):
    page, rest = Page(two_causes), " ".join(run("report", two_causes).stdout.split())
    said = []
    for block in page.blocks:
        if block["kind"] in ("finding", "item") and not block.get("extra"):
            said.append(f"{block['label']} {block['text']}")
        elif block.get("id") == "waits":
            said += [" ".join(map(text, cells)) for _, *cells in block["rows"]]
    starts = ["warning", "warning", "37.0%", "18.5%", "efficiency", "critical", "imbalance", "messages"]
    assert [line.split()[0] for line in said] == starts
    for line in said:
        _, found, rest = rest.partition(line)
        assert found, line


def test_each_finding_opens_the_rank_that_was_waited_for(two_causes):
    page = Page(two_causes)
    wanted = ("waited for", "waiting", "waiters", "mostly in ← called from")
    assert [page.evidence(0)[key] for key in wanted] == ["rank 2", "40.0 ms", "1", "MPI_Recv"]
    assert [page.evidence(1)[key] for key in wanted] == ["rank 1", "60.0 ms", "3", "MPI_Barrier"]


def test_the_root_has_its_row_though_the_filter_hides_its_waiters(two_causes):
    page = Page(two_causes, "--track", "3")
    assert "because rank 2 is late" in page.of_kind("finding")[0]["text"]
    assert [page.evidence()[key] for key in ("waited for", "waiting", "its own waits")] == ["rank 2", "0 ns", ""]
    assert list(page.items("wait-bars")) == ["rank 3"]


def test_a_rank_with_several_threads_is_found_by_the_one_that_was_late(tmp_path):
    job = Job(tmp_path, 2)
    job.tracks[job.thread(1)].call(0, MS, "help")
    pass_along(job, [1, 0])
    page = Page(job.write())
    assert "because rank 1 is late" in page.of_kind("finding")[0]["text"]
    assert page.evidence()["waited for"] == "rank 1 (master)"
    assert list(page.items("wait-bars")) == ["rank 0", "rank 1"]


def test_the_pictures_hold_the_planted_figures(two_causes):
    page = Page(two_causes)
    bars = {label: [round(value / MS) for value in values] for label, values in page.items("wait-bars").items()}
    assert bars == {"rank 0": [40, 20], "rank 1": [40, 0], "rank 2": [0, 20], "rank 3": [40, 20]}
    assert page.items("critical-regions")["solve"] == [20 * MS, 30 * MS]
    assert {"rank 1", "rank 2"} <= set(page.items("critical"))
    for option, value in ("Bytes", 8), ("Messages", 1):
        assert page.card("matrix", option)["items"][0][3] == [1, 0, value, 3, 1, value, 0, 2, value]
    assert [text(cell) for cell in page.card("imbalance")["rows"][0][1:]] == [
        *("solve", "10.0 ms", "20.0 ms", "50.0 ms", "30.0 ms", "rank 2")
    ]


def test_among_many_ranks_the_late_one_is_never_dropped(tmp_path):
    # The others are each waited for longer than it is, since the delay grows as it is passed on.
    size, late = 600, 437
    job = Job(tmp_path, size)
    pass_along(job, [late, *(rank for rank in range(size) if rank != late)])
    path = job.write()
    page = Page(path)
    assert page.evidence()["waited for"] == f"rank {late}"
    causes = page.card("waited-for")
    assert causes["rows"][-1][0] == f"rank {late}" and len(causes["rows"]) + causes["dropped"] == size - 1

    bars = page.items("wait-bars")
    assert bars[f"rank {late}"] == [0] and len(bars) < 48
    assert bars["ranks 19–37"] == [pytest.approx(40 * MS, rel=1e-3)]
    assert "shows their mean" in page.remark("wait-bars")

    assert f"rank {late}" in page.items("critical")
    on_path = len({row["track"] for row in table("critical_path", path)})
    assert f"leaves out {on_path - len(page.items('critical'))} tracks" in page.remark("critical")
    assert sum(page.card("matrix", "Messages")["items"][0][3][2::3]) == size - 1
    assert "sums 5 neighbouring ranks" in page.remark("matrix")


def test_sources_keep_their_order_and_one_without_waits_gets_no_such_cards(tmp_path):
    job = Job(tmp_path / "a", 2)
    pass_along(job, [0, 1])
    serial = Archive(tmp_path / "b")
    serial.location(0, "main").call(0, MS, "solve")
    paths = [str(job.write()), str(serial.write())]
    page = Page(*paths)
    first, second = page.of_kind("title")[:2]
    assert first["label"].startswith(str(tmp_path / "a")) and second["label"].startswith(str(tmp_path / "b"))
    assert not {"waits", "waited-for", "matrix"} & {
        block.get("id") for block in page.blocks[page.blocks.index(second) :]
    }
