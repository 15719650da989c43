"""--lines, --source and --annotate."""

import os
import re
import shutil
from pathlib import Path

import pytest
from drill_inputs import write_folded
from support.elf import Elf, command
from support.perf_data import Recording
from support.tool import needs, report, run

BLANKS = "\n" * 20
SOURCE = f"""\
static inline __attribute__((always_inline)) void helper(void) {{ __asm__ volatile("in_helper: nop"); }}
void other(void) {{ __asm__ volatile("in_other: nop"); }}{BLANKS}
void work_with_a_rather_long_name(void)
{{
\t__asm__ volatile("first: nop"); /* \x1b[2J </td><script> */
    helper();{BLANKS}
    other(); __asm__ volatile("after_call: nop");
}}
int main(void) {{ work_with_a_rather_long_name(); }}
"""
FIRST, INLINED, CALL = 25, 26, 47


@pytest.fixture
def source(tmp_path):
    return record(tmp_path, SOURCE, "cc", "-g")


def record(tmp_path, text, *compiler):
    """Beside it is a recording with 50 samples on the line FIRST, 30 in what is INLINED, and 20 under the CALL."""
    path = tmp_path / "some/rather/long/path/to/the/folder/of/all/sources/work.c"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    os.utime(path, (10**9, 10**9))
    command(*compiler, "-O0", "-Wl,--build-id", path, "-o", "program")
    program, recording = Elf(tmp_path / "program"), Recording()
    command("objcopy", *(f"-N{label}" for label in ("first", "in_helper", "in_other", "after_call")), "program")
    program.map_into(recording, build_id=program.build_id)
    for time, label in enumerate(["first"] * 50 + ["in_helper"] * 30 + ["in_other"] * 20, 1):
        callers = [program.address("after_call")] if label == "in_other" else []
        recording.sample(program.address(label), time, period=1, callers=callers)
    recording.write(tmp_path)
    return path


def costly(rows):
    return [(row["line"], row["self"], row["total"]) for row in rows if row["total"]]


COSTS = [(FIRST, 50, 50), (INLINED, 0, 30), (CALL, 0, 20)]


def test_source_has_the_lines_around_each_cost(source):
    rows = report("perf.data", "--source", "work_")["source_lines"]
    assert costly(rows) == COSTS
    assert [row["line"] for row in rows] == [*range(FIRST - 5, INLINED + 6), *range(CALL - 5, CALL + 3)]
    assert all(row["text"] == SOURCE.split("\n")[row["line"] - 1] for row in rows)


def test_source_stays_text(source):
    text = run("perf.data", "--source", "work_").stdout
    assert re.search(rf"50\.0% +50\.0% +50 +{FIRST} {{6}}__asm__", text) and "\x1b" not in text
    assert "</td><script>" not in run("perf.data", "--source", "work_", "--format", "html").stdout


@pytest.mark.parametrize(
    ("fate", "reason"), [("newer", "is newer than"), ("cut", "has no line"), ("gone", "There is no")]
)
def test_a_file_that_was_not_built_is_named_and_not_shown(source, fate, reason):
    source.write_text(SOURCE[:200] if fate == "cut" else SOURCE)
    os.utime(source, (10**9, Path("program").stat().st_mtime + 5 if fate == "newer" else 10**9))
    if fate == "gone":
        source.unlink()
    rows = report("perf.data", "--source", "work_")["source_lines"]
    assert costly(rows) == COSTS
    assert all(row["text"] is None and reason in row["note"] and str(source) in row["note"] for row in rows)


def test_a_later_copy_of_the_binary_does_not_vouch_for_an_edit(source):
    for seconds, path in enumerate(["perf.data", source, "program"]):
        os.utime(path, (10**9, 10**9 + seconds))
    assert "is newer than perf.data" in report("perf.data", "--source", "work_")["source_lines"][0]["note"]


@needs("clang")
@pytest.mark.parametrize(("past_block", "option"), [(0, "-g"), (55, "-gz"), (56, "-gdwarf64"), (63, "-g")])
def test_the_compilers_checksum_decides_whatever_the_times(tmp_path, past_block, option):
    text = SOURCE + " " * ((past_block - len(SOURCE)) % 64)  # MD5 pads blocks of 64 bytes.
    source = record(tmp_path, text, "clang", "-gdwarf-5", option)
    os.utime(source, (10**9, Path("perf.data").stat().st_mtime + 5))
    rows = report("perf.data", "--source", "work_")["source_lines"]
    assert costly(rows) == COSTS and all(row["text"] is not None for row in rows)
    source.write_text(text.replace("script", "scripT"))
    os.utime(source, (10**9, 10**9))
    rows = report("perf.data", "--source", "work_")["source_lines"]
    assert costly(rows) == COSTS and all(row["text"] is None and "another checksum" in row["note"] for row in rows)


def test_a_jump_within_the_function_shows_only_its_offset(tmp_path):
    record(tmp_path, SOURCE.replace("helper();", "if (*(volatile int *)8) helper();"), "cc", "-g")
    assert re.search(r" <\+0x\w+>", run("perf.data", "--annotate", "work_").stdout)


def test_code_without_a_file_gets_no_advice_to_rebuild():
    path = write_folded([("main;work", 3)])
    assert "no lines for this code" in run(path, "--lines", "work").stdout


def test_source_is_found_under_symfs(source):
    copy = Path("root", *source.parts[1:])
    copy.parent.mkdir(parents=True)
    source.rename(copy)
    assert "helper();" in run("perf.data", "--source", "work_", "--symfs", "root").stdout


@pytest.mark.parametrize("columns", [30, 45, 60, 100, 160])
def test_lines_keep_their_file_and_number(source, columns):
    text = run("perf.data", "--lines", "work_", env=os.environ | {"COLUMNS": str(columns)}).stdout
    rows = [line for line in text.splitlines() if re.search(r"% +[\d.]+% .*/work\.c:\d+", line)]
    assert len(rows) == 3 and max(map(len, rows)) <= columns


@pytest.mark.parametrize("disassembler", ["objdump", "llvm-objdump"])
def test_annotate_charges_each_instruction(source, disassembler):
    if not shutil.which(disassembler):
        pytest.skip(f"needs {disassembler}")
    Path("bin").mkdir()
    Path("bin", disassembler).symlink_to(shutil.which(disassembler))
    rows = report("perf.data", "--annotate", "work_", env={"PATH": str(Path("bin").absolute())})["instructions"]
    assert costly(rows) == [(FIRST, 50, 50), (1, 0, 30), (CALL, 0, 20)]
    assert re.fullmatch(r"nop nop \w+ .*<other>", " ".join(row["text"] for row in rows if row["total"]))
    assert rows[0]["address"] == rows[0]["symbol_start"] and rows[-1]["text"].startswith("ret")


def test_annotate_finds_an_inlined_function(source):
    text = run("perf.data", "--annotate", "helper").stdout
    assert "inlined into work_with_a_rather_long_name" in text
    assert re.search(r"30\.0% +30\.0% +30 +\w+ +nop +work\.c:1\n", text)
    assert len(report("perf.data", "--annotate", "helper")["instructions"]) > 4, "its neighbours are shown too"


def test_without_objdump_the_addresses_are_given(source):
    rows = report("perf.data", "--annotate", "work_", env={"PATH": "/missing"})["instructions"]
    assert costly(rows) == COSTS and all("binutils" in row["note"] for row in rows)


def test_a_rebuilt_binary_is_named_and_not_disassembled(source):
    command("cc", "-O0", "-fstack-protector-all", "-Wl,--build-id", source, "-o", "program")
    name = report("perf.data")["profile"][0]["name"]
    (row,) = report("perf.data", "--annotate", name)["instructions"]
    assert row["self"] == 50 and row["text"] is None and "program has build id" in row["note"]
