// Sorts and pairs ranges of an overhead trace side by side, with the result of a single pass.
//
// What a record means depends on those before it, but seldom on any far back. So a worker starts a little before its
// range, and takes the state that it has reached there for a guess. The serial step accepts the range only if the one
// before ended in just that state. Otherwise it reads the range again.
#pragma once

#include "formats/litmus/pairer.h"
#include "formats/litmus/sorter.h"
#include "import/reader.h"

/** A pass over the records, as far as it has come. */
struct ft_pass {
    struct ft_sorter sorter;
    struct ft_pairer pairer;
    struct ft_block block;
};

MUST_USE pfl_error *ft_pass_create(const struct ft_file *file, bool best_effort, struct ft_pass **out);
/** Accepts NULL. */
void ft_pass_destroy(struct ft_pass *pass);

enum { FT_MOST_RANGES_AT_ONCE = 16 };

/** Set the first six members in a zeroed one. */
struct ft_ranges {
    const struct pfl_job *job;
    struct ft_pass **pass;             /**< The true one. It is exchanged for that of each range that is accepted. */
    struct pfl_batch *samples;         /**< It must have a `drain`. NULL if none are wanted. */
    const struct pfl_reducer *reducer; /**< With one, the samples of a guess go to a part, and do not wait. */
    void *context;
    /** Pairs a block, and adds its samples to `out` unless that is NULL. Several threads call it at once. */
    pfl_error *(*pair)(void *context, struct ft_pairer *pairer, const struct ft_block *block, struct pfl_batch *out);

    struct ft_guess {
        struct ft_pass *pass;
        struct pfl_buffer start; /**< The state at the start of the range. Empty if there is no guess. */
        struct pfl_batch samples;
        struct ft_ranges *ranges;
    } guesses[FT_MOST_RANGES_AT_ONCE];
};

/** Takes the true pass some way on. `*gave_up` tells that it stopped early, since the guesses kept being wrong. */
MUST_USE pfl_error *ft_ranges_next(struct ft_ranges *ranges, bool *gave_up);
void ft_ranges_free(struct ft_ranges *ranges);
