"""The small library, its headers, and the programs that use it."""

import re
import subprocess

import pytest
from otf2_both import LIBRARY, files_of, otf2_library, otf2_print
from support.tool import BINARY, ROOT, SANITIZED, diagnostics, needs, table

needs_libotf2 = pytest.mark.skipif(not otf2_library.HEADERS.is_dir(), reason="needs libotf2")


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.threaded
def test_the_example_traces_its_threads(tmp_path):
    output(BINARY.with_name("trace_self"), tmp_path)
    assert {row["name"]: row["count"] for row in table("profile", tmp_path)} == {"work": 4, "count_primes": 200}
    found = [row["attributes"]["found"] for row in table("events", tmp_path) if row["attributes"]]
    assert sum(found) == 33860  # The primes below 400,000.
    assert diagnostics(tmp_path) == {}
    again = subprocess.run([BINARY.with_name("trace_self"), tmp_path], capture_output=True, text=True, check=False)
    assert again.returncode == 1 and "traces.otf2: there is an archive already" in again.stderr


@needs("readelf")
@pytest.mark.skipif(SANITIZED, reason="sanitizers add libraries")
def test_the_library_needs_only_libc():
    needed = re.findall(r"NEEDED.*\[(\w+)", output("readelf", "-d", LIBRARY))
    assert set(needed) - {"libpthread", "ld"} == {"libc"}


@pytest.mark.parametrize(("compiler", "language"), [("cc", "c11"), ("c++", "c++11")])
@needs("cc", "c++")
def test_the_headers_are_strict_c_and_cpp(compiler, language):
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", f"-std={language}", "-x", language[:-2]]
    source = "#include <perfloom/otf2_writer.h>\n#include <perfloom/perfloom.h>\n"
    assert output(compiler, *flags, "-I", ROOT / "include", "-", input=source) == ""


@needs("cc")
@needs_libotf2
def test_the_constants_are_those_of_libotf2():
    names = re.findall(r"PFL_(\w+) =", (ROOT / "include/perfloom/otf2_constants.h").read_text())
    assert len(names) > 200
    source = "#include <otf2/otf2.h>\n#include <perfloom/otf2_writer.h>\n"
    since_3_0 = re.compile("OPENMP_TARGET|ROLE_CANCEL|ROLE_KERNEL|COMM_LOCATION_GROUPS")
    for name in names:
        check = f'_Static_assert((int)PFL_{name} == (int){name}, "{name}");\n'
        source += f"#if OTF2_VERSION_MINOR >= 2\n{check}#endif\n" if since_3_0.search(name) else check
    output("cc", "-fsyntax-only", "-I", ROOT / "include", "-xc", "-", input=source)


@needs("cc", "otf2-print")
@needs_libotf2
@pytest.mark.skipif(SANITIZED, reason="another compiler cannot link a sanitized library")
def test_the_two_benchmarks_write_the_same_files(tmp_path):
    # One compiler for both, since the order in which they draw random numbers for a call's arguments is its choice.
    ours = [ROOT / "benchmarks/perfloom-write.c", "-I", ROOT / "include", LIBRARY.with_suffix(".a"), "-pthread"]
    output("cc", *ours, "-o", tmp_path / "perfloom-write")
    output("cc", ROOT / "benchmarks/libotf2-write.c", "-o", tmp_path / "peer", "-lopen-trace-format2")
    output(tmp_path / "peer", tmp_path / "theirs", "350")
    output(tmp_path / "perfloom-write", tmp_path / "ours", "350")
    assert (tmp_path / "ours/traces/0.evt").stat().st_size > 1 << 20
    assert len(files_of(tmp_path / "ours")) == 33 and files_of(tmp_path / "ours") == files_of(tmp_path / "theirs")
    assert "perfloom-write" in otf2_print("-I", tmp_path / "ours/traces.otf2")
