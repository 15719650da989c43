// Listing, scanning, querying and writing tables.
#include "api/options.h"
#include "api/start.h"
#include "engine/study.h"
#include "output/rows.h"
#include "sql/query.h"
#include "table/schemas/listings.h"

pfl_error *pfl_tables(struct ArrowArrayStream *out)
{
    ENTER_LIBRARY;
    SCOPED(pfl_batch_free) struct pfl_batch rows = pfl_batch_of(TABLE_columns, 0, NULL);
    for (pfl_table table = 0; table < TABLE_columns; table++) {
        if (!pfl_schemas[table].doc) // It only carries data from an analysis to its page.
            continue;
        struct pfl_selection all = pfl_select_all(table);
        TRY(columns_add(&rows, (struct columns_row){.table = pfl_cstr(all.schema->name),
                                                    .description = pfl_cstr(all.schema->doc)}));
        for (unsigned i = 0; i < all.count; i++) {
            const struct pfl_column *column = pfl_selected_column(&all, i);
            const struct pfl_type_info *type = &pfl_types[column->type];
            TRY(columns_add(&rows, (struct columns_row){pfl_cstr(all.schema->name), pfl_cstr(column->name),
                                                        pfl_cstr(type->arrow_name), pfl_cstr(type->unit),
                                                        pfl_cstr(column->doc)}));
        }
    }
    return pfl_arrow_stream_taking(&rows, out);
}

pfl_error *pfl_scan(pfl_trace *trace, const char *table, const struct pfl_scan_options *options,
                    struct ArrowArrayStream *out)
{
    ENTER_LIBRARY;
    struct pfl_scan_options taken;
    struct pfl_selection selection;
    TRY(TAKE_OPTIONS(options, &taken));
    TRY(pfl_select(table, taken.columns, &selection));
    TRY(pfl_trace_check(trace));
    struct pfl_producer producer;
    if (pfl_is_answer(selection.schema))
        TRY(pfl_produce_answers(trace, NULL, selection.schema->table, &producer));
    else
        TRY(pfl_produce_table(trace, NULL, &selection, &producer));
    return pfl_arrow_stream(producer, &selection, taken.limited ? taken.limit : UINT64_MAX, out);
}

pfl_error *pfl_query(pfl_trace *trace, const char *sql, const struct pfl_query_options *options,
                     struct ArrowArrayStream *out)
{
    ENTER_LIBRARY;
    struct pfl_query_options taken;
    TRY(TAKE_OPTIONS(options, &taken));
    return pfl_run_query(trace, sql, &taken, out);
}

pfl_error *pfl_write(struct ArrowArrayStream *stream, const struct pfl_sink *sink)
{
    ENTER_LIBRARY;
    SCOPED(pfl_output_free) struct pfl_output output = {0};
    pfl_error *error = pfl_take_sink(sink, &output);
    if (error) {
        stream->release(stream);
        return error;
    }
    TRY(pfl_write_rows(stream, NULL, &output));
    pfl_puts(&output.text, output.sink.format == PFL_JSON ? "\n" : "");
    return pfl_output_finish(&output);
}
