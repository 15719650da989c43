"""Inlined frames, files and lines, from each way in which compilers write DWARF."""

import json
import os
import random
import re

import pytest
from names_programs import (
    CHAINS,
    HEADER,
    SOURCE,
    build_app,
    build_other_app,
    instructions,
    record_marks,
    recorded_marks,
    sampled_frames,
    symbolize,
    symbolized_marks,
)
from support.elf import command
from support.perf_data import Recording
from support.tool import needs, run, table

pytestmark = needs("gcc", "objdump")
each_compiler = pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=needs("clang"))])
each_version = pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])


@each_compiler
@each_version
@pytest.mark.parametrize("option", ["-ffunction-sections", "-gsplit-dwarf"])
def test_known_chains(tmp_path, compiler, version, option):
    app = build_app(tmp_path, version, option, compiler=compiler)
    assert symbolized_marks(app) == CHAINS


@pytest.mark.parametrize("option", ["-O0", "-no-pie", "-gz=zlib", "-gz=zlib-gnu", "-gdwarf64", "-flto", "-gdwarf-2"])
def test_known_chains_in_a_recording(tmp_path, option):
    assert recorded_marks(record_marks(build_app(tmp_path, option), tmp_path)) == CHAINS


def test_zstd_sections(tmp_path):
    if "zstd" not in command("objcopy", "--help"):
        pytest.skip("needs an objcopy with zstd")
    app = build_app(tmp_path)
    command("objcopy", "--compress-debug-sections=zstd", app.path)
    assert symbolized_marks(app) == CHAINS


def random_program(seed):
    """Loops and branches that call earlier functions, most of which get inlined."""
    choices = random.Random(seed)
    lines = ["volatile int sink;", "static inline int f0(int x) { return x * sink; }"]
    for number in range(1, 14):
        first, second = (f"f{choices.randrange(number)}" for _ in range(2))
        lines += [
            f"{choices.choice(['static inline', 'static inline', ''])} int f{number}(int x) {{",
            f"  {choices.choice(['if', 'while'])} (sink > {choices.randrange(99)})",
            f"    x += {first}(x ^ {number});",
            f"  return {second}(x) + sink;",
            "}",
        ]
    return "\n".join([*lines, "int main(int count, char **words) { return f13(count) + f12(count) + f11(count); }\n"])


def check_against_llvm(app, addresses):
    answers = command("llvm-symbolizer", "--output-style=JSON", "-e", app.path, input="\n".join(map(hex, addresses)))
    expected = {
        address: [(row["FunctionName"], os.path.normpath(row["FileName"]), row["Line"] or None) for row in rows]
        for address, rows in zip(addresses, (json.loads(line)["Symbol"] for line in answers.splitlines()), strict=True)
        if rows[-1]["Line"] and rows[-1]["FunctionName"]
    }
    assert max(map(len, expected.values())) >= 3
    assert symbolize(app.path, expected, shorten=os.path.normpath) == expected


@needs("llvm-symbolizer")
@each_compiler
@each_version
def test_every_instruction_agrees_with_llvm(tmp_path, compiler, version):
    app = build_app(tmp_path, version, compiler=compiler, source=random_program(7))
    check_against_llvm(app, instructions(app.path))


TEMPLATES = """\
volatile int sink;
template <int N> struct Chain {
    static int step(int x) {
        while (sink > N)
            x += Chain<N - 1>::step(x);
        return x * sink;
    }
};
template <> struct Chain<0> { static int step(int x) { return x ^ sink; } };
Chain<4> kept;
extern "C" int outer(int x) { return Chain<4>::step(x); }
int main(int count, char **) { return outer(count) + Chain<2>::step(count); }
"""


@needs("clang++", "g++")
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@each_version
def test_split_units_beside_type_units_tell_as_much_as_whole_ones(tmp_path, compiler, version):
    chains = []
    for options in [], ["-gsplit-dwarf", "-fdebug-types-section"]:
        app = build_app(tmp_path, version, "-xc++", *options, compiler=compiler, source=TEMPLATES)
        chains.append(symbolize(app.path, instructions(app.path), shorten=os.path.normpath))
    assert max(map(len, chains[0].values())) >= 4
    assert chains[1] == chains[0]


@needs("clang")
@each_version
def test_a_skeleton_with_inlined_calls_tells_them_with_or_without_its_dwo_file(tmp_path, version):
    app = build_app(tmp_path, version, "-gsplit-dwarf", "-fsplit-dwarf-inlining", compiler="clang")
    assert symbolized_marks(app) == CHAINS
    (dwo,) = tmp_path.glob("*.dwo")
    dwo.unlink()
    assert symbolized_marks(app) == CHAINS


@needs("llvm-dwp", "clang")
@each_version
def test_a_package_of_split_units(tmp_path, version):
    (tmp_path / "more.c").write_text(random_program(3).replace("main", "more").replace("volatile", "extern volatile"))
    app = build_app(tmp_path, version, "-gsplit-dwarf", "-ffunction-sections", "more.c", compiler="clang")
    expected = symbolize(app.path, instructions(app.path))
    files = sorted(tmp_path.glob("*.dwo"))
    assert len(files) == 2
    command("llvm-dwp", *files, "-o", tmp_path / "app.dwp")
    for file in files:
        file.unlink()
    assert symbolized_marks(app) == CHAINS
    assert symbolize(app.path, expected) == expected


@needs("llvm-symbolizer", "clang", "ld.lld")
@pytest.mark.parametrize("target", ["aarch64_be-linux-gnu", "powerpc-linux-gnu", "armv7-linux-gnueabihf"])
@each_version
def test_other_byte_orders_and_sizes_agree_with_llvm(tmp_path, target, version):
    options = f"--target={target}", version, "-gz", "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld"
    app = build_app(tmp_path, *options, compiler="clang", source=random_program(7))
    check_against_llvm(app, range(app.symbols["main"], app.symbols["main"] + 400, 4))


def test_files_have_whole_paths(tmp_path):
    app = build_app(tmp_path)
    (chain,) = symbolize(app.path, [app.symbols["in_innermost"]], shorten=str).values()
    assert [file for _, file, _ in chain] == [str(tmp_path / name) for name in ("inner.h", "app.c", "app.c")]


@pytest.mark.parametrize("linker", [pytest.param(name, marks=needs(f"ld.{name}")) for name in ("bfd", "gold", "lld")])
def test_code_that_the_linker_dropped_names_nothing(tmp_path, linker):
    """Its DWARF stays, moved to address 0, and is long enough to lie over the live code."""
    dropped = "void dropped(void) {\n" + '__asm__ volatile(".fill 7, 1, 0");\n' * 1500 + "}\n"
    app = build_app(tmp_path, "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}", source=SOURCE + dropped)
    assert "dropped" not in app.symbols
    assert symbolized_marks(app) == CHAINS


def test_another_builds_dwo_file_is_not_used(tmp_path):
    app = build_app(tmp_path / "app", "-gsplit-dwarf")
    build_other_app(tmp_path / "other", "-gsplit-dwarf")
    (own,), (other,) = ((tmp_path / name).glob("*.dwo") for name in ("app", "other"))
    other.replace(own)
    assert [function for function, _, _ in symbolized_marks(app)["in_innermost"]] == ["outer"]


def test_a_missing_dwo_file_is_mentioned(tmp_path):
    app = build_app(tmp_path, "-gsplit-dwarf")
    (dwo,) = tmp_path.glob("*.dwo")
    dwo.unlink()
    assert dwo.name in run("symbolize", app.path, hex(app.symbols["in_innermost"])).stderr


@needs("readelf")
@pytest.mark.parametrize("code", [0, 127], ids=["an early end", "an unknown abbreviation"])
def test_a_unit_that_cannot_be_read_to_its_end_is_mentioned(tmp_path, code):
    app = build_app(tmp_path)
    arguments = "symbolize", app.path, hex(app.symbols["in_innermost"])
    assert run(*arguments).stderr == ""
    section = re.search(r"\.debug_info +PROGBITS +\w+ (\w+)", command("readelf", "-SW", app.path))[1]
    entry = re.search(r"<1><(\w+)>", command("readelf", "--debug-dump=info", app.path))[1]
    with open(app.path, "r+b") as file:
        file.seek(int(section, 16) + int(entry, 16))
        file.write(bytes([code]))
    assert "part of its DWARF is damaged" in run(*arguments).stderr


def test_no_inline_keeps_the_line_of_the_outermost_call(tmp_path):
    app = build_app(tmp_path)
    expected = {mark: chain[-1:] for mark, chain in CHAINS.items()}
    assert recorded_marks(record_marks(app, tmp_path), "--no-inline") == expected
    assert symbolized_marks(app, "--no-inline") == expected


def test_a_caller_has_the_chain_of_the_byte_before_its_return_address(tmp_path):
    app = build_app(tmp_path)
    recording = Recording()
    app.map_into(recording)
    recording.sample(app.address("in_main"), 1, callers=[app.address("in_innermost") + 1])
    (frames,) = sampled_frames(recording.write(tmp_path))
    found = [(frame["function"], frame["inline_depth"]) for frame in frames]
    assert found == [("main", 0), ("innermost", 2), ("middle", 1), ("outer", 0)]


@needs("g++")
def test_inlined_functions_are_demangled_unless_told_otherwise(tmp_path):
    header = HEADER.replace("static inline", "inline")
    app = build_app(tmp_path, compiler="g++", header=header)
    path = record_marks(app, tmp_path)
    for options, names in (
        ([], ["innermost()", "middle()", "outer()"]),
        (["--no-demangle"], ["_Z9innermostv", "_Z6middlev", "_Z5outerv"]),
    ):
        for chains in (recorded_marks(path, *options), symbolized_marks(app, *options)):
            assert [function for function, _, _ in chains["in_innermost"]] == names


@needs("g++")
def test_a_local_function_has_one_name_whether_inlined_or_not(tmp_path):
    """GCC gives no linkage name to functions that other files cannot see."""
    source = """volatile int sink;
        namespace { struct Parser { __attribute__((always_inline)) static void step() { sink = 1; } }; }
        void (*volatile kept)() = Parser::step;
        int main() { Parser::step(); }"""
    app = build_app(tmp_path, compiler="g++", source=source)
    names = {function for chain in symbolize(app.path, instructions(app.path)).values() for function, _, _ in chain}
    assert len({name for name in names if name and "step" in name}) == 1


@pytest.mark.parametrize("options", [[], ["--no-inline"]])
def test_numbers_do_not_depend_on_the_columns(tmp_path, options):
    path = record_marks(build_app(tmp_path), tmp_path)
    for name, columns in {
        "samples": ["stack"],
        "stacks": ["parent", "frame"],
        "frames": ["frame", "function", "line", "address", "inline_depth"],
    }.items():
        whole = table(name, path, *options)
        for column in columns:
            assert table(name, path, *options, "--columns", column) == [{column: row[column]} for row in whole]
