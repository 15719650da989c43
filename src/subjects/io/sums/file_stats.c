#include "subjects/io/sums/file_stats.h"

/** Files are summed in stretches, side by side. Their length is fixed, so that no sum depends on the threads. */
enum { STRETCH = 16384, LOOK_AHEAD = 16 };

/** Each file is counted once, by whether it was read, whether it was written, and how it was shared. */
struct use_counts {
    struct pfl_io_use of[2][2][IO_USES - IO_UNIQUE];
};

static void add_use(struct pfl_io_use *use, struct pfl_io_use more)
{
    use->files += more.files;
    use->bytes += more.bytes;
    use->last_offset = MAX(use->last_offset, more.last_offset);
    use->largest = MAX(use->largest, more.largest);
    use->extents += more.extents;
}

static void count_use(const struct pfl_io_layer *layer, const struct pfl_io_file *file, struct use_counts *counts)
{
    const struct pfl_io_sharing *sharing = pfl_io_sharing_of(layer, file);
    unsigned shared = !sharing ? IO_UNIQUE : sharing->reduced ? IO_SHARED : IO_PARTLY_SHARED;
    int64_t extent = pfl_io_extent(file);
    add_use(&counts->of[file->traffic.bytes_read > 0][file->traffic.bytes_written > 0][shared - IO_UNIQUE],
            (struct pfl_io_use){1, pfl_io_bytes(&file->traffic), MAX(file->last_read, file->last_written), extent,
                                (double)extent});
}

static void sum_uses(const struct use_counts *counts, struct pfl_io_use *uses)
{
    for (unsigned access = 0; access < 4; access++) {
        bool read = access & 1, written = access & 2;
        for (unsigned shared = IO_UNIQUE; shared < IO_USES; shared++) {
            struct pfl_io_use use = counts->of[read][written][shared - IO_UNIQUE];
            add_use(&uses[IO_ALL_FILES], use);
            add_use(&uses[shared], use);
            if (read || written)
                add_use(&uses[!written ? IO_READ_ONLY : read ? IO_READ_WRITE : IO_WRITE_ONLY], use);
        }
    }
}

static const char *stream_of(const struct pfl_io_file *file)
{
    static const char *const streams[] = {"<STDIN>", "<STDOUT>", "<STDERR>"};
    for (size_t i = 0; !file->mount && file->name && i < COUNT_OF(streams); i++)
        if (strcmp(file->name, streams[i]) == 0)
            return streams[i];
    return NULL;
}

static ALWAYS_INLINE pfl_error *add_file_system(struct pfl_io_file_stats *stats, const struct pfl_io_file_system *more)
{
    size_t i = 0;
    while (i < stats->file_systems.count &&
           (stats->file_systems.at[i].mount != more->mount || stats->file_systems.at[i].stream != more->stream))
        i++;
    if (i == stats->file_systems.count)
        TRY(VEC_PUSH(&stats->file_systems, (struct pfl_io_file_system){more->mount, more->stream, .first_seen = i}));
    struct pfl_io_file_system *system = &stats->file_systems.at[i];
    system->files += more->files;
    system->files_read += more->files_read;
    system->files_written += more->files_written;
    system->cost += more->cost;
    pfl_io_add(&system->traffic, &more->traffic);
    return NULL;
}

// No rule finds fault with the others, so the rules need not pass over all files again.
static bool is_candidate(const struct pfl_io_file *file)
{
    return file->sharing != PFL_NONE || pfl_io_was_read_again(file) ||
           MAX(pfl_io_requests(&file->traffic), MAX(file->small, file->misaligned)) >= IO_FEWEST_REQUESTS;
}

static int costliest_file_first(const void *left, const void *right)
{
    const struct pfl_io_ranked *a = left, *b = right;
    int order = ORDER(b->cost, a->cost);
    order = order ? order : ORDER(pfl_io_bytes(&b->file->traffic), pfl_io_bytes(&a->file->traffic));
    return order ? order : ORDER(a->file->id, b->file->id);
}

static int costliest_system_first(const void *left, const void *right)
{
    const struct pfl_io_file_system *a = left, *b = right;
    int order = ORDER(b->cost, a->cost);
    return order ? order : ORDER(a->first_seen, b->first_seen);
}

static void keep_costliest(struct pfl_io_file_stats *stats, size_t most)
{
    VEC_SORT(&stats->costliest, costliest_file_first);
    stats->costliest.count = MIN(stats->costliest.count, most);
}

struct summing {
    const struct pfl_io_layer *layer;
    size_t most;
    _Atomic double least_cost; /**< At least `most` files are known to cost this much. */
    struct stretch {
        struct pfl_io_file_stats stats; /**< Its costliest files are those of all stretches that had this slot. */
        struct use_counts uses;
        struct pfl_io_ranked cutoff; /**< What a file has to beat, once enough are kept. */
    } * slots;
    struct use_counts uses;
    struct pfl_io_file_stats *out;
};

static pfl_error *rank_file(struct summing *summing, struct stretch *stretch, struct pfl_io_ranked ranked)
{
    if (stretch->cutoff.file && costliest_file_first(&ranked, &stretch->cutoff) > 0)
        return NULL;
    TRY(VEC_PUSH(&stretch->stats.costliest, ranked));
    if (stretch->stats.costliest.count / 2 >= summing->most) {
        keep_costliest(&stretch->stats, summing->most);
        stretch->cutoff = stretch->stats.costliest.at[summing->most - 1];
        if (stretch->cutoff.cost > summing->least_cost)
            summing->least_cost = stretch->cutoff.cost;
    }
    return NULL;
}

static pfl_error *sum_stretch(void *context, size_t index, unsigned slot)
{
    struct summing *summing = context;
    const struct pfl_io_layer *layer = summing->layer;
    struct stretch *stretch = &summing->slots[slot];
    struct pfl_io_file_stats *out = &stretch->stats;
    for (size_t i = index * STRETCH, end = MIN(i + STRETCH, layer->files.count); i < end; i++) {
        if (i + LOOK_AHEAD < end)
            pfl_io_prefetch_file(pfl_io_file_at(&layer->files, i + LOOK_AHEAD));
        const struct pfl_io_file *file = pfl_io_file_at(&layer->files, i);
        struct pfl_io_times costs = pfl_io_costs(layer, file);
        struct pfl_io_ranked ranked = {pfl_io_total(costs), file};
        count_use(layer, file, &stretch->uses);
        TRY(add_file_system(out,
                            &(struct pfl_io_file_system){file->mount, stream_of(file), 1, file->traffic.bytes_read > 0,
                                                         file->traffic.bytes_written > 0, file->traffic, ranked.cost}));
        if (is_candidate(file))
            TRY(VEC_PUSH(&out->candidates, file));
        out->costly_files += ranked.cost > 0;
        out->metadata_cost += costs.metadata;
        out->data_cost += costs.read + costs.write;
        if (costs.metadata > out->most_metadata.cost)
            out->most_metadata = (struct pfl_io_ranked){costs.metadata, file};
        if (layer->counts.has_modules && pfl_io_is_import(file))
            out->import_time += file->traffic.metadata_time;
        if (pfl_io_bytes(&file->traffic) < IO_MIB) {
            out->small_files++;
            out->small_file_cost += costs.read + costs.write;
        }
        if (summing->most && !(ranked.cost < summing->least_cost))
            TRY(rank_file(summing, stretch, ranked));
    }
    return NULL;
}

static pfl_error *add_stretch(void *context, size_t index, unsigned slot)
{
    struct summing *summing = context;
    struct stretch *stretch = &summing->slots[slot];
    struct pfl_io_file_stats *out = summing->out, *more = &stretch->stats;
    for (unsigned access = 0; access < 4; access++)
        for (unsigned shared = 0; shared < IO_USES - IO_UNIQUE; shared++)
            add_use(&summing->uses.of[access / 2][access % 2][shared],
                    stretch->uses.of[access / 2][access % 2][shared]);
    for (size_t i = 0; i < more->file_systems.count; i++)
        TRY(add_file_system(out, &more->file_systems.at[i]));
    for (size_t i = 0; i < more->candidates.count; i++)
        TRY(VEC_PUSH(&out->candidates, more->candidates.at[i]));
    out->metadata_cost += more->metadata_cost;
    out->data_cost += more->data_cost;
    out->most_metadata = more->most_metadata.cost > out->most_metadata.cost ? more->most_metadata : out->most_metadata;
    out->import_time += more->import_time;
    out->costly_files += more->costly_files;
    out->small_files += more->small_files;
    out->small_file_cost += more->small_file_cost;
    more->file_systems.count = more->candidates.count = 0;
    *more = (struct pfl_io_file_stats){
        .file_systems = more->file_systems, .costliest = more->costliest, .candidates = more->candidates};
    stretch->uses = (struct use_counts){0};
    return NULL;
}

// Sums of costs round otherwise than the layer's time, so a part that leaves nothing to the others is set to that time.
static void make_wholes_exact(const struct pfl_io_layer *layer, struct pfl_io_file_stats *stats)
{
    struct pfl_io_file_system *systems = stats->file_systems.at;
    if (stats->file_systems.count == 1 || systems[1].cost <= 0)
        systems[0].cost = layer->time_by_slowest;
    if (stats->data_cost <= 0)
        stats->metadata_cost = layer->time_by_slowest;
}

static pfl_error *sum_files(struct summing *summing, struct pfl_pool *pool, size_t stretches, unsigned slots)
{
    struct pfl_io_file_stats *out = summing->out;
    TRY(pfl_pool_run(pool, &(struct pfl_pipeline){summing, stretches, slots, NULL, sum_stretch, add_stretch}));
    for (const struct stretch *slot = summing->slots; slot < summing->slots + slots; slot++)
        for (size_t i = 0; i < slot->stats.costliest.count; i++)
            if (!(slot->stats.costliest.at[i].cost < summing->least_cost))
                TRY(VEC_PUSH(&out->costliest, slot->stats.costliest.at[i]));
    keep_costliest(out, summing->most);
    sum_uses(&summing->uses, out->uses);
    VEC_SORT(&out->file_systems, costliest_system_first);
    make_wholes_exact(summing->layer, out);
    return NULL;
}

pfl_error *pfl_io_file_stats_of(const struct pfl_io_layer *layer, size_t most, struct pfl_pool *pool,
                                struct pfl_io_file_stats *out)
{
    if (!layer->files.count)
        return NULL;
    size_t stretches = (layer->files.count + STRETCH - 1) / STRETCH;
    unsigned slots = pfl_pool_slots(pool, stretches);
    struct summing summing = {layer, most, -INFINITY, .out = out};
    TRY(ALLOCATE(summing.slots, slots));
    pfl_error *error = sum_files(&summing, pool, stretches, slots);
    for (unsigned i = 0; i < slots; i++)
        pfl_io_file_stats_free(&summing.slots[i].stats);
    free(summing.slots);
    return error;
}

void pfl_io_file_stats_free(struct pfl_io_file_stats *stats)
{
    free(stats->file_systems.at);
    free(stats->costliest.at);
    free(stats->candidates.at);
}
