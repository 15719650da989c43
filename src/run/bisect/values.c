// What was measured, by round, commit and series.
#include <math.h>

#include "run/bisect/bisect.h"

pfl_error *bisect_find_series(struct pfl_bisect *bisect, struct pfl_str name, struct pfl_written_metric metric,
                              size_t *out)
{
    pfl_name code;
    TRY(pfl_intern(&bisect->series_names, name, &code));
    *out = code - 1;
    if (*out < bisect->series.count)
        return NULL;
    struct pfl_heap *heap = &bisect->plan.suite.heap;
    struct pfl_bisect_series series = {.metric = metric};
    TRY(pfl_heap_copy(heap, name, &series.name));
    TRY(pfl_heap_copy(heap, pfl_cstr(metric.name), &series.metric.name));
    if (metric.unit)
        TRY(pfl_heap_copy(heap, pfl_cstr(metric.unit), &series.metric.unit));
    return VEC_PUSH(&bisect->series, series);
}

pfl_error *bisect_set_value(struct pfl_bisect *bisect, size_t round, size_t commit, size_t series, double value)
{
    TRY(VEC_PUSH(&bisect->values, value));
    return pfl_map_put(&bisect->value_index, round, commit << 32 | series, bisect->values.count - 1);
}

double bisect_value(const struct pfl_bisect *bisect, size_t round, size_t commit, size_t series)
{
    uint32_t index = pfl_map_get(&bisect->value_index, round, commit << 32 | series);
    return index == PFL_NONE ? NAN : bisect->values.at[index];
}

pfl_error *bisect_judge(const struct pfl_bisect *bisect, const struct pfl_trial *trial, size_t baseline,
                        size_t candidate, size_t series, unsigned tests, struct pfl_judgement *out)
{
    SCOPED_FREE double *before = NULL;
    TRY(ALLOCATE(before, 2 * trial->rounds.count));
    double *after = before + trial->rounds.count;
    unsigned count = 0;
    for (size_t i = 0; i < trial->rounds.count; i++) {
        before[count] = bisect_value(bisect, trial->rounds.at[i], baseline, series);
        after[count] = bisect_value(bisect, trial->rounds.at[i], candidate, series);
        count += !isnan(before[count]) && !isnan(after[count]);
    }
    *out = (struct pfl_judgement){.change = NAN, .low = NAN, .high = NAN};
    struct pfl_judging judging = {bisect->plan.judging.threshold, tests, count,
                                  bisect->series.at[series].metric.higher_is_better};
    return count ? pfl_judge_rounds(before, after, count, &judging, out) : NULL;
}
