// Builds `slices` and `call_paths` for a scan, and applies its filter: rows are left out, or clipped to the window.
#pragma once

#include "import/path_index.h"
#include "import/slice_pieces.h"
#include "table/tree.h"

/** Whether the filter keeps slices: it names no metric, or `time`, or `other_metric`, which may be 0. */
bool pfl_filter_keeps_slices(const struct pfl_scan *scan, pfl_name other_metric);

/** Whether a span reaches into the window. One that takes no time does if its start lies there. */
static inline bool pfl_filter_keeps_span(const struct pfl_filter *filter, int64_t start, int64_t end)
{
    return start < filter->to && (end > filter->from || start >= filter->from);
}

/** A slice that is no call, and so encloses none: an I/O request, or a task's turn on a CPU. */
struct pfl_flat_slice {
    uint32_t track;
    pfl_name name, category;
    int64_t start, end;
    pfl_name other_metric; /**< What picks it besides `time`, or 0. */
    pfl_name args;
};

MUST_USE static inline pfl_error *pfl_add_flat_slice(struct pfl_scan *scan, struct pfl_flat_slice slice)
{
    const struct pfl_filter *filter = scan->filter;
    if (!scan->tables[TABLE_slices] || !pfl_filter_keeps_span(filter, slice.start, slice.end) ||
        !pfl_filter_keeps_track(filter, slice.track) ||
        (filter->metric && !pfl_filter_keeps_slices(scan, slice.other_metric)))
        return NULL;
    int64_t start = MAX(slice.start, filter->from), duration = MAX(MIN(slice.end, filter->to) - start, 0);
    return slices_add(scan->tables[TABLE_slices],
                      (struct slices_row){slice.track, slice.name, slice.category, start, duration, duration,
                                          .path = PFL_NONE, .args = slice.args});
}

/** What a call is of. */
struct pfl_callee {
    uint32_t key; /**< The reader's own number for it, or 0. See `struct pfl_open_call`. */
    pfl_name name, category;
    uint32_t slot; /**< Set by pfl_slices_callee(): its index in `open_counts` and `sum_places`, which callees of one
                      name share. */
};

/** The slices of one name, added up. Resumed ones are not counted, and `total` leaves out those that are recursive. */
struct pfl_slice_sum {
    struct pfl_callee callee; /**< The first that had the name. */
    struct pfl_cost self, total;
};

/** A sum lies at its key modulo this, if that place was free, so that a hot loop finds callee and sum in one step. */
enum { PFL_SUMS_BY_KEY = 1024 };

/** For whoever would only add slices up by name. It must still take rows, since most readers give those. */
struct pfl_sum_sink {
    void *context;
    /** Several workers may call it at once. */
    pfl_error *(*take)(void *context, unsigned worker, const struct pfl_slice_sum *sums, size_t count);
};

/**
 * A reader's hot loop may push and pop calls by itself while it is inside the window, but may pop only those whose
 * `callee.key` is not 0. It need not set `args` or the flags: they count as 0 until the key is cleared.
 */
struct pfl_open_call {
    struct pfl_callee callee;
    int64_t start, uncharged; /**< At its entry: the time, and the time less the builder's `charged`. */
    /** With sums: its name's total at its entry. Its exit overwrites what recursive calls added. */
    struct pfl_cost total;
    uint32_t hash; /**< Of its path, from pfl_path_hash(). */
    uint32_t path, depth;
    pfl_name args; /**< A reader may set it after pfl_slices_enter(). */
    bool resumed;
    bool early, late; /**< It was entered before the window, or after it. */
};

/** The columns of `slices` that a flat profile needs. */
#define PFL_SLICE_COST_COLUMNS                                                                            \
    (PFL_BIT(slices_name) | PFL_BIT(slices_duration) | PFL_BIT(slices_self) | PFL_BIT(slices_recursive) | \
     PFL_BIT(slices_resumed) | PFL_COLUMN_BIT(PFL_SOURCE_COLUMN))

/** Turns one track's entries and exits into nested slices. Their times must never go back. It must not be moved. */
struct pfl_slice_builder {
    struct pfl_scan *scan;
    uint32_t track;
    struct pfl_batch *rows; /**< The scan's, or else `unwanted`. */
    struct pfl_batch unwanted;
    bool with_paths; /**< A reader whose own tables refer to paths sets it before the first entry. */

    VEC(struct pfl_open_call) stack; /**< The first is no call: it is what the outermost ones are called from. */
    /**
     * The self time of all calls that have ended. The time less this is a clock that stands still for the callees of
     * any call, so what it gains during a call is that call's self time.
     */
    int64_t charged;
    VEC(uint32_t) open_counts; /**< How many calls of each name are open, if `recursive` is to be told. */
    bool with_sums; /**< It makes no rows. A reader may set it if pfl_slices_may_sum(), before the first entry. */
    VEC(struct pfl_slice_sum) sums; /**< Those not in use are zeroed. */
    VEC(uint32_t) sum_places;
    bool has_displaced_sum; /**< Some callee's sum does not lie at its key. */
    struct pfl_map slots;   /**< By name. */
    struct pfl_path_index paths;
    struct pfl_work_log *work; /**< May be NULL. */
    /** If the filter has `names`, this writes the rows, and says which calls a reader's hot loop may take. */
    struct pfl_slice_pieces pieces;
};

/** Free it after a failure too. */
MUST_USE pfl_error *pfl_slices_init(struct pfl_slice_builder *builder, struct pfl_scan *scan, uint32_t track);
void pfl_slices_free(struct pfl_slice_builder *builder);

bool pfl_slices_may_sum(const struct pfl_slice_builder *builder);
/** Gives the sink the sums, if any, of the calls that have ended. Nothing may be entered or left afterwards. */
MUST_USE pfl_error *pfl_slices_give_sums(struct pfl_slice_builder *builder);

MUST_USE pfl_error *pfl_slices_callee(struct pfl_slice_builder *builder, pfl_name name, pfl_name category,
                                      struct pfl_callee *out);
/** `resumed`: it goes on with a call that was suspended, and does not count as one of its own. */
MUST_USE pfl_error *pfl_slices_enter(struct pfl_slice_builder *builder, struct pfl_callee callee, int64_t now,
                                     bool resumed);
/**
 * Ends the innermost call, and counts a loss if that has another name; 0 matches any. With no call open, or with
 * another name and only `floor` calls or fewer, the exit is counted as one without an entry.
 */
MUST_USE pfl_error *pfl_slices_leave(struct pfl_slice_builder *builder, pfl_name name, int64_t now, size_t floor);
/** Ends every open call. If that is `unexpected`, they are counted as a loss. */
MUST_USE pfl_error *pfl_slices_leave_all(struct pfl_slice_builder *builder, int64_t now, bool unexpected);
/** Counts calls that were never left. `name` is that of one of them. */
MUST_USE pfl_error *pfl_slices_lose_unclosed(struct pfl_slice_builder *builder, size_t count, pfl_name name);

static inline size_t pfl_slices_depth(const struct pfl_slice_builder *builder)
{
    return builder->stack.count - 1;
}

static inline struct pfl_open_call *pfl_slices_top(const struct pfl_slice_builder *builder)
{
    return &builder->stack.at[builder->stack.count - 1];
}

static inline struct pfl_slice_sum *pfl_slices_sum(const struct pfl_slice_builder *builder, struct pfl_callee callee)
{
    return &builder->sums.at[builder->sum_places.at[callee.slot]];
}

static inline void pfl_add_to_sum(struct pfl_slice_sum *sum, const struct pfl_open_call *call, bool counts,
                                  int64_t self, int64_t end)
{
    typedef int64_t cost __attribute__((vector_size(sizeof(struct pfl_cost)), aligned(8), may_alias));
    *(cost *)&sum->self += (cost){counts, self};
    *(cost *)&sum->total = *(const cost *)&call->total + (cost){counts, end - call->start};
}

/** Keeps the exit from the innermost call out of the reader's hot loop. */
static inline void pfl_slices_clear_key(struct pfl_slice_builder *builder)
{
    struct pfl_open_call *call = pfl_slices_top(builder);
    if (call->callee.key) {
        call->args = 0;
        call->resumed = call->early = call->late = false;
    }
    call->callee.key = 0;
}
