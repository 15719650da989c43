// Decodes the pieces of a module side by side, each into a part of the request's reducer.
#include "formats/darshan/piece.h"
#include "formats/darshan/scan.h"

_Static_assert((int)DARSHAN_MOST_PIECES <= PFL_MOST_PARTS, "each piece needs a part");

/** So many records stay in the first-level cache while a reducer passes over one column after another. */
enum { SHOWN_AT_ONCE = 32 };

/** A scan like the module's own, whose rows and losses stay apart. */
struct darshan_part_scan {
    unsigned number;
    struct pfl_batch batch;
    struct pfl_scan scan;
    struct darshan_scan own;
};

static pfl_error *drain(void *context, const struct pfl_batch *batch)
{
    const struct darshan_part_scan *part = context;
    const struct pfl_reducer *reducer = part->scan.request->reducer;
    return reducer->take(reducer->context, part->number, batch, sizeof(uint64_t));
}

// True of today's logs, unless the user leaves records out.
static bool can_show_in_place(const struct darshan_scan *scan)
{
    pfl_table table = *scan->module->table;
    for (unsigned column = 0; scan->plan.has_others && column < pfl_mount_column(&pfl_schemas[table]); column++)
        if (column != RECORD_NAME && !darshan_is_word(scan->layout.fields[column]) &&
            pfl_scan_wants(scan->scan, table, column))
            return false;
    return !scan->part->region.big_endian && !scan->scan->filter->tracks && !scan->log->patterns.list.count &&
           !pfl_scan_wants(scan->scan, table, RECORD_NAME) && scan->part->version == scan->module->newest;
}

// A sink that copies no counter: the columns of its batch point into the records.
static pfl_error *show_in_place(void *context, struct cursor *in, size_t *need)
{
    struct darshan_part_scan *part = context;
    struct darshan_scan *scan = &part->own;
    size_t size = scan->layout.size, count = MIN(cursor_left(in) / size, SHOWN_AT_ONCE);
    if (darshan_lacks(in, size, need))
        return NULL;
    const uint8_t *records = take_items(in, count, size);
    uint64_t ids[SHOWN_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        ids[i] = load64(records + i * size, false);
        int64_t rank = (int64_t)load64(records + i * size + sizeof *ids, false);
        if (unlikely(rank < 0 || rank >= scan->log->ranks))
            TRY(darshan_check_rank(scan, rank));
    }
    struct pfl_record_name names[SHOWN_AT_ONCE];
    darshan_names_of(scan->names, ids, count, &scan->name_guess, names);
    pfl_name mounts[SHOWN_AT_ONCE], types[SHOWN_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        struct mounts_row mount = darshan_find_mount(scan, (struct pfl_str){names[i].text, names[i].size});
        mounts[i] = mount.mount;
        types[i] = mount.fs_type;
    }
    void *columns[PFL_MOST_COLUMNS];
    unsigned end = pfl_mount_column(part->batch.schema);
    for (unsigned column = 0; column < end; column++)
        columns[column] = (void *)(records + scan->layout.fields[column].offset);
    columns[end] = mounts;
    columns[end + 1] = types;
    struct pfl_batch shown = {part->batch.schema, part->batch.source, part->batch.names, count, count, columns};
    const struct pfl_reducer *reducer = part->scan.request->reducer;
    return reducer->take(reducer->context, part->number, &shown, size);
}

static pfl_error *create_part(struct darshan_scan *scan, unsigned number)
{
    TRY(ALLOCATE(scan->parts[number], 1));
    struct darshan_part_scan *part = scan->parts[number];
    const struct pfl_scan *whole = scan->scan;
    pfl_table table = *scan->module->table;
    part->number = number;
    part->batch = pfl_batch_of(table, whole->source->number, &whole->source->names);
    part->batch.drain = drain;
    part->batch.consumer = part;
    part->scan = (struct pfl_scan){whole->source, whole->job, whole->request, whole->filter};
    part->scan.tables[table] = &part->batch;
    part->own = (struct darshan_scan){
        &part->scan, scan->log, scan->names, .slot = scan->slot, .module = scan->module, .part = scan->part};
    darshan_expect_counters(&part->own, scan->module, scan->part->version);
    return NULL;
}

static pfl_error *take_ahead(void *context, unsigned number, struct darshan_piece *piece, bool *whole)
{
    struct darshan_scan *scan = context;
    if (!scan->parts[number])
        TRY(create_part(scan, number));
    struct darshan_part_scan *part = scan->parts[number];
    struct darshan_sink sink = can_show_in_place(&part->own) ? (struct darshan_sink){part, show_in_place}
                                                             : (struct darshan_sink){&part->own, darshan_take_counters};
    TRY(darshan_piece_give(piece, &scan->part->region, sink, whole));
    return pfl_batch_flush(&part->batch);
}

static pfl_error *settle(void *context, unsigned number, bool counts)
{
    struct darshan_scan *scan = context;
    struct pfl_losses *losses = &scan->parts[number]->scan.losses;
    const struct pfl_reducer *reducer = scan->scan->request->reducer;
    if (counts) {
        TRY(pfl_batch_flush(scan->scan->tables[*scan->module->table]));
        TRY(pfl_losses_add(&scan->scan->losses, losses));
    }
    pfl_losses_free(losses);
    return reducer->settle(reducer->context, number, *scan->module->table, counts);
}

void darshan_offer_parts(const struct darshan_scan *scan, struct darshan_sink *sink)
{
    const struct pfl_reducer *reducer = scan->scan->request->reducer;
    if (reducer && reducer->columns[*scan->module->table] && scan->module->is_layer &&
        scan->part->region.size > DARSHAN_SHORTEST_PIECE) {
        sink->take_ahead = take_ahead;
        sink->settle = settle;
    }
}

void darshan_free_parts(struct darshan_scan *scan)
{
    for (unsigned number = 0; number < PFL_MOST_PARTS; number++) {
        if (!scan->parts[number])
            continue;
        pfl_batch_free(&scan->parts[number]->batch);
        pfl_losses_free(&scan->parts[number]->scan.losses);
        free(TAKE(scan->parts[number]));
    }
}
