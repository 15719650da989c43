// The nth collective of each member of a communicator belong together, as do the nth barriers of a team's threads.
#include "subjects/mpi/matching/collectives.h"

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
};

static void offer(struct pfl_operations *operations, const struct member *waiter, enum pfl_wait_kind kind,
                  const struct member *cause)
{
    pfl_offer_cause(pfl_call_at(&operations->calls, waiter->track, waiter->part.call), kind, cause->track,
                    cause->part.start);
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

static void wait_for_all(struct pfl_operations *operations, const instance *members, enum pfl_wait_kind kind)
{
    struct flow flow = kind == PFL_WAIT_AT_NXN ? flow_of(members, NULL) : (struct flow){0};
    const struct member *last = NULL, *end = members->at + members->count;
    for (const struct member *member = members->at; member < end; member++)
        if ((member->part.sends || !flow.any_sends) && (!last || member->part.start > last->part.start))
            last = member;
    for (const struct member *member = members->at; last && member < end; member++)
        if (member->part.receives || !flow.any_receives)
            offer(operations, member, kind, last);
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
static void wait_with_root(struct pfl_operations *operations, const instance *members, enum pfl_pattern pattern)
{
    const struct member *root = root_of(operations, members), *first_sender = NULL;
    struct flow flow = flow_of(members, root);
    for (const struct member *member = members->at; root && member < members->at + members->count; member++) {
        if (member == root || member->part.root == PFL_NONE)
            continue;
        if (pattern == PFL_ONE_TO_ALL && (member->part.receives || !flow.any_receives))
            offer(operations, member, PFL_LATE_BROADCAST, root);
        if (pattern == PFL_ALL_TO_ONE && (member->part.sends || !flow.any_sends) &&
            (!first_sender || member->part.start < first_sender->part.start))
            first_sender = member;
    }
    if (first_sender)
        offer(operations, root, PFL_EARLY_REDUCE, first_sender);
}

static void find_waits(struct matching *matching, instance *members)
{
    struct pfl_operations *operations = matching->operations;
    const struct member *first = &members->at[0];
    enum pfl_pattern pattern = first->part.pattern;
    bool agree = true;
    for (size_t i = 1; i < members->count; i++)
        agree &= members->at[i].part.pattern == pattern;
    if (!agree || (first->part.members != PFL_NONE && members->count < first->part.members))
        pfl_count_anomaly(operations->study, matching->incomplete, first->track, PFL_NONE, first->part.start, 0);
    if (agree && (pattern == PFL_ONE_TO_ALL || pattern == PFL_ALL_TO_ONE))
        wait_with_root(operations, members, pattern);
    else if (agree)
        wait_for_all(operations, members,
                     pattern == PFL_BARRIER      ? PFL_WAIT_AT_BARRIER
                     : pattern == PFL_ALL_TO_ALL ? PFL_WAIT_AT_NXN
                                                 : PFL_WAIT_AT_OMP_BARRIER);
    members->count = 0;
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
static pfl_error *visit(void *context, uint32_t track, uint32_t index)
{
    struct matching *matching = context;
    struct pfl_operations *operations = matching->operations;
    struct member member = {track, *pfl_collective_at(operations, track, index)};
    bool in_team = member.part.pattern == PFL_OMP_BARRIER;
    uint32_t process = operations->processes[track], who = in_team ? track : process, found;
    uint64_t scope = (uint64_t)(in_team ? process : PFL_NONE) << 32 | member.part.communicator;
    uint32_t number = pfl_map_get(&matching->counts, who, scope) + 1;
    TRY(pfl_map_put(&matching->counts, who, scope, number));
    TRY(find_instance(matching, number, scope, &found));
    instance *members = &matching->instances.at[found];
    TRY(VEC_PUSH(members, member));
    if (members->count < member.part.members)
        return NULL;
    find_waits(matching, members);
    pfl_map_remove(&matching->index, number, scope);
    return VEC_PUSH(&matching->free_instances, found);
}

pfl_error *pfl_match_collectives(struct pfl_operations *operations, struct pfl_anomaly *incomplete)
{
    struct matching matching = {.operations = operations, .incomplete = incomplete};
    pfl_error *error = pfl_merge_records(&(struct pfl_record_merge){&operations->store, operations->collectives,
                                                                    operations->track_count, operations->study->job,
                                                                    &matching, visit});
    for (size_t i = 0; i < matching.instances.count; i++) {
        if (!error && matching.instances.at[i].count)
            find_waits(&matching, &matching.instances.at[i]);
        free(matching.instances.at[i].at);
    }
    free(matching.instances.at);
    free(matching.free_instances.at);
    pfl_map_free(&matching.index);
    pfl_map_free(&matching.counts);
    return error;
}
