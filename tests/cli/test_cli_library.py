"""The shared library and the example program, which lie beside the command."""

import ctypes
import json
import re
import subprocess
from pathlib import Path

import pytest
from cli_inputs import perf_bytes, write_calls
from support.tool import BINARY, ROOT, SANITIZED, needs, run, table

LIBRARY = BINARY.with_name("libperfloom.so")


def example(*arguments):
    return subprocess.run([BINARY.with_name("example_scan"), *arguments], capture_output=True, text=True, check=False)


def test_the_example_prints_the_five_hottest():
    done = example(write_calls("run", [([f"f{cost}"], cost) for cost in range(1, 9)]))
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == ["8", "f8", "7", "f7", "6", "f6", "5", "f5", "4", "f4"]


@pytest.mark.parametrize("name", ["missing", "cut"])
def test_the_example_reports_errors(name):
    Path("cut").write_bytes(perf_bytes(100)[:1000])
    done = example(name)
    assert done.returncode == 1
    assert done.stderr.startswith(name) and "hint" in done.stderr


@needs("nm")
@pytest.mark.skipif(SANITIZED, reason="sanitizers add symbols")
def test_only_the_functions_of_the_headers_are_exported():
    headers = "".join(path.read_text() for path in (ROOT / "include" / "perfloom").glob("*.h"))
    declared = set(re.findall(r"^PFL_API [^(]*?(\w+)\(", headers, re.M))
    symbols = subprocess.run(["nm", "-D", "--defined-only", LIBRARY], capture_output=True, text=True, check=True)
    assert "pfl_open" in declared
    exported = {line.split()[-1] for line in symbols.stdout.splitlines()}
    assert {name.partition("@@PERFLOOM_0.")[0] for name in exported if not name.startswith("PERFLOOM_")} == declared
    assert all("PERFLOOM_" in name for name in exported)


@pytest.fixture
def scan():
    if SANITIZED:
        pytest.skip("a sanitized library cannot be loaded")
    pyarrow = pytest.importorskip("pyarrow")
    library = ctypes.CDLL(str(LIBRARY))
    library.pfl_open.restype = library.pfl_scan.restype = ctypes.c_void_p

    def read_all(name, *paths):
        inputs = (ctypes.c_char_p * (len(paths) + 1))(*map(bytes, paths))
        trace, stream = ctypes.c_void_p(), (ctypes.c_void_p * 5)()
        assert library.pfl_open(inputs, None, ctypes.byref(trace)) is None
        error = library.pfl_scan(trace, name.encode(), None, stream)
        library.pfl_close(trace)
        assert error is None
        return pyarrow.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()

    return read_all


def test_pyarrow_reads_what_the_command_prints(scan, recording):
    recording.write_bytes(perf_bytes(5000))
    inputs = [recording, write_calls("run", [(["main", b"caf\xe9"], 5), (["日本", "日本"], 7)])]
    columns = json.loads(run("table", "--list", "--format", "json").stdout)
    contents = json.loads(run("info", *inputs, "--format", "json").stdout)["contents"]
    for name in sorted({row["table"] for row in contents} | {"messages"}):
        arrow = scan(name, *inputs)
        arrow.validate(full=True)
        rows = arrow.to_pylist()
        for key in [c["column"] for c in columns if c["table"] == name and c["unit"] == "JSON"]:
            for row in rows:
                row[key] = row[key] and json.loads(row[key])
        assert rows == table(name, *inputs), name


def test_pyarrow_hears_why_a_stream_failed(scan, recording):
    recording.write_bytes(perf_bytes(100)[:1000])
    with pytest.raises((OSError, ValueError), match=r"perf\.data: byte \d+"):
        scan("samples", recording)
