// Reads one table of all sources at the pace of whoever pulls the rows.
#include "trace/partition.h"
#include "trace/scan.h"

struct pulling {
    pfl_trace *trace;
    struct pfl_job job;
    enum pfl_table table;
    struct pfl_request request;

    uint32_t number; /**< Of the source. */
    struct pfl_opened *opened;
    struct pfl_meter meter;
    struct pfl_partition partition;
    uint32_t next_partition;
    struct pfl_batch batch;
};

static void leave_source(struct pulling *pulling)
{
    if (!pulling->opened)
        return;
    pfl_partition_end(&pulling->partition);
    pfl_losses_free(&pulling->partition.scan.losses);
    pfl_source_release(pulling->trace, pulling->number++);
    pulling->opened = NULL;
}

static void stop(void *context)
{
    struct pulling *pulling = context;
    if (pulling->opened)
        pfl_losses_warn(&pulling->partition.scan.losses, &pulling->job, pulling->opened->source.input.path);
    leave_source(pulling);
}

static pfl_error *enter_source(struct pulling *pulling)
{
    struct pfl_opened *opened;
    TRY(pfl_source_acquire(pulling->trace, &pulling->job, pulling->number, &opened));
    pulling->opened = opened;
    pulling->meter = pfl_source_meter(opened, &pulling->job);
    pulling->partition = pfl_partition_for(opened, &pulling->job, &pulling->request, &pulling->meter);
    pulling->partition.scan.tables[pulling->table] = &pulling->batch;
    pulling->next_partition = 0;
    pulling->batch.source = pulling->number;
    pulling->batch.names = &opened->source.names;
    TRY(pfl_losses_add(&pulling->partition.scan.losses, &opened->source.losses));

    const struct pfl_batch *held = &opened->source.held.of[pulling->table];
    for (uint32_t row = 0; row < held->rows; row++)
        if (pulling->table != TABLE_tracks || pfl_filter_keeps_track(&opened->filter, row))
            TRY(pfl_batch_copy_row(&pulling->batch, held, row));
    return pfl_meter_advance(&pulling->meter, 0);
}

// Stops with a batch of rows, or with none after the last source. A source stays open while its rows are out.
static pfl_error *gather(struct pulling *pulling)
{
    while (pulling->batch.rows < PFL_BATCH_ROWS) {
        if (!pulling->opened && pulling->number == pulling->trace->entries.count)
            break;
        if (!pulling->opened)
            TRY(enter_source(pulling));
        else if (!pulling->partition.done)
            TRY(pfl_partition_step(&pulling->partition));
        else if (pulling->next_partition < pfl_partitions_to_read(pulling->opened, &pulling->request))
            TRY(pfl_partition_begin(&pulling->partition, pulling->next_partition++));
        else if (pulling->batch.rows)
            break;
        else
            stop(pulling);
    }
    return NULL;
}

static pfl_error *next(void *context, const struct pfl_batch **out)
{
    struct pulling *pulling = context;
    pfl_batch_clear(&pulling->batch);
    TRY(gather(pulling));
    *out = pulling->batch.rows ? &pulling->batch : NULL;
    return NULL;
}

static void close_pulling(void *context)
{
    struct pulling *pulling = context;
    leave_source(pulling);
    pfl_batch_free(&pulling->batch);
    pfl_trace_release(pulling->trace);
    free(pulling);
}

pfl_error *pfl_produce_table(pfl_trace *trace, const struct pfl_selection *selection, struct pfl_producer *out)
{
    struct pulling *pulling;
    TRY(ALLOCATE(pulling, 1));
    pulling->trace = trace;
    pulling->job = pfl_job_begin(&trace->caller);
    pulling->table = selection->schema->table;
    pulling->batch = pfl_batch_of(pulling->table, 0, NULL);
    pulling->request.ordered = true;
    for (unsigned i = 0; i < selection->count; i++)
        pulling->request.columns[pulling->table] |= PFL_COLUMN_BIT(selection->columns[i]);
    pfl_trace_retain(trace);
    *out = (struct pfl_producer){pulling, next, close_pulling, stop, &pulling->job};
    return NULL;
}
