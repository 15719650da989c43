"""Measures the serial share of each race, and projects its time on more cores. Prints a Markdown table.

The executable is `perfloom-timed`, which critical_path.c describes. The fastest round counts.
"""

import argparse
from pathlib import Path

from timing import parse_arguments, run_once

from run import RACES, Race, split


def uses_only_our_pool(race: Race) -> bool:
    """DuckDB and Python have threads of their own, which `perfloom-timed` does not see."""
    return not race.ours.startswith(("python ", "query ")) and "--threads" not in race.ours


def measure(command: list[str], folder: Path, stdin: str) -> tuple[float, float]:
    """The CPU seconds of one run, and those on its critical path."""
    whole, serial = run_once(command, folder, stdin).errors.splitlines()[-1].split()
    return float(whole), float(serial)


def project(race: Race, options: argparse.Namespace) -> str:
    folder = options.folder
    if callable(race.make_input):
        race.make_input(folder)
    elif not (folder / race.make_input).exists():
        return f"the folder has no {race.make_input} | | |"
    command = [str(options.binary), *split(race.ours), "--threads", str(options.cores)]
    whole, serial = min(measure(command, folder, race.stdin) for _ in range(options.rounds))
    projected = serial + (whole - serial) / options.cores
    return f"{whole * 1000:.0f} ms | {serial / whole:.0%} | {projected * 1000:.0f} ms | {whole / projected:.1f}x"


def main() -> None:
    names = [name for name, race in RACES.items() if uses_only_our_pool(race)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, default=16)
    options = parse_arguments(parser, names, rounds=5)
    print(f"| race | CPU time | serial share | projected on {options.cores} cores | gain |\n|---|--:|--:|--:|--:|")
    for name in options.names:
        print(f"| `{name}` | {project(RACES[name], options)} |", flush=True)


if __name__ == "__main__":
    main()
