"""Inputs of each kind for the HTML report. Each function returns the command's arguments."""

import json
import random
import re

from support import litmus_overheads
from support.darshan_log import Log, transfers
from support.litmus_schedules import Schedule
from support.otf2_archive import COMM_GROUP, COMM_LOCATIONS, MPI, Archive
from support.perf_data import PID, USUAL_FIELDS, Event, Field, Recording
from support.perf_scene import IDLER, SOME, WORKER, Scene
from support.perf_views import APP
from support.tool import run

MS = 10**6
JIT = 0x10000000
HOSTILE = b"</script><img src=x onerror=alert(1)><!--\"'&\x1b\xff"
HOSTILE_SHOWN = "</script><img src=x onerror=alert(1)><!--\"'&\\x1B\\xFF"


def embedded(*arguments, **options):
    """The data of the page, and its text."""
    text = run(*arguments, "--format", "html", **options).stdout
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1]), text


def cards(data, name):
    """The variants of the tables and charts that have this id."""
    return [block for block in data["blocks"] if block.get("id") == name]


def recording(folder, samples):
    """A sample is its thread, its period and its stack of names, the root first."""
    names = list(dict.fromkeys(name for *_, stack in samples for name in stack))
    addresses = {name: JIT + 0x100 * number for number, name in enumerate(names)}
    data = Recording(Event(name="cpu-clock"))
    data.comm("app")
    data.comm("worker", tid=PID + 1)
    data.mmap(JIT, 0x1000000, "//anon")
    for number, (thread, period, stack) in enumerate(samples):
        leaf, *callers = (addresses[name] + 8 for name in reversed(stack))
        data.sample(leaf, MS * (1 + number), callers=callers, tid=PID + thread, period=period)
    (folder / "tmp").mkdir(parents=True)
    lines = (
        b"%x 100 %s\n" % (at, name if isinstance(name, bytes) else name.encode()) for name, at in addresses.items()
    )
    (folder / "tmp" / f"perf-{PID}.map").write_bytes(b"".join(lines))
    return [data.write(folder), "--symfs", folder]


def profile(folder, leaf="parse", solving=50):
    stacks = [(0, ["main", "solve", "dot"])] * solving + [(0, ["main", leaf])] * 20 + [(1, ["serve", "dot"])] * 10
    return recording(folder, [(thread, MS, stack) for thread, stack in stacks])


def random_samples(seed, count=300, depth=6, functions=6):
    generator = random.Random(seed)
    names = [f"f{number}" for number in range(functions)]
    return [
        (generator.randrange(2), generator.randint(1, 10**9), generator.choices(names, k=generator.randint(1, depth)))
        for _ in range(count)
    ]


def late_sender(folder, work="work"):
    """Rank 1 waits for 8 ms, while rank 0 is at `work`."""
    archive = Archive(folder)
    archive.region(0, "MPI_Send", MPI)
    archive.region(1, "MPI_Recv", MPI)
    sender, receiver = (archive.location(rank, "master", process=rank) for rank in range(2))
    archive.group(0, COMM_LOCATIONS, [0, 1])
    archive.group(1, COMM_GROUP, [0, 1])
    archive.communicator(0, "world", 1)
    sender.call(0, 9 * MS, work).enter(9 * MS, "MPI_Send").send(9 * MS, 1, 0, size=4096).leave(10 * MS, "MPI_Send")
    receiver.call(0, MS, work).enter(MS, "MPI_Recv").receive(11 * MS, 0, 0, size=4096).leave(11 * MS, "MPI_Recv")
    return [archive.write()]


def darshan(folder, name="/scratch/out", ranks=4):
    log = Log(ranks)
    for rank in range(ranks):
        log.add("POSIX", name, rank, **transfers(5000, 200, 20.0))
        log.heatmap("POSIX", rank, 25.0, [0, 0, 0, 0], [0, 10**6, 0, rank])
    log.dxt(name, 0, [(0, 200, 1.0, 2.0), (200, 200, 3.0, 5.0)])
    folder.mkdir(exist_ok=True)
    (folder / "job.darshan").write_bytes(log.encode())
    return [folder / "job.darshan"]


def overheads(folder, sizes=(2, 4, 8)):
    return [
        litmus_overheads.write(
            folder / f"overheads_scheduler={scheduler}_n={size}.bin",
            litmus_overheads.pairs([cost * size + step for step in range(50)]),
        )
        for scheduler, cost in (("P-FP", 100), ("G-EDF", 300))
        for size in sizes
    ]


def schedule(folder):
    """The second of three jobs is 2 ms late."""
    jobs = Schedule().task(7, 4, 10).job(7, 2, 0, 10, 1, 5).job(7, 3, 10, 20, 18, 22).job(7, 4, 20, 30, 23, 27)
    return [jobs.write(folder)]


def results(folder, name="sort", factor=1.0, file="perf_data.txt"):
    """The configuration `new` takes a fifth longer."""
    lines = (
        f"{benchmark}:{config}:{factor * cost * scale * (1 + turn / 1000)!r}\n"
        for benchmark, cost in ((name, 1), ("hash", 2))
        for config, scale in (("old", 1), ("new", 1.2))
        for turn in range(10)
    )
    folder.mkdir(exist_ok=True)
    (folder / file).write_text("".join(lines))
    return [folder / file]


def many_samples(folder, seed, count=12000):
    """Two events on four threads, with recursion, a cut-off stack now and then, and times that are out of order."""
    generator = random.Random(seed)
    fields = USUAL_FIELDS | Field.IDENTIFIER
    data = Recording(Event("cpu-clock", fields, (1,), max_stack=9), Event("page-faults", fields, (2,), config=2))
    names = [f"{word}{number}" for word in ("parse", "solve", "Grid<int>::mix") for number in range(6)]
    data.comm("app")
    data.mmap(JIT, 0x1000000, "//anon")
    for number in range(count):
        depth = generator.randint(1, 9)
        stack = [generator.randrange(2 + 2 * level) for level in range(depth)]
        leaf, *callers = (JIT + 0x100 * function + generator.choice((8, 16)) for function in reversed(stack))
        data.sample(
            leaf if generator.random() < 0.99 else 0x999,
            MS + 50_000 * number + generator.randrange(120_000),
            callers=callers,
            tid=PID + generator.randrange(1 + 4 * number // count),
            period=generator.randint(1, 200_000),
            event=int(generator.random() < 0.2),
        )
    (folder / "tmp").mkdir(parents=True)
    lines = (f"{JIT + 0x100 * number:x} 100 {name}\n" for number, name in enumerate(names))
    (folder / "tmp" / f"perf-{PID}.map").write_text("".join(lines))
    return [data.write(folder), "--symfs", folder]


def many_calls(folder, seed, count=3000):
    """Three ranks with about `count` nested calls each, some of which take no time."""
    generator = random.Random(seed)
    archive = Archive(folder)
    for rank in range(3):
        location, stack, time = archive.location(rank, process=rank), [], 1000 * rank
        for _ in range(2 * count):
            time += generator.choice((0, 1000, generator.randrange(50_000)))
            if stack and (len(stack) > 3 or generator.random() < 0.5):
                location.leave(time, stack.pop())
            else:
                stack.append(generator.choice(("parse0", "parse1", "solve2")))
                location.enter(time, stack[-1])
        while stack:
            location.leave(time, stack.pop())
    return [archive.write()]


def many_waits(folder, seed, count=150):
    """Three threads that compute and wait in turns. Some waits have no stack of their own."""
    generator = random.Random(seed)
    folder.mkdir()
    scene = Scene()
    functions = scene.name(folder, "parse0", "parse1", "solve2", "solve3")
    last = 0
    for tid in (PID, WORKER, IDLER):
        time = 10
        if tid != PID:
            scene.start(tid, time)
        for _ in range(count):
            busy, idle = generator.randint(1, 4), generator.randint(1, 9)
            scene.compute(tid, generator.choice(functions), time, time + busy)
            callers = [APP + function for function in generator.choices(functions, k=2)]
            events = generator.choice([(SOME,), (SOME,), ()])
            scene.wait(tid, generator.choice(functions), time + busy, time + busy + idle, events, callers=callers)
            time += busy + idle
        last = max(last, time)
    return [scene.end(folder, last + 1), "--symfs", folder]


def crowd(folder, count=63):
    """Sources that leave another only a 64th of the page's room."""
    data = Recording(Event(name="cpu-clock"))
    data.sample(JIT, MS)
    folder.mkdir()
    first = data.write(folder)
    for number in range(1, count):
        (folder / f"{number}.data").write_bytes(first.read_bytes())
    return [folder]
