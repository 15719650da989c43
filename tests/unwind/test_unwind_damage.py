"""Copies that are too short, binaries that are of no use, and rules that make no sense."""

import random
import re

import pytest
from support import elf
from support.tool import diagnostics, table
from unwind_rig import (
    ARM64,
    CUT,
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


def recursion(folder, machine, depths, size):
    built = library(folder / "lib.so", machine, {"f": plain(machine, 2)})
    recording = StackRecording(machine, built, size=size)
    for depth in depths:
        recording.snapshot(inside(built, "f"), [JUNK, inside(built, "f")] * (depth - 1) + [JUNK, *from_main(built)])
    return recording.write(folder)


def messages(path):
    return {row["rule"]: row["message"] for row in table("findings", path)}


@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_stack_that_outgrows_its_copy(tmp_path, machine):
    size = 32 * machine.word
    path = recursion(tmp_path, machine, [15, 16, 40], size)
    assert stacks(path) == [["f"] * 15 + ["main", "start"], ["f"] * 16 + ["main", CUT], ["f"] * 17 + [CUT]]
    assert diagnostics(path) == {"truncated_stacks": 2}
    assert f"dwarf,{2 * size}" in messages(path)["truncated_stacks"]
    assert {row["name"] for row in table("call_tree", path) if row["depth"] == 0} == {CUT, "start"}


def test_copy_that_is_large_enough(tmp_path):
    path = recursion(tmp_path, X86_64, [15, 16, 400], 8192)
    assert stacks(path) == [["f"] * depth + ["main", "start"] for depth in (15, 16, 400)]
    assert diagnostics(path) == {}
    assert not any("dwarf," in message for message in messages(path).values())


def test_advice_stays_within_what_perf_allows(tmp_path):
    assert "dwarf,65528" in messages(recursion(tmp_path, X86_64, [3000], 40000))["truncated_stacks"]


def test_short_copy_is_not_blamed_on_its_size(tmp_path):
    """The kernel stops copying at a page that is absent. What follows in the record is not stack."""
    built = library(tmp_path / "lib.so", X86_64, {})
    recording = StackRecording(X86_64, built)
    recording.snapshot(inside(built, "main"), [JUNK])
    path = recording.write(tmp_path)
    assert stacks(path) == [["main", CUT]]
    assert diagnostics(path) == {"unfinished_stacks": 1}


def test_sample_whose_stack_could_not_be_copied(tmp_path):
    """As when the first touch of a new stack page faults: the size is as asked for, but no byte is valid."""
    built = library(tmp_path / "lib.so", X86_64, {})
    recording = StackRecording(X86_64, built, size=64)
    recording.snapshot(inside(built, "main"), [JUNK, inside(built, "start")])
    recording.records[-1] = recording.records[-1][:-8] + bytes(8)
    assert stacks(recording.write(tmp_path)) == [["main", CUT]]


SPOILERS = {
    "missing": lambda path: path.unlink(),
    "rebuilt": lambda path: library(path, X86_64, {"other": plain(X86_64, 1), "another": plain(X86_64, 1)}),
    "foreign": lambda path: library(path, ARM64, {"other": plain(ARM64, 2)}),
    "cut_short": lambda path: path.write_bytes(path.read_bytes()[:100]),
    "not_elf": lambda path: path.write_text("text"),
}


@pytest.mark.parametrize("spoil", SPOILERS)
def test_useless_binary_costs_only_its_own_frames(tmp_path, spoil):
    good = library(tmp_path / "good.so", X86_64, {"f": plain(X86_64, 1)})
    bad = library(tmp_path / "bad.so", X86_64, {"g": framed(X86_64, X86_64.fp)})
    bad.base += 0x1000000
    recording = StackRecording(X86_64, good, bad)
    recording.snapshot(inside(good, "f"), from_main(good))
    for fp in (SP + 8, 0):
        recording.snapshot(inside(good, "f"), [inside(bad, "g"), 0, *from_main(good)], {X86_64.fp: fp})
    SPOILERS[spoil](bad.path)
    path = recording.write(tmp_path)
    assert stacks(path) == [["f", "main", "start"], ["f", "bad.so", "main", "start"], ["f", "bad.so", CUT]]
    assert any("bad.so" in message for message in messages(path).values())


SIGNAL = f".cfi_signal_frame; {cfa_expression([*breg(7, 0), 0x06])}; {saved_at(16, breg(7, 8))}"
ABSURD_RULES = {
    "stands_still": ".cfi_def_cfa 7, 0; .cfi_offset 16, 8",
    "goes_down": ".cfi_def_cfa 7, -16; .cfi_offset 16, 24",
    "huge_frame": ".cfi_def_cfa 7, 0x7ffffff0",
    "unknown_register": ".cfi_def_cfa 99, 8",
    "keeps_its_pc": ".cfi_same_value 16",
    "restores_nothing": ".cfi_escape 0x0b",
    "returns_to_itself": ".cfi_register 16, 3",
    "signals_in_a_ring": SIGNAL,
}


@pytest.mark.parametrize("name", ABSURD_RULES)
def test_absurd_rule_ends_only_its_stack(tmp_path, name):
    built = library(tmp_path / "lib.so", X86_64, ABSURD_RULES)
    recording, pc = StackRecording(X86_64, built), inside(built, name)
    words = [SP + 16, pc, SP, pc]
    recording.snapshot(pc, words, {3: pc})
    recording.snapshot(inside(built, "main"), from_main(built)[1:])
    absurd, sound = stacks(recording.write(tmp_path))
    assert sound == ["main", "start"]
    assert absurd[-1] == CUT
    depth = len(absurd) - 1
    assert depth <= 2 * len(words), "far more frames than the copy has room for"


def test_ring_of_frame_pointers(tmp_path):
    built = library(tmp_path / "lib.so", X86_64, {"f": None})
    recording = StackRecording(X86_64, built)
    recording.snapshot(inside(built, "f"), [SP + 16, inside(built, "f"), SP, inside(built, "f")], {X86_64.fp: SP})
    assert stacks(recording.write(tmp_path)) == [["f", "f", "f", CUT]]


@pytest.mark.parametrize("section", [".eh_frame", ".eh_frame_hdr", ".debug_frame"])
@pytest.mark.parametrize("machine", [X86_64, ARM64], ids=str)
def test_corrupt_tables(tmp_path, machine, section):
    """One recording goes through many copies of a library, each with other bytes changed, and then a sound one."""
    rules = {"f": framed(machine, machine.fp), "g": f"{plain(machine, 2)}; {cfa_expression(breg(machine.sp, 16))}"}
    built = library(tmp_path / "lib.so", machine, rules, section=section.removesuffix("_hdr"))
    listing = elf.command("readelf", "-W", "--sections", built.path)
    start, size = (int(text, 16) for text in re.search(rf" \{section} +\w+ +\w+ (\w+) (\w+)", listing).groups())
    recording, chance, copies = StackRecording(machine), random.Random(section), 100
    for number in range(copies + 1):
        content = bytearray(built.path.read_bytes())
        for _ in range(chance.randrange(1, 4) if number < copies else 0):
            content[start + chance.randrange(size)] = chance.choice([0, 0x7F, 0x80, 0xFF, chance.randrange(256)])
        copy = tmp_path / f"copy{number}.so"
        copy.write_bytes(content)
        built.base += 0x100000
        built.map_into(recording, copy)
        recording.snapshot(inside(built, "f"), [0, inside(built, "g"), JUNK, *from_main(built)], {machine.fp: SP})
    found = stacks(recording.write(tmp_path))
    assert [stack[0] for stack in found] == ["f"] * (copies + 1)
    assert found[-1] == ["f", "g", "main", "start"]
    assert any(stack != found[-1] for stack in found)
