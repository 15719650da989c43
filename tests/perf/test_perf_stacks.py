"""Call chains, branch records and deferred chains, whole and cut."""

import random

import pytest
from support.perf_data import (
    BRANCH_CALL_STACK,
    BRANCH_HW_INDEX,
    KERNEL,
    KERNEL_MODE,
    USER,
    USER_DEFERRED,
    USUAL_FIELDS,
    Event,
    Feature,
    Field,
)
from support.perf_views import APP, in_app, places, samples, started
from support.tool import diagnostics, table

TEXT = 0xFFFFFFFF81000000


def user_part(sample):
    return [place for place in places(sample) if place[0] == "app"]


def test_only_return_addresses_are_moved_into_the_call(tmp_path):
    recording = started()
    recording.sample(APP + 0x10, 1, callers=[APP + 0x20, APP + 0x30])
    recording.sample(TEXT, 2, mode=KERNEL_MODE, chain=[KERNEL, TEXT, TEXT + 9, USER, APP + 0x10, APP + 0x20])
    in_user, in_kernel = samples(recording.write(tmp_path))
    assert places(in_user) == in_app(0x10, 0x1F, 0x2F)
    assert places(in_kernel)[2:] == in_app(0x10, 0x1F)


def test_an_empty_chain_leaves_the_ip(tmp_path):
    recording = started()
    recording.sample(APP + 5, 1, chain=[])
    recording.sample(APP + 6, 2, chain=[USER])
    assert [places(row) for row in samples(recording.write(tmp_path))] == [in_app(5), in_app(6)]


@pytest.mark.parametrize("seed", range(5))
def test_stacks_that_share_their_roots_stay_apart(tmp_path, seed):
    rng, recording, expected = random.Random(seed), started(Event(max_stack=6)), []
    for time in range(1, 400):
        user = [rng.choice([0x10, 0x11]) for _ in range(rng.randrange(5))]
        kernel = [TEXT + rng.randrange(2) for _ in range(rng.randrange(not user, 3))]
        chain = ([KERNEL, *kernel] if kernel else []) + ([USER, *(APP + at for at in user)] if user else [])
        recording.sample(chain[1], time, tid=100 + 64 * rng.randrange(3), mode=1 if kernel else 2, chain=chain)
        depth = len(user) + len(kernel)
        expected.append((depth, depth == 6, in_app(*user[:1], *(at - 1 for at in user[1:]))))
    rows = samples(recording.write(tmp_path))
    assert [(len(row["frames"]), row["truncated"], user_part(row)) for row in rows] == expected


def test_recursion_counts_once_in_total(tmp_path):
    recording = started()
    recording.sample(APP + 0x10, 1, period=5, callers=[APP + 0x11, APP + 0x11, APP + 0x21])
    recording.sample(APP + 0x20, 2, period=2)
    rows = table("profile", recording.write(tmp_path))
    found = [(row["name"], row["count"], row["total_count"], row["self"], row["total"]) for row in rows]
    assert found == [("app+0x10", 1, 1, 5, 5), ("app+0x20", 1, 2, 2, 7)]


@pytest.mark.parametrize(
    ("limit", "depths", "cut"),
    [
        (0, [126, 127], [False, True]),
        (8, [7, 8], [False, True]),
        (0, [127, 300], [False, False]),
        (200, [127], [False]),
    ],
)
def test_a_chain_at_the_limit_is_truncated(tmp_path, limit, depths, cut):
    recording = started(Event(max_stack=limit))
    for depth in depths:
        recording.sample(APP, depth, callers=[APP + 9] * (depth - 1))
    path = recording.write(tmp_path)
    assert [(len(row["frames"]), row["truncated"]) for row in samples(path)] == list(zip(depths, cut, strict=True))
    assert diagnostics(path).get("truncated_stacks", 0) == sum(cut)


@pytest.mark.parametrize(("callers", "broken"), [([], 1), ([0], 1), ([0x1234], 1), ([APP + 9], 0), ([APP + 9, 1], 0)])
def test_a_chain_without_a_real_caller_is_broken(tmp_path, callers, broken):
    recording = started()
    recording.sample(APP, 1, callers=callers)
    assert diagnostics(recording.write(tmp_path)).get("broken_stacks", 0) == broken


def with_branches(options, **layout):
    return started(Event(fields=USUAL_FIELDS | Field.BRANCH_STACK, branch_options=options), **layout)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("index", [0, BRANCH_HW_INDEX])
def test_lbr_entries_are_the_user_stack(tmp_path, order, index):
    recording = with_branches(BRANCH_CALL_STACK | index, order=order)
    calls = [(APP + 0x210, APP + 0x100), (APP + 0x310, APP + 0x200)]
    recording.sample(APP + 0x110, 1, branches=calls)
    recording.sample(TEXT, 2, mode=KERNEL_MODE, chain=[KERNEL, TEXT, USER, APP + 0x110], branches=calls)
    rows = samples(recording.write(tmp_path))
    assert [user_part(row) for row in rows] == [in_app(0x110, 0x210, 0x310)] * 2
    assert [len(row["frames"]) for row in rows] == [3, 4]


def test_other_branch_records_are_not_stacks(tmp_path):
    recording = with_branches(1 << 3)
    recording.sample(APP + 1, 1, callers=[APP + 9], branches=[(APP + 0x210, APP + 0x100)])
    assert [places(row) for row in samples(recording.write(tmp_path))] == [in_app(1, 8)]


def test_a_full_lbr_is_truncated(tmp_path):
    recording = with_branches(BRANCH_CALL_STACK)
    capabilities = recording.pack("I", 1) + recording.string("branches") + recording.string("16")
    recording.features[Feature.CPU_CAPABILITIES] = capabilities
    for depth in (15, 16):
        recording.sample(APP, depth, branches=[(APP + 9, APP)] * depth)
    assert [row["truncated"] for row in samples(recording.write(tmp_path))] == [False, True]


def defer(recording, time, cookie, **values):
    recording.sample(TEXT, time, mode=KERNEL_MODE, chain=[KERNEL, TEXT, USER_DEFERRED, cookie], **values)


@pytest.mark.parametrize("order", "<>")
def test_deferred_chains_join_by_thread_and_cookie(tmp_path, order):
    recording = started(order=order)
    for time, (tid, cookie) in enumerate([(100, 7), (101, 7), (100, 7), (100, 8)], 1):
        defer(recording, time, cookie, tid=tid)
    recording.deferred_chain(7, [APP + 0x30, APP + 0x40], tid=101, time=5)
    recording.deferred_chain(7, [APP + 0x10, APP + 0x20], time=6)
    recording.deferred_chain(8, [APP + 0x50, APP + 0x60], time=7)
    path = recording.write(tmp_path)
    expected = [in_app(0x10, 0x1F), in_app(0x30, 0x3F), in_app(0x10, 0x1F), in_app(0x50, 0x5F)]
    assert [places(row)[1:] for row in samples(path)] == expected
    assert "truncated_stacks" not in diagnostics(path)


def test_a_deferred_chain_that_never_comes_is_truncated(tmp_path):
    recording = started()
    defer(recording, 1, 7)
    path = recording.write(tmp_path)
    assert [(len(row["frames"]), row["truncated"]) for row in samples(path)] == [(1, True)]
    assert diagnostics(path)["truncated_stacks"] == 1
