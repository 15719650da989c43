#include "engine/survey.h"

#include "engine/study.h"

static pfl_table_bits tables_of(const struct pfl_source *source)
{
    pfl_table_bits tables = source->fills | PFL_TABLE_BIT(TABLE_diagnostics);
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++)
        if (!(*analysis)->needs || ((*analysis)->needs & source->fills))
            tables |= (*analysis)->gives;
    for (unsigned table = 0; table < PFL_TABLE_COUNT; table++) {
        if (source->held.of[table].rows)
            tables |= PFL_TABLE_BIT(table);
        if (pfl_schemas[table].origin == PFL_REPORTED)
            tables &= ~PFL_TABLE_BIT(table);
    }
    return tables;
}

pfl_error *pfl_survey_tables(pfl_trace *trace, size_t most, bool keep_going, pfl_table_bits *out)
{
    struct pfl_job job = pfl_job_begin(&trace->caller);
    *out = 0;
    for (uint32_t number = 0; number < MIN(trace->entries.count, most); number++) {
        struct pfl_opened *opened;
        TRY(pfl_job_check(&job));
        pfl_error *error = pfl_source_acquire(trace, &job, number, &opened);
        if (error && keep_going && pfl_error_blames_input(error)) {
            pfl_error_free(error);
            continue;
        }
        TRY(error);
        *out |= tables_of(&opened->source);
        pfl_source_release(trace, number);
    }
    return NULL;
}
