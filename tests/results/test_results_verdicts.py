"""Verdicts of interleaved rounds, the pages that show them, and steps in a history."""

import csv
import json
import math
import random
from pathlib import Path

import pytest
from result_files import outcomes, words, write_rounds, write_samples
from support.tool import CORPUS, needs_corpus, report, run, table

SAMPLE = Path(__file__).with_name("version-1.jsonl")


def steady(count, factor=1.0, noise=0.002):
    rng = random.Random(f"{count} {factor}")
    return [1e6 * factor * rng.gauss(1, noise) for _ in range(count)]


def test_each_verdict(tmp_path):
    cases = {"slower": steady(20, 1.1), "faster": steady(20, 0.9), "same": steady(20, 1.01)}
    cases |= {"inconclusive": steady(20, 1, 0.2), "too_few": steady(9, 2)}
    series = {(name, config): new if config == "b" else steady(20) for name, new in cases.items() for config in "ab"}
    assert outcomes(table("comparison", write_rounds(tmp_path / "r", series))) == {name: name for name in cases}


def test_the_first_sure_look_stands_and_an_unfinished_one_does_not_count(tmp_path):
    series = {("sure", "a"): steady(40), ("sure", "b"): steady(10, 1.1) + steady(30, 0.5)}
    series |= {("open", "a"): steady(39), ("open", "b"): steady(39, 1, 0.3)}
    rows = table("comparison", write_rounds(tmp_path / "r", series))
    assert [(row["verdict"], row["candidate_count"]) for row in rows] == [("slower", 10), ("inconclusive", 20)]
    assert rows[0]["level"] == pytest.approx(0.05 / 12)


def test_a_higher_rate_is_faster(tmp_path):
    path = write_rounds(tmp_path / "r", {("x", "a"): steady(10), ("x", "b"): steady(10, 1.5)}, metric="rate")
    assert outcomes(table("comparison", path)) == {"x": "faster"}
    assert "50% higher" in words(path, "--fail-on", "slower,inconclusive")


def test_a_failure_takes_the_verdict_away_until_its_round_is_run_again(tmp_path):
    series = {("x", "a"): steady(11), ("x", "b"): steady(10)}
    run_11 = {"benchmark": "x", "config": "b", "round": 11}
    lines = [run_11 | {"ok": False, "error": "timed out"}]
    assert outcomes(
        report(write_rounds(tmp_path / "r", series, lines), "--fail-on", "slower", status=3)["comparison"]
    ) == {"x": "failed"}
    lines.append(run_11 | {"ok": True, "values": {"wall": 1e6}})
    assert outcomes(table("comparison", write_rounds(tmp_path / "r", series, lines))) == {"x": "same"}


def alarms(folder, trials):
    """How each trial ends. It has a file of its own, so no correction for the others helps it."""
    for number, (a, b) in enumerate(trials):
        write_rounds(folder / str(number), {("x", "a"): a, ("x", "b"): b})
    return [row["verdict"] for row in table("comparison", folder)]


def test_simulated_drift_raises_few_false_alarms(tmp_path):
    rng = random.Random(5)

    def trial():
        load, arms = 0.0, ([], [])
        for _ in range(160):
            for arm in rng.sample(arms, 2):
                load = 0.9 * load + rng.gauss(0.01, 0.1)
                arm.append(round(1e6 * math.exp(load + rng.expovariate(20) + len(arm) / 300)))
        return arms

    verdicts = alarms(tmp_path, [trial() for _ in range(200)])
    assert len(verdicts) == 200 and verdicts.count("slower") + verdicts.count("faster") <= 10


@needs_corpus
@pytest.mark.parametrize("clock", ["wall", "cpu"])
def test_a_replay_of_noisy_rounds(tmp_path, clock):
    with (CORPUS / "results" / "noisy-rounds.csv").open() as file:
        rounds = [row for row in csv.DictReader(file) if row["design"] == "interleaved"]
    rng = random.Random(6)

    def window(first, second, flipped):
        start = rng.randrange(len(rounds) - 320)
        pairs = [[int(row[f"{clock}_{first}"]), int(row[f"{clock}_{second}"])] for row in rounds[start : start + 320]]
        return zip(*(rng.sample(pair, 2) if flipped else pair for pair in pairs), strict=True)

    trials = [window("a1", "a2", True) for _ in range(100)] + [window("a2", "plus5", False) for _ in range(20)]
    verdicts = alarms(tmp_path, trials)
    assert verdicts[:100].count("slower") + verdicts[:100].count("faster") <= 5
    assert verdicts[100:].count("slower") >= (20 if clock == "cpu" else 16)


def test_the_sentence_and_the_failure():
    page = words(SAMPLE)
    assert "`new` against `old`: 12% slower (" in page and "; `parse_row` accounts for " in page
    assert "failed broken: exited with code 3 | opening rows.csv | no such file" in page
    assert "is slower" in run(SAMPLE, "--fail-on", "slower", status=3).stderr


def test_the_matrix(tmp_path):
    factors = {"plain": (1, 1), "jit,no-thunks": (0.5, 0.125), "slow": (2, 2)}
    series = {(name, config): [1e6 * pair[i]] * 10 for i, name in enumerate("xy") for config, pair in factors.items()}
    path = write_rounds(tmp_path / "r", series)
    assert [row["ratio"] for row in table("geometric_means", path)] == pytest.approx([0.25, 2])
    assert "jit,no-thunks 0.50× (0.50–0.50) ▼ 0.13× (0.13–0.13) ▼ 0.25× (0.25–0.25)" in words(path).replace(
        "0.12", "0.13"
    )


@pytest.mark.parametrize(("before", "after"), [(120, 0), (0, 120), (120, 120)])
def test_long_names_keep_what_tells_them_apart(tmp_path, before, after):
    names = ["é" * before + word + "z" * after for word in ("large", "small")]
    page = words(write_rounds(tmp_path / "r", {(name, "a"): steady(1) for name in names}))
    assert "large" in page and "small" in page and names[0] not in page


def test_what_is_no_speed_is_worse(tmp_path):
    series = {("x", "a"): steady(10), ("x", "b"): steady(10, 2)}
    page = words(write_rounds(tmp_path / "r", series, metric="rss", metrics={"rss": {"unit": "bytes"}}))
    assert page.endswith("% worse") and "1 worse" in page and "slower" not in page


def test_the_baseline_of_a_scan_is_named(tmp_path):
    results = [{"command": f"run {n}", "times": [n, n], "parameters": {"n": str(n)}} for n in (1, 2, 3)]
    (tmp_path / "h").write_text(json.dumps({"results": results}))
    assert "The baseline is run 1." in words(tmp_path / "h")


def test_names_stay_text_in_markdown(tmp_path):
    name = "a|b `c` <i>\n# d"
    page = run(
        write_rounds(tmp_path / "r", {("bench", "a"): steady(10), ("bench", name): steady(10, 2)}),
        "--format",
        "markdown",
    ).stdout
    assert "| a\\|b \\`c\\` \\<i\\>" in page and "``` a|b `c` <i>" in page and "\n# d" not in page


def test_steps_are_found_by_date_and_not_in_noise(tmp_path):
    rng = random.Random(7)
    for day in range(1, 29):
        levels = {f"flat{i}": 1 for i in range(20)}
        levels |= {"step": 1.2 if day >= 17 else 1, "bump": 2 if 8 <= day < 14 else 1, "spike": 3 if day == 9 else 1}
        series = {name: [level * rng.gauss(1, 0.01)] for name, level in levels.items()}
        write_samples(tmp_path / f"{rng.randrange(99)}x-2024-02-{day:02}.txt", series)
    found = [(row["benchmark"], row["path"][-6:-4], row["verdict"]) for row in table("steps", tmp_path)]
    assert found == [("step", "17", "slower"), ("bump", "08", "slower"), ("bump", "14", "faster")]
    assert "28 result files, 2024-02-01 to 2024-02-28" in words(tmp_path)
