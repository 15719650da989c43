"""Mozilla's own client, @firefox-devtools/profiler-cli, must find our figures in our exports."""

import json
import os
import subprocess
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from export_inputs import CLOCK, CORPUS_RECORDINGS, SWITCH_OUT, TRACEPOINT, Scene, corpus_arguments
from support.firefox_json import MS, Profile, figures, pick, profile_figures, without_truncated
from support.tool import CORPUS, SANITIZED, needs, needs_corpus, run, table

pytestmark = [
    needs("profiler-cli"),
    pytest.mark.skipif(SANITIZED, reason="it is slow, and shows sanitizers no new code"),
]
OWN = [path for path in CORPUS_RECORDINGS if path.name.startswith("own-")]


class Client:
    def __init__(self, folder):
        self.environment = os.environ | {"PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": folder}

    def call(self, *words):
        command = ["profiler-cli", *map(str, words)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=120, check=False)

    def load(self, path):
        """On a busy machine `load` gives up before its background process answers, so its status says nothing."""
        self.call("load", path, "--session", "s")
        for _ in range(30):
            done = self.call("profile", "info", "--all", "--json", "--session", "s")
            if done.returncode == 0 or "failed" in (done.stdout + done.stderr).lower():
                break
            time.sleep(0.3)
        assert done.returncode == 0, done.stdout + done.stderr
        return [thread for process in json.loads(done.stdout)["processes"] for thread in process["threads"]]

    def ask(self, thread, *words):
        done = self.call("thread", *words, "--thread", thread["threadHandle"], "--limit", 0, "--json", "--session", "s")
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def figures(self, thread):
        answer = self.ask(thread, "functions", "--include-idle")
        scale = MS if answer["weightType"] == "tracing-ms" else 1
        found = {
            (row["name"], row.get("library")): (round(row["selfSamples"] * scale), round(row["totalSamples"] * scale))
            for row in answer["functions"]
        }
        assert len(found) == len(answer["functions"])
        return found


@pytest.fixture
def client():
    with tempfile.TemporaryDirectory(prefix="pq") as folder:  # The path of a socket must be short.
        client = Client(folder)
        try:
            yield client
        finally:
            client.call("stop", "s")


def compare(client, folder, arguments):
    """Compares each thread with its JSON, and the sums for each event with `profile`. Returns the client's markers."""
    path = folder / "profile.json"
    run("export", "firefox", *arguments, "-o", path)
    ours, theirs = Profile(path.read_text(encoding="utf-8")).threads, client.load(path)
    assert sorted(pick(theirs, "threadIndex tid")) == list(enumerate(pick(ours, "tid")))
    events = pick(table("summary", *arguments), "metric")
    sums, markers = {event: (Counter(), Counter()) for event in events}, []
    for thread in theirs:
        own = ours[thread["threadIndex"]]
        found = client.figures(thread)
        assert found == figures([own])
        event = next((event for event in events if own["name"].endswith(f" [{event}]")), events[0])
        for key, values in without_truncated(found).items():
            for counter, value in zip(sums[event], values, strict=True):
                counter[key] += value
        if own["markers"]:
            listed = client.ask(thread, "markers", "--list")["flatMarkers"]
            assert pick(listed, "name") == pick(own["markers"], "name")
            markers += listed
    for event, (own, total) in sums.items():
        expected = profile_figures(ours[0]["weighted"], *arguments, "--event", event)
        assert {key: (own[key], total[key]) for key in total} == expected
    return markers


def test_a_recording_with_every_kind_of_marker(client, tmp_path):
    scene = Scene(tmp_path, CLOCK | {"max_stack": 4}, TRACEPOINT)
    scene.hit(MS, "main", "work", "work", period=250_000)
    scene.hit(2 * MS, "main", "work", "work", "leaf", period=500_001)
    scene.hit(3 * MS, "main", "leaf", event=1, period=1)
    scene.switch(4 * MS, SWITCH_OUT)
    scene.switch(6 * MS)
    scene.lost(3, time=7 * MS)
    scene.hit(8 * MS, "main")
    assert pick(compare(client, tmp_path, scene.arguments()), "name start hasStack") == [
        ("sched:sched_wakeup", 2, True),
        ("Switched out", 3, False),
        ("Lost samples", 6, False),
    ]


@needs_corpus
@pytest.mark.parametrize(
    ("path", "options"),
    [pytest.param(path, [], id=path.name) for path in OWN]
    + [pytest.param(path, ["--no-inline"], id=f"{path.name}-no-inline") for path in OWN if "inline" in path.name],
)
def test_the_corpus(client, tmp_path, path, options):
    markers = compare(client, tmp_path, [*corpus_arguments(path), *options])
    assert bool(markers) == bool(table("markers", path))


@needs_corpus
def test_the_members_of_an_archive_load(client, tmp_path):
    run("export", "firefox", CORPUS / "simpleperf", "-o", tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        paths = [Path(archive.extract(name, tmp_path)) for name in archive.namelist()]
    assert len(paths) == len(table("sources", CORPUS / "simpleperf"))
    for path in [path for index, path in enumerate(paths) if index % 4 == 0 or "offcpu_v2" in path.name]:
        ours, theirs = Profile(path.read_text(encoding="utf-8")).threads, client.load(path)
        assert len(theirs) == len(ours)
        if "offcpu_v2" in path.name:
            assert client.figures(theirs[0]) == figures([ours[theirs[0]["threadIndex"]]])
        client.call("stop", "s")
