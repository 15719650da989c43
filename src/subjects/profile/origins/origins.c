// Gives `origins`: charges each stack to its innermost frame of the program's own, or else of the most telling library.
#include "subjects/profile/origins/origins.h"

#include "import/tracks.h"
#include "subjects/profile/tables.h"
#include "table/functions.h"

struct stack_cost {
    pfl_name metric;
    uint32_t stack;
    int64_t weight;
};

struct worker {
    struct pfl_map index;
    VEC(struct stack_cost) costs;
};

/** Functions. `via` is PFL_NONE while the stack ends in `origin`. */
struct charge {
    uint32_t origin, via;
    enum pfl_owner owner;
};

struct origins {
    struct pfl_study *study;
    struct pfl_map metrics; /**< Those that have origins, as keys. */
    struct pfl_functions functions;
    VEC(uint8_t) owners; /**< By frame. */
    VEC(struct stacks_row) stacks;
    struct worker *workers;
};

static bool has_origins(struct metrics_row metric)
{
    enum pfl_metric_kind kind = pfl_metric_kind(metric);
    return kind == PFL_MEASURES_WAIT || kind == PFL_MEASURES_ALLOCATION || kind == PFL_MEASURES_SNAPSHOT;
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct pfl_source *source = study->source;
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++) {
        if (!has_origins(metrics_get(metrics, i)))
            continue;
        struct origins *origins = *state;
        if (!origins) {
            TRY(ALLOCATE(origins, 1));
            *state = origins;
            origins->study = study;
            TRY(ALLOCATE(origins->workers, study->workers));
            TRY(pfl_functions_init(&origins->functions, &source->names));
        }
        TRY(pfl_map_put(&origins->metrics, 0, pfl_dict_find(&source->names, metrics_get(metrics, i).metric), 0));
        study->request.columns[TABLE_samples] = study->request.columns[TABLE_stacks] = PFL_ALL_COLUMNS;
        study->request.columns[TABLE_frames] |= PFL_FUNCTION_COLUMNS | PFL_BIT(frames_file);
    }
    return NULL;
}

static void destroy(void *state)
{
    struct origins *origins = state;
    for (unsigned i = 0; origins->workers && i < origins->study->workers; i++) {
        pfl_map_free(&origins->workers[i].index);
        free(origins->workers[i].costs.at);
    }
    free(origins->workers);
    pfl_map_free(&origins->metrics);
    pfl_functions_free(&origins->functions);
    free(origins->owners.at);
    free(origins->stacks.at);
    free(origins);
}

static pfl_error *take_samples(const struct origins *origins, struct worker *worker, const struct pfl_batch *batch)
{
    struct samples_arrays rows = samples_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        if (rows.weight[i] == PFL_NULL_I64 || pfl_map_get(&origins->metrics, 0, rows.event[i]) == PFL_NONE)
            continue;
        size_t index = MIN(pfl_map_get(&worker->index, rows.event[i], rows.stack[i]), worker->costs.count);
        if (index == worker->costs.count) {
            TRY(VEC_PUSH(&worker->costs, (struct stack_cost){rows.event[i], rows.stack[i]}));
            TRY(pfl_map_put(&worker->index, rows.event[i], rows.stack[i], index));
        }
        worker->costs.at[index].weight += rows.weight[i];
    }
    return NULL;
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct origins *origins = state;
    pfl_table table = batch->schema->table;
    for (size_t i = 0; table == TABLE_stacks && i < batch->rows; i++)
        TRY(VEC_PUSH(&origins->stacks, stacks_get(batch, i)));
    for (size_t i = 0; table == TABLE_frames && i < batch->rows; i++)
        TRY(VEC_PUSH(&origins->owners, pfl_owner_of(batch->names, frames_get(batch, i))));
    if (table == TABLE_frames)
        return pfl_functions_take(&origins->functions, batch);
    return table == TABLE_samples ? take_samples(origins, &origins->workers[worker], batch) : NULL;
}

static void charge_stacks(const struct origins *origins, struct charge *out)
{
    for (size_t i = 0; i < origins->stacks.count; i++) {
        struct stacks_row row = origins->stacks.at[i];
        struct charge own = {origins->functions.of_frames.at[row.frame], PFL_NONE, origins->owners.at[row.frame]};
        out[i] = row.parent == PFL_NONE || own.owner >= out[row.parent].owner ? own : out[row.parent];
        if (out[i].owner > own.owner && own.owner != PFL_OF_COMPILER && out[i].via == PFL_NONE)
            out[i].via = own.origin;
    }
}

static int costliest_first(const void *left, const void *right)
{
    const struct origins_row *a = left, *b = right;
    int order = ORDER(b->cost, a->cost);
    order = order ? order : pfl_str_order(a->name, b->name);
    return order ? order : pfl_str_order(a->module, b->module);
}

struct call {
    struct charge charge;
    int64_t weight;
};

typedef VEC(struct call) call_list;

static pfl_error *gather_calls(const struct origins *origins, const struct charge *charges, pfl_name metric,
                               call_list *out)
{
    SCOPED_MAP(known);
    for (const struct worker *worker = origins->workers; worker < origins->workers + origins->study->workers;
         worker++) {
        for (size_t i = 0; i < worker->costs.count; i++) {
            struct stack_cost cost = worker->costs.at[i];
            if (cost.metric != metric)
                continue;
            struct charge charge =
                cost.stack == PFL_NONE ? (struct charge){PFL_UNKNOWN_FUNCTION, PFL_NONE} : charges[cost.stack];
            size_t index = MIN(pfl_map_get(&known, charge.origin, charge.via), out->count);
            if (index == out->count) {
                TRY(VEC_PUSH(out, (struct call){charge}));
                TRY(pfl_map_put(&known, charge.origin, charge.via, index));
            }
            out->at[index].weight += cost.weight;
        }
    }
    return NULL;
}

static pfl_error *list_metric(const struct origins *origins, const struct charge *charges, struct metrics_row metric)
{
    struct pfl_dict *names = &origins->study->source->names;
    const struct pfl_function *functions = origins->functions.list.at;
    SCOPED_VEC call_list calls = {0};
    TRY(gather_calls(origins, charges, pfl_dict_find(names, metric.metric), &calls));
    SCOPED_VEC VEC(struct origins_row) rows = {0};
    SCOPED_MAP(known);
    for (size_t i = 0; i < calls.count; i++) {
        struct call call = calls.at[i];
        struct pfl_function origin = functions[call.charge.origin];
        size_t index = MIN(pfl_map_get(&known, 0, call.charge.origin), rows.count);
        if (index == rows.count) {
            TRY(VEC_PUSH(&rows, (struct origins_row){metric.metric, metric.unit, pfl_dict_str(names, origin.name),
                                                     pfl_dict_str(names, origin.module), .via_cost = PFL_NULL_I64}));
            TRY(pfl_map_put(&known, 0, call.charge.origin, index));
        }
        struct origins_row *row = &rows.at[index];
        row->cost += call.weight;
        row->own |= call.charge.owner == PFL_OF_PROGRAM;
        struct pfl_str via = pfl_dict_str(names, call.charge.via == PFL_NONE ? 0 : functions[call.charge.via].name);
        if (via.at &&
            (call.weight > row->via_cost || (call.weight == row->via_cost && pfl_str_order(via, row->via) < 0))) {
            row->via = via;
            row->via_cost = call.weight;
        }
    }
    VEC_SORT(&rows, costliest_first);
    for (size_t i = 0; i < pfl_rows_to_list(origins->study, rows.count); i++)
        TRY(origins_add(origins->study->out->of[TABLE_origins], rows.at[i]));
    return NULL;
}

static pfl_error *finish(void *state)
{
    const struct origins *origins = state;
    const struct pfl_batch *metrics = origins->study->source->held.of[TABLE_metrics];
    SCOPED_FREE struct charge *charges = NULL;
    TRY(ALLOCATE(charges, origins->stacks.count));
    charge_stacks(origins, charges);
    for (size_t i = 0; i < metrics->rows; i++)
        if (has_origins(metrics_get(metrics, i)))
            TRY(list_metric(origins, charges, metrics_get(metrics, i)));
    return NULL;
}

// Counts of rows do not tell what a source measures, but recordings with binaries or regions are of time.
static void drop_empty(const int64_t *rows, pfl_table_bits *given)
{
    if (!rows[TABLE_samples] || rows[TABLE_binaries] || rows[TABLE_slices])
        pfl_tables_remove(given, TABLE_origins);
}

const struct pfl_analysis pfl_origins_analysis = {
    .needs = PFL_LIST(&TABLE_samples),
    .gives = PFL_LIST(&TABLE_origins),
    .reported = PFL_LIST(&TABLE_origins),
    .of_kept_stacks = PFL_LIST(&TABLE_origins),
    .create = create,
    .take = take,
    .finish = finish,
    .destroy = destroy,
    .drop_empty = drop_empty,
};
