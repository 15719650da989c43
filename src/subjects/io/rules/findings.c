#include "subjects/io/rules/findings.h"

#include "engine/findings.h"

// Shares of the run time. Below the first a fault is not mentioned; below the second it is only a note.
#define RUN_WORTH_A_NOTE 0.001
#define RUN_WORTH_A_WARNING 0.01
/** Nobody would change a program for less. */
#define SECONDS_WORTH_A_NOTE 0.1

bool pfl_io_matters(const struct pfl_io_findings *findings, double stake)
{
    if (!findings->partial && findings->io_time < findings->run_time * IO_SHARE_THAT_MATTERS)
        return false;
    return stake >= SECONDS_WORTH_A_NOTE && findings->io_time > 0 && stake >= findings->io_time * PFL_WORTH_A_NOTE &&
           stake >= findings->run_time * RUN_WORTH_A_NOTE;
}

pfl_error *pfl_io_add_finding(struct pfl_io_findings *findings, struct pfl_io_finding finding,
                              struct pfl_buffer *evidence)
{
    TRY(pfl_buffer_check(evidence));
    struct pfl_str text = pfl_buffer_str(evidence);
    evidence->size = 0;
    if (!finding.unmeasured && !pfl_io_matters(findings, finding.stake))
        return NULL;
    finding.subject = pfl_arena_copy(&findings->texts, pfl_cstr(finding.subject));
    finding.evidence = pfl_arena_copy(&findings->texts, text);
    finding.remedy = pfl_arena_copy(&findings->texts, pfl_cstr(finding.remedy ? finding.remedy : ""));
    finding.number = findings->list.count;
    return finding.subject && finding.evidence && finding.remedy ? VEC_PUSH(&findings->list, finding) : pfl_no_memory();
}

static pfl_error *grade(struct pfl_io_findings *findings, struct pfl_io_finding *finding)
{
    if (finding->unmeasured) {
        finding->warning = !finding->mild;
        finding->message = finding->evidence;
        return NULL;
    }
    double stake = MIN(finding->stake, findings->io_time);
    finding->share = stake / findings->io_time;
    finding->warning =
        !finding->mild && finding->share >= PFL_WORTH_A_WARNING && stake >= findings->run_time * RUN_WORTH_A_WARNING;
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%s At stake: %s of the I/O time (%s). %s", finding->evidence,
             pfl_human_share(finding->share).text, pfl_human_seconds(stake).text, finding->remedy);
    TRY(pfl_buffer_check(&message));
    finding->message = pfl_arena_copy(&findings->texts, pfl_buffer_str(&message));
    return finding->message ? NULL : pfl_no_memory();
}

static int gravest_first(const void *left, const void *right)
{
    const struct pfl_io_finding *a = left, *b = right;
    int order = ORDER(b->warning, a->warning);
    order = order ? order : ORDER(b->share, a->share);
    return order ? order : ORDER(a->number, b->number);
}

pfl_error *pfl_io_grade_findings(struct pfl_io_findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        TRY(grade(findings, &findings->list.at[i]));
    VEC_SORT(&findings->list, gravest_first);
    return NULL;
}

void pfl_io_findings_free(struct pfl_io_findings *findings)
{
    free(findings->list.at);
    pfl_arena_free(&findings->texts);
}
