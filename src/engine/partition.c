#include "engine/partition.h"

enum { PARTITION_WORK = 1000 };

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
    if (request->columns[TABLE_diagnostics])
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
    partition->done = true;
}

static pfl_error *conclude(struct pfl_partition *partition, struct pfl_progress progress, pfl_error *error)
{
    if (error || progress.done)
        pfl_partition_end(partition);
    TRY(pfl_salvage(&partition->scan.losses, partition->scan.source->settings->options.salvage, error));
    uint64_t before = partition->reported;
    partition->reported = partition->done ? PARTITION_WORK : (uint64_t)(progress.fraction * PARTITION_WORK);
    return pfl_meter_advance(partition->meter, partition->reported - before);
}

pfl_error *pfl_partition_begin(struct pfl_partition *partition, uint32_t index)
{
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
