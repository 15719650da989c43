"""Recordings of known stacks, and a plain model of the filters. A stack is a tuple of names, the root first."""

import re
from collections import Counter
from pathlib import Path

from support.elf import build
from support.otf2_archive import Archive
from support.perf_data import Recording

NAMES = ["main", "parse", "parse_row", "solve", "step", "alloc", "copy"]
PATTERNS = ["parse", "^parse$", "solve|copy", "^s", "alloc", "main", "o", "_row$"]


def random_stacks(rng, count):
    return [(tuple(rng.choices(NAMES, k=rng.randint(1, 6))), rng.randint(1, 99)) for _ in range(count)]


def random_filters(rng):
    names = rng.sample(["focus", "ignore", "hide"], rng.randint(1, 3))
    return {name: rng.choice(PATTERNS) for name in names}


def words(filters):
    return [word for name, pattern in filters.items() for word in (f"--{name}", pattern)]


def kept_stack(stack, focus=None, ignore=None, hide=None):
    """Empty if it is dropped."""
    if focus and not any(re.search(focus, name) for name in stack):
        return ()
    if ignore and any(re.search(ignore, name) for name in stack):
        return ()
    return tuple(name for name in stack if not (hide and re.search(hide, name)))


def kept(stacks, **filters):
    """The weight of each stack that remains."""
    weights = Counter()
    for stack, weight in stacks:
        weights[kept_stack(stack, **filters)] += weight
    return {stack: weight for stack, weight in weights.items() if stack and weight}


def costs(weights):
    """Self and total, by name."""
    own, total = Counter(), Counter()
    for stack, weight in weights.items():
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack, weight))
    return {name: (own[name], total[name]) for name in total}


def by_name(rows):
    return {row["name"]: (row["self"], row["total"]) for row in rows if row["total"]}


def write_folded(stacks, path="stacks.folded"):
    """Each stack is text with semicolons, or a tuple."""
    lines = (f"{stack if isinstance(stack, str) else ';'.join(stack)} {weight}\n" for stack, weight in stacks)
    Path(path).write_text("".join(lines), encoding="utf-8")
    return path


def build_program(folder):
    source = "".join(f"int {name}(void) {{ return {number}; }}\n" for number, name in enumerate(NAMES))
    return build(folder / "program", source, "-O0")


def write_perf(program, stacks, path="perf.data"):
    """Sample N comes N ns after the first."""
    recording = Recording()
    recording.comm("program")
    program.map_into(recording)
    for time, (stack, weight) in enumerate(stacks, 1):
        returns = [program.address(name) + 2 for name in reversed(stack[:-1])]
        recording.sample(program.address(stack[-1]), time, period=weight, callers=returns)
    Path(path).write_bytes(recording.as_file())
    return path


def write_regions(rng, steps, folder="run"):
    """Random entries and exits. Also gives the stack of each nanosecond, and the time and stack of each call."""
    archive = Archive(Path(folder))
    location, stack, moments, calls = archive.location(), [], [], []
    while steps > 0 or stack:
        if steps > 0 and (not stack or (len(stack) < 6 and rng.random() < 0.55)):
            stack.append(rng.choice(NAMES))
            location.enter(len(moments), stack[-1])
            calls.append((len(moments), tuple(stack)))
        else:
            location.leave(len(moments), stack.pop())
        moments += [tuple(stack)] * rng.randrange(4)
        steps -= 1
    return archive.write(), moments, calls


def write_processes(samples, path="perf.data"):
    """Each sample has a process of its own, and is its name, the modules on its stack, and its period."""
    recording = Recording()
    for pid, (name, modules, period) in enumerate(samples, 100):
        recording.comm(name, pid=pid)
        starts = {module: 0x10000 * (1 + index) for index, module in enumerate(sorted(set(modules)))}
        for module, start in starts.items():
            recording.mmap(start, 0x1000, f"/missing/{module}", pid=pid)
        returns = [starts[module] + 1 for module in reversed(modules[:-1])]
        recording.sample(starts[modules[-1]], pid, pid=pid, period=period, callers=returns)
    Path(path).write_bytes(recording.as_file())
    return path
