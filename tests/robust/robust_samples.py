"""Small inputs that each use much of a format: the fuzzer's seeds, and what the tests damage and make fail.

A sample is a dictionary of files. Run as a program with tests/ on PYTHONPATH, this writes the seeds into FOLDER/TARGET.
"""

import functools
import gzip
import io
import itertools
import json
import re
import shutil
import struct
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from names.names_programs import build_app
from parallel.parallel_job import WORLD, Job
from support import (
    breakpad,
    cube_file,
    elf,
    jfr_file,
    json_profiles,
    litmus_overheads,
    litmus_schedules,
    otf2_archive,
    simpleperf_data,
    torch_trace,
)
from support.darshan_log import MIB, Log, transfers
from support.json_profiles import v8_node, v8_profile
from support.perf_data import (
    BRANCH_CALL_STACK,
    KERNEL,
    KERNEL_MODE,
    PID,
    USER,
    USER_DEFERRED,
    USUAL_FIELDS,
    Event,
    Feature,
    Field,
    Read,
    Record,
    Recording,
    zstd_stored,
)
from support.pprof_file import HEAP, Profile
from support.simpleperf_data import JIT, READ_ONLY, SWITCH, SWITCH_OUT, File, Kind, Simpleperf
from support.tool import ROOT, needs
from unwind import unwind_rig as rig

needs_compilers = needs("clang", "gcc", "dwz", "llvm-dwp", "ld.lld", "readelf", "nm", "objcopy", "objdump")

MS = 10**6
APP, CODE, TEXT = 0x400000, 0x10000000, 0xFFFFFFFF81000000
KALLSYMS = f"""{TEXT:x} T _text
{TEXT:x} T _stext
{TEXT + 0x100:x} t schedule
{TEXT + 0x200:x} D data
{TEXT + 0x300:x} T _etext
ffffffffc0000000 t probe\t[driver]
"""
MAPPING = """# compiler: R8
com.example.Main -> a.b:
    int field -> f
    1:4:void run(int):10:13 -> c
    5:5:void com.example.Other.inlined():7 -> d
    void made() -> c
    # {"id":"com.android.tools.r8.synthesized"}
com.example.Other -> a.c:
"""
PARAMS = r"""# An experiment
{'scheduler': u'GSN-EDF', "tasks": 4, 'clock-frequency': 2.4e3, 'trial': -0x10, 'big': 10L, 'cpus': 2,
 'tracers': ['sched', ("overhead", None, True)], 'nested': {1: 'a\n\x41\u00e9' r'\d'},}
"""
SYM = """INFO CODE_ID B060AD20
FILE 3 src/two words.cpp
FILE 90 inner.h
INLINE_ORIGIN 7 leaf(int, char)
INLINE_ORIGIN 41 Inner::get() const
PUBLIC 800 0 early
FUNC 1000 20 0 first(int, char const*)
1000 20 10 3
FUNC m 1020 40 0 second()
INLINE 0 21 3 41 1028 8 1040 10
INLINE 1 5 90 7 1044 4
1020 8 20 3
1028 8 4 90
1044 4 77 90
PUBLIC m 2000 0 late
STACK CFI INIT 1000 20 .cfa: sp 0 + .ra: x30
"""
SYM_ADDRESSES = [0x7FF, 0x900, 0x101F, 0x1020, 0x102F, 0x1044, 0x1060, 0x2001]


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def encoded(text):
    return text if isinstance(text, bytes) else text.encode()


def busy_recording(*events, **options):
    """Two processes, the kernel, switches and losses."""
    recording = Recording(*events, **options)
    recording.features |= {
        Feature.COMMAND: recording.pack("I", 2) + recording.string("perf") + recording.string("record"),
        Feature.CLOCK_DATA: recording.pack("IIQQ", 1, 1, 1_700_000_000 * 10**9, 5),
    }
    recording.comm("app", is_exec=True)
    recording.mmap(TEXT, 0x1000, "[kernel.kallsyms]_text", TEXT, pid=-1, old=True, mode=KERNEL_MODE)
    recording.mmap(0xFFFFFFFFC0000000, 0x1000, "[driver]", pid=-1, old=True, mode=KERNEL_MODE)
    recording.mmap(APP, 0x2000, "/absent/libdemo.so", build_id=breakpad.BUILD_ID)
    recording.mmap(CODE, 0x1000, "//anon", time=1)
    recording.build_id("/absent/other", bytes(range(20)))
    recording.fork(PID + 1, time=2)
    for i in range(4):
        values = {"event": i % len(recording.events), "readings": ((1, 50 * i), (2, 70 * i)), "raw": b"raw"}
        values |= {"pid": PID + i % 2, "branches": ((APP + 0x10, APP + 0x1000),)}
        recording.sample(APP + 0x1010 + 8 * i, MS * (i + 1), callers=(CODE + 8, APP + 0x900), **values)
    recording.end_round()
    chain = [KERNEL, 0xFFFFFFFFC0000008, TEXT + 0x108, USER_DEFERRED, 7]
    recording.sample(TEXT + 0x108, 5 * MS, mode=KERNEL_MODE, chain=chain, readings=((1, 400), (2, 400)))
    recording.deferred_chain(7, [APP + 0x1010], time=5 * MS + 1)
    recording.add_timed(SWITCH, b"", SWITCH_OUT, time=6 * MS)
    recording.add_timed(SWITCH, b"", time=9 * MS)
    recording.add_timed(Record.THROTTLE, recording.words(9 * MS, 1, 1), time=9 * MS)
    recording.lost(3, time=9 * MS)
    recording.lost_samples(2, time=9 * MS)
    recording.exit(PID + 1, time=10 * MS)
    return recording


def perf(folder):
    yield "file", {"perf.data": busy_recording().as_file(), "kallsyms": KALLSYMS}
    yield "killed", {"perf.data": busy_recording(order=">", attr_size=96).as_file(killed=True)}
    two = [Event(name, USUAL_FIELDS | Field.IDENTIFIER, (n,), config=n) for n, name in enumerate(["a", "b"], 1)]
    recording = busy_recording(*two)
    recording.add(Record.EVENT_UPDATE, recording.words(2, 1) + b"renamed\0")
    recording.add(Record.TRACING_DATA, recording.words(8), payload=bytes(8))
    recording.add(Record.AUXTRACE, recording.words(8, 0, 0, 0, 0), payload=bytes(8))
    yield "pipe", {"perf.data": recording.as_pipe()}
    wide = {"read_format": Read.GROUP | Read.ID | Read.TIME_ENABLED, "branch_options": BRANCH_CALL_STACK}
    group = [Event(name, sum(Field) - Field.WEIGHT_STRUCT, (n,), **wide) for n, name in enumerate(["a", "b"], 1)]
    yield "wide", {"perf.data": busy_recording(*group).as_file()}
    for kind in Record.COMPRESSED, Record.COMPRESSED2:
        recording = busy_recording()
        recording.compress(kind, 500)
        yield kind.name.lower(), {"perf.data": recording.as_file()}
    recording = busy_recording()
    records = recording.take_records()
    recording.write_folder(folder, [records[::2], records[1::2]])
    yield "threads", files_in(folder)
    for machine in rig.X86_64, rig.ARM64:
        built = rig.library(folder / "lib.so", machine, {"leaf": rig.plain(machine, 2)}, *SMALL_LIBRARY)
        built.path = "/lib.so"
        recording = rig.StackRecording(machine, built, size=64)
        recording.snapshot(rig.inside(built, "leaf"), [rig.JUNK, *rig.from_main(built)])
        yield machine.arch, {"perf.data": recording.as_file(), "lib.so": (folder / "lib.so").read_bytes()}
    for protobuf in False, True:
        yield f"simpleperf-{1 + protobuf}", {"perf.data": simpleperf(protobuf), "mapping.txt": MAPPING}


def simpleperf(protobuf):
    events = simpleperf_data.clock(), simpleperf_data.sched_switch()
    recording = Simpleperf(*events, protobuf=protobuf, trace_offcpu="true", app_package_name="a.b", clockid="monotonic")
    recording.add_sized(simpleperf_data.KERNEL_SYMBOLS, KALLSYMS.encode())
    recording.add(simpleperf_data.SPLIT, recording.record(simpleperf_data.EVENT_IDS, recording.words(1, 0, 9)))
    recording.add(simpleperf_data.SPLIT_END)
    recording.load("/data/app/base.vdex", ["a.b.c"], Kind.DEX, READ_ONLY)
    recording.load("/apex/libart.so", ["art_quick_invoke_stub", "_ZN3art7ExecuteEv"])
    recording.load("/data/perf.data_jit_app_cache:0-99", ["void a.b.d(int)"], protection=JIT)
    recording.load("/data/app/base.apk!/lib/arm64/libx.so", ["sleep"])
    recording.files.append(File("[kernel.kallsyms]", Kind.KERNEL, [(TEXT, 8, "__schedule")]))
    recording.hit(MS, "a.b.c", "art_quick_invoke_stub", "_ZN3art7ExecuteEv", "void a.b.d(int)", period=MS)
    asleep = [KERNEL, TEXT, USER, recording.addresses["sleep"]]
    recording.sample(TEXT, 2 * MS, event=1, period=1, mode=KERNEL_MODE, chain=asleep)
    recording.switch(2 * MS + 1, SWITCH_OUT)
    recording.switch(20 * MS)
    recording.hit(21 * MS, "a.b.c", "sleep", period=MS)
    return recording.as_file()


def jit(folder):
    recording = Recording()
    recording.mmap(CODE, 0x1000, "//anon")
    recording.mmap(APP, 0x1000, f"/absent/jit-{PID}.dump")
    recording.sample(CODE + 8, 50, callers=(CODE + 0x28, CODE + 0x48))
    perf_map = f"{CODE:x} 30 void A.b(int,  long)\r\n0x{CODE + 0x20:X} 0x10 py::café\n"
    yield "map", {f"perf-{PID}.map": perf_map, "perf.data": recording.as_pipe()}
    load = struct.pack("<IIQII", 0, 61, 10, PID, PID) + words(CODE, CODE, 0x10, 1) + b"name\0"
    move = struct.pack("<IIQII", 1, 64, 20, PID, PID) + words(CODE + 0x40, CODE, CODE + 0x40, 0x10, 1)
    dump = struct.pack("<6IQQ", 0x4A695444, 1, 40, 62, 0, PID, 0, 0) + load + move
    yield "dump", {f"jit-{PID}.dump": dump, "perf.data": recording.as_pipe()}


def mpi_job(folder, **options):
    job = Job(folder, 2, **options)
    for track in job.tracks:
        track.enter(1, "main")
    job.send(0, 30, 40, 1)
    job.receive(1, 10, 42, 0)
    for rank in range(2):
        job.irecv(rank, 50, 1)
        job.isend(rank, 55 + 20 * rank, 2, 1 - rank, 3)
        job.wait(rank, 80, 90, 2, (1, 1 - rank, WORLD, 3), call="MPI_Waitall")
        job.collective("MPI_Allreduce", rank, 100 + 30 * rank, 140)
        job.collective("MPI_Bcast", rank, 170 - 20 * rank, 180, root=0)
        job.tracks[rank].leave(200, "main")
    job.tracks[1].clock_offset(0, 2).clock_offset(300, 5).map("Comm", [0])
    job.write()
    return files_in(folder)


def otf2(folder):
    yield "mpi", mpi_job(folder / "mpi")
    yield "chunks", mpi_job(folder / "chunks", big_endian=True, chunk=128, resolution=2_400_000_000)

    archive = otf2_archive.Archive(folder / "mixed")
    archive.generator(0, "timer", period=10, exponent=-3)
    archive.context(0, "main")
    archive.context(1, "solve", parent=0)
    archive.attribute(0, "note", otf2_archive.UINT64)
    archive.metric_member(0, "cycles", otf2_archive.UINT64)
    archive.metric_member(1, "power", otf2_archive.DOUBLE, mode=1)
    archive.metric_class(0, 0, 1)
    archive.io_paradigm(0, "POSIX")
    archive.io_file(0, "/data")
    archive.io_handle(0, "data", 0)
    tracks = [archive.location(number) for number in range(2)]
    archive.group(0, otf2_archive.COMM_LOCATIONS, [0, 1], paradigm=otf2_archive.OPENMP)
    archive.group(1, otf2_archive.COMM_GROUP, [0, 1], paradigm=otf2_archive.OPENMP)
    archive.communicator(0, "team", 1)
    for track in tracks:
        track.metric(1, 0, (otf2_archive.UINT64, 5), (otf2_archive.DOUBLE, 1.5))
        track.enter(1, "main", attributes=[(0, otf2_archive.UINT64, 7)]).begin_team(2, 0).sample(10, 1, 0)
        track.switch(20, 1).enter(21, "task").switch(30, 0).switch(40, 1).leave(41, "task").switch(42, 0)
        track.begin_io(50, 0, 1, 4096).complete_io(60, 0, 4096).end_team(70, 0)
        track.metric(80, 0, (otf2_archive.UINT64, 50), (otf2_archive.DOUBLE, 2.5)).leave(80, "main")
    tracks[1].map("Region", {0: 0, 1: 1})
    archive.write()
    yield "mixed", files_in(folder / "mixed")

    # Ones are a 1 in any field but text, and what is left over stands for fields that are yet to be invented.
    archive = otf2_archive.Archive(folder / "catalogue")
    track = archive.location()
    archive.context(0, "main")
    for kind in sorted({*range(6, 44)} - {9, 10, 14}):
        archive.define(kind, "s", b"\1" * 20)
    for kind in range(10, 90):
        track.event(kind, kind, *(("i", 1) if kind in otf2_archive.EVENTS_WITHOUT_LENGTH else ("s", b"\1" * 12)))
    archive.write()
    yield "catalogue", files_in(folder / "catalogue")


def cube(folder):
    step = cube_file.Call("step", [1, 2, 0, 0.5], [cube_file.Call("MPI_Barrier", 0.25)], visits=10**7)
    roots = [cube_file.Call("main", 1, [step, cube_file.Call("!$omp implicit barrier", 0.5)])]
    more = [("max_time", "MAXDOUBLE", 1.5)]
    yield "plain", {"profile.cubex": cube_file.pack(cube_file.members(roots, 2, 2, more=more))}
    yield "packed", {"profile.cubex": cube_file.pack(cube_file.members(roots, 4, order=">", packed=True, dense=True))}


def folded(folder):
    stacks = "# by hand\napp;main;read_[k] 30\napp;main;run_[j];step_[i] 7\r\napp;work (src/job.py:12) 5000000000\n 2\n"
    yield "marks", {"stacks.txt": stacks}
    yield "fractions", {"a.folded": "main;solve 0.25\nmain 1e+03\n".encode("utf-16"), "b.folded": stacks}


def jfr(folder):
    trace = jfr_file.stack(("app/Shop$$Lambda$1+0x01", "run", -1), ("libc.so.6", "write", 0, "()L;"), truncated=True)
    main = jfr_file.thread("größe", 11, 1)
    of_sample = {"sampledThread": main, "eventThread": main, "stackTrace": trace, "state": {"name": "STATE_SLEEPING"}}
    jdk = jfr_file.Chunk(1).setting("ExecutionSample", "period", "10 ms").add("ExecutionSample", **of_sample)
    jdk.add("JVMInformation", jvmVersion="VM (21)", javaArguments="shop.jar", pid=9).add("DataLoss", amount=1)
    jdk.add("ObjectAllocationSample", objectClass=jfr_file.class_named("[B"), weight=64, **of_sample)
    jdk.add("ThreadPark", startTime=MS, duration=MS, **of_sample)
    other = jfr_file.Chunk(async_profiler=True).setting("ActiveRecording", "event", "wall")
    other.add("ExecutionSample", **of_sample).add("WallClockSample", samples=9, timeSpan=80 * MS, **of_sample)
    yield "both", {"a.jfr": jdk.bytes() + other.bytes()}


def cpuprofile(folder):
    nodes = [
        v8_node(1, "(root)", [2, 3]),
        v8_node(2, "", positionTicks=[{"line": 4, "ticks": 2}]),
        v8_node(3, "(idle)"),
    ]
    nodes.append(v8_node(4, "read", url="/node_modules/a%20b/index.js", parent=2))
    yield "cpu", {"a.cpuprofile": json.dumps(v8_profile(nodes, [2, 4, 3, 2], [100, 900, -50, 2000]))}
    yield (
        "heap",
        {"a.heapprofile": json.dumps({"head": v8_node(1, "main", [v8_node(2, "keep", selfSize=64)], selfSize=0)})},
    )


def speedscope(folder):
    frames, steps = ["main", {"name": "work", "file": "src/job.py", "line": 12}], "O0@0 O1@1.5 C1@4 C0@9"
    profiles = json_profiles.sampled([[0, 1], []], [0.01, 2]), json_profiles.evented(steps)
    document = json_profiles.speedscope(frames, *profiles, json_profiles.evented(steps, "bytes"))
    yield "mixed", {"a.json": json.dumps(document)}


def pprof(folder):
    cpu = Profile(seconds=30).map("/srv/app", 0x1000, 0x9000, 0, "abcd").ticks({"main.a+main.b|b.go;0x1200": 3})
    cpu.add("main.a+main.b|b.go;_Z1fv", 2, 7, labels=[("thread", "worker"), ("bytes", 16)])
    yield "cpu", {"cpu.pprof": cpu.as_bytes()}
    heaps = [Profile(HEAP, seed=n).add("main.a;bytes.grow", 1, 2, 3, 400 + n) for n in range(5)]
    heaps[2].add("main.leak", 1, 1, 1, 9000)
    yield "heaps", {f"{n}.pprof": heap.as_bytes() for n, heap in enumerate(heaps)}


def chrome(folder):
    ranks = torch_trace.job(2, lambda rank, step: rank.operator("aten::mm", "gemm", 900 + rank.rank * 2000), steps=1)
    yield "ranks", {f"{rank.rank}.json": rank.text() for rank in ranks}
    phases = [("B", 1), ("b", 2), ("s", 3), ("C", 4), ("i", 4), ("X", 5), ("f", 6), ("e", 7), ("E", 8), ("M", 0)]
    common = '"name":"thread_name","pid":1,"tid":"a","id":7,"dur":9.5e0,"args":{"name":"\\u00e9","n":[1,{}],"v":2}'
    yield "lines", {"a.pfw": "".join(f'{{"ph":"{phase}","ts":{time},{common}}}\n' for phase, time in phases)}
    slices = [("Source", 1, 1), ("ExecuteCompiler", 0, 1), ("Total ExecuteCompiler", 0, 2)]
    events = [{"ph": "X", "name": n, "ts": t, "dur": 9 - t, "tid": i, "args": {"detail": "a.h"}} for n, t, i in slices]
    yield "clang", {"a.json": json.dumps({"traceEvents": events, "beginningOfTime": 1})}


def busy_log(**options):
    log = Log(2, **options)
    for rank in range(2):
        log.add("POSIX", "/scratch/a", rank, **transfers(2000, 100 + rank * MIB, 5 + rank * 30)).end_stream("POSIX")
        log.dxt("/scratch/a", rank, [(0, 100, 1.0, 2.0)], [(100, 50, 3.0, 3.5)])
        log.heatmap("POSIX", rank, 0.5, [0, 50], [100, 0])
    log.add("MPI-IO", "/scratch/a", -1, INDEP_OPENS=2, INDEP_WRITES=4000, BYTES_WRITTEN=MIB, F_WRITE_TIME=4.0)
    log.add("STDIO", "<STDOUT>", WRITES=7, BYTES_WRITTEN=70)
    log.lustre("/scratch/a", (MIB, 0, MIB, [4]), (MIB, MIB, -1, [5, 6]))
    log.partial = {"STDIO"}
    return log


# The version of a module, and its numbers of integers and floats.
OLD_MODULES = {"POSIX": (1, 68, 15), "MPI-IO": (1, 51, 15), "STDIO": (1, 13, 15), "H5F": (1, 1, 2), "BG/Q": (1, 12, 1)}
NEW_MODULES = {"H5F": (3, 3, 5), "H5D": (2, 95, 17), "PNETCDF_FILE": (3, 9, 8), "PNETCDF_VAR": (1, 121, 17)}


def darshan(folder):
    """Most are stored without compression, as the format allows, so that mutations reach the modules' decoders."""
    for compression in "none", "zlib", "bzip2":
        yield compression, {"a.darshan": busy_log(compression=compression).encode()}
    small = Log(1, version="3.21", order=">", compression="none").dxt("/a", 0, [(0, 9, 1.0, 2.0)], module="DXT_MPIIO")
    small.add("STDIO", "/a", WRITES=1, BYTES_WRITTEN=9)
    yield "two", {"a.darshan": small.encode(), "b.darshan": small.encode()}
    for version, modules in ("3.00", OLD_MODULES), ("3.41", NEW_MODULES):
        log = Log(version=version, compression="none").dxt("/a", 0, [(0, 9, 1.0, 2.0)])
        for module, (log.versions[module], integers, floats) in modules.items():
            log.raw(module, "/a", 0, [*[0] * 7, *range(integers), *[0.5] * floats][:integers] + [0.5] * floats)
        log.raw("LUSTRE", "/a", -1, [248, 1, 0, MIB, 2, 8, 9]).versions["LUSTRE"] = 1
        yield version, {"a.darshan": log.encode()}
    log, uuids = Log(compression="none").dxt("/f", 0, [(0, 9, 1.0, 2.0)]), bytes(range(32))
    log.raw("DFS", "/f", 0, [*range(52), *[0.5] * 15, uuids]).raw("DAOS", 9, 0, [*range(64), *[0.5] * 15, uuids, 3, 4])
    log.raw("MDHIM", "m", 0, [1, 2, 3, 4, 3, *[0.5] * 4, 7, 8, 9])
    log.raw("APXC", "h", 0, [int.from_bytes(b"AUTOPERF", "big"), 3, 2, 1, 4, 2, 99]).raw("APXC", "r", 0, range(396))
    log.raw("APMPI", "i", 0, [int.from_bytes(b"APMPI", "big"), 1, 0.5, 0.25])
    log.raw("APMPI", "s", 0, [*range(396), *[1.5] * 240, b"node7".ljust(128, b"\0")])
    yield "rare", {"a.darshan": log.encode()}


def overheads(folder):
    ft = litmus_overheads
    for seed, layout in enumerate(["new", "old", "big"]):
        yield layout, {"ft.bin": ft.encode(ft.random_trace(seed, 100, cpus=2), layout)}
    pairs = [ft.encode(ft.numbered(ft.pairs([100, 300, 200] * 3, cpu=cpu))) for cpu in range(2)]
    yield "cpus", {f"overheads_cpu={cpu}.bin": data for cpu, data in enumerate(pairs)}


def schedules(folder):
    st = litmus_schedules
    for order, name in ("<", "little"), (">", "big"):
        schedule = st.random_schedule(1, tasks=2, jobs=4).add(st.SYS_RELEASE, 0, 0, 1, st.ORIGIN + 20 * MS)
        schedule.task(7, 2, 10).release(7, 2, 20, 30).add(st.BLOCK, 7, 2, 21).add(st.RESUME, 7, 2, 22)
        schedule.run(7, 2, 23, 35, completes=True).write(folder / name, order=order)
        yield name, files_in(folder / name)


def experiments(folder):
    for tasks in 4, 8:
        run = folder / f"run{tasks}"
        litmus_overheads.write(run / "ft.bin", litmus_overheads.pairs([100 * tasks, 300, 200]))
        litmus_schedules.Schedule().task(7, 2, 10).job(7, 2, 20, 30, 21, 23 + tasks).write(run)
        (run / "params.py").write_text(repr({"scheduler": "P-FP", "tasks": tasks, "clock-frequency": 2400.0}))
    yield "two", files_in(folder)


def results(folder):
    yield "own", {"results.jsonl": (ROOT / "tests/results/version-1.jsonl").read_bytes()}
    runs = [{"command": name, "mean": 2, "times": [1.5, 2, 2.5, 9], "exit_codes": [0, 0, 0, 3]} for name in "ab"]
    yield "hyperfine", {"a.json": json.dumps({"results": runs}) + "\n"}
    stats = [{"data": [1, 2, 3]}, {"mean": 6, "median": 5, "rounds": 70}]
    tests = [{"name": "t", "fullname": f"{i}.py::t\u00e9", "stats": one} for i, one in enumerate(stats)]
    pytest = {"machine_info": {"python_version": "3"}, "datetime": "2024-05-31T14:00:00", "benchmarks": tests}
    yield "pytest", {"a.json": json.dumps(pytest) + "\n"}
    run = {"run_name": "A", "run_type": "iteration", "real_time": 2, "cpu_time": 1, "time_unit": "us", "hits": 3}
    others = [run | {"run_type": "aggregate", "aggregate_name": "mean"}, run | {"error_occurred": True}]
    google = {"context": {"date": "2024-05-31T14:00:00+02:00", "num_cpus": 2}, "benchmarks": [run, run, *others]}
    yield "google", {"a.json": json.dumps(google, indent=1) + "\n"}
    go = "goos: linux\npkg: a\nUnit MB/s better=higher\nBenchmarkAdd-4 \t 100 \t %s ns/op \t 80 MB/s\nPASS\n"
    yield "go", {"a.txt": go % 12.5 + go % 13.5 + "--- FAIL: BenchmarkBroken\n"}
    loud = "n=1BenchmarkPut-4 \topened: 1\nn=2     100\t 7.5 ns/op\nBenchmarkDie-4 \tpanic: no\nFAIL\ta\t1s\n"
    yield "go_loud", {"a.txt": "=== RUN   TestAdd\n" * 250 + go % 12.5 + loud}
    pieces = ["goarch: arm\n", "BenchmarkAdd\n", "BenchmarkAdd-4 \t", "     100\t 7.5 ns/op\n", "FAIL\ta\t1s\n"]
    events = [{"Action": "output", "Package": package, "Output": piece} for piece in pieces for package in "ab"]
    yield "go_json", {"a.json": "".join(json.dumps(event) + "\n" for event in events)}
    twins = json.dumps(google | {"benchmarks": [run | {"family_index": index} for index in (1, 0)]})
    yield "google_appended", {"a.json": f"loading {{1}}\n{twins}\nagain\n{twins}\n"}
    clocks = {"time_wall_clock": {"value": 1.5, "unit": "second"}, "instructions": {"value": 9}}
    result = {"command": "a", "name": "b", "parameters": {"n": {"value": "1"}}}
    result["measurements"] = [clocks | {"exit_code": code} for code in (0, 0, None)]
    second = {"schema_version": 2, "metadata": {"hyperfine_version": "2.0.0"}, "primary_metric": "time_wall_clock"}
    yield "hyperfine_2", {"a.json": json.dumps(second | {"results": [result, result]}) + "\n"}
    yield "lookalikes", {"a.txt": go % 12.5, "b.json": '[{"mean": 1, "benchmark": "a"}]', "c.csv": "a,b\n"}
    yield "history", {f"2024-05-{10 + day}.txt": go % (9 + day // 3 * 9) + go % (8 + day // 3 * 9) for day in range(6)}
    yield "csv", {"a.csv": 'benchmark,config,round,value,unit\ns,"a,b",1,1.5,ms\ns,c,1,2500,us\ns,c,2,2.25,ms\n'}
    yield "wide", {"a.csv": "round;old (ms);new (ms)\r\n1;10,5;12\r\n2;20;15\r\n3;30;14\r\n".encode("utf-16")}
    yield "txt", {"perf_data.txt": "".join(f"a:{name}:{i + len(name)}.25\n" for i in range(7) for name in ("x", "jit"))}


def jmh(folder):
    entry = {"jmhVersion": "1.37", "benchmark": "a.B.c", "mode": "thrpt", "threads": 2, "params": {"n": "1", "a": "x"}}
    score = {"score": 2, "scoreUnit": "ops/s", "rawData": [[1, 2], [3, 4]]}
    calls = {"score": 2, "scoreUnit": "us/op", "rawDataHistogram": [[[[1, 9], [5, 1]], [[2, 3]]]]}
    entries = [entry | {"primaryMetric": score, "secondaryMetrics": {"gc.time": score | {"scoreUnit": "ms"}}}]
    yield "json", {"a.json": json.dumps([*entries, entry | {"mode": "sample", "primaryMetric": calls}]) + "\n"}
    yield "csv", {"a.csv": 'Benchmark,Mode,Threads,Samples,Score,Unit,Param: n\na.B.c,avgt,1,5,"0,25",ms/op,1\n'}


def criterion(folder):
    files = {}
    for name, sample in ("a", {"iters": [1, 2], "times": [5, 9]}), ("b", [[1, 2], [3, 7]]):
        files[f"{name}/new/benchmark.json"] = json.dumps({"group_id": name, "full_id": name, "directory_name": name})
        files[f"{name}/new/sample.json"] = json.dumps(sample)
    yield "folder", files


def benchmarkdotnet(folder):
    result = {"IterationMode": "Workload", "IterationStage": "Result", "Operations": 2, "Nanoseconds": 9}
    entry = {"DisplayInfo": "T.M: Job-QWERTY(A=1) [N=1]", "MethodTitle": "M", "Parameters": "N=1", "FullName": "T.M"}
    entry |= {"Statistics": {"OriginalValues": [4, 5], "N": 2}, "Memory": {"BytesAllocatedPerOperation": 8}}
    launched = entry | {"Measurements": [result | {"LaunchIndex": index} for index in (1, 2)]}
    entries = [entry, launched, {"Type": "T", "Method": "Old", "Statistics": None}]
    yield "json", {"a.json": json.dumps({"Title": "T", "HostEnvironmentInfo": {}, "Benchmarks": entries}) + "\n"}


def zipped(members, method=zipfile.ZIP_DEFLATED, wide=False):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in members.items():
            info = zipfile.ZipInfo(name)
            info.compress_type = method
            with archive.open(info, "w", force_zip64=wide) as member:
                member.write(encoded(data))
    return out.getvalue()


def packed(folder):
    data, out = b"a:jit:1.500000\na:jit:2.500000\n", io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        info = tarfile.TarInfo("run/perf_data.txt")
        info.size = len(data)
        archive.addfile(info, io.BytesIO(data))
    tar = out.getvalue()[:2048]
    yield "tar", {"a.tar": tar}
    yield "tgz", {"a.tar.gz": gzip.compress(tar, 0, mtime=0)}
    yield "gzip", {"perf_data.txt.gz": gzip.compress(data, mtime=0) * 2}
    yield "zstd", {"perf_data.txt.zst": zstd_stored(data) + b"\1\0\0"}
    yield "zip", {"a.zip": zipped({"a/perf_data.txt": data, "b.zip": zipped({"perf_data.txt": data})})}


def sym(folder):
    for name, text in ("plain", breakpad.sym(SYM)), ("gzip", gzip.compress(breakpad.sym(SYM), 0, mtime=0)):
        yield name, {"libdemo.so.sym": text, "addresses": words(*SYM_ADDRESSES)}


SMALL_LIBRARY = ("-shared", "-fuse-ld=lld", "-Wl,-z,max-page-size=16,-z,norelro,--no-rosegment")
CALLER = '#include "inner.h"\nvoid far(void);\nvoid outer(void) { MARK(in_outer); innermost(); far(); sink = 2; }\n'


def programs(folder):
    for version in 4, 5:
        options = f"-gdwarf-{version}", f"-ffile-prefix-map={folder}=.", "-fPIC", "-nostdlib", *SMALL_LIBRARY
        yield f"dwarf-{version}", build_app(folder, *options, compiler="clang", source=CALLER)


def elf_files(folder):
    for name, built in programs(folder):
        addresses = [*built.symbols.values(), *built.plt_stubs().values()]
        yield name, {"lib.so": built.path.read_bytes(), "addresses": words(*addresses)}


DWARF_SECTIONS = ["info", "str", "line", "abbrev", "ranges", "rnglists", "line_str", "str_offsets", "addr", "cu_index"]
LAMBDA = """volatile int sink; void far();
struct Shared { int a, b, c, d, e, f, g; int get() { return sink ? a : b * sink; } } shared;
int outer(int x) { auto call = [&] { while (sink) far(); return shared.get(); }; return x ? call() : 1; }"""


def dwarf_sections(folder):
    def sections_of(path, label):
        image = path.read_bytes() if path.exists() else b""
        listing = elf.command("readelf", "-SW", path) if image else ""
        found = re.findall(r"\.debug_(\w+)(?:\.dwo)? +PROGBITS +\w+ (\w+) (\w+)", listing)
        sections = {name: image[int(offset, 16) :][: int(size, 16)] for name, offset, size in found}
        return {f"{label}.{name}": sections.get(name, b"") for name in DWARF_SECTIONS}

    for version, (compiler, way) in itertools.product((4, 5), (("gcc", "dwz"), ("clang", "-gsplit-dwarf"))):
        options = f"-gdwarf-{version}", f"-ffile-prefix-map={folder}=.", "-xc++", "-fPIC", "-shared", "-nostdlib"
        built = build_app(folder, *options, "-g" if way == "dwz" else way, compiler=compiler, source=LAMBDA)
        other = folder / "other"
        other.unlink(missing_ok=True)
        if way == "dwz":
            elf.command("dwz", "-m", other, built.path, shutil.copy(built.path, folder / "twin"))
        else:
            elf.command("llvm-dwp", *folder.glob("*.dwo"), "-o", other)
        yield f"{compiler}-{version}", sections_of(built.path, "own") | sections_of(other, "other")


def line_tables(folder):
    for name, built in programs(folder):
        elf.command("objcopy", "--dump-section", f".debug_line={folder / 'lines'}", built.path)
        yield name, {"input": (folder / "lines").read_bytes()}


def cfi(folder):
    for machine in rig.MACHINES:
        # Twice the word by way of arithmetic, a comparison and a branch; and then the return address below that.
        cfa = [*rig.breg(machine.sp, 0), 0x08, machine.word, 0x32, 0x1E, 0x12, 0x30, 0x2E, 0x28, 1, 0, 0x1F, 0x22]
        computed = rig.cfa_expression(cfa) + ";" + rig.saved_at(machine.link, [0x30 + machine.word, 0x1C])
        functions = {"leaf": computed, "framed": rig.framed(machine, machine.fp), "bare": None}
        built = rig.library(folder / "lib.so", machine, functions, *SMALL_LIBRARY)
        built.base = 0
        registers = {machine.sp: rig.SP, machine.fp: rig.SP + 2 * machine.word, machine.pc: rig.inside(built, "leaf")}
        stack = [rig.JUNK, rig.inside(built, "framed"), rig.JUNK, *rig.from_main(built)]
        yield (
            machine.arch,
            {
                "lib.so": built.path.read_bytes(),
                "registers": words(*(registers.get(number, 0) for number in range(machine.pc + 1))),
                "stack": b"".join(word.to_bytes(machine.word, "little") for word in stack),
            },
        )


def proguard(folder):
    for encoding in "utf-8", "utf-16":
        yield encoding, {"mapping.txt": MAPPING.encode(encoding), "names": "a.b.c\nvoid a.b.d(int)\na.c.e\n"}


SUITE = """version: 1
threshold: 5%
max-time: 2m
variables: &shared {level: 1, sizes: [1, 2.5, true, null], tag: "{config}"}
env: {MODE: "{level}"}
setup: [touch, "{build}/x"]
configurations:
  fast: {variables: {<<: *shared, level: 2}}
  best: {env: {MODE: best}}
benchmarks:
  - name: text
    command: gzip -{level} -c 'big {tag}.txt' | wc "{sizes}" > {{out}}
    expect: 5
    gate: rate
    metrics: [{name: rate, unit: ops/s, pattern: "rate ([0-9.]+)"}]
  - name: served
    server: {command: "./server {port}", ready: /health}
    send: [{path: /q, headers: {A: b}, json: {words: [a, "{sizes}"], n: "{level}"}}]
    collect: {path: /result, field: seconds, name: time, unit: s}
"""


def suite(folder):
    yield "keys", {"input": SUITE}
    yield "example", {"input": (ROOT / "examples/modelverse/suite.yaml").read_bytes()}


def zip_files(folder):
    members = {breakpad.member(): breakpad.sym(SYM), "a\\b": ""}
    yield "deflated", {"input": zipped(members)}
    yield "stored", {"input": zipped(members, zipfile.ZIP_STORED)}
    limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 8
    wide = zipped(members, wide=True)
    zipfile.ZIP64_LIMIT = limit
    yield "zip64", {"input": wide}


MAKERS = {
    **{
        maker.__name__: maker
        for maker in (
            perf,
            jit,
            otf2,
            cube,
            folded,
            pprof,
            jfr,
            cpuprofile,
            speedscope,
            darshan,
            overheads,
            schedules,
            experiments,
            results,
        )
    },
    **{"chrome": chrome, "jmh": jmh, "criterion": criterion, "benchmarkdotnet": benchmarkdotnet},
    "dwarf": dwarf_sections,
    **{"packed": packed, "sym": sym, "elf": elf_files, "cfi": cfi, "lines": line_tables, "proguard": proguard},
    "kallsyms": lambda folder: [("list", {"input": KALLSYMS})],
    "params": lambda folder: [("literal", {"input": PARAMS})],
    **{"suite": suite, "zip": zip_files},
}


@functools.cache
def samples(target):
    """The samples of one of the fuzzer's targets, by name."""
    with tempfile.TemporaryDirectory() as folder:
        made = MAKERS[target](Path(folder))
        return {name: {file: encoded(data) for file, data in files.items()} for name, files in made}


def write_seeds(target, folder):
    """Joins each sample's files as fuzz/harness.h describes, and returns the paths."""
    seeds = {
        name: files.get("input") or b"".join(b"==> %s <==\n%s" % (file.encode(), data) for file, data in files.items())
        for name, files in samples(target).items()
    }
    breakpad.write_folder(folder, seeds)
    return [folder / name for name in seeds]


if __name__ == "__main__":
    for target in MAKERS:
        write_seeds(target, Path(sys.argv[1], target))
