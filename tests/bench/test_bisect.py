import signal
import subprocess

import pytest
from bench_rig import wait_until
from git_rig import MEASURED, Project
from support.tool import BINARY, needs, table

pytestmark = needs("git")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def search(project, *more, measured=MEASURED, **options):
    return project.tables("bisect", project.first, "main", *measured, *more, **options)["bisection"]


def steps(rows):
    return {row["commit"]: row["change"] for row in rows if row["culprit"]}


def test_a_step_in_noise_is_found_and_the_repository_is_only_read(project):
    commits = project.history(8, {5: {"cost-more": 100}})
    before = project.files()
    rows = search(project, "--fail-on", "slower", env={"NOISE": "6"}, status=3)
    (row,) = (row for row in rows if row["culprit"])
    assert (row["commit"], row["baseline"], row["subject"]) == (commits[5], commits[4], "Change 5")
    assert 0 < row["low"] < row["change"] < row["high"] and row["change"] == pytest.approx(0.1, abs=0.06)
    assert 5 <= project.builds() <= 8  # Of 9. Noise may send it into the other half too.
    assert project.files() == before


def test_a_flat_history_on_a_machine_that_slows_down_has_no_culprit(project):
    project.history(4, {})
    assert steps(search(project, "--fail-on", "slower", env={"NOISE": "1", "DRIFT": "30"})) == {}
    assert project.builds() == 2


def test_two_steps_of_a_speed_up(project):
    commits = project.history(4, {1: {"cost": 900}, 4: {"cost": 450}})
    assert steps(search(project)) == {commits[1]: pytest.approx(-0.1), commits[4]: pytest.approx(-0.5)}


@pytest.mark.parametrize(("costs", "lasting"), [({2: 2000, 6: 1000, 7: 1200}, 7), ({1: 1200, 3: 2400, 8: 1200}, 1)])
def test_a_step_that_was_reverted_is_no_culprit(project, costs, lasting):
    commits = project.history(8, {commit: {"cost": cost} for commit, cost in costs.items()})
    assert steps(search(project)) == {commits[lasting]: pytest.approx(0.2)}


@pytest.mark.parametrize(
    ("later", "culprit"),
    [
        ({6: {"cost": 1000}, 7: {"cost-more": 300}}, 7),
        ({5: {"cost-more": 300}, 6: {"cost": 1000}}, 5),
        ({6: {"cost": 1300}}, 2),  # The revert takes nothing back.
        ({6: {"broken": "oops"}, 7: {"broken": None}}, 2),
    ],
)
def test_a_culprit_is_cleared_if_its_revert_takes_the_step_back(project, later, culprit):
    commits = project.history(5, {2: {"cost": 1300}} | later)
    commits.append(project.commit(later[6], f"Revert it\n\nThis reverts commit {commits[2]}."))
    commits += [project.commit(later.get(n)) for n in (7, 8)]
    assert list(steps(search(project))) == [commits[culprit]]


def test_a_step_that_was_partly_undone_is_not_said_to_last_whole(project):
    project.history(4, {1: {"cost": 2000}, 3: {"cost": 1200}})
    page = " ".join(project.run("bisect", project.first, "main", *MEASURED).stdout.split())
    assert "Slower: cost +20.0%" in page and "less than the step" in page and "may have undone" in page


def test_a_creep_below_the_threshold_has_no_culprit(project):
    project.history(3, {n: {"cost": 1000 + 15 * n} for n in (1, 2, 3)})
    assert "no single commit" in project.run("bisect", project.first, "main", *MEASURED).stdout


def test_commits_that_do_not_build_or_run_are_stepped_round_or_named(project):
    program = (project.path / "program.sh").read_text()
    changes = {1: {"program.sh": "exit 1"}, 2: {"program.sh": program}, 5: {"broken": "oops", "cost": 2000}}
    commits = project.history(6, changes | {4: {"cost": 1200}, 6: {"broken": None}, 3: {"cost": 1100}})
    rows = search(project)
    assert list(steps(rows)) == [commits[3], commits[4]]
    assert [row["commit"] for row in rows if row["error"]] == [commits[1], commits[5]]
    assert [row["commit"] for row in rows if row["suspect"]] == commits[5:]


def test_a_good_commit_on_a_merged_branch(project):
    project.git("switch", "-qc", "side")
    good, culprit = project.commit(subject="Good"), project.commit({"cost-more": 300})
    project.git("switch", "-q", "main")
    project.commit()
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    assert list(steps(project.tables("bisect", good, "main", *MEASURED)["bisection"])) == [culprit]


def test_the_benchmark_of_a_harness_that_changed_is_followed(project):
    commits = project.history(2, {2: {"cost": 1300}})
    harness = 'printf "BenchmarkFlat 1 50 ns/op\\nBenchmarkParse 1 %s ns/op\\n" $(cat cost)'
    (row,) = (row for row in search(project, measured=[harness]) if row["culprit"])
    assert (row["commit"], row["change"]) == (commits[2], pytest.approx(0.3)) and "Parse" in row["benchmark"]


@pytest.mark.parametrize(("only_at", "status"), [(1000, 3), (1001, 0)])
def test_a_gate_trips_on_a_benchmark_that_is_gone_and_not_on_a_new_one(project, only_at, status):
    project.history(1, {1: {"cost": 1001}})
    harness = f'echo "BenchmarkFlat 1 50 ns/op"; [ $(cat cost) != {only_at} ] || echo "BenchmarkRare 1 9 ns/op"'
    assert steps(search(project, "--fail-on", "slower", measured=[harness], status=status)) == {}


def test_only_the_benchmark_of_a_suite_that_changed_goes_on_running(project, tmp_path):
    commits = project.history(2, {1: {"cost": 1300}})
    suite = "build: sh build.sh\nmetrics: [{name: cost, unit: ms}]\nbenchmarks:\n  real: {command: sh program.sh}\n"
    (tmp_path / "suite.yaml").write_text(suite + '  flat:\n    command: echo >>"$STATE/flat"; echo cost=5\n')
    assert list(steps(search(project, "-w", 0, measured=["-f", tmp_path / "suite.yaml"]))) == [commits[1]]
    assert len((tmp_path / "flat").read_text()) == 20


def test_an_interrupted_search_goes_on_and_a_finished_one_runs_nothing(project, tmp_path):
    commits = project.history(4, {1: {"hold": ""}, 2: {"hold": None, "cost": 1300}})
    saved = tmp_path / "search.jsonl"
    hold = 'if [ -e hold ] && mkdir "$STATE/held"; then sleep 60; fi'
    more = ("--prepare", hold, "--save", str(saved), "--resume")
    command = [BINARY, "bisect", project.first, "main", *MEASURED, *more]
    with subprocess.Popen(command, cwd=project.path, env=project.env, stdout=subprocess.PIPE, text=True) as process:
        wait_until((tmp_path / "held").exists)
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.communicate()[0] and process.returncode != 0
    with saved.open("a") as file:
        file.write('{"benchmark":"torn')
    assert list(steps(search(project, *more))) == [commits[2]]
    runs = project.runs()
    assert list(steps(search(project, *more))) == [commits[2]] and project.runs() == runs
    assert {row["config"] for row in table("benchmarks", saved)} == {*commits[:3], commits[4]}
    assert "not the file of this search" in project.run("bisect", commits[1], "main", *MEASURED, *more, status=2).stderr


def test_a_subject_stays_text(project):
    project.commit({"cost": 1300}, "Tidy <b>up</b> \x1b[2J[a](b)")
    for form in ("text", "markdown", "html"):
        page = project.run("bisect", project.first, "main", *MEASURED, "--format", form).stdout
        assert "Tidy" in page and "\x1b" not in page and (form == "text" or "<b>up" not in page)


def test_mistakes_are_named_before_anything_is_built(project):
    project.history(1, {})
    project.git("switch", "-qc", "side", project.first)
    project.commit(subject="Aside")
    for ends, words in (
        (("main", project.first), "comes after"),
        (("main", "main"), "the same commit"),
        (("side", "main"), project.first[:10]),
        (("main", "."), "not the working tree"),
        ((project.first, "main", "--rounds", 3), "10 rounds"),
    ):
        assert words in project.run("bisect", *ends, *MEASURED, status=2).stderr
    assert project.builds() == 0
    assert "exited with code 1" in project.run("bisect", project.first, "main", "false", status=1).stderr
