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

// There must be room for a piece for each slice. The log's state is copied, so that it stays in registers.
static ALWAYS_INLINE void add_slices(struct pfl_work_log *log, const uint32_t *paths, const uint32_t *depths,
                                     const int64_t *selves, size_t slices)
{
    struct pfl_work *pieces = log->pieces.at;
    uint32_t *piece_of = log->piece_of.at;
    size_t count = log->pieces.count, summed = log->summed, open = log->logged.count;
    int64_t told = log->told;
    for (size_t i = 0; i < slices; i++) {
        uint32_t path = paths[i];
        int64_t self = selves[i];
        if (unlikely(depths[i] < open)) {
            open = depths[i];
            self -= log->logged.at[open];
            pieces[count] = (struct pfl_work){path, self};
            summed = count += self > 0;
        } else if (unlikely(piece_of[path] - summed < count - summed && pieces[piece_of[path]].path == path)) {
            pieces[piece_of[path]].duration += self;
        } else {
            piece_of[path] = (uint32_t)count;
            pieces[count] = (struct pfl_work){path, self};
            count += self > 0;
        }
        told += self;
    }
    log->pieces.count = count;
    log->summed = summed;
    log->logged.count = open;
    log->told = told;
}

pfl_error *pfl_work_log_take(struct pfl_work_log *log, const struct slices_row *slice)
{
    const struct pfl_batch *batch = log->builder->rows;
    size_t seen = log->seen, unseen = batch->rows - MIN(seen, batch->rows);
    if (unlikely(log->piece_of.count < log->builder->paths.keys.count))
        TRY(VEC_EXTEND(&log->piece_of, log->builder->paths.keys.count, 0));
    TRY(VEC_RESERVE(&log->pieces, log->pieces.count + unseen + 1));
    if (unseen) {
        const struct slices_arrays rows = slices_of(batch);
        add_slices(log, rows.path + seen, rows.depth + seen, rows.self + seen, unseen);
    }
    log->seen = batch->rows;
    if (slice)
        add_slices(log, &slice->path, &slice->depth, &slice->self, 1);
    return NULL;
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
        log->piece_of.at[log->pieces.at[i].path] = (uint32_t)i;
    log->uncut = 0;
    log->given = log->cut;
    return NULL;
}
