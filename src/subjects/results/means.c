// The intervals of the ratios hold all together, so their mean holds the true one.
#include "subjects/results/means.h"

#include "base/vec.h"
#include "subjects/results/tables.h"

struct sums {
    int64_t count;
    double ratio, low, high; /**< Of logarithms. */
};

struct mean {
    struct geometric_means_row row;
    struct sums costs, rates;
};

static void add_ratio(struct mean *mean, struct comparison_row row)
{
    if (!(row.change > -1 && isfinite(row.change))) {
        mean->row.left_out++;
        return;
    }
    struct sums *sums = row.higher_is_better ? &mean->rates : &mean->costs;
    *sums = (struct sums){sums->count + 1, sums->ratio + log1p(row.change), sums->low + log1p(row.low),
                          sums->high + log1p(row.high)};
}

static struct geometric_means_row conclude(struct mean mean)
{
    struct sums costs = mean.costs, rates = mean.rates;
    if (costs.count)
        rates = (struct sums){rates.count, -rates.ratio, -rates.high, -rates.low};
    mean.row.benchmarks = costs.count + rates.count;
    double count = mean.row.benchmarks ? (double)mean.row.benchmarks : NAN;
    mean.row.ratio = exp((costs.ratio + rates.ratio) / count);
    mean.row.low = exp((costs.low + rates.low) / count);
    mean.row.high = exp((costs.high + rates.high) / count);
    return mean.row;
}

pfl_error *pfl_list_geometric_means(struct pfl_table_set *out)
{
    SCOPED(pfl_dict_free) struct pfl_dict names;
    pfl_dict_init(&names);
    SCOPED_MAP(index);
    SCOPED_VEC VEC(struct mean) means = {0};
    for (size_t i = 0; i < out->of[TABLE_comparison]->rows; i++) {
        struct comparison_row row = comparison_get(out->of[TABLE_comparison], i);
        if (!row.decides || pfl_str_is(row.reason, "unclear") ||
            pfl_str_order(row.benchmark, row.baseline_benchmark) != 0)
            continue;
        pfl_name config, baseline;
        TRY(pfl_intern(&names, row.config, &config));
        TRY(pfl_intern(&names, row.baseline_config, &baseline));
        size_t at = MIN(pfl_map_get(&index, config, baseline), means.count);
        if (at == means.count) {
            TRY(pfl_map_put(&index, config, baseline, at));
            TRY(VEC_PUSH(&means, (struct mean){{row.config, row.baseline_config}}));
        }
        add_ratio(&means.at[at], row);
    }
    for (size_t i = 0; i < means.count; i++)
        TRY(geometric_means_add(out->of[TABLE_geometric_means], conclude(means.at[i])));
    return NULL;
}
