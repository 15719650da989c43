#include "analysis/results/history.h"

#include "analysis/results/judge.h"
#include "analysis/results/steps.h"
#include "base/units.h"

struct point {
    size_t series, turn;
    struct pfl_str path;
    int64_t unix_ns, order, count;
    double median;
};

struct history {
    struct pfl_result_set series; /**< Their names only. */
    VEC(struct point) points;
    bool has_undated;
};

pfl_error *pfl_history_add(void **pooled, struct sources_row source, const struct pfl_result_set *set)
{
    struct history *history = *pooled;
    if (!history) {
        TRY(ALLOCATE(history, 1));
        pfl_result_set_init(&history->series);
        *pooled = history;
    }
    TRY(pfl_result_set_keep(&history->series, &source.path));
    history->has_undated |= source.origin_unix_ns == PFL_NULL_I64;
    for (size_t i = 0; i < set->results.count; i++) {
        const struct pfl_result *result = &set->results.at[i];
        struct point point = {
            0,           history->points.count,
            source.path, source.origin_unix_ns,
            0,           result->values.count ? (int64_t)result->values.count : result->about.stated_count};
        TRY(pfl_result_set_series(&history->series, result->about, &point.series));
        point.median = pfl_result_median(result) *
                       pfl_unit_factor(result->about.unit, history->series.results.at[point.series].about.unit);
        if (!isnan(point.median))
            TRY(VEC_PUSH(&history->points, point));
    }
    return NULL;
}

static int oldest_first(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    int order = ORDER(a->series, b->series);
    order = order ? order : ORDER(a->order, b->order);
    return order ? order : ORDER(a->turn, b->turn);
}

static pfl_error *list_series(const struct benchmark_series_row *about, const struct point *points, size_t count,
                              double level, struct pfl_table_set *out)
{
    SCOPED_VEC VEC(double) medians = {0};
    for (const struct point *point = points; point < points + count; point++) {
        TRY(VEC_PUSH(&medians, point->median));
        TRY(history_add(&out->of[TABLE_history],
                        (struct history_row){about->benchmark, about->config, about->metric, about->unit, point->path,
                                             point->unix_ns, point->count, point->median}));
    }
    SCOPED_VEC pfl_steps steps = {0};
    TRY(pfl_find_steps(medians.at, count, level, PFL_DEFAULT_THRESHOLD, &steps));
    for (size_t i = 0; i < steps.count; i++) {
        struct pfl_step step = steps.at[i];
        struct pfl_judgement found = pfl_judge_exact(
            step.before, step.after, &(struct pfl_judging){.higher_is_better = about->higher_is_better});
        TRY(steps_add(&out->of[TABLE_steps],
                      (struct steps_row){about->benchmark, about->config, about->metric, about->unit,
                                         points[step.at].path, points[step.at].unix_ns, points[step.at - 1].path,
                                         step.before, step.after, found.change,
                                         pfl_cstr(pfl_verdict_name(found.verdict)), step.p}));
    }
    return NULL;
}

// Unless every file has a date, they keep the order in which they were named.
pfl_error *pfl_history_list(void *pooled, struct pfl_table_set *out)
{
    struct history *history = pooled;
    struct point *points = history->points.at;
    size_t count = history->points.count, deciding = MAX(history->series.deciding.count, 1);
    for (size_t i = 0; i < count; i++)
        points[i].order = history->has_undated ? 0 : points[i].unix_ns;
    VEC_SORT(&history->points, oldest_first);
    for (size_t first = 0, end; first < count; first = end) {
        end = FIRST_WITHOUT(i, first, count, points[i].series == points[first].series);
        TRY(list_series(&history->series.results.at[points[first].series].about, points + first, end - first,
                        PFL_FALSE_ALARMS / (double)deciding, out));
    }
    return NULL;
}

void pfl_history_destroy(void *pooled)
{
    struct history *history = pooled;
    pfl_result_set_free(&history->series);
    free(history->points.at);
    free(history);
}
