// Arrays of small records that share a budget of memory. Blocks past it live in a temporary file, and are *guests* in
// memory from their use until their array is next trimmed.
//
// Any number of threads may read records. An array is extended or trimmed only while no other thread uses it.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/input.h"
#include "base/job.h"
#include "base/pool.h"
#include "base/vec.h"

/** The size of any record divides that of the smallest block. */
enum { PFL_SMALLEST_BLOCK = 320, PFL_MOST_DOUBLINGS = 6 };

struct pfl_record_block {
    char *_Atomic at;    /**< NULL while it is not in memory. */
    uint64_t place;      /**< Where it is in the file, plus one; 0 if it has never been there. */
    uint32_t next_guest; /**< Of its array, plus one. */
    bool changed;
};

/** Each has a cache line, since the workers of a scan write to neighbours. */
struct pfl_records {
    _Alignas(64) VEC(struct pfl_record_block) blocks;
    uint32_t count;
    uint32_t guests, first_guest; /**< How many, and the newest block plus one. */
};

struct pfl_record_limits {
    size_t kept, guests; /**< In bytes. */
    unsigned
        doublings; /**< Of the smallest block. Short arrays waste less with small blocks, and the file is slower. */
};

struct pfl_record_store {
    const struct pfl_job *job;
    struct pfl_record_limits limits;
    struct pfl_records *arrays;
    size_t count;
    void *memory; /**< Of `arrays`. */

    pthread_mutex_t lock; /**< Guards the rest. */
    VEC(char *) slabs;
    char *spare;         /**< A list of unused blocks, each of which starts with the address of the next. */
    size_t kept, guests; /**< In bytes. */
    bool overflowed;
    struct pfl_input file;
    pfl_error *_Atomic error; /**< A failure sticks, and records then read as zeros. So users check once in a while. */
};

/** Makes `count` empty arrays. Free the store even if this fails. */
MUST_USE pfl_error *pfl_record_store_init(struct pfl_record_store *store, const struct pfl_job *job, size_t count,
                                          struct pfl_record_limits limits);
void pfl_record_store_free(struct pfl_record_store *store);

MUST_USE static inline pfl_error *pfl_record_store_check(const struct pfl_record_store *store)
{
    pfl_error *error = store->error;
    return error ? pfl_error_copy(error) : NULL;
}

/** Sends an array's guests back to the file, except the newest. Also reports a failed store or a cancelled job. */
MUST_USE pfl_error *pfl_records_trim(struct pfl_record_store *store, struct pfl_records *records);

/** For whoever keeps adding to an array: trims it if it has enough guests for one large write. */
MUST_USE static inline pfl_error *pfl_records_drain(struct pfl_record_store *store, struct pfl_records *records)
{
    enum { LARGE_WRITE = 256 << 10 };
    bool is_due = (size_t)records->guests * PFL_SMALLEST_BLOCK << store->limits.doublings > LARGE_WRITE;
    return unlikely(is_due) ? pfl_records_trim(store, records) : NULL;
}

/** For a loop that goes through a whole array and is done with a record: trims it once in a while, and at its end. */
MUST_USE static inline pfl_error *pfl_records_pass(struct pfl_record_store *store, struct pfl_records *records,
                                                   uint32_t index)
{
    enum { PER_TRIM = 4096 };
    return unlikely((records->count - 1 - index) % PER_TRIM == 0) ? pfl_records_trim(store, records) : NULL;
}

/** As pfl_records_trim(), for all guests of all arrays, if there are too many. No other thread may be using the store.
 */
MUST_USE pfl_error *pfl_record_store_trim(struct pfl_record_store *store);

/** Runs a pipeline that has a `fetch` and no use for indices. It is drained whenever the store must be trimmed. */
MUST_USE pfl_error *pfl_record_store_run(struct pfl_record_store *store, const struct pfl_pipeline *pipeline);

const void *pfl_record_load(struct pfl_record_store *store, struct pfl_records *records, size_t block, size_t offset);
void *pfl_record_load_to_write(struct pfl_record_store *store, struct pfl_records *records, size_t block,
                               size_t offset);

static inline size_t pfl_block_size(const struct pfl_record_store *store)
{
    return (size_t)PFL_SMALLEST_BLOCK << store->limits.doublings;
}

struct pfl_record_address {
    size_t block, offset;
    char *at; /**< Of the block, if it is in memory. */
};

static ALWAYS_INLINE struct pfl_record_address
pfl_record_address(const struct pfl_record_store *store, const struct pfl_records *records, size_t size, uint32_t index)
{
    size_t block = index / (PFL_SMALLEST_BLOCK / size) >> store->limits.doublings;
    return (struct pfl_record_address){block, index * size - block * pfl_block_size(store),
                                       likely(block < records->blocks.count)
                                           ? atomic_load_explicit(&records->blocks.at[block].at, memory_order_acquire)
                                           : NULL};
}

/** A record of `size` bytes, valid until its array is trimmed. One that was never written is zeros. */
static ALWAYS_INLINE const void *pfl_record_at(struct pfl_record_store *store, struct pfl_records *records, size_t size,
                                               uint32_t index)
{
    struct pfl_record_address found = pfl_record_address(store, records, size, index);
    return likely(found.at) ? found.at + found.offset : pfl_record_load(store, records, found.block, found.offset);
}

/** The same for one thread to write. It extends the array if need be. */
static ALWAYS_INLINE void *pfl_record_to_write(struct pfl_record_store *store, struct pfl_records *records, size_t size,
                                               uint32_t index)
{
    struct pfl_record_address found = pfl_record_address(store, records, size, index);
    if (index >= records->count)
        records->count = index + 1;
    return likely(found.at && records->blocks.at[found.block].changed)
               ? found.at + found.offset
               : pfl_record_load_to_write(store, records, found.block, found.offset);
}

/** Records that lie next to each other in memory. */
struct pfl_record_span {
    const char *at; /**< Of the first. */
    uint32_t first, end;
};

/** The span that holds a record, which must be below the array's count. */
static ALWAYS_INLINE struct pfl_record_span pfl_record_span(struct pfl_record_store *store, struct pfl_records *records,
                                                            size_t size, uint32_t index)
{
    struct pfl_record_address found = pfl_record_address(store, records, size, index);
    size_t length = PFL_SMALLEST_BLOCK / size << store->limits.doublings, first = found.block * length;
    return (struct pfl_record_span){likely(found.at) ? found.at : pfl_record_load(store, records, found.block, 0),
                                    (uint32_t)first, (uint32_t)MIN(first + length, records->count)};
}

/** Asks the processor for a record, unless it is on disk. */
static ALWAYS_INLINE void pfl_record_prefetch(const struct pfl_record_store *store, const struct pfl_records *records,
                                              size_t size, uint32_t index)
{
    struct pfl_record_address found = pfl_record_address(store, records, size, index);
    if (found.at)
        __builtin_prefetch(found.at + found.offset);
}
