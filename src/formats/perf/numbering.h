// Gives each sample the number of its raw stack.
//
// A stack is known by a 64-bit hash of its path. The threads that decode look it up, and if it is new, its callers from
// the leaf on. Only new stacks wait for the serial step, which numbers them. What a thread finds depends on timing, but
// it is what the serial step would have found.
#pragma once

#include "formats/perf/known.h"
#include "import/raw_stacks.h"

/** One frame of a path, which is followed from its root. */
struct perf_step {
    uint64_t path;   /**< The hash of the path up to here. */
    uint64_t offset; /**< In the binary, or the address where there is no file. */
    uint32_t binary; /**< PFL_NONE where nothing is mapped. */
    uint32_t site;   /**< Set only in a run's new steps, and there PFL_NONE unless it was known. */
};

/** The hashes of the empty paths under a whole stack and under one that was cut off. */
#define PERF_WHOLE_PATH UINT64_C(0x8f14e45fceea167a)
#define PERF_CUT_PATH UINT64_C(0xc9f0f895fb98ab91)

/** A site as one word. The sites of one binary all differ in it. */
static inline uint64_t perf_site_label(uint32_t binary, uint64_t offset)
{
    return offset + binary * UINT64_C(0xd6e8feb86659fd93);
}

static inline uint64_t perf_longer_path(uint64_t path, uint64_t label)
{
    uint64_t product = (path + label) * UINT64_C(0x9e3779b97f4a7c15);
    return product ^ product >> 29;
}

/** A sample's stack, as the steps that follow the path of a root or of an earlier stack of its run. */
struct perf_stack_delta {
    uint64_t base_path;
    uint32_t *stack; /**< Gets its number. Until then it has that of the base, where that is known. */
    uint32_t steps;
    bool has_base;
};

/** Each delta has its share of the steps. A zeroed one is empty. */
struct perf_stack_deltas {
    VEC(struct perf_stack_delta) list;
    VEC(struct perf_step) steps;
};

static inline void perf_stack_deltas_free(struct perf_stack_deltas *deltas)
{
    free(deltas->list.at);
    free(deltas->steps.at);
}

/** Zero it, and call perf_numbering_init(). */
struct perf_numbering {
    struct pfl_raw_stacks *raw;
    struct perf_known stacks, sites;
};

MUST_USE pfl_error *perf_numbering_init(struct perf_numbering *numbering, struct pfl_raw_stacks *raw);
void perf_numbering_free(struct perf_numbering *numbering);
/** Frees what only threads in perf_skip_known() could still need. There must be none. */
void perf_numbering_tidy(struct perf_numbering *numbering);

enum { PERF_MOST_MET = 128 };

/** In parallel: empties `met`, which has at most PERF_MOST_MET deltas, and appends to `fresh` those of its steps that
 * do not lead to known stacks. */
MUST_USE pfl_error *perf_skip_known(const struct perf_numbering *numbering, struct perf_stack_deltas *met,
                                    struct perf_stack_deltas *fresh);

/** One run after another: numbers the stacks of the remaining steps, and adds their new sites. */
MUST_USE pfl_error *perf_number_stacks(struct perf_numbering *numbering, const struct perf_stack_deltas *fresh);
