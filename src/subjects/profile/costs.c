// Sets up the collection of costs, and weighs each metric once the scan is over.
#include "subjects/profile/costs.h"

#include "engine/stack_filter.h"
#include "subjects/profile/breakdown.h"
#include "subjects/profile/page/profile.h"
#include "subjects/profile/subject.h"
#include "subjects/profile/tables.h"
#include "subjects/profile/waiting/own_costs.h"
#include "subjects/profile/waiting/threads.h"
#include "symbols/demangle.h"
#include "table/schemas/mpi_terms.h"

#define TREE_TABLES &TABLE_hot_path, &TABLE_call_tree, &TABLE_callers, &TABLE_callees
#define LINE_TABLES &TABLE_lines, &TABLE_source_lines, &TABLE_instructions
#define FLAT_TABLES &TABLE_profile, &TABLE_mpi_profile, &TABLE_breakdown
#define RANK_TABLES &TABLE_rank_totals, &TABLE_rank_profile
#define WAIT_TABLES &TABLE_thread_states, &TABLE_wall_time, &TABLE_blockers
#define TRACK_TABLES &TABLE_summary, &TABLE_track_profile

static pfl_error *mark_mpi_names(struct pfl_costs *costs, struct pfl_dict *names)
{
    pthread_mutex_lock(&names->lock); // Another scan of this source may be adding names.
    pfl_name last = names->count;
    pthread_mutex_unlock(&names->lock);
    for (pfl_name name = 1; name <= last; name++) {
        if (!pfl_is_mpi_name(pfl_dict_cstr(names, name)))
            continue;
        TRY(VEC_EXTEND(&costs->mpi_names, (size_t)name + 1, 0));
        costs->mpi_names.at[name] = true;
    }
    return NULL;
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct pfl_costs *costs;
    TRY(ALLOCATE(costs, 1));
    *state = costs;
    struct pfl_source *source = study->source;
    costs->study = study;
    costs->with_regions = pfl_tables_have(source->fills, TABLE_call_paths);
    costs->with_tracks = pfl_tables_have_any(study->questions->tables, PFL_LIST(TRACK_TABLES));
    costs->with_paths = pfl_tables_have_any(study->questions->tables, PFL_LIST(TREE_TABLES));
    costs->binaries = pfl_batch_of(TABLE_binaries, source->number, &source->names);
    TRY(ALLOCATE(costs->workers, study->workers));
    TRY(pfl_intern(&source->names, pfl_cstr("MPI"), &costs->mpi));

    costs->frames = pfl_batch_of(TABLE_frames, source->number, &source->names);
    TRY(pfl_functions_init(&costs->functions, &source->names));
    for (uint32_t function = PFL_ROOT_FUNCTION + 1; function < PFL_FIRST_FUNCTION; function++)
        TRY(pfl_tree_append(&costs->stacks, PFL_ROOT_NODE, function));

    uint64_t *columns = study->request.columns;
    columns[TABLE_samples] = columns[TABLE_stacks] = PFL_ALL_COLUMNS;
    columns[TABLE_frames] |= PFL_FUNCTION_COLUMNS;
    enum pfl_breakdown by =
        pfl_study_wants(study, TABLE_breakdown) ? pfl_breakdown_named(study->questions->by) : PFL_BY_THREAD;
    bool with_lines = pfl_tables_have_any(study->questions->tables, PFL_LIST(LINE_TABLES)) || by == PFL_BY_FILE;
    costs->with_frames = with_lines || by == PFL_BY_MODULE;
    costs->with_labels = by == PFL_BY_LABEL;
    if (with_lines)
        columns[TABLE_frames] |= PFL_BIT(frames_file) | PFL_BIT(frames_line) | PFL_BIT(frames_inline_depth);
    if (pfl_study_checks_quality(study) || with_lines || pfl_study_wants(study, TABLE_off_cpu) ||
        study->questions->charges_waits_to_program)
        columns[TABLE_binaries] = PFL_ALL_COLUMNS;
    TRY(pfl_threads_create(costs));
    if (!costs->with_regions)
        return source->sums_calls && costs->with_tracks ? mark_mpi_names(costs, &source->names) : NULL;
    study->request.adds_slices = true;
    study->request.splits_tracks = !costs->threads;
    costs->path_sums = (struct pfl_path_sum_sink){costs, pfl_costs_take_path_sums, study->request.path_sums};
    study->request.path_sums = &costs->path_sums;
    columns[TABLE_slices] |= PFL_BIT(slices_name) | PFL_BIT(slices_duration) | PFL_BIT(slices_self) |
                             PFL_BIT(slices_recursive) | PFL_BIT(slices_resumed);
    if (costs->with_tracks)
        columns[TABLE_slices] |= PFL_BIT(slices_track) | PFL_BIT(slices_category) | PFL_BIT(slices_start);
    costs->sums = (struct pfl_sum_sink){costs, pfl_costs_take_sums};
    if (!costs->with_tracks && !costs->with_paths && !costs->threads)
        study->request.sums = &costs->sums;
    columns[TABLE_slices] |= costs->with_paths ? PFL_BIT(slices_path) : 0;
    columns[TABLE_call_paths] |= costs->with_paths ? PFL_ALL_COLUMNS : 0;
    return costs->with_tracks ? mark_mpi_names(costs, &source->names) : NULL;
}

static void destroy(void *state)
{
    struct pfl_costs *costs = state;
    for (unsigned i = 0; costs->workers && i < costs->study->workers; i++) {
        struct pfl_cost_worker *worker = &costs->workers[i];
        free(worker->first_costs.at);
        pfl_map_free(&worker->other_index);
        free(worker->other_costs.at);
        free(worker->region_costs.at);
        free(worker->paths.at);
        pfl_map_free(&worker->track_index);
        free(worker->track_costs.at);
        pfl_map_free(&worker->label_index);
        free(worker->label_costs.at);
    }
    free(costs->workers);
    pfl_threads_destroy(costs->threads);
    free(costs->mpi_names.at);
    pfl_functions_free(&costs->functions);
    pfl_batch_free(&costs->frames);
    free(costs->node_frames);
    pfl_tree_free(&costs->stacks);
    pfl_batch_free(&costs->binaries);
    pfl_tree_free(&costs->paths);
    pfl_rank_costs_destroy(costs->rank);
    free(costs);
}

int pfl_function_order(const struct pfl_costs *costs, uint32_t a, uint32_t b)
{
    const struct pfl_dict *names = &costs->study->source->names;
    const struct pfl_function *left = &costs->functions.list.at[a], *right = &costs->functions.list.at[b];
    int order = pfl_str_order(pfl_dict_str(names, left->name), pfl_dict_str(names, right->name));
    return order ? order : pfl_str_order(pfl_dict_str(names, left->module), pfl_dict_str(names, right->module));
}

struct weighing {
    struct pfl_costs *costs;
    VEC(struct pfl_function_cost) functions;
    size_t metrics; /**< That have any cost. */
    bool has_weighed_stacks;
    struct pfl_place *places; /**< By node; set if waits are charged to the program's own functions. */
};

static pfl_error *region_function(struct pfl_costs *costs, pfl_name name, uint32_t *out)
{
    struct pfl_dict *names = &costs->study->source->names;
    if (costs->study->questions->demangle_regions) {
        SCOPED_BUFFER(text);
        pfl_put_demangled(&text, pfl_dict_cstr(names, name));
        TRY(pfl_buffer_check(&text));
        TRY(pfl_intern(names, pfl_buffer_str(&text), &name));
    }
    return pfl_functions_region(&costs->functions, name, out);
}

static pfl_error *lay_out_trees(struct pfl_costs *costs)
{
    if (costs->frames.rows)
        TRY(ALLOCATE(costs->node_frames, costs->stacks.nodes.count));
    for (size_t i = PFL_FIRST_STACK; costs->node_frames && i < costs->stacks.nodes.count; i++)
        costs->node_frames[i] = costs->stacks.nodes.at[i].label;
    for (size_t i = PFL_FIRST_STACK; i < costs->stacks.nodes.count; i++)
        costs->stacks.nodes.at[i].label = costs->functions.of_frames.at[costs->stacks.nodes.at[i].label];
    for (size_t i = 1; i < costs->paths.nodes.count; i++)
        TRY(region_function(costs, costs->paths.nodes.at[i].label, &costs->paths.nodes.at[i].label));
    TRY(pfl_tree_lay_out(&costs->stacks, NULL, NULL));
    free(TAKE(costs->stacks.nodes.at));
    return pfl_tree_lay_out(&costs->paths, NULL, NULL);
}

static void add_costs(struct pfl_tree *tree, const struct pfl_cost *by_node, size_t count)
{
    enum { AHEAD = 32 };
    for (uint32_t node = 0; node < count; node++) {
        __builtin_prefetch(&tree->sums[tree->places[MIN(node + AHEAD, count - 1)] + 1], 1);
        pfl_tree_add(tree, node, by_node[node]);
    }
}

static pfl_error *weigh_samples(struct weighing *weighing, struct pfl_metric_costs *metric)
{
    struct pfl_costs *costs = weighing->costs;
    struct pfl_tree *tree = &costs->stacks;
    metric->tree = tree;
    if (weighing->has_weighed_stacks)
        pfl_tree_clear(tree);
    weighing->has_weighed_stacks = true;
    for (const struct pfl_cost_worker *worker = costs->workers; worker < costs->workers + costs->study->workers;
         worker++) {
        if (pfl_counts_for(costs->study->source, worker->first_metric, metric->code))
            add_costs(tree, worker->first_costs.at, MIN(worker->first_costs.count, tree->count));
        for (size_t i = 0; i < worker->other_costs.count; i++)
            if (pfl_counts_for(costs->study->source, worker->other_costs.at[i].metric, metric->code))
                pfl_tree_add(tree, worker->other_costs.at[i].node, worker->other_costs.at[i].cost);
    }
    pfl_tree_sum(tree);
    metric->whole = pfl_tree_total(tree, 0);

    SCOPED_FREE uint32_t *counted_up_to = NULL;
    TRY(ALLOCATE(counted_up_to, costs->functions.list.count));
    TRY(VEC_EXTEND(&weighing->functions, costs->functions.list.count, 0));
    const bool of_calls = costs->study->source->sums_calls;
    const struct pfl_tree laid_out = *tree; // No store changes a copy, so its members stay in registers.
    struct pfl_function_cost *functions = weighing->functions.at;
    for (uint32_t place = 1; place < laid_out.count; place++) {
        struct pfl_function_cost *function = &functions[laid_out.labels[place]];
        uint32_t *counted = &counted_up_to[laid_out.labels[place]];
        if (unlikely(of_calls)) {
            int64_t calls = function->total.count + (place >= *counted ? pfl_tree_self(&laid_out, place).count : 0);
            pfl_charge_place(&laid_out, place, counted, function);
            function->total.count = calls;
        } else {
            pfl_charge_place(&laid_out, place, counted, function);
        }
    }
    return NULL;
}

static pfl_error *weigh_slices(struct weighing *weighing, struct pfl_metric_costs *metric)
{
    struct pfl_costs *costs = weighing->costs;
    for (const struct pfl_cost_worker *worker = costs->workers; worker < costs->workers + costs->study->workers;
         worker++) {
        for (pfl_name name = 0; name < worker->region_costs.count; name++) {
            const struct pfl_function_cost *region = &worker->region_costs.at[name];
            if (!region->self.count && !region->total.weight)
                continue;
            uint32_t function;
            TRY(region_function(costs, name, &function));
            TRY(VEC_EXTEND(&weighing->functions, costs->functions.list.count, 0));
            pfl_add_cost(&weighing->functions.at[function].self, region->self);
            pfl_add_cost(&weighing->functions.at[function].total, region->total);
            pfl_add_cost(&metric->whole, region->self);
        }
    }
    metric->tree = &costs->paths;
    return VEC_EXTEND(&weighing->functions, costs->functions.list.count, 0);
}

static bool is_one_rank(const struct pfl_costs *costs)
{
    const struct pfl_study *study = costs->study;
    return pfl_tables_have_any(study->questions->tables, PFL_LIST(RANK_TABLES, &TABLE_findings)) && study->among > 1 &&
           study->source->is_one_rank;
}

static struct pfl_cost unfiltered_cost(const struct pfl_metric_costs *metric)
{
    const struct pfl_study *study = metric->costs->study;
    if (!study->filter->names)
        return metric->whole;
    const pfl_metric_wholes *wholes = &study->opened->stacks->wholes;
    struct pfl_cost sum = {0};
    for (size_t i = 0; i < wholes->count; i++)
        if (pfl_counts_for(study->source, wholes->at[i].metric, metric->code))
            pfl_add_cost(&sum, wholes->at[i].cost);
    return sum;
}

// The tables that options ask for.
static pfl_error *list_details(const struct pfl_metric_costs *metric)
{
    const struct pfl_study *study = metric->costs->study;
    if (pfl_study_wants(study, TABLE_callers))
        TRY(pfl_list_callers(metric));
    if (pfl_study_wants(study, TABLE_callees))
        TRY(pfl_list_callees(metric));
    if (pfl_study_wants(study, TABLE_breakdown))
        TRY(pfl_list_breakdown(metric));
    if (pfl_study_wants(study, TABLE_lines) && metric->code)
        TRY(pfl_list_lines(metric));
    if (pfl_study_wants(study, TABLE_source_lines) && metric->code)
        TRY(pfl_list_source_lines(metric));
    if (pfl_study_wants(study, TABLE_instructions) && metric->code &&
        !(study->questions->for_page && study->out->of[TABLE_instructions]->rows))
        TRY(pfl_list_instructions(metric));
    return NULL;
}

static pfl_error *list_metric(struct weighing *weighing, struct pfl_metric_costs metric)
{
    const struct pfl_study *study = weighing->costs->study;
    weighing->functions.count = 0;
    TRY(metric.code ? weigh_samples(weighing, &metric) : weigh_slices(weighing, &metric));
    if (weighing->places)
        pfl_charge_own_functions(&metric, weighing->places, weighing->functions.at);
    metric.functions = weighing->functions.at;
    metric.unfiltered = unfiltered_cost(&metric);
    // A rank of which the filter keeps nothing is still one of its job.
    if ((metric.unfiltered.count || metric.unfiltered.weight) && !weighing->costs->rank && is_one_rank(weighing->costs))
        TRY(pfl_keep_rank_costs(&metric, &weighing->costs->rank));
    if (!metric.whole.count && !metric.whole.weight)
        return NULL;
    metric.is_first = !weighing->metrics++;
    if (pfl_study_wants(study, TABLE_mpi_profile))
        TRY(pfl_list_mpi_profile(&metric));
    if (pfl_study_wants(study, TABLE_profile))
        TRY(pfl_list_profile(&metric));
    if (weighing->costs->with_tracks)
        TRY(pfl_list_tracks(&metric));
    if (pfl_study_wants(study, TABLE_hot_path))
        TRY(pfl_list_hot_path(&metric));
    if (pfl_study_wants(study, TABLE_call_tree))
        TRY(pfl_list_call_tree(&metric));
    TRY(list_details(&metric));
    if (pfl_study_wants(study, TABLE_off_cpu) && metric.off_cpu)
        TRY(pfl_list_off_cpu(&metric));
    return pfl_study_checks_quality(study) ? pfl_examine_metric(&metric, metric.is_first) : NULL;
}

static pfl_error *list_metrics(struct weighing *weighing)
{
    struct pfl_costs *costs = weighing->costs;
    struct pfl_source *source = costs->study->source;
    const struct pfl_filter *filter = costs->study->filter;
    SCOPED_MAP(sampled);
    for (const struct pfl_cost_worker *worker = costs->workers; worker < costs->workers + costs->study->workers;
         worker++)
        for (size_t i = 0; i < worker->track_costs.count; i++)
            TRY(pfl_map_put(&sampled, 0, worker->track_costs.at[i].metric, 0));
    for (size_t i = 0; filter->names && i < costs->study->opened->stacks->wholes.count; i++)
        TRY(pfl_map_put(&sampled, 0, costs->study->opened->stacks->wholes.at[i].metric, 0));

    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++) {
        struct metrics_row row = metrics_get(metrics, i);
        bool is_wall = pfl_str_is(row.table, "profile");
        pfl_name code = is_wall || pfl_str_is(row.table, "samples") ? pfl_dict_find(&source->names, row.metric) : 0;
        bool is_listed = is_wall ? pfl_filter_keeps_metric(filter, code)
                         : code  ? pfl_map_get(&sampled, 0, code) != PFL_NONE && !filter->parts[0]
                                 : pfl_str_is(row.table, "slices");
        if (is_listed)
            TRY(list_metric(weighing, (struct pfl_metric_costs){costs, row.metric, row.unit, code, row.off_cpu}));
    }
    return NULL;
}

static pfl_error *finish(void *state)
{
    struct weighing weighing = {.costs = state};
    if (weighing.costs->threads)
        TRY(pfl_threads_finish(weighing.costs->threads));
    pfl_error *error = pfl_places_to_charge(state, &weighing.places);
    error = error ? error : lay_out_trees(state);
    error = error ? error : list_metrics(&weighing);
    if (!error && !weighing.metrics && !weighing.costs->study->out->of[TABLE_wall_time]->rows &&
        pfl_study_checks_quality(weighing.costs->study))
        error = pfl_examine_nothing(weighing.costs->study);
    free(weighing.functions.at);
    free(weighing.places);
    return error;
}

// One source never fills the tables of a job's ranks, and time off the CPU takes both samples and slices.
static void drop_empty(const int64_t *rows, pfl_table_bits *given)
{
    if (!rows[TABLE_samples] && !rows[TABLE_slices])
        *given = (pfl_table_bits){0};
    if (!rows[TABLE_samples] || !rows[TABLE_slices])
        pfl_tables_remove(given, TABLE_off_cpu);
    for (pfl_table_list table = PFL_LIST(WAIT_TABLES); *table && !rows[TABLE_thread_spans]; table++)
        pfl_tables_remove(given, **table);
    pfl_tables_remove(given, TABLE_mpi_profile); // Only its rows would tell.
    pfl_tables_remove(given, TABLE_rank_totals);
    pfl_tables_remove(given, TABLE_rank_profile);
}

const struct pfl_analysis pfl_costs_analysis = {
    .needs = PFL_LIST(&TABLE_samples, &TABLE_call_paths),
    .gives = PFL_LIST(FLAT_TABLES, LINE_TABLES, &TABLE_findings, TRACK_TABLES, TREE_TABLES, &TABLE_off_cpu, WAIT_TABLES,
                      RANK_TABLES),
    .reported = PFL_LIST(&TABLE_mpi_profile, &TABLE_off_cpu, WAIT_TABLES, RANK_TABLES),
    .of_kept_stacks =
        PFL_LIST(FLAT_TABLES, LINE_TABLES, &TABLE_findings, TRACK_TABLES, TREE_TABLES, &TABLE_off_cpu, RANK_TABLES),
    .main_table = &TABLE_profile,
    .create = create,
    .take = pfl_costs_take,
    .commit = pfl_costs_commit,
    .finish = finish,
    .destroy = destroy,
    .combine = pfl_combine_rank,
    .conclude = pfl_conclude_ranks,
    .destroy_combined = pfl_destroy_ranks,
    .drop_empty = drop_empty,
    .write_pages = pfl_write_profile_pages,
};
