// The cost of one function by source line.
#include "subjects/profile/costs.h"
#include "subjects/profile/tables.h"

struct line {
    uint32_t function, number;
    pfl_name file;
    uint32_t counted_up_to;
    struct pfl_function_cost cost;
};

static int hottest_first(const void *left, const void *right, void *context)
{
    const struct pfl_costs *costs = context;
    const struct pfl_dict *names = costs->functions.names;
    const struct line *a = left, *b = right;
    int order = ORDER(b->cost.total.weight, a->cost.total.weight);
    order = order ? order : pfl_function_order(costs, a->function, b->function);
    order = order ? order : pfl_str_order(pfl_dict_str(names, a->file), pfl_dict_str(names, b->file));
    return order ? order : ORDER(a->number, b->number);
}

pfl_error *pfl_list_lines(const struct pfl_metric_costs *metric)
{
    const struct pfl_costs *costs = metric->costs;
    const struct pfl_tree *tree = metric->tree;
    SCOPED_FREE bool *chosen = NULL;
    SCOPED_FREE uint32_t *nodes = NULL; // By place.
    TRY(pfl_choose_functions(metric, costs->study->questions->lines, &chosen));
    TRY(ALLOCATE(nodes, tree->count));
    for (uint32_t node = 0; node < tree->count; node++)
        nodes[tree->places[node]] = node;

    SCOPED_MAP(index);
    SCOPED_VEC VEC(struct line) lines = {0};
    for (uint32_t place = 1; place < tree->count; place++) {
        uint32_t function = tree->labels[place];
        if (!chosen[function] || nodes[place] < PFL_FIRST_STACK || !pfl_tree_total(tree, place).count)
            continue;
        struct frames_row frame = frames_get(&costs->frames, costs->node_frames[nodes[place]]);
        uint64_t key = (uint64_t)frame.file << 32 | frame.line;
        size_t known = pfl_map_get(&index, function, key);
        if (known == PFL_NONE) {
            known = lines.count;
            TRY(VEC_PUSH(&lines, (struct line){.function = function, .number = frame.line, .file = frame.file}));
            TRY(pfl_map_put(&index, function, key, known));
        }
        pfl_charge_place(tree, place, &lines.at[known].counted_up_to, &lines.at[known].cost);
    }
    if (lines.count)
        qsort_r(lines.at, lines.count, sizeof *lines.at, hottest_first, (void *)costs);
    for (size_t i = 0; i < pfl_rows_to_list(costs->study, lines.count); i++) {
        const struct line *line = &lines.at[i];
        const struct pfl_dict *names = costs->functions.names;
        TRY(lines_add(&costs->study->out->of[TABLE_lines],
                      (struct lines_row){metric->name, metric->unit,
                                         pfl_dict_str(names, costs->functions.list.at[line->function].name),
                                         pfl_dict_str(names, line->file), line->number, line->cost.self.count,
                                         line->cost.self.weight, line->cost.total.weight}));
    }
    return NULL;
}
