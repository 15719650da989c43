#include "subjects/io/sums/layer.h"

/** Rows are summed by column first, so many at a time. */
enum { RUN = 128, LOOK_AHEAD = 16 };

/** Some rows of a batch, and for each what its columns add up to. */
struct run {
    const struct pfl_batch *batch;
    size_t first, count;
    int64_t reads[RUN], writes[RUN], opens[RUN], collective[RUN], syncs[RUN], small[RUN], large[RUN];
};

/** The columns that every record needs, from the first row of a run on. */
struct record_columns {
    const int64_t *rank, *bytes_read, *bytes_written, *last_read, *last_written;
    const int64_t *misaligned, *sequential_reads, *sequential_writes;
    const double *read_time, *write_time, *metadata_time, *wait_time, *first_open, *last_close;
    const pfl_name *mount;
};

typedef uint64_t count_pair __attribute__((vector_size(2 * sizeof(uint64_t)), aligned(1), may_alias));

static const int64_t *counts(const struct run *run, unsigned column)
{
    static const int64_t none[RUN];
    return column ? (const int64_t *)run->batch->columns[column] + run->first : none;
}

static const double *reals(const struct run *run, unsigned column)
{
    static const double none[RUN];
    return column ? (const double *)run->batch->columns[column] + run->first : none;
}

static struct record_columns find_columns(const struct pfl_io_kind *kind, const struct run *run)
{
    return (struct record_columns){
        .rank = counts(run, RECORD_RANK),
        .bytes_read = counts(run, kind->bytes_read),
        .bytes_written = counts(run, kind->bytes_written),
        .last_read = counts(run, kind->last_read),
        .last_written = counts(run, kind->last_written),
        .misaligned = counts(run, kind->misaligned),
        .sequential_reads = counts(run, kind->sequential_reads),
        .sequential_writes = counts(run, kind->sequential_writes),
        .read_time = reals(run, kind->read_time),
        .write_time = reals(run, kind->write_time),
        .metadata_time = reals(run, kind->metadata_time),
        .wait_time = reals(run, kind->wait_time),
        .first_open = reals(run, kind->first_open),
        .last_close = reals(run, kind->last_close),
        .mount = (const pfl_name *)run->batch->columns[pfl_mount_column(run->batch->schema)] + run->first,
    };
}

static int64_t count_at(const struct run *run, unsigned column, size_t row)
{
    return MAX(counts(run, column)[row], 0);
}

// -1 stands for "not recorded".
static double recorded(double value)
{
    return likely(isfinite(value) && value != -1) ? value : 0;
}

static double real_at(const struct run *run, unsigned column, size_t row)
{
    return recorded(reals(run, column)[row]);
}

static void note_impossible(struct pfl_io_layer *layer, const struct run *run, unsigned column, size_t row,
                            double value)
{
    pfl_io_note_impossible(&layer->impossible, run->batch->schema->columns[column].name,
                           ((const uint64_t *)run->batch->columns[RECORD_ID])[run->first + row],
                           counts(run, RECORD_RANK)[row], value);
}

// In a record that all ranks share, Darshan may have summed their -1.
static void check_count(struct pfl_io_layer *layer, const struct run *run, unsigned column, size_t row)
{
    int64_t value = counts(run, column)[row];
    if (value < -1 && (counts(run, RECORD_RANK)[row] >= 0 || value != -layer->job_ranks))
        note_impossible(layer, run, column, row, (double)value);
}

// A time just below zero comes from rounding, and is not worth naming.
static double possible_time(struct pfl_io_layer *layer, const struct run *run, unsigned column, size_t row)
{
    double value = reals(run, column)[row];
    if (!isfinite(value) || (value < -1e-3 && value != -1))
        note_impossible(layer, run, column, row, value);
    return layer->as_stored ? recorded(value) : MAX(recorded(value), 0);
}

// Adds a column to its sum. Returns whether it holds anything but zeros.
static bool sum_column(struct pfl_io_layer *layer, const struct run *run, unsigned column)
{
    const int64_t *values = counts(run, column);
    count_pair sums = {0}, bits = {0};
    size_t done = 0;
    for (; done + 8 <= run->count; done += 8) {
        const count_pair *four = (const count_pair *)(values + done);
        sums += (four[0] + four[1]) + (four[2] + four[3]);
        bits |= (four[0] | four[1]) | (four[2] | four[3]);
    }
    int64_t sum = (int64_t)(sums[0] + sums[1]), any = (int64_t)(bits[0] | bits[1]), all = -1;
    for (; done < run->count; done++) {
        sum += values[done];
        any |= values[done];
    }
    if (unlikely(any < 0)) {
        sum = 0;
        for (size_t i = 0; i < run->count; i++) {
            sum += MAX(values[i], 0);
            all &= values[i];
            check_count(layer, run, column, i);
        }
    }
    if (any >= 0 || all >= 0)
        layer->sums[column] = MAX(layer->sums[column], 0) + sum;
    return sum != 0;
}

static void add_column(const struct run *run, unsigned column, int64_t *sums)
{
    const int64_t *values = counts(run, column);
    size_t done = 0;
    for (; done + 2 <= run->count; done += 2) {
        count_pair pair = *(const count_pair *)(values + done);
        *(count_pair *)(sums + done) += pair & ((pair >> 63) - 1);
    }
    if (done < run->count)
        sums[done] += MAX(values[done], 0);
}

static void sum_columns(struct pfl_io_layer *layer, struct run *run)
{
    const struct pfl_io_kind *kind = layer->kind;
    for (const struct pfl_io_operation *operation = kind->operations; operation->name; operation++) {
        if (!sum_column(layer, run, operation->column) || !operation->classes)
            continue;
        add_column(run, operation->column,
                   operation->classes & IO_READ    ? run->reads
                   : operation->classes & IO_WRITE ? run->writes
                   : operation->classes & IO_SYNC  ? run->syncs
                                                   : run->opens);
        if (operation->classes & IO_COLLECTIVE)
            add_column(run, operation->column, run->collective);
    }
    for (unsigned bin = 0; kind->sizes && bin < 2 * IO_SIZE_BINS; bin++)
        if (sum_column(layer, run, kind->sizes + bin))
            add_column(run, kind->sizes + bin, bin % IO_SIZE_BINS < IO_BINS_TO_1M ? run->small : run->large);
    for (const uint16_t *column = kind->patterns; *column; column++)
        sum_column(layer, run, *column);
}

static pfl_error *count_size(struct pfl_io_layer *layer, int64_t size, int64_t count)
{
    uint32_t place = pfl_map_get(&layer->size_places, 0, (uint64_t)size);
    if (place == PFL_NONE) {
        place = (uint32_t)layer->sizes.count;
        TRY(pfl_map_put(&layer->size_places, 0, (uint64_t)size, place));
        TRY(VEC_PUSH(&layer->sizes, (struct pfl_io_size){size}));
    }
    layer->sizes.at[place].count += count;
    return NULL;
}

// Darshan's last small bin includes requests of exactly 1 MiB, which are common and not small.
static pfl_error *count_common_sizes(struct pfl_io_layer *layer, struct run *run)
{
    const struct pfl_io_kind *kind = layer->kind;
    for (unsigned slot = 0; kind->common_size && slot < IO_COMMON_SIZES; slot++) {
        const int64_t *sizes = counts(run, pfl_io_common_size_column(kind, slot));
        const int64_t *times = counts(run, kind->common_count + slot);
        for (size_t i = 0; i < run->count; i++) {
            if (times[i] <= 0 || sizes[i] < 0)
                continue;
            TRY(count_size(layer, sizes[i], times[i]));
            run->small[i] -= sizes[i] == IO_MIB ? MIN(times[i], run->small[i]) : 0;
        }
    }
    return NULL;
}

static pfl_error *find_rank(struct pfl_io_layer *layer, int64_t rank, struct pfl_io_rank **out)
{
    bool is_newest = layer->ranks.count && layer->ranks.at[layer->ranks.count - 1].rank == rank;
    uint32_t place = is_newest ? (uint32_t)layer->ranks.count - 1 : pfl_map_get(&layer->rank_places, 0, (uint64_t)rank);
    if (place == PFL_NONE) {
        place = (uint32_t)layer->ranks.count;
        TRY(VEC_PUSH(&layer->ranks, (struct pfl_io_rank){rank}));
        TRY(pfl_map_put(&layer->rank_places, 0, (uint64_t)rank, place));
    }
    *out = &layer->ranks.at[place];
    return NULL;
}

static void add_part(struct pfl_io_sharing *sharing, struct pfl_io_part part)
{
    if (!sharing->ranks || part.time > sharing->slowest.time)
        sharing->slowest = part;
    if (!sharing->ranks || part.bytes > sharing->busiest.bytes)
        sharing->busiest = part;
}

static void add_own_part(struct pfl_io_sharing *sharing, int64_t rank, const struct pfl_io_traffic *traffic)
{
    struct pfl_io_part part = {rank, pfl_io_bytes(traffic), pfl_io_time(traffic)};
    add_part(sharing, part);
    sharing->ranks += !sharing->reduced;
    sharing->time_squares += part.time * part.time;
    sharing->byte_squares += (double)part.bytes * (double)part.bytes;
}

static double squares(double sum, double variance, int64_t count)
{
    return variance > 0 ? (double)count * variance + sum * sum / (double)count : 0;
}

// Darshan keeps only the slowest rank's whole time. Its metadata is taken to be the mean rank's, or more where all
// reads and writes together leave more unexplained.
static struct pfl_io_times split_wait(double wait, const struct pfl_io_traffic *traffic, int64_t ranks)
{
    double data = pfl_io_data_time(traffic);
    double metadata = MIN(MAX(traffic->metadata_time / (double)ranks, wait - data), MIN(wait, traffic->metadata_time));
    if (data <= 0)
        return (struct pfl_io_times){.metadata = wait};
    return (struct pfl_io_times){(wait - metadata) * traffic->read_time / data,
                                 (wait - metadata) * traffic->write_time / data, metadata};
}

static void add_times(struct pfl_io_times *sum, struct pfl_io_times more)
{
    *sum = (struct pfl_io_times){sum->read + more.read, sum->write + more.write, sum->metadata + more.metadata};
}

static void add_reduced(struct pfl_io_layer *layer, const struct run *run, size_t row,
                        const struct pfl_io_traffic *traffic, struct pfl_io_sharing *sharing)
{
    const struct pfl_io_kind *kind = layer->kind;
    struct pfl_io_part slowest = {counts(run, kind->slowest_rank)[row], count_at(run, kind->slowest_bytes, row),
                                  possible_time(layer, run, kind->slowest_time, row)};
    double time = pfl_io_time(traffic), wait = slowest.time > 0 ? slowest.time : time / (double)layer->job_ranks;
    layer->everyone.time += real_at(run, kind->slowest_time, row);
    layer->reduced_wait += wait;
    add_part(sharing, slowest);
    sharing->reduced = true;
    sharing->ranks = layer->job_ranks;
    sharing->fastest_time = real_at(run, kind->fastest_time, row);
    add_times(&sharing->reduced_time,
              (struct pfl_io_times){traffic->read_time, traffic->write_time, traffic->metadata_time});
    add_times(&sharing->reduced_wait, split_wait(wait, traffic, layer->job_ranks));
    sharing->time_squares += squares(time, real_at(run, kind->time_variance, row), layer->job_ranks);
    sharing->byte_squares +=
        squares((double)pfl_io_bytes(traffic), real_at(run, kind->byte_variance, row), layer->job_ranks);
}

static pfl_error *share_file(struct pfl_io_layer *layer, struct pfl_io_file *file, bool had_record)
{
    file->sharing = (uint32_t)layer->sharings.count;
    TRY(VEC_PUSH(&layer->sharings, (struct pfl_io_sharing){0}));
    if (had_record)
        add_own_part(&layer->sharings.at[file->sharing], file->rank, &file->traffic);
    return NULL;
}

static void start_file(struct pfl_io_layer *layer, const struct record_columns *in, size_t row,
                       struct pfl_io_file *file)
{
    file->name = layer->source ? layer->source->name_of_record(layer->source, file->id, &layer->name_place) : NULL;
    file->mount = in->mount[row];
    file->rank = (int32_t)in->rank[row];
    file->sharing = PFL_NONE;
}

// The first request after an open follows nothing, so it is not out of order.
static int64_t out_of_order(int64_t requests, int64_t sequential, int64_t opens)
{
    return sequential < 0 ? 0 : MAX(requests - sequential - MAX(opens, 1), 0);
}

// A file that is `fresh` holds nothing yet, not even zeros.
static ALWAYS_INLINE void add_to_file(const struct pfl_io_kind *kind, const struct run *run,
                                      const struct record_columns *in, size_t row, const struct pfl_io_traffic *traffic,
                                      bool fresh, struct pfl_io_file *file)
{
    bool has_small = (run->large[row] != 0) | (pfl_io_bytes(traffic) / IO_MIB < pfl_io_requests(traffic));
    int64_t unordered = !kind->misaligned
                            ? 0
                            : out_of_order(traffic->reads, in->sequential_reads[row], run->opens[row]) +
                                  out_of_order(traffic->writes, in->sequential_writes[row], run->opens[row]);
    if (fresh)
        file->traffic = *traffic;
    else
        pfl_io_add(&file->traffic, traffic);
    file->collective = (fresh ? 0 : file->collective) + run->collective[row];
    file->syncs = (uint32_t)MIN((uint64_t)(fresh ? 0 : file->syncs) + (uint64_t)run->syncs[row], UINT32_MAX);
    file->small = (fresh ? 0 : file->small) + has_small * run->small[row];
    file->misaligned = (fresh ? 0 : file->misaligned) + MAX(in->misaligned[row], 0);
    file->out_of_order = (fresh ? 0 : file->out_of_order) + unordered;
    file->last_read = MAX(fresh ? 0 : file->last_read, in->last_read[row]);
    file->last_written = MAX(fresh ? 0 : file->last_written, in->last_written[row]);
}

static pfl_error *take_shared(struct pfl_io_layer *layer, const struct run *run, size_t row,
                              struct pfl_io_traffic traffic, bool added, struct pfl_io_file *file)
{
    int64_t rank = counts(run, RECORD_RANK)[row];
    if (file->sharing == PFL_NONE)
        TRY(share_file(layer, file, !added));
    if (rank < 0)
        add_reduced(layer, run, row, &traffic, &layer->sharings.at[file->sharing]);
    else
        add_own_part(&layer->sharings.at[file->sharing], rank, &traffic);
    return NULL;
}

// Takes out of a record's times what cannot be true, or is no I/O.
static void set_aside(struct pfl_io_layer *layer, const struct run *run, size_t row, const struct pfl_io_file *file,
                      struct pfl_io_rank *totals, struct pfl_io_traffic *traffic)
{
    const struct pfl_io_kind *kind = layer->kind;
    struct pfl_io_traffic stored = *traffic;
    check_count(layer, run, kind->bytes_read, row);
    check_count(layer, run, kind->bytes_written, row);
    traffic->read_time = possible_time(layer, run, kind->read_time, row);
    traffic->write_time = possible_time(layer, run, kind->write_time, row) + MAX(real_at(run, kind->wait_time, row), 0);
    traffic->metadata_time = possible_time(layer, run, kind->metadata_time, row);
    if (kind->seeks && !layer->as_stored && (totals != &layer->everyone) &&
        pfl_io_is_pipe(file->name, traffic, run->opens[row], counts(run, kind->seeks)[row])) {
        layer->pipes.count++;
        layer->pipes.time += pfl_io_time(traffic);
        if (pfl_io_time(traffic) > layer->pipes.longest) {
            layer->pipes.longest = pfl_io_time(traffic);
            layer->pipes.id = file->id;
        }
        traffic->read_time = traffic->write_time = traffic->metadata_time = 0;
    }
    totals->set_aside += pfl_io_time(&stored) - pfl_io_time(traffic);
    totals->metadata_set_aside += stored.metadata_time - traffic->metadata_time;
}

// True of nearly all records, which are then spared the closer look.
static bool is_plain(const struct record_columns *in, size_t row)
{
    double read = in->read_time[row], write = in->write_time[row], metadata = in->metadata_time[row];
    int64_t bytes = in->bytes_read[row] | in->bytes_written[row];
    return (bytes >= 0) & (read >= 0) & (write >= 0) & (metadata >= 0) &
           (read + write + metadata < (bytes < IO_MIB ? IO_SHORTEST_PIPE_WAIT : INFINITY));
}

static pfl_error *take_record(struct pfl_io_layer *layer, const struct run *run, const struct record_columns *in,
                              size_t row, uint64_t id)
{
    bool added;
    struct pfl_io_file *file = pfl_io_enter_file(&layer->files, id, &added);
    if (added)
        start_file(layer, in, row, file);
    int64_t rank = in->rank[row];
    struct pfl_io_rank *totals = &layer->everyone;
    if (rank >= 0)
        TRY(find_rank(layer, rank, &totals));

    double wait = MAX(recorded(in->wait_time[row]), 0);
    struct pfl_io_traffic traffic = {MAX(in->bytes_read[row], 0),
                                     MAX(in->bytes_written[row], 0),
                                     run->reads[row],
                                     run->writes[row],
                                     recorded(in->read_time[row]),
                                     recorded(in->write_time[row]) + wait,
                                     recorded(in->metadata_time[row])};
    if (unlikely(!is_plain(in, row)))
        set_aside(layer, run, row, file, totals, &traffic);
    if (pfl_io_time(&traffic) > 0) {
        layer->idle_before = MIN(layer->idle_before, in->first_open[row]);
        layer->last_close = MAX(layer->last_close, in->last_close[row] > 0 ? in->last_close[row] : INFINITY);
    }
    layer->wait_time += wait;
    totals->files++;
    totals->time += rank >= 0 ? pfl_io_time(&traffic) : 0;
    pfl_io_add(&totals->traffic, &traffic);
    if (!added || rank < 0)
        TRY(take_shared(layer, run, row, traffic, added, file));
    if (added)
        add_to_file(layer->kind, run, in, row, &traffic, true, file);
    else
        add_to_file(layer->kind, run, in, row, &traffic, false, file);
    return NULL;
}

pfl_error *pfl_io_layer_take(struct pfl_io_layer *layer, const struct pfl_batch *batch)
{
    if (!layer->sums) {
        TRY(ALLOCATE(layer->sums, batch->schema->column_count));
        memset(layer->sums, 0xff, batch->schema->column_count * sizeof *layer->sums);
        layer->idle_before = INFINITY;
    }
    for (size_t first = 0; first < batch->rows; first += RUN) {
        struct run run = {batch, first, MIN(batch->rows - first, RUN)};
        const uint64_t *ids = (const uint64_t *)batch->columns[RECORD_ID] + first;
        TRY(pfl_io_expect_files(&layer->files, run.count));
        for (size_t row = 0; row < MIN(LOOK_AHEAD, run.count); row++)
            pfl_io_prefetch_file(&layer->files, ids[row]);
        sum_columns(layer, &run);
        TRY(count_common_sizes(layer, &run));
        struct record_columns columns = find_columns(layer->kind, &run);
        for (size_t row = 0; row < run.count; row++) {
            if (row + LOOK_AHEAD < run.count)
                pfl_io_prefetch_file(&layer->files, ids[row + LOOK_AHEAD]);
            TRY(take_record(layer, &run, &columns, row, ids[row]));
        }
    }
    return NULL;
}

static int slowest_first(const void *left, const void *right)
{
    const struct pfl_io_rank *a = left, *b = right;
    int order = ORDER(b->time, a->time);
    return order ? order : ORDER(a->rank, b->rank);
}

static struct pfl_io_rank find_slowest_as_stored(const struct pfl_io_layer *layer)
{
    struct pfl_io_rank slowest = {0};
    for (size_t i = 0; i < layer->ranks.count; i++) {
        const struct pfl_io_rank *rank = &layer->ranks.at[i];
        double time = rank->time + rank->set_aside;
        if (time > slowest.time || (time > 0 && time == slowest.time && rank->rank < slowest.rank)) {
            slowest = *rank;
            slowest.time = time;
            slowest.traffic.metadata_time += rank->metadata_set_aside;
        }
    }
    return slowest;
}

static double part_of(double part, double whole)
{
    return whole > 0 ? MIN(part / whole, 1) : 0;
}

// Calls that overlap took at most the time from the first open to the last close.
static double longest_possible(const struct pfl_io_layer *layer)
{
    double span = MIN(layer->last_close, layer->run_time) - MAX(layer->idle_before, 0);
    return layer->run_time <= 0 ? INFINITY : pfl_io_calls_overlap(layer) && span > 0 ? span : layer->run_time;
}

void pfl_io_layer_conclude(struct pfl_io_layer *layer)
{
    VEC_SORT(&layer->ranks, slowest_first);
    for (size_t i = 0; i < layer->ranks.count; i++)
        pfl_io_add(&layer->traffic, &layer->ranks.at[i].traffic);
    if (layer->ranks.count && layer->ranks.at[0].time > 0)
        layer->slowest = layer->ranks.at[0];
    layer->slowest_as_stored = find_slowest_as_stored(layer);
    const struct pfl_io_traffic *slowest = &layer->slowest.traffic, *all = &layer->traffic;
    layer->own_weights = (struct pfl_io_times){part_of(slowest->read_time, all->read_time),
                                               part_of(slowest->write_time, all->write_time),
                                               part_of(slowest->metadata_time, all->metadata_time)};
    layer->summed_time = layer->slowest.time + layer->reduced_wait;
    layer->time_by_slowest = MIN(layer->summed_time, longest_possible(layer));
    layer->scale = part_of(layer->time_by_slowest, layer->summed_time);
    layer->everyone.rank = -1;
    pfl_io_add(&layer->traffic, &layer->everyone.traffic);
}

void pfl_io_layer_free(struct pfl_io_layer *layer)
{
    free(layer->sums);
    pfl_io_files_free(&layer->files);
    free(layer->sharings.at);
    free(layer->ranks.at);
    free(layer->sizes.at);
    pfl_map_free(&layer->rank_places);
    pfl_map_free(&layer->size_places);
}
