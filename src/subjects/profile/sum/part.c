// Reads one profile for a sum, and notes which functions have a share of it. Several are read at once.
#include "engine/scan.h"
#include "subjects/profile/origins/origins.h"
#include "subjects/profile/sum/parts.h"

#define LEAST_SHARE_KEPT 0.01
enum { MOST_SHARES_KEPT = 512 };
/** Go and Node take a sample of the heap once in so many bytes. */
enum { USUAL_HEAP_INTERVAL = 512 << 10, SHORTEST_HEAP_INTERVAL = 16 << 10, SMALLEST_OBJECT = 8 };

struct reading {
    struct pfl_part *part;
    pthread_mutex_t lock;
};

static pfl_error *take_rows(struct pfl_part *part, const struct pfl_batch *batch)
{
    if (batch->schema->table != TABLE_samples)
        return pfl_batch_append(part->rows.of[batch->schema->table], batch);
    struct samples_arrays rows = samples_of(batch);
    bool summed = part->opened->source->sums_samples;
    for (size_t i = 0; i < batch->rows; i++) {
        int64_t weight = rows.weight[i] == PFL_NULL_I64 ? 0 : rows.weight[i];
        struct pfl_cost cost = {summed ? pfl_samples_summed(weight, rows.period[i]) : 1, weight};
        TRY(VEC_PUSH(&part->costs,
                     (struct pfl_part_cost){rows.track[i], rows.stack[i], rows.event[i], rows.labels[i], cost}));
    }
    return NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct reading *reading = context;
    pthread_mutex_lock(&reading->lock);
    pfl_error *error = take_rows(reading->part, batch);
    pthread_mutex_unlock(&reading->lock);
    return error;
}

// Each call path becomes a stack.
static pfl_error *turn_calls_into_stacks(struct pfl_part *part)
{
    struct pfl_batch *frames = part->rows.of[TABLE_frames], *stacks = part->rows.of[TABLE_stacks];
    const struct pfl_batch *paths = part->rows.of[TABLE_call_paths], *slices = part->rows.of[TABLE_slices];
    SCOPED_MAP(numbers);
    for (size_t i = 0; i < paths->rows; i++) {
        struct call_paths_row path = call_paths_get(paths, i);
        struct frames_row frame = pfl_frame_of(path.name);
        frame.frame = (uint32_t)frames->rows;
        TRY(frames_add(frames, frame));
        TRY(pfl_map_put(&numbers, path.track, path.path, stacks->rows));
        TRY(stacks_add(stacks, (struct stacks_row){(uint32_t)stacks->rows,
                                                   pfl_map_get(&numbers, path.track, path.parent), frame.frame}));
    }
    pfl_name time = pfl_dict_find(&part->opened->source->names, pfl_cstr("time"));
    for (size_t i = 0; i < slices->rows; i++) {
        struct slices_row slice = slices_get(slices, i);
        TRY(VEC_PUSH(&part->costs, (struct pfl_part_cost){slice.track, pfl_map_get(&numbers, slice.track, slice.path),
                                                          time, .cost.weight = slice.self}));
    }
    return NULL;
}

// The first metric that the filter keeps. One without costs leads all the same, so that idle profiles are of its kind.
static pfl_name find_lead(struct pfl_part *part)
{
    struct pfl_source *source = part->opened->source;
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++) {
        pfl_name metric = pfl_dict_find(&source->names, metrics_get(metrics, i).metric);
        if (pfl_filter_keeps_metric(&part->opened->filter, metric)) {
            part->lead = metrics_get(metrics, i);
            return metric;
        }
    }
    return 0;
}

struct function_total {
    int64_t weight;
    uint32_t depth;
    uint32_t counted_up_to; /**< Calls before this place are inside one that is counted. */
};

/** A stack, at its place in a walk that takes callers before callees. */
struct call {
    int64_t weight;
    pfl_name function;
    uint32_t depth, end;
};

/** `weights` has each stack's own, and gets those of its callees added. `out` is by the name of a function. */
static pfl_error *weigh_functions(const struct pfl_part *part, int64_t *weights, struct function_total *out)
{
    uint32_t count = (uint32_t)part->stacks->rows;
    struct stacks_arrays stacks = stacks_of(part->stacks);
    const pfl_name *functions = frames_of(part->frames).function;
    // By stack plus one. `below` first counts its callees, and then is the place of the next.
    SCOPED_FREE uint32_t *below = NULL, *depths = NULL;
    SCOPED_FREE struct call *calls = NULL;
    TRY(ALLOCATE(below, (size_t)count + 1));
    TRY(ALLOCATE(depths, (size_t)count + 1));
    TRY(ALLOCATE(calls, count));
    for (uint32_t stack = count; stack--;) {
        if (stacks.parent[stack] == PFL_NONE)
            continue;
        below[stacks.parent[stack] + 1] += below[stack + 1] + 1;
        weights[stacks.parent[stack]] += weights[stack];
    }
    for (uint32_t stack = 0; stack < count; stack++) {
        uint32_t parent = stacks.parent[stack] + 1, place = below[parent];
        below[parent] += below[stack + 1] + 1;
        below[stack + 1] = place + 1;
        depths[stack + 1] = depths[parent] + 1;
        calls[place] = (struct call){weights[stack], functions[stacks.frame[stack]], depths[parent], below[parent]};
    }
    for (uint32_t place = 0; place < count; place++) {
        struct call call = calls[place];
        struct function_total *total = &out[call.function];
        int64_t weight = call.weight * (place >= total->counted_up_to);
        total->depth = MIN(total->weight ? total->depth : UINT32_MAX, weight ? call.depth : UINT32_MAX);
        total->weight += weight;
        total->counted_up_to = MAX(total->counted_up_to, call.end);
    }
    return NULL;
}

static int largest_first(const void *left, const void *right)
{
    const struct pfl_function_share *a = left, *b = right;
    return a->share != b->share ? ORDER(b->share, a->share) : ORDER(a->depth, b->depth);
}

static pfl_error *find_shares(struct pfl_part *part, pfl_name lead)
{
    const struct pfl_dict *names = &part->opened->source->names;
    const struct pfl_batch *frames = part->frames, *stacks = part->stacks;
    SCOPED_FREE int64_t *weights = NULL;
    TRY(ALLOCATE(weights, stacks->rows));
    bool of_waits = pfl_metric_kind(part->lead) == PFL_MEASURES_WAIT;
    int64_t in_unlocks = 0;
    for (const struct pfl_part_cost *cost = part->costs.at; cost < part->costs.at + part->costs.count; cost++) {
        if (cost->metric != lead)
            continue;
        pfl_add_cost(&part->whole, cost->cost);
        if (cost->stack == PFL_NONE)
            continue;
        weights[cost->stack] += cost->cost.weight;
        if (of_waits &&
            pfl_is_unlock(pfl_dict_str(names, frames_of(frames).function[stacks_of(stacks).frame[cost->stack]])))
            in_unlocks += cost->cost.weight;
    }
    part->ends_in_unlocks = in_unlocks > 0;
    if (part->whole.weight <= 0 || !stacks->rows)
        return NULL;
    pfl_name last = 0;
    for (size_t i = 0; i < frames->rows; i++)
        last = MAX(last, frames_of(frames).function[i]);
    SCOPED_FREE struct function_total *totals = NULL;
    TRY(ALLOCATE(totals, (size_t)last + 1));
    TRY(weigh_functions(part, weights, totals));
    for (pfl_name name = 1; name <= last; name++) {
        double share = (double)totals[name].weight / (double)part->whole.weight;
        if (share >= LEAST_SHARE_KEPT)
            TRY(VEC_PUSH(&part->shares, (struct pfl_function_share){name, (float)share, totals[name].depth}));
    }
    if (part->shares.count > MOST_SHARES_KEPT)
        VEC_SORT(&part->shares, largest_first);
    part->shares.count = MIN(part->shares.count, MOST_SHARES_KEPT);
    return NULL;
}

// A heap profile does not tell how many samples it has. But no stack has fewer bytes than one stands for, and those may
// all be of the smallest objects.
static int64_t count_draws(const struct pfl_part *part)
{
    enum pfl_metric_kind kind = pfl_metric_kind(part->lead);
    if (part->whole.count || (kind != PFL_MEASURES_SNAPSHOT && kind != PFL_MEASURES_ALLOCATION))
        return part->whole.count;
    const struct pfl_batch *metrics = part->opened->source->held.of[TABLE_metrics];
    bool of_heap = false, in_bytes = pfl_str_is(part->lead.unit, "bytes");
    for (size_t i = 0; i < metrics->rows; i++)
        of_heap |= pfl_str_is(metrics_get(metrics, i).unit, "bytes");
    int64_t interval = USUAL_HEAP_INTERVAL;
    pfl_name lead = pfl_dict_find(&part->opened->source->names, part->lead.metric);
    for (size_t i = 0; in_bytes && i < part->costs.count; i++)
        if (part->costs.at[i].metric == lead && part->costs.at[i].cost.weight > 0)
            interval = MIN(interval, part->costs.at[i].cost.weight);
    if (!of_heap || interval < SHORTEST_HEAP_INTERVAL)
        return 0; // Everything was counted.
    return MAX(part->whole.weight / (in_bytes ? interval : interval / SMALLEST_OBJECT), 1);
}

pfl_error *pfl_part_read(struct pfl_part *part, const struct pfl_job *job, struct pfl_losses *losses)
{
    struct pfl_source *source = part->opened->source;
    const struct pfl_filter *own = &part->opened->filter;
    struct pfl_filter filter = {.from = own->from, .to = own->to, .tracks = own->tracks, .metric = own->metric};
    struct pfl_request request = {.filter = &filter};
    for (pfl_table_list table =
             PFL_LIST(&TABLE_samples, &TABLE_stacks, &TABLE_frames, &TABLE_binaries, &TABLE_slices, &TABLE_call_paths);
         *table; table++)
        request.columns[**table] = PFL_ALL_COLUMNS;
    if (!part->rows.of)
        TRY(pfl_table_set_init(&part->rows, 0, NULL));
    // A reader of profiles holds its stacks. They need a copy only where calls will be added to them.
    bool has_calls = pfl_tables_have(source->fills, TABLE_call_paths);
    const struct pfl_table_set *owner = has_calls ? &part->rows : &source->held;
    part->frames = owner->of[TABLE_frames];
    part->stacks = owner->of[TABLE_stacks];
    if (!has_calls)
        request.columns[TABLE_frames] = request.columns[TABLE_stacks] = 0;
    struct reading reading = {part, PTHREAD_MUTEX_INITIALIZER};
    TRY(pfl_scan_source(part->opened, job, &request, &(struct pfl_consumer){&reading, take, NULL}, losses));
    TRY(turn_calls_into_stacks(part));
    part->duration = pfl_filter_has_window(&filter) ? 0 : source->duration;
    TRY(find_shares(part, find_lead(part)));
    part->draws = count_draws(part);
    return NULL;
}

void pfl_part_clear(struct pfl_part *part)
{
    for (pfl_table table = 0; part->rows.of && table < pfl_table_count; table++)
        pfl_batch_clear(part->rows.of[table]);
    part->costs.count = part->shares.count = 0;
    *part = (struct pfl_part){.rows = part->rows, .costs = part->costs, .shares = part->shares};
}

void pfl_part_free(struct pfl_part *part)
{
    pfl_table_set_free(&part->rows);
    free(part->costs.at);
    free(part->shares.at);
}
