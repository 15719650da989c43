#include "engine/clocks.h"

#include "base/duration.h"

static bool is_meant(const pfl_trace *trace, size_t number, struct pfl_str name)
{
    SCOPED_BUFFER(digits);
    const struct pfl_entry *entry = &trace->entries.at[number];
    struct pfl_str input = {entry->path, entry->input_size};
    name.size -= pfl_str_ends(name, "/");
    input.size -= pfl_str_ends(input, "/");
    return pfl_str_is(name, entry->path) || pfl_str_is(name, pfl_base_name(entry->path)) ||
           pfl_str_order(name, input) == 0 || pfl_str_is(name, pfl_buffer_set(&digits, "%zu", number));
}

pfl_error *pfl_resolve_alignment(pfl_trace *trace)
{
    for (const char *const *text = trace->settings.options.align; text && *text; text++) {
        const char *sign = strrchr(*text, '=');
        if (!sign)
            return pfl_usage("write SOURCE=OFFSET, such as job.darshan=-2ms", "--align %s has no offset", *text);
        struct pfl_str name = {*text, (size_t)(sign - *text)};
        int64_t offset;
        TRY(pfl_parse_duration("--align", sign + 1 + (sign[1] == '-' || sign[1] == '+'), &offset));
        bool any = false;
        for (size_t i = 0; i < trace->entries.count; i++) {
            struct pfl_entry *entry = &trace->entries.at[i];
            if (!is_meant(trace, i, name))
                continue;
            entry->offset = sign[1] == '-' ? -offset : offset;
            entry->is_aligned = any = true;
        }
        if (!any)
            return pfl_usage("give its number, path or base name; `perfloom table sources` lists them",
                             "--align: there is no source '%.*s'", STR_ARGS(name));
    }
    return NULL;
}

// Until all are known, `shift` holds the source's Unix origin, or else its offset.
static pfl_error *read_clock(pfl_trace *trace, const struct pfl_job *job, uint32_t number, pfl_table_list tables,
                             struct pfl_clock *out, int64_t *first)
{
    const struct pfl_entry *entry = &trace->entries.at[number];
    *first = PFL_NULL_I64;
    if (!entry->reader)
        return NULL;
    struct pfl_opened *opened;
    pfl_error *error = pfl_source_acquire(trace, job, number, &opened);
    if (!error) {
        out->fills = opened->source->fills;
        bool dated = opened->source->origin_unix_ns != PFL_NULL_I64;
        out->kind = dated ? PFL_CLOCK_SHARED : entry->is_aligned ? PFL_CLOCK_BY_HAND : PFL_CLOCK_ASSUMED;
        out->shift = dated ? opened->source->origin_unix_ns : entry->offset;
        if (pfl_tables_have_any(out->fills, tables))
            error = opened->reader->first_time(opened->source, job, first);
        pfl_source_release(trace, number);
    }
    if (error && !pfl_error_blames_input(error))
        return error;
    out->kind = error || *first == PFL_NULL_I64 ? PFL_CLOCK_NONE : out->kind;
    pfl_error_free(error); // Whoever scans the source meets it again.
    return NULL;
}

pfl_error *pfl_align_clocks(pfl_trace *trace, const struct pfl_job *job, pfl_table_list tables, struct pfl_clocks *out)
{
    size_t count = trace->entries.count, timed = 0;
    SCOPED_FREE int64_t *firsts = NULL;
    *out = (struct pfl_clocks){0};
    TRY(ALLOCATE(out->of, count));
    TRY(ALLOCATE(firsts, count));
    int64_t unmoved_start = INT64_MAX, earliest = INT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        TRY(read_clock(trace, job, i, tables, &out->of[i], &firsts[i]));
        if (out->of[i].kind == PFL_CLOCK_SHARED)
            unmoved_start = MIN(unmoved_start, out->of[i].shift + firsts[i] - trace->entries.at[i].offset);
    }
    for (size_t i = 0; i < count; i++) {
        struct pfl_clock *clock = &out->of[i];
        if (clock->kind == PFL_CLOCK_NONE)
            continue;
        clock->shift -= clock->kind == PFL_CLOCK_SHARED ? unmoved_start : firsts[i];
        earliest = MIN(earliest, firsts[i] + clock->shift);
        out->assumed += clock->kind == PFL_CLOCK_ASSUMED;
        timed++;
    }
    for (size_t i = 0; timed && i < count; i++) {
        out->of[i].shift -= earliest;
        out->of[i].start = out->of[i].kind == PFL_CLOCK_NONE ? 0 : firsts[i] + out->of[i].shift;
    }
    out->origin_unix_ns = unmoved_start == INT64_MAX ? PFL_NULL_I64 : unmoved_start + earliest;
    out->assumed = timed > 1 ? out->assumed : 0;
    return NULL;
}

void pfl_clocks_warn(const pfl_trace *trace, const struct pfl_job *job, const struct pfl_clocks *clocks)
{
    for (size_t i = 0; clocks->assumed && i < trace->entries.count; i++) {
        if (clocks->of[i].kind != PFL_CLOCK_ASSUMED)
            continue;
        pfl_error *warning =
            pfl_fail(PFL_PARTIAL, trace->entries.at[i].path,
                     "move it with --align SOURCE=OFFSET; perf needs -k mono to record the time of day",
                     "it has no common clock with the other sources, so they start together");
        pfl_job_warn(job, false, warning);
        pfl_error_free(warning);
    }
}
