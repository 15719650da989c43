#include "formats/otf2/calls.h"

#include "table/schemas/parallel.h"

enum { FIRST_CACHE = 64, LARGEST_CACHE = 1 << 16 };

pfl_error *otf2_calls_init(struct otf2_calls *calls, struct pfl_scan *scan, uint32_t track)
{
    *calls = (struct otf2_calls){0};
    TRY(pfl_slices_init(&calls->slices, scan, track));
    calls->slices.with_paths |= pfl_scan_wants(scan, TABLE_transfers, transfers_path) ||
                                pfl_scan_wants(scan, TABLE_collectives, collectives_path) ||
                                scan->tables[TABLE_readings];
    calls->all_columns = calls->slices.with_paths || (scan->request->columns[TABLE_slices] & ~PFL_SLICE_COST_COLUMNS);
    return VEC_EXTEND(&calls->cache, FIRST_CACHE, 0);
}

void otf2_calls_free(struct otf2_calls *calls)
{
    for (size_t i = 0; i < calls->suspended.count; i++)
        free(calls->suspended.at[i].calls.at);
    free(calls->suspended.at);
    free(calls->free_suspended.at);
    pfl_map_free(&calls->suspended_index);
    free(calls->outer_tasks.at);
    free(calls->cache.at);
    pfl_slices_free(&calls->slices);
}

// The cache doubles once it has missed as often as it has entries, so clearing it costs no more than the misses.
static pfl_error *remember(struct otf2_calls *calls, struct pfl_callee callee)
{
    if (calls->cache.at[callee.key & (calls->cache.count - 1)].key == callee.key)
        return NULL;
    size_t size = calls->cache.count;
    if (++calls->cache_misses > size && size < LARGEST_CACHE) {
        calls->cache.count = calls->cache_misses = 0;
        TRY(VEC_EXTEND(&calls->cache, size * 2, 0));
    }
    calls->cache.at[callee.key & (calls->cache.count - 1)] = callee;
    return NULL;
}

pfl_error *otf2_calls_enter(struct otf2_calls *calls, uint32_t key, pfl_name name, pfl_name category, int64_t now)
{
    struct pfl_callee callee;
    TRY(pfl_slices_callee(&calls->slices, name, category, &callee));
    callee.key =
        !calls->slices.scan->filter->names || pfl_pieces_pass_over(&calls->slices.pieces, callee.slot) ? key : 0;
    if (callee.key)
        TRY(remember(calls, callee));
    return pfl_slices_enter(&calls->slices, callee, now, false);
}

// An exit that would reach under the running task's own calls must be noticed, so the fast path may not take it.
static void set_floor(struct otf2_calls *calls)
{
    calls->task.floor = pfl_slices_depth(&calls->slices);
    pfl_slices_clear_key(&calls->slices);
}

pfl_error *otf2_calls_leave(struct otf2_calls *calls, pfl_name name, int64_t now)
{
    size_t floor = calls->task.is_explicit ? calls->task.floor : 0;
    TRY(pfl_slices_leave(&calls->slices, name, now, floor));
    if (pfl_slices_depth(&calls->slices) < floor)
        set_floor(calls);
    return NULL;
}

static pfl_error *suspend(struct otf2_calls *calls, int64_t now)
{
    size_t floor = calls->task.floor;
    if (!calls->task.is_explicit || pfl_slices_depth(&calls->slices) <= floor)
        return NULL;
    if (!calls->free_suspended.count) {
        TRY(VEC_PUSH(&calls->suspended, (struct otf2_suspended){0}));
        TRY(VEC_PUSH(&calls->free_suspended, (uint32_t)calls->suspended.count - 1));
    }
    uint32_t index = calls->free_suspended.at[--calls->free_suspended.count];
    TRY(pfl_map_put(&calls->suspended_index, calls->task.team, calls->task.id, index));
    calls->suspended.at[index].unseen = now < calls->slices.scan->filter->from;
    while (pfl_slices_depth(&calls->slices) > floor) {
        TRY(VEC_PUSH(&calls->suspended.at[index].calls, pfl_slices_top(&calls->slices)->callee));
        TRY(pfl_slices_leave(&calls->slices, 0, now, 0));
    }
    return NULL;
}

static pfl_error *resume(struct otf2_calls *calls, int64_t now)
{
    uint32_t index = pfl_map_get(&calls->suspended_index, calls->task.team, calls->task.id);
    if (index == PFL_NONE)
        return NULL;
    pfl_map_remove(&calls->suspended_index, calls->task.team, calls->task.id);
    for (struct otf2_suspended *saved = &calls->suspended.at[index]; saved->calls.count;)
        TRY(pfl_slices_enter(&calls->slices, saved->calls.at[--saved->calls.count], now, !saved->unseen));
    return VEC_PUSH(&calls->free_suspended, index);
}

pfl_error *otf2_calls_switch(struct otf2_calls *calls, struct otf2_task next, int64_t now)
{
    if (next.is_explicit && calls->task.is_explicit && next.team == calls->task.team && next.id == calls->task.id)
        return NULL;
    TRY(suspend(calls, now));
    calls->task = next;
    if (!next.is_explicit)
        return NULL;
    set_floor(calls);
    return resume(calls, now);
}

pfl_error *otf2_calls_begin_team(struct otf2_calls *calls)
{
    // Teams begun by implicit tasks alone have nothing to return to, and cost no memory if they never end.
    if (calls->task.is_explicit || calls->outer_tasks.count)
        TRY(VEC_PUSH(&calls->outer_tasks, calls->task));
    calls->task = (struct otf2_task){0};
    return NULL;
}

void otf2_calls_end_team(struct otf2_calls *calls)
{
    calls->task = calls->outer_tasks.count ? calls->outer_tasks.at[--calls->outer_tasks.count] : (struct otf2_task){0};
}

pfl_error *otf2_calls_close(struct otf2_calls *calls, int64_t now, bool unexpected)
{
    TRY(pfl_slices_leave_all(&calls->slices, now, unexpected));
    for (size_t i = 0; unexpected && i < calls->suspended.count; i++) {
        const struct otf2_suspended *saved = &calls->suspended.at[i];
        if (saved->calls.count)
            TRY(pfl_slices_lose_unclosed(&calls->slices, saved->calls.count, saved->calls.at[0].name));
    }
    calls->task = (struct otf2_task){0};
    calls->outer_tasks.count = 0;
    return NULL;
}
