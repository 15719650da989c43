// Binary segmentation proposes steps by means. Medians must then confirm each, so that an outlier makes none.
#include "subjects/results/steps.h"

#include <math.h>

#include "base/statistics.h"

enum { SHORTEST_STRETCH = 3, DEEPEST = 32 };

// For normal noise: the median distance between neighbours in standard deviations, the degrees of freedom that each
// distance is worth, and how much less precise a median is than a mean.
#define NEIGHBOUR_DISTANCE 0.9539
#define FREEDOM_PER_DISTANCE 0.4
#define MEDIAN_ERROR 1.2533

// A few noisy files leave a test no power. A ratio this large counts even so: in the newest files always, and before
// them if it is so many times its standard error.
#define PLAIN_RATIO 1.7
#define PLAIN_ERRORS 3
/** How much further than the threshold the newest one or two values must lie, unless the threshold is less. */
#define NEWEST_MARGIN 0.10

struct search {
    const double *values;
    double *scaled, *scratch;
    size_t count;
    double noise, level, threshold;
    pfl_steps *steps;
    bool is_logarithmic;
};

static pfl_error *find_median(const struct search *search, const double *values, size_t count, double *out)
{
    memmove(search->scratch, values, count * sizeof *values);
    TRY(pfl_sort_values(search->scratch, count));
    *out = pfl_quantile(search->scratch, count, 0.5);
    return NULL;
}

// Of one place alone.
static double raw_p(const struct search *search, double difference, size_t before, size_t after)
{
    double error = search->noise * sqrt(1 / (double)before + 1 / (double)after);
    double freedom = FREEDOM_PER_DISTANCE * (double)(search->count - 1) + 1;
    return pfl_t_test((struct pfl_mean_difference){difference, error, freedom});
}

static double p_of(const struct search *search, double difference, size_t before, size_t after)
{
    double places = (double)(search->count + 1) - 2 * SHORTEST_STRETCH;
    return fmin(raw_p(search, difference, before, after) * places, 1);
}

static bool is_plain(const struct search *search, double difference, size_t before, size_t after)
{
    double error = search->noise * MEDIAN_ERROR * sqrt(1 / (double)before + 1 / (double)after);
    return search->is_logarithmic && fabs(difference) >= fmax(log(PLAIN_RATIO), PLAIN_ERRORS * error) &&
           fabs(expm1(difference)) >= search->threshold;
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
    if (!best || depth == DEEPEST ||
        (p_of(search, difference, best - from, to - best) > search->level &&
         !is_plain(search, difference, best - from, to - best)))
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
    step->is_plain = counts && is_plain(search, after - before, step->at - from, to - step->at);
    return NULL;
}

static double weakness(struct pfl_step step)
{
    return step.is_plain ? 0 : step.p;
}

static pfl_error *confirm(const struct search *search)
{
    pfl_steps *steps = search->steps;
    for (size_t i = 0; i < steps->count; i++)
        TRY(weigh(search, i));
    while (steps->count) {
        size_t weakest = 0;
        for (size_t i = 1; i < steps->count; i++)
            weakest = weakness(steps->at[i]) > weakness(steps->at[weakest]) ? i : weakest;
        if (weakness(steps->at[weakest]) <= search->level)
            break;
        memmove(steps->at + weakest, steps->at + weakest + 1, (--steps->count - weakest) * sizeof *steps->at);
        for (size_t i = weakest ? weakest - 1 : 0; i <= weakest && i < steps->count; i++)
            TRY(weigh(search, i));
    }
    return NULL;
}

static pfl_error *find_noise(struct search *search)
{
    for (size_t i = 1; i < search->count; i++)
        search->scratch[i - 1] = fabs(search->scaled[i] - search->scaled[i - 1]);
    TRY(find_median(search, search->scratch, search->count - 1, &search->noise));
    search->noise /= NEIGHBOUR_DISTANCE;
    return NULL;
}

// 1 if a value lies far above a level, -1 if far below, and else 0.
static int side_of(const struct search *search, double value, double level)
{
    double far = search->threshold + fmin(search->threshold, NEWEST_MARGIN);
    bool is_far = fabs(value - level) >= far * fabs(level) ||
                  (fabs(value - level) >= search->threshold * fabs(level) && fabs(value - level) >= far * fabs(value));
    return is_far ? ORDER(value, level) : 0;
}

// A stretch needs three values, but a gate cannot wait for them. So the values from `at` on are a step if all lie far
// from the three before them. If they do, `out->at` is set.
static pfl_error *weigh_newest(struct search search, size_t at, struct pfl_step *out)
{
    size_t count = search.count, earlier = MIN(at, SHORTEST_STRETCH);
    struct pfl_step step = {at, .p = NAN};
    TRY(find_median(&search, search.values + at - earlier, earlier, &step.before));
    int side = side_of(&search, search.values[at], step.before);
    if (!side || side_of(&search, search.values[count - 1], step.before) != side ||
        side_of(&search, search.values[at - 1], step.before) == side)
        return NULL;
    TRY(find_median(&search, search.values + at, count - at, &step.after));
    search.count = at;
    TRY(find_noise(&search));
    double difference = search.is_logarithmic ? log(step.after / step.before) : step.after - step.before;
    step.is_plain = search.is_logarithmic && fabs(difference) >= log(PLAIN_RATIO);
    if (step.is_plain || (at >= SHORTEST_STRETCH && raw_p(&search, difference, earlier, count - at) <= search.level))
        *out = step;
    return NULL;
}

// A young history may move before its first stretch is whole. The first `at` values are then a stretch if they differ
// plainly from the three after them. If they do, `out->at` is set.
static pfl_error *weigh_oldest(const struct search *search, size_t at, struct pfl_step *out)
{
    struct pfl_step step = {at, .p = NAN, .is_plain = true};
    TRY(find_median(search, search->values, at, &step.before));
    TRY(find_median(search, search->values + at, SHORTEST_STRETCH, &step.after));
    int side = side_of(search, search->values[0], step.after);
    if (side && side_of(search, search->values[at - 1], step.after) == side &&
        side_of(search, search->values[at], step.after) != side && search->is_logarithmic &&
        is_plain(search, log(step.after / step.before), at, SHORTEST_STRETCH))
        *out = step;
    return NULL;
}

pfl_error *pfl_find_steps(const double *values, size_t count, double level, double threshold, pfl_steps *out)
{
    out->count = 0;
    if (count < 2 || isinf(threshold))
        return NULL;
    SCOPED_FREE double *room = NULL;
    TRY(ALLOCATE(room, 2 * count));
    struct search search = {values, room, room + count, count, 0, level, threshold, out, true};
    for (size_t i = 0; i < count; i++)
        search.is_logarithmic &= values[i] > 0;
    for (size_t i = 0; i < count; i++)
        search.scaled[i] = search.is_logarithmic ? log(values[i]) : values[i];
    struct pfl_step newest = {0};
    for (size_t tail = MIN(SHORTEST_STRETCH, count) - 1; tail && !newest.at; tail--)
        TRY(weigh_newest(search, count - tail, &newest));
    search.count = newest.at ? newest.at : count;
    struct pfl_step oldest = {0};
    if (search.count >= 2 * SHORTEST_STRETCH - 1) {
        TRY(find_noise(&search));
        for (size_t head = SHORTEST_STRETCH - 1; head && !oldest.at; head--)
            TRY(weigh_oldest(&search, head, &oldest));
    }
    search.values += oldest.at;
    search.scaled += oldest.at;
    search.count -= oldest.at;
    if (search.count / 2 >= SHORTEST_STRETCH) {
        TRY(find_noise(&search));
        TRY(propose(&search, 0, search.count, 0));
        TRY(confirm(&search));
    }
    if (oldest.at) {
        TRY(VEC_PUSH(out, oldest));
        for (size_t i = out->count - 1; i; i--) {
            out->at[i] = out->at[i - 1];
            out->at[i].at += oldest.at;
        }
        out->at[0] = oldest;
    }
    return newest.at ? VEC_PUSH(out, newest) : NULL;
}
