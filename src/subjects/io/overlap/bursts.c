#include "subjects/io/overlap/bursts.h"

#include "engine/scan.h"
#include "table/schemas/darshan_columns.h"

enum { LONGEST_PAUSE_NS = 10000000, ALL_RANKS = -1 };

struct gathering {
    struct pfl_busy_files *files;
    const struct pfl_source *source;
    int64_t shift;
    pthread_mutex_t lock;
};

static pfl_error *add_burst(struct gathering *gathering, struct pfl_str name, bool traced, struct pfl_burst burst,
                            int64_t io_time)
{
    struct pfl_busy_files *files = gathering->files;
    pfl_name code;
    TRY(pfl_intern(&files->names, name, &code));
    if (!code)
        return NULL;
    TRY(VEC_EXTEND(&files->list, code, 0));
    struct pfl_busy_file *file = &files->list.at[code - 1];
    if (file->traced && !traced)
        return NULL;
    if (traced && !file->traced)
        file->io_time = (int64_t)(file->bursts.count = 0);
    file->name = code;
    file->traced = traced;
    file->io_time += io_time;
    file->has_ranks |= burst.rank > 0;
    burst.start += gathering->shift;
    burst.end += gathering->shift;
    struct pfl_burst *last = file->bursts.count ? &file->bursts.at[file->bursts.count - 1] : NULL;
    if (!last || last->rank != burst.rank || burst.start < last->start || burst.start - last->end > LONGEST_PAUSE_NS)
        return VEC_PUSH(&file->bursts, burst);
    last->end = MAX(last->end, burst.end);
    return NULL;
}

// Without a trace of its requests, a file counts as busy from its first read to its last, and likewise for writes.
static pfl_error *take_record(struct gathering *gathering, const struct pfl_batch *batch, size_t row)
{
    static const unsigned columns[][3] = {
        {posix_POSIX_F_READ_START_TIMESTAMP, posix_POSIX_F_READ_END_TIMESTAMP, posix_POSIX_F_READ_TIME},
        {posix_POSIX_F_WRITE_START_TIMESTAMP, posix_POSIX_F_WRITE_END_TIMESTAMP, posix_POSIX_F_WRITE_TIME}};
    struct pfl_str name = pfl_batch_text(batch, ((const struct pfl_span *)batch->columns[posix_name])[row]);
    for (size_t way = 0; way < COUNT_OF(columns); way++) {
        int64_t ns[3];
        for (size_t i = 0; i < 3; i++)
            ns[i] = pfl_seconds_to_ns(((const double *)batch->columns[columns[way][i]])[row]);
        int64_t rank = ((const int64_t *)batch->columns[posix_rank])[row];
        if (ns[0] > 0 && ns[1] >= ns[0])
            TRY(add_burst(gathering, name, false, (struct pfl_burst){MAX(rank, ALL_RANKS), ns[0], ns[1]}, ns[2]));
    }
    return NULL;
}

static pfl_error *take_request(struct gathering *gathering, const struct pfl_batch *batch, struct slices_row row)
{
    int64_t rank = tracks_get(gathering->source->held.of[TABLE_tracks], row.track).rank;
    return add_burst(gathering, pfl_dict_str(batch->names, row.name), true,
                     (struct pfl_burst){MAX(rank, ALL_RANKS), row.start, row.start + MAX(row.duration, 0)},
                     row.duration);
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct gathering *gathering = context;
    pfl_error *error = NULL;
    pthread_mutex_lock(&gathering->lock);
    for (size_t i = 0; i < batch->rows && !error; i++)
        error = batch->schema->table == TABLE_slices ? take_request(gathering, batch, slices_get(batch, i))
                                                     : take_record(gathering, batch, i);
    pthread_mutex_unlock(&gathering->lock);
    return error;
}

static int by_io_time(const void *left, const void *right, void *names)
{
    const struct pfl_busy_file *a = left, *b = right;
    return a->io_time != b->io_time ? ORDER(b->io_time, a->io_time)
                                    : pfl_str_order(pfl_dict_str(names, a->name), pfl_dict_str(names, b->name));
}

static int by_rank_then_time(const void *left, const void *right)
{
    const struct pfl_burst *a = left, *b = right;
    return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->start, b->start);
}

static pfl_error *join_bursts(struct pfl_busy_file *file)
{
    for (size_t i = 0, count = file->bursts.count; i < count; i++) {
        struct pfl_burst burst = file->bursts.at[i];
        file->has_ranks &= burst.rank != ALL_RANKS;
        burst.rank = ALL_RANKS;
        TRY(VEC_PUSH(&file->bursts, burst));
    }
    VEC_SORT(&file->bursts, by_rank_then_time);
    size_t kept = 0;
    for (size_t i = 0; i < file->bursts.count; i++) {
        struct pfl_burst burst = file->bursts.at[i], *last = kept ? &file->bursts.at[kept - 1] : NULL;
        if (last && last->rank == burst.rank && burst.start - last->end <= LONGEST_PAUSE_NS)
            last->end = MAX(last->end, burst.end);
        else
            file->bursts.at[kept++] = burst;
    }
    file->bursts.count = kept;
    return NULL;
}

pfl_error *pfl_find_busy_files(pfl_trace *trace, const struct pfl_job *job, const struct pfl_clocks *clocks,
                               struct pfl_busy_files *out)
{
    pfl_dict_init(&out->names);
    struct gathering gathering = {.files = out, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_request request = {0};
    request.columns[TABLE_slices] = PFL_ALL_COLUMNS;
    request.columns[TABLE_posix] = PFL_ALL_COLUMNS;
    for (uint32_t number = 0; number < trace->entries.count; number++) {
        if (clocks->of[number].kind == PFL_CLOCK_NONE || !pfl_tables_have(clocks->of[number].fills, TABLE_io_logs))
            continue;
        gathering.shift = clocks->of[number].shift;
        struct pfl_opened *opened;
        TRY(pfl_source_acquire(trace, job, number, &opened));
        gathering.source = opened->source;
        pfl_error *error = pfl_scan_again(opened, job, &request, &(struct pfl_consumer){&gathering, take});
        pfl_source_release(trace, number);
        TRY(error);
    }
    if (out->list.count)
        qsort_r(out->list.at, out->list.count, sizeof *out->list.at, by_io_time, &out->names);
    for (; out->list.count > PFL_MOST_BUSY_FILES; out->list.count--)
        free(out->list.at[out->list.count - 1].bursts.at);
    for (size_t i = 0; i < out->list.count; i++)
        TRY(join_bursts(&out->list.at[i]));
    return NULL;
}

void pfl_busy_files_free(struct pfl_busy_files *files)
{
    for (size_t i = 0; i < files->list.count; i++)
        free(files->list.at[i].bursts.at);
    free(files->list.at);
    pfl_dict_free(&files->names);
}

int64_t pfl_time_in_bursts(const struct pfl_busy_file *file, int64_t rank, int64_t start, int64_t end)
{
    const struct pfl_burst *bursts = file->bursts.at;
    rank = file->has_ranks ? MAX(rank, ALL_RANKS) : ALL_RANKS;
    int64_t sum = 0;
    for (size_t i = FIRST_WITHOUT(j, 0, file->bursts.count,
                                  bursts[j].rank < rank || (bursts[j].rank == rank && bursts[j].end <= start));
         i < file->bursts.count && bursts[i].rank == rank && bursts[i].start < end; i++)
        sum += MIN(end, bursts[i].end) - MAX(start, bursts[i].start);
    return sum;
}
