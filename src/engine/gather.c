// Turns the files that all inputs gave into sources: the files of one run become one entry, however they were named.
#include "engine/trace.h"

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

pfl_error *pfl_gather(pfl_trace *trace)
{
    SCOPED(pfl_dict_free) struct pfl_dict keys, folders;
    pfl_dict_init(&keys);
    pfl_dict_init(&folders);
    TRY(join_runs(trace, &keys));
    TRY(settle_descriptions(trace, &folders));
    size_t kept = 0;
    for (size_t i = 0; i < trace->entries.count; i++)
        if (trace->entries.at[i].path)
            trace->entries.at[kept++] = trace->entries.at[i];
    trace->entries.count = kept;
    return NULL;
}
