#include "import/slice_pieces.h"

#include "import/slices.h"

void pfl_pieces_free(struct pfl_slice_pieces *pieces)
{
    free(pieces->by_slot.at);
    free(pieces->stack.at);
    free(pieces->shown.at);
}

pfl_error *pfl_pieces_add_name(struct pfl_slice_pieces *pieces, pfl_name name)
{
    pfl_matches matches;
    TRY(pfl_match_name(pieces->filter->names, pfl_dict_cstr(pieces->names, name), PFL_REGION_NAME, NULL, &matches));
    return VEC_PUSH(&pieces->by_slot, matches);
}

static pfl_error *end_piece(struct pfl_slice_pieces *pieces, size_t depth, int64_t now)
{
    const struct pfl_filter *filter = pieces->filter;
    struct pfl_piece *piece = &pieces->shown.at[depth];
    struct slices_row row = piece->row;
    bool says_nothing = row.resumed && row.start == now;
    if (!piece->has_callees && (says_nothing || !pfl_filter_keeps_span(filter, row.start, now)))
        return NULL;
    row.start = MAX(row.start, filter->from);
    row.duration = MIN(now, filter->to) - row.start;
    row.self += row.duration;
    piece->row.resumed = true;
    if (depth) {
        piece[-1].row.self -= row.duration;
        piece[-1].has_callees = true;
    }
    return slices_add(pieces->rows, row);
}

static pfl_error *set_kept(struct pfl_slice_pieces *pieces, bool is_kept, int64_t now)
{
    if (is_kept == pieces->is_kept)
        return NULL;
    pieces->is_kept = is_kept;
    for (size_t depth = pieces->shown.count; depth--;) {
        struct pfl_piece *piece = &pieces->shown.at[depth];
        if (!is_kept)
            TRY(end_piece(pieces, depth, now));
        piece->row.start = now;
        piece->row.self = 0;
        piece->has_callees = false;
    }
    return NULL;
}

pfl_error *pfl_pieces_enter(struct pfl_slice_pieces *pieces, uint32_t slot, struct slices_row row)
{
    pfl_matches matches = pieces->by_slot.at[slot];
    matches |= pieces->stack.count ? pieces->stack.at[pieces->stack.count - 1] & ~PFL_HIDDEN : 0;
    TRY(VEC_PUSH(&pieces->stack, matches));
    TRY(set_kept(pieces, pfl_keeps_stack(pieces->filter->names, matches), row.start));
    row.depth = (uint32_t)pieces->shown.count;
    return matches & PFL_HIDDEN ? NULL : VEC_PUSH(&pieces->shown, (struct pfl_piece){row});
}

pfl_error *pfl_pieces_leave(struct pfl_slice_pieces *pieces, int64_t now)
{
    if (!(pieces->stack.at[--pieces->stack.count] & PFL_HIDDEN)) {
        pieces->shown.count--;
        if (pieces->is_kept)
            TRY(end_piece(pieces, pieces->shown.count, now));
    }
    size_t depth = pieces->stack.count;
    return set_kept(pieces, depth && pfl_keeps_stack(pieces->filter->names, pieces->stack.at[depth - 1]), now);
}

pfl_error *pfl_pieces_before_loop(struct pfl_slice_builder *builder)
{
    struct pfl_slice_pieces *pieces = &builder->pieces;
    if (!pieces->is_kept) {
        builder->rows = &builder->unwanted;
        pfl_batch_clear(builder->rows);
        TRY(pfl_batch_reserve(builder->rows));
    }
    pieces->charged = builder->charged;
    pieces->rows_before = builder->rows->rows;
    return NULL;
}

// What the builder has charged between two entries is the time of the callees that ended in between.
static void charge_callees(struct pfl_slice_pieces *pieces, int64_t charged)
{
    if (pieces->shown.count)
        pieces->shown.at[pieces->shown.count - 1].row.self -= charged - pieces->charged;
    pieces->charged = charged;
}

pfl_error *pfl_pieces_after_loop(struct pfl_slice_builder *builder)
{
    struct pfl_slice_pieces *pieces = &builder->pieces;
    if (pieces->shown.count && builder->rows->rows != pieces->rows_before)
        pieces->shown.at[pieces->shown.count - 1].has_callees = true;
    builder->rows = pieces->rows;
    struct pfl_open_call *const first = builder->stack.at + 1 + pieces->stack.count, *const top =
                                                                                         pfl_slices_top(builder);
    for (const struct pfl_open_call *call = first; call <= top; call++)
        builder->open_counts.at[call->callee.slot]--;
    for (struct pfl_open_call *call = first; call <= top; call++) {
        struct pfl_callee callee = call->callee;
        charge_callees(pieces, call->start - call->uncharged);
        call->callee.key = call->args = 0;
        call->resumed = call->early = call->late = false;
        TRY(pfl_pieces_enter(pieces, callee.slot,
                             (struct slices_row){builder->track, callee.name, callee.category, call->start,
                                                 .path = builder->with_paths ? call->path : PFL_NONE,
                                                 .recursive = builder->open_counts.at[callee.slot]++ != 0}));
    }
    charge_callees(pieces, builder->charged);
    return NULL;
}
