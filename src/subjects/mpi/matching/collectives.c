// The nth collective of each member of a communicator belong together, as do the nth barriers of a team's threads.
#include "subjects/mpi/matching/collectives.h"

#include "subjects/mpi/matching/locks.h"
#include "subjects/mpi/matching/merge.h"

/** No clock is exact, so a member counts as there if it came within this part of a call's length after its end. */
enum { SLACK_PER_CALL = 32 };

struct member {
    uint32_t track;
    struct pfl_collective part;
};

/** One operation, whose members are still being gathered. Empty if it is free. */
typedef VEC(struct member) instance;

struct matching {
    struct pfl_operations *operations;
    struct pfl_anomaly *incomplete;
    struct pfl_map counts; /**< (member, scope) to how many operations it has had. */
    struct pfl_map index;  /**< (that number, scope) to an index of `instances`. */
    VEC(instance) instances;
    VEC(uint32_t) free_instances;
    struct pfl_locks locks;
};

static void offer(struct pfl_operations *operations, const struct member *waiter, enum pfl_wait_kind kind,
                  const struct member *cause, enum pfl_company company)
{
    struct pfl_mpi_call *call = pfl_call_to_write(&operations->calls, waiter->track, waiter->part.call);
    if (!pfl_offer_cause(call, waiter->part.blocking ? kind : PFL_WAIT_AT_NONBLOCKING, cause->track, cause->part.start))
        return;
    call->communicator = waiter->part.communicator;
    call->company = waiter->part.blocking ? company : PFL_ALONE;
}

// For a waiter that cannot have returned before its cause arrived, whatever the MPI library.
static pfl_error *offer_surely(struct pfl_operations *operations, const struct member *waiter, enum pfl_wait_kind kind,
                               const struct member *cause, enum pfl_company company)
{
    offer(operations, waiter, kind, cause, company);
    return pfl_note_order(&operations->clocks, cause->track, cause->part.start, waiter->track, waiter->part.end);
}

// Nobody waits for a rank that sends nothing, nor does a rank wait if it receives nothing. But where all counts of
// bytes are 0, the tracer may not have recorded them.
struct flow {
    bool any_sends, any_receives;
};

static struct flow flow_of(const instance *members, const struct member *root)
{
    struct flow flow = {0};
    for (const struct member *member = members->at; member < members->at + members->count; member++) {
        flow.any_sends |= member != root && member->part.sends;
        flow.any_receives |= member != root && member->part.receives;
    }
    return flow;
}

static enum pfl_company company_of(const struct pfl_operations *operations, const instance *members)
{
    return members->at[0].part.pattern == PFL_OMP_BARRIER ? PFL_ITS_TEAM
           : members->count == operations->process_count  ? PFL_ALL_RANKS
                                                          : PFL_ITS_COMMUNICATOR;
}

// All members need each other, and so return at about the same time. Each is compared with the same one.
static pfl_error *compare_clocks(struct pfl_operations *operations, const instance *members, struct flow flow)
{
    const struct member *first = NULL, *end = members->at + members->count;
    for (const struct member *member = members->at; member < end; member++)
        if ((member->part.sends || !flow.any_sends) && (member->part.receives || !flow.any_receives) &&
            (!first || member->track < first->track))
            first = member;
    for (const struct member *member = members->at; first && member < end; member++) {
        bool sends = member->part.sends || !flow.any_sends, receives = member->part.receives || !flow.any_receives;
        if (sends)
            TRY(pfl_note_order(&operations->clocks, member->track, member->part.start, first->track, first->part.end));
        if (receives)
            TRY(pfl_note_order(&operations->clocks, first->track, first->part.start, member->track, member->part.end));
        if (receives && first->part.blocking)
            TRY(pfl_note_exits(&operations->clocks, first->track, first->part.end, member->track, member->part.end));
    }
    return NULL;
}

static pfl_error *wait_for_all(struct pfl_operations *operations, const instance *members, enum pfl_wait_kind kind)
{
    struct flow flow = kind == PFL_WAIT_AT_NXN ? flow_of(members, NULL) : (struct flow){0};
    const struct member *last = NULL, *end = members->at + members->count;
    for (const struct member *member = members->at; member < end; member++)
        if ((member->part.sends || !flow.any_sends) && (!last || member->part.start > last->part.start))
            last = member;
    for (const struct member *member = members->at; last && member < end; member++)
        if (member->part.receives || !flow.any_receives)
            TRY(offer_surely(operations, member, kind, last, company_of(operations, members)));
    return operations->clocks.gathering ? compare_clocks(operations, members, flow) : NULL;
}

static int by_start(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->part.start != b->part.start ? ORDER(a->part.start, b->part.start) : ORDER(b->track, a->track);
}

// A member may return without having heard from all. It waited for the last that came while it was there.
static void wait_for_some(struct pfl_operations *operations, instance *members, enum pfl_wait_kind kind)
{
    struct flow flow = kind == PFL_WAIT_AT_NXN ? flow_of(members, NULL) : (struct flow){0};
    enum pfl_company company = company_of(operations, members);
    struct member *at = members->at;
    size_t senders = 0;
    for (size_t i = 0; i < members->count; i++) {
        if (at[i].part.sends || !flow.any_sends) {
            struct member sender = at[i];
            at[i] = at[senders];
            at[senders++] = sender;
        }
    }
    pfl_sort(at, senders, sizeof *at, by_start);
    for (const struct member *member = at; member < at + members->count; member++) {
        int64_t slack = (member->part.end - member->part.start) / SLACK_PER_CALL;
        size_t came = FIRST_WITHOUT(i, 0, senders, at[i].part.start - slack <= member->part.end);
        if (came && (member->part.receives || !flow.any_receives))
            offer(operations, member, kind, &at[came - 1], came == senders ? company : PFL_ALONE);
    }
}

static int by_place(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->part.place != b->part.place ? ORDER(a->part.place, b->part.place) : ORDER(a->track, b->track);
}

static pfl_error *wait_for_lower_ranks(struct pfl_operations *operations, instance *members)
{
    VEC_SORT(members, by_place);
    struct flow flow = flow_of(members, NULL);
    const struct member *last = members->at;
    for (const struct member *member = last + 1; member < members->at + members->count; member++) {
        if (member->part.place != PFL_NONE && (member->part.receives || !flow.any_receives))
            TRY(offer_surely(operations, member, PFL_EARLY_SCAN, last, PFL_ALONE));
        last = member->part.start > last->part.start ? member : last;
    }
    return NULL;
}

static const struct member *root_of(const struct pfl_operations *operations, const instance *members)
{
    for (const struct member *member = members->at; member < members->at + members->count; member++)
        if (member->part.root != PFL_NONE &&
            operations->processes[member->part.root] == operations->processes[member->track])
            return member;
    return NULL;
}

// Between two groups, the others of the root's own group name no root, and take no part.
static pfl_error *wait_with_root(struct pfl_operations *operations, const instance *members, enum pfl_pattern pattern)
{
    const struct member *root = root_of(operations, members);
    struct flow flow = flow_of(members, root);
    for (const struct member *member = members->at; root && member < members->at + members->count; member++) {
        if (member == root || member->part.root == PFL_NONE)
            continue;
        if (pattern == PFL_ONE_TO_ALL && (member->part.receives || !flow.any_receives))
            TRY(offer_surely(operations, member, PFL_LATE_BROADCAST, root, company_of(operations, members)));
        if (pattern == PFL_ALL_TO_ONE && (member->part.sends || !flow.any_sends))
            TRY(offer_surely(operations, root, PFL_EARLY_REDUCE, member, PFL_ALONE));
    }
    return NULL;
}

static pfl_error *wait_by_pattern(struct pfl_operations *operations, instance *members, enum pfl_pattern pattern)
{
    static const enum pfl_wait_kind kinds[PFL_PATTERNS] = {[PFL_BARRIER] = PFL_WAIT_AT_BARRIER,
                                                           [PFL_ALL_TO_ALL] = PFL_WAIT_AT_NXN,
                                                           [PFL_OMP_BARRIER] = PFL_WAIT_AT_OMP_BARRIER,
                                                           [PFL_INIT] = PFL_WAIT_AT_INIT,
                                                           [PFL_SOME_TO_SOME] = PFL_WAIT_AT_NXN,
                                                           [PFL_FINALIZE] = PFL_WAIT_AT_FINALIZE,
                                                           [PFL_FENCE] = PFL_WAIT_AT_FENCE,
                                                           [PFL_FILE_COLLECTIVE] = PFL_WAIT_AT_FILE};
    switch (pattern) {
    case PFL_ONE_TO_ALL:
    case PFL_ALL_TO_ONE:
        return wait_with_root(operations, members, pattern);
    case PFL_SCAN:
        return wait_for_lower_ranks(operations, members);
    case PFL_BARRIER:
    case PFL_ALL_TO_ALL:
    case PFL_OMP_BARRIER:
    case PFL_INIT:
        return wait_for_all(operations, members, kinds[pattern]);
    default:
        wait_for_some(operations, members, kinds[pattern]);
        return NULL;
    }
}

static pfl_error *find_waits(struct matching *matching, instance *members)
{
    struct pfl_operations *operations = matching->operations;
    const struct member *first = &members->at[0];
    enum pfl_pattern pattern = first->part.pattern;
    bool agree = true;
    for (size_t i = 1; i < members->count; i++)
        agree &= members->at[i].part.pattern == pattern;
    if (!agree || (first->part.members != PFL_NONE && members->count < first->part.members))
        pfl_count_anomaly(operations->study, matching->incomplete, first->track, PFL_NONE, first->part.start, 0);
    pfl_error *error = agree ? wait_by_pattern(operations, members, pattern) : NULL;
    members->count = 0;
    return error;
}

static pfl_error *find_instance(struct matching *matching, uint32_t number, uint64_t scope, uint32_t *out)
{
    *out = pfl_map_get(&matching->index, number, scope);
    if (*out != PFL_NONE)
        return NULL;
    *out = matching->free_instances.count ? matching->free_instances.at[--matching->free_instances.count]
                                          : (uint32_t)matching->instances.count;
    TRY(VEC_EXTEND(&matching->instances, (size_t)*out + 1, 0));
    return pfl_map_put(&matching->index, number, scope, *out);
}

// The members of a communicator are processes, on whichever thread. Those of a team are the threads of one process.
static pfl_error *visit(struct matching *matching, uint32_t track, uint32_t index)
{
    struct pfl_operations *operations = matching->operations;
    struct member member = {track, *pfl_collective_at(operations, track, index)};
    enum pfl_pattern pattern = member.part.pattern;
    if (pattern == PFL_OTHER_PATTERN)
        return NULL;
    if (pattern >= PFL_WINDOW_LOCK)
        return pfl_match_lock(&matching->locks, operations, track, &member.part);
    bool in_team = pattern == PFL_OMP_BARRIER;
    uint32_t process = operations->processes[track], who = in_team ? track : process, found;
    uint32_t family = PFL_NONE - (pattern >= PFL_INIT ? pattern : 0); // Windows and files have orders of their own.
    uint64_t scope = (uint64_t)(in_team ? process : family) << 32 | member.part.communicator;
    uint32_t number = pfl_map_get(&matching->counts, who, scope) + 1;
    TRY(pfl_map_put(&matching->counts, who, scope, number));
    TRY(find_instance(matching, number, scope, &found));
    instance *members = &matching->instances.at[found];
    TRY(VEC_PUSH(members, member));
    pfl_record_prefetch(&operations->store, &operations->calls.of[track], sizeof(struct pfl_mpi_call),
                        member.part.call);
    if (members->count < member.part.members)
        return NULL;
    TRY(find_waits(matching, members));
    pfl_map_remove(&matching->index, number, scope);
    return VEC_PUSH(&matching->free_instances, found);
}

static pfl_error *visit_all(void *matching, const struct pfl_record_place *places, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(visit(matching, places[i].array, places[i].index));
    return NULL;
}

pfl_error *pfl_match_collectives(struct pfl_operations *operations, struct pfl_anomaly *incomplete)
{
    struct matching matching = {.operations = operations, .incomplete = incomplete};
    pfl_error *error = pfl_merge_visit(&operations->store, operations->collectives, operations->track_count,
                                       sizeof(struct pfl_collective), visit_all, &matching);
    for (size_t i = 0; i < matching.instances.count; i++) {
        if (!error && matching.instances.at[i].count)
            error = find_waits(&matching, &matching.instances.at[i]);
        error = error ? error : pfl_record_store_trim(&operations->store);
        free(matching.instances.at[i].at);
    }
    free(matching.instances.at);
    free(matching.free_instances.at);
    pfl_map_free(&matching.index);
    pfl_map_free(&matching.counts);
    pfl_locks_free(&matching.locks);
    return error;
}
