#include "subjects/io/sums/file_stats.h"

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

static pfl_error *count_file_system(struct pfl_io_file_stats *stats, const struct pfl_io_file *file, double cost)
{
    const char *stream = stream_of(file);
    size_t i = 0;
    while (i < stats->file_systems.count &&
           (stats->file_systems.at[i].mount != file->mount || stats->file_systems.at[i].stream != stream))
        i++;
    if (i == stats->file_systems.count)
        TRY(VEC_PUSH(&stats->file_systems, (struct pfl_io_file_system){file->mount, stream, .first_seen = i}));
    struct pfl_io_file_system *system = &stats->file_systems.at[i];
    system->files++;
    system->files_read += file->traffic.bytes_read > 0;
    system->files_written += file->traffic.bytes_written > 0;
    system->cost += cost;
    pfl_io_add(&system->traffic, &file->traffic);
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

static pfl_error *count_files(const struct pfl_io_layer *layer, struct pfl_io_file_stats *out)
{
    struct use_counts counts = {0};
    for (size_t i = 0; i < layer->files.count; i++) {
        const struct pfl_io_file *file = pfl_io_next_file(&layer->files, i);
        count_use(layer, file, &counts);
        TRY(count_file_system(out, file, pfl_io_cost(layer, file)));
    }
    sum_uses(&counts, out->uses);
    VEC_SORT(&out->file_systems, costliest_system_first);
    return NULL;
}

static pfl_error *weigh_files(const struct pfl_io_layer *layer, size_t most, struct pfl_io_file_stats *out)
{
    struct pfl_io_ranked cutoff = {0}; // What a file has to beat, once enough are kept.
    for (size_t i = 0; i < layer->files.count; i++) {
        const struct pfl_io_file *file = pfl_io_next_file(&layer->files, i);
        struct pfl_io_times costs = pfl_io_costs(layer, file);
        struct pfl_io_ranked ranked = {pfl_io_total(costs), file};
        double metadata = costs.metadata;
        if (is_candidate(file))
            TRY(VEC_PUSH(&out->candidates, file));
        out->metadata_cost += metadata;
        if (metadata > out->most_metadata.cost)
            out->most_metadata = (struct pfl_io_ranked){metadata, file};
        if (pfl_io_bytes(&file->traffic) < IO_MIB) {
            out->small_files++;
            out->small_file_cost += costs.read + costs.write;
        }
        if (!most || (cutoff.file && (ranked.cost < cutoff.cost || costliest_file_first(&ranked, &cutoff) > 0)))
            continue;
        TRY(VEC_PUSH(&out->costliest, ranked));
        if (out->costliest.count / 2 >= most) {
            keep_costliest(out, most);
            cutoff = out->costliest.at[most - 1];
        }
    }
    keep_costliest(out, most);
    return NULL;
}

struct halves {
    const struct pfl_io_layer *layer;
    size_t most;
    struct pfl_io_file_stats *weighed, *counted;
};

static pfl_error *run_half(void *context, size_t index, unsigned slot)
{
    const struct halves *halves = context;
    return index ? count_files(halves->layer, halves->counted)
                 : weigh_files(halves->layer, halves->most, halves->weighed);
}

pfl_error *pfl_io_file_stats_of(const struct pfl_io_layer *layer, size_t most, struct pfl_pool *pool,
                                struct pfl_io_file_stats *out)
{
    if (!pool || layer->files.count < IO_BLOCK_FILES) {
        TRY(count_files(layer, out));
        return weigh_files(layer, most, out);
    }
    struct pfl_io_file_stats counted = {0}; // Apart, so that the two threads write to no common line of the cache.
    struct halves halves = {layer, most, out, &counted};
    pfl_error *error = pfl_pool_run(pool, &(struct pfl_pipeline){&halves, 2, pfl_pool_slots(pool, 2), NULL, run_half});
    memcpy(out->uses, counted.uses, sizeof out->uses);
    out->file_systems = counted.file_systems;
    return error;
}

void pfl_io_file_stats_free(struct pfl_io_file_stats *stats)
{
    free(stats->file_systems.at);
    free(stats->costliest.at);
    free(stats->candidates.at);
}
