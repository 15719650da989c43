"""Times perfloom beside its peers, as whole processes with the input in the page cache. Prints a Markdown table."""

import argparse
import importlib.util
import os
import shlex
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import breakpad_inputs
import darshan_inputs
import inputs
import litmus_inputs
import profile_inputs
from timing import Run, parse_arguments, run_once

Runs = Sequence[Run]


class Race(NamedTuple):
    make_input: Callable[[Path], None] | str
    """Or the name of an input that you must put into the folder."""
    ours: str
    """Arguments of perfloom, or a command line that starts with `python`."""
    peer: str
    floor: str
    """Reads the input's bytes or inflates them, on one thread, and does nothing else."""
    needs: str = ""
    """The program that the peer needs on PATH, if that is not its first word; or, for Python, its module."""
    stdin: str = ""
    """The file that both sides read as their standard input."""


OURSELVES = "perfloom"
"""What a race needs if its peer is perfloom too, and is written as `ours` is."""


def reading(files: str) -> str:
    return f"sh -c 'cat {files} >/dev/null'"


SAMPLY = "samply import {} --save-only -o samply.json"
ANCHOR, EVENTS = "otf2/traces.otf2", reading("otf2/traces/*")
RECORDS, SEGMENTS = "many-records.darshan", "many-segments.darshan"
SYM = f"symbols/{breakpad_inputs.MEMBER}"
JOIN = (
    "select function, sum(weight) as cost from samples join stacks using (source, stack)"
    " join frames using (source, frame) group by function order by cost desc limit 20"
)
WINDOWS = (
    "import perfloom; trace = perfloom.open('fp.data', quiet=True); print(trace.report());"
    " [print(trace.filter(from_=second, to=second + 1).report()) for second in range(20)]"
)
REOPENED = "import perfloom; [print(perfloom.open('fp.data', quiet=True).report()) for _ in range(21)]"
CUBES = """
import collections, glob, pycubexr
own = collections.Counter()
for path in glob.glob('cubes/*.cubex'):
    with pycubexr.CubexParser(path) as cube:
        time = cube.get_metric_values(cube.get_metric_by_name('time'))
        for node in cube.all_cnodes():
            own[node.region.name] += time.value(node, convert_to_exclusive=True)
print(own.most_common(15))
"""
TORCH = "kineto/rank-0.json"
BREAKDOWN = (
    "from hta.trace_analysis import TraceAnalysis;"
    " print(TraceAnalysis(trace_dir='kineto').get_temporal_breakdown(visualize=False))"
)
RACES = {
    "perf-report": Race(
        inputs.frame_pointers,
        "report fp.data --no-inline",
        "perf report -f -i fp.data --stdio --children -g none --no-inline",
        reading("fp.data"),
    ),
    "perf-firefox": Race(
        inputs.frame_pointers, "export firefox fp.data --no-inline", SAMPLY.format("fp.data"), reading("fp.data")
    ),
    "perf-join": Race(
        inputs.frame_pointers, f"query '{JOIN}' fp.data", "report fp.data", reading("fp.data"), OURSELVES
    ),
    "perf-window": Race(
        inputs.frame_pointers, "report fp.data --from 10s --to 11s", "report fp.data", reading("fp.data"), OURSELVES
    ),
    "perf-again": Race(
        inputs.frame_pointers, f'python -c "{WINDOWS}"', f'python -c "{REOPENED}"', reading("fp.data"), OURSELVES
    ),
    "dwarf-firefox": Race(
        inputs.copied_stacks,
        "export firefox dwarf.data --no-inline",
        SAMPLY.format("dwarf.data"),
        reading("dwarf.data"),
    ),
    "dwarf-inline": Race(
        inputs.copied_stacks, "export folded dwarf.data", "perf script -f -i dwarf.data --inline", reading("dwarf.data")
    ),
    "record-report": Race(
        inputs.compressed_stacks,
        "report packed.data --no-inline",
        "perf report -f -i packed.data --stdio --children -g none --no-inline",
        reading("packed.data"),
    ),
    "pprof-top": Race(
        profile_inputs.go_profiles,
        "report large.pb.gz",
        "pprof -top -symbolize=none large.pb.gz",
        reading("large.pb.gz"),
    ),
    "pprof-merge": Race(
        profile_inputs.go_profiles,
        "report fleet",
        "sh -c 'pprof -top -symbolize=none fleet/*'",
        reading("fleet/*"),
        "pprof",
    ),
    "folded-flamegraph": Race(
        profile_inputs.go_profiles,
        "export flamegraph large.folded",
        "inferno-flamegraph large.folded",
        reading("large.folded"),
    ),
    "jfr-folded": Race(
        profile_inputs.flight_recording,
        "export folded large.jfr",
        "jfrconv -o collapsed large.jfr jfrconv.folded",
        reading("large.jfr"),
    ),
    "chrome-profile": Race(
        TORCH,
        f"table profile {TORCH} --format csv",
        f'''python -c "import json; json.load(open('{TORCH}'))"''',
        reading(TORCH),
        "json",
    ),
    "gpu-report": Race(TORCH, "report kineto", f'python -c "{BREAKDOWN}"', reading(TORCH), "hta"),
    "cube-profile": Race(
        "cubes", "table profile cubes --event time --format csv", f'python -c "{CUBES}"', reading("cubes/*"), "pycubexr"
    ),
    "archive": Race(
        inputs.recordings,
        "export firefox runs --no-inline -o profile_runs.zip",
        "sh -c 'for file in runs/*.data; do samply import $file --save-only -o samply.json.gz || exit; done'",
        reading("runs/*.data"),
        "samply",
    ),
    "sym-index": Race(breakpad_inputs.symbols, f"symbolize {SYM} 2400000", f"wc -l {SYM}", reading(SYM)),
    "symbolize": Race(
        inputs.addresses,
        f"symbolize {inputs.PYTHON_DBG} - --format csv",
        f"addr2line-rs -e {inputs.PYTHON_DBG} -f -i",
        reading(inputs.PYTHON_DBG),
        stdin="addresses.txt",
    ),
    "otf2-profile": Race(
        inputs.otf2, f"table profile {ANCHOR} --threads 1 --format csv", f"./libotf2-read local {ANCHOR}", EVENTS
    ),
    "otf2-report": Race(inputs.otf2, f"report {ANCHOR}", f"./libotf2-read global {ANCHOR}", EVENTS),
    "otf2-copy": Race(
        inputs.otf2,
        f"export otf2 {ANCHOR} -o copy",
        f"sh -c './libotf2-read local {ANCHOR} && ./libotf2-write copy'",
        "cp -r --reflink=never otf2 copy",
    ),
    "otf2-query": Race(
        inputs.otf2,
        f"query 'select name, count(*), sum(self), sum(duration) from slices group by name' {ANCHOR} --format csv",
        f"./libotf2-read local {ANCHOR}",
        EVENTS,
    ),
    "otf2-csv": Race(
        inputs.otf2, f"table slices {ANCHOR} --format csv -o /dev/null", f"./libotf2-read local {ANCHOR}", EVENTS
    ),
    "darshan-report": Race(
        darshan_inputs.many_records,
        f"report {RECORDS}",
        f"darshan-parser --perf --file {RECORDS}",
        f"./inflate {RECORDS}",
    ),
    "darshan-text": Race(
        darshan_inputs.many_records,
        f"export darshan-parser {RECORDS}",
        f"darshan-parser {RECORDS}",
        f"./inflate {RECORDS}",
    ),
    "darshan-dxt": Race(
        darshan_inputs.many_segments,
        f"export darshan-dxt-parser {SEGMENTS}",
        f"darshan-dxt-parser {SEGMENTS}",
        f"./inflate {SEGMENTS}",
    ),
    "darshan-frame": Race(
        darshan_inputs.many_records,
        f'''python -c "import perfloom; perfloom.open('{RECORDS}').table('posix').to_pandas()"''',
        f'''python -c "import darshan; darshan.DarshanReport('{RECORDS}').records['POSIX'].to_df()"''',
        "python -c 'import pandas'",
        "darshan",
    ),
    "feather-trace": Race(
        litmus_inputs.overheads,
        "table overheads overheads.bin --best-effort --format csv",
        f"sh -c {shlex.quote(litmus_inputs.CHAIN)}",
        reading("overheads.bin"),
        "ftsort",
    ),
}


def split(command: str) -> list[str]:
    return [sys.executable if word == "python" else word for word in shlex.split(command)]


def our_side(race: Race, binary: Path) -> list[str]:
    """The race's command. If it is Python, it imports the package that was built beside `binary`."""
    if race.ours.startswith("python "):
        return ["env", f"PYTHONPATH={binary.parent / 'python'}", *split(race.ours)]
    return [str(binary), *split(race.ours)]


def what_lacks(race: Race, folder: Path) -> str | None:
    if isinstance(race.make_input, str) and not (folder / race.make_input).exists():
        return f"the folder has no {race.make_input}"
    needed = race.needs or race.peer.split()[0]
    if needed == OURSELVES:
        return None
    if race.peer.startswith("python "):
        return None if importlib.util.find_spec(needed) else f"this Python lacks {needed}"
    return None if "/" in needed or shutil.which(needed) else f"{needed} is not on PATH"


def contest(race: Race, binary: Path, folder: Path, rounds: int) -> str:
    if lack := what_lacks(race, folder):
        return f"{lack} | | | |"
    if callable(race.make_input):
        race.make_input(folder)
    own = our_side(race, binary)
    on_one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *own]
    other = our_side(race._replace(ours=race.peer), binary) if race.needs == OURSELVES else split(race.peer)
    commands = own, on_one_core, split(race.floor), other
    run_once(own, folder, race.stdin)
    runs = ([run_once(command, folder, race.stdin) for command in commands] for _ in range(rounds))
    ours, alone, floor, peer = zip(*runs, strict=True)

    def ratio(slower: Runs) -> float:
        return float(
            statistics.median(theirs.seconds / mine.seconds for mine, theirs in zip(ours, slower, strict=True))
        )

    def seconds(runs: Runs) -> str:
        return f"{statistics.median(run.seconds for run in runs):.2f} s"

    sides = " | ".join(f"{seconds(runs)}, {max(run.megabytes for run in runs):.0f} MB" for runs in (peer, ours))
    gain = "" if "--threads" in own else f"{ratio(alone):.1f}x"
    return f"{sides} | {ratio(peer):.1f}x | {seconds(floor)} | {gain}"


def main() -> None:
    options = parse_arguments(argparse.ArgumentParser(description=__doc__), RACES, rounds=5)
    subprocess.run(["cc", "-O2", inputs.HERE / "inflate.c", "-o", options.folder / "inflate", "-ldeflate"], check=True)
    print("| race | peer | perfloom | ratio | floor | gain from more cores |\n|---|--:|--:|--:|--:|--:|")
    for name in options.names:
        row = contest(RACES[name], options.binary, options.folder, options.rounds)
        print(f"| `{name}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
