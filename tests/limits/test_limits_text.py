"""Every text input, as editors, Windows and spreadsheets save it, and CSV on its way to a spreadsheet."""

import csv
import json
import re
from pathlib import Path

import pytest
from limits_inputs import TEXTS, feed_fifo, java_profile, profile
from support import litmus_overheads as ft
from support.litmus_schedules import Schedule
from support.tool import diagnostics, run, table

SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines": lambda text: (text.replace("\n", " \n\n") + "\n").encode(),
    "no last end": lambda text: text.rstrip("\n").encode(),
}


def command_for(name):
    """What shows the contents of this text file. Writes what else that needs."""
    if name == "suite.yaml":
        return ["bench", "-f", name, "-r", 1, "-w", 0]
    if name == "params.py":
        return ["table", "sources", ft.write(Path("overheads.bin"), ft.pairs([5]))]
    if name == "demo.sym":
        return ["symbolize", name, "1000"]
    if name == "mapping.txt":
        return ["table", "profile", java_profile().write(Path()), "--proguard", name]
    if name == "kallsyms":
        return ["table", "profile", profile().write(Path()), "--kallsyms", name]
    return ["table", "profile", profile().write(Path())] if name.endswith(".map") else ["table", "benchmarks", name]


def shown(name):
    result = json.loads(run(*command_for(name), "--format", "json").stdout)
    if name == "suite.yaml":
        return [(row["benchmark"], row["mean"]) for row in result["benchmarks"] if row["metric"] == "cost"]
    return result


@pytest.mark.parametrize("name", TEXTS)
def test_however_it_was_saved(name):
    Path(name).write_text(TEXTS[name], encoding="utf-8")
    clean = shown(name)
    assert "afé" in str(clean)
    for saving, save in SAVINGS.items():
        Path(name).write_bytes(save(TEXTS[name]))
        assert shown(name) == clean, saving


@pytest.mark.parametrize("name", [name for name in TEXTS if not name.endswith((".py", ".map"))])
def test_what_is_named_may_be_a_fifo(name):
    Path(name).write_text(TEXTS[name], encoding="utf-8")
    clean = shown(name)
    Path(name).unlink()
    feed_fifo(name, TEXTS[name].encode())
    assert shown(name) == clean


def test_a_program_cannot_come_through_a_pipe():
    assert "name the program" in run("symbolize", feed_fifo("fifo", b"\x7fELF"), "1000", status=1).stderr


def values(text):
    Path("m.csv").write_text(text, encoding="utf-8")
    return [(row["benchmark"], row["config"], row["value"]) for row in table("measurements", "m.csv")]


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (",", ["1234.5", "20000", "0.125"]),
        (",", ['"1,234.5"', '"20,000"', "0.125"]),
        (",", ['"1234,5"', "20000", '"0,125"']),
        (",", ["1'234.5", "20'000", "0.125"]),
        (";", ["1.234,5", "20.000", "0,125"]),
        (";", ["1\u00a0234,5", "20\u202f000", "1,25E-1"]),
        ("\t", ["1,234.5", "20,000", "0.125"]),
    ],
)
def test_thousands_and_decimal_commas(separator, cells):
    rows = [("round", "old"), *((str(number), cell) for number, cell in enumerate(cells, 1))]
    found = values("".join(separator.join(row) + "\n" for row in rows))
    assert found == [("benchmark", "", value) for value in (1234.5, 20000, 0.125)] and diagnostics("m.csv") == {}


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        (",value\na,1.500\nb,7", [1.5, 7]),
        (";value\na;1,500\nb;7", [1.5, 7]),
        (',value\na,"1,500"\nb,7', [7]),
        (";value\na;1,500\nb;0,5\nc;0.5", [0.5, 0.5]),
    ],
)
def test_what_could_be_either_is_read_as_is_usual_or_named(rows, kept):
    assert [value for *_, value in values(f"benchmark{rows}\n")] == kept
    assert ("line 2: '1,500' may have" in run("m.csv").stderr) == (1.5 not in kept)


@pytest.mark.parametrize("cell", ["n/a", "#DIV/0!", "about 10", "１０"])
def test_a_bad_cell_in_the_first_row_does_not_turn_its_column_into_names(cell):
    assert values(f"round,old,new\n1,{cell},2\n2,3,4\n") == [("benchmark", "old", 3), ("benchmark", "new", 4)]
    assert f"line 2: '{cell}' is not a number" in run("m.csv").stderr


def test_a_cell_may_hold_line_breaks():
    text = 'benchmark,note,value\n"two\nlines","see\r\n\r\nb,x,9\nabove",1\nc,5" disk,2\nd,3" disk,3\n'
    assert values(text) == [("two lines", "", 1), ("c", "", 2), ("d", "", 3)]
    assert values('benchmark,value\na,1\n"b,2\nc,3\n') == [("a", "", 1), ("c", "", 3)]
    assert "line 3: a quote is not closed" in run("m.csv").stderr


def test_other_text_is_told_from_other_files():
    Path("fenced").write_text(f"```json\n{TEXTS['hyperfine.json']}\n```\n", encoding="utf-8")
    Path("bare").write_text(TEXTS["hyperfine.json"], encoding="utf-8")
    assert table("measurements", "fenced") == table("measurements", "bare")
    Path("prose").write_text("The results are in another file.\n", encoding="utf-8")
    assert "not a recording but text" in run("prose", status=1).stderr
    Path("unmarked.csv").write_text(TEXTS["results.csv"], encoding="utf-16-le")
    assert "UTF-16 with a byte-order mark" in run("unmarked.csv", status=1).stderr


def formulas(text):
    """The cells that a spreadsheet would run, whether it splits at commas or at semicolons, and trims or not."""
    cells = [cell.strip() for mark in ",;" for row in csv.reader(text.splitlines(), delimiter=mark) for cell in row]
    return [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]


def test_no_csv_for_another_tool_holds_a_formula():
    for tasks in (1, 2):
        folder = Path(f"=run{tasks}")
        ft.write(folder / "overheads.bin", ft.pairs([100, 200]))
        Schedule().task(7, 2, 10, name=b"a,=A1;@B2").job(7, 3, 0, 10, 1, 2).write(folder)
        (folder / "params.py").write_text(repr({"scheduler": "=A1,+A2", "cpus": "-A3", "tasks": tasks}))
    statistics = run("export", "ft-compute-stats", "=run1", "=run2").stdout
    assert "'=A1;'+A2" in statistics and "'=run1" in statistics
    jobs = run("export", "st-job-stats", "=run1").stdout
    assert "NAME=a,'=A1;'@B2" in jobs
    run("export", "parse-exps", ".", "-o", "plots", "--cpu-mhz", 1000)
    plots = [path.read_text() for path in Path("plots").rglob("*.csv")]
    assert plots and formulas("".join([statistics, jobs, *plots])) == []


@pytest.mark.parametrize("line", ["report m.csv", "compare m.csv m.csv", "table measurements m.csv"])
def test_no_table_holds_a_formula(line):
    values("benchmark,config,value\n=A1,-A2,1\n=A1,@A3,2\n")
    text = run(*line.split(), "--format", "csv").stdout
    assert "'=A1" in text and formulas(text) == []
