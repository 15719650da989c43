#include "engine/partition.h"

#include "engine/stack_filter.h"

enum { PARTITION_WORK = 1000 };

/** Takes the reader's rows of one table, and hands those that are kept on to the driver's batch. */
struct stage {
    const struct pfl_opened *opened;
    struct pfl_batch rows, *target;
};

struct pfl_staging {
    const struct pfl_request *asked;
    struct pfl_request request;
    struct stage stages[2];
    size_t count;
};

static pfl_error *pass_on(void *context, const struct pfl_batch *rows)
{
    const struct stage *stage = context;
    return pfl_filter_stack_rows(stage->opened, rows, stage->target);
}

// The verdicts go by the numbers of stacks, so the reader must give those, and the same as without a filter.
static pfl_error *begin_staging(struct pfl_partition *partition)
{
    struct pfl_scan *scan = &partition->scan;
    TRY(ALLOCATE(partition->staging, 1));
    struct pfl_staging *staging = partition->staging;
    *staging = (struct pfl_staging){scan->request, *scan->request};
    staging->request.hides_stack_numbers = false;
    scan->request = &staging->request;
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        if (!scan->tables[table] || !pfl_filters_rows_of(partition->opened, scan->filter, table))
            continue;
        struct stage *stage = &staging->stages[staging->count++];
        *stage = (struct stage){partition->opened, pfl_batch_of(table, scan->source->number, &scan->source->names),
                                scan->tables[table]};
        stage->rows.drain = pass_on;
        stage->rows.consumer = stage;
        scan->tables[table] = &stage->rows;
        staging->request.columns[table] = PFL_ALL_COLUMNS;
    }
    return NULL;
}

static void end_staging(struct pfl_partition *partition)
{
    struct pfl_staging *staging = TAKE(partition->staging);
    for (struct stage *stage = staging->stages; stage < staging->stages + staging->count; stage++) {
        partition->scan.tables[stage->rows.schema->table] = stage->target;
        pfl_batch_free(&stage->rows);
    }
    partition->scan.request = staging->asked;
    free(staging);
}

struct pfl_partition pfl_partition_for(struct pfl_opened *opened, const struct pfl_job *job,
                                       const struct pfl_request *request, struct pfl_meter *meter)
{
    struct pfl_scan scan = {.source = opened->source,
                            .job = job,
                            .request = request,
                            .filter = request->filter ? request->filter : &opened->filter,
                            .audit = request->columns[TABLE_diagnostics] != 0};
    return (struct pfl_partition){.opened = opened, .scan = scan, .meter = meter, .done = true};
}

struct pfl_meter pfl_source_meter(const struct pfl_opened *opened, const struct pfl_job *job)
{
    const struct pfl_source *source = opened->source;
    return (struct pfl_meter){job, "reading", source->input.path, (uint64_t)source->partitions * PARTITION_WORK, 0};
}

uint32_t pfl_partitions_to_read(const struct pfl_opened *opened, const struct pfl_request *request)
{
    if (!opened->reader)
        return 0;
    if (request->columns[TABLE_diagnostics] || request->transfers)
        return opened->source->partitions;
    for (pfl_table_list table = opened->reader->scanned; *table; table++)
        if (request->columns[**table])
            return opened->source->partitions;
    return 0;
}

void pfl_partition_end(struct pfl_partition *partition)
{
    if (partition->cursor)
        partition->opened->reader->end(TAKE(partition->cursor));
    if (partition->staging)
        end_staging(partition);
    partition->done = true;
}

static pfl_error *conclude(struct pfl_partition *partition, struct pfl_progress progress, pfl_error *error)
{
    for (size_t i = 0; partition->staging && i < partition->staging->count; i++)
        error = pfl_first_error(error, pfl_batch_flush(&partition->staging->stages[i].rows));
    if (error || progress.done)
        pfl_partition_end(partition);
    TRY(pfl_salvage(&partition->scan.losses, partition->scan.source->settings->options.salvage, error));
    uint64_t before = partition->reported;
    partition->reported = partition->done ? PARTITION_WORK : (uint64_t)(progress.fraction * PARTITION_WORK);
    return pfl_meter_advance(partition->meter, partition->reported - before);
}

pfl_error *pfl_partition_begin(struct pfl_partition *partition, uint32_t index)
{
    if (partition->scan.filter->names)
        TRY(begin_staging(partition));
    partition->done = false;
    partition->reported = 0;
    pfl_error *error = partition->opened->reader->begin(&partition->scan, index, &partition->cursor);
    return conclude(partition, (struct pfl_progress){0, !partition->cursor}, error);
}

pfl_error *pfl_partition_step(struct pfl_partition *partition)
{
    struct pfl_progress progress = {0};
    pfl_error *error = partition->opened->reader->next(partition->cursor, &progress);
    return conclude(partition, progress, error);
}
