#include "engine/trace.h"

#include "engine/clocks.h"
#include "engine/stack_filter.h"
#include "symbols/symbols.h"

#include "base/shortage.h"

enum { DEFAULT_CACHE_BYTES = 256 << 20 };

static pfl_error *keep_text(pfl_trace *trace, const char **text)
{
    if (*text && !(*text = pfl_arena_copy(&trace->strings, pfl_cstr(*text))))
        return pfl_no_memory();
    return NULL;
}

static pfl_error *keep_list(pfl_trace *trace, const char *const **list)
{
    size_t count = 0;
    while (*list && (*list)[count])
        count++;
    const char **copy;
    TRY(ALLOCATE(copy, count + 1));
    pfl_error *error = VEC_PUSH(&trace->lists, copy);
    if (error) {
        free(copy);
        return error;
    }
    for (size_t i = 0; i < count; i++) {
        copy[i] = (*list)[i];
        TRY(keep_text(trace, &copy[i]));
    }
    *list = count ? copy : NULL;
    return NULL;
}

static pfl_error *keep_options(pfl_trace *trace)
{
    struct pfl_open_options *options = &trace->settings.options;
    const char **texts[] = {&options->input_format, &options->track,    &options->event, &options->symfs,
                            &options->kallsyms,     &options->proguard, &options->job,   &options->uid,
                            &options->group_by,     &options->duckdb,   &options->focus, &options->ignore,
                            &options->hide};
    const char *const **lists[] = {&options->symbols, &options->symbol_servers, &options->include_names,
                                   &options->exclude_names, &options->align};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(keep_text(trace, texts[i]));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        TRY(keep_list(trace, lists[i]));
    return NULL;
}

pfl_error *pfl_check_window(int64_t from_ns, int64_t to_ns)
{
    if (from_ns < 0 || to_ns < 0 || (to_ns && to_ns <= from_ns))
        return pfl_usage("both count from the first event, and --to must be the later", "the time window is empty");
    return NULL;
}

static pfl_error *check_options(const char *const *inputs, const struct pfl_open_options *options)
{
    if (!inputs || !*inputs)
        return pfl_usage("name a recording, a folder or an archive", "there is no input");
    return pfl_check_window(options->from_ns, options->to_ns);
}

static pfl_error *fill(pfl_trace *trace, const char *const *inputs, const struct pfl_open_options *options)
{
    const struct pfl_reader *only = NULL;
    if (options->input_format)
        TRY(pfl_reader_named(options->input_format, &only));
    TRY(keep_options(trace));
    const struct pfl_open_options *kept = &trace->settings.options;
    trace->filter = (struct pfl_filter_options){0,          kept->track, kept->event,  kept->from_ns, kept->to_ns,
                                                kept->user, kept->focus, kept->ignore, kept->hide};
    TRY(pfl_compile_name_filter(trace));
    TRY(pfl_pool_create(options->threads, &trace->caller.pool));
    struct pfl_job job = pfl_job_begin(&trace->caller);
    TRY(pfl_symbols_create(&trace->settings.options, &job, &trace->settings.symbols));

    for (; *inputs; inputs++)
        TRY(pfl_discover(trace, &job, *inputs, only));
    TRY(pfl_gather(trace));
    TRY(pfl_settle_passed_over(trace, &job));
    bool usable = false;
    for (size_t i = 0; i < trace->entries.count; i++) {
        pthread_mutex_init(&trace->entries.at[i].lock, NULL);
        usable |= !trace->entries.at[i].fault;
    }
    for (size_t i = 0; !usable && i + 1 < trace->entries.count; i++)
        pfl_job_warn(&job, true, trace->entries.at[i].fault);
    return usable ? pfl_resolve_alignment(trace) : TAKE(trace->entries.at[trace->entries.count - 1].fault);
}

static pfl_error *create(const char *const *inputs, const struct pfl_open_options *options, bool keeps_packed,
                         pfl_trace **out)
{
    TRY(check_options(inputs, options));
    pfl_trace *trace;
    TRY(ALLOCATE(trace, 1));
    *trace = (struct pfl_trace){
        .references = 1,
        .caller = {.warn = options->warn,
                   .progress = options->progress,
                   .user = options->user,
                   .lock = PTHREAD_MUTEX_INITIALIZER},
        .cache_room = options->cache_bytes ? MAX(options->cache_bytes, 0) : DEFAULT_CACHE_BYTES,
        .settings = {.store = &trace->store, .options = *options, .cache_room = &trace->cache_room},
        .keeps_packed = keeps_packed,
    };
    pfl_store_init(&trace->store);
    pfl_error *error = pfl_check_shortage(fill(trace, inputs, options));
    if (error)
        pfl_trace_release(trace);
    else
        *out = trace;
    return error;
}

pfl_error *pfl_trace_create(const char *const *inputs, const struct pfl_open_options *options, pfl_trace **out)
{
    return create(inputs, options, false, out);
}

static pfl_error *list_entry(const pfl_trace *trace, const struct pfl_entry *entry,
                             void (*found)(void *user, const struct pfl_found *source))
{
    SCOPED_FREE const char **files = NULL;
    TRY(ALLOCATE(files, entry->parts.count + 2));
    files[0] = entry->path;
    for (size_t i = 0; i < entry->parts.count; i++)
        files[i + 1] = entry->parts.at[i];
    bool has_parts = entry->run || entry->describes_run || (entry->reader && entry->reader->is_part);
    found(trace->caller.user, &(struct pfl_found){files, !entry->reader && !entry->fault, has_parts});
    return NULL;
}

pfl_error *pfl_trace_list(const char *const *inputs, const struct pfl_open_options *options,
                          void (*found)(void *user, const struct pfl_found *source))
{
    struct pfl_open_options search = *options;
    search.align = NULL;
    pfl_trace *trace;
    TRY(create(inputs, &search, true, &trace));
    pfl_error *error = NULL;
    for (size_t i = 0; !error && i < trace->entries.count; i++)
        error = list_entry(trace, &trace->entries.at[i], found);
    pfl_trace_release(trace);
    return error;
}

pfl_error *pfl_trace_check(const pfl_trace *trace)
{
    for (size_t i = 0; !trace->settings.options.salvage && i < trace->entries.count; i++)
        if (trace->entries.at[i].fault)
            return pfl_error_copy(trace->entries.at[i].fault);
    return NULL;
}

void pfl_trace_retain(pfl_trace *trace)
{
    atomic_fetch_add(&trace->references, 1);
}

void pfl_trace_release(pfl_trace *trace)
{
    if (atomic_fetch_sub(&trace->references, 1) != 1)
        return;
    if (trace->database)
        trace->close_database(trace->database);
    for (size_t i = 0; i < trace->entries.count; i++) {
        pfl_source_close(trace, (uint32_t)i);
        pfl_losses_free(&trace->entries.at[i].losses);
        pfl_error_free(trace->entries.at[i].fault);
        free(trace->entries.at[i].parts.at);
    }
    free(trace->entries.at);
    pfl_name_filter_free(&trace->names);
    free(trace->suspects.at);
    free(trace->passed_over.at);
    if (trace->parent) {
        pfl_trace_release(trace->parent);
    } else {
        pfl_symbols_destroy(trace->settings.symbols);
        pfl_pool_destroy(trace->caller.pool);
    }
    pfl_store_free(&trace->store);
    pfl_arena_free(&trace->strings);
    for (size_t i = 0; i < trace->lists.count; i++)
        free(trace->lists.at[i]);
    free(trace->lists.at);
    free(trace);
}
