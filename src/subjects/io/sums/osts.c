#include "subjects/io/sums/osts.h"

// How much of the first `extent` bytes of a file a component holds.
static int64_t held_by(const struct pfl_stripe_component *component, int64_t extent)
{
    if (component->size <= 0 || component->count <= 0 || component->start < 0 || component->end <= component->start)
        return 0;
    return MAX(MIN(component->end, extent) - component->start, 0);
}

static int64_t held_by_stripe(const struct pfl_stripe_component *component, int64_t held, int64_t stripe)
{
    int64_t whole = held / component->size, rounds = whole / component->count, more = whole % component->count;
    return (rounds + (stripe < more)) * component->size + (stripe == more ? held % component->size : 0);
}

// Without offsets, the bytes moved stand in for the extent.
static int64_t extent_of(const struct pfl_io_file *file)
{
    return file->last_read || file->last_written ? pfl_io_extent(file)
                                                 : MAX(file->traffic.bytes_read, file->traffic.bytes_written);
}

int64_t pfl_io_stripes_of(const struct pfl_striping *striping, const struct pfl_io_file *file)
{
    struct pfl_stripe_layout layout = pfl_layout_of(striping, file->id);
    int64_t most = 0, stripes = 0;
    for (size_t i = 0; i < layout.count; i++) {
        int64_t held = held_by(&layout.components[i], extent_of(file));
        stripes = held > most ? layout.components[i].count : stripes;
        most = MAX(most, held);
    }
    return stripes;
}

static pfl_error *add_part(const struct pfl_io_layer *layer, pfl_io_osts *osts, struct pfl_map *places,
                           const struct pfl_io_file *file, int64_t index, double part)
{
    uint32_t place = pfl_map_get(places, file->mount, (uint64_t)index);
    if (place == PFL_NONE) {
        place = (uint32_t)osts->count;
        TRY(VEC_PUSH(osts, (struct pfl_io_ost){file->mount, index, .first_seen = place}));
        TRY(pfl_map_put(places, file->mount, (uint64_t)index, place));
    }
    const struct pfl_io_sharing *sharing = pfl_io_sharing_of(layer, file);
    struct pfl_io_ost *ost = &osts->at[place];
    double time = pfl_io_data_time(&file->traffic), wait = sharing ? MIN(sharing->slowest.time, time) : time;
    ost->files += ost->last_file != file;
    ost->last_file = file;
    ost->bytes_read += part * (double)file->traffic.bytes_read;
    ost->bytes_written += part * (double)file->traffic.bytes_written;
    ost->largest = MAX(ost->largest, part * (double)pfl_io_bytes(&file->traffic));
    ost->time += part * time;
    ost->cost += part * pfl_io_data_cost(layer, file);
    if (!ost->slowest_file || wait > ost->longest_wait) {
        ost->longest_wait = wait;
        ost->slowest_file = file;
    }
    return NULL;
}

static pfl_error *spread_file(const struct pfl_io_layer *layer, const struct pfl_io_file *file,
                              struct pfl_stripe_layout layout, pfl_io_osts *osts, struct pfl_map *places)
{
    int64_t extent = extent_of(file);
    double whole = 0; // Mirrors hold the same bytes twice.
    for (size_t i = 0; i < layout.count; i++)
        whole += (double)held_by(&layout.components[i], extent);
    for (size_t i = 0; i < layout.count; i++) {
        const struct pfl_stripe_component *component = &layout.components[i];
        int64_t held = held_by(component, extent);
        for (int64_t stripe = 0; held && stripe < component->count; stripe++) {
            int64_t bytes = held_by_stripe(component, held, stripe);
            if (bytes && component->osts[stripe] >= 0)
                TRY(add_part(layer, osts, places, file, component->osts[stripe], (double)bytes / whole));
        }
    }
    return NULL;
}

static int costliest_first(const void *left, const void *right)
{
    const struct pfl_io_ost *a = left, *b = right;
    int order = ORDER(b->time, a->time);
    return order ? order : ORDER(a->first_seen, b->first_seen);
}

pfl_error *pfl_io_spread_over_osts(const struct pfl_io_layer *posix, const struct pfl_striping *striping,
                                   pfl_io_osts *out)
{
    SCOPED_MAP(places);
    for (size_t i = 0; striping->components.count && i < posix->files.count; i++) {
        const struct pfl_io_file *file = pfl_io_file_at(&posix->files, i);
        if (pfl_io_bytes(&file->traffic) > 0)
            TRY(spread_file(posix, file, pfl_layout_of(striping, file->id), out, &places));
    }
    VEC_SORT(out, costliest_first);
    return NULL;
}
