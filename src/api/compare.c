// `compare`: an ordered list of tables, shown as a page to people and as rows to programs.
#include "subjects/results/compare.h"
#include "api/kept.h"
#include "api/options.h"
#include "api/pages.h"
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

static pfl_error *write_page(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_compared_tables *compared,
                             unsigned top, struct pfl_output *output)
{
    SCOPED_PAGE(page, output);
    const char *before = pfl_describe_filters(&page, baseline), *after = pfl_describe_filters(&page, candidate);
    if (strcmp(before, after) != 0)
        page.filters = pfl_cstr(pfl_page_format(&page, "Filters: %s for the baseline, %s for the candidate",
                                                *before ? before : "none", *after ? after : "none"));
    else if (*after)
        page.filters = pfl_cstr(pfl_page_format(&page, "Filtered by %s", after));
    TRY(pfl_write_comparison_page(baseline, candidate, output->job, compared, top, &page));
    pfl_add_sources_card(&page, compared->sets.at, compared->sets.count - 1);
    return pfl_page_write(&page, output);
}

static void free_compared(void *compared)
{
    if (compared)
        pfl_compared_tables_free(compared);
    free(compared);
}

static pfl_error *compare_once(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_job *job,
                               struct pfl_compare_request request, struct pfl_kept *kept)
{
    if (kept->scans[request.for_page])
        return NULL;
    struct pfl_compared_tables *compared;
    TRY(ALLOCATE(compared, 1));
    pfl_error *error = pfl_compare_traces(baseline, candidate, job, &request, compared);
    if (error)
        free_compared(compared);
    else
        kept->scans[request.for_page] = compared;
    kept->free_scan = free_compared;
    return error;
}

pfl_error *pfl_compare_keeping(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_compare_options *options,
                               const struct pfl_sink *sink, struct pfl_kept *kept)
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
    criteria.per = taken.per;
    if (taken.per && strcmp(taken.per, "second") != 0 && strcmp(taken.per, "run") != 0)
        return pfl_usage("give `second` for a service, or `run` for a job", "--per cannot be '%s'", taken.per);
    TRY(compare_once(baseline, candidate, &job,
                     (struct pfl_compare_request){criteria, is_page ? 0 : taken.top, is_page}, kept));
    const struct pfl_compared_tables *compared = kept->scans[is_page];
    if (output.sink.format == PFL_SVG)
        TRY(pfl_write_flamegraph(baseline, candidate, compared->seconds, &output));
    else
        TRY(is_page ? write_page(baseline, candidate, compared, taken.top, &output) : write_tables(compared, &output));
    TRY(pfl_output_finish(&output));
    struct pfl_gate gate = {taken.fail_on, &job};
    TRY(pfl_gate_check(&gate, &compared->whole, 1));
    if (taken.outcomes)
        *taken.outcomes = gate.outcomes;
    return NULL;
}

pfl_error *pfl_compare(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_compare_options *options,
                       const struct pfl_sink *sink)
{
    SCOPED(pfl_kept_free) struct pfl_kept kept = {0};
    return pfl_compare_keeping(baseline, candidate, options, sink, &kept);
}
