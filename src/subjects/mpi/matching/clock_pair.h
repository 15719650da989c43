// Fits a line to the difference of two clocks: what must be added to the second to give the first.
#pragma once

#include "base/vec.h"

/** At a time t, `offset + drift * t` is added. */
struct pfl_clock_line {
    double offset, drift;
};

/** A difference is at least that of a message to the second clock, at most that of one from it, and near that of exits.
 */
enum pfl_clock_clue { PFL_AT_LEAST, PFL_AT_MOST, PFL_NEAR, PFL_CLOCK_CLUES };

struct pfl_clock_point {
    double time, difference; /**< The time is the second clock's. */
};

/** Each point stands for up to 2^`halvings` clues in a row: the tightest bound among them, or the first exit. */
struct pfl_clock_series {
    VEC(struct pfl_clock_point) points;
    uint64_t seen;
    unsigned halvings;
};

struct pfl_clock_pair {
    uint32_t first, second;
    struct pfl_clock_series series[PFL_CLOCK_CLUES];

    struct pfl_clock_line line;
    double doubt; /**< By how much the line may be off; infinite if it is bounded on one side only. */
};

void pfl_clock_pair_free(struct pfl_clock_pair *pair);
MUST_USE pfl_error *pfl_clock_pair_add(struct pfl_clock_pair *pair, enum pfl_clock_clue clue,
                                       struct pfl_clock_point point);

/** Sets `line` and `doubt`. `skew` is the most by which any effect in the trace precedes its cause. */
void pfl_clock_pair_fit(struct pfl_clock_pair *pair, double skew);
