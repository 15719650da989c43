// Goes through the records of several arrays by the int64_t that each starts with. Those of one array keep their order:
// a record that starts earlier than the one before it follows that at once. Among equals, the first array leads.
#pragma once

#include "subjects/mpi/matching/records.h"

struct pfl_record_place {
    uint32_t array, index;
};

/** Set the first five members, and zero the rest. */
struct pfl_record_merge {
    struct pfl_record_store *store;
    struct pfl_records *arrays;
    uint32_t count;
    size_t size;    /**< Of a record. */
    bool backwards; /**< From the last record to the first. */

    VEC(struct pfl_merge_head) heads; /**< Of the arrays that have records left. */
    uint64_t floor, width;            /**< Of the keys of the next window. */
    struct pfl_merge_item *items, *spare;
    size_t room, listed, given; /**< Of `items`. */
};

void pfl_merge_free(struct pfl_record_merge *merge);

/** Lists the next records, at most `most`, and sets `*count` to how many. That is 0 only at the end. */
MUST_USE pfl_error *pfl_merge_next(struct pfl_record_merge *merge, struct pfl_record_place *out, size_t most,
                                   size_t *count);

typedef pfl_error *pfl_merge_visitor(void *context, const struct pfl_record_place *places, size_t count);

/** Hands all places to `visit` in order, while another thread lists the next. It also trims the store. */
MUST_USE pfl_error *pfl_merge_visit(struct pfl_record_store *store, struct pfl_records *arrays, uint32_t count,
                                    size_t size, pfl_merge_visitor *visit, void *context);
