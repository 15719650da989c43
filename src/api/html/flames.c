// The flame graphs of a source: from the roots and from the leaves, for all tracks and for each of the busiest.
//
// A graph grows by its heaviest missing box until its room is used, so every figure in it is exact.
#include "api/html/detail.h"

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
    struct pfl_detail *detail;
    struct pfl_tree tree; /**< All "nodes" below are its places. */
    uint32_t *parents;
    VEC(struct box) heap;
    VEC(struct member) members, spare;
    VEC(struct box) groups;
    uint32_t *group_of; /**< By function: an index of `groups` plus one, while grouping. */
};

static void end_graphing(struct graphing *graphing)
{
    pfl_tree_free(&graphing->tree);
    free(graphing->parents);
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
    const struct pfl_tree *tree = &graphing->tree;
    *self = pfl_tree_self(tree, box.first).weight;
    for (uint32_t child = box.first + 1; child < tree->ends[box.first]; child = tree->ends[child])
        TRY(offer(graphing, (struct box){pfl_tree_total(tree, child).weight, number, tree->labels[child], child}));
    return NULL;
}

// Sorts the box's members by their function, and moves each on to its caller. Those that have none are its `self`.
static pfl_error *offer_callers(struct graphing *graphing, struct box box, uint32_t number, int64_t *self)
{
    const uint32_t *labels = graphing->tree.labels;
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
        graphing->members.at[group->first++] = (struct member){graphing->parents[spare[i].node], spare[i].weight};
    }
    for (size_t i = 0; i < graphing->groups.count; i++)
        graphing->group_of[graphing->groups.at[i].function] = 0;
    return NULL;
}

// A box is its parent's number, its function, its total and its self. The first is the root.
static pfl_error *put_graph(struct pfl_buffer *json, struct graphing *graphing, bool inverted, size_t room)
{
    const struct pfl_tree *tree = &graphing->tree;
    graphing->heap.count = graphing->members.count = 0;
    for (uint32_t node = 1; inverted && node < tree->count; node++)
        if (pfl_tree_self(tree, node).weight)
            TRY(VEC_PUSH(&graphing->members, (struct member){node, pfl_tree_self(tree, node).weight}));
    TRY(VEC_RESERVE(&graphing->spare, graphing->members.count));
    TRY(offer(graphing, (struct box){pfl_tree_total(tree, 0).weight, .count = (uint32_t)graphing->members.count}));
    pfl_html_key(json, inverted ? "inverted" : "upright");
    pfl_puts(json, "{\"boxes\":[");
    for (uint32_t number = 0; graphing->heap.count && number < room; number++) {
        struct box box = take_heaviest(graphing);
        uint32_t function;
        int64_t self;
        TRY((inverted ? offer_callers : offer_callees)(graphing, box, number, &self));
        TRY(pfl_detail_mention(graphing->detail, box.function, &function));
        PUT_INTEGERS(json, box.parent, function, box.total, self);
    }
    pfl_puts(json, "],\"heaviest_left_out\":");
    pfl_put_i64(json, graphing->heap.count ? graphing->heap.at[0].total : 0);
    pfl_putc(json, '}');
    return NULL;
}

/** `track` is NULL for all. */
static pfl_error *put_view(struct pfl_buffer *json, struct graphing *graphing, pfl_name metric,
                           const struct track_profile_row *track, size_t room)
{
    const struct pfl_detail *detail = graphing->detail;
    pfl_tree_clear(&graphing->tree);
    for (size_t i = 0; i < detail->weights.count; i++) {
        const struct pfl_weight *weight = &detail->weights.at[i];
        if (weight->metric == metric && (!track || weight->track == track->track))
            pfl_tree_add(&graphing->tree, weight->node, (struct pfl_cost){0, weight->weight});
    }
    pfl_tree_sum(&graphing->tree);
    pfl_html_next(json);
    pfl_puts(json, "{\"track\":");
    pfl_html_put_name(json, track ? track->name : (struct pfl_str){0});
    TRY(put_graph(json, graphing, false, MAX(room, LEAST_BOXES)));
    TRY(put_graph(json, graphing, true, MAX(room / 2, LEAST_BOXES)));
    pfl_putc(json, '}');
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

// A call is its caller, its callee, and the cost under it, in which recursion counts once.
static pfl_error *put_calls(struct pfl_buffer *json, struct graphing *graphing, size_t room)
{
    const struct pfl_tree *tree = &graphing->tree;
    SCOPED_MAP(index);
    SCOPED_VEC VEC(struct call) calls = {0};
    for (uint32_t node = 1; node < tree->count; node++) {
        int64_t total = pfl_tree_total(tree, node).weight;
        uint32_t caller = tree->labels[graphing->parents[node]], callee = tree->labels[node];
        if (!total || !graphing->parents[node])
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
    pfl_html_key(json, "calls");
    pfl_putc(json, '[');
    for (size_t i = 0; i < MIN(calls.count, room); i++) {
        uint32_t caller, callee;
        TRY(pfl_detail_mention(graphing->detail, calls.at[i].caller, &caller));
        TRY(pfl_detail_mention(graphing->detail, calls.at[i].callee, &callee));
        PUT_INTEGERS(json, caller, callee, calls.at[i].total);
    }
    pfl_puts(json, "],\"heaviest_call_left_out\":");
    pfl_put_i64(json, calls.count > room ? calls.at[room].total : 0);
    return NULL;
}

static pfl_error *put_metric(struct pfl_buffer *json, struct graphing *graphing, struct summary_row metric)
{
    const struct pfl_detail *detail = graphing->detail;
    const struct pfl_batch *busiest = &detail->tables->of[TABLE_track_profile];
    size_t parts = detail->parts * detail->tables->of[TABLE_summary].rows;
    size_t tracks = MIN(MOST_TRACKS, MOST_VISITS / (detail->nodes.count + detail->weights.count)) / parts;
    tracks = metric.tracks > 1 ? MIN(MAX(tracks, FEWEST_TRACKS), (size_t)metric.tracks) : 0;
    pfl_name code = pfl_str_is(metric.table, "samples") ? pfl_dict_find(&detail->source->names, metric.metric) : 0;
    pfl_html_next(json);
    pfl_puts(json, "{\"all\":");
    TRY(put_view(json, graphing, code, NULL, MOST_BOXES / parts));
    TRY(put_calls(json, graphing, MOST_CALLS / parts));
    pfl_puts(json, ",\"tracks\":[");
    for (size_t i = 0, written = 0; i < busiest->rows && written < tracks; i++) {
        struct track_profile_row track = track_profile_get(busiest, i);
        if (pfl_str_order(track.metric, metric.metric) != 0)
            continue;
        TRY(put_view(json, graphing, code, &track, MOST_BOXES / parts / tracks));
        written++;
    }
    pfl_puts(json, "]}");
    return NULL;
}

pfl_error *pfl_html_put_profiles(struct pfl_buffer *json, struct pfl_detail *detail)
{
    const struct pfl_batch *summary = &detail->tables->of[TABLE_summary];
    SCOPED(end_graphing) struct graphing graphing = {detail};
    struct pfl_tree *tree = &graphing.tree;
    for (size_t i = 1; i < detail->nodes.count; i++)
        TRY(pfl_tree_append(tree, detail->nodes.at[i].parent, detail->nodes.at[i].label));
    TRY(pfl_tree_lay_out(tree, NULL, NULL));
    TRY(ALLOCATE(graphing.parents, tree->count));
    TRY(ALLOCATE(graphing.group_of, detail->functions.list.count));
    for (size_t i = 0; i < detail->nodes.count; i++)
        graphing.parents[tree->places[i]] = tree->places[detail->nodes.at[i].parent];
    pfl_html_key(json, "profiles");
    pfl_putc(json, '[');
    for (size_t i = 0; i < summary->rows; i++)
        TRY(put_metric(json, &graphing, summary_get(summary, i)));
    pfl_putc(json, ']');
    return NULL;
}
