"""`go tool pprof -top` must agree with `profile`."""

import re
import shutil
import subprocess
from collections import Counter

import pytest
from export_inputs import CLOCK, CYCLES, random_scene
from export_one_job import SHOWN, write_all
from support.pprof_file import Profile
from support.tool import CORPUS, needs, needs_corpus, run, table

# Newer releases of Go build pprof when it is first used, which takes a minute. Debian's has it ready.
GO = shutil.which("go", path="/usr/bin") or "go"
pytestmark = needs(GO)


def top(path, metric, *options):
    command = [GO, "tool", "pprof", "-top", "-nodefraction=0", "-unit=ns", f"-sample_index={metric}", *options, path]
    text = subprocess.run(command, capture_output=True, text=True, check=True, env={"HOME": str(path.parent)}).stdout
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$", text, re.MULTILINE)
    return {name: (int(own), int(total)) for own, total, name in rows}


def compare(folder, *arguments):
    path = folder / "out.pb.gz"
    run("export", "pprof", *arguments, "-o", path)
    rows = table("profile", *arguments)
    for metric in dict.fromkeys(row["metric"] for row in rows):
        own, total = Counter(), Counter()
        for row in (row for row in rows if row["metric"] == metric and row["total"]):
            own[row["name"]] += row["self"]
            total[row["name"]] += row["total"]
        assert top(path, metric) == {name: (own[name], total[name]) for name in total}
    return path


def test_events_recursion_and_threads(tmp_path):
    arguments, model = random_scene(tmp_path, 2, CLOCK, CYCLES)
    path = compare(tmp_path, *arguments)
    of_io = sum(period for event, thread, _, period in model if (event, thread) == ("cycles", "io"))
    assert sum(own for own, _ in top(path, "cycles", "-tagfocus=thread=io").values()) == of_io


def test_files_regions_and_samples_together(tmp_path):
    assert SHOWN in top(compare(tmp_path, *write_all(tmp_path)), "cpu-clock")


@pytest.mark.parametrize(("seconds", "shown"), [((30, 15), ["45s"]), ((30, 0), [])])
def test_the_duration_is_kept_if_all_sources_tell_it(tmp_path, seconds, shown):
    paths = [Profile(seconds=each).ticks({"main;work": 9}).write(tmp_path / f"{each}.pb.gz") for each in seconds]
    run("export", "pprof", *paths, "-o", tmp_path / "out.pb.gz")
    command = [GO, "tool", "pprof", "-top", tmp_path / "out.pb.gz"]
    text = subprocess.run(command, capture_output=True, text=True, check=True, env={"HOME": str(tmp_path)}).stdout
    assert re.findall(r"Duration: (\w+)", text) == shown


@needs_corpus
@pytest.mark.parametrize("name", ["otf2/scorep1-late-sender-barrier", "simpleperf/perf_with_jit_symbol.data"])
def test_the_corpus(tmp_path, name):
    compare(tmp_path, CORPUS / name)
