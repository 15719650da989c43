"""What the tests of the packages share."""

import json
import os
import re
import subprocess
from pathlib import Path

from support.tool import BINARY, ROOT, table

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}
RECORDING = ["recording/perf.data.zst", "--symfs", "recording"]


def package(pattern):
    [found] = (BINARY.parent / "dist").glob(pattern)
    return found


def output(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1800, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def give_to_user(path):
    if IS_ROOT:
        os.chown(path, NOBODY, NOBODY)


def as_user(home, *command, **variables):
    """Runs it without privileges, and with nothing of our environment."""
    identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}
    return output(*command, cwd=home, env={"HOME": home, "PATH": "/usr/bin:/bin", **variables}, **identity)


def compiler_cache(folder):
    """The environment in which a build under that folder finds what was compiled in the checkout."""
    return {**os.environ, "CCACHE_BASEDIR": str(folder)}


def check_main_job(home, command):
    assert "simulate → sum_forces → attract" in as_user(home, command, *RECORDING)
    assert "attract" in as_user(home, command, *RECORDING, "--format", "html")
    expected = table("profile", *RECORDING, cwd=ROOT / "examples")
    from_archive = as_user(home, command, "table", "profile", "recording.tar.gz", *RECORDING[1:], "--format", "json")
    assert json.loads(from_archive) == expected


def check_sql(home, command):
    """DuckDB is in no package. It lies in the checkout here, which an ordinary user may not be able to read."""
    query = [command, "query", "select count(*) as n from samples", RECORDING[0], "--format", "csv"]
    counted = output(*query, cwd=home, env={"PERFLOOM_DUCKDB": BINARY.parent / "duckdb" / "lib" / "libduckdb.so"})
    assert counted.split() == ["n", str(len(table("samples", home / RECORDING[0])))]


def libraries_from_elsewhere(folder, part="."):
    """The names and paths of those from outside a folder that are loaded by the programs and libraries in it."""
    found = re.findall(r"(\S+) => (/.*|not found)", output("ldd", *linked_files(folder / part)))
    paths = {name: Path(path.split(" (0x")[0]) for name, path in found}
    return {name: path for name, path in paths.items() if not path.resolve().is_relative_to(folder)}


def linked_files(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]


def needed_glibc(folder):
    versions = re.findall(r"GLIBC_(2\.\d+)", output("objdump", "-T", *linked_files(folder)))
    return max(versions, key=lambda version: int(version[2:]))
