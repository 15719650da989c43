// Gives `summed_profiles`, and a finding for the profiles that differ from the rest. Medians say what is usual, so
// that the odd ones cannot hide each other.
#include <stdio.h>

#include "base/number.h"
#include "base/statistics.h"
#include "subjects/profile/origins/origins.h"
#include "subjects/profile/sum/parts.h"
#include "subjects/profile/sum/sum.h"
#include "subjects/profile/tables.h"

/** A function's share must be this much above the usual one, and that must be this much of a usual profile's cost. */
#define LEAST_EXCESS 0.10
#define LEAST_EXCESS_OF_USUAL 0.05
/** A profile's load must be so many times the usual one. */
#define LEAST_LOAD 2.0
/** Both must lie so many standard deviations out. With thousands of profiles and functions, chance gets to five. */
#define LEAST_DEVIATIONS 6.0
#define DEVIATION_PER_MAD 1.4826
/** Of the functions on one odd path, those that have this much of the largest excess are as good as it. */
#define NEARLY_AS_ODD 0.9

enum { MOST_NAMED = 4, MOST_FINDINGS = 3 };

struct usual {
    double median, deviation;
};

struct judging {
    struct pfl_study *study;
    const struct pfl_sum *sum;
    struct summed_profiles_row *rows;  /**< By member. */
    double *values;                    /**< Room for one of each member. */
    struct pfl_function_share *sorted; /**< All shares, by function. */
    struct pfl_map known;              /**< By function, in `usuals`. */
    VEC(struct usual) usuals;
    struct pfl_map frames; /**< By function: one of its frames. */
    double *stakes;        /**< By member: the cost that it has over a usual one. */
};

static pfl_error *create(struct pfl_study *study, void **state)
{
    if (!study->source->summed)
        return NULL;
    struct judging *judging;
    TRY(ALLOCATE(judging, 1));
    *judging = (struct judging){study, study->source->state};
    *state = judging;
    return NULL;
}

static void destroy(void *state)
{
    struct judging *judging = state;
    free(judging->rows);
    free(judging->values);
    free(judging->sorted);
    pfl_map_free(&judging->known);
    free(judging->usuals.at);
    pfl_map_free(&judging->frames);
    free(judging->stakes);
    free(judging);
}

// The median of a few deviations is often far too small, so it is widened for them.
static pfl_error *find_usual(double *values, size_t count, struct usual *out)
{
    TRY(pfl_sort_values(values, count));
    out->median = pfl_quantile(values, count, 0.5);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - out->median);
    TRY(pfl_sort_values(values, count));
    out->deviation = DEVIATION_PER_MAD * pfl_quantile(values, count, 0.5) * (1 + 2 / (double)count);
    return NULL;
}

// Names are small numbers, so counting them sorts.
static pfl_error *sort_shares(struct judging *judging)
{
    const struct pfl_function_share *shares = judging->sum->shares.at;
    size_t count = judging->sum->shares.count;
    pfl_name last = 0;
    for (size_t i = 0; i < count; i++)
        last = MAX(last, shares[i].name);
    SCOPED_FREE size_t *places = NULL;
    TRY(ALLOCATE(places, (size_t)last + 2));
    TRY(ALLOCATE(judging->sorted, count));
    for (size_t i = 0; i < count; i++)
        places[shares[i].name + 1]++;
    for (size_t name = 1; name <= last; name++)
        places[name] += places[name - 1];
    for (size_t i = 0; i < count; i++)
        judging->sorted[places[shares[i].name]++] = shares[i];
    return NULL;
}

// Profiles without any cost have no shares, and so no say in them.
static pfl_error *find_usual_shares(struct judging *judging, size_t busy)
{
    size_t count = judging->sum->shares.count;
    TRY(sort_shares(judging));
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && judging->sorted[end].name == judging->sorted[first].name; end++)
            judging->values[end - first] = judging->sorted[end].share;
        if (2 * (end - first) < busy)
            continue; // Its median is 0, and so is the deviation.
        memset(judging->values + (end - first), 0, (busy - (end - first)) * sizeof *judging->values);
        struct usual usual;
        TRY(find_usual(judging->values, busy, &usual));
        TRY(pfl_map_put(&judging->known, 0, judging->sorted[first].name, judging->usuals.count));
        TRY(VEC_PUSH(&judging->usuals, usual));
    }
    return NULL;
}

static struct usual usual_share(const struct judging *judging, pfl_name function)
{
    uint32_t index = pfl_map_get(&judging->known, 0, function);
    return index == PFL_NONE ? (struct usual){0} : judging->usuals.at[index];
}

// 0 unless the share stands out, both from the other profiles and from the noise of its own samples.
static double excess_of(const struct judging *judging, size_t member, struct pfl_function_share share)
{
    struct usual usual = usual_share(judging, share.name);
    double excess = share.share - usual.median, middle = MIN((share.share + usual.median) / 2, 1);
    int64_t samples = judging->sum->members.at[member].draws;
    double deviation = MAX(usual.deviation, samples > 0 ? sqrt(middle * (1 - middle) / (double)samples) : 0);
    bool is_odd = excess >= LEAST_EXCESS && excess >= LEAST_DEVIATIONS * deviation &&
                  !(excess * judging->rows[member].load < LEAST_EXCESS_OF_USUAL);
    return is_odd ? excess : 0;
}

static bool is_own(const struct judging *judging, pfl_name function)
{
    const struct pfl_source *source = judging->study->source;
    struct frames_row frame = frames_get(source->held.of[TABLE_frames], pfl_map_get(&judging->frames, 0, function));
    return pfl_owner_of(&source->names, frame) == PFL_OF_PROGRAM;
}

// A function's callers and callees stand out with it. The innermost of the program's own tells most.
static void judge_shares(struct judging *judging, size_t number)
{
    const struct pfl_dict *names = &judging->study->source->names;
    const struct pfl_member *member = &judging->sum->members.at[number];
    const struct pfl_function_share *shares = judging->sum->shares.at, *best = NULL;
    size_t end = member->first_share + member->share_count;
    double largest = 0;
    for (size_t i = member->first_share; i < end; i++)
        largest = MAX(largest, excess_of(judging, number, shares[i]));
    for (size_t i = member->first_share; largest > 0 && i < end; i++) {
        if (excess_of(judging, number, shares[i]) < NEARLY_AS_ODD * largest)
            continue;
        int order = best ? ORDER(is_own(judging, shares[i].name), is_own(judging, best->name)) : 1;
        order = order ? order : ORDER(shares[i].depth, best->depth);
        if (order > 0 ||
            (!order && pfl_str_order(pfl_dict_str(names, shares[i].name), pfl_dict_str(names, best->name)) < 0))
            best = &shares[i];
    }
    if (!best)
        return;
    struct summed_profiles_row *row = &judging->rows[number];
    row->differs = true;
    row->function = pfl_dict_str(names, best->name);
    row->share = best->share;
    row->usual_share = usual_share(judging, best->name).median;
    judging->stakes[number] = (row->share - row->usual_share) * (double)row->total;
}

static pfl_error *judge_loads(struct judging *judging, bool per_second)
{
    size_t count = judging->sum->members.count;
    for (size_t i = 0; i < count; i++) {
        struct summed_profiles_row *row = &judging->rows[i];
        judging->values[i] = row->load = (double)row->total / (per_second ? (double)row->duration : 1);
    }
    struct usual usual;
    TRY(find_usual(judging->values, count, &usual));
    for (size_t i = 0; i < count; i++) {
        struct summed_profiles_row *row = &judging->rows[i];
        int64_t samples = judging->sum->members.at[i].draws;
        double deviation = MAX(usual.deviation, samples > 0 ? row->load / sqrt((double)samples) : 0);
        bool is_far = row->load - usual.median >= LEAST_DEVIATIONS * deviation;
        row->load = usual.median > 0 ? row->load / usual.median : NAN;
        row->differs = count >= PFL_FEWEST_FOR_OUTLIERS && is_far && row->load >= LEAST_LOAD;
        judging->stakes[i] = row->differs ? (double)row->total * (1 - 1 / row->load) : 0;
    }
    return NULL;
}

static void put_range(struct pfl_buffer *out, const char *sign, double least, double most)
{
    char low[PFL_NUMBER_SIZE], high[PFL_NUMBER_SIZE];
    snprintf(low, sizeof low, "%.*f%s", *sign ? 0 : 1, least, sign);
    snprintf(high, sizeof high, "%.*f%s", *sign ? 0 : 1, most, sign);
    pfl_putf(out, "%s%s%s", low, strcmp(low, high) ? " to " : "", strcmp(low, high) ? high : "");
}

static bool is_alike(struct summed_profiles_row a, struct summed_profiles_row b)
{
    return a.differs && b.differs && a.function.at == b.function.at;
}

// Tells of all profiles that differ as `lead` does, and clears their stakes.
static pfl_error *tell_of(struct judging *judging, struct summed_profiles_row lead, bool per_second)
{
    const char *folder = judging->study->source->input.path;
    size_t count = judging->sum->members.count, alike = 0, named = 0;
    double least = INFINITY, most = 0, stake = 0, whole = 0;
    for (size_t i = 0; i < count; i++) {
        struct summed_profiles_row row = judging->rows[i];
        whole += (double)row.total;
        if (!is_alike(row, lead))
            continue;
        alike++;
        least = MIN(least, lead.function.at ? 100 * row.share : row.load);
        most = MAX(most, lead.function.at ? 100 * row.share : row.load);
        stake += judging->stakes[i];
        judging->stakes[i] = 0;
    }
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%zu of %s profiles differ%s from the rest: ", alike, pfl_human_count((int64_t)count).text,
             alike == 1 ? "s" : "");
    for (size_t i = 0; i < count && named < MOST_NAMED; i++) {
        const char *path = judging->sum->members.at[i].path;
        bool is_inside = pfl_str_starts(pfl_cstr(path), folder) && path[strlen(folder)] == '/';
        if (is_alike(judging->rows[i], lead))
            pfl_putf(&message, "%s%s",
                     !named++         ? ""
                     : named == alike ? " and "
                                      : ", ",
                     path + (is_inside ? strlen(folder) + 1 : 0));
    }
    if (alike > named)
        pfl_putf(&message, " and %zu more", alike - named);
    if (lead.function.at) {
        pfl_putf(&message, ". There %.*s has ", STR_ARGS(lead.function));
        put_range(&message, "%", least, most);
        pfl_putf(&message, " of %.*s, with what it calls, and usually ", STR_ARGS(lead.metric));
        pfl_putf(&message, lead.usual_share > 0 ? "%.0f%%." : "under 1%%.", 100 * lead.usual_share);
    } else {
        pfl_putf(&message, ". %s ", alike == 1 ? "It has" : "They have");
        put_range(&message, "", least, most);
        pfl_putf(&message, " times the usual %.*s%s, and no one function accounts for that.", STR_ARGS(lead.metric),
                 per_second ? " per second" : "");
    }
    return pfl_findings_add(&judging->study->findings,
                            (struct pfl_finding){pfl_cstr("odd_profiles"), lead.function, .warning = true,
                                                 .share = whole > 0 ? MIN(stake / whole, 1) : 0},
                            &message);
}

static pfl_error *finish(void *state)
{
    struct judging *judging = state;
    const struct pfl_sum *sum = judging->sum;
    struct metrics_row metric = pfl_source_metric(judging->study->source, sum->lead);
    size_t count = sum->members.count, busy = 0;
    TRY(ALLOCATE(judging->rows, count));
    TRY(ALLOCATE(judging->values, count));
    TRY(ALLOCATE(judging->stakes, count));
    bool per_second = pfl_metric_kind(metric) != PFL_MEASURES_SNAPSHOT;
    for (size_t i = 0; i < count; i++) {
        struct pfl_member member = sum->members.at[i];
        judging->rows[i] = (struct summed_profiles_row){pfl_cstr(member.path),
                                                        metric.metric,
                                                        metric.unit,
                                                        member.whole.weight,
                                                        member.duration ? member.duration : PFL_NULL_I64,
                                                        .share = NAN,
                                                        .usual_share = NAN};
        per_second &= member.duration > 0;
        busy += member.whole.weight > 0;
    }
    TRY(judge_loads(judging, per_second));
    TRY(find_usual_shares(judging, busy));
    const struct pfl_batch *frames = judging->study->source->held.of[TABLE_frames];
    for (size_t i = 0; i < frames->rows; i++)
        TRY(pfl_map_put(&judging->frames, 0, frames_of(frames).function[i], i));
    for (size_t i = 0; i < count; i++) {
        if (busy >= PFL_FEWEST_FOR_OUTLIERS)
            judge_shares(judging, i);
        TRY(summed_profiles_add(judging->study->out->of[TABLE_summed_profiles], judging->rows[i]));
    }
    for (size_t told = 0; told < MOST_FINDINGS && pfl_study_checks_quality(judging->study); told++) {
        size_t lead = 0;
        for (size_t i = 0; i < count; i++)
            lead = judging->stakes[i] > judging->stakes[lead] ? i : lead;
        if (judging->stakes[lead] > 0)
            TRY(tell_of(judging, judging->rows[lead], per_second));
    }
    return NULL;
}

const struct pfl_analysis pfl_outliers_analysis = {
    .needs = PFL_LIST(&TABLE_samples),
    .gives = PFL_LIST(&TABLE_summed_profiles, &TABLE_findings),
    .reported = PFL_LIST(&TABLE_summed_profiles),
    .of_kept_stacks = PFL_LIST(&TABLE_summed_profiles),
    .create = create,
    .finish = finish,
    .destroy = destroy,
};
