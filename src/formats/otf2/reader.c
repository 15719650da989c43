// OTF2 behind the reader contract. The first partition lists the definitions; each of the others is a location,
// or a range of one.
#include "formats/otf2/describe.h"
#include "formats/otf2/location.h"
#include "formats/otf2/otf2.h"
#include "table/schemas/otf2.h"

static bool opens_a_chunk(struct pfl_str head)
{
    return head.size >= 2 && head.at[0] == OTF2_CHUNK_HEADER &&
           (head.at[1] == OTF2_LITTLE_ENDIAN || head.at[1] == OTF2_BIG_ENDIAN);
}

static bool probe(struct pfl_str head)
{
    return opens_a_chunk(head) && head.size >= 7 && memcmp(head.at + 2, "OTF2", 5) == 0;
}

static bool is_part(const char *path, struct pfl_str head)
{
    bool named = pfl_str_ends(pfl_cstr(path), ".evt") || pfl_str_ends(pfl_cstr(path), ".def");
    return named && (head.size < 2 || opens_a_chunk(head));
}

static pfl_error *name_event_types(struct otf2_archive *archive)
{
    struct pfl_source *source = archive->source;
    for (size_t id = 0; id < COUNT_OF(archive->event_types); id++) {
        const char *name = id ? otf2_events[id].name : "UNKNOWN";
        TRY(pfl_intern(&source->names, pfl_cstr(name), &archive->event_types[id]));
        if (name)
            TRY(VEC_PUSH(&source->event_types, archive->event_types[id]));
    }
    return NULL;
}

static void look_for_local_definitions(struct otf2_archive *archive)
{
    SCOPED_BUFFER(path);
    for (uint32_t track = 0; track < archive->locations.count && !archive->has_local_definitions; track++) {
        SCOPED_INPUT(input);
        otf2_location_path(archive, track, "def", &path);
        pfl_error *error = pfl_store_open(archive->source->settings->store, pfl_buffer_cstr(&path), &input);
        archive->has_local_definitions = !error;
        pfl_error_free(error);
    }
}

static pfl_error *open_archive(struct pfl_source *source, const struct pfl_job *job)
{
    struct otf2_archive *archive;
    TRY(ALLOCATE(archive, 1));
    source->state = archive;
    archive->source = source;
    TRY(otf2_read_anchor(archive));
    TRY(otf2_read_definitions(archive, job));
    TRY(otf2_list_tracks(archive));
    TRY(otf2_list_contexts(archive));
    TRY(otf2_list_metrics(archive));
    TRY(otf2_survey_paradigms(archive));
    look_for_local_definitions(archive);
    TRY(otf2_plan_partitions(archive, job));
    return name_event_types(archive);
}

static void close_archive(struct pfl_source *source)
{
    struct otf2_archive *archive = source->state;
    if (!archive)
        return;
    otf2_free_splits(archive);
    free(archive->definitions.at);
    free(archive->items.at);
    free(archive->locations.at);
    pfl_map_free(&archive->index);
    free(archive);
}

static pfl_error *first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    const struct otf2_archive *archive = source->state;
    const struct pfl_request nothing = {0};
    const struct pfl_filter everything = {.from = INT64_MIN, .to = INT64_MAX};
    struct pfl_meter meter = {job, "reading", source->input.path, archive->locations.count, 0};
    *out = PFL_NULL_I64;
    for (uint32_t track = 0; track < archive->locations.count; track++) {
        struct pfl_scan scan = {.source = source, .job = job, .request = &nothing, .filter = &everything};
        struct otf2_location location;
        pfl_error *error = otf2_location_begin(&scan, track, &otf2_whole_location, &location);
        error = error ? error : otf2_location_first_time(&location);
        if (location.time != PFL_NULL_I64 && (*out == PFL_NULL_I64 || location.time < *out))
            *out = location.time;
        otf2_location_end(&location);
        error = pfl_salvage(&scan.losses, source->settings->options.salvage, error);
        pfl_losses_free(&scan.losses); // The scan that follows meets the same losses.
        TRY(error);
        TRY(pfl_meter_advance(&meter, 1));
    }
    return NULL;
}

static bool reads_events(const struct pfl_scan *scan)
{
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (scan->tables[table] && table != TABLE_definitions &&
            pfl_tables_have(pfl_tables_of(pfl_otf2_reader.scanned), table))
            return true;
    return scan->audit;
}

static pfl_error *begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    if (partition == 0)
        return scan->tables[TABLE_definitions] ? otf2_list_definitions(scan) : NULL;
    uint32_t track;
    const struct otf2_range *range = otf2_range_of(scan, partition - 1, &track);
    if (!range->end || !reads_events(scan) || !pfl_filter_keeps_track(scan->filter, track))
        return NULL;
    struct otf2_location *location;
    TRY(ALLOCATE(location, 1));
    *cursor = location;
    return otf2_location_begin(scan, track, range, location);
}

static pfl_error *next(void *cursor, struct pfl_progress *progress)
{
    return otf2_location_next(cursor, progress);
}

static void end(void *cursor)
{
    otf2_location_end(cursor);
    free(cursor);
}

const struct pfl_reader pfl_otf2_reader = {
    .name = "otf2",
    .title = "OTF2",
    .usual_name = "*.otf2",
    .tables = PFL_TABLE_GROUPS(pfl_otf2_tables, pfl_parallel_tables),
    .scanned =
        PFL_LIST(&TABLE_samples, &TABLE_slices, &TABLE_call_paths, &TABLE_counters, &TABLE_messages, &TABLE_events,
                 &TABLE_definitions, &TABLE_transfers, &TABLE_collectives, &TABLE_readings, &TABLE_file_accesses),
    .probe = probe,
    .is_part = is_part,
    .open = open_archive,
    .close = close_archive,
    .first_time = first_time,
    .prepare = otf2_survey_splits,
    .begin = begin,
    .next = next,
    .end = end,
};
