// Records that are rows of counters. They are turned into columns a few at a time, while they are in the cache.
#include "base/number.h"
#include "base/text.h"
#include "formats/darshan/scan.h"

enum { TILE = DARSHAN_TILE, MOST_SERVERS = 1 << 20 };

static const struct pfl_loss_kind stream_records = {
    "stream_records", "a POSIX record of a file opened with fopen was left out",
    "POSIX records of files opened with fopen were left out",
    "Darshan 3.0 mixed the two interfaces in them, and darshan-parser leaves them out too", true};

struct tile {
    size_t count;
    const uint8_t *records[TILE];
    struct pfl_str names[TILE];
    bool big_endian;
    struct cursor ahead; /**< The records that come next. */
};

static void put_uuid(struct pfl_buffer *out, const uint8_t *bytes)
{
    static const uint8_t groups[] = {4, 2, 2, 2, 6};
    for (size_t i = 0; i < COUNT_OF(groups); bytes += groups[i++]) {
        pfl_puts(out, i ? "-" : "");
        pfl_put_hex(out, (struct pfl_str){(const char *)bytes, groups[i]});
    }
}

static void put_array(struct pfl_buffer *out, const uint8_t *words, uint64_t count, bool big_endian)
{
    pfl_putc(out, '[');
    for (size_t i = 0; i < count; i++) {
        pfl_puts(out, i ? "," : "");
        pfl_put_i64(out, (int64_t)load64(words + i * sizeof(uint64_t), big_endian));
    }
    pfl_putc(out, ']');
}

static struct pfl_span keep_text(const struct darshan_layout *layout, struct darshan_field field, const uint8_t *record,
                                 bool big_endian, struct pfl_buffer *heap)
{
    size_t start = heap->size;
    const uint8_t *at = record + field.offset;
    if (field.storing == DARSHAN_UUID)
        put_uuid(heap, at);
    else if (field.storing == DARSHAN_ARRAY)
        put_array(heap, at, load64(record + layout->fields[field.amount].offset, big_endian), big_endian);
    else
        pfl_put_str(heap, pfl_padded_str(at, field.amount));
    return (struct pfl_span){(uint32_t)start, (uint32_t)(heap->size - start)};
}

static void fill_odd_column(const struct darshan_layout *layout, const struct tile *tile, unsigned column,
                            struct pfl_batch *batch)
{
    struct darshan_field field = layout->fields[column];
    enum pfl_type type = batch->schema->columns[column].type;
    void *cells = batch->columns[column];
    for (size_t i = 0, row = batch->rows; i < tile->count; i++, row++) {
        const uint8_t *at = tile->records[i] + field.offset;
        if (field.storing == DARSHAN_SUM_OF_TWO)
            ((uint64_t *)cells)[row] = load64(at, tile->big_endian) + load64(at + sizeof(uint64_t), tile->big_endian);
        else if (field.storing != DARSHAN_ABSENT)
            ((struct pfl_span *)cells)[row] =
                keep_text(layout, field, tile->records[i], tile->big_endian, &batch->heap);
        else if (type == PFL_TYPE_REAL)
            ((double *)cells)[row] = -1;
        else
            ((int64_t *)cells)[row] = type == PFL_TYPE_KEY ? 0 : -1;
    }
}

// Unless AutoPerf timed the waits, what it stores for them means nothing.
static void hide_waits(const struct tile *tile, struct pfl_batch *batch)
{
    for (unsigned column = apmpi_MPI_BARRIER_TOTAL_SYNC_TIME; column <= apmpi_MPI_TOTAL_COMM_SYNC_TIME; column++)
        for (size_t i = 0; column != apmpi_MPI_TOTAL_COMM_TIME && i < tile->count; i++)
            ((double *)batch->columns[column])[batch->rows + i] = NAN;
}

static pfl_error *add_rows(struct darshan_scan *scan, const struct tile *tile, struct pfl_batch *batch)
{
    unsigned end = pfl_mount_column(batch->schema);
    uint64_t wanted = scan->scan->request->columns[batch->schema->table];
    darshan_copy_words(&scan->plan, tile->records, tile->count, &tile->ahead, batch);
    for (unsigned column = 0; scan->plan.has_others && column < end; column++)
        if (column != RECORD_NAME && !darshan_is_word(scan->layout.fields[column]) && (wanted & PFL_COLUMN_BIT(column)))
            fill_odd_column(&scan->layout, tile, column, batch);
    for (size_t i = 0, row = batch->rows; i < tile->count; i++, row++) {
        struct mounts_row mount = darshan_find_mount(scan, tile->names[i]);
        ((struct pfl_span *)batch->columns[RECORD_NAME])[row] = wanted & PFL_COLUMN_BIT(RECORD_NAME)
                                                                    ? pfl_batch_keep(batch, tile->names[i])
                                                                    : (struct pfl_span){PFL_NONE, 0};
        ((pfl_name *)batch->columns[end])[row] = mount.mount;
        ((pfl_name *)batch->columns[end + 1])[row] = mount.fs_type;
    }
    if (batch->schema->table == TABLE_apmpi && !scan->timed_waits)
        hide_waits(tile, batch);
    batch->rows += tile->count;
    return pfl_buffer_check(&batch->heap);
}

// The first version of POSIX counted fopen calls in the first of its spare words.
static bool is_of_a_stream(const struct darshan_scan *scan, const uint8_t *record, bool big_endian)
{
    if (*scan->module->table != TABLE_posix || scan->part->version != 1)
        return false;
    struct darshan_field after = scan->layout.fields[posix_POSIX_FSYNCS];
    return (int64_t)load64(record + after.offset - after.amount * sizeof(uint64_t), big_endian) > 0;
}

// Keeps the records that are wanted, up to one that is damaged.
static pfl_error *sift(struct darshan_scan *scan, const uint8_t *records, size_t count, size_t size, struct tile *tile)
{
    uint64_t ids[TILE];
    struct pfl_record_name names[TILE];
    for (size_t i = 0; i < count; i++)
        ids[i] = load64(records + i * size, tile->big_endian);
    darshan_names_of(scan->names, ids, count, &scan->name_guess, names);
    for (size_t i = 0; i < count; i++, records += size) {
        int64_t rank = (int64_t)load64(records + sizeof(uint64_t), tile->big_endian);
        TRY(darshan_check_rank(scan, rank));
        struct pfl_str name = {names[i].text, names[i].size};
        if (unlikely(is_of_a_stream(scan, records, tile->big_endian))) {
            TRY(pfl_lose(&scan->scan->losses, &stream_records, 1, "%.*s", STR_ARGS(name)));
        } else if (darshan_keeps(scan, rank, name)) {
            tile->records[tile->count] = records;
            tile->names[tile->count++] = name;
        }
    }
    return NULL;
}

void darshan_expect_counters(struct darshan_scan *scan, const struct darshan_module *module, uint32_t version)
{
    darshan_lay_out(module, version, &scan->layout);
    darshan_plan_words(&scan->layout, pfl_mount_column(&pfl_schemas[*module->table]),
                       scan->scan->request->columns[*module->table], &scan->plan);
}

pfl_error *darshan_take_counters(void *context, struct cursor *in, size_t *need)
{
    struct darshan_scan *scan = context;
    size_t size = scan->layout.size, most = TILE;
    if (darshan_lacks(in, size, need))
        return NULL;
    if (*scan->module->table == TABLE_mdhim) {
        int64_t servers = (int64_t)load64(in->pos + scan->layout.fields[mdhim_MDHIM_SERVERS].offset, in->big_endian);
        TRY(darshan_check_count(scan, servers, MOST_SERVERS, "servers"));
        size += (size_t)MAX(servers, 1) * sizeof(uint64_t); // There is always room for one.
        most = 1;
        if (darshan_lacks(in, size, need))
            return NULL;
    }
    struct pfl_batch *batch = scan->scan->tables[*scan->module->table];
    if (batch) {
        TRY(pfl_batch_reserve(batch));
        most = MIN(most, batch->capacity - batch->rows);
    }
    size_t count = MIN(most, cursor_left(in) / size);
    const uint8_t *records = take_items(in, count, size);
    struct tile tile = {.big_endian = in->big_endian, .ahead = *in};
    pfl_error *error = sift(scan, records, count, size, &tile);
    return pfl_first_error(batch ? add_rows(scan, &tile, batch) : NULL, error);
}
