"""Frames that are not plain: leaves, signed returns, signals, the kernel's, and code without rules."""

import pytest
from support.perf_data import KERNEL, KERNEL_MODE
from support.tool import diagnostics
from unwind_rig import (
    ARM,
    ARM64,
    CUT,
    I386,
    JUNK,
    MACHINES,
    SP,
    X86_64,
    StackRecording,
    breg,
    cfa_expression,
    framed,
    from_main,
    inside,
    library,
    needs_toolchain,
    plain,
    saved_at,
    stacks,
)

pytestmark = needs_toolchain
each_section = pytest.mark.parametrize("section", [".eh_frame", ".debug_frame"])
SIGNATURE = 0x5B << 48


@each_section
@pytest.mark.parametrize("machine", [ARM64, ARM], ids=str)
def test_leaf_that_never_saves_the_link_register(tmp_path, machine, section):
    rules = {"bare": f".cfi_def_cfa {machine.sp}, 0", "roomy": f".cfi_def_cfa {machine.sp}, {2 * machine.word}"}
    built = library(tmp_path / "lib.so", machine, rules, section=section)
    recording = StackRecording(machine, built)
    caller, *rest = from_main(built)
    recording.snapshot(inside(built, "bare"), rest, {machine.link: caller})
    recording.snapshot(inside(built, "roomy"), [JUNK, JUNK, *rest], {machine.link: caller})
    # Further up the stack, the sampled link register is stale.
    recording.snapshot(inside(built, "main"), [JUNK, inside(built, "roomy"), JUNK, JUNK, *rest], {machine.link: caller})
    expected = [["bare", "main", "start"], ["roomy", "main", "start"], ["main", "roomy", CUT]]
    assert stacks(recording.write(tmp_path)) == expected


@each_section
@pytest.mark.parametrize("key", ["", ".cfi_b_key_frame"], ids=["a_key", "b_key"])
def test_signed_return_addresses(tmp_path, section, key):
    signs = f"{key}; .cfi_negate_ra_state"
    built = library(tmp_path / "lib.so", ARM64, {"leaf": signs, "f": f"{signs}; {plain(ARM64, 2)}"}, section=section)
    recording = StackRecording(ARM64, built)
    caller, *rest = from_main(built)
    signed = inside(built, "f") | SIGNATURE
    recording.snapshot(inside(built, "leaf"), [JUNK, signed, JUNK, caller | SIGNATURE, *rest], {ARM64.link: signed})
    assert stacks(recording.write(tmp_path)) == [["leaf", "f", "f", "main", "start"]]


def test_rules_change_along_a_function(tmp_path):
    rows = [".cfi_def_cfa_offset 16", ".cfi_remember_state; .cfi_def_cfa_offset 8", ".cfi_restore_state"]
    built = library(tmp_path / "lib.so", X86_64, {"f": "; ".join(f".skip 4; {row}" for row in rows)})
    recording = StackRecording(X86_64, built)
    for offset in range(16):
        recording.snapshot(built.address("f") + offset, [JUNK] * (offset // 4 % 2) + from_main(built))
    assert stacks(recording.write(tmp_path)) == [["f", "main", "start"]] * 16


def test_epilogue_that_has_popped_the_frame_pointer(tmp_path):
    rules = {"leaving": f"{plain(X86_64, 1)}; .cfi_offset 6, -16", "f": framed(X86_64, X86_64.fp)}
    built = library(tmp_path / "lib.so", X86_64, rules)
    recording = StackRecording(X86_64, built)
    recording.snapshot(inside(built, "leaving"), [inside(built, "f"), JUNK, 0, *from_main(built)], {X86_64.fp: SP + 16})
    assert stacks(recording.write(tmp_path)) == [["leaving", "f", "main", "start"]]


@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_every_sampled_register_can_hold_the_frame(tmp_path, machine):
    numbers = set(machine.perf_order) - {None, machine.sp, machine.pc, machine.link}
    built = library(tmp_path / "lib.so", machine, {f"f{number}": framed(machine, number) for number in numbers})
    recording = StackRecording(machine, built)
    for number in numbers:
        recording.snapshot(inside(built, f"f{number}"), [JUNK, 0, *from_main(built)], {number: SP + machine.word})
    assert stacks(recording.write(tmp_path)) == [[f"f{number}", "main", "start"] for number in numbers]


@pytest.mark.parametrize("machine", [X86_64, I386, ARM64], ids=str)
def test_frame_pointers_stand_in_for_rules(tmp_path, machine):
    built = library(tmp_path / "lib.so", machine, {"f": None, "g": None})
    recording = StackRecording(machine, built)
    words = [JUNK, JUNK, SP + 6 * machine.word, inside(built, "g"), JUNK, JUNK, 0, *from_main(built)]
    for fp in (SP + 2 * machine.word, 0, SP - 16, SP + 1):
        recording.snapshot(inside(built, "f"), words, {machine.fp: fp})
    path = recording.write(tmp_path)
    assert stacks(path) == [["f", "g", "main", "start"], *[["f", CUT]] * 3]
    assert diagnostics(path) == {"unfinished_stacks": 3}


def test_arm64_frame_record_does_not_tell_the_stack_pointer(tmp_path):
    """gcc puts the record under the locals, and describes frames by the stack pointer even when they have one."""
    rules = {"f": None, "g": ".cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8"}
    built = library(tmp_path / "lib.so", ARM64, rules)
    recording = StackRecording(ARM64, built)
    local_variables = [JUNK, inside(built, "start")]
    recording.snapshot(
        inside(built, "f"), [SP + 32, inside(built, "g"), *local_variables, 0, *from_main(built)], {29: SP}
    )
    assert stacks(recording.write(tmp_path)) == [["f", "g", "main", "start"]]


def test_x86_64_signal_frame(tmp_path):
    """The interrupted function is at its first byte, and its frame hangs on a register from the saved context."""
    context = [cfa_expression([*breg(7, 8), 0x06]), *(saved_at(r, breg(7, 8 * at)) for at, r in enumerate([10, 7, 16]))]
    rules = {
        "handler": plain(X86_64, 2),
        "before": "; ".join([".cfi_signal_frame", *context, ".skip 1; .globl restorer; restorer:"]),
        "victim": ".cfi_def_cfa 10, 8",
    }
    built = library(tmp_path / "lib.so", X86_64, rules)
    recording = StackRecording(X86_64, built)
    saved = [SP + 56, SP + 48, built.address("victim")]
    above = [*saved, JUNK, JUNK, *from_main(built)]
    recording.snapshot(inside(built, "handler"), [JUNK, built.address("restorer"), *above], {10: JUNK})
    recording.snapshot(built.address("restorer"), above, {7: SP + 16})
    # On a stack of its own, the handler's copy does not hold the callers of the interrupted function.
    elsewhere = [SP - 0x10000, SP - 0x10000, built.address("victim")]
    recording.snapshot(inside(built, "handler"), [JUNK, built.address("restorer"), *elsewhere])

    def at(name, offset=0):
        return built.symbols[name] + offset

    handler, signal, callers = at("handler", 8), [at("restorer"), at("victim")], [at("main", 7), at("start", 7)]
    found = stacks(recording.write(tmp_path), label=lambda frame: frame["address"])
    assert found == [[handler, *signal, *callers], [*signal, *callers], [handler, *signal, CUT]]


def test_arm64_signal_frame(tmp_path):
    """The interrupted leaf's caller is only in the saved link register."""
    vdso = 0x50000000
    built = library(tmp_path / "lib.so", ARM64, {"handler": framed(ARM64, 29), "victim": ""})
    recording = StackRecording(ARM64, built)
    recording.mmap(vdso, 0x1000, "[vdso]")
    caller, *rest = from_main(built)
    below, above = [0] * ((128 + 176 + 8) // 8), [0] * 514  # siginfo and ucontext; pstate and the reserved space.
    record = SP + 8 * (2 + len(below) + 33 + len(above))
    saved = [*[JUNK] * 29, 0, caller, record + 16, built.address("victim")]
    words = [record, vdso + 0x800, *below, *saved, *above, 0, caller, *rest]
    recording.snapshot(inside(built, "handler"), words, {29: SP})
    # An ordinary function of the vdso is no signal frame.
    recording.snapshot(vdso + 0x400, [0, *from_main(built), *[0] * 100], {29: SP})
    expected = [["handler", "[vdso]", "victim", "main", "start"], ["[vdso]", "main", "start"]]
    assert stacks(recording.write(tmp_path)) == expected


@pytest.mark.parametrize("machine", [X86_64, ARM64], ids=str)
def test_kernel_frames_lie_above_user_frames(tmp_path, machine):
    text = 0xFFFFFFFF81000000
    built = library(tmp_path / "lib.so", machine, {"f": plain(machine, 2)})
    recording = StackRecording(machine, built)
    in_kernel = {"chain": [KERNEL, text + 0x10, text + 0x21], "mode": KERNEL_MODE}
    recording.snapshot(built.address("f"), [JUNK, *from_main(built)], ip=text + 0x10, **in_kernel)
    recording.sample(text + 0x10, 2, **in_kernel)  # A kernel thread has neither registers nor a copy.
    found = stacks(recording.write(tmp_path), label=lambda frame: frame["function"] or frame["address"])
    assert found == [[text + 0x10, text + 0x20, "f", "main", "start"], [text + 0x10, text + 0x20]]
