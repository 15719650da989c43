"""Seeded damage to a sample of each format: no crash, no failure without a word, and no cut that passes for whole."""

import random
import re

import pytest
from robust_samples import SYM_ADDRESSES, needs_compilers, samples
from support.breakpad import write_folder
from support.tool import run

pytestmark = needs_compilers
ROUNDS = 4


def always(data):
    return True


def inside_a_line(data):
    return not data.endswith(b"\n")


# For each sample: the file to name, and whether its format can show that these first bytes are not all.
SAMPLES = {
    "perf/file": ("perf.data", always),
    "perf/compressed2": ("perf.data", always),
    "perf/simpleperf-2": ("perf.data", always),
    "otf2/mpi": ("traces.otf2", always),
    "otf2/mixed": ("traces.otf2", always),
    "chrome/ranks": ("0.json", always),
    "chrome/clang": ("a.json", always),
    "pprof/cpu": ("cpu.pprof", always),
    "jfr/both": ("a.jfr", always),
    "cpuprofile/cpu": ("a.cpuprofile", always),
    "speedscope/mixed": ("a.json", always),
    "darshan/zlib": ("a.darshan", always),
    "darshan/none": ("a.darshan", always),
    "overheads/new": ("ft.bin", lambda data: len(data) % 16),
    "schedules/little": (".", lambda data: len(data) % 24),
    "results/own": ("results.jsonl", always),
    "results/google": ("a.json", always),
    "jmh/json": ("a.json", always),
    "benchmarkdotnet/json": ("a.json", always),
    "results/go": ("a.txt", inside_a_line),
    "results/csv": ("a.csv", inside_a_line),
    "results/txt": ("perf_data.txt", inside_a_line),
    "sym/plain": ("libdemo.so.sym", inside_a_line),
}


def damages(data, chance):
    at = chance.randrange(len(data))
    yield "cut", data[:at]
    yield "flip", data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]
    yield "fill", (data[:at] + chance.choice([b"\xff" * 8, bytes(64)]) + data[at + 8 :])[: len(data)]
    yield "junk", data + chance.randbytes(chance.randint(1, 100))


def words_of(done):
    return set(re.sub(r"\d+", "0", done.stderr).splitlines())


@pytest.mark.parametrize("sample", SAMPLES)
def test_damage(tmp_path, sample):
    (named, shows_cut), (target, name), chance = SAMPLES[sample], sample.split("/"), random.Random(sample)
    files = samples(target)[name]
    folder = write_folder(tmp_path / "in", files)
    if target == "sym":
        command, options = ["symbolize", folder / named, *map(hex, SYM_ADDRESSES)], [[]]
    else:
        kallsyms = write_folder(tmp_path, samples("kallsyms")["list"]) / "input"
        command, options = ["report", folder / named, "--kallsyms", kallsyms], [[], ["--salvage"]]
    good = run(*command, "--format", "json")
    victims = [file for file in files if file == named or target in ("otf2", "schedules")]
    noticed = 0
    for turn in range(ROUNDS):
        victim = chance.choice(victims)
        for kind, data in damages(files[victim], chance):
            write_folder(folder, files | {victim: data})
            done = run(*command, "--format", "json", *options[turn % len(options)], status=None)
            spoke = bool(words_of(done) - words_of(good))
            noticed += spoke
            assert spoke or done.returncode == 0, (turn, kind)
            assert spoke or kind != "cut" or not shows_cut(data) or done.stdout == good.stdout, (victim, len(data))
    assert noticed
