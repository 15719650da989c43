// Puts into words why a parallel program waits.
#include "subjects/mpi/parallel.h"

#include "base/number.h"
#include "base/text.h"

/** A region is named as the cause if it makes up this share of the delay. */
#define TELLING 0.25

static const struct {
    const char *noun, *remedy;
} advice[PFL_WAIT_KINDS] = {
    [PFL_LATE_SENDER] = {"waits for a late sender", "send earlier"},
    [PFL_LATE_RECEIVER] = {"waits for a late receiver", "post the receive earlier"},
    [PFL_WAIT_AT_BARRIER] = {"waits at a barrier", "drop the barrier"},
    [PFL_WAIT_AT_NXN] = {"waits at an NxN collective", "use a non-blocking collective"},
    [PFL_LATE_BROADCAST] = {"waits for a late broadcast", "broadcast earlier"},
    [PFL_EARLY_REDUCE] = {"waits of an early reduce's root", "give the root more"},
    [PFL_WAIT_AT_OMP_BARRIER] = {"waits at an OpenMP barrier", "try schedule(dynamic) or nowait"},
};

// Time in MPI is a symptom, so only the program's own regions are candidates.
static pfl_name slowest_region(const struct pfl_parallel *parallel, unsigned probe, struct pfl_blame blame)
{
    const pfl_probe_sum_list *sums = &parallel->probes.by_name;
    pfl_name best = 0;
    for (pfl_name name = 1; name < sums->count; name++) {
        int64_t excess = sums->at[name].of[probe];
        struct pfl_load region = {.name = name};
        if (excess <= 0 || pfl_share(excess, blame.measured) < TELLING)
            continue;
        region.in_mpi = pfl_is_mpi_name(pfl_dict_cstr(&parallel->study->source->names, name));
        int order = !best ? 1 : ORDER(excess, sums->at[best].of[probe]);
        order = order ? order : pfl_name_order(parallel->study, best, name);
        best = pfl_is_useful(parallel, &region) && order > 0 ? name : best;
    }
    return best;
}

static pfl_error *put_region(struct pfl_buffer *out, const struct pfl_parallel *parallel, const char *before,
                             pfl_name name, const char *after)
{
    struct pfl_str text;
    TRY(pfl_region_text(parallel->study, name, &text));
    if (name)
        pfl_putf(out, "%s%.*s%s", before, STR_ARGS(pfl_bare_name(text)), after);
    return NULL;
}

static pfl_error *put_place(struct pfl_buffer *out, const struct pfl_parallel *parallel, uint32_t node)
{
    const struct pfl_node *nodes = parallel->paths.nodes.at;
    pfl_puts(out, node ? "" : "outside all regions");
    TRY(put_region(out, parallel, "in ", nodes[node].label, ""));
    return put_region(out, parallel, " under `", nodes[nodes[node].parent].label, "`");
}

static pfl_error *put_cause(struct pfl_buffer *out, const struct pfl_parallel *parallel, unsigned index,
                            struct pfl_blame blame, const char *culprit, const char *workers)
{
    pfl_name region = slowest_region(parallel, index, blame);
    if (blame.share > PFL_CLEAR_CULPRIT)
        pfl_putf(out, ", because %s is late", culprit);
    else
        pfl_putf(out, ", because several %ss are late", workers);
    TRY(put_region(out, parallel, " from `", region, "`"));
    if (blame.share <= PFL_CLEAR_CULPRIT)
        pfl_putf(out, ", most of all %s (about %.0f%%)", culprit, blame.share * 100);
    pfl_puts(out, ".");
    return NULL;
}

static void put_advice(struct pfl_buffer *out, const struct pfl_parallel *parallel, unsigned index,
                       struct pfl_blame blame, const char *worker)
{
    const struct pfl_wait_group *group = &parallel->groups.at[index];
    pfl_putf(out, " That is %s of %s, on %s %s%s%s.", pfl_human_time(group->duration).text, advice[group->kind].noun,
             pfl_human_count(group->tracks).text, worker, pfl_plural(group->tracks),
             blame.indirect > TELLING ? ", passed on from one to the next" : "");
    if (!index || group->kind != group[-1].kind)
        pfl_putf(out, " Even out the work, or %s.", advice[group->kind].remedy);
}

pfl_error *pfl_explain_group(const struct pfl_parallel *parallel, unsigned index, struct pfl_blame blame)
{
    const struct pfl_wait_group *group = &parallel->groups.at[index];
    bool in_team = group->kind == PFL_WAIT_AT_OMP_BARRIER;
    const char *worker = in_team ? "thread" : "rank";
    struct pfl_finding finding = {.rule = pfl_cstr(pfl_wait_kinds[group->kind]),
                                  .share = pfl_share(group->duration, parallel->total)};
    finding.warning = (index ? finding.share : pfl_share(parallel->waiting, parallel->total)) >= PFL_WORTH_A_WARNING;
    TRY(pfl_name_worker(parallel, blame.culprit, in_team, &finding.subject));
    SCOPED_BUFFER(message);
    if (!index)
        pfl_putf(&message, "%s of all time is waiting; ", pfl_human_percent(parallel->waiting, parallel->total).text);
    pfl_putf(&message, "%s of %s is ", pfl_human_percent(group->duration, parallel->waiting).text,
             index ? "the waiting" : "that");
    TRY(put_place(&message, parallel, group->node));
    TRY(put_cause(&message, parallel, index, blame, finding.subject.at, worker));
    put_advice(&message, parallel, index, blame, worker);
    return pfl_findings_add(&parallel->study->findings, finding, &message);
}
