"""What is read from one symbol file."""

import gzip
import json
import random

import pytest
from support.breakpad import DEBUG_ID, name_at, sym, symbolize
from support.tool import CORPUS, needs_corpus, run

BODY = """\
INFO CODE_ID B060AD20
FILE 3 hg:example.org/tree:src/two words.cpp:0123
FILE 90 inner.h
INLINE_ORIGIN 7 leaf(int, char)
PUBLIC 800 0 early
FUNC 1000 20 0 first(int, char const*)
1000 20 10 3
INLINE_ORIGIN 41 Inner::get() const
FUNC m 1020 40 0 second()
INLINE 0 21 3 41 1028 8 1040 10
INLINE 1 5 90 7 1044 4
1018 10 20 3
1028 8 4 90
1030 10 3000000000 3
1044 4 77 90
PUBLIC m 2000 0 late
STACK CFI INIT 1000 20 .cfa: sp 0 + .ra: x30
"""
MAIN = "hg:example.org/tree:src/two words.cpp:0123"
NOTHING = [(None, None, None)]
FRAMES = {
    0x7FF: NOTHING,
    0xFFF: [("early", None, None)],
    0x101F: [("first(int, char const*)", MAIN, 10)],
    0x1020: [("second()", MAIN, 20)],
    0x102F: [("Inner::get() const", "inner.h", 4), ("second()", MAIN, 21)],
    0x1030: [("second()", MAIN, 3_000_000_000)],
    0x1040: [("Inner::get() const", None, None), ("second()", MAIN, 21)],
    0x1044: [("leaf(int, char)", "inner.h", 77), ("Inner::get() const", "inner.h", 5), ("second()", MAIN, 21)],
    0x1060: NOTHING,
    0xFFFFFFFFFF: [("late", None, None)],
}


@pytest.fixture
def write(tmp_path):
    def written(data):
        (tmp_path / "demo.sym").write_bytes(data)
        return tmp_path / "demo.sym"

    return written


SAVED = {
    "plain": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "mark": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
    "indented": lambda data: data.replace(b"\n", b"\n\t"),
    "upper-case hex": lambda data: data.replace(b"1018 10", b"101A E"),
    "gzip": gzip.compress,
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "cr after the first line": lambda data: data.replace(b"\n", b"\r").replace(b"\r", b"\n", 1),
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "utf-16 in gzip": lambda data: gzip.compress(data.decode().encode("utf-16")),
}


@pytest.mark.parametrize("how", SAVED)
def test_names_files_and_lines(write, how):
    assert symbolize(write(SAVED[how](sym(BODY))), FRAMES) == (FRAMES, "")


def test_a_file_that_may_be_cut_is_used_with_a_warning(write):
    frames, warnings = symbolize(write(sym(BODY[: BODY.index("\nSTACK")])), FRAMES)
    assert frames == FRAMES and "may be cut short" in warnings


def test_without_inlining_the_line_is_that_of_the_call(write):
    assert symbolize(write(sym(BODY)), [0x1044], "--no-inline")[0] == {0x1044: [("second()", MAIN, 21)]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (sym(BODY).decode().encode("utf-16-le"), "UTF-16 with a byte-order mark"),
        (b"<!DOCTYPE html>\n", "is a web page"),
        (BODY.encode(), "does not start with a line MODULE"),
        (sym(BODY) + sym(BODY, "other.so", "1" * 33), "a second module"),
        (gzip.compress(sym(BODY))[:-20], "stops before its end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_no_use_is_refused_with_the_cause(write, data, cause):
    errors = run("symbolize", write(data), "1000", status=1).stderr
    assert cause in errors and "demo.sym" in errors


BAD_LINES = [
    "garbage",
    "FUNC",
    "FUNC 1040 zz 0 broken",
    "FUNC ffffffffffffffff 10 0 wraps",
    "PUBLIC 10000000000000000 0 wide",
    "FILE x y",
    "INLINE 0 21",
    "INLINE 2 5 90 7 1044",
    "INLINE 2 5 90 7 1044 zz",
    "1044 4 77",
    "1044 4 7a 90",
    "1044 4 77 90 1",
    "\0\0\0",
    f"MODULE Linux x86_64 {DEBUG_ID} again",
    "x" * (5 << 20),
]


@pytest.mark.parametrize("line", BAD_LINES, ids=lambda line: repr(line[:30]))
def test_a_bad_line_costs_that_line_only(write, line):
    frames, warnings = symbolize(write(sym(BODY.replace("1028 8 4 90\n", f"{line}\n1028 8 4 90\n"))), FRAMES)
    assert frames == FRAMES
    assert "skipped 1 line that could not be read, first line 14" in warnings


def test_a_lost_call_keeps_those_inside_it_and_gives_no_wrong_line(write):
    frames, _ = symbolize(write(sym(BODY.replace("INLINE 0 21", "INLINE ? 21"))), [0x1044])
    assert frames[0x1044] == [("leaf(int, char)", "inner.h", 77), ("second()", None, None)]


def test_a_call_that_lost_a_field_is_not_taken_for_the_draft(write):
    frames, warnings = symbolize(write(sym(BODY.replace("1 5 90 7 1044", "1 5 7 1044"))), [0x1044, 0x1045])
    assert [name for name, *_ in frames[0x1044]] == ["Inner::get() const", "second()"]
    assert "skipped 1 line" in warnings


def test_the_draft_of_inline_records(write):
    body = "FILE 0 a.c\nFILE 1 b.h\nINLINE_ORIGIN 0 1 middle(int a)\nINLINE_ORIGIN 1 -1 leaf\nFUNC 10 10 0 f\n"
    body += "INLINE 0 7 0 10 8\nINLINE 1 8 1 10 4\n10 10 9 0\n"
    expected = [("leaf", "a.c", 9), ("middle(int a)", "b.h", 8), ("f", None, 7)]
    assert symbolize(write(sym(body)), [0x10]) == ({0x10: expected}, "")


def test_functions_that_overlap(write):
    body = "FUNC 100 100 0 outer\nFUNC 120 10 0 inner\nFUNC 120 10 0 alias\nFUNC 140 0 0 empty\nPUBLIC 100 0 same\n"
    frames, _ = symbolize(write(sym(body)), [0x11F, 0x120, 0x130, 0x140, 0x200])
    assert [chain[0][0] for chain in frames.values()] == ["outer", "inner", "outer", "outer", None]


def test_a_file_without_symbols_names_nothing(write):
    assert name_at(write(sym("")), 0x10) == (None, "")


def random_function(rng, start, size, expected):
    """Returns its records, and puts the frames of each of its addresses in `expected`."""
    name = f"f{start:x}" + "<T>" * rng.choice([0, 1, 700])
    records, chains = [], {address: [[name]] for address in range(start, start + size)}

    def inline(low, high, depth):
        while low < high and rng.random() < 0.6:
            first = rng.randrange(low, high)
            low = rng.randrange(first, high) + 1
            line, file, origin = rng.randrange(1, 999), rng.randrange(9), rng.randrange(9)
            records.append(f"INLINE {depth} {line} {file * 7} {origin * 5} {first:x} {low - first:x}\n")
            for address in range(first, low):
                chains[address][-1] += [f"file {file}", line]
                chains[address].append([f"origin {origin}"])
            inline(first, low, depth + 1)

    inline(start, start + size, 0)
    for first in range(start, start + size, 3):
        line, file = rng.randrange(1, 999), rng.randrange(9)
        records.append(f"{first:x} 3 {line} {file * 7}\n")
        for address in range(first, min(first + 3, start + size)):
            chains[address][-1] += [f"file {file}", line]
    rng.shuffle(records)
    expected.update({address: [tuple(frame) for frame in reversed(chain)] for address, chain in chains.items()})
    return f"FUNC {start:x} {size:x} 0 {name}\n" + "".join(records)


@pytest.mark.parametrize("seed", range(4))
def test_random_files_in_any_order_give_what_they_were_made_from(write, seed):
    rng, expected = random.Random(seed), {}
    parts = [f"FILE {i * 7} file {i}\nINLINE_ORIGIN {i * 5} origin {i}\n" for i in range(9)]
    for start in range(0x1000, 0x1000 + 32 * 150, 32):
        public = rng.random() < 0.2
        expected.update(dict.fromkeys(range(start, start + 32), [(f"p{start}", None, None)] if public else NOTHING))
        size = rng.randrange(1, 33)
        parts.append(f"PUBLIC {start:x} 0 p{start}\n" if public else random_function(rng, start, size, expected))
    rng.shuffle(parts)
    assert symbolize(write(sym("".join(parts))), expected) == (expected, "")


@needs_corpus
def test_the_corpus_has_no_bad_lines_and_names_each_function():
    for path in sorted((CORPUS / "breakpad").rglob("*.sym")):
        names = {}
        for line in path.read_text().splitlines():
            if line.startswith("FUNC "):
                address, size, _, name = line.removeprefix("FUNC ").removeprefix("m ").split(" ", 3)
                if int(size, 16):
                    names.setdefault(int(address, 16), name)
        frames, warnings = symbolize(path, [*names, 2**60])
        assert ({address: frames[address][-1][0] for address in names}, warnings) == (names, "")


def test_inline_depth_counts_from_the_outermost(write):
    output = run("symbolize", write(sym(BODY)), "0x1044", "--format", "json").stdout
    assert [row["inline_depth"] for row in json.loads(output)] == [2, 1, 0]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_file_of_several_ranges_is_indexed_alike_on_any_threads(write, monkeypatch, line_end):
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null")
    choices, starts, lines = random.Random(2), range(0x1000, 0x1000 + 16 * 4_000, 16), ["FILE 1 a.c"]
    for start in choices.sample(starts, len(starts)):
        lines += [f"FUNC {start:x} 10 0 f{start}{'_' * choices.randrange(1600)}", f"{start:x} 10 {start} 1"]
    for number in 7_001, 4_001:
        lines.insert(number, "nonsense")
    path = write(sym("\n".join(lines) + "\n").replace(b"\n", line_end))
    for threads in "1", "2", "7":
        text = "".join(f"{start:x}\n" for start in starts).encode()
        done = run("symbolize", path, "-", "--format", "csv", "--threads", threads, input=text)
        rows = [row.replace("_", "") for row in done.stdout.splitlines()[1:]]
        assert rows == [f"{start},0,f{start},a.c,{start}" for start in starts]
        assert "skipped 2 lines that could not be read, first line 4003" in done.stderr
