#include "import/tracks.h"

pfl_error *pfl_add_track(struct pfl_source *source, struct tracks_row track, uint32_t *out)
{
    struct pfl_batch *tracks = &source->held.of[TABLE_tracks];
    track.track = (uint32_t)tracks->rows;
    if (out)
        *out = track.track;
    return tracks_add(tracks, track);
}

pfl_error *pfl_add_metric(struct pfl_source *source, pfl_name name, const char *unit, pfl_table table, double scale)
{
    struct metrics_row row = {pfl_dict_str(&source->names, name), pfl_cstr(unit), pfl_cstr(pfl_schemas[table].name),
                              scale};
    return metrics_add(&source->held.of[TABLE_metrics], row);
}
