"""Makes the large inputs, and the peers that have to be built. What is already there is kept."""

import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYTHON_DBG = "/usr/bin/python3-dbg"


def record(folder: Path, name: str, *arguments: str, environment: dict[str, str] | None = None) -> None:
    partial = f"{name}.partial"
    command = ["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", partial, *arguments]
    subprocess.run(command, cwd=folder, env={"PATH": "/usr/bin:/bin", **(environment or {})}, check=True)
    (folder / partial).rename(folder / name)


def build_typecheck(folder: Path) -> dict[str, str]:
    """Returns the environment to run it in."""
    root = subprocess.run(["/usr/bin/go", "env", "GOROOT"], env={}, capture_output=True, text=True, check=True)
    go = {"GOROOT": root.stdout.strip(), "CGO_ENABLED": "0", "GO111MODULE": "off", "GOCACHE": str(folder / "go-cache")}
    if not (folder / "typecheck").exists():
        subprocess.run(
            ["/usr/bin/go", "build", "-o", "typecheck", HERE / "typecheck.go"], cwd=folder, env=go, check=True
        )
    return {**go, "GOGC": "400", "GOMAXPROCS": "1"}


def frame_pointers(folder: Path) -> None:
    """fp.data: 30 s of a Go program that type-checks packages, at 25 kHz."""
    if not (folder / "fp.data").exists():
        record(folder, "fp.data", "-F", "25000", "-g", "./typecheck", environment=build_typecheck(folder))


def copied_stacks(folder: Path) -> None:
    """dwarf.data: Python's debug build compiling its standard library, at 4 kHz."""
    if not (folder / "dwarf.data").exists():
        program = ["python3-dbg", "-B", str(HERE / "compile_stdlib.py")]
        record(folder, "dwarf.data", "-F", "4000", "--call-graph", "dwarf", *program)


def compressed_stacks(folder: Path) -> None:
    """packed.data: the same with copies of 16 KiB, compressed as `perfloom record` does."""
    if not (folder / "packed.data").exists():
        program = ["python3-dbg", "-B", str(HERE / "compile_stdlib.py")]
        record(folder, "packed.data", "-F", "4000", "-z", "--call-graph", "dwarf,16384", *program)


def addresses(folder: Path) -> None:
    """addresses.txt: every 29th byte of each function in Python's debug build, which makes about 100,000."""
    if (folder / "addresses.txt").exists():
        return
    listing = subprocess.run(["nm", "-S", "--defined-only", PYTHON_DBG], capture_output=True, text=True, check=True)
    symbols = [words for words in map(str.split, listing.stdout.splitlines()) if len(words) == 4]
    functions = [(int(start, 16), int(size, 16)) for start, size, kind, _ in symbols if kind in "Tt"]
    lines = [f"{address:#x}\n" for start, size in functions for address in range(start, start + size, 29)]
    (folder / "addresses.txt").write_text("".join(lines))


def recordings(folder: Path) -> None:
    """runs/: 20 recordings of 1.5 s of the same Go program, at 10 kHz, as a CI job leaves them."""
    go = build_typecheck(folder)
    (folder / "runs").mkdir(exist_ok=True)
    for name in (f"runs/perf-{number}.data" for number in range(20)):
        if not (folder / name).exists():
            record(folder, name, "-F", "10000", "-g", "sh", "-c", "timeout 1.5 ./typecheck; true", environment=go)


def otf2(folder: Path) -> None:
    """otf2/: 20 million events on 16 ranks, written by libotf2; and the loop over libotf2 that reads them."""
    for name in ("libotf2-read", "libotf2-write"):
        if not (folder / name).exists():
            subprocess.run(["cc", "-O2", HERE / f"{name}.c", "-o", folder / name, "-lopen-trace-format2"], check=True)
    if not (folder / "otf2" / "traces.otf2").exists():
        shutil.rmtree(folder / "otf2", ignore_errors=True)
        subprocess.run([folder / "libotf2-write", folder / "otf2"], stdout=subprocess.DEVNULL, check=True)
