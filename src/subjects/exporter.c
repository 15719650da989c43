#include "subjects/exporter.h"

#include <strings.h>

#include "subjects/subject.h"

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
    for (size_t i = 0; pfl_exporters[i]; i++) {
        *out = pfl_exporters[i];
        if (strcasecmp(format, pfl_exporters[i]->name) == 0)
            return NULL;
        pfl_putf(&hint, "%s%s", i ? ", " : "the export formats are ", pfl_exporters[i]->name);
    }
    return pfl_usage(pfl_buffer_cstr(&hint), "there is no export format '%s'", format);
}

pfl_error *pfl_export_does_not_apply(const struct pfl_exporter *exporter, pfl_table_bits fills)
{
    SCOPED_BUFFER(hint);
    for (size_t i = 0; pfl_exporters[i]; i++)
        if (pfl_tables_have_any(fills, pfl_exporters[i]->needs))
            pfl_putf(&hint, "%s%s", hint.size ? ", " : "these do: ", pfl_exporters[i]->name);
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
    pfl_table_bits fills = {0};
    for (uint32_t number = 0; number < trace->entries.count; number++) {
        struct pfl_opened *opened;
        TRY(pfl_source_acquire(trace, &job, number, &opened));
        exporting.opened = opened;
        exporting.source = opened->source;
        pfl_tables_join(&fills, opened->source->fills);
        SCOPED(pfl_losses_free) struct pfl_losses losses = {0};
        pfl_error *error = pfl_tables_have_any(opened->source->fills, exporter->needs)
                               ? pfl_export_source(exporter, exporting, &losses)
                               : NULL;
        if (!error)
            pfl_losses_warn(opened->reader ? &losses : &opened->losses, &job, opened->source->input.path);
        pfl_source_release(trace, number);
        TRY(error);
    }
    return pfl_tables_have_any(fills, exporter->needs) ? NULL : pfl_export_does_not_apply(exporter, fills);
}
