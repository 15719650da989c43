#include "analysis/results/set.h"

#include "base/statistics.h"
#include "base/units.h"

void pfl_result_set_init(struct pfl_result_set *set)
{
    *set = (struct pfl_result_set){0};
    pfl_dict_init(&set->names);
}

void pfl_result_set_free(struct pfl_result_set *set)
{
    for (size_t i = 0; i < set->results.count; i++) {
        free(set->results.at[i].values.at);
        free(set->results.at[i].rounds.at);
    }
    for (size_t i = 0; i < set->profiles.count; i++) {
        free(set->profiles.at[i].costs.at);
        free(set->profiles.at[i].rounds.at);
    }
    free(set->results.at);
    free(set->profiles.at);
    pfl_map_free(&set->result_index);
    pfl_map_free(&set->profile_index);
    pfl_map_free(&set->deciding);
    pfl_dict_free(&set->names);
}

struct pfl_str pfl_metadata_value(const struct pfl_table_set *tables, const char *key)
{
    const struct pfl_batch *metadata = &tables->of[TABLE_metadata];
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

struct pfl_result *pfl_find_result(struct pfl_result_set *set, struct pfl_str benchmark, struct pfl_str config,
                                   struct pfl_str metric)
{
    struct key key = key_of(set, benchmark, config, metric);
    uint32_t index = pfl_map_get(metric.at ? &set->result_index : &set->deciding, key.benchmark, key.rest);
    return index == PFL_NONE ? NULL : &set->results.at[index];
}

const struct pfl_profiles *pfl_find_profiles(struct pfl_result_set *set, struct pfl_str benchmark,
                                             struct pfl_str config, struct pfl_str metric)
{
    struct key key = key_of(set, benchmark, config, metric);
    uint32_t index = pfl_map_get(&set->profile_index, key.benchmark, key.rest);
    return index == PFL_NONE ? NULL : &set->profiles.at[index];
}

pfl_error *pfl_result_set_series(struct pfl_result_set *set, struct benchmark_series_row about, size_t *out)
{
    struct pfl_str *texts[] = {&about.benchmark, &about.config, &about.metric,      &about.unit,
                               &about.command,   &about.error,  &about.error_output};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(pfl_result_set_keep(set, texts[i]));
    struct key key = key_of(set, about.benchmark, about.config, about.metric);
    *out = MIN(pfl_map_get(&set->result_index, key.benchmark, key.rest), set->results.count);
    if (*out < set->results.count) {
        struct benchmark_series_row *known = &set->results.at[*out].about;
        known->decides |= about.decides;
        known->error_output = about.error.at ? about.error_output : known->error_output;
        known->error = about.error.at ? about.error : known->error;
        return NULL;
    }
    TRY(VEC_PUSH(&set->results, (struct pfl_result){about}));
    TRY(pfl_map_put(&set->result_index, key.benchmark, key.rest, *out));
    key.rest &= ~(uint64_t)UINT32_MAX;
    bool leads = about.decides && pfl_map_get(&set->deciding, key.benchmark, key.rest) == PFL_NONE;
    return leads ? pfl_map_put(&set->deciding, key.benchmark, key.rest, *out) : NULL;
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
    size_t result, first_round;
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
    struct measurements_arrays rows = measurements_of(&tables->of[TABLE_measurements]);
    for (size_t i = 0; i < tables->of[TABLE_measurements].rows; i++) {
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

pfl_error *pfl_result_set_add(struct pfl_result_set *set, const struct pfl_table_set *tables)
{
    const struct pfl_batch *series = &tables->of[TABLE_benchmark_series];
    SCOPED_FREE struct destination *destinations = NULL;
    TRY(ALLOCATE(destinations, series->rows));
    for (size_t i = 0; i < series->rows; i++) {
        struct benchmark_series_row row = benchmark_series_get(series, i);
        TRY(pfl_result_set_series(set, row, &destinations[i].result));
        const struct pfl_result *result = &set->results.at[destinations[i].result];
        destinations[i].first_round = result->rounds.count;
        destinations[i].factor = pfl_unit_factor(row.unit, result->about.unit);
    }
    TRY(add_measurements(set, tables, destinations));
    return add_profiles(set, &tables->of[TABLE_benchmark_profiles]);
}

static int by_round(const void *left, const void *right)
{
    const struct pfl_round *a = left, *b = right;
    return a->round != b->round ? ORDER(a->round, b->round) : ORDER(a->turn, b->turn);
}

pfl_error *pfl_result_set_settle(struct pfl_result_set *set)
{
    for (size_t i = 0; i < set->results.count; i++) {
        TRY(pfl_sort_values(set->results.at[i].values.at, set->results.at[i].values.count));
        VEC_SORT(&set->results.at[i].rounds, by_round);
    }
    return NULL;
}

double pfl_result_median(const struct pfl_result *result)
{
    if (result->values.count || result->failed)
        return pfl_quantile(result->values.at, result->values.count, 0.5);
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
