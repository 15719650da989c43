"""usage: make_samples.py FOLDER

Makes up what the guides in docs/guides read, so that they need no cluster, phone or LITMUS^RT kernel. Each sample has
a fault planted for its guide to find. The files are written by the tests' own writers, and are the same every time.
"""

import datetime
import itertools
import random
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
sys.path.insert(0, str(EXAMPLES.parent / "tests"))

from parallel.parallel_job import Job  # noqa: E402
from support import litmus_overheads, torch_trace  # noqa: E402
from support.darshan_log import KIB, MIB, Log, transfers  # noqa: E402
from support.litmus_overheads import CXS, SCHED  # noqa: E402
from support.litmus_schedules import Schedule  # noqa: E402
from support.perf_data import KERNEL, KERNEL_MODE, PID, USER  # noqa: E402
from support.pprof_file import Profile  # noqa: E402
from support.simpleperf_data import READ_ONLY, SWITCH_OUT, File, Kind, Simpleperf, clock, sched_switch  # noqa: E402

US, MS = 10**3, 10**6

SUITE = """\
benchmarks:
  - name: orbits
    command: ./orbits
    gate: cpu
"""

MAPPING = """\
org.example.app.MainActivity -> a.a:
    void onCreate(android.os.Bundle) -> a
org.example.app.Thumbnails -> a.b:
    void decodeAll() -> a
org.example.app.Settings -> a.c:
    void save() -> a
"""


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def branches(folder: Path) -> None:
    """Two checkouts of one program. That of the pull request takes the stars' energy at every step."""
    source = (EXAMPLES / "orbits.c").read_text(encoding="utf-8")
    for name, period in (("main", 20), ("pr", 1)):
        put(folder / name / "orbits.c", source.replace("step % 2 ", f"step % {period} "))
        put(folder / name / "suite.yaml", SUITE)


def nightly_results(folder: Path) -> None:
    """Two weeks of a CSV a night. From the ninth on, `parse` takes an eighth longer."""
    rng = random.Random(1)
    for night in range(14):
        means = {"parse": 135 if night >= 8 else 120, "render": 48}
        rows = [f"{name},{mean * rng.uniform(0.99, 1.01):.2f}\n" for name, mean in means.items() for _ in range(10)]
        day = datetime.date(2025, 3, 1 + night)
        put(folder / f"{day}.csv", "benchmark,time (ms)\n" + "".join(rows))


def app_start(folder: Path, number: int) -> None:
    """A shrunk app whose main thread decodes pictures, and then waits for the disk."""
    app = Simpleperf(clock(), sched_switch(), trace_offcpu="true", app_package_name="org.example.app")
    app.comm("org.example.app")
    app.load("/system/framework/framework.jar", ["android.app.ActivityThread.main"], Kind.DEX, READ_ONLY)
    app.load("/data/app/base.vdex", ["a.a.a", "a.b.a", "a.c.a"], Kind.DEX, READ_ONLY)
    app.load("/system/lib64/libjpeg.so", ["jpeg_read_scanlines", "jpeg_idct_islow"])
    app.load("/system/lib64/libc.so", ["fsync"])
    scheduler = 0xFFFFFF8000000000
    app.files.append(File("[kernel.kallsyms]", Kind.KERNEL, [(scheduler, 8, "__schedule")]))

    create = ["android.app.ActivityThread.main", "a.a.a"]
    scan = [*create, "a.b.a", "jpeg_read_scanlines"]
    stacks = [create] * 40 + [scan] * 90 + [[*scan, "jpeg_idct_islow"]] * (170 + 5 * number)
    random.Random(number).shuffle(stacks)
    for tick, stack in enumerate(stacks, 1):
        app.hit(tick * MS, *stack, period=MS)

    left = (len(stacks) + 1) * MS
    saving = [app.addresses[name] for name in reversed([*create, "a.c.a", "fsync"])]
    app.sample(scheduler, left, event=1, period=1, mode=KERNEL_MODE, chain=[KERNEL, scheduler, USER, *saving])
    app.switch(left + 1, SWITCH_OUT, PID)
    app.switch(left + 450 * MS)
    app.hit(left + 451 * MS, *create, period=MS)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"perf-{number}.data").write_bytes(app.as_file())


def solver_trace(folder: Path, refining_ms: list[int]) -> None:
    """Fifty steps, each of which ends in MPI_Allreduce. Every rank computes for 10 ms, and refines for its own time."""
    job, step = Job(folder, len(refining_ms)), (10 + max(refining_ms)) * MS + 200 * US
    for rank, track in enumerate(job.tracks):
        track.enter(0, "main")
        for start in range(0, 50 * step, step):
            refined = start + (10 + refining_ms[rank]) * MS
            track.enter(start, "time_step").call(start, start + 10 * MS, "compute_fluxes")
            track.call(start + 10 * MS, refined, "refine_mesh")
            job.collective("MPI_Allreduce", rank, refined, start + step)
            track.leave(start + step, "time_step")
        track.leave(50 * step, "main")
    job.write()


def io_logs(folder: Path) -> None:
    """A dozen jobs of three users. Those of user 1042 write their checkpoints 4 KiB at a time."""
    folder.mkdir(parents=True, exist_ok=True)
    kinds = [
        (1042, "climate", 4 * KIB, 65_536, 240),
        (1007, "lattice", 16 * MIB, 512, 20),
        (1311, "align", 4 * MIB, 64, 2),
    ]
    for number in range(12):
        uid, program, size, count, seconds = kinds[number % 3]
        log = Log(16)
        log.uid, log.jobid, log.exe, log.seconds = uid, 5000 + number, f"/opt/bin/{program}".encode(), 600
        for rank in range(log.nprocs):
            name = f"/scratch/{program}/{log.jobid}/checkpoint.{rank}"
            log.add("POSIX", name, rank, **transfers(count, size, seconds + number + rank / 16))
        log.write(folder / f"{program}_{log.jobid}.darshan")


def schedule(tasks: int, hog: bool) -> Schedule:
    """Four tasks to a CPU, whose jobs take 2 ms in every 10. A hog overruns once, and makes the next task late."""
    result = Schedule()
    for task in range(tasks):
        result.task(1000 + task, 2, 10, b"rtspin", task // 4)
    for cpu in range(tasks // 4):
        time = 0.0
        for job in range(2, 102):
            time = max(time, job * 10)
            for task in range(4 * cpu, 4 * cpu + 4):
                cost = 5 if hog and (task, job) == (2, 50) else 1.9
                result.job(1000 + task, job, job * 10, job * 10 + 10, time + 0.01, time + 0.01 + cost, cpu)
                time += 0.01 + cost
    return result


def overheads(path: Path, rng: random.Random, count: int, least_cycles: dict[int, int]) -> None:
    """So many samples of each event, with a long tail."""
    records: list[litmus_overheads.Record] = []
    for event, least in least_cycles.items():
        cycles = [round(least / (1 - rng.random()) ** 0.15) for _ in range(count)]
        records += litmus_overheads.pairs(cycles, event, time=event * 10**9)
    litmus_overheads.write(path, records)


def experiments(folder: Path) -> None:
    """Two schedulers, two sizes and two trials. GSN-EDF's decisions cost much more with every task."""
    rng, cycles_per_task = random.Random(2), {"GSN-EDF": 450, "P-FP": 30}
    for scheduler, tasks, trial in itertools.product(cycles_per_task, (8, 16), (0, 1)):
        run = folder / f"sched={scheduler}_tasks={tasks}_trial={trial}"
        put(run / "params.py", repr({"scheduler": scheduler, "tasks": tasks, "trial": trial, "clock-frequency": 2400}))
        overheads(run / "ft.bin", rng, 200 * tasks, {SCHED: 2400 + cycles_per_task[scheduler] * tasks, CXS: 2000})
        schedule(tasks, hog=(scheduler, tasks, trial) == ("P-FP", 16, 1)).write(run)


def services(folder: Path) -> None:
    """A program for each language, and profiles of two releases of a service. The second checks more for fraud."""
    for source in (EXAMPLES / "languages").glob("[sS]hop.*"):
        put(folder / source.name, source.read_text(encoding="utf-8"))
    chance = random.Random(1)
    for release, seconds, fraud in ("v1", 30, 6), ("v2", 60, 15):
        for pod in range(1, 21):
            rates = {"priceCart": 24, "renderPage": 12, "checkFraud": fraud}
            if release == "v2" and pod in (7, 16):
                rates["retryUpload;compress/flate.(*compressor).deflate"] = 14
            counts = {
                f"main.serve;main.{name}": round(n * seconds * (0.95 + chance.random() / 10))
                for name, n in rates.items()
            }
            Profile(seconds=seconds).map("/srv/shop").ticks(counts).write(folder / release / f"pod-{pod:02}.pb.gz")


def torch_traces(folder: Path) -> None:
    """Training that waits for its DataLoader, the same with a quick one, and a job whose rank 2 has more to look up."""
    torch_trace.training(loading=18_000).write(folder / "slow.pt.trace.json")
    torch_trace.training(steps=6, loading=400).write(folder / "fixed.pt.trace.json")

    def look_up(process: torch_trace.Process, step: int) -> None:
        process.operator("aten::embedding_bag", "embedding_bag_kernel", 24_000 if process.rank == 2 else 10_000)

    torch_trace.write_job(torch_trace.job(4, look_up, reduce=3000, beside=2500), folder / "job")


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    branches(folder)
    nightly_results(folder / "nightly")
    for number in range(3):
        app_start(folder / "runs", number)
    put(folder / "mapping.txt", MAPPING)
    solver_trace(folder / "scorep-run", [2, 2, 2, 2, 2, 10, 2, 2])
    solver_trace(folder / "scorep-balanced", [3] * 8)
    io_logs(folder / "logs")
    torch_traces(folder / "torch")
    experiments(folder / "run-data")
    services(folder / "services")


if __name__ == "__main__":
    main()
