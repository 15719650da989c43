"""What the command says of itself."""

import re

from support.tool import ROOT, run


def commands():
    return re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE)


def options(command):
    """Each spelling of each option, with the name of its value or else ""."""
    lines = re.findall(r"^  (?:(-\w), )?(--[a-z-]+) ((?:[A-Z]\S*)?)", run(command, "--help").stdout, re.MULTILINE)
    return {spelling: value for alias, name, value in lines for spelling in (alias, name) if spelling}


def formats(kind):
    """The names that the command lists when it is given a wrong one. `kind` is "export" or "input"."""
    wrong = ["export", "?"] if kind == "export" else ["info", "--input-format", "?"]
    complaint = run(*wrong, ROOT / "examples" / "recording" / "perf.data.zst", status=2).stderr
    return " ".join(complaint.split()).split(f"the {kind} formats are ")[1].split(", ")
