#include "subjects/profile/mpi_calls.h"

#include <strings.h>

bool pfl_is_mpi_function(struct pfl_str name, struct pfl_str module)
{
    return pfl_str_starts(name, "MPI_") || (name.size > 5 && strncasecmp(name.at, "PMPI_", 5) == 0) ||
           pfl_str_starts(module, "libmpi") || pfl_str_starts(module, "libopen-pal");
}

pfl_error *pfl_weigh_mpi_calls(const struct pfl_metric_costs *metric, struct pfl_function_cost **out)
{
    const struct pfl_functions *functions = &metric->costs->functions;
    const struct pfl_tree *tree = metric->tree;
    SCOPED_FREE bool *is_mpi = NULL;
    TRY(ALLOCATE(is_mpi, functions->list.count));
    bool any = false;
    for (size_t i = PFL_FIRST_FUNCTION; metric->code && i < functions->list.count; i++) {
        is_mpi[i] = pfl_is_mpi_function(pfl_dict_str(functions->names, functions->list.at[i].name),
                                        pfl_dict_str(functions->names, functions->list.at[i].module));
        any |= is_mpi[i] && metric->functions[i].total.weight;
    }
    *out = NULL;
    if (!any || metric->costs->study->source->sums_calls)
        return NULL;
    SCOPED_FREE uint32_t *counted_up_to = NULL;
    TRY(ALLOCATE(counted_up_to, functions->list.count));
    TRY(ALLOCATE(*out, functions->list.count));
    for (uint32_t place = 1; place < tree->count;) {
        uint32_t function = tree->labels[place], next = is_mpi[function] ? tree->ends[place] : place + 1;
        pfl_charge_place(tree, place, &counted_up_to[function], &(*out)[function]);
        pfl_add_cost(&(*out)[function].self, pfl_tree_range(tree, place + 1, next));
        place = next;
    }
    return NULL;
}
