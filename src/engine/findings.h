// Gathers and ranks findings. Each gives its evidence and a remedy; docs/findings.md lists them.
#pragma once

#include "base/vec.h"
#include "table/batch.h"

// Shares of the whole. Below the first a fault is not mentioned; from the second on it is a warning.
#define PFL_WORTH_A_NOTE 0.01
#define PFL_WORTH_A_WARNING 0.05

/** `rule` and `subject` must live until the findings are listed, which is before any analysis is destroyed. */
struct pfl_finding {
    struct pfl_str rule, subject;
    char *message;
    bool warning;
    double
        share; /**< What is at stake. It orders the findings: INFINITY goes first and 0 last, and both show as null. */
    size_t turn;
};

/** A zeroed one is empty. */
struct pfl_findings {
    VEC(struct pfl_finding) list;
    VEC(const char *) covered; /**< Kinds of diagnostics that an analysis speaks of itself. */
    int64_t samples;
};

static inline double pfl_share(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

/** Takes the text of `message`, and leaves it empty. */
MUST_USE pfl_error *pfl_findings_add(struct pfl_findings *findings, struct pfl_finding finding,
                                     struct pfl_buffer *message);
/** Adds what the table `diagnostics` has to say, and fills the table `findings`. */
MUST_USE pfl_error *pfl_findings_list(struct pfl_findings *findings, struct pfl_table_set *tables);
void pfl_findings_free(struct pfl_findings *findings);
