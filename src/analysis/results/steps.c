// Binary segmentation proposes steps by means. Medians must then confirm each, so that an outlier makes none.
#include "analysis/results/steps.h"

#include <math.h>

#include "base/statistics.h"

enum { SHORTEST_STRETCH = 3, DEEPEST = 32 };

// For normal noise: the median distance between neighbours in standard deviations, the degrees of freedom that each
// distance is worth, and how much less precise a median is than a mean.
#define NEIGHBOUR_DISTANCE 0.9539
#define FREEDOM_PER_DISTANCE 0.4
#define MEDIAN_ERROR 1.2533

struct search {
    const double *values;
    double *scaled, *scratch;
    size_t count;
    double noise, level, threshold;
    pfl_steps *steps;
};

static pfl_error *find_median(const struct search *search, const double *values, size_t count, double *out)
{
    memmove(search->scratch, values, count * sizeof *values);
    TRY(pfl_sort_values(search->scratch, count));
    *out = pfl_quantile(search->scratch, count, 0.5);
    return NULL;
}

static double p_of(const struct search *search, double difference, size_t before, size_t after)
{
    double error = search->noise * sqrt(1 / (double)before + 1 / (double)after);
    double freedom = FREEDOM_PER_DISTANCE * (double)(search->count - 1) + 1;
    double places = (double)(search->count + 1) - 2 * SHORTEST_STRETCH;
    return fmin(pfl_t_test((struct pfl_mean_difference){difference, error, freedom}) * places, 1);
}

static pfl_error *propose(const struct search *search, size_t from, size_t to, unsigned depth)
{
    double mean = pfl_mean(search->scaled + from, to - from), sum = 0, best_score = 0, difference = 0;
    size_t best = 0;
    for (size_t at = from + 1; at + SHORTEST_STRETCH <= to; at++) {
        sum += search->scaled[at - 1] - mean;
        double weight = 1 / (double)(at - from) + 1 / (double)(to - at);
        if (at - from >= SHORTEST_STRETCH && sum * sum * weight > best_score) {
            best_score = sum * sum * weight;
            best = at;
            difference = sum * weight;
        }
    }
    if (!best || depth == DEEPEST || p_of(search, difference, best - from, to - best) > search->level)
        return NULL;
    TRY(propose(search, from, best, depth + 1));
    TRY(VEC_PUSH(search->steps, (struct pfl_step){best}));
    return propose(search, best, to, depth + 1);
}

// A step that is too small to count gets a p of 1.
static pfl_error *weigh(const struct search *search, size_t index)
{
    struct pfl_step *step = &search->steps->at[index];
    size_t from = index ? step[-1].at : 0, to = index + 1 < search->steps->count ? step[1].at : search->count;
    double before, after;
    TRY(find_median(search, search->values + from, step->at - from, &step->before));
    TRY(find_median(search, search->values + step->at, to - step->at, &step->after));
    TRY(find_median(search, search->scaled + from, step->at - from, &before));
    TRY(find_median(search, search->scaled + step->at, to - step->at, &after));
    bool counts = fabs(step->after - step->before) >= search->threshold * fabs(step->before);
    step->p = counts ? p_of(search, (after - before) / MEDIAN_ERROR, step->at - from, to - step->at) : 1;
    return NULL;
}

static pfl_error *confirm(const struct search *search)
{
    pfl_steps *steps = search->steps;
    for (size_t i = 0; i < steps->count; i++)
        TRY(weigh(search, i));
    while (steps->count) {
        size_t weakest = 0;
        for (size_t i = 1; i < steps->count; i++)
            weakest = steps->at[i].p > steps->at[weakest].p ? i : weakest;
        if (steps->at[weakest].p <= search->level)
            break;
        memmove(steps->at + weakest, steps->at + weakest + 1, (--steps->count - weakest) * sizeof *steps->at);
        for (size_t i = weakest ? weakest - 1 : 0; i <= weakest && i < steps->count; i++)
            TRY(weigh(search, i));
    }
    return NULL;
}

pfl_error *pfl_find_steps(const double *values, size_t count, double level, double threshold, pfl_steps *out)
{
    out->count = 0;
    if (count / 2 < SHORTEST_STRETCH)
        return NULL;
    SCOPED_FREE double *room = NULL;
    TRY(ALLOCATE(room, 2 * count));
    struct search search = {values, room, room + count, count, 0, level, threshold, out};
    bool positive = true;
    for (size_t i = 0; i < count; i++)
        positive &= values[i] > 0;
    for (size_t i = 0; i < count; i++)
        search.scaled[i] = positive ? log(values[i]) : values[i];
    for (size_t i = 1; i < count; i++)
        search.scratch[i - 1] = fabs(search.scaled[i] - search.scaled[i - 1]);
    TRY(find_median(&search, search.scratch, count - 1, &search.noise));
    search.noise /= NEIGHBOUR_DISTANCE;
    TRY(propose(&search, 0, count, 0));
    return confirm(&search);
}
