// Turns the files that all inputs gave into sources: the files of one run become one entry, however they were named.
#include "base/mark.h"
#include "engine/detect.h"
#include "engine/trace.h"
#include "formats/pprof/pprof.h"

static struct pfl_str folder_of(const char *path)
{
    return (struct pfl_str){path, (size_t)(pfl_base_name(path) - path)};
}

static void drop(struct pfl_entry *entry)
{
    pfl_losses_free(&entry->losses);
    entry->path = NULL;
}

// A second file with the same key and number, such as another run's CPU 0, starts a new source.
static pfl_error *join_runs(pfl_trace *trace, struct pfl_dict *keys)
{
    SCOPED_MAP(latest);
    SCOPED_MAP(members);
    for (uint32_t i = 0; i < trace->entries.count; i++) {
        struct pfl_entry *entry = &trace->entries.at[i];
        if (!entry->run)
            continue;
        pfl_name key;
        TRY(pfl_intern(keys, pfl_cstr(entry->run), &key));
        uint32_t first = pfl_map_get(&latest, 0, key);
        if (first == PFL_NONE || (entry->member != PFL_NONE && pfl_map_get(&members, first, entry->member) == 0)) {
            first = i;
            TRY(pfl_map_put(&latest, 0, key, first));
        }
        TRY(pfl_map_put(&members, first, entry->member, 0));
        if (first != i) {
            TRY(VEC_PUSH(&trace->entries.at[first].parts, entry->path));
            drop(entry);
        }
    }
    return NULL;
}

static pfl_error *list_used_folders(const pfl_trace *trace, struct pfl_dict *folders)
{
    for (size_t i = 0; i < trace->entries.count; i++) {
        const struct pfl_entry *entry = &trace->entries.at[i];
        if (!entry->path || entry->describes_run)
            continue;
        struct pfl_str folder = folder_of(entry->path);
        pfl_name code;
        for (size_t size = 0; size <= folder.size; size++)
            if (size == 0 || folder.at[size - 1] == '/')
                TRY(pfl_intern(folders, (struct pfl_str){folder.at, size}, &code));
    }
    return NULL;
}

// A description with no recording at or below its folder stays, as a source that says so, if it is among other runs.
static pfl_error *settle_descriptions(pfl_trace *trace, struct pfl_dict *folders)
{
    bool any_description = false, any_other = false, any_run = false;
    for (size_t i = 0; i < trace->entries.count; i++) {
        const struct pfl_entry *entry = &trace->entries.at[i];
        any_description |= entry->describes_run;
        any_other |= !entry->describes_run;
        any_run |= !entry->describes_run && entry->reader && entry->reader->describes_run;
    }
    if (any_description)
        TRY(list_used_folders(trace, folders));
    for (size_t i = 0; i < trace->entries.count; i++) {
        struct pfl_entry *entry = &trace->entries.at[i];
        if (entry->describes_run && !any_other) {
            entry->reader = NULL;
            entry->fault = pfl_fail(PFL_UNKNOWN_FORMAT, entry->path, "name the traces, or a folder that holds them",
                                    "unknown format: this describes a run, but is not a recording");
        } else if (entry->describes_run && (!any_run || pfl_dict_find(folders, folder_of(entry->path)))) {
            drop(entry);
        }
    }
    return NULL;
}

static void close_gaps(pfl_trace *trace)
{
    size_t kept = 0;
    for (size_t i = 0; i < trace->entries.count; i++)
        if (trace->entries.at[i].path)
            trace->entries.at[kept++] = trace->entries.at[i];
    trace->entries.count = kept;
}

// A damaged file counts as what its name says. So does the empty one that a shell has made for the output under way.
static const struct pfl_reader *meant_format(const struct pfl_entry *entry)
{
    const struct pfl_reader *reader = entry->reader;
    for (size_t i = 0; !reader && entry->fault && pfl_reader_at(i); i++)
        reader = pfl_has_usual_name(entry->path, pfl_reader_at(i)) ? pfl_reader_at(i) : NULL;
    return reader;
}

static bool is_export(const struct pfl_entry *entry)
{
    const struct pfl_reader *reader = meant_format(entry);
    return reader && reader->is_export;
}

static bool has_stacks_or_regions(const struct pfl_entry *entry)
{
    const struct pfl_reader *reader = meant_format(entry);
    return reader && pfl_tables_have_any(pfl_tables_of(reader->scanned), PFL_LIST(&TABLE_samples, &TABLE_call_paths));
}

// We wrote it into a folder that it was made from.
static bool is_known_copy(const struct pfl_entry *entry)
{
    struct pfl_mark mark;
    return pfl_mark_read(entry->path, &mark) && mark.is_among_inputs;
}

static void drop_summaries(pfl_trace *trace, size_t first)
{
    struct pfl_entry *entries = trace->entries.at;
    for (size_t i = first; i < trace->entries.count; i++) {
        const char *fuller = entries[i].path && entries[i].reader ? entries[i].reader->yields_to : NULL;
        for (size_t j = first; fuller && j < trace->entries.count; j++) {
            const struct pfl_reader *other = entries[j].path ? entries[j].reader : NULL;
            if (other && other != entries[i].reader && strcmp(other->name, fuller) == 0 &&
                pfl_str_order(folder_of(entries[i].path), folder_of(entries[j].path)) == 0) {
                drop(&entries[i]);
                break;
            }
        }
    }
    close_gaps(trace);
}

// Other tools and the shell leave no mark, so any export beside an original may be of it. The user is told of those.
void pfl_drop_exports(pfl_trace *trace, const struct pfl_job *job, size_t first)
{
    drop_summaries(trace, first);
    struct pfl_entry *entries = trace->entries.at;
    const char *original = NULL, *example = NULL;
    bool any_profile = false;
    for (size_t i = first; i < trace->entries.count && !original; i++) {
        original = !is_export(&entries[i]) && has_stacks_or_regions(&entries[i]) ? entries[i].path : NULL;
        any_profile |= original || (is_export(&entries[i]) && !is_known_copy(&entries[i]));
    }
    // A team's folder may hold the profiles of several languages, and there a pprof file is Go's own.
    bool any_recording = false;
    for (size_t i = first; i < trace->entries.count; i++)
        any_recording |= has_stacks_or_regions(&entries[i]) && !meant_format(&entries[i])->reads_profiles;
    size_t unsure = 0;
    for (size_t i = first; any_profile && i < trace->entries.count; i++) {
        if (!is_export(&entries[i]))
            continue;
        bool is_copy = is_known_copy(&entries[i]);
        if (!is_copy && (!original || (!any_recording && meant_format(&entries[i]) == &pfl_pprof_reader)))
            continue;
        if (!is_copy && !unsure++)
            example = entries[i].path;
        pfl_error_free(entries[i].fault);
        drop(&entries[i]);
    }
    close_gaps(trace);
    if (!unsure)
        return;
    SCOPED_BUFFER(others);
    if (unsure > 1)
        pfl_putf(&others, ", with %zu more like it", unsure - 1);
    pfl_error *warning = pfl_fail(PFL_PARTIAL, example, "to read it too, name it as an input",
                                  "passed over%s: it may be an export of %s, which would then count twice",
                                  pfl_buffer_cstr(&others), original);
    pfl_job_warn(job, false, warning);
    pfl_error_free(warning);
}

pfl_error *pfl_gather(pfl_trace *trace)
{
    SCOPED(pfl_dict_free) struct pfl_dict keys, folders;
    pfl_dict_init(&keys);
    pfl_dict_init(&folders);
    TRY(join_runs(trace, &keys));
    TRY(settle_descriptions(trace, &folders));
    close_gaps(trace);
    return NULL;
}
