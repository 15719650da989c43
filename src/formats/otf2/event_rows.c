#include "formats/otf2/event_rows.h"

#include "otf2/put.h"
#include "table/schemas/otf2.h"

/** Mapping can lengthen each field, and otf2_put() may write past the last. */
enum {
    TIMESTAMP_SIZE = 9,
    LONGEST_ROW = OTF2_SHORT_SPAN + OTF2_MOST_FIELDS * OTF2_LONGEST_VALUE,
    HEAP_STEP = 32 << 10
};

/** A record on its way from the file to the batch. */
struct passage {
    const uint8_t *in;
    uint8_t *out;
    pfl_name name;
};

bool otf2_wants_only_event_rows(const struct otf2_location *location)
{
    const struct pfl_scan *scan = location->scan;
    for (pfl_table table = 0; table < pfl_table_count; table++)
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

// Passes a compressed value of at most `size` bytes, unless it is wider, undefined, or a reference that names nothing.
static ALWAYS_INLINE bool pass_compressed(const struct otf2_location *location, enum otf2_type type, unsigned size,
                                          struct passage *passage)
{
    unsigned width = *passage->in;
    if (unlikely(width > size))
        return false;
    uint64_t bits = load64(passage->in + 1, false) & ((UINT64_C(1) << 4 * width << 4 * width) - 1);
    if (otf2_is_reference(type)) {
        if (unlikely(bits == OTF2_UNDEFINED))
            return false;
        bits = otf2_global_id(&location->local, type, bits);
        const struct otf2_definition *definition = otf2_find(location->archive, type, bits);
        if (unlikely(!definition))
            return false;
        passage->name = passage->name ? passage->name : definition->name;
    }
    passage->in += 1 + width;
    passage->out = otf2_put(passage->out, size == 4 ? OTF2_U32 : OTF2_U64, bits);
    return true;
}

static ALWAYS_INLINE bool pass_field(const struct otf2_location *location, const struct otf2_field *field,
                                     const uint8_t *end, struct passage *passage)
{
    switch (field->type) {
    case OTF2_U8:
        *passage->out++ = *passage->in++;
        return true;
    case OTF2_U32:
        if (*passage->in != OTF2_ALL_ONES)
            return pass_compressed(location, OTF2_U32, 4, passage);
        *passage->out++ = *passage->in++;
        return true;
    case OTF2_U64:
        return pass_compressed(location, OTF2_U64, 8, passage);
    case OTF2_READING:
        for (unsigned count = *passage->out++ = *passage->in++; count; count--) {
            *passage->out++ = *passage->in++;
            if (passage->in >= end || !pass_compressed(location, OTF2_U64, 8, passage))
                return false;
        }
        return true;
    case OTF2_COMM:
    case OTF2_METRIC:
    case OTF2_RMA_WIN:
        return pass_compressed(location, field->type, 4, passage);
    default:
        return false;
    }
}

// The events of MPI, threads and metrics. Their ids have had the same meaning in every version.
static ALWAYS_INLINE bool pass_record(const struct otf2_location *location, uint8_t id, struct passage *passage)
{
    const struct otf2_kind *kind = &otf2_events[id];
    if (!kind->name || id >= OTF2_EVENT_CALLING_CONTEXT_ENTER)
        return false;
    if (kind->bare)
        return pass_field(location, kind->fields, NULL, passage);
    unsigned length = *passage->in++;
    const uint8_t *end = passage->in + length;
    uint8_t *length_at = passage->out++;
    if (length > OTF2_SHORT_SPAN / 2) // So that no load reaches past the span.
        return false;
    for (unsigned i = 0; i < kind->field_count; i++)
        if (passage->in >= end || !pass_field(location, &kind->fields[i], end, passage))
            return false;
    *length_at = (uint8_t)(passage->out - length_at - 1);
    return passage->in == end;
}

void otf2_fast_event_rows(struct otf2_location *location)
{
    struct otf2_file *file = &location->file;
    struct pfl_batch *batch = location->scan->tables[TABLE_events];
    if (!file->in_chunk || file->big_endian || file->end - file->pos <= OTF2_SHORT_SPAN || location->has_attributes ||
        location->time == PFL_NULL_I64 || location->time < location->scan->filter->from ||
        batch->heap.size > PFL_NONE / 2 || !pfl_buffer_reserve(&batch->heap, HEAP_STEP + LONGEST_ROW))
        return;
    const struct events_arrays out = events_of(batch);
    const uint8_t *pos = file->pos, *const safe_end = file->end - OTF2_SHORT_SPAN;
    uint8_t *const heap = (uint8_t *)batch->heap.at,
                   *record = heap + batch->heap.size, *const heap_end = record + HEAP_STEP;
    size_t row = batch->rows;
    for (const size_t row_limit = batch->capacity; row < row_limit && pos < safe_end && record < heap_end; row++) {
        if (pos[0] == OTF2_TIMESTAMP) {
            if (!advance(location, load64(pos + 1, false)))
                break;
            pos += TIMESTAMP_SIZE;
        }
        uint8_t id = *record = *pos;
        struct passage passage = {pos + 1, record + 1};
        bool is_call = id == OTF2_EVENT_ENTER || id == OTF2_EVENT_LEAVE;
        if (!(likely(is_call) ? pass_compressed(location, OTF2_REGION, 4, &passage)
                              : pass_record(location, id, &passage)))
            break;
        out.time[row] = location->time;
        out.tick[row] = location->tick;
        out.type[row] = location->archive->event_types[id];
        out.name[row] = passage.name;
        out.record[row] = (struct pfl_span){(uint32_t)(record - heap), (uint32_t)(passage.out - record)};
        record = passage.out;
        pos = passage.in;
    }
    for (size_t i = batch->rows; i < row; i++) {
        out.track[i] = location->track;
        out.attributes[i] = (struct pfl_span){PFL_NONE, 0};
    }
    file->seen += row - batch->rows;
    file->pos = pos;
    batch->rows = row;
    batch->heap.size = (size_t)(record - heap);
}
