#include "export/export.h"

#include "export/merge.h"
#include "export/newest_jobs.h"

const struct pfl_subject pfl_viewer_exports = {
    .name = "viewers",
    .exporters = PFL_EXPORTERS(&pfl_firefox_exporter, &pfl_folded_exporter, &pfl_perfetto_exporter, &pfl_pprof_exporter,
                               &pfl_flamegraph_exporter, &pfl_parquet_exporter)};

struct scanning {
    struct pfl_exporting *exporting;
    pfl_error *(*take)(void *context, const struct pfl_batch *batch);
    void *context;
};

static pfl_error *take_batch(void *context, unsigned worker, const struct pfl_batch *batch)
{
    const struct scanning *scanning = context;
    struct pfl_exporting *exporting = scanning->exporting;
    if (batch->schema->table == TABLE_frames)
        TRY(pfl_functions_take(&exporting->functions, batch));
    for (size_t i = 0; batch->schema->table == TABLE_stacks && i < batch->rows; i++)
        TRY(VEC_PUSH(&exporting->stacks, stacks_get(batch, i)));
    return scanning->take(scanning->context, batch);
}

pfl_error *pfl_export_scan(struct pfl_exporting *exporting, struct pfl_request request,
                           pfl_error *(*take)(void *context, const struct pfl_batch *batch), void *context)
{
    request.columns[TABLE_samples] = request.columns[TABLE_stacks] = PFL_ALL_COLUMNS;
    request.columns[TABLE_frames] |= PFL_FUNCTION_COLUMNS;
    struct scanning scanning = {exporting, take, context};
    struct pfl_consumer consumer = {&scanning, take_batch, NULL};
    if (exporting->merge)
        return pfl_merge_scan(exporting->merge, &request, &consumer);
    return pfl_scan_source(exporting->opened, exporting->job, &request, &consumer, &exporting->losses);
}

static void release_handle(pfl_trace **trace)
{
    if (*trace)
        pfl_trace_release(*trace);
}

pfl_error *pfl_export_trace(pfl_trace *trace, const struct pfl_exporter *exporter,
                            const struct pfl_export_options *options, struct pfl_output *output)
{
    if (options->archive && exporter != &pfl_firefox_exporter)
        return pfl_usage("give the output another name", "only Firefox profiles go into a zip file, and not %s",
                         exporter->name);
    if (options->archive)
        return pfl_export_bundle(trace, exporter, options, output);
    TRY(pfl_trace_check(trace));
    SCOPED(release_handle) pfl_trace *newest = NULL;
    if (output && trace->entries.count > 1 && pfl_tables_have(pfl_tables_of(exporter->needs), TABLE_samples))
        TRY(pfl_keep_newest_jobs(trace, output->job, &newest));
    trace = newest ? newest : trace;
    if (exporter->write_all)
        return exporter->write_all(trace, options, output);
    struct pfl_exporting exporting = {.options = options, .output = output};
    if (trace->entries.count > 1 && exporter->merges)
        return pfl_export_merged(trace, exporter, exporting);
    if (trace->entries.count > 1 && !exporter->takes_several)
        return pfl_usage("name one of them; `perfloom table sources` lists them",
                         "the %s export holds one recording, and there are %zu", exporter->name, trace->entries.count);
    return pfl_export_each(trace, exporter, exporting);
}
