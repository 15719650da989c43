#include "import/work_log.h"

/** Spare pieces, with which a hot loop can go on. */
enum { SPARE = 64 };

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

static ALWAYS_INLINE void add_slices(struct pfl_work_log *log, const uint32_t *paths, const uint32_t *depths,
                                     const int64_t *selves, size_t count)
{
    struct pfl_work_tail tail = pfl_work_tail(log);
    int64_t told = 0;
    for (size_t i = 0; i < count; i++) {
        if (unlikely(depths[i] < log->logged.count))
            pfl_work_tail_end(log, &tail, paths[i], depths[i], selves[i]);
        else
            pfl_work_tail_add(log, &tail, &log->paths.at[paths[i]], paths[i], selves[i]);
        told += selves[i];
    }
    pfl_work_tail_close(log, &tail, told);
}

static __attribute__((noinline)) pfl_error *take_rows(struct pfl_work_log *log)
{
    const struct slices_arrays rows = slices_of(log->builder->rows);
    size_t seen = log->seen, unseen = log->builder->rows->rows - seen;
    TRY(VEC_RESERVE(&log->pieces, log->pieces.count + unseen));
    add_slices(log, rows.path + seen, rows.depth + seen, rows.self + seen, unseen);
    log->seen += unseen;
    return NULL;
}

// Takes the rows of a hot loop, and makes room for so many more pieces.
static ALWAYS_INLINE pfl_error *catch_up(struct pfl_work_log *log, size_t pieces)
{
    TRY(log->seen < log->builder->rows->rows ? take_rows(log) : NULL);
    return VEC_RESERVE(&log->pieces, log->pieces.count + pieces + SPARE);
}

pfl_error *pfl_work_log_add(struct pfl_work_log *log, const struct slices_row *slice)
{
    TRY(catch_up(log, 1));
    add_slices(log, &slice->path, &slice->depth, &slice->self, 1);
    log->last_end = slice->start + slice->duration;
    struct pfl_logged_path *logged = &log->paths.at[slice->path];
    if (!slice->resumed && pfl_may_sum_by_path(logged, slice->category)) {
        pfl_sum_by_path(logged, slice->self, slice->duration);
        return NULL;
    }
    if (log->with_sums && !logged->category) {
        logged->category = slice->category + 1;
        TRY(VEC_PUSH(&log->sums, (struct pfl_path_sum){slice->path, slice->name, slice->category, slice->recursive}));
    }
    TRY(slices_add(log->builder->rows, *slice));
    log->seen = log->builder->rows->rows;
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
    TRY(catch_up(log, depth + 1));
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
    TRY(catch_up(log, 0));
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
