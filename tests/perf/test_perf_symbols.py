"""From an address in a mapping to the name of a function."""

import platform

import pytest
from support import elf
from support.perf_data import Recording
from support.perf_views import samples
from support.tool import needs

pytestmark = needs("cc", "readelf", "nm", "objdump", "strip")

PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
static int quiet(int x) { return x * 3; }
int loud(int x) { return quiet(x) + puts("") + !getenv("A"); }
int main(int count, char **words) { return loud(count); }
"""
LINKERS = ["-fuse-ld=bfd", pytest.param("-fuse-ld=lld", marks=needs("ld.lld"))]


def frames_at(tmp_path, file, addresses, *options):
    """The frames of samples at these ELF addresses."""
    recording = Recording()
    file.map_into(recording)
    for time, address in enumerate(addresses, 1):
        recording.sample(file.base + address, time)
    return [row["frames"][0] for row in samples(recording.write(tmp_path), *options)]


def names_at(*arguments):
    return [frame["function"] for frame in frames_at(*arguments)]


def assemble(tmp_path, source):
    return elf.build(tmp_path / "lib.so", f".text\n{source}\n", "-shared", "-nostdlib", language="assembler")


def function(name, binding="globl", size=16):
    """Declares a function that starts here, and takes no room."""
    return f'.{binding} "{name}"\n.type "{name}", %function\n.size "{name}", {size}\n"{name}":\n'


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("kind", ["-fPIE -pie", "-fno-PIE -no-pie", "-fPIC -shared"])
def test_functions_and_their_elf_addresses(tmp_path, linker, kind):
    file = elf.build(tmp_path / "program", PROGRAM, linker, *kind.split())
    expected = [(name, file.symbols[name] + step) for name in ("quiet", "loud", "main") for step in (0, 4)]
    frames = frames_at(tmp_path, file, [address for _, address in expected])
    assert [(frame["function"], frame["address"]) for frame in frames] == expected
    assert {frame["module"] for frame in frames} == {"program"}


def test_a_call_that_ends_a_function_belongs_to_it(tmp_path):
    file = assemble(tmp_path, function("caller") + ".skip 16\n" + function("next") + ".skip 16")
    recording = Recording()
    file.map_into(recording)
    recording.sample(file.address("next"), 1, callers=[file.address("next")])
    [sample] = samples(recording.write(tmp_path))
    assert [frame["function"] for frame in sample["frames"]] == ["next", "caller"]


def test_sizes_are_respected_and_size_0_reaches_the_next_symbol(tmp_path):
    parts = [function("sized"), function("bare", size=0), function("last")]
    file = assemble(tmp_path, "".join(part + ".skip 32\n" for part in parts))
    addresses = [file.symbols["sized"] + step for step in (15, 16, 32, 63, 64)]
    assert names_at(tmp_path, file, addresses) == ["sized", None, "bare", "bare", "last"]


def test_a_stripped_librarys_static_functions_have_no_name(tmp_path):
    file = assemble(tmp_path, function("exported") + ".skip 16\n" + function("inner", "local") + ".skip 16")
    elf.command("strip", file.path)
    assert names_at(tmp_path, file, [file.symbols["exported"], file.symbols["inner"]]) == ["exported", None]


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        pytest.param(("__a", "weak"), ("unsized", "globl", 0), id="sized"),
        pytest.param(("a", "globl"), ("weaker", "weak"), id="not weak"),
        pytest.param(("__a", "weak"), ("private", "local"), id="exported"),
        pytest.param(("sleep", "weak"), ("__sleep", "globl"), id="public and weak"),
        pytest.param(("__wait", "local"), ("__GI___wait", "local"), id="not glibc's own alias"),
        pytest.param(("work", "local"), ("work.localalias", "local"), id="not GCC's own alias"),
        pytest.param(("__a", "globl"), ("private", "local"), id="global"),
        pytest.param(("_a",), ("__longer",), id="fewer underscores"),
        pytest.param(("sqrt", "weak"), ("f32xsqrtf64", "weak"), id="not for _Float64"),
        pytest.param(("expf", "weak"), ("expf32", "weak"), id="not for _Float32"),
        pytest.param(("sinl", "weak"), ("sinf128", "weak"), id="not for _Float128"),
        pytest.param(("longer",), ("a",), id="longer"),
    ],
)
def test_aliases(tmp_path, winner, loser):
    for first, second in ((winner, loser), (loser, winner)):
        file = assemble(tmp_path, function(*first) + function(*second) + ".skip 16")
        assert names_at(tmp_path, file, [file.symbols[winner[0]] + 4]) == [winner[0]]


@pytest.mark.parametrize("stripped", [False, True])
def test_the_current_version_is_taken_and_not_shown(tmp_path, stripped):
    source = function("one") + function("two") + ".skip 16\n.symver one, free@@V2\n.symver two, cfree@V1\n"
    (tmp_path / "versions").write_text("V1 { global: cfree; }; V2 { global: free; local: *; } V1;")
    options = ("-shared", "-nostdlib", f"-Wl,--version-script={tmp_path / 'versions'}")
    file = elf.build(tmp_path / "lib.so", f".text\n{source}", *options, language="assembler")
    address = file.symbols["one"]
    if stripped:
        elf.command("strip", file.path)
    assert names_at(tmp_path, file, [address + 4]) == ["free"]


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("options", ["-fPIE -pie", "-no-pie -Wl,-z,now", "-fcf-protection -Wl,-z,ibt"])
def test_plt_stubs(tmp_path, linker, options):
    if "ibt" in options:
        if platform.machine() != "x86_64":
            pytest.skip("needs x86-64")
        options = options.replace("ibt", "force-ibt" if "lld" in linker else "ibtplt")
    file = elf.build(tmp_path / "program", PROGRAM, linker, *options.split())
    stubs = file.plt_stubs()
    assert {"puts@plt", "getenv@plt"} <= set(stubs)
    assert names_at(tmp_path, file, [address + 4 for address in stubs.values()]) == list(stubs)


MANGLED = {
    "_ZN5outer5Inner3runEi": "outer::Inner::run(int)",
    "_ZNK3BoxIlE3getEv": "Box<long>::get() const",
    "_Z4workv.cold": "work() [clone .cold]",
    "_ZN4demo5parse4next17h0123456789abcdefE": "demo::parse::next",
    "_ZN4demo4skip17h0123456789abcdefE.llvm.1234": "demo::skip",
    "_ZN4demo12Box$LT$T$GT$3get17h0123456789abcdefE": "demo::Box<T>::get",
    "_RNvNtCs1234_4demo5parse4peek": "demo::parse::peek",
    "_Znot_mangled": "_Znot_mangled",
    "i": "i",
}


def test_demangling(tmp_path):
    file = assemble(tmp_path, "".join(function(name) + ".skip 16\n" for name in MANGLED))
    addresses = [file.symbols[name] for name in MANGLED]
    assert names_at(tmp_path, file, addresses) == list(MANGLED.values())
    assert names_at(tmp_path, file, addresses, "--no-demangle") == list(MANGLED)


def test_a_plt_stub_is_demangled(tmp_path):
    source = "int _Z4workv(void); int call(void) { return _Z4workv() + 1; }"
    file = elf.build(tmp_path / "lib.so", source, "-fPIC", "-shared")
    assert names_at(tmp_path, file, [file.plt_stubs()["_Z4workv@plt"]]) == ["work()@plt"]
