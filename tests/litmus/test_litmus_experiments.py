"""Trees of experiments: groups, equal samples, compact reports, and the tree of parse-exps."""

from collections import Counter

import pytest
from support import litmus_overheads as ft
from support import litmus_schedules as st
from support.litmus_overheads import LATENCY, pairs
from support.tool import diagnostics, report, run, table


def experiment(folder, values, latencies=(), name="ft.bin", mhz=1000, kind=ft.REAL_TIME, **params):
    ft.write(folder / name, pairs(values, kind=kind) + pairs(latencies, LATENCY))
    (folder / "params.py").write_text(repr(params | ({"clock-frequency": mhz} if mhz else {})))


def group_of(row):
    return tuple(row["labels"].values())


def values_of(scheduler, tasks, trial):
    return [len(scheduler) * 1000 + tasks * 10 + trial + i * i for i in range(tasks + 5)]


@pytest.fixture
def tree(tmp_path):
    for scheduler in ("GSN-EDF", "P-FP"):
        for tasks in (4, 16):
            for trial in range(2):
                folder = tmp_path / "runs" / f"{scheduler}-{tasks}-{trial}"
                experiment(folder, values_of(scheduler, tasks, trial), scheduler=scheduler, tasks=tasks, trial=trial)
    return tmp_path / "runs"


def test_groups_pool_samples_over_all_other_keys(tree):
    rows = table("overheads", tree, "--group-by", "scheduler, tasks")
    assert [group_of(row) for row in rows] == [("GSN-EDF", 4), ("GSN-EDF", 16), ("P-FP", 4), ("P-FP", 16)]
    for row in rows:
        expected = ft.statistics(values_of(*group_of(row), 0) + values_of(*group_of(row), 1))
        assert ft.figures_of(row, expected) == pytest.approx(expected, rel=1e-13)
        assert (row["source"], row["traces"], row["silent"]) == (None, 2, 2)
    page = run(tree, "--group-by", "scheduler,tasks").stdout
    assert "pooled over trial" in page
    assert ["CXS", "P-FP", "16", "42"] in [line.split()[:4] for line in page.splitlines()]
    lines = run("export", "ft-compute-stats", tree, "--group-by", "tasks").stdout.splitlines()
    assert len(lines) == 3 and lines[2].endswith(" combined-overheads_tasks=16_overhead=CXS")


def test_an_overheads_name_leaves_schedules_out(tree):
    st.random_schedule(1, jobs=5).write(tree / "P-FP-4-0")
    done = run(tree, "--event", "CXS")
    assert not done.stderr and "jobs" not in done.stdout and "CXS" in done.stdout


def test_an_unknown_key_is_a_mistake(tree):
    assert "did you mean tasks?" in run("table", "overheads", tree, "--group-by", "task", status=2).stderr


def test_rates_are_applied_before_pooling_and_cycles_stay_apart(tmp_path):
    for name, mhz in (("a", 1000), ("b", 2000), ("c", None)):
        experiment(tmp_path / name, [4000] * 9, [70], mhz=mhz, tasks=4)
    tables = report(tmp_path, "--group-by", "tasks")
    assert [(row["event"], row["unit"], row["count"], row["mean"], row["cpu_mhz"]) for row in tables["overheads"]] == [
        ("CXS", "cycles", 9, 4000, None),
        ("CXS", "ns", 18, 3000, None),
        ("RELEASE_LATENCY", "ns", 3, 70, None),
    ]
    assert [row["rule"] for row in tables["findings"]] == ["mixed_units"]


def test_the_files_of_all_cpus_make_one_table(tmp_path):
    for cpu in range(12):
        ft.write(tmp_path / f"overheads_scheduler=P-FP_cpu={cpu}.bin", pairs([100 + cpu] * 10, cpu=cpu))
        ft.write(tmp_path / f"overheads_scheduler=P-FP_msg={cpu}.bin", pairs([500] * 10, 190, cpu=cpu))
    lines = run(tmp_path).stdout.splitlines()
    assert len(lines) < 10 and ["CXS", "120", "100"] in [line.split()[:3] for line in lines]
    rows = table("overheads_by_cpu", tmp_path, "--group-by", "scheduler", "--event", "CXS")
    assert [(row["cpu"], row["max"]) for row in rows] == [(cpu, 100 + cpu) for cpu in range(12)]


@pytest.mark.threaded
def test_hundreds_of_experiments_give_a_short_report_whatever_the_threads(tmp_path):
    for number in range(270):
        experiment(tmp_path / str(number), range(1, 9 + number % 7), scheduler="AB"[number % 2], trial=number)
        st.Schedule().task(5, 1, 10).job(5, 2, 0, 10, 0, 8 + number % 4).write(tmp_path / str(number))
    page = run(tmp_path, "--threads", "4").stdout
    assert len(page.splitlines()) < 45 and "270 schedules, 270 jobs, 67 missed" in page
    assert page == run(tmp_path, "--threads", "1").stdout
    options = (tmp_path, "--group-by", "scheduler", "--equal-samples", "1")
    rows = table("overheads", *options, "--threads", "4")
    assert [row["traces"] for row in rows] == [135, 135] and rows == table("overheads", *options, "--threads", "1")


def test_equal_samples_cuts_each_event_to_its_smallest_group(tmp_path):
    experiment(tmp_path / "a", range(1, 301), [5] * 40, tasks=1)
    experiment(tmp_path / "b", range(1, 3001), [5] * 7, tasks=2)
    experiment(tmp_path / "c", [9] * 9, kind=ft.BEST_EFFORT, tasks=3)
    options = (tmp_path, "--group-by", "tasks", "--equal-samples")
    tables = report(*options, 1)
    rows = tables["overheads"]
    assert [(row["count"], row["cut"]) for row in rows] == [(300, 0), (300, 2700), (0, 0), (7, 33), (7, 0)]
    assert [row["sum"] for row in tables["overheads_by_cpu"]] == [row["sum"] for row in rows]
    assert rows == table("overheads", *options, 1) != table("overheads", *options, 2)
    assert abs(rows[1]["mean"] - 1500) < 200  # Four standard errors.
    points = [row for row in table("overhead_cdf", *options, 1) if group_of(row) == (2,) and row["event"] == "CXS"]
    assert [row["count"] for row in points] == list(range(1, 301))  # None was drawn twice.
    assert [row["count"] for row in table("overheads", tmp_path, "--equal-samples", 1)] == [300, 300, 0, 7, 7]


def test_a_repeated_warning_is_shown_five_times_and_then_counted(tmp_path):
    for tasks in range(12):
        (tmp_path / f"overheads_n={tasks}.bin").touch()
    with ft.write(tmp_path / "overheads_n=99.bin", pairs([5, 6])).open("ab") as torn:
        torn.write(b"x")
    errors = run("table", "overheads", tmp_path).stderr
    assert errors.count("the trace is empty") == 5 and "torn" in errors
    assert "7 more warnings like those above" in errors.splitlines()[-1]
    assert Counter(row["kind"] for row in table("diagnostics", tmp_path))["empty_trace"] == 12


def test_empty_traces_and_unfinished_runs_do_not_stop_the_rest(tree):
    expected = table("overheads", tree, "--group-by", "tasks")
    for name in ("empty", "killed", "never"):
        (tree / name).mkdir()
        (tree / name / "params.py").write_text("{'scheduler': 'P-FP', 'tasks': 4}")
    (tree / "empty/ft.bin").touch()
    ft.write(tree / "killed/tmp/ft.bin", pairs([10**6] * 9))
    assert table("overheads", *tree.iterdir(), "--group-by", "tasks") == expected
    kinds = Counter(row["kind"] for row in table("diagnostics", tree) if row["severity"] == "warning")
    assert kinds == {"empty_trace": 1, "unfinished_run": 2}
    assert "The run is unfinished" in run(tree).stdout
    assert "unfinished_run" not in diagnostics(tree / "killed/tmp")
    assert [group_of(row) for row in table("overheads", tree / "killed/tmp", "--group-by", "tasks")] == [(4,)]


def exported(runs, out, *options):
    run("export", "parse-exps", runs, "-o", out, *options)
    files = (path for path in out.rglob("*") if path.is_file())
    return {
        str(path.relative_to(out)): [float(cell) for cell in path.read_text().replace(",", " ").split()]
        for path in files
    }


def test_parse_exps_computes_each_trial_before_it_aggregates(tmp_path):
    runs = tmp_path / "runs"
    # In µs: 1, 3 in one trial, and 2, 4, 6, 12 in the other, where they lie in two files and are not real-time.
    experiment(runs / "a", [2000, 6000], [1000, 3000], mhz=2000, tasks=4, trial=0)
    experiment(runs / "b", [2000, 4000], kind=ft.BEST_EFFORT, tasks=4, trial=1)
    experiment(runs / "b", [6000, 12000], name="ft-2.bin", tasks=4, trial=1)
    experiment(runs / "c", [5000], [500], tasks=16, trial=0)
    ft.write(runs / "d/tmp/ft.bin", pairs([10**6] * 9))
    (runs / "d/params.py").write_text("{'tasks': 4, 'trial': 2}")
    figures = {"Min/Min": 1, "Max/Max": 12, "Min/Avg": 1.5, "Max/Avg": 7.5, "Avg/Avg": 4, "Var/Avg": (1 + 14) / 2}
    latencies = {"Min/Min": 1, "Max/Max": 3, "Min/Avg": 1, "Max/Avg": 3, "Avg/Avg": 2, "Var/Avg": 1}
    assert exported(runs, tmp_path / "out") == {
        f"{metric}/tasks/{leaf}/line.csv": [4, figure, 16, 0 if leaf == "Var/Avg" else only]
        for metric, of_metric, only in (("CXS", figures, 5), ("RELEASE_LATENCY", latencies, 0.5))
        for leaf, figure in of_metric.items()
    }


def test_parse_exps_names_a_file_after_the_other_keys(tmp_path):
    for number, (name, tasks, master) in enumerate(
        (a, b, c) for a in ("../A_B", "C") for b in (2, 4) for c in (True, False)
    ):
        if (name, tasks) != ("C", 4):
            experiment(
                tmp_path / "runs" / str(number), [5000], scheduler=name, tasks=tasks, release_master=master, cpus=4
            )
    files = exported(tmp_path / "runs", tmp_path / "out")
    assert {name for name in files if "Max/Max" in name} == {
        f"CXS/tasks/Max/Max/scheduler=..-A-B_release-master={master}.csv" for master in (True, False)
    }
    assert len(files) == 12 and exported(tmp_path / "runs", tmp_path / "out") == files


def test_parse_exps_sums_up_schedules_over_their_tasks(tmp_path):
    for tasks in (1, 2):
        schedule = st.Schedule().task(5, 2, 10).job(5, 2, 0, 10, 0, 15).job(5, 3, 10, 20, 15, 17)
        schedule.add(st.BLOCK, 5, 2, 1).add(st.RESUME, 5, 2, 2).add(st.BLOCK, 5, 2, 3).add(st.RESUME, 5, 2, 6)
        if tasks == 2:
            schedule.task(6, 2, 10, cpu=1).job(6, 2, 0, 10, 0, 2, cpu=1)
            schedule.task(7, 2, 10, cpu=2).release(7, 2, 0, 10, cpu=2).job(7, 3, 10, 20, 10, 90, cpu=2)
        (schedule.write(tmp_path / "runs" / str(tasks)) / "params.py").write_text(repr({"tasks": tasks}))
    files = exported(tmp_path / "runs", tmp_path / "out")
    assert {name.split("/")[0]: rows[1::2] for name, rows in files.items() if "Avg/Avg" in name} == {
        "miss-ratio": [0.5, 0.25],
        "tard-max": [0.5, 0.25],
        "tard-avg": [0.25, 0.125],
        "block-avg": [2000, 1000],
        "block-max": [3000, 1500],
        "record-loss": [0, pytest.approx(1 / 6)],
    }


def test_parse_exps_says_what_it_lacks(tmp_path):
    export = ("export", "parse-exps", tmp_path / "runs", "-o", tmp_path / "out")
    experiment(tmp_path / "runs/a", [5] * 9, tasks=1)
    assert "nothing to plot" in run(*export, status=1).stderr
    experiment(tmp_path / "runs/b", [5] * 9, mhz=None, tasks=2)
    assert "--cpu-mhz" in run(*export, status=1).stderr and not (tmp_path / "out").exists()
    (tmp_path / "out").touch()
    assert "out/CXS" in run(*export, "--cpu-mhz", "1000", status=1).stderr
