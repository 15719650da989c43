"""Whole stacks beside the answers of simpleperf's own scripts."""

import re
import subprocess
from collections import Counter

from support.perf_views import samples
from support.tool import CORPUS, needs, needs_corpus

pytestmark = needs_corpus
FOLDER = CORPUS / "simpleperf"


def outline(name):
    """Demanglers differ in blanks, and in how they spell lambdas and literals."""
    if name is None or name == "unknown" or re.search(r"\[\+[0-9a-f]+\]$", name):
        return None
    return re.split(r"[(<]", name.removesuffix("_[j]"))[0].strip()


def test_folded_stacks():
    """stackcollapse.py leaves out the innermost frame of every stack."""
    wanted, got = Counter(), Counter()
    for line in (FOLDER / "perf_with_jit_symbol.foldedstack").read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        wanted[tuple(map(outline, stack.split(";")))] += int(weight)
    for sample in samples(FOLDER / "perf_with_jit_symbol.data"):
        got[(sample["thread"]["name"], *(outline(frame["function"]) for frame in reversed(sample["frames"][1:])))] += (
            sample["period"]
        )
    assert got == wanted


@needs("zstd")
def test_every_stack_of_an_app():
    script = subprocess.check_output(["zstd", "-dc", FOLDER / "perf_display_bitmaps.perf-script.zst"], text=True)
    wanted = [
        [outline(re.fullmatch(r"\s*\w+ (.*) \(.*\)", line)[1]) for line in block.splitlines()[1:]]
        for block in script.strip().split("\n\n")
    ]
    got = samples(FOLDER / "perf_display_bitmaps.data.zst")
    assert [[outline(frame["function"]) for frame in sample["frames"]] for sample in got] == wanted
