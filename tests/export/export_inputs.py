"""Recordings for the tests of exports. Names come from a JIT map, so that no compiler is needed."""

import random

from support.otf2_archive import Archive
from support.perf_data import PID, USUAL_FIELDS, Event, Field, Recording
from support.tool import CORPUS

JIT, APP = 0x10000000, 0x400000
MS = 10**6
SWITCH, SWITCH_OUT, PREEMPTED = 14, 1 << 13, 1 << 14
CLOCK = {"name": "cpu-clock"}
CYCLES = {"name": "cycles", "type": 0}
TRACEPOINT = {"name": "sched:sched_wakeup", "type": 2, "config": 300, "period": 1}
CORPUS_RECORDINGS = sorted([*CORPUS.glob("perf/*.data"), *CORPUS.glob("perf/*.data.zst")])


class Scene(Recording):
    """A process `app` that has a function for each of `names`, and a mapping of a file that does not exist."""

    def __init__(self, folder, *events, names=("main", "work", "leaf")):
        fields = USUAL_FIELDS | Field.IDENTIFIER
        super().__init__(*(Event(fields=fields, ids=(n,), **event) for n, event in enumerate(events or [CLOCK], 1)))
        self.folder, self.names = folder, list(names)
        self.comm("app")
        self.mmap(APP, 0x100000, "/absent/app")
        self.mmap(JIT, 0x100000, "//anon")
        (folder / "tmp").mkdir(parents=True)
        with (folder / "tmp" / f"perf-{PID}.map").open("wb") as symbols:
            for name in names:
                symbols.write(b"%x 100 %s\n" % (self.address(name), name if isinstance(name, bytes) else name.encode()))

    def address(self, name):
        return JIT + 0x100 * self.names.index(name)

    def hit(self, time, *stack, offset=8, **values):
        """Adds a sample. Its stack is names, the root first."""
        leaf, *callers = (self.address(name) + offset for name in reversed(stack))
        self.sample(leaf, time, callers=callers, **values)

    def switch(self, time, misc=0, **who):
        self.add_timed(SWITCH, b"", misc, time=time, **who)

    def arguments(self):
        return [self.write(self.folder), "--symfs", self.folder]


def random_scene(folder, seed, *events, count=200):
    """Returns the arguments, and each sample's event, thread name, stack and period. Times are out of order."""
    generator = random.Random(seed)
    scene = Scene(folder, *events, names=[f"f{number}" for number in range(6)])
    threads = {PID: "app", 101: "pool", 102: "pool", 103: "io"}
    for tid, name in threads.items():
        scene.comm(name, tid=tid)
    model = []
    for number in range(count):
        event, tid = generator.randrange(len(scene.events)), generator.choice(list(threads))
        stack = generator.choices(scene.names, k=generator.randint(1, 6))
        period, time = (
            generator.randint(1, 10 ** generator.randint(1, 10)),
            MS + number * 100 + generator.randrange(500),
        )
        scene.hit(time, *stack, offset=generator.randint(1, 4), event=event, tid=tid, period=period)
        model.append((scene.events[event].name, threads[tid], tuple(stack), period))
        if number % 500 == 499:
            scene.switch(time, SWITCH_OUT, tid=tid)
            scene.end_round()
    return scene.arguments(), model


def sampled_archive(folder):
    """An archive with a timer of 10 ms, and the contexts 0 for `main` and 1 for `solve` within it."""
    archive = Archive(folder)
    archive.generator(0, "timer", period=10, exponent=-3)
    archive.context(0, "main")
    archive.context(1, "solve", parent=0)
    return archive


def corpus_arguments(path):
    kallsyms = path.with_name(path.name.split(".data")[0] + ".kallsyms")
    return [path, "--symfs", CORPUS / "perf" / "symfs", *(["--kallsyms", kallsyms] if kallsyms.exists() else [])]
