"""The pages of `report` and `info`."""

import json
import re
from collections import Counter

import pytest
from cli_inputs import write_calls
from support.tool import CORPUS, needs_corpus, report, run, table

CALLS = [
    (["main", "solve", "multiply(int)"], 600_000),
    (["main", "solve"], 100_000),
    (["main", "load", "multiply(int)"], 200_000),
    (["main", "load", "parse"], 95_000),
    (["main", "exit"], 5_000),
]


@pytest.fixture
def anchor():
    return write_calls("run", CALLS)


def assert_fits_a_screen(page):
    lines = page.splitlines()
    assert len(lines) <= 40, page
    assert max(map(len, lines)) <= 100, page


def test_the_report_leads_with_the_answer(anchor):
    done = run(anchor)
    assert done.stderr == ""
    assert "1.00 ms" in done.stdout.splitlines()[0]
    shares = re.findall(r"^ *([\d.]+)% +([\d.]+)% .* (\S+)$", done.stdout, re.M)
    assert shares[:2] == [("80.0", "80.0", "multiply(int)"), ("10.0", "70.0", "solve")]
    assert ("0.0", "100.0", "main") in shares
    assert "main → solve → multiply (60.0%)" in done.stdout


def test_long_names_deep_stacks_and_many_ranks_fit_a_screen():
    trunk = [f"level{depth}_" + "x" * 150 for depth in range(60)]
    calls = [([*trunk, f"leaf{index}<{'y' * 200}>(int)"], 1000 + index) for index in range(30)]
    assert_fits_a_screen(run(write_calls("run", *[calls] * 6)).stdout)


def test_a_long_path_fits_a_screen(recording):
    assert_fits_a_screen(run(recording.rename("x" * 120)).stdout)


def test_top_sets_the_length_of_lists():
    anchor = write_calls("run", [([f"f{index}"], 100 - index) for index in range(30)])
    assert re.findall(r"\bf\d+", run(anchor, "--top", 25).stdout) == [f"f{index}" for index in range(25)]
    assert len(report(anchor)["profile"]) == 30
    assert [row["name"] for row in report(anchor, "--top", 2)["profile"]] == ["f0", "f1"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--tree"], "main solve multiply(int) load multiply(int) parse"),
        (["--tree", "--min-percent", "0"], "main solve multiply(int) load multiply(int) parse exit"),
        (["--tree", "--min-percent", "20"], "main solve multiply(int) load multiply(int)"),
        (["--min-percent", "20.1%"], "main solve multiply(int) load"),
        (["--tree", "--depth", "2"], "main solve load"),
        (["--callers", "multiply"], "multiply(int) solve main load main"),
        (["--callers", "multiply(int)", "--depth", "1"], "multiply(int) solve load"),
    ],
)
def test_trees(anchor, options, names):
    assert re.findall(r"^ *[\d.]+% .* (\S+)$", run(anchor, *options).stdout, re.M) == names.split()


def test_callers_offers_near_names(anchor):
    assert "'multiply'" in run(anchor, "--callers", "multipy", status=2).stderr


def test_the_busiest_track_comes_first():
    rows = report(write_calls("run", [(["a"], 10)], [(["a"], 30)], [(["b"], 20)]))["track_profile"]
    assert [(row["track"], row["total"]) for row in rows] == [(1, 30), (2, 20), (0, 10)]


def test_the_report_for_programs_is_made_of_tables(recording):
    tables = report(recording)
    assert {"summary", "findings", "profile", "hot_path"} <= set(tables)
    for name, rows in tables.items():
        assert rows == table(name, recording)
    lines = run(recording, "--format", "jsonl").stdout.splitlines()
    assert Counter(json.loads(line)["row_of"] for line in lines) == Counter({k: len(v) for k, v in tables.items()})
    assert run(recording, "--format", "csv").stdout == run("table", "profile", recording, "--format", "csv").stdout


def test_info_counts_what_table_gives(recording, anchor):
    assert re.search(r"^samples +100 .*weight", run("info", recording).stdout, re.M)
    for source, form, main_table in [(recording, "perf", "samples"), (anchor, "otf2", "slices")]:
        info = json.loads(run("info", source, "--format", "json").stdout)
        assert info["sources"][0]["format"] == form
        assert main_table in {row["table"] for row in info["contents"]}
        for row in info["contents"]:
            rows = table(row["table"], source, "--columns", row["columns"])
            assert row["rows"] in (None, len(rows)), row["table"]


def test_every_column_is_described():
    columns = json.loads(run("table", "--list", "--format", "json").stdout)
    assert ("samples", "time", "int64", "ns") in {(c["table"], c["column"], c["type"], c["unit"]) for c in columns}
    assert all(column["description"] for column in columns)


RECORDINGS = sorted([*CORPUS.glob("perf/*.data"), *CORPUS.glob("perf/*.data.zst"), *CORPUS.glob("otf2/*/*.otf2")])


@needs_corpus
@pytest.mark.parametrize("path", RECORDINGS, ids=[str(path.relative_to(CORPUS)) for path in RECORDINGS])
def test_self_costs_of_real_recordings_add_up(path):
    arguments = [path.name, "--symfs", CORPUS / "perf" / "symfs"]
    tables = report(*arguments, cwd=path.parent)
    for metric in tables["summary"]:
        profile = [row for row in tables["profile"] if row["metric"] == metric["metric"]]
        assert sum(row["self"] for row in profile) == metric["total"]
        assert all(0 <= row["self"] <= row["total"] <= metric["total"] for row in profile)
    assert path.name in run("info", *arguments, cwd=path.parent).stdout
    assert_fits_a_screen(run("report", *arguments, cwd=path.parent).stdout)
