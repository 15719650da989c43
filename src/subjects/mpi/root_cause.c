// A sample of the waits is followed, at even steps through their summed time, so each pick stands for the same share.
#include "subjects/mpi/root_cause.h"

/** How many calls are looked through: for a cause's own wait, and for when two tracks last synchronised. */
enum { PICKS = 128, LONGEST_CHAIN = 4096, CALLS_NEAR_A_WAIT = 64, CALLS_BEFORE_A_WAIT = 4096 };

struct wait {
    uint32_t track, index;
    struct pfl_mpi_call call;
    unsigned picks;
    bool passed_on;
};

struct sample {
    struct wait waits[PICKS];
    size_t count;
};

static void pick_waits(const struct pfl_study *study, const struct pfl_calls *calls, const struct pfl_wait_group *group,
                       struct sample *out)
{
    double passed = 0, step = (double)group->duration / PICKS;
    unsigned picked = 0;
    for (uint32_t track = 0; track < calls->track_count; track++) {
        bool kept = pfl_filter_keeps_track(study->filter, track);
        for (uint32_t i = 0; kept && i < calls->of[track].count; i++) {
            const struct pfl_mpi_call *call = pfl_call_at(calls, track, i);
            if (call->kind != group->kind || pfl_call_node(calls, track, call) != group->node)
                continue;
            passed += (double)pfl_wait_within(call, pfl_window(study));
            unsigned before = picked;
            while (picked < PICKS && (picked + 0.5) * step < passed)
                picked++;
            if (picked > before)
                out->waits[out->count++] = (struct wait){track, i, *call, picked - before};
        }
    }
}

// Moves on to the longest wait of the cause, if its waits fill most of this one.
static bool follow(const struct pfl_calls *calls, struct wait *wait)
{
    uint32_t cause = wait->call.cause;
    struct pfl_period period = {wait->call.start, wait->call.until};
    size_t end = FIRST_WITHOUT(i, 0, calls->of[cause].count, pfl_call_at(calls, cause, i)->end <= period.to);
    struct wait next = {.track = cause, .picks = wait->picks, .passed_on = true};
    int64_t waited = 0, longest = 0;
    for (size_t i = end; i-- && end - i <= CALLS_NEAR_A_WAIT;) {
        const struct pfl_mpi_call *call = pfl_call_at(calls, cause, i);
        if (call->end <= period.from)
            break;
        int64_t overlap = pfl_period_length(pfl_period_overlap(period, (struct pfl_period){call->start, call->until}));
        waited += pfl_call_waits(call) ? overlap : 0;
        if (pfl_call_waits(call) && overlap > longest) {
            longest = overlap;
            next.index = (uint32_t)i;
            next.call = *call;
        }
    }
    if (waited <= pfl_period_length(period) / 2)
        return false;
    *wait = next;
    return true;
}

// A delay has built up since the waiter last heard from its cause.
static int64_t last_synchronised(const struct pfl_threads *threads, const struct pfl_calls *calls,
                                 const struct wait *wait)
{
    int64_t since = MIN(threads->tracks[wait->track].lifetime.from, threads->tracks[wait->call.cause].lifetime.from);
    for (uint32_t i = wait->index; i--;) {
        const struct pfl_mpi_call *call = pfl_call_at(calls, wait->track, i);
        bool in_team = call->kind == PFL_WAIT_AT_OMP_BARRIER || call->kind == PFL_FORKED;
        bool with_all = wait->call.kind == PFL_WAIT_AT_OMP_BARRIER
                            ? in_team
                            : call->kind == PFL_WAIT_AT_BARRIER || call->kind == PFL_WAIT_AT_NXN;
        if (with_all || (call->kind != PFL_NO_WAIT && call->cause == wait->call.cause) ||
            wait->index - i == CALLS_BEFORE_A_WAIT)
            return call->end;
    }
    return since;
}

// From one start, the cause's period is longer than the waiter's by the wait. So their difference tells what filled it.
static pfl_error *add_periods(struct pfl_period_profiles *profiles, unsigned profile, const struct wait *wait,
                              int64_t since)
{
    TRY(pfl_period_profiles_add(profiles, profile, wait->call.cause, (struct pfl_period){since, wait->call.until}, 1));
    return pfl_period_profiles_add(profiles, profile, wait->track, (struct pfl_period){since, wait->call.start}, -1);
}

static struct pfl_root_cause count_picks(const struct sample *sample)
{
    struct pfl_root_cause root = {0};
    for (size_t i = 0; i < sample->count; i++) {
        uint32_t cause = sample->waits[i].call.cause;
        double share = 0;
        for (size_t other = 0; other < sample->count; other++)
            share += sample->waits[other].call.cause == cause ? (double)sample->waits[other].picks / PICKS : 0;
        if (share > root.share || (share == root.share && cause < root.culprit)) {
            root.share = share;
            root.culprit = cause;
        }
        root.indirect += sample->waits[i].passed_on ? (double)sample->waits[i].picks / PICKS : 0;
    }
    return root;
}

pfl_error *pfl_find_late_track(const struct pfl_study *study, const struct pfl_threads *threads,
                               const struct pfl_calls *calls, const struct pfl_wait_group *group,
                               struct pfl_period_profiles *profiles, unsigned profile, struct pfl_root_cause *out)
{
    struct sample sample = {0};
    pick_waits(study, calls, group, &sample);
    for (size_t i = 0; i < sample.count; i++)
        for (unsigned links = 0; links < LONGEST_CHAIN && follow(calls, &sample.waits[i]);)
            links++;
    *out = count_picks(&sample);
    for (const struct wait *wait = sample.waits; wait < sample.waits + sample.count; wait++) {
        if (out->share > PFL_CLEAR_CULPRIT && wait->call.cause != out->culprit)
            continue;
        out->measured += wait->call.until - wait->call.start;
        TRY(add_periods(profiles, profile, wait, MIN(last_synchronised(threads, calls, wait), wait->call.start)));
    }
    return NULL;
}

// Time in MPI and at barriers is a symptom, so only the program's own regions are candidates.
void pfl_find_late_region(const struct pfl_period_profiles *profiles, unsigned profile, const struct pfl_map *barriers,
                          struct pfl_root_cause *cause)
{
    const pfl_period_sum_list *sums = &profiles->by_name;
    for (pfl_name name = 1; name < sums->count; name++) {
        int64_t excess = sums->at[name].of[profile];
        if (excess <= 0 || pfl_share(excess, cause->measured) < PFL_NOTABLE_SHARE)
            continue;
        if (pfl_is_mpi_name(pfl_dict_cstr(&profiles->study->source->names, name)) ||
            pfl_map_get(barriers, 0, name) != PFL_NONE)
            continue;
        int order = cause->region ? ORDER(excess, sums->at[cause->region].of[profile]) : 1;
        if ((order ? order : pfl_name_order(profiles->study, cause->region, name)) > 0)
            cause->region = name;
    }
}
