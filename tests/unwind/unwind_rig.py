"""Tiny libraries with hand-written call frame information, and recordings of made-up stacks in them."""

import copy
import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import elf
from support.perf_data import USUAL_FIELDS, Event, Feature, Field, Flag, Recording
from support.tool import needs, table

needs_toolchain = needs("clang", "ld.lld", "readelf", "nm")

SP = 0x7FFE0000  # The stack pointer of a sample, unless it gives another.
JUNK = 0x0BADBAD1  # Neither code nor stack.
CUT = "[truncated]"
FUNCTION_SIZE = 32


@dataclass(frozen=True)
class Machine:
    """Registers go by their DWARF numbers. `spare` is one that callees preserve."""

    arch: str
    target: str
    word: int
    sp: int
    fp: int
    pc: int
    link: int
    spare: int
    sampled: int  # The mask of registers that perf asks for.
    perf_order: tuple  # The DWARF number of each of perf's registers.

    def __str__(self):
        return self.arch

    @property
    def pushes_return_address(self):
        return self.link == self.pc


X86_64 = Machine(
    "x86_64", "x86_64-linux-gnu", 8, 7, 6, 16, 16, 3, 0xFF0FFF, (0, 3, 2, 1, 4, 5, 6, 7, 16, *[None] * 7, *range(8, 16))
)
I386 = Machine("i686", "i386-linux-gnu", 4, 4, 5, 8, 8, 6, 0xFFF, (0, 3, 1, 2, 6, 7, 5, 4, 8))
ARM64 = Machine("aarch64", "aarch64-linux-gnu", 8, 31, 29, 32, 30, 19, 2**33 - 1, tuple(range(33)))
ARM = Machine("armv7l", "armv7-linux-gnueabihf", 4, 13, 11, 15, 14, 7, 0xFFFF, tuple(range(16)))
MACHINES = [X86_64, I386, ARM64, ARM]


def plain(machine, words):
    """The rules of a frame of so many words, the last of which is the return address."""
    return f".cfi_def_cfa {machine.sp}, {words * machine.word}; .cfi_offset {machine.link}, -{machine.word}"


def framed(machine, register):
    """The rules of a frame in which `register` points at its own old value, followed by the return address."""
    size = 2 * machine.word
    return f"{plain(machine, 2)}; .cfi_def_cfa {register}, {size}; .cfi_offset {register}, -{size}"


def escape(*values):
    return ".cfi_escape " + ", ".join(map(str, values))


def cfa_expression(code):
    return escape(0x0F, len(code), *code)


def saved_at(register, code):
    return escape(0x10, register, len(code), *code)


def sleb(number):
    low, rest = number & 0x7F, number >> 7
    return [low] if rest == -(low >> 6) else [low | 0x80, *sleb(rest)]


def breg(register, offset):
    return [0x70 + register, *sleb(offset)]


@functools.cache
def link(machine, source, options):
    """The file's bytes and its description. On ARM the assembler leaves local symbols without names, so they go."""
    command = ["clang", f"--target={machine.target}", "-nostdlib", "-Wl,--build-id,--discard-all", *options]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "linked"
        elf.command(*command, "-x", "assembler", "-", "-o", path, input=source)
        return path.read_bytes(), elf.Elf(path)


def library(path, machine, functions, *options, section=".eh_frame", extra="", thumb=False):
    """`functions` gives each one's rules, or None for no entry. All have `start`, the outermost, and `main`."""
    usual = {"start": f"{plain(machine, 2)}; .cfi_undefined {machine.link}", "main": plain(machine, 2)}
    lines = [f".cfi_sections {section}", ".text", ".thumb" * thumb]
    for name, rules in (usual | functions).items():
        body = f".skip {FUNCTION_SIZE}"
        lines += [f".globl {name}", f".type {name}, %function", f"{name}:"]
        lines += [body] if rules is None else [".cfi_startproc", rules, body, ".cfi_endproc"]
        lines += [f".size {name}, . - {name}"]
    content, described = link(machine, "\n".join([*lines, extra, ""]), options or ("-shared", "-fuse-ld=lld"))
    path.write_bytes(content)
    built = copy.copy(described)
    built.path, built.base = path, built.base and 0x40000000
    return built


def inside(built, name):
    """An address in a function, good as a program counter or as a return address."""
    return (built.address(name) & ~1) + 8


def from_main(built):
    """The top of a stack: the return address into `main`, then its frame."""
    return [inside(built, "main"), JUNK, inside(built, "start")]


class StackRecording(Recording):
    """As `perf record --call-graph dwarf,SIZE` writes it."""

    def __init__(self, machine, *libraries, size=8192):
        fields = USUAL_FIELDS | Field.REGS_USER | Field.STACK_USER
        flags = (Flag.SAMPLE_ID_ALL, Flag.EXCLUDE_CALLCHAIN_USER)
        super().__init__(Event(fields=fields, flags=flags, user_registers=machine.sampled, stack_size=size))
        self.machine, self.clock = machine, 0
        self.features[Feature.ARCH] = self.string(machine.arch)
        self.comm("app")
        for built in libraries:
            built.map_into(self, build_id=built.build_id)

    def _registers(self, event, sample):
        written = super()._registers(event, sample)
        return self.words(self.machine.word // 4) + written[8:] if sample.registers else written

    def snapshot(self, pc, words, registers=None, *, ip=None, chain=(), **values):
        """Adds a sample whose stack holds `words`, from the stack pointer up."""
        machine = self.machine
        known = {machine.sp: SP, machine.pc: pc} | (registers or {})
        by_perf = {number: known.get(dwarf, 0) for number, dwarf in enumerate(machine.perf_order)}
        stack = b"".join(word.to_bytes(machine.word, "little") for word in words)
        self.clock += 1
        self.sample(ip or pc, self.clock, chain=list(chain), registers=by_perf, stack=stack, **values)


def stacks(path, *options, label=lambda frame: frame["function"] or frame["module"]):
    """Each sample's frames, leaf first, and then CUT if it is marked as truncated."""
    frames = {row["frame"]: label(row) for row in table("frames", path, *options)}
    nodes = {row["stack"]: row for row in table("stacks", path, *options)}

    def walk(number):
        while number is not None:
            node = nodes[number]
            yield frames[node["frame"]]
            if node["truncated"]:
                yield CUT
            number = node["parent"]

    return [list(walk(row["stack"])) for row in table("samples", path, *options)]
