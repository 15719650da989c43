// Regions and I/O as samples: one for each stretch of time in which a slice is the innermost, weighing that time.
#include "export/firefox.h"
#include "import/stacks.h"

/** The profiler is slow with many more, and the stack chart shows the same. */
enum { MOST_MARKERS = 500000 };

static const struct pfl_loss_kind no_markers = {
    "other_events", "there are too many slices to be markers as well as samples", NULL,
    "the call tree and the stack chart have them all; for markers, narrow it with --from, --to or --track", false};

struct converting {
    struct firefox *firefox;
    struct firefox_series series;
    struct pfl_map frames;
    struct pfl_tree paths; /**< Labelled with frames. */
    uint32_t first_stack;  /**< That of the tree's first node, since the samples' stacks come before. */
    struct {
        uint32_t stack;
        int64_t since;
    } subtracks[PFL_MOST_SUBTRACKS];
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
    struct frames_row frame = pfl_frame_of(name);
    frame.frame = *out;
    TRY(frames_add(&firefox->frames, frame));
    return pfl_map_put(&converting->frames, category, slice->name, *out);
}

static pfl_error *step(void *context, unsigned subtrack, const struct pfl_slice *slice, bool begins)
{
    struct converting *converting = context;
    struct pfl_exporting *exporting = converting->firefox->exporting;
    uint32_t *stack = &converting->subtracks[subtrack].stack, frame;
    int64_t since = converting->subtracks[subtrack].since,
            now = converting->subtracks[subtrack].since = begins ? slice->start : slice->end;
    if (*stack != PFL_NONE && now > since)
        TRY(VEC_PUSH(&converting->series.samples, (struct firefox_sample){since, now - since, *stack}));
    if (!begins) {
        *stack = exporting->stacks.at[*stack].parent;
        return NULL;
    }
    TRY(find_frame(converting, slice, &frame));
    uint32_t caller = *stack, node = caller == PFL_NONE ? PFL_ROOT_NODE : caller - converting->first_stack + 1;
    TRY(pfl_tree_child(&converting->paths, node, frame, &node));
    *stack = converting->first_stack + node - 1;
    return *stack < exporting->stacks.count ? NULL
                                            : VEC_PUSH(&exporting->stacks, (struct stacks_row){*stack, caller, frame});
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
    struct converting converting = {.firefox = firefox, .first_stack = (uint32_t)firefox->exporting->stacks.count};
    for (size_t i = 0; i < PFL_MOST_SUBTRACKS; i++)
        converting.subtracks[i].stack = PFL_NONE;
    pfl_error *error = convert(&converting);
    free(converting.series.samples.at);
    pfl_map_free(&converting.frames);
    pfl_tree_free(&converting.paths);
    return error;
}
