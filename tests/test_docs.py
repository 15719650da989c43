"""The pages that list things stay complete, and links lead somewhere."""

import re
import subprocess
import sys

import pytest
from support import help
from support.tool import BINARY, ROOT, run

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(path):
    """Those within the project, each as a file and an anchor."""
    targets = (target.partition("#") for target in re.findall(r"\]\(([^):\s]+)\)", prose(path)))
    return [((path.parent / name).resolve() if name else path, anchor) for name, _, anchor in targets]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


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


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(path):
    for target, anchor in links(path):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_leads_to_every_page():
    assert set(ROOT.glob("docs/**/*.md")) - {target for target, _ in links(ROOT / "README.md")} == set()


def test_the_files_that_the_pages_name_exist():
    folders = "src|cli|include|python|tests|scripts|cmake|fuzz|benchmarks|examples|.ci"
    named = {name for path in PAGES for name in re.findall(rf"`((?:{folders})/[a-z0-9_./-]*)`", prose(path))}
    assert "src/import/reader.h" in named
    assert {name for name in named if not (ROOT / name).exists()} == set()


def test_every_public_function_is_listed():
    header = (ROOT / "include" / "perfloom" / "perfloom.h").read_text(encoding="utf-8")
    names = {re.sub("(?<=pfl_error_).*", "*", name) for name in re.findall(r"PFL_API .*?(pfl_\w+)\(", header)}
    assert "pfl_open" in names
    assert {name for name in names if f"`{name}`" not in page("library.md")} == set()


def test_every_command_and_export_is_listed():
    assert {name for name in help.commands() if f"perfloom {name} " not in page("commands.md")} == set()
    formats = re.findall(r"^  ([a-z][\w-]+)  ", run("export", "--help").stdout, re.MULTILINE)
    assert "firefox" in formats
    assert {name for name in formats if f"`{name}`" not in page("exports.md")} == set()


def test_the_kept_recording_stands_in_for_the_demo():
    folder = ROOT / "examples" / "recording"
    assert "simulate → sum_forces → attract" in run(folder / "perf.data.zst", "--symfs", folder).stdout
