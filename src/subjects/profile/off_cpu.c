// `off_cpu`: every off-CPU sample ends in the scheduler, so what tells is the call that entered the kernel, and who
// made it.
#include "subjects/profile/costs.h"
#include "subjects/profile/tables.h"

struct stop {
    uint32_t function, caller; /**< The caller is PFL_ROOT_FUNCTION if there is none. */
    struct pfl_cost cost;
};

/** What holds for the places of the tree up to `end`. */
struct step {
    uint32_t end, function, caller;
};

static int by_duration(const void *left, const void *right, void *costs)
{
    const struct stop *a = left, *b = right;
    int order = ORDER(b->cost.weight, a->cost.weight);
    order = order ? order : pfl_function_order(costs, a->function, b->function);
    return order ? order : pfl_function_order(costs, a->caller, b->caller);
}

typedef VEC(struct stop) stop_list;

static pfl_error *gather(const struct pfl_metric_costs *metric, stop_list *stops)
{
    const struct pfl_tree *tree = metric->tree;
    const struct pfl_function *functions = metric->costs->functions.list.at;
    SCOPED_MAP(kernels);
    SCOPED_MAP(index);
    SCOPED_VEC VEC(struct step) path = {0};
    TRY(pfl_find_kernels(&metric->costs->binaries, &kernels));
    TRY(VEC_PUSH(&path, (struct step){tree->count, PFL_ROOT_FUNCTION, PFL_ROOT_FUNCTION}));
    for (uint32_t place = 1; place < tree->count; place++) {
        while (path.at[path.count - 1].end <= place)
            path.count--;
        struct step step = path.at[path.count - 1];
        uint32_t label = tree->labels[place];
        bool in_kernel = pfl_map_get(&kernels, 0, functions[label].binary) != PFL_NONE;
        if (!in_kernel || step.function < PFL_UNKNOWN_FUNCTION) { // A kernel thread goes by its outermost function.
            bool crosses =
                step.function >= PFL_FIRST_FUNCTION && functions[step.function].module != functions[label].module;
            step = (struct step){0, label, crosses ? step.function : step.caller};
        }
        step.end = tree->ends[place];
        TRY(VEC_PUSH(&path, step));
        struct pfl_cost cost = pfl_tree_self(tree, place);
        if (!cost.weight)
            continue;
        size_t known = MIN(pfl_map_get(&index, step.function, step.caller), stops->count);
        if (known == stops->count) {
            TRY(pfl_map_put(&index, step.function, step.caller, known));
            TRY(VEC_PUSH(stops, (struct stop){step.function, step.caller, {0}}));
        }
        pfl_add_cost(&stops->at[known].cost, cost);
    }
    return NULL;
}

pfl_error *pfl_list_off_cpu(const struct pfl_metric_costs *metric)
{
    const struct pfl_costs *costs = metric->costs;
    const struct pfl_dict *names = &costs->study->source->names;
    SCOPED_VEC stop_list stops = {0};
    TRY(gather(metric, &stops));
    if (stops.count)
        qsort_r(stops.at, stops.count, sizeof *stops.at, by_duration, (void *)costs);
    for (size_t i = 0; i < pfl_rows_to_list(costs->study, stops.count); i++) {
        const struct stop *stop = &stops.at[i];
        const struct pfl_function *function = &costs->functions.list.at[stop->function];
        const struct pfl_function *caller = &costs->functions.list.at[stop->caller];
        TRY(off_cpu_add(costs->study->out->of[TABLE_off_cpu],
                        (struct off_cpu_row){pfl_dict_str(names, function->name), pfl_dict_str(names, function->module),
                                             pfl_dict_str(names, stop->caller ? caller->name : 0),
                                             pfl_dict_str(names, caller->module), stop->cost.count,
                                             stop->cost.weight}));
    }
    return NULL;
}
