// The thread pool. Its one pattern is a pipeline: items are worked on in parallel and committed in order, so that
// results, and which error is reported, never depend on the number of threads.
#pragma once

#include "base/error.h"

enum { PFL_MOST_THREADS = 1024 };

struct pfl_pool;

/** `threads` includes the caller's; 0 means the CPUs allowed. Workers start when there is work for them. */
MUST_USE pfl_error *pfl_pool_create(unsigned threads, struct pfl_pool **out);
void pfl_pool_destroy(struct pfl_pool *pool);

unsigned pfl_pool_threads(const struct pfl_pool *pool);

/** How many slots keep the threads busy, when there are `items` to do. At least 1. */
unsigned pfl_pool_slots(const struct pfl_pool *pool, size_t items);

/** Item `index` has slot `index % slots` to itself from its fetch to its commit. Any stage may be NULL. */
struct pfl_pipeline {
    void *context;
    size_t count;
    unsigned slots;
    /** One at a time, in order. Sets `*end` if there is no such item, and so none after it. */
    pfl_error *(*fetch)(void *context, size_t index, unsigned slot, bool *end);
    /** In parallel. */
    pfl_error *(*work)(void *context, size_t index, unsigned slot);
    /** One at a time, in order. */
    pfl_error *(*commit)(void *context, size_t index, unsigned slot);
    /** Others commit only when they have nothing to start, so that what commits use stays in the caller's cache. */
    bool commits_on_caller;
};

/**
 * Runs a pipeline on the calling thread and on idle workers. Stages may run pipelines of their own, and the calling
 * thread helps with those when its own has nothing for it.
 * @return The error of the earliest item that failed. All items before it were committed, and none after it.
 */
MUST_USE pfl_error *pfl_pool_run(struct pfl_pool *pool, const struct pfl_pipeline *pipeline);
