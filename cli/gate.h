// `--fail-on`: the outcomes of a comparison that make the exit code 3.
#pragma once

#include "base/error.h"

/** Sets of `enum pfl_outcome`. A command lets the library fill `outcomes`. */
struct gate {
    unsigned fail_on, outcomes;
    int rank_exit_code; /**< Of a recorded rank that failed. It becomes ours, since the launcher passes it on. */
};

/** The verdicts that can trip it, in turn, and then NULL. */
const char *verdict_name(size_t index);

/** Adds to a `fail_on`, from verdicts with commas between. */
pfl_error *parse_fail_on(const char *name, const char *text, void *out);

#define FAIL_ON_OPTION                                                                                             \
    {                                                                                                              \
        "--fail-on", "VERDICT,...", "exit with 3 on slower, faster or inconclusive, or no verdict", parse_fail_on, \
            SETTING(gate.fail_on)                                                                                  \
    }

/** For the options of a report or a comparison. */
#define JUDGING_OPTIONS(threshold, metric)                                                                            \
    {"--threshold", "P", "a change under P% is no change (default: 2, or 10 for drift)", parse_percent,               \
     SETTING(threshold)},                                                                                             \
        {"--gate", "METRIC", "the metric that decides; METRIC:higher or :lower says which way is better", parse_text, \
         SETTING(metric)},                                                                                            \
        FAIL_ON_OPTION

/** Fails if the gate could not work, since the user has to say what decides. */
MUST_USE pfl_error *gate_check_meaning(const struct gate *gate);

/** Whether the gate tripped. If so, it says why on stderr. */
bool gate_trips(const struct gate *gate);
