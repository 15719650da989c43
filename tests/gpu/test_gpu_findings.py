"""Each cause of an idle GPU is planted, and taken away again."""

import json
import random
from contextlib import ExitStack

import pytest
from support.page_blocks import Page
from support.tool import report, run, table
from support.torch_trace import LOADER, MAIN, Process, all_reduce, job, training, write_job

US = 1000


def findings(*arguments):
    return {row["rule"]: row for row in report(*arguments)["findings"]}


def sentence(*arguments):
    return " ".join(run("report", *arguments).stdout.split("\n\n")[1].split())


def total(rows, column="duration", **where):
    return sum(row[column] for row in rows if where.items() <= row.items())


def lookup(times):
    return lambda process, step: process.operator("aten::embedding_bag", "bag_kernel", times(process.rank, step))


def test_a_busy_gpu_has_no_finding(tmp_path):
    path = training().write(tmp_path / "run.json")
    assert findings(path) == {} and sentence(path).startswith("The GPU is busy for 99.")


def test_a_slow_loader(tmp_path):
    path = training(loading=25_000).write(tmp_path / "run.json")
    found = findings(path)
    assert list(found) == ["input_bound"] and found["input_bound"]["subject"] == LOADER
    assert found["input_bound"]["share"] == pytest.approx(75 / 175, abs=0.01)
    assert sentence(path).startswith("The GPU is idle for 42.9% of the time; for 99.") and LOADER in sentence(path)


def test_a_single_step_that_loads_before_its_first_kernel(tmp_path):
    slow = training(steps=1, loading=25_000).write(tmp_path / "slow.json")
    assert findings(slow)["input_bound"]["share"] == pytest.approx(0.5, abs=0.01) and LOADER in sentence(slow)
    assert findings(training(steps=1).write(tmp_path / "quick.json")) == {}


def test_the_loader_of_a_jobs_single_step_is_not_summed_over_ranks(tmp_path):
    def before(process, step):
        process.work(LOADER, 20_000, "user_annotation")
        process.operator("aten::mm", "gemm", 10_000)

    found = findings(write_job(job(4, before, reduce=100, steps=1), tmp_path / "job"))
    assert list(found) == ["input_bound"] and "the step spends 20.0 ms" in found["input_bound"]["message"]


@pytest.mark.parametrize(("before", "after"), [(30_000, 10), (10, 30_000), (500, 500)])
def test_a_step_that_is_much_longer_than_the_gpus_span(tmp_path, before, after):
    process = Process()
    with process.step(0):
        process.work("decode", before, "user_annotation")
        process.operator("aten::mm", "gemm", 10_000)
        process.synchronize()
        process.work("save", after, "user_annotation")
    path = process.write(tmp_path / "run.json")
    if before == after:
        assert findings(path) == {} and "busy" in sentence(path)
        return
    (found,) = findings(path).values()
    assert (found["rule"], found["subject"]) == ("idle_outside_span", "decode" if before > after else "save")
    assert found["share"] == pytest.approx(0.75, abs=0.01) and sentence(path).startswith("The GPU is idle for 75.0%")


def test_kernels_that_the_trace_lacks_at_its_end_are_no_idle_time(tmp_path):
    process = training()
    process.events = [e for e in process.events if e["cat"] != "kernel" or e["ts"] < process.clock + 20_000]
    assert findings(process.write(tmp_path / "run.json")) == {}


@pytest.mark.parametrize("operator", ["aten::mm", "CompiledFunction"])
def test_a_compiled_model_is_not_told_to_compile(tmp_path, operator):
    process = Process()
    for _ in range(50):
        process.operator(operator, "gemm", 2)
    message = findings(process.write(tmp_path / "run.json"))["launch_bound"]["message"]
    assert ("fuse kernels with torch.compile" in message) == (operator == "aten::mm")


def test_advice_fits_what_was_recorded(tmp_path):
    process = Process()
    for _ in range(5):
        process.operator("aten::mm", "gemm", 1000, on_host=5000)
    process.events = [event for event in process.events if event["cat"] != "cpu_op"]
    process.add("gemm", "kernel", 0, MAIN, 0, 100, correlation=98)
    process.add("gemm", "kernel", 0, MAIN, 3000, 100, correlation=99)
    found = findings(process.write(tmp_path / "run.json"))
    assert "ProfilerActivity.CPU too" in found["host_bound"]["message"]
    assert "before the recording began" in found["missing_launches"]["message"]


def test_tiny_kernels(tmp_path):
    assert list(findings(training(layers=200, each=2, softmax=2).write(tmp_path / "run.json"))) == ["launch_bound"]


@pytest.mark.parametrize("waits", ["item", "pageable", "never"])
def test_a_host_that_waits_for_the_gpu(tmp_path, waits):
    process = Process()
    for _ in range(60):
        process.operator("aten::mm", "gemm", 800, on_host=500)
        with process.within("aten::item" if waits == "item" else "aten::to"):
            copy = "Memcpy DtoH (Device -> Pageable)" if waits == "pageable" else "Memcpy DtoH (Device -> Pinned)"
            process.launch(copy, 2, category="gpu_memcpy", call="cudaMemcpyAsync")
            if waits == "item":
                process.synchronize("cudaStreamSynchronize")
            elif waits == "pageable":
                process.events[-3]["dur"] += process.busy_until[MAIN] - process.now
                process.now = process.busy_until[MAIN]
    found = {rule: row["subject"] for rule, row in findings(process.write(tmp_path / "run.json")).items()}
    blamed = {"item": "aten::item", "pageable": "aten::to"}
    assert found == ({"host_synchronization": blamed[waits]} if waits in blamed else {})


@pytest.mark.parametrize("category", ["cpu_op", "user_annotation"])
def test_long_work_on_the_host(tmp_path, category):
    def play(duration):
        process = Process()
        for _ in range(5):
            process.work("tokenize", duration, category)
            process.operator("aten::mm", "gemm", 5000)
        return process.write(tmp_path / "run.json")

    assert {rule: row["subject"] for rule, row in findings(play(9000)).items()} == {"host_bound": "tokenize"}
    assert findings(play(4000)) == {}


def test_gaps_that_the_host_does_not_explain(tmp_path):
    process = Process()
    for turn in range(5):
        process.operator("aten::mm", "gemm", 1000, after=1000 + turn * 2000)
    assert list(findings(process.write(tmp_path / "queued.json"))) == ["queued_work"]
    process.events = [event for event in process.events if event["cat"] == "kernel"]
    path = process.write(tmp_path / "only-gpu.json")
    assert list(findings(path)) == ["missing_launches"]
    assert [(row["name"], row["duration"]) for row in table("gpu_idle", path)] == [(None, 4000 * US)]


def test_communication_with_and_without_compute_beside_it(tmp_path):
    even = lookup(lambda rank, step: 10_000)
    exposed = findings(write_job(job(2, even, reduce=9000), tmp_path / "exposed"))
    assert list(exposed) == ["exposed_communication"]
    assert exposed["exposed_communication"]["share"] == pytest.approx(9 / 20, abs=0.01)
    assert findings(write_job(job(2, even, reduce=9000, beside=9500), tmp_path / "hidden")) == {}


def test_a_late_rank_is_named_whatever_the_clocks_say(tmp_path):
    folder = write_job(job(4, lookup(lambda rank, step: 30_000 if rank == 1 else 10_000), reduce=500), tmp_path / "job")
    found = findings(folder)
    assert list(found) == ["late_rank"] and found["late_rank"]["subject"] == "rank 1"
    assert "aten::embedding_bag" in found["late_rank"]["message"] and "rank 1" in sentence(folder)
    waits, delays = table("gpu_waits", folder), table("delays", folder)
    assert [row["waited"] for row in waits] == pytest.approx([80e6, 0, 80e6, 80e6], rel=0.001)
    assert total(delays) == total(waits, "waited") == total(waits, "caused", rank=1)
    assert total(delays, rank=1, name="aten::embedding_bag") > 0.99 * total(delays)


def test_a_rank_that_is_late_for_its_loader(tmp_path):
    def before(process, step):
        process.work(LOADER, 20_000 if process.rank == 2 else 50, "user_annotation")
        process.operator("aten::mm", "gemm", 10_000)

    late = findings(write_job(job(3, before, reduce=500), tmp_path / "job"))["late_rank"]
    assert late["subject"] == "rank 2" and f"its host is in {LOADER}" in late["message"]


def test_ranks_that_take_turns_in_being_late(tmp_path):
    turns = lookup(lambda rank, step: 13_000 if rank == step else 10_000)
    assert list(findings(write_job(job(8, turns, reduce=100, steps=8), tmp_path / "job"))) == ["uneven_ranks"]


def test_blame_goes_through_a_rank_that_waited_itself(tmp_path):
    ranks = [Process(rank, 3) for rank in range(3)]
    for step in range(4):
        with ExitStack() as stack:
            for process in ranks:
                stack.enter_context(process.step(step))
                process.operator("aten::conv2d", "conv", 25_000 if process.rank == 0 else 5000)
            end = all_reduce(ranks[:2], 100, "first")
            ranks[1].operator("aten::relu", "relu", 100, after=end)
            all_reduce(ranks[1:], 100, "second")
            for process in ranks:
                process.synchronize()
    delays = table("delays", write_job(ranks, tmp_path / "job"))
    assert total(delays, rank=0, name="aten::conv2d") > 0.97 * total(delays) > 150e6


def test_what_cannot_be_matched_blames_no_rank(tmp_path):
    processes = job(2, lookup(lambda rank, step: 10_000 + rank * 20_000), steps=1)
    all_reduce(processes[:1], 100)
    for process in processes:
        process.events = [event for event in process.events if not event["name"].startswith("ProfilerStep")]
    found = findings(write_job(processes, tmp_path / "job"))
    assert set(found) == {"exposed_communication", "unmatched_collectives"}
    assert "late rank" in found["exposed_communication"]["message"]


@pytest.mark.parametrize(
    ("kernel", "annotation", "is_matched"),
    [
        ("ncclKernel_SendRecv", "nccl:all_to_all", True),
        ("ncclKernel_SendRecv", "nccl:coalesced", False),
        ("ncclDevKernel_Generic", "nccl:all_reduce", True),
        ("ncclDevKernel_Generic", "nccl:send 0->1", False),
    ],
)
def test_the_slice_around_a_launch_names_the_collective(tmp_path, kernel, annotation, is_matched):
    processes = job(2, lookup(lambda rank, step: 10_000 + rank * 20_000), 100, kernel=kernel, annotation=annotation)
    found = findings(write_job(processes, tmp_path / "job"))
    assert list(found) == ["late_rank" if is_matched else "exposed_communication"]


def test_kernels_that_do_not_end_together_blame_no_rank(tmp_path):
    even = lookup(lambda rank, step: 10_000)
    slow, quick = job(2, even, reduce=9000), job(2, even, reduce=100)
    found = findings(write_job([slow[0], quick[1]], tmp_path / "job"))
    assert set(found) == {"exposed_communication", "unmatched_collectives"}
    assert total(table("gpu_waits", tmp_path / "job"), "waited") == 0


def test_some_ranks_and_several_cycles(tmp_path):
    for cycle in range(2):
        write_job(job(4, lookup(lambda rank, step: 10_000 + rank * 9000), reduce=100)[:2], tmp_path / "job", cycle)
    found = findings(tmp_path / "job")
    assert set(found) >= {"late_rank", "missing_ranks", "several_jobs"} and found["late_rank"]["subject"] == "rank 1"
    assert [row["collectives"] for row in table("gpu_waits", tmp_path / "job")] == [8, 8]


@pytest.mark.parametrize("seed", range(8))
def test_the_tables_agree_with_counting_every_microsecond(tmp_path, seed):
    rng, process = random.Random(seed), Process()
    kinds = {"gemm": "compute", "void rcclKernel<1>(int)": "communication", "Memset (Device)": "memory"}
    for _ in range(60):
        process.now += rng.randrange(30)
        with process.within(rng.choice(["outer", LOADER]), rng.choice(["cpu_op", "user_annotation"])):
            process.now += rng.randrange(20)
            with process.within("inner"):
                name = rng.choice(list(kinds))
                category = "gpu_memset" if kinds[name] == "memory" else "kernel"
                process.launch(name, rng.randrange(1, 60), rng.randrange(3), process.now + rng.randrange(20), category)
    activities = sorted((event for event in process.events if "device" in event.get("args", {})), key=lambda e: e["ts"])
    host = [event for event in process.events if event["ph"] == "X" and event["pid"] == process.pid]
    rng.shuffle(process.events)

    def instants(event):
        return range(event["ts"], event["ts"] + event["dur"])

    def host_at(time):
        around = [event for event in host if time in instants(event)]
        calls = [event for event in around if event["cat"] != "user_annotation"]
        return next((e["name"] for e in [*(e for e in around if e["name"] == LOADER), *calls, *around]), None)

    busy = {kind: {t for e in activities if kinds[e["name"]] == kind for t in instants(e)} for kind in kinds.values()}
    any_kind, idle = set().union(*busy.values()), {}
    launches = {event["args"].get("correlation"): event for event in host}
    for time in set(range(min(any_kind), max(any_kind))) - any_kind:
        launch = launches[next(event for event in activities if event["ts"] > time)["args"]["correlation"]]
        name = host_at(time) if time < launch["ts"] + launch["dur"] else None
        idle[name] = idle.get(name, 0) + US
    tables = report(process.write(tmp_path / "run.json"))
    (summary,) = tables["gpu_summary"]
    assert {kind: summary[kind] for kind in busy} == {kind: len(times) * US for kind, times in busy.items()}
    assert summary["exposed_communication"] == len(busy["communication"] - busy["compute"]) * US
    assert summary["idle"] == sum(idle.values()) == total(tables["gpu_stalls"])
    if len({event["ts"] for event in activities}) == len(activities):
        assert {row["name"]: row["duration"] for row in tables["gpu_idle"]} == idle
    assert {row["operator"] for row in tables["gpu_kernels"]} == {"inner"}


def test_host_time_and_device_time_are_never_added(tmp_path):
    process = training()
    process.add("ProfilerStep#0", "gpu_user_annotation", 0, MAIN, 0, 25_000)
    process.add("PyTorch Profiler (0)", "Trace", "Spans", "PyTorch Profiler", 0, process.now)
    for stream, category in enumerate(["cuda_profiler_range", "mtia_ccp_events", "mtia_runtime", "xpu_sync"], 100):
        process.add("on a device", category, 0, stream, 0, 5000, device=0)
    path = process.write(tmp_path / "run.json")
    assert total(table("profile", path), "self") == process.now * US
    assert total(table("time_profile", path), "self") == process.now * US
    assert "sm90_gemm" not in run("export", "folded", path, "-o", "-").stdout
    assert total(table("profile", path, "--track", "stream 7"), "self", name="sm90_gemm_bf16") == 96_000 * US


def test_compare_is_per_step(tmp_path):
    old = training(steps=3, loading=9000).write(tmp_path / "old.json")
    new = training(steps=7, loading=9000, softmax=3500).write(tmp_path / "new.json")
    compared = json.loads(run("compare", old, new, "--format", "json").stdout)
    changed = {row["name"]: row["difference"] for row in compared["causes"] if abs(row["difference"]) > 10 * US}
    assert changed == {"aten::_softmax: softmax_warp_forward": pytest.approx(2500 * US)}
    (row,) = compared["comparison"]
    assert row["metric"] == "step" and row["baseline"] == pytest.approx(34_000 * US, rel=0.01)


def test_a_sure_cause_is_not_called_the_largest_beside_a_larger_unsure_one(tmp_path):
    for turn, loading in enumerate([40, 9000, 60_000]):
        training(loading=loading, softmax=1000 + turn).write(tmp_path / "old" / f"{turn}.json")
        training(softmax=500 + turn).write(tmp_path / "new" / f"{turn}.json")
    text = " ".join(run("compare", tmp_path / "old", tmp_path / "new").stdout.split())
    assert "softmax_warp_forward` changed by -500 µs" in text and "the most" not in text


def test_compare_takes_the_mean_of_the_ranks(tmp_path):
    old = write_job(job(2, lookup(lambda rank, step: 10_000)), tmp_path / "old")
    new = write_job(job(4, lookup(lambda rank, step: 12_000)), tmp_path / "new")
    (row,) = json.loads(run("compare", old, new, "--format", "json").stdout)["comparison"]
    assert row["candidate"] - row["baseline"] == pytest.approx(2000 * US, rel=0.01)


def test_the_pages_of_a_job(tmp_path):
    folder = write_job(job(2, lookup(lambda rank, step: 10_000 + rank * 20_000)), tmp_path / "job")
    page = Page("report", folder)
    tracks = {item.label for item in page.items(page.card("timeline"))}
    assert {"rank 1 (thread 4001)", "rank 1 (stream 7)", "rank 0 (stream 24)"} <= tracks
    assert "The other ranks wait for **rank 1**" in run("report", folder, "--format", "markdown").stdout
