"""A report on many profiles gives their sum, and names the few that differ."""

import json
import random
from collections import Counter

import pytest
from support.json_profiles import evented, speedscope, v8_node, v8_profile
from support.pprof_file import HEAP, LOCKS, TICK, Profile
from support.tool import report, run

SERVICE = {"main.main;main.serve;main.parse": 30, "main.main;main.serve;main.render": 20, "main.main;main.flush": 10}


def draw(chance, rates, seconds):
    means = {stack: rate * seconds * chance.gauss(1, 0.05) for stack, rate in rates.items()}
    return {stack: max(round(chance.gauss(mean, mean**0.5)), 0) for stack, mean in means.items()}


def fleet(folder, numbers, rates=SERVICE, seconds=30, seed=0, folded=False):
    chance = random.Random(seed)
    for number in numbers:
        counts = draw(chance, rates, seconds)
        if folded:
            (folder / f"pod-{number:02}").write_text("".join(f"{stack} {n}\n" for stack, n in counts.items()))
        else:
            Profile(seconds=seconds, seed=number).ticks(counts).write(folder / f"pod-{number:02}")


def odd(folder):
    rows = report(folder)["summed_profiles"]
    return {row["path"][-2:]: row["function"] for row in rows if row["differs"]}


@pytest.mark.parametrize("seed", range(5))
def test_the_sum_is_that_of_the_files_on_any_number_of_threads(tmp_path, seed):
    chance, own, total = random.Random(seed), Counter(), Counter()
    for number in range(chance.randint(2, 12)):
        profile = Profile(seed=number)
        for _ in range(chance.randint(0, 60)):
            names, count = chance.choices("abcdef", k=chance.randint(1, 6)), chance.randint(1, 99)
            profile.add(";".join(names), count, count * TICK, labels=[("route", chance.choice("xy"))])
            own[names[-1]] += count
            total.update(dict.fromkeys(names, count))
        profile.write(tmp_path / f"{number}.pb.gz")
    tables = report(tmp_path, "--threads", "3")
    assert {row["name"]: (row["count"], row["self"], row["total"]) for row in tables["profile"]} == {
        name: (own[name], own[name] * TICK, total[name] * TICK) for name in total
    }
    assert tables == report(tmp_path, "--threads", "1")


def test_details_and_filters_apply_to_the_sum(tmp_path):
    for name, count in ("a", 300), ("b", 100):
        profile = Profile().add("main;parse", count, count * TICK, labels=[("thread", "reader")])
        profile.add("main;print", 100, 100 * TICK, labels=[("thread", "writer")]).write(tmp_path / name)
    assert "the sum of 2 profiles: 6.00 s of cpu, 600 samples\n" in run(tmp_path).stdout
    assert [row["total"] for row in report(tmp_path, "--callers", "parse")["callers"]] == [400 * TICK] * 2
    for option in ("--track", "reader"), ("--focus", "parse"):
        assert {row["name"]: row["count"] for row in report(tmp_path, *option)["profile"]} == {"parse": 400, "main": 0}
    assert "<html" in run("report", tmp_path, "--format", "html").stdout


def test_a_filter_may_keep_nothing_of_some_profiles_but_not_of_all(tmp_path):
    Profile().ticks({"main;parse": 300}).write(tmp_path / "a")
    Profile().ticks({"main;print": 300}).write(tmp_path / "b")
    assert run(tmp_path, "--focus", "parse").stderr == ""
    assert "nothing" in run(tmp_path, "--track", "absent").stderr
    assert "absent" in run(tmp_path, "--focus", "absent", status=None).stderr


def test_other_profilers_files_are_summed_too(tmp_path):
    for n in range(2):
        nodes = [v8_node(1, "(root)", [2]), v8_node(2, "paint")]
        (tmp_path / f"{n}.cpuprofile").write_text(json.dumps(v8_profile(nodes, [2, 2, 2], [0, 1000, 1000])))
        calls = speedscope(["build", "parse"], evented("O0@0 O1@10 C1@30 O1@40 C1@45 C0@100"))
        (tmp_path / f"{n}.json").write_text(json.dumps(calls))
    Profile().ticks({"main.serve": 7}).write(tmp_path / "go.pb.gz")
    alone = {row["name"]: row for name in ("0.cpuprofile", "0.json") for row in report(tmp_path / name)["profile"]}
    tables = report(tmp_path)
    assert [row["format"] for row in tables["sources"]] == ["cpuprofile", "speedscope", "pprof"]
    assert {row["name"]: (row["self"], row["total"]) for row in tables["profile"] if row["source"] < 2} == {
        name: (2 * row["self"], 2 * row["total"]) for name, row in alone.items()
    }


def test_kinds_are_summed_apart(tmp_path):
    for n in range(2):
        Profile().ticks({"main": 100}).write(tmp_path / f"cpu{n}")
        Profile(HEAP).add("main", 1, 1, 1, 7).write(tmp_path / f"heap{n}")
        Profile(LOCKS).add("main.f;sync.(*Mutex).Unlock", 1, 30).write(tmp_path / f"mutex{n}")
    Profile(LOCKS).add("main.f;sync.(*Mutex).Lock", 1, 40).write(tmp_path / "block")
    leads = {}
    for row in report(tmp_path)["summary"]:
        leads.setdefault(row["source"], (row["metric"], row["total"]))
    assert list(leads.values()) == [("delay", 40), ("cpu", 200 * TICK), ("inuse_space", 14), ("delay", 60)]


def test_a_damaged_file_is_named_and_the_others_are_summed(tmp_path):
    fleet(tmp_path, range(4))
    (tmp_path / "cut").write_bytes(Profile().ticks(SERVICE).as_bytes()[:-3])
    (tmp_path / "failed.pb.gz").write_text("404 page not found\n")
    done = run("report", tmp_path, status=1)
    assert "failed.pb.gz" in done.stderr
    assert "the sum of 4 profiles" in done.stdout and "cut: byte" in done.stderr and "2 of 6 sources" in done.stderr


@pytest.mark.parametrize("folded", [False, True])
def test_the_odd_ones_are_named_with_their_function(tmp_path, folded):
    fleet(tmp_path, range(30), folded=folded)
    fleet(tmp_path, [7, 21], {**SERVICE, "main.main;main.retry;os.Write;syscall.write": 25}, folded=folded)
    assert odd(tmp_path) == {"07": "main.retry", "21": "main.retry"}
    assert "2 of 30 profiles differ from the rest: pod-07 and pod-21. There main.retry has" in run(tmp_path).stdout


def test_a_busier_profile_is_odd_and_a_longer_one_is_not(tmp_path):
    fleet(tmp_path, range(12))
    fleet(tmp_path, [3], {stack: 4 * rate for stack, rate in SERVICE.items()})
    fleet(tmp_path, [5], seconds=120)
    assert odd(tmp_path) == {"03": None}


@pytest.mark.parametrize(("count", "seconds"), [(5, 30), (6, 1), (60, 0.2), (100, 30)])
def test_noise_makes_no_profile_odd(tmp_path, count, seconds):
    for seed in range(3):
        fleet(tmp_path, range(count), seconds=seconds, seed=seed)
        assert odd(tmp_path) == {}


def test_a_heap_that_leaks_is_odd_and_a_nearly_empty_one_is_not(tmp_path):
    for n in range(8):
        Profile(HEAP).add("main.cache", 1, 1, 1, 5000 + n).write(tmp_path / f"pod-{n:02}")
    Profile(HEAP).add("main.cache", 1, 1, 1, 5000).add("main.leak", 1, 1, 1, 9000).write(tmp_path / "pod-08")
    Profile(HEAP).add("main.start", 1, 1, 1, 50).write(tmp_path / "pod-09")
    assert odd(tmp_path) == {"08": "main.leak"}


@pytest.mark.parametrize("event", ["inuse_space", "inuse_objects"])
@pytest.mark.parametrize(("samples", "differing"), [(1, {}), (1000, {"03": "main.leak"})])
def test_one_sample_of_a_heap_does_not_make_it_odd(tmp_path, event, samples, differing):
    for number in range(8):
        profile = Profile(HEAP).add("main.load", 0, 0, 4 * 2**14 * samples, 2**21 * samples)
        if number == 3:
            profile.add("main.leak", 0, 0, 2**15 * samples, 2**19 * samples)
        profile.write(tmp_path / f"pod-{number:02}")
    rows = report(tmp_path, "--event", event)["summed_profiles"]
    assert {row["path"][-2:]: row["function"] for row in rows if row["differs"]} == differing
