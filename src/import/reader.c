#include "import/reader.h"

#include <inttypes.h>

#include "base/codec.h"

pfl_error *pfl_source_open_file(struct pfl_source *source, const struct pfl_job *job, const char *path,
                                struct pfl_input *out)
{
    SCOPED_INPUT(stored);
    TRY(pfl_store_open(source->settings->store, path, &stored));
    char head[4];
    size_t size = MIN(stored.size, sizeof head);
    TRY(pfl_input_read(&stored, 0, head, size, "the header"));
    if (!pfl_is_wrapped((struct pfl_str){head, size})) {
        *out = stored;
        stored.owns_fd = false;
        return NULL;
    }
    SCOPED_DECODER(decoder);
    TRY(pfl_decoder_create(&stored, job, &decoder));
    TRY(pfl_input_create_temporary(path, out));
    pfl_error *error = pfl_decoder_drain(decoder, out);
    return pfl_salvage(&source->losses, source->settings->options.salvage && error && error->code != PFL_LIMIT, error);
}

bool pfl_adds_track(const struct pfl_source *source, const struct pfl_filter *filter, uint32_t track)
{
    if (!source->tracks_aside || !source->tracks_aside[track])
        return true;
    if (!filter->tracks)
        return false;
    for (size_t i = 0; i < source->held.of[TABLE_tracks]->rows; i++)
        if (filter->tracks[i] && !source->tracks_aside[i])
            return false;
    return true;
}

pfl_error *pfl_source_note(struct pfl_source *source, const char *key, struct pfl_str value)
{
    if (!value.size)
        return NULL;
    return metadata_add(source->held.of[TABLE_metadata], (struct metadata_row){pfl_cstr(key), value});
}

struct pfl_str pfl_source_noted(const struct pfl_source *source, const char *key)
{
    const struct pfl_batch *metadata = source->held.of[TABLE_metadata];
    for (size_t i = 0; i < metadata->rows; i++)
        if (pfl_str_is(metadata_get(metadata, i).key, key))
            return metadata_get(metadata, i).value;
    return (struct pfl_str){0};
}

struct metrics_row pfl_source_metric(const struct pfl_source *source, pfl_name metric)
{
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    for (size_t i = 0; metric != PFL_NONE && i < metrics->rows; i++)
        if (pfl_str_order(metrics_get(metrics, i).metric, pfl_dict_str(&source->names, metric)) == 0)
            return metrics_get(metrics, i);
    return (struct metrics_row){0};
}

void pfl_put_track(struct pfl_buffer *out, const struct pfl_source *source, uint32_t track)
{
    struct tracks_row row = tracks_get(source->held.of[TABLE_tracks], track);
    const char *name = pfl_dict_cstr(&source->names, row.name);
    if (row.rank != PFL_NULL_I64) {
        pfl_putf(out, "rank %" PRId64, row.rank);
        if (*name && row.name != row.process)
            pfl_putf(out, " (%s)", name);
        return;
    }
    pfl_putf(out, "%s%s", name, *name ? " (" : "");
    if (row.location != PFL_NULL_U64)
        pfl_putf(out, "location %" PRIu64, row.location);
    else if (row.tid != PFL_NULL_I64)
        pfl_putf(out, "tid %" PRId64, row.tid);
    else
        pfl_putf(out, "track %" PRIu32, track);
    pfl_puts(out, *name ? ")" : "");
}
