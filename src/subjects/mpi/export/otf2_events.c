// Copies the table `events`, a location to a partition. It drives the partitions itself, since a cut must see the
// events before its window, and the first one after it.
#include "engine/partition.h"
#include "subjects/mpi/export/otf2_copy.h"

struct lane {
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

static pfl_error *copy_rows(struct lane *lane, const struct pfl_batch *batch)
{
    const struct events_arrays events = events_of(batch);
    const char *heap = batch->heap.at;
    pfl_otf2_status status = PFL_OTF2_OK;
    for (size_t i = 0, rows = batch->rows; i < rows && !status; i++)
        status = otf2_append_event(lane->cut.writer, events.tick[i], heap + events.record[i].offset,
                                   events.record[i].size, batch->heap.size - events.record[i].offset);
    return check_events(lane->copy, status);
}

static pfl_error *take_rows(void *context, const struct pfl_batch *batch)
{
    struct lane *lane = context;
    if (!lane->cut.writer) {
        lane->track = events_of(batch).track[0];
        uint64_t location = tracks_get(&lane->copy->exporting->source->held.of[TABLE_tracks], lane->track).location;
        TRY(otf2_copy_error(lane->copy, pfl_otf2_open_events(lane->copy->archive, location, &lane->cut.writer)));
    }
    if (!lane->copy->is_cut)
        return copy_rows(lane, batch);
    for (size_t i = 0; i < batch->rows && !lane->cut.past; i++)
        TRY(otf2_cut_take(&lane->cut, events_get(batch, i)));
    return check_events(lane->copy, lane->cut.status);
}

static pfl_error *read_location(struct lane *lane, uint32_t index)
{
    TRY(pfl_partition_begin(&lane->partition, index));
    while (!lane->partition.done && !lane->cut.past)
        TRY(pfl_partition_step(&lane->partition));
    TRY(pfl_batch_flush(&lane->batch));
    if (!lane->cut.writer)
        return NULL;
    otf2_cut_finish(&lane->cut);
    TRY(check_events(lane->copy, lane->cut.status));
    lane->copy->event_counts[lane->track] = pfl_otf2_count(lane->cut.writer);
    return otf2_copy_error(lane->copy, pfl_otf2_close_writer(lane->cut.writer));
}

struct copying {
    struct lane *lanes;
    struct pfl_losses *losses;
};

static pfl_error *copy_location(void *context, size_t index, unsigned slot)
{
    struct lane *lane = &((struct copying *)context)->lanes[slot];
    pfl_name unknown = pfl_dict_find(&lane->copy->exporting->source->names, pfl_cstr("UNKNOWN"));
    lane->cut = (struct otf2_cut){.window = lane->copy->window, .unknown = unknown};
    pfl_error *error = read_location(lane, (uint32_t)index);
    pfl_partition_end(&lane->partition);
    otf2_cut_free(&lane->cut);
    return error;
}

static pfl_error *commit_location(void *context, size_t index, unsigned slot)
{
    struct copying *copying = context;
    struct pfl_losses *losses = &copying->lanes[slot].partition.scan.losses;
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
    unsigned lane_count = pfl_lane_count(opened, job);
    struct copying copying = {.losses = losses};
    TRY(ALLOCATE(copying.lanes, lane_count));
    for (struct lane *lane = copying.lanes; lane < copying.lanes + lane_count; lane++) {
        *lane = (struct lane){copy, pfl_partition_for(opened, job, &request, &meter),
                              pfl_batch_of(TABLE_events, opened->source.number, &opened->source.names)};
        lane->batch.drain = take_rows;
        lane->batch.consumer = lane;
        lane->partition.scan.tables[TABLE_events] = &lane->batch;
        lane->partition.scan.filter = &all_times;
    }
    pfl_error *error =
        pfl_pool_run(job->caller->pool, &(struct pfl_pipeline){&copying, opened->source.partitions, lane_count, NULL,
                                                               copy_location, commit_location});
    for (struct lane *lane = copying.lanes; lane < copying.lanes + lane_count; lane++) {
        pfl_losses_free(&lane->partition.scan.losses);
        pfl_batch_free(&lane->batch);
    }
    free(copying.lanes);
    return error;
}
