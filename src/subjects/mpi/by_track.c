#include "subjects/mpi/by_track.h"

/** With more tracks than this, an item of the pipeline is a run of them. */
enum { MOST_RUNS = 512 };

unsigned pfl_track_slots(const struct pfl_study *study, uint32_t count)
{
    return pfl_pool_slots(study->job->caller->pool, MIN(count, MOST_RUNS));
}

static pfl_error *visit_run(void *context, size_t index, unsigned slot)
{
    const struct pfl_track_visitor *visitor = context;
    size_t runs = MIN(visitor->count, MOST_RUNS);
    for (size_t track = index * visitor->count / runs; track < (index + 1) * visitor->count / runs; track++)
        TRY(visitor->visit(visitor->context, (uint32_t)track, slot));
    return NULL;
}

static pfl_error *commit_run(void *context, size_t index, unsigned slot)
{
    const struct pfl_track_visitor *visitor = context;
    return visitor->commit ? visitor->commit(visitor->context, slot) : NULL;
}

pfl_error *pfl_visit_tracks(const struct pfl_study *study, const struct pfl_track_visitor *visitor)
{
    return pfl_pool_run(study->job->caller->pool,
                        &(struct pfl_pipeline){(void *)visitor, MIN(visitor->count, MOST_RUNS),
                                               pfl_track_slots(study, visitor->count), NULL, visit_run, commit_run});
}
