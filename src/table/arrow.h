// Batches as an Arrow C stream, the only layout that leaves the library.
#pragma once

#include "base/job.h"
#include "table/batch.h"

/** The key of a field's metadata that holds the name of its `enum pfl_type`. */
#define PFL_ARROW_TYPE_KEY "perfloom:type"

/** Makes the schema and the arrays of a stream. `next` leaves `out` without a `release` at the end. */
struct pfl_arrays {
    void *context;
    pfl_error *(*schema)(void *context, struct ArrowSchema *out);
    pfl_error *(*next)(void *context, struct ArrowArray *out);
    void (*close)(void *context);
    struct pfl_pool *pool; /**< The threads of its trace, which last until it is closed. May be NULL. */
};

/** The threads that may work on a stream's rows until it is released. NULL if it has none, or is not ours. */
struct pfl_pool *pfl_stream_pool(const struct ArrowArrayStream *stream);

/** A stream that keeps its first error for pfl_stream_error(). It closes `arrays`; so does a failure. */
MUST_USE pfl_error *pfl_arrow_stream_from(struct pfl_arrays arrays, struct ArrowArrayStream *out);

/** Gives batches one by one. Each stays valid until the next call; NULL ends them. */
struct pfl_producer {
    void *context;
    pfl_error *(*next)(void *context, const struct pfl_batch **out);
    void (*close)(void *context);
    /** Hears that the limit was reached, so `next` will not be called again. May be NULL. */
    void (*stop)(void *context);
    const struct pfl_job *job; /**< Cancelling it ends the stream. May be NULL. */
};

/** Streams at most `limit` rows. The stream closes the producer; so does a failure. */
MUST_USE pfl_error *pfl_arrow_stream(struct pfl_producer producer, const struct pfl_selection *selection,
                                     uint64_t limit, struct ArrowArrayStream *out);

/** Streams one table of each of `count` sources, which must outlive the stream. */
MUST_USE pfl_error *pfl_arrow_stream_of(const struct pfl_table_set *sources, size_t count, pfl_table table,
                                        struct ArrowArrayStream *out);

/** Streams a batch with no NAME column, and leaves `batch` empty. */
MUST_USE pfl_error *pfl_arrow_stream_taking(struct pfl_batch *batch, struct ArrowArrayStream *out);
