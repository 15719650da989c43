// The waits are gone through from last to first. Since waiter and cause last met, the cause spent more time than the
// waiter in some call paths, and it may have waited itself. A wait, with all that later ones passed to it, is shared
// among those by their size. The call paths keep their part, and the cause's waits pass theirs on when their turn
// comes.
#include "subjects/mpi/delays.h"

#include <math.h>

#include "base/long_work.h"
#include "subjects/mpi/tables.h"

/** How many calls of each track are looked through for the last meeting, and how far a tie of times is followed. */
enum { MOST_CALLS_BACK = 256, MOST_TIED_WAITS = 1024 };

struct wait {
    uint32_t track, index;
    struct pfl_mpi_call call;
    int64_t length; /**< For a wait of the cause: its part since the meeting. */
};

/** By how much the cause ran longer in one call path. */
struct excess {
    int64_t time;
    uint32_t path; /**< The cause's own number for it plus two: 1 is outside all regions, and 0 if it has not run it. */
};

struct culprit {
    struct pfl_delay_cost *costs; /**< By path plus one. NULL until it has any. */
    uint32_t next;                /**< Its calls before this one have not had their turn. */
    double most;                  /**< The costliest wait for it, and its kind. */
    enum pfl_wait_kind kind;
};

struct charging {
    struct pfl_operations *operations;
    const struct pfl_threads *threads;
    const struct pfl_wait_sums *waits;
    uint32_t *keys;              /**< By node, the one that stands for the same code on any thread. */
    struct culprit *culprits;    /**< By track. */
    struct pfl_map passed_index; /**< (track, call) to an index of `passed`. */
    VEC(struct pfl_delay_cost) passed;
    VEC(uint32_t) free_passed;

    // For the wait at hand:
    const pfl_track_paths *paths; /**< Of the track that is being read. */
    struct excess *excesses;      /**< By key. */
    uint32_t *touched;            /**< The keys that the cause ran. */
    size_t touched_count;
    VEC(struct wait) earlier; /**< The cause's waits since the meeting. */
};

// A worker's paths start at the parallel region, while those of the thread that forked lead there from `main`.
static pfl_error *find_keys(struct charging *charging)
{
    const struct pfl_tree *tree = &charging->operations->calls.tree;
    TRY(ALLOCATE(charging->keys, tree->nodes.count));
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct pfl_node own = tree->nodes.at[node];
        uint32_t key = charging->threads->several_in_a_process ? pfl_tree_find(tree, PFL_ROOT_NODE, own.label) : node;
        key = key == PFL_NONE ? pfl_tree_find(tree, charging->keys[own.parent], own.label) : key;
        charging->keys[node] = key == PFL_NONE ? node : key;
    }
    return NULL;
}

// A broadcast brings two tracks into step only if the one that is late afterwards had to wait in it.
static bool meets(const struct charging *charging, const struct pfl_mpi_call *call, const struct wait *wait,
                  uint32_t other)
{
    const uint32_t *processes = charging->operations->processes;
    bool in_one_process = processes[wait->track] == processes[wait->call.cause];
    if (pfl_call_waits(call) && call->cause == other)
        return true;
    if (call->kind == PFL_LATE_BROADCAST && !(other == wait->track && pfl_call_waits(call)))
        return false;
    return call->company == PFL_ITS_COMMUNICATOR ? call->communicator == wait->call.communicator
                                                 : call->company == (in_one_process ? PFL_ITS_TEAM : PFL_ALL_RANKS);
}

// Goes back from the call before `index`, and returns when its track last met the other, if that was after `since`.
static int64_t last_meeting(const struct charging *charging, const struct wait *wait, uint32_t track, uint32_t index,
                            int64_t since)
{
    uint32_t other = track == wait->track ? wait->call.cause : wait->track;
    for (uint32_t i = index; i--;) {
        const struct pfl_mpi_call *call = pfl_call_at(&charging->operations->calls, track, i);
        if (call->end <= since)
            break;
        if (meets(charging, call, wait, other) && call->until < wait->call.until)
            return MAX(since, call->until);
        if (index - i == MOST_CALLS_BACK)
            return call->end;
    }
    return since;
}

// How many of a track's calls had begun before a time. The search widens from the call that has its turn next.
static uint32_t calls_begun(const struct charging *charging, uint32_t track, int64_t time)
{
    const struct pfl_calls *calls = &charging->operations->calls;
    size_t low = charging->culprits[track].next, high = low, count = calls->of[track].count;
    for (size_t step = 1; low && pfl_call_at(calls, track, (uint32_t)low - 1)->start >= time; step *= 2) {
        high = low - 1;
        low -= MIN(low, step);
    }
    for (size_t step = 1; high < count && pfl_call_at(calls, track, (uint32_t)high)->start < time; step *= 2) {
        low = high + 1;
        high = MIN(high + step, count);
    }
    return (uint32_t)FIRST_WITHOUT(i, low, high, pfl_call_at(calls, track, (uint32_t)i)->start < time);
}

static inline uint32_t key_of(const struct charging *charging, uint32_t path)
{
    return path < charging->paths->count ? charging->keys[charging->paths->at[path].parent] : PFL_ROOT_NODE;
}

static inline void add_causes_work(void *context, uint32_t path, int64_t duration)
{
    struct charging *charging = context;
    uint32_t key = key_of(charging, path);
    struct excess *excess = &charging->excesses[key];
    if (!excess->path) {
        charging->touched[charging->touched_count++] = key;
        *excess = (struct excess){0, path < charging->paths->count ? path + 2 : 1};
    }
    excess->time += duration;
}

static inline void subtract_waiters_work(void *context, uint32_t path, int64_t duration)
{
    struct charging *charging = context;
    struct excess *excess = &charging->excesses[key_of(charging, path)];
    excess->time -= excess->path ? duration : 0;
}

static void take_work(struct charging *charging, uint32_t track, bool is_cause, struct pfl_period period)
{
    struct pfl_operations *operations = charging->operations;
    charging->paths = &operations->calls.paths[track];
    period = pfl_as_recorded(&operations->clocks, track, period);
    if (is_cause)
        pfl_timeline_visit(&operations->work, track, period, add_causes_work, charging);
    else
        pfl_timeline_visit(&operations->work, track, period, subtract_waiters_work, charging);
}

// Takes what a track did in a period, around the waits of its calls before `index`. Those of the cause are listed.
static pfl_error *take_period(struct charging *charging, uint32_t track, uint32_t index, bool is_cause,
                              struct pfl_period period)
{
    for (uint32_t i = index; i--;) {
        struct pfl_mpi_call call = *pfl_call_at(&charging->operations->calls, track, i);
        if (call.end <= period.from)
            break;
        if (!pfl_wait_within(&call, period))
            continue;
        take_work(charging, track, is_cause, (struct pfl_period){call.until, period.to});
        int64_t length = pfl_wait_within(&call, period);
        period.to = MAX(call.start, period.from);
        if (is_cause)
            TRY(VEC_PUSH(&charging->earlier, (struct wait){track, i, call, length}));
    }
    take_work(charging, track, is_cause, period);
    return NULL;
}

// Fills the excesses and the earlier waits, and gives their sum. Time before the cause's first event counts in that
// too.
static pfl_error *compare(struct charging *charging, const struct wait *wait, double *size)
{
    uint32_t cause = wait->call.cause, begun = calls_begun(charging, cause, wait->call.until);
    int64_t own_start = charging->threads->tracks[wait->track].lifetime.from;
    int64_t causes_start = MIN(charging->threads->tracks[cause].lifetime.from, wait->call.until);
    int64_t since = last_meeting(charging, wait, wait->track, wait->index, MIN(own_start, causes_start));
    since = last_meeting(charging, wait, cause, begun, since);
    charging->earlier.count = 0;
    TRY(take_period(charging, cause, begun, true, (struct pfl_period){since, wait->call.until}));
    TRY(take_period(charging, wait->track, wait->index, false, (struct pfl_period){since, wait->call.start}));
    *size = (double)pfl_period_length((struct pfl_period){MAX(since, own_start), causes_start});
    for (size_t i = 0; i < charging->touched_count; i++)
        *size += (double)MAX(charging->excesses[charging->touched[i]].time, 0);
    for (size_t i = 0; i < charging->earlier.count; i++)
        *size += (double)charging->earlier.at[i].length;
    return NULL;
}

static pfl_error *charge_work(struct charging *charging, const struct wait *wait, const struct pfl_delay_cost *cost,
                              double size)
{
    struct culprit *culprit = &charging->culprits[wait->call.cause];
    if (!culprit->costs)
        TRY(ALLOCATE(culprit->costs, charging->operations->calls.paths[wait->call.cause].count + 1));
    if (pfl_delay_total(cost) > culprit->most) {
        culprit->most = pfl_delay_total(cost);
        culprit->kind = wait->call.kind;
    }
    double per_nanosecond = size > 0 ? 1 / size : 0;
    while (charging->touched_count) {
        struct excess *excess = &charging->excesses[charging->touched[--charging->touched_count]];
        if (excess->time > 0)
            pfl_delay_add(&culprit->costs[excess->path - 1], cost, (double)excess->time * per_nanosecond);
        excess->path = 0;
    }
    return NULL;
}

static pfl_error *pass_on(struct charging *charging, const struct wait *to, const struct pfl_delay_cost *cost,
                          double part)
{
    size_t index = pfl_map_get(&charging->passed_index, to->track, to->index);
    if (index == PFL_NONE) {
        index = charging->free_passed.count ? charging->free_passed.at[--charging->free_passed.count]
                                            : charging->passed.count;
        TRY(VEC_EXTEND(&charging->passed, index + 1, 0));
        TRY(pfl_map_put(&charging->passed_index, to->track, to->index, index));
        charging->passed.at[index] = (struct pfl_delay_cost){0};
    }
    pfl_delay_add(&charging->passed.at[index], cost, part);
    return NULL;
}

// With coarse or skewed clocks, a wait of the cause may seem to end later, and have had its turn. It is followed at
// once.
static pfl_error *charge(struct charging *charging, struct wait wait, struct pfl_delay_cost cost)
{
    bool follows = true;
    for (unsigned links = 0; follows && links < MOST_TIED_WAITS; links++) {
        double size;
        TRY(compare(charging, &wait, &size));
        TRY(charge_work(charging, &wait, &cost, size));
        struct pfl_delay_cost tied = {0};
        follows = false;
        for (size_t i = 0; i < charging->earlier.count; i++) {
            const struct wait *earlier = &charging->earlier.at[i];
            if (earlier->index < charging->culprits[earlier->track].next) {
                TRY(pass_on(charging, earlier, &cost, (double)earlier->length / size));
            } else if (!follows) {
                pfl_delay_add(&tied, &cost, (double)earlier->length / size);
                wait = *earlier;
                follows = true;
            }
        }
        cost = tied;
    }
    return NULL;
}

static unsigned group_of(const struct charging *charging, const struct wait *wait)
{
    uint32_t node = pfl_call_node(&charging->operations->calls, wait->track, &wait->call);
    for (unsigned i = 0; i < MIN(charging->waits->groups.count, PFL_NAMED_GROUPS); i++)
        if (charging->waits->groups.at[i].kind == wait->call.kind && charging->waits->groups.at[i].node == node)
            return i;
    return PFL_NAMED_GROUPS;
}

// A wait outside the user's filter costs nothing itself, but passes on what it gets.
static pfl_error *visit(void *context, uint32_t track, uint32_t index)
{
    struct charging *charging = context;
    const struct pfl_study *study = charging->operations->study;
    struct wait wait = {track, index, *pfl_call_at(&charging->operations->calls, track, index)};
    charging->culprits[track].next = index;
    if (!pfl_call_waits(&wait.call))
        return NULL;
    struct pfl_delay_cost cost = {0};
    uint32_t passed = pfl_map_get(&charging->passed_index, track, index);
    if (passed != PFL_NONE) {
        cost = charging->passed.at[passed];
        pfl_map_remove(&charging->passed_index, track, index);
        TRY(VEC_PUSH(&charging->free_passed, passed));
    }
    if (pfl_filter_keeps_track(study->filter, track))
        cost.of[group_of(charging, &wait)] += (double)pfl_wait_within(&wait.call, pfl_window(study));
    return pfl_delay_total(&cost) > 0 ? charge(charging, wait, cost) : NULL;
}

static pfl_error *charge_all(struct charging *charging, pfl_delay_list *out)
{
    struct pfl_calls *calls = &charging->operations->calls;
    TRY(find_keys(charging));
    TRY(ALLOCATE(charging->excesses, calls->tree.nodes.count));
    TRY(ALLOCATE(charging->touched, calls->tree.nodes.count));
    TRY(ALLOCATE(charging->culprits, calls->track_count));
    for (uint32_t track = 0; track < calls->track_count; track++)
        charging->culprits[track].next = calls->of[track].count;
    TRY(pfl_merge_records(&(struct pfl_record_merge){calls->store, calls->of, calls->track_count,
                                                     charging->operations->study->job, charging, visit,
                                                     .backwards = true}));
    for (uint32_t track = 0; track < calls->track_count; track++) {
        const struct culprit *culprit = &charging->culprits[track];
        for (size_t i = 0; culprit->costs && i <= calls->paths[track].count; i++)
            if (pfl_delay_total(&culprit->costs[i]) > 0)
                TRY(VEC_PUSH(out, (struct pfl_delay){track, i ? calls->paths[track].at[i - 1].parent : PFL_ROOT_NODE,
                                                     culprit->costs[i], culprit->kind}));
    }
    return NULL;
}

struct row {
    int64_t duration;
    uint32_t track, node;
};

static int costliest_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = ORDER(b->duration, a->duration);
    order = order ? order : ORDER(a->track, b->track);
    return order ? order : ORDER(a->node, b->node);
}

// The running sum is rounded, so that the rows add up to the nanosecond.
static pfl_error *list_delays(const struct pfl_study *study, const struct pfl_tree *tree, const pfl_delay_list *delays,
                              int64_t waiting)
{
    SCOPED_VEC VEC(struct row) rows = {0};
    long double sum = 0;
    int64_t listed = 0;
    for (size_t i = 0; i < delays->count; i++) {
        sum += pfl_delay_total(&delays->at[i].cost);
        int64_t next = sum < waiting ? llroundl(sum) : waiting;
        if (next > listed)
            TRY(VEC_PUSH(&rows, (struct row){next - listed, delays->at[i].track, delays->at[i].node}));
        listed = next;
    }
    if (waiting > listed)
        TRY(VEC_PUSH(&rows, (struct row){waiting - listed, PFL_NONE, PFL_ROOT_NODE}));
    TRY(VEC_LONG_SORT(study->job, &rows, costliest_first));
    SCOPED_BUFFER(path);
    for (size_t i = 0; i < pfl_rows_to_list(study, rows.count); i++) {
        struct delays_row row = {rows.at[i].track, pfl_rank_of(study, rows.at[i].track),
                                 .duration = rows.at[i].duration};
        path.size = 0;
        TRY(pfl_put_call_path(&path, study, tree, rows.at[i].node));
        row.call_path = rows.at[i].node ? pfl_buffer_str(&path) : (struct pfl_str){0};
        TRY(pfl_region_text(study, tree->nodes.at[rows.at[i].node].label, &row.name));
        TRY(delays_add(&study->out->of[TABLE_delays], row));
    }
    return NULL;
}

pfl_error *pfl_find_delays(struct pfl_operations *operations, const struct pfl_threads *threads,
                           const struct pfl_wait_sums *waits, pfl_delay_list *out)
{
    if (!waits->total)
        return NULL;
    struct charging charging = {operations, threads, waits};
    pfl_error *error = charge_all(&charging, out);
    for (uint32_t track = 0; charging.culprits && track < operations->track_count; track++)
        free(charging.culprits[track].costs);
    void *const arrays[] = {charging.keys,     charging.culprits, charging.passed.at, charging.free_passed.at,
                            charging.excesses, charging.touched,  charging.earlier.at};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    pfl_map_free(&charging.passed_index);
    TRY(error);
    return pfl_study_wants(operations->study, TABLE_delays)
               ? list_delays(operations->study, &operations->calls.tree, out, waits->total)
               : NULL;
}
