#include "import/tracks.h"

pfl_error *pfl_add_track(struct pfl_source *source, struct tracks_row track, uint32_t *out)
{
    struct pfl_batch *tracks = source->held.of[TABLE_tracks];
    track.track = (uint32_t)tracks->rows;
    if (out)
        *out = track.track;
    return tracks_add(tracks, track);
}

pfl_error *pfl_add_metric(struct pfl_source *source, pfl_name name, const char *unit, pfl_table table, double scale)
{
    struct metrics_row row = {pfl_dict_str(&source->names, name), pfl_cstr(unit), pfl_cstr(pfl_schemas[table].name),
                              scale};
    return metrics_add(source->held.of[TABLE_metrics], row);
}

static const char *const kind_names[] = {
    [PFL_MEASURES_CPU] = "cpu",           [PFL_MEASURES_WALL] = "wall",
    [PFL_MEASURES_WAIT] = "wait",         [PFL_MEASURES_ALLOCATION] = "allocation",
    [PFL_MEASURES_SNAPSHOT] = "snapshot",
};

pfl_error *pfl_add_profile_metric(struct pfl_source *source, pfl_name name, const char *unit, enum pfl_metric_kind kind)
{
    struct metrics_row row = {pfl_dict_str(&source->names, name), pfl_cstr(unit), pfl_cstr("samples"), 1,
                              .kind = pfl_cstr(kind_names[kind])};
    return metrics_add(source->held.of[TABLE_metrics], row);
}

enum pfl_metric_kind pfl_metric_kind(struct metrics_row metric)
{
    for (unsigned kind = PFL_MEASURES_CPU; kind < COUNT_OF(kind_names); kind++)
        if (pfl_str_is(metric.kind, kind_names[kind]))
            return kind;
    return PFL_MEASURES_UNKNOWN;
}
