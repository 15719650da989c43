"""Writes Cube 4 profiles."""

import gzip
import io
import struct
import tarfile
import zlib
from dataclasses import dataclass, field
from xml.sax.saxutils import escape


@dataclass
class Call:
    """A call path. `seconds` is its own time: one figure, or one for each location."""

    name: str
    seconds: object = 0
    callees: list = field(default_factory=list)
    visits: int = 1
    mangled: str = ""

    def walk(self):
        yield self
        for callee in self.callees:
            yield from callee.walk()

    def own(self, location):
        return self.seconds[location] if isinstance(self.seconds, list) else self.seconds


def region(number, call):
    paradigm = "mpi" if call.name.startswith("MPI_") else "openmp" if call.name.startswith("!$omp") else "compiler"
    role = "implicit barrier" if "barrier" in call.name else "function"
    return (
        f'<region id="{number}" mod="a.c" begin="{number + 1}" end="-1"><name>{escape(call.name)}</name>'
        f"<mangled_name>{escape(call.mangled or call.name)}</mangled_name>"
        f"<paradigm>{paradigm}</paradigm><role>{role}</role></region>"
    )


def members(roots, ranks, threads=1, order="<", packed=False, dense=False, inclusive=True, more=()):
    """`more` has exclusive metrics as (name, dtype, the value everywhere)."""
    calls = [call for root in roots for call in root.walk()]
    named = {call.name: call for call in calls}
    ids = {name: 7 * number for number, name in enumerate(named)}
    by_callees = [one for root in roots for one in [root, *(c for call in root.walk() for c in call.callees)]]

    def time(call, location):
        return sum(one.own(location) for one in (call.walk() if inclusive else [call]))

    def cnode(call):
        return (
            f'<cnode id="{id(call) % 999983}" calleeId="{ids[call.name]}">{"".join(map(cnode, call.callees))}</cnode>'
        )

    metrics = [
        ("visits", "UINT64", "occ", False, lambda call, _: call.visits),
        ("time", "DOUBLE", "sec", inclusive, time),
    ]
    metrics += [(name, dtype, "", False, lambda *_, value=value: value) for name, dtype, value in more]
    files, xml = {}, '<cube version="4.4"><attr key="Creator" value="tests"/><metrics>'
    for number, (name, dtype, unit, is_inclusive, value) in enumerate(metrics):
        xml += f'<metric id="{number}" type="{"IN" if is_inclusive else "EX"}CLUSIVE"><uniq_name>{name}</uniq_name>'
        xml += f"<dtype>{dtype}</dtype><uom>{unit}</uom></metric>"
        layout = f"{order}{ranks * threads}{'d' if 'DOUBLE' in dtype else 'Q'}"
        listed = [
            (at, [value(call, i) for i in range(ranks * threads)])
            for at, call in enumerate(by_callees if is_inclusive else calls)
        ]
        rows = {at: struct.pack(layout, *values) for at, values in listed if dense or any(values)}
        index = b"" if dense else struct.pack(f"{order}{len(rows) + 1}I", len(rows), *rows)
        data = b"CUBEX.DATA" + b"".join(rows.values())
        if packed:
            data, streams = b"ZCUBEX.DATA" + struct.pack(f"{order}q", len(rows)), b""
            for at, row in enumerate(rows.values()):
                data += struct.pack(f"{order}3q", at * len(row), len(streams), len(zlib.compress(row)))
                streams += zlib.compress(row)
            data += streams
        files[f"{number}.data"] = data
        files[f"{number}.index"] = b"CUBEX.INDEX" + struct.pack(f"{order}ihB", 1, 0, not dense) + index
    xml += "</metrics><program>" + "".join(region(ids[name], call) for name, call in named.items())
    xml += "".join(map(cnode, roots)) + '</program><system><systemtreenode Id="0"><name>node</name>'
    for rank in range(ranks):
        xml += f'<locationgroup Id="{rank}"><name>MPI Rank {rank}</name><rank>{rank}</rank><type>process</type>'
        for thread in range(threads):
            xml += (
                f'<location Id="{rank * threads + thread}"><name>thread {thread}</name><type>thread</type></location>'
            )
        xml += "</locationgroup>"
    anchor = (xml + "</systemtreenode></system></cube>").encode()
    return {**files, "anchor.xml": gzip.compress(anchor, mtime=0) if packed else anchor}


def pack(files, low_checksums=False):
    data = b""
    for name, content in files.items():
        member = tarfile.TarInfo(name)
        member.size = len(content)
        header = io.BytesIO(member.tobuf(tarfile.USTAR_FORMAT))
        header.seek(148)
        header.write(b"%06o" % (int(header.getvalue()[148:154], 8) - 32 * low_checksums))
        data += header.getvalue() + content + bytes(-len(content) % 512)
    return data + bytes(1024)


def write(path, *roots, ranks=1, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pack(members(roots, ranks, **options)))
    return path
