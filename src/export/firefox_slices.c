// Regions and I/O as samples: one for each stretch of time in which a slice is the innermost, weighing that time.
#include "export/firefox.h"

/** The profiler is slow with many more, and the stack chart shows the same. */
enum { MOST_MARKERS = 500000 };

static const struct pfl_loss_kind no_markers = {
    "other_events", "there are too many slices to be markers as well as samples", NULL,
    "the call tree and the stack chart have them all; for markers, narrow it with --from, --to or --track", false};

struct converting {
    struct firefox *firefox;
    struct firefox_series series;
    struct pfl_map frames, stacks;
    struct {
        uint32_t stack;
        int64_t since;
    } lanes[PFL_MOST_LANES];
};

// The same file is read and written, through several layers, so outside regions the category is part of the name.
static pfl_error *find_frame(struct converting *converting, const struct pfl_slice *slice, uint32_t *out)
{
    struct firefox *firefox = converting->firefox;
    struct pfl_dict *names = &firefox->exporting->source->names;
    pfl_name category = slice->is_region ? 0 : slice->category, name = slice->name;
    *out = pfl_map_get(&converting->frames, category, name);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)firefox->frames.rows;
    if (category || !name)
        TRY(pfl_internf(names, &name, "%s %s", pfl_dict_cstr(names, category), pfl_dict_cstr(names, name)));
    uint32_t function;
    TRY(pfl_functions_region(&firefox->exporting->functions, name, &function));
    TRY(VEC_PUSH(&firefox->exporting->functions.of_frames, function));
    TRY(frames_add(&firefox->frames, (struct frames_row){*out, name, .address = PFL_NULL_U64, .line = PFL_NONE,
                                                         .binary = PFL_NONE, .symbol_start = PFL_NULL_U64}));
    return pfl_map_put(&converting->frames, category, slice->name, *out);
}

static pfl_error *step(void *context, unsigned lane, const struct pfl_slice *slice, bool begins)
{
    struct converting *converting = context;
    struct pfl_exporting *exporting = converting->firefox->exporting;
    uint32_t *stack = &converting->lanes[lane].stack, frame;
    int64_t since = converting->lanes[lane].since,
            now = converting->lanes[lane].since = begins ? slice->start : slice->end;
    if (*stack != PFL_NONE && now > since)
        TRY(VEC_PUSH(&converting->series.samples, (struct firefox_sample){since, now - since, *stack}));
    if (!begins) {
        *stack = exporting->stacks.at[*stack].parent;
        return NULL;
    }
    TRY(find_frame(converting, slice, &frame));
    struct stacks_row row = {(uint32_t)exporting->stacks.count, *stack, frame};
    *stack = MIN(pfl_map_get(&converting->stacks, row.parent, frame), row.stack);
    if (*stack != row.stack)
        return NULL;
    TRY(VEC_PUSH(&exporting->stacks, row));
    return pfl_map_put(&converting->stacks, row.parent, frame, row.stack);
}

static pfl_error *convert(struct converting *converting)
{
    struct firefox *firefox = converting->firefox;
    size_t count = 0;
    TRY(pfl_intern(&firefox->exporting->source->names, pfl_cstr("time"), &firefox->slice_metric));
    for (struct firefox_track *track = firefox->tracks; track < firefox->tracks + firefox->track_count; track++) {
        if (track->series.count && track->slices.count && !track->slices.at[0].is_region)
            track->slices.count = 0; // They are off-CPU time, which its samples have.
        count += track->slices.count;
        TRY(pfl_nest_slices(firefox->exporting->job, &track->slices, step, converting, &firefox->exporting->losses));
        converting->series.metric = firefox->slice_metric;
        if (track->slices.count)
            TRY(VEC_PUSH(&track->series, converting->series));
        converting->series = (struct firefox_series){0};
    }
    for (size_t i = 0; count > MOST_MARKERS && i < firefox->track_count; i++)
        firefox->tracks[i].slices.count = 0;
    return pfl_lose(&firefox->exporting->losses, &no_markers, count > MOST_MARKERS, "%s", "");
}

pfl_error *firefox_sample_slices(struct firefox *firefox)
{
    struct converting converting = {.firefox = firefox};
    for (size_t i = 0; i < PFL_MOST_LANES; i++)
        converting.lanes[i].stack = PFL_NONE;
    pfl_error *error = convert(&converting);
    free(converting.series.samples.at);
    pfl_map_free(&converting.frames);
    pfl_map_free(&converting.stacks);
    return error;
}
