#include "formats/otf2/location.h"

void otf2_accesses_free(struct otf2_accesses *accesses)
{
    pfl_map_free(&accesses->index);
    free(accesses->open.at);
    free(accesses->free_open.at);
}

bool otf2_is_access(uint8_t id)
{
    return id == OTF2_EVENT_IO_CREATE_HANDLE || id == OTF2_EVENT_IO_SEEK || id == OTF2_EVENT_IO_OPERATION_BEGIN ||
           id == OTF2_EVENT_IO_OPERATION_COMPLETE || id == OTF2_EVENT_IO_OPERATION_CANCELLED;
}

static pfl_error *add(const struct otf2_location *location, struct file_accesses_row row)
{
    const struct pfl_scan *scan = location->scan;
    return pfl_filter_keeps_time(scan->filter, row.start) ? file_accesses_add(scan->tables[TABLE_file_accesses], row)
                                                          : NULL;
}

static pfl_error *describe(const struct otf2_location *location, enum pfl_access access, struct file_accesses_row *out)
{
    const struct otf2_archive *archive = location->archive;
    uint64_t id = location->record.values[0].bits;
    const struct otf2_definition *handle = otf2_find(archive, OTF2_IO_HANDLE, id);
    *out = (struct file_accesses_row){location->track, 0,           0, archive->accesses[access], location->time,
                                      PFL_NULL_I64,    PFL_NULL_I64};
    if (handle) {
        out->file = otf2_name_of(archive, OTF2_IO_FILE, handle->field[OTF2_FIELD(IO_HANDLE, file)]);
        out->file = out->file ? out->file : handle->name;
        out->interface = otf2_string(archive, archive->io_paradigms[handle->field[OTF2_FIELD(IO_HANDLE, io_paradigm)]]);
    }
    return out->file ? NULL : otf2_stand_in_name(archive, OTF2_IO_HANDLE, id, &out->file);
}

static pfl_error *begin(struct otf2_location *location)
{
    struct otf2_accesses *accesses = &location->accesses;
    const struct otf2_value *values = location->record.values;
    uint64_t mode = values[OTF2_FIELD(IO_OPERATION_BEGIN, mode)].bits;
    uint64_t matching = values[OTF2_FIELD(IO_OPERATION_BEGIN, matching)].bits;
    if (mode > PFL_FLUSH) // OTF2 numbers its modes as the first of `pfl_access` are.
        return NULL;
    size_t index = pfl_map_get(&accesses->index, (uint32_t)values[0].bits, matching);
    if (index != PFL_NONE) {
        TRY(add(location, accesses->open.at[index]));
    } else {
        index = accesses->free_open.count ? accesses->free_open.at[--accesses->free_open.count] : accesses->open.count;
        TRY(VEC_EXTEND(&accesses->open, index + 1, 0));
        TRY(pfl_map_put(&accesses->index, (uint32_t)values[0].bits, matching, index));
    }
    return describe(location, (enum pfl_access)mode, &accesses->open.at[index]);
}

static pfl_error *end(struct otf2_location *location, uint64_t matching, bool cancelled)
{
    struct otf2_accesses *accesses = &location->accesses;
    const struct otf2_value *values = location->record.values;
    uint32_t index = pfl_map_get(&accesses->index, (uint32_t)values[0].bits, matching);
    if (index == PFL_NONE)
        return NULL;
    struct file_accesses_row row = accesses->open.at[index];
    accesses->open.at[index].track = PFL_NONE;
    pfl_map_remove(&accesses->index, (uint32_t)values[0].bits, matching);
    TRY(VEC_PUSH(&accesses->free_open, index));
    if (cancelled)
        return NULL;
    row.bytes = otf2_bytes_of(values[OTF2_FIELD(IO_OPERATION_COMPLETE, bytes)]);
    row.duration = location->now - row.start;
    return add(location, row);
}

pfl_error *otf2_take_access(struct otf2_location *location, uint8_t id)
{
    const struct otf2_value *values = location->record.values;
    if (id == OTF2_EVENT_IO_OPERATION_BEGIN)
        return begin(location);
    if (id == OTF2_EVENT_IO_OPERATION_COMPLETE)
        return end(location, values[OTF2_FIELD(IO_OPERATION_COMPLETE, matching)].bits, false);
    if (id == OTF2_EVENT_IO_OPERATION_CANCELLED)
        return end(location, values[OTF2_FIELD(IO_OPERATION_CANCELLED, matching)].bits, true);
    struct file_accesses_row row;
    TRY(describe(location, id == OTF2_EVENT_IO_SEEK ? PFL_SEEK : PFL_OPEN, &row));
    return add(location, row);
}

pfl_error *otf2_close_accesses(struct otf2_location *location)
{
    struct otf2_accesses *accesses = &location->accesses;
    for (size_t i = 0; i < accesses->open.count; i++)
        if (accesses->open.at[i].track != PFL_NONE)
            TRY(add(location, accesses->open.at[i]));
    accesses->open.count = accesses->free_open.count = 0;
    pfl_map_free(&accesses->index);
    return NULL;
}
