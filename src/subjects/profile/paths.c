// The tables that are trees: the hottest path, the call tree, and a function's callers and callees.
//
// The tree of stacks has a node for each address, and one function may stand in many of them. Merging all of it by
// function would make a report up to a tenth slower, so only the branches that are shown get merged, on the way down.
#include "subjects/profile/chosen.h"
#include "subjects/profile/tables.h"

enum { DEFAULT_LEVELS = 3 };
/** A path that has less than one part in this many is no longer hot. */
enum { HOT_PATH_PARTS = 20 };

/** A place in the tree, and the cost that it stands for. */
struct member {
    uint32_t place;
    int64_t self, total;
};

/** The members that one row merges. They have the same function. */
struct branch {
    uint32_t function, depth;
    size_t first, count;
    int64_t self, total;
};

struct walk {
    const struct pfl_metric_costs *metric;
    struct pfl_batch *out;
    int64_t least;
    uint32_t *parents; /**< By place, the nearest with another function; set when the walk goes towards the callers. */
    bool folds;        /**< A function that calls itself is one level. */

    VEC(struct member) members;
    VEC(struct branch) pending; /**< The next to show is the last. */
    VEC(struct member) next;    /**< Before they are grouped. */
    uint32_t *branch_of;        /**< By function: an index of `pending` plus one, while grouping. */
};

static void end_walk(struct walk *walk)
{
    free(walk->parents);
    free(walk->members.at);
    free(walk->pending.at);
    free(walk->next.at);
    free(walk->branch_of);
}

static pfl_error *begin_walk(const struct pfl_metric_costs *metric, pfl_table table, struct walk *walk)
{
    const struct pfl_study *study = metric->costs->study;
    *walk = (struct walk){.metric = metric, .out = study->out->of[table], .least = 1};
    return ALLOCATE(walk->branch_of, metric->costs->functions.list.count);
}

static int64_t least_of(const struct walk *walk, int64_t whole)
{
    double least = ceil(walk->metric->costs->study->questions->least_share * (double)whole - 1e-6);
    return least >= 0x1p63 ? INT64_MAX : least >= 1 ? (int64_t)least : 1;
}

static pfl_error *offer_place(struct walk *walk, uint32_t place)
{
    const struct pfl_tree *tree = walk->metric->tree;
    struct member member = {place, pfl_tree_self(tree, place).weight, pfl_tree_total(tree, place).weight};
    for (uint32_t below = place + 1; walk->folds && below < tree->ends[place];) {
        if (tree->labels[below] == tree->labels[place])
            member.self += pfl_tree_self(tree, below++).weight;
        else
            below = tree->ends[below];
    }
    return member.total ? VEC_PUSH(&walk->next, member) : NULL;
}

static pfl_error *offer_callees(struct walk *walk, uint32_t place)
{
    const struct pfl_tree *tree = walk->metric->tree;
    for (uint32_t below = place + 1; below < tree->ends[place];) {
        bool is_itself = walk->folds && tree->labels[below] == tree->labels[place];
        if (!is_itself)
            TRY(offer_place(walk, below));
        below = is_itself ? below + 1 : tree->ends[below];
    }
    return NULL;
}

static int lightest_first(const void *left, const void *right, void *costs)
{
    const struct branch *a = left, *b = right;
    return a->total != b->total ? ORDER(a->total, b->total) : pfl_function_order(costs, b->function, a->function);
}

// Groups the places on offer by function, and makes a pending branch of each group that costs enough.
static pfl_error *group(struct walk *walk, uint32_t depth)
{
    const uint32_t *labels = walk->metric->tree->labels;
    size_t first = walk->pending.count;
    TRY(pfl_job_check(walk->metric->costs->study->job));
    for (size_t i = 0; i < walk->next.count; i++) {
        uint32_t function = labels[walk->next.at[i].place];
        if (!walk->branch_of[function]) {
            TRY(VEC_PUSH(&walk->pending, (struct branch){.function = function, .depth = depth}));
            walk->branch_of[function] = (uint32_t)walk->pending.count;
        }
        struct branch *branch = &walk->pending.at[walk->branch_of[function] - 1];
        branch->count++;
        branch->self += walk->next.at[i].self;
        branch->total += walk->next.at[i].total;
    }
    size_t kept = first;
    for (size_t i = first; i < walk->pending.count; i++) {
        walk->branch_of[walk->pending.at[i].function] = 0;
        if (walk->pending.at[i].total >= walk->least)
            walk->pending.at[kept++] = walk->pending.at[i];
    }
    walk->pending.count = kept;
    if (kept > first)
        qsort_r(walk->pending.at + first, kept - first, sizeof(struct branch), lightest_first,
                (void *)walk->metric->costs);

    for (size_t i = first; i < kept; i++) {
        struct branch *branch = &walk->pending.at[i];
        walk->branch_of[branch->function] = (uint32_t)i + 1;
        branch->first = walk->members.count;
        walk->members.count += branch->count;
        branch->count = 0;
    }
    TRY(VEC_RESERVE(&walk->members, walk->members.count));
    for (size_t i = 0; i < walk->next.count; i++) {
        uint32_t index = walk->branch_of[labels[walk->next.at[i].place]];
        if (index)
            walk->members.at[walk->pending.at[index - 1].first + walk->pending.at[index - 1].count++] =
                walk->next.at[i];
    }
    for (size_t i = first; i < kept; i++)
        walk->branch_of[walk->pending.at[i].function] = 0;
    walk->next.count = 0;
    return NULL;
}

// Shows the next branch, and if asked to, makes its callees or callers pending.
static pfl_error *step(struct walk *walk, uint32_t levels, struct branch *shown)
{
    const struct pfl_metric_costs *metric = walk->metric;
    const struct pfl_dict *names = &metric->costs->study->source->names;
    struct branch branch = *shown = walk->pending.at[--walk->pending.count];
    const struct pfl_function *function = &metric->costs->functions.list.at[branch.function];
    // These tables have the same columns.
    TRY(call_tree_add(
        walk->out, (struct call_tree_row){metric->name, metric->unit, branch.depth, pfl_dict_str(names, function->name),
                                          pfl_dict_str(names, function->module), branch.self, branch.total}));
    for (size_t i = 0; branch.depth + 1 < levels && i < branch.count; i++) {
        struct member member = walk->members.at[branch.first + i];
        if (!walk->parents)
            TRY(offer_callees(walk, member.place));
        else if (walk->parents[member.place])
            TRY(VEC_PUSH(&walk->next, (struct member){walk->parents[member.place], member.self, member.total}));
    }
    walk->members.count = branch.first;
    return group(walk, branch.depth + 1);
}

static pfl_error *show_all(struct walk *walk, uint32_t levels)
{
    for (struct branch shown; walk->pending.count;)
        TRY(step(walk, levels, &shown));
    return NULL;
}

pfl_error *pfl_list_hot_path(const struct pfl_metric_costs *metric)
{
    SCOPED(end_walk) struct walk walk = {0};
    TRY(begin_walk(metric, TABLE_hot_path, &walk));
    TRY(offer_callees(&walk, 0));
    TRY(group(&walk, 0));
    walk.least = MAX(metric->whole.weight / HOT_PATH_PARTS, 1);
    for (struct branch shown = {0};
         walk.pending.count && walk.pending.at[walk.pending.count - 1].total >= shown.self;) {
        walk.pending.at[0] = walk.pending.at[walk.pending.count - 1];
        walk.pending.count = 1;
        TRY(step(&walk, UINT32_MAX, &shown));
    }
    return NULL;
}

pfl_error *pfl_list_call_tree(const struct pfl_metric_costs *metric)
{
    unsigned levels = metric->costs->study->questions->depth;
    SCOPED(end_walk) struct walk walk = {0};
    TRY(begin_walk(metric, TABLE_call_tree, &walk));
    walk.least = least_of(&walk, metric->whole.weight);
    TRY(offer_callees(&walk, 0));
    TRY(group(&walk, 0));
    return show_all(&walk, levels ? levels : UINT32_MAX);
}

pfl_error *pfl_list_callers(const struct pfl_metric_costs *metric)
{
    const struct pfl_tree *tree = metric->tree;
    unsigned levels = metric->costs->study->questions->depth;
    SCOPED(end_walk) struct walk walk = {0};
    SCOPED_FREE bool *chosen = NULL;
    SCOPED_FREE struct outermost {
        uint32_t end;
        size_t member;
    } *open = NULL; // By function.
    TRY(begin_walk(metric, TABLE_callers, &walk));
    TRY(pfl_choose_functions(metric, metric->costs->study->questions->callers, &chosen));
    TRY(ALLOCATE(open, metric->costs->functions.list.count));
    TRY(ALLOCATE(walk.parents, tree->count));
    int64_t whole = 0;
    for (uint32_t place = 0; place < tree->count; place++) {
        for (uint32_t child = place + 1; child < tree->ends[place]; child = tree->ends[child])
            walk.parents[child] = tree->labels[child] == tree->labels[place] ? walk.parents[place] : place;
        uint32_t function = tree->labels[place];
        if (!chosen[function] || !pfl_tree_total(tree, place).weight)
            continue;
        if (walk.next.count &&
            place < open[function].end) { // A recursive call: its own cost goes to the outermost one.
            walk.next.at[open[function].member].self += pfl_tree_self(tree, place).weight;
        } else {
            open[function] = (struct outermost){tree->ends[place], walk.next.count};
            whole += pfl_tree_total(tree, place).weight;
            TRY(offer_place(&walk, place));
        }
    }
    TRY(group(&walk, 0));
    walk.least = least_of(&walk, whole);
    return show_all(&walk, (levels ? levels : DEFAULT_LEVELS) + 1);
}

pfl_error *pfl_list_callees(const struct pfl_metric_costs *metric)
{
    const struct pfl_tree *tree = metric->tree;
    const struct pfl_questions *questions = metric->costs->study->questions;
    SCOPED(end_walk) struct walk walk = {0};
    SCOPED_FREE bool *chosen = NULL;
    SCOPED_FREE uint32_t *open_until = NULL; // By function.
    TRY(begin_walk(metric, TABLE_callees, &walk));
    walk.folds = true;
    TRY(pfl_choose_functions(metric, questions->callees, &chosen));
    TRY(ALLOCATE(open_until, metric->costs->functions.list.count));
    int64_t whole = 0;
    for (uint32_t place = 1; place < tree->count; place++) {
        uint32_t function = tree->labels[place];
        if (!chosen[function] || place < open_until[function])
            continue;
        open_until[function] = tree->ends[place];
        whole += pfl_tree_total(tree, place).weight;
        TRY(offer_place(&walk, place));
    }
    TRY(group(&walk, 0));
    walk.least = least_of(&walk, whole);
    return show_all(&walk, (questions->depth ? questions->depth : DEFAULT_LEVELS) + 1);
}
