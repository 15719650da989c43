"""Reports over many logs."""

import csv
import ctypes
import json
import os
import re
import subprocess

import pytest
from support.darshan_log import KIB, MIB, Log, transfers
from support.tool import BINARY, SANITIZED, needs, report, run, table

S = 10**9


def picked(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def combined(tables, kind, *columns):
    return picked([row for row in tables["io_combined"] if row["by"] == kind], *columns)


def many_logs(folder, count, files=1):
    """Log N takes N + 1 seconds."""
    folder.mkdir()
    for number in range(count):
        log = Log(1)
        for file in range(files):
            log.add("POSIX", f"/scratch/{file}", **transfers(1, MIB, (number + 1) / files))
        log.seconds = max(log.seconds, number + 1)
        log.jobid = number // 4
        log.write(folder / f"{number}.darshan")
    return folder


@pytest.fixture
def workflow(tmp_path):
    for number in range(12):
        log = Log(1).add("POSIX", "/input", **transfers(5000 if number < 3 else 5, KIB, number + 1, "READ"))
        log.jobid, log.uid, log.exe = number // 2, 1000 + number % 3, b"/bin/step%d" % (number % 2)
        log.write(tmp_path / f"{number:02}.darshan")
    return tmp_path


@pytest.mark.threaded
def test_many_logs_are_combined(workflow):
    tables = report(workflow, "--threads", 4)
    assert tables == report(workflow, "--threads", 1)
    assert [row["source"] for row in tables["io_summary"]] == list(range(12))
    assert tables["io_combined"] == table("io_combined", workflow)

    def by(kind, *columns):
        return combined(tables, kind, *columns)

    assert by("all", "logs", "io_time", "run_time", "warnings") == [(12, 78 * S, 1200 * S, 2)]
    assert by("user", "name", "io_time", "rule") == [
        ("1002", 30 * S, "small_requests"),
        ("1001", 26 * S, "small_requests"),
        ("1000", 22 * S, None),
    ]
    assert by("program", "name") == [("step1",), ("step0",)] and by("job", "name")[0] == ("5",)
    assert by("file", "name", "logs", "bytes_read") == [("/input", 12, 15_045 * KIB)]
    [pooled] = [row for row in tables["findings"] if row["source"] is None]
    assert "In 3 of the 12 logs" in pooled["message"] and pooled["share"] == pytest.approx(6 / 78, rel=0.01)
    page = run("report", workflow).stdout
    assert page.startswith("12 Darshan logs   6 jobs, 3 users, 2 programs") and page.count("\n") < 80


def test_jobs_and_users_narrow_a_folder(workflow):
    assert picked(table("io_overview", workflow, "--job", "1,2", "--uid", "1002"), "source") == [(2,), (5,)]
    page = run("report", workflow, "--job", "5", "--uid", "1002").stdout
    assert "11.darshan" in page and "Darshan logs" not in page
    assert "leave no source" in run("report", workflow, "--job", "99", status=1).stderr
    assert "--uid cannot take 'me'" in run("report", workflow, "--uid", "me", status=2).stderr


def test_findings_rank_differently_from_time(workflow):
    tables = report(workflow)
    stakes = dict(combined(tables, "user", "name", "at_stake"))
    assert stakes == pytest.approx({"1002": 3 * S, "1001": 2 * S, "1000": 0}, rel=0.01)
    assert combined(tables, "all", "at_stake")[0][0] == pytest.approx(sum(stakes.values()))
    assert combined(tables, "layer", "at_stake") == [(None,)]
    page = run("report", workflow).stdout
    gains = re.findall(r"\(small_requests\) +(?:job|user|program) +(\S+)", page)
    assert sorted(gains[:2]) == ["0", "1"] and gains[2:] == ["1002", "1001", "step0", "step1"]


def test_up_to_four_logs_get_pages_of_their_own(workflow):
    logs = sorted(workflow.iterdir())
    assert run("report", *logs[:4]).stdout.count(", 1 rank, ") == 4
    page = run("report", *logs[:5]).stdout
    assert page.startswith("5 Darshan logs") and ", 1 rank, " not in page


@pytest.mark.threaded
def test_programs_get_every_row_in_the_order_of_the_sources(tmp_path):
    folder = many_logs(tmp_path / "logs", 150, files=20)
    for number in (0, 2, 70, 149):
        (folder / f"{number}.txt").write_text("BenchmarkSort-2 100 5 ns/op\n")
    tables = report(folder, "--threads", 4)
    assert [row["source"] for row in tables["sources"]] == list(range(154)) and len(tables["io_files"]) == 3000
    for name in ("sources", "io_files", "io_overview", "findings", "profile", "io_combined"):
        assert tables[name] == table(name, folder, "--threads", 1), name
    rows = csv.DictReader(run("report", folder, "--format", "csv", "--threads", 4).stdout.splitlines())
    assert [int(row["time_by_slowest"]) for row in rows] == [row["time_by_slowest"] for row in tables["io_summary"]]
    assert run("report", folder, "--threads", 4).stdout == run("report", folder, "--threads", 1).stdout
    assert len(json.loads(run("info", folder, "--format", "json").stdout)["sources"]) == 154


def test_rows_that_find_no_room_are_an_error(tmp_path):
    folder, lost = many_logs(tmp_path / "logs", 100, files=20), {**os.environ, "TMPDIR": str(tmp_path / "gone")}
    done = run("report", folder, "--format", "json", env=lost, status=1)
    assert "set TMPDIR" in done.stderr and not done.stdout
    assert run("report", folder, env=lost).stdout.startswith("100 Darshan logs")


def test_damage_among_many_logs_is_named_even_where_the_page_needs_nothing(tmp_path):
    folder = many_logs(tmp_path / "logs", 20)
    log = Log(1).add("POSIX", "/a").heatmap("POSIX", 0, 1.0, [1], [2])
    log.stored["HEATMAP"] = b"no stream"
    log.write(folder / "99.darshan")
    done = run("report", folder, "--threads", 1, status=1)
    assert done.stdout.startswith("20 Darshan logs") and "99.darshan" in done.stderr and "HEATMAP" in done.stderr


@needs("/usr/bin/time")
@pytest.mark.skipif(SANITIZED, reason="sanitizers hold on to memory")
def test_memory_hardly_grows_with_the_logs(tmp_path):
    folder = many_logs(tmp_path / "logs", 4500)
    few = [folder / f"{number}.darshan" for number in range(500)]

    def without_huge_pages():
        """One of those would count as 2 MB, however little of it is used."""
        set_thp_disable = 41
        assert ctypes.CDLL(None).prctl(set_thp_disable, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0

    def kilobytes(*arguments):
        command = ["/usr/bin/time", "-f", "%M", BINARY, "report", "--threads", "1", *arguments]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        return int(subprocess.run(command, **streams, preexec_fn=without_huge_pages, check=True).stderr)

    for form in ("text", "html", "json", "csv"):
        assert kilobytes(folder, "--format", form) - kilobytes(*few, "--format", form) < 4000 * 1.5, form
    tables = {"io_combined": table("io_combined", folder)}
    assert combined(tables, "log", "io_time") == [(seconds * S,) for seconds in range(4500, 3500, -1)]
    assert len(combined(tables, "job")) == 1125 and "log, of 4,500" in run("report", folder).stdout
