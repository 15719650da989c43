"""Runs the steps of action.yml, and the job for GitLab of the guide, in a shallow clone of a pull request."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from support.tool import BINARY, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GITHUB, GITLAB = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/guides/ci.md").read_text(), re.S))
MEASURED = {"command": "sh built\n", "build-command": "cp cost built"}


class Runner:
    def __init__(self, folder):
        self.folder, self.origin, self.clone = folder, folder / "origin", folder / "clone"
        self.env = {name: text for name, text in os.environ.items() if not name.startswith(("GIT_", "GITHUB_"))}
        self.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "XDG_CACHE_HOME": str(folder / "cache")}
        self.env |= {"RUNNER_TEMP": str(folder), "GITHUB_STEP_SUMMARY": str(folder / "summary")}
        self.env |= {"GITHUB_OUTPUT": str(folder / "output"), "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
        self.origin.mkdir()
        self.git("init", "-b", "main")

    def git(self, *words):
        words = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words]
        return subprocess.check_output(words, cwd=self.origin, env=self.env, text=True).strip()

    def commit(self, cost):
        (self.origin / "cost").write_text(f"echo 'BenchmarkSum 1 {cost} ns/op'\n")
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def check_out(self, cost, later_on_main=100):
        """The trial merge of a pull request, whose base has moved on since the event."""
        self.base = self.commit(100)
        self.git("switch", "-c", "pr")
        self.commit(cost)
        self.git("switch", "main")
        self.commit(later_on_main)
        self.git("switch", "-c", "trial")
        self.git("merge", "--no-ff", "pr", "-m", "Merge")
        self.git("clone", "--depth=1", self.origin.as_uri(), self.clone)
        self.env |= {"GITHUB_REF": "refs/pull/1/merge", "GITHUB_SHA": self.git("rev-parse", "HEAD")}

    def bash(self, script, variables):
        words = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        return subprocess.run(words, cwd=self.clone, env=self.env | variables, check=False).returncode

    def act(self, inputs):
        """The exit code of the first step that fails, or 0."""
        inputs = (
            {name: about["default"] for name, about in ACTION["inputs"].items()} | {"perfloom": "perfloom"} | inputs
        )
        known = {f"inputs.{name}": text for name, text in inputs.items()}
        known["github.event.pull_request.base.sha"] = self.base
        for step in ACTION["runs"]["steps"]:
            (self.folder / "output").write_text("")
            if status := self.bash(step["run"], {name: known[text.split()[1]] for name, text in step["env"].items()}):
                return status
            for name, text in re.findall("(.*?)=(.*)", (self.folder / "output").read_text()):
                known[f"steps.{step['id']}.outputs.{name}"] = text
        return 0

    def summary(self):
        return (self.folder / "summary").read_text()


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


def test_a_slower_pull_request_fails_the_job_and_has_a_summary(runner):
    runner.check_out(130)
    assert runner.act(MEASURED) == 3
    assert "30% slower" in runner.summary()
    assert runner.act(MEASURED | {"fail-on": ""}) == 0
    assert runner.act(MEASURED | {"options": "--threshold=50\n\n--warmup=0\n", "base": "main"}) == 0


def test_control_what_slowed_the_base_branch_is_not_blamed_on_the_pull_request(runner):
    runner.check_out(100, later_on_main=200)
    assert runner.act(MEASURED) == 0
    assert "same" in runner.summary()


def test_a_failed_build_fails_the_job(runner):
    runner.check_out(100)
    assert runner.act(MEASURED | {"build-command": "false"}) == 1
    assert "measured nothing" in runner.summary()


def test_inputs_reach_the_shell_only_as_variables(runner):
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])
    runner.check_out(100)
    for name in "base", "fail-on", "options", "suite", "perfloom":
        assert runner.act(MEASURED | {name: '"; $(touch ran) #'}) in (1, 2)
    assert not list(runner.folder.rglob("ran"))


def test_the_guides_job_for_gitlab(runner):
    (runner.origin / "Makefile").write_text("all:\n\tinstall cost program\n")
    (runner.origin / "suite.yaml").write_text("benchmarks: [{name: sum, command: sh program}]\n")
    runner.check_out(130)
    assert runner.bash("\n".join(GITLAB["benchmarks"]["script"]), {"CI_MERGE_REQUEST_DIFF_BASE_SHA": runner.base}) == 3
    assert "30% slower" in (runner.clone / "perfloom.md").read_text()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_action_its_steps_and_the_guides_workflow(runner):
    """It checks only the metadata of an action, so the steps are also given to it as a workflow."""
    workflows = runner.origin / ".github/workflows"
    workflows.mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", runner.origin)
    guide = re.sub(r"uses: \S*perfloom\S*", "uses: ./", yaml.safe_dump(GITHUB).replace("true:", "on:"))
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    job["outputs"] = {name: about["value"] for name, about in ACTION["outputs"].items()}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "guide.yml").write_text(guide)
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    done = subprocess.run(["actionlint"], cwd=runner.origin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
