// A copy or a cut of an OTF2 archive, from the `record` columns of its tables. Those have global ids and corrected
// times, so the copy needs no mapping tables and no clock offsets.
#include "subjects/mpi/export/otf2_definitions.h"
#include "subjects/mpi/export/otf2_events.h"
#include "subjects/mpi/export/otf2_place.h"
#include "subjects/mpi/subject.h"

enum { USUAL_CHUNK = 1 << 20, CHUNK_OVERHEAD = 64 };

static const struct pfl_loss_kind empty_cut = {"empty_cut", "the cut has no events", NULL,
                                               "--from and --to count from the archive's first event", false};
static const struct pfl_loss_kind bad_property = {
    "bad_property", "a property with a name that OTF2 forbids was left out",
    "properties with names that OTF2 forbids were left out", "`perfloom table metadata` shows them", false};

static pfl_error *copy_note(struct otf2_copy *copy, const char *key, const char *value)
{
    pfl_otf2_archive *archive = copy->archive;
    if (strcmp(key, "host") == 0)
        return otf2_copy_error(copy, pfl_otf2_set_machine(archive, value));
    if (strcmp(key, "creator") == 0)
        return otf2_copy_error(copy, pfl_otf2_set_creator(archive, value));
    if (strcmp(key, "description") == 0)
        return otf2_copy_error(copy, pfl_otf2_set_description(archive, value));
    if (strcmp(key, "trace_id") == 0)
        archive->trace_id = strtoull(value, NULL, 16);
    if (!strchr(key, ':'))
        return NULL;
    // These promise analysers that each message, fork and lock has its other half.
    bool promise = pfl_str_starts(pfl_cstr(key), "OTF2::") && pfl_str_ends(pfl_cstr(key), "_COMPLETE");
    pfl_otf2_status status = pfl_otf2_set_property(archive, key, promise && copy->is_cut ? "false" : value);
    return status == PFL_OTF2_INVALID ? pfl_lose(&copy->exporting->losses, &bad_property, 1, "%s", key)
                                      : otf2_copy_error(copy, status);
}

static pfl_error *copy_notes(struct otf2_copy *copy)
{
    const struct pfl_source *source = copy->exporting->source;
    const struct pfl_batch *metadata = source->held.of[TABLE_metadata];
    pfl_otf2_archive *archive = copy->archive;
    archive->trace_id = 0;
    SCOPED_BUFFER(key);
    SCOPED_BUFFER(value);
    for (size_t i = 0; i < metadata->rows; i++) {
        struct metadata_row row = metadata_get(metadata, i);
        pfl_buffer_set(&key, "%.*s", STR_ARGS(row.key));
        pfl_buffer_set(&value, "%.*s", STR_ARGS(row.value));
        TRY(pfl_buffer_check(key.failed ? &key : &value));
        TRY(copy_note(copy, key.at, value.at));
    }
    // A cut is another trace, but the same cut is the same one.
    for (size_t track = 0; copy->is_cut && track < source->held.of[TABLE_tracks]->rows; track++)
        archive->trace_id = pfl_hash(archive->trace_id ^ (uint64_t)copy->window.from, copy->event_counts[track] + 1);
    // Records keep the layout of the version that wrote them, and a few ids changed their meaning with 2.0.
    const char *version = pfl_dict_cstr(&source->names, source->version);
    for (size_t i = 0; i < sizeof archive->version; i++) {
        char *end;
        archive->version[i] = (uint8_t)strtoul(version, &end, 10);
        version = end + (*end == '.');
    }
    return NULL;
}

static pfl_error *fill_archive(struct otf2_copy *copy)
{
    struct pfl_losses *losses = &copy->exporting->losses;
    TRY(otf2_copy_events(copy, losses));
    TRY(otf2_copy_definitions(copy));
    TRY(copy_notes(copy));
    bool any = !copy->is_cut;
    for (size_t track = 0; track < copy->exporting->source->held.of[TABLE_tracks]->rows; track++)
        any |= copy->event_counts[track] != 0;
    TRY(pfl_lose(losses, &empty_cut, !any, "%s", ""));
    TRY(pfl_job_check(copy->exporting->job));
    return otf2_copy_error(copy, pfl_otf2_close(copy->archive));
}

// Readers hold a chunk for each location, so chunks are large only where a record needs that.
static uint64_t chunk_size_for(size_t largest_record)
{
    return largest_record + CHUNK_OVERHEAD < USUAL_CHUNK ? USUAL_CHUNK : OTF2_LARGEST_CHUNK;
}

static pfl_error *write_archive(struct otf2_copy *copy, const char *folder, uint64_t event_chunk_size)
{
    const struct pfl_otf2_options options = {
        .size = sizeof options,
        .event_chunk_size = event_chunk_size,
        .definition_chunk_size = chunk_size_for(copy->largest_definition),
        .memory_budget = 1, // One chunk, which stays in the cache.
    };
    pfl_error *error = otf2_copy_error(copy, pfl_otf2_open(folder, "traces", &options, &copy->archive));
    error = error ? error : fill_archive(copy);
    if (error && copy->archive)
        otf2_discard(copy->archive);
    pfl_otf2_free(TAKE(copy->archive));
    return error;
}

static pfl_error *write_copy(struct otf2_copy *copy, const char *folder)
{
    struct pfl_losses *losses = &copy->exporting->losses;
    TRY(ALLOCATE(copy->event_counts, copy->exporting->source->held.of[TABLE_tracks]->rows));
    TRY(otf2_collect_definitions(copy));
    SCOPED(pfl_losses_free) struct pfl_losses so_far = {0};
    TRY(pfl_losses_add(&so_far, losses));
    pfl_error *error = write_archive(copy, folder, USUAL_CHUNK);
    if (!error || !copy->met_large_event)
        return error;
    pfl_error_free(error);
    pfl_losses_free(losses);
    TRY(pfl_losses_add(losses, &so_far));
    return write_archive(copy, folder, OTF2_LARGEST_CHUNK);
}

static pfl_error *write_otf2(struct pfl_exporting *exporting)
{
    const struct pfl_filter *filter = &exporting->opened->filter;
    if (filter->metric)
        return pfl_usage("cut by --from, --to and --track", "--event does not apply to an otf2 export");
    if (filter->names)
        return pfl_usage("cut by --from, --to and --track",
                         "--focus, --ignore and --hide do not apply to an otf2 export");
    if (!*exporting->options->folder)
        return pfl_usage("name a folder, such as .", "the output folder's name is empty");
    struct otf2_copy copy = {.exporting = exporting, .window = {filter->from, filter->to}};
    copy.is_cut = filter->from != INT64_MIN || filter->to != INT64_MAX || filter->tracks;
    struct otf2_place place = {0};
    pfl_error *error = otf2_place_begin(exporting->options->folder, exporting->source->input.path, &place);
    error = otf2_place_end(&place, error ? error : write_copy(&copy, otf2_place_folder(&place)));
    pfl_buffer_free(&copy.definitions);
    free(copy.event_counts);
    return error;
}

const struct pfl_exporter pfl_otf2_exporter = {
    .name = "otf2",
    .about = "a copy of an OTF2 archive, or a cut by --from, --to and --track,\nin -o DIR",
    .needs = PFL_LIST(&TABLE_events),
    .writes_folder = true,
    .write = write_otf2,
};
