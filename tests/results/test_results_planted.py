"""Seeded trials of the gate: it never passes a doubled time or a halved rate, and seldom fails identical code."""

import math
import random

import pytest
from harness_files import WRITERS
from result_files import compare, write_samples
from support.tool import run


def measure(rng, medians, repeats, noise):
    """One process, whose luck is the same for all the repeats of a benchmark."""
    drifted = {name: median * rng.lognormvariate(0, 0.015) for name, median in medians.items()}
    return {name: [median * rng.lognormvariate(0, noise) for _ in range(repeats)] for name, median in drifted.items()}


def write_file(path, writer, shape, series):
    written = writer(random.Random(shape), series)
    for name, text in written.items() if isinstance(written, dict) else [("", written)]:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(text.encode())


def plant(rng):
    medians = {f"job{n}": rng.uniform(0.05, 0.2) for n in range(rng.choice([1, 2, 5, 24]))}
    victim = rng.choice(sorted(medians))
    return medians, medians | {victim: medians[victim] * 2}


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)
def test_a_comparison_never_passes_a_doubled_time(tmp_path, writer):
    rng = random.Random(writer.__name__)
    for trial in range(25):
        before, after = plant(rng)
        repeats, noise = rng.choice([1, 2, 3, 6, 10, 40]), rng.choice([0.001, 0.02, 0.08])
        folder = tmp_path / str(trial)
        for side, medians in ("old", before), ("new", after):
            for number in range(rng.choice([1, 1, 1, 2, 3, 6])):
                write_file(folder / side / f"{number}.txt", writer, trial, measure(rng, medians, repeats, noise))
        run("compare", folder / "old", folder / "new", "--fail-on", "slower", status=3)


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)
def test_control_the_same_shapes_pass_when_nothing_changed(tmp_path, writer):
    rng = random.Random(writer.__name__)
    for trial in range(25):
        medians, _ = plant(rng)
        files, folder = rng.choice([1, 5]), tmp_path / str(trial)
        for number in range(files):
            series = measure(rng, medians, 6, 0.01)
            for side in "old", "new":
                write_file(folder / side / f"{number}.txt", writer, trial, series)
        is_summary = writer.__name__ == "pytest_benchmark" and '"data"' not in (folder / "old/0.txt").read_text()
        run("compare", folder / "old", folder / "new", "--fail-on", "slower", status=3 * (is_summary and files == 1))


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)
def test_a_history_never_passes_a_doubled_time(tmp_path, writer):
    rng = random.Random(writer.__name__)
    for trial in range(10):
        before, after = plant(rng)
        nights = [before] * rng.choice([5, 8, 15]) + [after] * rng.randint(1, 10)
        for day, medians in enumerate(nights, 1):
            write_file(tmp_path / f"{trial}/2025-03-{day:02}.txt", writer, trial, measure(rng, medians, 3, 0.04))
        assert "is slower" in run("report", tmp_path / str(trial), "--fail-on", "slower", status=3).stderr


NOISES = {
    "normal": lambda rng: rng.lognormvariate(0, 0.06),
    "skewed": lambda rng: 1 + rng.expovariate(10),
    "outliers": lambda rng: rng.lognormvariate(0, 0.02) * (1.5 if rng.random() < 0.05 else 1),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("benchmarks", "runs"), [(1, 3), (24, 6), (24, 10)])
def test_false_alarms_stay_within_five_percent(tmp_path, noise, benchmarks, runs):
    """With no threshold to help. At a true 5%, the bound is passed once in a hundred seeds."""
    rng, trials, alarms = random.Random(f"{noise} {runs}"), 100, 0
    for _ in range(trials):
        sides = [
            write_samples(
                tmp_path / side, {f"b{n}": [NOISES[noise](rng) for _ in range(runs)] for n in range(benchmarks)}
            )
            for side in ("old", "new")
        ]
        alarms += any(row["verdict"] in ("slower", "faster") for row in compare(*sides, "--threshold", 0)["comparison"])
    assert alarms <= trials * 0.05 + 2.33 * math.sqrt(trials * 0.05 * 0.95)


def test_six_runs_of_24_benchmarks_find_a_change_of_a_fifth(tmp_path):
    rng = random.Random(1)
    for _ in range(20):
        old = {f"b{n}": [rng.gauss(1, 0.02) for _ in range(6)] for n in range(24)}
        new = {f"b{n}": [rng.gauss(1.2 if n == 7 else 1, 0.02) for _ in range(6)] for n in range(24)}
        rows = compare(write_samples(tmp_path / "old", old), write_samples(tmp_path / "new", new))["comparison"]
        assert [row["benchmark"] for row in rows if row["verdict"] not in ("same", "inconclusive")] == ["b7"]
