"""Writes Breakpad symbol files and stores, and reads what `symbolize` makes of them."""

import json
import uuid
import zipfile

from support.tool import run

BUILD_ID = bytes.fromhex("b060ad20c6b47781552708aa192e7739fac7c84a")
DEBUG_ID = "20AD60B0B4C68177552708AA192E77390"


def debug_id(build_id):
    return uuid.UUID(bytes_le=build_id[:16].ljust(16, b"\0")).hex.upper() + "0"


def sym(body, name="libdemo.so", module_id=DEBUG_ID):
    return f"MODULE Linux x86_64 {module_id} {name}\n{body}".encode()


def member(name="libdemo.so", module_id=DEBUG_ID):
    return f"{name}/{module_id}/{name}.sym"


def write_folder(folder, members):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def write_zip(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def symbolize(path, addresses, *options):
    """For each address its (function, file, line), innermost first; and the warnings."""
    text = "".join(f"{address:x}\n" for address in addresses)
    done = run("symbolize", path, "-", "--format", "jsonl", *options, input=text.encode())
    frames = {}
    for row in map(json.loads, done.stdout.splitlines()):
        frames.setdefault(row["address"], []).append((row["function"], row["file"], row["line"]))
    return frames, done.stderr


def name_at(path, address, *options):
    """The outermost function at an address, and the warnings."""
    frames, warnings = symbolize(path, [address], *options)
    return frames[address][-1][0], warnings
