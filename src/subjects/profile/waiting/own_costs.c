#include "subjects/profile/waiting/own_costs.h"

pfl_error *pfl_places_to_charge(struct pfl_costs *costs, struct pfl_place **out)
{
    const struct pfl_batch *metrics = costs->study->source->held.of[TABLE_metrics];
    for (size_t i = 0; costs->study->questions->charges_waits_to_program && i < metrics->rows; i++)
        if (metrics_get(metrics, i).off_cpu)
            return pfl_find_places(costs, out);
    return NULL;
}

static void charge(const struct pfl_metric_costs *metric, const struct pfl_place *places, struct pfl_stack_cost sampled,
                   struct pfl_function_cost *functions)
{
    const struct pfl_source *source = metric->costs->study->source;
    if (!pfl_counts_for(source, sampled.metric, metric->code) || sampled.node >= metric->tree->count)
        return;
    struct pfl_place place = places[sampled.node];
    bool waits = metric->off_cpu || sampled.metric == source->wall_parts[1];
    uint32_t function = waits && place.waits_in ? place.waits_in : place.runs_in;
    pfl_add_cost(&functions[function ? function : PFL_UNKNOWN_FUNCTION].self, sampled.cost);
}

void pfl_charge_own_functions(const struct pfl_metric_costs *metric, const struct pfl_place *places,
                              struct pfl_function_cost *functions)
{
    const struct pfl_costs *costs = metric->costs;
    if (!metric->code || (!metric->off_cpu && metric->code != costs->study->source->wall))
        return;
    for (size_t i = 0; i < costs->functions.list.count; i++)
        functions[i].self = (struct pfl_cost){0};
    for (const struct pfl_cost_worker *worker = costs->workers; worker < costs->workers + costs->study->workers;
         worker++) {
        for (uint32_t node = 0; node < worker->first_costs.count; node++)
            charge(metric, places, (struct pfl_stack_cost){node, worker->first_metric, worker->first_costs.at[node]},
                   functions);
        for (size_t i = 0; i < worker->other_costs.count; i++)
            charge(metric, places, worker->other_costs.at[i], functions);
    }
}
