// Turns --from, --to, --track and --event into times, tracks and a name of one source. Where a handle and its
// ancestors each have a filter, each is matched against the whole source, and what they all keep is kept.
#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "engine/stack_filter.h"

enum { MOST_EXAMPLES = 8 };

static const struct pfl_loss_kind no_match = {"no_match", "the filter matches nothing in this source", NULL,
                                              "see `perfloom table tracks` and `perfloom table metrics`", false};

// In the only source a filter that matches nothing is a mistake. Among several it may be meant for the others.
static pfl_error *no_match_for(const pfl_trace *trace, struct pfl_opened *opened, pfl_error *error)
{
    if (trace->entries.count == 1 || error->code != PFL_USAGE)
        return error;
    pfl_error_free(error);
    return pfl_lose(&opened->losses, &no_match, 1, "%s", "");
}

static int64_t later_by(int64_t time, int64_t span)
{
    return time > INT64_MAX - span ? INT64_MAX : time + span;
}

static pfl_error *resolve_window(const pfl_trace *trace, const struct pfl_job *job, struct pfl_opened *opened)
{
    int64_t first;
    TRY(opened->reader->first_time(opened->source, job, &first));
    if (first == PFL_NULL_I64) {
        opened->filter.from = INT64_MAX;
        return no_match_for(trace, opened,
                            pfl_fail(PFL_USAGE, opened->source->input.path, "leave out --from and --to",
                                     "it has no events with a time"));
    }
    int64_t from = trace->settings.options.from_ns, to = trace->settings.options.to_ns;
    bool is_empty = to && to <= from;
    opened->filter.from = is_empty ? INT64_MAX : from ? later_by(first, from) : INT64_MIN;
    opened->filter.to = to && !is_empty ? later_by(first, to) : INT64_MAX;
    return NULL;
}

enum match { BY_NUMBER, BY_OTHER_NUMBER, BY_PATTERN, BY_PART, MATCHES_END };

static bool is_number(const char *text, struct pfl_buffer *scratch, int64_t value)
{
    return value != PFL_NULL_I64 && strcmp(text, pfl_buffer_set(scratch, "%" PRId64, value)) == 0;
}

static bool matches(const struct pfl_source *source, uint32_t track, const char *pattern, enum match match,
                    struct pfl_buffer *scratch)
{
    struct tracks_row row = tracks_get(source->held.of[TABLE_tracks], track);
    if (match == BY_NUMBER)
        return is_number(pattern, scratch, row.tid) || is_number(pattern, scratch, row.rank);
    if (match == BY_OTHER_NUMBER)
        return is_number(pattern, scratch, row.pid) ||
               (row.location != PFL_NULL_U64 &&
                strcmp(pattern, pfl_buffer_set(scratch, "%" PRIu64, row.location)) == 0);
    const char *name = pfl_dict_cstr(&source->names, row.name), *process = pfl_dict_cstr(&source->names, row.process);
    if (match == BY_PART)
        return pattern[strspn(pattern, "0123456789")] && (strcasestr(name, pattern) || strcasestr(process, pattern));
    if (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0)
        return true;
    if (row.rank != PFL_NULL_I64 &&
        fnmatch(pattern, pfl_buffer_set(scratch, "rank %" PRId64, row.rank), FNM_CASEFOLD) == 0)
        return true;
    if (row.location != PFL_NULL_U64 && fnmatch(pattern, process, 0) == 0)
        return true;
    scratch->size = 0;
    pfl_put_track(scratch, source, track);
    return strcmp(pattern, pfl_buffer_cstr(scratch)) == 0;
}

static pfl_error *resolve_tracks(const pfl_trace *trace, const char *pattern, struct pfl_opened *opened)
{
    const struct pfl_source *source = opened->source;
    size_t count = source->held.of[TABLE_tracks]->rows;
    bool *kept, any = false;
    TRY(ALLOCATE(kept, count));
    SCOPED_FREE bool *kept_before = (bool *)opened->filter.tracks;
    opened->filter.tracks = kept;
    SCOPED_BUFFER(text);
    for (enum match match = 0; match < MATCHES_END && !any; match++) {
        for (uint32_t track = 0; track < count; track++) {
            kept[track] = matches(source, track, pattern, match, &text);
            any |= kept[track];
        }
    }
    for (uint32_t track = 0; kept_before && track < count; track++)
        kept[track] &= kept_before[track];
    if (any)
        return pfl_buffer_check(&text);
    pfl_buffer_set(&text, "give a name, a pattern such as 'worker*', a tid or a rank");
    for (uint32_t track = 0; track < MIN(count, MOST_EXAMPLES); track++) {
        pfl_puts(&text, track ? ", " : "; it has ");
        pfl_put_track(&text, source, track);
    }
    pfl_puts(&text, count > MOST_EXAMPLES ? " and more, which `perfloom table tracks` lists" : "");
    return no_match_for(
        trace, opened,
        pfl_fail(PFL_USAGE, source->input.path, pfl_buffer_cstr(&text), "no track matches '%s'", pattern));
}

// "cpu-clock" also names "cpu-clock:u", and "cycles" "cycles/period=1000/", and "cpu_core/cycles/"
// "cpu_core/cycles:P/".
static bool is_event(struct pfl_str name, const char *wanted, bool exactly)
{
    size_t size = strlen(wanted);
    size -= size > 1 && wanted[size - 1] == '/';
    if (exactly || !name.at || name.size < size || strncasecmp(name.at, wanted, size) != 0)
        return pfl_str_is(name, wanted);
    return name.size == size || name.at[size] == ':' || name.at[size] == '/' || name.at[size] == ',';
}

static pfl_error *resolve_event(const pfl_trace *trace, const char *wanted, struct pfl_opened *opened)
{
    struct pfl_source *source = opened->source;
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    struct pfl_filter *filter = &opened->filter;
    size_t found = 0;
    filter->metric = 0;
    for (int exactly = 1; exactly >= 0 && !found; exactly--) {
        for (size_t i = 0; i < metrics->rows; i++) {
            struct pfl_str name = metrics_get(metrics, i).metric;
            if (!is_event(name, wanted, exactly))
                continue;
            pfl_name earlier = filter->metric;
            TRY(pfl_intern(&source->names, name, &filter->metric));
            found += filter->metric != earlier;
        }
    }
    for (size_t i = 0; !found && i < source->event_types.count; i++) {
        filter->metric = source->event_types.at[i];
        filter->picks_event_type = strcasecmp(pfl_dict_cstr(&source->names, filter->metric), wanted) == 0;
        found = filter->picks_event_type;
    }
    if (found == 1)
        return NULL;
    filter->metric = PFL_NONE;
    SCOPED_BUFFER(hint);
    for (size_t i = 0; i < MIN(metrics->rows, MOST_EXAMPLES); i++)
        pfl_putf(&hint, "%s%.*s", i ? ", " : "it has ", STR_ARGS(metrics_get(metrics, i).metric));
    pfl_puts(&hint, metrics->rows > MOST_EXAMPLES ? " and more, which `perfloom table metrics` lists" : "");
    pfl_error *error = pfl_fail(PFL_USAGE, source->input.path, pfl_buffer_cstr(&hint), "%s named '%s'",
                                found ? "several events are" : "no event is", wanted);
    return found ? error : no_match_for(trace, opened, error);
}

pfl_error *pfl_resolve_filter(const pfl_trace *trace, const struct pfl_job *job, struct pfl_opened *opened)
{
    opened->filter = (struct pfl_filter){.from = INT64_MIN, .to = INT64_MAX};
    if (!opened->reader)
        return NULL;
    if (!opened->source->summed && (trace->settings.options.from_ns || trace->settings.options.to_ns))
        TRY(resolve_window(trace, job, opened));
    for (const pfl_trace *handle = trace; handle; handle = handle->parent) {
        if (handle->filter.track && !opened->source->summed)
            TRY(resolve_tracks(trace, handle->filter.track, opened));
        pfl_name kept_before = opened->filter.metric;
        if (handle->filter.event)
            TRY(resolve_event(trace, handle->filter.event, opened));
        if (kept_before && opened->filter.metric != kept_before)
            opened->filter.metric = PFL_NONE;
    }
    if (opened->filter.metric == opened->source->wall)
        memcpy(opened->filter.parts, opened->source->wall_parts, sizeof opened->filter.parts);
    return pfl_resolve_stack_filter(trace, job, opened);
}
