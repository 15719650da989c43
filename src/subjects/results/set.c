#include "subjects/results/set.h"

#include "base/statistics.h"
#include "base/units.h"
#include "subjects/results/tables.h"

void pfl_result_set_init(struct pfl_result_set *set, struct pfl_criteria criteria)
{
    *set = (struct pfl_result_set){criteria};
    pfl_dict_init(&set->names);
}

void pfl_result_set_free(struct pfl_result_set *set)
{
    for (size_t i = 0; i < set->results.count; i++) {
        free(set->results.at[i].values.at);
        free(set->results.at[i].file_medians.at);
        free(set->results.at[i].rounds.at);
    }
    for (size_t i = 0; i < set->profiles.count; i++) {
        free(set->profiles.at[i].costs.at);
        free(set->profiles.at[i].rounds.at);
    }
    free(set->cells.at);
    free(set->results.at);
    free(set->profiles.at);
    pfl_map_free(&set->result_index);
    pfl_map_free(&set->profile_index);
    pfl_map_free(&set->cells_by_identity);
    pfl_map_free(&set->cells_by_name);
    pfl_dict_free(&set->names);
}

struct pfl_str pfl_metadata_value(const struct pfl_table_set *tables, const char *key)
{
    const struct pfl_batch *metadata = tables->of[TABLE_metadata];
    for (size_t i = 0; i < metadata->rows; i++)
        if (pfl_str_is(metadata_get(metadata, i).key, key))
            return metadata_get(metadata, i).value;
    return (struct pfl_str){0};
}

pfl_error *pfl_result_set_keep(struct pfl_result_set *set, struct pfl_str *text)
{
    pfl_name code;
    TRY(pfl_intern(&set->names, *text, &code));
    *text = pfl_dict_str(&set->names, code);
    return NULL;
}

struct key {
    pfl_name benchmark;
    uint64_t rest;
};

static struct key key_of(struct pfl_result_set *set, struct pfl_str benchmark, struct pfl_str config,
                         struct pfl_str metric)
{
    return (struct key){pfl_dict_find(&set->names, benchmark),
                        (uint64_t)pfl_dict_find(&set->names, config) << 32 |
                            (metric.at ? pfl_dict_find(&set->names, metric) : 0)};
}

struct pfl_result_cell *pfl_cell_named(struct pfl_result_set *set, struct pfl_str benchmark, struct pfl_str config)
{
    struct key key = key_of(set, benchmark, config, (struct pfl_str){0});
    uint32_t index = pfl_map_get(&set->cells_by_name, key.benchmark, key.rest);
    return index == PFL_NONE ? NULL : &set->cells.at[index];
}

// No key of names has this rest, since the rest of such a key ends with 32 zero bits.
static struct key key_of_identity(struct pfl_result_set *set, struct pfl_str identity)
{
    return (struct key){pfl_dict_find(&set->names, identity), 1};
}

struct pfl_result_cell *pfl_cell_identified(struct pfl_result_set *set, struct pfl_str identity)
{
    struct key key = key_of_identity(set, identity);
    uint32_t index = pfl_map_get(&set->cells_by_identity, key.benchmark, key.rest);
    return index == PFL_NONE ? NULL : &set->cells.at[index];
}

struct pfl_result *pfl_find_result(struct pfl_result_set *set, const struct pfl_result_cell *cell,
                                   struct pfl_str metric)
{
    if (!cell)
        return NULL;
    uint32_t index = metric.at ? pfl_map_get(&set->result_index, (uint32_t)(cell - set->cells.at),
                                             pfl_dict_find(&set->names, metric))
                               : cell->deciding;
    return index == PFL_NONE ? NULL : &set->results.at[index];
}

const struct pfl_profiles *pfl_find_profiles(struct pfl_result_set *set, struct pfl_str benchmark,
                                             struct pfl_str config, struct pfl_str metric)
{
    struct key key = key_of(set, benchmark, config, metric);
    uint32_t index = pfl_map_get(&set->profile_index, key.benchmark, key.rest);
    return index == PFL_NONE ? NULL : &set->profiles.at[index];
}

static pfl_error *add_cell(struct pfl_result_set *set, const struct benchmark_series_row *about, uint32_t *out)
{
    struct key key = about->identity.at ? key_of_identity(set, about->identity)
                                        : key_of(set, about->benchmark, about->config, (struct pfl_str){0});
    *out = (uint32_t)MIN(pfl_map_get(&set->cells_by_identity, key.benchmark, key.rest), set->cells.count);
    if (*out == set->cells.count) {
        TRY(VEC_PUSH(&set->cells,
                     (struct pfl_result_cell){about->benchmark, about->config, about->identity, .deciding = PFL_NONE}));
        TRY(pfl_map_put(&set->cells_by_identity, key.benchmark, key.rest, *out));
    }
    struct pfl_result_cell *cell = &set->cells.at[*out];
    cell->is_gated |= about->gated;
    cell->has_choice |= about->decides;
    cell->left_running = cell->left_running.at ? cell->left_running : about->left_running;
    return NULL;
}

static void apply_gate(const struct pfl_criteria *criteria, struct benchmark_series_row *about)
{
    if (!criteria->metric.at)
        return;
    about->decides = pfl_str_order(about->metric, criteria->metric) == 0;
    if (about->decides && criteria->has_direction) {
        about->higher_is_better = criteria->higher_is_better;
        about->unclear = false;
    }
}

pfl_error *pfl_result_set_series(struct pfl_result_set *set, struct benchmark_series_row about, size_t *out)
{
    struct pfl_str *texts[] = {&about.benchmark,    &about.config,   &about.metric,
                               &about.unit,         &about.command,  &about.error,
                               &about.error_output, &about.identity, &about.left_running};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(pfl_result_set_keep(set, texts[i]));
    uint32_t cell;
    TRY(add_cell(set, &about, &cell));
    apply_gate(&set->criteria, &about);
    pfl_name metric = pfl_dict_find(&set->names, about.metric);
    *out = MIN(pfl_map_get(&set->result_index, cell, metric), set->results.count);
    if (*out == set->results.count) {
        TRY(VEC_PUSH(&set->results, (struct pfl_result){about, cell}));
        TRY(pfl_map_put(&set->result_index, cell, metric, *out));
    }
    struct benchmark_series_row *known = &set->results.at[*out].about;
    known->decides |= about.decides;
    known->error_output = about.error.at ? about.error_output : known->error_output;
    known->error = about.error.at ? about.error : known->error;
    if (about.decides && set->cells.at[cell].deciding == PFL_NONE)
        set->cells.at[cell].deciding = (uint32_t)*out;
    return NULL;
}

pfl_error *pfl_result_set_profiles(struct pfl_result_set *set, struct pfl_profiles names, struct pfl_profiles **out)
{
    struct pfl_str *texts[] = {&names.benchmark, &names.config, &names.metric, &names.unit};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(pfl_result_set_keep(set, texts[i]));
    struct key key = key_of(set, names.benchmark, names.config, names.metric);
    size_t index = MIN(pfl_map_get(&set->profile_index, key.benchmark, key.rest), set->profiles.count);
    if (index == set->profiles.count) {
        TRY(VEC_PUSH(&set->profiles, names));
        TRY(pfl_map_put(&set->profile_index, key.benchmark, key.rest, index));
    }
    *out = &set->profiles.at[index];
    return NULL;
}

/** Where the values of one of a source's series go. */
struct destination {
    size_t result, first_round, first_value;
    double factor;
};

static pfl_error *add_to_round(struct pfl_result *result, size_t first_round, int64_t round, double value)
{
    if (result->failed && result->failed_round == round) { // It was run again after --resume.
        result->failed--;
        result->failed_round = 0;
    }
    size_t count = result->rounds.count;
    if (count == first_round || result->rounds.at[count - 1].round != round)
        return VEC_PUSH(&result->rounds, (struct pfl_round){round, count, 1, value});
    struct pfl_round *last = &result->rounds.at[count - 1];
    last->value += (value - last->value) / (double)++last->count;
    return NULL;
}

static pfl_error *add_measurements(struct pfl_result_set *set, const struct pfl_table_set *tables,
                                   const struct destination *destinations)
{
    bool interleaved = pfl_is_interleaved(tables);
    struct measurements_arrays rows = measurements_of(tables->of[TABLE_measurements]);
    for (size_t i = 0; i < tables->of[TABLE_measurements]->rows; i++) {
        struct destination to = destinations[rows.series[i]];
        struct pfl_result *result = &set->results.at[to.result];
        if (!rows.ok[i]) {
            result->failed++;
            result->failed_round = rows.round[i];
        } else if (isnan(to.factor)) {
            result->has_other_unit = true;
        } else {
            TRY(VEC_PUSH(&result->values, rows.value[i] * to.factor));
            if (interleaved)
                TRY(add_to_round(result, to.first_round, rows.round[i], rows.value[i] * to.factor));
        }
    }
    return NULL;
}

// The rows of a run follow each other.
static pfl_error *add_profiles(struct pfl_result_set *set, const struct pfl_batch *rows)
{
    const struct pfl_profiles *previous = NULL;
    for (size_t i = 0; i < rows->rows; i++) {
        struct benchmark_profiles_row row = benchmark_profiles_get(rows, i);
        struct pfl_profiles *profiles;
        TRY(pfl_result_set_profiles(set, (struct pfl_profiles){row.benchmark, row.config, row.metric, row.unit},
                                    &profiles));
        size_t runs = profiles->rounds.count;
        if (!runs || profiles != previous || profiles->rounds.at[runs - 1] != row.round)
            TRY(VEC_PUSH(&profiles->rounds, row.round));
        previous = profiles;
        TRY(pfl_result_set_keep(set, &row.name));
        TRY(pfl_result_set_keep(set, &row.module));
        TRY(VEC_PUSH(&profiles->costs,
                     (struct pfl_round_cost){row.name, row.module, (uint32_t)profiles->rounds.count - 1, row.self}));
    }
    return NULL;
}

// A file that has only a summary gives the figure that it states.
static pfl_error *add_file_median(struct pfl_result *result, struct destination to, struct benchmark_series_row row)
{
    size_t count = result->values.count - to.first_value;
    double median = (isnan(row.stated_median) ? row.stated_mean : row.stated_median) * to.factor;
    if (count) {
        TRY(pfl_sort_values(result->values.at + to.first_value, count));
        median = pfl_quantile(result->values.at + to.first_value, count, 0.5);
    }
    return isnan(median) ? NULL : VEC_PUSH(&result->file_medians, median);
}

pfl_error *pfl_result_set_add(struct pfl_result_set *set, const struct pfl_table_set *tables, struct pfl_str program)
{
    const struct pfl_batch *series = tables->of[TABLE_benchmark_series];
    struct pfl_str format = sources_get(tables->of[TABLE_sources], 0).format;
    TRY(pfl_result_set_keep(set, &format));
    SCOPED_BUFFER(identity);
    SCOPED_FREE struct destination *destinations = NULL;
    TRY(ALLOCATE(destinations, series->rows));
    for (size_t i = 0; i < series->rows; i++) {
        struct benchmark_series_row row = benchmark_series_get(series, i);
        if (program.at && !row.identity.at)
            row.identity =
                pfl_cstr(pfl_buffer_set(&identity, "%.*s/%.*s%s%.*s", STR_ARGS(program), STR_ARGS(row.benchmark),
                                        row.config.size ? " " : "", STR_ARGS(row.config)));
        TRY(pfl_buffer_check(&identity));
        size_t index;
        TRY(pfl_result_set_series(set, row, &index));
        const struct pfl_result *result = &set->results.at[index];
        struct pfl_result_cell *cell = &set->cells.at[result->cell];
        cell->format = cell->format.at ? cell->format : format;
        destinations[i] = (struct destination){index, result->rounds.count, result->values.count,
                                               pfl_unit_factor(row.unit, result->about.unit)};
    }
    TRY(add_measurements(set, tables, destinations));
    for (size_t i = 0; i < series->rows; i++)
        TRY(add_file_median(&set->results.at[destinations[i].result], destinations[i],
                            benchmark_series_get(series, i)));
    return add_profiles(set, tables->of[TABLE_benchmark_profiles]);
}

static int by_round(const void *left, const void *right)
{
    const struct pfl_round *a = left, *b = right;
    return a->round != b->round ? ORDER(a->round, b->round) : ORDER(a->order, b->order);
}

pfl_error *pfl_result_set_rename(struct pfl_result_set *set)
{
    pfl_map_free(&set->cells_by_name);
    set->cells_by_name = (struct pfl_map){0};
    for (size_t i = 0; i < set->cells.count; i++) {
        struct pfl_result_cell *cell = &set->cells.at[i];
        TRY(pfl_result_set_keep(set, &cell->benchmark));
        TRY(pfl_result_set_keep(set, &cell->config));
        struct key key = key_of(set, cell->benchmark, cell->config, (struct pfl_str){0});
        TRY(pfl_map_put(&set->cells_by_name, key.benchmark, key.rest, i));
    }
    for (struct pfl_result *result = set->results.at; result < set->results.at + set->results.count; result++) {
        result->about.benchmark = set->cells.at[result->cell].benchmark;
        result->about.config = set->cells.at[result->cell].config;
    }
    return NULL;
}

static pfl_error *tell_cells_apart(struct pfl_result_set *set)
{
    TRY(pfl_result_set_rename(set));
    bool any_renamed = false;
    for (struct pfl_result_cell *cell = set->cells.at; cell < set->cells.at + set->cells.count; cell++) {
        struct pfl_result_cell *namesake = pfl_cell_named(set, cell->benchmark, cell->config);
        if (!namesake || namesake == cell)
            continue;
        cell->benchmark = cell->identity.at ? cell->identity : cell->benchmark;
        namesake->benchmark = namesake->identity.at ? namesake->identity : namesake->benchmark;
        any_renamed = true;
    }
    return any_renamed ? pfl_result_set_rename(set) : NULL;
}

pfl_error *pfl_result_set_finish(struct pfl_result_set *set)
{
    for (size_t i = 0; i < set->results.count; i++) {
        struct pfl_result *result = &set->results.at[i];
        if (result->file_medians.count != 1) // Else the values of its one file are sorted already.
            TRY(pfl_sort_values(result->values.at, result->values.count));
        TRY(pfl_sort_values(result->file_medians.at, result->file_medians.count));
        VEC_SORT(&result->rounds, by_round);
        set->cells.at[result->cell].failed |= result->failed != 0;
    }
    return tell_cells_apart(set);
}

double pfl_result_median(const struct pfl_result *result)
{
    if (result->values.count || result->failed)
        return pfl_quantile(result->values.at, result->values.count, 0.5);
    if (result->file_medians.count > 1)
        return pfl_quantile(result->file_medians.at, result->file_medians.count, 0.5);
    return result->about.stated_median;
}

pfl_error *pfl_result_set_list(const struct pfl_result_set *set, struct pfl_batch *out)
{
    for (size_t i = 0; i < set->results.count; i++) {
        const struct pfl_result *result = &set->results.at[i];
        const struct benchmark_series_row *about = &result->about;
        const double *values = result->values.at;
        size_t count = result->values.count;
        bool stated = !count && !result->failed && !(isnan(about->stated_mean) && isnan(about->stated_median));
        bool explained = result->failed || !count;
        TRY(benchmarks_add(out, (struct benchmarks_row){
                                    about->benchmark, about->config, about->metric, about->unit,
                                    stated ? about->stated_count : (int64_t)count,
                                    stated ? about->stated_mean : pfl_mean(values, count), pfl_result_median(result),
                                    sqrt(pfl_variance(values, count)), pfl_quantile(values, count, 0),
                                    pfl_quantile(values, count, 0.95), pfl_quantile(values, count, 1), result->failed,
                                    about->decides, stated, explained ? about->error : (struct pfl_str){0},
                                    explained ? about->error_output : (struct pfl_str){0}}));
    }
    return NULL;
}

bool pfl_is_unnamed(struct pfl_round_cost cost)
{
    struct pfl_str name = cost.name, module = cost.module;
    return !name.at || pfl_str_is(name, "[unknown]") ||
           (module.size && name.size > module.size && memcmp(name.at, module.at, module.size) == 0 &&
            pfl_str_starts((struct pfl_str){name.at + module.size, name.size - module.size}, "+0x"));
}
