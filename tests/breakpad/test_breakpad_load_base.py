"""Where a module's first segment lies, when there is no ELF file to tell."""

import pytest
from support.breakpad import BUILD_ID, member, sym, write_folder
from support.perf_data import Recording
from support.perf_views import stack_names
from support.simpleperf_data import EXECUTABLE, READ_ONLY, File, Kind, Simpleperf
from support.tool import diagnostics

PATH, BASE = "/absent/libdemo.so", 0x7F0000400000
SYMBOLS = "FUNC {first:x} 10 0 first\nFUNC {wanted:x} 10 0 wanted\nPUBLIC {last:x} 0 _fini\n"


def named(tmp_path, recording, code, address):
    """`code` is the module's address of its first function; the sample is one page further."""
    body = SYMBOLS.format(first=code, wanted=code + 0x1000, last=code + 0x1010)
    store = write_folder(tmp_path / "store", {member(): sym(body)})
    recording.build_id(PATH, BUILD_ID)
    recording.sample(address + code + 0x1004, 9)
    arguments = recording.write(tmp_path), "--symbols", store
    return stack_names(*arguments)[0][0], "guessed_base" in diagnostics(*arguments)


# Triples of address, file offset and protection; and the first function.
LAYOUTS = {
    "GNU ld": ([(0, 0, READ_ONLY), (0x2000, 0x2000, EXECUTABLE)], 0x2040),
    "GNU ld, code first": ([(0, 0, EXECUTABLE), (0x210000, 0x10000, READ_ONLY)], 0x2840),
    "lld": ([(0, 0, READ_ONLY), (0x3000, 0x2000, EXECUTABLE)], 0x3840),
    "lld, all in the first page": ([(0, 0, READ_ONLY), (0x1000, 0, EXECUTABLE), (0x8000, 0, READ_ONLY)], 0x1840),
    "lld, 16 KiB pages": ([(0, 0, READ_ONLY), (0x8000, 0x4000, EXECUTABLE)], 0x8040),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("with_data", [True, False])
def test_from_the_mappings(tmp_path, layout, with_data):
    segments, code = LAYOUTS[layout]
    recording = Recording()
    for address, offset, protection in segments:
        if with_data or protection == EXECUTABLE:
            Simpleperf.map(recording, BASE + address, 0x4000, PATH, offset, protection)
    assert named(tmp_path, recording, code, BASE) == ("wanted", not with_data)


@pytest.mark.parametrize(("base", "linked_at"), [(BASE, 0), (0x400000, 0x400000)], ids=["library", "fixed addresses"])
def test_from_simpleperfs_table_which_it_outranks(tmp_path, base, linked_at):
    recording = Simpleperf()
    recording.files.append(File(PATH, Kind.ELF, [(linked_at + 0x3000, 0x2000, "exported")], linked_at + 0x3840, 0x2840))
    recording.map(base, 0x3000, PATH, 0, READ_ONLY)
    recording.map(base + 0x3000, 0x4000, PATH, 0x2000)
    assert named(tmp_path, recording, 0x3840, base) == ("wanted", False)
