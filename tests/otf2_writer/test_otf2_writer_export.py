"""`export otf2`: copies and cuts."""

import random
import re
import resource
from collections import Counter

import pytest
from otf2_both import files_of, otf2_print
from support.otf2_archive import COMM_SELF, DOUBLE, UINT64, Archive
from support.tool import CORPUS, diagnostics, needs, needs_corpus, run, table

ARCHIVES = sorted(CORPUS.glob("otf2/*/*.otf2"))
SMALL = [path for path in ARCHIVES if sum(one.stat().st_size for one in path.parent.rglob("*.evt")) < 400_000]
ORIGINAL = "track,time,tick,type,name,fields,attributes,record"


def export(source, folder, *options):
    run("export", "otf2", source, "-o", folder, *options)
    return folder / "traces.otf2"


def csv(name, columns, *arguments):
    return run("table", name, *arguments, "--columns", columns, "--format", "csv").stdout.splitlines()[1:]


def metadata(path):
    return {row["key"]: row["value"] for row in table("metadata", path)}


def mixed(folder, **options):
    """Two locations with mapping tables, clock offsets, attributes, and records that no catalogue has."""
    archive = Archive(folder, resolution=2 * 10**9, offset=1000, version=(3, 9, 1), **options)
    archive.define(200, "s", "a definition from the future")
    archive.attribute(7, "size", UINT64)
    archive.attribute(8, "share", DOUBLE)
    archive.region(70000, "main")
    archive.region(3, "work")
    archive.group(0, COMM_SELF)
    archive.communicator(300, "self", 0)
    archive.metric_member(0, "cycles", UINT64)
    archive.metric_class(0, 0, 0)
    for number in (0, 2**40):
        location = archive.location(number, f"thread {number}").map("Region", [70000, 3]).map("Attribute", {1: 7})
        location.map("Comm", {5: 300}).clock_offset(1000, 10).clock_offset(9000, 90).enter(1000, 0)
        for tick in range(1100, 9000, 100):
            location.enter(tick, 1, attributes=[(1, UINT64, tick), (8, DOUBLE, 0.5)] * (tick % 300 == 0))
            location.event(tick + 10, 99, "s", "x" * (tick % 400)).event(tick + 10, 85, "ls", 7, "a later field")
            location.send(tick + 20, 0, 5, tick, 2**64 - 1 if tick % 700 == 0 else 2**40).event(
                tick + 20, 17, "l", tick
            )
            location.event(tick + 25, 22).event(tick + 30, 23, "Biill", 1, 5, 2**32 - 1, 0, tick)
            location.metric(tick + 40, 0, (UINT64, tick), (DOUBLE, 0.1)).event(tick + 40, 54, "Bs", 3, "later")
            location.leave(tick + 60, 1)
        location.leave(9100, 0)
    return archive.write()


@pytest.mark.parametrize("big_endian", [False, True])
def test_a_copy_has_the_same_tables(tmp_path, big_endian):
    source = mixed(tmp_path / "in", big_endian=big_endian)
    copy = export(source, tmp_path / "new/out")
    assert csv("events", ORIGINAL, copy) == csv("events", ORIGINAL, source)
    assert csv("definitions", "type,record", copy) == csv("definitions", "type,record", source)
    assert b"a definition from the future" in copy.with_suffix(".def").read_bytes()
    assert metadata(copy) == metadata(source) and metadata(copy)["A::KEY"] == "a value"
    assert diagnostics(copy) == diagnostics(source) == {"unknown_event": 158, "unknown_definition": 1}
    assert table("sources", copy)[0]["version"] == "3.9.1"


def test_rows_are_the_same_on_the_fast_path_and_the_careful_one(tmp_path):
    source, columns = mixed(tmp_path), "track,time,tick,type,name,attributes,record"
    for window in ([], ["--from", "1us", "--to", "3us"]):
        careful = table("events", source, "--columns", columns + ",fields", *window)
        assert careful and table("events", source, "--columns", columns, *window) == [
            {key: value for key, value in row.items() if key != "fields"} for row in careful
        ]


def test_a_copy_keeps_time_that_goes_backwards_and_records_larger_than_its_usual_chunk(tmp_path):
    archive = Archive(tmp_path / "in", chunk=4 << 20)
    archive.string("y" * 2_000_000)
    archive.location().enter(50, "main").leave(40, "main").event(60, 99, "s", "x" * 2_000_000)
    source = archive.write()
    copy = export(source, tmp_path / "out")
    assert csv("events", "tick,record", copy) == csv("events", "tick,record", source)
    assert csv("definitions", "record", copy) == csv("definitions", "record", source)


@pytest.mark.threaded
def test_the_files_do_not_depend_on_the_threads(tmp_path):
    source = mixed(tmp_path / "in")
    one, four = (export(source, tmp_path / count, "--threads", count, "--from", "1us") for count in "14")
    assert files_of(one.parent) == files_of(four.parent) and one.read_bytes() == four.read_bytes()


def test_a_cut_makes_entries_at_its_start_and_exits_at_its_end(tmp_path):
    archive = Archive(tmp_path / "in")
    first = archive.location(0, "first").enter(0, "main").call(10, 20, "early").enter(90, "a").send(110, 0, 0)
    first.leave(120, "a").enter(150, "b").leave(300, "b").leave(400, "main")
    archive.location(1, "asleep").call(0, 400, "main")
    archive.location(2, "gone").call(0, 50, "main")
    cut = export(archive.write(), tmp_path / "out", "--from", "100ns", "--to", "200ns")
    assert csv("events", "track,time,type,name", cut) == [
        *("0,100,ENTER,main", "0,100,ENTER,a", "0,110,MPI_SEND,", "0,120,LEAVE,a", "0,150,ENTER,b"),
        *("0,200,LEAVE,b", "0,200,LEAVE,main", "1,100,ENTER,main", "1,200,LEAVE,main"),
    ]
    locations = [row["fields"] for row in table("definitions", cut) if row["type"] == "LOCATION"]
    assert [one["events"] for one in locations] == [7, 2, 0]


def test_a_cut_mends_regions_that_the_input_leaves_unbalanced(tmp_path):
    archive = Archive(tmp_path / "in")
    archive.location(0, "kept").leave(1, "stray").enter(2, "a").enter(3, "b").leave(4, "a").send(5, 0, 0)
    archive.location(1, "other").call(0, 9, "a")
    cut = export(archive.write(), tmp_path / "out", "--track", "kept")
    assert csv("events", "time,type,name", cut) == ["2,ENTER,a", "3,ENTER,b", "4,LEAVE,b", "5,MPI_SEND,", "5,LEAVE,a"]


def test_a_cut_follows_a_tracer_that_never_switches_back_from_a_task(tmp_path):
    archive = Archive(tmp_path / "in")
    location = archive.location().enter(0, "main").enter(1, "parallel").switch(2, 1).call(3, 4, "task")
    location.leave(5, "parallel").leave(30, "main")
    cut = export(archive.write(), tmp_path / "out", "--from", "10ns", "--to", "20ns")
    assert csv("slices", "name,start,duration", cut) == ["main,10,10"]


def random_tasks(archive, dice):
    location, stacks, task = archive.location(), {0: []}, 0
    location.enter(0, "main")
    for tick in range(1, 400):
        stack, choice = stacks.setdefault(task, []), dice.random()
        if choice < 0.2:
            task = dice.randrange(4)
            location.switch(tick, task)
        elif choice < 0.6 and stack:
            location.leave(tick, stack.pop())
        else:
            stack.append(f"f{dice.randrange(5)}")
            location.enter(tick, stack[-1])


def self_times(*arguments):
    times = Counter()
    for row in table("slices", *arguments, "--columns", "track,name,self"):
        times[row["track"], row["name"]] += row["self"]
    return +times


@pytest.mark.parametrize("seed", range(4))
def test_a_cut_through_tasks_is_balanced_and_has_the_times_of_its_window(tmp_path, seed):
    dice, archive = random.Random(seed), Archive(tmp_path / "in")
    random_tasks(archive, dice)
    source = archive.write()
    window = ["--from", f"{dice.randrange(1, 200)}ns", "--to", f"{dice.randrange(200, 390)}ns"]
    cut = export(source, tmp_path / "out", *window)
    assert self_times(cut) == self_times(source, *window)
    assert set(diagnostics(cut)) <= {"missing_definition"}  # The team's.


def test_an_empty_cut_is_a_warning(tmp_path):
    done = run("export", "otf2", mixed(tmp_path / "in"), "-o", tmp_path / "out", "--from", "1s")
    assert "the cut has no events" in done.stderr and table("events", tmp_path / "out") == []


def test_a_finished_archive_and_the_remains_of_another_are_not_replaced(tmp_path):
    source = mixed(tmp_path)
    before = files_of(tmp_path)
    assert "is an input" in run("export", "otf2", source, "-o", tmp_path, status=2).stderr
    other = mixed(tmp_path / "other")
    assert "may be a recording" in run("export", "otf2", other, "-o", tmp_path, status=2).stderr
    source.unlink()
    assert "a part of another archive" in run("export", "otf2", other, "-o", tmp_path, status=1).stderr
    assert before.items() <= files_of(tmp_path).items()


def test_what_an_interrupted_export_left_is_replaced(tmp_path):
    (tmp_path / "out/traces").mkdir(parents=True)
    (tmp_path / "out/traces/unfinished").write_text("perfloom-otf2 1 1048576 1048576\n")
    for name in ("traces/0.evt", "traces/77.evt", "traces.def"):
        (tmp_path / "out" / name).write_text("half")
    source = mixed(tmp_path / "in")
    assert csv("events", ORIGINAL, export(source, tmp_path / "out")) == csv("events", ORIGINAL, source)
    assert not (tmp_path / "out/traces/77.evt").exists()


def test_a_failed_write_leaves_nothing(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = run("export", "otf2", mixed(tmp_path / "in"), "-o", tmp_path / "out", status=1, preexec_fn=limit)
    assert re.search(r"out/traces/\d+\.evt: cannot be written: File too large", done.stderr)
    assert list((tmp_path / "out").iterdir()) == []


def test_damage_leaves_nothing_unless_it_is_salvaged(tmp_path):
    source = mixed(tmp_path / "in")
    events = tmp_path / "in/traces/0.evt"
    events.write_bytes(events.read_bytes()[:5000])
    assert "0.evt" in run("export", "otf2", source, "-o", tmp_path / "out", status=1).stderr
    assert list((tmp_path / "out").iterdir()) == []
    copy = export(source, tmp_path / "out", "--salvage")
    assert csv("events", ORIGINAL, copy) == csv("events", ORIGINAL, source, "--salvage")


@pytest.mark.parametrize(("options", "message"), [([], "-o"), (["-o", "out", "--event", "ENTER"], "--event")])
def test_bad_usage(tmp_path, options, message):
    assert message in run("export", "otf2", mixed(tmp_path), *options, status=2, cwd=tmp_path).stderr


@needs_corpus
@needs("otf2-print")
@pytest.mark.parametrize("source", ARCHIVES, ids=[path.parent.name for path in ARCHIVES])
def test_otf2_print_sees_no_difference_in_a_copy(tmp_path, source):
    copy = export(source, tmp_path)
    same = otf2_print(copy) == otf2_print(source)
    assert same
    assert metadata(copy) == metadata(source)


@needs_corpus
@needs("otf2-print")
@pytest.mark.parametrize("source", SMALL, ids=[path.parent.name for path in SMALL])
def test_cuts_of_the_corpus_are_accepted_and_balanced(tmp_path, source):
    times = sorted(map(int, csv("events", "time", source)))
    start, end = (times[len(times) * part // 3] - times[0] for part in (1, 2))
    window = ["--from", f"{start}ns", "--to", f"{end + 1}ns"]
    cut = export(source, tmp_path, *window)
    printed = otf2_print(cut)
    assert len(re.findall(r"^\w*ENTER ", printed, re.M)) == len(re.findall(r"^\w*LEAVE ", printed, re.M))
    assert set(diagnostics(cut)) & {"unclosed_regions", "unmatched_leaves", "misnested_regions"} == set()
    ours, theirs = self_times(cut), self_times(source, *window)
    tick = 10**9 // int(metadata(source).get("timer_resolution", 10**9))
    assert all(abs(ours[key] - theirs[key]) <= tick for key in ours | theirs)
    assert all(value == "false" for key, value in metadata(cut).items() if key.endswith("_COMPLETE"))


def test_a_property_without_a_name(tmp_path):
    archive = Archive(tmp_path / "in")
    archive.location().call(0, 5, "main")
    path = archive.write()
    path.write_bytes(path.read_bytes().replace(b"A::KEY", b""))
    assert csv("slices", "name", export(path, tmp_path / "out")) == ["main"]
