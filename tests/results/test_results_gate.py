"""What --fail-on passes, what trips it, and what it then asks for."""

import json
import random

import pytest
from result_files import compare, outcomes, words, write_rounds, write_samples
from support.tool import report, run, table

GATE = ("--fail-on", "slower")


def around(middle, count=10, noise=0.005):
    rng = random.Random(f"{middle} {count}")
    return [middle * rng.gauss(1, noise) for _ in range(count)]


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def go(package, **series):
    lines = (f"Benchmark{name}-8\t1000\t{value} ns/op\n" for name, values in series.items() for value in values)
    return f"goos: linux\npkg: example.org/{package}\n" + "".join(lines)


def write_files(folder, medians):
    folder.mkdir()
    for number, median in enumerate(medians):
        write_samples(folder / f"{number}.txt", {"load": around(median, 50)})
    return folder


@pytest.mark.parametrize("verdict", ["slower", "faster", "inconclusive"])
def test_any_gate_trips_without_a_verdict_and_says_what_is_needed(tmp_path, verdict):
    sides = [write(tmp_path / side, go("shop", Get=around(100), Put=[900])) for side in ("old", "new")]
    run("compare", *sides)
    said = run("compare", *sides, "--fail-on", verdict, "-o", tmp_path / "comment.md", status=3).stderr
    assert "No verdict on `Put-8`" in said and "-count=6" in said


def test_a_summary_is_judged_only_among_several_files(tmp_path):
    for side, factor in ("old", 1), ("new", 1.05):
        for number, median in enumerate(around(factor, 4)):
            rows = [{"name": "t", "fullname": "a.py::t", "stats": {"mean": median, "median": median, "rounds": 9}}]
            write(tmp_path / side / f"{number}.json", json.dumps({"machine_info": {}, "benchmarks": rows}))
    said = run("compare", tmp_path / "old/0.json", tmp_path / "new/0.json", *GATE, status=3).stderr
    assert "--benchmark-save-data" in said
    assert outcomes(compare(tmp_path / "old", tmp_path / "new")["comparison"]) == {"t": "slower"}


def test_nothing_compared_trips_the_gate(tmp_path):
    path = write_samples(tmp_path / "r", {"load": around(1)})
    run("report", path)
    assert "nothing was compared" in run("report", path, *GATE, status=3).stderr
    assert "six files" in run("report", write_files(tmp_path / "few", [1, 1, 1]), *GATE, status=3).stderr


def test_a_new_benchmark_passes(tmp_path):
    old, new = go("shop", Get=around(100)), go("shop", Get=around(100), Scan=[5000])
    run("compare", write(tmp_path / "old", old), write(tmp_path / "new", new), *GATE)


def test_results_that_were_not_read_trip_the_gate(tmp_path):
    for side in "old", "new":
        write(tmp_path / side / "shop.txt", go("shop", Get=around(100)))
        write(tmp_path / side / "README.md", "# Results\n\nThe nightly job writes these.\n")
    run("compare", tmp_path / "old", tmp_path / "new", *GATE)
    entry = {"benchmark": "a.b", "mean": 1.0}
    write(tmp_path / "new/mine.json", json.dumps([entry]))
    done = run("compare", tmp_path / "old", tmp_path / "new", *GATE, status=3)
    assert "mine.json" in done.stderr and "not every file of results was read" in " ".join(done.stdout.split())


def test_noise_that_could_hide_a_doubling_is_no_verdict(tmp_path):
    sides = write_samples(tmp_path / "old", {"x": [1, 1.5, 1.1]}), write_samples(tmp_path / "new", {"x": [1, 3, 2.2]})
    assert outcomes(compare(*sides, *GATE, status=3)["comparison"]) == {"x": "too_few"}


@pytest.mark.parametrize(
    ("factor", "options", "verdict"), [(1.08, (), "same"), (1.12, (), "slower"), (1.04, ("--threshold", 3), "slower")]
)
def test_one_file_a_side_must_clear_the_allowance(tmp_path, factor, options, verdict):
    sides = [write_samples(tmp_path / name, {"x": around(level, 2000)}) for name, level in (("a", 1), ("b", factor))]
    assert outcomes(compare(*sides, *options)["comparison"]) == {"x": verdict}
    assert ("allowance for drift 10%" in words("compare", *sides, *options)) == (not options)


def test_a_count_that_never_varies_needs_no_allowance(tmp_path):
    sides = [write(tmp_path / str(size), f"BenchmarkGet 1000 50 ns/op {size} B/op\n" * 6) for size in (100, 104)]
    assert outcomes(compare(*sides, "--gate", "B/op")["comparison"]) == {"Get": "slower"}


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ([100, 90, 110, 95, 105, 99], [104, 94, 114, 99, 109, 103], "inconclusive"),
        ([100, 100.3, 99.8, 100.1], [105, 105.3, 104.8, 105.1], "slower"),
        ([100, 85, 115, 92, 108], [113], "inconclusive"),
        ([100, 101, 99, 100.5, 99.5], [113], "slower"),
    ],
)
def test_with_several_files_their_spread_decides(tmp_path, old, new, verdict):
    (row,) = compare(write_files(tmp_path / "old", old), write_files(tmp_path / "new", new))["comparison"]
    assert (row["verdict"], row["by_file"], row["baseline_count"]) == (verdict, True, len(old))
    assert row["allows_drift"] == (len(new) == 1)


def test_unknown_columns_are_asked_about(tmp_path):
    low, high = (
        write(tmp_path / f"{level}.csv", "benchmark,alpha,beta\n" + "".join(f"x,5,{v}\n" for v in around(level)))
        for level in (100, 200)
    )
    assert "+100" in words("compare", low, high) or "+99" in words("compare", low, high)
    assert "`alpha`, `beta`" in run("compare", low, high, *GATE, status=2).stderr
    run("compare", low, high, *GATE, "--gate", "beta:lower", status=3)
    run("compare", low, high, *GATE, "--gate", "beta:higher")
    run("compare", high, low, *GATE, "--gate", "beta:higher", status=3)
    run("compare", low, high, *GATE, "--gate", "beta", status=3)
    assert "--gate beta:lower" in run("compare", high, low, *GATE, "--gate", "beta", status=2).stderr


def test_report_takes_the_gate_and_the_threshold(tmp_path):
    runs = [
        {"benchmark": "x", "config": config, "round": number, "ok": True, "values": {"wall": 1e6, "cpu": value}}
        for config, level in (("a", 1e6), ("b", 1.2e6))
        for number, value in enumerate(around(level, 20), 1)
    ]
    path = write_rounds(tmp_path / "r", {("x", "a"): [], ("x", "b"): []}, runs)
    run("report", path, *GATE)
    run("report", path, *GATE, "--gate", "cpu", status=3)
    run("report", path, *GATE, "--gate", "cpu", "--threshold", 30)
    assert "the results have wall, cpu" in run("report", path, "--gate", "rss", status=2).stderr


def test_packages_in_a_folder_stay_apart(tmp_path):
    for side, time in ("old", 100), ("new", 200):
        write(tmp_path / side / "cart.txt", go("cart", Encode=around(time)))
        write(tmp_path / side / "tax.txt", go("tax", Encode=around(1000)))
    found = outcomes(compare(tmp_path / "old", tmp_path / "new")["comparison"])
    assert {("cart" in name, verdict) for name, verdict in found.items()} == {(True, "slower"), (False, "same")}


def test_a_namesake_in_another_package_is_another_benchmark(tmp_path):
    old = write(tmp_path / "old", go("cart", Encode=around(100), Sum=around(5)))
    joined = write(tmp_path / "joined", go("tax", Encode=around(5000)) + old.read_text())
    rows = compare(old, joined, *GATE)["comparison"]
    assert sorted(row["verdict"] or row["reason"] for row in rows) == ["new", "same", "same"]
    swapped = write(tmp_path / "swapped", go("tax", Encode=around(100)) + go("cart", Sum=around(5)))
    assert sorted(outcomes(compare(old, swapped, *GATE, status=3)["comparison"]).values()) == ["missing", "new", "same"]


def test_the_worst_news_leads(tmp_path):
    old = write_samples(tmp_path / "old", {name: around(1) for name in "abc"})
    new = write_samples(tmp_path / "new", {"a": around(1.3), "b": around(1), "c": around(2)})
    title, lead, *_ = run("compare", old, new, "--format", "markdown").stdout.split("\n\n")
    assert title.startswith("## ") and lead.startswith("`c / jit`: **") and lead.endswith("; 1 more got worse.")
    assert "All 3 comparisons are **the same**." in run("compare", old, old, "--format", "markdown").stdout


def write_history(folder, nights, name="2025-03-{:02}.txt"):
    for day, levels in enumerate(nights, 1):
        levels = levels if isinstance(levels, dict) else {"parse": levels}
        write_samples(folder / name.format(day), {key: around(level + day / 99) for key, level in levels.items()})
    return folder


@pytest.mark.parametrize(
    ("nights", "first_after"),
    [
        ([100] * 10 + [200], 11),
        ([100] * 10 + [200] * 2, 11),
        ([100] * 10 + [112] * 3, 11),
        ([100] * 5 + [125], 6),
        ([100] * 5 + [200] * 10, 6),
        ([100] * 5 + [200] * 11, None),
        ([100] * 10 + [112], None),
        ([100] * 10 + [108] * 5, None),
        ([100] * 6 + [200] * 4 + [100] * 3, None),
        ([100] * 6 + [200] * 4 + [100], None),
        ([100] * 9 + [300, 100], None),
        ([200] * 10 + [100], None),
        ([100] + [200] * 7, 2),
        ([100] * 2 + [200] * 4, 3),
        ([100] * 2 + [200] * 11, None),
        ([100] + [125] * 7, None),
        ([200] + [100] * 7, None),
        ([100] * 10 + [300] * 4 + [220] * 3, 11),
        ([100] * 10 + [300] * 4 + [200], 11),
        ([100] * 10 + [300] * 4 + [105] * 3, None),
    ],
)
def test_a_history_trips_on_its_last_step(tmp_path, nights, first_after):
    steps = report(write_history(tmp_path, nights), *GATE, status=3 if first_after else 0)["steps"]
    tripping = [int(row["path"][-6:-4]) for row in steps if row["gated"] and row["verdict"] == "slower"]
    assert tripping == [first_after] * bool(first_after)


def test_a_step_after_the_oldest_file_says_what_it_rests_on(tmp_path):
    assert "Fewer than three files come before it" in words(write_history(tmp_path, [100] + [200] * 7))


def test_a_threshold_replaces_a_history_s_allowance(tmp_path):
    write_history(tmp_path, [100] * 10 + [104] * 4)
    assert "A step counts from 10%, the allowance for drift" in words(tmp_path, *GATE)
    assert "A step counts from 2%." in words(tmp_path, *GATE, "--threshold", 2, status=3)


@pytest.mark.parametrize(("nights_without", "status"), [(1, 3), (2, 0)])
def test_a_benchmark_that_the_newest_file_lacks_trips_once(tmp_path, nights_without, status):
    write_history(tmp_path, [{"parse": 100, "draw": 50}] * 8 + [{"parse": 100}] * nights_without)
    assert ("lacks `draw / jit`" in run(tmp_path, *GATE, status=status).stderr) == bool(status)


def test_a_history_without_dates_goes_by_numbers_or_asks(tmp_path):
    (tmp_path / "numbered").mkdir()
    write_history(tmp_path / "numbered", [100] * 11 + [200], "run{}.txt")
    assert [row["path"][-9:] for row in table("steps", tmp_path / "numbered")] == ["run12.txt"]
    paths = [write_samples(tmp_path / f"{name}.txt", {"parse": around(100)}) for name in "fedcba"]
    for path in (tmp_path / "numbered").iterdir():
        path.unlink()
    assert "which is the newest" in run(tmp_path, *GATE, status=3).stderr
    run(*paths, *GATE)


def test_only_the_newest_file_of_a_history_is_gated_on_its_own_comparisons(tmp_path):
    def write_night(day, factor):
        series = {("x", "a"): around(1e6, 20), ("x", "b"): around(1e6 * factor, 20)}
        write_rounds(tmp_path / f"2025-03-{day:02}.jsonl", series)

    for day in range(1, 8):
        write_night(day, 1.05 if day == 2 else 1)
    run(tmp_path, *GATE)
    write_night(8, 1.05)
    run(tmp_path, *GATE, status=3)


def google(program, **series):
    rows = [{"name": name, "real_time": value} for name, values in series.items() for value in values]
    return json.dumps({"context": {"executable": f"./build/{program}", "num_cpus": 2}, "benchmarks": rows}, indent=1)


def test_namesakes_of_two_programs_stay_apart(tmp_path):
    for side, time in ("old", 100), ("new", 200):
        write(tmp_path / side / "hash.json", google("hash", BM_insert=around(time)))
        write(tmp_path / side / "tree.json", google("tree", BM_insert=around(150)))
    found = outcomes(compare(tmp_path / "old", tmp_path / "new")["comparison"])
    assert found == {"hash/BM_insert": "slower", "tree/BM_insert": "same"}
    assert outcomes(compare(tmp_path / "old/hash.json", tmp_path / "old/tree.json")["comparison"]) == {
        "BM_insert": "slower"
    }


def test_results_that_salvage_left_out_trip_the_gate(tmp_path):
    for side in "old", "new":
        write(tmp_path / side / "hash.json", google("hash", BM_insert=around(100)))
    write(tmp_path / "new/tree.json", google("hash", BM_find=around(100))[:110])
    assert "not read" in run("compare", tmp_path / "old", tmp_path / "new", "--salvage", *GATE, status=3).stderr


def test_a_rise_from_zero_is_told_without_a_share(tmp_path):
    sides = [write(tmp_path / str(count), f"BenchmarkGet 1000 50 ns/op {count} allocs/op\n" * 6) for count in (0, 3)]
    assert "`Get`: higher (from 0 to 3) in `allocs/op`, which is worse" in words(
        "compare", *sides, "--gate", "allocs/op"
    )
