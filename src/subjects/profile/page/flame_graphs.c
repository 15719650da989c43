// The flame graphs of a source: from the roots and from the leaves, for all tracks and for each of the busiest.
//
// A graph grows by its heaviest missing box until its room is used, so every figure in it is exact.
#include "subjects/profile/costs.h"
#include "subjects/profile/page/recorded.h"

#include "base/number.h"
#include "subjects/profile/tables.h"

enum { MOST_BOXES = 24000, LEAST_BOXES = 100, MOST_CALLS = 30000, MOST_TRACKS = 128, FEWEST_TRACKS = 4 };
/** Each track's graphs take a pass over the whole tree. This bounds the nodes that all those passes visit. */
enum { MOST_VISITS = 4000000 };

struct member {
    uint32_t node;
    int64_t weight;
};

/** From the roots a box is one node. From the leaves it is the range of members whose next frame is its function. */
struct box {
    int64_t total;
    uint32_t parent, function, first, count;
};

struct graphing {
    struct pfl_recorded *recorded;
    struct pfl_tree *tree; /**< All "nodes" below are its places. */
    struct summary_row metric;
    const char *about;
    VEC(struct box) heap;
    VEC(struct member) members, spare;
    VEC(struct box) groups;
    uint32_t *group_of; /**< By function: an index of `groups` plus one, while grouping. */
};

static void end_graphing(struct graphing *graphing)
{
    free(graphing->heap.at);
    free(graphing->members.at);
    free(graphing->spare.at);
    free(graphing->groups.at);
    free(graphing->group_of);
}

static pfl_error *offer(struct graphing *graphing, struct box box)
{
    if (box.total <= 0)
        return NULL;
    size_t at = graphing->heap.count;
    TRY(VEC_PUSH(&graphing->heap, box));
    struct box *heap = graphing->heap.at;
    for (; at && heap[(at - 1) / 2].total < box.total; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = box;
    return NULL;
}

static struct box take_heaviest(struct graphing *graphing)
{
    struct box *heap = graphing->heap.at, heaviest = heap[0], last = heap[--graphing->heap.count];
    size_t at = 0, count = graphing->heap.count;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].total > heap[child].total;
        if (heap[child].total <= last.total)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return heaviest;
}

static pfl_error *offer_callees(struct graphing *graphing, struct box box, uint32_t number, int64_t *self)
{
    const struct pfl_tree *tree = graphing->tree;
    *self = pfl_tree_self(tree, box.first).weight;
    for (uint32_t child = box.first + 1; child < tree->ends[box.first]; child = tree->ends[child])
        TRY(offer(graphing, (struct box){pfl_tree_total(tree, child).weight, number, tree->labels[child], child}));
    return NULL;
}

// Sorts the box's members by their function, and moves each on to its caller. Those that have none are its `self`.
static pfl_error *offer_callers(struct graphing *graphing, struct box box, uint32_t number, int64_t *self)
{
    const uint32_t *labels = graphing->tree->labels;
    struct member *members = graphing->members.at + box.first, *spare = graphing->spare.at;
    size_t count = 0;
    *self = 0;
    graphing->groups.count = 0;
    for (size_t i = 0; i < box.count; i++) {
        uint32_t function = labels[members[i].node];
        if (!members[i].node) {
            *self += members[i].weight;
            continue;
        }
        if (!graphing->group_of[function]) {
            TRY(VEC_PUSH(&graphing->groups, (struct box){0, number, function}));
            graphing->group_of[function] = (uint32_t)graphing->groups.count;
        }
        struct box *group = &graphing->groups.at[graphing->group_of[function] - 1];
        group->total += members[i].weight;
        group->count++;
        spare[count++] = members[i];
    }
    for (uint32_t i = 0, first = box.first; i < graphing->groups.count; i++) {
        struct box *group = &graphing->groups.at[i];
        group->first = first;
        first += group->count;
        TRY(offer(graphing, *group));
    }
    for (size_t i = 0; i < count; i++) {
        struct box *group = &graphing->groups.at[graphing->group_of[labels[spare[i].node]] - 1];
        graphing->members.at[group->first++] =
            (struct member){graphing->recorded->parents[spare[i].node], spare[i].weight};
    }
    for (size_t i = 0; i < graphing->groups.count; i++)
        graphing->group_of[graphing->groups.at[i].function] = 0;
    return NULL;
}

/** `track` is NULL for all. */
static pfl_error *add_graph(struct graphing *graphing, const struct track_profile_row *track, bool inverted,
                            size_t room)
{
    const struct pfl_tree *tree = graphing->tree;
    graphing->heap.count = graphing->members.count = 0;
    for (uint32_t node = 1; inverted && node < tree->count; node++)
        if (pfl_tree_self(tree, node).weight)
            TRY(VEC_PUSH(&graphing->members, (struct member){node, pfl_tree_self(tree, node).weight}));
    TRY(VEC_RESERVE(&graphing->spare, graphing->members.count));
    TRY(offer(graphing, (struct box){pfl_tree_total(tree, 0).weight, .count = (uint32_t)graphing->members.count}));
    struct pfl_page *page = graphing->recorded->page;
    struct summary_row metric = graphing->metric;
    const struct pfl_card *card =
        PFL_CARD("flame", "Flame graph", graphing->about,
                 {{"Metric", metric.metric},
                  {metric.tracks > 1 ? "Thread" : NULL, track ? track->name : pfl_cstr("All")},
                  {"Inverted", pfl_cstr(inverted ? "inverted" : ""), true}});
    struct pfl_block *graph = pfl_page_flame_graph(page, card, inverted ? PFL_FLAME_INVERTED : PFL_FLAME_UPRIGHT,
                                                   pfl_page_format(page, "%.*s", STR_ARGS(metric.unit)));
    for (uint32_t number = 0; graphing->heap.count && number < room; number++) {
        struct box box = take_heaviest(graphing);
        int64_t self;
        TRY((inverted ? offer_callers : offer_callees)(graphing, box, number, &self));
        struct pfl_function function = number ? pfl_recorded_function(graphing->recorded, box.function)
                                              : (struct pfl_function){track ? pfl_page_name(page, track->name) : 0};
        pfl_flame_graph_add(
            graph, (struct pfl_box){box.parent, function.name, function.module, (double)box.total, (double)self});
    }
    if (graphing->heap.count)
        pfl_page_remarkf(page,
                         "To keep the page small, boxes of up to %s (%s) are left out. Their cost still counts in the "
                         "boxes above them.",
                         pfl_human_amount(graphing->heap.at[0].total, metric.unit).text,
                         pfl_human_percent(graphing->heap.at[0].total, pfl_tree_total(tree, 0).weight).text);
    return NULL;
}

/** `track` is NULL for all. */
static void weigh(struct pfl_recorded *recorded, struct summary_row metric, const struct track_profile_row *track)
{
    pfl_name code = pfl_str_is(metric.table, "samples") ? pfl_dict_find(&recorded->source->names, metric.metric) : 0;
    pfl_tree_clear(&recorded->tree);
    for (size_t i = 0; i < recorded->weights.count; i++) {
        const struct pfl_track_weight *weight = &recorded->weights.at[i];
        if (pfl_counts_for(recorded->source, weight->metric, code) && (!track || weight->track == track->track))
            pfl_tree_add(&recorded->tree, weight->node, (struct pfl_cost){0, weight->weight});
    }
    pfl_tree_sum(&recorded->tree);
}

static pfl_error *add_view(struct graphing *graphing, const struct track_profile_row *track, size_t room)
{
    weigh(graphing->recorded, graphing->metric, track);
    TRY(add_graph(graphing, track, false, MAX(room, LEAST_BOXES)));
    return add_graph(graphing, track, true, MAX(room / 2, LEAST_BOXES));
}

static size_t parts_of(const struct pfl_recorded *recorded)
{
    return recorded->parts * recorded->tables->of[TABLE_summary].rows;
}

pfl_error *pfl_add_flame_graphs(struct pfl_recorded *recorded, struct summary_row metric)
{
    const struct pfl_batch *busiest = &recorded->tables->of[TABLE_track_profile];
    size_t parts = parts_of(recorded);
    size_t tracks = MIN(MOST_TRACKS, MOST_VISITS / (recorded->tree.count + recorded->weights.count)) / parts;
    tracks = metric.tracks > 1 ? MIN(MAX(tracks, FEWEST_TRACKS), (size_t)metric.tracks) : 0;
    SCOPED(end_graphing) struct graphing graphing = {recorded, &recorded->tree, metric};
    graphing.about = "A box is as wide as its share of the whole, and what it calls is below it. Click one to zoom in.";
    if (tracks && tracks < (size_t)metric.tracks)
        graphing.about =
            pfl_page_format(recorded->page, "%s The menu has the %zu busiest of %s threads; --track picks others.",
                            graphing.about, tracks, pfl_human_count(metric.tracks).text);
    TRY(ALLOCATE(graphing.group_of, recorded->functions.list.count));
    TRY(add_view(&graphing, NULL, MOST_BOXES / parts));
    for (size_t i = 0, added = 0; i < busiest->rows && added < tracks; i++) {
        struct track_profile_row track = track_profile_get(busiest, i);
        if (pfl_str_order(track.metric, metric.metric) != 0)
            continue;
        TRY(add_view(&graphing, &track, MOST_BOXES / parts / tracks));
        added++;
    }
    return NULL;
}

struct call {
    uint32_t caller, callee, counted_up_to, turn;
    int64_t total;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    return a->total != b->total ? ORDER(b->total, a->total) : ORDER(a->turn, b->turn);
}

// In the cost under a call, recursion counts once.
pfl_error *pfl_add_calls(struct pfl_recorded *recorded, struct summary_row metric, struct pfl_block *table)
{
    const struct pfl_tree *tree = &recorded->tree;
    size_t room = MOST_CALLS / parts_of(recorded);
    weigh(recorded, metric, NULL);
    SCOPED_MAP(index);
    SCOPED_VEC VEC(struct call) calls = {0};
    for (uint32_t node = 1; node < tree->count; node++) {
        int64_t total = pfl_tree_total(tree, node).weight;
        uint32_t caller = tree->labels[recorded->parents[node]], callee = tree->labels[node];
        if (!total || !recorded->parents[node])
            continue;
        uint32_t at = pfl_map_get(&index, caller, callee);
        if (at == PFL_NONE) {
            at = (uint32_t)calls.count;
            TRY(VEC_PUSH(&calls, (struct call){caller, callee, .turn = at}));
            TRY(pfl_map_put(&index, caller, callee, at));
        }
        calls.at[at].total += node >= calls.at[at].counted_up_to ? total : 0;
        calls.at[at].counted_up_to = MAX(calls.at[at].counted_up_to, tree->ends[node]);
    }
    VEC_SORT(&calls, heaviest_first);
    for (size_t i = 0; i < MIN(calls.count, room); i++) {
        struct pfl_function caller = pfl_recorded_function(recorded, calls.at[i].caller);
        struct pfl_function callee = pfl_recorded_function(recorded, calls.at[i].callee);
        pfl_table_add_call(table, (struct pfl_call){caller.name, caller.module, callee.name, callee.module,
                                                    (double)calls.at[i].total});
    }
    if (calls.count > room)
        pfl_page_remarkf(recorded->page, "Calls of up to %s are left out of the callers and callees.",
                         pfl_human_amount(calls.at[room].total, metric.unit).text);
    return NULL;
}
