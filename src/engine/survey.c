#include "engine/survey.h"

#include "engine/study.h"

static pfl_table_bits tables_of(const struct pfl_source *source)
{
    pfl_table_bits tables = source->fills;
    pfl_tables_add(&tables, TABLE_diagnostics);
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++)
        if (!(*analysis)->needs || pfl_tables_have_any(source->fills, (*analysis)->needs))
            pfl_tables_join(&tables, pfl_tables_of((*analysis)->gives));
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        if (source->held.of[table]->rows)
            pfl_tables_add(&tables, table);
        if (pfl_schemas[table].origin == PFL_REPORTED)
            pfl_tables_remove(&tables, table);
    }
    return tables;
}

pfl_error *pfl_survey_tables(pfl_trace *trace, size_t most, bool keep_going, pfl_table_bits *out)
{
    struct pfl_job job = pfl_job_begin(&trace->caller);
    *out = (pfl_table_bits){0};
    for (uint32_t number = 0; number < MIN(trace->entries.count, most); number++) {
        struct pfl_opened *opened;
        TRY(pfl_job_check(&job));
        pfl_error *error = pfl_source_acquire(trace, &job, number, &opened);
        if (error && keep_going && pfl_error_blames_input(error)) {
            pfl_error_free(error);
            continue;
        }
        TRY(error);
        pfl_tables_join(out, tables_of(opened->source));
        pfl_source_release(trace, number);
    }
    return NULL;
}
