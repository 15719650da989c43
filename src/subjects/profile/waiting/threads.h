// What each thread did at each time: its spans, and its samples of CPU time. `thread_states`, `blockers` and
// `wall_time` are made from them.
#pragma once

#include "subjects/profile/waiting/places.h"

struct pfl_thread_span {
    int64_t start, end;
    uint32_t node, waker;
    uint8_t kind; /**< An `enum pfl_activity`. */
    bool by_exit;
};

struct pfl_thread_sample {
    int64_t time, weight;
    uint32_t node;
};

/** Both lists are in time order, once the scan is over. */
struct pfl_thread {
    VEC(struct pfl_thread_span) spans;
    VEC(struct pfl_thread_sample) samples;
    int64_t running, runnable, blocked;
};

struct pfl_threads {
    struct pfl_costs *costs;
    bool with_stacks; /**< More than `thread_states` is wanted. */
    pfl_name clock, running, runnable;
    struct pfl_thread *of; /**< By track. */
    size_t count;
    struct pfl_place *places; /**< By node. */
};

/** Leaves `costs->threads` NULL if the source has no spans, or no table needs them. */
MUST_USE pfl_error *pfl_threads_create(struct pfl_costs *costs);
/** Accepts NULL. */
void pfl_threads_destroy(struct pfl_threads *threads);
/** Takes `samples` and `thread_spans`. */
MUST_USE pfl_error *pfl_threads_take(struct pfl_threads *threads, const struct pfl_batch *batch);
/** Lists the tables. Call it before the stacks are laid out. */
MUST_USE pfl_error *pfl_threads_finish(struct pfl_threads *threads);

MUST_USE pfl_error *pfl_list_blockers(const struct pfl_threads *threads);
MUST_USE pfl_error *pfl_list_wall_time(const struct pfl_threads *threads);

/** The first span that ends after a time. */
static inline size_t pfl_span_from(const struct pfl_thread *thread, int64_t time)
{
    return FIRST_WITHOUT(i, 0, thread->spans.count, thread->spans.at[i].end <= time);
}

static inline size_t pfl_sample_from(const struct pfl_thread *thread, int64_t time)
{
    return FIRST_WITHOUT(i, 0, thread->samples.count, thread->samples.at[i].time < time);
}

/** What a thread did, and in which function. */
struct pfl_doing {
    uint32_t function, kind;
};

/** For a span off the CPU. */
static inline struct pfl_doing pfl_doing_in(const struct pfl_threads *threads, const struct pfl_thread_span *span)
{
    struct pfl_place place = threads->places[span->node];
    if (span->kind == PFL_IS_RUNNABLE)
        return (struct pfl_doing){place.runs_in, span->kind};
    // How Go parks an idle thread says nothing about what its goroutines wait for.
    return (struct pfl_doing){place.waits_in, place.hidden_by == PFL_IN_GO ? PFL_DOES_POLL : span->kind};
}

/** Time that one thread spent on something, while another waited for it. Either may be left zeroed. */
struct pfl_wait_sum {
    uint32_t track, waker;
    struct pfl_doing waiting, meanwhile;
    int64_t duration;
};

/** A zeroed one is empty. */
struct pfl_wait_sums {
    VEC(struct pfl_wait_sum) list;
    struct pfl_map halves, index;
};

void pfl_wait_sums_free(struct pfl_wait_sums *sums);
MUST_USE pfl_error *pfl_wait_sums_add(struct pfl_wait_sums *sums, struct pfl_wait_sum more);
/** The longest first. Nothing may be added afterwards. */
void pfl_wait_sums_sort(struct pfl_wait_sums *sums, const struct pfl_costs *costs);

/** These have no address for PFL_ROOT_FUNCTION. */
struct pfl_str pfl_own_name(const struct pfl_threads *threads, uint32_t function);
struct pfl_str pfl_own_module(const struct pfl_threads *threads, uint32_t function);
