#include "formats/otf2/local.h"

static const struct pfl_loss_kind no_local_definitions = {
    "missing_local_definitions", "a location lacks the local definitions that others have",
    "locations lack the local definitions that others have",
    "its regions may be misnamed and its clock uncorrected; copy the archive again", false};

enum { DENSE = 0, SPARSE = 1 };

struct clock_offset {
    uint64_t time;
    int64_t offset;
    bool seen;
};

void otf2_local_free(struct otf2_local *local)
{
    free(local->ids.at);
    free(local->intervals.at);
    pfl_map_free(&local->sparse);
}

static pfl_error *read_mapping(struct otf2_local *local, struct cursor *in)
{
    unsigned kind = take8(in);
    uint64_t count = otf2_take_compressed(in, 8);
    unsigned mode = take8(in);
    if (kind >= OTF2_REFERENCE_KINDS)
        return NULL;
    in->overrun |= count > cursor_left(in) || mode > SPARSE;
    if (in->overrun)
        return NULL;
    enum otf2_type type = OTF2_STRING + kind;
    size_t first = local->ids.count;
    for (uint64_t i = 0; i < count && !in->overrun; i++) {
        if (mode == SPARSE)
            TRY(pfl_map_put(&local->sparse, type, otf2_take_compressed(in, 8), local->ids.count));
        uint64_t id = otf2_take_compressed(in, 8);
        TRY(VEC_PUSH(&local->ids, type == OTF2_LOCATION ? id : (uint32_t)id));
    }
    if (mode == DENSE && !in->overrun) {
        local->dense[kind].first = first;
        local->dense[kind].count = count;
    }
    return NULL;
}

// An offset on its own makes no interval, and so has no effect. libotf2 does the same.
static pfl_error *read_offset(struct otf2_local *local, const struct otf2_file *file, struct otf2_raw *raw,
                              struct clock_offset *last)
{
    struct clock_offset before = *last;
    last->time = take64(&raw->body);
    last->offset = (int64_t)otf2_take_compressed(&raw->body, 8);
    last->seen = true;
    if (!before.seen || raw->body.overrun)
        return NULL;
    if (last->time <= before.time)
        return pfl_corrupt(file->input.path, raw->offset, "a clock offset is not later than the one before it");
    double slope = (double)(last->offset - before.offset) / (double)(last->time - before.time);
    return VEC_PUSH(&local->intervals, (struct otf2_interval){before.time, last->time, before.offset, slope});
}

pfl_error *otf2_local_read(const struct otf2_archive *archive, uint32_t track, struct pfl_losses *losses,
                           struct otf2_local *out)
{
    SCOPED(otf2_file_close) struct otf2_file file = {0};
    otf2_location_path(archive, track, "def", &file.path);
    pfl_error *error = otf2_file_open(&file, archive->source->settings->store, archive->definition_chunk_size, false);
    if (error && error->code == PFL_NOT_FOUND) {
        pfl_error_free(error);
        return pfl_lose(losses, &no_local_definitions, archive->has_local_definitions, "%s", file.path.at);
    }
    TRY(error);
    for (struct clock_offset last = {0};;) {
        struct otf2_raw raw;
        TRY(otf2_file_next(&file, &raw));
        if (raw.id == OTF2_END_OF_FILE)
            return NULL;
        if (raw.id == OTF2_MAPPING_TABLE)
            TRY(read_mapping(out, &raw.body));
        else if (raw.id == OTF2_CLOCK_OFFSET)
            TRY(read_offset(out, &file, &raw, &last));
        if (raw.body.overrun)
            return pfl_corrupt(file.input.path, raw.offset, "the fields of this %s do not fit its length",
                               raw.id == OTF2_MAPPING_TABLE ? "mapping table" : "clock offset");
    }
}

struct otf2_interval otf2_local_interval(const struct otf2_local *local, uint64_t raw)
{
    if (!local->intervals.count)
        return (struct otf2_interval){.end = UINT64_MAX};
    size_t last = local->intervals.count - 1;
    size_t found = FIRST_WITHOUT(i, 0, last, local->intervals.at[i].end < raw);
    struct otf2_interval interval = local->intervals.at[found];
    if (found == last)
        interval.end = UINT64_MAX;
    return interval;
}
