// `region_metrics`: sums the readings by call path, then by region.
#include "subjects/mpi/regions.h"
#include "subjects/mpi/subject.h"
#include "subjects/mpi/tables.h"

struct reading_sum {
    pfl_name metric;
    uint32_t place; /**< A track's path, then a merged node, and in the end a region's name. */
    int64_t rises, levels;
    double self, total, level_sum, level_max;
};

struct sums {
    struct pfl_map index;
    VEC(struct reading_sum) list;
};

struct worker {
    pfl_track_paths paths;
    struct sums sums;
};

struct region_metrics {
    struct pfl_study *study;
    struct worker *workers;
    struct pfl_tree paths;
    struct sums by_node, by_name;
};

static pfl_error *add_sum(struct sums *sums, struct reading_sum more)
{
    uint32_t index = pfl_map_get(&sums->index, more.metric, more.place);
    if (index == PFL_NONE) {
        TRY(pfl_map_put(&sums->index, more.metric, more.place, sums->list.count));
        return VEC_PUSH(&sums->list, more);
    }
    struct reading_sum *sum = &sums->list.at[index];
    sum->rises += more.rises;
    sum->levels += more.levels;
    sum->self += more.self;
    sum->total += more.total;
    sum->level_sum += more.level_sum;
    sum->level_max = fmax(sum->level_max, more.level_max);
    return NULL;
}

static void free_sums(struct sums *sums)
{
    pfl_map_free(&sums->index);
    free(sums->list.at);
    *sums = (struct sums){0};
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
        free_sums(&metrics->workers[i].sums);
    }
    free(metrics->workers);
    pfl_tree_free(&metrics->paths);
    free_sums(&metrics->by_node);
    free_sums(&metrics->by_name);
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
            TRY(add_sum(&worker->sums, (struct reading_sum){row.name, row.path, rose, absolute, rise, rise,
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
    for (size_t i = 0; i < worker->sums.list.count; i++) {
        struct reading_sum sum = worker->sums.list.at[i];
        sum.place = worker->paths.at[sum.place].parent;
        TRY(add_sum(&metrics->by_node, sum));
    }
    worker->paths.count = 0;
    free_sums(&worker->sums);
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
                TRY(add_sum(&metrics->by_node,
                            (struct reading_sum){metric, nodes[node].parent,
                                                 .total = metrics->by_node.list.at[index].total, .level_max = NAN}));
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
    struct pfl_tree *tree = &metrics->paths;
    TRY(pfl_tree_lay_out(tree, NULL, NULL));
    SCOPED_FREE bool *recursive = NULL;
    TRY(ALLOCATE(recursive, tree->count));
    TRY(find_recursion(tree, recursive));
    for (size_t i = 0; i < metrics->by_node.list.count; i++) {
        struct reading_sum sum = metrics->by_node.list.at[i];
        sum.total = recursive[tree->places[sum.place]] ? 0 : sum.total;
        sum.place = tree->nodes.at[sum.place].label;
        TRY(add_sum(&metrics->by_name, sum));
    }
    return NULL;
}

static double weight_of(const struct reading_sum *sum)
{
    double weight = sum->levels ? sum->level_max : sum->self;
    return isnan(weight) ? -INFINITY : weight;
}

static int highest_first(const void *left, const void *right, void *study)
{
    const struct reading_sum *a = left, *b = right;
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
    struct reading_sum *sums = metrics->by_name.list.at;
    qsort_r(sums, metrics->by_name.list.count, sizeof *sums, highest_first, study);
    struct metrics_row metric = {0};
    for (const struct reading_sum *sum = sums; sum < sums + metrics->by_name.list.count; sum++) {
        if (sum == sums || sum->metric != sum[-1].metric)
            metric = pfl_source_metric(study->source, sum->metric);
        double scale = metric.metric.at ? metric.scale : 1;
        struct region_metrics_row row = {.metric = pfl_dict_str(&study->source->names, sum->metric),
                                         .unit = metric.unit,
                                         .count = sum->rises + sum->levels,
                                         .self = sum->levels ? NAN : sum->self * scale,
                                         .total = sum->levels ? NAN : sum->total * scale,
                                         .mean = sum->levels ? sum->level_sum / (double)sum->levels * scale : NAN,
                                         .max = sum->level_max * scale};
        TRY(pfl_region_text(study, sum->place, &row.name));
        TRY(region_metrics_add(study->out->of[TABLE_region_metrics], row));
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
