// What OTF2 adds to the builder of one location's slices: a cache of regions for the fast path, and OpenMP's tasks.
//
// An explicit task has a stack of its own, which stands on top of the implicit task's while it runs. When it is
// suspended its open calls end as slices, and go on as `resumed` ones later. So slices always nest, and time is
// charged only to the task that ran.
#pragma once

#include "formats/otf2/archive.h"
#include "import/slices.h"

struct otf2_task {
    uint32_t team;
    uint64_t id;
    bool is_explicit;
    size_t floor; /**< The calls that lie under its own. */
};

struct otf2_suspended {
    bool unseen; /**< It was suspended before the filter's window, so its calls have not been counted. */
    VEC(struct pfl_callee) calls;
};

struct otf2_calls {
    struct pfl_slice_builder slices;
    bool all_columns; /**< More than PFL_SLICE_COST_COLUMNS are wanted. */

    /** By the low bits of the key, which is the region's local id plus one. Its length is a power of two. */
    VEC(struct pfl_callee) cache;
    size_t cache_misses;

    struct otf2_task task;
    VEC(struct otf2_task) outer_tasks; /**< Those that began the teams now running. */
    struct pfl_map suspended_index;
    VEC(struct otf2_suspended) suspended;
    VEC(uint32_t) free_suspended;
};

MUST_USE pfl_error *otf2_calls_init(struct otf2_calls *calls, struct pfl_scan *scan, uint32_t track);
void otf2_calls_free(struct otf2_calls *calls);

/** `key` is the region's local id plus one, or 0 to keep it out of the cache. */
MUST_USE pfl_error *otf2_calls_enter(struct otf2_calls *calls, uint32_t key, pfl_name name, pfl_name category,
                                     int64_t now);
MUST_USE pfl_error *otf2_calls_leave(struct otf2_calls *calls, pfl_name name, int64_t now);
MUST_USE pfl_error *otf2_calls_switch(struct otf2_calls *calls, struct otf2_task next, int64_t now);
MUST_USE pfl_error *otf2_calls_begin_team(struct otf2_calls *calls);
void otf2_calls_end_team(struct otf2_calls *calls);
/** Ends every open call. If the trace should have done so itself, that is counted. */
MUST_USE pfl_error *otf2_calls_close(struct otf2_calls *calls, int64_t now, bool unexpected);
