// Arrays of small records that share a budget of memory. Past it, blocks take turns in a temporary file.
#pragma once

#include "base/input.h"
#include "base/job.h"
#include "base/vec.h"

enum { PFL_RECORD_SIZE = 48, PFL_BLOCK_RECORDS = 64, PFL_BLOCK_SIZE = PFL_RECORD_SIZE * PFL_BLOCK_RECORDS };

struct pfl_block {
    char *at;       /**< NULL while it is not in memory. */
    uint64_t place; /**< Where it is in the file, plus one; 0 if it has never been there. */
};

/** A zeroed one is empty. It must not move once it has records. Free `blocks.at` when done. */
struct pfl_records {
    VEC(struct pfl_block) blocks;
    uint32_t count;
    bool settled; /**< Its records are only read from now on, so a block that is in the file need not go there again. */
};

struct pfl_frame {
    struct pfl_records *owner;
    size_t block;
    bool unchanged;
};

/** Zero all but the budget and the job. It is for one thread at a time. */
struct pfl_record_file {
    size_t budget; /**< In bytes. */
    const struct pfl_job *job;
    VEC(char *) slabs;
    VEC(struct pfl_frame) frames; /**< The blocks in memory. */
    size_t oldest;
    struct pfl_input file;
    pfl_error *error; /**< A failure sticks, and records then read as zeros. So users check once in a while. */
    _Alignas(int64_t) char blank[PFL_BLOCK_SIZE];
};

void pfl_record_file_free(struct pfl_record_file *spill);

MUST_USE static inline pfl_error *pfl_record_file_check(const struct pfl_record_file *spill)
{
    return spill->error ? pfl_error_copy(spill->error) : NULL;
}

char *pfl_record_file_load(struct pfl_record_file *spill, struct pfl_records *records, size_t block);

/** A record, to read or write until the next is asked for. One that was never written is zeros. */
static inline void *pfl_record_at(struct pfl_record_file *spill, struct pfl_records *records, uint32_t index)
{
    size_t block = index / PFL_BLOCK_RECORDS;
    char *at = block < records->blocks.count ? records->blocks.at[block].at : NULL;
    records->count = MAX(records->count, index + 1);
    return (likely(at) ? at : pfl_record_file_load(spill, records, block)) +
           index % PFL_BLOCK_RECORDS * PFL_RECORD_SIZE;
}

/** Visits the records of several arrays by the int64_t that each starts with, and those of one array in their order. */
struct pfl_merge {
    struct pfl_record_file *spill;
    struct pfl_records *arrays;
    size_t count;
    const struct pfl_job *job;
    void *context;
    pfl_error *(*visit)(void *context, uint32_t array, uint32_t index);
};

MUST_USE pfl_error *pfl_merge_records(const struct pfl_merge *merge);
