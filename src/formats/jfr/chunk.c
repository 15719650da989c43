#include "formats/jfr/chunk.h"

#include <inttypes.h>
#include <math.h>

enum { HEADER_SIZE = 68, METADATA_EVENT = 0, CHECKPOINT_EVENT = 1, EVENTS_PER_CHECK = 1 << 16, MOST_LINKS = 4 };

#define LARGEST_CHUNK (UINT64_C(2) << 30)
#define LATEST_START (INT64_C(1) << 62)
#define LONGEST_TIME 0x1p60

pfl_error *jfr_read_header(const struct pfl_input *input, uint64_t offset, struct jfr_header *out)
{
    uint8_t bytes[HEADER_SIZE];
    TRY(pfl_input_read(input, offset, bytes, sizeof bytes, "a chunk's header"));
    if (memcmp(bytes, "FLR", 4) != 0)
        return pfl_corrupt(input->path, offset, "no chunk starts here");
    struct cursor in = cursor_over(bytes + 4, sizeof bytes - 4, true);
    unsigned major = take16(&in), minor = take16(&in);
    if (major != 1 && major != 2)
        return pfl_error_at(PFL_UNSUPPORTED, input->path, offset + 4,
                            "perfloom reads what JDK 11 or later, OpenJDK 8u272 or later, and async-profiler write",
                            "this is version %u.%u of the JFR format", major, minor);
    *out = (struct jfr_header){offset, take64(&in)};
    take64(&in); // The last checkpoint. They are all met on the way through the events.
    out->metadata = take64(&in);
    out->start = (int64_t)take64(&in);
    out->duration = (int64_t)take64(&in);
    out->start_ticks = take64(&in);
    int64_t ticks_per_second = (int64_t)take64(&in);
    out->is_unfinished = take8(&in) != 0;
    if (!out->metadata)
        return pfl_error_at(
            PFL_TRUNCATED, input->path, offset,
            "stop or dump the recording before you copy it, or use --salvage to keep the earlier chunks",
            "the chunk was never finished");
    if (out->metadata < HEADER_SIZE || out->metadata >= out->size)
        return pfl_corrupt(input->path, offset + 24,
                           "the metadata is said to be at byte %" PRIu64 " of a chunk of %" PRIu64, out->metadata,
                           out->size);
    TRY(pfl_input_require(input, offset, out->size, "a chunk"));
    if (out->size > LARGEST_CHUNK)
        return pfl_error_at(PFL_LIMIT, input->path, offset, "record with a smaller maxchunksize or chunksize",
                            "the chunk is larger than the limit of 2 GiB");
    if (out->start < 0 || out->start > LATEST_START || out->duration < 0 || (double)out->duration > LONGEST_TIME ||
        ticks_per_second <= 0)
        return pfl_corrupt(input->path, offset + 32, "the chunk's start, duration or tick rate is impossible");
    out->ns_per_tick = 1e9 / (double)ticks_per_second;
    return NULL;
}

void jfr_chunk_free(struct jfr_chunk *chunk)
{
    pfl_buffer_free(&chunk->bytes);
    jfr_types_free(&chunk->types);
    pfl_map_free(&chunk->pools);
    free(chunk->samples.at);
    free(chunk->notes.at);
}

static uint64_t place_of(const struct jfr_chunk *chunk, const struct cursor *in)
{
    return chunk->header.offset + (uint64_t)((const char *)in->pos - chunk->bytes.at);
}

// Gives a cursor on the event's fields. Its size counts itself.
static ALWAYS_INLINE pfl_error *enter_event(const struct jfr_chunk *chunk, uint64_t offset, struct cursor *in,
                                            uint64_t *id)
{
    uint64_t room = chunk->header.size - offset;
    *in = jfr_cursor_at(chunk, room);
    uint64_t size = jfr_take_integer(in);
    *id = jfr_take_integer(in);
    if (unlikely(in->overrun || size > room || size < room - cursor_left(in)))
        return pfl_corrupt(chunk->path, chunk->header.offset + offset,
                           "an event is said to have %" PRIu64 " bytes, and its chunk has %" PRIu64 " left", size,
                           room);
    in->end -= room - size;
    return NULL;
}

// Values have no sizes, so all must be walked. A type with one field, such as Symbol, may be a way to a string.
static pfl_error *index_pool(struct jfr_chunk *chunk, struct cursor *in)
{
    uint64_t place = place_of(chunk, in), id = jfr_take_integer(in), end = chunk->header.offset + chunk->header.size;
    const struct jfr_type *type = jfr_type_of(&chunk->types, id);
    uint64_t count = jfr_take_integer(in);
    if (!type && count)
        return pfl_corrupt(chunk->path, place, "a pool has the type %" PRIu64 ", which the metadata does not describe",
                           id);
    for (; count && !in->overrun; count--) {
        uint64_t key = jfr_take_integer(in);
        if ((type->role || type->field_count <= 1) && pfl_map_get(&chunk->pools, type->number, key) == PFL_NONE)
            TRY(pfl_map_put(&chunk->pools, type->number, key, end - place_of(chunk, in)));
        jfr_take_value(in, type);
    }
    return in->overrun ? pfl_corrupt(chunk->path, place, "the pool of type %" PRIu64 " does not fit its checkpoint", id)
                       : NULL;
}

static pfl_error *index_checkpoint(struct jfr_chunk *chunk, struct cursor in)
{
    jfr_skip_integers(&in, 3); // Its time, its duration, and the distance to the one before.
    take8(&in);
    for (uint64_t count = jfr_take_integer(&in); count; count--)
        TRY(index_pool(chunk, &in));
    if (in.overrun || cursor_left(&in))
        return pfl_corrupt(chunk->path, place_of(chunk, &in), "a checkpoint does not end with its last pool");
    return NULL;
}

static pfl_error *index_event(struct jfr_chunk *chunk, uint32_t offset, struct cursor in, uint64_t id)
{
    if (id == CHECKPOINT_EVENT)
        return index_checkpoint(chunk, in);
    const struct jfr_type *type = id == METADATA_EVENT ? NULL : jfr_type_of(&chunk->types, id);
    if (!type || type->role < JFR_SETTING)
        return NULL;
    jfr_take_value(&in, type);
    if (in.overrun)
        return pfl_corrupt(chunk->path, chunk->header.offset + offset, "an event's fields do not fit its size");
    chunk->has[type->role] = true;
    return type->role >= JFR_EXECUTION ? VEC_PUSH(&chunk->samples, offset) : VEC_PUSH(&chunk->notes, offset);
}

pfl_error *jfr_load_chunk(struct jfr_chunk *chunk, const struct pfl_input *input, const struct pfl_job *job,
                          struct jfr_header header)
{
    chunk->path = input->path;
    chunk->header = header;
    chunk->samples.count = chunk->notes.count = 0;
    memset(chunk->has, 0, sizeof chunk->has);
    jfr_clear_map(&chunk->pools);
    if (!pfl_buffer_reserve(&chunk->bytes, header.size + JFR_PADDING))
        return pfl_no_memory();
    TRY(pfl_input_read(input, header.offset, chunk->bytes.at, header.size, "a chunk"));
    memset(chunk->bytes.at + header.size, 0, JFR_PADDING);

    struct cursor in;
    uint64_t id;
    TRY(enter_event(chunk, header.metadata, &in, &id));
    if (id != METADATA_EVENT)
        return pfl_corrupt(chunk->path, header.offset + header.metadata, "the metadata is not where the header says");
    jfr_skip_integers(&in, 3); // Its time, its duration and its number.
    TRY(jfr_read_types(&chunk->types, in, chunk->path, place_of(chunk, &in)));
    for (uint64_t offset = HEADER_SIZE, count = 0; offset < header.size; count++) {
        if (count % EVENTS_PER_CHECK == 0)
            TRY(pfl_job_check(job));
        TRY(enter_event(chunk, offset, &in, &id));
        TRY(index_event(chunk, (uint32_t)offset, in, id));
        offset = (uint64_t)((const char *)in.end - chunk->bytes.at);
    }
    return NULL;
}

struct jfr_record jfr_event_at(const struct jfr_chunk *chunk, uint32_t offset)
{
    struct cursor in = jfr_cursor_at(chunk, chunk->header.size - offset);
    jfr_take_integer(&in);
    const struct jfr_type *type = jfr_type_of(&chunk->types, jfr_take_integer(&in));
    return (struct jfr_record){type, jfr_take_value(&in, type)};
}

// Where the value is that a field holds or leads to, or PFL_NONE.
static uint32_t locate(const struct jfr_chunk *chunk, const struct jfr_field *field, uint64_t value)
{
    if (!field || field->is_array || (field->type->form != JFR_STRUCT && field->type->form != JFR_STRING))
        return PFL_NONE;
    return field->is_key ? pfl_map_get(&chunk->pools, field->type->number, value) : (uint32_t)value;
}

struct jfr_record jfr_follow(const struct jfr_chunk *chunk, const struct jfr_record *from, unsigned slot,
                             enum jfr_role role)
{
    const struct jfr_field *field = from->type ? from->type->of_slot[slot] : NULL;
    uint32_t place = locate(chunk, field, from->values.of[slot]);
    if (place == PFL_NONE || field->type->role != role)
        return (struct jfr_record){0};
    return (struct jfr_record){field->type, jfr_peek_value(jfr_cursor_at(chunk, place), field->type)};
}

void jfr_put_text(const struct jfr_chunk *chunk, const struct jfr_record *from, unsigned slot, struct pfl_buffer *out)
{
    const struct jfr_field *field = from->type ? from->type->of_slot[slot] : NULL;
    uint32_t place = locate(chunk, field, from->values.of[slot]);
    for (unsigned links = 0; place != PFL_NONE && links < MOST_LINKS; links++) {
        struct cursor in = jfr_cursor_at(chunk, place);
        if (field->type->form == JFR_STRING) {
            uint64_t key = jfr_take_string(&in, out);
            place = key ? pfl_map_get(&chunk->pools, field->type->number, key) : PFL_NONE;
        } else if (field->type->field_count == 1) {
            field = field->type->fields;
            place = locate(chunk, field, jfr_take_field(&in, field));
        }
    }
}

pfl_error *jfr_to_ns(const struct jfr_chunk *chunk, uint32_t offset, uint64_t ticks, int64_t *out)
{
    double ns = (double)(int64_t)ticks * chunk->header.ns_per_tick;
    if (unlikely(fabs(ns) > LONGEST_TIME))
        return pfl_corrupt(chunk->path, chunk->header.offset + offset, "an event has a time of more than 36 years");
    *out = (int64_t)(ns + copysign(0.5, ns));
    return NULL;
}
