#include "subjects/mpi/lateness.h"

/** How many calls of each track are looked through for the last meeting. */
enum { MOST_CALLS_BACK = 256 };
/** How many stints, matches and waits a comparer holds before it stops, and how many pieces it sifts at a time. */
enum { MOST_ENTRIES = 1 << 17, SIFTED = 128 };

// A worker's paths start at the parallel region, while those of the thread that forked lead there from `main`.
static void join_threads_code(const struct pfl_tree *tree, uint32_t *keys)
{
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct pfl_node own = tree->nodes.at[node];
        uint32_t key = pfl_tree_find(tree, PFL_ROOT_NODE, own.label);
        key = key == PFL_NONE ? pfl_tree_find(tree, keys[own.parent], own.label) : key;
        keys[node] = key == PFL_NONE ? node : key;
    }
}

pfl_error *pfl_find_code_keys(const struct pfl_calls *calls, const struct pfl_threads *threads,
                              struct pfl_code_keys *out)
{
    SCOPED_FREE uint32_t *by_node = NULL;
    if (threads->several_in_a_process) {
        TRY(ALLOCATE(by_node, calls->tree.nodes.count));
        join_threads_code(&calls->tree, by_node);
    }
    TRY(ALLOCATE(out->firsts, (size_t)calls->track_count + 1));
    for (uint32_t track = 0; track < calls->track_count; track++)
        out->firsts[track + 1] = out->firsts[track] + calls->paths[track].count + 1;
    TRY(ALLOCATE(out->of, out->firsts[calls->track_count]));
    for (uint32_t track = 0; track < calls->track_count; track++) {
        const pfl_track_paths *paths = &calls->paths[track];
        for (size_t i = 0; i < paths->count; i++)
            out->of[out->firsts[track] + i + 1] = by_node ? by_node[paths->at[i].parent] : paths->at[i].parent;
    }
    return NULL;
}

void pfl_comparer_free(struct pfl_comparer *comparer)
{
    void *const arrays[] = {comparer->comparisons.at, comparer->stints.at, comparer->matches.at, comparer->waits.at,
                            comparer->near,           comparer->stint_of,  comparer->matched};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

// A broadcast brings two tracks into step only if the one that is late afterwards had to wait in it.
static bool meets(const struct pfl_comparer *comparer, const struct pfl_mpi_call *call, const struct pfl_wait *wait,
                  uint32_t other)
{
    const uint32_t *processes = comparer->operations->processes;
    bool in_one_process = processes[wait->track] == processes[wait->call.cause];
    if (pfl_call_waits(call) && call->cause == other)
        return true;
    if (call->kind == PFL_LATE_BROADCAST && !(other == wait->track && pfl_call_waits(call)))
        return false;
    return call->company == PFL_ITS_COMMUNICATOR ? call->communicator == wait->call.communicator
                                                 : call->company == (in_one_process ? PFL_ITS_TEAM : PFL_ALL_RANKS);
}

// Goes back from the call before `index`, and returns when its track last met the other, if that was after `since`.
static int64_t last_meeting(const struct pfl_comparer *comparer, const struct pfl_wait *wait, uint32_t track,
                            uint32_t index, int64_t since)
{
    uint32_t other = track == wait->track ? wait->call.cause : wait->track;
    for (uint32_t i = index; i--;) {
        const struct pfl_mpi_call *call = pfl_call_at(&comparer->operations->calls, track, i);
        if (call->end <= since)
            break;
        if (meets(comparer, call, wait, other) && call->until < wait->call.until)
            return MAX(since, call->until);
        if (index - i == MOST_CALLS_BACK)
            return call->end;
    }
    return since;
}

// How many of a track's calls had begun before a time. The search widens from a call near that.
static uint32_t calls_begun(const struct pfl_comparer *comparer, uint32_t track, uint32_t near, int64_t time)
{
    const struct pfl_calls *calls = &comparer->operations->calls;
    size_t low = near, high = low, count = calls->of[track].count;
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
    const uint32_t *keys;
    uint32_t *stint_of;
    uint32_t numbered;
    size_t count;
    struct pfl_stint *stints; /**< For the cause. */
    int64_t total;            /**< Likewise. */
    struct hits *hits;        /**< For the waiter. */
    struct pfl_comparer *comparer;
};

/** The waiter's pieces that have a stint, with the stint's number. */
struct hits {
    uint32_t stints[SIFTED + PFL_WORK_WORDS];
    int64_t times[SIFTED + PFL_WORK_WORDS];
};

static ALWAYS_INLINE void add_causes_work(void *context, uint32_t number, int64_t duration)
{
    struct reading *reading = context;
    uint32_t key = reading->keys[number];
    reading->total += duration;
    if (unlikely(reading->stint_of[key] >= reading->numbered)) {
        reading->stints[reading->stint_of[key] - reading->numbered].time += duration;
        return;
    }
    reading->stints[reading->count] = (struct pfl_stint){duration, number};
    reading->stint_of[key] = reading->numbered + (uint32_t)reading->count++;
}

static void add_hits(struct pfl_comparer *comparer, const struct hits *hits, size_t count)
{
    struct pfl_stint_match *match = comparer->matches.at + comparer->matches.count;
    int64_t *matched = comparer->matched;
    const uint32_t numbered = comparer->numbered;
    for (size_t i = 0; i < count; i++) {
        uint32_t stint = hits->stints[i] - numbered;
        int64_t before = matched[stint];
        match->stint = stint;
        match += !before;
        matched[stint] = before + hits->times[i];
    }
    comparer->matches.count = (size_t)(match - comparer->matches.at);
}

// Whether the cause ran the same code cannot be predicted, so the pieces are sifted without a branch.
static ALWAYS_INLINE void sift_waiters_work(void *context, uint32_t number, int64_t duration)
{
    struct reading *reading = context;
    uint32_t stint = reading->stint_of[reading->keys[number]];
    reading->hits->stints[reading->count] = stint;
    reading->hits->times[reading->count] = duration;
    reading->count += stint >= reading->numbered;
}

static ALWAYS_INLINE void make_room_for_hits(void *context)
{
    struct reading *reading = context;
    if (unlikely(reading->count >= SIFTED)) {
        add_hits(reading->comparer, reading->hits, reading->count);
        reading->count = 0;
    }
}

static void take_causes_work(struct pfl_comparer *comparer, uint32_t track, struct pfl_period period)
{
    const struct pfl_operations *operations = comparer->operations;
    struct reading reading = {comparer->keys.of + comparer->keys.firsts[track], comparer->stint_of, comparer->numbered,
                              comparer->late.stints.count, comparer->stints.at + comparer->late.stints.first};
    pfl_timeline_visit((struct pfl_work_reader){&operations->work, comparer->near}, track,
                       pfl_as_recorded(&operations->clocks, track, period),
                       (struct pfl_work_visitor){add_causes_work, NULL, &reading});
    comparer->late.stints.count = (uint32_t)reading.count;
    comparer->late.total += reading.total;
}

static void take_waiters_work(struct pfl_comparer *comparer, uint32_t track, struct pfl_period period)
{
    const struct pfl_operations *operations = comparer->operations;
    struct hits hits;
    struct reading reading = {comparer->keys.of + comparer->keys.firsts[track], comparer->stint_of, comparer->numbered,
                              .hits = &hits, .comparer = comparer};
    pfl_timeline_visit((struct pfl_work_reader){&operations->work, comparer->near}, track,
                       pfl_as_recorded(&operations->clocks, track, period),
                       (struct pfl_work_visitor){sift_waiters_work, make_room_for_hits, &reading});
    add_hits(comparer, &hits, reading.count);
}

// Takes what a track did in a period, around the waits of its calls before `index`. Those of the cause are listed.
static ALWAYS_INLINE pfl_error *take_period(struct pfl_comparer *comparer, uint32_t track, uint32_t index,
                                            bool is_cause, struct pfl_period period)
{
    __auto_type take_work = is_cause ? take_causes_work : take_waiters_work;
    for (uint32_t i = index; i--;) {
        const struct pfl_mpi_call *call = pfl_call_at(&comparer->operations->calls, track, i);
        if (call->end <= period.from)
            break;
        int64_t length = pfl_wait_within(call, period);
        if (!length)
            continue;
        take_work(comparer, track, (struct pfl_period){call->until, period.to});
        period.to = MAX(call->start, period.from);
        if (is_cause) {
            comparer->late.total += length;
            TRY(VEC_PUSH(&comparer->waits, (struct pfl_earlier_wait){i, length}));
        }
    }
    take_work(comparer, track, period);
    return NULL;
}

// The thread that charges has read what lies in the lists. So for as much as was written, the processor is asked to
// take back what will be written soon.
static inline void claim_ahead(const void *written, size_t size)
{
    enum { DISTANCE = 2048, CACHE_LINE = 64 };
    for (const char *at = written, *end = at + size; at < end; at += CACHE_LINE) {
#ifdef __x86_64__
        __asm__("prefetchw %c1(%0)" : : "r"(at), "i"(DISTANCE)); // The built-in only reads, on a baseline CPU.
#else
        __builtin_prefetch(at + DISTANCE, 1);
#endif
    }
}

static void forget_lateness(struct pfl_comparer *comparer)
{
    size_t keys = comparer->operations->calls.tree.nodes.count;
    comparer->numbered += comparer->late.stints.count;
    if (unlikely(!comparer->numbered || comparer->numbered >= UINT32_MAX - keys)) {
        memset(comparer->stint_of, 0, keys * sizeof *comparer->stint_of);
        comparer->numbered = 1;
    }
    comparer->late = (struct pfl_lateness){.track = PFL_NONE};
}

static pfl_error *find_lateness(struct pfl_comparer *comparer, struct pfl_lateness wanted)
{
    struct pfl_lateness *late = &comparer->late;
    if (pfl_same_lateness(late, &wanted))
        return NULL;
    forget_lateness(comparer);
    *late = wanted;
    late->stints.first = (uint32_t)comparer->stints.count;
    late->waits.first = (uint32_t)comparer->waits.count;
    TRY(VEC_RESERVE(&comparer->stints,
                    comparer->stints.count + comparer->operations->calls.paths[late->track].count + 1));
    TRY(take_period(comparer, late->track, late->begun, true, late->period));
    claim_ahead(comparer->stints.at + late->stints.first, late->stints.count * sizeof(struct pfl_stint));
    comparer->stints.count += late->stints.count;
    late->waits.count = (uint32_t)comparer->waits.count - late->waits.first;
    return NULL;
}

static pfl_error *compare(struct pfl_comparer *comparer, const struct pfl_wait *wait)
{
    uint32_t cause = wait->call.cause, begun = calls_begun(comparer, cause, wait->causes_call, wait->call.until);
    int64_t own_start = comparer->threads->tracks[wait->track].lifetime.from;
    int64_t causes_start = MIN(comparer->threads->tracks[cause].lifetime.from, wait->call.until);
    int64_t since = last_meeting(comparer, wait, wait->track, wait->index, MIN(own_start, causes_start));
    since = last_meeting(comparer, wait, cause, begun, since);
    TRY(find_lateness(comparer, (struct pfl_lateness){cause, begun, {since, wait->call.until}}));

    size_t first = comparer->matches.count;
    TRY(VEC_RESERVE(&comparer->matches, first + comparer->late.stints.count + 1));
    TRY(take_period(comparer, wait->track, wait->index, false, (struct pfl_period){since, wait->call.start}));
    claim_ahead(comparer->matches.at + first, (comparer->matches.count - first) * sizeof(struct pfl_stint_match));
    int64_t excess = comparer->late.total;
    const struct pfl_stint *stints = comparer->stints.at + comparer->late.stints.first;
    int64_t *matched = comparer->matched;
    for (struct pfl_stint_match *match = comparer->matches.at + first,
                                *end = comparer->matches.at + comparer->matches.count;
         match < end; match++) {
        size_t stint = match->stint;
        int64_t time = MIN(matched[stint], stints[stint].time);
        match->time = time;
        matched[stint] = 0;
        excess -= time;
    }
    double size = (double)excess + (double)pfl_period_length((struct pfl_period){MAX(since, own_start), causes_start});
    struct pfl_index_range matches = {(uint32_t)first, (uint32_t)(comparer->matches.count - first)};
    return VEC_PUSH(&comparer->comparisons, (struct pfl_comparison){comparer->late, matches, size});
}

pfl_error *pfl_compare_waits(struct pfl_comparer *comparer, const struct pfl_wait *waits, size_t count)
{
    const struct pfl_calls *calls = &comparer->operations->calls;
    if (!comparer->near) {
        TRY(ALLOCATE(comparer->near, calls->track_count));
        TRY(ALLOCATE(comparer->stint_of, calls->tree.nodes.count));
        TRY(ALLOCATE(comparer->matched, calls->tree.nodes.count));
    }
    forget_lateness(comparer);
    comparer->comparisons.count = comparer->stints.count = comparer->matches.count = comparer->waits.count = 0;
    for (size_t i = 0;
         i < count && comparer->stints.count + comparer->matches.count + comparer->waits.count < MOST_ENTRIES; i++)
        TRY(compare(comparer, &waits[i]));
    return pfl_job_check(comparer->operations->study->job);
}
