#include "subjects/profile/page/difference.h"

#include "base/number.h"
#include "subjects/profile/flames.h"

#define LEAST_SHARE 0.0002

enum { MOST_BOXES = 30000 };

static bool is_shown(const struct pfl_flames *flames, const struct pfl_flame *flame, double share)
{
    return pfl_share(flame->total[PFL_BASELINE], flames->whole[PFL_BASELINE]) >= share ||
           pfl_share(flame->total[PFL_CANDIDATE], flames->whole[PFL_CANDIDATE]) >= share;
}

static size_t count_shown(const struct pfl_flames *flames, double share)
{
    size_t count = 0;
    for (size_t i = 0; i < flames->list.count; i++)
        count += is_shown(flames, &flames->list.at[i], share);
    return count;
}

static void add_box(struct pfl_block *graph, const struct pfl_flames *flames, const struct pfl_flame *flame,
                    uint32_t parent)
{
    pfl_flame_graph_add(
        graph, (struct pfl_box){parent, pfl_page_name(graph->page, pfl_dict_str(&flames->names, flame->name)),
                                pfl_page_name(graph->page, pfl_dict_str(&flames->names, flame->module)),
                                (double)flame->total[PFL_CANDIDATE] / pfl_flames_divisor(flames, PFL_CANDIDATE),
                                (double)flame->total[PFL_BASELINE] / pfl_flames_divisor(flames, PFL_BASELINE)});
}

static pfl_error *add_boxes(struct pfl_block *graph, const struct pfl_flames *flames, double share)
{
    SCOPED_VEC VEC(uint32_t) parents = {0}; // By depth.
    add_box(graph, flames, &(struct pfl_flame){.total = {flames->whole[PFL_BASELINE], flames->whole[PFL_CANDIDATE]}},
            0);
    for (uint32_t i = 0, number = 1; i < flames->list.count; i++) {
        const struct pfl_flame *flame = &flames->list.at[i];
        if (!is_shown(flames, flame, share))
            continue;
        TRY(VEC_EXTEND(&parents, (size_t)flame->depth + 2, 0));
        add_box(graph, flames, flame, parents.at[flame->depth]);
        parents.at[flame->depth + 1] = number++;
    }
    return NULL;
}

pfl_error *pfl_add_difference(pfl_trace *baseline, pfl_trace *candidate, const double seconds[2],
                              const struct pfl_job *job, struct pfl_page *page)
{
    if (!page->pictures)
        return NULL;
    SCOPED(pfl_flames_free) struct pfl_flames flames = {0};
    TRY(pfl_gather_flames(baseline, candidate, job, LEAST_SHARE, &flames));
    if (flames.whole[PFL_BASELINE] <= 0 || flames.whole[PFL_CANDIDATE] <= 0)
        return NULL;
    memcpy(flames.seconds, seconds, sizeof flames.seconds);
    double share = LEAST_SHARE;
    while (count_shown(&flames, share) > MOST_BOXES)
        share *= 2;
    const char *about =
        pfl_page_format(page,
                        "A box is as wide as its share of the candidate's %s, and coloured by how its cost per "
                        "%s changed. Colours are no verdicts: the causes have the tests.",
                        pfl_dict_cstr(&flames.names, flames.metric), seconds[0] > 0 ? "second" : "recording");
    struct pfl_block *graph = pfl_page_flame_graph(page, PFL_CARD("difference", "Differential flame graph", about),
                                                   pfl_dict_cstr(&flames.names, flames.unit));
    TRY(add_boxes(graph, &flames, share));
    SCOPED_BUFFER(percent);
    pfl_put_fixed(&percent, 100 * share, 2);
    pfl_page_remarkf(
        page, "What has under %s%% of a recording counts only in its caller, so a narrow box may seem new or gone.",
        pfl_buffer_cstr(&percent));
    return pfl_buffer_check(&percent);
}
