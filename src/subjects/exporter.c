#include "subjects/exporter.h"

#include <strings.h>

#include "subjects/subject.h"

/** Each holds what was collected of its source. */
enum { MOST_AT_ONCE = 16 };

static pfl_error *begin_source(const struct pfl_exporter *exporter, struct pfl_exporting *exporting)
{
    TRY(pfl_functions_init(&exporting->functions, &exporting->source->names));
    return exporter->collect ? exporter->collect(exporting) : NULL;
}

static void end_source(const struct pfl_exporter *exporter, struct pfl_exporting *exporting)
{
    if (exporting->collected)
        exporter->discard(exporting->collected);
    pfl_functions_free(&exporting->functions);
    free(exporting->stacks.at);
}

pfl_error *pfl_export_source(const struct pfl_exporter *exporter, struct pfl_exporting exporting,
                             struct pfl_losses *losses)
{
    pfl_error *error = begin_source(exporter, &exporting);
    error = error ? error : exporter->write(&exporting);
    *losses = exporting.losses;
    end_source(exporter, &exporting);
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

struct series {
    const struct pfl_exporter *exporter;
    struct pfl_exporting common;
    pfl_table_bits fills;
    struct slot {
        struct pfl_exporting exporting; /**< Its `opened` is NULL while the slot is free. */
        uint32_t number;
    } slots[MOST_AT_ONCE];
};

static void free_slot(struct series *series, struct slot *slot)
{
    if (!slot->exporting.opened)
        return;
    end_source(series->exporter, &slot->exporting);
    pfl_losses_free(&slot->exporting.losses);
    pfl_source_release(series->common.trace, slot->number);
    slot->exporting.opened = NULL;
}

static pfl_error *collect_source(void *context, size_t index, unsigned slot)
{
    struct series *series = context;
    struct pfl_opened *opened;
    TRY(pfl_source_acquire(series->common.trace, series->common.job, (uint32_t)index, &opened));
    series->slots[slot] = (struct slot){series->common, (uint32_t)index};
    struct pfl_exporting *exporting = &series->slots[slot].exporting;
    exporting->opened = opened;
    exporting->source = opened->source;
    return pfl_tables_have_any(opened->source->fills, series->exporter->needs)
               ? begin_source(series->exporter, exporting)
               : NULL;
}

static pfl_error *write_source(void *context, size_t index, unsigned slot)
{
    struct series *series = context;
    struct pfl_exporting *exporting = &series->slots[slot].exporting;
    struct pfl_opened *opened = exporting->opened;
    pfl_tables_join(&series->fills, opened->source->fills);
    if (pfl_tables_have_any(opened->source->fills, series->exporter->needs))
        TRY(series->exporter->write(exporting));
    pfl_losses_warn(opened->reader ? &exporting->losses : &opened->losses, exporting->job, opened->source->input.path);
    free_slot(series, &series->slots[slot]);
    return NULL;
}

pfl_error *pfl_export_each(pfl_trace *trace, const struct pfl_exporter *exporter, struct pfl_exporting exporting)
{
    SCOPED_BUFFER(metric);
    struct pfl_job job = pfl_job_begin_step(&trace->caller, exporting.output ? exporting.output->job : NULL);
    exporting.trace = trace;
    exporting.job = &job;
    exporting.metric = &metric;
    struct series series = {exporter, exporting};
    size_t count = trace->entries.count;
    unsigned slots = exporter->collect ? pfl_pool_slots(trace->caller.pool, MIN(count, MOST_AT_ONCE)) : 1;
    pfl_error *error = pfl_pool_run(trace->caller.pool,
                                    &(struct pfl_pipeline){&series, count, slots, NULL, collect_source, write_source});
    for (unsigned i = 0; i < slots; i++)
        free_slot(&series, &series.slots[i]);
    TRY(error);
    return pfl_tables_have_any(series.fills, exporter->needs) ? NULL
                                                              : pfl_export_does_not_apply(exporter, series.fills);
}
