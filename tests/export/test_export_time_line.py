"""Several recordings of one job on one clock: in the report, and in a Firefox profile."""

import json
import re

import pytest
from export_one_job import MS, ORIGIN, PHASES, SHOWN, write_all
from support.firefox_json import Profile, figures, firefox, pick, profile_figures
from support.tool import CORPUS, needs_corpus, report, run, table


def spans(profile):
    """The first and last time, in ms, of the samples and markers of each name, by the kind of thread."""
    found = {}
    for thread in profile.threads:
        kind = thread["name"].rpartition(".")[2]
        moments = [(frame["name"], sample["time"]) for sample in thread["samples"] for frame in sample["stack"]]
        moments += [(marker["name"], marker[edge]) for marker in thread["markers"] for edge in ("startTime", "endTime")]
        for name, time in moments:
            first, last = found.get((kind, name), (time, time))
            found[kind, name] = min(first, time), max(last, time)
    return found


@pytest.mark.threaded
def test_one_profile_has_all_three(tmp_path):
    profile = firefox(*write_all(tmp_path), "--threads", 3)
    start, found = profile.meta["startTime"] - ORIGIN // MS, spans(profile)
    assert pick(profile.threads, "name") == ["rank 0 in job.darshan", "thread (location 0) in traces.otf2", "app"]
    for name, file, first, end in PHASES:
        assert found["app", name] == (first - start, end - 1 - start)
        assert found["otf2", name] == (first - start, end - start)
        assert file is None or found["darshan", file] == (first - start, end - start)
    assert ("app", SHOWN) in found


def test_regions_weigh_what_the_profile_says(tmp_path):
    trace = write_all(tmp_path)[1]
    assert figures(firefox(trace).threads) == profile_figures(True, trace)


def test_a_source_without_a_clock_starts_with_the_others_until_it_is_moved(tmp_path):
    arguments = write_all(tmp_path, dated=False)
    done = run("export", "firefox", *arguments)
    assert spans(Profile(done.stdout))["app", "load"][0] == 0 and "perf.data: it has no common clock" in done.stderr
    assert "no_common_clock" in pick(report(*arguments)["findings"], "rule")
    done = run("export", "firefox", *arguments, "--align", "perf.data=100ms")
    found = spans(Profile(done.stdout))
    assert found["app", "load"][0] == found["otf2", "load"][0] and done.stderr == ""


def test_a_source_with_a_clock_is_moved_from_its_place(tmp_path):
    arguments = [*write_all(tmp_path), "--align", "0=-1.5ms"]
    found = spans(firefox(*arguments))
    assert found["otf2", "load"][0] - found["darshan", "/scratch/mesh"][0] == 1.5
    assert table("sources", *arguments)[0]["origin_unix_ns"] == ORIGIN - 1_500_000


@pytest.mark.parametrize(
    ("text", "message"), [("job.darshan", "no offset"), ("7=1s", "no source '7'"), ("0=2", "unit")]
)
def test_a_mistaken_alignment(tmp_path, text, message):
    assert message in run(*write_all(tmp_path), "--align", text, status=2).stderr


@pytest.mark.parametrize("traced", [True, False])
def test_the_functions_that_ran_during_each_files_io(tmp_path, traced):
    arguments = write_all(tmp_path, traced=traced)
    rows = pick(table("io_functions", *arguments), "recording file name self total traced")
    assert sorted(rows) == [
        (recording, file, *costs, traced)
        for recording in (1, 2)
        for name, file, _, _ in (PHASES[0], PHASES[2])
        for costs in sorted([("main", 0, 100 * MS), (name, 100 * MS, 100 * MS)])
    ]
    page = " ".join(run(*arguments).stdout.split())
    assert f"/scratch/result{' †' * (not traced)} 100.0% main → save cpu-clock" in page
    blocks = json.loads(re.search(r'id="data">(.*?)</script>', run(*arguments, "--format", "html").stdout)[1])["blocks"]
    cards = {block.get("id"): block.get("rows") for block in blocks}
    assert "main → save" in [row[3] for row in cards["io-files"]]
    assert sorted((row[1], row[2], row[4][1]) for row in cards["io-functions"]) == sorted(
        (file, name, total) for _, file, name, _, total, _ in rows
    )


def test_a_damaged_profile_leaves_the_rest_of_the_report(tmp_path):
    arguments = write_all(tmp_path)
    arguments[2].write_bytes(arguments[2].read_bytes()[:900])
    assert "main → save" in run(*arguments, status=1).stdout


@needs_corpus
def test_a_real_job_lands_within_its_clocks_agreement():
    folder = CORPUS / "one-job"
    expected, arguments = json.loads((folder / "expected.json").read_text()), [folder, "--symfs", folder / "symfs"]
    profile = firefox(*arguments)
    found, rows = spans(profile), table("io_functions", *arguments)
    for phase in expected["phases"]:
        keys = [("heat", phase["function"]), ("otf2", phase["function"])] + [("darshan", phase["file"])] * bool(
            phase["file"]
        )
        for first, last in ([(profile.meta["startTime"] + time) * MS for time in found[key]] for key in keys):
            assert (
                phase["start_unix_ns"] - expected["agreement_ns"]
                <= first
                < last
                <= phase["end_unix_ns"] + expected["agreement_ns"]
            )
        shares = [row["share"] for row in rows if (row["file"], row["name"]) == (phase["file"], phase["function"])]
        assert len(shares) == 2 * bool(phase["file"]) and all(share > 0.95 for share in shares)
