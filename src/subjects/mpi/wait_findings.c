#include "subjects/mpi/wait_findings.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "subjects/mpi/hidden_waits.h"

/** Below this share of a cause's waiting in one place, the finding says that there are other places. */
#define ONE_PLACE 0.9
/** A cause is named if its cost is this many times what bad clocks could account for. */
#define ABOVE_CLOCK_ERROR 2

static pfl_error *put_region(struct pfl_buffer *out, const struct pfl_study *study, const char *before, pfl_name name,
                             const char *after)
{
    struct pfl_str text;
    TRY(pfl_region_text(study, name, &text));
    if (name)
        pfl_putf(out, "%s%.*s%s", before, STR_ARGS(pfl_bare_name(text)), after);
    return NULL;
}

static pfl_error *put_place(struct pfl_buffer *out, const struct pfl_study *study, const struct pfl_node *nodes,
                            uint32_t node)
{
    pfl_puts(out, node ? "" : "outside all regions");
    TRY(put_region(out, study, "in ", nodes[node].label, ""));
    return put_region(out, study, " under `", nodes[nodes[node].parent].label, "`");
}

static pfl_error *put_cause(struct pfl_buffer *out, const struct pfl_study *study, const struct pfl_root_cause *cause,
                            const char *culprit, const char *noun)
{
    if (cause->alone)
        pfl_putf(out, "because %s is late", culprit);
    else
        pfl_putf(out, "because several %ss are late", noun);
    TRY(put_region(out, study, " from `", cause->region, "`"));
    if (!cause->alone)
        pfl_putf(out, ", most of all %s (%.0f%%)", culprit, cause->share * 100);
    pfl_puts(out, ".");
    return NULL;
}

static void put_advice(struct pfl_buffer *out, const struct pfl_wait_evidence *evidence,
                       const struct pfl_root_cause *cause, enum pfl_wait_kind kind)
{
    int64_t saved = cause->region ? pfl_critical_imbalance(evidence->critical, evidence->means, cause->region) : 0,
            length = 0;
    for (size_t name = 0; name < evidence->critical->count; name++)
        length += evidence->critical->at[name];
    pfl_puts(out, " Even out the work");
    if (saved > 0)
        pfl_putf(out, " to save up to %s (%s of the run)", pfl_human_time(saved).text,
                 pfl_human_percent(saved, length).text);
    pfl_putf(out, ", or %s.", pfl_wait_kinds[kind].remedy);
}

// The named group in which most of a cause's waiting shows. NULL if that is next to none.
static const struct pfl_wait_group *main_place(const struct pfl_wait_sums *waits, const struct pfl_delay_cost *cost,
                                               double *share)
{
    unsigned most = 0;
    for (unsigned i = 1; i < PFL_NAMED_GROUPS; i++)
        most = cost->of[i] > cost->of[most] ? i : most;
    *share = cost->of[most] / pfl_delay_total(cost);
    return *share > 1 - ONE_PLACE ? &waits->groups.at[most] : NULL;
}

static pfl_error *explain(struct pfl_study *study, const struct pfl_wait_evidence *evidence,
                          const struct pfl_root_causes *causes, unsigned index, int64_t *led_back)
{
    const struct pfl_root_cause *cause = &causes->at[index];
    const struct pfl_wait_sums *waits = evidence->waits;
    double in_place;
    const struct pfl_wait_group *group = main_place(waits, &cause->cost, &in_place);
    enum pfl_wait_kind kind = group ? group->kind : cause->kind;
    int64_t cost = llround(MIN(pfl_delay_total(&cause->cost), (double)waits->total));
    bool in_team = pfl_is_among_threads(cause->kind);
    struct pfl_finding finding = {.rule = pfl_cstr(pfl_wait_kinds[kind].name),
                                  .share = pfl_share(cost, evidence->total)};
    finding.warning = (index ? finding.share : causes->explained / (double)evidence->total) >= PFL_WORTH_A_WARNING;
    TRY(pfl_name_rank(study, evidence->threads, cause->culprit, in_team, &finding.subject));

    SCOPED_BUFFER(message);
    if (!index)
        pfl_putf(&message, "%s of all time is waiting; ", pfl_human_percent(waits->total, evidence->total).text);
    pfl_putf(&message, "%s of %s is ", pfl_human_percent(cost, waits->total).text, index ? "the waiting" : "that");
    if (group) {
        TRY(put_place(&message, study, evidence->operations->calls.tree.nodes.at, group->node));
        pfl_puts(&message, in_place < ONE_PLACE ? " and elsewhere, " : ", ");
    }
    if (pfl_may_be_waiting(study, cause->region)) {
        *led_back += cost;
        TRY(put_region(&message, study, "and leads back to time in `", cause->region, "` that nothing explains."));
        pfl_putf(&message, " That is %s of waiting. Whoever was in that call may have waited too, so no rank is named.",
                 pfl_human_time(cost).text);
        finding.subject = (struct pfl_str){0};
        return pfl_findings_add(&study->findings, finding, &message);
    }
    TRY(put_cause(&message, study, cause, finding.subject.at, in_team ? "thread" : "rank"));
    pfl_putf(&message, " That is %s of %s.", pfl_human_time(cost).text,
             in_place < ONE_PLACE ? "waiting" : pfl_wait_kinds[kind].noun);
    put_advice(&message, evidence, cause, kind);
    return pfl_findings_add(&study->findings, finding, &message);
}

// How much of the waiting between processes may be due to clocks that are still off.
static double clock_error(const struct pfl_wait_evidence *evidence)
{
    const struct pfl_rank_clocks *clocks = &evidence->operations->clocks;
    return clocks->disorder.sum + clocks->doubt * (double)evidence->waits->between_processes / 2;
}

static pfl_error *blame_clocks(struct pfl_study *study, const struct pfl_wait_evidence *evidence)
{
    const struct pfl_rank_clocks *clocks = &evidence->operations->clocks;
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "The ranks' clocks disagree, and the trace does not tell how to correct them to better than %s. So the "
             "waits are unreliable, and no cause is named. Have the tracer record clock offsets, or use one clock.",
             pfl_human_time(MAX(clocks->disorder.worst, llround(clocks->doubt))).text);
    return pfl_findings_add(
        &study->findings,
        (struct pfl_finding){.rule = pfl_cstr("unreliable_clocks"), .warning = true, .share = INFINITY}, &message);
}

// The costliest cause stands for all waiting, which may be spread over many small ones.
pfl_error *pfl_explain_waits(struct pfl_study *study, const struct pfl_wait_evidence *evidence, int64_t *led_back)
{
    struct pfl_root_causes causes;
    TRY(pfl_find_root_causes(study, &evidence->operations->calls.tree, evidence->delays, &causes));
    double least = PFL_WORTH_A_NOTE * (double)evidence->total, error = clock_error(evidence);
    for (unsigned i = 0; i < causes.count && evidence->total; i++) {
        double cost = pfl_delay_total(&causes.at[i].cost);
        if (!pfl_is_among_threads(causes.at[i].kind) && cost < ABOVE_CLOCK_ERROR * error)
            return i || MAX(causes.explained, error) < least ? NULL : blame_clocks(study, evidence);
        if ((i ? cost : causes.explained) < least)
            break;
        TRY(explain(study, evidence, &causes, i, led_back));
    }
    return !causes.count && error > least ? blame_clocks(study, evidence) : NULL;
}
