// Viewers want slices in the order they start, and strictly nested. Those that overlap otherwise go to further
// subtracks.
#pragma once

#include "base/long_work.h"
#include "import/losses.h"
#include "table/schemas/common.h"

struct pfl_slice {
    int64_t start, end;
    pfl_name name, category;
    uint32_t depth : 31, is_region : 1;
    pfl_name args; /**< Only if that column was asked for too. */
};

/** The slices of one track. */
typedef VEC(struct pfl_slice) pfl_slice_list;

enum { PFL_MOST_SUBTRACKS = 256 };

/** The columns of `slices` that pfl_slice_of() reads. */
#define PFL_NESTING_COLUMNS                                                                            \
    (PFL_BIT(slices_track) | PFL_BIT(slices_name) | PFL_BIT(slices_category) | PFL_BIT(slices_start) | \
     PFL_BIT(slices_duration) | PFL_BIT(slices_depth) | PFL_BIT(slices_path))

static inline struct pfl_slice pfl_slice_of(const struct pfl_batch *slices, size_t row)
{
    struct slices_arrays rows = slices_of(slices);
    return (struct pfl_slice){rows.start[row], rows.start[row] + MAX(rows.duration[row], 0),
                              rows.name[row],  rows.category[row],
                              rows.depth[row], rows.path[row] != PFL_NONE,
                              rows.args[row]};
}

/** Hears each slice begin and end, in time order within each subtrack. */
typedef pfl_error *pfl_slice_visitor(void *context, unsigned subtrack, const struct pfl_slice *slice, bool begins);

/** Sorts the slices and visits them. One that fits no subtrack is cut short, and counted in `losses`. */
MUST_USE pfl_error *pfl_nest_slices(const struct pfl_job *job, pfl_slice_list *slices, pfl_slice_visitor *visit,
                                    void *context, struct pfl_losses *losses);
