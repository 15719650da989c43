"""Row formats, parsed back."""

import csv
import io
import json
import re

import pytest
from cli_inputs import perf_bytes, write_calls
from support.tool import run, table

ODD = ["a,b", 'say "hi"', "two\nlines", "cr\rtab\t", "\x1b[31mred", "back\\n", "a|b*<i>", " 日本 ", "=1+1", "@x"]
# Each name as it is stored, and as programs get it.
NAMES = {name.encode(): name for name in ODD} | {b"caf\xe9": "caf\\xE9"}
GUARDED = ["'" + name if name[0] in "=@" else name for name in NAMES.values()]


@pytest.fixture
def odd_names():
    anchor = write_calls("run", [([name], 2**53 + 1) for name in NAMES])
    return lambda form: run("table", "slices", anchor, "--columns", "name,self", "--format", form).stdout


def test_json_and_jsonl(odd_names):
    expected = [{"name": name, "self": 2**53 + 1} for name in NAMES.values()]
    assert json.loads(odd_names("json")) == expected
    assert [json.loads(line) for line in odd_names("jsonl").splitlines()] == expected


def test_csv_quotes_and_guards_formulas(odd_names):
    rows = list(csv.reader(io.StringIO(odd_names("csv"), newline=""), strict=True))
    assert rows == [["name", "self"], *([name, str(2**53 + 1)] for name in GUARDED)]


def test_tsv_escapes_and_guards_formulas(odd_names):
    escapes = {"t": "\t", "n": "\n", "r": "\r", "\\": "\\"}
    rows = [line.split("\t") for line in odd_names("tsv").split("\n")[1:-1]]
    assert [re.sub(r"\\(.)", lambda match: escapes[match[1]], name) for name, _ in rows] == GUARDED
    assert {int(amount) for _, amount in rows} == {2**53 + 1}


def test_markdown_keeps_its_cells(odd_names):
    lines = odd_names("markdown").splitlines()[2:]
    assert len(lines) == len(NAMES)
    for line in lines:
        _, name, amount, _ = re.sub(r"\\.", "", line).split("|")
        assert not set(name) & set("*<>[\x1b")
        assert int(amount) == 2**53 + 1


def test_text_is_aligned_and_safe_for_a_terminal(odd_names):
    lines = odd_names("text").split("\n")[:-1]
    assert len(lines) == 1 + len(NAMES)
    assert all(line.isprintable() for line in lines)
    assert len({len(line) + 2 * line.count("日本") for line in lines}) == 1


@pytest.mark.parametrize("form", ["text", "markdown"])
@pytest.mark.parametrize("options", [[], ["--tree"]])
def test_reports_are_safe_for_a_terminal(form, options):
    page = run(write_calls("run", [([b"\x1b]0;", name], 10) for name in NAMES]), "--format", form, *options).stdout
    assert "x1B]0;" in page.replace("\\", "")
    assert page.replace("\n", "").isprintable()


def test_null_is_not_zero(recording):
    def ranks(form):
        return run("table", "tracks", recording, "--columns", "tid,rank", "--format", form).stdout

    assert ranks("csv") == "tid,rank\n10,\n11,\n"
    assert ranks("tsv") == "tid\trank\n10\t\n11\t\n"
    assert json.loads(ranks("json"))[0] == {"tid": 10, "rank": None}
    assert ranks("text").split() == ["tid", "rank", "10", "-", "11", "-"]


def test_a_table_that_does_not_apply_is_empty(recording):
    def messages(form):
        return run("table", "messages", recording, "--columns", "time,bytes", "--format", form).stdout

    assert messages("csv") == "time,bytes\n"
    assert json.loads(messages("json")) == []
    assert messages("jsonl") == ""
    assert "no rows" in messages("text")


def test_columns_come_in_the_order_given(recording):
    rows = table("samples", recording, "--columns", "stack,source,time")
    assert list(rows[0]) == ["stack", "source", "time"]
    assert rows == [{key: row[key] for key in rows[0]} for row in table("samples", recording)]


@pytest.mark.parametrize("limit", [0, 1, 100, 101, 500])
def test_limit_counts_across_sources(recording, limit):
    rows = table("samples", recording, recording, "--limit", limit)
    assert [row["period"] for row in rows] == (list(range(1, 101)) * 2)[:limit]


def test_only_text_leaves_rows_out():
    def lines(*options):
        return run("table", "samples", "-", *options, input=perf_bytes(5000)).stdout.splitlines()

    assert len(lines()) == 42 and "4,960 more" in lines()[-1]
    assert len(lines("--limit", 60)) == 61
    assert len(lines("--format", "csv")) == 5001
    assert len(lines("--format", "markdown")) == 5002
    assert len(json.loads("".join(lines("--format", "json")))) == 5000
