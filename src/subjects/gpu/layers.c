#include "subjects/gpu/layers.h"

static pfl_error *share_out(const struct gpu_sharing *sharing, unsigned level, int64_t from, int64_t to)
{
    if (from >= to)
        return NULL;
    if (level == sharing->count)
        return sharing->take(sharing->context, level, (struct gpu_interval){from, to});
    const gpu_layer *layer = &sharing->layers[level];
    for (size_t i = FIRST_WITHOUT(j, 0, layer->count, layer->at[j].end <= from);
         i < layer->count && layer->at[i].start < to; i++) {
        struct gpu_interval piece = {MAX(layer->at[i].start, from), MIN(layer->at[i].end, to), layer->at[i].label};
        TRY(share_out(sharing, level + 1, from, piece.start));
        TRY(sharing->take(sharing->context, level, piece));
        from = piece.end;
    }
    return share_out(sharing, level + 1, from, to);
}

pfl_error *gpu_share_out(const struct gpu_sharing *sharing, int64_t from, int64_t to)
{
    return share_out(sharing, 0, from, to);
}
