#include "export/sampled.h"

pfl_error *pfl_sampled_init(struct pfl_sampled *sampled, struct pfl_exporting *exporting)
{
    const struct pfl_source *source = exporting->source;
    *sampled = (struct pfl_sampled){exporting, pfl_batch_of(TABLE_frames, source->number, &source->names)};
    TRY(ALLOCATE(sampled->tracks, source->held.of[TABLE_tracks]->rows));
    sampled->track_count = source->held.of[TABLE_tracks]->rows;
    return NULL;
}

pfl_error *pfl_sampled_take(struct pfl_sampled *sampled, const struct pfl_batch *batch)
{
    for (size_t i = 0; batch->schema->table == TABLE_samples && i < batch->rows; i++)
        TRY(VEC_PUSH(&sampled->tracks[samples_get(batch, i).track], samples_get(batch, i)));
    return batch->schema->table == TABLE_frames ? pfl_batch_append(&sampled->frames, batch) : NULL;
}

void pfl_sampled_free(struct pfl_sampled *sampled)
{
    for (size_t i = 0; i < sampled->track_count; i++)
        free(sampled->tracks[i].at);
    free(sampled->tracks);
    pfl_batch_free(&sampled->frames);
}
