"""Chrome's trace JSON: its forms, its events, and what is wrong with it."""

import json
import random
import re
import subprocess
from collections import Counter
from decimal import Decimal

import pytest
from support.tool import diagnostics, needs, report, run, table

US = 1000


def span(name, start, duration, tid=1, **more):
    return {"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": start, "dur": duration, **more}


def event(phase, name, time, tid=1, **more):
    return {"ph": phase, "name": name, "pid": 1, "tid": tid, "ts": time, **more}


@pytest.fixture
def write(tmp_path):
    def write(content, name="trace.json"):
        text = content if isinstance(content, (str, bytes)) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


def slices(*arguments):
    return sorted((r["name"], r["start"] / US, r["duration"] / US, r["self"] / US) for r in table("slices", *arguments))


def offset_in(stderr):
    return int(re.search(r"byte (\d+)", stderr)[1])


def random_args(rng):
    decoy = span("decoy", 1, 1)
    values = [
        [decoy, decoy],
        '"},\n' + json.dumps(decoy) + ",{",
        "größe \\",
        -1.5e-7,
        None,
        {},
        "x" * rng.randrange(9000),
    ]
    return {f"key {i}": rng.choice(values) for i in range(rng.randrange(3))}


def grow(rng, start, end, depth, rows):
    """Fills a period with calls, and gives their time. A row is (name, start, duration, self, depth, args)."""
    used = 0
    while end - start > 4 and depth < 4 and (rng.random() < 0.6 if depth else len(rows) < 400):
        start += rng.randrange(2)
        duration = rng.randrange(2, max((end - start) // (3 if depth else 100), 3))
        place = len(rows)
        rows.append(None)
        inner = grow(rng, start, start + duration - 1, depth + 1, rows)
        rows[place] = (f"call {rng.randrange(9)}", start, duration, duration - inner, depth, random_args(rng))
        start, used = start + duration, used + duration
    return used


def edges_of(rows, tid):
    ends = []
    for name, start, duration, _, depth, args in [*rows, (None, 0, 0, 0, 0, None)]:
        while len(ends) > depth:
            yield {"ph": "E", "pid": 1, "tid": tid, "ts": f"@{ends.pop()}@"}
        if name:
            yield event("B", name, f"@{start}@", tid, args=args)
            ends.append(start + duration)


@pytest.mark.parametrize("seed", range(8))
def test_random_calls_come_back_in_any_form_and_order(write, seed):
    rng, epoch, tracks = random.Random(seed), 1_700_000_000 * 10**9, {tid: [] for tid in (1, 2, 3)}
    for rows in tracks.values():
        grow(rng, epoch, epoch + 10**7, 0, rows)
    events = [span(r[0], f"@{r[1]}@", f"@{r[2]}@", tid, args=r[5]) for tid in (1, 2) for r in tracks[tid]]
    rng.shuffle(events)
    indent = rng.choice([None, 1])
    texts = [json.dumps(e, indent=indent, sort_keys=seed % 3 == 0) for e in [*events, *edges_of(tracks[3], 3)]]
    forms = ['{"before": [{}], "traceEvents": [%s], "after": [{"ph": "X"}, {}]}', "[%s]", "[\n%s,\n", "%s\n"]
    text = forms[seed % 4] % ("\n" if seed % 4 == 3 else ",").join(texts)
    text = re.sub(r'"@(\d+)@"', lambda ns: rng.choice([f"{Decimal(ns[1]) / 1000}", f"{ns[1]}e-3"]), text)
    path = write(text)
    found = table("slices", path, "--input-format", "chrome-trace", "--threads", 1 + seed % 4)
    columns = ("name", "start", "duration", "self", "depth")
    assert Counter(
        (*(row[c] for c in columns), json.dumps(row["args"] or {}, sort_keys=True)) for row in found
    ) == Counter((*row[:5], json.dumps(row[5], sort_keys=True)) for rows in tracks.values() for row in rows)


@pytest.mark.parametrize("seed", range(6))
def test_slices_that_cross_stay_whole_and_each_instant_counts_once(write, seed):
    rng = random.Random(seed)
    spans = [(f"s{i}", rng.randrange(2000), rng.randrange(1, 40 if seed % 2 else 900)) for i in range(300)]
    path = write([span(*one) for one in spans])
    rows = slices(path)
    assert [row[:3] for row in rows] == sorted(spans) and min(row[3] for row in rows) >= 0
    assert sum(row[3] for row in rows) == len({t for _, start, length in spans for t in range(start, start + length)})
    assert diagnostics(path)["crossing_slices"] > 0
    low = min(start for _, start, _ in spans) + 500
    cut = [(n, max(s, low), min(s + d, low + 400) - max(s, low)) for n, s, d in spans if s < low + 400 and s + d > low]
    assert [row[:3] for row in slices(path, "--from", "500us", "--to", "900us")] == sorted(cut)


@pytest.mark.parametrize(
    ("written", "ns"),
    [("0.0004", 0), ("0.0005", 1), ("-2.5", -2500), ("12E+2", 1200000), ('"7.25"', 7250), ("0e999", 0)],
)
def test_times_are_decimals(write, written, ns):
    assert table("slices", write(f'[{{"ph":"X","name":"a","ts":{written},"dur":1}}]'))[0]["start"] == ns


def test_args_are_standard_json_and_an_end_adds_its_own(write):
    events = [event("B", "a", 1, args={"x": 1, "y": float("nan"), "raw": "@"}), event("E", "a", 2, args={"x": 2})]
    path = write(json.dumps(events, indent=1).encode().replace(b"@", b"\xff"))
    assert table("slices", path)[0]["args"] == {"x": 2, "y": "NaN", "raw": "\\xFF"}


def test_async_spans_are_paired_by_process_and_stand_aside(write):
    events = [span("main", 0, 50)]
    for pid, start, end in [(1, 10, 30), (2, 20, 90)]:
        events += [event(ph, "fetch", time, cat="net", id=7, pid=pid) for ph, time in [("e", end), ("b", start)]]
    events += [event(ph, "dns", time, cat="net", id=7) for ph, time in [("b", 12), ("e", 16)]]
    events += [event(ph, "fetch", time, cat="net", id2={"local": 8}) for ph, time in [("b", 11), ("e", 13)]]
    path = write(events)
    assert slices(path)[:4] == [("dns", 12, 4, 4), ("fetch", 10, 20, 16), ("fetch", 11, 2, 2), ("fetch", 20, 70, 70)]
    assert [row["name"] for row in table("profile", path)] == ["main"]
    assert [row["name"] for row in table("profile", path, "--track", "async*")] == ["fetch", "dns"]
    assert [row["whole"] for row in table("summary", path, "--hide", "dns")] == [50 * US]


def test_flows_lead_from_slice_to_slice(write):
    events = [span("post", 0, 10), span("around", 20, 30, 2), span("next", 30, 5, 2), span("last", 60, 5)]
    events += [event("s", "a", 5, id=1), event("f", "a", 25, 2, id=1), event("f", "alone", 25, 2, id=9)]
    events += [event("s", "b", 5, id=2), event("t", "b", 25, 2, id=2), event("f", "b", 62, id=2, bp="e")]
    found = sorted((row["name"], row["from_start"] / US, row["to_start"] / US) for row in table("flows", write(events)))
    assert found == [("a", 0, 30), ("b", 0, 20), ("b", 20, 60)]


def test_instants_counters_names_and_the_date(write):
    events = [event("C", "heap", 2, args={"used": 5, "note": "x", "free": "2.5"}), event("i", "gc", 3), {}]
    events += [{"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "ui"}}, event("P", "x", 1)]
    path = write({"traceEvents": events, "baseTimeNanoseconds": 1700000000000000001})
    assert {row["name"]: row["value"] for row in table("counters", path)} == {"heap used": 5, "heap free": 2.5}
    assert [(row["name"], row["time"]) for row in table("markers", path)] == [("gc", 3000)]
    assert [row["name"] for row in table("tracks", path)] == ["ui"] and diagnostics(path) == {"skipped_events": 1}
    assert table("sources", path)[0]["origin_unix_ns"] == 1700000000000000001


def test_what_does_not_pair_up_is_counted(write):
    events = [event("E", "", 1), event("B", "open", 2), event("X", "unfinished", 3), span("back", 9, -4)]
    path = write([*events, event("b", "waits", 4, id=1), event("e", "other", 5, id=2)])
    assert diagnostics(path) == {"unmatched_leaves": 2, "unclosed_regions": 3, "time_reversed": 1, "async_spans": 1}
    assert ("open", 2, 7, 1) in slices(path)


LINES = [json.dumps(span("work", 10 * i, 5, args={"list": [{"a": 1}, {"b": "x" * 40}]})) for i in range(6000)]
BAD = {
    "no time": '{"ph": "X", "name": "work", "ts": "soon"}',
    "nanoseconds since 1970": '{"ph": "X", "ts": 1700000000000000000, "dur": 1}',
    "no duration": '{"ph": "X", "ts": 1, "dur": []}',
    "bare quote": '{"ph": "X", "name": "say "hi"", "args": {"a": 1}, "ts": 1}',
    "half a line": '{"ph": "X", "name": "wo',
    "too deep": '{"ph": "X", "ts": 1, "args": ' + "[" * 64 + "]" * 64 + "}",
    "no object": "17",
}


@pytest.mark.parametrize("bad", BAD)
def test_a_bad_event_gets_its_offset_and_salvage_keeps_the_others(write, bad):
    before = '{"traceEvents": [' + ",\n".join(LINES[:4000]) + ",\n"
    path = write(before + BAD[bad] + ",\n" + ",\n".join(LINES[4000:]) + "]}")
    stderr = run("table", "profile", path, status=1).stderr
    assert len(before) <= offset_in(stderr) <= len(before + BAD[bad]) + 1 and "--salvage" in stderr
    assert table("profile", path, "--salvage")[0]["count"] == 6000 and diagnostics(path, "--salvage") == {"corrupt": 1}


def test_a_file_that_is_cut_anywhere_is_never_taken_for_whole(write):
    text = '{"traceEvents": [' + ",".join(LINES[:2]) + '], "n": 12}'
    for size in range(len(text) - 160, len(text), 3):
        path = write(text[:size])
        assert offset_in(run("table", "slices", path, status=1).stderr) <= size
        assert len(table("slices", path, "--salvage")) == 1 + (size >= text.index('], "n'))


def test_an_event_may_be_longer_than_many_chunks(write):
    path = write(
        [span("a", 0, 1), span("picture", 1, 1, args={"data": [{"ph": "X", "ts": 1}] * 60_000}), span("b", 2, 1)]
    )
    assert sorted(row["name"] for row in table("profile", path)) == ["a", "b", "picture"]


def test_other_json_is_passed_over(write, tmp_path):
    write([{"file": "a.c", "command": "cc traceEvents", "args": {"ph": "X"}}], "compile_commands.json")
    write({"args": {"epochs": 3}, "losses": [0.5] * 2000}, "training.json")
    write({"settings": {"traceEvents": []}}, "options.json")
    write({"deviceProperties": [{"name": "x" * 9000}], "traceEvents": [span("a", 0, 1)]})
    assert [row["path"] for row in table("sources", tmp_path)] == [str(tmp_path / "trace.json")]


def compilation(write, name, header_time, as_async=False):
    """As clang writes it: in the order of the ends, and from version 19 on with async events for headers."""
    events = []
    for detail, start, duration in [("inner.h", 10, header_time), ("outer.h", 10, header_time + 100)]:
        pair = [event("b", "Source", start, args={"detail": detail}), event("e", "Source", start + duration)]
        pair = [{**edge, "cat": "Source", "id": 0} for edge in pair]
        events += pair if as_async else [span("Source", start, duration, args={"detail": detail})]
    end = header_time + 1000
    events += [span("ParseClass", 20, 5), span("InstantiateClass", end - 500, 300, args={"detail": "box<int>"})]
    events += [span("ExecuteCompiler", 0, end), span("Total ExecuteCompiler", 0, end, 2), span("Total Source", 0, 9, 3)]
    return write({"traceEvents": events, "beginningOfTime": 1700000000000000}, name)


def test_a_build_is_ranked_by_header_and_template(write, tmp_path):
    for folder, time in ("old", 1000), ("new", 3000):
        (tmp_path / folder).mkdir()
        compilation(write, f"{folder}/a.json", time)
        compilation(write, f"{folder}/b.json", 2000, as_async=True)
    tables = report(tmp_path / "old")
    costs = {row["name"]: (row["count"], row["total"] / US, row["self"] / US) for row in tables["build_costs"]}
    assert costs == {
        "ExecuteCompiler": (2, 5000, 1200),
        "outer.h": (2, 3200, 200),
        "inner.h": (2, 3000, 3000),
        "box<int>": (2, 600, 600),
    }
    assert sum(row["self"] for row in tables["profile"]) == 5000 * US
    causes = json.loads(run("compare", tmp_path / "old", tmp_path / "new", "--format", "json").stdout)["causes"]
    assert [(row["name"], row["difference"]) for row in causes if row["difference"]] == [("inner.h", 2000 * US)]


def test_a_header_counts_once_however_it_is_spelled(write):
    paths = ["inc/x.h", "./inc//x.h", "a/b/../../inc/x.h", "a/../../inc/x.h", "../../x.h", "/a/../b/./c/../x.h"]
    events = [span("Source", 1 + i, 1, args={"detail": path}) for i, path in enumerate(paths)]
    path = write([span("ExecuteCompiler", 0, 9), *events, span("Total ExecuteCompiler", 0, 9, tid=2)])
    counts = {row["name"]: row["count"] for row in table("build_costs", path) if row["kind"] == "header"}
    assert counts == {"inc/x.h": 3, "../inc/x.h": 1, "../../x.h": 1, "/b/x.h": 1}


@needs("clang++")
def test_what_clang_writes(tmp_path):
    (tmp_path / "box.h").write_text("template <int N> struct box { int items[N]; };\n")
    (tmp_path / "a.cpp").write_text('#include "box.h"\nbox<3> one;\n')
    subprocess.run(["clang++", "-c", "-ftime-trace", "-ftime-trace-granularity=0", "a.cpp"], cwd=tmp_path, check=True)
    costs = {(row["kind"], row["name"]) for row in table("build_costs", tmp_path)}
    assert {("header", "box.h"), ("template", "box<3>")} <= costs


@needs("node")
def test_what_node_writes(tmp_path):
    script = "console.time('mine'); require('fs').readFileSync(process.execPath); console.timeEnd('mine')"
    command = ["node", "--trace-event-categories", "node.console,node.fs.sync", "-e", script]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert {"time::mine", "fs.sync.open"} <= {row["name"] for row in table("slices", tmp_path / "node_trace.1.log")}


def test_long_metadata_before_the_events_gets_the_option_that_reads_it(write):
    path = write({"metadata": {"packages": "x" * 5000}, "traceEvents": [span("a", 0, 1)]})
    assert "add --input-format chrome-trace" in " ".join(run("report", path, status=None).stderr.split())
    assert len(table("slices", path, "--input-format", "chrome-trace")) == 1
