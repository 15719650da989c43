"""`record`'s options for perf, and what makes a recording's functions have names."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from record_rig import await_that, is_alive, running
from support.adb_device import write_script
from support.elf import build
from support.live import skip_unless_perf_records
from support.tool import needs, run, table

BURN = """#include <time.h>
#define BURN for (clock_t end = clock() + 50000; clock() < end;) for (volatile int i = 0; i < 99999; i++)
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    skip_unless_perf_records()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "perfloom" / "recorded"


def names(*words):
    return {row["name"] for row in table("profile", *(words or ["perf.data"])) if row["metric"].startswith("cpu-clock")}


def program(function):
    return build("program", BURN + f"void {function}(void) {{ BURN; }} int main(void) {{ {function}(); }}")


def test_a_process_is_recorded_for_a_time_or_until_an_interrupt_and_lives_on(bystander):
    run("record", "--pid", bystander.pid, "--duration", "0.05", "-o", "timed.data")
    assert bystander.pid in {row["pid"] for row in table("tracks", "timed.data")}
    with running("record", "--pid", bystander.pid) as process:
        assert "until Ctrl-C" in process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert "error" not in process.communicate(timeout=60)[1]
    assert sorted(os.listdir()) == ["perf.data", "timed.data"] and is_alive(bystander.pid)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--pid", "999999999"], 1, "there is no process 999999999"),
        (["--pid", "1,self"], 2, "'self' is none"),
        (["--pid", "1", "true"], 2, "not both"),
        (["--android", "-F", "9"], 2, "-F does not go with --android"),
    ],
)
def test_bad_targets(words, status, said):
    words = [word.replace("1,", f"{os.getpid()},") for word in words]
    assert said in run("record", *words, status=status).stderr and not os.listdir()


def test_a_process_that_has_ended():
    with subprocess.Popen(["true"]) as zombie:
        await_that(lambda: not is_alive(zombie.pid))
        assert "has ended" in run("record", "--pid", zombie.pid, status=1).stderr


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("/absent/sh -e", "/absent/sh, which does not exist"),
        ("/bin/sh\r", "carriage return"),
        ("/etc/passwd", "not executable"),
    ],
)
def test_a_script_that_cannot_start(line, said):
    Path("script").write_text(f"#!{line}\n")
    Path("script").chmod(0o755)
    assert said in run("record", "./script", status=1).stderr and os.listdir() == ["script"]


def test_the_duration_ends_a_command_and_each_option_keeps_the_rest():
    run("record", "--duration", "0.1", "-F", "200", "--call-graph", "fp", "sleep", "1000")
    (command,) = (row["value"] for row in table("metadata", "perf.data") if row["key"] == "command")
    assert "cpu-clock/freq=200/" in command and "--call-graph fp" in command
    assert table("metrics", "perf.data")[0]["metric"] in ("cpu-clock", "cpu-clock:u")


@needs("cc")
def test_a_recording_outlives_its_build_and_the_cache_is_bounded(cache):
    cache.mkdir(parents=True)
    for age, name in enumerate(["newer", "older"], 1):
        with open(cache / name, "wb") as sparse:
            sparse.truncate(3 << 30)
        os.utime(cache / name, (0, 1000 - age))
    program("earlier")
    run("record", "./program")
    program("later")
    assert "earlier" in names()
    assert (cache / "newer").exists() and not (cache / "older").exists()
    shutil.rmtree(cache)
    assert "earlier" not in names()


@needs("cc")
def test_the_vdso():
    build(
        "program",
        "#include <time.h>\nint main(void) { struct timespec t; while (clock() < 50000) "
        "for (int i = 0; i < 9999; i++) clock_gettime(CLOCK_MONOTONIC, &t); }",
    )
    run("record", "./program")
    assert [row["symbols"] for row in table("binaries", "perf.data") if row["module"] == "[vdso]"] == ["stripped"]


def settings_of(*options, **environment):
    clean = {name: value for name, value in os.environ.items() if not re.match("NODE_|JAVA_|PYTHONPERF|DOTNET_", name)}
    run("record", *options, "sh", "-c", "env -0 >seen", env=clean | environment)
    return dict(entry.split("=", 1) for entry in Path("seen").read_text().split("\0") if entry)


def test_the_users_settings_stay_in_force():
    seen = settings_of(NODE_OPTIONS="--title=x", JAVA_TOOL_OPTIONS="-Da=b", PYTHONPERFSUPPORT="0")
    assert re.fullmatch("--perf-basic-prof-only-functions .*--title=x", seen["NODE_OPTIONS"])
    assert seen["JAVA_TOOL_OPTIONS"].endswith("+PreserveFramePointer -Da=b")
    assert (seen["PYTHONPERFSUPPORT"], seen["DOTNET_PerfMapEnabled"]) == ("0", "3")
    assert not {"NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "PYTHONPERFSUPPORT"} & set(settings_of("--no-runtime-options"))


def test_an_old_node_gets_only_what_it_knows(tmp_path):
    write_script(tmp_path / "bin" / "node", 'case "$NODE_OPTIONS" in *interpreted*) exit 9; esac')
    assert (
        settings_of(PATH=f"{tmp_path / 'bin'}:{os.environ['PATH']}")["NODE_OPTIONS"]
        == "--perf-basic-prof-only-functions"
    )


# As Python does: a trampoline that keeps no frame pointer, in anonymous memory, which a perf map names.
TRAMPOLINE = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
void inner(void) { BURN; }
int main(void) {
    char path[40], *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3", 11);
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx b py::outer:x.py\n", (long)code);
    fclose(map);
    fprintf(stderr, "%s\n", path);
    ((void (*)(void (*)(void)))code)(inner);
    return 0;
}
"""


@needs("cc")
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs x86-64")
def test_a_map_moves_to_the_cache_and_trampolines_are_unwound():
    build("program", BURN + TRAMPOLINE, "-O1", "-fomit-frame-pointer")
    assert not Path(run("record", "./program").stderr.splitlines()[0]).exists()
    stacks = [line for line in run("export", "folded", "perf.data").stdout.splitlines() if ";inner" in line]
    assert stacks and all(";main;py::outer:x.py;inner" in line for line in stacks)


@needs("gofmt", "strip")
def test_stripped_go():
    subprocess.run(["strip", "-o", "program", shutil.which("gofmt")], check=True)
    Path("long.go").write_text("package a\n" + "func f() { g(1 + 2) }\n" * 10000)
    run("record", "./program", "-l", "long.go")
    stacks = [line for line in run("export", "folded", "perf.data").stdout.splitlines() if ";go/parser." in line]
    whole = [line for line in stacks if "[truncated]" not in line and "runtime.goexit;" in line]
    assert len(whole) > len(stacks) / 2 and all("main.processFile" in line for line in whole)


@needs("cc")
def test_stack_copies_that_are_kept_in_memory_unwind_as_those_of_a_plain_file():
    source = "void down(int n) { volatile char room[300] = {n}; if (n) down(n - 1);"
    source += "for (volatile int i = 0; i < 9999; i++); }"
    build("program", BURN + source + "int main(void) { for (int n = 0; clock() < 100000; n++) down(n % 70); }")
    run("record", "./program")
    subprocess.run(["perf", "inject", "-i", "perf.data", "-o", "plain.data"], check=True)
    kept = run("export", "folded", "perf.data").stdout
    assert ";main;down;down" in kept and kept == run("export", "folded", "plain.data").stdout
