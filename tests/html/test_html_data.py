"""The data that a page embeds, which needs no browser."""

from collections import Counter
from itertools import pairwise

import html_inputs as inputs
import pytest
from html_inputs import HOSTILE, HOSTILE_SHOWN, MS, embedded, rows_of
from support.otf2_archive import Archive
from support.tool import run, table


def records(flat, size):
    return [flat[at : at + size] for at in range(0, len(flat), size)]


def totals_by_path(source, graph):
    paths, totals = [()], {}
    for parent, function, total, _ in records(graph["boxes"], 4)[1:]:
        paths.append((*paths[parent], source["functions"][function][0]))
        totals[paths[-1]] = total
    return totals


def model_totals(samples, step):
    totals = Counter()
    for _, period, stack in samples:
        for length in range(1, len(stack) + 1):
            totals[tuple(stack[::step][:length])] += period
    return totals


@pytest.mark.parametrize("seed", range(3))
def test_flame_graphs_and_calls_equal_a_model(tmp_path, seed):
    samples = inputs.random_samples(seed)
    arguments = inputs.recording(tmp_path, samples)
    (source,) = embedded("report", *arguments)[0]["sources"]
    (profile,) = source["profiles"]
    views = [(profile["all"], samples)] + [
        (view, [sample for sample in samples if sample[0] == view["track"].startswith("worker")])
        for view in profile["tracks"]
    ]
    assert len(views) == 3
    for view, own in views:
        assert totals_by_path(source, view["upright"]) == model_totals(own, 1)
        assert totals_by_path(source, view["inverted"]) == model_totals(own, -1)
    calls = Counter()
    for _, period, stack in samples:
        calls.update(dict.fromkeys(pairwise(stack), period))
    names = [name for name, _ in source["functions"]]
    assert {(names[a], names[b]): total for a, b, total in records(profile["calls"], 3)} == calls
    assert [row | {"source": 0} for row in rows_of(source, "profile")] == table("profile", *arguments)


def test_a_large_tree_loses_its_lightest_boxes_and_says_so(tmp_path):
    samples = inputs.random_samples(1, count=3000, depth=30, functions=20)
    (source,) = embedded("report", *inputs.recording(tmp_path, samples))[0]["sources"]
    for name, step in (("upright", 1), ("inverted", -1)):
        graph = source["profiles"][0]["all"][name]
        shown, model = totals_by_path(source, graph), model_totals(samples, step)
        assert shown.items() < model.items()
        assert max(model[path] for path in model.keys() - shown.keys()) == graph["heaviest_left_out"]


@pytest.mark.threaded
def test_merging_a_time_line_keeps_all_calls_and_time_for_any_threads(tmp_path):
    archive = Archive(tmp_path)
    for rank in range(300):
        location = archive.location(rank, process=rank).enter(0, "main")
        for call in range(3000 if rank < 2 else 1):
            location.call(10 * call, 10 * call + 7, "step")
        location.leave(MS - rank, "main")
    path = archive.write()
    data, text = embedded("report", path, "--threads", 4)
    assert text == embedded("report", path, "--threads", 1)[1]
    (source,) = data["sources"]
    assert len(source["lanes"]) + source["lanes_left_out"] == 300
    main, *steps = records(source["lanes"][0]["runs"], 6)
    assert main[:3] == [0, 0, MS] and source["lanes"][0]["grain"] > 0 and len(steps) < 3000
    assert sum(run[4] for run in steps) == 3000 and sum(run[2] - run[5] for run in steps) == 7 * 3000


def test_grids_sum_their_tables(tmp_path):
    (source,) = embedded("report", *inputs.late_sender(tmp_path / "mpi"))[0]["sources"]
    assert source["grids"]["waits"]["cells"] == [0, 0, 1, 8 * MS, 1]
    assert source["grids"]["messages"]["cells"] == [0, 1, 0, 4096, 1]
    log = inputs.darshan(tmp_path, ranks=200)
    grid = embedded("report", *log)[0]["sources"][0]["grids"]["traffic"]
    expected = Counter()
    for row in table("io_heatmap", *log):
        expected[row["start"] // row["duration"], row["rank"] // 4] += row["bytes_written"]
    assert grid["shape"] == [200, 4]
    assert {(x, y): written for _, x, y, _, written in records(grid["cells"], 5)} == expected


def test_tails_keep_exact_points_and_both_ends(tmp_path):
    trace = inputs.overheads(tmp_path)[0]
    kept = [row["value"] for row in rows_of(embedded("report", trace)[0]["sources"][0], "overhead_cdf")]
    values = [row["value"] for row in table("overhead_cdf", trace)]
    assert set(kept) < set(values) and (kept[0], kept[-1]) == (values[0], values[-1])


def test_a_schedule_has_its_jobs_and_a_lane_for_each_task(tmp_path):
    (source,) = embedded("report", *inputs.schedule(tmp_path))[0]["sources"]
    assert [row["missed"] for row in rows_of({"tables": source["scanned"]}, "jobs")] == [False, True, False]
    assert [(lane["kind"], len(lane["runs"]) // 6) for lane in source["lanes"]] == [("spans", 3), ("task", 3)]


def test_results_keep_every_run_and_their_exit_code(tmp_path):
    old, new = inputs.results(tmp_path / "old"), inputs.results(tmp_path / "new", factor=1.5)
    data, _ = embedded("compare", *old, *new, "--fail-on", "slower", status=3)
    assert {row["verdict"] for row in rows_of(data["pooled"][0], "comparison")} == {"slower"}
    for source, path in zip(data["sources"], (old, new), strict=True):
        assert [value for *_, values in source["runs"] for value in values] == [
            row["value"] for row in table("measurements", *path)
        ]


def test_names_cannot_leave_the_data(tmp_path):
    for arguments in (inputs.profile(tmp_path / "perf", HOSTILE), inputs.darshan(tmp_path, b"/" + HOSTILE)):
        data, text = embedded("report", *arguments)
        assert text.count("</script>") == 2 and "<img" not in text and "<!--" not in text and "\x1b" not in text
        assert any(name.endswith(HOSTILE_SHOWN) for name, _ in data["sources"][0]["functions"])


def test_a_damaged_source_is_named_and_the_rest_written(tmp_path):
    (good,) = inputs.darshan(tmp_path)
    bad = tmp_path / "cut.darshan"
    bad.write_bytes(good.read_bytes()[:-20])
    done = run("report", good, bad, "-o", tmp_path / "report.html", status=1)
    assert "cut.darshan" in done.stderr and '"read":1,"failed":1' in (tmp_path / "report.html").read_text()


def test_a_comparison_of_profiles_has_both_call_trees(tmp_path):
    old, new = (inputs.profile(tmp_path / str(solving), solving=solving) for solving in (50, 100))
    data, _ = embedded("compare", old[0], new[0], *old[1:])
    difference = data["pooled"][0]["difference"]
    totals = {difference["names"][name]: (a, b) for _, name, _, a, b in records(difference["boxes"], 5)}
    assert [totals[name] for name in (None, "solve", "parse")] == [
        (80 * MS, 130 * MS),
        (50 * MS, 100 * MS),
        (20 * MS,) * 2,
    ]
    assert [source["runs"][0][-1] for source in data["sources"]] == [[80 * MS], [130 * MS]]
