"""Random call chains, laid out on a stack as each machine would."""

import random

import pytest
from support import elf
from support.perf_data import Feature
from support.tool import diagnostics, needs, run
from unwind_rig import (
    ARM,
    ARM64,
    FUNCTION_SIZE,
    I386,
    JUNK,
    MACHINES,
    SP,
    X86_64,
    StackRecording,
    framed,
    library,
    needs_toolchain,
    plain,
    stacks,
)

pytestmark = needs_toolchain
each_machine = pytest.mark.parametrize("machine", MACHINES, ids=str)


class Program:
    """Functions of fixed frame size, which may use the frame registers for data, and ones that allocate."""

    def __init__(self, folder, machine, **options):
        self.machine, self.random = machine, random.Random(machine.arch)
        self.thumb = options.get("thumb", False)
        self.anchored = {"by_fp": machine.fp, "by_spare": machine.spare}
        self.fixed = {}
        rules = {name: framed(machine, register) for name, register in self.anchored.items()}
        for number in range(12):
            words = self.random.randrange(4, 40, 2)
            saved = self.random.sample([machine.fp, machine.spare], number % 3)
            self.fixed[f"fixed{number}"] = words, saved
            saves = [f".cfi_offset {register}, {-(2 + at) * machine.word}" for at, register in enumerate(saved)]
            rules[f"fixed{number}"] = "; ".join([plain(machine, words), *saves])
        self.library = library(folder / "chains.so", machine, rules, **options)

    def call(self, name, return_address, stack, registers):
        """Pushes a frame. `stack` is in the order of pushing."""
        stack.append(return_address | self.thumb)
        if name in self.anchored:
            stack.append(registers[self.anchored[name]])
            registers[self.anchored[name]] = SP - len(stack) * self.machine.word
            stack += [JUNK] * self.random.randrange(0, 20, 2)
        else:
            words, saved = self.fixed[name]
            stack += [registers[register] for register in saved] + [JUNK] * (words - 1 - len(saved))
            registers.update(dict.fromkeys(saved, JUNK))

    def place_in(self, name, *offsets):
        return (self.library.address(name) & ~1) + self.random.choice(offsets)

    def add_sample(self, recording):
        """Returns the functions and addresses that must be found. A call may be the last thing in its function."""
        machine, name, stack, expected = self.machine, "start", [], []
        registers = {machine.fp: 0, machine.spare: 0}
        for callee in self.random.choices([*self.fixed, *[*self.anchored] * 3], k=self.random.randrange(1, 25)):
            return_address = self.place_in(name, 4, 12, FUNCTION_SIZE)
            expected.append((name, return_address - 1 - self.library.base))
            self.call(callee, return_address, stack, registers)
            name = callee
        pc = self.place_in(name, 0, 4, FUNCTION_SIZE - 4)
        recording.snapshot(pc, stack[::-1], registers | {machine.sp: SP - len(stack) * machine.word})
        return [(name, pc - self.library.base), *expected[::-1]]

    def record(self, count=60):
        recording = StackRecording(self.machine, self.library)
        return recording, [self.add_sample(recording) for _ in range(count)]


def places(path):
    return stacks(path, label=lambda frame: (frame["function"], frame["address"]))


@each_machine
@pytest.mark.parametrize("section", [".eh_frame", ".debug_frame"])
def test_chains_are_recovered(tmp_path, machine, section):
    recording, expected = Program(tmp_path, machine, section=section).record()
    path = recording.write(tmp_path)
    assert places(path) == expected
    assert diagnostics(path) == {}


@needs("llvm-objcopy")
@pytest.mark.parametrize("options", [[], ["--compress-debug-sections=zlib"]], ids=["plain", "compressed"])
def test_debug_frame_in_a_split_file(tmp_path, options):
    program = Program(tmp_path, X86_64, section=".debug_frame")
    path, debug = program.library.path, tmp_path / "chains.debug"
    elf.command("llvm-objcopy", "--only-keep-debug", *options, path, debug)
    elf.command("llvm-objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", path)
    recording, expected = program.record(10)
    assert places(recording.write(tmp_path)) == expected


def test_thumb_return_addresses(tmp_path):
    recording, expected = Program(tmp_path, ARM, section=".debug_frame", thumb=True).record()
    assert places(recording.write(tmp_path)) == expected


@pytest.mark.parametrize(("machine", "host"), [(I386, X86_64), (ARM, ARM64)], ids=str)
def test_32_bit_program_on_a_64_bit_kernel(tmp_path, machine, host):
    program = Program(tmp_path, machine)
    recording = StackRecording(machine, program.library)
    recording.features[Feature.ARCH] = recording.string(host.arch)
    recording.events[0].user_registers = host.sampled
    expected = [program.add_sample(recording) for _ in range(10)]
    assert places(recording.write(tmp_path)) == expected


@each_machine
def test_killed_recorder_leaves_no_architecture(tmp_path, machine):
    recording, expected = Program(tmp_path, machine).record(10)
    path = tmp_path / "perf.data"
    path.write_bytes(recording.as_file(killed=True))
    assert places(path) == expected


def test_pipe(tmp_path):
    recording, expected = Program(tmp_path, ARM64).record(10)
    assert places(recording.write(tmp_path, pipe=True)) == expected


@pytest.mark.threaded
@pytest.mark.parametrize("section", [".eh_frame", ".debug_frame"])
def test_output_does_not_depend_on_threads(tmp_path, section):
    recording, expected = Program(tmp_path, X86_64, section=section).record(1000)
    path = recording.write(tmp_path)
    assert places(path) == expected
    for name in ("samples", "stacks", "frames"):
        outputs = {run("table", name, path, "--format", "csv", "--threads", count).stdout for count in (1, 2, 7)}
        assert len(outputs) == 1
