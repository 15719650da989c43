// Arrays of small records that share a budget of memory. Past it, blocks of them are swapped to a temporary file.
#pragma once

#include "base/input.h"
#include "base/job.h"
#include "base/vec.h"

enum { PFL_RECORD_SIZE = 48, PFL_BLOCK_RECORDS = 64, PFL_BLOCK_SIZE = PFL_RECORD_SIZE * PFL_BLOCK_RECORDS };

struct pfl_record_block {
    char *at;       /**< NULL while it is not in memory. */
    uint64_t place; /**< Where it is in the file, plus one; 0 if it has never been there. */
};

/** A zeroed one is empty. It must not move once it has records. Free `blocks.at` when done. */
struct pfl_records {
    VEC(struct pfl_record_block) blocks;
    uint32_t count;
    bool read_only; /**< Set it once nothing more is written: a block that is in the file need not go there again. */
};

/** Which block a slot of memory holds. */
struct pfl_loaded_block {
    struct pfl_records *owner;
    size_t block;
    bool unchanged;
};

/** Zero all but the budget, the job and `halvings`. It is for one thread at a time, unless it is `shared`. */
struct pfl_record_store {
    size_t budget; /**< In bytes. */
    const struct pfl_job *job;
    unsigned halvings;                   /**< Of the size of a block. Many short arrays waste less with small ones. */
    VEC(char *) slabs;                   /**< The memory of the slots. */
    VEC(struct pfl_loaded_block) loaded; /**< By slot. */
    size_t oldest;
    bool shared;
    struct pfl_input file;
    pfl_error *error; /**< A failure sticks, and records then read as zeros. So users check once in a while. */
    _Alignas(int64_t) char blank[PFL_BLOCK_SIZE];
};

void pfl_record_store_free(struct pfl_record_store *store);

/** Call it once all records are there. If none is on disk, several threads may then use the store. */
void pfl_record_store_seal(struct pfl_record_store *store);
/** How many slots, up to `most`, a pipeline that uses the store may have. */
unsigned pfl_record_store_slots(const struct pfl_record_store *store, unsigned most);

/** Call it when `read_only` is taken back from any array. */
void pfl_record_store_allow_writes(struct pfl_record_store *store);

MUST_USE static inline pfl_error *pfl_record_store_check(const struct pfl_record_store *store)
{
    return store->error ? pfl_error_copy(store->error) : NULL;
}

char *pfl_record_store_load(struct pfl_record_store *store, struct pfl_records *records, size_t block);

/** A record, to read or write until the next is asked for. One that was never written is zeros. */
static inline void *pfl_record_at(struct pfl_record_store *store, struct pfl_records *records, uint32_t index)
{
    size_t block = ((size_t)index << store->halvings) / PFL_BLOCK_RECORDS;
    char *at = block < records->blocks.count ? records->blocks.at[block].at : NULL;
    if (index >= records->count)
        records->count = index + 1;
    return (likely(at) ? at : pfl_record_store_load(store, records, block)) +
           (index & (PFL_BLOCK_RECORDS - 1) >> store->halvings) * (size_t)PFL_RECORD_SIZE;
}

/** Asks the processor for a record that exists, unless it is on disk. */
static ALWAYS_INLINE void pfl_record_prefetch(const struct pfl_record_store *store, const struct pfl_records *records,
                                              uint32_t index)
{
    size_t block = ((size_t)index << store->halvings) / PFL_BLOCK_RECORDS;
    const char *at = block < records->blocks.count ? records->blocks.at[block].at : NULL;
    if (at)
        __builtin_prefetch(at + (index & (PFL_BLOCK_RECORDS - 1) >> store->halvings) * (size_t)PFL_RECORD_SIZE);
}

struct pfl_record_place {
    uint32_t array, index;
};

/** Goes through the records of several arrays by the int64_t that each starts with, and those of one in their order. */
struct pfl_record_merge {
    struct pfl_record_store *store;
    struct pfl_records *arrays;
    size_t count;
    bool backwards;               /**< From the last to the first, and among equals from the first array on. */
    struct pfl_merge_head *heads; /**< Zero it, and free it when done. */
};

/** Lists the next records, and sets `*count` to how many. Fewer than `most` are the last. */
MUST_USE pfl_error *pfl_merge_next(struct pfl_record_merge *merge, struct pfl_record_place *out, size_t most,
                                   size_t *count);
