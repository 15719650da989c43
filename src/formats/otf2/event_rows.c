#include "formats/otf2/event_rows.h"

#include "otf2/put.h"
#include "table/schemas/otf2.h"

/** Mapping can lengthen each field, and otf2_put() may write past the last. */
enum {
    TIMESTAMP_SIZE = 9,
    LONGEST_ROW = OTF2_SHORT_SPAN + OTF2_MOST_FIELDS * OTF2_LONGEST_VALUE,
    HEAP_STEP = 32 << 10
};

enum { KNOWN_REGIONS = 1024, RENEW_EVERY = 4 };

/** What an entry or an exit with a local id comes to. */
struct otf2_known_region {
    uint32_t key; /**< The id plus one, or 0. */
    pfl_name name;
    uint8_t bytes[8]; /**< The global id as a file has it, and in the last byte its size. */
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

static bool learn_region(const struct otf2_location *location, const uint8_t *id, uint64_t key,
                         struct otf2_known_region *known)
{
    struct otf2_known_region learnt = {(uint32_t)key};
    struct passage passage = {id, learnt.bytes};
    if (!pass_compressed(location, OTF2_REGION, 4, &passage))
        return false;
    learnt.name = passage.name;
    learnt.bytes[7] = (uint8_t)(passage.out - learnt.bytes);
    *known = learnt;
    return true;
}

__attribute__((noinline)) static bool pass_other(const struct otf2_location *location, uint8_t id, struct passage *out)
{
    struct passage passage = *out;
    bool passed = pass_record(location, id, &passage);
    *out = passage;
    return passed;
}

// For a timestamp beyond the linear clock. Making a new one takes as long as several timestamps do without it.
__attribute__((noinline)) static bool advance_slowly(struct otf2_location *location, uint64_t raw, unsigned *count)
{
    if (!advance(location, raw))
        return false;
    if ((*count)++ % RENEW_EVERY == 0)
        location->linear = otf2_linear_clock_from(&location->archive->clock, &location->interval, raw, location->now,
                                                  location->scan->filter->to);
    else
        location->linear.last = 0;
    return true;
}

static bool can_begin(struct otf2_location *location, struct pfl_batch *batch)
{
    const struct otf2_file *file = &location->file;
    if (!file->in_chunk || file->big_endian || file->end - file->pos <= OTF2_SHORT_SPAN || location->has_attributes ||
        location->time == PFL_NULL_I64 || location->time < location->scan->filter->from ||
        batch->heap.size > PFL_NONE / 2 || !pfl_buffer_reserve(&batch->heap, HEAP_STEP + LONGEST_ROW))
        return false;
    if (!location->known_regions)
        location->known_regions = calloc(KNOWN_REGIONS, sizeof *location->known_regions);
    return location->known_regions;
}

static void fill_constants(const struct events_arrays out, size_t row, size_t end, uint32_t track)
{
    typedef uint32_t group __attribute__((vector_size(16), aligned(4), may_alias));
    for (; row + 4 <= end; row += 4) {
        *(group *)(out.track + row) = (group){track, track, track, track};
        *(group *)(out.attributes + row) = *(group *)(out.attributes + row + 2) = (group){PFL_NONE, 0, PFL_NONE, 0};
    }
    for (; row < end; row++) {
        out.track[row] = track;
        out.attributes[row] = (struct pfl_span){PFL_NONE, 0};
    }
}

void otf2_fast_event_rows(struct otf2_location *location)
{
    struct otf2_file *file = &location->file;
    struct pfl_batch *batch = location->scan->tables[TABLE_events];
    if (!can_begin(location, batch))
        return;
    const struct events_arrays out = events_of(batch);
    const uint8_t *pos = file->pos, *const safe_end = file->end - OTF2_SHORT_SPAN;
    uint8_t *const heap = (uint8_t *)batch->heap.at;
    size_t row = batch->rows, used = batch->heap.size;
    const size_t row_limit = batch->capacity, heap_limit = used + HEAP_STEP;
    struct otf2_known_region *const regions = location->known_regions;
    const pfl_name *const types = location->archive->event_types;

    struct otf2_linear_clock *const clock = &location->linear;
    uint64_t raw = location->raw, correction = location->tick - raw;
    int64_t time = location->time;
    unsigned slow_timestamps = 0;
    if (raw < clock->raw || raw > clock->last || time != location->now || time != otf2_linear_time(clock, raw))
        clock->last = 0;
    for (; likely(row < row_limit && pos < safe_end && used < heap_limit); row++) {
        if (likely(pos[0] == OTF2_TIMESTAMP)) {
            uint64_t next_raw = load64(pos + 1, false);
            if (likely(next_raw >= raw && next_raw < clock->last)) {
                time = otf2_linear_time(clock, next_raw);
            } else {
                location->raw = raw;
                location->now = MAX(location->now, time);
                if (!advance_slowly(location, next_raw, &slow_timestamps))
                    break;
                time = location->time;
                correction = location->tick - next_raw;
            }
            raw = next_raw;
            pos += TIMESTAMP_SIZE;
        }
        size_t id = pos[0], width = pos[1], size;
        heap[used] = (uint8_t)id;
        if (likely((id == OTF2_EVENT_ENTER || id == OTF2_EVENT_LEAVE) && width <= sizeof(uint32_t))) {
            uint64_t key = otf2_key_at(pos + 2, width);
            struct otf2_known_region *known = &regions[key % KNOWN_REGIONS];
            if (unlikely(known->key != key) && !learn_region(location, pos + 1, key, known))
                break;
            memcpy(heap + used + 1, known->bytes, sizeof known->bytes);
            size = 1 + (size_t)known->bytes[7];
            out.name[row] = known->name;
            pos += 2 + width;
        } else {
            struct passage passage = {pos + 1, heap + used + 1};
            if (id == OTF2_EVENT_ENTER || id == OTF2_EVENT_LEAVE || !pass_other(location, (uint8_t)id, &passage))
                break;
            size = (size_t)(passage.out - heap) - used;
            out.name[row] = passage.name;
            pos = passage.in;
        }
        out.time[row] = time;
        out.tick[row] = raw + correction;
        out.type[row] = types[id];
        out.record[row] = (struct pfl_span){(uint32_t)used, (uint32_t)size};
        used += size;
    }
    fill_constants(out, batch->rows, row, location->track);
    location->raw = raw;
    location->tick = raw + correction;
    location->time = time;
    location->now = MAX(location->now, time);
    file->seen += row - batch->rows;
    file->pos = pos;
    batch->rows = row;
    batch->heap.size = used;
}
