// Reads the partitions of one source in parallel, into recycled batches.
#include "engine/scan.h"

#include "engine/partition.h"
#include "engine/stack_filter.h"

/** Each worker keeps a file or two open, and common limits allow 256 or more. */
enum { MOST_WORKERS = 64 };

struct worker {
    struct pfl_partition partition;
    struct pfl_table_set batches;
    const struct pfl_consumer *consumer;
    unsigned number;
};

struct scanning {
    struct worker *workers;
    struct pfl_losses *losses;
};

unsigned pfl_worker_count(const struct pfl_opened *opened, const struct pfl_job *job)
{
    return pfl_pool_slots(job->caller->pool, MIN(opened->source->partitions, MOST_WORKERS));
}

static pfl_error *drain(void *context, const struct pfl_batch *batch)
{
    const struct worker *worker = context;
    return worker->consumer->take(worker->consumer->context, worker->number, batch);
}

static pfl_error *prepare_batches(struct worker *worker)
{
    struct pfl_scan *scan = &worker->partition.scan;
    pfl_table_bits scanned = pfl_tables_of(worker->partition.opened->reader->scanned);
    TRY(pfl_table_set_init(&worker->batches, scan->source->number, &scan->source->names));
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        struct pfl_batch *batch = worker->batches.of[table];
        batch->drain = drain;
        batch->consumer = worker;
        if (scan->request->columns[table] && pfl_tables_have(scanned, table))
            scan->tables[table] = batch;
    }
    return NULL;
}

static pfl_error *read_partition(void *context, size_t index, unsigned slot)
{
    struct worker *worker = &((struct scanning *)context)->workers[slot];
    TRY(pfl_partition_begin(&worker->partition, (uint32_t)index));
    while (!worker->partition.done)
        TRY(pfl_partition_step(&worker->partition));
    for (pfl_table table = 0; table < pfl_table_count; table++)
        TRY(pfl_batch_flush(worker->batches.of[table]));
    return NULL;
}

static pfl_error *commit_partition(void *context, size_t index, unsigned slot)
{
    struct scanning *scanning = context;
    struct worker *worker = &scanning->workers[slot];
    TRY(pfl_losses_add(scanning->losses, &worker->partition.scan.losses));
    pfl_losses_free(&worker->partition.scan.losses);
    return worker->consumer->commit ? worker->consumer->commit(worker->consumer->context, slot) : NULL;
}

static pfl_error *give_held(const struct pfl_opened *opened, const struct pfl_request *request,
                            const struct pfl_batch *held, const struct pfl_consumer *consumer)
{
    pfl_table table = held->schema->table;
    if (!pfl_filters_rows_of(opened, request->filter ? request->filter : &opened->filter, table))
        return consumer->take(consumer->context, 0, held);
    SCOPED(pfl_batch_free) struct pfl_batch kept = pfl_batch_of(table, held->source, held->names);
    TRY(pfl_filter_stack_rows(opened, held, &kept));
    return kept.rows ? consumer->take(consumer->context, 0, &kept) : NULL;
}

pfl_error *pfl_scan_source(struct pfl_opened *opened, const struct pfl_job *job, const struct pfl_request *request,
                           const struct pfl_consumer *consumer, struct pfl_losses *losses)
{
    struct pfl_source *source = opened->source;
    TRY(pfl_losses_add(losses, &opened->losses));
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (request->columns[table] && source->held.of[table]->rows)
            TRY(give_held(opened, request, source->held.of[table], consumer));
    uint32_t partitions = pfl_partitions_to_read(opened, request);
    if (!partitions)
        return NULL;

    unsigned worker_count = pfl_worker_count(opened, job);
    struct pfl_meter meter = pfl_source_meter(opened, job);
    if (request->splits_tracks && opened->reader->prepare) {
        struct pfl_partition none = pfl_partition_for(opened, job, request, &meter);
        TRY(opened->reader->prepare(&none.scan));
    }
    struct scanning scanning = {.losses = losses};
    TRY(ALLOCATE(scanning.workers, worker_count));
    pfl_error *error = NULL;
    for (unsigned i = 0; i < worker_count && !error; i++) {
        scanning.workers[i] = (struct worker){
            .partition = pfl_partition_for(opened, job, request, &meter), .consumer = consumer, .number = i};
        scanning.workers[i].partition.scan.worker = i;
        error = prepare_batches(&scanning.workers[i]);
    }
    if (!error)
        error = pfl_pool_run(job->caller->pool, &(struct pfl_pipeline){&scanning, partitions, worker_count, NULL,
                                                                       read_partition, commit_partition});
    for (unsigned i = 0; i < worker_count; i++) {
        pfl_partition_end(&scanning.workers[i].partition);
        pfl_losses_free(&scanning.workers[i].partition.scan.losses);
        pfl_table_set_free(&scanning.workers[i].batches);
    }
    free(scanning.workers);
    return error;
}

pfl_error *pfl_scan_again(struct pfl_opened *opened, const struct pfl_job *job, const struct pfl_request *request,
                          const struct pfl_consumer *consumer)
{
    SCOPED(pfl_losses_free) struct pfl_losses losses = {0};
    return pfl_scan_source(opened, job, request, consumer, &losses);
}
