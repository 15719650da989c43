// Heatmaps: the bytes that one rank moved through one layer, in bins of time. They also fill `counters`.
#include "formats/darshan/scan.h"

/** Darshan keeps 200 bins. */
enum { HEAD_SIZE = 48, MOST_BINS = 1 << 20 };

struct bins {
    struct heatmap_row row;
    pfl_name read, write; /**< The counters. */
    struct cursor bytes_read, bytes_written;
};

static pfl_error *name_layer(const struct darshan_scan *scan, struct pfl_str name, struct bins *bins)
{
    struct pfl_dict *names = &scan->scan->source->names;
    const char *layer = pfl_str_starts(name, "heatmap:") ? name.at + strlen("heatmap:") : "unknown";
    for (unsigned slot = 1; slot < DARSHAN_KNOWN_SLOTS; slot++)
        if (darshan_modules[slot].heatmap && pfl_str_is(name, darshan_modules[slot].heatmap))
            layer = darshan_modules[slot].name;
    TRY(pfl_intern(names, name, &bins->row.name));
    TRY(pfl_intern(names, pfl_cstr(layer), &bins->row.module));
    if (!scan->scan->tables[TABLE_counters] && !scan->scan->filter->metric)
        return NULL;
    TRY(pfl_internf(names, &bins->read, "%s" DARSHAN_READ, layer));
    return pfl_internf(names, &bins->write, "%s" DARSHAN_WRITE, layer);
}

static pfl_error *add_counter(const struct pfl_scan *scan, const struct heatmap_row *row, pfl_name name, int64_t time,
                              int64_t bytes)
{
    if (!pfl_filter_keeps_metric(scan->filter, name) && !pfl_filter_keeps_metric(scan->filter, row->module))
        return NULL;
    return counters_add(scan->tables[TABLE_counters],
                        (struct counters_row){(uint32_t)row->rank, name, time, (double)bytes});
}

// Column by column, for a scan that leaves no bin out.
static pfl_error *add_all_bins(struct pfl_batch *heatmap, struct bins bins)
{
    for (size_t done = 0, count; done < (size_t)bins.row.bins; done += count, heatmap->rows += count) {
        TRY(pfl_batch_reserve(heatmap));
        size_t first = heatmap->rows;
        count = MIN((size_t)bins.row.bins - done, heatmap->capacity - first);
        struct heatmap_arrays out = heatmap_of(heatmap);
#define FILL(column, value) _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) out.column[first + i] = (value)
        FILL(id, bins.row.id);
        FILL(rank, bins.row.rank);
        FILL(name, bins.row.name);
        FILL(module, bins.row.module);
        FILL(bin_width, bins.row.bin_width);
        FILL(bins, bins.row.bins);
        FILL(bin, (uint32_t)(done + i));
        FILL(bytes_read, (int64_t)take64(&bins.bytes_read));
        FILL(bytes_written, (int64_t)take64(&bins.bytes_written));
#undef FILL
    }
    return NULL;
}

// A bin lies in the window if its start does.
static pfl_error *add_bins(const struct pfl_scan *scan, struct bins *bins)
{
    struct heatmap_row row = bins->row;
    struct pfl_batch *heatmap = scan->tables[TABLE_heatmap];
    if (!row.bins && heatmap)
        return heatmap_add(heatmap, row);
    if (heatmap && !scan->tables[TABLE_counters] && !pfl_filter_has_window(scan->filter))
        return add_all_bins(heatmap, *bins);
    for (row.bin = 0; row.bin < row.bins; row.bin++) {
        int64_t time = pfl_seconds_to_ns(row.bin * row.bin_width);
        row.bytes_read = (int64_t)take64(&bins->bytes_read);
        row.bytes_written = (int64_t)take64(&bins->bytes_written);
        if (!pfl_filter_keeps_time(scan->filter, time))
            continue;
        if (heatmap)
            TRY(heatmap_add(heatmap, row));
        if (scan->tables[TABLE_counters]) {
            TRY(add_counter(scan, &row, bins->read, time, row.bytes_read));
            TRY(add_counter(scan, &row, bins->write, time, row.bytes_written));
        }
    }
    return NULL;
}

pfl_error *darshan_take_heatmap(void *context, struct cursor *in, size_t *need)
{
    struct darshan_scan *scan = context;
    if (darshan_lacks(in, HEAD_SIZE, need))
        return NULL;
    struct cursor head = *in;
    struct darshan_record record;
    TRY(darshan_take_record(scan, &head, &record));
    struct bins bins = {
        {record.id, record.rank, .bin = PFL_NONE, .bytes_read = PFL_NULL_I64, .bytes_written = PFL_NULL_I64}};
    bins.row.bin_width = take_double(&head);
    bins.row.bins = (int64_t)take64(&head);
    TRY(darshan_check_count(scan, bins.row.bins, MOST_BINS, "bins"));
    size_t size = (size_t)bins.row.bins * sizeof(uint64_t);
    if (darshan_lacks(in, HEAD_SIZE + 2 * size, need))
        return NULL;
    take_bytes(in, HEAD_SIZE);
    bins.bytes_written = cursor_over(take_bytes(in, size), size, in->big_endian);
    bins.bytes_read = cursor_over(take_bytes(in, size), size, in->big_endian);
    if (!record.kept || (!scan->scan->tables[TABLE_heatmap] && !scan->scan->tables[TABLE_counters]))
        return NULL;
    TRY(name_layer(scan, record.name, &bins));
    return add_bins(scan->scan, &bins);
}
