// `--fail-on`: the outcomes of a comparison that make the exit code 3.
#pragma once

#include "base/error.h"

/** Sets of `enum pfl_outcome`. A command lets the library fill `outcomes`. */
struct gate {
    unsigned fail_on, outcomes;
};

/** The verdicts that can trip it, in turn, and then NULL. */
const char *verdict_name(size_t index);

/** Adds to a `fail_on`, from verdicts with commas between. */
pfl_error *parse_fail_on(const char *name, const char *text, void *out);

#define FAIL_ON_OPTION                                                                              \
    {                                                                                               \
        "--fail-on", "VERDICT,...", "exit with 3 on slower, faster or inconclusive", parse_fail_on, \
            SETTING(gate.fail_on)                                                                   \
    }

/** Whether the gate tripped. If so, it says why on stderr. */
bool gate_trips(const struct gate *gate);
