// The cost of one function by source line.
#include "subjects/profile/chosen.h"
#include "subjects/profile/tables.h"

static int hottest_first(const void *left, const void *right, void *context)
{
    const struct pfl_costs *costs = context;
    const struct pfl_dict *names = costs->functions.names;
    const struct pfl_line_cost *a = left, *b = right;
    int order = ORDER(b->cost.total.weight, a->cost.total.weight);
    order = order ? order : pfl_function_order(costs, a->function, b->function);
    order = order ? order : pfl_str_order(pfl_dict_str(names, a->file), pfl_dict_str(names, b->file));
    return order ? order : ORDER(a->number, b->number);
}

pfl_error *pfl_list_lines(const struct pfl_metric_costs *metric)
{
    const struct pfl_costs *costs = metric->costs;
    SCOPED_VEC pfl_line_costs lines = {0};
    TRY(pfl_weigh_lines(metric, costs->study->questions->lines, &lines));
    if (lines.count)
        qsort_r(lines.at, lines.count, sizeof *lines.at, hottest_first, (void *)costs);
    for (size_t i = 0; i < pfl_rows_to_list(costs->study, lines.count); i++) {
        const struct pfl_line_cost *line = &lines.at[i];
        const struct pfl_dict *names = costs->functions.names;
        TRY(lines_add(costs->study->out->of[TABLE_lines],
                      (struct lines_row){metric->name, metric->unit,
                                         pfl_dict_str(names, costs->functions.list.at[line->function].name),
                                         pfl_dict_str(names, line->file), line->number, line->cost.self.count,
                                         line->cost.self.weight, line->cost.total.weight}));
    }
    return NULL;
}
