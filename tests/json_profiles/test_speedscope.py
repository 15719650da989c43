"""speedscope's sampled and evented profiles."""

import json
import random
from collections import Counter

import pytest
from support.json_profiles import evented, sampled, speedscope
from support.stack_rows import samples_with_stacks
from support.tool import diagnostics, report, run, table

MS = 10**6
NAMES = ["build", "parse", "scan"]
STEPS = "O0@0 O1@10 O1@20 O2@22 C2@25 C1@30 C1@40 C0@100"


def written(folder, document, encoding="utf-8", **options):
    (folder / "in").write_text(json.dumps(document, **options), encoding)
    return folder / "in"


def costs(path, *options):
    return {row["name"]: (row["self"], row["total"]) for row in table("profile", path, *options)}


@pytest.mark.parametrize("seed", range(4))
def test_any_samples_are_summed_by_thread_and_stack(tmp_path, seed):
    chance, profiles, weights, count = random.Random(seed), [], Counter(), 0
    frames = [{"name": f"é{n % 5}", "file": f"/src/m{n % 2}.py", "line": n + 1, "col": None} for n in range(20)]
    stacks = [chance.choices(range(20), k=chance.randrange(12)) for _ in range(30)]
    for thread, (unit, scale) in enumerate([("seconds", 10**9), ("milliseconds", MS), ("nanoseconds", 1)]):
        samples = chance.choices(stacks, k=4000)
        amounts = [chance.randint(1, 10**7) for _ in samples]
        profiles.append(sampled(samples, [amount / scale for amount in amounts], unit, f"thread {thread}"))
        count += len(samples)
        for stack, amount in zip(samples, amounts, strict=True):
            path = tuple((f"é{n % 5}", f"m{n % 2}.py", n + 1) for n in stack) or (("[no stack]", None, None),)
            weights[thread, path] += amount
    document = speedscope(frames, *profiles)
    path = written(tmp_path, document, "utf-16" if seed == 3 else "utf-8", indent=seed % 2 or None, sort_keys=seed > 1)
    found, rows = Counter(), samples_with_stacks(path)
    for row in rows:
        found[row["track"], tuple((each["function"], each["module"], each["line"]) for each in row["frames"])] += row[
            "weight"
        ]
    assert found == weights and {row["time"] for row in rows} == {None} and len(rows) <= 2 * len(weights)
    assert [row["count"] for row in report(path)["summary"]] == [count]
    assert [row["name"] for row in table("tracks", path)] == [profile["name"] for profile in profiles]


def test_events_in_time_are_slices(tmp_path):
    path = written(tmp_path, speedscope(NAMES, evented(STEPS)))
    assert costs(path) == {"build": (70 * MS, 100 * MS), "parse": (27 * MS, 30 * MS), "scan": (3 * MS, 3 * MS)}
    assert costs(path, "--from", "24ms", "--to", "26ms")["scan"] == (MS, MS)


def test_events_in_bytes_are_summed_and_get_no_times(tmp_path):
    path = written(tmp_path, speedscope(NAMES, evented(STEPS, "bytes")))
    assert costs(path) == {"build": (70, 100), "parse": (27, 30), "scan": (3, 3)}
    assert [row["unit"] for row in table("metrics", path)] == ["bytes"] and not table("slices", path)


def test_units_are_not_added_together_and_rounding_is_told(tmp_path):
    profiles = sampled([[0], [0]], [1.25, 1.5], "none"), sampled([[1]], [2]), sampled([[2]], [7], "bytes")
    path = written(tmp_path, speedscope(NAMES, *profiles))
    totals = {row["metric"]: row["total"] for row in report(path)["summary"]}
    assert totals == {"samples": 3, "sampled-time": 2 * 10**9, "memory": 7}
    assert diagnostics(path) == {"rounded_weights": 1}


@pytest.mark.parametrize(
    ("profile", "at", "cause"),
    [
        (sampled([[0, 41]], [1]), "41", "frame 41"),
        (sampled([[-1]], [1]), "-1", "frame -1"),
        (sampled([[0], [1]], [77]), "[77]", "fewer weights"),
        (sampled([[0]], [1, 77]), "77", "more weights"),
        (sampled([[0]], [-77]), "-77", "negative"),
        (sampled([[0]], [1e12]), "1000000000000", "past the limit"),
        (sampled([[0]], [float("nan")]), "NaN", "not a number"),
        (evented("O0@0 O1@1 C0@2"), '{"type": "C"', "not the innermost"),
        (evented("O0@5 C0@2"), '{"type": "C"', "earlier than"),
        (evented("X0@5"), '{"type": "X"', "lacks its type"),
    ],
)
def test_a_fault_is_refused_with_its_place_and_salvage_keeps_the_other_threads(tmp_path, profile, at, cause):
    path = written(tmp_path, speedscope(NAMES, profile, sampled([[2]], [3])))
    said = run("report", path, status=1).stderr
    assert f"{path}: byte {path.read_text().index(at)}: " in said and cause in said
    assert costs(path, "--salvage")["scan"] == (3 * 10**9, 3 * 10**9)


def test_an_unknown_unit_is_refused(tmp_path):
    assert (
        "the unit is not"
        in run("report", written(tmp_path, speedscope(NAMES, sampled([], [], "hours"))), status=1).stderr
    )


def test_a_name_may_be_longer_than_a_window_but_not_than_the_limit(tmp_path):
    name = "x" * 300_000
    assert costs(written(tmp_path, speedscope([name], sampled([[0]], [1], "none")))) == {name: (1, 1)}
    path = written(tmp_path, speedscope(["x" * (65 << 20)], sampled([[0]], [1])))
    assert "limit of 64 MiB" in run("report", path, status=1).stderr


def test_a_frame_that_is_never_closed_ends_with_its_profile(tmp_path):
    profile = evented("O0@0 O1@10", unit="bytes") | {"endValue": 100}
    (tmp_path / "a.json").write_text(
        json.dumps({"shared": {"frames": [{"name": "a"}, {"name": "b"}]}, "profiles": [profile]})
    )
    tables = json.loads(run(tmp_path / "a.json", "--format", "json").stdout)
    assert {row["name"]: row["self"] for row in tables["profile"]} == {"a": 10, "b": 90}
    assert [(row["kind"], row["count"]) for row in tables["diagnostics"]] == [("open_frames", 2)]
