"""Libraries, addresses, inlining, categories and names in a Firefox profile."""

import pytest
from export_inputs import APP, CLOCK, Scene
from support.elf import build
from support.firefox_json import firefox, pick
from support.perf_data import KERNEL, KERNEL_MODE, USER, Feature, Recording
from support.tool import needs

needs_compiler = needs("cc", "readelf", "nm")
SOURCE = """volatile int sink;
static inline __attribute__((always_inline)) void inner(void) {
    __asm__ volatile("spot: nop");
}
__attribute__((noinline)) void outer(void) {
    sink = 1;
    inner();
}
int main(void) { outer(); return 0; }
"""


def program_sampled(folder, *options):
    elf = build(folder / "program", SOURCE, "-g", *options)
    recording = Recording()
    elf.map_into(recording, build_id=elf.build_id)
    recording.sample(elf.address("spot"), 1, callers=[elf.address("main") + 5])
    return elf, recording.write(folder)


@pytest.mark.parametrize(
    ("build_id", "breakpad_id"),
    [
        (bytes(range(0xA0, 0xB4)), "A3A2A1A0A5A4A7A6A8A9AAABACADAEAF0"),
        (bytes(range(1, 9)), "040302010605080700000000000000000"),
        (None, "0" * 33),
    ],
)
def test_a_library_has_its_ids(tmp_path, build_id, breakpad_id):
    recording = Recording()
    recording.mmap(APP, 4096, "/absent/libx.so.1", build_id=build_id)
    recording.sample(APP + 0x20, 1)
    profile = firefox(recording.write(tmp_path))
    (frame,) = profile.samples[0]["stack"]
    assert (frame["name"], frame["module"]) == ("libx.so.1+0x20", "libx.so.1")
    assert frame["lib"] == {
        "arch": "x86_64",
        "name": "libx.so.1",
        "debugName": "libx.so.1",
        "path": "/absent/libx.so.1",
        "debugPath": "/absent/libx.so.1",
        "breakpadId": breakpad_id,
        "codeId": build_id and build_id.hex(),
    }


def test_a_library_of_an_unknown_architecture_has_a_string_for_it(tmp_path):
    scene = Scene(tmp_path)
    del scene.features[Feature.ARCH]
    scene.sample(APP, 1)
    assert isinstance(firefox(*scene.arguments()).libs[0]["arch"], str)


@needs_compiler
@pytest.mark.parametrize(
    "options", [("-fPIE", "-pie"), ("-no-pie", "-Wl,-Ttext-segment=0x400000")], ids=["pie", "fixed"]
)
def test_addresses_are_relative_to_the_library(tmp_path, options):
    elf, path = program_sampled(tmp_path, *options)
    relative = {name: address - (0 if elf.base else 0x400000) for name, address in elf.symbols.items()}
    stack = firefox(path, "--no-inline").samples[0]["stack"]
    assert pick(stack, "address") == [relative["main"] + 4, relative["spot"]]
    assert stack[0]["symbol"] == ("main", relative["main"])
    assert stack[0]["lib"]["codeId"] == elf.build_id.hex()


@needs_compiler
def test_an_inlined_call_is_a_frame_at_the_address_of_its_host(tmp_path):
    _, path = program_sampled(tmp_path)
    _, outer, inner = stack = firefox(path).samples[0]["stack"]
    assert pick(stack, "name inlineDepth") == [("main", 0), ("outer", 0), ("inner", 1)]
    assert pick([outer, inner], "line") == [7, 3]
    assert (inner["address"], inner["symbol"], inner["file"]) == (outer["address"], outer["symbol"], outer["file"])
    assert inner["symbol"][0] == "outer"
    assert pick(firefox(path, "--no-inline").samples[0]["stack"], "name") == ["main", "outer"]


def test_categories_tell_user_kernel_and_jit_code_apart(tmp_path):
    text = 0xFFFFFFFF81000000
    kallsyms = tmp_path / "kallsyms"
    kallsyms.write_text(f"{text:x} T _text\n{text + 0x100:x} T do_read\n{text + 0x200:x} T _etext\n")
    scene = Scene(tmp_path)
    scene.mmap(text, 0x1000, "[kernel.kallsyms]_text", text, pid=-1, mode=KERNEL_MODE)
    chain = [KERNEL, text + 0x110, USER, scene.address("work"), APP + 0x11, 0x999]
    scene.sample(text + 0x110, 1, mode=KERNEL_MODE, chain=chain)
    stack = firefox(*scene.arguments(), "--kallsyms", kallsyms).samples[0]["stack"]
    assert pick(stack, "name category") == [
        ("[unknown]", "Other"),
        ("app+0x10", "User"),
        ("work", "JIT"),
        ("do_read", "Kernel"),
    ]


def test_a_function_has_one_row_whatever_its_addresses(tmp_path):
    scene = Scene(tmp_path)
    scene.hit(1, "work", "work", offset=4)
    scene.hit(2, "work", offset=16)
    assert len({frame["func"] for sample in firefox(*scene.arguments()).samples for frame in sample["stack"]}) == 1


def test_stacks_that_were_cut_share_a_root(tmp_path):
    scene = Scene(tmp_path, CLOCK | {"max_stack": 3})
    stacks = [("main", "work", "leaf"), ("main", "work"), ("work", "work", "leaf")]
    for time, stack in enumerate(stacks, 1):
        scene.hit(time, *stack)
    found = [tuple(pick(stack, "name")) for stack in pick(firefox(*scene.arguments()).samples, "stack")]
    assert found == [("[truncated]", *stacks[0]), stacks[1], ("[truncated]", *stacks[2])]


@pytest.mark.parametrize("name", [b'say "a\\b"', b"a\x01\t\x1b\x7fb", "wörk\u2028🔥".encode(), b"a\xffb\xc3", b"%s%n"])
def test_any_bytes_make_a_name(tmp_path, name):
    scene = Scene(tmp_path, CLOCK, CLOCK | {"name": name}, names=[name])
    scene.comm(name)
    scene.mmap(0x900000, 4096, b"/absent/" + name)
    scene.sample(scene.address(name), 1, callers=[0x900001])
    scene.hit(2, name, event=1)
    profile = firefox(*scene.arguments())
    text = name.decode(errors="surrogateescape").replace("\udcff", r"\xFF").replace("\udcc3", r"\xC3")
    assert pick(profile.threads, "name processName") == [(text, text), (f"{text} [{text}]", text)]
    caller, leaf = profile.samples[0]["stack"]
    assert (leaf["name"], caller["module"], caller["lib"]["path"]) == (text, text, f"/absent/{text}")
