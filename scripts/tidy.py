"""usage: tidy.py BUILD FILE...

Runs clang-tidy on each file, on all CPUs. A file that has passed is not checked again until it, a header of it, its
flags, .clang-tidy or clang-tidy itself changes; ~/.cache/perfloom-tidy remembers that.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "perfloom-tidy")


def fingerprint(command: list[str], checks: bytes) -> str:
    """Of the file's whole text, comments included, with that of each header in its place."""
    output = command.index("-o")
    flags = [word for word in command[1:output] + command[output + 2 :] if word != "-c"]
    text = subprocess.check_output(["clang", "-E", "-frewrite-includes", "-w", *flags])
    return hashlib.sha256((checks + shlex.join(flags).encode() + text).replace(bytes(ROOT), b"")).hexdigest()


def main() -> int:
    build, *names = sys.argv[1:]
    entries = json.loads(Path(build, "compile_commands.json").read_text(encoding="utf-8"))
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}
    checks = subprocess.check_output(["clang-tidy", "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    PASSED.mkdir(parents=True, exist_ok=True)

    def passes(name: str) -> bool:
        command = commands.get(Path(name).resolve())
        mark = PASSED / fingerprint(command, checks) if command else None  # Else clang-tidy guesses the flags.
        if mark and mark.exists():
            return True
        done = subprocess.run(["clang-tidy", "--quiet", "-p", build, name], capture_output=True, text=True)
        if done.returncode:
            print(done.stdout + done.stderr, flush=True)
        elif mark:
            mark.touch()
        return not done.returncode

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, names)).count(False)
    print(f"clang-tidy passed {len(names) - failures} of {len(names)} files")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
