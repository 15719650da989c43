// The kernels of a collective spin until the last rank joins, and end together. So the late rank has the shortest, and
// no clocks need agree. What it did more of than the others, since the group last met, is the cause. Where that is
// waiting in another collective, the blame goes on to the rank that was late there.
#include "subjects/gpu/run.h"

/** The blame is handed on so many times at most. */
enum { LONGEST_CHAIN = 16 };

struct member {
    struct gpu_collective *collective;
    uint32_t run, recording, turn; /**< `turn` counts the group's collectives within a step. */
};

/** Kernels whose ends differ by less ended together, since clocks drift. */
enum { SAME_TIME = 500000 };

struct cost {
    int64_t waited, exposed;
};

struct meeting {
    size_t first, count, late; /**< Of `members`. */
    struct cost unexplained;
    int64_t tolerance; /**< How far apart its kernels may end. */
    bool is_false;
};

/** How much later a member ends than the first of its meeting, each by its own clock. */
struct lag {
    uint32_t first_run, run;
    int64_t time;
    struct meeting *meeting;
};

/** How much longer the late rank spent on something than the mean of the others. */
struct excess {
    double time;
    pfl_name name;
    bool is_idle;
    uint32_t meeting; /**< In which it waited itself, or PFL_NONE. */
};

struct matching {
    struct gpu_job *job;
    VEC(struct member) members;
    VEC(struct meeting) meetings;
    VEC(struct excess) excesses;
    uint32_t *places; /**< By twice a name, plus one if idle: its index in `excesses`, plus one. */
    double waiting_of_others;
};

static void free_matching(struct matching *matching)
{
    free(matching->members.at);
    free(matching->meetings.at);
    free(matching->excesses.at);
    free(matching->places);
}

static int by_step(const struct member *a, const struct member *b)
{
    return a->recording != b->recording                   ? ORDER(a->recording, b->recording)
           : a->collective->group != b->collective->group ? ORDER(a->collective->group, b->collective->group)
                                                          : ORDER(a->collective->step, b->collective->step);
}

static int by_meeting(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return by_step(a, b) ? by_step(a, b) : a->turn != b->turn ? ORDER(a->turn, b->turn) : ORDER(a->run, b->run);
}

static pfl_error *list_members(struct matching *matching)
{
    for (uint32_t run = 0; run < matching->job->count; run++) {
        const struct gpu_run *of = &matching->job->runs[run];
        SCOPED_MAP(turns);
        for (size_t i = 0; i < of->collectives.count; i++) {
            struct gpu_collective *collective = &of->collectives.at[i];
            uint32_t turn =
                pfl_map_get(&turns, collective->group, (uint64_t)collective->step) + 1; // PFL_NONE wraps to 0.
            TRY(pfl_map_put(&turns, collective->group, (uint64_t)collective->step, turn));
            TRY(VEC_PUSH(&matching->members, (struct member){collective, run, of->origin.job, turn}));
        }
    }
    VEC_SORT(&matching->members, by_meeting);
    return NULL;
}

static int64_t length_of(const struct member *member)
{
    return member->collective->end - member->collective->start;
}

// The ranks must agree on how many collectives the group has in the step, and on their kernels.
static pfl_error *match_step(struct matching *matching, size_t first, size_t end)
{
    const struct member *members = matching->members.at;
    size_t ranks = FIRST_WITHOUT(i, first, end, members[i].turn == 0) - first;
    bool agree = ranks > 1 && (end - first) == ranks * ((size_t)members[end - 1].turn + 1);
    for (size_t i = first; agree && i < end; i++)
        agree = members[i].collective->name == members[i - (i - first) % ranks].collective->name;
    matching->job->unmatched += agree || ranks == 1 ? 0 : (int64_t)(end - first);
    for (; agree && first < end; first += ranks) {
        size_t late = first;
        int64_t longest = 0;
        for (size_t i = first; i < first + ranks; i++) {
            late = length_of(&members[i]) < length_of(&members[late]) ? i : late;
            longest = MAX(longest, length_of(&members[i]));
        }
        int64_t shortest = length_of(&members[late]), tolerance = MAX((longest - shortest) / 4, shortest / 10);
        TRY(VEC_PUSH(&matching->meetings,
                     (struct meeting){first, ranks, late, .tolerance = MAX(tolerance, SAME_TIME)}));
    }
    return NULL;
}

static int by_runs(const struct lag *a, const struct lag *b)
{
    return a->first_run != b->first_run ? ORDER(a->first_run, b->first_run) : ORDER(a->run, b->run);
}

static int by_runs_and_time(const void *left, const void *right)
{
    const struct lag *a = left, *b = right;
    return by_runs(a, b) ? by_runs(a, b) : ORDER(a->time, b->time);
}

static bool is_near(const struct lag *lag, int64_t offset)
{
    return (uint64_t)MAX(lag->time, offset) - (uint64_t)MIN(lag->time, offset) <= (uint64_t)lag->meeting->tolerance;
}

// The usual lag of two ranks is the offset of their clocks. Kernels with another lag did not end together, so neither
// waited for the other. If most have another, the offset is unknown.
static pfl_error *find_false_meetings(struct matching *matching)
{
    SCOPED_VEC VEC(struct lag) lags = {0};
    for (size_t i = 0; i < matching->meetings.count; i++) {
        struct meeting *meeting = &matching->meetings.at[i];
        const struct member *first = &matching->members.at[meeting->first];
        for (const struct member *other = first + 1; other < first + meeting->count; other++)
            TRY(VEC_PUSH(
                &lags, (struct lag){first->run, other->run, other->collective->end - first->collective->end, meeting}));
    }
    VEC_SORT(&lags, by_runs_and_time);
    for (size_t first = 0, end; first < lags.count; first = end) {
        end = FIRST_WITHOUT(i, first, lags.count, by_runs(&lags.at[first], &lags.at[i]) == 0);
        int64_t offset = lags.at[first + (end - first) / 2].time;
        size_t near = 0;
        for (size_t i = first; i < end; i++)
            near += is_near(&lags.at[i], offset);
        for (size_t i = first; i < end; i++)
            lags.at[i].meeting->is_false |= 2 * near <= end - first || !is_near(&lags.at[i], offset);
    }
    return NULL;
}

static void set_waits(struct matching *matching)
{
    const struct member *members = matching->members.at;
    for (uint32_t index = 0; index < matching->meetings.count; index++) {
        const struct meeting *meeting = &matching->meetings.at[index];
        matching->job->unmatched += meeting->is_false ? (int64_t)meeting->count : 0;
        for (size_t i = meeting->first; !meeting->is_false && i < meeting->first + meeting->count; i++) {
            members[i].collective->wait = length_of(&members[i]) - length_of(&members[meeting->late]);
            members[i].collective->meeting = index;
        }
    }
}

static size_t first_piece_after(const struct gpu_run *run, int64_t time)
{
    return FIRST_WITHOUT(i, 0, run->pieces.count, run->pieces.at[i].end <= time);
}

// The part of a piece of communication, within a period, in which its kernel waits.
static int64_t waiting_in(const struct gpu_run *run, const struct gpu_piece *piece, int64_t from, int64_t to)
{
    const struct gpu_collective *collective = piece->collective ? &run->collectives.at[piece->collective - 1] : NULL;
    return collective ? MAX(MIN(MIN(piece->end, to), collective->start + collective->wait) - MAX(piece->start, from), 0)
                      : 0;
}

static pfl_error *sum_waits(struct matching *matching, struct gpu_run *run)
{
    SCOPED_MAP(latest); // By group.
    for (size_t i = 0; i < run->collectives.count; i++) {
        struct gpu_collective *collective = &run->collectives.at[i];
        if (collective->meeting == PFL_NONE)
            continue;
        uint32_t before = pfl_map_get(&latest, 0, collective->group);
        collective->since = before == PFL_NONE ? INT64_MIN : run->collectives.at[before].end;
        TRY(pfl_map_put(&latest, 0, collective->group, i));
        matching->meetings.at[collective->meeting].unexplained.waited += collective->wait;
        run->waits.collectives++;
        run->waits.waited += collective->wait;
    }
    for (size_t i = 0; i < run->pieces.count; i++) {
        int64_t exposed = waiting_in(run, &run->pieces.at[i], INT64_MIN, INT64_MAX);
        if (exposed)
            matching->meetings.at[run->collectives.at[run->pieces.at[i].collective - 1].meeting].unexplained.exposed +=
                exposed;
        run->waits.exposed += exposed;
    }
    return NULL;
}

// The late rank comes first, with the weight 1. What it did not do has no excess.
static pfl_error *weigh_work(struct matching *matching, const struct member *member, double weight)
{
    const struct gpu_run *run = &matching->job->runs[member->run];
    int64_t from = member->collective->since, to = member->collective->start;
    for (size_t i = first_piece_after(run, from); from < to && i < run->pieces.count && run->pieces.at[i].start < to;
         i++) {
        const struct gpu_piece *piece = &run->pieces.at[i];
        int64_t waiting = waiting_in(run, piece, from, to);
        matching->waiting_of_others -= weight < 0 ? weight * (double)waiting : 0;
        if (waiting && weight > 0)
            TRY(VEC_PUSH(
                &matching->excesses,
                (struct excess){(double)waiting, .meeting = run->collectives.at[piece->collective - 1].meeting}));
        uint32_t *place = &matching->places[2 * (size_t)piece->name + (piece->kind == GPU_IDLE)];
        if (!*place && weight > 0) {
            TRY(VEC_PUSH(&matching->excesses, (struct excess){0, piece->name, piece->kind == GPU_IDLE, PFL_NONE}));
            *place = (uint32_t)matching->excesses.count;
        }
        if (*place)
            matching->excesses.at[*place - 1].time +=
                weight * (double)(MIN(piece->end, to) - MAX(piece->start, from) - waiting);
    }
    return NULL;
}

// Gives their sum.
static pfl_error *find_excesses(struct matching *matching, const struct meeting *meeting, double *out)
{
    matching->excesses.count = 0;
    matching->waiting_of_others = 0;
    TRY(weigh_work(matching, &matching->members.at[meeting->late], 1));
    for (size_t i = meeting->first; i < meeting->first + meeting->count; i++)
        TRY(i == meeting->late ? NULL
                               : weigh_work(matching, &matching->members.at[i], -1 / (double)(meeting->count - 1)));
    double waiting = 0;
    for (size_t i = 0; i < matching->excesses.count; i++)
        waiting += matching->excesses.at[i].meeting == PFL_NONE ? 0 : matching->excesses.at[i].time;
    *out = 0;
    for (size_t i = 0; i < matching->excesses.count; i++) {
        struct excess *excess = &matching->excesses.at[i];
        if (excess->meeting == PFL_NONE)
            matching->places[2 * (size_t)excess->name + excess->is_idle] = 0;
        else
            excess->time *= 1 - matching->waiting_of_others / waiting;
        excess->time = MAX(excess->time, 0);
        *out += excess->time;
    }
    return NULL;
}

static pfl_error *blame(struct gpu_job *job, uint32_t run, struct excess excess, struct cost cost)
{
    job->runs[run].waits.caused += cost.waited;
    return cost.waited || cost.exposed
               ? pfl_tally_add(&job->delays, (struct pfl_tally_row){2 * run + excess.is_idle, excess.name,
                                                                    .duration = cost.waited, .part = cost.exposed})
               : NULL;
}

// Where the excess is less than the wait, the rest lies before the trace began, and no work is blamed for it.
static pfl_error *explain(struct matching *matching, struct meeting *meeting, bool hands_on)
{
    struct cost whole = meeting->unexplained, rest = whole;
    meeting->unexplained = (struct cost){0};
    double all, mean_wait = 0;
    TRY(find_excesses(matching, meeting, &all));
    for (size_t i = meeting->first; i < meeting->first + meeting->count; i++)
        mean_wait += (double)matching->members.at[i].collective->wait / (double)(meeting->count - 1);
    uint32_t run = matching->members.at[meeting->late].run;
    for (size_t i = 0; all > 0 && i < matching->excesses.count; i++) {
        struct excess excess = matching->excesses.at[i];
        double share = excess.time / MAX(all, mean_wait);
        struct cost cost = {MIN(llround((double)whole.waited * share), rest.waited),
                            MIN(llround((double)whole.exposed * share), rest.exposed)};
        rest = (struct cost){rest.waited - cost.waited, rest.exposed - cost.exposed};
        struct cost *earlier =
            excess.meeting != PFL_NONE && hands_on ? &matching->meetings.at[excess.meeting].unexplained : NULL;
        if (earlier)
            *earlier = (struct cost){earlier->waited + cost.waited, earlier->exposed + cost.exposed};
        else
            TRY(blame(matching->job, run, excess, cost));
    }
    return blame(matching->job, run, (struct excess){0}, rest);
}

pfl_error *gpu_match_collectives(struct gpu_job *job)
{
    SCOPED(free_matching) struct matching matching = {job};
    TRY(ALLOCATE(matching.places, 2 * ((size_t)job->names->count + 1)));
    TRY(list_members(&matching));
    const struct member *members = matching.members.at;
    for (size_t first = 0, end; first < matching.members.count; first = end) {
        end = FIRST_WITHOUT(i, first, matching.members.count, by_step(&members[first], &members[i]) == 0);
        TRY(match_step(&matching, first, end));
    }
    TRY(find_false_meetings(&matching));
    set_waits(&matching);
    for (size_t run = 0; matching.meetings.count && run < job->count; run++)
        TRY(sum_waits(&matching, &job->runs[run]));
    for (unsigned pass = 1; pass <= LONGEST_CHAIN; pass++)
        for (size_t i = matching.meetings.count; i--;)
            if (matching.meetings.at[i].unexplained.waited || matching.meetings.at[i].unexplained.exposed)
                TRY(explain(&matching, &matching.meetings.at[i], pass < LONGEST_CHAIN));
    return NULL;
}
