// Fits a profile into its room, and packs it. html/script/profile.js reads it back.
#include "output/profile_block.h"

#include "base/text.h"
#include "output/charts.h"

/** An item's `flags`. Those of a metric are added to METRIC. */
enum { WHOLE, TRACK, METRIC = 8 };
/** What the name of a function is. */
enum { NAMED, ADDRESS, MADE_UP };
enum { LONGEST_NUMBER = 10 };

/** The share under which stacks are cut first. It doubles until the rest fits. */
#define FIRST_CUT 1e-7

/** All "nodes" below are places of the tree. */
struct packing {
    struct pfl_profile_data data;
    uint32_t *parents;
    uint32_t *numbers; /**< By node: its number in the page, or 0 if it is left out. */
    uint32_t kept;     /**< Nodes, with the root. */
    uint32_t *function_numbers;
    VEC(uint32_t) functions; /**< By number in the page. */

    // Only if stacks are cut:
    double cut;
    double *shares; /**< By node: its greatest share of any series. */
    uint32_t *stand_ins;
    struct pfl_buffer totals;
};

static void end_packing(struct packing *packing)
{
    free(packing->parents);
    free(packing->numbers);
    free(packing->function_numbers);
    free(packing->functions.at);
    free(packing->shares);
    free(packing->stand_ins);
    pfl_buffer_free(&packing->totals);
}

// Seven bits to a byte, the lowest first.
static ALWAYS_INLINE void put_unsigned(struct pfl_buffer *out, uint64_t value)
{
    if (!pfl_buffer_reserve(out, LONGEST_NUMBER))
        return;
    char *at = out->at + out->size;
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    out->size = (size_t)(at - out->at);
}

// The lowest bit is the sign.
static ALWAYS_INLINE void put_change(struct pfl_buffer *out, int64_t from, int64_t to)
{
    uint64_t up = (uint64_t)to - (uint64_t)from;
    put_unsigned(out, to < from ? ~up << 1 | 1 : up << 1);
}

static uint32_t small_calls(const struct packing *packing)
{
    return (uint32_t)packing->data.functions->list.count;
}

static pfl_error *number_function(struct packing *packing, uint32_t function, uint32_t *out)
{
    if (function && !packing->function_numbers[function]) {
        packing->function_numbers[function] = (uint32_t)packing->functions.count;
        TRY(VEC_PUSH(&packing->functions, function));
    }
    *out = packing->function_numbers[function];
    return NULL;
}

/** Keeps the nodes that have a cost, and their ancestors. */
static void number_nodes(struct packing *packing)
{
    uint32_t count = packing->data.tree->count, *numbers = packing->numbers;
    memset(numbers, 0, count * sizeof *numbers);
    for (size_t turn = 0; turn < packing->data.runs->list.count; turn++) {
        const struct pfl_cost_run *run = &packing->data.runs->list.at[turn];
        for (struct pfl_timed_cost *cost = run->costs.at; cost < run->costs.at + run->costs.count; cost++)
            numbers[cost->node] = 1;
    }
    for (uint32_t node = count - 1; node; node--)
        numbers[packing->parents[node]] |= numbers[node];
    numbers[0] = 0;
    packing->kept = 1;
    for (uint32_t node = 1; node < count; node++)
        numbers[node] = numbers[node] ? packing->kept++ : 0;
}

static void weigh_series(struct packing *packing, uint32_t series)
{
    struct pfl_tree *tree = packing->data.tree;
    pfl_tree_clear(tree);
    for (size_t turn = 0; turn < packing->data.runs->list.count; turn++) {
        const struct pfl_cost_run *run = &packing->data.runs->list.at[turn];
        for (size_t i = 0; run->series == series && !(run->flags & PFL_RUN_WHOLE) && i < run->costs.count; i++) {
            const struct pfl_timed_cost *cost = &run->costs.at[i];
            uint32_t parent = packing->parents[cost->node];
            pfl_add_cost(&tree->sums[cost->node + 1], (struct pfl_cost){cost->count, cost->weight});
            tree->sums[parent + 1].weight -= run->flags & PFL_RUN_NESTED && parent ? cost->weight : 0;
        }
    }
    pfl_tree_sum(tree);
}

/** Notes the figures of each function in a series, and the shares of its nodes. */
static pfl_error *note_series(struct packing *packing, uint32_t series)
{
    const struct pfl_tree *tree = packing->data.tree;
    SCOPED_FREE struct {
        struct pfl_cost self;
        int64_t total;
        uint32_t counted_up_to;
    } *sums = NULL;
    TRY(ALLOCATE(sums, small_calls(packing)));
    weigh_series(packing, series);
    int64_t whole = pfl_tree_total(tree, 0).weight;
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t function = tree->labels[node];
        int64_t total = pfl_tree_total(tree, node).weight;
        packing->shares[node] = MAX(packing->shares[node], whole > 0 ? (double)total / (double)whole : 0);
        pfl_add_cost(&sums[function].self, pfl_tree_self(tree, node));
        sums[function].total += node >= sums[function].counted_up_to ? total : 0;
        sums[function].counted_up_to = MAX(sums[function].counted_up_to, tree->ends[node]);
    }
    for (uint32_t function = 1; function < small_calls(packing); function++) {
        if (!sums[function].total && !sums[function].self.count)
            continue;
        uint32_t number;
        TRY(number_function(packing, function, &number));
        int64_t row[] = {series, number, sums[function].self.count, sums[function].self.weight, sums[function].total};
        for (size_t i = 0; i < COUNT_OF(row); i++)
            put_change(&packing->totals, i ? row[i - 1] : 0, row[i]);
    }
    return pfl_buffer_check(&packing->totals);
}

// The light callees of a node become one, which takes the place of the first.
static pfl_error *cut_stacks(struct packing *packing)
{
    struct pfl_tree *tree = packing->data.tree;
    uint32_t *stand_ins = packing->stand_ins;
    for (uint32_t node = 0; node < tree->count; node++) {
        bool is_cut = node && (stand_ins[node] != node || tree->labels[node] == small_calls(packing));
        uint32_t first = is_cut ? stand_ins[node] : 0;
        for (uint32_t child = node + 1; child < tree->ends[node]; child = tree->ends[child]) {
            bool goes = is_cut || packing->shares[child] < packing->cut;
            if (goes && !first)
                tree->labels[first = child] = small_calls(packing);
            stand_ins[child] = goes ? first : child;
        }
    }
    struct pfl_cost_runs *runs = packing->data.runs;
    for (size_t turn = 0; turn < runs->list.count; turn++) {
        const struct pfl_cost_run *run = &runs->list.at[turn];
        for (struct pfl_timed_cost *cost = run->costs.at; cost < run->costs.at + run->costs.count; cost++) {
            uint32_t stand_in = stand_ins[cost->node];
            if (run->flags & PFL_RUN_NESTED && packing->parents[stand_in] != packing->parents[cost->node])
                cost->weight = 0; // Its caller has it.
            cost->node = stand_in;
        }
    }
    return pfl_cost_runs_coarsen(runs, runs->grain);
}

static bool fits(const struct packing *packing)
{
    return packing->kept <= packing->data.most_nodes && packing->data.runs->count <= packing->data.runs->room;
}

static pfl_error *fit(struct packing *packing)
{
    struct pfl_cost_runs *runs = packing->data.runs;
    TRY(pfl_cost_runs_fit(runs));
    number_nodes(packing);
    if (fits(packing))
        return NULL;
    TRY(ALLOCATE(packing->shares, packing->data.tree->count));
    TRY(ALLOCATE(packing->stand_ins, packing->data.tree->count));
    SCOPED_MAP(noted);
    for (size_t turn = 0; turn < runs->list.count; turn++) {
        const struct pfl_cost_run *run = &runs->list.at[turn];
        if (pfl_map_get(&noted, 0, run->series) == PFL_NONE)
            TRY(note_series(packing, run->series));
        TRY(pfl_map_put(&noted, 0, run->series, 0));
    }
    for (packing->cut = FIRST_CUT;; packing->cut *= 2) {
        TRY(cut_stacks(packing));
        number_nodes(packing);
        if (fits(packing) || packing->cut > 0.001) // Past that, it is the tracks that are too many.
            return NULL;
    }
}

// Nodes come depth first, each with its function, and then with how far back its parent is.
static pfl_error *put_tree(struct pfl_buffer *out, struct packing *packing)
{
    const struct pfl_tree *tree = packing->data.tree;
    put_unsigned(out, packing->kept);
    for (uint32_t node = 1, number; node < tree->count; node++) {
        if (!packing->numbers[node])
            continue;
        TRY(number_function(packing, tree->labels[node], &number));
        put_unsigned(out, number);
    }
    for (uint32_t node = 1; node < tree->count; node++)
        if (packing->numbers[node])
            put_unsigned(out, packing->numbers[node] - packing->numbers[packing->parents[node]]);
    return NULL;
}

// Names are whole, since a filter may match any part of them. Each name and each module is a line.
static void put_functions(struct pfl_buffer *out, const struct packing *packing)
{
    const struct pfl_functions *functions = packing->data.functions;
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < packing->functions.count; i++) {
        if (packing->functions.at[i] == small_calls(packing)) {
            pfl_puts(&text, "[small calls]\n\n");
            continue;
        }
        const struct pfl_function *function = &functions->list.at[packing->functions.at[i]];
        pfl_put_printable(&text, pfl_dict_str(functions->names, function->name));
        pfl_putc(&text, '\n');
        pfl_put_printable(&text, pfl_dict_str(functions->names, function->module));
        pfl_putc(&text, '\n');
    }
    put_unsigned(out, text.size);
    pfl_put_str(out, pfl_buffer_str(&text));
    out->failed |= text.failed;
    for (size_t i = 0; i < packing->functions.count; i++) {
        uint32_t function = packing->functions.at[i];
        bool is_made_up = function < PFL_FIRST_FUNCTION || function == small_calls(packing);
        put_unsigned(out, is_made_up ? MADE_UP : functions->list.at[function].unnamed ? ADDRESS : NAMED);
    }
}

// Column by column, as changes from the cost before, which compresses best.
static void put_run(struct pfl_buffer *out, const struct packing *packing, const struct pfl_cost_run *run)
{
    const struct pfl_timed_cost *costs = run->costs.at;
    size_t count = run->costs.count;
    uint64_t head[] = {run->track, run->series, run->flags, count};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        put_unsigned(out, head[i]);
    for (size_t i = 0; i < count; i++)
        put_change(out, i ? costs[i - 1].time : 0, costs[i].time);
    for (size_t i = 0; i < count; i++)
        put_change(out, i ? packing->numbers[costs[i - 1].node] : 0, packing->numbers[costs[i].node]);
    for (size_t i = 0; i < count; i++)
        put_change(out, i ? costs[i - 1].weight : 0, costs[i].weight);
    for (size_t i = 0; i < count; i++)
        put_unsigned(out, (uint64_t)MAX(costs[i].count, 0) << 1 | costs[i].lasts);
}

pfl_error *pfl_page_profile(struct pfl_page *page, const struct pfl_card *card, struct pfl_profile_data data,
                            struct pfl_block **out)
{
    const struct pfl_tree *tree = data.tree;
    SCOPED(end_packing) struct packing packing = {data};
    TRY(ALLOCATE(packing.parents, tree->count));
    TRY(ALLOCATE(packing.numbers, tree->count));
    TRY(ALLOCATE(packing.function_numbers, small_calls(&packing) + 1));
    TRY(VEC_PUSH(&packing.functions, PFL_ROOT_FUNCTION));
    for (uint32_t node = 0; node < tree->count; node++)
        packing.parents[tree->places[node]] = tree->places[tree->nodes.at[node].parent];
    for (size_t turn = 0; turn < data.runs->list.count; turn++) {
        const struct pfl_cost_run *run = &data.runs->list.at[turn];
        for (struct pfl_timed_cost *cost = run->costs.at; cost < run->costs.at + run->costs.count; cost++)
            cost->node = tree->places[cost->node];
    }
    TRY(fit(&packing));

    struct pfl_block *block = *out = pfl_page_chart(page, PFL_BLOCK_PROFILE, card);
    pfl_chart_add(block, pfl_cstr(""), pfl_cstr(""), WHOLE,
                  (double[]){data.source, (double)data.origin, (double)data.runs->grain, packing.cut}, 4);
    TRY(put_tree(&block->packed, &packing));
    put_functions(&block->packed, &packing);
    put_unsigned(&block->packed, data.runs->list.count);
    for (size_t i = 0; i < data.runs->list.count; i++)
        put_run(&block->packed, &packing, &data.runs->list.at[i]);
    pfl_put_str(&block->packed, pfl_buffer_str(&packing.totals));
    return pfl_buffer_check(&block->packed);
}

void pfl_profile_add_metric(struct pfl_block *profile, struct pfl_profile_metric metric)
{
    pfl_chart_add(profile, metric.name, metric.unit, METRIC | metric.flags,
                  (double[]){metric.series[0], metric.series[1]}, 2);
}

void pfl_profile_add_track(struct pfl_block *profile, uint32_t track, struct pfl_str label, struct pfl_str pattern)
{
    pfl_chart_add(profile, label, pattern, TRACK, (double[]){track}, 1);
}

void pfl_page_profile_load(struct pfl_page *page, const struct pfl_card *card)
{
    pfl_page_chart(page, PFL_BLOCK_LOAD, card)->of_profile = true;
}

void pfl_page_profile_flames(struct pfl_page *page, const struct pfl_card *card)
{
    pfl_page_chart(page, PFL_BLOCK_FLAME_GRAPH, card)->of_profile = true;
}
