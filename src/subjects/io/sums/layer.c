#include "subjects/io/sums/layer.h"

enum { LOOK_AHEAD = 24 };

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

static void add_reduced(struct pfl_io_layer *layer, const struct pfl_io_traffic *traffic,
                        const struct pfl_io_extras *extras, struct pfl_io_sharing *sharing)
{
    double time = pfl_io_time(traffic);
    double wait = extras->slowest.time > 0 ? extras->slowest.time : time / (double)layer->job_ranks;
    layer->everyone.time += extras->slowest_time_as_stored;
    layer->reduced_wait += wait;
    add_part(sharing, extras->slowest);
    sharing->reduced = true;
    sharing->ranks = layer->job_ranks;
    sharing->fastest_time = extras->fastest_time;
    add_times(&sharing->reduced_time,
              (struct pfl_io_times){traffic->read_time, traffic->write_time, traffic->metadata_time});
    add_times(&sharing->reduced_wait, split_wait(wait, traffic, layer->job_ranks));
    sharing->time_squares += squares(time, extras->time_variance, layer->job_ranks);
    sharing->byte_squares += squares((double)pfl_io_bytes(traffic), extras->byte_variance, layer->job_ranks);
}

// `file` is what the earlier records of the same file add up to, or `record` itself.
static pfl_error *add_shared(struct pfl_io_layer *layer, const struct pfl_io_file *record,
                             const struct pfl_io_extras *extras, struct pfl_io_file *file)
{
    if (file->sharing == PFL_NONE) {
        TRY(VEC_PUSH(&layer->sharings, (struct pfl_io_sharing){0}));
        file->sharing = (uint32_t)layer->sharings.count - 1;
        if (file != record)
            add_own_part(&layer->sharings.at[file->sharing], file->rank, &file->traffic);
    }
    if (extras && record->rank < 0)
        add_reduced(layer, &record->traffic, extras, &layer->sharings.at[file->sharing]);
    else
        add_own_part(&layer->sharings.at[file->sharing], record->rank, &record->traffic);
    return NULL;
}

static void add_to_file(struct pfl_io_file *file, const struct pfl_io_file *record)
{
    pfl_io_add(&file->traffic, &record->traffic);
    file->collective += record->collective;
    file->syncs = (uint32_t)MIN((uint64_t)file->syncs + record->syncs, UINT32_MAX);
    file->small += record->small;
    file->misaligned += record->misaligned;
    file->out_of_order += record->out_of_order;
    file->last_read = MAX(file->last_read, record->last_read);
    file->last_written = MAX(file->last_written, record->last_written);
}

static void add_extras(struct pfl_io_layer *layer, uint64_t id, const struct pfl_io_extras *extras,
                       struct pfl_io_rank *totals)
{
    layer->pipes.count += extras->pipe_time > 0;
    layer->pipes.time += extras->pipe_time;
    if (extras->pipe_time > layer->pipes.longest) {
        layer->pipes.longest = extras->pipe_time;
        layer->pipes.id = id;
    }
    layer->wait_time += extras->wait_time;
    totals->set_aside += extras->set_aside;
    totals->metadata_set_aside += extras->metadata_set_aside;
}

// A file's first record stays in the store, as that file. It moves down only over later records of other files.
static pfl_error *add_record(struct pfl_io_layer *layer, struct pfl_io_records *records, struct pfl_io_file *record,
                             uint32_t number, const struct pfl_io_extras *extras, struct pfl_io_rank *totals)
{
    if (unlikely(extras))
        add_extras(layer, record->id, extras, totals);
    totals->files++;
    totals->time += record->rank >= 0 ? pfl_io_time(&record->traffic) : 0;
    pfl_io_add(&totals->traffic, &record->traffic);
    struct pfl_io_file *file = pfl_io_known_file(&layer->files, record->id, number);
    if (file) {
        TRY(add_shared(layer, record, extras, file));
        add_to_file(file, record);
        return NULL;
    }
    file = pfl_io_store_next(&records->store, &records->first);
    if (file != record)
        *file = *record;
    TRY(pfl_io_enter_file(&layer->files, file, number));
    return file->rank < 0 ? add_shared(layer, file, extras, file) : NULL;
}

static pfl_error *add_records(struct pfl_io_layer *layer, struct pfl_io_records *records)
{
    layer->files.source = layer->source;
    struct pfl_io_file_cursor next = records->first;
    struct pfl_io_rank *totals = &layer->everyone;
    for (size_t i = 0, count = records->numbers.count, seen = 0; i < count; i++) {
        struct pfl_io_file *record = pfl_io_store_next(&records->store, &next);
        if (next.limit - record > LOOK_AHEAD)
            pfl_io_prefetch_file(record + LOOK_AHEAD);
        if (record->rank < 0)
            totals = &layer->everyone;
        else if (totals == &layer->everyone || totals->rank != record->rank)
            TRY(find_rank(layer, record->rank, &totals));
        bool has_extras = seen < records->extras.count && records->extras.at[seen].record == i;
        TRY(add_record(layer, records, record, records->numbers.at[i], has_extras ? &records->extras.at[seen++] : NULL,
                       totals));
    }
    return NULL;
}

pfl_error *pfl_io_layer_take_part(struct pfl_io_layer *layer, unsigned part, const struct pfl_batch *batch,
                                  size_t stride)
{
    if (!layer->parts[part]) {
        TRY(ALLOCATE(layer->parts[part], 1));
        *layer->parts[part] = (struct pfl_io_records){layer->kind, layer->job_ranks, layer->source, layer->as_stored};
    }
    return pfl_io_records_take(layer->parts[part], batch, stride);
}

pfl_error *pfl_io_layer_settle_part(struct pfl_io_layer *layer, unsigned part, bool counts)
{
    struct pfl_io_records *records = layer->parts[part];
    if (!records)
        return NULL;
    TRY(pfl_io_counts_move(counts ? &layer->counts : NULL, &records->counts, *layer->kind->table));
    TRY(counts ? add_records(layer, records) : NULL);
    records->end = records->first;
    records->numbers.count = records->extras.count = 0;
    return NULL;
}

pfl_error *pfl_io_layer_take(struct pfl_io_layer *layer, const struct pfl_batch *batch)
{
    TRY(pfl_io_layer_take_part(layer, PFL_MOST_PARTS, batch, sizeof(int64_t)));
    return pfl_io_layer_settle_part(layer, PFL_MOST_PARTS, true);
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
    double span = MIN(layer->counts.last_close, layer->run_time) - MAX(layer->counts.idle_before, 0);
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
    for (size_t part = 0; part < COUNT_OF(layer->parts); part++)
        pfl_io_records_destroy(layer->parts[part]);
    pfl_io_counts_free(&layer->counts);
    pfl_io_files_free(&layer->files);
    free(layer->sharings.at);
    free(layer->ranks.at);
    pfl_map_free(&layer->rank_places);
}
