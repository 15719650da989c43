"""Measures the serial share of each race, and projects its time on more cores. Prints a Markdown table."""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from run import RACES, Race, split


def uses_only_our_pool(race: Race) -> bool:
    """DuckDB and Python have threads of their own, which `perfloom-timed` does not see."""
    return not race.ours.startswith(("python ", "query ")) and "--threads" not in race.ours


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """The CPU seconds of one run, and those on its critical path."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as cache:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, "DEBUGINFOD_URLS": "", "XDG_CACHE_HOME": cache},
            stdout=output,
            stderr=subprocess.PIPE,
            check=True,
        )
    shutil.rmtree(folder / "copy", ignore_errors=True)
    whole, serial = done.stderr.splitlines()[-1].split()
    return float(whole), float(serial)


def project(race: Race, options: argparse.Namespace) -> str:
    folder = options.folder.resolve()
    if callable(race.make_input):
        race.make_input(folder)
    elif not (folder / race.make_input).exists():
        return f"the folder has no {race.make_input} | | |"
    command = [str(options.binary.resolve()), *split(race.ours), "--threads", str(options.cores)]
    whole, serial = min(measure(command, folder) for _ in range(options.rounds))
    projected = serial + (whole - serial) / options.cores
    return f"{whole * 1000:.0f} ms | {serial / whole:.0%} | {projected * 1000:.0f} ms | {whole / projected:.1f}x"


def main() -> None:
    names = [name for name, race in RACES.items() if uses_only_our_pool(race)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the executable perfloom-timed")
    parser.add_argument("folder", type=Path, help="where the inputs are made and kept")
    parser.add_argument("races", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--cores", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=5, help="of which the fastest counts")
    options = parser.parse_intermixed_args()
    if unknown := set(options.races) - set(names):
        parser.error(f"no such race: {', '.join(sorted(unknown))}")
    options.folder.mkdir(parents=True, exist_ok=True)
    print(f"| race | CPU time | serial share | projected on {options.cores} cores | gain |\n|---|--:|--:|--:|--:|")
    for name in options.races or names:
        print(f"| `{name}` | {project(RACES[name], options)} |", flush=True)


if __name__ == "__main__":
    main()
