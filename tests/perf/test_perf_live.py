"""A recording that perf has just made, judged by `perf report`."""

import re

import pytest
from support import elf
from support.live import perf_record
from support.tool import needs, table

pytestmark = needs("perf", "cc", "readelf", "nm")

PROGRAM = """
#include <sys/wait.h>
#include <unistd.h>
volatile long sink;
void spin(long turns) { for (long i = 0; i < turns; i++) sink += i; }
void heavy(void) { spin(20000000); }
void light(void) { for (long i = 0; i < 10000000; i++) sink += i; spin(5000000); }
int main(void) { if (fork()) heavy(); else light(); wait(0); return 0; }
"""


def perf_report(path, *options, pattern):
    """The number that `pattern` picks from each function's line."""
    text = elf.command("perf", "report", "-i", path, "--stdio", "-g", "none", "--sort", "sym", *options)
    return {name: float(number) for number, name in re.findall(rf"^ *{pattern} +\[\.\] (\S+)", text, re.MULTILINE)}


@pytest.mark.parametrize("options", [[], ["-z"], ["-o", "-"]], ids=["file", "compressed", "pipe"])
def test_profile_agrees_with_perf_report(tmp_path, options):
    program = elf.build(tmp_path / "program", PROGRAM, "-O0", "-fno-omit-frame-pointer")
    path = tmp_path / "perf.data"
    piped = perf_record("-g", "-c", "500000", "-o", path, *options, program.path)
    if "-" in options:
        path.write_bytes(piped)

    rows = {row["name"]: row for row in table("profile", path)}
    counts = perf_report(path, "--no-children", "-n", pattern=r"[\d.]+% +(\d+)")
    assert [rows[name]["count"] for name in ("spin", "light")] == [counts["spin"], counts["light"]]
    if "-" not in options:  # perf gives no totals for a pipe.
        totals = perf_report(path, "--children", pattern=r"([\d.]+)% +[\d.]+%")
        whole = sum(row["self"] for row in rows.values())
        for name in ("spin", "heavy", "light", "main"):
            assert 100 * rows[name]["total"] / whole == pytest.approx(totals[name], abs=0.011)
