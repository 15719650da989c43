#include "subjects/io/page/findings.h"

enum { MOST_FINDINGS = 5 };

// It is zeroed for a finding that no rule of this subject made, such as one on damage.
static struct io_evidence_row evidence_of(const struct pfl_io_section *section, struct pfl_str message)
{
    const struct pfl_batch *rows = section->tables->of[TABLE_io_evidence];
    for (size_t i = 0; i < rows->rows; i++)
        if (pfl_str_order(io_evidence_get(rows, i).message, message) == 0)
            return io_evidence_get(rows, i);
    return (struct io_evidence_row){0};
}

// Darshan keeps only sums of the files that all ranks opened. They are in a last row, and in no rank's own.
static bool ranks_are_complete(const struct pfl_io_section *section, struct pfl_str module)
{
    struct pfl_io_rows rows = pfl_io_rows_of(section, TABLE_io_ranks, module);
    return rows.count && io_ranks_get(rows.batch, rows.first + rows.count - 1).rank >= 0;
}

static void find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *out)
{
    const struct pfl_io_section *section = context;
    struct io_evidence_row found = evidence_of(section, finding.message);
    if (!found.message.size)
        return;
    bool is_straggler = pfl_str_is(finding.rule, "straggler");
    if (found.log.size)
        *out = (struct pfl_evidence){"log", .row = found.log};
    else if (pfl_str_is(finding.rule, "small_requests"))
        *out = (struct pfl_evidence){"sizes", found.module};
    else if (pfl_str_is(finding.rule, "hot_ost"))
        *out = (struct pfl_evidence){"osts", .row = finding.subject};
    else if (is_straggler && (!found.file.size || ranks_are_complete(section, found.module)))
        *out = (struct pfl_evidence){"ranks", found.module, finding.subject};
    else if (is_straggler || (found.file.size && pfl_str_order(found.file, finding.subject) == 0))
        *out = (struct pfl_evidence){"files", found.module, found.file};
    else if (pfl_io_rows_of(section, TABLE_io_costs, finding.subject).count)
        *out = (struct pfl_evidence){"layers", .row = finding.subject};
    pfl_page_keep(section->page, finding.subject);
    pfl_page_keep(section->page, found.file);
}

void pfl_io_put_findings(struct pfl_io_section *section)
{
    pfl_page_findings(section->page,
                      (struct pfl_finding_list){section->tables->of[TABLE_findings], MAX(section->top, MOST_FINDINGS),
                                                true, find_evidence, section});
}
