"""Builds tiny programs, and asks binutils where their code is."""

import re
import subprocess
from pathlib import Path

PAGE = 4096
LOAD_BASE = 0x7F0000000000


def command(*arguments, **options):
    return subprocess.run(list(map(str, arguments)), stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def build(path, source, *options, language="c"):
    command("cc", "-x", language, "-", "-o", path, "-Wl,--build-id", *options, input=source)
    return Elf(path)


class Elf:
    """What a file held when this was made, so that it can be stripped, moved or replaced afterwards."""

    def __init__(self, path):
        self.path = Path(path)
        headers = command("readelf", "-W", "--segments", "--notes", path)
        build_id = re.search(r"Build ID: (\w+)", headers)
        self.build_id = bytes.fromhex(build_id[1]) if build_id else None
        self.base = 0 if "file type is EXEC" in headers else LOAD_BASE
        code = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", headers)
        self.code_segments = [[int(number, 16) for number in segment] for segment in code]
        rows = (line.split() for line in command("nm", "--defined-only", "--format=posix", path).splitlines())
        self.symbols = {row[0]: int(row[2], 16) for row in rows}

    def plt_stubs(self):
        found = re.findall(r"^(\w+) <(\w+@plt)>:", command("objdump", "-d", self.path), re.MULTILINE)
        return {name: int(address, 16) for address, name in found}

    def address(self, name):
        """Where a symbol is in memory after `map_into`."""
        return self.base + self.symbols[name]

    def map_into(self, recording, path=None, **options):
        """Maps the code as the loader would."""
        for offset, address, size in self.code_segments:
            lead = address % PAGE
            pages = -(-(lead + size) // PAGE)
            recording.mmap(self.base + address - lead, pages * PAGE, path or self.path, offset - lead, **options)
