// Copies the table `events`, a location to a partition. It drives the partitions itself, since a cut must see the
// events before its window, and the first one after it.
#include "subjects/mpi/export/otf2_events.h"
#include "engine/partition.h"

struct worker {
    struct otf2_copy *copy;
    struct pfl_partition partition;
    struct pfl_batch batch;
    uint32_t track;
    struct otf2_cut cut; /**< Its writer serves a plain copy too. */
};

static pfl_error *check_events(struct otf2_copy *copy, pfl_otf2_status status)
{
    if (status == PFL_OTF2_TOO_LARGE)
        copy->met_large_event = true;
    return otf2_copy_error(copy, status);
}

static pfl_error *copy_rows(struct worker *worker, const struct pfl_batch *batch)
{
    const struct events_arrays events = events_of(batch);
    const char *heap = batch->heap.at;
    pfl_otf2_writer *writer = worker->cut.writer;
    struct pfl_otf2_cursor at = writer->at;
    for (size_t i = 0, rows = batch->rows, readable = batch->heap.size; i < rows; i++) {
        struct pfl_span record = events.record[i];
        if (likely(record.offset + (size_t)OTF2_SHORT_EVENT <= readable &&
                   otf2_append_short_event(&at, events.tick[i], heap + record.offset, record.size)))
            continue;
        writer->at = at;
        TRY(check_events(worker->copy, otf2_append_event(writer, events.tick[i], heap + record.offset, record.size)));
        at = writer->at;
    }
    writer->at = at;
    return NULL;
}

static pfl_error *take_rows(void *context, const struct pfl_batch *batch)
{
    struct worker *worker = context;
    if (!worker->cut.writer) {
        worker->track = events_of(batch).track[0];
        uint64_t location = tracks_get(worker->copy->exporting->source->held.of[TABLE_tracks], worker->track).location;
        TRY(otf2_copy_error(worker->copy, pfl_otf2_open_events(worker->copy->archive, location, &worker->cut.writer)));
    }
    if (!worker->copy->is_cut)
        return copy_rows(worker, batch);
    for (size_t i = 0; i < batch->rows && !worker->cut.past; i++)
        TRY(otf2_cut_take(&worker->cut, events_get(batch, i)));
    return check_events(worker->copy, worker->cut.status);
}

static pfl_error *read_location(struct worker *worker, uint32_t index)
{
    TRY(pfl_partition_begin(&worker->partition, index));
    while (!worker->partition.done && !worker->cut.past)
        TRY(pfl_partition_step(&worker->partition));
    TRY(pfl_batch_flush(&worker->batch));
    if (!worker->cut.writer)
        return NULL;
    otf2_cut_finish(&worker->cut);
    TRY(check_events(worker->copy, worker->cut.status));
    worker->copy->event_counts[worker->track] = pfl_otf2_count(worker->cut.writer);
    return otf2_copy_error(worker->copy, pfl_otf2_close_writer(worker->cut.writer));
}

struct copying {
    struct worker *workers;
    struct pfl_losses *losses;
};

static pfl_error *copy_location(void *context, size_t index, unsigned slot)
{
    struct worker *worker = &((struct copying *)context)->workers[slot];
    pfl_name unknown = pfl_dict_find(&worker->copy->exporting->source->names, pfl_cstr("UNKNOWN"));
    worker->cut = (struct otf2_cut){.window = worker->copy->window, .unknown = unknown};
    pfl_error *error = read_location(worker, (uint32_t)index);
    pfl_partition_end(&worker->partition);
    otf2_cut_free(&worker->cut);
    return error;
}

static pfl_error *commit_location(void *context, size_t index, unsigned slot)
{
    struct copying *copying = context;
    struct pfl_losses *losses = &copying->workers[slot].partition.scan.losses;
    TRY(pfl_losses_add(copying->losses, losses));
    pfl_losses_free(losses);
    return NULL;
}

pfl_error *otf2_copy_events(struct otf2_copy *copy, struct pfl_losses *losses)
{
    struct pfl_opened *opened = copy->exporting->opened;
    const struct pfl_job *job = copy->exporting->job;
    const struct pfl_filter all_times = {.from = INT64_MIN, .to = INT64_MAX, .tracks = opened->filter.tracks};
    struct pfl_request request = {0};
    request.columns[TABLE_events] = PFL_BIT(events_track) | PFL_BIT(events_time) | PFL_BIT(events_tick) |
                                    PFL_BIT(events_type) | PFL_BIT(events_record);
    struct pfl_meter meter = pfl_source_meter(opened, job);
    unsigned worker_count = pfl_worker_count(opened, job);
    struct copying copying = {.losses = losses};
    TRY(ALLOCATE(copying.workers, worker_count));
    for (struct worker *worker = copying.workers; worker < copying.workers + worker_count; worker++) {
        *worker = (struct worker){copy, pfl_partition_for(opened, job, &request, &meter),
                                  pfl_batch_of(TABLE_events, opened->source->number, &opened->source->names)};
        worker->batch.drain = take_rows;
        worker->batch.consumer = worker;
        worker->partition.scan.tables[TABLE_events] = &worker->batch;
        worker->partition.scan.filter = &all_times;
    }
    pfl_error *error =
        pfl_pool_run(job->caller->pool, &(struct pfl_pipeline){&copying, opened->source->partitions, worker_count, NULL,
                                                               copy_location, commit_location});
    for (struct worker *worker = copying.workers; worker < copying.workers + worker_count; worker++) {
        pfl_losses_free(&worker->partition.scan.losses);
        pfl_batch_free(&worker->batch);
    }
    free(copying.workers);
    return error;
}
