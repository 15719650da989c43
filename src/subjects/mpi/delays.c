// The waits are gone through from last to first. Since waiter and cause last met, the cause spent more time than the
// waiter in some call paths, and it may have waited itself. A wait, with all that later ones passed to it, is shared
// among those by their size. The call paths keep their part, and the cause's waits pass theirs on when their turn
// comes.
//
// The waits are taken in rounds. The comparisons of several rounds are made in parallel, and charged in order.
#include "subjects/mpi/delays.h"

#include <math.h>

#include "base/long_work.h"
#include "subjects/mpi/lateness.h"
#include "subjects/mpi/matching/merge.h"
#include "subjects/mpi/tables.h"

/** How far a tie of times is followed. */
enum { MOST_TIED_WAITS = 1024 };
enum { CALLS_PER_ROUND = 2048, SLOTS_PER_THREAD = 4, MOST_ROUNDS = 16 };

/** In ns. */
#define ROUNDING_NOISE 1e-3

struct culprit {
    struct pfl_delay_cost *costs; /**< By path plus one. NULL until it has any. */
    uint32_t next;                /**< Its waits before this call have not had their turn. */
    double most;                  /**< The costliest wait for it, and its kind. */
    enum pfl_wait_kind kind;
};

struct round {
    VEC(struct pfl_wait) waits;
    struct pfl_comparer comparer;
};

/** A lateness is charged once for all who wait for it in a row. */
struct account {
    struct pfl_lateness late;
    const struct pfl_stint *stints; /**< The comparer's, or else those in `kept`. */
    VEC(struct pfl_stint) kept;
    VEC(struct pfl_delay_cost) spared; /**< By stint, what the waiters' own time there has taken off its charge. */
    struct pfl_delay_cost rate;        /**< The charge for each nanosecond. */
};

struct charging {
    struct pfl_operations *operations;
    const struct pfl_wait_sums *waits;
    struct pfl_code_keys keys;
    struct round *rounds; /**< By slot. */
    unsigned slots;

    struct pfl_record_merge merge;
    uint32_t *listed; /**< By track, the last call that the merge has listed. */

    struct culprit *culprits;    /**< By track. */
    struct pfl_map passed_index; /**< (track, call) to an index of `passed`. */
    VEC(struct pfl_delay_cost) passed;
    VEC(uint32_t) free_passed;
    struct account account;
    struct pfl_comparer tied;
};

typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
_Static_assert((PFL_NAMED_GROUPS + 1) % 2 == 0, "costs are added in pairs");

static ALWAYS_INLINE void add_product(struct pfl_delay_cost *cost, const struct pfl_delay_cost *rate, double time)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < COUNT_OF(cost->of); i += 2)
        *(pair *)&cost->of[i] += *(const pair *)&rate->of[i] * time;
}

// Adds `rate * time - spared` where that is above 0. With vectors, this takes no branch.
static inline void add_charge(struct pfl_delay_cost *cost, const struct pfl_delay_cost *rate, double time,
                              const struct pfl_delay_cost *spared)
{
    typedef int64_t bits __attribute__((vector_size(16)));
#pragma GCC unroll 2
    for (size_t i = 0; i < COUNT_OF(cost->of); i += 2) {
        pair charge = *(const pair *)&rate->of[i] * time - *(const pair *)&spared->of[i];
        *(pair *)&cost->of[i] += (pair)((bits)charge & (bits)(charge > 0));
    }
}

static pfl_error *settle(struct charging *charging)
{
    struct account *account = &charging->account;
    if (account->late.stints.count) {
        struct culprit *culprit = &charging->culprits[account->late.track];
        if (!culprit->costs)
            TRY(ALLOCATE(culprit->costs, charging->operations->calls.paths[account->late.track].count + 1));
        const struct pfl_delay_cost rate = account->rate;
        struct pfl_delay_cost *costs = culprit->costs, *spared = account->spared.at;
        for (const struct pfl_stint *stint = account->stints, *end = stint + account->late.stints.count; stint < end;
             stint++, spared++) {
            add_charge(&costs[stint->number], &rate, (double)stint->time, spared);
            *spared = (struct pfl_delay_cost){0};
        }
    }
    account->rate = (struct pfl_delay_cost){0};
    return NULL;
}

static pfl_error *open_account(struct charging *charging, const struct pfl_comparer *comparer,
                               const struct pfl_lateness *late)
{
    struct account *account = &charging->account;
    if (pfl_same_lateness(&account->late, late))
        return NULL;
    TRY(settle(charging));
    account->late = *late;
    account->stints = comparer->stints.at + late->stints.first;
    return VEC_EXTEND(&account->spared, late->stints.count, 0);
}

// An account may stay open longer than a comparer keeps its stints.
static pfl_error *keep_stints(struct account *account)
{
    size_t count = account->late.stints.count;
    if (!count || account->stints == account->kept.at)
        return NULL;
    TRY(VEC_RESERVE(&account->kept, count));
    account->stints = memcpy(account->kept.at, account->stints, count * sizeof *account->stints);
    return NULL;
}

static pfl_error *charge_work(struct charging *charging, const struct pfl_comparer *comparer,
                              const struct pfl_comparison *comparison, enum pfl_wait_kind kind,
                              const struct pfl_delay_cost *cost)
{
    TRY(open_account(charging, comparer, &comparison->late));
    struct culprit *culprit = &charging->culprits[comparison->late.track];
    if (pfl_delay_total(cost) > culprit->most) {
        culprit->most = pfl_delay_total(cost);
        culprit->kind = kind;
    }
    struct pfl_delay_cost rate = {0};
    pfl_delay_add(&rate, cost, comparison->size > 0 ? 1 / comparison->size : 0);
    pfl_delay_add(&charging->account.rate, &rate, 1);
    const struct pfl_stint_match *matches = comparer->matches.at + comparison->matches.first;
    struct pfl_delay_cost *spared = charging->account.spared.at;
    for (const struct pfl_stint_match *end = matches + comparison->matches.count; matches < end; matches++)
        add_product(&spared[matches->stint], &rate, (double)matches->time);
    return NULL;
}

static pfl_error *pass_on(struct charging *charging, uint32_t track, uint32_t call, const struct pfl_delay_cost *cost,
                          double part)
{
    size_t index = pfl_map_get(&charging->passed_index, track, call);
    if (index == PFL_NONE) {
        index = charging->free_passed.count ? charging->free_passed.at[--charging->free_passed.count]
                                            : charging->passed.count;
        TRY(VEC_EXTEND(&charging->passed, index + 1, 0));
        TRY(pfl_map_put(&charging->passed_index, track, call, index));
        charging->passed.at[index] = (struct pfl_delay_cost){0};
    }
    pfl_delay_add(&charging->passed.at[index], cost, part);
    return NULL;
}

// With coarse or skewed clocks, a wait of the cause may seem to end later, and have had its turn. It is followed at
// once.
static pfl_error *charge(struct charging *charging, const struct pfl_comparer *comparer,
                         const struct pfl_comparison *comparison, enum pfl_wait_kind kind, struct pfl_delay_cost cost)
{
    for (unsigned links = 1;; links++) {
        TRY(charge_work(charging, comparer, comparison, kind, &cost));
        struct pfl_wait wait = {comparison->late.track, PFL_NONE};
        struct pfl_delay_cost tied = {0};
        for (size_t i = 0; i < comparison->late.waits.count; i++) {
            struct pfl_earlier_wait earlier = comparer->waits.at[comparison->late.waits.first + i];
            double part = (double)earlier.length / comparison->size;
            if (earlier.index < charging->culprits[wait.track].next) {
                TRY(pass_on(charging, wait.track, earlier.index, &cost, part));
            } else if (wait.index == PFL_NONE) {
                pfl_delay_add(&tied, &cost, part);
                wait.index = earlier.index;
            }
        }
        if (wait.index == PFL_NONE || links == MOST_TIED_WAITS)
            return NULL;
        wait.call = *pfl_call_at(&charging->operations->calls, wait.track, wait.index);
        wait.causes_call = charging->culprits[wait.call.cause].next;
        TRY(keep_stints(&charging->account));
        TRY(pfl_compare_waits(&charging->tied, &wait, 1));
        comparer = &charging->tied;
        comparison = comparer->comparisons.at;
        kind = wait.call.kind;
        cost = tied;
    }
}

static unsigned group_of(const struct charging *charging, const struct pfl_wait *wait)
{
    uint32_t node = pfl_call_node(&charging->operations->calls, wait->track, &wait->call);
    for (unsigned i = 0; i < MIN(charging->waits->groups.count, PFL_NAMED_GROUPS); i++)
        if (charging->waits->groups.at[i].kind == wait->call.kind && charging->waits->groups.at[i].node == node)
            return i;
    return PFL_NAMED_GROUPS;
}

// A wait outside the user's filter costs nothing itself, but passes on what it gets.
static pfl_error *take_turn(struct charging *charging, const struct pfl_wait *wait, const struct pfl_comparer *comparer,
                            const struct pfl_comparison *comparison)
{
    const struct pfl_study *study = charging->operations->study;
    charging->culprits[wait->track].next = wait->index;
    struct pfl_delay_cost cost = {0};
    uint32_t passed = pfl_map_get(&charging->passed_index, wait->track, wait->index);
    if (passed != PFL_NONE) {
        cost = charging->passed.at[passed];
        pfl_map_remove(&charging->passed_index, wait->track, wait->index);
        TRY(VEC_PUSH(&charging->free_passed, passed));
    }
    if (pfl_filter_keeps_track(study->filter, wait->track))
        cost.of[group_of(charging, wait)] += (double)pfl_wait_within(&wait->call, pfl_window(study));
    return pfl_delay_total(&cost) > 0 ? charge(charging, comparer, comparison, wait->call.kind, cost) : NULL;
}

static pfl_error *list_round(void *context, size_t index, unsigned slot, bool *end)
{
    struct charging *charging = context;
    struct round *round = &charging->rounds[slot];
    struct pfl_record_place places[CALLS_PER_ROUND];
    size_t count;
    TRY(pfl_merge_next(&charging->merge, places, COUNT_OF(places), &count));
    *end = !count;
    round->waits.count = 0;
    const struct pfl_calls *calls = &charging->operations->calls;
    uint32_t *listed = charging->listed;
    for (const struct pfl_record_place *place = places; place < places + count; place++) {
        const struct pfl_mpi_call *call = pfl_call_at(calls, place->array, place->index);
        listed[place->array] = place->index;
        if (pfl_call_waits(call))
            TRY(VEC_PUSH(&round->waits, (struct pfl_wait){place->array, place->index, listed[call->cause], *call}));
    }
    return NULL;
}

static pfl_error *compare_round(void *context, size_t index, unsigned slot)
{
    struct round *round = &((struct charging *)context)->rounds[slot];
    struct pfl_comparer own = round->comparer; // In place, it would share a cache line with another thread's.
    pfl_error *error = pfl_compare_waits(&own, round->waits.at, round->waits.count);
    round->comparer = own;
    return error;
}

// Comparisons that did not fit in memory with the first are made here.
static pfl_error *charge_round(void *context, size_t index, unsigned slot)
{
    struct charging *charging = context;
    struct round *round = &charging->rounds[slot];
    struct pfl_comparer *comparer = &round->comparer;
    for (size_t done = 0; done < round->waits.count; done += comparer->comparisons.count) {
        TRY(done ? pfl_compare_waits(comparer, round->waits.at + done, round->waits.count - done) : NULL);
        for (size_t i = 0; i < comparer->comparisons.count; i++)
            TRY(take_turn(charging, &round->waits.at[done + i], comparer, &comparer->comparisons.at[i]));
        TRY(keep_stints(&charging->account));
    }
    return NULL;
}

static pfl_error *charge_all(struct charging *charging, const struct pfl_threads *threads, pfl_delay_list *out)
{
    struct pfl_calls *calls = &charging->operations->calls;
    TRY(pfl_find_code_keys(calls, threads, &charging->keys));
    TRY(ALLOCATE(charging->culprits, calls->track_count));
    TRY(ALLOCATE(charging->listed, calls->track_count));
    for (uint32_t track = 0; track < calls->track_count; track++)
        charging->culprits[track].next = charging->listed[track] = calls->of[track].count;
    charging->merge =
        (struct pfl_record_merge){calls->store, calls->of, calls->track_count, sizeof(struct pfl_mpi_call), true};
    charging->account.late.track = PFL_NONE;
    charging->tied = (struct pfl_comparer){charging->operations, threads, charging->keys};
    unsigned workers = pfl_pool_threads(calls->store->job->caller->pool);
    charging->slots = workers == 1 ? 1 : MIN(workers * SLOTS_PER_THREAD, MOST_ROUNDS);
    TRY(ALLOCATE(charging->rounds, charging->slots));
    for (unsigned slot = 0; slot < charging->slots; slot++)
        charging->rounds[slot].comparer = charging->tied;
    TRY(pfl_record_store_run(calls->store,
                             &(struct pfl_pipeline){charging, SIZE_MAX, charging->slots, list_round, compare_round,
                                                    charge_round, .commits_on_caller = true}));
    TRY(settle(charging));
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
pfl_error *pfl_list_delays(const struct pfl_study *study, const struct pfl_tree *tree, const pfl_delay_list *delays,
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
        TRY(delays_add(study->out->of[TABLE_delays], row));
    }
    return NULL;
}

pfl_error *pfl_find_delays(struct pfl_operations *operations, const struct pfl_threads *threads,
                           const struct pfl_wait_sums *waits, pfl_delay_list *out)
{
    if (!waits->total)
        return NULL;
    struct charging charging = {operations, waits};
    pfl_error *error = charge_all(&charging, threads, out);
    for (uint32_t track = 0; charging.culprits && track < operations->track_count; track++)
        free(charging.culprits[track].costs);
    for (unsigned slot = 0; charging.rounds && slot < charging.slots; slot++) {
        free(charging.rounds[slot].waits.at);
        pfl_comparer_free(&charging.rounds[slot].comparer);
    }
    pfl_comparer_free(&charging.tied);
    void *const arrays[] = {charging.keys.of,   charging.keys.firsts,     charging.culprits,
                            charging.passed.at, charging.free_passed.at,  charging.rounds,
                            charging.listed,    charging.account.kept.at, charging.account.spared.at};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    pfl_map_free(&charging.passed_index);
    pfl_merge_free(&charging.merge);
    return error;
}
