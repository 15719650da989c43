"""One function has one row, and two functions have two."""

import subprocess
from pathlib import Path

import pytest
from support.elf import Elf, build, command
from support.perf_data import PID, Event, Record, Recording, terminated
from support.perf_views import APP, leaves, started
from support.tool import needs, table


def counts(*arguments):
    return {row["name"]: row["self"] // 1000 for row in table("profile", *arguments) if row["self"]}


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("cpu-clock/freq=999/", "cpu-clock"),
        ("cpu-clock/period=5,call-graph=fp/u", "cpu-clock:u"),
        ("cpu/event=0x3c,period=1000,umask=1/pp", "cpu/event=0x3c,umask=1/pp"),
        ("mem:0x10/8:w", "mem:0x10/8:w"),
    ],
)
def test_a_metrics_name_has_no_sampling_terms(tmp_path, stored, shown):
    recording = started(Event(stored))
    recording.sample(APP, 1)
    assert [row["metric"] for row in table("metrics", recording.write(tmp_path))] == [shown]


def test_the_tiers_of_a_function_are_one(tmp_path):
    stored = [
        "JS:~f a.js:1",
        "JS:^f a.js:1",
        "LazyCompile:*f a.js:1",
        "JS:*g a.js:9",
        "A::B()[QuickJitted]",
        "A::B()[OptimizedTier1]",
    ]
    (tmp_path / f"perf-{PID}.map").write_text(
        "".join(f"{0x1000 * at:x} 10 {name}\n" for at, name in enumerate(stored, 1))
    )
    recording = started()
    for at in range(1, len(stored) + 1):
        recording.sample(0x1000 * at, at)
    path = recording.write(tmp_path)
    assert counts(path) == {"JS:f a.js:1": 3, "JS:g a.js:9": 1, "A::B()": 2}
    assert set(counts(path, "--no-demangle")) == set(stored)


def test_anonymous_pages_over_the_program_are_its_code_but_not_over_a_library(tmp_path):
    recording = started()
    recording.mmap(0x7000000, 0x4000, "/absent/lib", time=1)
    for start in APP, 0x7000000:
        recording.mmap(start + 0x1000, 0x1000, "//anon", time=2)
        recording.sample(start + 0x1001, 3)
    assert leaves(recording.write(tmp_path)) == [("app", 0x1001), ("[anon]", 0x7001001)]


def test_the_kernels_build_id_under_the_path_of_its_image(tmp_path):
    recording = started()
    for path, mark in ("/lib/modules/a.ko.xz", b"m"), ("/boot/vmlinux-9", b"k"):
        body = recording.pack("i20sB3x", -1, mark * 20, 20) + terminated(path)
        recording.build_ids.append(recording.record(Record.BUILD_ID, body, 1 | 1 << 15))
    recording.sample(0xFFFFFFFF81000000, 1, mode=1)
    assert [row["build_id"] for row in table("binaries", recording.write(tmp_path))] == [(b"k" * 20).hex()]


@needs("cc", "nm")
def test_static_functions_of_one_name(tmp_path):
    for name in "left", "right":
        (tmp_path / f"{name}.c").write_text(f"static void step(void) {{}} static void only_{name}(void) {{}}")
    elf = build(tmp_path / "app", "int main(void) {}", "-xnone", tmp_path / "left.c", tmp_path / "right.c")
    recording = Recording()
    elf.map_into(recording)
    for line in command("nm", elf.path).splitlines():
        if line.endswith((" step", " only_left")):
            recording.sample(elf.base + int(line.split()[0], 16), 1)
    assert counts(recording.write(tmp_path)) == {"step (left.c)": 1, "step (right.c)": 1, "only_left": 1}


@needs("g++")
def test_inlined_lambdas_of_two_functions(tmp_path):
    source = "static volatile long sink; template <class F> static void each(F f) { for (long i = 9; i--;) f(i); }"
    source += 'extern "C" void parse() { each([](long i) { sink += i * sink; }); }'
    source += 'extern "C" void emit() { each([](long i) { sink ^= i + sink; }); } int main() {}'
    command("g++", "-O1", "-g", "-xc++", "-", "-o", tmp_path / "app", input=source)
    elf, recording = Elf(tmp_path / "app"), Recording()
    elf.map_into(recording)
    for offset in range(32):
        for name in "parse", "emit":
            recording.sample(elf.address(name) + offset, 1)
    lambdas = {name for name in counts(recording.write(tmp_path)) if name.startswith("operator()")}
    assert lambdas == {"operator() (parse)", "operator() (emit)"}


@needs("cc", "objcopy")
def test_a_stripped_file_by_its_unwind_ranges_and_then_by_a_debug_file_of_its_name(tmp_path):
    source = "static int one(int a) { return a + 1; } static int two(int a) { return a + 2; } int main(void) {}"
    elf = build(tmp_path / "app", source)
    Path(tmp_path / "symfs").mkdir()
    subprocess.run("objcopy --only-keep-debug app symfs/app && strip app", shell=True, check=True, cwd=tmp_path)
    recording = Recording()
    elf.map_into(recording, build_id=elf.build_id)
    for name, offset in ("one", 0), ("one", 4), ("one", 8), ("two", 4):
        recording.sample(elf.address(name) + offset, 1)
    path = recording.write(tmp_path)
    assert counts(path) == {f"app+{elf.symbols['one']:#x}": 3, f"app+{elf.symbols['two']:#x}": 1}
    assert counts(path, "--symfs", tmp_path / "symfs") == {"one": 3, "two": 1}


@pytest.mark.parametrize("prefix", ["py::", "lua::"])
def test_samples_go_to_the_innermost_python_function(tmp_path, prefix):
    (tmp_path / f"perf-{PID}.map").write_text(f"1000 b {prefix}outer:/a/b.py\n2000 b {prefix}K.inner:/a/c.py\n")
    recording = started()
    for time, callers in enumerate([[0x2006, APP + 9, 0x1006]] * 3 + [[0x1006], []], 1):
        recording.sample(APP + 1, time, callers=callers)
    said = [row["message"] for row in table("findings", recording.write(tmp_path)) if row["rule"] == "python_functions"]
    assert [text.partition(": ")[2] for text in said] == ["60.0% K.inner (c.py), 20.0% outer (b.py)."] * (
        prefix == "py::"
    )
