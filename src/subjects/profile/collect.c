// Folds batches of samples and slices into sums. Memory grows with distinct stacks and names, not with rows.
#include "import/stacks.h"
#include "subjects/profile/breakdown.h"
#include "subjects/profile/tables.h"
#include "subjects/profile/waiting/threads.h"

enum { PREFETCH_DISTANCE = 16 };

static pfl_error *take_stacks(struct pfl_costs *costs, const struct pfl_batch *batch)
{
    struct stacks_arrays rows = stacks_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        uint32_t root = rows.truncated[i] ? PFL_TRUNCATED_FUNCTION : PFL_ROOT_FUNCTION;
        uint32_t parent = rows.parent[i] == PFL_NONE ? root : PFL_FIRST_STACK + rows.parent[i];
        TRY(pfl_tree_append(&costs->stacks, parent, rows.frame[i]));
    }
    return NULL;
}

static pfl_error *find_track(struct pfl_cost_worker *worker, uint32_t track, pfl_name metric,
                             struct pfl_track_cost **out)
{
    size_t index = pfl_map_get(&worker->track_index, metric, track);
    if (index == PFL_NONE) {
        index = worker->track_costs.count;
        TRY(VEC_PUSH(&worker->track_costs, (struct pfl_track_cost){track, metric, {0}, 0, INT64_MAX, INT64_MIN}));
        TRY(pfl_map_put(&worker->track_index, metric, track, index));
    }
    *out = &worker->track_costs.at[index];
    return NULL;
}

static pfl_error *find_stack(struct pfl_cost_worker *worker, uint32_t node, pfl_name metric, struct pfl_cost **out)
{
    if (likely(metric == worker->first_metric)) {
        if (unlikely(node >= worker->first_costs.count))
            TRY(VEC_EXTEND(&worker->first_costs, (size_t)node + PFL_BATCH_ROWS, 0));
        *out = &worker->first_costs.at[node];
        return NULL;
    }
    size_t index = pfl_map_get(&worker->other_index, metric, node);
    if (index == PFL_NONE) {
        index = worker->other_costs.count;
        TRY(VEC_PUSH(&worker->other_costs, (struct pfl_stack_cost){node, metric, {0}}));
        TRY(pfl_map_put(&worker->other_index, metric, node, index));
    }
    *out = &worker->other_costs.at[index].cost;
    return NULL;
}

static pfl_error *take_samples(struct pfl_cost_worker *worker, bool summed, const struct pfl_batch *batch)
{
    struct samples_arrays rows = samples_of(batch);
    struct pfl_track_cost *track = NULL;
    worker->first_metric = worker->first_metric ? worker->first_metric : rows.event[0];
    for (size_t i = 0; i < batch->rows; i++) {
        uint32_t node = rows.stack[i] == PFL_NONE ? PFL_UNKNOWN_FUNCTION : PFL_FIRST_STACK + rows.stack[i];
        pfl_name metric = rows.event[i];
        int64_t weight = rows.weight[i] == PFL_NULL_I64 ? 0 : rows.weight[i];
        int64_t count = unlikely(summed) ? pfl_samples_summed(weight, rows.period[i]) : 1;
        size_t ahead = i + PREFETCH_DISTANCE < batch->rows ? PFL_FIRST_STACK + rows.stack[i + PREFETCH_DISTANCE] : node;
        if (ahead < worker->first_costs.count)
            __builtin_prefetch(&worker->first_costs.at[ahead]);
        struct pfl_cost *cost;
        TRY(find_stack(worker, node, metric, &cost));
        cost->count += count;
        cost->weight += weight;

        if (!track || track->track != rows.track[i] || track->metric != metric)
            TRY(find_track(worker, rows.track[i], metric, &track));
        track->cost.count += count;
        track->cost.weight += weight;
        if (rows.time[i] != PFL_NULL_I64) {
            track->first = MIN(track->first, rows.time[i]);
            track->last = MAX(track->last, rows.time[i]);
        }
    }
    return NULL;
}

// Of the rows with the same stack and event as the `first`. Those of a call path come together, one for each track.
static size_t end_of_calls(struct samples_arrays rows, size_t first, size_t count)
{
    enum { AT_ONCE = 8 };
    size_t end = first + 1;
    while (end + AT_ONCE <= count && !memcmp(rows.stack + end - 1, rows.stack + end, AT_ONCE * sizeof *rows.stack) &&
           !memcmp(rows.event + end - 1, rows.event + end, AT_ONCE * sizeof *rows.event))
        end += AT_ONCE;
    while (end < count && rows.stack[end] == rows.stack[first] && rows.event[end] == rows.event[first])
        end++;
    return end;
}

static pfl_error *take_calls(const struct pfl_costs *costs, struct pfl_cost_worker *worker,
                             const struct pfl_batch *batch)
{
    struct samples_arrays rows = samples_of(batch);
    worker->first_metric = worker->first_metric ? worker->first_metric : rows.event[0];
    for (size_t i = 0, end = 0; i < batch->rows; i = end) {
        uint32_t node = PFL_FIRST_STACK + rows.stack[i];
        pfl_name name =
            costs->functions.list.at[costs->functions.of_frames.at[costs->stacks.nodes.at[node].label]].name;
        bool in_mpi = name < costs->mpi_names.count && costs->mpi_names.at[name];
        struct pfl_cost sum = {0}, *cost;
        end = end_of_calls(rows, i, batch->rows);
#pragma GCC unroll 4
        for (size_t row = i; row < end; row++)
            pfl_add_cost(&sum, (struct pfl_cost){rows.period[row], rows.weight[row]});
        // One track is enough to tell that the metric has rows.
        for (size_t row = i; row < (costs->with_tracks ? end : i + 1); row++) {
            struct pfl_track_cost *track;
            TRY(find_track(worker, rows.track[row], rows.event[i], &track));
            pfl_add_cost(&track->cost, (struct pfl_cost){rows.period[row], rows.weight[row]});
            track->in_mpi += in_mpi ? rows.weight[row] : 0;
        }
        TRY(find_stack(worker, node, rows.event[i], &cost));
        pfl_add_cost(cost, sum);
    }
    return NULL;
}

static pfl_error *take_regions(struct pfl_cost_worker *worker, const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    struct pfl_function_cost *regions = worker->region_costs.at;
    for (size_t i = 0, count = batch->rows, known = worker->region_costs.count; i < count; i++) {
        if (unlikely(rows.name[i] >= known)) {
            TRY(VEC_EXTEND(&worker->region_costs, (size_t)rows.name[i] + 1, 0));
            regions = worker->region_costs.at;
            known = worker->region_costs.count;
        }
        struct pfl_function_cost *region = &regions[rows.name[i]];
        int64_t call = !rows.resumed[i], outermost = (int64_t)rows.recursive[i] - 1; // As a mask.
        region->self.count += call;
        region->self.weight += rows.self[i];
        region->total.count += call & outermost;
        region->total.weight += rows.duration[i] & outermost;
    }
    return NULL;
}

pfl_error *pfl_costs_take_sums(void *state, unsigned worker_number, const struct pfl_slice_sum *sums, size_t count)
{
    struct pfl_cost_worker *worker = &((struct pfl_costs *)state)->workers[worker_number];
    for (size_t i = 0; i < count; i++) {
        const struct pfl_slice_sum *sum = &sums[i];
        TRY(VEC_EXTEND(&worker->region_costs, (size_t)sum->callee.name + 1, 0));
        pfl_add_cost(&worker->region_costs.at[sum->callee.name].self, sum->self);
        pfl_add_cost(&worker->region_costs.at[sum->callee.name].total, sum->total);
    }
    return NULL;
}

static pfl_error *take_slice_tracks(const struct pfl_costs *costs, struct pfl_cost_worker *worker,
                                    const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    for (size_t i = 0; i < batch->rows;) {
        struct pfl_track_cost *stored;
        TRY(find_track(worker, rows.track[i], 0, &stored));
        struct pfl_track_cost track = *stored;
        for (; i < batch->rows && rows.track[i] == track.track; i++) {
            track.cost.count += !rows.resumed[i];
            track.cost.weight += rows.self[i];
            bool named = rows.name[i] < costs->mpi_names.count && costs->mpi_names.at[rows.name[i]];
            track.in_mpi += rows.self[i] & -(int64_t)(named | (rows.category[i] == costs->mpi));
            track.first = MIN(track.first, rows.start[i]);
        }
        track.last = MAX(track.last, rows.start[i - 1] + rows.duration[i - 1]);
        *stored = track;
    }
    return NULL;
}

pfl_error *pfl_costs_take_path_sums(void *state, unsigned worker_number, const struct pfl_path_sums *sums)
{
    const struct pfl_costs *costs = state;
    struct pfl_cost_worker *worker = &costs->workers[worker_number];
    struct pfl_track_cost unwanted = {0}, *track = &unwanted;
    if (costs->with_tracks)
        TRY(find_track(worker, sums->track, 0, &track));
    track->last = MAX(track->last, sums->end);
    for (const struct pfl_path_sum *sum = sums->at; sum < sums->at + sums->count; sum++) {
        struct pfl_function_cost *region = &worker->region_costs.at[sum->name];
        pfl_add_cost(&region->self, (struct pfl_cost){sum->count, sum->self});
        if (!sum->recursive)
            pfl_add_cost(&region->total, (struct pfl_cost){sum->count, sum->duration});
        pfl_add_cost(&track->cost, (struct pfl_cost){sum->count, sum->self});
        if (sum->category == costs->mpi || (sum->name < costs->mpi_names.count && costs->mpi_names.at[sum->name]))
            track->in_mpi += sum->self;
        if (costs->with_paths)
            worker->paths.at[sum->path].self += sum->self;
    }
    return NULL;
}

pfl_error *pfl_costs_take(void *state, unsigned worker_number, const struct pfl_batch *batch)
{
    struct pfl_costs *costs = state;
    struct pfl_cost_worker *worker = &costs->workers[worker_number];
    pfl_table table = batch->schema->table;
    if (costs->threads)
        TRY(pfl_threads_take(costs->threads, batch));
    if (table == TABLE_frames) {
        if (costs->with_frames)
            TRY(pfl_batch_append(&costs->frames, batch));
        return pfl_functions_take(&costs->functions, batch);
    }
    if (table == TABLE_stacks)
        return take_stacks(costs, batch);
    if (table == TABLE_samples && costs->with_labels)
        TRY(pfl_take_labels(costs, worker, batch));
    if (table == TABLE_samples && costs->study->source->sums_calls)
        return take_calls(costs, worker, batch);
    if (table == TABLE_samples)
        return take_samples(worker, costs->study->source->sums_samples, batch);
    if (table == TABLE_binaries)
        return pfl_batch_append(&costs->binaries, batch);
    if (table == TABLE_slices) {
        if (!costs->with_regions)
            return NULL;
        if (costs->with_tracks)
            TRY(take_slice_tracks(costs, worker, batch));
        if (costs->with_paths)
            TRY(pfl_paths_take(&worker->paths, batch));
        return take_regions(worker, batch);
    }
    if (table == TABLE_call_paths)
        return costs->with_paths ? pfl_paths_take(&worker->paths, batch) : NULL;
    return NULL;
}

pfl_error *pfl_costs_commit(void *state, unsigned worker_number)
{
    struct pfl_costs *costs = state;
    struct pfl_cost_worker *worker = &costs->workers[worker_number];
    TRY(pfl_paths_merge(&worker->paths, &costs->paths));
    worker->paths.count = 0;
    return NULL;
}
