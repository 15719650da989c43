"""The statistics against SciPy's, and the intervals against the tests that they invert."""

import random

import pytest
from result_files import compare, write_rounds, write_samples
from support.tool import report, table

np = pytest.importorskip("numpy")
stats = pytest.importorskip("scipy.stats")


def draw(rng, count, factor=1.0, digits=12):
    return [round(factor * rng.lognormvariate(3, 0.2), digits) for _ in range(count)]


def holm_levels(p):
    order, levels, rank = np.argsort(p), [0] * len(p), 0
    for index in order:
        levels[index] = 0.05 / (len(p) - rank)
        rank += p[index] <= levels[index]
    return levels


def test_summaries(tmp_path):
    rng = random.Random(1)
    series = {f"n{count}": [rng.gauss(0, 9) for _ in range(count)] for count in (2, 7, 100, 3000)}
    for row in table("benchmarks", write_samples(tmp_path / "r", series)):
        x = series[row["benchmark"]]
        expected = [np.mean(x), np.median(x), stats.tstd(x), min(x), np.percentile(x, 95), max(x)]
        assert [row[key] for key in ("mean", "median", "stddev", "min", "p95", "max")] == pytest.approx(expected)


@pytest.mark.parametrize("count", [9, 25, 50, 51, 300])
def test_signed_rank(tmp_path, count):
    rng = random.Random(count)
    series = {(name, config): draw(rng, count, 1.05 if config == "b" else 1) for name in "xyz" for config in "ab"}
    method = "exact" if count <= 50 else "approx"
    for row in table("comparison", write_rounds(tmp_path / "r", series, fixed_rounds=count)):
        d = np.log(np.divide(series[row["benchmark"], "b"], series[row["benchmark"], "a"]))
        assert row["p_value"] == pytest.approx(stats.wilcoxon(d, method=method).pvalue)
        assert np.log1p(row["change"]) == pytest.approx(np.median((np.add.outer(d, d) / 2)[np.triu_indices(count)]))
        for end, outwards in ((row["low"], -1e-10), (row["high"], 1e-10)):
            outside, inside = (
                stats.wilcoxon(d - np.log1p(end) - step, method=method, correction=True).pvalue
                for step in (outwards, -outwards)
            )
            assert outside <= 0.05 / 3 < inside


@pytest.mark.filterwarnings("ignore")
def test_signed_rank_with_ties_and_zeros(tmp_path):
    rng = random.Random(2)
    a, b = ([rng.randrange(6) for _ in range(40)] for _ in range(2))
    (row,) = table("comparison", write_rounds(tmp_path / "r", {("x", "a"): a, ("x", "b"): b}, fixed_rounds=40))
    d = np.subtract(b, a)
    assert row["p_value"] == pytest.approx(stats.wilcoxon(d, method="approx").pvalue)
    assert row["change"] == pytest.approx(np.median((np.add.outer(d, d) / 2)[np.triu_indices(40)]) / np.median(a))


def test_rank_sum_with_holm(tmp_path):
    rng = random.Random(3)
    sizes = {"small": (6, 7), "uneven": (4, 30), "even": (15, 15), "large": (200, 90), "tied": (60, 60)}
    old = {name: draw(rng, n, 1, 0 if name == "tied" else 12) for name, (n, _) in sizes.items()}
    new = {name: draw(rng, m, 1.15, 0 if name == "tied" else 12) for name, (_, m) in sizes.items()}
    rows = compare(write_samples(tmp_path / "old", old), write_samples(tmp_path / "new", new))["comparison"]
    assert [row["level"] for row in rows] == pytest.approx(holm_levels([row["p_value"] for row in rows]))
    for row in rows:
        x, y = np.log(old[row["benchmark"]]), np.log(new[row["benchmark"]])
        method = "exact" if len(x) * len(y) <= 2500 else "asymptotic"
        assert row["p_value"] == pytest.approx(stats.mannwhitneyu(y, x, method=method).pvalue)
        assert np.log1p(row["change"]) == pytest.approx(np.median(np.subtract.outer(y, x)))
        for end, outwards in ((row["low"], -1e-10), (row["high"], 1e-10)) * (row["benchmark"] != "tied"):
            outside, inside = (
                stats.mannwhitneyu(y - np.log1p(end) - step, x, method=method).pvalue for step in (outwards, -outwards)
            )
            assert outside <= row["level"] < inside


def test_t_tests_of_causes(tmp_path):
    rng = random.Random(4)
    costs = {side: {name: draw(rng, 8, 1.6 if side + name == "bf" else 1) for name in "fgh"} for side in "ab"}

    def write(name, **configs):
        profiles = [
            {
                "benchmark": "x",
                "config": config,
                "round": run + 1,
                "profile": {"metric": "t", "unit": "ns", "self": own},
            }
            for config, side in configs.items()
            for run in range(8)
            for own in [[[function, side, values[run]] for function, values in costs[side].items()]]
        ]
        return write_rounds(tmp_path / name, {("x", config): [1] for config in configs}, profiles)

    paired = report(write("both", a="a", b="b"))["causes"]
    apart = compare(write("old", c="a"), write("new", c="b"))["causes"]
    assert paired[0]["name"] == apart[0]["name"] == "f"
    for row, level in zip(paired, holm_levels([row["p_value"] for row in paired]), strict=True):
        test = stats.ttest_rel(costs["b"][row["name"]], costs["a"][row["name"]])
        assert row["p_value"] == pytest.approx(test.pvalue) and row["significant"] == (test.pvalue <= level)
        assert (row["low"], row["high"]) == pytest.approx(tuple(test.confidence_interval(1 - level)))
    for row in apart:
        test = stats.ttest_ind(costs["b"][row["name"]], costs["a"][row["name"]], equal_var=False)
        assert row["p_value"] == pytest.approx(test.pvalue)


def test_small_samples_get_student_s_t(tmp_path):
    rng = random.Random(5)
    sizes = {f"b{number}": (rng.randint(2, 6), rng.randint(2, 6)) for number in range(24)}
    old = {name: draw(rng, n) for name, (n, _) in sizes.items()}
    new = {name: draw(rng, m, rng.choice([1, 3])) for name, (_, m) in sizes.items()}
    rows = compare(write_samples(tmp_path / "old", old), write_samples(tmp_path / "new", new))["comparison"]
    assert [row["level"] for row in rows] == pytest.approx(holm_levels([row["p_value"] for row in rows]))
    for row in rows:
        test = stats.ttest_ind(np.log(new[row["benchmark"]]), np.log(old[row["benchmark"]]))
        assert row["p_value"] == pytest.approx(test.pvalue)
        assert (row["low"], row["high"]) == pytest.approx(tuple(np.expm1(test.confidence_interval(1 - row["level"]))))
