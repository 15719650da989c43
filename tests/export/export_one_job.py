"""One run of a program as perf, OTF2 and Darshan recorded it, each on a clock of its own."""

from export_inputs import MS, Scene
from support.darshan_log import START, Log
from support.otf2_archive import Archive
from support.perf_data import Feature

SECOND = 1000 * MS
ORIGIN = START * SECOND
HOSTILE = b'</script>"<&\x01\xe9'
SHOWN = '</script>"<&\x01\\xE9'
# Each phase's function, file, and start and end in milliseconds from the start of the job.
PHASES = [("load", "/scratch/mesh", 100, 200), ("solve", None, 300, 500), ("save", "/scratch/result", 600, 700)]
BOOTED, TRACE_START = 5 * SECOND, 50 * MS


def write_profile(folder, dated=True):
    scene = Scene(folder, names=["main", "load", "solve", "save", HOSTILE])
    for name, _, start, end in PHASES:
        for time in range(start, end):
            scene.hit(BOOTED + time * MS, "main", name, *[HOSTILE] * (time == 400), period=MS)
    if dated:
        scene.features[Feature.CLOCK_DATA] = scene.pack("IIQQ", 1, 1, ORIGIN, BOOTED)
    return scene.arguments()


def write_trace(folder):
    archive = Archive(folder, resolution=None)
    archive.define(5, "llll", SECOND, 7000, SECOND, ORIGIN + TRACE_START)
    thread = archive.location().enter(7000, "main")
    for name, _, start, end in PHASES:
        thread.call(7000 + start * MS - TRACE_START, 7000 + end * MS - TRACE_START, name)
    thread.leave(7000 + 800 * MS - TRACE_START, "main")
    return archive.write()


def write_log(folder, traced=True):
    log = Log(1)
    for _, file, start, end in (phase for phase in PHASES if phase[1]):
        stamps = {"F_WRITE_START_TIMESTAMP": start / 1000, "F_WRITE_END_TIMESTAMP": end / 1000}
        log.add("POSIX", file, WRITES=20, BYTES_WRITTEN=200, F_WRITE_TIME=start / 1e6, **stamps)
        if traced:
            log.dxt(file, 0, [(0, 10, time / 1000, (time + 1) / 1000) for time in [*range(start, end, 5), end - 1]])
    return log.write(folder / "job.darshan")


def write_all(folder, dated=True, traced=True):
    """The arguments. The sources are the log, the trace and the profile, in that order."""
    (folder / "trace").mkdir()
    return [write_log(folder, traced), write_trace(folder / "trace"), *write_profile(folder / "profile", dated)]
