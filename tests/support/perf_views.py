"""Joins perfloom's tables into values that are easy to compare, and starts the usual recording."""

from support.perf_data import Recording
from support.tool import table

# A mapping of a file that does not exist, so that its frames are offsets.
APP = 0x400000
APP_SIZE = 0x100000


def started(*events, **options):
    recording = Recording(*events, **options)
    recording.comm("app")
    recording.mmap(APP, APP_SIZE, "/absent/app")
    return recording


def with_samples(count, **options):
    """Sample N, from 1, has time N, and is at offset N, called from offset 0x800."""
    recording = started(**options)
    for number in range(1, count + 1):
        recording.sample(APP + number, number, callers=[APP + 0x801])
    return recording


def samples(*arguments):
    """Each sample's row, with its row of `tracks` as `thread` and its rows of `frames`, leaf first, as `frames`."""
    tracks, stacks, frames = (
        {row[key]: row for row in table(key + "s", *arguments)} for key in ("track", "stack", "frame")
    )
    rows = table("samples", *arguments)
    for row in rows:
        row.update(thread=tracks[row["track"]], frames=[], truncated=False)
        stack = row["stack"]
        while stack is not None:
            row["frames"].append(frames[stacks[stack]["frame"]])
            row["truncated"] = stacks[stack]["truncated"]
            stack = stacks[stack]["parent"]
    return rows


def places(sample):
    return [(frame["module"], frame["address"]) for frame in sample["frames"]]


def leaves(*arguments):
    return [places(sample)[0] for sample in samples(*arguments)]


def in_app(*offsets):
    return [("app", offset) for offset in offsets]


def column(name, *arguments):
    return [row[name] for row in table("samples", *arguments)]


def findings(*arguments):
    return {row["rule"]: row for row in table("findings", *arguments)}


def stack_names(*arguments):
    """The functions of each sample, the outermost first."""
    return [[frame["function"] for frame in reversed(sample["frames"])] for sample in samples(*arguments)]
