"""Threads, events, weights and filters in a Firefox profile."""

from decimal import Decimal

import pytest
from export_inputs import (
    APP,
    CLOCK,
    CORPUS_RECORDINGS,
    CYCLES,
    MS,
    Scene,
    corpus_arguments,
    random_scene,
    sampled_archive,
)
from support.firefox_json import figures, firefox, pick, profile_figures, without_truncated
from support.perf_data import Event, Feature, Field, Recording
from support.tool import needs_corpus, run, table


@pytest.fixture
def family(tmp_path):
    scene = Scene(tmp_path)
    scene.hit(10 * MS, "main")
    scene.fork(100, tid=101, time=11 * MS)
    scene.comm("worker", tid=101, time=11 * MS + 1)
    scene.fork(200, time=12 * MS)
    scene.comm("child", pid=200, is_exec=True, time=12 * MS + 1)
    scene.hit(13 * MS, "work", tid=101)
    scene.sample(APP, 14 * MS, pid=200)
    scene.exit(100, tid=101, time=15 * MS)
    scene.exit(200, time=16 * MS)
    return scene


def test_threads_have_names_and_lifetimes(family):
    threads = firefox(*family.arguments()).threads
    assert pick(threads, "name processName pid tid isMainThread") == [
        ("app", "app", "100", 100, True),
        ("worker", "app", "100", 101, False),
        ("child", "child", "200", 200, True),
    ]
    assert pick(threads, "registerTime unregisterTime") == [(0, None), (1, 5), (2, 6)]
    assert pick(threads, "processStartupTime processShutdownTime") == [(0, None), (0, None), (2, 6)]


def test_tracks_have_lifetimes(family):
    rows = pick(table("tracks", *family.arguments()), "tid start end")
    assert rows == [(100, None, None), (101, 11 * MS, 15 * MS), (200, 12 * MS, 16 * MS)]


def test_a_tid_that_is_used_again_is_another_thread(family):
    family.fork(100, tid=101, time=17 * MS)
    family.hit(18 * MS, "leaf", tid=101)
    threads = [thread for thread in firefox(*family.arguments()).threads if str(thread["tid"]).startswith("101")]
    assert pick(threads, "name registerTime unregisterTime") == [("worker", 1, 5), ("app", 7, None)]
    assert [pick(thread["samples"], "time") for thread in threads] == [[3], [8]]


def test_a_pid_that_is_used_again_is_another_process(family):
    """The profiler groups threads into processes by `pid` alone."""
    family.fork(200, time=17 * MS)
    family.sample(APP, 18 * MS, pid=200)
    pids = [thread["pid"] for thread in firefox(*family.arguments()).threads if thread["isMainThread"]]
    assert len(set(pids)) == len(pids) == 3


def test_a_process_lives_as_long_as_its_last_thread(tmp_path):
    scene = Scene(tmp_path)
    scene.hit(MS, "main")
    scene.fork(100, tid=101, time=2 * MS)
    scene.exit(100, time=3 * MS)
    scene.hit(4 * MS, "work", tid=101)
    scene.exit(100, tid=101, time=5 * MS)
    assert pick(firefox(*scene.arguments()).threads, "unregisterTime processShutdownTime") == [(2, 4), (4, 4)]


def test_a_leader_that_ends_before_the_first_sample_leaves_lifetimes_in_order(tmp_path):
    scene = Scene(tmp_path)
    scene.fork(100, tid=101, time=MS)
    scene.exit(100, time=2 * MS)
    scene.hit(3 * MS, "work", tid=101)
    assert pick(firefox(*scene.arguments()).threads, "tid") == [101]


def test_times_are_exact_and_count_from_the_start_time(tmp_path):
    scene = Scene(tmp_path)
    scene.features[Feature.CLOCK_DATA] = scene.pack("IIQQ", 1, 1, 1_700_000_000 * 10**9, 0)
    for time in (5 * MS + 1, 5 * MS, 15 * MS, 5 * MS + 120_000):
        scene.hit(time, "main")
    profile = firefox(*scene.arguments())
    assert pick(profile.samples, "time") == [0, Decimal("0.000001"), Decimal("0.12"), 10]
    assert profile.meta["startTime"] == 1_700_000_000_005


def test_samples_without_times_are_spread_out(tmp_path):
    recording = Recording(Event(fields=Field.IP | Field.TID, period=MS))
    for _ in range(3):
        recording.sample(APP, 0)
    assert pick(firefox(recording.write(tmp_path)).samples, "time") == [0, 1, 2]


@pytest.mark.parametrize(
    ("event", "periods", "kind", "weights"),
    [
        (CLOCK, [250_000, 250_000], "samples", [1, 1]),
        (CYCLES, [7, 7], "samples", [1, 1]),
        (CLOCK, [250_000, 1], "tracing-ms", [Decimal("0.25"), Decimal("0.000001")]),
        (CYCLES, [7, 2**40], "samples", [7, 2**40]),
    ],
)
def test_only_a_constant_period_weighs_one(tmp_path, event, periods, kind, weights):
    scene = Scene(tmp_path, event)
    for time, period in enumerate(periods, 1):
        scene.hit(time, "main", period=period)
    (thread,) = firefox(*scene.arguments()).threads
    assert (thread["weightType"], pick(thread["samples"], "weight")) == (kind, weights)


def test_the_interval_is_the_period_of_a_clock(tmp_path):
    scene = Scene(tmp_path)
    scene.hit(1, "main", period=250_000)
    assert firefox(*scene.arguments()).meta["interval"] == Decimal("0.25")


def test_every_event_is_kept_with_true_weights(tmp_path):
    scene = Scene(tmp_path, CLOCK, CYCLES)
    scene.comm("other", tid=101)
    scene.hit(1, "main", period=MS)
    scene.hit(2, "main", period=MS, event=1)
    scene.hit(3, "main", period=MS, event=1, tid=101)
    threads = firefox(*scene.arguments()).threads
    assert [(thread["name"], thread["weightType"], pick(thread["samples"], "weight")) for thread in threads] == [
        ("app", "tracing-ms", [1]),
        ("app [cycles]", "samples", [MS]),
        ("other [cycles]", "samples", [MS]),
    ]
    threads = firefox(*scene.arguments(), "--event", "cycles").threads
    assert pick(threads, "name tid weighted") == [("app", 100, False), ("other", 101, False)]


@pytest.mark.parametrize(
    ("options", "tids"),
    [(["--track", "work*"], [101]), (["--from", "2ms"], [101, 200]), (["--to", "3500us"], [100, 101])],
)
def test_filters_keep_what_they_keep_in_tables(family, options, tids):
    profile = firefox(*family.arguments(), *options)
    assert pick(profile.threads, "tid") == tids
    assert len(profile.samples) == len(table("samples", *family.arguments(), *options))


def test_otf2_samples(tmp_path):
    archive = sampled_archive(tmp_path)
    archive.location(0, "first").sample(MS, 1, 0).sample(11 * MS, 0, 0)
    archive.location(1, "second", process=1).sample(2 * MS, 1, 0)
    profile = firefox(archive.write())
    assert pick(profile.threads, "name processName") == [("first", "process 0"), ("second", "process 1")]
    assert len(set(pick(profile.threads, "pid"))) == 2
    assert pick(profile.samples, "time") == [0, 10, 1]
    assert figures(profile.threads) == {("main", None): (1, 3), ("solve", None): (2, 2)}
    assert profile.meta["interval"] == 10


def test_otf2_locations_of_one_group_are_one_process(tmp_path):
    archive = sampled_archive(tmp_path)
    for number in range(2):
        archive.location(number, f"thread {number}").sample(MS, 1, 0)
    threads = firefox(archive.write()).threads
    assert (len(set(pick(threads, "pid"))), pick(threads, "isMainThread")) == (1, [True, False])


def test_otf2_regions_are_not_dropped_in_silence(tmp_path):
    archive = sampled_archive(tmp_path)
    archive.location().enter(1, "MPI_Send").sample(2, 1, 0).leave(3, "MPI_Send")
    done = run("export", "firefox", archive.write())
    assert "MPI_Send" in done.stdout or "warning" in done.stderr


@pytest.mark.parametrize("seed", range(4))
def test_figures_equal_the_profile_table(tmp_path, seed):
    arguments, _ = random_scene(tmp_path, seed, CLOCK, CYCLES)
    threads = firefox(*arguments).threads
    for event in ("cpu-clock", "cycles"):
        chosen = [thread for thread in threads if thread["name"].endswith("[cycles]") == (event == "cycles")]
        assert figures(chosen) == profile_figures(True, *arguments, "--event", event)


@needs_corpus
@pytest.mark.parametrize("path", CORPUS_RECORDINGS, ids=[path.name for path in CORPUS_RECORDINGS])
def test_the_corpus_keeps_its_samples(path):
    arguments = corpus_arguments(path)
    summary, profile = table("summary", *arguments), firefox(*arguments)
    assert len(profile.samples) == sum(pick(summary, "count"))
    if len(summary) == 1:
        found = without_truncated(figures(profile.threads))
        assert found == profile_figures(profile.threads[0]["weighted"], *arguments)
