// Reads the partitions of one source in parallel, into recycled batches.
#include "engine/scan.h"

#include "engine/partition.h"

/** Each lane keeps a file or two open, and common limits allow 256 or more. */
enum { MOST_LANES = 64 };

struct lane {
    struct pfl_partition partition;
    struct pfl_table_set batches;
    const struct pfl_consumer *consumer;
    unsigned number;
};

struct scanning {
    struct lane *lanes;
    struct pfl_losses *losses;
};

unsigned pfl_lane_count(const struct pfl_opened *opened, const struct pfl_job *job)
{
    return pfl_pool_slots(job->caller->pool, MIN(opened->source.partitions, MOST_LANES));
}

static pfl_error *drain(void *context, const struct pfl_batch *batch)
{
    const struct lane *lane = context;
    return lane->consumer->take(lane->consumer->context, lane->number, batch);
}

static pfl_error *prepare_batches(struct lane *lane)
{
    struct pfl_scan *scan = &lane->partition.scan;
    pfl_table_bits scanned = pfl_tables_of(lane->partition.opened->reader->scanned);
    TRY(pfl_table_set_init(&lane->batches, scan->source->number, &scan->source->names));
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        struct pfl_batch *batch = &lane->batches.of[table];
        batch->drain = drain;
        batch->consumer = lane;
        if (scan->request->columns[table] && pfl_tables_have(scanned, table))
            scan->tables[table] = batch;
    }
    return NULL;
}

static pfl_error *read_partition(void *context, size_t index, unsigned slot)
{
    struct lane *lane = &((struct scanning *)context)->lanes[slot];
    TRY(pfl_partition_begin(&lane->partition, (uint32_t)index));
    while (!lane->partition.done)
        TRY(pfl_partition_step(&lane->partition));
    for (pfl_table table = 0; table < pfl_table_count; table++)
        TRY(pfl_batch_flush(&lane->batches.of[table]));
    return NULL;
}

static pfl_error *commit_partition(void *context, size_t index, unsigned slot)
{
    struct scanning *scanning = context;
    struct lane *lane = &scanning->lanes[slot];
    TRY(pfl_losses_add(scanning->losses, &lane->partition.scan.losses));
    pfl_losses_free(&lane->partition.scan.losses);
    return lane->consumer->commit ? lane->consumer->commit(lane->consumer->context, slot) : NULL;
}

pfl_error *pfl_scan_source(struct pfl_opened *opened, const struct pfl_job *job, const struct pfl_request *request,
                           const struct pfl_consumer *consumer, struct pfl_losses *losses)
{
    struct pfl_source *source = &opened->source;
    TRY(pfl_losses_add(losses, &source->losses));
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (request->columns[table] && source->held.of[table].rows)
            TRY(consumer->take(consumer->context, 0, &source->held.of[table]));
    uint32_t partitions = pfl_partitions_to_read(opened, request);
    if (!partitions)
        return NULL;

    unsigned lane_count = pfl_lane_count(opened, job);
    struct pfl_meter meter = pfl_source_meter(opened, job);
    struct scanning scanning = {.losses = losses};
    TRY(ALLOCATE(scanning.lanes, lane_count));
    pfl_error *error = NULL;
    for (unsigned i = 0; i < lane_count && !error; i++) {
        scanning.lanes[i] = (struct lane){
            .partition = pfl_partition_for(opened, job, request, &meter), .consumer = consumer, .number = i};
        error = prepare_batches(&scanning.lanes[i]);
    }
    if (!error)
        error = pfl_pool_run(job->caller->pool, &(struct pfl_pipeline){&scanning, partitions, lane_count, NULL,
                                                                       read_partition, commit_partition});
    for (unsigned i = 0; i < lane_count; i++) {
        pfl_partition_end(&scanning.lanes[i].partition);
        pfl_losses_free(&scanning.lanes[i].partition.scan.losses);
        pfl_table_set_free(&scanning.lanes[i].batches);
    }
    free(scanning.lanes);
    return error;
}

pfl_error *pfl_scan_again(struct pfl_opened *opened, const struct pfl_job *job, const struct pfl_request *request,
                          const struct pfl_consumer *consumer)
{
    SCOPED(pfl_losses_free) struct pfl_losses losses = {0};
    return pfl_scan_source(opened, job, request, consumer, &losses);
}
