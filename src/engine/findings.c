#include "engine/findings.h"

#include "base/number.h"
#include "table/schemas/answers.h"
#include "table/schemas/common.h"

void pfl_findings_free(struct pfl_findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        free(findings->list.at[i].message);
    free(findings->list.at);
    free(findings->covered.at);
}

pfl_error *pfl_findings_add(struct pfl_findings *findings, struct pfl_finding finding, struct pfl_buffer *message)
{
    pfl_buffer_cstr(message);
    TRY(pfl_buffer_check(message));
    finding.message = message->at;
    finding.turn = findings->list.count;
    TRY(VEC_PUSH(&findings->list, finding));
    *message = (struct pfl_buffer){0};
    return NULL;
}

static void put_sentence(struct pfl_buffer *out, struct pfl_str text)
{
    pfl_puts(out, out->size ? " " : "");
    size_t start = out->size;
    pfl_put_str(out, text);
    if (out->size > start && out->at[start] >= 'a' && out->at[start] <= 'z')
        out->at[start] = (char)(out->at[start] - 'a' + 'A');
    pfl_putc(out, '.');
}

// A diagnostic that counts samples matters by its share of them. Any other keeps its severity.
static pfl_error *examine_diagnostic(struct pfl_findings *findings, struct diagnostics_row row)
{
    struct pfl_finding finding = {row.kind, {0}, NULL, pfl_str_is(row.severity, "warning"), INFINITY};
    for (size_t i = 0; i < findings->covered.count; i++)
        if (pfl_str_is(row.kind, findings->covered.at[i]))
            return NULL;
    bool lost = pfl_str_is(row.kind, "lost_samples");
    SCOPED_BUFFER(message);
    put_sentence(&message, row.message);
    if (lost || pfl_str_ends(row.kind, "stacks") || pfl_str_starts(row.kind, "stacks")) {
        int64_t whole = findings->samples + (lost ? MIN(row.count, INT64_MAX - findings->samples) : 0);
        finding.share = pfl_share(row.count, whole);
        finding.warning |= finding.share >= PFL_WORTH_A_WARNING;
        if (!lost && finding.share < PFL_WORTH_A_NOTE) // A few stacks are always faulty.
            return NULL;
        message.size -= message.size != 0;
        pfl_putf(&message, " (%s of all).", pfl_human_percent(row.count, whole).text);
    }
    put_sentence(&message, row.remedy);
    return pfl_findings_add(findings, finding, &message);
}

static int gravest_first(const void *left, const void *right)
{
    const struct pfl_finding *a = left, *b = right;
    int order = ORDER(b->warning, a->warning);
    order = order ? order : ORDER(b->share, a->share);
    return order ? order : ORDER(a->turn, b->turn);
}

pfl_error *pfl_findings_list(struct pfl_findings *findings, struct pfl_table_set *tables)
{
    const struct pfl_batch *diagnostics = tables->of[TABLE_diagnostics];
    for (size_t i = 0; i < diagnostics->rows; i++)
        TRY(examine_diagnostic(findings, diagnostics_get(diagnostics, i)));
    VEC_SORT(&findings->list, gravest_first);
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct pfl_finding *finding = &findings->list.at[i];
        double share = finding->share > 0 && isfinite(finding->share) ? MIN(finding->share, 1) : NAN;
        TRY(findings_add(tables->of[TABLE_findings],
                         (struct findings_row){finding->rule, pfl_cstr(finding->warning ? "warning" : "note"),
                                               finding->subject, pfl_cstr(finding->message), share}));
    }
    return NULL;
}
