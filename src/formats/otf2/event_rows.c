#include "formats/otf2/event_rows.h"

#include "otf2/put.h"

enum { TIMESTAMP_SIZE = 9, LONGEST_CALL = 6 };

bool otf2_wants_only_event_rows(const struct otf2_location *location)
{
    const struct pfl_scan *scan = location->scan;
    for (unsigned table = 0; table < PFL_TABLE_COUNT; table++)
        if ((scan->tables[table] != NULL) != (table == TABLE_events))
            return false;
    return !location->with_calls && !scan->filter->picks_event_type &&
           !pfl_scan_wants(scan, TABLE_events, events_fields);
}

// Takes a timestamp that lies in the same interval, goes forward, and stays before the end of the user's window.
static ALWAYS_INLINE bool advance(struct otf2_location *location, uint64_t raw)
{
    uint64_t tick = otf2_correct(&location->interval, raw);
    int64_t time;
    if (unlikely(raw > location->interval.end || raw < location->raw ||
                 !otf2_time_of(&location->archive->clock, tick, &time) || time < location->now ||
                 time >= location->scan->filter->to))
        return false;
    location->raw = raw;
    location->tick = tick;
    location->time = location->now = time;
    return true;
}

void otf2_fast_event_rows(struct otf2_location *location)
{
    struct otf2_file *file = &location->file;
    struct pfl_batch *batch = location->scan->tables[TABLE_events];
    if (!file->in_chunk || file->big_endian || file->end - file->pos <= OTF2_SHORT_SPAN || location->has_attributes ||
        location->time == PFL_NULL_I64 || location->time < location->scan->filter->from ||
        !pfl_buffer_reserve(&batch->heap, (batch->capacity - batch->rows) * LONGEST_CALL))
        return;
    const struct otf2_archive *archive = location->archive;
    const struct events_arrays out = events_of(batch);
    const uint8_t *pos = file->pos, *const safe_end = file->end - OTF2_SHORT_SPAN;
    uint8_t *const heap = (uint8_t *)batch->heap.at, *record = heap + batch->heap.size;
    size_t row = batch->rows;
    for (const size_t row_limit = batch->capacity; row < row_limit && pos < safe_end; row++) {
        if (pos[0] == OTF2_TIMESTAMP) {
            if (!advance(location, load64(pos + 1, false)))
                break;
            pos += TIMESTAMP_SIZE;
        }
        uint8_t id = pos[0], width = pos[1];
        if ((id != OTF2_EVENT_ENTER && id != OTF2_EVENT_LEAVE) || width > sizeof(uint32_t))
            break;
        uint64_t local = load32(pos + 2, false) & ((UINT64_C(1) << 8 * width) - 1);
        uint64_t global = otf2_global_id(&location->local, OTF2_REGION, local);
        const struct otf2_definition *region = otf2_find(archive, OTF2_REGION, global);
        if (unlikely(!region || local == OTF2_UNDEFINED))
            break;
        uint8_t *end = otf2_put(record + 1, OTF2_REGION, global);
        record[0] = id;
        out.track[row] = location->track;
        out.time[row] = location->time;
        out.tick[row] = location->tick;
        out.type[row] = archive->event_types[id];
        out.name[row] = region->name;
        out.attributes[row] = (struct pfl_span){PFL_NONE, 0};
        out.record[row] = (struct pfl_span){(uint32_t)(record - heap), (uint32_t)(end - record)};
        record = end;
        pos += 2 + width;
    }
    file->seen += row - batch->rows;
    file->pos = pos;
    batch->rows = row;
    batch->heap.size = (size_t)(record - heap);
}
