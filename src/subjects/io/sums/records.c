#include "subjects/io/sums/records.h"

/** Rows are summed by column first, so many at a time. */
enum { RUN = 128 };

/** Some rows of a batch, and for each what its columns add up to. */
struct run {
    const struct pfl_batch *batch;
    size_t stride, first, count;
    struct row_sums {
        int64_t reads, writes, opens, collective, syncs, small, large;
    } * sums;
};

/** The cells of a 64-bit column, from the first row of a run on. */
struct cells {
    const char *at;
    size_t stride;
};

static struct cells cells_of(const struct run *run, unsigned column)
{
    return (struct cells){(const char *)run->batch->columns[column] + run->first * run->stride, run->stride};
}

// A layer that lacks a column has zeros for it.
static struct cells cells_or_zeros(const struct run *run, unsigned column)
{
    static const int64_t zero;
    return column ? cells_of(run, column) : (struct cells){(const char *)&zero, 0};
}

static int64_t word_in(struct cells cells, size_t row)
{
    int64_t value;
    memcpy(&value, cells.at + row * cells.stride, sizeof value);
    return value;
}

static double real_in(struct cells cells, size_t row)
{
    double value;
    memcpy(&value, cells.at + row * cells.stride, sizeof value);
    return value;
}

static ALWAYS_INLINE int64_t word_at(const struct run *run, unsigned column, size_t row)
{
    return word_in(cells_or_zeros(run, column), row);
}

static ALWAYS_INLINE double stored_real_at(const struct run *run, unsigned column, size_t row)
{
    return real_in(cells_or_zeros(run, column), row);
}

static ALWAYS_INLINE int64_t count_at(const struct run *run, unsigned column, size_t row)
{
    int64_t value = word_at(run, column, row);
    return MAX(value, 0);
}

// -1 stands for "not recorded".
static double recorded(double value)
{
    return likely(isfinite(value) && value != -1) ? value : 0;
}

static double real_at(const struct run *run, unsigned column, size_t row)
{
    return recorded(stored_real_at(run, column, row));
}

static void note_impossible(struct pfl_io_records *records, const struct run *run, unsigned column, size_t row,
                            double value)
{
    pfl_io_note_impossible(&records->counts.impossible, run->batch->schema->columns[column].name,
                           (uint64_t)word_in(cells_of(run, RECORD_ID), row), word_at(run, RECORD_RANK, row), value);
}

// In a record that all ranks share, Darshan may have summed their -1.
static void check_count(struct pfl_io_records *records, const struct run *run, unsigned column, size_t row)
{
    int64_t value = word_at(run, column, row);
    if (value < -1 && (word_at(run, RECORD_RANK, row) >= 0 || value != -records->job_ranks))
        note_impossible(records, run, column, row, (double)value);
}

// A time just below zero comes from rounding, and is not worth naming.
static double possible_time(struct pfl_io_records *records, const struct run *run, unsigned column, size_t row)
{
    double value = stored_real_at(run, column, row);
    if (!isfinite(value) || (value < -1e-3 && value != -1))
        note_impossible(records, run, column, row, value);
    return records->as_stored ? recorded(value) : MAX(recorded(value), 0);
}

// For a column with negative values, which count as 0. Returns -1 if it has no others.
static int64_t sum_with_gaps(struct pfl_io_records *records, const struct run *run, unsigned column)
{
    struct cells cells = cells_of(run, column);
    int64_t sum = 0, all = -1;
    for (size_t i = 0, count = run->count; i < count; i++) {
        int64_t value = word_in(cells, i);
        sum += MAX(value, 0);
        all &= value;
        if (unlikely(value < -1))
            check_count(records, run, column, i);
    }
    return all < 0 ? -1 : sum;
}

static ALWAYS_INLINE int64_t bits_in(struct cells cells, size_t count)
{
    int64_t bits = 0, other_bits = 0;
    size_t done = 0;
    for (; done + 8 <= count; done += 8) {
        struct cells rest = {cells.at + done * cells.stride, cells.stride};
        bits |= word_in(rest, 0) | word_in(rest, 1) | word_in(rest, 2) | word_in(rest, 3);
        other_bits |= word_in(rest, 4) | word_in(rest, 5) | word_in(rest, 6) | word_in(rest, 7);
    }
    for (; done < count; done++)
        bits |= word_in(cells, done);
    return bits | other_bits;
}

// Adds a column to its sum, and each of its cells to a member of the row's sums, if `first_row` points to one.
static ALWAYS_INLINE void sum_column(struct pfl_io_records *records, const struct run *run, unsigned column,
                                     int64_t *first_row)
{
    struct cells cells = cells_of(run, column);
    size_t count = run->count;
    int64_t bits = bits_in(cells, count), sum = 0; // Most columns hold only zeros.
    if (unlikely(bits < 0) && (sum = sum_with_gaps(records, run, column)) == -1)
        return;
    if (bits > 0 && !first_row)
        for (size_t i = 0; i < count; i++)
            sum += word_in(cells, i);
    if (bits && first_row) {
        sum = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t value = MAX(word_in(cells, i), 0);
            sum += value;
            *(int64_t *)((char *)first_row + i * sizeof *run->sums) += value;
        }
    }
    records->counts.sums[column] = MAX(records->counts.sums[column], 0) + sum;
}

static void sum_columns(struct pfl_io_records *records, const struct run *run)
{
    const struct pfl_io_kind *kind = records->kind;
    struct row_sums *sums = memset(run->sums, 0, run->count * sizeof *sums);
    for (const struct pfl_io_operation *operation = kind->operations; operation->name; operation++) {
        sum_column(records, run, operation->column,
                   operation->classes & IO_READ    ? &sums->reads
                   : operation->classes & IO_WRITE ? &sums->writes
                   : operation->classes & IO_SYNC  ? &sums->syncs
                   : operation->classes            ? &sums->opens
                                                   : NULL);
        for (size_t i = 0; operation->classes & IO_COLLECTIVE && i < run->count; i++)
            sums[i].collective += count_at(run, operation->column, i);
    }
    for (unsigned bin = 0; kind->sizes && bin < 2 * IO_SIZE_BINS; bin++)
        sum_column(records, run, kind->sizes + bin, bin % IO_SIZE_BINS < IO_BINS_TO_1M ? &sums->small : &sums->large);
    for (const uint16_t *column = kind->patterns; *column; column++)
        sum_column(records, run, *column, NULL);
}

static pfl_error *add_size(struct pfl_io_counts *all, int64_t size, int64_t count)
{
    TRY(pfl_map_put(&all->size_places, 0, (uint64_t)size, all->sizes.count));
    return VEC_PUSH(&all->sizes, (struct pfl_io_size){size, count});
}

static ALWAYS_INLINE pfl_error *count_size(struct pfl_io_counts *all, int64_t size, int64_t count)
{
    uint32_t place = pfl_map_get(&all->size_places, 0, (uint64_t)size);
    if (place == PFL_NONE)
        return add_size(all, size, count);
    all->sizes.at[place].count += count;
    return NULL;
}

// Darshan's last small bin includes requests of exactly 1 MiB, which are common and not small.
static pfl_error *count_common_sizes(struct pfl_io_records *records, const struct run *run)
{
    const struct pfl_io_kind *kind = records->kind;
    for (unsigned slot = 0; kind->common_size && slot < IO_COMMON_SIZES; slot++) {
        struct cells sizes = cells_of(run, pfl_io_common_size_column(kind, slot));
        struct cells counts = cells_of(run, kind->common_count + slot);
        for (size_t i = 0, count = bits_in(counts, run->count) ? run->count : 0; i < count; i++) {
            int64_t size = word_in(sizes, i), times = word_in(counts, i);
            if (times <= 0 || size < 0)
                continue;
            TRY(count_size(&records->counts, size, times));
            if (size == IO_MIB)
                run->sums[i].small -= MIN(times, run->sums[i].small);
        }
    }
    return NULL;
}

// The first request after an open follows nothing, so it is not out of order.
static int64_t out_of_order(int64_t requests, int64_t sequential, int64_t opens)
{
    return sequential < 0 ? 0 : MAX(requests - sequential - MAX(opens, 1), 0);
}

// Takes out of a record's times what cannot be true, or is no I/O.
static void set_aside(struct pfl_io_records *records, const struct run *run, size_t row, struct pfl_io_file *file,
                      struct pfl_io_extras *extras)
{
    const struct pfl_io_kind *kind = records->kind;
    struct pfl_io_traffic *traffic = &file->traffic, stored = *traffic;
    check_count(records, run, kind->bytes_read, row);
    check_count(records, run, kind->bytes_written, row);
    traffic->read_time = possible_time(records, run, kind->read_time, row);
    traffic->write_time = possible_time(records, run, kind->write_time, row) + extras->wait_time;
    traffic->metadata_time = possible_time(records, run, kind->metadata_time, row);
    if (kind->seeks && !records->as_stored && file->rank >= 0 &&
        pfl_io_is_pipe(file->name, traffic, run->sums[row].opens, word_at(run, kind->seeks, row))) {
        extras->pipe_time = pfl_io_time(traffic);
        traffic->read_time = traffic->write_time = traffic->metadata_time = 0;
    }
    extras->set_aside = pfl_io_time(&stored) - pfl_io_time(traffic);
    extras->metadata_set_aside = stored.metadata_time - traffic->metadata_time;
}

// True of nearly all records: nothing needs to be set aside.
static ALWAYS_INLINE bool is_plain(const struct pfl_io_traffic *stored)
{
    double read = stored->read_time, write = stored->write_time, metadata = stored->metadata_time;
    int64_t bytes = stored->bytes_read | stored->bytes_written;
    return bytes >= 0 && read >= 0 && write >= 0 && metadata >= 0 &&
           read + write + metadata < (bytes < IO_MIB ? IO_SHORTEST_PIPE_WAIT : INFINITY);
}

static pfl_error *look_closer(struct pfl_io_records *records, const struct run *run, size_t row,
                              struct pfl_io_file *file)
{
    const struct pfl_io_kind *kind = records->kind;
    struct pfl_io_extras extras = {records->numbers.count + row,
                                   .wait_time = MAX(real_at(run, kind->wait_time, row), 0)};
    struct pfl_io_traffic *traffic = &file->traffic;
    bool was_plain = is_plain(traffic);
    traffic->bytes_read = MAX(traffic->bytes_read, 0);
    traffic->bytes_written = MAX(traffic->bytes_written, 0);
    traffic->read_time = recorded(traffic->read_time);
    traffic->write_time = recorded(traffic->write_time) + extras.wait_time;
    traffic->metadata_time = recorded(traffic->metadata_time);
    if (!was_plain)
        set_aside(records, run, row, file, &extras);
    if (file->rank < 0) {
        extras.slowest =
            (struct pfl_io_part){word_at(run, kind->slowest_rank, row), count_at(run, kind->slowest_bytes, row),
                                 possible_time(records, run, kind->slowest_time, row)};
        extras.slowest_time_as_stored = real_at(run, kind->slowest_time, row);
        extras.fastest_time = real_at(run, kind->fastest_time, row);
        extras.time_variance = real_at(run, kind->time_variance, row);
        extras.byte_variance = real_at(run, kind->byte_variance, row);
    }
    return VEC_PUSH(&records->extras, extras);
}

static pfl_error *name_records(struct pfl_io_records *records, const struct run *run, uint64_t *ids,
                               struct pfl_record_name *names)
{
    TRY(VEC_RESERVE(&records->numbers, records->numbers.count + run->count));
    uint32_t *numbers = records->numbers.at + records->numbers.count;
    size_t count = run->count;
    for (size_t row = 0; row < count; row++)
        ids[row] = (uint64_t)word_in(cells_of(run, RECORD_ID), row);
    records->source->names_of_records(records->source, ids, count, &records->name_place, names);
    bool may_import = false;
    for (size_t row = 0; row < count; row++) {
        numbers[row] = names[row].text ? names[row].number : PFL_NONE;
        may_import |= pfl_io_is_module((struct pfl_str){names[row].text, names[row].size});
    }
    records->counts.has_modules |= may_import;
    return NULL;
}

static pfl_error *make_files(struct pfl_io_records *records, const struct run *given)
{
    const struct run copy = *given, *run = &copy; // No store to a file can change it.
    const struct pfl_io_kind *kind = records->kind;
    uint64_t ids[RUN];
    struct pfl_record_name names[RUN];
    TRY(name_records(records, given, ids, names));
    const pfl_name *mounts = (const pfl_name *)run->batch->columns[pfl_mount_column(run->batch->schema)] + run->first;
    double idle_before = records->counts.idle_before, last_close = records->counts.last_close;
    for (size_t row = 0; row < run->count; row++) {
        if (unlikely(records->end.at == records->end.limit))
            TRY(pfl_io_store_extend(&records->store, records->end.block, run->count));
        struct pfl_io_file *file = pfl_io_store_next(&records->store, &records->end);
        const struct row_sums *sums = &run->sums[row];
        file->id = ids[row];
        file->name = names[row].text;
        file->mount = mounts[row];
        file->rank = (int32_t)word_at(run, RECORD_RANK, row);
        file->sharing = PFL_NONE;
        file->syncs = (uint32_t)MIN((uint64_t)sums->syncs, UINT32_MAX);
        struct pfl_io_traffic *traffic = &file->traffic;
        *traffic = (struct pfl_io_traffic){word_at(run, kind->bytes_read, row),
                                           word_at(run, kind->bytes_written, row),
                                           sums->reads,
                                           sums->writes,
                                           stored_real_at(run, kind->read_time, row),
                                           stored_real_at(run, kind->write_time, row),
                                           stored_real_at(run, kind->metadata_time, row)};
        if (unlikely(!is_plain(traffic) || file->rank < 0 || kind->wait_time))
            TRY(look_closer(records, given, row, file));
        if (pfl_io_time(traffic) > 0) {
            double opened = stored_real_at(run, kind->first_open, row);
            double closed = stored_real_at(run, kind->last_close, row);
            idle_before = MIN(idle_before, opened);
            last_close = MAX(last_close, closed > 0 ? closed : INFINITY);
        }
        bool has_small = (sums->large != 0) | (pfl_io_bytes(traffic) / IO_MIB < pfl_io_requests(traffic));
        file->small = has_small * sums->small;
        file->misaligned = count_at(run, kind->misaligned, row);
        file->out_of_order =
            !kind->misaligned ? 0
                              : out_of_order(sums->reads, word_at(run, kind->sequential_reads, row), sums->opens) +
                                    out_of_order(sums->writes, word_at(run, kind->sequential_writes, row), sums->opens);
        file->collective = sums->collective;
        file->last_read = count_at(run, kind->last_read, row);
        file->last_written = count_at(run, kind->last_written, row);
    }
    records->counts.idle_before = idle_before;
    records->counts.last_close = last_close;
    records->numbers.count += run->count;
    return NULL;
}

static void clear_counts(struct pfl_io_counts *all, pfl_table table)
{
    memset(all->sums, 0xff, pfl_schemas[table].column_count * sizeof *all->sums);
    pfl_map_free(&all->size_places);
    *all = (struct pfl_io_counts){all->sums, {all->sizes.at, 0, all->sizes.capacity}, .idle_before = INFINITY};
}

pfl_error *pfl_io_records_take(struct pfl_io_records *records, const struct pfl_batch *batch, size_t stride)
{
    if (!records->counts.sums) {
        TRY(ALLOCATE(records->counts.sums, batch->schema->column_count));
        clear_counts(&records->counts, batch->schema->table);
    }
    for (size_t first = 0; first < batch->rows; first += RUN) {
        struct row_sums sums[RUN];
        struct run run = {batch, stride, first, MIN(batch->rows - first, RUN), sums};
        sum_columns(records, &run);
        TRY(count_common_sizes(records, &run));
        TRY(make_files(records, &run));
    }
    return NULL;
}

static pfl_error *add_counts(struct pfl_io_counts *all, const struct pfl_io_counts *more, pfl_table table)
{
    for (unsigned column = 0; column < pfl_schemas[table].column_count; column++)
        if (more->sums[column] != -1)
            all->sums[column] = MAX(all->sums[column], 0) + more->sums[column];
    all->idle_before = MIN(all->idle_before, more->idle_before);
    all->last_close = MAX(all->last_close, more->last_close);
    all->has_modules |= more->has_modules;
    if (all->impossible.count)
        all->impossible.count += more->impossible.count;
    else
        all->impossible = more->impossible;
    for (size_t i = 0; i < more->sizes.count; i++)
        TRY(count_size(all, more->sizes.at[i].size, more->sizes.at[i].count));
    return NULL;
}

pfl_error *pfl_io_counts_move(struct pfl_io_counts *all, struct pfl_io_counts *more, pfl_table table)
{
    if (!more->sums)
        return NULL;
    if (all && !all->sums) {
        *all = *more;
        *more = (struct pfl_io_counts){0};
        return NULL;
    }
    TRY(all ? add_counts(all, more, table) : NULL);
    clear_counts(more, table);
    return NULL;
}

void pfl_io_counts_free(struct pfl_io_counts *all)
{
    free(all->sums);
    free(all->sizes.at);
    pfl_map_free(&all->size_places);
}

void pfl_io_records_destroy(struct pfl_io_records *records)
{
    if (!records)
        return;
    pfl_io_counts_free(&records->counts);
    pfl_io_store_free(&records->store);
    free(records->numbers.at);
    free(records->extras.at);
    free(records);
}
