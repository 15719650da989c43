"""What the scripts that time the races share: their arguments, and one run of a command."""

import argparse
import os
import resource
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    errors: str


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(command: list[str], folder: Path, stdin: str = "", keeps_output: bool = True) -> Run:
    """Runs with an empty cache. `stdin` names a file of the folder. Output goes to a file, or is thrown away."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        (folder / (stdin or os.devnull)).open("rb") as source,
        Path(scratch, "output" if keeps_output else os.devnull).open("wb") as output,
    ):
        # Linux hands a process's peak on through exec, so it is read by a small parent, not by Python.
        peak = Path(scratch, "peak")
        cpu_before, start = children_cpu_seconds(), time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak, *command],
            cwd=folder,
            env={**os.environ, "DEBUGINFOD_URLS": "", "XDG_CACHE_HOME": scratch},
            stdin=source,
            stdout=output,
            stderr=subprocess.PIPE,
            check=False,
        )
        seconds, errors = time.perf_counter() - start, done.stderr.decode(errors="replace")
        shutil.rmtree(folder / "copy", ignore_errors=True)  # No writer replaces an OTF2 archive.
        if done.returncode:
            raise SystemExit(f"{shlex.join(command)} failed: {errors}")
        return Run(seconds, children_cpu_seconds() - cpu_before, int(peak.read_text()) / 1024, errors)


def parse_arguments(parser: argparse.ArgumentParser, names: Collection[str], rounds: int) -> argparse.Namespace:
    """Gives `binary` and `folder` as absolute paths, `rounds`, and the `names` that were picked."""
    parser.add_argument("binary", type=lambda text: Path(text).resolve(), help="the executable, in its build folder")
    parser.add_argument("folder", type=lambda text: Path(text).resolve(), help="where the inputs are made and kept")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--rounds", type=int, default=rounds)
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    options.names = options.names or list(names)
    options.folder.mkdir(parents=True, exist_ok=True)
    return options
