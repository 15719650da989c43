#include "import/work_log.h"

void pfl_work_log_begin(struct pfl_work_log *log, struct pfl_slice_builder *builder, int64_t now)
{
    *log = (struct pfl_work_log){builder->scan->request->work, builder, builder->rows->rows, now, now, now};
    builder->work = log;
}

void pfl_work_log_free(struct pfl_work_log *log)
{
    free(log->pieces.at);
    free(log->piece_of.at);
    free(log->logged.at);
}

static inline pfl_error *append(struct pfl_work_log *log, uint32_t path, int64_t duration)
{
    log->told += duration;
    return duration > 0 ? VEC_PUSH(&log->pieces, (struct pfl_work){path, duration}) : NULL;
}

static ALWAYS_INLINE pfl_error *add_slice(struct pfl_work_log *log, uint32_t path, uint32_t depth, int64_t self)
{
    if (unlikely(depth < log->logged.count)) {
        log->logged.count = depth;
        TRY(append(log, path, self - log->logged.at[depth]));
        log->summed = log->pieces.count;
        return NULL;
    }
    size_t piece = log->piece_of.at[path];
    if (piece - log->summed < log->pieces.count - log->summed && log->pieces.at[piece].path == path) {
        log->pieces.at[piece].duration += self;
        log->told += self;
        return NULL;
    }
    log->piece_of.at[path] = log->pieces.count;
    return append(log, path, self);
}

pfl_error *pfl_work_log_take(struct pfl_work_log *log, const struct slices_row *slice)
{
    const struct pfl_batch *batch = log->builder->rows;
    if (unlikely(log->piece_of.count < log->builder->paths.nodes.count))
        TRY(VEC_EXTEND(&log->piece_of, log->builder->paths.nodes.count, 0));
    const struct slices_arrays rows = slices_of(batch);
    for (size_t i = log->seen, count = batch->rows; i < count; i++)
        TRY(add_slice(log, rows.path[i], rows.depth[i], rows.self[i]));
    log->seen = batch->rows;
    return slice ? add_slice(log, slice->path, slice->depth, slice->self) : NULL;
}

// `uncharged` is a clock that runs only for a call's own time, and stands still from the entry of its callee on.
pfl_error *pfl_work_log_cut(struct pfl_work_log *log, int64_t now)
{
    const struct pfl_slice_builder *builder = log->builder;
    const struct pfl_open_call *calls = builder->stack.at + 1;
    size_t depth = pfl_slices_depth(builder);
    TRY(pfl_work_log_take(log, NULL));
    size_t first = log->logged.count;
    if (!first)
        TRY(append(log, PFL_NONE,
                   (depth ? calls[0].start : now) - log->told +
                       (depth ? builder->charged - (calls[0].start - calls[0].uncharged) : 0)));
    TRY(VEC_EXTEND(&log->logged, depth, 0));
    for (size_t i = first - (first > 0); i < depth; i++) {
        int64_t own = (i + 1 < depth ? calls[i + 1].uncharged : now - builder->charged) - calls[i].uncharged;
        TRY(append(log, calls[i].path, own - log->logged.at[i]));
        log->logged.at[i] = own;
    }
    log->uncut = log->summed = log->pieces.count;
    log->cut = log->told = now;
    return NULL;
}

pfl_error *pfl_work_log_flush(struct pfl_work_log *log)
{
    TRY(pfl_work_log_take(log, NULL));
    if (!log->uncut)
        return NULL;
    TRY(log->sink->take(log->sink->context, log->builder->track, log->given, log->pieces.at, log->uncut));
    log->pieces.count -= log->uncut;
    log->summed -= log->uncut;
    memmove(log->pieces.at, log->pieces.at + log->uncut, log->pieces.count * sizeof *log->pieces.at);
    for (size_t i = log->summed; i < log->pieces.count; i++)
        log->piece_of.at[log->pieces.at[i].path] = i;
    log->uncut = 0;
    log->given = log->cut;
    return NULL;
}
