"""The pages that list things stay complete."""

import re
import subprocess
import sys

from support import help
from support.tool import BINARY, ROOT, run


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def manual():
    return "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))


def test_the_table_reference_is_current():
    script = ROOT / "scripts" / "table_reference.py"
    assert subprocess.check_output([sys.executable, script, BINARY], encoding="utf-8") == page("tables.md")


def test_every_kind_of_diagnostic_is_listed():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("src/**/*.c"))
    kinds = set(re.findall(r'struct pfl_loss_kind \w+ = \{\s*"(\w+)"', source))
    assert len(kinds) > 20
    assert {kind for kind in kinds if f"`{kind}`" not in manual()} == set()


def test_every_option_is_described():
    options = {option for command in help.commands() for option in help.options(command)}
    assert "--tree" in options
    assert {option for option in options if option not in manual()} == set()


def test_the_kept_recording_stands_in_for_the_demo():
    folder = ROOT / "examples" / "recording"
    assert "simulate → sum_forces → attract" in run(folder / "perf.data.zst", "--symfs", folder).stdout
