"""pprof as an input: what is read of it, and what is refused."""

import gzip
import random
import re
import subprocess
from collections import Counter

import pytest
from support.pprof_file import HEAP, TICK, Profile, field, message
from support.tool import ROOT, diagnostics, needs, report, run, table

NAMES = ["main.main", "main.run", "größe", "sort.Slice", "a b", "(*T).f"]


def costs(*arguments, metric=None):
    rows = table("profile", *arguments)
    return {row["name"]: (row["self"], row["total"]) for row in rows if metric in (None, row["metric"])}


def summary(*arguments):
    return [(row["metric"], row["unit"], row["count"], row["total"]) for row in table("summary", *arguments)]


@pytest.mark.parametrize("seed", range(20))
def test_random_profiles_add_up(tmp_path, seed):
    chance = random.Random(seed)
    profile = Profile((("latency", "microseconds"), ("sent", "bytes")), seed=seed)
    own, total = Counter(), Counter()
    for _ in range(chance.randint(1, 300)):
        locations = [chance.choices(NAMES, k=chance.choice([1, 1, 3])) for _ in range(chance.randint(1, 9))]
        values = chance.randint(1, 10**9), chance.choice([0, 2**40])
        profile.add(";".join(map("+".join, locations)), *values)
        names = [name for location in locations for name in location]
        for metric, weight in ("latency", values[0] * 1000), ("sent", values[1]):
            own[metric, names[-1]] += weight
            total.update({(metric, name): weight for name in names})
    rows = table("profile", profile.write(tmp_path / chance.choice(["download", "a.pb.gz"])))
    expected = {key: (own[key], weight) for key, weight in total.items() if weight}
    assert {(row["metric"], row["name"]): (row["self"], row["total"]) for row in rows} == expected


def test_deep_stacks_that_differ_only_at_the_root_stay_apart(tmp_path):
    profile = Profile()
    for depth in 126, 127, 128, 255, 256, 3000:
        profile.ticks({f"{root};{'walk;' * depth}leaf": count for root, count in (("one", 1), ("two", 2))})
    totals = {name: total // TICK for name, (_, total) in costs(profile.write(tmp_path / "a")).items()}
    assert totals == {"one": 6, "two": 12, "walk": 18, "leaf": 18}


@pytest.mark.parametrize(("default", "lead"), [("", "inuse_space"), ("alloc_space", "alloc_space")])
def test_the_default_type_leads_or_else_the_last(tmp_path, default, lead):
    path = Profile(HEAP, default=default).add("main.f", 1, 2, 3, 4).write(tmp_path / "heap")
    assert summary(path)[0][:2] == (lead, "bytes")
    assert {row["metric"]: row["kind"] for row in table("metrics", path)} == {
        **dict.fromkeys(["alloc_objects", "alloc_space"], "allocation"),
        **dict.fromkeys(["inuse_objects", "inuse_space"], "snapshot"),
    }


def test_the_column_of_samples_counts_those_of_the_time(tmp_path):
    path = Profile(seconds=30).add("main.f", 700, 7 * 10**9).add("main.g", 40, 50).write(tmp_path / "cpu")
    assert summary(path) == [("cpu", "ns", 740, 7 * 10**9 + 50)]
    assert summary(path, "--event", "samples") == [("samples", "events", 740, 740)]
    assert "7.00 s of cpu in 30.0 s, 740 samples\n" in run(path).stdout
    assert {row["time"] for row in table("samples", path)} == {None}


def test_no_number_of_samples_is_made_up(tmp_path):
    path = Profile((("cycles", "count"),)).add("main.f", 5000).write(tmp_path / "a")
    assert summary(path) == [("cycles", "events", 0, 5000)]
    assert "sample" not in run(path).stdout.replace(str(path), "")


def test_inlined_lines_are_frames(tmp_path):
    path = Profile().map("/srv/app").ticks({"main.a|a.go+main.b|b.go": 1}).write(tmp_path / "a")
    columns = "function", "module", "file", "line", "inline_depth"
    assert [tuple(map(row.get, columns)) for row in table("frames", path)] == [
        ("main.a", "app", "a.go", 7, 0),
        ("main.b", "app", "b.go", 7, 1),
    ]
    assert costs(path, "--no-inline") == {"main.a": (TICK, TICK)}


def test_labels_are_an_object_and_thread_is_the_track(tmp_path):
    profile = Profile().add("f", 1, TICK)
    profile.add("f", 1, TICK, labels=[("route", '/a"b'), ("bytes", -4), ("tag", "x"), ("tag", "y")])
    path = profile.add("f", 1, TICK, labels=[("thread", "worker")]).write(tmp_path / "a")
    assert [(row["track"], row["labels"]) for row in table("samples", path)] == [
        (0, None),
        (0, {"bytes": -4, "route": '/a"b', "tag": "x,y"}),
        (1, {"thread": "worker"}),
    ]
    assert costs(path, "--track", "worker") == {"f": (TICK, TICK)}


@needs("cc", "nm", "readelf")
@pytest.mark.parametrize("is_same_build", [True, False])
def test_bare_addresses_are_named_from_the_same_build(tmp_path, is_same_build):
    (tmp_path / "a.c").write_text("int pack(int n) { return n * n; } int main(int n) { return pack(n); }")
    program = tmp_path / "packer"
    subprocess.run(
        ["cc", "-w", "-fPIE", "-pie", "-Wl,--build-id=0xabcdef12", tmp_path / "a.c", "-o", program], check=True
    )
    address = int(re.search(r"(\w+) T pack\n", subprocess.check_output(["nm", program], text=True))[1], 16)
    headers = subprocess.check_output(["readelf", "-lW", program], text=True)
    offset, start = (int(word, 16) for word in re.search(r"LOAD +(\S+) (\S+) .* R E", headers).groups())
    base = 0x7000_0000
    profile = Profile().map("/srv/packer", base + start, 2 * base, offset, "abcdef12" if is_same_build else "00" * 4)
    path = profile.ticks({hex(base + address + 2): 200}).write(tmp_path / "cpu")
    tables = report(path, "--symfs", tmp_path)
    assert ([row["name"] for row in tables["profile"]] == ["pack"]) == is_same_build
    assert [row["rule"] for row in tables["findings"]] == ([] if is_same_build else ["build_id_mismatch"])


def test_a_difference_is_read_with_a_warning(tmp_path):
    path = Profile().ticks({"main;a": 5, "main;b": -2}).write(tmp_path / "a")
    assert costs(path)["main"] == (0, 3 * TICK)
    assert diagnostics(path) == {"negative_weights": 1}
    run("report", path, "--format", "html")


def test_a_profile_without_samples_says_so(tmp_path):
    assert [row["rule"] for row in report(Profile(seconds=30).write(tmp_path / "idle"))["findings"]] == ["no_samples"]


@pytest.mark.parametrize("format", ["pprof", "folded"])
def test_our_export_reads_back_with_the_same_costs(tmp_path, format):
    recording = ROOT / "examples/recording/perf.data.zst", "--symfs", ROOT / "examples/recording"
    run("export", format, *recording, "-o", tmp_path / "export")
    before, after = table("profile", *recording), table("profile", tmp_path / "export")
    columns = ("name", "self") if format == "folded" else ("metric", "unit", "name", "module", "self", "total")
    sums = [Counter(), Counter()]
    for side, rows in zip(sums, (before, after), strict=True):
        for row in rows:
            side[tuple(row[column] for column in columns if column != "self")] += row["self"]
    assert +sums[0] == +sums[1]
    assert "samples" not in run("report", "export", cwd=tmp_path).stdout


SAMPLE = field(2, 1) + field(2, TICK)
FAULTS = {
    "a sample has location 9099,": field(2, field(1, 9099) + SAMPLE),
    "a sample has 1 value,": field(2, field(1, 1) + field(2, 1)),
    "in function 9098,": field(2, field(1, 9099) + SAMPLE) + field(4, message(9099, 0, 0, message(9098))),
    "in mapping 9097,": field(2, field(1, 9099) + SAMPLE) + field(4, message(9099, 9097)),
    "string 9096 is used": field(2, field(1, 1) + SAMPLE + field(3, message(9096))),
    "runs past its end": field(2, SAMPLE + b"\x0a\x09\x01"),
}


@pytest.mark.parametrize("said", FAULTS)
def test_a_bad_sample_is_named_and_salvage_leaves_it_out(tmp_path, said):
    profile = Profile().ticks({f"main;f{n}": 1 for n in range(400)})
    profile.fields.append(FAULTS[said])
    path = profile.write(tmp_path / "a")
    assert re.search(rf"a: byte \d+: .*{said}", run("report", path, status=1).stderr)
    assert costs(path, "--salvage")["main"] == (0, 400 * TICK)
    assert diagnostics(path, "--salvage") == {"corrupt": 1}


def test_an_id_that_is_given_twice_is_refused(tmp_path):
    profile = Profile().ticks({"main": 1})
    profile.fields.append(field(4, message(1)))
    assert "which an earlier one has too" in run("report", profile.write(tmp_path / "a"), status=1).stderr


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    data = Profile().ticks({"main;parse": 3, "main;print": 1}).as_bytes()
    for size in range(24, len(data), 3):
        (tmp_path / "a").write_bytes(data[:size])
        assert re.search(r"a: byte \d+: ", run("report", tmp_path / "a", status=1).stderr), size


def test_a_gzip_file_may_have_several_members_but_no_damage(tmp_path):
    data = Profile().ticks({f"main;f{n}": 1 for n in range(400)}).as_bytes()
    path, half = tmp_path / "a.pb.gz", len(data) // 2
    path.write_bytes(gzip.compress(data[:half]) + gzip.compress(data[half:]))
    assert costs(path)["main"] == (0, 400 * TICK)
    packed = gzip.compress(data)
    for damaged, said in (packed[:-9], "stops before its end"), (packed[:-8] + bytes(4) + packed[-4:], "bad gzip data"):
        path.write_bytes(damaged)
        assert said in run("report", path, status=1).stderr


def test_a_value_that_overflows_its_unit_is_refused(tmp_path):
    path = Profile((("wall", "hours"),)).add("main", 2**40).write(tmp_path / "a")
    assert "past the limit" in run("report", path, status=1).stderr


@pytest.mark.parametrize("text", ["Hi Pat\n`x`", "\n\n\n\n\n\n\n\n\n\n\n\n", "HHHHHHHHHHHHHHHH", "22222222222"])
def test_text_is_not_taken_for_a_profile(tmp_path, text):
    (tmp_path / "a").write_text(text)
    assert "unknown format" in run("info", tmp_path / "a", status=1).stderr
