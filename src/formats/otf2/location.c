#include "formats/otf2/location.h"

#include <inttypes.h>

#include "formats/otf2/event_rows.h"
#include "table/schemas/otf2.h"

enum { STEP = 128 << 10 };

static const struct pfl_loss_kind time_reversed = {
    "time_reversed", "a timestamp is earlier than the one before it", "timestamps are earlier than the one before them",
    "slices wait for the clock to catch up, so some are too short; check the tracer's timer", false};

static void choose_skips(struct otf2_location *location)
{
    for (unsigned id = OTF2_ATTRIBUTE_LIST; id < COUNT_OF(location->skip_below); id++) {
        const struct otf2_kind *kind = &otf2_events[id];
        location->needed[id] = otf2_needs_event(location, (uint8_t)id);
        if (!location->needed[id])
            location->skip_below[id] = !kind->bare ? OTF2_ALL_ONES : kind->fields[0].type == OTF2_U64 ? 9 : 5;
    }
}

static pfl_error *resume_calls(struct otf2_location *location)
{
    const struct otf2_range *range = location->range;
    struct pfl_slice_builder *slices = &location->calls.slices;
    otf2_file_go_to(&location->file, range->start);
    TRY(otf2_location_first_time(location));
    for (size_t i = 0; !location->done && location->with_calls && i < range->open.count; i++) {
        uint64_t id = otf2_global_id(&location->local, OTF2_REGION, range->open.at[i]);
        const struct otf2_definition *region = otf2_find(location->archive, OTF2_REGION, id);
        pfl_name name = region ? region->name : 0;
        if (!region)
            TRY(otf2_stand_in_name(location->archive, OTF2_REGION, id, &name));
        struct pfl_callee callee;
        TRY(pfl_slices_callee(slices, name, region ? region->derived : 0, &callee));
        TRY(pfl_slices_enter(slices, callee, location->now, true));
    }
    return NULL;
}

pfl_error *otf2_location_begin(struct pfl_scan *scan, uint32_t track, const struct otf2_range *range,
                               struct otf2_location *out)
{
    const struct otf2_archive *archive = scan->source->state;
    *out = (struct otf2_location){
        .scan = scan, .archive = archive, .track = track, .range = range, .time = PFL_NULL_I64, .now = PFL_NULL_I64};
    bool keeps_slices = scan->tables[TABLE_slices] && pfl_filter_keeps_slices(scan, 0);
    out->with_exchanges = scan->tables[TABLE_transfers] || scan->tables[TABLE_collectives] || scan->request->transfers;
    out->pause = scan->request->work ? INT64_MIN : INT64_MAX;
    out->exchanges.collective_start = out->exchanges.last_end = PFL_NULL_I64;
    out->with_calls = keeps_slices || scan->tables[TABLE_call_paths] || scan->tables[TABLE_readings] ||
                      out->with_exchanges || scan->audit;
    TRY(otf2_calls_init(&out->calls, scan, track));
    out->calls.slices.with_sums = !out->with_exchanges && pfl_slices_may_sum(&out->calls.slices);
    choose_skips(out);

    otf2_location_path(archive, track, "evt", &out->file.path);
    pfl_error *error = otf2_file_open(&out->file, scan->source->settings->store, archive->event_chunk_size, true);
    const struct otf2_definition *definition = &archive->definitions.at[archive->locations.at[track]];
    if (error && error->code == PFL_NOT_FOUND && definition->field[OTF2_FIELD(LOCATION, events)] == 0) {
        pfl_error_free(error); // A location that never had a writer has no files.
        out->done = true;
        return NULL;
    }
    TRY(error);
    SCOPED(pfl_losses_free) struct pfl_losses told = {0}; // By the first range.
    TRY(pfl_salvage(&scan->losses, scan->source->settings->options.salvage,
                    otf2_local_read(archive, track, range->start ? &told : &scan->losses, &out->local)));
    out->interval = otf2_local_interval(&out->local, 0);
    return range->start ? resume_calls(out) : NULL;
}

void otf2_location_end(struct otf2_location *location)
{
    otf2_file_close(&location->file);
    otf2_local_free(&location->local);
    otf2_calls_free(&location->calls);
    pfl_work_log_free(&location->work);
    otf2_exchanges_free(&location->exchanges);
    otf2_accesses_free(&location->accesses);
    pfl_map_free(&location->reading_index);
    free(location->known_regions);
    free(location->readings.at);
    free(location->record.list.at);
    free(location->attributes.list.at);
    pfl_map_free(&location->sides);
    pfl_buffer_free(&location->fields_text);
    pfl_buffer_free(&location->attributes_text);
    pfl_buffer_free(&location->bytes);
}

static pfl_error *take_timestamp(struct otf2_location *location, struct otf2_raw *record)
{
    uint64_t raw = take64(&record->body);
    if (raw > location->interval.end || raw < location->raw)
        location->interval = otf2_local_interval(&location->local, raw);
    location->raw = raw;
    location->tick = otf2_correct(&location->interval, raw);
    int64_t time, before = location->time;
    if (!otf2_time_of(&location->archive->clock, location->tick, &time))
        return pfl_corrupt(location->file.input.path, record->offset,
                           "the timestamp %" PRIu64 " is more than a century from the start of the trace", raw);
    location->time = time;
    location->now = MAX(location->now, time);
    if (time >= before)
        return NULL;
    return pfl_lose(&location->scan->losses, &time_reversed, 1, "%s, byte %" PRIu64, location->file.input.path,
                    record->offset);
}

static pfl_error *close_all(struct otf2_location *location, int64_t now, bool unexpected)
{
    TRY(otf2_close_exchanges(location, now));
    TRY(otf2_close_accesses(location));
    TRY(otf2_calls_close(&location->calls, now, unexpected));
    return otf2_cut_work(location);
}

// Nothing was entered or left since the timestamp before, so the stack is as it was at an end of the window.
static pfl_error *pause_for_work_log(struct otf2_location *location)
{
    struct pfl_period window = location->scan->request->work->window;
    if (!location->work.sink)
        pfl_work_log_begin(&location->work, &location->calls.slices, location->now);
    if (location->work.cut < window.from && window.from <= location->now)
        TRY(pfl_work_log_cut(&location->work, window.from));
    if (location->work.cut < window.to && window.to <= location->now)
        TRY(pfl_work_log_cut(&location->work, window.to));
    location->pause = location->now < window.from ? window.from : location->now < window.to ? window.to : INT64_MAX;
    return NULL;
}

static pfl_error *careful_path(struct otf2_location *location)
{
    struct otf2_raw raw;
    TRY(otf2_file_next(&location->file, &raw));
    if (raw.id == OTF2_END_OF_FILE) {
        location->done = true;
        return close_all(location, location->now, true);
    }
    if (raw.id != OTF2_TIMESTAMP) {
        if (location->time == PFL_NULL_I64)
            return pfl_corrupt(location->file.input.path, raw.offset, "an event comes before any timestamp");
        return otf2_take_event(location, &raw);
    }
    TRY(take_timestamp(location, &raw));
    int64_t to = location->scan->filter->to;
    if (location->now >= location->pause)
        TRY(pause_for_work_log(location));
    location->done = location->now >= to || raw.offset >= location->range->end;
    return location->done ? close_all(location, MIN(location->now, to), false) : NULL;
}

// The calls that were open when the damage began end there. Their exits, in later chunks, have no entry.
static pfl_error *skip_damage(struct otf2_location *location, pfl_error *error)
{
    if (error->code != PFL_CORRUPT && error->code != PFL_TRUNCATED)
        return error;
    TRY(pfl_salvage(&location->scan->losses, location->scan->source->settings->options.salvage, error));
    otf2_file_skip_chunk(&location->file);
    location->has_attributes = false;
    return close_all(location, location->now, false);
}

static pfl_error *fast_path_between_matches(struct otf2_location *location)
{
    struct pfl_slice_builder *slices = &location->calls.slices;
    if (!pfl_slices_depth(slices))
        return NULL;
    TRY(pfl_pieces_before_loop(slices));
    otf2_fast_path(location);
    return pfl_pieces_after_loop(slices);
}

static pfl_error *read_step(struct otf2_location *location)
{
    struct otf2_file *file = &location->file;
    bool fast = !location->scan->tables[TABLE_events];
    bool with_short_path = fast && (location->with_exchanges || location->scan->audit);
    bool only_rows = otf2_wants_only_event_rows(location);
    const struct pfl_batch *slices = location->calls.slices.rows;
    size_t full =
        slices->drain || slices->rows >= PFL_BATCH_ROWS ? SIZE_MAX : PFL_BATCH_ROWS; // A stream hands that on.
    if (location->work.sink)
        location->work.seen = location->calls.slices.rows->rows;
    for (uint64_t stop = otf2_file_offset(file) + STEP; !location->done && otf2_file_offset(file) < stop;) {
        if (fast && location->with_calls && location->scan->filter->names)
            TRY(fast_path_between_matches(location));
        else if (fast)
            otf2_fast_path(location);
        else if (only_rows)
            otf2_fast_event_rows(location);
        if (slices->rows == full)
            break;
        bool taken = false;
        if (with_short_path)
            TRY(otf2_short_path(location, &taken));
        pfl_error *error = taken ? NULL : careful_path(location);
        if (error)
            TRY(skip_damage(location, error));
    }
    return location->work.sink ? pfl_work_log_flush(&location->work) : NULL;
}

pfl_error *otf2_location_next(struct otf2_location *location, struct pfl_progress *progress)
{
    const struct otf2_file *file = &location->file;
    pfl_error *error = read_step(location);
    if (error || location->done) { // --salvage may keep what came before an error.
        error = pfl_first_error(error, pfl_work_log_give_sums(&location->work));
        TRY(pfl_first_error(error, pfl_slices_give_sums(&location->calls.slices)));
    }
    progress->done = location->done;
    uint64_t start = location->range->start, end = MIN(location->range->end, file->input.size);
    progress->fraction =
        location->done ? 1 : (double)(MIN(otf2_file_offset(file), end) - start) / (double)(end - start);
    return NULL;
}

pfl_error *otf2_location_first_time(struct otf2_location *location)
{
    while (!location->done && location->time == PFL_NULL_I64)
        TRY(careful_path(location));
    return NULL;
}
