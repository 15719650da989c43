"""Names from the tables in a recording, Java frames, and ProGuard's mapping files."""

import random

import pytest
from support.perf_data import KERNEL, KERNEL_MODE, PID
from support.perf_views import samples, stack_names
from support.simpleperf_data import JIT, READ_ONLY, File, Kind, Simpleperf
from support.tool import diagnostics, run, table

either_table = pytest.mark.parametrize("protobuf", [False, True])
TEXT, MODULE = 0xFFFFFF8000000000, 0xFFFFFF7000000000


def leaf(*arguments):
    frame = samples(*arguments)[0]["frames"][0]
    return frame["function"], frame["module"], frame["address"]


@either_table
def test_a_library_inside_an_apk(tmp_path, protobuf):
    recording, path = Simpleperf(protobuf=protobuf), "/data/app/base.apk!/lib/arm64-v8a/libgame.so"
    recording.files.append(File(path, Kind.ELF, [(0x5200, 0x10, "_ZN4game4drawEv")], 0x5100, 0x4100))
    recording.map(0x70000, 0x2000, path, 0x4000)
    recording.sample(0x70208, 1)
    assert leaf(recording.write(tmp_path)) == ("game::draw()", "libgame.so", 0x5208)


def test_an_old_table_counts_from_the_start_of_the_mapping(tmp_path):
    recording = Simpleperf(protobuf=False)
    recording.files.append(File("/boot.oat", Kind.ELF, [(0x9010, 8, "run")], 0x9000, None))
    recording.mmap(0x60000, 0x9000, "/boot.oat", 0, old=True)
    recording.mmap(0x69000, 0x1000, "/boot.oat", 0x9000, old=True)
    recording.sample(0x69012, 1)
    path = recording.write(tmp_path)
    assert leaf(path) == ("run", "boot.oat", 0x9012)
    assert [row["symbols"] for row in table("binaries", path)] == ["recorded"]


@either_table
def test_the_kernel_its_modules_and_a_symbol_map(tmp_path, protobuf):
    recording = Simpleperf(protobuf=protobuf)
    recording.files += [
        File("[kernel.kallsyms]", Kind.KERNEL, [(MODULE + 0x900, 8, "listed"), (TEXT, 8, "schedule")]),
        File("/vendor/wlan.ko", Kind.MODULE, [(0x10, 8, "transmit")], 0x8, 0x108),
        File(f"perf-{PID}.map", Kind.SYMBOL_MAP, [(0x5000, 8, "script")]),
    ]
    recording.mmap(MODULE, 0x1000, "/vendor/wlan.ko", pid=-1, mode=KERNEL_MODE)
    for time, address in enumerate([TEXT + 1, MODULE + 0x111, MODULE + 0x901], 1):
        recording.sample(address, time, mode=KERNEL_MODE, chain=[KERNEL, address])
    recording.sample(0x5001, 9)
    assert stack_names(recording.write(tmp_path)) == [["schedule"], ["transmit"], ["listed"], ["script"]]


def test_the_linkers_names(tmp_path):
    recording = Simpleperf()
    recording.load("/system/bin/linker64", ["__dl__Z4loadv"])
    recording.hit(1, "__dl__Z4loadv")
    path = recording.write(tmp_path)
    assert (leaf(path)[0], leaf(path, "--no-demangle")[0]) == ("[linker]load()", "__dl__Z4loadv")


@either_table
def test_a_symbol_names_only_what_it_covers(tmp_path, protobuf):
    chance, recording = random.Random(protobuf), Simpleperf(protobuf=protobuf)
    symbols = [(start, chance.randrange(40), f"f{start}") for start in chance.sample(range(2000), 80)]
    recording.files.append(File("/lib.so", Kind.ELF, symbols))
    recording.map(0x10000, 0x1000, "/lib.so")
    wanted = []
    for time in range(1, 300):
        address = chance.randrange(2100)
        start, size, name = max((symbol for symbol in symbols if symbol[0] <= address), default=(0, 0, None))
        wanted.append([name if address < start + size else None])
        recording.sample(0x10000 + address, time)
    assert stack_names(recording.write(tmp_path)) == wanted


def java_app():
    recording = Simpleperf()
    recording.load("/system/lib64/libc.so", ["start", "read"])
    recording.load("/apex/com.android.art/lib64/libart.so", ["invoke", "interpret", "native_method"])
    recording.load("/system/framework/boot.oat", ["art_jni_trampoline", "a.b.compiled"])
    recording.load("/data/app/base.vdex", ["a.b.c", "a.b.d"], Kind.DEX, READ_ONLY)
    recording.load("/data/local/tmp/perf.data_jit_app_cache:0-100", ["a.b.c@jit"], protection=JIT)
    recording.load("/data/local/tmp/perf.data_jit_app_cache:100-200", ["void a.b.only(int)"], protection=JIT)
    return recording


def test_the_runtimes_frames_are_hidden_beside_java(tmp_path):
    cases = {
        "start invoke interpret a.b.c interpret invoke a.b.d interpret": "start a.b.c a.b.d",
        "start invoke interpret read": "start invoke interpret read",
        "a.b.c art_jni_trampoline native_method invoke": "a.b.c native_method",
        "a.b.c art_jni_trampoline read": "a.b.c read",
        "a.b.c interpret a.b.c@jit a.b.c@jit": "a.b.c a.b.c",
        "a.b.d a.b.c@jit": "a.b.d a.b.c",
    }
    recording = java_app()
    for time, stack in enumerate(cases, 1):
        recording.hit(time, *stack.split())
    path = recording.write(tmp_path)
    assert stack_names(path) == [stack.split() for stack in cases.values()]
    assert stack_names(path, "--show-art-frames") == [stack.replace("@jit", "").split() for stack in cases]


def test_jit_code_counts_with_its_dex_method(tmp_path):
    recording = java_app()
    for time, name in enumerate(["a.b.c", "a.b.c@jit", "void a.b.only(int)"], 1):
        recording.hit(time, name)
    path = recording.write(tmp_path)
    assert [(row["name"], row["module"], row["count"]) for row in table("profile", path)] == [
        ("a.b.c", "base.vdex", 2),
        ("void a.b.only(int)", "[JIT app cache]", 1),
    ]
    assert [(row["module"], row["kind"]) for row in table("binaries", path, "--show-art-frames")] == [
        ("base.vdex", "java"),
        ("[JIT app cache]", "java"),
    ]


def without_the_runtime(stack):
    """The rule, said another way: drop the runtime's frames from which only such frames lead to a Java method."""
    runtime = [name in ("invoke", "art_jni_trampoline") for name in stack]

    def leads_to_java(place, step):
        while 0 <= place < len(stack) and runtime[place]:
            place += step
        return 0 <= place < len(stack) and stack[place] == "a.b.d"

    return [
        name
        for place, name in enumerate(stack)
        if not runtime[place]
        or not (leads_to_java(place, 1) or leads_to_java(place, -1))
        or (place and stack[place - 1] == "art_jni_trampoline")
    ]


@pytest.mark.threaded
def test_stacks_that_share_their_outer_frames(tmp_path):
    chance, recording, stack, wanted = random.Random(7), java_app(), [], []
    for time in range(1, 3000):
        stack = stack[: chance.randrange(12)] + chance.choices(
            ["start", "invoke", "art_jni_trampoline", "a.b.d"], k=chance.randint(1, 4)
        )
        recording.hit(time, *stack)
        wanted.append(without_the_runtime(stack))
    assert stack_names(recording.write(tmp_path), "--threads", 3) == wanted


MAPPING = """\
# compiler: R8
org.example.Main -> a.b:
    int count -> c
    1:2:void first():10:11 -> c
    3:4:void second(int) -> c
    5:5:void made_up() -> c
      # {"id":"com.android.tools.r8.synthesized"}
    int org.example.Other.moved() -> compiled
    void shown(int) -> only
org.example.Later -> a.c:
    void wrong() -> d
"""


@pytest.mark.parametrize(
    "saved",
    [
        MAPPING.encode(),
        MAPPING.replace("\n", "\r\n").encode("utf-8-sig"),
        MAPPING.replace("    ", "\t").encode("utf-16"),
    ],
    ids=["plain", "windows", "utf-16"],
)
def test_a_mapping_file_restores_java_names(tmp_path, saved):
    recording = java_app()
    recording.load("/libnative.so", ["a.b.c@native"])
    recording.hit(1, "a.b.d", "a.b.c", "a.b.compiled", "void a.b.only(int)", "a.b.c@native")
    (tmp_path / "mapping.txt").write_bytes(saved)
    assert stack_names(recording.write(tmp_path), "--proguard", tmp_path / "mapping.txt") == [
        ["org.example.Main.d", "org.example.Main.second", "org.example.Other.moved", "org.example.Main.shown", "a.b.c"]
    ]


def test_a_faulty_mapping_file_is_told_of(tmp_path):
    recording, mapping = java_app(), tmp_path / "mapping.txt"
    recording.hit(1, "a.b.c")
    path = recording.write(tmp_path)
    assert "mapping.txt" in run(path, "--proguard", mapping, status=1).stderr
    mapping.write_text("-keep class org.example.Main\n")
    assert "no line maps a class" in run(path, "--proguard", mapping, status=1).stderr
    mapping.write_text(MAPPING + "stray\n")
    assert diagnostics(path, "--proguard", mapping) == {"bad_line": 1}


def test_the_hottest_path_keeps_the_end_of_a_long_java_name(tmp_path):
    names = ["org.example.app.screens.MainActivity.onCreate", "a_native_function_with_a_very_long_name_indeed.isra.0"]
    recording = Simpleperf()
    recording.load("/data/app/base.vdex", names, Kind.DEX, READ_ONLY)
    recording.hit(1, *names)
    page = " ".join(run(recording.write(tmp_path)).stdout.split())
    assert "hottest path …MainActivity.onCreate → a_native_function_with_a_very_long_name_… (100.0%)" in page
