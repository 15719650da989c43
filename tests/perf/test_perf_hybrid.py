"""An event is summed over the PMUs of a hybrid CPU, and what shows one event of several says so."""

import json

import pytest
from support.perf_data import USUAL_FIELDS, Event, Field
from support.perf_views import APP, started
from support.tool import run, table

ATOM, CORE = 10 << 32, 4 << 32


def recorded(path, *events):
    """Each event is a name, a config and a count of samples."""
    fields = USUAL_FIELDS | Field.IDENTIFIER
    recording = started(*(Event(name, fields, (n + 1,), 0, config) for n, (name, config, _) in enumerate(events)))
    for number, (_, _, count) in enumerate(events):
        for moment in range(1, count + 1):
            recording.sample(APP + number, moment, event=number, period=1, callers=[APP + 0x801])
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(recording.as_file())
    return path


def totals(*arguments):
    return {row["metric"]: row["total"] for row in table("summary", *arguments)}


@pytest.mark.parametrize(
    ("spelling", "summed"),
    [
        ("{}/cycles/", "cycles"),
        ("{}/cycles:P/", "cycles:P"),
        ("{}/cycles/Pu", "cycles:Pu"),
        ("{}/cycles:ppp/u", "cycles:pppu"),
        ("{}/cycles,period=1000/u", "cycles:u"),
    ],
)
@pytest.mark.parametrize(("small", "big"), [("cpu_atom", "cpu_core"), ("armv8_cortex_a53", "armv8_cortex_a72")])
def test_each_spelling_is_summed_and_can_be_picked(tmp_path, spelling, summed, small, big):
    path = recorded(tmp_path / "perf.data", (spelling.format(small), ATOM, 4), (spelling.format(big), CORE, 96))
    assert totals(path) == totals(path, "--event", "cycles") == {summed: 100}
    assert [row["metric"] for row in table("metrics", path)] == [summed]
    name = spelling.format(big).replace(",period=1000", "")
    for wanted in name, f"{big}/cycles/", big:
        assert totals(path, "--event", wanted) == {name: 96}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([("", ATOM, 1), ("", CORE, 2)], {"cycles": 3}),
        ([("cycles:P", ATOM, 1), ("cycles:P", CORE, 2)], {"cycles:P": 3}),
        ([("cpu_atom/cycles/", ATOM, 0), ("cpu_core/cycles/", CORE, 2)], {"cycles": 2}),
        ([("cpu_core/cycles/", CORE, 2)], {"cpu_core/cycles/": 2}),
        ([("cpu_atom/cycles/", ATOM, 1), ("cpu_core/cycles/", CORE, 2)] * 2, {"cycles": 3, "cycles#2": 3}),
        (
            [("cpu_atom/cycles/", ATOM, 1), ("cpu_core/instructions/", CORE + 1, 2), ("cpu_core/cycles/", CORE, 4)],
            {"cycles": 5, "cpu_core/instructions/": 2},
        ),
        (
            [("cpu_atom/event=0x3c/", 0, 1), ("cpu_core/event=0x3c/", 0, 2)],
            {"cpu_atom/event=0x3c/": 1, "cpu_core/event=0x3c/": 2},
        ),
        ([("imc_0/reads/", 0, 1), ("imc_1/reads/", 0, 2)], {"imc_0/reads/": 1, "imc_1/reads/": 2}),
    ],
)
def test_only_the_parts_of_one_event_are_summed(tmp_path, events, expected):
    assert totals(recorded(tmp_path / "perf.data", *events)) == expected


def test_exports_and_comparisons_are_of_the_sum(tmp_path):
    for side, count in ("before", 100), ("after", 200):
        for number in range(6):
            parts = ("cpu_atom/cycles/", ATOM, 20), ("cpu_core/cycles/", CORE, count + number)
            recorded(tmp_path / side / f"{number}.data", *parts)
    folded = run("export", "folded", tmp_path / "before" / "0.data")
    assert (sum(int(line.split()[-1]) for line in folded.stdout.splitlines()), folded.stderr) == (120, "")
    tables = json.loads(run("compare", tmp_path / "before", tmp_path / "after", "--format", "json").stdout)
    assert [(row["metric"], row["verdict"]) for row in tables["comparison"]] == [("cycles", "slower")]
    assert "cpu_atom/cycles/ + cpu_core/cycles/" in run("report", tmp_path / "before" / "0.data").stdout


@pytest.mark.parametrize("command", ["report", "export folded", "export flamegraph", "compare"])
def test_what_shows_one_event_of_several_says_so(tmp_path, command):
    path = recorded(tmp_path / "perf.data", ("cycles", 0, 200), ("instructions", 1, 200))
    arguments = [*command.split(), path, *[path] * (command == "compare")]
    done, picked = run(*arguments), run(*arguments, "--event", "cycles")
    assert all(word in done.stdout + done.stderr for word in ("instructions", "--event"))
    assert "instructions" not in picked.stdout + picked.stderr
