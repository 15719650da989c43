"""Short ways to look at what perfloom and otf2-print make of an archive."""

import json
import re
import subprocess

from support.tool import table


def rows(name, columns, *arguments):
    """Tuples of the named columns; for a single column, its values."""
    found = [tuple(row.values()) for row in table(name, *arguments, "--columns", columns)]
    return found if "," in columns else [value for (value,) in found]


def objects(name, column, *arguments):
    """The values of a column that holds JSON."""
    return [json.loads(value) if isinstance(value, str) else value for value in rows(name, column, *arguments)]


def otf2_print(*arguments):
    done = subprocess.run(["otf2-print", *arguments], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def printed_events(path):
    """The type, location, tick and remaining text of each event."""
    lines = re.findall(r"^([A-Z][A-Z0-9_]+) +(\d+) +(\d+) *(.*)$", otf2_print(path), re.MULTILINE)
    return [(kind, int(location), int(tick), rest) for kind, location, tick, rest in lines]
