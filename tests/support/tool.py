"""Runs the command under test: $PERFLOOM, or else build/perfloom."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("PERFLOOM", ROOT / "build" / "perfloom")).resolve()
CORPUS = ROOT.parent / "shared" / "corpus"
# Sanitizers change the time and memory that a run needs, and their library cannot be loaded into Python.
SANITIZED = bool(os.environ.get("PERFLOOM_SANITIZED"))

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus beside the checkout")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def run(*arguments, status=0, **options):
    """Returns the finished process, with text for its output. `status` is the exit code it must have, or None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run([BINARY, *map(str, arguments)], stderr=subprocess.PIPE, timeout=120, check=False, **options)
    done.stdout = done.stdout.decode() if done.stdout is not None else None
    done.stderr = done.stderr.decode()
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    assert done.returncode in (0, 1, 2) if status is None else done.returncode == status, done.stderr
    return done


def table(name, *arguments, **options):
    """A table's rows, as dictionaries."""
    output = run("table", name, *arguments, "--format", "jsonl", **options).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def query(sql, *arguments, **options):
    """The same for SQL."""
    output = run("query", sql, *arguments, "--format", "jsonl", **options).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def report(*arguments, **options):
    """The report as a dictionary of tables."""
    return json.loads(run("report", *arguments, "--format", "json", **options).stdout)


def diagnostics(*arguments):
    """The count of each kind of diagnostic."""
    return {row["kind"]: row["count"] for row in table("diagnostics", *arguments)}
