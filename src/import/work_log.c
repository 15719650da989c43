#include "import/work_log.h"

void pfl_work_log_begin(struct pfl_work_log *log, struct pfl_slice_builder *builder, int64_t now)
{
    const struct pfl_request *request = builder->scan->request;
    *log = (struct pfl_work_log){request->work, builder, builder->rows->rows, now, now, now, now, .stretch = 1};
    log->with_sums = request->path_sums && builder->rows != &builder->unwanted;
    builder->work = log;
}

void pfl_work_log_free(struct pfl_work_log *log)
{
    free(log->pieces.at);
    free(log->logged.at);
    free(log->paths.at);
    free(log->sums.at);
}

// A stretch has at most one piece for each path, and the exit that ends it one more.
static ALWAYS_INLINE pfl_error *make_room(struct pfl_work_log *log)
{
    return VEC_RESERVE(&log->pieces, log->pieces.count + log->paths.count + log->builder->stack.count + 2);
}

static ALWAYS_INLINE pfl_error *add_exit(struct pfl_work_log *log, uint32_t path, uint32_t depth, int64_t self)
{
    struct pfl_work *end = log->pieces.at + log->pieces.count;
    log->pieces.count = (size_t)(pfl_log_exit(log, end, &log->paths.at[path + 1], path, depth, self) - log->pieces.at);
    return make_room(log);
}

static pfl_error *take_rows(struct pfl_work_log *log)
{
    const struct slices_arrays rows = slices_of(log->builder->rows);
    for (size_t i = log->seen, end = log->builder->rows->rows; i < end; i++)
        TRY(add_exit(log, rows.path[i], rows.depth[i], rows.self[i]));
    log->seen = log->builder->rows->rows;
    return NULL;
}

static ALWAYS_INLINE pfl_error *catch_up(struct pfl_work_log *log)
{
    TRY(make_room(log));
    return log->seen < log->builder->rows->rows ? take_rows(log) : NULL;
}

// A path's first call makes a row, and its sum takes the later ones of that category.
pfl_error *pfl_work_log_enter(struct pfl_work_log *log, struct pfl_open_call *call)
{
    bool is_first = call->path + 1 >= log->paths.count;
    TRY(VEC_EXTEND(&log->paths, (size_t)call->path + 2, 0));
    TRY(make_room(log));
    if (!log->with_sums)
        return NULL;
    if (is_first)
        TRY(VEC_PUSH(&log->sums, (struct pfl_path_sum){PFL_NONE, call->callee.name, call->callee.category}));
    bool is_alike = call->callee.category == log->sums.at[call->path].category;
    if (is_alike && call->callee.key)
        log->paths.at[call->path + 1].key = pfl_path_key(pfl_slices_top(log->builder)->path, call->callee.key);
    if (is_first || !is_alike)
        call->callee.key = 0;
    return NULL;
}

pfl_error *pfl_work_log_leave(struct pfl_work_log *log, const struct slices_row *slice)
{
    TRY(catch_up(log));
    TRY(add_exit(log, slice->path, slice->depth, slice->self));
    if (log->with_sums) {
        struct pfl_path_sum *sum = &log->sums.at[slice->path];
        log->last_end = slice->start + slice->duration;
        if (sum->path != PFL_NONE && slice->category == sum->category && !slice->resumed) {
            pfl_sum_by_path(log, &log->paths.at[slice->path + 1], slice->path, slice->duration);
            return NULL;
        }
        sum->path = slice->path;
        sum->recursive = slice->recursive;
        sum->self -= slice->self;
    }
    TRY(slices_add(log->builder->rows, *slice));
    log->seen = log->builder->rows->rows;
    return NULL;
}

static ALWAYS_INLINE struct pfl_work *append(struct pfl_work *end, uint32_t path, int64_t duration)
{
    end->path = path;
    end->duration = duration;
    return end + (duration > 0);
}

// `uncharged` is a clock that runs only for a call's own time, and stands still from the entry of its callee on.
pfl_error *pfl_work_log_cut(struct pfl_work_log *log, int64_t now)
{
    const struct pfl_slice_builder *builder = log->builder;
    const struct pfl_open_call *calls = builder->stack.at + 1;
    const size_t depth = pfl_slices_depth(builder);
    TRY(catch_up(log));
    TRY(VEC_RESERVE(&log->logged, depth));
    struct pfl_work *end = log->pieces.at + log->pieces.count;
    pfl_end_stretch(log, end);
    const size_t first = log->logged.count;
    int64_t *logged = log->logged.at;
    if (!first)
        end = append(end, PFL_NONE,
                     (depth ? calls[0].start : now) - log->told +
                         (depth ? builder->charged - (calls[0].start - calls[0].uncharged) : 0));
    for (size_t i = first - (first > 0); i < depth; i++) {
        int64_t own = (i + 1 < depth ? calls[i + 1].uncharged : now - builder->charged) - calls[i].uncharged;
        end = append(end, calls[i].path, own - (i < first ? logged[i] : 0));
        logged[i] = own;
    }
    log->logged.count = MAX(first, depth);
    log->uncut = log->open = log->pieces.count = (size_t)(end - log->pieces.at);
    log->cut = log->ready = log->told = now;
    return make_room(log);
}

pfl_error *pfl_work_log_flush(struct pfl_work_log *log)
{
    TRY(catch_up(log));
    if (!log->uncut)
        return NULL;
    TRY(log->sink->take(log->sink->context, log->builder->track, log->given, log->pieces.at, log->uncut));
    log->pieces.count -= log->uncut;
    log->open -= log->uncut;
    memmove(log->pieces.at, log->pieces.at + log->uncut, log->pieces.count * sizeof *log->pieces.at);
    log->uncut = 0;
    log->given = log->ready;
    return NULL;
}

pfl_error *pfl_work_log_give_sums(struct pfl_work_log *log)
{
    size_t count = 0;
    for (size_t path = 0; path < log->sums.count; path++) {
        struct pfl_path_sum sum = log->sums.at[path];
        const struct pfl_logged_path *logged = &log->paths.at[path + 1];
        sum.count += logged->count;
        sum.self += logged->self;
        sum.duration = logged->duration;
        if (sum.count)
            log->sums.at[count++] = sum;
    }
    log->sums.count = 0;
    if (!count)
        return NULL;
    const struct pfl_scan *scan = log->builder->scan;
    const struct pfl_path_sums sums = {log->builder->track, log->last_end, log->sums.at, count};
    TRY(pfl_batch_flush(log->builder->rows));
    for (const struct pfl_path_sum_sink *sink = scan->request->path_sums; sink; sink = sink->next)
        TRY(sink->take(sink->context, scan->worker, &sums));
    return NULL;
}
