// The threads and address spaces of a recording at every point in time. Epoch N is the state after the first N changes.
#pragma once

#include "base/dict.h"
#include "base/long_work.h"
#include "formats/perf/space.h"

/** Records are ordered by time, and within one time by their place in the file. */
struct perf_order {
    uint64_t time, place;
};

enum perf_change_kind {
    CHANGE_SEEN,
    CHANGE_MAP,
    CHANGE_KERNEL_MAP,
    CHANGE_JIT_MAP,
    CHANGE_NAME,
    CHANGE_EXEC,
    CHANGE_FORK,
    CHANGE_LISTED,
    CHANGE_EXIT
};

/** SEEN is a thread's first sample. LISTED is a fork that perf made up for a thread that was already running. */
struct perf_change {
    struct perf_order when;
    enum perf_change_kind kind;
    uint32_t pid, tid;
    union {
        struct perf_mapping mapping;
        pfl_name name;
        struct {
            uint32_t pid, tid;
        } parent;
    };
};

struct perf_thread {
    uint32_t pid, tid;
    pfl_name name;
    uint32_t leader;     /**< The main thread of its process, or PFL_NONE. */
    uint32_t parent_pid; /**< Of the thread that forked it; 0 if unknown. */
    bool forked, exited, sampled;
    uint64_t start, end; /**< 0 if unknown. */
};

/** From an epoch on, a pid or tid stands for this space or thread. */
struct perf_id_owner {
    uint32_t id, since, index;
};

struct perf_id_history {
    VEC(struct perf_id_owner) list;
    struct pfl_map latest;
};

enum { PERF_KERNEL_SPACE = 0 };

struct perf_history {
    VEC(struct perf_change) changes; /**< Filled in any order; freed by the replay. */
    VEC(struct perf_order) epochs;
    VEC(struct perf_thread) threads; /**< By track. */
    VEC(struct perf_space) spaces;
    struct perf_id_history thread_ids, space_ids;
    struct perf_id_history jit_ids; /**< By pid, a space of the functions that its runtime has announced. */
};

MUST_USE pfl_error *perf_history_replay(struct perf_history *history, const struct pfl_job *job);
void perf_history_free(struct perf_history *history);

static inline bool perf_is_before(struct perf_order a, struct perf_order b)
{
    return a.time < b.time || (a.time == b.time && a.place < b.place);
}

uint32_t perf_search_epoch(const struct perf_history *history, struct perf_order when);

/** The epoch of a sample. `guess`, such as that of the sample before, is tried first. */
static inline uint32_t perf_epoch_of(const struct perf_history *history, struct perf_order when, uint32_t guess)
{
    const struct perf_order *epochs = history->epochs.at;
    if (likely((!guess || !perf_is_before(when, epochs[guess - 1])) &&
               (guess == history->epochs.count || perf_is_before(when, epochs[guess]))))
        return guess;
    return perf_search_epoch(history, when);
}

/** What is mapped where. A few recent answers serve nearly all questions. A zeroed one is empty. */
struct perf_mapping_cache {
    struct perf_recent {
        struct perf_region region;
        uint32_t space, epoch;
    } recent[4];
    unsigned oldest;
};

/** It is valid until the next question. */
static inline const struct perf_region *perf_region_at(const struct perf_history *history,
                                                       struct perf_mapping_cache *mappings, uint32_t space,
                                                       uint32_t epoch, uint64_t address)
{
    for (size_t i = 0; i < COUNT_OF(mappings->recent); i++) {
        const struct perf_recent *recent = &mappings->recent[i];
        if (address - recent->region.low < recent->region.high - recent->region.low && recent->space == space &&
            recent->epoch == epoch)
            return &recent->region;
    }
    struct perf_recent *oldest = &mappings->recent[mappings->oldest++ % COUNT_OF(mappings->recent)];
    *oldest = (struct perf_recent){perf_space_find(history->spaces.at, space, epoch, address), space, epoch};
    return &oldest->region;
}

static inline const struct perf_mapping *perf_mapping_at(const struct perf_history *history,
                                                         struct perf_mapping_cache *mappings, uint32_t space,
                                                         uint32_t epoch, uint64_t address)
{
    return perf_region_at(history, mappings, space, epoch, address)->mapping;
}

/** The thread or space that an id stood for at an epoch, or PFL_NONE. */
uint32_t perf_owner_of_id(const struct perf_id_history *ids, uint32_t id, uint32_t epoch);
