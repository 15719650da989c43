// The findings about the recordings and profiles behind a comparison, such as lost samples or code without names.
#pragma once

#include "subjects/results/side.h"

/**
 * Moves what the sources of a side found against their own data to `findings`, each rule and subject once. `name` is
 * "baseline" or "candidate". The side must outlive the findings.
 */
MUST_USE pfl_error *pfl_examine_side(struct pfl_side *side, const char *name, struct pfl_findings *findings);

/** Tells of the sampled events that the verdict is not about. `gate` may have no address. */
MUST_USE pfl_error *pfl_examine_events(struct pfl_side *side, struct pfl_str gate, struct pfl_findings *findings);

/** Tells of the code without names in the profiles that `bench --explain` keeps. `side` may be NULL. */
MUST_USE pfl_error *pfl_examine_profiles(const struct pfl_result_set *set, const char *side,
                                         struct pfl_findings *findings);
