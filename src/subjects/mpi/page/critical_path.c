// The pictures of the critical path: its course through the tracks, and the regions on it.
#include "base/text.h"
#include "subjects/mpi/page/parts.h"

enum { MOST_TRACKS = 256, FEWEST_TRACKS = 16, MOST_SPANS = 20000, FEWEST_SPANS = 64, MOST_REGIONS = 12 };

/** The part of the path that lies on one track. */
struct visit {
    uint32_t track;
    int64_t duration;
    bool shown;
    struct pfl_spans spans;
};

typedef VEC(struct visit) visit_list;

static void free_visits(visit_list *visits)
{
    for (size_t i = 0; i < visits->count; i++)
        pfl_spans_free(&visits->at[i].spans);
    free(visits->at);
}

static int longest_first(const void *left, const void *right)
{
    const struct visit *a = left, *b = right;
    return a->duration != b->duration ? ORDER(b->duration, a->duration) : ORDER(a->track, b->track);
}

static int by_track(const void *left, const void *right)
{
    const struct visit *a = left, *b = right;
    return ORDER(a->track, b->track);
}

pfl_error *pfl_page_critical_timeline(const struct pfl_mpi_section *section)
{
    struct pfl_page *page = section->page;
    const struct pfl_batch *path = section->tables->of[TABLE_critical_path];
    if (!path->rows || !section->tracks.count)
        return NULL;
    SCOPED(free_visits) visit_list visits = {0};
    for (uint32_t track = 0; track < section->tracks.count; track++)
        TRY(VEC_PUSH(&visits, (struct visit){track}));
    for (size_t i = 0; i < path->rows; i++)
        visits.at[critical_path_get(path, i).track].duration += critical_path_get(path, i).duration;

    VEC_SORT(&visits, longest_first);
    int64_t length = 0, dropped_length = 0, shown = 0, dropped = 0;
    for (size_t i = 0; i < visits.count && visits.at[i].duration; i++) {
        struct visit *visit = &visits.at[i];
        visit->shown = i < pfl_mpi_room(section, MOST_TRACKS, FEWEST_TRACKS) || section->tracks.at[visit->track].named;
        length += visit->duration;
        dropped_length += visit->shown ? 0 : visit->duration;
        shown += visit->shown;
        dropped += !visit->shown;
    }
    VEC_SORT(&visits, by_track);

    pfl_name name = pfl_page_name(page, pfl_cstr("on the critical path"));
    size_t room = pfl_mpi_room(section, MOST_SPANS / (size_t)MAX(shown, 1), FEWEST_SPANS);
    for (size_t i = 0; i < path->rows; i++) {
        struct critical_path_row row = critical_path_get(path, i);
        visits.at[row.track].spans.room = room;
        if (visits.at[row.track].shown)
            TRY(pfl_spans_add(&visits.at[row.track].spans, row.start, row.duration, name, 0));
    }
    struct pfl_block *timeline = pfl_page_timeline(
        page, PFL_CARD(.id = "critical", .title = "Critical path",
                       .about = "The chain of work that set the run time, as it passes from rank to rank."));
    for (size_t i = 0; i < visits.count; i++)
        if (visits.at[i].shown)
            pfl_timeline_add(
                timeline,
                &(struct pfl_timeline_track){section->tracks.at[i].label, .plain = true, .shift = section->shift},
                &visits.at[i].spans);
    if (dropped)
        pfl_page_remarkf(
            page, "This leaves out %s track%s with %s of the path. `perfloom table critical_path` has it all.",
            pfl_human_count(dropped).text, pfl_plural(dropped), pfl_human_percent(dropped_length, length).text);
    return NULL;
}

void pfl_page_critical_regions(const struct pfl_mpi_section *section)
{
    struct pfl_page *page = section->page;
    const struct pfl_batch *regions = section->tables->of[TABLE_critical_profile];
    if (!regions->rows)
        return;
    struct pfl_block *chart = pfl_page_bars(page,
                                            PFL_CARD(.id = "critical-regions", .title = "Regions on the critical path",
                                                     .about = "Imbalance is what sharing the work evenly could save.",
                                                     .half = section->tables->of[TABLE_message_matrix]->rows),
                                            (struct pfl_axis){"Own time on the path", "ns"});
    pfl_bars_series(chart, pfl_cstr("up to the mean rank's"));
    pfl_bars_series(chart, pfl_cstr("imbalance"));
    int64_t dropped = 0, dropped_length = 0;
    for (size_t i = 0; i < regions->rows; i++) {
        struct critical_profile_row row = critical_profile_get(regions, i);
        struct pfl_str name = row.name.size ? pfl_bare_name(row.name) : pfl_cstr("no region");
        int64_t imbalance = MAX(row.imbalance, 0);
        if (i < MAX(section->top, MOST_REGIONS) || pfl_page_keeps(page, name)) {
            pfl_bars_add(chart, name, (double[]){(double)(row.duration - imbalance), (double)imbalance}, 2);
        } else {
            dropped++;
            dropped_length += row.duration;
        }
    }
    if (dropped)
        pfl_page_remarkf(page, "This leaves out %s other region%s, with %s in all.", pfl_human_count(dropped).text,
                         pfl_plural(dropped), pfl_human_time(dropped_length).text);
}
