// `contents`: counts the rows of every table that readers fill.
#include "engine/study.h"

struct contents {
    struct pfl_study *study;
    _Atomic int64_t rows[PFL_TABLE_COUNT];
};

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct contents *contents;
    TRY(ALLOCATE(contents, 1));
    *state = contents;
    contents->study = study;
    for (unsigned table = 0; table < PFL_TABLE_COUNT; table++)
        if (pfl_schemas[table].origin <= PFL_NATIVE)
            study->request.columns[table] |= PFL_COLUMN_BIT(PFL_SOURCE_COLUMN);
    return NULL;
}

static pfl_error *take(void *state, unsigned lane, const struct pfl_batch *batch)
{
    struct contents *contents = state;
    contents->rows[batch->schema->table] += (int64_t)batch->rows;
    return NULL;
}

static pfl_error *finish(void *state)
{
    struct contents *contents = state;
    const struct pfl_study *study = contents->study;
    contents->rows[TABLE_diagnostics] = (int64_t)study->out->of[TABLE_diagnostics].rows;
    for (uint32_t track = 0; track < study->source->held.of[TABLE_tracks].rows; track++)
        contents->rows[TABLE_tracks] -= !pfl_filter_keeps_track(study->filter, track);
    bool has_costs = contents->rows[TABLE_samples] || contents->rows[TABLE_slices];
    pfl_table_bits given = 0;
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++)
        if (((*analysis)->needs & study->source->fills) && (has_costs || *analysis != &pfl_costs_analysis))
            given |= (*analysis)->gives;
    given &= ~(PFL_TABLE_BIT(TABLE_rank_totals) | PFL_TABLE_BIT(TABLE_rank_profile) |
               PFL_TABLE_BIT(TABLE_io_functions)); // One source never fills them.
    given &= contents->rows[TABLE_samples] && contents->rows[TABLE_slices] ? given : ~PFL_TABLE_BIT(TABLE_off_cpu);
    SCOPED_BUFFER(columns);
    for (unsigned table = 0; table < PFL_TABLE_COUNT; table++) {
        const struct pfl_schema *schema = &pfl_schemas[table];
        bool computed = schema->origin == PFL_COMPUTED && (given & PFL_TABLE_BIT(table));
        if (!contents->rows[table] && !computed)
            continue;
        pfl_buffer_set(&columns, "source");
        for (unsigned i = 0; i < schema->column_count; i++)
            pfl_putf(&columns, ",%s", schema->columns[i].name);
        struct contents_row row = {pfl_cstr(schema->name), computed ? PFL_NULL_I64 : contents->rows[table],
                                   pfl_buffer_str(&columns)};
        TRY(contents_add(&study->out->of[TABLE_contents], row));
    }
    return pfl_buffer_check(&columns);
}

const struct pfl_analysis pfl_contents_analysis = {
    .gives = PFL_TABLE_BIT(TABLE_contents), .create = create, .take = take, .finish = finish, .destroy = free};
