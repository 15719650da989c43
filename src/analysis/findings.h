// What to know before trusting a profile. Each finding gives its evidence and a remedy; docs/findings.md lists them.
#pragma once

#include "analysis/costs.h"

struct pfl_finding {
    struct pfl_str rule, subject;
    char *message;
    bool warning;
    double share; /**< Of the profile that is in doubt. Orders the findings. */
    size_t turn;
};

/** A zeroed one is empty. */
struct pfl_findings {
    VEC(struct pfl_finding) list;
    int64_t samples;
    size_t metrics;
};

/** Call it for each metric that has any cost. */
MUST_USE pfl_error *pfl_findings_examine(struct pfl_findings *findings, const struct pfl_metric_costs *metric);
/** Adds what `diagnostics` has to say, and fills `findings`. */
MUST_USE pfl_error *pfl_findings_list(struct pfl_findings *findings, const struct pfl_study *study);
void pfl_findings_free(struct pfl_findings *findings);
