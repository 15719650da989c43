"""Names of kernel code, of modules and of BPF programs."""

import pytest
from names_programs import binary_row, leaf_names
from support.perf_data import KERNEL, KERNEL_MODE, Recording, terminated
from support.tool import diagnostics, run

TEXT, MODULE, BPF = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000, 0xFFFFFFFFC0800000
BUILD_ID = bytes(range(20))
KSYMBOL = 17


def symbol_list(text=TEXT):
    return (
        f"{text:x} T _text\n{text + 0x100:x} T schedule\n{text + 0x200:x} t idle.cold\n"
        f"{text + 0x300:x} W weak\n{text + 0x400:x} T _etext\n{text + 0x500:x} D jiffies\n"
        f"{MODULE:x} t track\t[nf_conntrack]\n{MODULE + 0x100:x} t untrack\t[nf_conntrack]\n"
    )


def kernel_recording(*addresses, module="[nf_conntrack]"):
    recording = Recording()
    recording.mmap(TEXT, 0x10000, "[kernel.kallsyms]_text", TEXT, pid=-1, mode=KERNEL_MODE, build_id=BUILD_ID)
    recording.mmap(MODULE, 0x4000, module, pid=-1, mode=KERNEL_MODE, old=True)
    for time, address in enumerate(addresses, 1):
        sample(recording, address, time)
    return recording


def sample(recording, address, time):
    recording.sample(address, time, mode=KERNEL_MODE, chain=[KERNEL, address])


def with_list(folder, recording, text):
    (folder / "kallsyms").write_bytes(text if isinstance(text, bytes) else text.encode())
    return recording.write(folder), "--kallsyms", folder / "kallsyms"


@pytest.mark.parametrize("shift", [0, 0x1E00000, -0x200000])
def test_functions_reach_the_next_symbol_wherever_the_list_has_them(tmp_path, shift):
    recording = kernel_recording(*(TEXT + offset for offset in (0x100, 0x1FF, 0x200, 0x3FF, 0x400, 0x500)))
    names = leaf_names(*with_list(tmp_path, recording, symbol_list(TEXT + shift)))
    assert names == ["schedule", "schedule", "idle.cold", "weak", None, None]


@pytest.mark.parametrize("module", ["[nf_conntrack]", "/lib/modules/6.1/nf-conntrack.ko.xz"])
def test_modules(tmp_path, module):
    recording = kernel_recording(MODULE + 4, MODULE + 0x104, MODULE + 0x3000, module=module)
    assert leaf_names(*with_list(tmp_path, recording, symbol_list())) == ["track", "untrack", None]


@pytest.mark.parametrize(("module", "text"), [("[nf_conntrack_ftp]", TEXT), ("[nf_conntrack]", TEXT + 0x200000)])
def test_another_module_or_another_boot_gives_no_name(tmp_path, module, text):
    assert leaf_names(*with_list(tmp_path, kernel_recording(MODULE + 4, module=module), symbol_list(text))) == [None]


def test_a_list_that_cannot_be_aligned_gives_no_wrong_name(tmp_path):
    """It has no _text, and its _stext lies before the recorded _text, so it is from another boot."""
    text = symbol_list(TEXT - 0x200).replace("_text", "_stext")
    assert leaf_names(*with_list(tmp_path, kernel_recording(TEXT + 0x100), text)) in ([None], ["schedule"])


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(symbol_list().encode("utf-8-sig"), id="BOM"),
        pytest.param(symbol_list().replace("\n", "\r\n"), id="CRLF"),
        pytest.param(("\ufeff" + symbol_list()).encode("utf-16-le"), id="UTF-16LE"),
        pytest.param(("\ufeff" + symbol_list()).encode("utf-16-be"), id="UTF-16BE"),
        pytest.param("\n\n".join(reversed(symbol_list().splitlines())), id="unsorted"),
    ],
)
def test_ways_of_saving_the_list(tmp_path, saved):
    arguments = with_list(tmp_path, kernel_recording(TEXT, TEXT + 0x100, MODULE + 0x100), saved)
    assert leaf_names(*arguments) == ["_text", "schedule", "untrack"]
    assert diagnostics(*arguments) == {}


def test_bad_lines_are_counted(tmp_path):
    arguments = with_list(tmp_path, kernel_recording(TEXT + 0x100), f"$ cat kallsyms\n{symbol_list()}ffffffff8")
    assert leaf_names(*arguments) == ["schedule"]
    assert diagnostics(*arguments) == {"bad_line": 2}


@pytest.mark.parametrize(
    ("text", "advice"), [("0000000000000000 T _text\n0000000000000000 T schedule\n", "sudo"), ("", "/proc/kallsyms")]
)
def test_a_useless_list_is_refused(tmp_path, text, advice):
    assert advice in run("report", *with_list(tmp_path, kernel_recording(TEXT), text), status=1).stderr


def test_this_machines_list_does_not_name_another_kernel(tmp_path):
    path = kernel_recording(TEXT + 0x100).write(tmp_path)
    assert leaf_names(path) == [None]
    assert "another kernel" in binary_row("[kernel.kallsyms]", path)["detail"]


def test_the_list_in_perfs_cache(tmp_path, monkeypatch):
    entry = tmp_path / ".build-id" / BUILD_ID[:1].hex() / BUILD_ID[1:].hex()
    entry.mkdir(parents=True)
    (entry / "kallsyms").write_text(symbol_list(TEXT + 0x200000))
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path))
    assert leaf_names(kernel_recording(TEXT + 0x100).write(tmp_path)) == ["schedule"]


def announce(recording, name, size, time, unloaded=False):
    body = recording.pack("QIHH", BPF, size, 1, unloaded) + terminated(name)
    recording.add_timed(KSYMBOL, body, time=time)


def test_bpf_programs_follow_each_other_at_one_address(tmp_path):
    recording = kernel_recording(BPF)
    announce(recording, "bpf_prog_first", 0x40, 10)
    sample(recording, BPF + 0x3F, 11)
    sample(recording, BPF + 0x40, 12)
    announce(recording, "bpf_prog_first", 0x40, 20, unloaded=True)
    announce(recording, "bpf_prog_second", 0x40, 21)
    sample(recording, BPF + 0x3F, 22)
    names = leaf_names(*with_list(tmp_path, recording, symbol_list()))
    assert names == [None, "bpf_prog_first", None, "bpf_prog_second"]
