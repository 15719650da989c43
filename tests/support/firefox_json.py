"""Exports for the Firefox Profiler, checks the structure of the result, and reads it back as plain values."""

import json
import re
from collections import Counter
from decimal import Decimal

from support.tool import run, table

COLUMNS = {
    "stackTable": "frame prefixOffset",
    "frameTable": "address lib inlineDepth category subcategory func nativeSymbol innerWindowID line column "
    "originalLocation",
    "funcTable": "name isJS relevantForJS resource source lineNumber columnNumber originalLocation",
    "resourceTable": "name host type",
    "nativeSymbols": "libIndex address name functionSize",
    "sources": "id filename startLine startColumn sourceMapURL content",
    "sourceLocationTable": "source line column",
    "samples": "stack time weight threadCPUDelta",
    "markers": "name startTime endTime phase category data",
}
MS = 10**6


def unique_keys(pairs):
    assert len(dict(pairs)) == len(pairs), "a key is repeated"
    return dict(pairs)


def rows_of(owner, name):
    """The rows of a table, which must have exactly its columns, all equally long."""
    columns = dict(owner[name])
    length = columns.pop("length")
    if name == "samples":
        assert columns.pop("weightType") in ("samples", "tracing-ms", "bytes")
        columns.setdefault("threadCPUDelta", [None] * length)
        columns["weight"] = [1] * length if columns["weight"] is None else columns["weight"]
    assert set(columns) == set(COLUMNS[name].split())
    assert {len(values) for values in columns.values()} == {length}
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def at(rows, index, none=...):
    """The row that an index points to, or None if the index is `none`."""
    if index == none:
        return None
    assert type(index) is int and 0 <= index < len(rows)
    return rows[index]


class Profile:
    """Follows every index, and puts what it points to in its place. A stack is a tuple of frames, the root first."""

    def __init__(self, text):
        self.json = json.loads(text, parse_float=Decimal, parse_constant=int, object_pairs_hook=unique_keys)
        assert set(self.json) == {"meta", "libs", "shared", "threads"}
        self.meta, self.libs, self.threads = (self.json[key] for key in ("meta", "libs", "threads"))
        self.strings = self.json["shared"]["stringArray"]
        assert all(isinstance(string, str) for string in self.strings)
        self._check_meta()
        self._read_frames(self.json["shared"])
        self._read_stacks(self.json["shared"])
        assert len({str(thread["tid"]) for thread in self.threads}) == len(self.threads) > 0
        for thread in self.threads:
            self._read_thread(thread)

    def _check_meta(self):
        assert (self.meta["preprocessedProfileVersion"], self.meta["symbolicated"]) == (70, True)
        assert self.meta["interval"] > 0 and self.meta["startTime"] >= 0
        assert "grey" in [category["color"] for category in self.meta["categories"]]
        for lib in self.libs:
            assert all(isinstance(lib[key], str) for key in ("name", "path", "debugName", "debugPath"))
            assert re.fullmatch("[0-9A-F]{33}", lib["breakpadId"])
            assert lib["codeId"] is None or re.fullmatch("([0-9a-f]{2})+", lib["codeId"])

    def _read_frames(self, shared):
        assert rows_of(shared, "sourceLocationTable") == []
        resources = [at(self.strings, row["name"]) for row in rows_of(shared, "resourceTable")]
        sources = [at(self.strings, row["filename"]) for row in rows_of(shared, "sources")]
        symbols = [
            (at(self.libs, row["libIndex"]), at(self.strings, row["name"]), row["address"])
            for row in rows_of(shared, "nativeSymbols")
        ]
        functions = [
            {
                "name": at(self.strings, row["name"]),
                "module": at(resources, row["resource"], -1),
                "file": at(sources, row["source"], None),
            }
            for row in rows_of(shared, "funcTable")
        ]
        self.frames = rows_of(shared, "frameTable")
        for frame in self.frames:
            category = at(self.meta["categories"], frame["category"])
            at(category["subcategories"], frame["subcategory"])
            frame.update(at(functions, frame["func"]), category=category["name"], lib=at(self.libs, frame["lib"], -1))
            assert -1 <= frame["address"] < 2**31 and frame["inlineDepth"] >= 0
            symbol = at(symbols, frame["nativeSymbol"], None)
            assert symbol is None or (symbol[0] is frame["lib"] and 0 <= symbol[2] <= frame["address"])
            frame["symbol"] = symbol and symbol[1:]

    def _read_stacks(self, shared):
        self.stacks = []
        for number, row in enumerate(rows_of(shared, "stackTable")):
            callers = at(self.stacks, number - row["prefixOffset"]) if row["prefixOffset"] else ()
            frame = at(self.frames, row["frame"])
            if frame["inlineDepth"]:
                host = callers[-1]
                assert (host["address"], host["inlineDepth"] + 1) == (frame["address"], frame["inlineDepth"])
            self.stacks.append((*callers, frame))

    def _read_thread(self, thread):
        assert all(isinstance(thread[key], str) for key in ("name", "processName", "pid")) and thread["name"]
        for start, end in (("registerTime", "unregisterTime"), ("processStartupTime", "processShutdownTime")):
            assert thread[end] is None or thread[start] <= thread[end]
        thread["weightType"] = thread["samples"]["weightType"]
        thread["weighted"] = thread["samples"]["weight"] is not None
        thread["samples"], thread["markers"] = rows_of(thread, "samples"), rows_of(thread, "markers")
        for times in ([row["time"] for row in thread["samples"]], [row["startTime"] for row in thread["markers"]]):
            assert times == sorted(times) and all(time >= 0 for time in times)
        for sample in thread["samples"]:
            assert sample["weight"] >= 0
            assert sample["threadCPUDelta"] is None or self.meta["sampleUnits"]["threadCPUDelta"] == "µs"
            sample["stack"] = at(self.stacks, sample["stack"], None) or ()
        # Some rows only end a stretch of time.
        thread["rows"] = thread["samples"]
        thread["samples"] = [
            row
            for row in thread["rows"]
            if (row["weight"] if thread["weighted"] else row["stack"] or row["threadCPUDelta"])
        ]
        schemas = {schema["name"]: schema for schema in self.meta["markerSchema"]}
        for marker in thread["markers"]:
            marker["name"], data = at(self.strings, marker["name"]), marker["data"]
            at(self.meta["categories"], marker["category"])
            assert marker["phase"] == (marker["endTime"] is not None)
            assert marker["endTime"] is None or marker["startTime"] <= marker["endTime"]
            assert all(field["key"] in data for field in schemas[data["type"]]["fields"])
            marker["stack"] = at(self.stacks, data.get("cause", {}).get("stack"), None) or ()

    @property
    def samples(self):
        return [sample for thread in self.threads for sample in thread["samples"]]

    @property
    def markers(self):
        return [marker for thread in self.threads for marker in thread["markers"]]


def firefox(*arguments, **options):
    return Profile(run("export", "firefox", *arguments, **options).stdout)


def pick(rows, keys):
    """One value of each row, or a tuple if several keys are given."""
    keys = keys.split()
    return [tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]] for row in rows]


def figures(threads):
    """Self and total weight by name and module, in ns or events. Functions are told apart as the profiler does it."""
    own, total = Counter(), Counter()
    for thread in threads:
        for sample in thread["samples"]:
            weight = sample["weight"] * (MS if thread["weightType"] == "tracing-ms" else 1)
            keys = {frame["func"]: (frame["name"], frame["module"]) for frame in sample["stack"]}
            own[keys[sample["stack"][-1]["func"]]] += weight
            for key in keys.values():
                total[key] += weight
    return {key: (own[key], total[key]) for key in total}


def drawn(profile, thread):
    """The boxes of the stack chart's innermost functions: name, start and end. A row is drawn until the next."""
    rows, boxes = thread["rows"], []
    for row, end in zip(rows, [*pick(rows[1:], "time"), rows[-1]["time"] + profile.meta["interval"]], strict=True):
        if row["stack"] and end > row["time"]:
            name = row["stack"][-1]["name"]
            goes_on = boxes and (boxes[-1][0], boxes[-1][2]) == (name, row["time"])
            boxes.append((name, boxes.pop()[1] if goes_on else row["time"], end))
    return boxes


def profile_figures(weighted, *arguments):
    """The same from the `profile` table."""
    own, total = ("self", "total") if weighted else ("count", "total_count")
    return {(row["name"], row["module"]): (row[own], row[total]) for row in table("profile", *arguments)}


def without_truncated(found):
    """The root of the stacks that were cut is not a function, and `profile` has no row for it."""
    return {key: value for key, value in found.items() if key[0] != "[truncated]"}
