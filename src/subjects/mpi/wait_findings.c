#include "subjects/mpi/wait_findings.h"

#include "base/number.h"
#include "base/text.h"

// The costliest group stands for all waiting, which may be spread over many small ones.
unsigned pfl_groups_to_explain(const struct pfl_wait_sums *waits, int64_t total, unsigned most)
{
    unsigned count = 0;
    while (count < MIN(waits->groups.count, most) &&
           pfl_share(count ? waits->groups.at[count].duration : waits->total, total) >= PFL_WORTH_A_NOTE)
        count++;
    return count;
}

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

static pfl_error *put_cause(struct pfl_buffer *out, const struct pfl_study *study, struct pfl_root_cause cause,
                            const char *culprit, const char *noun)
{
    if (cause.share > PFL_CLEAR_CULPRIT)
        pfl_putf(out, ", because %s is late", culprit);
    else
        pfl_putf(out, ", because several %ss are late", noun);
    TRY(put_region(out, study, " from `", cause.region, "`"));
    if (cause.share <= PFL_CLEAR_CULPRIT)
        pfl_putf(out, ", most of all %s (about %.0f%%)", culprit, cause.share * 100);
    pfl_puts(out, ".");
    return NULL;
}

static void put_advice(struct pfl_buffer *out, const struct pfl_wait_sums *waits, unsigned index,
                       struct pfl_root_cause cause, const char *noun)
{
    const struct pfl_wait_group *group = &waits->groups.at[index];
    pfl_putf(out, " That is %s of %s, on %s %s%s%s.", pfl_human_time(group->duration).text,
             pfl_wait_kinds[group->kind].noun, pfl_human_count(group->tracks).text, noun, pfl_plural(group->tracks),
             cause.indirect > PFL_NOTABLE_SHARE ? ", passed on from one to the next" : "");
    if (!index || group->kind != group[-1].kind)
        pfl_putf(out, " Even out the work, or %s.", pfl_wait_kinds[group->kind].remedy);
}

pfl_error *pfl_explain_waits(struct pfl_study *study, const struct pfl_threads *threads, const struct pfl_tree *tree,
                             const struct pfl_wait_sums *waits, int64_t total, unsigned index,
                             struct pfl_root_cause cause)
{
    const struct pfl_wait_group *group = &waits->groups.at[index];
    bool in_team = group->kind == PFL_WAIT_AT_OMP_BARRIER;
    const char *noun = in_team ? "thread" : "rank";
    struct pfl_finding finding = {.rule = pfl_cstr(pfl_wait_kinds[group->kind].name),
                                  .share = pfl_share(group->duration, total)};
    finding.warning = (index ? finding.share : pfl_share(waits->total, total)) >= PFL_WORTH_A_WARNING;
    TRY(pfl_name_rank(study, threads, cause.culprit, in_team, &finding.subject));
    SCOPED_BUFFER(message);
    if (!index)
        pfl_putf(&message, "%s of all time is waiting; ", pfl_human_percent(waits->total, total).text);
    pfl_putf(&message, "%s of %s is ", pfl_human_percent(group->duration, waits->total).text,
             index ? "the waiting" : "that");
    TRY(put_place(&message, study, tree->nodes.at, group->node));
    TRY(put_cause(&message, study, cause, finding.subject.at, noun));
    put_advice(&message, waits, index, cause, noun);
    return pfl_findings_add(&study->findings, finding, &message);
}
