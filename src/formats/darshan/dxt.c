// DXT: every read and write of a file by one rank. A record may be of any length, so its segments are streamed.
#include "formats/darshan/scan.h"
#include "import/slices.h"

enum { HEAD_SIZE = 104, HOST_SIZE = 64, SEGMENT_SIZE = 32, THREAD_SIZE = 8 };

#define MOST_SEGMENTS (INT64_C(1) << 40)

static pfl_error *name_trace(struct darshan_scan *scan, struct pfl_str name, struct pfl_str host)
{
    struct pfl_dict *names = &scan->scan->source->names;
    struct darshan_trace *trace = &scan->trace;
    const char *layer = scan->slot == DARSHAN_DXT_POSIX ? "POSIX" : "MPI-IO";
    if (!trace->record.module) {
        TRY(pfl_intern(names, pfl_cstr(scan->module->name), &trace->record.module));
        TRY(pfl_intern(names, pfl_cstr("write"), &trace->operations[0]));
        TRY(pfl_intern(names, pfl_cstr("read"), &trace->operations[1]));
        TRY(pfl_internf(names, &trace->categories[0], "%s" DARSHAN_WRITE, layer));
        TRY(pfl_internf(names, &trace->categories[1], "%s" DARSHAN_READ, layer));
    }
    struct mounts_row mount = darshan_find_mount(scan, name);
    trace->record.mount = mount.mount;
    trace->record.fs_type = mount.fs_type;
    TRY(pfl_intern(names, name, &trace->record.name));
    return pfl_intern(names, host, &trace->record.host);
}

// The metric that picks this module's requests besides `time`.
static pfl_name layer_of(const struct darshan_scan *scan)
{
    const char *layer = scan->slot == DARSHAN_DXT_POSIX ? "POSIX" : "MPI-IO";
    return scan->scan->filter->metric ? pfl_dict_find(&scan->scan->source->names, pfl_cstr(layer)) : 0;
}

static pfl_error *take_head(struct darshan_scan *scan, struct cursor *in)
{
    struct darshan_trace *trace = &scan->trace;
    struct dxt_records_row *row = &trace->record;
    struct darshan_record record;
    TRY(darshan_take_record(scan, in, &record));
    row->id = record.id;
    row->rank = record.rank;
    row->record = scan->traces++;
    row->shared = (int64_t)take64(in);
    struct pfl_str host = take_padded(in, HOST_SIZE);
    row->writes = (int64_t)take64(in);
    row->reads = (int64_t)take64(in);
    row->threaded = scan->part->version >= (scan->slot == DARSHAN_DXT_POSIX ? 2 : 3);
    TRY(darshan_check_count(scan, row->writes, MOST_SEGMENTS, "writes"));
    TRY(darshan_check_count(scan, row->reads, MOST_SEGMENTS, "reads"));
    trace->writes_left = row->writes;
    trace->reads_left = row->reads;
    trace->kept = record.kept && pfl_filter_keeps_slices(scan->scan, layer_of(scan));
    if (!trace->kept)
        return NULL;
    TRY(name_trace(scan, record.name, host));
    struct pfl_batch *records = scan->scan->tables[TABLE_dxt_records];
    if (!records)
        return NULL;
    TRY(dxt_records_add(records, *row));
    return pfl_batch_flush(records);
}

static ALWAYS_INLINE void read_segment(const uint8_t *at, bool big_endian, bool threaded, struct dxt_row *row)
{
    row->offset = (int64_t)load64(at, big_endian);
    row->length = (int64_t)load64(at + 8, big_endian);
    row->start_seconds = load_double(at + 16, big_endian);
    row->end_seconds = load_double(at + 24, big_endian);
    row->thread = threaded ? load64(at + SEGMENT_SIZE, big_endian) : PFL_NULL_U64;
    row->start = pfl_seconds_to_ns(row->start_seconds);
    row->end = pfl_seconds_to_ns(row->end_seconds);
}

static pfl_error *add_slices(const struct darshan_scan *scan, struct cursor in, size_t size, bool reads)
{
    const struct darshan_trace *trace = &scan->trace;
    struct pfl_flat_slice slice = {(uint32_t)trace->record.rank, trace->record.name, trace->categories[reads],
                                   .other_metric = layer_of(scan)};
    for (const uint8_t *at = in.pos; at < in.end; at += size) {
        struct dxt_row row;
        read_segment(at, in.big_endian, false, &row);
        slice.start = row.start;
        slice.end = row.end;
        TRY(pfl_add_flat_slice(scan->scan, slice));
    }
    return NULL;
}

// Fills in what the rows from `first` on have in common.
static void label_rows(const struct darshan_trace *trace, bool reads, size_t first, struct pfl_batch *batch)
{
    const struct dxt_records_row record = trace->record;
    const struct dxt_arrays rows = dxt_of(batch);
    const pfl_name operation = trace->operations[reads];
    for (size_t i = first, end = batch->rows; i < end; i++) {
        rows.module[i] = record.module;
        rows.id[i] = record.id;
        rows.rank[i] = record.rank;
        rows.name[i] = record.name;
        rows.operation[i] = operation;
        rows.record[i] = record.record;
    }
}

static pfl_error *add_segments(const struct darshan_scan *scan, struct cursor in, size_t size, bool reads)
{
    const struct darshan_trace *trace = &scan->trace;
    const struct pfl_filter filter = *scan->scan->filter;
    struct pfl_batch *batch = scan->scan->tables[TABLE_dxt];
    bool has_offsets = scan->slot == DARSHAN_DXT_POSIX || scan->part->version > 1;
    int64_t segment = reads ? trace->record.reads - trace->reads_left : trace->record.writes - trace->writes_left;
    for (const uint8_t *at = in.pos; at < in.end;) {
        TRY(pfl_batch_reserve(batch));
        const struct dxt_arrays rows = dxt_of(batch);
        size_t first = batch->rows, next = first;
        for (size_t room = batch->capacity; at < in.end && next < room; at += size) {
            struct dxt_row row;
            read_segment(at, in.big_endian, size > SEGMENT_SIZE, &row);
            rows.thread[next] = row.thread;
            rows.offset[next] = has_offsets ? row.offset : -1;
            rows.length[next] = row.length;
            rows.start[next] = row.start;
            rows.end[next] = row.end;
            rows.segment[next] = segment++;
            rows.start_seconds[next] = row.start_seconds;
            rows.end_seconds[next] = row.end_seconds;
            next += pfl_filter_keeps_span(&filter, row.start, row.end);
        }
        batch->rows = next;
        label_rows(trace, reads, first, batch);
    }
    return NULL;
}

pfl_error *darshan_take_dxt(void *context, struct cursor *in, size_t *need)
{
    struct darshan_scan *scan = context;
    struct darshan_trace *trace = &scan->trace;
    if (!trace->writes_left && !trace->reads_left)
        return darshan_lacks(in, HEAD_SIZE, need) ? NULL : take_head(scan, in);
    size_t size = SEGMENT_SIZE + (trace->record.threaded ? THREAD_SIZE : 0);
    if (darshan_lacks(in, size, need))
        return NULL;
    bool reads = !trace->writes_left;
    int64_t *left = reads ? &trace->reads_left : &trace->writes_left;
    size_t count = MIN((size_t)*left, cursor_left(in) / size);
    struct cursor segments = cursor_over(take_items(in, count, size), count * size, in->big_endian);
    if (trace->kept && scan->scan->tables[TABLE_dxt])
        TRY(add_segments(scan, segments, size, reads));
    if (trace->kept && scan->scan->tables[TABLE_slices])
        TRY(add_slices(scan, segments, size, reads));
    *left -= (int64_t)count;
    return NULL;
}
