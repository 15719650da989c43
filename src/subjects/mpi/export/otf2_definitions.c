// Copies the table `definitions`. A cut keeps them all, so that no reference dangles, and corrects the two that
// describe the events: the locations' counts, and the clock's length.
#include "subjects/mpi/export/otf2_definitions.h"

enum { SECOND = 1000000000 };

static void free_record(struct otf2_record *record)
{
    free(record->list.at);
}

static uint64_t noted_number(const struct pfl_source *source, const char *key, uint64_t otherwise)
{
    struct pfl_str digits = pfl_source_noted(source, key);
    uint64_t number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = number * 10 + (uint64_t)(digits.at[i] - '0');
    return digits.size ? number : otherwise;
}

// The nearest tick, by the clock that the reader chose.
static uint64_t tick_of(const struct pfl_source *source, int64_t time)
{
    uint64_t resolution = noted_number(source, "timer_resolution", SECOND);
    uint64_t offset = noted_number(source, "global_offset", 0);
    __int128 scaled = (__int128)time * resolution + (time < 0 ? -SECOND / 2 : SECOND / 2);
    __int128 tick = (offset == UINT64_MAX ? 0 : offset) + scaled / SECOND;
    return (uint64_t)MAX(MIN(tick, (__int128)UINT64_MAX), 0);
}

static pfl_error *take_definitions(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct otf2_copy *copy = context;
    for (size_t i = 0; i < batch->rows; i++) {
        struct pfl_str record = definitions_get(batch, i).record;
        pfl_put_str(&copy->definitions, record);
        copy->largest_definition = MAX(copy->largest_definition, record.size);
    }
    return pfl_buffer_check(&copy->definitions);
}

pfl_error *otf2_collect_definitions(struct otf2_copy *copy)
{
    struct pfl_exporting *exporting = copy->exporting;
    copy->window.from_tick = tick_of(exporting->source, copy->window.from);
    copy->window.to_tick = tick_of(exporting->source, copy->window.to);
    struct pfl_request request = {0};
    request.columns[TABLE_definitions] = PFL_BIT(definitions_record);
    return pfl_scan_source(exporting->opened, exporting->job, &request, &(struct pfl_consumer){copy, take_definitions},
                           &exporting->losses);
}

static pfl_error *correct_location(const struct otf2_copy *copy, const struct pfl_map *tracks, pfl_otf2_writer *writer,
                                   struct otf2_value *values)
{
    uint64_t id = values[OTF2_FIELD(LOCATION, id)].bits;
    uint32_t track = pfl_map_get(tracks, 0, id);
    uint64_t written = track == PFL_NONE ? 0 : copy->event_counts[track];
    if (copy->is_cut || copy->exporting->source->settings->options.salvage)
        values[OTF2_FIELD(LOCATION, events)].bits = written;
    return otf2_copy_error(copy, otf2_note_location(writer, id, written));
}

// The offset stays, so that times in the cut are those of the whole.
static void correct_clock(const struct otf2_copy *copy, struct otf2_value *values)
{
    uint64_t offset = values[OTF2_FIELD(CLOCK_PROPERTIES, offset)].bits;
    uint64_t *length = &values[OTF2_FIELD(CLOCK_PROPERTIES, length)].bits;
    if (copy->window.to != INT64_MAX && copy->window.to_tick >= offset)
        *length = MIN(*length, copy->window.to_tick - offset);
}

pfl_error *otf2_copy_definitions(struct otf2_copy *copy)
{
    const struct pfl_batch *rows = copy->exporting->source->held.of[TABLE_tracks];
    SCOPED_MAP(tracks);
    for (size_t track = 0; track < rows->rows; track++)
        TRY(pfl_map_put(&tracks, 0, tracks_get(rows, track).location, track));
    pfl_otf2_writer *writer;
    TRY(otf2_copy_error(copy, pfl_otf2_open_global_definitions(copy->archive, &writer)));
    SCOPED(free_record) struct otf2_record record = {0};
    SCOPED_BUFFER(corrected);
    struct pfl_str all = pfl_buffer_str(&copy->definitions);
    for (struct cursor in = cursor_over(all.at, all.size, false), body; cursor_left(&in);) {
        struct pfl_str bytes = {(const char *)in.pos, 0};
        uint8_t id = otf2_take_encoded(&in, otf2_definitions, &body);
        bytes.size = (size_t)((const char *)in.pos - bytes.at);
        if (id == OTF2_DEF_LOCATION || id == OTF2_DEF_CLOCK_PROPERTIES) {
            TRY(otf2_decode(&otf2_definitions[id], &body, &record));
            if (id == OTF2_DEF_LOCATION)
                TRY(correct_location(copy, &tracks, writer, record.values));
            else
                correct_clock(copy, record.values);
            corrected.size = 0;
            otf2_encode(&corrected, id, &record);
            TRY(pfl_buffer_check(&corrected));
            bytes = pfl_buffer_str(&corrected);
        }
        TRY(otf2_copy_error(copy, otf2_append_definition(writer, bytes.at, bytes.size)));
    }
    return NULL;
}
