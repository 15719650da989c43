"""A small input of each kind, and ways to hand it over."""

import json
import os
import threading
from pathlib import Path

from support import litmus_overheads as ft
from support.breakpad import sym
from support.darshan_log import Log, transfers
from support.litmus_schedules import Schedule
from support.otf2_archive import Archive
from support.perf_data import KERNEL, KERNEL_MODE, PID, Recording
from support.simpleperf_data import Kind, Simpleperf

KERNEL_START = 0xFFFFFFFF81000000
TEXTS = {
    "results.csv": "benchmark,config,value,unit\nsort café,old,1.5,ms\nsort café,new,1250.25,ms\n",
    "perf_data.txt": "sort café:jit:1.500000\nsort café:jit:2.250000\n",
    "go.txt": "goarch: amd64\nBenchmarkCafé-4 \t 100 \t 12.5 ns/op\nBenchmarkCafé-4 \t 100 \t 13.5 ns/op\n",
    "hyperfine.json": json.dumps({"results": [{"command": "café", "times": [1.5, 2]}]}, indent=1, ensure_ascii=False),
    "own.jsonl": '{"perfloom_results":1,"cells":[{"benchmark":"café","config":"a"}]}\n'
    '{"benchmark":"café","config":"a","round":1,"ok":true,"values":{"wall":1.5}}\n',
    "suite.yaml": "metrics: cost\nbenchmarks:\n  café:\n    command: |\n      true\n      echo cost: 2.5\n",
    "params.py": "{'scheduler': 'café',\n 'tasks': 8,\n 'load': 2.5}\n",
    "demo.sym": sym("FILE 0 café.c\nFUNC 1000 20 0 café()\n1000 20 7 0\n").decode(),
    "kallsyms": f"{KERNEL_START:x} T _text\n{KERNEL_START + 0x100:x} t café\n{KERNEL_START + 0x200:x} T _etext\n",
    "mapping.txt": "org.example.Café -> a.b:\n    void brew() -> c\n",
    f"perf-{PID}.map": "1000 100 café\n2000 100 other\n",
}


def profile():
    """Samples at two addresses that only a perf map names, and one in the kernel."""
    recording = Recording()
    recording.comm("program")
    recording.mmap(KERNEL_START, 0x1000, "[kernel.kallsyms]_text", KERNEL_START, pid=-1, mode=KERNEL_MODE)
    recording.sample(0x1000, 10, period=1500)
    recording.sample(0x2000, 20, period=2500)
    recording.sample(KERNEL_START + 0x100, 30, mode=KERNEL_MODE, chain=[KERNEL, KERNEL_START + 0x100])
    return recording


def java_profile():
    """A sample in a.b.c."""
    recording = Simpleperf()
    recording.load("/data/app/base.apk", ["a.b.c"], Kind.DEX)
    recording.hit(10, "a.b.c")
    return recording


def trace(folder, **options):
    archive = Archive(Path(folder), **options)
    archive.location().enter(0, "main").call(100, 1350, "INIT").leave(2000, "main")
    return archive


def io_log(**options):
    return Log(**options).add("POSIX", "/scratch/café.dat", **transfers(3, 1000, 1.25))


def write_recordings(folder):
    """One of each format, and results. Returns how many sources they are."""
    folder = Path(folder)
    folder.mkdir(parents=True)
    profile().write(folder)
    trace(folder / "otf2").write()
    io_log().write(folder / "job.darshan")
    ft.write(folder / "overheads.bin", ft.pairs([100, 251, 300]))
    Schedule().task(7, 2, 10).job(7, 3, 0, 10, 1, 2.5).write(folder)
    for name in ("results.csv", "hyperfine.json", f"perf-{PID}.map"):
        (folder / name).write_text(TEXTS[name], encoding="utf-8")
    return 7


def feed_fifo(path, content):
    os.mkfifo(path)
    threading.Thread(target=Path(path).write_bytes, args=[content], daemon=True).start()
    return path


def write_sparse(path, *parts):
    """Each part is bytes, or the size of a hole."""
    with open(path, "wb") as file:
        for part in parts:
            file.seek(part, os.SEEK_CUR) if isinstance(part, int) else file.write(part)
        file.truncate()
    return path
