#include "formats/otf2/calls.h"

#include "table/schemas/parallel.h"

enum { DEEPEST_STACK = 1 << 18, FIRST_CACHE = 64, LARGEST_CACHE = 1 << 16 };

static const struct pfl_loss_kind unclosed = {
    "unclosed_regions", "a region was never left", "regions were never left",
    "each ends at its track's last event, so its time is a guess; check that the program ended and the tracer flushed",
    false};
static const struct pfl_loss_kind misnested = {
    "misnested_regions", "an exit names another region than the innermost one",
    "exits name another region than the innermost one",
    "each ended the innermost one, so time may be charged to a neighbour; check the instrumentation", false};
static const struct pfl_loss_kind stray = {
    "unmatched_leaves", "an exit has no entry", "exits have no entry",
    "they were left out; this is usual when recording starts late, or a task moves between threads", false};

static size_t depth_of(const struct otf2_calls *calls)
{
    return calls->stack.count - 1;
}

pfl_error *otf2_calls_init(struct otf2_calls *calls, struct pfl_scan *scan, uint32_t track, struct pfl_batch *slices)
{
    *calls = (struct otf2_calls){.scan = scan, .track = track, .slices = slices};
    calls->with_paths = scan->tables[TABLE_call_paths] || pfl_scan_wants(scan, TABLE_slices, slices_path) ||
                        pfl_scan_wants(scan, TABLE_transfers, transfers_path) ||
                        pfl_scan_wants(scan, TABLE_collectives, collectives_path) || scan->tables[TABLE_readings];
    calls->whole = calls->with_paths || (scan->request->columns[TABLE_slices] & ~OTF2_COST_COLUMNS);
    TRY(VEC_EXTEND(&calls->cache, FIRST_CACHE, 0));
    TRY(pfl_trie_reserve(&calls->paths, 1));
    return VEC_PUSH(&calls->stack, (struct otf2_call){.path = PFL_NONE, .depth = PFL_NONE});
}

void otf2_calls_free(struct otf2_calls *calls)
{
    for (size_t i = 0; i < calls->suspended.count; i++)
        free(calls->suspended.at[i].calls.at);
    free(calls->suspended.at);
    free(calls->free_suspended.at);
    pfl_map_free(&calls->suspended_index);
    free(calls->outer_tasks.at);
    pfl_trie_free(&calls->paths);
    free(calls->cache.at);
    pfl_map_free(&calls->slots);
    free(calls->open_counts.at);
    free(calls->stack.at);
}

static pfl_error *lose(struct otf2_calls *calls, const struct pfl_loss_kind *kind, size_t count, pfl_name name)
{
    const struct pfl_source *source = calls->scan->source;
    SCOPED_BUFFER(track);
    pfl_put_track(&track, source, calls->track);
    return pfl_lose(&calls->scan->losses, kind, (int64_t)count, "%s on %s", pfl_dict_cstr(&source->names, name),
                    pfl_buffer_cstr(&track));
}

static pfl_error *find_path(struct otf2_calls *calls, pfl_name name, uint32_t *out)
{
    uint32_t parent = otf2_top_call(calls)->path, hash = otf2_path_hash(parent, name);
    *out = pfl_trie_find(&calls->paths, parent, name, hash);
    if (*out != PFL_NONE)
        return NULL;
    *out = calls->paths.count;
    TRY(pfl_trie_reserve(&calls->paths, 1));
    pfl_trie_put(&calls->paths, parent, name, hash, *out);
    struct pfl_batch *rows = calls->scan->tables[TABLE_call_paths];
    return rows ? call_paths_add(rows, (struct call_paths_row){calls->track, *out, parent, name}) : NULL;
}

static pfl_error *push(struct otf2_calls *calls, struct otf2_callee callee, int64_t now, bool resumed)
{
    if (depth_of(calls) == DEEPEST_STACK) {
        SCOPED_BUFFER(track);
        pfl_put_track(&track, calls->scan->source, calls->track);
        return pfl_fail(PFL_LIMIT, calls->scan->source->input.path, "check that the tracer records exits too",
                        "regions nest more than %d deep on %s", DEEPEST_STACK, pfl_buffer_cstr(&track));
    }
    uint32_t path = PFL_NONE;
    if (calls->with_paths)
        TRY(find_path(calls, callee.name, &path));
    int64_t from = calls->scan->filter->from, start = MAX(now, from);
    calls->open_counts.at[callee.slot]++;
    struct otf2_call call = {callee,  start,     start - calls->charged, path, (uint32_t)depth_of(calls),
                             resumed, now < from};
    call.callee.key = call.resumed || call.early ? 0 : callee.key;
    return VEC_PUSH(&calls->stack, call);
}

static pfl_error *pop(struct otf2_calls *calls, int64_t now)
{
    otf2_watch_exit(calls);
    struct otf2_call call = calls->stack.at[--calls->stack.count];
    int64_t from = calls->scan->filter->from, end = MAX(now, from), self = end - calls->charged - call.uncharged;
    calls->charged += self;
    bool recursive = --calls->open_counts.at[call.callee.slot] != 0;
    if (call.early && now <= from)
        return NULL;
    return slices_add(calls->slices,
                      (struct slices_row){calls->track, call.callee.name, call.callee.category, call.start,
                                          end - call.start, self, call.depth, call.path, recursive, call.resumed});
}

// The cache doubles once it has missed as often as it has entries, so clearing it costs no more than the misses.
static pfl_error *remember(struct otf2_calls *calls, struct otf2_callee callee)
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
    struct otf2_callee callee = {key, name, category, pfl_map_get(&calls->slots, 0, name)};
    if (callee.slot == PFL_NONE) {
        callee.slot = (uint32_t)calls->open_counts.count;
        TRY(VEC_PUSH(&calls->open_counts, 0));
        TRY(pfl_map_put(&calls->slots, 0, name, callee.slot));
    }
    if (key)
        TRY(remember(calls, callee));
    return push(calls, callee, now, false);
}

// An exit that would reach under the running task's own calls must be noticed, so the fast path may not take it.
static void set_floor(struct otf2_calls *calls)
{
    calls->task.floor = depth_of(calls);
    otf2_watch_exit(calls);
}

pfl_error *otf2_calls_leave(struct otf2_calls *calls, pfl_name name, int64_t now)
{
    bool at_floor = calls->task.is_explicit && depth_of(calls) <= calls->task.floor;
    bool matches = otf2_top_call(calls)->callee.name == name;
    if (!depth_of(calls) || (at_floor && !matches))
        return lose(calls, &stray, 1, name);
    if (!matches)
        TRY(lose(calls, &misnested, 1, name));
    TRY(pop(calls, now));
    if (at_floor)
        set_floor(calls);
    return NULL;
}

static pfl_error *suspend(struct otf2_calls *calls, int64_t now)
{
    size_t floor = calls->task.floor;
    if (!calls->task.is_explicit || depth_of(calls) <= floor)
        return NULL;
    if (!calls->free_suspended.count) {
        TRY(VEC_PUSH(&calls->suspended, (struct otf2_suspended){0}));
        TRY(VEC_PUSH(&calls->free_suspended, (uint32_t)calls->suspended.count - 1));
    }
    uint32_t index = calls->free_suspended.at[--calls->free_suspended.count];
    TRY(pfl_map_put(&calls->suspended_index, calls->task.team, calls->task.id, index));
    calls->suspended.at[index].unseen = now < calls->scan->filter->from;
    while (depth_of(calls) > floor) {
        TRY(VEC_PUSH(&calls->suspended.at[index].calls, otf2_top_call(calls)->callee));
        TRY(pop(calls, now));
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
        TRY(push(calls, saved->calls.at[--saved->calls.count], now, !saved->unseen));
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
    if (unexpected && depth_of(calls))
        TRY(lose(calls, &unclosed, depth_of(calls), otf2_top_call(calls)->callee.name));
    for (size_t i = 0; unexpected && i < calls->suspended.count; i++) {
        const struct otf2_suspended *saved = &calls->suspended.at[i];
        if (saved->calls.count)
            TRY(lose(calls, &unclosed, saved->calls.count, saved->calls.at[0].name));
    }
    while (depth_of(calls))
        TRY(pop(calls, now));
    calls->task = (struct otf2_task){0};
    calls->outer_tasks.count = 0;
    return NULL;
}
