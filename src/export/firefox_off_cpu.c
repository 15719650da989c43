// Off-CPU samples join their thread's others. The profiler colours a sample by its innermost frame, and merges frames
// by function, so each gets a copy of that frame in a category of its own.
#include "export/firefox.h"

struct copying {
    struct firefox *firefox;
    struct pfl_map frames, stacks;
};

static pfl_error *copy_frame(struct copying *copying, uint32_t *frame)
{
    struct firefox *firefox = copying->firefox;
    struct pfl_functions *functions = &firefox->exporting->functions;
    uint32_t original = *frame;
    *frame = pfl_map_get(&copying->frames, 0, original);
    if (*frame != PFL_NONE)
        return NULL;
    struct frames_row row = frames_get(&firefox->frames, original);
    uint32_t function = functions->of_frames.at[original];
    *frame = row.frame = (uint32_t)firefox->frames.rows;
    TRY(frames_add(&firefox->frames, row));
    TRY(VEC_PUSH(&functions->of_frames, function));
    return pfl_map_put(&copying->frames, 0, original, *frame);
}

static pfl_error *copy_stack(struct copying *copying, uint32_t *stack)
{
    struct pfl_exporting *exporting = copying->firefox->exporting;
    uint32_t original = *stack;
    *stack = original == PFL_NONE ? PFL_NONE : pfl_map_get(&copying->stacks, 0, original);
    if (*stack != PFL_NONE || original == PFL_NONE)
        return NULL;
    struct stacks_row row = exporting->stacks.at[original];
    *stack = row.stack = (uint32_t)exporting->stacks.count;
    TRY(copy_frame(copying, &row.frame));
    TRY(VEC_PUSH(&exporting->stacks, row));
    return pfl_map_put(&copying->stacks, 0, original, *stack);
}

static pfl_error *merge_track(struct copying *copying, struct firefox_track *track, pfl_name off_cpu, pfl_name on_cpu)
{
    struct firefox_series *off = NULL, *on = NULL;
    for (size_t i = 0; i < track->series.count; i++) {
        off = track->series.at[i].metric == off_cpu ? &track->series.at[i] : off;
        on = track->series.at[i].metric == on_cpu ? &track->series.at[i] : on;
    }
    if (!off)
        return NULL;
    for (size_t i = 0; i < off->samples.count; i++) {
        TRY(copy_stack(copying, &off->samples.at[i].stack));
        off->samples.at[i].is_off_cpu = true;
    }
    off->metric = on_cpu;
    if (!on || on == off)
        return NULL;
    for (size_t i = 0; i < off->samples.count; i++)
        TRY(VEC_PUSH(&on->samples, off->samples.at[i]));
    free(off->samples.at);
    *off = track->series.at[--track->series.count];
    return NULL;
}

pfl_error *firefox_merge_off_cpu(struct firefox *firefox)
{
    struct pfl_source *source = firefox->exporting->source;
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    pfl_name off_cpu = 0, on_cpu = 0;
    for (size_t i = metrics->rows; i--;) {
        struct metrics_row row = metrics_get(metrics, i);
        if (pfl_str_is(row.table, "samples") && pfl_str_is(row.unit, "ns"))
            *(row.off_cpu ? &off_cpu : &on_cpu) = pfl_dict_find(&source->names, row.metric);
    }
    firefox->first_off_cpu_frame = (uint32_t)firefox->frames.rows;
    struct copying copying = {.firefox = firefox};
    pfl_error *error = NULL;
    for (size_t i = 0; off_cpu && !error && i < firefox->track_count; i++)
        error = merge_track(&copying, &firefox->tracks[i], off_cpu, on_cpu ? on_cpu : off_cpu);
    pfl_map_free(&copying.frames);
    pfl_map_free(&copying.stacks);
    return error;
}
