// Go's mutex and block profiles have the same metrics, and so have its heap and allocs profiles. They are not runs of
// one benchmark.
#pragma once

#include "subjects/results/side.h"

/** Fills `kinds`, while the table `profile` still has the innermost functions. */
MUST_USE pfl_error *pfl_note_kinds(struct pfl_side *side, const pfl_trace *trace);
/** If both kinds of such a pair are there, each gets a benchmark. Fails if each side has only one of them. */
MUST_USE pfl_error *pfl_keep_kinds_apart(struct pfl_side *baseline, struct pfl_side *candidate);
