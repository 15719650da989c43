"""Cube profiles: their values, their report, and their damage."""

import random
from collections import Counter

import pytest
from support.cube_file import Call, members, pack, write
from support.otf2_archive import Archive
from support.tool import diagnostics, run, table

S = 10**9
SOLVER = Call("main", 1, [Call("solve", [2, 6], visits=5), Call("MPI_Barrier", [4, 0])])


def failure(path):
    return run(path, status=1).stderr


def random_call(dice, locations, depth=0):
    callees = [random_call(dice, locations, depth + 1) for _ in range(dice.randrange(depth < 2, 4 - depth))]
    seconds = [dice.choice([0, dice.randrange(64) / 8]) for _ in range(locations)]
    return Call(dice.choice(["a", "b<c> &d", "e", "f", "g"]), seconds, callees, visits=dice.randrange(1, 2**40))


@pytest.mark.parametrize("seed", range(16))
def test_random_trees_in_every_encoding(tmp_path, seed):
    dice, expected = random.Random(seed), Counter()
    roots = [random_call(dice, 6) for _ in range(dice.randrange(1, 3))]

    def add(call, callers):
        expected[call.name, "self"] += sum(call.seconds) * S
        expected[call.name, "count"] += 6 * call.visits
        if call.name not in callers:
            expected[call.name, "total"] += sum(sum(one.seconds) for one in call.walk()) * S
            expected[call.name, "total_count"] += 6 * call.visits
        for callee in call.callees:
            add(callee, {*callers, call.name})

    for root in roots:
        add(root, ())
    files = members(roots, 3, 2, "<>"[seed & 1], packed=seed & 2, dense=seed & 4, inclusive=seed & 8)
    (tmp_path / "p").write_bytes(pack(files, low_checksums=seed % 3 == 0))
    rows = [row for row in table("profile", tmp_path / "p") if row["metric"] == "time"]
    assert {
        (row["name"], key): row[key] for row in rows for key in ("self", "count", "total", "total_count")
    } == expected
    longest = max(sum(call.seconds[i] for call in root.walk()) for root in roots for i in range(6))
    assert table("summary", tmp_path / "p")[0]["duration"] == longest * S
    assert diagnostics(tmp_path / "p") == {}


@pytest.mark.parametrize("seed", range(4))
def test_long_rows_give_each_location_its_own_value(tmp_path, seed):
    """Usual values are taken several at a time, up to one that is zero or huge."""
    dice, ranks = random.Random(seed), 45

    def seconds():
        return [dice.choices((dice.randrange(1, 2**20) / 512, 0, 2**19), (40, 1, 1))[0] for _ in range(ranks)]

    root = Call("main", seconds(), [Call(name, seconds(), visits=7) for name in "abcde"], visits=1)
    root.seconds[20] = 2**22
    (tmp_path / "p").write_bytes(pack(members([root], ranks, inclusive=seed & 1)))
    rows = table("samples", tmp_path / "p", "--event", "time")
    assert [(row["track"], row["weight"], row["period"]) for row in rows] == [
        (track, round(value * 512) * S // 512, call.visits)
        for call in root.walk()
        for track, value in enumerate(call.seconds)
    ]


def test_efficiency_and_imbalance(tmp_path):
    path = write(tmp_path / "p.cubex", SOLVER, ranks=2)
    [row] = table("efficiency", path)
    assert [row[key] for key in ("runtime", "mean_useful", "in_mpi", "waiting")] == [7 * S, 5 * S, 4 * S, None]
    assert "solve takes 6.00 s on rank 1, 4.00 s on average" in run(path).stdout
    assert "few_samples" not in run(path, "--format", "json").stdout
    assert "Load balance" in run(path, "--format", "html").stdout
    assert [row["busy"] for row in table("track_profile", path, "--event", "time")] == [7 * S, 3 * S]


def test_time_in_openmp_barriers_is_not_useful(tmp_path):
    team = Call("!$omp parallel", 0, [Call("!$omp for", [1, 3]), Call("!$omp implicit barrier", [2, 0])])
    [row] = table("efficiency", write(tmp_path / "p.cubex", Call("main", [1, 0], [team]), threads=2))
    assert [row["threads"], row["runtime"], row["mean_useful"]] == [2, 4 * S, 2.5 * S]


def test_metrics_that_cannot_be_summed(tmp_path):
    more = [("max_time", "MAXDOUBLE", 1.5), ("tau", "TAU_ATOMIC", 1), ("wrapped", "UINT64", 2**64 - 5)]
    path = write(tmp_path / "p.cubex", SOLVER, ranks=2, more=more)
    assert {row["metric"] for row in table("profile", path)} == {"time", "visits"}
    assert [row["value"] for row in table("cube_values", path, "--event", "max_time")] == [1.5] * 6
    assert set(diagnostics(path)) == {"unread_metric", "negative_values"}


@pytest.mark.parametrize("visits", [10**7, 1000])
def test_the_filter_has_only_small_frequent_regions(tmp_path, visits):
    small = [Call(name, 1, visits=visits) for name in ("operator[] *", "EXCLUDE", "MPI_Test")]
    small.append(Call("f(int)", 1, visits=visits, mangled="_Z1fi"))
    text = run(write(tmp_path / "p.cubex", Call("main", 1, [*small, Call("large", 50, visits=visits)]))).stdout
    lines = ["SCOREP_REGION_NAMES_BEGIN", "  EXCLUDE MANGLED", r"    operator\[\]\ \*", r"    \EXCLUDE", "    _Z1fi"]
    assert ("\n".join([*lines, "SCOREP_REGION_NAMES_END"]) in text) == ("small, frequent" in text) == (visits > 1000)


def test_a_trace_stands_for_the_profile_beside_it(tmp_path):
    archive = Archive(tmp_path)
    archive.location().call(0, 5, "main")
    archive.write()
    write(tmp_path / "profile.cubex", SOLVER, ranks=2)
    write(tmp_path / "other/profile.cubex", SOLVER, ranks=2)
    assert sorted(row["format"] for row in table("sources", tmp_path)) == ["cube", "otf2"]


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("1.data", lambda data: data[:-8], "1.data (time) has 50 bytes"),
        ("0.data", lambda _: None, "0.data (visits) is missing"),
        ("0.index", lambda data: data[:-4] + bytes(4), "0.index (visits) lists call path 0 twice"),
        ("1.index", lambda data: data[:-1] + b"\1", "that anchor.xml lacks"),
        ("1.data", lambda data: data[:-8] + b"\xff" * 8, "1.data (time) has values that are not numbers"),
        ("anchor.xml", lambda _: None, "anchor.xml is missing"),
        ("anchor.xml", lambda data: data[:-3], "anchor.xml, line 1"),
        ("anchor.xml", lambda data: data.replace(b'calleeId="7"', b'calleeId="8"'), "region 8, which is not defined"),
        ("anchor.xml", lambda data: data.replace(b'<location Id="1"', b'<location Id="0"'), "each once"),
        ("anchor.xml", lambda data: b"<!DOCTYPE cube []>" + data, "document type"),
    ],
)
def test_an_inconsistent_member_is_named(tmp_path, member, change, cause):
    files = members([SOLVER], 2)
    files[member] = change(files[member])
    (tmp_path / "p.cubex").write_bytes(pack({name: data for name, data in files.items() if data}))
    assert cause in failure(tmp_path / "p.cubex")


def test_a_cut_file_is_never_taken_for_whole(tmp_path):
    whole = pack(members([SOLVER], 2))
    for size in range(768, len(whole) - 512, 256):
        (tmp_path / "p.cubex").write_bytes(whole[:size])
        assert "cut short" in failure(tmp_path / "p.cubex")
