// The profiler ignores weights when it draws time. Its stack chart shows a sample until the next, its graph from
// halfway after the one before to halfway to the next, and a selection takes the samples that start in it. So long
// samples are cut into pieces, and where a thread has nothing to show it gets a sample without a stack.
#include "base/long_work.h"
#include "export/firefox.h"
#include "import/tracks.h"

enum { NS_PER_MS = 1000000, MOST_PIECES = 1000, FEWEST_PIECES = 10, PIECES_IN_ALL = 100000 };

/** Damage can give a sample any weight. */
#define LONGEST (INT64_C(1) << 60)

#define FOR_EACH_SERIES(each, firefox)                                                                          \
    for (struct firefox_track *track_ = (firefox)->tracks; track_ < (firefox)->tracks + (firefox)->track_count; \
         track_++)                                                                                              \
        for (struct firefox_series * (each) = track_->series.at;                                                \
             (each) && (each) < track_->series.at + track_->series.count; (each)++)

static bool is_of_cpu(const struct pfl_source *source, struct metrics_row metric)
{
    static const char *const names[] = {"cpu-clock", "task-clock", "cycles", "cpu-cycles"};
    bool is_one = pfl_metric_kind(metric) == PFL_MEASURES_CPU;
    for (size_t i = 0; !source->is_profile && i < COUNT_OF(names); i++)
        is_one |= pfl_str_starts(metric.metric, names[i]);
    return is_one && !metric.tracepoint;
}

// Samples without times follow each other, each as long as it weighs. Returns the ns that a weight of 1 takes.
static int64_t lay_out(struct firefox_series *series, bool in_ns)
{
    double total = 1;
    for (size_t i = 0; i < series->samples.count; i++)
        total += (double)MAX(series->samples.at[i].weight, 0);
    int64_t scale = in_ns ? 1 : (int64_t)MAX(MIN(0x1p50 / total, NS_PER_MS), 1), time = 0;
    for (size_t i = 0; i < series->samples.count; i++) {
        series->samples.at[i].time = time;
        time += MIN(MAX(series->samples.at[i].weight, 0) * scale, INT64_MAX / 2 - time);
    }
    return scale;
}

// The usual gap between the samples of the busiest thread.
static int64_t usual_gap(const struct firefox *firefox, pfl_name metric)
{
    enum { GAPS = 101 };
    const struct firefox_series *busiest = NULL;
    FOR_EACH_SERIES (series, firefox)
        if (series->metric == metric && (!busiest || series->samples.count > busiest->samples.count))
            busiest = series;
    size_t count = busiest && busiest->samples.count ? busiest->samples.count - 1 : 0;
    int64_t gaps[GAPS] = {0};
    for (size_t i = 0; count && i < GAPS; i++) {
        const struct firefox_sample *sample = &busiest->samples.at[count * i / GAPS];
        size_t place = i;
        for (; place && gaps[place - 1] > sample[1].time - sample[0].time; place--)
            gaps[place] = gaps[place - 1];
        gaps[place] = sample[1].time - sample[0].time;
    }
    return gaps[GAPS / 2] > 0 ? gaps[GAPS / 2] : NS_PER_MS;
}

static pfl_error *describe_series(struct firefox *firefox)
{
    const struct pfl_source *source = firefox->exporting->source;
    SCOPED_MAP(gaps); // In µs, by metric.
    FOR_EACH_SERIES (series, firefox) {
        struct metrics_row metric = pfl_source_metric(source, series->metric);
        bool in_ns = series->metric == firefox->slice_metric || pfl_str_is(metric.unit, "ns");
        series->is_of_cpu = !series->lacks_times && is_of_cpu(source, metric);
        series->ns_per_weight = series->lacks_times ? lay_out(series, in_ns) : in_ns;
        firefox->has_cpu_use |= series->is_of_cpu;
        if (series->ns_per_weight || metric.tracepoint)
            continue;
        if (pfl_map_get(&gaps, 0, series->metric) == PFL_NONE)
            TRY(pfl_map_put(&gaps, 0, series->metric,
                            (size_t)MIN(usual_gap(firefox, series->metric) / 1000, INT32_MAX)));
        series->usual_length = MAX((int64_t)pfl_map_get(&gaps, 0, series->metric) * 1000, 1000);
    }
    return NULL;
}

static int64_t end_of(const struct firefox_series *series, const struct firefox_sample *sample)
{
    return sample->time + MIN(MIN(firefox_length_of(series, sample), LONGEST), INT64_MAX - MAX(sample->time, 0));
}

// Whether it stands for a span of known length, and not for about one period around its time.
static bool is_span(const struct firefox *firefox, const struct firefox_series *series,
                    const struct firefox_sample *sample)
{
    return series->ns_per_weight && !firefox->period && (!series->is_of_cpu || sample->is_off_cpu);
}

static pfl_error *cut_long_samples(const struct firefox *firefox, struct firefox_series *series, int64_t piece)
{
    size_t count = series->samples.count;
    for (size_t i = 0; series->ns_per_weight == 1 && i < count; i++) {
        struct firefox_sample rest = series->samples.at[i];
        int64_t end = end_of(series, &rest);
        if (likely(end - rest.time <= piece) || end - rest.time != rest.weight || !is_span(firefox, series, &rest))
            continue;
        if (series->samples.count - count > PIECES_IN_ALL) // Only where hundreds overlap.
            break;
        series->samples.at[i].weight = piece;
        while (end - rest.time > piece) {
            rest.time += piece;
            rest.weight = MIN(end - rest.time, piece);
            TRY(VEC_PUSH(&series->samples, rest));
        }
    }
    return series->samples.count > count
               ? VEC_LONG_SORT(firefox->exporting->job, &series->samples, firefox_sample_order)
               : NULL;
}

struct insertion {
    size_t before; /**< The index of a sample, or their count. */
    struct firefox_sample sample;
};

static pfl_error *insert(firefox_samples *samples, const struct insertion *insertions, size_t count)
{
    size_t unmoved = samples->count;
    TRY(VEC_EXTEND(samples, unmoved + count, 0));
    for (; count; unmoved = insertions[--count].before) {
        struct firefox_sample *place = samples->at + insertions[count - 1].before;
        memmove(place + count, place, (unmoved - insertions[count - 1].before) * sizeof *place);
        place[count - 1] = insertions[count - 1].sample;
    }
    return NULL;
}

// The samples that end a stretch weigh nothing, so the call tree stays as it is.
static pfl_error *mark_gaps(const struct firefox *firefox, struct firefox_series *series)
{
    SCOPED_VEC VEC(struct insertion) marks = {0};
    const struct firefox_sample *last = series->samples.at; // Of those so far, the one that ends last.
    for (size_t i = 0, count = series->samples.count; i < count; i++) {
        const struct firefox_sample *sample = &series->samples.at[i];
        last = end_of(series, sample) >= end_of(series, last) ? sample : last;
        int64_t end = end_of(series, last), length = end - last->time;
        bool spans = is_span(firefox, series, last);
        // A timer's samples come a little early or late, and so do those on either side of a switch.
        int64_t leeway = !spans ? length : series->is_of_cpu ? firefox->interval : 0;
        if (i + 1 < count ? sample[1].time - end <= leeway : !spans && length <= firefox->interval)
            continue;
        if (spans && end > sample->time)
            TRY(VEC_PUSH(&marks, (struct insertion){i + 1, {end, 0, last->stack, true}}));
        TRY(VEC_PUSH(&marks, (struct insertion){i + 1, {end, 0, PFL_NONE, true}}));
    }
    return insert(&series->samples, marks.at, marks.count);
}

static pfl_error *mark_track(void *context, size_t index, unsigned slot)
{
    const struct firefox *firefox = context;
    struct firefox_track *track = &firefox->tracks[index];
    for (size_t i = 0; i < track->series.count; i++)
        if (track->series.at[i].ns_per_weight || track->series.at[i].usual_length)
            TRY(mark_gaps(firefox, &track->series.at[i]));
    return pfl_job_check(firefox->exporting->job);
}

pfl_error *firefox_fit_time(struct firefox *firefox)
{
    TRY(describe_series(firefox));
    int64_t end = firefox->start;
    bool main_is_timer = false;
    FOR_EACH_SERIES (series, firefox) {
        for (size_t i = 0; i < series->samples.count; i++)
            end = MAX(end, end_of(series, &series->samples.at[i]));
        main_is_timer |= series->metric == firefox->main_metric && series->is_of_cpu;
    }
    uint64_t pieces = MAX(MIN(PIECES_IN_ALL / MAX(firefox->track_count, 1), MOST_PIECES), FEWEST_PIECES);
    uint64_t span = (uint64_t)end - (uint64_t)firefox->start;
    int64_t piece = (int64_t)(span / pieces) + 1;
    // The time line goes on for one interval after the last sample.
    bool in_ns = pfl_str_is(pfl_source_metric(firefox->exporting->source, firefox->main_metric).unit, "ns");
    firefox->interval = in_ns && firefox->period > 0 ? firefox->period : usual_gap(firefox, firefox->main_metric);
    if (!firefox->period && !main_is_timer && span)
        firefox->interval = MIN(firefox->interval, (int64_t)(span / MOST_PIECES) + 1);
    FOR_EACH_SERIES (series, firefox)
        TRY(cut_long_samples(firefox, series, piece));
    struct pfl_pool *pool = firefox->exporting->job->caller->pool;
    return pfl_pool_run(pool,
                        &(struct pfl_pipeline){firefox, firefox->track_count,
                                               pfl_pool_slots(pool, firefox->track_count), NULL, mark_track, NULL});
}
