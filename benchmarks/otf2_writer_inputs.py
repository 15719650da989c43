"""Builds the two programs that write the same events, and compares their files and the time they take to encode.

usage: otf2_writer_inputs.py BUILD_FOLDER FOLDER
"""

import filecmp
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = ("libotf2-write", "perfloom-write")
RUNS = 5


def writers(folder: Path, build: Path, shared: bool = False) -> None:
    """Both with the same compiler and flags, and each with its static library or each with its shared one."""
    ours = [f"-I{HERE.parent / 'include'}", f"-L{build}", f"-Wl,-rpath,{build.resolve()}"]
    for name, library in zip(PROGRAMS, ("open-trace-format2", "perfloom_otf2"), strict=True):
        flags = [*ours, f"-l:lib{library}.{'so' if shared else 'a'}", "-lm"]
        subprocess.run(["cc", "-O2", HERE / f"{name}.c", "-o", folder / name, *flags], check=True)


def encode_time(folder: Path, name: str) -> float:
    """CPU nanoseconds for each event, as the program measures them. It leaves its archive in NAME.out."""
    shutil.rmtree(folder / f"{name}.out", ignore_errors=True)
    done = subprocess.run([folder / name, folder / f"{name}.out"], capture_output=True, text=True, check=True)
    return float(re.findall(r"encode (\S+)", done.stdout)[0])


def compare(build: Path, folder: Path, shared: bool) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    writers(folder, build, shared)
    rounds = [[encode_time(folder, name) for name in PROGRAMS] for _ in range(RUNS)]
    theirs, ours = (sorted(times)[RUNS // 2] for times in zip(*rounds, strict=True))
    first, second = (folder / f"{name}.out" / "traces" for name in PROGRAMS)
    same = all(filecmp.cmp(path, second / path.name, shallow=False) for path in first.iterdir())
    for name in PROGRAMS:
        shutil.rmtree(folder / f"{name}.out")
    print(
        f"{'shared' if shared else 'static'}: libotf2 {theirs:.1f} ns, perfloom {ours:.1f} ns for each event,",
        f"{theirs / ours:.2f}x; the files {'are identical' if same else 'differ'}",
    )
    return same


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    results = [compare(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), shared) for shared in (False, True)]
    sys.exit(0 if all(results) else 1)
