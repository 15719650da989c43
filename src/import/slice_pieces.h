// Applies --focus, --ignore and --hide to one track's calls. A hidden call gives no slice. Any other is cut to the
// stretches of time in which the innermost call's stack is kept, so slices still nest, and their times still add up.
#pragma once

#include "import/name_filter.h"
#include "import/reader.h"

struct pfl_slice_builder;

struct pfl_piece {
    struct slices_row row; /**< `start` is not yet clipped, and `self` counts down for the callees. */
    bool has_callees;
};

/** Start with the first three members. */
struct pfl_slice_pieces {
    const struct pfl_filter *filter;
    const struct pfl_dict *names;
    struct pfl_batch *rows;

    VEC(pfl_matches) by_slot;    /**< Of each name. */
    VEC(pfl_matches) stack;      /**< Of each open call with its callers. PFL_HIDDEN is the call's own. */
    VEC(struct pfl_piece) shown; /**< The open calls that are not hidden. */
    bool is_kept;
    int64_t charged;    /**< The builder's, before the hot loop. */
    size_t rows_before; /**< The same for its batch. */
};

void pfl_pieces_free(struct pfl_slice_pieces *pieces);

/** Gives the next slot to a name. */
MUST_USE pfl_error *pfl_pieces_add_name(struct pfl_slice_pieces *pieces, pfl_name name);

static inline bool pfl_pieces_hide(const struct pfl_slice_pieces *pieces, uint32_t slot)
{
    return pieces->by_slot.at[slot] & PFL_HIDDEN;
}

/** Whether no expression matches the name, so that its calls never change what is kept. */
static inline bool pfl_pieces_pass_over(const struct pfl_slice_pieces *pieces, uint32_t slot)
{
    return !pieces->by_slot.at[slot];
}

/** A reader may name the arguments of the innermost call at any time before it ends. */
static inline void pfl_pieces_set_args(struct pfl_slice_pieces *pieces, pfl_name args)
{
    if (pieces->stack.count && !(pieces->stack.at[pieces->stack.count - 1] & PFL_HIDDEN))
        pieces->shown.at[pieces->shown.count - 1].row.args = args;
}

/** `row` has all but the depth, the duration and the self time. */
MUST_USE pfl_error *pfl_pieces_enter(struct pfl_slice_pieces *pieces, uint32_t slot, struct slices_row row);
MUST_USE pfl_error *pfl_pieces_leave(struct pfl_slice_pieces *pieces, int64_t now);

/**
 * A reader's hot loop may take calls of names that are passed over, inside another call. It runs between these two,
 * which drop its rows unless the time is kept, and make pieces of the calls that it leaves open.
 */
MUST_USE pfl_error *pfl_pieces_before_loop(struct pfl_slice_builder *builder);
MUST_USE pfl_error *pfl_pieces_after_loop(struct pfl_slice_builder *builder);
