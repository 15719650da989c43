// Keeps the list of files that a search passed over, though they seem to be benchmark results.
#include "base/mark.h"
#include "engine/trace.h"
#include "table/schemas/benchmarks.h"

pfl_error *pfl_note_passed_over(pfl_trace *trace, const char *path, struct pfl_lookalike kind)
{
    struct pfl_mark mark; // What we wrote into the folder that it was made from holds no results of its own.
    if (!kind.why || (pfl_mark_read(path, &mark) && mark.is_among_inputs))
        return NULL;
    struct pfl_suspect suspect = {pfl_arena_copy(&trace->strings, pfl_cstr(path)), kind};
    suspect.kind.why = pfl_arena_copy(&trace->strings, pfl_cstr(kind.why));
    return suspect.path && suspect.kind.why ? VEC_PUSH(&trace->suspects, suspect) : pfl_no_memory();
}

static bool is_results(const struct pfl_entry *entry)
{
    return entry->reader && pfl_tables_have(pfl_tables_of(entry->reader->scanned), TABLE_measurements);
}

static struct pfl_str stem_of(const char *path)
{
    const char *dot = strrchr(pfl_base_name(path), '.');
    return dot ? (struct pfl_str){path, (size_t)(dot - path)} : pfl_cstr(path);
}

static bool has_twin(const pfl_trace *trace, const char *path)
{
    for (size_t i = 0; i < trace->entries.count; i++)
        if (is_results(&trace->entries.at[i]) && pfl_str_order(stem_of(trace->entries.at[i].path), stem_of(path)) == 0)
            return true;
    return false;
}

static bool has_format(const pfl_trace *trace, const struct pfl_reader *reader)
{
    for (size_t i = 0; reader && i < trace->entries.count; i++)
        if (trace->entries.at[i].reader == reader)
            return true;
    return false;
}

pfl_error *pfl_settle_passed_over(pfl_trace *trace, const struct pfl_job *job)
{
    bool has_results = false, has_recordings = false;
    for (size_t i = 0; i < trace->entries.count; i++) {
        has_results |= is_results(&trace->entries.at[i]);
        has_recordings |= trace->entries.at[i].reader != NULL;
    }
    enum { MOST_WARNINGS = 10 };
    size_t warnings = 0;
    for (size_t i = 0; i < trace->suspects.count; i++) {
        const struct pfl_suspect *suspect = &trace->suspects.at[i];
        if ((!suspect->kind.is_sure && has_recordings && (!has_results || suspect->kind.is_no_result)) ||
            has_format(trace, suspect->kind.part_of) || (suspect->kind.may_be_a_copy && has_twin(trace, suspect->path)))
            continue;
        TRY(VEC_PUSH(&trace->passed_over, (struct pfl_passed_over){suspect->path, suspect->kind.why}));
        if (!suspect->kind.remedy || ++warnings > MOST_WARNINGS)
            continue;
        pfl_error *warning =
            pfl_fail(PFL_UNKNOWN_FORMAT, suspect->path, suspect->kind.remedy, "passed over: %s%s", suspect->kind.why,
                     warnings == MOST_WARNINGS ? " (any further such files are not named)" : "");
        pfl_job_warn(job, false, warning);
        pfl_error_free(warning);
    }
    return NULL;
}

size_t pfl_trace_passed_over(const pfl_trace *trace, const struct pfl_passed_over **out)
{
    *out = trace->passed_over.at;
    return trace->passed_over.count;
}
