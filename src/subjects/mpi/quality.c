// What to know before trusting the waits: what could not be matched, and clocks that disagree.
#include "subjects/mpi/parallel.h"

#include <inttypes.h>

#include "base/number.h"

/** From this share of all time on, MPI_Init hides how the rest of the program does. */
#define LONG_START 0.25

void pfl_count_fault(const struct pfl_parallel *parallel, struct pfl_faults *faults, uint32_t track, uint32_t peer,
                     int64_t time, int64_t size)
{
    if (pfl_is_shown(parallel, track, time) && (!faults->count++ || size > faults->worst))
        *faults = (struct pfl_faults){faults->count, size, track, peer};
}

static pfl_error *add_doubt(const struct pfl_parallel *parallel, const char *rule, uint32_t track,
                            struct pfl_buffer *message)
{
    struct pfl_finding finding = {.rule = pfl_cstr(rule), .warning = true};
    TRY(pfl_name_worker(parallel, track, false, &finding.subject));
    return pfl_findings_add(&parallel->study->findings, finding, message);
}

static void put_peer(struct pfl_buffer *out, const struct pfl_parallel *parallel, const char *before, uint32_t track)
{
    pfl_puts(out, before);
    if (track == PFL_NONE)
        pfl_puts(out, "an unknown rank");
    else
        pfl_put_worker(out, parallel, track);
}

static void put_lone(struct pfl_buffer *out, const struct pfl_parallel *parallel, struct pfl_faults faults, bool sends)
{
    if (!faults.count)
        return;
    pfl_putf(out, "%s%s %s%s no matching %s", out->size ? " " : "", pfl_human_count(faults.count).text,
             sends ? "send" : "receive", faults.count == 1 ? " has" : "s have", sends ? "receive" : "send");
    put_peer(out, parallel, faults.count == 1 ? ", from " : ", such as one from ", sends ? faults.track : faults.peer);
    put_peer(out, parallel, " to ", sends ? faults.peer : faults.track);
    pfl_puts(out, ".");
}

static pfl_error *examine_unmatched(const struct pfl_parallel *parallel)
{
    const struct pfl_faults *sends = &parallel->lone_sends, *receives = &parallel->lone_receives;
    if (!sends->count && !receives->count)
        return NULL;
    SCOPED_BUFFER(message);
    put_lone(&message, parallel, *sends, true);
    put_lone(&message, parallel, *receives, false);
    int64_t open = sends->count ? parallel->open_receives.count : 0;
    if (open)
        pfl_putf(&message, " The trace lacks the completion of %s posted receive%s.", pfl_human_count(open).text,
                 pfl_plural(open));
    pfl_putf(&message, " Waits for unmatched messages are missing; check that the tracer %s.",
             open                                                  ? "records what MPI_Wait completes"
             : (sends->count ? sends : receives)->peer == PFL_NONE ? "defines its communicators"
                                                                   : "recorded every rank from start to end");
    return add_doubt(parallel, "unmatched_messages", sends->count ? sends->track : receives->track, &message);
}

static pfl_error *examine_clocks(const struct pfl_parallel *parallel)
{
    const struct pfl_faults *early = &parallel->early_receives;
    if (!early->count)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%s %s, by %s%s", pfl_human_count(early->count).text,
             early->count == 1 ? "receive precedes its send" : "receives precede their sends",
             early->count == 1 ? "" : "up to ", pfl_human_time(early->worst).text);
    put_peer(&message, parallel, " (from ", early->peer);
    put_peer(&message, parallel, " to ", early->track);
    pfl_puts(&message,
             "). The clocks are skewed, so waits may be off by as much; have the tracer record clock offsets.");
    return add_doubt(parallel, "receive_before_send", early->track, &message);
}

static pfl_error *examine_collectives(const struct pfl_parallel *parallel)
{
    const struct pfl_faults *partial = &parallel->partial_collectives;
    if (!partial->count)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%s %s not recorded alike by all members", pfl_human_count(partial->count).text,
             partial->count == 1 ? "collective or barrier was" : "collectives or barriers were");
    put_peer(&message, parallel, partial->count == 1 ? ", as seen from " : ", such as one of ", partial->track);
    pfl_puts(&message, ". Waits there may be wrong; check that the tracer recorded every rank from start to end.");
    return add_doubt(parallel, "unmatched_collectives", partial->track, &message);
}

static pfl_error *examine_start(const struct pfl_parallel *parallel)
{
    if (parallel->thread_count < 2 || pfl_share(parallel->starting, parallel->total) < LONG_START)
        return NULL;
    int64_t first = parallel->started;
    for (uint32_t track = 0; track < parallel->track_count; track++)
        first = MIN(first, parallel->tracks[track].whole.from);
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "%s of all time is in MPI_Init, which lowers every share and efficiency. Leave it out with --from %" PRId64
             "us.",
             pfl_human_percent(parallel->starting, parallel->total).text, (parallel->started - first) / 1000 + 1);
    return pfl_findings_add(&parallel->study->findings, (struct pfl_finding){.rule = pfl_cstr("long_startup")},
                            &message);
}

static pfl_error *examine_promise(const struct pfl_parallel *parallel)
{
    if (!parallel->study->source->lacks_messages)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_puts(&message, "The archive says that it lacks some MPI events, as a cut does, so waits are missing. "
                       "Report on the whole archive, with --from, --to or --track.");
    struct pfl_finding finding = {.rule = pfl_cstr("incomplete_messages"), .warning = true};
    return pfl_findings_add(&parallel->study->findings, finding, &message);
}

pfl_error *pfl_list_quality_findings(const struct pfl_parallel *parallel)
{
    TRY(examine_promise(parallel));
    TRY(examine_unmatched(parallel));
    TRY(examine_clocks(parallel));
    TRY(examine_collectives(parallel));
    return examine_start(parallel);
}
