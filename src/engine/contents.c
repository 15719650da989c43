// `contents`: counts the rows of every table that readers fill.
#include "engine/study.h"
#include "table/schemas/listings.h"

struct contents {
    struct pfl_study *study;
    _Atomic int64_t rows[PFL_MOST_TABLES];
};

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct contents *contents;
    TRY(ALLOCATE(contents, 1));
    *state = contents;
    contents->study = study;
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (pfl_schemas[table].origin <= PFL_NATIVE)
            study->request.columns[table] |= PFL_COLUMN_BIT(PFL_SOURCE_COLUMN);
    return NULL;
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct contents *contents = state;
    contents->rows[batch->schema->table] += (int64_t)batch->rows;
    return NULL;
}

static pfl_error *finish(void *state)
{
    struct contents *contents = state;
    const struct pfl_study *study = contents->study;
    int64_t rows[PFL_MOST_TABLES] = {0};
    for (pfl_table table = 0; table < pfl_table_count; table++)
        rows[table] = contents->rows[table];
    rows[TABLE_diagnostics] = (int64_t)study->out->of[TABLE_diagnostics]->rows;
    for (uint32_t track = 0; track < study->source->held.of[TABLE_tracks]->rows; track++)
        rows[TABLE_tracks] -= !pfl_filter_keeps_track(study->filter, track);
    pfl_table_bits given = {0};
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++) {
        if (!pfl_tables_have_any(study->source->fills, (*analysis)->needs))
            continue;
        pfl_table_bits own = pfl_tables_given(*analysis, study->filter);
        if ((*analysis)->drop_empty)
            (*analysis)->drop_empty(rows, &own);
        pfl_tables_join(&given, own);
    }
    SCOPED_BUFFER(columns);
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        const struct pfl_schema *schema = &pfl_schemas[table];
        bool computed = schema->origin == PFL_COMPUTED && pfl_tables_have(given, table);
        if (!rows[table] && !computed)
            continue;
        pfl_buffer_set(&columns, "source");
        for (unsigned i = 0; i < schema->column_count; i++)
            pfl_putf(&columns, ",%s", schema->columns[i].name);
        struct contents_row row = {pfl_cstr(schema->name), computed ? PFL_NULL_I64 : rows[table],
                                   pfl_buffer_str(&columns)};
        TRY(contents_add(study->out->of[TABLE_contents], row));
    }
    return pfl_buffer_check(&columns);
}

const struct pfl_analysis pfl_contents_analysis = {.gives = PFL_LIST(&TABLE_contents),
                                                   .of_kept_stacks = PFL_LIST(&TABLE_contents),
                                                   .create = create,
                                                   .take = take,
                                                   .finish = finish,
                                                   .destroy = free};
