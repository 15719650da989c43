// Matches collectives and OpenMP barriers: the nth of each member of a communicator or team belong together.
#include "subjects/mpi/parallel.h"

struct member {
    uint32_t track;
    struct pfl_collective part;
};

/** One operation, whose members are still being gathered. Empty if it is free. */
typedef VEC(struct member) meeting;

struct gathering {
    struct pfl_parallel *parallel;
    struct pfl_map counts; /**< (member, scope) to how many operations it has had. */
    struct pfl_map index;  /**< (that number, scope) to an index of `meetings`. */
    VEC(meeting) meetings;
    VEC(uint32_t) free_meetings;
};

static void offer(struct pfl_parallel *parallel, const struct member *waiter, enum pfl_wait_kind kind,
                  const struct member *cause)
{
    pfl_offer_cause(pfl_call_at(parallel, waiter->track, waiter->part.call), kind, cause->track, cause->part.start);
}

// Nobody waits for a rank that sends nothing, nor does a rank wait if it receives nothing. But where all counts of
// bytes are 0, the tracer may not have recorded them.
struct flow {
    bool any_sends, any_receives;
};

static struct flow flow_of(const meeting *members, const struct member *root)
{
    struct flow flow = {0};
    for (const struct member *member = members->at; member < members->at + members->count; member++) {
        flow.any_sends |= member != root && member->part.sends;
        flow.any_receives |= member != root && member->part.receives;
    }
    return flow;
}

static void wait_for_all(struct pfl_parallel *parallel, const meeting *members, enum pfl_wait_kind kind)
{
    struct flow flow = kind == PFL_WAIT_AT_NXN ? flow_of(members, NULL) : (struct flow){0};
    const struct member *last = NULL, *end = members->at + members->count;
    for (const struct member *member = members->at; member < end; member++)
        if ((member->part.sends || !flow.any_sends) && (!last || member->part.start > last->part.start))
            last = member;
    for (const struct member *member = members->at; last && member < end; member++)
        if (member->part.receives || !flow.any_receives)
            offer(parallel, member, kind, last);
}

static const struct member *root_of(const struct pfl_parallel *parallel, const meeting *members)
{
    for (const struct member *member = members->at; member < members->at + members->count; member++)
        if (member->part.root != PFL_NONE &&
            parallel->tracks[member->part.root].process == parallel->tracks[member->track].process)
            return member;
    return NULL;
}

// Between two groups, the others of the root's own group name no root, and take no part.
static void wait_with_root(struct pfl_parallel *parallel, const meeting *members, enum pfl_pattern pattern)
{
    const struct member *root = root_of(parallel, members), *first_sender = NULL;
    struct flow flow = flow_of(members, root);
    for (const struct member *member = members->at; root && member < members->at + members->count; member++) {
        if (member == root || member->part.root == PFL_NONE)
            continue;
        if (pattern == PFL_ONE_TO_ALL && (member->part.receives || !flow.any_receives))
            offer(parallel, member, PFL_LATE_BROADCAST, root);
        if (pattern == PFL_ALL_TO_ONE && (member->part.sends || !flow.any_sends) &&
            (!first_sender || member->part.start < first_sender->part.start))
            first_sender = member;
    }
    if (first_sender)
        offer(parallel, root, PFL_EARLY_REDUCE, first_sender);
}

static void settle(struct pfl_parallel *parallel, meeting *members)
{
    const struct member *first = &members->at[0];
    enum pfl_pattern pattern = first->part.pattern;
    bool agree = true;
    for (size_t i = 1; i < members->count; i++)
        agree &= members->at[i].part.pattern == pattern;
    if (!agree || (first->part.members != PFL_NONE && members->count < first->part.members))
        pfl_count_fault(parallel, &parallel->partial_collectives, first->track, PFL_NONE, first->part.start, 0);
    if (agree && (pattern == PFL_ONE_TO_ALL || pattern == PFL_ALL_TO_ONE))
        wait_with_root(parallel, members, pattern);
    else if (agree)
        wait_for_all(parallel, members,
                     pattern == PFL_BARRIER      ? PFL_WAIT_AT_BARRIER
                     : pattern == PFL_ALL_TO_ALL ? PFL_WAIT_AT_NXN
                                                 : PFL_WAIT_AT_OMP_BARRIER);
    members->count = 0;
}

static pfl_error *find_meeting(struct gathering *gathering, uint32_t number, uint64_t scope, uint32_t *out)
{
    *out = pfl_map_get(&gathering->index, number, scope);
    if (*out != PFL_NONE)
        return NULL;
    *out = gathering->free_meetings.count ? gathering->free_meetings.at[--gathering->free_meetings.count]
                                          : (uint32_t)gathering->meetings.count;
    TRY(VEC_EXTEND(&gathering->meetings, (size_t)*out + 1, 0));
    return pfl_map_put(&gathering->index, number, scope, *out);
}

// The members of a communicator are processes, on whichever thread. Those of a team are the threads of one process.
static pfl_error *visit(void *context, uint32_t track, uint32_t index)
{
    struct gathering *gathering = context;
    struct pfl_parallel *parallel = gathering->parallel;
    struct member member = {
        track, *(struct pfl_collective *)pfl_record_at(&parallel->spill, &parallel->collectives[track], index)};
    bool in_team = member.part.pattern == PFL_OMP_BARRIER;
    uint32_t process = parallel->tracks[track].process, who = in_team ? track : process, found;
    uint64_t scope = (uint64_t)(in_team ? process : PFL_NONE) << 32 | member.part.communicator;
    uint32_t number = pfl_map_get(&gathering->counts, who, scope) + 1;
    TRY(pfl_map_put(&gathering->counts, who, scope, number));
    TRY(find_meeting(gathering, number, scope, &found));
    meeting *members = &gathering->meetings.at[found];
    TRY(VEC_PUSH(members, member));
    if (members->count < member.part.members)
        return NULL;
    settle(parallel, members);
    pfl_map_remove(&gathering->index, number, scope);
    return VEC_PUSH(&gathering->free_meetings, found);
}

pfl_error *pfl_match_collectives(struct pfl_parallel *parallel)
{
    struct gathering gathering = {.parallel = parallel};
    pfl_error *error = pfl_merge_records(&(struct pfl_merge){
        &parallel->spill, parallel->collectives, parallel->track_count, parallel->study->job, &gathering, visit});
    for (size_t i = 0; i < gathering.meetings.count; i++) {
        if (!error && gathering.meetings.at[i].count)
            settle(parallel, &gathering.meetings.at[i]);
        free(gathering.meetings.at[i].at);
    }
    free(gathering.meetings.at);
    free(gathering.free_meetings.at);
    pfl_map_free(&gathering.index);
    pfl_map_free(&gathering.counts);
    return error;
}
