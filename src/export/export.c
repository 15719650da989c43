#include "export/export.h"

#include <strings.h>

static const struct pfl_exporter *const exporters[] = {&pfl_firefox_exporter, &pfl_folded_exporter};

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
    return pfl_scan_source(exporting->opened, exporting->job, &request,
                           &(struct pfl_consumer){&scanning, take_batch, NULL}, &exporting->losses);
}

static pfl_error *export_source(const struct pfl_exporter *exporter, struct pfl_opened *opened,
                                const struct pfl_job *job, struct pfl_output *output, struct pfl_buffer *metric)
{
    struct pfl_exporting exporting = {
        .opened = opened, .source = &opened->source, .job = job, .output = output, .metric = metric};
    pfl_error *error = pfl_functions_init(&exporting.functions, &opened->source.names);
    error = error ? error : exporter->write(&exporting);
    if (!error)
        pfl_losses_warn(&exporting.losses, job, opened->source.input.path);
    pfl_losses_free(&exporting.losses);
    pfl_functions_free(&exporting.functions);
    free(exporting.stacks.at);
    return error;
}

static pfl_error *find_exporter(const char *format, const struct pfl_exporter **out)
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

pfl_error *pfl_export_trace(pfl_trace *trace, const char *format, struct pfl_output *output)
{
    const struct pfl_exporter *exporter;
    TRY(find_exporter(format, &exporter));
    TRY(pfl_trace_check(trace));
    if (trace->entries.count > 1 && !exporter->takes_several)
        return pfl_usage("name one of them; `perfloom table sources` lists them",
                         "a %s export holds one recording, and there are %zu", exporter->name, trace->entries.count);
    SCOPED_BUFFER(metric);
    struct pfl_job job = pfl_job_begin(&trace->caller);
    for (uint32_t number = 0; number < trace->entries.count; number++) {
        struct pfl_opened *opened;
        TRY(pfl_source_acquire(trace, &job, number, &opened));
        pfl_error *error = export_source(exporter, opened, &job, output, &metric);
        pfl_source_release(trace, number);
        TRY(error);
    }
    return NULL;
}
