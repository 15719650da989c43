#include "subjects/mpi/quality_findings.h"

#include <inttypes.h>

#include "base/number.h"
#include "subjects/mpi/tables.h"

/** From this share of all time on, MPI_Init hides how the rest of the program does. */
#define LONG_START 0.25

static pfl_error *add_warning(struct pfl_study *study, const struct pfl_threads *threads, const char *rule,
                              uint32_t track, struct pfl_buffer *message)
{
    struct pfl_finding finding = {.rule = pfl_cstr(rule), .warning = true};
    TRY(pfl_name_rank(study, threads, track, false, &finding.subject));
    return pfl_findings_add(&study->findings, finding, message);
}

static void put_peer(struct pfl_buffer *out, const struct pfl_study *study, const struct pfl_threads *threads,
                     const char *before, uint32_t track)
{
    pfl_puts(out, before);
    if (track == PFL_NONE)
        pfl_puts(out, "an unknown rank");
    else
        pfl_put_rank(out, study, threads, track);
}

static void put_unmatched(struct pfl_buffer *out, const struct pfl_study *study, const struct pfl_threads *threads,
                          struct pfl_anomaly anomaly, bool sends)
{
    if (!anomaly.count)
        return;
    pfl_putf(out, "%s%s %s%s no matching %s", out->size ? " " : "", pfl_human_count(anomaly.count).text,
             sends ? "send" : "receive", anomaly.count == 1 ? " has" : "s have", sends ? "receive" : "send");
    put_peer(out, study, threads, anomaly.count == 1 ? ", from " : ", such as one from ",
             sends ? anomaly.track : anomaly.peer);
    put_peer(out, study, threads, " to ", sends ? anomaly.peer : anomaly.track);
    pfl_puts(out, ".");
}

static pfl_error *examine_unmatched(struct pfl_study *study, const struct pfl_threads *threads,
                                    const struct pfl_message_anomalies *messages)
{
    const struct pfl_anomaly *sends = &messages->unmatched_sends, *receives = &messages->unmatched_receives;
    if (!sends->count && !receives->count)
        return NULL;
    SCOPED_BUFFER(message);
    put_unmatched(&message, study, threads, *sends, true);
    put_unmatched(&message, study, threads, *receives, false);
    int64_t open = sends->count ? messages->open_receives.count : 0;
    if (open)
        pfl_putf(&message, " The trace lacks the completion of %s posted receive%s.", pfl_human_count(open).text,
                 pfl_plural(open));
    pfl_putf(&message, " Waits for unmatched messages are missing; check that the tracer %s.",
             open                                                  ? "records what MPI_Wait completes"
             : (sends->count ? sends : receives)->peer == PFL_NONE ? "defines its communicators"
                                                                   : "recorded every rank from start to end");
    return add_warning(study, threads, "unmatched_messages", sends->count ? sends->track : receives->track, &message);
}

static pfl_error *examine_clocks(struct pfl_study *study, const struct pfl_threads *threads,
                                 const struct pfl_anomaly *early)
{
    if (!early->count)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%s %s, by %s%s", pfl_human_count(early->count).text,
             early->count == 1 ? "receive precedes its send" : "receives precede their sends",
             early->count == 1 ? "" : "up to ", pfl_human_time(early->worst).text);
    put_peer(&message, study, threads, " (from ", early->peer);
    put_peer(&message, study, threads, " to ", early->track);
    pfl_puts(&message, "). The clocks are skewed beyond what could be corrected, so waits may be off by as much; have "
                       "the tracer record clock offsets.");
    return add_warning(study, threads, "receive_before_send", early->track, &message);
}

pfl_error *pfl_report_clocks(struct pfl_study *study, const struct pfl_threads *threads,
                             const struct pfl_rank_clocks *clocks)
{
    int64_t most = 0, longest = 0;
    for (uint32_t track = 0; clocks->lines && track < threads->track_count; track++) {
        struct pfl_track_role role = threads->tracks[track];
        int64_t offset = pfl_corrected(clocks, track, clocks->middle) - clocks->middle;
        if (role.is_thread) {
            most = MAX(most,
                       MAX(llabs(role.lifetime.from - role.recorded.from), llabs(role.lifetime.to - role.recorded.to)));
            longest = MAX(longest, pfl_period_length(role.lifetime));
        }
        if (pfl_study_wants(study, TABLE_clock_offsets) && pfl_filter_keeps_track(study->filter, track))
            TRY(clock_offsets_add(study->out->of[TABLE_clock_offsets],
                                  (struct clock_offsets_row){track, pfl_rank_of(study, track), offset,
                                                             clocks->lines[role.process].drift}));
    }
    if (!pfl_study_wants(study, TABLE_findings) || pfl_share(most, longest) < PFL_WORTH_A_NOTE)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "The ranks' clocks are skewed, and were moved by up to %s to measure waits. Time lines show them as "
             "recorded; `perfloom table clock_offsets` has the corrections.",
             pfl_human_time(most).text);
    return pfl_findings_add(&study->findings, (struct pfl_finding){.rule = pfl_cstr("corrected_clocks")}, &message);
}

static pfl_error *examine_collectives(struct pfl_study *study, const struct pfl_threads *threads,
                                      const struct pfl_anomaly *partial)
{
    if (!partial->count)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%s %s not recorded alike by all members", pfl_human_count(partial->count).text,
             partial->count == 1 ? "collective or barrier was" : "collectives or barriers were");
    put_peer(&message, study, threads, partial->count == 1 ? ", as seen from " : ", such as one of ", partial->track);
    pfl_puts(&message, ". Waits there may be wrong; check that the tracer recorded every rank from start to end.");
    return add_warning(study, threads, "unmatched_collectives", partial->track, &message);
}

pfl_error *pfl_report_long_startup(struct pfl_study *study, const struct pfl_threads *threads,
                                   const struct pfl_self_times *times)
{
    if (threads->thread_count < 2 || pfl_share(times->in_init, times->total) < LONG_START)
        return NULL;
    int64_t first = times->init_end;
    for (uint32_t track = 0; track < threads->track_count; track++)
        first = MIN(first, threads->tracks[track].lifetime.from);
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "%s of all time is in MPI_Init, which lowers every share and efficiency. Leave it out with --from %" PRId64
             "us.",
             pfl_human_percent(times->in_init, times->total).text, (times->init_end - first) / 1000 + 1);
    return pfl_findings_add(&study->findings, (struct pfl_finding){.rule = pfl_cstr("long_startup")}, &message);
}

static pfl_error *examine_archive(struct pfl_study *study)
{
    if (!study->source->lacks_messages)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_puts(&message, "The archive says that it lacks some MPI events, as a cut does, so waits are missing. "
                       "Report on the whole archive, with --from, --to or --track.");
    struct pfl_finding finding = {.rule = pfl_cstr("incomplete_messages"), .warning = true};
    return pfl_findings_add(&study->findings, finding, &message);
}

pfl_error *pfl_report_anomalies(struct pfl_study *study, const struct pfl_threads *threads,
                                const struct pfl_message_anomalies *messages, const struct pfl_anomaly *collectives)
{
    TRY(examine_archive(study));
    TRY(examine_unmatched(study, threads, messages));
    TRY(examine_clocks(study, threads, &messages->early_receives));
    return examine_collectives(study, threads, collectives);
}
