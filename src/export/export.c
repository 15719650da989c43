#include "export/export.h"

#include <strings.h>

#include "export/merge.h"
#include "export/newest_jobs.h"

static const struct pfl_exporter *const exporters[] = {
    &pfl_firefox_exporter,       &pfl_folded_exporter,         &pfl_perfetto_exporter,    &pfl_pprof_exporter,
    &pfl_flamegraph_exporter,    &pfl_darshan_parser_exporter, &pfl_darshan_dxt_exporter, &pfl_ft2csv_exporter,
    &pfl_ft_stats_exporter,      &pfl_job_stats_exporter,      &pfl_parse_exps_exporter,  &pfl_otf2_exporter,
    &pfl_perf_data_txt_exporter, &pfl_parquet_exporter};

struct scanning {
    struct pfl_exporting *exporting;
    pfl_error *(*take)(void *context, const struct pfl_batch *batch);
    void *context;
};

static pfl_error *take_batch(void *context, unsigned lane, const struct pfl_batch *batch)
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

pfl_error *pfl_export_source(const struct pfl_exporter *exporter, struct pfl_exporting exporting,
                             struct pfl_losses *losses)
{
    pfl_error *error = pfl_functions_init(&exporting.functions, &exporting.source->names);
    error = error ? error : exporter->write(&exporting);
    *losses = exporting.losses;
    pfl_functions_free(&exporting.functions);
    free(exporting.stacks.at);
    return error;
}

pfl_error *pfl_find_exporter(const char *format, const struct pfl_exporter **out)
{
    SCOPED_BUFFER(hint);
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        *out = exporters[i];
        if (strcasecmp(format, exporters[i]->name) == 0)
            return NULL;
        pfl_putf(&hint, "%s%s", i ? ", " : "the export formats are ", exporters[i]->name);
    }
    return pfl_usage(pfl_buffer_cstr(&hint), "there is no export format '%s'", format);
}

pfl_error *pfl_export_does_not_apply(const struct pfl_exporter *exporter, pfl_table_bits fills)
{
    SCOPED_BUFFER(hint);
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (exporters[i]->needs & fills)
            pfl_putf(&hint, "%s%s", hint.size ? ", " : "these do: ", exporters[i]->name);
    return pfl_usage(hint.size ? pfl_buffer_cstr(&hint) : "`perfloom info` shows what it holds",
                     "the export format %s does not apply to this input", exporter->name);
}

pfl_error *pfl_export_each(pfl_trace *trace, const struct pfl_exporter *exporter, struct pfl_exporting exporting)
{
    SCOPED_BUFFER(metric);
    struct pfl_job job = pfl_job_begin_step(&trace->caller, exporting.output ? exporting.output->job : NULL);
    exporting.trace = trace;
    exporting.job = &job;
    exporting.metric = &metric;
    pfl_table_bits fills = 0;
    for (uint32_t number = 0; number < trace->entries.count; number++) {
        struct pfl_opened *opened;
        TRY(pfl_source_acquire(trace, &job, number, &opened));
        exporting.opened = opened;
        exporting.source = &opened->source;
        fills |= opened->source.fills;
        SCOPED(pfl_losses_free) struct pfl_losses losses = {0};
        pfl_error *error =
            opened->source.fills & exporter->needs ? pfl_export_source(exporter, exporting, &losses) : NULL;
        if (!error)
            pfl_losses_warn(opened->reader ? &losses : &opened->source.losses, &job, opened->source.input.path);
        pfl_source_release(trace, number);
        TRY(error);
    }
    return fills & exporter->needs ? NULL : pfl_export_does_not_apply(exporter, fills);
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
    SCOPED(pfl_view_free) pfl_trace newest = {0};
    if (output && trace->entries.count > 1 && (exporter->needs & PFL_TABLE_BIT(TABLE_samples)))
        TRY(pfl_view_newest_jobs(trace, output->job, &newest));
    trace = newest.entries.count ? &newest : trace;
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
