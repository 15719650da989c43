// A log is one partition. Its streams are inflated in parallel. Its records are decoded in order, unless a reducer
// takes them.
#include "formats/darshan/darshan.h"
#include "formats/darshan/scan.h"

/** Inflated bytes for each step. Rows that wait to be pulled take memory, so then a step is short. */
enum { PUSHED_STEP = 256 << 20, PULLED_STEP = 1 << 20 };

static const struct pfl_loss_kind no_match = {"no_match", "--include-names and --exclude-names leave no name", NULL,
                                              "without them, `perfloom table io_names` lists the names", false};

static void names_of_records(const struct pfl_source *source, const uint64_t *ids, size_t count, size_t *place,
                             struct pfl_record_name *out)
{
    const struct darshan_log *log = source->state;
    darshan_names_of(&log->names, ids, count, place, out);
}

static pfl_error *open_log(struct pfl_source *source, const struct pfl_job *job)
{
    struct darshan_log *log;
    TRY(ALLOCATE(log, 1));
    source->state = log;
    source->names_of_records = names_of_records;
    log->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    TRY(darshan_read_header(source, log));
    TRY(darshan_read_job(source, job, log));
    if (source->excluded)
        return NULL;
    TRY(darshan_patterns_compile(&source->settings->options, &log->patterns));
    source->partitions = 1;
    return darshan_list_modules(source, log);
}

static void close_log(struct pfl_source *source)
{
    struct darshan_log *log = TAKE(source->state);
    if (!log)
        return;
    darshan_patterns_free(&log->patterns);
    darshan_names_free(&log->names);
    pfl_losses_free(&log->name_losses);
    free(log);
}

// The first event is the job's start.
static pfl_error *first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    *out = 0;
    return NULL;
}

pfl_table_bits darshan_tables_of(const struct darshan_module *module)
{
    pfl_table own = *module->table;
    return own == TABLE_lustre    ? PFL_TABLE_BITS(&own, &TABLE_lustre_components, &TABLE_lustre_stripes)
           : own == TABLE_dxt     ? PFL_TABLE_BITS(&own, &TABLE_dxt_records, &TABLE_slices)
           : own == TABLE_heatmap ? PFL_TABLE_BITS(&own, &TABLE_counters)
           : own == TABLE_apmpi   ? PFL_TABLE_BITS(&own, &TABLE_apmpi_job)
           : own == TABLE_apxc    ? PFL_TABLE_BITS(&own, &TABLE_apxc_job)
                                  : PFL_TABLE_BITS(&own);
}

static pfl_table_bits wanted_tables(const struct pfl_scan *scan)
{
    pfl_table_bits wanted = {0};
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (scan->tables[table])
            pfl_tables_add(&wanted, table);
    return wanted;
}

// Of the wide tables, a scan may want just counters.
static bool needs_names(const struct pfl_scan *scan, const struct darshan_log *log)
{
    pfl_table_bits named = pfl_tables_in_both(wanted_tables(scan), scan->source->fills);
    for (unsigned slot = 1; slot < DARSHAN_KNOWN_SLOTS; slot++) {
        pfl_table table = *darshan_modules[slot].table;
        unsigned mount = pfl_mount_column(&pfl_schemas[table]);
        if (darshan_modules[slot].is_layer && !pfl_scan_wants(scan, table, RECORD_NAME) &&
            !pfl_scan_wants(scan, table, mount) && !pfl_scan_wants(scan, table, mount + 1))
            pfl_tables_remove(&named, table);
    }
    return !pfl_tables_are_none(named) || scan->audit || log->patterns.list.count;
}

static bool patterns_leave_nothing(const struct darshan_log *log)
{
    struct io_names_row row;
    for (size_t place = 0; log->patterns.list.count && darshan_names_next(&log->names, &place, &row);)
        if (darshan_patterns_keep(&log->patterns, row.name.at))
            return false;
    return log->patterns.list.count && log->names.count;
}

static pfl_error *load_names(struct pfl_scan *scan, struct darshan_log *log, struct darshan_rooms *rooms)
{
    pfl_error *error = NULL;
    pthread_mutex_lock(&log->lock);
    if (!log->has_names) {
        error = darshan_names_read(&log->name_region, log->minor == 0, scan->job, rooms, &log->names);
        error = pfl_salvage(&log->name_losses, log->name_region.salvage, error);
        if (!error && scan->source->among == 1) // Among many logs it is no sign of a mistake.
            error = pfl_lose(&log->name_losses, &no_match, patterns_leave_nothing(log), "%s", "");
        log->has_names = !error;
        if (error)
            darshan_names_free(&log->names);
    }
    pthread_mutex_unlock(&log->lock);
    return error ? error : pfl_losses_add(&scan->losses, &log->name_losses);
}

static pfl_error *begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    static const struct darshan_names no_names;
    struct darshan_log *log = scan->source->state;
    bool named = needs_names(scan, log);
    struct darshan_scan *own;
    TRY(ALLOCATE(own, 1));
    own->scan = scan;
    own->log = log;
    own->names = named ? &log->names : &no_names;
    own->rooms = DARSHAN_NO_ROOMS;
    *cursor = own;
    return named ? load_names(scan, log, &own->rooms) : NULL;
}

static pfl_error *list_names(struct darshan_scan *scan, bool *done)
{
    struct pfl_batch *batch = scan->scan->tables[TABLE_io_names];
    struct io_names_row row;
    *done = false;
    for (size_t i = 0; i < PFL_BATCH_ROWS && !*done; i++) {
        *done = !batch || !darshan_names_next(scan->names, &scan->name_place, &row);
        if (!*done && darshan_keeps(scan, -1, row.name))
            TRY(io_names_add(batch, row));
    }
    return NULL;
}

static pfl_error *enter_module(struct darshan_scan *scan)
{
    pfl_table table = *scan->module->table;
    struct darshan_sink sink = {scan, darshan_take_counters};
    if (table == TABLE_lustre || table == TABLE_heatmap || table == TABLE_dxt)
        sink.take = table == TABLE_lustre ? darshan_take_lustre
                    : table == TABLE_dxt  ? darshan_take_dxt
                                          : darshan_take_heatmap;
    else
        darshan_expect_counters(scan, scan->module, scan->part->version);
    if (table == TABLE_apmpi || table == TABLE_apxc)
        sink.take = darshan_take_autoperf;
    scan->had_header = false;
    scan->trace = (struct darshan_trace){0};
    darshan_offer_parts(scan, &sink);
    return darshan_unpacker_create(&scan->part->region, scan->scan->job, &scan->rooms, sink, &scan->unpacker);
}

static pfl_error *read_module(struct darshan_scan *scan, uint64_t *position, bool *done)
{
    const struct darshan_region *region = &scan->part->region;
    bool pulled = false;
    for (pfl_table table = 0; table < pfl_table_count; table++)
        pulled |= scan->scan->tables[table] && !scan->scan->tables[table]->drain;
    if (!scan->unpacker)
        TRY(enter_module(scan));
    TRY(darshan_unpack_some(scan->unpacker, pulled ? PULLED_STEP : PUSHED_STEP, position, done));
    if (*done && !region->cut && (scan->trace.writes_left || scan->trace.reads_left))
        return pfl_corrupt(region->input->path, region->offset + region->size,
                           "%s ends before the segments that its last record claims", region->what);
    return NULL;
}

static pfl_error *leave_module(struct darshan_scan *scan)
{
    darshan_unpacker_destroy(&scan->unpacker);
    darshan_free_parts(scan);
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (scan->scan->tables[table])
            TRY(pfl_batch_flush(scan->scan->tables[table]));
    pfl_table_bits wanted = wanted_tables(scan->scan);
    while (++scan->slot < DARSHAN_KNOWN_SLOTS) {
        scan->module = &darshan_modules[scan->slot];
        scan->part = &scan->log->parts[scan->slot];
        if (scan->part->region.size &&
            (scan->scan->audit || !pfl_tables_are_none(pfl_tables_in_both(darshan_tables_of(scan->module), wanted))))
            break;
    }
    return NULL;
}

// Slot 0 has no module, so the names take its turn.
static pfl_error *next(void *cursor, struct pfl_progress *progress)
{
    struct darshan_scan *scan = cursor;
    uint64_t position = 0;
    bool done = false;
    pfl_error *error = scan->slot ? read_module(scan, &position, &done) : list_names(scan, &done);
    done |= error != NULL;
    TRY(pfl_salvage(&scan->scan->losses, scan->log->name_region.salvage, error));
    for (unsigned slot = 0; slot < scan->slot; slot++)
        position += scan->log->parts[slot].region.size;
    if (done)
        TRY(leave_module(scan));
    *progress = (struct pfl_progress){MIN((double)position / (double)scan->scan->source->input.size, 1),
                                      scan->slot == DARSHAN_KNOWN_SLOTS};
    return NULL;
}

static void end(void *cursor)
{
    struct darshan_scan *scan = cursor;
    darshan_unpacker_destroy(&scan->unpacker);
    darshan_free_parts(scan);
    darshan_rooms_free(&scan->rooms);
    free(scan);
}

#define AS_WIDE(table, ...) &TABLE_##table,

static const struct pfl_option own_options[] = {
    {PFL_OPTION(job, TEXT), "--job", "ID,...", "keep the logs of these jobs"},
    {PFL_OPTION(uid, TEXT), "--uid", "UID,...", "keep the logs of these users"},
    {PFL_OPTION(include_names, LIST), "--include-names", "RE", "keep the files whose names match; may be repeated"},
    {PFL_OPTION(exclude_names, LIST), "--exclude-names", "RE", "leave out those that match; may be repeated"},
    {0},
};

const struct pfl_reader pfl_darshan_reader = {
    .name = "darshan",
    .title = "Darshan",
    .options = {"For Darshan", own_options},
    .usual_name = "*.darsh*a[nl]", // NAME.darshan and NAME.darshan_partial, but not NAME.darshan.txt.
    .tables = PFL_TABLE_GROUPS(pfl_darshan_tables),
    .scanned = PFL_LIST(&TABLE_io_names, &TABLE_apmpi_job, &TABLE_apxc_job, &TABLE_lustre, &TABLE_lustre_components,
                        &TABLE_lustre_stripes, &TABLE_heatmap, &TABLE_counters, &TABLE_dxt_records, &TABLE_dxt,
                        PFL_DARSHAN_TABLES(PFL_SKIP_TABLE, AS_WIDE) & TABLE_slices),
    .probe = darshan_is_log,
    .guess = darshan_is_partial,
    .open = open_log,
    .close = close_log,
    .first_time = first_time,
    .begin = begin,
    .next = next,
    .end = end,
};
