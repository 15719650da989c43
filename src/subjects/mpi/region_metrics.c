// `region_metrics`: sums the readings by call path, then by region.
#include "subjects/mpi/regions.h"
#include "subjects/mpi/subject.h"
#include "subjects/mpi/tables.h"

struct tally {
    pfl_name metric;
    uint32_t place; /**< A track's path, then a merged node, and in the end a region's name. */
    int64_t rises, levels;
    double self, total, level_sum, level_max;
};

struct tallies {
    struct pfl_map index;
    VEC(struct tally) list;
};

struct worker {
    pfl_track_paths paths;
    struct tallies tallies;
};

struct region_metrics {
    struct pfl_study *study;
    struct worker *workers;
    struct pfl_merged_paths paths;
    struct tallies by_node, by_name;
};

static pfl_error *add_tally(struct tallies *tallies, struct tally more)
{
    uint32_t index = pfl_map_get(&tallies->index, more.metric, more.place);
    if (index == PFL_NONE) {
        TRY(pfl_map_put(&tallies->index, more.metric, more.place, tallies->list.count));
        return VEC_PUSH(&tallies->list, more);
    }
    struct tally *sum = &tallies->list.at[index];
    sum->rises += more.rises;
    sum->levels += more.levels;
    sum->self += more.self;
    sum->total += more.total;
    sum->level_sum += more.level_sum;
    sum->level_max = fmax(sum->level_max, more.level_max);
    return NULL;
}

static void free_tallies(struct tallies *tallies)
{
    pfl_map_free(&tallies->index);
    free(tallies->list.at);
    *tallies = (struct tallies){0};
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct region_metrics *metrics;
    TRY(ALLOCATE(metrics, 1));
    *state = metrics;
    metrics->study = study;
    study->request.columns[TABLE_readings] = study->request.columns[TABLE_call_paths] = PFL_ALL_COLUMNS;
    return ALLOCATE(metrics->workers, study->workers);
}

static void destroy(void *state)
{
    struct region_metrics *metrics = state;
    for (unsigned i = 0; metrics->workers && i < metrics->study->workers; i++) {
        free(metrics->workers[i].paths.at);
        free_tallies(&metrics->workers[i].tallies);
    }
    free(metrics->workers);
    pfl_merged_paths_free(&metrics->paths);
    free_tallies(&metrics->by_node);
    free_tallies(&metrics->by_name);
    free(metrics);
}

static pfl_error *take(void *state, unsigned worker_number, const struct pfl_batch *batch)
{
    struct worker *worker = &((struct region_metrics *)state)->workers[worker_number];
    if (batch->schema->table == TABLE_call_paths)
        return pfl_track_paths_take(&worker->paths, batch);
    for (size_t i = 0; batch->schema->table == TABLE_readings && i < batch->rows; i++) {
        struct readings_row row = readings_get(batch, i);
        bool rose = !isnan(row.rise), absolute = !isnan(row.level);
        double rise = rose ? row.rise : 0;
        if (rose || absolute)
            TRY(add_tally(&worker->tallies, (struct tally){row.name, row.path, rose, absolute, rise, rise,
                                                           absolute ? row.level : 0, row.level}));
    }
    return NULL;
}

// Floating-point sums depend on their order, so tracks are added here and not on the workers.
static pfl_error *commit(void *state, unsigned worker_number)
{
    struct region_metrics *metrics = state;
    struct worker *worker = &metrics->workers[worker_number];
    TRY(pfl_merge_paths(&metrics->paths, &worker->paths));
    for (size_t i = 0; i < worker->tallies.list.count; i++) {
        struct tally tally = worker->tallies.list.at[i];
        tally.place = worker->paths.at[tally.place].parent;
        TRY(add_tally(&metrics->by_node, tally));
    }
    worker->paths.count = 0;
    free_tallies(&worker->tallies);
    return NULL;
}

// Adds each node's total to its parent's. A node comes after its parent, so going backwards meets it complete.
static pfl_error *pass_totals_up(struct region_metrics *metrics)
{
    const struct pfl_node *nodes = metrics->paths.nodes.at;
    SCOPED_MAP(seen);
    for (size_t i = 0, count = metrics->by_node.list.count; i < count; i++) {
        pfl_name metric = metrics->by_node.list.at[i].metric;
        if (!metrics->by_node.list.at[i].rises || pfl_map_get(&seen, 0, metric) != PFL_NONE)
            continue;
        TRY(pfl_map_put(&seen, 0, metric, 0));
        for (size_t node = metrics->paths.nodes.count; --node;) {
            uint32_t index = pfl_map_get(&metrics->by_node.index, metric, node);
            if (index != PFL_NONE && nodes[node].parent)
                TRY(add_tally(&metrics->by_node,
                              (struct tally){metric, nodes[node].parent, .total = metrics->by_node.list.at[index].total,
                                             .level_max = NAN}));
        }
    }
    return NULL;
}

// By place: whether a caller has the same name.
static pfl_error *find_recursion(const struct pfl_tree *tree, bool *out)
{
    SCOPED_MAP(ends);
    for (uint32_t place = 1; place < tree->count; place++) {
        uint32_t end = pfl_map_get(&ends, 0, tree->labels[place]);
        out[place] = end != PFL_NONE && place < end;
        if (!out[place])
            TRY(pfl_map_put(&ends, 0, tree->labels[place], tree->ends[place]));
    }
    return NULL;
}

static pfl_error *sum_by_name(struct region_metrics *metrics)
{
    SCOPED(pfl_tree_free) struct pfl_tree tree = {0};
    for (size_t i = 1; i < metrics->paths.nodes.count; i++)
        TRY(pfl_tree_append(&tree, metrics->paths.nodes.at[i].parent, metrics->paths.nodes.at[i].label));
    TRY(pfl_tree_lay_out(&tree, NULL, NULL));
    SCOPED_FREE bool *recursive = NULL;
    TRY(ALLOCATE(recursive, tree.count));
    TRY(find_recursion(&tree, recursive));
    for (size_t i = 0; i < metrics->by_node.list.count; i++) {
        struct tally tally = metrics->by_node.list.at[i];
        tally.total = recursive[tree.places[tally.place]] ? 0 : tally.total;
        tally.place = metrics->paths.nodes.at[tally.place].label;
        TRY(add_tally(&metrics->by_name, tally));
    }
    return NULL;
}

static double weight_of(const struct tally *tally)
{
    double weight = tally->levels ? tally->level_max : tally->self;
    return isnan(weight) ? -INFINITY : weight;
}

static int highest_first(const void *left, const void *right, void *study)
{
    const struct tally *a = left, *b = right;
    int order = pfl_name_order(study, a->metric, b->metric);
    order = order ? order : ORDER(weight_of(b), weight_of(a));
    return order ? order : pfl_name_order(study, a->place, b->place);
}

static pfl_error *finish(void *state)
{
    struct region_metrics *metrics = state;
    struct pfl_study *study = metrics->study;
    if (!metrics->by_node.list.count)
        return NULL;
    TRY(pass_totals_up(metrics));
    TRY(sum_by_name(metrics));
    struct tally *tallies = metrics->by_name.list.at;
    qsort_r(tallies, metrics->by_name.list.count, sizeof *tallies, highest_first, study);
    struct metrics_row metric = {0};
    for (const struct tally *tally = tallies; tally < tallies + metrics->by_name.list.count; tally++) {
        if (tally == tallies || tally->metric != tally[-1].metric)
            metric = pfl_source_metric(study->source, tally->metric);
        double scale = metric.metric.at ? metric.scale : 1;
        struct region_metrics_row row = {.metric = pfl_dict_str(&study->source->names, tally->metric),
                                         .unit = metric.unit,
                                         .count = tally->rises + tally->levels,
                                         .self = tally->levels ? NAN : tally->self * scale,
                                         .total = tally->levels ? NAN : tally->total * scale,
                                         .mean = tally->levels ? tally->level_sum / (double)tally->levels * scale : NAN,
                                         .max = tally->level_max * scale};
        TRY(pfl_region_text(study, tally->place, &row.name));
        TRY(region_metrics_add(&study->out->of[TABLE_region_metrics], row));
    }
    return NULL;
}

const struct pfl_analysis pfl_region_metrics_analysis = {
    .needs = PFL_LIST(&TABLE_readings),
    .gives = PFL_LIST(&TABLE_region_metrics),
    .create = create,
    .take = take,
    .commit = commit,
    .finish = finish,
    .destroy = destroy,
};
