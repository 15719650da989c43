"""Folded stacks."""

import re
from collections import Counter

import pytest
from export_inputs import CLOCK, CYCLES, Scene, random_scene, sampled_archive
from support.otf2_archive import Archive
from support.perf_data import Record
from support.perf_views import with_samples
from support.tool import run, table


def parse(text):
    """Weights by stack, as flame graph tools add them up."""
    *lines, rest = text.split("\n")
    assert rest == ""
    weights = Counter()
    for line in lines:
        stack, weight = re.fullmatch(r"([^\x00-\x1f]*\S) ([1-9]\d*)", line).groups()
        assert all(stack.split(";"))
        assert not re.search(r"\s\d+(\.\d*)?$", stack), "this would be read as a differential profile"
        weights[stack] += int(weight)
    return weights


def folded(*arguments):
    return parse(run("export", "folded", *arguments).stdout)


def test_a_line_has_the_thread_the_stack_and_the_weight(tmp_path):
    scene = Scene(tmp_path, CLOCK | {"max_stack": 3})
    scene.hit(1, "main", "work", period=5)
    scene.hit(2, "main", "work", period=2**40, offset=16)
    scene.hit(3, "main", "work", "leaf", period=3)
    scene.hit(4, "main", period=0)
    done = run("export", "folded", *scene.arguments())
    assert sorted(done.stdout.splitlines()) == ["app;[truncated];main;work;leaf 3", f"app;main;work {2**40 + 5}"]
    assert parse(done.stdout).total() == sum(row["weight"] for row in table("samples", *scene.arguments()))


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("[u8; 4]::map", "[u8: 4]::map"),
        ("operator new(unsigned long)", "operator new(unsigned long)"),
        ("loop 12", "loop_12"),
        ("version 1.5", "version_1.5"),
        ("sha256", "sha256"),
        ("42", "42"),
        ("end ", "end_"),
        ("wörk", "wörk"),
        ("", "[unknown]"),
    ],
)
def test_names_are_spelt_safely(tmp_path, name, spelling):
    archive = Archive(tmp_path)
    archive.location().enter(0, "main").call(0, 7, name).leave(7, "main")
    assert folded(archive.write()) == {f"main;{spelling}": 7}


@pytest.mark.parametrize("name", [b"a\nb 1\nc", b"a\r\n", b"a\t12", b";;", b"\xff\xfe", b"a 1 2", b"\x1b[2J"])
def test_no_name_adds_a_frame_or_a_line(tmp_path, name):
    scene = Scene(tmp_path)
    scene.comm(name)
    scene.hit(1, "main", period=7)
    archive = Archive(tmp_path)
    archive.location().enter(0, name).call(0, 7, name).leave(7, name)
    for arguments in (scene.arguments(), [archive.write()]):
        assert [(stack.count(";"), weight) for stack, weight in folded(*arguments).items()] == [(1, 7)]


def test_absurd_periods_do_not_add_up_to_a_negative_weight(tmp_path):
    scene = Scene(tmp_path)
    for time in (1, 2):
        scene.hit(time, "main", period=2**62)
    assert " -" not in run("export", "folded", *scene.arguments(), status=None).stdout


def test_one_event_is_exported_and_a_warning_names_the_other(tmp_path):
    scene = Scene(tmp_path, CLOCK, CYCLES)
    scene.hit(1, "work", period=3, event=1)
    scene.hit(2, "main", period=5)
    done = run("export", "folded", *scene.arguments())
    assert done.stdout == "app;main 5\n"
    assert "cycles" in done.stderr and "--event" in done.stderr
    done = run("export", "folded", *scene.arguments(), "--event", "cycles")
    assert (done.stdout, done.stderr) == ("app;work 3\n", "")


def test_regions_weigh_their_self_time_over_all_locations(tmp_path):
    archive = Archive(tmp_path)
    archive.location(0).enter(0, "main").enter(10, "f").call(12, 15, "f").leave(30, "f").leave(100, "main")
    archive.location(1, process=1).enter(0, "main").call(1, 2, "g").call(5, 10, "f").leave(10, "main")
    assert folded(archive.write()) == {"main": 84, "main;f": 22, "main;f;f": 3, "main;g": 1}


def test_otf2_samples(tmp_path):
    archive = sampled_archive(tmp_path)
    archive.location().sample(1, 1, 0).sample(2, 1, 0).sample(3, 0, 0)
    assert folded(archive.write()) == {"thread;main;solve": 2 * 10**7, "thread;main": 10**7}


def two_sources(folder, *events):
    paths = []
    for number, event in enumerate(events):
        scene = Scene(folder / str(number), event)
        scene.hit(1, "main", period=10**number)
        paths.append(scene.write(scene.folder))
    return [*paths, "--symfs", folder / "0"]


def test_several_sources_add_up(tmp_path):
    assert folded(*two_sources(tmp_path, CLOCK, CLOCK)) == {"app;main": 11}


@pytest.mark.threaded
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_sources_are_written_in_order_up_to_a_damaged_one(tmp_path, threads):
    paths = []
    for number in range(8):
        (tmp_path / str(number)).mkdir()
        recording = with_samples(400 - 50 * number)
        if number == 6:
            recording.add(Record.SAMPLE, bytes(8))
        paths.append(recording.write(tmp_path / str(number)))
    alone = "".join(run("export", "folded", path).stdout for path in paths[:6])
    assert run("export", "folded", *paths[:6], "--threads", threads).stdout == alone
    done = run("export", "folded", *paths, "--threads", threads, status=1)
    assert alone.startswith(done.stdout) and str(paths[6]) in done.stderr


def test_sources_of_different_events_do_not_add_up_in_silence(tmp_path):
    done = run("export", "folded", *two_sources(tmp_path, CLOCK, CYCLES), status=None)
    assert "cycles" in done.stderr


def test_nothing_to_export_is_a_warning(tmp_path):
    done = run("export", "folded", *Scene(tmp_path).arguments())
    assert done.stdout == "" and "no samples" in done.stderr


@pytest.mark.parametrize("seed", range(4))
def test_lines_equal_a_plain_model(tmp_path, seed):
    arguments, model = random_scene(tmp_path, seed, CLOCK, CYCLES)
    for event, track in (("cpu-clock", "*"), ("cycles", "pool")):
        expected = Counter()
        for name, thread, stack, period in model:
            if name == event and track in ("*", thread):
                expected[";".join([thread, *stack])] += period
        text = run("export", "folded", *arguments, "--event", event, "--track", track).stdout
        assert (parse(text), text.count("\n")) == (expected, len(expected))
