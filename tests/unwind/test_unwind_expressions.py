"""DWARF expressions in call frame information."""

import pytest
from unwind_rig import (
    CUT,
    I386,
    JUNK,
    SP,
    X86_64,
    StackRecording,
    breg,
    cfa_expression,
    escape,
    from_main,
    inside,
    library,
    needs_toolchain,
    plain,
    saved_at,
    sleb,
    stacks,
)

pytestmark = needs_toolchain
both_widths = pytest.mark.parametrize("machine", [X86_64, I386], ids=str)

# In the order of their codes, from 0x12.
OPERATORS = "dup drop over pick swap rot xderef abs and div minus mod mul neg not or plus plus_uconst shl shr shra xor"
CODES = {name: code for code, name in enumerate(f"{OPERATORS} bra eq ge gt le lt ne skip".split(), 0x12)}
CODES |= {"deref": 0x06, "constu": 0x10, "bregx": 0x92, "deref_size": 0x94, "nop": 0x96}
CODES |= {f"const{2 ** (at // 2)}{'us'[at % 2]}": 0x08 + at for at in range(8)}

# Each must come to 5. A number is pushed, and #HEX is an operand.
FIVES = [
    "5 nop",
    "const1u #ff 250 minus",
    "const1s #fb neg",
    "const2u #ffff 65530 minus",
    "const2s #fbff neg",
    "const4u #05000100 65536 minus",
    "const4s #fbffffff neg",
    "const8u #0500000000000000",
    "const8s #fbffffffffffffff neg",
    "constu #8501 128 minus",
    "2 dup plus 1 plus",
    "5 9 drop",
    "2 7 over minus swap drop",
    "2 9 7 pick #02 minus swap drop swap drop",
    "2 7 swap minus",
    "4 1 8 rot minus minus",
    "-5 abs",
    "5 abs",
    "13 7 and",
    "-11 -2 div",
    "-5 -1 div",
    "19 7 mod",
    "-1 -5 mul",
    "-6 not",
    "5 1 or",
    "2 plus_uconst #03",
    "1 2 shl 1 plus",
    "1 64 shl 5 plus",
    "43 3 shr",
    "-1 64 shr 5 plus",
    "-20 2 shra neg",
    "-20 70 shra 6 plus",
    "6 3 xor",
    "4 skip #0100 neg 1 plus",
    "5 1 bra #0100 neg",
    "-5 0 bra #0100 neg",
    "0 5 swap 1 plus swap 1 minus dup bra #f6ff drop",
]
# Each gives three bits: for less, with a negative number, for equal and for greater.
COMPARISONS = {"lt": 4, "le": 6, "eq": 2, "ne": 5, "ge": 3, "gt": 1}
FIVES += [f"-1 1 {op} 4 mul 1 1 {op} 2 mul or 2 1 {op} or {bits} minus 5 plus" for op, bits in COMPARISONS.items()]

ABSURD = [
    "skip #fdff",
    "1 dup dup bra #fbff",
    "plus plus",
    "rot",
    "1 pick #09",
    "1 0 div",
    "1 0 mod",
    "0 deref",
    "bregx #7f00",
    "1 1 xderef",
    "5 skip #0070",
    "#ff",
]


def assemble(text):
    code = []
    for token in text.split():
        if token in CODES:
            code.append(CODES[token])
        elif token.startswith("#"):
            code += bytes.fromhex(token[1:])
        else:
            code += [0x30 + int(token)] if 0 <= int(token) < 32 else [0x11, *sleb(int(token))]
    return code


def unwind_frames_sized_by(folder, machine, expressions):
    """The callers found for a frame of five words, whose size each of the expressions computes."""
    rules = {
        f"f{number}": cfa_expression(breg(machine.sp, 0) + assemble(f"{text} {machine.word} mul plus"))
        for number, text in enumerate(expressions)
    }
    built = library(folder / "lib.so", machine, rules)
    recording = StackRecording(machine, built)
    for name in rules:
        recording.snapshot(inside(built, name), [5, *[JUNK] * 3, *from_main(built)])
    return {text: stack[1:] for text, stack in zip(expressions, stacks(recording.write(folder)), strict=True)}


@both_widths
def test_operators(tmp_path, machine):
    top = f"bregx #{machine.sp:02x}00"
    negative = f"-1 {8 * machine.word - 3} shr 2 minus"
    expressions = [*FIVES, f"{top} deref", f"{top} deref_size #{machine.word:02x}", negative]
    found = unwind_frames_sized_by(tmp_path, machine, expressions)
    assert found == {text: ["main", "start"] for text in expressions}


@both_widths
def test_absurd_expression_ends_its_stack(tmp_path, machine):
    found = unwind_frames_sized_by(tmp_path, machine, [*ABSURD, "5"])
    assert found == {text: [CUT] for text in ABSURD} | {"5": ["main", "start"]}


@both_widths
def test_ways_to_find_the_return_address(tmp_path, machine):
    word, link = machine.word, machine.link
    load = [*breg(machine.sp, word), CODES["deref"]]
    ways = {
        "from_sp": saved_at(link, breg(machine.sp, word)),
        "from_cfa": saved_at(link, assemble(f"{2 * word} minus")),
        "as_value": escape(0x16, link, len(load), *load),
        "in_register": f".cfi_register {link}, {machine.spare}",
    }
    built = library(tmp_path / "lib.so", machine, {name: f"{plain(machine, 3)}; {way}" for name, way in ways.items()})
    recording = StackRecording(machine, built)
    caller, *rest = from_main(built)
    for name in ways:
        recording.snapshot(inside(built, name), [JUNK, caller, JUNK, *rest], {machine.spare: caller})
    assert stacks(recording.write(tmp_path)) == [[name, "main", "start"] for name in ways]


@both_widths
def test_realigned_frame(tmp_path, machine):
    """As gcc lays it out: the CFA is kept under the frame pointer."""
    word, fp = machine.word, machine.fp
    rules = f"{cfa_expression([*breg(fp, -word), CODES['deref']])}; {saved_at(fp, breg(fp, 0))}"
    built = library(tmp_path / "lib.so", machine, {"realigned": rules})
    recording = StackRecording(machine, built)
    for gap in range(4):
        words = [JUNK, SP + (4 + gap) * word, 0, *[JUNK] * gap, *from_main(built)]
        recording.snapshot(inside(built, "realigned"), words, {fp: SP + 2 * word})
    assert stacks(recording.write(tmp_path)) == [["realigned", "main", "start"]] * 4
