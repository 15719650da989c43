"""Corrupt DWARF costs only the inlined frames and lines of its own module."""

import random
import re

import pytest
from names_programs import CHAINS, build_app, place
from support.elf import command
from support.perf_data import PID, Recording
from support.tool import needs, table

pytestmark = needs("gcc", "readelf")
COPIES = 60


def debug_sections(path):
    found = re.findall(r"\.debug_\w+ +PROGBITS +\w+ (\w+) (\w+)", command("readelf", "-SW", path))
    return [(int(offset, 16), int(size, 16)) for offset, size in found]


def corrupted(image, sections, choices):
    image = bytearray(image)
    start, size = choices.choice(sections)
    for _ in range(choices.choice([1, 2, 8, 40])):
        image[start + choices.randrange(size)] = choices.choice([0, 1, 0x7F, 0x80, 0xFF, choices.randrange(256)])
    return image


@pytest.mark.parametrize(
    ("compiler", "option"),
    [("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("gcc", "-gz"), pytest.param("clang", "-g", marks=needs("clang"))],
)
def test_random_damage(tmp_path, compiler, option):
    app = build_app(tmp_path, option, "-ffunction-sections", compiler=compiler)
    image, sections, choices = app.path.read_bytes(), debug_sections(app.path), random.Random(3)
    copies = [tmp_path / f"copy{number}" for number in range(COPIES)]
    for copy in copies:
        copy.write_bytes(corrupted(image, sections, choices))
    recording = Recording()
    for pid, path in enumerate([*copies, app.path], PID):
        app.map_into(recording, path, pid=pid)
        for mark in CHAINS:
            recording.sample(app.address(mark), pid, pid=pid)
    frames = table("frames", recording.write(tmp_path))

    outermost = {(row["module"], row["address"]): row["function"] for row in frames if row["inline_depth"] == 0}
    assert outermost == {
        (path.name, app.symbols[mark]): chain[-1][0] for path in [*copies, app.path] for mark, chain in CHAINS.items()
    }
    for mark, chain in CHAINS.items():
        intact = [place(row) for row in frames if (row["module"], row["address"]) == ("app", app.symbols[mark])]
        assert intact == chain[::-1]
