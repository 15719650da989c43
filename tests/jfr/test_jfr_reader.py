"""Generated JFR files, with a planted truth."""

import random
import struct
from collections import Counter

import pytest
from support.jfr_file import START, Chunk, class_named, event, integer, stack, thread
from support.stack_rows import samples_with_stacks
from support.tool import diagnostics, report, run, table

MS = 10**6
MAIN = thread("main", 11, 1)
WORK = stack(("app/Shop", "main", 5), ("app/Shop", "work", 9))


def written(folder, *chunks):
    (folder / "in").write_bytes(b"".join(each if isinstance(each, bytes) else each.bytes() for each in chunks))
    return folder / "in"


def totals(path, *options):
    return {row["metric"]: (row["count"], row["total"]) for row in report(path, *options)["summary"]}


def sampled(chunk, count=1, kind="ExecutionSample", state="STATE_RUNNABLE", **values):
    for _ in range(count):
        chunk.add(kind, **{"sampledThread": MAIN, "stackTrace": WORK, "state": {"name": state}} | values)
    return chunk


def of_profiler(event, **settings):
    chunk = Chunk(async_profiler=True).setting("ActiveRecording", "version", "4.5")
    chunk.setting("ActiveRecording", "event", event)
    for name, value in settings.items():
        chunk.setting("ExecutionSample", name, str(value))
    return chunk


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(6))
def test_any_layout_gives_every_sample_its_thread_time_stack_and_weight(tmp_path, seed):
    chance, chunks, model = random.Random(seed), [], Counter()
    threads = [thread(name, 100 + n, n) for n, name in enumerate(["main", "pool-é", "🧵", "pool-é"], 1)]
    frames = [(f"pkg/C{n % 3}", name, n) for n, name in enumerate(["a", "b", "größe", "<init>", "a", "計算"], 1)]
    stacks = [(chance.choices(frames, k=chance.randint(1, 30)), chance.random() < 0.2) for _ in range(15)]
    stacks.append((stacks[0][0], not stacks[0][1]))
    for number in range(5):
        rate, period = chance.choice([1, 2, 4]), chance.randint(1, 20)
        chunk = Chunk(seed * 10 + number, START + number * 10**9, ticks_per_second=rate * 10**9)
        chunk.setting("ExecutionSample", "period", f"{period} ms").add("CPULoad", jvmUser=0.25)
        for who in threads:
            chunk.add("ThreadStart", thread=who)
        for _ in range(chance.randrange(60)):
            who, (path, cut), time = chance.choice(threads), chance.choice(stacks), chance.randrange(10**9)
            amount = chance.getrandbits(chance.randint(1, 45))
            kind, metric, weight, more = chance.choice(
                [
                    ("ExecutionSample", "cpu", period * MS, {}),
                    ("ObjectAllocationSample", "alloc", amount, {"weight": amount}),
                    ("JavaMonitorEnter", "lock", amount, {"duration": amount * rate}),
                ]
            )
            trace = stack(*path, truncated=cut)
            chunk.add(kind, startTime=time * rate, sampledThread=who, eventThread=who, stackTrace=trace, **more)
            named = tuple((f"{owner.replace('/', '.')}.{name}", line) for owner, name, line in path)
            model[metric, who["osThreadId"], who["javaName"], number * 10**9 + time, weight, named, cut] += 1
        chunks.append(chunk)
    path = written(tmp_path, *chunks)
    tracks = table("tracks", path)
    assert len(tracks) == len({key[1] for key in model})
    found = Counter()
    for row in samples_with_stacks(path, "--threads", 3):
        track, named = tracks[row["track"]], tuple((frame["function"], frame["line"]) for frame in row["frames"])
        found[row["event"], track["tid"], track["name"], row["time"], row["weight"], named, row["truncated"]] += 1
    assert found == model
    assert table("sources", path)[0]["origin_unix_ns"] == START
    assert diagnostics(path).get("truncated_stacks", 0) == sum(count for key, count in model.items() if key[-1])


def test_a_sample_weighs_the_period_that_held_at_its_time(tmp_path):
    first = Chunk().setting("ExecutionSample", "period", "1 ms", time=500).setting("ExecutionSample", "period", "20 ms")
    first.setting("NativeMethodSample", "period", "1 s").setting("ExecutionSample", "period", "everyChunk", time=700)
    sampled(sampled(first, 2, startTime=100), 3, startTime=900)
    later = sampled(sampled(Chunk(start=START + 10**9), 4), kind="NativeMethodSample")
    assert totals(written(tmp_path, first, later)) == {"cpu": (9, 47 * MS), "native": (1, 1000 * MS)}


def test_without_a_period_samples_are_only_counted(tmp_path):
    assert totals(written(tmp_path, sampled(Chunk(), 3))) == {"samples": (3, 3)}


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("cpu", {"interval": 0}, {"cpu": (5, 50 * MS)}),
        ("wall", {"interval": 0}, {"wall": (5, 250 * MS)}),
        ("wall", {"interval": MS}, {"wall": (5, 5 * MS)}),
        ("itimer", {"interval": MS, "wall": 7 * MS}, {"cpu": (2, 2 * MS), "wall": (3, 21 * MS)}),
        ("cache-misses", {"interval": 1000}, {"cache-misses": (5, 5000)}),
    ],
)
def test_async_profilers_settings_say_what_its_samples_are_in_later_chunks_too(tmp_path, name, settings, expected):
    chunks = sampled(of_profiler(name, **settings), 2, state="STATE_DEFAULT"), sampled(Chunk(async_profiler=True), 3)
    assert totals(written(tmp_path, *chunks)) == expected


def test_an_idle_threads_batch_is_spread_over_its_time(tmp_path):
    chunk = of_profiler(None, wall=10 * MS)
    path = written(tmp_path, sampled(chunk, 1, "WallClockSample", "STATE_SLEEPING", samples=100, timeSpan=990 * MS))
    assert totals(path) == {"wall": (100, 1000 * MS)}
    assert totals(path, "--from", "250ms", "--to", "500ms") == {"wall": (25, 250 * MS)}
    assert {row["labels"]["state"] for row in table("samples", path)} == {"sleeping"}


def test_allocation_weighs_the_tlab_and_is_never_counted_twice(tmp_path):
    chunk = Chunk().add("ObjectAllocationInNewTLAB", objectClass=class_named("[[B"), allocationSize=16, tlabSize=4096)
    chunk.add("ObjectAllocationOutsideTLAB", objectClass=class_named("[Ljava/lang/String;"), allocationSize=900)
    path = written(tmp_path, chunk)
    assert totals(path) == {"alloc": (2, 4996)}
    assert {row["labels"]["class"] for row in table("samples", path)} == {"byte[][]", "java.lang.String[]"}
    path = written(tmp_path, chunk.add("ObjectAllocationSample", weight=5000))
    assert totals(path) == {"alloc": (1, 5000), "alloc-tlab": (2, 4996)}


def test_what_a_thread_allocated_before_the_recording_is_left_out(tmp_path):
    old, new, busy = thread("old", 1, 1), thread("new", 2, 2), thread("busy", 3, 3)
    chunk = Chunk().add("ThreadStart", thread=new)
    for who, time, mib in (old, 9, 10), (old, 1, 5000), (new, 2, 30), (busy, 3, 40), (busy, 4, 20):
        chunk.add("ObjectAllocationSample", eventThread=who, startTime=time, weight=mib << 20)
    later = Chunk().add("ObjectAllocationSample", eventThread=old, weight=900 << 20)
    path = written(tmp_path, chunk, later)
    assert totals(path) == {"alloc": (5, 1000 << 20)} and diagnostics(path) == {"earlier_allocations": 1}
    chunk = Chunk().add("ThreadStart", thread=new).add("ObjectAllocationSample", eventThread=new, weight=2**30)
    assert totals(written(tmp_path, chunk)) == {"alloc": (1, 2**30)}


def test_the_note_on_cpu_time_is_not_given_for_other_events(tmp_path):
    chunk = sampled(Chunk().setting("ExecutionSample", "period", "20 ms")).add("JavaMonitorEnter", duration=1)
    path = written(tmp_path, chunk)
    assert "only Java code" in run(path).stdout and "only Java code" not in run(path, "--event", "lock").stdout


def test_parking_is_contention_only_on_a_lock(tmp_path):
    chunk = Chunk().add("JavaMonitorEnter", duration=1)
    for name, duration in ("ReentrantLock$NonfairSync", 20), ("AbstractQueuedSynchronizer$ConditionObject", 300):
        chunk.add("ThreadPark", duration=duration, parkedClass=class_named(f"java/util/concurrent/locks/{name}"))
    assert totals(written(tmp_path, chunk)) == {"lock": (2, 21), "park": (1, 300)}


def test_cpu_time_samples_lead_and_losses_are_told(tmp_path):
    chunk = sampled(Chunk().setting("ExecutionSample", "period", "20 ms")).add("CPUTimeSample", samplingPeriod=4 * MS)
    path = written(tmp_path, chunk.add("CPUTimeSamplesLost", lostSamples=7).add("DataLoss", amount=512))
    assert list(totals(path).items()) == [("cpu-time", (1, 4 * MS)), ("cpu", (1, 20 * MS))]
    assert diagnostics(path) == {"lost_samples": 7, "lost_events": 512}


def test_names_are_the_same_from_run_to_run_and_native_code_has_its_library(tmp_path):
    trace = stack(
        ("app/Shop$$Lambda$14+0x00007f12ab000c28.1831932724", "run", -1),
        ("java/lang/invoke/LambdaForm$MH/0x0000000800c01000", "invoke", 0),
        ("/usr/lib/libc.so.6", "write", 0, "()L;"),
        ("", "vfs_write", 0, "(Lk;)L;"),
    )
    frames = table("frames", written(tmp_path, sampled(of_profiler("cpu"), stackTrace=trace)))
    assert [(row["function"], row["module"], row["line"]) for row in frames] == [
        ("app.Shop$$Lambda.run", None, None),
        ("java.lang.invoke.LambdaForm$MH.invoke", None, None),
        ("write", "libc.so.6", None),
        ("vfs_write", "[kernel]", None),
    ]


def test_threads_and_their_jvm(tmp_path):
    chunk = Chunk().add(
        "JVMInformation", jvmVersion="VM (21.0.2+13) for linux", javaArguments="/srv/shop.jar -v", pid=9
    )
    for who in MAIN, thread("DestroyJavaVM", 11, 30), thread("", 0, 31, True), thread("job", 0, 32, True):
        sampled(chunk, sampledThread=who)
    path = written(tmp_path, chunk)
    assert [(row["name"], row["tid"], row["pid"], row["process"]) for row in table("tracks", path)] == [
        (name, tid, 9, "shop.jar") for name, tid in [("main", 11), ("DestroyJavaVM", 11), ("virtual threads", None)]
    ]
    assert table("sources", path)[0]["version"] == "21.0.2+13"


def test_keys_that_lead_nowhere_are_counted(tmp_path):
    chunk = sampled(sampled(Chunk(), stackTrace=0), stackTrace=77)
    path = written(tmp_path, sampled(chunk, stackTrace={"frames": [{"method": 78}]}))
    assert {row["name"]: row["self"] for row in table("profile", path)} == {"[no stack]": 2, "[unknown method]": 1}
    assert diagnostics(path) == {"missing_stacks": 2}


def test_a_killed_jvms_chunk_is_read_up_to_its_last_flush(tmp_path):
    path = written(tmp_path, sampled(Chunk(), 3).bytes(state=2), b"events that no flush followed")
    assert totals(path) == {"samples": (3, 3)} and diagnostics(path) == {"unfinished": 1}


def with_event(data):
    chunk = sampled(Chunk())
    chunk.events.append(data(chunk) if callable(data) else data)
    return chunk.bytes()


def with_header(place, value):
    data = sampled(Chunk()).bytes()
    return data[:place] + struct.pack(">Q", value) + data[place + 8 :]


def with_fields(**fields):
    chunk = sampled(Chunk())
    chunk.fields |= fields
    return chunk.bytes()


DAMAGE = {
    "the file ends inside a chunk": sampled(Chunk()).bytes()[:-1],
    "the chunk was never finished": with_header(24, 0),
    "the metadata is not where": with_header(24, 68),
    "tick rate is impossible": with_header(56, 0),
    "version 0.9": b"FLR\0\0\0\0\x09" + bytes(100),
    "an event is said to have 0 bytes": with_event(bytes(2)),
    "an event is said to have 1000000 bytes": with_event(integer(10**6) + b"\5"),
    "fields do not fit": with_event(lambda chunk: event(chunk.ids["ExecutionSample"], b"\1")),
    "a pool has the type 5000": with_event(event(1, bytes(4) + b"\1" + integer(5000) + b"\1\1")),
    "does not fit its checkpoint": with_fields(Unwanted=[("inner", "Unwanted")]),
    "which it does not describe": with_fields(CPULoad=[("nothing", "[]DataLoss")], DataLoss=[]),
    "more than 36 years": Chunk().add("JavaMonitorEnter", duration=2**62).bytes(),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_has_its_place_and_cause_and_salvage_keeps_the_whole_chunks(tmp_path, cause):
    whole = sampled(Chunk(), 3).bytes()
    path = written(tmp_path, whole, DAMAGE[cause])
    said = run("report", path, status=1).stderr
    assert cause in said and int(said.partition(f"{path}: byte ")[2].partition(":")[0]) >= len(whole)
    assert totals(path, "--salvage") == {"samples": (3, 3)}
    assert cause in run("report", path, "--salvage").stderr


def test_salvage_goes_on_after_a_damaged_chunk(tmp_path):
    path = written(tmp_path, with_event(bytes(2)), sampled(Chunk(), 3))
    assert totals(path, "--salvage") == {"samples": (3, 3)}


def test_a_chunk_past_the_limit_is_refused(tmp_path):
    path = written(tmp_path, with_header(8, 3 << 30))
    with path.open("ab") as file:
        file.truncate(3 << 30)
    assert "limit of 2 GiB" in run("report", path, status=1).stderr


def test_source_gives_the_lines_and_no_advice_for_compilers(tmp_path):
    said = run("report", written(tmp_path, sampled(Chunk())), "--source", "Shop.work").stdout
    assert "does not name" in said and " -g" not in said and " 9\n" in said
