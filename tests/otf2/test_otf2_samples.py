"""Calling contexts, samples and counters."""

import pytest
from otf2_rows import objects, rows
from support.otf2_archive import DOUBLE, INT64, UINT64, Archive
from support.tool import diagnostics


def stacks_of_samples(path):
    functions = dict(rows("frames", "frame,function", path))
    stacks = {None: ()}
    for stack, parent, frame, truncated in rows("stacks", "stack,parent,frame,truncated", path):
        stacks[stack] = (*(("...",) if truncated else stacks[parent]), functions[frame])
    return [stacks[stack] for stack in rows("samples", "stack", path)]


@pytest.fixture
def sampled(tmp_path):
    archive = Archive(tmp_path)
    archive.generator(0, "timer", period=10, exponent=-3)
    archive.context(2**31, "f", parent=5)  # Children come before their parents.
    archive.context(5, "f", parent=9)
    archive.context(9, "main")
    return archive


def test_samples_follow_the_parents_of_their_context(sampled):
    location = sampled.location().map("CallingContext", [2**31]).map("InterruptGenerator", {3: 0})
    location.sample(1, 0, 3).sample(2, 5, 3).sample(3, 9, 3)
    path = sampled.write()
    assert stacks_of_samples(path) == [("main", "f", "f"), ("main", "f"), ("main",)]
    assert rows("profile", "metric,unit,name,count,total_count,self,total", path) == [
        ("timer", "ns", "f", 2, 2, 2 * 10**7, 2 * 10**7),
        ("timer", "ns", "main", 1, 3, 10**7, 3 * 10**7),
    ]
    assert diagnostics(path) == {}


@pytest.mark.parametrize(
    ("generator", "weight", "unit"),
    [
        ({"period": 250, "exponent": -6}, 250_000, "ns"),
        ({"period": 3, "exponent": -4, "base": 2}, 187_500_000, "ns"),
        ({"period": 10_007, "exponent": 0, "timed": False}, 10_007, "events"),
        ({"period": 3, "exponent": 10, "base": 2, "timed": False}, 3072, "events"),
    ],
)
def test_a_sample_weighs_its_generators_period(sampled, generator, weight, unit):
    sampled.generator(1, "other", **generator)
    sampled.location().sample(1, 9, 0).sample(2, 9, 1)
    path = sampled.write()
    assert rows("samples", "time,period,weight", path, "--event", "other") == [(2, generator["period"], weight)]
    assert dict(rows("metrics", "metric,unit", path))["other"] == unit


def test_frames_have_their_place_or_else_their_regions_file(tmp_path):
    archive = Archive(tmp_path)
    archive.region(0, "main", file="main.c")
    archive.define(33, "iii", 4, archive.string("inlined.h"), 42)
    archive.context(0, "main")
    archive.context(1, "main", parent=0, place=4)
    archive.context(2, "bare", parent=1)
    expected = [("main", "main.c", None), ("main", "inlined.h", 42), ("bare", None, None)]
    assert rows("frames", "function,file,line", archive.write()) == expected


def test_entering_a_context_makes_a_slice(sampled):
    location = sampled.location().event(0, 66, "ii", 9, 2).event(10, 66, "ii", 5, 2).sample(15, 5, 0)
    location.event(30, 67, "i", 5).event(100, 67, "i", 9)
    path = sampled.write()
    assert rows("slices", "name,duration,self", path) == [("f", 20, 20), ("main", 100, 80)]
    assert rows("profile", "name,self", path, "--event", "time") == [("main", 80), ("f", 20)]


def test_a_generator_may_be_called_time(sampled):
    sampled.generator(1, "time", period=1000)
    sampled.location().call(0, 50, "main").sample(60, 9, 1)
    assert sorted(rows("profile", "name,self", sampled.write())) == [("main", 50), ("main", 1000)]


@pytest.mark.parametrize(("parent", "kind"), [(77, "missing_definition"), (1, "corrupt")])
def test_a_missing_or_circular_parent_truncates_the_stack(sampled, parent, kind):
    sampled.context(1, "lost", parent=parent)
    sampled.location().sample(1, 1, 0)
    path = sampled.write()
    assert stacks_of_samples(path) == [("...", "lost")]
    assert diagnostics(path) == {kind: 1}


def test_samples_with_missing_definitions_still_count(sampled):
    sampled.location().sample(1, 77, 0).sample(2, 9, 77)
    path = sampled.write()
    assert sorted(rows("summary", "metric,count,total", path)) == [("samples", 1, 1), ("timer", 1, 10**7)]
    assert diagnostics(path) == {"missing_definition": 2}


@pytest.mark.parametrize("big_endian", [False, True])
def test_counters_of_classes_and_instances(tmp_path, big_endian):
    archive = Archive(tmp_path, big_endian=big_endian)
    archive.metric_member(7, "memory", UINT64, unit="bytes", base=2, exponent=10)
    archive.metric_member(3, "balance", INT64)
    archive.metric_member(5, "power", DOUBLE, unit="W", exponent=-3)
    archive.metric_class(0, 7, 3)
    archive.metric_class(1, 5)
    archive.define(21, "iilBl", 2, 1, 0, 0, 0)
    location = archive.location().map("Metric", {9: 2})
    location.metric(1, 0, (UINT64, 2**63 + 1), (INT64, -1)).metric(2, 1, (DOUBLE, -0.1)).metric(3, 9, (DOUBLE, 0.0))
    path = archive.write()
    expected = [("memory", 1, 2.0**63), ("balance", 1, -1), ("power", 2, -0.1), ("power", 3, 0)]
    assert rows("counters", "name,time,value", path) == expected
    assert rows("counters", "name,time,value", path, "--event", "balance") == expected[1:2]
    assert objects("events", "fields", path)[0] == {"metric": 0, "values": [2**63 + 1, -1]}
    assert {("memory", "bytes", 1024), ("power", "W", 0.001)} <= set(rows("metrics", "metric,unit,scale", path))
    assert diagnostics(path) == {}


@pytest.mark.parametrize("metric", [0, 1], ids=["member", "class"])
def test_a_reading_with_a_missing_definition_is_kept_and_reported(tmp_path, metric):
    archive = Archive(tmp_path)
    archive.metric_class(0, 77)
    archive.location().metric(1, metric, (UINT64, 5))
    path = archive.write()
    assert rows("counters", "value", path) == [5]
    assert "missing_definition" in diagnostics(path)
