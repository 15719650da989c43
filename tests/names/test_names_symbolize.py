"""The `symbolize` command."""

import csv
import json

import pytest
from names_programs import CHAINS, build_app, place, symbolize
from support.elf import build, command
from support.tool import needs, run

pytestmark = needs("gcc")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build_app(tmp_path_factory.mktemp("app"))


@pytest.mark.parametrize(("name", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_delimited_formats(app, name, delimiter):
    done = run("symbolize", app.path, hex(app.symbols["in_middle"]), "--format", name)
    address, file = str(app.symbols["in_middle"]), str(app.path.with_name("app.c"))
    assert list(csv.reader(done.stdout.splitlines(), delimiter=delimiter)) == [
        ["address", "inline_depth", "function", "file", "line"],
        [address, "1", "middle", file, "4"],
        [address, "0", "outer", file, "10"],
    ]
    assert done.stderr == ""


def test_the_output_files_extension_picks_the_format(app, tmp_path):
    run("symbolize", app.path, hex(app.symbols["in_innermost"]), "-o", tmp_path / "out.json")
    assert list(map(place, json.loads((tmp_path / "out.json").read_text()))) == CHAINS["in_innermost"]


def test_text_shows_every_row_with_its_address_in_hex(app):
    address = hex(app.symbols["in_main"])
    assert run("symbolize", app.path, *[address] * 100).stdout.count(address) == 100


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_addresses_keep_their_order_across_arguments_and_stdin(app, encoding):
    typed = "0X1f  00000000000000A0\r\n\r\n\t1f".encode(encoding)
    output = run("symbolize", app.path, "10", "-", "0x2", "--format", "json", input=typed).stdout
    assert [row["address"] for row in json.loads(output)] == [0x10, 0x1F, 0xA0, 0x1F, 2]


def test_an_address_outside_the_code_has_no_name(app):
    assert symbolize(app.path, [0, 2**63]) == {0: [(None, None, None)], 2**63: [(None, None, None)]}


@pytest.mark.parametrize("word", ["main", "0x", "12.5", "1" + "0" * 16])
def test_a_bad_address(app, word):
    assert f"'{word}' is not an address" in run("symbolize", app.path, word, status=2).stderr
    done = run("symbolize", app.path, "-", input=f"10\n\n{word}\n".encode(), status=2)
    assert f"line 3: '{word}'" in done.stderr
    assert done.stdout == ""


def test_no_address(app):
    assert "at least one address" in run("symbolize", app.path, status=2).stderr


@pytest.mark.parametrize("name", ["absent", "app.c", "."])
def test_a_file_that_is_not_elf(app, name):
    path = app.path.parent / name
    assert str(path) in run("symbolize", path, "10", status=1).stderr


def test_an_object_file(tmp_path):
    assert "object file" in run("symbolize", build_app(tmp_path, "-c").path, "0", status=1).stderr


@pytest.mark.parametrize(("option", "warning"), [("--strip-all", "is stripped"), ("--strip-debug", "no lines")])
def test_missing_information_is_mentioned(app, tmp_path, option, warning):
    command("objcopy", option, app.path, tmp_path / "app")
    assert warning in run("symbolize", tmp_path / "app", "10").stderr


def test_a_versioned_symbol_is_demangled(tmp_path):
    (tmp_path / "versions").write_text("V1 { global: _Z*; local: *; };")
    source = 'void old(void) {} __asm__(".symver old, _Z4workv@V1");'
    lib = build(tmp_path / "lib.so", source, "-shared", f"-Wl,--version-script={tmp_path / 'versions'}")
    (((function, _, _),),) = symbolize(lib.path, [lib.symbols["old"]]).values()
    assert function.startswith("work()")


def test_an_inlined_copy_has_the_public_name_of_its_function(tmp_path):
    source = """
    volatile int sink;
    __attribute__((visibility("hidden"), always_inline)) extern inline void __impl_rest(void) { sink = 1; }
    extern void __impl_rest(void);
    void rest(void) __attribute__((weak, alias("__impl_rest")));
    void caller(void) { __impl_rest(); sink = 2; }
    """
    file = build(tmp_path / "lib.so", source, "-O2", "-g", "-shared", "-fPIC")
    rows = json.loads(run("symbolize", file.path, hex(file.symbols["caller"]), "--format", "json").stdout)
    assert [row["function"] for row in rows] == ["rest", "caller"]
