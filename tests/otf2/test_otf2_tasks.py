"""Tasks that take turns on one location each have a stack of their own."""

import pytest
from otf2_rows import rows
from support.otf2_archive import COMM_GROUP, OPENMP, Archive
from support.tool import diagnostics


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path)
    archive.group(0, COMM_GROUP, [0], paradigm=OPENMP)
    archive.communicator(0, "team", 0)
    archive.communicator(1, "inner team", 0)
    return archive


def profile(*arguments):
    return {name: tuple(rest) for name, *rest in rows("profile", "name,count,self,total", *arguments)}


def take_turns(location, switch, at=0):
    location.enter(at, "barrier")
    switch(at + 10, 1).enter(at + 10, "a").enter(at + 12, "wait")
    switch(at + 20, 2).enter(at + 20, "b")
    switch(at + 50, 1).leave(at + 55, "wait").leave(at + 60, "a")
    switch(at + 60, 2).leave(at + 90, "b")
    switch(at + 90, 0).leave(at + 100, "barrier")


def test_a_suspended_call_ends_as_a_slice_and_is_resumed(archive):
    location = archive.location()
    take_turns(location, location.switch)
    assert rows("slices", "name,start,duration,depth,resumed", archive.write()) == [
        ("wait", 12, 8, 2, False),
        ("a", 10, 10, 1, False),
        ("b", 20, 30, 1, False),
        ("wait", 50, 5, 2, True),
        ("a", 50, 10, 1, True),
        ("b", 60, 30, 1, True),
        ("barrier", 0, 100, 0, False),
    ]


@pytest.mark.parametrize("told_by", ["generation", "creator", "team", "old id"])
def test_time_goes_to_the_task_that_ran(archive, told_by):
    location = archive.location()
    switch = {
        "generation": location.switch,
        "creator": lambda tick, task: location.switch(tick, min(task, 1), creator=task),
        "team": lambda tick, task: location.switch(tick, min(task, 1), team=task % 2),
        "old id": lambda tick, task: location.event(tick, 29, "l", task),
    }[told_by]
    for turn in range(100):
        take_turns(location, switch, 100 * turn)
    path = archive.write()
    expected = {"barrier": (100, 2000, 10000), "a": (100, 700, 2000), "wait": (100, 1300, 1300), "b": (100, 6000, 6000)}
    assert profile(path) == expected
    assert diagnostics(path) == {}


def test_a_team_inside_a_task_returns_to_that_task(archive):
    location = archive.location().enter(0, "main").switch(10, 1).enter(10, "outer")
    location.event(20, 55, "i", 1).enter(20, "parallel")
    location.switch(30, 1, team=1).call(30, 40, "inner").switch(40, 0, team=1)
    location.leave(50, "parallel").event(50, 56, "i", 1)
    location.switch(60, 0).switch(70, 1).leave(80, "outer").switch(80, 0).leave(100, "main")
    path = archive.write()
    assert profile(path) == {"main": (1, 40, 100), "outer": (1, 30, 60), "parallel": (1, 20, 30), "inner": (1, 10, 10)}
    assert diagnostics(path) == {}


def test_a_task_that_is_never_resumed_is_unclosed(archive):
    archive.location().enter(0, "main").switch(10, 1).enter(10, "task").switch(20, 0).leave(100, "main")
    path = archive.write()
    assert profile(path) == {"main": (1, 90, 100), "task": (1, 10, 10)}
    assert diagnostics(path) == {"unclosed_regions": 1}


def test_a_task_from_another_thread_does_not_end_the_calls_under_it(archive):
    archive.location().enter(0, "main").switch(10, 1, creator=1).leave(20, "task").switch(20, 0).leave(100, "main")
    path = archive.write()
    assert profile(path) == {"main": (1, 100, 100)}
    assert diagnostics(path) == {"unmatched_leaves": 1}


def test_a_window_clips_resumed_calls(archive):
    location = archive.location()
    take_turns(location, location.switch)
    found = rows("slices", "name,start,duration,self", archive.write(), "--from", "52ns", "--to", "70ns")
    assert found == [("wait", 52, 3, 3), ("a", 52, 8, 5), ("b", 60, 10, 10), ("barrier", 52, 18, 0)]
