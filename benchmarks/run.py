"""Times perfloom beside its peers, as whole processes with the input in the page cache. Prints a Markdown table."""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import breakpad_inputs
import darshan_inputs
import inputs
import litmus_inputs


class Race(NamedTuple):
    make_input: Callable[[Path], None]
    ours: str
    peer: str
    needs: str = ""
    """The program that the peer needs on PATH, if that is not its first word."""


SAMPLY = "samply import {} --save-only -o samply.json"
RACES = {
    "perf-report": Race(
        inputs.frame_pointers,
        "report fp.data --no-inline",
        "perf report -f -i fp.data --stdio --children -g none --no-inline",
    ),
    "perf-firefox": Race(inputs.frame_pointers, "export firefox fp.data --no-inline", SAMPLY.format("fp.data")),
    "dwarf-firefox": Race(inputs.copied_stacks, "export firefox dwarf.data --no-inline", SAMPLY.format("dwarf.data")),
    "dwarf-inline": Race(inputs.copied_stacks, "export folded dwarf.data", "perf script -f -i dwarf.data --inline"),
    "archive": Race(
        inputs.recordings,
        "export firefox runs --no-inline -o profile_runs.zip",
        "sh -c 'for file in runs/*.data; do samply import $file --save-only -o samply.json.gz || exit; done'",
        "samply",
    ),
    "sym-index": Race(
        breakpad_inputs.symbols,
        f"symbolize symbols/{breakpad_inputs.MEMBER} 2400000",
        f"wc -l symbols/{breakpad_inputs.MEMBER}",
    ),
    "otf2-profile": Race(
        inputs.otf2,
        "table profile otf2/traces.otf2 --threads 1 --format csv",
        "./libotf2-read local otf2/traces.otf2",
    ),
    "otf2-report": Race(inputs.otf2, "report otf2/traces.otf2", "./libotf2-read global otf2/traces.otf2"),
    "otf2-copy": Race(
        inputs.otf2,
        "export otf2 otf2/traces.otf2 -o copy",
        "sh -c './libotf2-read local otf2/traces.otf2 && ./libotf2-write copy'",
    ),
    "darshan-report": Race(
        darshan_inputs.many_records,
        "report many-records.darshan",
        "darshan-parser --perf --file many-records.darshan",
    ),
    "darshan-text": Race(
        darshan_inputs.many_records,
        "export darshan-parser many-records.darshan",
        "darshan-parser many-records.darshan",
    ),
    "darshan-dxt": Race(
        darshan_inputs.many_segments,
        "export darshan-dxt-parser many-segments.darshan",
        "darshan-dxt-parser many-segments.darshan",
    ),
    "feather-trace": Race(
        litmus_inputs.overheads,
        "table overheads overheads.bin --best-effort --format csv",
        f"sh -c {shlex.quote(litmus_inputs.CHAIN)}",
        "ftsort",
    ),
}


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """The wall seconds and peak megabytes of one run."""
    with (
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        tempfile.TemporaryDirectory() as scratch,
    ):
        # Linux hands a process's peak on through exec, so it is read by a small parent, not by Python.
        peak = Path(scratch, "peak")
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak, *command],
            cwd=folder,
            env={**os.environ, "DEBUGINFOD_URLS": "", "XDG_CACHE_HOME": scratch},
            stdout=output,
            stderr=errors,
            check=False,
        )
        seconds = time.perf_counter() - start
        shutil.rmtree(folder / "copy", ignore_errors=True)  # No writer replaces an OTF2 archive.
        if done.returncode:
            errors.seek(0)
            raise SystemExit(f"{shlex.join(command)} failed: {errors.read().decode(errors='replace')}")
        return seconds, int(peak.read_text()) / 1024


def contest(race: Race, binary: Path, folder: Path, rounds: int) -> str:
    commands = [str(binary), *shlex.split(race.ours)], shlex.split(race.peer)
    needed = race.needs or commands[1][0]
    if "/" not in needed and not shutil.which(needed):
        return f"{needed} is not on PATH | |"
    race.make_input(folder)
    measure(commands[0], folder)
    ours, peer = zip(*([measure(command, folder) for command in commands] for _ in range(rounds)), strict=True)
    ratio = statistics.median(theirs[0] / mine[0] for mine, theirs in zip(ours, peer, strict=True))
    cells = [
        f"{statistics.median(run[0] for run in runs):.2f} s, {max(run[1] for run in runs):.0f} MB"
        for runs in (peer, ours)
    ]
    return f"{cells[0]} | {cells[1]} | {ratio:.1f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the perfloom executable")
    parser.add_argument("folder", type=Path, help="where the inputs are made and kept")
    parser.add_argument("races", nargs="*", help=f"any of {', '.join(RACES)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_intermixed_args()
    if unknown := set(options.races) - set(RACES):
        parser.error(f"no such race: {', '.join(sorted(unknown))}")
    options.folder.mkdir(parents=True, exist_ok=True)
    print("| race | peer | perfloom | ratio |\n|---|--:|--:|--:|")
    for name in options.races or RACES:
        row = contest(RACES[name], options.binary.resolve(), options.folder.resolve(), options.rounds)
        print(f"| `{name}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
