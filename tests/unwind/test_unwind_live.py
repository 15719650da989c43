"""Optimised programs without frame pointers, which perf has just recorded."""

import pytest
from support import elf
from support.live import perf_record
from support.tool import needs
from unwind_rig import CUT, stacks

pytestmark = needs("perf", "cc", "readelf", "nm")

PRELUDE = """
#include <alloca.h>
#include <signal.h>
#include <time.h>
#define KEPT __attribute__((noinline))
volatile long sink;
KEPT void spin(volatile char *data) { for (long i = 0; i < 30000000; i++) sink += *data; }
"""
MAIN = "int main(int count, char **words) { work(count); sink++; return 0; }"
SIGNAL = """
KEPT void handler(int number) { char data = 0; spin(&data); sink++; }
KEPT void work(int count) { signal(SIGUSR1, handler); raise(SIGUSR1); sink++; }
"""
REALIGNED = """
KEPT void work(int count) { _Alignas(128) char data[128] = {0}; spin(data); spin(alloca(count * 100)); sink++; }
"""
CLOCK = """
KEPT void work(int count) {
    struct timespec now;
    for (int i = 0; i < 1000000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}
"""


def record(folder, source):
    program = elf.build(folder / "program", PRELUDE + source + MAIN, "-O2", "-fomit-frame-pointer", "-rdynamic")
    path = folder / "perf.data"
    perf_record("--call-graph", "dwarf,32768", "-c", "1000000", "-o", path, program.path)
    return path


def own_function_or_module(frame):
    return frame["function"] if frame["module"] == "program" else frame["module"]


@pytest.mark.parametrize(
    ("source", "leaf", "callers"),
    [(SIGNAL, "spin", ["handler"]), (REALIGNED, "spin", []), (CLOCK, "[vdso]", [])],
    ids=["signal_handler", "realigned_frame", "vdso"],
)
def test_stacks_reach_main(tmp_path, source, leaf, callers):
    found = stacks(record(tmp_path, source), "--no-inline", label=own_function_or_module)
    from_leaf = [stack for stack in found if stack[0] == leaf]
    assert from_leaf
    for stack in from_leaf:
        named = [name for name in stack if name in ("handler", "work", "main", "_start", CUT)]
        assert named == [*callers, "work", "main", "_start"]
