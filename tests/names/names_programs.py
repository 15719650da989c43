"""Programs whose inlined calls and lines are known by construction, and ways to ask for their names."""

import json
import os
import re
from collections import defaultdict

from support.elf import Elf, command
from support.perf_data import Recording
from support.tool import run, table

HEADER = """\
#define INLINED static inline __attribute__((always_inline))
#define MARK(name) __asm__ volatile(".globl " #name "\\n.type " #name ", STT_OBJECT\\n" #name ": nop")
extern volatile int sink;
INLINED void innermost(void) {
    MARK(in_innermost);
    sink = 1;
}
"""
SOURCE = """\
#include "inner.h"
volatile int sink;
INLINED void middle(void) {
    MARK(in_middle);
    innermost();
    sink = 2;
}
__attribute__((noinline)) void outer(void) {
    MARK(in_outer);
    middle();
    MARK(after_middle);
    sink = 3;
}
int main(void) {
    MARK(in_main);
    outer();
    return 0;
}
"""
# By mark: function, file and line, the innermost first.
CHAINS = {
    "in_innermost": [("innermost", "inner.h", 5), ("middle", "app.c", 5), ("outer", "app.c", 10)],
    "in_middle": [("middle", "app.c", 4), ("outer", "app.c", 10)],
    "in_outer": [("outer", "app.c", 9)],
    "after_middle": [("outer", "app.c", 11)],
    "in_main": [("main", "app.c", 15)],
}
SYMBOLS_ONLY = {mark: [(chain[-1][0], None, None)] for mark, chain in CHAINS.items()}
NAMELESS = {mark: [(None, None, None)] for mark in CHAINS}


def build_app(folder, *options, compiler="gcc", source=SOURCE, header=HEADER, name="app"):
    folder.mkdir(exist_ok=True)
    (folder / "inner.h").write_text(header)
    (folder / "app.c").write_text(source)
    command(compiler, "-O2", "-g", "-Wl,--build-id", *options, "app.c", "-o", name, cwd=folder)
    return Elf(folder / name)


def build_other_app(folder, *options):
    """The same code at the same addresses, under other names."""
    return build_app(folder, "-Dinnermost=wrongmost", "-Dmiddle=muddle", "-Douter=other", *options)


def split_debug_file(app, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    command("objcopy", "--only-keep-debug", app.path, path)
    command("strip", app.path)
    return path


def place(row, shorten=os.path.basename):
    return row["function"], row["file"] and shorten(row["file"]), row["line"]


def symbolize(path, addresses, *options, shorten=os.path.basename):
    """The chain at each address, the innermost first."""
    text = "".join(f"{address:x}\n" for address in addresses)
    output = run("symbolize", path, "-", "--format", "jsonl", *options, input=text.encode()).stdout
    chains = defaultdict(list)
    for row in map(json.loads, output.splitlines()):
        chains[row["address"]].append(place(row, shorten))
    return chains


def symbolized_marks(app, *options):
    chains = symbolize(app.path, [app.symbols[mark] for mark in CHAINS], *options)
    return {mark: chains[app.symbols[mark]] for mark in CHAINS}


def record_marks(app, folder):
    recording = Recording()
    app.map_into(recording, build_id=app.build_id)
    for time, mark in enumerate(CHAINS, 1):
        recording.sample(app.address(mark), time)
    return recording.write(folder)


def sampled_frames(*arguments):
    """Each sample's rows of `frames`, the innermost first."""
    stacks, frames = ({row[key]: row for row in table(key + "s", *arguments)} for key in ("stack", "frame"))

    def walk(stack):
        return [] if stack is None else [frames[stacks[stack]["frame"]], *walk(stacks[stack]["parent"])]

    return [walk(row["stack"]) for row in table("samples", *arguments)]


def leaf_names(*arguments):
    return [frames[0]["function"] for frames in sampled_frames(*arguments)]


def recorded_marks(*arguments):
    """The chains of a recording that `record_marks` wrote."""
    return dict(zip(CHAINS, (list(map(place, frames)) for frames in sampled_frames(*arguments)), strict=True))


def binary_row(module, *arguments):
    (row,) = (row for row in table("binaries", *arguments) if row["module"] == module)
    return row


def instructions(path):
    listing = command("objdump", "-d", "--no-show-raw-insn", "-j", ".text", path)
    return [int(address, 16) for address in re.findall(r"^ +([0-9a-f]+):\t", listing, re.MULTILINE)]
