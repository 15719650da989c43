// `compare`: an ordered list of tables, shown as a page to people and as rows to programs.
#include "subjects/results/compare.h"
#include "api/frame.h"
#include "api/options.h"
#include "api/start.h"
#include "export/flamegraph.h"
#include "output/rows.h"
#include "subjects/results/gate.h"
#include "subjects/results/page/pages.h"
#include "subjects/results/tables.h"
#include "table/arrow.h"

static pfl_error *write_table(const struct pfl_compared_tables *compared, pfl_table table, struct pfl_output *output)
{
    struct ArrowArrayStream stream;
    TRY(pfl_arrow_stream_of(compared->sets.at, compared->sets.count, table, &stream));
    return pfl_write_rows(&stream, pfl_schemas[table].name, output);
}

static pfl_error *write_tables(const struct pfl_compared_tables *compared, struct pfl_output *output)
{
    const pfl_table tables[] = {TABLE_comparison, TABLE_geometric_means, TABLE_causes,
                                TABLE_findings,   TABLE_sources,         TABLE_metadata,
                                TABLE_benchmarks, TABLE_measurements,    TABLE_diagnostics};
    if (output->sink.format == PFL_CSV || output->sink.format == PFL_TSV)
        return write_table(compared, TABLE_comparison, output);
    bool json = output->sink.format == PFL_JSON;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (json)
            pfl_putf(&output->text, "%s\"%s\": ", i ? ",\n" : "{\n", pfl_schemas[tables[i]].name);
        TRY(write_table(compared, tables[i], output));
    }
    pfl_puts(&output->text, json ? "\n}\n" : "");
    return NULL;
}

pfl_error *pfl_compare(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_compare_options *options,
                       const struct pfl_sink *sink)
{
    ENTER_LIBRARY;
    struct pfl_compare_options taken;
    struct pfl_job of_baseline = pfl_job_begin(&baseline->caller);
    struct pfl_job job = pfl_job_begin_step(&candidate->caller, &of_baseline);
    SCOPED(pfl_output_free) struct pfl_output output = {.job = &job};
    TRY(TAKE_OPTIONS(options, &taken));
    TRY(pfl_take_picture_sink(sink, PFL_SVG, &output));
    bool is_page =
        output.sink.format == PFL_TEXT || output.sink.format == PFL_MARKDOWN || output.sink.format == PFL_HTML;
    struct pfl_criteria criteria = pfl_criteria_of(taken.gate, taken.threshold_percent);
    SCOPED(pfl_compared_tables_free) struct pfl_compared_tables compared = {0};
    TRY(pfl_compare_traces(baseline, candidate, &job,
                           &(struct pfl_compare_request){criteria, is_page ? 0 : taken.top, is_page}, &compared));
    if (output.sink.format == PFL_SVG)
        TRY(pfl_write_flamegraph(baseline, candidate, &output));
    else if (!is_page)
        TRY(write_tables(&compared, &output));
    else {
        SCOPED_PAGE(page, &output);
        pfl_describe_filters(&page, candidate);
        TRY(pfl_write_comparison_page(baseline, candidate, &compared, taken.top, &page));
        pfl_add_sources_card(&page, compared.sets.at, compared.sets.count - 1);
        TRY(pfl_page_write(&page, &output));
    }
    TRY(pfl_output_finish(&output));
    struct pfl_gate gate = {taken.fail_on, &job};
    TRY(pfl_gate_check(&gate, compared.whole, 1));
    if (taken.outcomes)
        *taken.outcomes = gate.outcomes;
    return NULL;
}
