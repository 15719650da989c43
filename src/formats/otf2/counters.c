// A metric event as rows of `counters` and `readings`.
#include <inttypes.h>

#include "formats/otf2/location.h"

// A member's mode has what its values are in the low bits, and the time that they stand for in the high ones.
enum { VALUE_MASK = 15, ACCUMULATED = 0, ABSOLUTE = 1, TIMING_SHIFT = 4, SINCE_LAST = 2, UNTIL_NEXT = 3 };

// Integers are subtracted as such, since a count of cycles soon passes what a double holds exactly.
static double difference(struct otf2_value value, struct otf2_value before)
{
    bool whole = value.type == before.type && (value.type == OTF2_U64 || value.type == OTF2_I64);
    return whole ? (double)(int64_t)(value.bits - before.bits) : otf2_as_double(value) - otf2_as_double(before);
}

static double rise_of(uint64_t mode, struct otf2_value value, struct otf2_value before)
{
    if (mode >> TIMING_SHIFT == UNTIL_NEXT)
        return before.type ? otf2_as_double(before) : NAN;
    if (mode >> TIMING_SHIFT == SINCE_LAST || (mode & VALUE_MASK) != ACCUMULATED)
        return otf2_as_double(value);
    return before.type ? difference(value, before) : NAN;
}

// Tracers write the counters before the entry or exit that they belong to, so the innermost region is the one that ran.
static pfl_error *add_reading(struct otf2_location *location, uint32_t item, pfl_name name, uint64_t mode)
{
    const struct otf2_record *record = &location->record;
    uint64_t metric = record->values[OTF2_FIELD(METRIC, metric)].bits;
    size_t index = pfl_map_get(&location->reading_index, item, metric);
    if (index == PFL_NONE) {
        index = location->readings.count;
        TRY(VEC_PUSH(&location->readings, (struct otf2_value){0}));
        TRY(pfl_map_put(&location->reading_index, item, metric, index));
    }
    struct otf2_value value = record->list.at[item], before = location->readings.at[index];
    location->readings.at[index] = value;
    bool absolute = (mode & VALUE_MASK) == ABSOLUTE;
    struct readings_row row = {.track = location->track,
                               .path = pfl_slices_top(&location->calls.slices)->path,
                               .name = name,
                               .time = location->time,
                               .level = absolute ? otf2_as_double(value) : NAN,
                               .rise = absolute ? NAN : rise_of(mode, value, before)};
    if (row.path == PFL_NONE || !pfl_filter_keeps_time(location->scan->filter, row.time))
        return NULL;
    return readings_add(location->scan->tables[TABLE_readings], row);
}

pfl_error *otf2_take_metric(struct otf2_location *location)
{
    const struct otf2_archive *archive = location->archive;
    const struct otf2_record *record = &location->record;
    const struct pfl_scan *scan = location->scan;
    uint64_t id = record->values[OTF2_FIELD(METRIC, metric)].bits;
    const struct otf2_definition *class = otf2_find(archive, OTF2_METRIC, id);
    if (class && class->id == OTF2_DEF_METRIC_INSTANCE)
        class = otf2_find(archive, OTF2_METRIC, class->field[OTF2_FIELD(METRIC_INSTANCE, class)]);
    uint64_t members =
        class && class->id == OTF2_DEF_METRIC_CLASS ? class->field[OTF2_FIELD(METRIC_CLASS, members)] : 0;
    for (uint32_t i = 0; i < record->list.count; i++) {
        const struct otf2_definition *member =
            i < members ? otf2_find(archive, OTF2_METRIC_MEMBER, archive->items.at[class->items + i]) : NULL;
        struct counters_row row = {location->track, member ? member->name : 0, location->time,
                                   otf2_as_double(record->list.at[i])};
        if (!member)
            TRY(pfl_internf(&archive->source->names, &row.name, "<metric %" PRIu64 ", member %" PRIu32 ">", id, i));
        if (!pfl_filter_keeps_metric(scan->filter, row.name))
            continue;
        if (scan->tables[TABLE_counters] && pfl_filter_keeps_time(scan->filter, row.time))
            TRY(counters_add(scan->tables[TABLE_counters], row));
        if (scan->tables[TABLE_readings])
            TRY(add_reading(location, i, row.name, member ? member->field[OTF2_FIELD(METRIC_MEMBER, mode)] : ABSOLUTE));
    }
    return NULL;
}
