#include "subjects/profile/page/timeline.h"

#include "base/number.h"
#include "subjects/profile/page/recorded.h"

pfl_error *pfl_shared_timeline_begin(pfl_trace *trace, const struct pfl_job *job, struct pfl_page *page,
                                     struct pfl_shared_timeline *out)
{
    TRY(pfl_align_clocks(trace, job, PFL_LIST(&TABLE_samples, &TABLE_slices), &out->clocks));
    TRY(ALLOCATE(out->added, trace->entries.count));
    for (size_t i = 0; i < trace->entries.count; i++)
        out->timed += out->clocks.of[i].kind != PFL_CLOCK_NONE;
    out->block = pfl_page_timeline(
        page, PFL_CARD("timeline", "Time line",
                       out->timed > 1 ? "Drag across it to zoom in. A track of samples shows their innermost functions."
                                      : "Drag across it to zoom in."));
    return NULL;
}

pfl_error *pfl_shared_timeline_add(struct pfl_shared_timeline *timeline, struct pfl_recorded *recorded)
{
    struct pfl_clock clock = timeline->clocks.of[recorded->source->number];
    struct pfl_str path = sources_get(recorded->tables->of[TABLE_sources], 0).path;
    const char *note = clock.kind == PFL_CLOCK_ASSUMED   ? " (no common clock: assumed to start with the others)"
                       : clock.kind == PFL_CLOCK_BY_HAND ? " (placed by --align)"
                                                         : "";
    const char *heading = timeline->timed > 1 ? pfl_page_format(recorded->page, "%.*s%s", STR_ARGS(path), note) : "";
    TRY(pfl_add_timed_tracks(recorded, timeline->block, pfl_cstr(heading)));
    timeline->added[recorded->source->number] = true;
    timeline->tracks_left_out += recorded->timed_left_out;
    if (timeline->timed > 1 && clock.kind == PFL_CLOCK_ASSUMED)
        pfl_putf(&timeline->assumed, "%s%.*s", timeline->assumed.size ? ", " : "", STR_ARGS(path));
    return pfl_buffer_check(&timeline->assumed);
}

pfl_error *pfl_shared_timeline_end(const struct pfl_pages *pages, const struct pfl_table_set *sources, size_t count)
{
    struct pfl_shared_timeline *timeline = pages->timeline;
    struct pfl_page *page = timeline->block->page;
    size_t sources_left_out = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = sources[i].of[TABLE_sources]->source;
        if (timeline->added[number] || timeline->clocks.of[number].kind == PFL_CLOCK_NONE)
            continue;
        if (i >= PFL_MOST_PICTURED) {
            sources_left_out++;
            continue;
        }
        SCOPED(pfl_recorded_free) struct pfl_recorded recorded = {0};
        TRY(pfl_read_recorded(pages, &sources[i], page, &recorded));
        TRY(pfl_shared_timeline_add(timeline, &recorded));
    }
    pfl_page_title(page, pfl_cstr(""), pfl_cstr(""));
    pfl_page_move_to_end(timeline->block);
    if (timeline->assumed.size)
        pfl_page_remarkf(page,
                         "No common clock is known for %s: each is only assumed to start with the time line. "
                         "--align SOURCE=OFFSET moves one.",
                         pfl_buffer_cstr(&timeline->assumed));
    if (timeline->tracks_left_out)
        pfl_page_remarkf(page, "The page has no room for %zu more track%s; --track picks some.",
                         timeline->tracks_left_out, pfl_plural((int64_t)timeline->tracks_left_out));
    if (sources_left_out)
        pfl_page_remarkf(page, "It leaves out %zu more source%s.", sources_left_out,
                         pfl_plural((int64_t)sources_left_out));
    return NULL;
}

void pfl_shared_timeline_free(struct pfl_shared_timeline *timeline)
{
    pfl_clocks_free(&timeline->clocks);
    free(timeline->added);
    pfl_buffer_free(&timeline->assumed);
}
