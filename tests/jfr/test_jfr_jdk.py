"""The JDK records a program, and its own `jfr print` says what is in the file."""

import json
import re
import subprocess
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest
from support.stack_rows import samples_with_stacks
from support.tool import SANITIZED, needs, table

METRICS = {"jdk.ExecutionSample": "cpu", "jdk.ObjectAllocationSample": "alloc", "jdk.JavaMonitorEnter": "lock"}
LEAST_PAST = 8 << 20  # A heavier allocation sample may be left out, as one that counts from its thread's start.


def name_of(method):
    if not method:
        return "[unknown method]"
    owner = re.sub(r"(?<=\$\$Lambda).*|[+/.]0x.*", "", method["type"]["name"]).replace("/", ".")
    return f"{owner}.{method['name']}"


def weight_of(metric, values):
    if metric == "lock":
        minutes, seconds = re.fullmatch(r"PT(?:(\d+)M)?(?:(-?[\d.]+)S)?", values["duration"]).groups("0")
        return (int(minutes) * 60 + float(seconds)) * 1e9
    return values.get("weight", 10**7)


@needs("java", "javac", "jfr")
@pytest.mark.skipif(SANITIZED, reason="it is slow, and shows sanitizers no new code")
def test_every_event_is_as_the_jdk_prints_it(tmp_path):
    path, source = tmp_path / "busy.jfr", Path(__file__).with_name("Busy.java")
    java = ["java", "-XX:TieredStopAtLevel=1", f"-Djava.io.tmpdir={tmp_path}"]
    subprocess.run([*java, source, path], check=True, timeout=300)
    command = ["jfr", "print", "--json", "--stack-depth", "2048", "--events"]
    printed = json.loads(subprocess.check_output([*command, ",".join(METRICS), path], timeout=300))
    counts, weights, times = Counter(), Counter(), []
    for event in printed["recording"]["events"]:
        metric, values = METRICS[event["type"]], event["values"]
        if values.get("weight", 0) >= LEAST_PAST:
            continue
        thread = values.get("sampledThread") or values.get("eventThread") or {}
        frames = reversed((values["stackTrace"] or {}).get("frames", []))
        names = tuple((name_of(frame["method"]), max(frame["lineNumber"], 0) or None) for frame in frames)
        counts[metric, thread.get("osThreadId") or None, names or (("[no stack]", None),)] += 1
        weights[metric] += weight_of(metric, values)
        times.append(datetime.fromisoformat(values["startTime"]).timestamp())

    tracks, rows = table("tracks", path), samples_with_stacks(path)
    rows = [row for row in rows if row["event"] != "alloc" or row["weight"] < LEAST_PAST]
    assert counts == Counter(
        (
            row["event"],
            tracks[row["track"]]["tid"],
            tuple((frame["function"], frame["line"]) for frame in row["frames"]),
        )
        for row in rows
    )
    for metric in METRICS.values():
        ours = [row["weight"] for row in rows if row["event"] == metric]
        assert ours and sum(ours) == pytest.approx(weights[metric], rel=1e-6, abs=len(ours))
    origin = table("sources", path)[0]["origin_unix_ns"]
    # The JDK keeps the first chunk's clock, and we take each chunk's own.
    assert sorted((origin + row["time"]) / 1e9 for row in rows) == pytest.approx(sorted(times), rel=0, abs=1)
