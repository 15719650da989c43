// The call stack of one location: turns entries and exits into `slices` and `call_paths`.
//
// An explicit task has a stack of its own, which stands on top of the implicit task's while it runs. When it is
// suspended its open calls end as slices, and go on as `resumed` ones later. So slices always nest, and time is
// charged only to the task that ran.
#pragma once

#include "base/trie.h"
#include "formats/otf2/archive.h"

#define OTF2_COST_COLUMNS                                                                                 \
    (PFL_BIT(slices_name) | PFL_BIT(slices_duration) | PFL_BIT(slices_self) | PFL_BIT(slices_recursive) | \
     PFL_BIT(slices_resumed) | PFL_COLUMN_BIT(PFL_SOURCE_COLUMN))

/** A region as one location uses it. */
struct otf2_callee {
    uint32_t key; /**< The local id plus one, in the cache; 0 in an empty entry. */
    pfl_name name, category;
    uint32_t slot; /**< Of `open_counts`; regions of one name share it. */
};

struct otf2_call {
    struct otf2_callee callee; /**< A key of 0 sends its exit down the careful path. */
    int64_t start, uncharged;  /**< The clocks at its entry. */
    uint32_t path, depth;
    // Only set where the key is 0:
    bool resumed, early; /**< `early`: entered before the filter's window. */
};

struct otf2_task {
    uint32_t team;
    uint64_t id;
    bool is_explicit;
    size_t floor; /**< The calls that lie under its own. */
};

struct otf2_suspended {
    bool unseen; /**< It was suspended before the filter's window, so its calls have not been counted. */
    VEC(struct otf2_callee) calls;
};

struct otf2_calls {
    struct pfl_scan *scan;
    uint32_t track;
    struct pfl_batch *slices;
    bool whole, with_paths; /**< `whole`: more than the OTF2_COST_COLUMNS are wanted. */

    VEC(struct otf2_call) stack; /**< The first is no call: it is what the outermost ones are called from. */
    /**
     * The self time of all calls that have ended. The time less this is a clock that stands still for the callees of
     * any call, so what it gains during a call is that call's self time.
     */
    int64_t charged;
    VEC(uint32_t) open_counts;
    struct pfl_map slots;          /**< Name to slot. */
    VEC(struct otf2_callee) cache; /**< By the low bits of the local id; its length is a power of two. */
    size_t cache_misses;
    struct pfl_trie paths;

    struct otf2_task task;
    VEC(struct otf2_task) outer_tasks; /**< Those that began the teams now running. */
    struct pfl_map suspended_index;
    VEC(struct otf2_suspended) suspended;
    VEC(uint32_t) free_suspended;
};

MUST_USE pfl_error *otf2_calls_init(struct otf2_calls *calls, struct pfl_scan *scan, uint32_t track,
                                    struct pfl_batch *slices);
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

static inline struct otf2_call *otf2_top_call(const struct otf2_calls *calls)
{
    return &calls->stack.at[calls->stack.count - 1];
}

/** Sends the exit from the innermost call down the careful path. */
static inline void otf2_watch_exit(struct otf2_calls *calls)
{
    struct otf2_call *call = otf2_top_call(calls);
    if (call->callee.key)
        call->resumed = call->early = false;
    call->callee.key = 0;
}

static inline uint32_t otf2_path_hash(uint32_t parent, pfl_name name)
{
    return (uint32_t)(((uint64_t)parent << 32 | name) * 0x9e3779b97f4a7c15 >> 32) + parent * 0x85ebca6bU;
}
