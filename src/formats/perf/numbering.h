// Gives each sample the number of its raw stack.
//
// The threads that decode look each stack up in the table of known stacks. Only new ones wait for the serial step,
// which numbers them. What a thread finds depends on timing, but it is what the serial step would have found.
#pragma once

#include "base/trie.h"
#include "formats/perf/decode.h"
#include "import/raw_stacks.h"

/** Zero it, initialise `lock` and set `raw`. */
struct perf_numbering {
    struct pfl_raw_stacks *raw;
    struct pfl_trie known;
    pthread_rwlock_t lock;                  /**< Keeps the trie's entries in their place. */
    struct pfl_map sites;                   /**< (binary, offset) to a site. */
    VEC(uint32_t) paths[PERF_THREAD_SLOTS]; /**< By depth, the stacks of each slot that decoding did not know. */
};

void perf_numbering_free(struct perf_numbering *numbering);

/** In parallel: gives the run those of the decoder's steps that do not lead to known stacks. */
MUST_USE pfl_error *perf_skip_known(struct perf_numbering *numbering, struct perf_decoder *decoder,
                                    struct perf_decoded_run *run);

/** One run after another: numbers the stacks of the remaining steps, and adds their new sites. */
MUST_USE pfl_error *perf_number_stacks(struct perf_numbering *numbering, struct perf_decoded_run *run);
