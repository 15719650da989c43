"""Makes large inputs in other profilers' formats. They need binutils, and a JDK of version 17 or later."""

import gzip
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import inputs

SIZE = 100_000_000
FLEET = 500
PERIOD = 10_000_000  # Each sample is written as 10 ms, which is what Go's profiler does.
TEXT = (0x400000, 0x1000000)  # Where Go links a program.

Stack = bytes  # 64-bit addresses, the innermost first.
Places = dict[int, list[tuple[str, str, int]]]  # Function, file and line, the innermost inlined one first.

COMPILER = """
import java.nio.file.*;
import javax.tools.ToolProvider;

public class Compile {
    public static void main(String[] arguments) throws Exception {
        var source = new StringBuilder("import java.util.*; import java.util.stream.*; class Sample {");
        for (int i = 0; i < 150; i++)
            source.append("<T extends Comparable<T>> Map<String, List<T>> m" + i + "(List<T> all) { try {"
                + " return all.stream().filter(x -> switch (x.hashCode() % 3) { case 0 -> true;"
                + " default -> x.toString().length() > " + i + "; }).sorted()"
                + ".collect(Collectors.groupingBy(x -> x + \\"k\\")); } finally { for (T x : all) x.hashCode(); } }");
        Files.writeString(Path.of("Sample.java"), source + "}");
        for (long end = System.nanoTime() + 15_000_000_000L; System.nanoTime() < end; )
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "Sample.java") != 0)
                System.exit(1);
    }
}
"""


def read_stacks(path: Path) -> list[Stack]:
    """The call chains of a perf.data whose samples have only fixed fields before them."""
    data = path.read_bytes()
    attributes, _, at, size = struct.unpack_from("<4Q", data, 24)
    (fields,) = struct.unpack_from("<Q", data, attributes + 24)
    chain = 8 + 8 * (fields & 0x103CF).bit_count()
    stacks, end = [], at + size
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", data, at)
        if kind == 9:
            (count,) = struct.unpack_from("<Q", data, at + chain)
            if count > 1:  # The first entry only says "user space".
                stacks.append(data[at + chain + 16 : at + chain + 8 + 8 * count])
        at += length
    return stacks


def addresses(stack: Stack) -> memoryview:
    return memoryview(stack).cast("Q")


def name_places(stacks: list[Stack], program: Path) -> Places:
    leaves = {addresses(stack)[0] for stack in stacks}
    callers: set[int] = set()
    for stack in set(stacks):
        callers.update(addresses(stack)[1:])
    wanted = sorted(leaves | callers)
    asked = "".join(f"{address - (address in callers):#x}\n" for address in wanted)
    answer = subprocess.run(["addr2line", "-afie", program], input=asked, capture_output=True, text=True, check=True)
    places: Places = {}
    for address, block in zip(wanted, f"\n{answer.stdout}".split("\n0x")[1:], strict=True):
        lines = block.splitlines()[1:]
        places[address] = []
        for function, position in zip(lines[::2], lines[1::2], strict=True):
            file, _, line = position.rpartition(":")
            places[address].append(
                ("unknown" if function == "??" else function, file, int(line) if line.isdigit() else 0)
            )
    return places


def varint(value: int) -> bytes:
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes([*out, value])


small = cache(varint)


def numbers(*values: int) -> bytes:
    """Fields 1, 2 and so on."""
    return b"".join([small(index << 3) + small(value) for index, value in enumerate(values, 1) if value])


def nested(index: int, body: bytes) -> bytes:
    return small(index << 3 | 2) + small(len(body)) + body


class Numbering(dict[Any, Any]):
    """Numbers each new key, from `first` on."""

    def __init__(self, first: int, encode: Callable[[int], object] = int) -> None:
        self.first, self.encode = first, encode

    def __missing__(self, key: object) -> Any:
        self[key] = number = self.encode(self.first + len(self))
        return number


def pprof(stacks: list[Stack], places: Places, start: int, seconds: int) -> bytes:
    strings, functions, locations = Numbering(0), Numbering(1), Numbering(1, small)
    assert strings[""] == 0
    cpu = numbers(strings["cpu"], strings["nanoseconds"])
    parts = [nested(1, numbers(strings["samples"], strings["count"])), nested(1, cpu)]
    for stack, count in Counter(stacks).items():
        ids = b"".join(map(locations.__getitem__, addresses(stack)))
        parts.append(nested(2, nested(1, ids) + nested(2, small(count) + small(count * PERIOD))))
    parts.append(nested(3, numbers(1, *TEXT, 0, strings["typecheck"], 0, 1, 1, 1, 1)))
    for number, address in enumerate(locations, 1):
        lines = [nested(4, numbers(functions[function, file], line)) for function, file, line in places[address]]
        parts.append(nested(4, numbers(number, int(TEXT[0] <= address < TEXT[1]), address) + b"".join(lines)))
    for (function, file), number in functions.items():
        parts.append(nested(5, numbers(number, strings[function], strings[function], strings[file])))
    parts += [nested(6, text.encode()) for text in strings]
    parts += [numbers(*[0] * 8, start * 10**9, seconds * 10**9, 0, PERIOD), nested(11, cpu)]
    return gzip.compress(b"".join(parts), 1, mtime=0)


def make_large(path: Path, stacks: list[Stack], places: Places) -> None:
    path.write_bytes(pprof(stacks, places, 1_760_000_000, 3600))


def make_fleet(path: Path, stacks: list[Stack], places: Places) -> None:
    path.mkdir()
    for pod in range(FLEET):
        (path / f"pod-{pod:03}.pb.gz").write_bytes(pprof(stacks[pod::FLEET], places, 1_760_000_000 + pod, 30))


def make_folded(path: Path, stacks: list[Stack], places: Places) -> None:
    names = {address: ";".join(place[0] for place in reversed(lines)) for address, lines in places.items()}
    weights: Counter[str] = Counter()
    size = 0
    for stack, count in Counter(stacks).most_common():
        line = ";".join(["typecheck", *map(names.__getitem__, addresses(stack)[::-1])])
        size += len(line) + 3 if line not in weights else 0
        weights[line] += count
        if size >= SIZE:
            break
    path.write_text("".join(f"{line} {weights[line]}\n" for line in sorted(weights)))


def make_jfr(path: Path) -> None:
    (path.parent / "Compile.java").write_text(COMPILER)
    private = "".join(f",jdk.{event}#enabled=false" for event in ("InitialEnvironmentVariable", "SystemProcess"))
    recording = f"filename=once.jfr,settings=profile,jdk.ExecutionSample#period=1ms{private}"
    command = [
        "java",
        "-XX:FlightRecorderOptions:stackdepth=256",
        f"-XX:StartFlightRecording:{recording}",
        "Compile.java",
    ]
    subprocess.run(command, cwd=path.parent, stdout=subprocess.DEVNULL, check=True)
    once = (path.parent / "once.jfr").read_bytes()
    path.write_bytes(once * max(1, round(SIZE / len(once))))


def make_whole(path: Path, maker: Callable[..., None], *arguments: object) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        maker(Path(scratch) / path.name, *arguments)
        shutil.move(Path(scratch) / path.name, path)


def go_profiles(folder: Path) -> None:
    """The samples of fp.data: as one pprof file, dealt to 500 in fleet/, and as 100 MB of folded stacks."""
    makers = {"large.pb.gz": make_large, "fleet": make_fleet, "large.folded": make_folded}
    if missing := [name for name in makers if not (folder / name).exists()]:
        inputs.frame_pointers(folder)
        stacks = read_stacks(folder / "fp.data")
        places = name_places(stacks, folder / "typecheck")
        for name in missing:
            make_whole(folder / name, makers[name], stacks, places)


def flight_recording(folder: Path) -> None:
    """large.jfr: a recording of javac at work, repeated to 100 MB."""
    if not (folder / "large.jfr").exists():
        make_whole(folder / "large.jfr", make_jfr)
