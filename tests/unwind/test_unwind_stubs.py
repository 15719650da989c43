"""PLT stubs. GNU ld describes most of them with an expression, and lld not at all."""

import platform
import re

import pytest
from support import elf
from unwind_rig import ARM, ARM64, I386, JUNK, X86_64, StackRecording, from_main, library, needs_toolchain, stacks

pytestmark = needs_toolchain
needs_x86_binutils = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs GNU ld for x86")
LINKERS = ["lld", pytest.param("bfd", marks=needs_x86_binutils)]
CALLS = "call one@PLT; call two@PLT"


def section_address(built, name):
    listing = elf.command("readelf", "-W", "--sections", built.path)
    return built.base + int(re.search(rf" {re.escape(name)} +PROGBITS +(\w+)", listing)[1], 16)


def callers_of_stubs(folder, machine, built, pushed, section=".plt"):
    """`pushed` says, by offset in the section, how many words the stub has put on the stack."""
    recording, start = StackRecording(machine, built), section_address(built, section)
    caller, *rest = from_main(built)
    for offset, count in pushed.items():
        if machine.pushes_return_address:
            recording.snapshot(start + offset, [*[JUNK] * count, caller, *rest])
        else:
            recording.snapshot(start + offset, [*[JUNK, caller][2 - count :], *rest], {machine.link: caller})
    return [stack[1:] for stack in stacks(recording.write(folder))]


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("machine", [X86_64, I386], ids=str)
def test_lazy_x86_stubs(tmp_path, machine, linker):
    built = library(tmp_path / "lib.so", machine, {}, "-shared", f"-fuse-ld={linker}", extra=CALLS)
    pushed = {0: 1, 6: 2, 16: 0, 22: 0, 27: 1, 32: 0, 38: 0, 43: 1}
    assert callers_of_stubs(tmp_path, machine, built, pushed) == [["main", "start"]] * len(pushed)


@pytest.mark.parametrize(
    ("linker", "option"), [("lld", "force-ibt"), pytest.param("bfd", "ibtplt", marks=needs_x86_binutils)]
)
def test_x86_stubs_with_branch_tracking(tmp_path, linker, option):
    built = library(tmp_path / "lib.so", X86_64, {}, "-shared", f"-fuse-ld={linker}", f"-Wl,-z,{option}", extra=CALLS)
    for section, pushed in {".plt": {0: 1, 6: 2, 16: 0, 20: 0, 25: 1}, ".plt.sec": {0: 0, 4: 0, 20: 0}}.items():
        assert callers_of_stubs(tmp_path, X86_64, built, pushed, section) == [["main", "start"]] * len(pushed)


@pytest.mark.parametrize(
    ("linker", "section"), [("lld", ".iplt"), pytest.param("bfd", ".plt", marks=needs_x86_binutils)]
)
def test_stubs_of_a_static_program(tmp_path, linker, section):
    """They lead to functions such as memcpy, and have no lazy first entry."""
    chosen = ".globl _start; .type chosen, %gnu_indirect_function; chosen: ret; _start: call chosen@PLT"
    built = library(tmp_path / "program", X86_64, {}, "-static", f"-fuse-ld={linker}", extra=chosen)
    assert callers_of_stubs(tmp_path, X86_64, built, {0: 0}, section) == [["main", "start"]]


@pytest.mark.parametrize("machine", [ARM64, ARM], ids=str)
def test_arm_stubs(tmp_path, machine):
    built = library(tmp_path / "lib.so", machine, {}, extra="bl one; bl two")
    pushed = {0: 0, 32: 0, 36: 0, 40: 0, 48: 0}
    assert callers_of_stubs(tmp_path, machine, built, pushed) == [["main", "start"]] * len(pushed)


def test_first_arm64_stub_pushes_two_registers(tmp_path):
    built = library(tmp_path / "lib.so", ARM64, {}, extra="bl one")
    assert callers_of_stubs(tmp_path, ARM64, built, {4: 2, 16: 2}) == [["main", "start"]] * 2
