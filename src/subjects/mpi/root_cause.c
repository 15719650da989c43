#include "subjects/mpi/root_cause.h"

/** Above this share of a region's delays, one track is called their cause. */
#define CLEAR_CULPRIT (2.0 / 3)
/** If no region has this share of all delays, none is named. */
#define NOTABLE_REGION 0.2

// The delays are in the order of the tracks, so one track's part is a run of them.
static struct pfl_root_cause sum_cause(const struct pfl_tree *tree, const pfl_delay_list *delays, pfl_name region,
                                       bool any_region)
{
    struct pfl_root_cause cause = {.region = region};
    struct pfl_delay_cost own = {0}, most = {0};
    for (size_t i = 0; i < delays->count; i++) {
        const struct pfl_delay *delay = &delays->at[i];
        if (i && delay->track != delay[-1].track)
            own = (struct pfl_delay_cost){0};
        if (!any_region && tree->nodes.at[delay->node].label != region)
            continue;
        pfl_delay_add(&own, &delay->cost, 1);
        pfl_delay_add(&cause.cost, &delay->cost, 1);
        if (pfl_delay_total(&own) > pfl_delay_total(&most)) {
            most = own;
            cause.culprit = delay->track;
            cause.kind = delay->kind;
        }
    }
    cause.share = pfl_delay_total(&most) / pfl_delay_total(&cause.cost);
    cause.alone = cause.share > CLEAR_CULPRIT;
    cause.cost = cause.alone ? most : cause.cost;
    return cause;
}

static int costliest_first(const void *left, const void *right)
{
    const struct pfl_root_cause *a = left, *b = right;
    int order = ORDER(pfl_delay_total(&b->cost), pfl_delay_total(&a->cost));
    return order ? order : ORDER(a->culprit, b->culprit);
}

pfl_error *pfl_find_root_causes(const struct pfl_study *study, const struct pfl_tree *tree,
                                const pfl_delay_list *delays, struct pfl_root_causes *out)
{
    *out = (struct pfl_root_causes){0};
    SCOPED_VEC VEC(double) by_name = {0};
    for (size_t i = 0; i < delays->count; i++) {
        pfl_name name = tree->nodes.at[delays->at[i].node].label;
        TRY(VEC_EXTEND(&by_name, (size_t)name + 1, 0));
        by_name.at[name] += pfl_delay_total(&delays->at[i].cost);
        out->explained += pfl_delay_total(&delays->at[i].cost);
    }
    while (by_name.count && out->count < PFL_MOST_ROOT_CAUSES) {
        pfl_name most = 0;
        for (pfl_name name = 1; name < by_name.count; name++)
            if (by_name.at[name] > by_name.at[most] ||
                (by_name.at[name] > 0 && by_name.at[name] == by_name.at[most] && pfl_name_order(study, name, most) < 0))
                most = name;
        if (by_name.at[most] <= 0)
            break;
        bool spread = !out->count && by_name.at[most] < NOTABLE_REGION * out->explained;
        out->at[out->count++] = sum_cause(tree, delays, spread ? 0 : most, spread);
        by_name.at[most] = 0;
        if (spread)
            break;
    }
    pfl_sort(out->at, out->count, sizeof *out->at, costliest_first);
    return NULL;
}
