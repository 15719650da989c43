"""--from, --to, --track and --event, and archives with very many locations."""

import resource
import shutil

import pytest
from otf2_rows import rows
from support.otf2_archive import COMM_GROUP, COMM_LOCATIONS, UINT64, Archive
from support.tool import diagnostics, report, table


@pytest.fixture
def path(tmp_path):
    """Each track has one of everything every 10 ms. The last track starts first, 1 s after the global offset."""
    archive = Archive(tmp_path, resolution=1000)
    archive.group(0, COMM_LOCATIONS, [51, 50])
    archive.group(1, COMM_GROUP, [0, 1])
    archive.communicator(0, "world", 1)
    archive.metric_member(0, "cycles", UINT64)
    archive.metric_class(0, 0)
    archive.generator(0, "timer", 1000)
    archive.context(0, "main")
    for number, name, process, first in (50, "master", 0, 1010), (52, "worker 1", 0, 1010), (51, "master", 1, 1000):
        location = archive.location(number, name, process)
        for tick in range(first, 1500, 10):
            location.send(tick, 0, 0).metric(tick, 0, (UINT64, tick)).sample(tick, 0, 0).call(tick, tick + 5, "f")
    return archive.write()


@pytest.mark.parametrize("name", ["messages", "counters", "samples"])
def test_a_window_counts_from_the_first_event_and_excludes_its_end(path, name):
    expected = [1_020_000_000, 1_030_000_000]
    assert rows(name, "time", path, "--from", "20ms", "--to", "0.04s") == expected * 3
    assert rows(name, "time", path, "--from", "20ms", "--to", "0.04s", "--track", "worker*") == expected


def test_a_window_on_events(path):
    assert rows("events", "type,tick", path, "--from", "21ms", "--to", "30ms") == [("LEAVE", 1025)] * 3


def test_a_window_after_the_end_is_empty(path):
    assert rows("slices", "name", path, "--from", "1s") == []


def test_a_window_leaves_no_regions_unclosed(path):
    assert diagnostics(path, "--from", "22ms", "--to", "43ms") == {}


@pytest.mark.parametrize(
    ("pattern", "tracks"), [("master", {0, 2}), ("work*", {1}), ("rank 1", {0, 1}), ("rank 0", {2}), ("0", {2})]
)
def test_tracks_keep_their_numbers(path, pattern, tracks):
    expected = [row for row in table("slices", path) if row["track"] in tracks]
    assert table("slices", path, "--track", pattern) == expected


def test_a_receiver_need_not_be_among_the_kept_tracks(path):
    assert set(rows("messages", "sender,receiver", path, "--track", "worker 1")) == {(1, 2)}


def test_event_picks_a_type_of_event(path):
    expected = [row for row in table("events", path) if row["type"] == "MPI_SEND"]
    assert len(expected) == 148
    assert table("events", path, "--event", "MPI_SEND") == expected


@pytest.mark.parametrize("metric", ["time", "timer"])
def test_event_picks_a_metric(path, metric):
    assert set(rows("profile", "metric", path, "--event", metric)) == {metric}


@pytest.fixture
def short_lived_folder(tmp_path):
    """Removing thousands of files is far cheaper before they have reached the disk."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.threaded
def test_ten_thousand_locations_need_few_open_files(short_lived_folder):
    archive = Archive(short_lived_folder)
    for number in range(10_000):
        archive.location(number << 32, process=number // 100).call(1, 2 + number, "f")
    path = archive.write()
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))}
    found = report(path, "--threads", 8, "--from", "0s", **limit)
    assert [(row["name"], row["count"], row["total"]) for row in found["profile"]] == [("f", 10_000, 50_005_000)]
    slices = table("slices", path, "--threads", 8, "--columns", "duration", **limit)
    assert [row["duration"] for row in slices] == list(range(1, 10_001))
