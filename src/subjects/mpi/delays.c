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

/** In ns. */
#define ROUNDING_NOISE 1e-3

struct wait {
    uint32_t track, index;
    struct pfl_mpi_call call;
    int64_t length; /**< For a wait of the cause: its part since the meeting. */
};

/** What the cause ran in one call path. */
struct stint {
    uint32_t key, path;
    int64_t time;
    int64_t matched;              /**< How much of that time the waiter at hand spent there too. */
    struct pfl_delay_cost spared; /**< What such time has taken off its charge. */
};

/** What a cause did since a meeting. All who wait for it in one collective share this, so it is charged once for all.
 */
struct lateness {
    uint32_t track;
    struct pfl_period period;
    uint32_t *stint_of; /**< By key, an index of `stints` plus one; else 0. */
    struct stint *stints;
    uint32_t count;
    int64_t total; /**< Of the stints and the waits. */
    VEC(struct wait) waits;
    struct pfl_delay_cost rate; /**< The charge for each nanosecond. */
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
    uint32_t *keys;              /**< By node, the one that stands for the same code on any thread. May be NULL. */
    struct culprit *culprits;    /**< By track. */
    struct pfl_map passed_index; /**< (track, call) to an index of `passed`. */
    VEC(struct pfl_delay_cost) passed;
    VEC(uint32_t) free_passed;

    struct lateness late;
    uint32_t *matches; /**< The stints that the waiter at hand has matched. */
    uint32_t match_count;
};

// A worker's paths start at the parallel region, while those of the thread that forked lead there from `main`.
static pfl_error *find_keys(struct charging *charging)
{
    const struct pfl_tree *tree = &charging->operations->calls.tree;
    if (!charging->threads->several_in_a_process)
        return NULL;
    TRY(ALLOCATE(charging->keys, tree->nodes.count));
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct pfl_node own = tree->nodes.at[node];
        uint32_t key = pfl_tree_find(tree, PFL_ROOT_NODE, own.label);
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

/** What the visit of a period needs. It is a local copy, so that it can stay in registers. */
struct reading {
    pfl_track_paths paths;
    const uint32_t *keys;
    uint32_t *stint_of, *matches;
    struct stint *stints;
    uint32_t stint_count, match_count;
};

static ALWAYS_INLINE uint32_t key_of(const struct reading *reading, uint32_t path)
{
    uint32_t node = path < reading->paths.count ? reading->paths.at[path].parent : PFL_ROOT_NODE;
    return reading->keys ? reading->keys[node] : node;
}

static ALWAYS_INLINE void add_causes_work(void *context, uint32_t path, int64_t duration)
{
    struct reading *reading = context;
    uint32_t key = key_of(reading, path);
    if (reading->stint_of[key]) {
        reading->stints[reading->stint_of[key] - 1].time += duration;
        return;
    }
    reading->stints[reading->stint_count] =
        (struct stint){key, path < reading->paths.count ? path : PFL_NONE, duration};
    reading->stint_of[key] = ++reading->stint_count;
}

static ALWAYS_INLINE void match_waiters_work(void *context, uint32_t path, int64_t duration)
{
    struct reading *reading = context;
    uint32_t number = reading->stint_of[key_of(reading, path)];
    if (!number)
        return;
    struct stint *stint = &reading->stints[number - 1];
    if (!stint->matched)
        reading->matches[reading->match_count++] = number - 1;
    stint->matched = MIN(stint->matched + duration, stint->time);
}

static void take_work(struct charging *charging, uint32_t track, bool is_cause, struct pfl_period period)
{
    struct pfl_operations *operations = charging->operations;
    struct lateness *late = &charging->late;
    struct reading reading = {
        operations->calls.paths[track], charging->keys, late->stint_of, charging->matches, late->stints, late->count,
        charging->match_count};
    period = pfl_as_recorded(&operations->clocks, track, period);
    if (is_cause)
        pfl_timeline_visit(&operations->work, track, period, add_causes_work, &reading);
    else
        pfl_timeline_visit(&operations->work, track, period, match_waiters_work, &reading);
    late->count = reading.stint_count;
    charging->match_count = reading.match_count;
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
            TRY(VEC_PUSH(&charging->late.waits, (struct wait){track, i, call, length}));
    }
    take_work(charging, track, is_cause, period);
    return NULL;
}

static pfl_error *settle_lateness(struct charging *charging)
{
    struct lateness *late = &charging->late;
    struct culprit *culprit = &charging->culprits[late->track];
    if (late->count && !culprit->costs)
        TRY(ALLOCATE(culprit->costs, charging->operations->calls.paths[late->track].count + 1));
    for (const struct stint *stint = late->stints; stint < late->stints + late->count; stint++) {
        struct pfl_delay_cost *cost = &culprit->costs[stint->path + 1];
        for (size_t i = 0; i < COUNT_OF(cost->of); i++)
            cost->of[i] += MAX(late->rate.of[i] * (double)stint->time - stint->spared.of[i], 0);
        late->stint_of[stint->key] = 0;
    }
    late->count = 0;
    late->rate = (struct pfl_delay_cost){0};
    return NULL;
}

static pfl_error *find_lateness(struct charging *charging, uint32_t track, uint32_t begun, struct pfl_period period)
{
    struct lateness *late = &charging->late;
    if (late->track == track && late->period.from == period.from && late->period.to == period.to)
        return NULL;
    TRY(settle_lateness(charging));
    late->track = track;
    late->period = period;
    late->waits.count = 0;
    late->total = 0;
    TRY(take_period(charging, track, begun, true, period));
    for (size_t i = 0; i < late->count; i++)
        late->total += late->stints[i].time;
    for (size_t i = 0; i < late->waits.count; i++)
        late->total += late->waits.at[i].length;
    return NULL;
}

// Gives the size of all that shares the wait. Time before the cause's first event counts in that, and is nobody's.
static pfl_error *compare(struct charging *charging, const struct wait *wait, double *size)
{
    uint32_t cause = wait->call.cause, begun = calls_begun(charging, cause, wait->call.until);
    int64_t own_start = charging->threads->tracks[wait->track].lifetime.from;
    int64_t causes_start = MIN(charging->threads->tracks[cause].lifetime.from, wait->call.until);
    int64_t since = last_meeting(charging, wait, wait->track, wait->index, MIN(own_start, causes_start));
    since = last_meeting(charging, wait, cause, begun, since);
    TRY(find_lateness(charging, cause, begun, (struct pfl_period){since, wait->call.until}));
    TRY(take_period(charging, wait->track, wait->index, false, (struct pfl_period){since, wait->call.start}));
    int64_t excess = charging->late.total;
    for (size_t i = 0; i < charging->match_count; i++)
        excess -= charging->late.stints[charging->matches[i]].matched;
    *size = (double)excess + (double)pfl_period_length((struct pfl_period){MAX(since, own_start), causes_start});
    return NULL;
}

static void charge_work(struct charging *charging, const struct wait *wait, const struct pfl_delay_cost *cost,
                        double size)
{
    struct culprit *culprit = &charging->culprits[wait->call.cause];
    if (pfl_delay_total(cost) > culprit->most) {
        culprit->most = pfl_delay_total(cost);
        culprit->kind = wait->call.kind;
    }
    struct pfl_delay_cost rate = {0};
    pfl_delay_add(&rate, cost, size > 0 ? 1 / size : 0);
    pfl_delay_add(&charging->late.rate, &rate, 1);
    while (charging->match_count) {
        struct stint *stint = &charging->late.stints[charging->matches[--charging->match_count]];
        pfl_delay_add(&stint->spared, &rate, (double)stint->matched);
        stint->matched = 0;
    }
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
        charge_work(charging, &wait, &cost, size);
        struct pfl_delay_cost tied = {0};
        follows = false;
        for (size_t i = 0; i < charging->late.waits.count; i++) {
            const struct wait *earlier = &charging->late.waits.at[i];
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
    TRY(ALLOCATE(charging->late.stint_of, calls->tree.nodes.count));
    TRY(ALLOCATE(charging->late.stints, calls->tree.nodes.count));
    TRY(ALLOCATE(charging->matches, calls->tree.nodes.count));
    TRY(ALLOCATE(charging->culprits, calls->track_count));
    for (uint32_t track = 0; track < calls->track_count; track++)
        charging->culprits[track].next = calls->of[track].count;
    TRY(pfl_merge_records(&(struct pfl_record_merge){calls->store, calls->of, calls->track_count,
                                                     charging->operations->study->job, charging, visit,
                                                     .backwards = true}));
    TRY(settle_lateness(charging));
    for (uint32_t track = 0; track < calls->track_count; track++) {
        const struct culprit *culprit = &charging->culprits[track];
        for (size_t i = 0; culprit->costs && i <= calls->paths[track].count; i++)
            if (pfl_delay_total(&culprit->costs[i]) > ROUNDING_NOISE)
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
    void *const arrays[] = {charging.keys,    charging.culprits,      charging.passed.at,   charging.free_passed.at,
                            charging.matches, charging.late.stint_of, charging.late.stints, charging.late.waits.at};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    pfl_map_free(&charging.passed_index);
    TRY(error);
    return pfl_study_wants(operations->study, TABLE_delays)
               ? list_delays(operations->study, &operations->calls.tree, out, waits->total)
               : NULL;
}
