// Makes filtered handles of a trace.
#include "engine/stack_filter.h"

static struct pfl_caller *first_caller(pfl_trace *trace)
{
    while (trace->parent)
        trace = trace->parent;
    return &trace->caller;
}

// The callbacks of all handles take turns, under the lock of the trace that was opened.
static void pass_warning(void *user, bool failed, const char *message, const char *hint)
{
    pfl_trace *trace = user;
    struct pfl_caller *caller = first_caller(trace);
    pthread_mutex_lock(&caller->lock);
    caller->warn(trace->filter.user, failed, message, hint);
    pthread_mutex_unlock(&caller->lock);
}

static bool pass_progress(void *user, const char *activity, const char *path, double fraction)
{
    pfl_trace *trace = user;
    struct pfl_caller *caller = first_caller(trace);
    pthread_mutex_lock(&caller->lock);
    bool goes_on = caller->progress(trace->filter.user, activity, path, fraction);
    pthread_mutex_unlock(&caller->lock);
    return goes_on;
}

static pfl_error *add_filter(pfl_trace *trace)
{
    struct pfl_filter_options *filter = &trace->filter;
    const char **texts[] = {&filter->track, &filter->event, &filter->focus, &filter->ignore, &filter->hide};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i] && !(*texts[i] = pfl_arena_copy(&trace->strings, pfl_cstr(*texts[i]))))
            return pfl_no_memory();
    filter->user = filter->user ? filter->user : trace->parent->filter.user;
    struct pfl_open_options *options = &trace->settings.options;
    options->track = options->track ? options->track : filter->track;
    options->event = options->event ? options->event : filter->event;
    options->from_ns = MAX(options->from_ns, filter->from_ns);
    if (filter->to_ns && (!options->to_ns || filter->to_ns < options->to_ns))
        options->to_ns = filter->to_ns;
    return pfl_compile_name_filter(trace);
}

static pfl_error *copy_entry(pfl_trace *trace, const struct pfl_entry *entry)
{
    TRY(VEC_PUSH(&trace->entries, (struct pfl_entry){.path = entry->path,
                                                     .input_size = entry->input_size,
                                                     .offset = entry->offset,
                                                     .is_aligned = entry->is_aligned,
                                                     .reader = entry->reader,
                                                     .lock = PTHREAD_MUTEX_INITIALIZER}));
    struct pfl_entry *copy = &trace->entries.at[trace->entries.count - 1];
    copy->fault = entry->fault ? pfl_error_copy(entry->fault) : NULL;
    for (size_t i = 0; i < entry->parts.count; i++)
        TRY(VEC_PUSH(&copy->parts, entry->parts.at[i]));
    return pfl_losses_add(&copy->losses, &entry->losses);
}

static pfl_error *inherit(pfl_trace *trace, const bool *left_out)
{
    const pfl_trace *parent = trace->parent;
    for (size_t i = 0; i < parent->entries.count; i++)
        if (!left_out || !left_out[i])
            TRY(copy_entry(trace, &parent->entries.at[i]));
    for (size_t i = 0; i < parent->passed_over.count; i++)
        TRY(VEC_PUSH(&trace->passed_over, parent->passed_over.at[i]));
    return add_filter(trace);
}

pfl_error *pfl_trace_narrow(pfl_trace *parent, const struct pfl_filter_options *filter, const bool *left_out,
                            pfl_trace **out)
{
    TRY(pfl_check_window(filter->from_ns, filter->to_ns));
    pfl_trace *trace;
    TRY(ALLOCATE(trace, 1));
    *trace = (pfl_trace){.references = 1,
                         .parent = parent,
                         .filter = *filter,
                         .caller = {.pool = parent->caller.pool,
                                    .warn = parent->caller.warn ? pass_warning : NULL,
                                    .progress = parent->caller.progress ? pass_progress : NULL,
                                    .user = trace,
                                    .lock = PTHREAD_MUTEX_INITIALIZER},
                         .settings = parent->settings};
    pfl_store_init(&trace->store);
    pfl_trace_retain(parent);
    pfl_error *error = inherit(trace, left_out);
    if (error)
        pfl_trace_release(trace);
    else
        *out = trace;
    return error;
}
