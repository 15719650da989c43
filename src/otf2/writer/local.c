// Mapping tables and clock offsets: the definitions that only a location has.
#include "otf2/writer/writer.h"

enum { DENSE = 0, SPARSE = 1 };

static pfl_otf2_status is_local(const pfl_otf2_writer *writer)
{
    CHECK(otf2_writer_status(writer));
    return writer->file == PFL_OTF2_LOCAL_DEFINITIONS ? PFL_OTF2_OK : PFL_OTF2_INVALID;
}

static size_t size_of_ids(const uint64_t *ids, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; ids && i < count; i++)
        size += otf2_exact_size(OTF2_U64, ids[i]);
    return size;
}

static bool ascend(const uint64_t *ids, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (ids[i] <= ids[i - 1])
            return false;
    return true;
}

pfl_otf2_status pfl_otf2_define_mapping_table(pfl_otf2_writer *writer, uint8_t type, size_t count,
                                              const uint64_t *local_ids, const uint64_t *global_ids)
{
    CHECK(is_local(writer));
    if (!otf2_is_reference(type) || writer->mapped_types >> type & 1 || (count && !global_ids) ||
        (local_ids && !ascend(local_ids, count)))
        return PFL_OTF2_INVALID;
    if (!count) // It would change nothing, and libotf2 cannot read one.
        return PFL_OTF2_OK;
    size_t size = 2 + otf2_exact_size(OTF2_U64, count) + size_of_ids(local_ids, count) + size_of_ids(global_ids, count);
    size_t head = otf2_head_size(false, size);
    CHECK(otf2_begin_definition(writer, head + size));
    uint8_t *pos = otf2_put(writer->at.pos + head, OTF2_U8, type - OTF2_STRING);
    pos = otf2_put(pos, OTF2_U64, count);
    pos = otf2_put(pos, OTF2_U8, local_ids ? SPARSE : DENSE);
    for (size_t i = 0; i < count; i++) {
        pos = local_ids ? otf2_put(pos, OTF2_U64, local_ids[i]) : pos;
        pos = otf2_put(pos, OTF2_U64, global_ids[i]);
    }
    otf2_put_head(writer->at.pos, head, OTF2_MAPPING_TABLE, pos);
    writer->at.pos = pos;
    writer->mapped_types |= 1U << type;
    return PFL_OTF2_OK;
}

pfl_otf2_status pfl_otf2_define_clock_offset(pfl_otf2_writer *writer, uint64_t time, int64_t offset, double deviation)
{
    CHECK(is_local(writer));
    if (writer->has_clock_offset && time <= writer->at.time)
        return PFL_OTF2_TIME_BACKWARDS;
    size_t size = otf2_longest(OTF2_TICK) + otf2_longest(OTF2_I64) + otf2_longest(OTF2_DOUBLE);
    size_t head = otf2_head_size(false, size);
    CHECK(otf2_begin_definition(writer, head + size));
    uint8_t *pos = otf2_put(writer->at.pos + head, OTF2_TICK, time);
    pos = otf2_put(pos, OTF2_I64, (uint64_t)offset);
    pos = otf2_put(pos, OTF2_DOUBLE, pfl_otf2_double(0, deviation).bits);
    otf2_put_head(writer->at.pos, head, OTF2_CLOCK_OFFSET, pos);
    writer->at.pos = pos;
    writer->at.time = time;
    writer->has_clock_offset = true;
    return PFL_OTF2_OK;
}
