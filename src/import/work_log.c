#include "import/work_log.h"

/** With sums, no more rows stay in the batch, so that those of a hot loop have room, and are still in the cache. */
enum { FEW_ROWS = 256 };

void pfl_work_log_begin(struct pfl_work_log *log, struct pfl_slice_builder *builder, int64_t now)
{
    const struct pfl_request *request = builder->scan->request;
    *log = (struct pfl_work_log){request->work,
                                 builder,
                                 builder->rows->rows,
                                 now,
                                 now,
                                 now,
                                 now,
                                 .first_number = 1,
                                 .with_sums = request->path_sums && builder->rows != &builder->unwanted};
    builder->work = log;
}

void pfl_work_log_free(struct pfl_work_log *log)
{
    free(log->pieces.at);
    free(log->logged.at);
    free(log->paths.at);
    free(log->sums.at);
}

// Makes room for so many more pieces, and for one that is never counted.
static ALWAYS_INLINE pfl_error *make_room(struct pfl_work_log *log, size_t pieces)
{
    if (unlikely(log->paths.count < log->builder->paths.keys.count))
        TRY(VEC_EXTEND(&log->paths, log->builder->paths.keys.count, 0));
    return VEC_RESERVE(&log->pieces, log->pieces.count + pieces + 1);
}

// For a call that has been open since before the last cut. Its piece often goes on with the last before that.
static ALWAYS_INLINE void end_logged_call(struct pfl_work_log *log, uint32_t path, uint32_t depth, int64_t self)
{
    size_t count = log->pieces.count;
    log->logged.count = depth;
    self -= log->logged.at[depth];
    log->told += self;
    if (self > 0 && count && count == log->uncut && log->pieces.at[count - 1].path == path) {
        log->pieces.at[count - 1].duration += self;
        log->ready += self;
    } else if (self > 0) {
        log->pieces.at[count++] = (struct pfl_work){path, self};
    }
    log->summed = log->pieces.count = count;
}

/** The part of the log that each slice changes. It is a local copy, so that it stays in registers. */
struct tail {
    struct pfl_work *pieces;
    uint64_t first, summed, next; /**< Numbers of pieces. */
    int64_t told;
};

static ALWAYS_INLINE struct tail open_tail(const struct pfl_work_log *log)
{
    uint64_t first = log->first_number;
    return (struct tail){log->pieces.at, first, first + log->summed, first + log->pieces.count, log->told};
}

static ALWAYS_INLINE void close_tail(struct pfl_work_log *log, const struct tail *tail)
{
    log->pieces.count = tail->next - tail->first;
    log->told = tail->told;
}

// Whether a path has run since the cut cannot be predicted, so that takes no branch.
static ALWAYS_INLINE void add_piece(struct tail *tail, struct pfl_logged_path *logged, uint32_t path, int64_t self)
{
    if (unlikely(!self))
        return;
    uint64_t is_new = logged->piece < tail->summed, piece = logged->piece + ((tail->next - logged->piece) & -is_new);
    tail->pieces[tail->next - tail->first] = (struct pfl_work){path, 0};
    tail->pieces[piece - tail->first].duration += self;
    logged->piece = piece;
    tail->next += is_new;
    tail->told += self;
}

// A path's sum is listed with its first row, and takes the slices that have that row's category. If its count is about
// to overflow, the rest stay rows.
static ALWAYS_INLINE bool add_to_sum(struct pfl_logged_path *logged, pfl_name category, int64_t self, int64_t duration)
{
    if (unlikely(logged->category != category + 1 || logged->count == UINT32_MAX))
        return false;
    logged->count++;
    logged->self += self;
    logged->duration += duration;
    return true;
}

static pfl_error *list_sum(struct pfl_work_log *log, const struct slices_row *row)
{
    if (!log->with_sums || log->paths.at[row->path].category)
        return NULL;
    log->paths.at[row->path].category = row->category + 1;
    return VEC_PUSH(&log->sums, (struct pfl_path_sum){row->path, row->name, row->category, row->recursive});
}

// The row moves up to those that stay in the batch.
static __attribute__((noinline)) pfl_error *keep_row(struct pfl_work_log *log, size_t index)
{
    struct pfl_batch *batch = log->builder->rows;
    struct slices_row row = slices_get(batch, index);
    size_t rows = batch->rows;
    batch->rows = log->seen++;
    TRY(slices_add(batch, row));
    batch->rows = rows;
    return list_sum(log, &row);
}

// Stops after a row that no sum takes, and returns its index, or else `end`.
static ALWAYS_INLINE size_t take_rows(struct pfl_work_log *log, size_t i, size_t end, bool with_sums)
{
    const struct slices_arrays rows = slices_of(log->builder->rows);
    struct pfl_logged_path *const paths = log->paths.at;
    struct tail tail = open_tail(log);
    for (size_t open = log->logged.count; i < end; i++) {
        uint32_t path = rows.path[i];
        int64_t self = rows.self[i];
        if (unlikely(rows.depth[i] < open)) {
            close_tail(log, &tail);
            end_logged_call(log, path, rows.depth[i], self);
            tail = open_tail(log);
            open = rows.depth[i];
        } else {
            add_piece(&tail, &paths[path], path, self);
        }
        if (with_sums && !add_to_sum(&paths[path], rows.category[i], self, rows.duration[i]))
            break;
    }
    close_tail(log, &tail);
    return i;
}

static ALWAYS_INLINE pfl_error *take_unseen(struct pfl_work_log *log, size_t more_pieces)
{
    struct pfl_batch *batch = log->builder->rows;
    size_t first = MIN(log->seen, batch->rows), end = batch->rows;
    TRY(make_room(log, end - first + more_pieces));
    log->seen = first;
    if (first == end)
        return NULL;
    if (!log->with_sums) {
        log->seen = take_rows(log, first, end, false);
        return NULL;
    }
    log->last_end = slices_of(batch).start[end - 1] + slices_of(batch).duration[end - 1];
    for (size_t i = first; unlikely((i = take_rows(log, i, end, true)) < end); i++)
        TRY(keep_row(log, i));
    batch->rows = log->seen;
    return NULL;
}

pfl_error *pfl_work_log_add(struct pfl_work_log *log, const struct slices_row *slice)
{
    TRY(take_unseen(log, 1));
    struct pfl_logged_path *logged = &log->paths.at[slice->path];
    if (slice->depth < log->logged.count) {
        end_logged_call(log, slice->path, slice->depth, slice->self);
    } else {
        struct tail tail = open_tail(log);
        add_piece(&tail, logged, slice->path, slice->self);
        close_tail(log, &tail);
    }
    log->last_end = slice->start + slice->duration;
    struct pfl_batch *batch = log->builder->rows;
    if (slice->resumed || !add_to_sum(logged, slice->category, slice->self, slice->duration)) {
        TRY(list_sum(log, slice));
        TRY(slices_add(batch, *slice));
    }
    if (log->with_sums && batch->rows > FEW_ROWS)
        TRY(pfl_batch_flush(batch));
    log->seen = batch->rows;
    return NULL;
}

static ALWAYS_INLINE void append(struct pfl_work_log *log, uint32_t path, int64_t duration)
{
    log->pieces.at[log->pieces.count] = (struct pfl_work){path, duration};
    log->pieces.count += duration > 0;
}

// `uncharged` is a clock that runs only for a call's own time, and stands still from the entry of its callee on.
pfl_error *pfl_work_log_cut(struct pfl_work_log *log, int64_t now)
{
    const struct pfl_slice_builder *builder = log->builder;
    const struct pfl_open_call *calls = builder->stack.at + 1;
    size_t depth = pfl_slices_depth(builder);
    TRY(take_unseen(log, depth + 1));
    TRY(VEC_RESERVE(&log->logged, depth));
    size_t first = log->logged.count;
    if (!first)
        append(log, PFL_NONE,
               (depth ? calls[0].start : now) - log->told +
                   (depth ? builder->charged - (calls[0].start - calls[0].uncharged) : 0));
    for (size_t i = first - (first > 0); i < depth; i++) {
        int64_t own = (i + 1 < depth ? calls[i + 1].uncharged : now - builder->charged) - calls[i].uncharged;
        append(log, calls[i].path, own - (i < first ? log->logged.at[i] : 0));
        log->logged.at[i] = own;
    }
    log->logged.count = MAX(first, depth);
    log->uncut = log->summed = log->pieces.count;
    log->cut = log->ready = log->told = now;
    return NULL;
}

pfl_error *pfl_work_log_flush(struct pfl_work_log *log)
{
    TRY(take_unseen(log, 0));
    if (!log->uncut)
        return NULL;
    TRY(log->sink->take(log->sink->context, log->builder->track, log->given, log->pieces.at, log->uncut));
    log->pieces.count -= log->uncut;
    log->summed -= log->uncut;
    log->first_number += log->uncut;
    memmove(log->pieces.at, log->pieces.at + log->uncut, log->pieces.count * sizeof *log->pieces.at);
    log->uncut = 0;
    log->given = log->ready;
    return NULL;
}

pfl_error *pfl_work_log_give_sums(struct pfl_work_log *log)
{
    if (!log->sums.count)
        return NULL;
    for (struct pfl_path_sum *sum = log->sums.at; sum < log->sums.at + log->sums.count; sum++) {
        const struct pfl_logged_path *logged = &log->paths.at[sum->path];
        sum->count = logged->count;
        sum->self = logged->self;
        sum->duration = logged->duration;
    }
    const struct pfl_scan *scan = log->builder->scan;
    const struct pfl_path_sums sums = {log->builder->track, log->last_end, log->sums.at, log->sums.count};
    log->sums.count = 0;
    TRY(pfl_batch_flush(log->builder->rows));
    for (const struct pfl_path_sum_sink *sink = scan->request->path_sums; sink; sink = sink->next)
        TRY(sink->take(sink->context, scan->worker, &sums));
    return NULL;
}
