"""perfloom.otf2."""

import ast
import gc
import inspect
import itertools
import subprocess
import sys
import threading
import weakref

import perfloom
import pytest
from perfloom import _otf2, otf2
from perfloom.otf2 import Archive, File, Type, Value
from support.tool import CORPUS, ROOT, needs, needs_corpus, table

CHUNK = 256 << 10
SMALL = {"event_chunk_size": CHUNK, "memory_budget": CHUNK}
LOCATIONS = (0, 1, 4, 9)


def otf2_print(*arguments):
    done = subprocess.run(["otf2-print", *arguments], capture_output=True, errors="replace", check=True)
    assert "error" not in done.stderr.lower(), done.stderr
    return done.stdout


def overflow(events, start=0):
    for time in range(start, start + CHUNK // 8):
        events.enter(time, 0)


def four_locations(folder, pre_flush=None):
    with Archive(
        folder, creator="a test", description="Four ranks", pre_flush=pre_flush, post_flush=int, **SMALL
    ) as out:
        writers = {location: out.events(location) for location in LOCATIONS}
        for turn, (location, events) in zip(range(800), itertools.cycle(writers.items())):
            time = turn * 4
            events.enter(time, 0)
            events.mpi_send(time, location, 0, 42, 1024)
            events.leave(time + 1, 0)
            events.enter(time + 2, 1)
            events.mpi_recv(time + 3, sender=location, communicator=0, tag=42, bytes=1024)
            events.leave(time + 3, 1)
        with out.definitions() as define:
            for location in LOCATIONS:
                define.location(location, "Process")
            assert [define.region("MPI_Send"), define.region("MPI_Recv")] == [0, 1]
        for writer in (*map(out.local_definitions, LOCATIONS), *writers.values()):
            writer.close()
    return out.path


@needs("otf2-print")
def test_four_locations_take_ten_flushes(tmp_path):
    calls = []
    printed = otf2_print("-A", four_locations(tmp_path, lambda *call: calls.append(call)))
    assert calls == [
        (File.GLOBAL_DEFINITIONS, None, True),
        *((file, location, True) for file in (File.LOCAL_DEFINITIONS, File.EVENTS) for location in LOCATIONS),
        (File.ANCHOR, None, True),
    ]
    assert printed.count("# Events: 1200,") == 4 and printed.count('Region: "MPI_Recv"') == 1600
    assert " a test\n" in printed and " Four ranks\n" in printed


@needs_corpus
def test_four_locations_have_the_bytes_that_libotf2_wrote(tmp_path):
    four_locations(tmp_path)
    theirs = {path.name: path.read_bytes() for path in (CORPUS / "otf2/flush-callback-test/trace_files").iterdir()}
    assert {path.name: path.read_bytes() for path in (tmp_path / "traces").iterdir()} == theirs


def test_the_manual_s_example_reads_back(tmp_path, monkeypatch):
    manual = (ROOT / "docs" / "otf2-writer.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(manual.split("```python\n")[1].split("```")[0], {})
    [row] = table("slices", tmp_path)
    assert (row["name"], row["start"], row["duration"]) == ("main", 100, 150)
    assert [row["name"] for row in table("tracks", tmp_path)] == ["thread 0"]


def test_the_generated_modules_are_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import otf2_python

    for path, text in otf2_python.modules().items():
        assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(path.read_text())), "run scripts/otf2_python.py"


def call_with_examples(method):
    """Every argument is a small number of its own, so that none can take another's place unseen."""
    given = {}
    for number, (name, parameter) in enumerate(inspect.signature(method).parameters.items(), 1):
        kind = str(parameter.annotation)
        if name not in ("attributes", "id"):
            given[name] = {0: number} if "Mapping" in kind else [number] * 2 if "Iterable" in kind else number
    method(**given)
    return given


def test_every_record_can_be_written(tmp_path):
    def names(file):
        return [record[0] for number in range(256) if (record := _otf2.record(file, number))]

    with Archive(tmp_path) as archive:
        events, define = archive.events(1), archive.definitions()
        given = {name: call_with_examples(getattr(events, name.lower())) for name in names(File.EVENTS)}
        define.string("text")
        define.location(1, "text")
        defined = [name for name in names(File.GLOBAL_DEFINITIONS) if name not in ("STRING", "LOCATION")]
        for name in defined:
            call_with_examples(getattr(define, name.lower()))
    assert (events.count, define.count) == (83, len(names(File.GLOBAL_DEFINITIONS)))
    assert [row["type"] for row in table("definitions", tmp_path)][2:] == defined
    rows = table("events", tmp_path)
    assert [row["type"] for row in rows] == names(File.EVENTS)
    assert given["MPI_SEND"] == {"time": 1, "receiver": 2, "communicator": 3, "tag": 4, "bytes": 5}
    for row in rows:
        if row["type"] not in ("METRIC", "PARAMETER_STRING", "PROGRAM_BEGIN"):  # Those are shown in other forms.
            assert {"time": row["tick"], **row["fields"]} == given[row["type"]]


@needs("otf2-print")
def test_values_texts_and_local_definitions(tmp_path):
    far = 2**40 + 7
    with Archive(tmp_path, "t", machine="mäc", properties={"tool::version": "3"}) as archive:
        define = archive.definitions()
        keys = [
            define.attribute(name, kind) for name, kind in (("a", Type.INT8), ("b", Type.FLOAT), ("c", Type.UINT64))
        ]
        regions = [define.region("first", id=5), define.region("caf\udce9", file="a.c", first_line=3)]
        events = archive.events(far)
        events.enter(
            10, 0, attributes=dict(zip(keys, [Value(Type.INT8, -128), (Type.FLOAT, 0.5), 2**64 - 1], strict=True))
        )
        events.metric(11, 0, [-3, 2.5, 7])
        define.location(far, "a")
        define.location_property(far, "note", "some text")
        local = archive.local_definitions(far)
        local.mapping_table(Type.REGION, {0: 5})
        local.clock_offset(0, 1000)
        local.clock_offset(100, 1000)
        assert regions == [5, 1] and define.string("a") == 0 and archive.events(far) is events
    printed = otf2_print("-A", archive.path)
    for text in ("mäc", "TOOL::VERSION", f"{far}  ", '1010  Region: "first" <5>', "INT8; -128", "FLOAT; 0.5"):
        assert text in printed
    for text in (f"UINT64; {2**64 - 1}", "INT64; -3", "DOUBLE; 2.5", "UINT64; 7", '"some text"', "# Events: 2,"):
        assert text in printed
    assert b"caf\xe9\0" in (tmp_path / "t.def").read_bytes()


def test_an_overflow_calls_back_with_a_wide_location(tmp_path):
    calls, far = [], 2**63 + 5
    with Archive(
        tmp_path,
        pre_flush=lambda *call: calls.append(call),
        post_flush=lambda where: calls.append(where) or 10**6,
        **SMALL,
    ) as archive:
        overflow(archive.events(far))
        assert calls == [(File.EVENTS, far, False), far]
        archive.definitions().location(far, "far")
        archive.definitions().region("r")
    assert [row["type"] for row in table("events", tmp_path, "--columns", "type")].count("BUFFER_FLUSH") == 1


def test_a_refused_flush_is_never_silent(tmp_path):
    archive = Archive(tmp_path, pre_flush=lambda file, location, final: final, **SMALL)
    with pytest.raises(otf2.DroppedError):
        overflow(archive.events(0))
    with pytest.raises(otf2.DroppedError):
        archive.close()
    assert archive.dropped == 1 and (tmp_path / "traces.otf2").exists()


def fail(*arguments):
    raise KeyError(arguments)


@pytest.mark.parametrize(
    ("callbacks", "error"),
    [
        ({"pre_flush": fail}, KeyError),
        ({"post_flush": fail}, KeyError),
        ({"pre_flush": lambda *call: 0}, TypeError),
        ({"post_flush": lambda location: None}, TypeError),
        ({"post_flush": lambda location: -1}, OverflowError),
        ({"post_flush": lambda location: 2**64 - 1}, OverflowError),
    ],
)
def test_what_a_callback_raises_reaches_the_caller(tmp_path, callbacks, error):
    archive = Archive(tmp_path, **callbacks, **SMALL)
    with pytest.raises(error):
        overflow(archive.events(0))
    with pytest.raises(perfloom.Error, match=r"_flush failed|callback failed"):
        archive.close()
    assert not (tmp_path / "traces.otf2").exists()


@pytest.mark.parametrize("where", File)
def test_closing_raises_the_first_exception_and_calls_no_further(tmp_path, where):
    calls = []

    def pre_flush(file, location, final):
        calls.append(file)
        if file == where:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught, Archive(tmp_path, pre_flush=pre_flush) as archive:
        archive.events(0), archive.events(1), archive.local_definitions(0), archive.definitions()
    assert calls.index(where) == len(calls) - 1 and caught.traceback[-1].name == "pre_flush"
    assert not (tmp_path / "traces.otf2").exists()


def test_an_exception_leaves_an_archive_that_the_next_replaces(tmp_path):
    with pytest.raises(ZeroDivisionError), Archive(tmp_path) as first:
        first.events(0).enter(1, 1 // 0)
    assert not (tmp_path / "traces.otf2").exists()
    Archive(tmp_path).close()
    with pytest.raises(otf2.ExistsError, match=r"traces\.otf2"):
        Archive(tmp_path)


def uses(archive, events, define, local):
    return [
        lambda: events.enter(10**9, 0),
        lambda: define.region("late"),
        lambda: local.clock_offset(1, 1),
        lambda: local.mapping_table(Type.REGION, [1]),
        lambda: archive.events(0),
        lambda: archive.events(7),
        lambda: archive.set_property("A::B", "c"),
    ]


@pytest.mark.parametrize("end", [Archive.close, Archive.abandon])
def test_a_closed_archive_raises(tmp_path, end):
    archive = Archive(tmp_path)
    writers = archive.events(0), archive.definitions(), archive.local_definitions(0)
    writers[0].enter(1, 0)
    end(archive)
    for use in uses(archive, *writers):
        with pytest.raises(otf2.ClosedError):
            use()
    for closable in (archive, *writers):
        closable.close()
    assert writers[0].count == 1


def test_a_closed_writer_raises(tmp_path):
    with Archive(tmp_path) as archive:
        archive.events(0).close()
        with pytest.raises(otf2.ClosedError):
            archive.events(0).enter(1, 0)


def test_a_callback_may_use_other_writers_but_not_its_own(tmp_path):
    def pre_flush(file, location, final):
        refused = [archive.close, archive.abandon, events.close, lambda: events.enter(10**9, 0)]
        for use in refused + (uses(archive, *writers) if final else []):
            with pytest.raises(perfloom.Error):
                use()
        if not final:
            for other in range(1, 40):
                archive.events(other).enter(1, 0)
        calls.append(final)

    calls = []
    with Archive(tmp_path, pre_flush=pre_flush, **SMALL) as archive:
        writers = events, _, _ = archive.events(0), archive.definitions(), archive.local_definitions(0)
        overflow(events)
    assert calls == [False] + [True] * 43 and events.count == CHUNK // 8


def test_an_argument_that_closes_the_archive(tmp_path):
    class Closing:
        def __index__(self):
            archive.close()
            members.clear()
            return 1

    archive, members = Archive(tmp_path), [Closing(), 2, 3]
    with pytest.raises(otf2.ClosedError):
        archive.definitions().group(0, members, otf2.GroupType.LOCATIONS)


def test_threads_write_side_by_side(tmp_path):
    def work(location):
        for turn in range(3):
            region = archive.definitions().region(f"step {location} {turn}")
            for time in range(turn * 20_000, (turn + 1) * 20_000, 2):
                archive.events(location).enter(time, region)
                archive.events(location).leave(time + 1, region)
        archive.definitions().location(location, "thread")

    pause = threading.Event()
    with Archive(tmp_path, pre_flush=lambda *call: not pause.wait(0.001), **SMALL) as archive:
        threads = [threading.Thread(target=work, args=(location,)) for location in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert [row["count"] for row in table("profile", tmp_path)] == [10_000] * 12


def test_another_thread_cannot_pull_a_flushing_writer_away(tmp_path):
    inside, go_on = threading.Event(), threading.Event()

    def pre_flush(file, location, final):
        inside.set()
        return go_on.wait(60)

    with Archive(tmp_path, pre_flush=pre_flush, **SMALL) as archive:
        events = archive.events(0)
        thread = threading.Thread(target=overflow, args=(events,))
        thread.start()
        assert inside.wait(60)
        for use in (archive.close, archive.abandon, events.close, lambda: events.leave(10**9, 0)):
            with pytest.raises(perfloom.Error, match="callback runs"):
                use()
        go_on.set()
        thread.join()
    assert events.count == CHUNK // 8


def test_a_writer_keeps_its_archive_and_cycles_are_collected(tmp_path):
    class Tracer:
        def __init__(self):
            self.events = Archive(tmp_path, pre_flush=self.pre_flush, **SMALL).events(0)

        def pre_flush(self, *call):
            return True

    tracer = Tracer()
    gc.collect()
    overflow(tracer.events)
    alive = weakref.ref(tracer)
    with pytest.warns(ResourceWarning, match="never closed"):
        del tracer
        gc.collect()
    assert alive() is None and not (tmp_path / "traces.otf2").exists()
    Archive(tmp_path).close()


def test_wrong_values_raise_and_write_nothing(tmp_path):
    with Archive(tmp_path) as archive:
        events, define, local = archive.events(0), archive.definitions(), archive.local_definitions(0)
        events.enter(5, 0)
        define.string("taken")
        wrong = [
            (OverflowError, "time must be from 0 to", lambda: events.enter(-1, 0)),
            (OverflowError, "time", lambda: events.enter(2**64, 0)),
            (OverflowError, "region must be from 0 to 4294967295", lambda: events.enter(6, 2**32)),
            (OverflowError, "mode must be from 0 to 255", lambda: events.measurement_on_off(6, 256)),
            (OverflowError, "exit_status", lambda: events.program_end(6, 2**63)),
            (OverflowError, "exit_status", lambda: events.program_end(6, -(2**63) - 1)),
            (OverflowError, "arguments", lambda: events.program_begin(6, 0, [1, -1])),
            (OverflowError, "-128 to 127", lambda: events.enter(6, 0, attributes={0: Value(Type.INT8, 128)})),
            (OverflowError, "FLOAT", lambda: events.enter(6, 0, attributes={0: Value(Type.FLOAT, 1e39)})),
            (OverflowError, "a key", lambda: events.enter(6, 0, attributes={2**32: 1})),
            (OverflowError, "values", lambda: events.metric(6, 0, [2**64])),
            (OverflowError, "a location", lambda: archive.events(2**64)),
            (TypeError, "time must be an integer, not 6.0", lambda: events.enter(6.0, 0)),
            (TypeError, "region", lambda: events.enter(6, "main")),
            (TypeError, "a mapping", lambda: events.enter(6, 0, attributes=[1])),
            (TypeError, "a number or a Value", lambda: events.enter(6, 0, attributes={0: "text"})),
            (TypeError, "iterable", lambda: events.metric(6, 0, 1)),
            (TypeError, "a string", lambda: define.string(b"bytes")),
            (ValueError, "type 99", lambda: events.enter(6, 0, attributes={0: (99, 1)})),
            (ValueError, "UINT64, INT64 or DOUBLE", lambda: events.metric(6, 0, [Value(Type.FLOAT, 1)])),
            (ValueError, "NUL", lambda: define.string("a\0b")),
            (ValueError, "already defined", lambda: define.string("other", id=0)),
            (perfloom.Error, "monotonic", lambda: events.enter(4, 0)),
            (perfloom.Error, "argument is wrong", lambda: events.metric(6, 0, [0] * 256)),
            (perfloom.Error, "argument is wrong", lambda: archive.events(2**64 - 1)),
            (perfloom.Error, "argument is wrong", lambda: archive.set_property("no colons", "x")),
            (perfloom.Error, "argument is wrong", lambda: local.mapping_table(Type.DOUBLE, [1])),
            (perfloom.Error, "does not fit", lambda: define.string("x" * (5 << 20))),
        ]
        for error, text, call in wrong:
            with pytest.raises(error, match=text):
                call()
        assert (events.count, define.count, local.count) == (1, 1, 0)


def test_opening_fails_with_its_cause(tmp_path):
    (tmp_path / "file").touch()
    for error, text, folder, options in [
        (perfloom.Error, "256 KiB", tmp_path, {"event_chunk_size": 5}),
        (perfloom.Error, "not that of a file", tmp_path, {"name": "a/b"}),
        (perfloom.Error, "Not a directory", tmp_path / "file" / "run", {}),
        (otf2.NoPrimaryError, "no primary", tmp_path, {"join": True}),
        (TypeError, "callable", tmp_path, {"pre_flush": True}),
        (TypeError, "creator", tmp_path, {"creator": 1}),
        (ValueError, "null", f"{tmp_path}\0", {}),
    ]:
        with pytest.raises(error, match=text):
            Archive(folder, **options)
    Archive(tmp_path).close()


def test_another_process_joins(tmp_path):
    code = """if True:
        import sys
        sys.path[:0] = sys.argv[2:]
        from perfloom import otf2
        with otf2.Archive(sys.argv[1], join=True) as archive:
            archive.events(1).enter(1, 0)
            print(flush=True)
            input()
    """
    primary = Archive(tmp_path)
    primary.definitions().location(1, "other", events=1)
    primary.definitions().region("main")
    command = [sys.executable, "-c", code, tmp_path, *sys.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(otf2.IncompleteError):
            primary.close()
        other.communicate(b"\n")
    primary.close()
    assert [row["type"] for row in table("events", tmp_path)] == ["ENTER"]
