#include "subjects/io/export/darshan_totals.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "subjects/io/sums/file_stats.h"

enum folding { SUM, LAST, LARGEST, EARLIEST, LONGEST, COMMONEST, EXTREME, UNTOUCHED };

struct pfl_darshan_total {
    enum folding folding;
    int64_t count;
    double seconds;
    unsigned companion; /**< The column that is set along with it. */
};

/** The first pattern that fits a counter's name says how it is folded. The rest are summed. */
static const struct {
    const char *pattern;
    enum folding folding;
    const char *companion;
} foldings[] = {
    {"[[:lower:]]*", UNTOUCHED},
    {"*_START_TIMESTAMP", EARLIEST},
    {"*_END_TIMESTAMP", LARGEST},
    {"*_MAX_BYTE_*", LARGEST},
    {"*_F_MAX_READ_TIME", LONGEST, "_MAX_READ_TIME_SIZE"},
    {"*_F_MAX_WRITE_TIME", LONGEST, "_MAX_WRITE_TIME_SIZE"},
    {"*_F_FASTEST_RANK_TIME", EXTREME, "_FASTEST_RANK"},
    {"*_F_SLOWEST_RANK_TIME", EXTREME, "_SLOWEST_RANK"},
    {"*_ACCESS1_ACCESS", COMMONEST},
    {"*_STRIDE1_STRIDE", COMMONEST},
    {"*_ACCESS[1-4]_*", UNTOUCHED},
    {"*_STRIDE[1-4]_*", UNTOUCHED},
    {"*_RANK*", UNTOUCHED},
    {"*_TIME_SIZE", UNTOUCHED},
    {"DAOS_NB_OPS", UNTOUCHED},
    {"*_MODE", LAST},
    {"*_ALIGNMENT", LAST},
    {"*_RENAMED_FROM", LAST},
    {"*_OTYPE", LAST},
    {"*_CELL_SIZE", LAST},
    {"*_CHUNK_SIZE", LAST},
};

static pfl_error *begin_totals(struct pfl_darshan_totals *totals, const struct pfl_schema *schema)
{
    totals->schema = schema;
    TRY(ALLOCATE(totals->columns, schema->column_count));
    for (unsigned column = 0; column < schema->column_count; column++) {
        size_t i = 0;
        while (i < COUNT_OF(foldings) && fnmatch(foldings[i].pattern, schema->columns[column].name, 0) != 0)
            i++;
        struct pfl_darshan_total *total = &totals->columns[column];
        total->folding = i < COUNT_OF(foldings) ? foldings[i].folding : SUM;
        while (i < COUNT_OF(foldings) && foldings[i].companion &&
               !pfl_str_ends(pfl_cstr(schema->columns[total->companion].name), foldings[i].companion))
            total->companion++;
    }
    return NULL;
}

struct record {
    const struct pfl_batch *batch;
    const struct pfl_io_kind *kind;
    size_t row;
};

static int64_t count_at(struct record record, unsigned column)
{
    return ((const int64_t *)record.batch->columns[column])[record.row];
}

static double seconds_at(struct record record, unsigned column)
{
    return ((const double *)record.batch->columns[column])[record.row];
}

// Four values, then their four counts. Values that are there gain their counts in place; the others displace rarer
// ones.
static void fold_commonest(struct pfl_darshan_total *values, struct record record, unsigned column)
{
    enum { N = IO_COMMON_SIZES };
    struct pfl_darshan_total *counts = values + N;
    bool known[N] = {0};
    if (*record.kind->table == TABLE_mpiio && !count_at(record, column))
        return;
    for (unsigned i = 0; i < N * N; i++) {
        if (values[i % N].count == count_at(record, column + i / N)) {
            counts[i % N].count += count_at(record, column + N + i / N);
            known[i / N] = true;
        }
    }
    for (unsigned i = 0; i < N; i++) {
        int64_t value = count_at(record, column + i), count = count_at(record, column + N + i);
        if (known[i])
            continue;
        unsigned place = 0;
        while (place < N &&
               (counts[place].count > count || (counts[place].count == count && values[place].count > value)))
            place++;
        if (!value || place == N)
            return;
        for (unsigned later = N - 1; later > place; later--) {
            values[later].count = values[later - 1].count;
            counts[later].count = counts[later - 1].count;
        }
        values[place].count = value;
        counts[place].count = count;
    }
}

// The fastest and the slowest rank mean something only while all records are of one file.
static void fold_extreme(struct pfl_darshan_totals *totals, struct record record, unsigned column)
{
    const struct pfl_io_kind *kind = record.kind;
    struct pfl_darshan_total *total = &totals->columns[column], *rank = &totals->columns[total->companion];
    struct pfl_io_part part = {count_at(record, RECORD_RANK),
                               count_at(record, kind->bytes_read) + count_at(record, kind->bytes_written),
                               seconds_at(record, kind->read_time) + seconds_at(record, kind->write_time) +
                                   seconds_at(record, kind->metadata_time)};
    if (totals->several_files)
        part = (struct pfl_io_part){-1, -1, 0};
    else if (part.rank == -1)
        part = (struct pfl_io_part){count_at(record, total->companion), count_at(record, total->companion + 1),
                                    seconds_at(record, column)};
    if (totals->several_files || !totals->records ||
        (column == kind->slowest_time ? part.time > total->seconds : part.time < total->seconds)) {
        total->seconds = part.time;
        rank[0].count = part.rank;
        rank[1].count = part.bytes;
    }
}

static void fold_seconds(struct pfl_darshan_totals *totals, struct record record, unsigned column)
{
    struct pfl_darshan_total *total = &totals->columns[column];
    double value = seconds_at(record, column);
    if (total->folding == SUM)
        total->seconds += value;
    else if (total->folding == EXTREME)
        fold_extreme(totals, record, column);
    else if (total->folding == EARLIEST ? value > 0 && (total->seconds == 0 || value < total->seconds)
                                        : value > total->seconds) {
        total->seconds = value;
        if (total->folding == LONGEST)
            totals->columns[total->companion].count = count_at(record, total->companion);
    }
}

// MPI-IO and STDIO add up even the -1 of what was not recorded.
static void fold_count(struct pfl_darshan_total *total, struct record record, unsigned column)
{
    int64_t value = count_at(record, column);
    if (total->folding == COMMONEST)
        fold_commonest(total, record, column);
    else if (total->folding != SUM)
        total->count = total->folding == LAST ? value : MAX(total->count, value);
    else if (*record.kind->table == TABLE_mpiio || *record.kind->table == TABLE_stdio)
        total->count += value;
    else
        total->count = MAX(total->count + value, -1);
}

pfl_error *pfl_darshan_add_totals(struct pfl_darshan_totals *totals, const struct pfl_io_kind *kind,
                                  const struct pfl_batch *batch)
{
    if (!totals->columns)
        TRY(begin_totals(totals, batch->schema));
    for (struct record record = {batch, kind, 0}; record.row < batch->rows; record.row++, totals->records++) {
        uint64_t id = (uint64_t)count_at(record, RECORD_ID);
        totals->several_files |= totals->records && id != totals->id;
        totals->id = id;
        for (unsigned column = RECORD_COUNTERS; column < batch->schema->column_count; column++) {
            if (totals->columns[column].folding == UNTOUCHED)
                continue;
            if (batch->schema->columns[column].type == PFL_TYPE_REAL)
                fold_seconds(totals, record, column);
            else
                fold_count(&totals->columns[column], record, column);
        }
    }
    return NULL;
}

void pfl_darshan_put_totals(struct pfl_buffer *out, const struct pfl_darshan_totals *totals)
{
    pfl_putc(out, '\n');
    for (unsigned i = RECORD_COUNTERS; totals->columns && totals->schema->columns[i].name[0] < 'a'; i++) {
        pfl_putf(out, "total_%s: ", totals->schema->columns[i].name);
        if (totals->schema->columns[i].type == PFL_TYPE_REAL)
            pfl_put_fixed(out, totals->columns[i].seconds, 6);
        else
            pfl_put_i64(out, totals->columns[i].count);
        pfl_putc(out, '\n');
    }
}

pfl_error *pfl_darshan_put_files(struct pfl_buffer *out, const struct pfl_io_layer *layer, struct pfl_pool *pool)
{
    static const char *const names[] = {"total", "read_only", "write_only", "read_write", "unique", "shared"};
    SCOPED(pfl_io_file_stats_free) struct pfl_io_file_stats stats = {0};
    TRY(pfl_io_file_stats_of(layer, 0, pool, &stats));
    struct pfl_io_use *uses = stats.uses;
    for (size_t i = 0; !layer->kind->last_read && i < IO_USES; i++)
        uses[i].last_offset = uses[i].files ? -1 : 0;
    uses[IO_SHARED].files += uses[IO_PARTLY_SHARED].files;
    uses[IO_SHARED].bytes += uses[IO_PARTLY_SHARED].bytes;
    uses[IO_SHARED].last_offset += uses[IO_PARTLY_SHARED].last_offset;
    pfl_puts(out, "\n# Files by their use. A unique file was opened by one rank, and a shared one by several.\n"
                  "# <file_type> <file_count> <total_bytes> <max_byte_offset>\n");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        pfl_putf(out, "# %s: %" PRId64 " %" PRId64 " %" PRId64 "\n", names[i], uses[i].files, uses[i].bytes,
                 uses[i].last_offset);
    return NULL;
}

static void put_figure(struct pfl_buffer *out, const char *key, double value, const char *unit)
{
    pfl_putf(out, "# %s: ", key);
    pfl_put_fixed(out, value, 6);
    pfl_putf(out, "%s\n", unit);
}

void pfl_darshan_put_performance(struct pfl_buffer *out, const struct pfl_io_layer *layer)
{
    int64_t bytes = pfl_io_bytes(&layer->traffic);
    double time = layer->slowest.time + layer->everyone.time;
    pfl_putf(out, "\n# performance\n# total_bytes: %" PRId64 "\n", bytes);
    put_figure(out, "unique files: slowest_rank_io_time", layer->slowest.time, "");
    put_figure(out, "unique files: slowest_rank_meta_only_time", layer->slowest.traffic.metadata_time, "");
    put_figure(out, "unique files: slowest_rank_rw_only_time", pfl_io_data_time(&layer->slowest.traffic), "");
    pfl_putf(out, "# unique files: slowest_rank: %" PRId64 "\n", layer->slowest.rank);
    put_figure(out, "shared files: time_by_slowest", layer->everyone.time, "");
    put_figure(out, "agg_time_by_slowest", time, " # seconds");
    put_figure(out, "agg_perf_by_slowest", time != 0 ? (double)bytes / IO_MIB / time : 0, " # MiB/s");
}
