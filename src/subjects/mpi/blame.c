// Finds the root of a group of waits: the track that was late without waiting itself, and what it did meanwhile.
//
// It follows a sample of the waits, at even steps through their summed time, so each pick stands for the same share.
#include "subjects/mpi/parallel.h"

/** How many calls are looked through: for a cause's own wait, and for the last meeting of two tracks. */
enum { PICKS = 128, LONGEST_CHAIN = 4096, CALLS_NEAR_A_WAIT = 64, CALLS_SINCE_A_MEETING = 4096 };

struct wait {
    uint32_t track, index;
    struct pfl_call call;
    unsigned picks;
    bool passed_on;
};

struct sample {
    struct wait waits[PICKS];
    size_t count;
};

static void pick_waits(struct pfl_parallel *parallel, const struct pfl_wait_group *group, struct sample *out)
{
    double passed = 0, step = (double)group->duration / PICKS;
    unsigned picked = 0;
    for (uint32_t track = 0; track < parallel->track_count; track++) {
        bool kept = pfl_filter_keeps_track(parallel->study->filter, track);
        for (uint32_t i = 0; kept && i < parallel->calls[track].count; i++) {
            const struct pfl_call *call = pfl_call_at(parallel, track, i);
            if (call->kind != group->kind || pfl_call_node(parallel, track, call) != group->node)
                continue;
            passed += (double)pfl_shown_wait(parallel, call);
            unsigned before = picked;
            while (picked < PICKS && (picked + 0.5) * step < passed)
                picked++;
            if (picked > before)
                out->waits[out->count++] = (struct wait){track, i, *call, picked - before};
        }
    }
}

// Moves on to the longest wait of the cause, if its waits fill most of this one.
static bool follow(struct pfl_parallel *parallel, struct wait *wait)
{
    uint32_t cause = wait->call.cause;
    struct pfl_period period = {wait->call.start, wait->call.until};
    size_t end = FIRST_WITHOUT(i, 0, parallel->calls[cause].count, pfl_call_at(parallel, cause, i)->end <= period.to);
    struct wait next = {.track = cause, .picks = wait->picks, .passed_on = true};
    int64_t waited = 0, longest = 0;
    for (size_t i = end; i-- && end - i <= CALLS_NEAR_A_WAIT;) {
        const struct pfl_call *call = pfl_call_at(parallel, cause, i);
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
static int64_t last_meeting(struct pfl_parallel *parallel, const struct wait *wait)
{
    int64_t since = MIN(parallel->tracks[wait->track].whole.from, parallel->tracks[wait->call.cause].whole.from);
    for (uint32_t i = wait->index; i--;) {
        const struct pfl_call *call = pfl_call_at(parallel, wait->track, i);
        bool in_team = call->kind == PFL_WAIT_AT_OMP_BARRIER || call->kind == PFL_FORKED;
        bool with_all = wait->call.kind == PFL_WAIT_AT_OMP_BARRIER
                            ? in_team
                            : call->kind == PFL_WAIT_AT_BARRIER || call->kind == PFL_WAIT_AT_NXN;
        if (with_all || (call->kind != PFL_NO_WAIT && call->cause == wait->call.cause) ||
            wait->index - i == CALLS_SINCE_A_MEETING)
            return call->end;
    }
    return since;
}

// From one start, the cause's period is longer than the waiter's by the wait. So their difference tells what filled it.
static pfl_error *probe_wait(struct pfl_parallel *parallel, unsigned probe, const struct wait *wait)
{
    int64_t since = MIN(last_meeting(parallel, wait), wait->call.start);
    TRY(pfl_probe(&parallel->probes, probe, wait->call.cause, (struct pfl_period){since, wait->call.until}, 1));
    return pfl_probe(&parallel->probes, probe, wait->track, (struct pfl_period){since, wait->call.start}, -1);
}

static struct pfl_blame count_picks(const struct sample *sample)
{
    struct pfl_blame blame = {0};
    for (size_t i = 0; i < sample->count; i++) {
        uint32_t cause = sample->waits[i].call.cause;
        double share = 0;
        for (size_t other = 0; other < sample->count; other++)
            share += sample->waits[other].call.cause == cause ? (double)sample->waits[other].picks / PICKS : 0;
        if (share > blame.share || (share == blame.share && cause < blame.culprit)) {
            blame.share = share;
            blame.culprit = cause;
        }
        blame.indirect += sample->waits[i].passed_on ? (double)sample->waits[i].picks / PICKS : 0;
    }
    return blame;
}

pfl_error *pfl_blame_group(struct pfl_parallel *parallel, unsigned group, struct pfl_blame *out)
{
    struct sample sample = {0};
    pick_waits(parallel, &parallel->groups.at[group], &sample);
    for (size_t i = 0; i < sample.count; i++)
        for (unsigned links = 0; links < LONGEST_CHAIN && follow(parallel, &sample.waits[i]);)
            links++;
    *out = count_picks(&sample);
    for (const struct wait *wait = sample.waits; wait < sample.waits + sample.count; wait++) {
        if (out->share > PFL_CLEAR_CULPRIT && wait->call.cause != out->culprit)
            continue;
        out->measured += wait->call.until - wait->call.start;
        TRY(probe_wait(parallel, group, wait));
    }
    return NULL;
}
