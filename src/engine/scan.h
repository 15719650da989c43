// The two ways to read a source: all partitions at once for an analysis, or one after another for a stream.
#pragma once

#include "engine/trace.h"
#include "table/arrow.h"

/** Takes batches on several *workers* at once. A worker carries one partition at a time. */
struct pfl_consumer {
    void *context;
    pfl_error *(*take)(void *context, unsigned worker, const struct pfl_batch *batch);
    /** Called when a worker's partition is over: one call at a time, in the order of the partitions. May be NULL. */
    pfl_error *(*commit)(void *context, unsigned worker);
};

unsigned pfl_worker_count(const struct pfl_opened *opened, const struct pfl_job *job);

/** Gives the consumer every table that is asked for, in one pass. Adds all that was lost to `losses`. */
MUST_USE pfl_error *pfl_scan_source(struct pfl_opened *opened, const struct pfl_job *job,
                                    const struct pfl_request *request, const struct pfl_consumer *consumer,
                                    struct pfl_losses *losses);

/** The same for a source whose losses have been counted by an earlier scan. */
MUST_USE pfl_error *pfl_scan_again(struct pfl_opened *opened, const struct pfl_job *job,
                                   const struct pfl_request *request, const struct pfl_consumer *consumer);

/** Produces a table that readers fill, for all sources in turn. It keeps the trace alive. */
MUST_USE pfl_error *pfl_produce_table(pfl_trace *trace, const struct pfl_job *whole,
                                      const struct pfl_selection *selection, struct pfl_producer *out);

/** Makes another producer, for another thread. From then on, each partition's rows go to just one of them. */
MUST_USE pfl_error *pfl_share_table(const struct pfl_producer *table, struct pfl_producer *out);
