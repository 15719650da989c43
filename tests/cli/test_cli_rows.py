"""Long tables as CSV, TSV and JSON, whose rows several threads format."""

import csv
import io
import json
import random

import pytest
from cli_inputs import write_calls
from support.tool import run

PLAIN = ["f", "main", "exactly_16_bytes", "a_name_of_more_than_thirty_two_bytes", "größe"]
SPECIAL = {"pair<int, int>": "pair<int, int>", 'say "hi"': 'say "hi"', "=sum": "'=sum"}


@pytest.mark.threaded
def test_rows_keep_their_order_and_text_for_any_threads():
    generator = random.Random(1)
    calls = []
    for stretch in range(60):  # Each has numbers of one size, and a few have names that need quotes.
        names = PLAIN + [*SPECIAL] * (stretch % 7 == 3)
        calls += [([generator.choice(names)], generator.randrange(10 ** (stretch % 15 + 1))) for _ in range(1000)]
    anchor = write_calls("run", calls)
    wanted, start = [], 0
    for [name], duration in calls:
        wanted.append({"name": name, "start": start, "duration": duration, "recursive": False, "args": None})
        start += duration

    def rows(form, threads):
        options = "--columns", ",".join(wanted[0]), "--format", form, "--threads", threads
        return run("table", "slices", anchor, *options).stdout

    text = rows("csv", "1")
    assert list(csv.reader(io.StringIO(text)))[1:] == [
        [SPECIAL.get(row["name"], row["name"]), str(row["start"]), str(row["duration"]), "false", ""] for row in wanted
    ]
    assert rows("csv", "2") == rows("csv", "7") == text
    assert json.loads(rows("json", "2")) == wanted
    assert [json.loads(line) for line in rows("jsonl", "3").splitlines()] == wanted
    assert rows("tsv", "2") == rows("tsv", "1")
