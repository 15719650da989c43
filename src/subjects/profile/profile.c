// The flat tables of one metric: by function, by track, and in sum.
#include "subjects/profile/mpi_calls.h"
#include "subjects/profile/tables.h"

static int by_cost(const void *left, const void *right, void *context)
{
    const struct pfl_metric_costs *metric = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = ORDER(metric->functions[b].self.weight, metric->functions[a].self.weight);
    order = order ? order : ORDER(metric->functions[b].total.weight, metric->functions[a].total.weight);
    return order ? order : pfl_function_order(metric->costs, a, b);
}

// Both tables have the same columns.
static pfl_error *list_functions(const struct pfl_metric_costs *metric, pfl_table table)
{
    const struct pfl_costs *costs = metric->costs;
    const struct pfl_dict *names = &costs->study->source->names;
    SCOPED_FREE uint32_t *order = NULL;
    TRY(ALLOCATE(order, costs->functions.list.count));
    size_t count = 0;
    for (uint32_t i = PFL_UNKNOWN_FUNCTION; i < costs->functions.list.count; i++)
        if (metric->functions[i].total.count || metric->functions[i].total.weight || metric->functions[i].self.count)
            order[count++] = i;
    qsort_r(order, count, sizeof *order, by_cost, (void *)metric);
    for (size_t i = 0; i < pfl_rows_to_list(costs->study, count); i++) {
        const struct pfl_function *function = &costs->functions.list.at[order[i]];
        const struct pfl_function_cost *cost = &metric->functions[order[i]];
        TRY(profile_add(costs->study->out->of[table], (struct profile_row){
                                                          .metric = metric->name,
                                                          .unit = metric->unit,
                                                          .name = pfl_dict_str(names, function->name),
                                                          .module = pfl_dict_str(names, function->module),
                                                          .count = cost->self.count,
                                                          .total_count = cost->total.count,
                                                          .self = cost->self.weight,
                                                          .total = cost->total.weight,
                                                      }));
    }
    return NULL;
}

pfl_error *pfl_list_profile(const struct pfl_metric_costs *metric)
{
    return list_functions(metric, TABLE_profile);
}

pfl_error *pfl_list_mpi_profile(const struct pfl_metric_costs *metric)
{
    SCOPED_FREE struct pfl_function_cost *functions = NULL;
    TRY(pfl_weigh_mpi_calls(metric, &functions));
    struct pfl_metric_costs by_call = *metric;
    by_call.functions = functions;
    return functions ? list_functions(&by_call, TABLE_mpi_profile) : NULL;
}

static int by_busy_time(const void *left, const void *right)
{
    const struct pfl_track_cost *a = left, *b = right;
    int order = ORDER(b->cost.weight - b->in_mpi, a->cost.weight - a->in_mpi);
    return order ? order : ORDER(a->track, b->track);
}

pfl_error *pfl_gather_tracks(const struct pfl_metric_costs *metric, pfl_track_costs *out)
{
    const struct pfl_costs *costs = metric->costs;
    SCOPED_MAP(index);
    for (const struct pfl_cost_worker *worker = costs->workers; worker < costs->workers + costs->study->workers;
         worker++) {
        for (size_t i = 0; i < worker->track_costs.count; i++) {
            const struct pfl_track_cost *part = &worker->track_costs.at[i];
            if (!pfl_counts_for(costs->study->source, part->metric, metric->code))
                continue;
            uint32_t known = pfl_map_get(&index, 0, part->track);
            if (known == PFL_NONE) {
                TRY(pfl_map_put(&index, 0, part->track, out->count));
                TRY(VEC_PUSH(out, *part));
                continue;
            }
            struct pfl_track_cost *sum = &out->at[known];
            pfl_add_cost(&sum->cost, part->cost);
            sum->in_mpi += part->in_mpi;
            sum->first = MIN(sum->first, part->first);
            sum->last = MAX(sum->last, part->last);
        }
    }
    VEC_SORT(out, by_busy_time);
    return NULL;
}

// Processes of one name count together, as the many compilers of a build do.
static pfl_error *find_program(const struct pfl_source *source, const pfl_track_costs *tracks, pfl_name *out)
{
    SCOPED_MAP(index);
    SCOPED_VEC VEC(int64_t) counts = {0};
    int64_t most = 0;
    *out = 0;
    for (size_t i = 0; i < tracks->count; i++) {
        struct tracks_row track = tracks_get(source->held.of[TABLE_tracks], tracks->at[i].track);
        pfl_name name = pfl_program_of(track);
        if (track.pid == PFL_NULL_I64 || track.pid == 0 || !name)
            continue;
        size_t slot = pfl_map_get(&index, 0, name);
        slot = slot == PFL_NONE ? counts.count : slot;
        TRY(pfl_map_put(&index, 0, name, slot));
        TRY(VEC_EXTEND(&counts, slot + 1, 0));
        counts.at[slot] += tracks->at[i].cost.count;
        *out = counts.at[slot] > most ? name : *out;
        most = MAX(most, counts.at[slot]);
    }
    return NULL;
}

static pfl_error *list_summary(const struct pfl_metric_costs *metric, const pfl_track_costs *tracks)
{
    const struct pfl_study *study = metric->costs->study;
    struct summary_row row = {.metric = metric->name,
                              .unit = metric->unit,
                              .table = pfl_cstr(metric->code ? "samples" : "slices"),
                              .count = metric->whole.count,
                              .total = metric->whole.weight,
                              .tracks = (int64_t)tracks->count,
                              .off_cpu = metric->off_cpu,
                              .of_regions = !metric->code || study->source->sums_calls,
                              .whole = metric->unfiltered.weight};
    int64_t first = INT64_MAX, last = INT64_MIN;
    SCOPED_MAP(processes);
    for (size_t i = 0; i < tracks->count; i++) {
        first = MIN(first, tracks->at[i].first);
        last = MAX(last, tracks->at[i].last);
        struct tracks_row track = tracks_get(study->source->held.of[TABLE_tracks], tracks->at[i].track);
        bool ranked = track.rank != PFL_NULL_I64;
        size_t before = processes.count;
        TRY(pfl_map_put(&processes, ranked,
                        (uint64_t)(ranked                      ? track.rank
                                   : track.pid != PFL_NULL_I64 ? track.pid
                                                               : track.process),
                        0));
        row.ranks += ranked && processes.count > before;
    }
    row.processes = (int64_t)processes.count;
    row.start = first <= last ? first : PFL_NULL_I64;
    row.duration = first <= last ? last - first : study->source->elapsed ? study->source->elapsed : PFL_NULL_I64;
    row.duration = row.duration == PFL_NULL_I64 && study->source->duration ? study->source->duration : row.duration;
    pfl_name program;
    TRY(find_program(study->source, tracks, &program));
    row.program = pfl_dict_str(&study->source->names, program);
    return summary_add(study->out->of[TABLE_summary], row);
}

pfl_error *pfl_list_tracks(const struct pfl_metric_costs *metric)
{
    const struct pfl_study *study = metric->costs->study;
    SCOPED_VEC pfl_track_costs tracks = {0};
    TRY(pfl_gather_tracks(metric, &tracks));
    SCOPED_BUFFER(name);
    for (size_t i = 0; i < pfl_rows_to_list(study, tracks.count); i++) {
        const struct pfl_track_cost *track = &tracks.at[i];
        struct tracks_row about = tracks_get(study->source->held.of[TABLE_tracks], track->track);
        name.size = 0;
        pfl_put_track(&name, study->source, track->track);
        TRY(track_profile_add(study->out->of[TABLE_track_profile],
                              (struct track_profile_row){metric->name, metric->unit, track->track,
                                                         pfl_buffer_str(&name), track->cost.count, track->cost.weight,
                                                         track->cost.weight - track->in_mpi, about.pid,
                                                         pfl_dict_str(&study->source->names, pfl_program_of(about))}));
    }
    TRY(pfl_buffer_check(&name));
    return list_summary(metric, &tracks);
}
