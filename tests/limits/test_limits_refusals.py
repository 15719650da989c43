"""Past each limit of docs/limits.md comes a refusal that names it, within 1 GB of addresses and a second of CPU."""

import gzip
import io
import itertools
import json
import os
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest
from limits_inputs import TEXTS, java_profile, profile, trace, write_sparse
from support import litmus_overheads as ft
from support.breakpad import name_at
from support.darshan_log import Log
from support.otf2_archive import Archive
from support.perf_data import PID, Recording
from support.simpleperf_data import KERNEL_SYMBOLS, Simpleperf
from support.tool import SANITIZED, run, table

MIB, GIB = 1 << 20, 1 << 30
PIPE_HEADER = b"PERFILE2" + struct.pack("<Q", 16)


def cap():
    if not SANITIZED:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # Each thread has its stack and its heap.
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


def refusal(*arguments, status=1, **options):
    return run(*arguments, status=status, preexec_fn=cap, **options).stderr


def zstd_of_zeros(start, size, window=0x58):
    """A frame with one stored block, and then runs of 128 KiB at four bytes each."""
    blocks = [(len(start) << 3).to_bytes(3, "little") + start] + [b"\x02\x00\x10\x00"] * (size >> 17)
    return b"\x28\xb5\x2f\xfd\x00" + bytes([window]) + b"".join(blocks) + b"\x01\x00\x00"


def zipped(content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner", content)
    return out.getvalue()


def test_nesting():
    content = profile().as_file()
    for _ in range(5):
        content = zipped(content)
    assert "nest more than 4 deep" in refusal("-", input=content)


def test_expansion():
    assert "10000 times its size" in refusal("-", input=zstd_of_zeros(PIPE_HEADER, 100 * GIB))


@pytest.mark.parametrize("outer", [gzip.compress, zipped])
def test_expansion_counts_through_all_layers(outer):
    """Each layer stays under the limit: the inner one expands 6,000 times."""
    skipped = b"\x50\x2a\x4d\x18" + struct.pack("<I", 128) + bytes(128)
    inner = zstd_of_zeros(PIPE_HEADER, MIB) + (skipped + zstd_of_zeros(b"\0", MIB)) * 20_000
    assert "10000 times its size" in refusal("-", input=outer(inner))


def test_expansion_inside_perf_data():
    recording, size = Simpleperf(), 8 * MIB + 8
    frame = zstd_of_zeros(recording.pack("IHH", KERNEL_SYMBOLS, size >> 16, size & 0xFFFF), size)
    recording.compress(codec=lambda _: frame * 1000, body_size=1000)
    assert "10000 times its size" in refusal(recording.write(Path()))


def test_a_zstd_window():
    assert "more than 2 GiB" in refusal("-", input=zstd_of_zeros(PIPE_HEADER, MIB, window=22 << 3))


@pytest.mark.parametrize("name", ["results.csv", "hyperfine.json", "kallsyms", "mapping.txt", f"perf-{PID}.map"])
def test_a_text_file(name):
    write_sparse(name, (TEXTS[name] + "\n" * 20_000).encode(), GIB)
    path = (java_profile() if name == "mapping.txt" else profile()).write(Path())
    arguments = {"kallsyms": [path, "--kallsyms", name], "mapping.txt": [path, "--proguard", name]}.get(name, [name])
    is_map = name.endswith(".map")
    assert "limit of 1 GiB" in refusal(*[path] if is_map else arguments, status=0 if is_map else 1)


def test_text_through_a_pipe():
    with subprocess.Popen(["cat", "/dev/zero"], stdout=subprocess.PIPE) as zeros:
        assert "128 MiB for a pipe" in refusal(profile().write(Path()), "--kallsyms", "-", stdin=zeros.stdout)


def test_results():
    deep = '{"results": [{"command": "a", "times": [1], "x": ' + "[" * 1_000_000
    assert "more than 64 deep" in refusal("-", input=deep.encode())
    keys = TEXTS["go.txt"] + "".join(f"key{number}: 1\n" for number in range(100_000))
    assert "more than 256 keys" in refusal("-", input=keys.encode())
    assert "more than 256 fields" in refusal("-", input=b"benchmark,value\na,1" + b",1" * 1_000_000)
    Path("wide").write_text("benchmark,value" + ",x" * 256 + "\n")
    assert "there may be 256" in refusal("wide", "--input-format", "csv")
    assert "up to 1e100" in refusal("-", input=b"benchmark,value\na,1e101\n")


@pytest.mark.parametrize(
    ("text", "words"), [("{'a': " + "[" * 60_000, "32 deep"), ("{}" + " " * 65_536, "64 KiB")], ids=[0, 1]
)
def test_params(text, words):
    Path("params.py").write_text(text)
    assert words in refusal(ft.write(Path("overheads.bin"), ft.pairs([5])))


def test_a_symbol_file():
    assert "limit of 16 GiB" in refusal("symbolize", write_sparse("a.sym", TEXTS["demo.sym"].encode(), 16 * GIB), "1")
    write_sparse("a.sym", TEXTS["demo.sym"].encode() + b"FUNC 3000 10 0 ", 5 * MIB, b"\nFUNC 4000 10 0 after\n")
    assert "skipped 1 line" in refusal("symbolize", "a.sym", "3000", status=0)
    assert name_at("a.sym", 0x4000)[0] == "after"


def test_a_demangled_name():
    """Each level of templates doubles it."""
    mangled = "_Z1f1AIiiE" + "".join(f"S_IS{level}_S{level}_E" for level in "0123456789ABCDEFGHIJKLMNOPQRSTUV")
    recording = Simpleperf()
    recording.load("/system/lib64/libdemo.so", [mangled, "_Z1f1AIiiES_IS0_S0_E"])
    recording.hit(10, mangled, "_Z1f1AIiiES_IS0_S0_E")
    names = {row["name"] for row in table("profile", recording.write(Path()), preexec_fn=cap)}
    assert mangled in names and len(names) == 2 and not any(name.startswith("_Z") for name in names - {mangled})


def test_a_section_of_perf_data():
    recording = profile()
    content = bytearray(recording.as_file())
    struct.pack_into("<Q", content, recording.data_offset + len(b"".join(recording.records)) + 8, 256 * MIB + 1)
    assert "the limit is 256 MiB" in refusal(write_sparse("perf.data", bytes(content), GIB))


def test_a_record_of_simpleperf():
    recording = Simpleperf()
    size = 256 * MIB + 8
    recording.records.append(recording.pack("IHH", KERNEL_SYMBOLS, size >> 16, size & 0xFFFF))
    assert "the limit is 256 MiB" in refusal(write_sparse("perf.data", recording.as_file(killed=True), GIB))


def test_open_regions():
    archive = Archive(Path(), chunk=16 * MIB)
    location = archive.location().enter(1, "f")
    location.chunks[0][0] += (b"\x0c" + archive.encoding.field("i", 0)) * MIB
    location.chunks[0][1] += MIB
    assert "nest more than 262144 deep" in refusal(archive.write())


def test_an_otf2_record():
    anchor = trace(".", chunk=4 * GIB).write()
    events = Path("traces/0.evt").read_bytes()[:-2]
    write_sparse("traces/0.evt", events + struct.pack("<BBQ", 200, 255, 2 * GIB), 2 * GIB, b"\2\1")
    assert "the limit is 64 MiB" in refusal(anchor)


def test_an_otf2_time():
    archive = trace(".")
    archive.locations[0].call(2**63, 2**63 + 1, "late")
    assert "more than a century" in refusal(archive.write())


def long_job(log):
    log.exe = b"x" * MIB


def endless_region(log):
    log.stored["DXT_POSIX"] = zlib.compress(bytes(16 * MIB)) * 1000


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda log: setattr(log, "nprocs", 4 * MIB + 1), "from 1 to 4194304"),
        (long_job, "more than 64 KiB"),
        (endless_region, "more than 400 times"),
        (lambda log: log.add("POSIX", "n" * 20_000), "longer than 16 KiB"),
        (lambda log: log.raw("LUSTRE", "f", 0, [4097, 0]), "at most 4096"),
        (lambda log: log.raw("LUSTRE", "f", 0, [1, MIB + 1]), "at most 1048576"),
        (lambda log: log.raw("HEATMAP", "heatmap:POSIX", 0, [0.1, MIB + 1, 0, 0]), "at most 1048576"),
    ],
)
def test_darshan(spoil, words):
    log = Log().add("POSIX", "f")
    spoil(log)
    assert words in refusal(log.write(Path("log")))


def aliases(levels):
    lists = "".join(f"  v{n}: &v{n} [{', '.join([f'*v{n - 1}' if n else 'x'] * 10)}]\n" for n in range(levels))
    return f"variables:\n{lists}benchmarks: [a]\ncommand: 'true'"


def matrix(benchmarks, configurations):
    names = {"benchmarks": benchmarks, "configurations": configurations}
    return json.dumps({"command": "true"} | {key: [f"n{i}" for i in range(count)] for key, count in names.items()})


def variables(count):
    return json.dumps({"variables": dict.fromkeys(map("v{}".format, range(count)), 1)})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (lambda: "a: " + "[" * 1_000_000, "32 levels"),
        (lambda: aliases(12), "more than 16 MiB"),
        (lambda: json.dumps({"variables": {"v": "x" * MIB}, "benchmarks": {"a": {"command": "{v}" * 1000}}}), "64 MiB"),
        (lambda: matrix(101, 100), "more than 10,000 cells"),
        (lambda: matrix(5000, 5000), "more than 10,000 cells"),
        (lambda: variables(100_000), "more than 10,000 keys"),
        (lambda: "[" + ", ".join(f"&a{n} x" for n in range(100_000)) + "]", "10,000 anchors"),
    ],
)
def test_a_suite(text, words):
    Path("suite.yaml").write_text(text())
    assert words in refusal("bench", "-f", "suite.yaml", status=2)


def test_the_size_of_a_suite():
    assert "limit of 16 MiB" in refusal("bench", "-f", write_sparse("suite.yaml", 16 * MIB + 1))


def test_parameters():
    lists = itertools.chain.from_iterable(("-P", name, 1, 1000) for name in "abc")
    assert "more than 10,000 cells" in refusal("bench", *lists, "true {a} {b} {c}", status=2)


def test_a_command_and_its_output():
    Path("suite.yaml").write_text(json.dumps({"benchmarks": {"a": {"command": "true " + "x" * 140_000}}}))
    assert "longer than 128 KiB" in refusal("bench", "-f", "suite.yaml")
    assert "printed more than 256 MiB" in refusal("bench", "cat /dev/zero", "--metric", "cost")


def test_a_reply():
    Path("server.py").write_text(
        """
import socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while not (peer := listener.accept()[0]).recv(65536):
    pass
peer.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
while True:
    peer.sendall(bytes(1 << 20))
"""
    )
    suite = {"server": f"{sys.executable} -S server.py {{port}}", "benchmarks": {"a": {"collect": {"path": "/"}}}}
    Path("suite.yaml").write_text(json.dumps(suite))
    assert "larger than 64 MiB" in refusal("bench", "-f", "suite.yaml")


def test_the_deepest_call_chain_that_a_record_can_hold():
    recording = Recording()
    recording.sample(0x1000, 1, callers=range(0x2000, 0x2000 + 8183))
    assert len(table("stacks", recording.write(Path()), preexec_fn=cap)) == 8184
