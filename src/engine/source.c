// Opens and closes sources. A few stay open for later scans; among many, each is closed after use to bound memory.
#include "engine/trace.h"

#include "base/number.h"
#include "base/shortage.h"
#include "engine/adopt.h"
#include "engine/stack_filter.h"

enum { MOST_KEPT_OPEN = 8 };

static void close_reader(struct pfl_opened *opened)
{
    if (opened->reader)
        opened->reader->close(opened->source);
    opened->reader = NULL;
    opened->source->partitions = 0;
    opened->source->fills = (pfl_table_bits){0};
    opened->source->event_types.count = 0;
    pfl_table_set_clear(&opened->source->held);
    pfl_input_close(&opened->source->input);
}

void pfl_source_close(pfl_trace *trace, uint32_t number)
{
    struct pfl_opened *opened = TAKE(trace->entries.at[number].opened);
    if (!opened)
        return;
    if (opened->is_borrowed) {
        pfl_source_release(trace->parent, number);
    } else if (opened->source) {
        close_reader(opened);
        pfl_table_set_free(&opened->source->held);
        free(opened->source->event_types.at);
        pfl_losses_free(&opened->source->losses);
        pfl_dict_free(&opened->source->names);
        free(opened->source);
    }
    free((void *)opened->filter.tracks);
    pfl_stack_filter_destroy(opened->stacks);
    pfl_losses_free(&opened->losses);
    free(opened);
}

static pfl_error *open_reader(const struct pfl_job *job, const struct pfl_entry *entry, struct pfl_opened *opened)
{
    if (entry->fault)
        return pfl_error_copy(entry->fault);
    TRY(entry->reader->loads_whole
            ? pfl_store_open(opened->source->settings->store, entry->path, &opened->source->input)
            : pfl_source_open_file(opened->source, job, entry->path, &opened->source->input));
    opened->reader = entry->reader;
    opened->source->fills = pfl_tables_of(entry->reader->scanned);
    opened->source->is_profile = entry->reader->reads_profiles;
    return entry->reader->open(opened->source, job);
}

static pfl_error *list_source(struct pfl_source *source, const char *path)
{
    return sources_add(source->held.of[TABLE_sources],
                       (struct sources_row){
                           .path = pfl_cstr(path),
                           .format = pfl_cstr(source->format),
                           .version = pfl_dict_str(&source->names, source->version),
                           .origin_unix_ns = source->origin_unix_ns,
                           .labels = source->labels ? pfl_dict_str(&source->names, source->labels) : pfl_cstr("{}"),
                       });
}

static pfl_error *open_source(pfl_trace *trace, const struct pfl_job *job, uint32_t number, struct pfl_opened *opened)
{
    const struct pfl_entry *entry = &trace->entries.at[number];
    TRY(ALLOCATE(opened->source, 1));
    struct pfl_source *source = opened->source;
    *source = (struct pfl_source){.settings = &trace->settings,
                                  .number = number,
                                  .among = trace->entries.count,
                                  .input.path = entry->path,
                                  .parts = entry->parts.at,
                                  .part_count = entry->parts.count,
                                  .input_size = entry->input_size,
                                  .stays_open = trace->entries.count <= MOST_KEPT_OPEN,
                                  .origin_unix_ns = PFL_NULL_I64};
    source->format = entry->reader ? entry->reader->name : NULL;
    pfl_dict_init(&source->names);
    TRY(pfl_table_set_init(&source->held, number, &source->names));
    TRY(pfl_losses_add(&source->losses, &entry->losses));

    pfl_error *error = open_reader(job, entry, opened);
    if (error) {
        close_reader(opened);
        bool damaged = error->code == PFL_TRUNCATED || error->code == PFL_CORRUPT;
        if (trace->settings.options.salvage && damaged)
            error = pfl_error_with_hint(error, "nothing of it can be salvaged; copy it again, or record again");
        TRY(pfl_salvage(&source->losses, trace->settings.options.salvage && trace->entries.count > 1, error));
    }
    if (source->excluded) {
        close_reader(opened);
        pfl_losses_free(&source->losses);
        return NULL;
    }
    source->origin_unix_ns += source->origin_unix_ns == PFL_NULL_I64 ? 0 : entry->offset;
    char duration[PFL_NUMBER_SIZE];
    if (source->duration > 0)
        TRY(pfl_source_note(
            source, "duration_ns",
            (struct pfl_str){duration, (size_t)(pfl_format_i64(duration, source->duration) - duration)}));
    return list_source(source, entry->path);
}

// The kinds of filter in which the options of a handle differ from its parent's.
static unsigned added_filters(const pfl_trace *trace)
{
    const struct pfl_open_options *own = &trace->settings.options, *wider = &trace->parent->settings.options;
    return (own->from_ns != wider->from_ns || own->to_ns != wider->to_ns ? PFL_BY_WINDOW : 0) |
           (own->track != wider->track ? PFL_BY_TRACK : 0) | (own->event != wider->event ? PFL_BY_EVENT : 0);
}

// Leaves `opened` empty if the parent's source will not do. A source knows its number, so that must be the same.
static pfl_error *borrow_source(pfl_trace *trace, const struct pfl_job *job, uint32_t number, struct pfl_opened *opened)
{
    if (!trace->parent || trace->parent->entries.count != trace->entries.count ||
        trace->parent->entries.at[number].path != trace->entries.at[number].path)
        return NULL;
    struct pfl_opened *wider;
    TRY(pfl_source_acquire(trace->parent, job, number, &wider));
    if (wider->source->depends_on & added_filters(trace))
        pfl_source_release(trace->parent, number);
    else
        *opened = (struct pfl_opened){.source = wider->source, .is_borrowed = true, .reader = wider->reader};
    return NULL;
}

static pfl_error *open_filtered(pfl_trace *trace, const struct pfl_job *job, uint32_t number, struct pfl_opened *opened)
{
    TRY(borrow_source(trace, job, number, opened));
    if (!opened->source)
        TRY(open_source(trace, job, number, opened));
    TRY(pfl_losses_add(&opened->losses, &opened->source->losses));
    return pfl_resolve_filter(trace, job, opened);
}

pfl_error *pfl_source_acquire(pfl_trace *trace, const struct pfl_job *job, uint32_t number, struct pfl_opened **out)
{
    struct pfl_entry *entry = &trace->entries.at[number];
    pfl_error *error = NULL;
    TRY(pfl_job_lock(job, &entry->lock, entry->path));
    if (!entry->opened) {
        error = ALLOCATE(entry->opened, 1);
        error = error ? error : pfl_check_shortage(open_filtered(trace, job, number, entry->opened));
        if (error)
            pfl_source_close(trace, number);
    }
    entry->users += !error;
    *out = entry->opened;
    pthread_mutex_unlock(&entry->lock);
    return error;
}

void pfl_source_release(pfl_trace *trace, uint32_t number)
{
    struct pfl_entry *entry = &trace->entries.at[number];
    pthread_mutex_lock(&entry->lock);
    if (--entry->users == 0 && trace->entries.count > MOST_KEPT_OPEN && !entry->is_sum)
        pfl_source_close(trace, number);
    pthread_mutex_unlock(&entry->lock);
}

pfl_error *pfl_source_adopt(pfl_trace *trace, const struct pfl_job *job, uint32_t number, struct pfl_source **made,
                            const struct pfl_reader *reader)
{
    struct pfl_entry *entry = &trace->entries.at[number];
    TRY(ALLOCATE(entry->opened, 1));
    struct pfl_source *source = TAKE(*made);
    *entry->opened = (struct pfl_opened){.source = source, .reader = reader};
    entry->is_sum = true;
    entry->path = source->input.path = pfl_arena_copy(&trace->strings, pfl_cstr(source->input.path));
    if (!entry->path)
        return pfl_no_memory();
    entry->input_size = source->input_size = strlen(entry->path);
    source->settings = &trace->settings;
    source->number = number;
    source->among = trace->entries.count;
    source->stays_open = true;
    pfl_table_set_renumber(&source->held, number);
    TRY(list_source(source, entry->path));
    TRY(pfl_losses_add(&entry->opened->losses, &source->losses));
    return pfl_resolve_filter(trace, job, entry->opened);
}
