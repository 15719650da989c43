"""Git revisions and bisection."""

import subprocess

import perfloom
import pytest
from support.tool import needs


@needs("git")
def test_revisions_are_compared_and_searched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    for cost in (100, 150):
        (tmp_path / "source").write_text(f"cost: {cost}\n")
        subprocess.run([*git, "add", "source"], check=True)
        subprocess.run([*git, "commit", "-qm", f"Cost {cost}"], check=True)
    options = {"commands": ["cat built"], "metrics": ["cost:ms"], "build_command": "cp source built"}
    assert "slower" in perfloom.bench(revisions=["HEAD~1", "."], **options).trace.report().outcomes
    (row,) = (row for row in perfloom.bisect("HEAD~1", "HEAD", **options)["bisection"] if row["culprit"])
    assert (row["subject"], row["change"]) == ("Cost 150", pytest.approx(0.5))
    with pytest.raises(perfloom.ProgramError, match="time is up"):
        perfloom.bisect("HEAD~1", "HEAD", max_time="1ms", **options)
