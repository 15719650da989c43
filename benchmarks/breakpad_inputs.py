"""Makes a Breakpad symbol file of Firefox's shape, in a folder and in a zip. What is already there is kept."""

import random
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

BUILD_ID = "b060ad20c6b47781552708aa192e7739fac7c84a"
MEMBER = "libxul.so/20AD60B0B4C68177552708AA192E77390/libxul.so.sym"
FIRST_ADDRESS = 0x2000000
FILES, ORIGINS, OTHER_MEMBERS = 25_000, 200_000, 3_000
WORDS = ["Frame", "Style", "Layout", "Node", "Element", "Task", "Thread", "Buffer", "Texture", "Script", "Zone", "Cell"]


def name(rng: random.Random) -> str:
    a, b, c, d, e = ("".join(rng.sample(WORDS, 2)) for _ in range(5))
    return f"mozilla::dom::{a}<RefPtr<{b}> >::Get{c}(nsTArray<mozilla::{d}> const&, {e}*)"


def function(rng: random.Random, address: int, lines: int) -> tuple[str, int]:
    """A FUNC with its body, and its size. There is an inlined call for about every three lines."""
    starts = [address]
    for _ in range(lines):
        starts.append(starts[-1] + rng.randrange(2, 24))
    size, file = starts[-1] - address, rng.randrange(FILES)
    records = [f"FUNC {address:x} {size:x} 0 {name(rng)}\n"]
    for first in range(0, lines - 6, 8):
        for depth in range(rng.randrange(1, 6)):
            call = f"{depth} {rng.randrange(1, 3000)} {rng.randrange(FILES)} {rng.randrange(ORIGINS)}"
            records.append(f"INLINE {call} {starts[first]:x} {starts[first + 6 - depth] - starts[first]:x}\n")
    records += [f"{a:x} {b - a:x} {rng.randrange(1, 3000)} {file}\n" for a, b in pairwise(starts)]
    return "".join(records), size


def records(size: int) -> Iterator[str]:
    """Nearly `size` bytes, without the files and origins; the last sixth is rules for unwinding."""
    rng = random.Random(1)
    address, written = FIRST_ADDRESS, 0
    while written < size * 5 // 6:
        text, length = function(rng, address, 1 + int(rng.expovariate(1 / 24)))
        yield text
        address, written = address + (length + 15) // 16 * 16, written + len(text)
    yield from (f"PUBLIC {address + 16 * i:x} 0 stub{i}\n" for i in range(1000))
    address = FIRST_ADDRESS
    while written < size:
        text = f"STACK CFI INIT {address:x} c0 .cfa: $rsp 8 + .ra: .cfa -8 + ^\n"
        text += (
            f"STACK CFI {address + 1:x} .cfa: $rsp 16 + $rbp: .cfa -16 + ^\nSTACK CFI {address + 4:x} .cfa: $rbp 16 +\n"
        )
        yield text
        address, written = address + 0xC0, written + len(text)


def write_symbols(path: Path, size: int) -> None:
    rng = random.Random(0)
    with path.open("w") as out:
        out.write(f"MODULE Linux x86_64 {MEMBER.split('/')[1]} libxul.so\nINFO CODE_ID {BUILD_ID.upper()}\n")
        for i in range(FILES):
            out.write(f"FILE {i} hg:hg.mozilla.org/mozilla-central:dom/{rng.choice(WORDS)}{i}.cpp:{BUILD_ID}\n")
        out.writelines(f"INLINE_ORIGIN {i} {name(rng)}\n" for i in range(ORIGINS))
        out.writelines(records(size - out.tell()))


def symbols(folder: Path) -> None:
    """symbols/: a store with a libxul.so.sym of 250 MB. symbols.zip: the same, among thousands of small members."""
    path, partial = folder / "symbols" / MEMBER, folder / "symbols.partial"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_symbols(partial, 250_000_000)
        partial.rename(path)
    if not (folder / "symbols.zip").exists():
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for i in range(OTHER_MEMBERS):
                archive.writestr(f"lib{i}.so/{i:033X}/lib{i}.so.sym", f"MODULE Linux x86_64 {i:033X} lib{i}.so\n")
            archive.write(path, MEMBER)
        partial.rename(folder / "symbols.zip")
