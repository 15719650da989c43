"""Each skip says why, and CI fails on one that it does not expect."""

import os
import subprocess
import sys

import pytest
from support.tool import ROOT


@pytest.mark.parametrize(
    ("code", "reason", "options", "strict", "status"),
    [
        ("def test(): pytest.skip('chroot needs root')", "chroot needs root", [], "1", 0),
        ("def test(): pytest.skip('needs chromium')", "needs chromium", [], "", 0),
        ("def test(): pytest.skip('needs chromium')", "needs chromium", [], "1", 1),
        ("pytest.importorskip('absent')", "could not import 'absent'", ["--numprocesses", "1"], "1", 1),
    ],
)
def test_a_skip(tmp_path, code, reason, options, strict, status):
    (tmp_path / "conftest.py").write_text((ROOT / "tests" / "conftest.py").read_text())
    (tmp_path / "test_skipped.py").write_text(f"import pytest\n{code}\n")
    (tmp_path / "test_passed.py").write_text("def test(): assert True\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "--rootdir", tmp_path, tmp_path, *options],
        env={**os.environ, "PERFLOOM_STRICT_SKIPS": strict, "PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status and reason in done.stdout, done.stdout + done.stderr
    assert ("does not expect" in done.stdout) == bool(status)
