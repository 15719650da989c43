"""Makes the large inputs, and the peers that have to be built. What is already there is kept."""

import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def record(folder: Path, name: str, *arguments: str, environment: dict[str, str] | None = None) -> None:
    partial = f"{name}.partial"
    command = ["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", partial, *arguments]
    subprocess.run(command, cwd=folder, env={"PATH": "/usr/bin:/bin", **(environment or {})}, check=True)
    (folder / partial).rename(folder / name)


def frame_pointers(folder: Path) -> None:
    """fp.data: 30 s of a Go program that type-checks packages, at 25 kHz."""
    if (folder / "fp.data").exists():
        return
    root = subprocess.run(["/usr/bin/go", "env", "GOROOT"], env={}, capture_output=True, text=True, check=True)
    go = {"GOROOT": root.stdout.strip(), "CGO_ENABLED": "0", "GO111MODULE": "off", "GOCACHE": str(folder / "go-cache")}
    subprocess.run(["/usr/bin/go", "build", "-o", "typecheck", HERE / "typecheck.go"], cwd=folder, env=go, check=True)
    record(folder, "fp.data", "-F", "25000", "-g", "./typecheck", environment={**go, "GOGC": "400", "GOMAXPROCS": "1"})


def copied_stacks(folder: Path) -> None:
    """dwarf.data: Python's debug build compiling its standard library, at 4 kHz."""
    if not (folder / "dwarf.data").exists():
        program = ["python3-dbg", "-B", str(HERE / "compile_stdlib.py")]
        record(folder, "dwarf.data", "-F", "4000", "--call-graph", "dwarf", *program)


def otf2(folder: Path) -> None:
    """otf2/: 20 million events on 16 ranks, written by libotf2; and the loop over libotf2 that reads them."""
    for name in ("libotf2-read", "libotf2-write"):
        if not (folder / name).exists():
            subprocess.run(["cc", "-O2", HERE / f"{name}.c", "-o", folder / name, "-lopen-trace-format2"], check=True)
    if not (folder / "otf2" / "traces.otf2").exists():
        shutil.rmtree(folder / "otf2", ignore_errors=True)
        subprocess.run([folder / "libotf2-write", folder / "otf2"], stdout=subprocess.DEVNULL, check=True)
