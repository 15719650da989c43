import json
import shutil
import subprocess

import pytest
from git_rig import MEASURED, Project
from support.tool import needs, table

pytestmark = needs("git")
ONCE = ("--rounds", 1, "--warmup", 0)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def change(project, *arguments, **options):
    rows = project.tables("bench", *arguments, *ONCE, **options)["comparison"]
    (row,) = (row for row in rows if row["decides"])
    return row["candidate"] / row["baseline"] - 1


def test_the_working_tree_is_copied_as_it_is_and_the_repository_is_only_read(project):
    project.commit({"cost-gone": 500, "cost-staged": 100})
    project.write({"cost-staged": 150})
    project.git("add", "-A")
    project.write({"cost-staged": 200, "cost-gone": None, "cost-new": 800, "cost-ignored.out": 9000})
    before = project.files()
    hook = {"GIT_DIR": str(project.path / ".git"), "GIT_INDEX_FILE": str(project.path / ".git/index")}
    build = ("--build-command", "sh build.sh && git add -A")
    assert change(project, "--rev", "main", "--rev", ".", *MEASURED, *build, env=hook) == pytest.approx(0.25)
    assert project.files() == before


def test_a_build_is_reused_until_its_command_environment_or_compiler_changes(project, tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text("1")
    compiler.chmod(0o755)

    def is_reused(*more, **env):
        before = project.builds()
        page = project.run("bench", "--rev", "main", *MEASURED, *more, *ONCE, env={"CC": str(compiler), **env}).stdout
        assert ("reused" in page) == (project.builds() == before)
        return "reused" in page

    assert [is_reused(), is_reused(), is_reused(GITHUB_RUN_ID="7")] == [False, True, True]
    assert not is_reused(ANY_FLAG="1") and not is_reused("--build-command", "sh build.sh fast")
    compiler.write_text("22")
    assert not is_reused()


@pytest.mark.parametrize("build", ["sh {0}", "true && sh {0}; true > {0}.log"])
def test_a_build_script_outside_the_repository_counts_but_not_a_log(project, tmp_path, build):
    script = tmp_path / "outside.sh"
    for text, builds in (("sh build.sh", 1), (None, 1), ("sh build.sh fast", 2)):
        if text:
            script.write_text(text)
        project.run("bench", "--rev", "main", *MEASURED, "--build-command", build.format(script), *ONCE)
        assert project.builds() == builds


def test_a_checkout_without_a_submodule_is_not_reused_once_that_is_there(project, tmp_path):
    project.git("submodule", "add", "-q", Project(tmp_path, "library").path, "lib")
    project.commit()
    project.git("clone", "-q", project.path, tmp_path / "clone")
    arguments = ("bench", "--rev", "main", "test -e lib/cost", *ONCE)
    assert "stays empty" in project.run(*arguments, folder="../clone", status=1).stderr
    project.git("-C", tmp_path / "clone", "submodule", "update", "--init")
    project.run(*arguments, folder="../clone")


def test_commands_that_run_git_from_a_hook_stay_in_their_checkouts(project):
    project.commit({"cost": 1300})
    before = project.files()
    hook = {"GIT_DIR": str(project.path / ".git"), "GIT_INDEX_FILE": str(project.path / ".git/index")}
    write = "git tag -f mark && git add -f built.out"
    commands = (f"{write} && sh program.sh", *MEASURED[1:], "--setup", write, "--prepare", write, "--cleanup", write)
    project.run("bench", "--rev", "main", *commands, *ONCE, env=hook)
    project.run("bisect", project.first, "main", *commands, env=hook)
    assert project.files() == before


def test_the_cache_is_bounded_but_keeps_what_is_in_use(project):
    project.history(3, {3: {"cost-more": 100}})
    small = {"PERFLOOM_BUILD_CACHE_GIB": "0"}
    change(project, "--rev", "HEAD~3", "--rev", "HEAD~2", *MEASURED, env=small)
    assert change(project, "--rev", "HEAD~1", "--rev", "HEAD", *MEASURED, env=small) == pytest.approx(0.1)
    assert len(list(project.cache.glob("*/tree"))) == len(list(project.cache.glob("*.lock"))) == 2


def test_a_subfolder_a_submodule_and_tags(project, tmp_path):
    library = Project(tmp_path, "library")
    project.git("submodule", "add", "-q", library.path, "app/lib")
    benchmarks = "benchmarks: [{name: a, command: sh ../program.sh, metrics: [{name: cost, unit: ms}]}]"
    project.commit({"app/suite.yaml": f"build: git describe --tags && cp lib/cost built.out\n{benchmarks}"})
    project.git("tag", "v1")
    library.commit({"cost": 1500})
    project.git("-C", "app/lib", "pull", "-q")
    project.git("commit", "-qam", "Update the library")
    project.write({"app/lib/cost": 2000})
    assert change(project, "-f", "app/suite.yaml", "--rev", "v1", "--rev", "main") == pytest.approx(0.5)
    assert change(project, "-f", "suite.yaml", "--rev", "v1", "--rev", ".", folder="app") == pytest.approx(1)


def test_a_round_has_one_size_of_environment_and_paths_of_one_length(project, tmp_path):
    project.run("bench", "--rev", "main", "--rev", ".", 'echo ${#PERFLOOM_PADDING} ${#PWD} >>"$STATE/log"', "-r", 6)
    lines = (tmp_path / "log").read_text().splitlines()
    assert lines[::2] == lines[1::2] and len(set(lines)) > 3


def test_a_failed_build_shows_its_end_and_is_tried_again(project):
    project.commit({"broken": "no such symbol"})
    for tries in (1, 2):
        done = project.run("bench", "--rev", "main", *MEASURED, status=1)
        assert "exited with code 2" in done.stderr and "99 | no such symbol" in done.stderr
        assert project.builds() == tries


def test_mistakes_are_named_before_anything_is_built(project, tmp_path):
    project.history(1, {})
    project.git("clone", "-q", "--depth", 1, project.path.as_uri(), tmp_path / "cut")
    (tmp_path / "plain").mkdir()
    (tmp_path / "old.jsonl").write_text("{}")
    for folder, arguments, words in (
        (".", ("--rev", "mian"), "no revision 'mian'"),
        (".", ("--rev=--all",), "no revision '--all'"),
        (".", ("--rev", "HEAD~1..HEAD"), "no revision"),
        (".", ("--build", "a=."), "does not go with"),
        (".", ("--save", tmp_path / "old.jsonl"), "is there already"),
        ("../cut", ("--rev", "HEAD~1"), "--unshallow"),
        ("../plain", (), "no git repository"),
    ):
        assert words in project.run("bench", "--rev", "main", *arguments, *MEASURED, folder=folder, status=2).stderr
    assert project.builds() == 0
    assert change(project, "--rev", "main", "--rev", "main", *MEASURED, folder="../cut") == 0


def test_resuming_refuses_a_revision_that_has_moved(project):
    arguments = ("bench", "--rev", "main", "--rev", ".", *MEASURED, "--save", "runs.jsonl", "--resume")
    project.run(*arguments, "--max-rounds", 1)
    project.run(*arguments, "--max-rounds", 2)
    assert project.builds() == 2
    project.write({"cost": 900})
    assert "what '.' is today" in project.run(*arguments, status=2).stderr


def test_a_history_follows_the_commits_and_not_the_order_of_measuring(project, tmp_path):
    commits = project.history(5, {3: {"cost-more": 1000}})
    (tmp_path / "history").mkdir()
    for commit in reversed(commits):
        project.run("bench", "--rev", commit, *MEASURED, *ONCE, "--save", tmp_path / "history" / f"{commit}.jsonl")
    assert [row["commit"] for row in table("history", tmp_path / "history") if row["metric"] == "cost"] == commits
    report = json.loads(project.run("report", tmp_path / "history", "--format", "json").stdout)
    (step,) = (row for row in report["steps"] if row["metric"] == "cost")
    assert (step["previous_commit"], step["commit"], step["verdict"]) == (commits[2], commits[3], "slower")
    page = project.run("report", tmp_path / "history").stdout
    assert commits[3][:10] in page and "Change 5" in page


@pytest.mark.parametrize("command", [("bench", "--rev", "main~", "--rev", "main"), ("bisect", "main~", "main")])
def test_a_program_of_the_working_tree_does_not_stand_in_for_each_revisions_own(project, command):
    project.commit()
    build = f"cp {shutil.which('true')} tool.out"
    subprocess.run(build, shell=True, cwd=project.path, check=True)
    words = (*command, "--rounds", 10, "--build-command", build)
    assert "every revision would run" in project.run(*words, project.path / "tool.out", status=2).stderr
    assert "every revision" not in project.run(*words, "./tool.out").stderr
    assert "every revision would run" in project.run(*words, f"sh -n {project.path / 'program.sh'}").stderr
