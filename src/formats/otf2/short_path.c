// Between the fast path and the careful one: takes the events that a report meets most often after entries and exits,
// without the catalogue. Like the fast path it leaves anything odd, and the first use of an id, to the careful path.
#include "formats/otf2/location.h"

/** The longest compressed value, which may be loaded whole though it is shorter. */
enum { VALUE_SPAN = 9, TIMESTAMP_SIZE = 9, LONGEST_BODY = OTF2_SHORT_SPAN - 2 - 2 * VALUE_SPAN };

/** Stops at `end`, which lies VALUE_SPAN or more before that of the window. */
struct fields {
    const uint8_t *pos, *end;
    bool odd;
};

static ALWAYS_INLINE uint64_t take(struct fields *in, unsigned size)
{
    unsigned width = *in->pos;
    if (unlikely(width > size || in->pos + width >= in->end)) {
        bool undefined = width == OTF2_ALL_ONES && in->pos < in->end;
        in->pos += undefined;
        in->odd |= !undefined;
        return UINT64_MAX >> (64 - 8 * size);
    }
    uint64_t value = load64(in->pos + 1, false) & ((UINT64_C(1) << 4 * width << 4 * width) - 1);
    in->pos += 1 + width;
    return value;
}

static ALWAYS_INLINE uint8_t take_byte(struct fields *in)
{
    in->odd |= in->pos == in->end;
    return in->pos < in->end ? *in->pos++ : 0;
}

static ALWAYS_INLINE uint64_t take_reference(struct otf2_location *location, struct fields *in, enum otf2_type type)
{
    uint64_t id = otf2_global_id(&location->local, type, take(in, 4)), key = id << 8 | type;
    uint64_t *checked = &location->checked[(id * 2 + (type == OTF2_METRIC)) % COUNT_OF(location->checked)];
    if (unlikely(*checked != key || id >= OTF2_UNDEFINED)) {
        *checked = id < OTF2_UNDEFINED && otf2_find(location->archive, type, id) ? key : 0;
        in->odd = true;
    }
    return id;
}

static ALWAYS_INLINE void take_message(struct otf2_location *location, struct fields *in, bool with_request)
{
    struct otf2_value *values = location->record.values;
    values[OTF2_FIELD(MPI_ISEND, receiver)].bits = take(in, 4);
    values[OTF2_FIELD(MPI_ISEND, communicator)].bits = take_reference(location, in, OTF2_COMM);
    values[OTF2_FIELD(MPI_ISEND, tag)].bits = take(in, 4);
    values[OTF2_FIELD(MPI_ISEND, bytes)].bits = take(in, 8);
    if (with_request)
        values[OTF2_FIELD(MPI_ISEND, request)].bits = take(in, 8);
}

static ALWAYS_INLINE void take_collective(struct otf2_location *location, struct fields *in)
{
    struct otf2_value *values = location->record.values;
    values[OTF2_FIELD(MPI_COLLECTIVE_END, operation)].bits = take_byte(in);
    values[OTF2_FIELD(MPI_COLLECTIVE_END, communicator)].bits = take_reference(location, in, OTF2_COMM);
    values[OTF2_FIELD(MPI_COLLECTIVE_END, root)].bits = take(in, 4);
    values[OTF2_FIELD(MPI_COLLECTIVE_END, bytes_sent)].bits = take(in, 8);
    values[OTF2_FIELD(MPI_COLLECTIVE_END, bytes_received)].bits = take(in, 8);
}

bool otf2_may_skip_metric(struct otf2_location *location, const uint8_t *record)
{
    if (record[1] > LONGEST_BODY - TIMESTAMP_SIZE || location->scan->tables[TABLE_counters] ||
        location->scan->tables[TABLE_readings])
        return false;
    struct fields in = {record + 2, record + 2 + record[1]};
    take_reference(location, &in, OTF2_METRIC);
    for (unsigned count = take_byte(&in); count; count--) {
        take_byte(&in);
        take(&in, 8);
    }
    return !in.odd;
}

static ALWAYS_INLINE bool decode(struct otf2_location *location, uint8_t id, struct fields *in)
{
    switch (id) {
    case OTF2_EVENT_MPI_SEND:
    case OTF2_EVENT_MPI_RECV:
    case OTF2_EVENT_MPI_ISEND:
    case OTF2_EVENT_MPI_IRECV:
        take_message(location, in, id == OTF2_EVENT_MPI_ISEND || id == OTF2_EVENT_MPI_IRECV);
        return !in->odd && !location->scan->tables[TABLE_messages];
    case OTF2_EVENT_MPI_ISEND_COMPLETE:
    case OTF2_EVENT_MPI_IRECV_REQUEST:
        in->pos--; // What stands in the place of a length is the width of the value.
        location->record.values[0].bits = take(in, 8);
        return !in->odd;
    case OTF2_EVENT_MPI_COLLECTIVE_BEGIN:
        return true;
    case OTF2_EVENT_MPI_COLLECTIVE_END:
        take_collective(location, in);
        return !in->odd;
    default:
        return false;
    }
}

// The exit from a call that completed something. Regions with a meaning are never in the cache.
static ALWAYS_INLINE bool ends_exchange_call(const struct otf2_location *location, struct fields *in)
{
    const struct otf2_calls *calls = &location->calls;
    in->pos--;
    uint64_t key = take(in, 4) + 1;
    const struct pfl_callee *callee = &calls->cache.at[key & (calls->cache.count - 1)];
    return !in->odd && calls->slices.stack.count == location->exchanges.height && callee->key == key &&
           callee->name == pfl_slices_top(&calls->slices)->callee.name;
}

static bool has_room(const struct otf2_file *file)
{
    return file->end - file->pos > OTF2_SHORT_SPAN;
}

// MPI events come in runs, so the timestamps between them are taken here too.
static void take_timestamp(struct otf2_location *location)
{
    struct otf2_file *file = &location->file;
    if (file->pos[0] != OTF2_TIMESTAMP || location->linear.raw != location->raw ||
        location->linear.time != location->now || location->time != location->now ||
        !otf2_linear_clock_advance(&location->linear, load64(file->pos + 1, false)))
        return;
    file->pos += TIMESTAMP_SIZE;
    location->raw = location->linear.raw;
    location->time = location->now = location->linear.time;
}

pfl_error *otf2_short_path(struct otf2_location *location, bool *taken)
{
    struct otf2_file *file = &location->file;
    *taken = false;
    if (!file->in_chunk || file->big_endian || location->time == PFL_NULL_I64)
        return NULL;
    while (has_room(file) && file->pos[1] <= LONGEST_BODY) {
        uint8_t id = file->pos[0];
        struct fields in = {file->pos + 2, file->pos + 2 + file->pos[1]};
        if (!(id == OTF2_EVENT_LEAVE ? ends_exchange_call(location, &in) : decode(location, id, &in)))
            break;
        *taken = true;
        file->pos = in.end;
        file->seen++;
        location->has_attributes = false;
        if (id == OTF2_EVENT_LEAVE) {
            TRY(otf2_calls_leave(&location->calls, location->exchanges.call.callee.name, location->now));
            return otf2_end_exchange_call(location, location->now);
        }
        TRY(location->with_exchanges ? otf2_take_exchange(location, id) : NULL);
        if (has_room(file) && location->now > location->scan->filter->from)
            take_timestamp(location);
    }
    return NULL;
}
