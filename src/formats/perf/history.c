#include "formats/perf/history.h"

static int by_when(const void *left, const void *right)
{
    const struct perf_change *a = left, *b = right;
    return perf_is_before(b->when, a->when) - perf_is_before(a->when, b->when);
}

static int by_id_then_age(const void *left, const void *right)
{
    const struct perf_id_owner *a = left, *b = right;
    return a->id != b->id ? ORDER(a->id, b->id) : ORDER(a->index, b->index);
}

static uint32_t latest(const struct perf_id_history *ids, uint32_t id)
{
    return pfl_map_get(&ids->latest, 0, id);
}

static pfl_error *assign_id(struct perf_id_history *ids, uint32_t id, uint32_t epoch, size_t index)
{
    TRY(VEC_PUSH(&ids->list, (struct perf_id_owner){id, epoch, (uint32_t)index}));
    return pfl_map_put(&ids->latest, 0, id, index);
}

static pfl_error *begin_space(struct perf_history *history, uint32_t pid, uint32_t parent, uint32_t epoch)
{
    uint32_t forked = epoch;
    if (parent != PFL_NONE && !history->spaces.at[parent].mappings.count) { // Keeps chains of forks short.
        forked = history->spaces.at[parent].forked;
        parent = history->spaces.at[parent].parent;
    }
    TRY(assign_id(&history->space_ids, pid, epoch, history->spaces.count));
    return VEC_PUSH(&history->spaces, (struct perf_space){.parent = parent, .forked = forked});
}

// A tid names a new thread once it is forked again, or turns up in another process. Exits may have been lost.
static bool is_new_thread(const struct perf_thread *old, const struct perf_change *change)
{
    bool moved = old->pid != change->pid && old->pid != PFL_NONE && change->pid != PFL_NONE && change->tid != 0;
    return moved || (change->kind == CHANGE_FORK && (old->exited || old->forked));
}

static pfl_error *find_thread(struct perf_history *history, const struct perf_change *change, uint32_t epoch,
                              struct perf_thread **out)
{
    uint32_t track = latest(&history->thread_ids, change->tid);
    const struct perf_thread *old = track == PFL_NONE ? NULL : &history->threads.at[track];
    if (!old || is_new_thread(old, change)) {
        track = (uint32_t)history->threads.count;
        TRY(assign_id(&history->thread_ids, change->tid, epoch, track));
        TRY(VEC_PUSH(&history->threads, (struct perf_thread){change->pid, change->tid, 0, PFL_NONE}));
    }
    struct perf_thread *thread = *out = &history->threads.at[track];
    thread->pid = thread->pid == PFL_NONE ? change->pid : thread->pid;
    thread->forked |= change->kind == CHANGE_FORK && change->when.time;
    if (thread->leader == PFL_NONE)
        thread->leader = latest(&history->thread_ids, thread->pid);
    return NULL;
}

// Loaders for huge pages copy a program's code onto anonymous memory at the same address. A library may have been
// unloaded to make room for other code, but the program, which is mapped first, never is.
static bool is_moved_code(const struct perf_history *history, uint32_t index, const struct perf_mapping *mapping)
{
    enum { MOST_SEGMENTS = 8 };
    while (history->spaces.at[index].parent != PFL_NONE)
        index = history->spaces.at[index].parent;
    const struct perf_space *space = &history->spaces.at[index];
    for (size_t i = 0; i < MIN(space->mappings.count, MOST_SEGMENTS); i++) {
        const struct perf_mapping *program = &space->mappings.at[i];
        if (!program->is_data)
            return !program->is_anonymous && mapping->start >= program->start && mapping->end <= program->end;
    }
    return false;
}

static pfl_error *add_mapping(struct perf_history *history, const struct perf_change *change, uint32_t epoch)
{
    struct perf_id_history *ids = change->kind == CHANGE_JIT_MAP ? &history->jit_ids : &history->space_ids;
    uint32_t space = change->kind == CHANGE_KERNEL_MAP ? PERF_KERNEL_SPACE : latest(ids, change->pid);
    if (space == PFL_NONE) {
        space = (uint32_t)history->spaces.count;
        TRY(assign_id(ids, change->pid, epoch, space));
        TRY(VEC_PUSH(&history->spaces, (struct perf_space){.parent = PFL_NONE}));
    }
    struct perf_mapping mapping = change->mapping;
    if (change->kind == CHANGE_MAP && mapping.is_anonymous && is_moved_code(history, space, &mapping))
        return NULL;
    mapping.since = epoch;
    return VEC_PUSH(&history->spaces.at[space].mappings, mapping);
}

static pfl_error *apply(struct perf_history *history, const struct perf_change *change, uint32_t epoch)
{
    if (change->kind == CHANGE_MAP || change->kind == CHANGE_KERNEL_MAP || change->kind == CHANGE_JIT_MAP)
        return add_mapping(history, change, epoch);
    bool is_fork = change->kind == CHANGE_FORK || change->kind == CHANGE_LISTED;
    uint32_t parent = is_fork ? latest(&history->thread_ids, change->parent.tid) : PFL_NONE;
    struct perf_thread *thread;
    TRY(find_thread(history, change, epoch, &thread));
    if (parent != PFL_NONE && !thread->name)
        thread->name = history->threads.at[parent].name;
    if (change->kind == CHANGE_NAME || change->kind == CHANGE_EXEC)
        thread->name = change->name;
    thread->sampled |= change->kind == CHANGE_SEEN;
    if (is_fork)
        thread->parent_pid = change->parent.pid;
    if (change->kind == CHANGE_FORK)
        thread->start = change->when.time;
    if (change->kind == CHANGE_EXIT || change->kind == CHANGE_EXEC) {
        thread->exited = change->kind == CHANGE_EXIT;
        thread->end = thread->exited ? change->when.time : 0;
    }
    if (change->kind == CHANGE_EXEC)
        return begin_space(history, change->pid, PFL_NONE, epoch);
    if (change->kind == CHANGE_FORK && change->pid != change->parent.pid)
        return begin_space(history, change->pid, latest(&history->space_ids, change->parent.pid), epoch);
    return NULL;
}

pfl_error *perf_history_replay(struct perf_history *history, const struct pfl_job *job)
{
    if (history->changes.count >= PFL_NONE)
        return pfl_no_memory();
    TRY(VEC_LONG_SORT(job, &history->changes, by_when));
    TRY(VEC_PUSH(&history->spaces, (struct perf_space){.parent = PFL_NONE}));
    TRY(VEC_RESERVE(&history->epochs, history->changes.count));
    for (uint32_t i = 0; i < history->changes.count; i++) {
        TRY(pfl_check_turn(job, i));
        history->epochs.at[history->epochs.count++] = history->changes.at[i].when;
        TRY(apply(history, &history->changes.at[i], i + 1));
    }
    free(TAKE(history->changes.at));
    for (size_t i = 0; i < history->threads.count; i++)
        if (history->threads.at[i].leader == PFL_NONE)
            history->threads.at[i].leader = latest(&history->thread_ids, history->threads.at[i].pid);
    VEC_SORT(&history->thread_ids.list, by_id_then_age);
    VEC_SORT(&history->space_ids.list, by_id_then_age);
    VEC_SORT(&history->jit_ids.list, by_id_then_age);
    for (size_t i = 0; i < history->spaces.count; i++) {
        TRY(pfl_check_turn(job, i));
        TRY(perf_space_finish(&history->spaces.at[i]));
    }
    return NULL;
}

void perf_history_free(struct perf_history *history)
{
    for (size_t i = 0; i < history->spaces.count; i++)
        perf_space_free(&history->spaces.at[i]);
    free(history->spaces.at);
    free(history->changes.at);
    free(history->epochs.at);
    free(history->threads.at);
    free(history->thread_ids.list.at);
    free(history->space_ids.list.at);
    free(history->jit_ids.list.at);
    pfl_map_free(&history->jit_ids.latest);
    pfl_map_free(&history->thread_ids.latest);
    pfl_map_free(&history->space_ids.latest);
}

uint32_t perf_search_epoch(const struct perf_history *history, struct perf_order when)
{
    return (uint32_t)FIRST_WITHOUT(i, 0, history->epochs.count, !perf_is_before(when, history->epochs.at[i]));
}

uint32_t perf_owner_of_id(const struct perf_id_history *ids, uint32_t id, uint32_t epoch)
{
    const struct perf_id_owner *list = ids->list.at;
    size_t after =
        FIRST_WITHOUT(i, 0, ids->list.count, list[i].id < id || (list[i].id == id && list[i].since <= epoch));
    return after && list[after - 1].id == id ? list[after - 1].index : PFL_NONE;
}
