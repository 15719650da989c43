// Copies the counters that are plain 64-bit words from records to columns. A large log spends most of its decoding
// here.
#pragma once

#include "base/bytes.h"
#include "formats/darshan/modules.h"
#include "table/batch.h"

/** Records that are turned at once. */
enum { DARSHAN_TILE = 16 };

struct darshan_plan {
    struct darshan_step {
        uint16_t column;
        bool four; /**< This column and the next three are neighbours in the record. */
        uint32_t offset;
    } steps[PFL_MOST_COLUMNS];
    unsigned count;
    bool has_others; /**< Some counters are no plain words. */
    bool has_vectors;
};

static inline bool darshan_is_word(struct darshan_field field)
{
    return field.storing == DARSHAN_WORD || field.storing == DARSHAN_AFTER_SPARE;
}

/** For the `wanted` columns before `end`. */
void darshan_plan_words(const struct darshan_layout *layout, unsigned end, uint64_t wanted, struct darshan_plan *out);

/** Fills the rows from `batch->rows` on, and meanwhile fetches the start of `ahead`, which also gives the byte order.
 */
void darshan_copy_words(const struct darshan_plan *plan, const uint8_t *const *records, size_t count,
                        const struct cursor *ahead, const struct pfl_batch *batch);
