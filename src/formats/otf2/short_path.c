// Between the fast path and the careful one: takes the events that a report meets most often after entries and exits,
// without the catalogue. Like the fast path it leaves anything odd, and the first use of an id, to the careful path.
#include "formats/otf2/location.h"
#include "otf2/put.h"

/** A record's fields are checked against its end only afterwards, or after each item of a list. */
enum { FURTHEST_OVERRUN = 64, TIMESTAMP_SIZE = 9, LONGEST_BODY = OTF2_SHORT_SPAN - 2 - FURTHEST_OVERRUN };

struct fields {
    const uint8_t *pos, *end;
    bool odd;
};

static ALWAYS_INLINE bool is_sound(const struct fields *in)
{
    return !in->odd && in->pos <= in->end;
}

static ALWAYS_INLINE uint64_t take(struct fields *in, unsigned size)
{
    static const uint64_t masks[] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
    size_t width = *in->pos++;
    if (unlikely(width > size)) {
        in->odd |= width != OTF2_ALL_ONES;
        return masks[size];
    }
    uint64_t value = load64(in->pos, false) & masks[width];
    in->pos += width;
    return value;
}

static ALWAYS_INLINE uint8_t take_byte(struct fields *in)
{
    return *in->pos++;
}

static __attribute__((noinline)) void check_reference(struct otf2_location *location, struct otf2_checked *checked,
                                                      enum otf2_type type, uint64_t local_id)
{
    uint64_t id = otf2_global_id(&location->local, type, local_id);
    if (local_id < OTF2_UNDEFINED && id < OTF2_UNDEFINED && otf2_find(location->archive, type, id))
        *checked = (struct otf2_checked){local_id << 8 | type, id};
}

static ALWAYS_INLINE uint64_t take_reference(struct otf2_location *location, struct fields *in, enum otf2_type type)
{
    uint64_t local_id = take(in, 4);
    struct otf2_checked *checked = &location->checked[(local_id + type * UINT64_C(11)) % COUNT_OF(location->checked)];
    if (unlikely(checked->key != (local_id << 8 | type))) {
        check_reference(location, checked, type, local_id);
        in->odd = true;
    }
    return checked->id;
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
    for (unsigned count = take_byte(&in); count && in.pos <= in.end; count--) {
        take_byte(&in);
        take(&in, 8);
    }
    return is_sound(&in);
}

// No table of such a scan shows attributes.
static bool skip_attributes(struct otf2_location *location, struct fields in)
{
    for (uint64_t count = take(&in, 4); count && is_sound(&in); count--) {
        take_reference(location, &in, OTF2_ATTRIBUTE);
        uint8_t type = take_byte(&in);
        bool compressed;
        unsigned size = otf2_size_of(type, &compressed);
        if (otf2_is_reference(type) && size == sizeof(uint32_t))
            take_reference(location, &in, type);
        else if (compressed && !otf2_is_reference(type))
            take(&in, size);
        else if (!compressed)
            in.pos += size;
        else
            return false;
    }
    return is_sound(&in);
}

static ALWAYS_INLINE bool decode(struct otf2_location *location, uint8_t id, struct fields *in)
{
    switch (id) {
    case OTF2_EVENT_MPI_SEND:
    case OTF2_EVENT_MPI_RECV:
    case OTF2_EVENT_MPI_ISEND:
    case OTF2_EVENT_MPI_IRECV:
        take_message(location, in, id == OTF2_EVENT_MPI_ISEND || id == OTF2_EVENT_MPI_IRECV);
        return is_sound(in) && !location->scan->tables[TABLE_messages];
    case OTF2_EVENT_MPI_ISEND_COMPLETE:
    case OTF2_EVENT_MPI_IRECV_REQUEST:
        in->pos--; // What stands in the place of a length is the width of the value.
        location->record.values[0].bits = take(in, 8);
        return is_sound(in);
    case OTF2_EVENT_MPI_COLLECTIVE_BEGIN:
        return true;
    case OTF2_EVENT_MPI_COLLECTIVE_END:
        take_collective(location, in);
        return is_sound(in);
    case OTF2_ATTRIBUTE_LIST:
        return skip_attributes(location, *in);
    default:
        return false;
    }
}

// The callee of an entry or exit, if it is in the cache. Regions with a meaning never are.
static ALWAYS_INLINE const struct pfl_callee *take_callee(const struct otf2_calls *calls, struct fields *in)
{
    in->pos--;
    uint64_t key = take(in, 4) + 1;
    const struct pfl_callee *callee = &calls->cache.at[key & (calls->cache.count - 1)];
    return is_sound(in) && callee->key == key ? callee : NULL;
}

// Takes an entry or exit that the fast path leaves: the first on a call path, or the exit from a call that completed
// something.
static pfl_error *take_call(struct otf2_location *location, bool enters, struct fields in, bool *taken)
{
    struct otf2_calls *calls = &location->calls;
    const struct pfl_callee *callee = take_callee(calls, &in);
    if (!callee || (!enters && callee->name != pfl_slices_top(&calls->slices)->callee.name))
        return NULL;
    *taken = true;
    location->file.pos = in.end;
    location->file.seen++;
    if (enters)
        return pfl_slices_enter(&calls->slices, *callee, location->now, false);
    TRY(otf2_calls_leave(calls, callee->name, location->now));
    return calls->slices.stack.count < location->exchanges.height ? otf2_end_exchange_call(location, location->now)
                                                                  : NULL;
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
        if (id == OTF2_EVENT_ENTER || id == OTF2_EVENT_LEAVE) {
            bool ends_call = id == OTF2_EVENT_LEAVE && location->calls.slices.stack.count == location->exchanges.height;
            return ends_call || !*taken ? take_call(location, id == OTF2_EVENT_ENTER, in, taken) : NULL;
        }
        if (!decode(location, id, &in))
            break;
        *taken = true;
        file->pos = in.end;
        if (id == OTF2_ATTRIBUTE_LIST)
            continue;
        file->seen++;
        TRY(location->with_exchanges ? otf2_take_exchange(location, id) : NULL);
        if (has_room(file) && location->now > location->scan->filter->from)
            take_timestamp(location);
    }
    return NULL;
}
