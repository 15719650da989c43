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


def writers(folder: Path, build: Path) -> None:
    """Both with the same compiler and flags, and each with its shared library."""
    ours = [f"-I{HERE.parent / 'include'}", f"-L{build}", f"-Wl,-rpath,{build.resolve()}", "-lperfloom_otf2"]
    for name, flags in zip(PROGRAMS, (["-lopen-trace-format2"], ours), strict=True):
        subprocess.run(["cc", "-O2", HERE / f"{name}.c", "-o", folder / name, *flags], check=True)


def encode_time(folder: Path, name: str) -> float:
    """CPU nanoseconds for each event, as the program measures them. It leaves its archive in NAME.out."""
    shutil.rmtree(folder / f"{name}.out", ignore_errors=True)
    done = subprocess.run([folder / name, folder / f"{name}.out"], capture_output=True, text=True, check=True)
    return float(re.findall(r"encode (\S+)", done.stdout)[0])


def main(build: Path, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    writers(folder, build)
    rounds = [[encode_time(folder, name) for name in PROGRAMS] for _ in range(RUNS)]
    theirs, ours = (sorted(times)[RUNS // 2] for times in zip(*rounds, strict=True))
    first, second = (folder / f"{name}.out" / "traces" for name in PROGRAMS)
    same = all(filecmp.cmp(path, second / path.name, shallow=False) for path in first.iterdir())
    for name in PROGRAMS:
        shutil.rmtree(folder / f"{name}.out")
    print(f"libotf2 {theirs:.1f} ns, perfloom {ours:.1f} ns for each event: {theirs / ours:.2f}x")
    print("the files are identical" if same else "the files differ")
    return 0 if same else 1


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]).resolve()))
