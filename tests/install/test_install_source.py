"""Building from a clone and from the source tarball, and linking with what that installs."""

import os
import re
import shutil
from pathlib import Path

import pytest
from installing import RECORDING, as_user, check_main_job, compiler_cache, give_to_user, output, package
from support.tool import BINARY, ROOT

HERE = Path(__file__).parent


def install(source, prefix):
    """Leaves nothing where it was built or installed, so that no path of those places can be in use."""
    output("make", "-C", source, "install", f"PREFIX={prefix}.first", env=compiler_cache(source))
    shutil.rmtree(source)
    return Path(f"{prefix}.first").rename(prefix)


@pytest.fixture(scope="module")
def prefix(home):
    output("git", "clone", "--quiet", ROOT.as_uri(), home / "clone")
    return install(home / "clone", home / "prefix")


@pytest.fixture(scope="module")
def programs(home):
    folder = shutil.copytree(HERE / "programs", home / "programs")
    for name in ("scan.c", "trace_self.c"):
        shutil.copy(ROOT / "examples" / name, folder)
    give_to_user(folder)
    return folder


def test_a_clone_runs_the_main_job(home, prefix):
    check_main_job(home, prefix / "bin" / "perfloom")


def test_the_source_tarball_runs_the_main_job(home):
    tarball = package("perfloom-*.*.?.tar.gz")
    output("tar", "-xf", tarball, "-C", home)
    check_main_job(home, install(home / tarball.name.removesuffix(".tar.gz"), home / "other") / "bin" / "perfloom")


def test_man_and_bash_find_their_files_by_the_command(home, prefix):
    assert "--min-percent" in as_user(home, "man", "perfloom", PATH=f"{prefix}/bin:/usr/bin:/bin")
    script = f"source {prefix}/share/bash-completion/completions/perfloom; complete -p perfloom"
    assert "_perfloom" in as_user(home, "bash", "-c", script)


def check_program(home, prefix, program, shared):
    """Each program's name starts with that of its source."""
    needed = re.findall(r"NEEDED +(libperfloom\S*)", output("objdump", "-p", program))
    library = "libperfloom_otf2.so.0" if program.name.startswith("trace_self") else "libperfloom.so.0"
    assert needed == [library] * shared
    trace = f"{program}.trace"
    arguments = {"sca": [RECORDING[0]], "rep": RECORDING[::2], "tra": [trace]}[program.name[:3]]
    said = as_user(home, program, *arguments, LD_LIBRARY_PATH=prefix / "lib")
    if program.name.startswith("trace_self"):
        assert "count_primes" in as_user(home, prefix / "bin" / "perfloom", trace)
    elif program.name.startswith("scan"):
        assert "orbits" in said
    else:
        assert "simulate → sum_forces → attract" in said


@pytest.mark.parametrize("shared", [True, False], ids=["shared", "static"])
@pytest.mark.parametrize(
    ("source", "library"), [("scan.c", "perfloom"), ("report.cpp", "perfloom"), ("trace_self.c", "perfloom_otf2")]
)
def test_pkg_config(home, prefix, programs, source, library, shared):
    compiler = "c++ -std=c++11 -pedantic" if source.endswith(".cpp") else "cc"
    libraries = f"$(pkg-config --libs {library})"
    if not shared:
        libraries = f"$(pkg-config --static --libs {library} | sed 's/-l{library} /-l:lib{library}.a /')"
    program = programs / f"{Path(source).stem}-{shared}"
    line = f"{compiler} -Wall -Werror programs/{source} $(pkg-config --cflags {library}) {libraries} -o {program}"
    as_user(home, "sh", "-c", line, PKG_CONFIG_PATH=prefix / "lib" / "pkgconfig")
    check_program(home, prefix, program, shared)


def test_a_program_with_no_shared_library_at_all_can_write_traces(home, prefix, programs):
    line = "cc -static programs/trace_self.c $(pkg-config --static --cflags --libs perfloom_otf2) -o trace_self"
    as_user(home, "sh", "-c", line, PKG_CONFIG_PATH=prefix / "lib" / "pkgconfig")
    check_program(home, prefix, home / "trace_self", shared=False)


def test_find_package(home, prefix, programs):
    as_user(home, "cmake", "-S", programs, "-B", "built", f"-DCMAKE_PREFIX_PATH={prefix}")
    as_user(home, "cmake", "--build", "built", "--parallel", str(os.cpu_count()))
    for name in ("scan", "report", "trace_self"):
        check_program(home, prefix, home / "built" / name, shared=True)
        check_program(home, prefix, home / "built" / f"{name}_static", shared=False)


def defined_in(file):
    """The object file of each symbol."""
    lines = output("nm", "--defined-only", "--extern-only", "--print-file-name", file).splitlines()
    return {line.split()[-1]: line.split(":")[-2] for line in lines}


@pytest.mark.parametrize("library", ["libperfloom.a", "libperfloom_otf2.a"])
def test_the_static_libraries_keep_to_their_prefix(prefix, library):
    assert {name[:4] for name in defined_in(prefix / "lib" / library)} == {"pfl_"}


def test_of_libiberty_only_the_parts_that_permit_it_are_linked():
    [library] = re.findall(r"^IBERTY:\w+=(.*)", BINARY.with_name("CMakeCache.txt").read_text(), re.MULTILINE)
    ours = defined_in(BINARY)
    linked = {member for name, member in defined_in(library).items() if name in ours}
    assert linked == {"cp-demangle.o", "rust-demangle.o", "safe-ctype.o"}
