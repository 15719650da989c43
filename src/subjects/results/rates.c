#include "subjects/results/rates.h"

#include "base/number.h"
#include "import/labels.h"
#include "import/tracks.h"
#include "subjects/profile/tables.h"
#include "subjects/results/tables.h"

/** People ask for multiples of five seconds. A profiler takes a little longer to stop, or less to start. */
#define ROUND_SECONDS 5
#define MOST_OVERRUN 0.25
#define MOST_UNDERRUN 0.05
/** Lengths that are all within this factor are the same. So are the runs of a job whose means are within the next. */
#define SAME_LENGTH 1.03
#define SAME_MEAN 1.05
/** The runs of a job are about as long as each other, and keep most of a CPU busy. */
#define MOST_SPREAD_OF_A_JOB 1.5
#define LEAST_LOAD_OF_A_JOB 0.7
/** A load this close to a whole number of CPUs is of threads that never rest. */
#define SATURATED 0.07
/** There, a function counts if it has grown by this much of the total. */
#define LEAST_GROWTH 0.02

#define RULE "rates"
#define ASK "say which: --per second for a service that was watched for a while, --per run for a job from start to end"

static bool has_rows_of(const struct pfl_batch *origins, struct pfl_str metric)
{
    for (size_t i = 0; i < origins->rows; i++)
        if (pfl_str_order(origins_get(origins, i).metric, metric) == 0)
            return true;
    return false;
}

static pfl_error *charge_origins(struct pfl_table_set *tables)
{
    const struct pfl_batch *origins = tables->of[TABLE_origins];
    SCOPED(pfl_batch_free) struct pfl_batch old = *tables->of[TABLE_profile];
    struct pfl_batch *out = tables->of[TABLE_profile];
    *out = pfl_batch_of(TABLE_profile, old.source, old.names);
    for (size_t first = 0, end = 0; first < old.rows; first = end) {
        struct pfl_str metric = profile_get(&old, first).metric;
        bool is_replaced = has_rows_of(origins, metric);
        for (; end < old.rows && pfl_str_order(profile_get(&old, end).metric, metric) == 0; end++)
            TRY(is_replaced ? NULL : pfl_batch_copy_row(out, &old, end));
        for (size_t i = 0; i < origins->rows; i++) {
            struct origins_row row = origins_get(origins, i);
            if (pfl_str_order(row.metric, metric) == 0)
                TRY(profile_add(out, (struct profile_row){row.metric, row.unit, row.name, row.module, .self = row.cost,
                                                          .total = row.cost}));
        }
    }
    return NULL;
}

pfl_error *pfl_prepare_profiles(struct pfl_side *side, const pfl_trace *trace)
{
    for (struct pfl_table_set *tables = side->answers.sources; tables < side->answers.sources + side->answers.count;
         tables++) {
        const struct pfl_reader *reader = trace->entries.at[tables->of[TABLE_sources]->source].reader;
        side->of_profiles |= reader && reader->reads_profiles;
        if (tables->of[TABLE_origins]->rows)
            TRY(charge_origins(tables));
        if (!reader || !reader->reads_profiles || tables->of[TABLE_profile]->rows || !tables->of[TABLE_metrics]->rows ||
            trace->settings.options.event || trace->settings.options.track)
            continue;
        struct metrics_row lead = metrics_get(tables->of[TABLE_metrics], 0); // It is a run that cost nothing.
        TRY(profile_add(tables->of[TABLE_profile], (struct profile_row){lead.metric, lead.unit}));
    }
    const struct pfl_open_options *options = &trace->settings.options;
    side->is_narrowed = options->event || options->track || trace->names.patterns.count;
    side->has_window = options->from_ns || options->to_ns;
    return NULL;
}

static double seconds_of(const struct pfl_table_set *tables)
{
    double ns = pfl_label_number(pfl_metadata_value(tables, "duration_ns"));
    return ns > 0 ? ns / 1e9 : 0;
}

/** Of one side's profiles that are no snapshots. */
struct lengths {
    size_t count;
    double least, most, sum, busy;
    bool are_round, are_whole; /**< Multiples of ROUND_SECONDS, and of one. */
    bool may_be_cumulative;    /**< A heap profile counts allocations since the program started, or since a moment. */
    struct pfl_str timeless;   /**< The path of one that tells no length. */
};

static bool is_multiple(double seconds, double step)
{
    double nearest = round(seconds / step) * step;
    return nearest > 0 && seconds - nearest <= MOST_OVERRUN && nearest - seconds <= MOST_UNDERRUN;
}

static enum pfl_metric_kind kind_of(const struct pfl_table_set *tables, struct pfl_str metric)
{
    const struct pfl_batch *metrics = tables->of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++)
        if (pfl_str_order(metrics_get(metrics, i).metric, metric) == 0)
            return pfl_metric_kind(metrics_get(metrics, i));
    return PFL_MEASURES_UNKNOWN;
}

double pfl_rate_divisor(const struct pfl_table_set *tables, struct pfl_str metric)
{
    return seconds_of(tables) > 0 && kind_of(tables, metric) != PFL_MEASURES_SNAPSHOT ? seconds_of(tables) : 1;
}

static double busy_seconds(const struct pfl_table_set *tables)
{
    for (size_t i = 0; i < tables->of[TABLE_summary]->rows; i++) {
        struct summary_row row = summary_get(tables->of[TABLE_summary], i);
        enum pfl_metric_kind kind = kind_of(tables, row.metric);
        if (pfl_str_is(row.unit, "ns") && kind != PFL_MEASURES_WAIT)
            return (double)row.total / 1e9;
    }
    return 0;
}

// Null if the source has no costs.
static struct pfl_str judged_metric(const struct pfl_side *side, const struct pfl_table_set *tables)
{
    if (!tables->of[TABLE_profile]->rows)
        return (struct pfl_str){0};
    struct pfl_str gate = side->set.criteria.metric;
    return gate.at ? gate : profile_get(tables->of[TABLE_profile], 0).metric;
}

static struct pfl_str leading_metric(const struct pfl_table_set *tables)
{
    return tables->of[TABLE_profile]->rows ? profile_get(tables->of[TABLE_profile], 0).metric : (struct pfl_str){0};
}

/** Gets the leading metrics of the profiles that tell their lengths, and are no snapshots. */
static pfl_error *list_timed(const struct pfl_side *side, struct pfl_dict *out)
{
    for (size_t i = 0; !side->has_window && i < side->answers.count; i++) {
        const struct pfl_table_set *tables = &side->answers.sources[i];
        struct pfl_str metric = leading_metric(tables);
        pfl_name code;
        if (metric.at && seconds_of(tables) > 0 && kind_of(tables, metric) != PFL_MEASURES_SNAPSHOT)
            TRY(pfl_intern(out, metric, &code));
    }
    return NULL;
}

// Mutex profiles never tell their lengths. That does not concern the CPU profiles beside them.
static bool is_beside_timed(const struct pfl_table_set *tables, struct pfl_dict *timed)
{
    enum pfl_metric_kind kind = kind_of(tables, leading_metric(tables));
    return (kind == PFL_MEASURES_WAIT || kind == PFL_MEASURES_ALLOCATION || kind == PFL_MEASURES_SNAPSHOT) &&
           !pfl_dict_find(timed, leading_metric(tables));
}

/** `timed` is null, or that of list_timed() for both sides. */
static struct lengths lengths_of(const struct pfl_side *side, struct pfl_dict *timed)
{
    struct lengths lengths = {.least = INFINITY, .are_round = true, .are_whole = true};
    for (const struct pfl_table_set *tables = side->answers.sources;
         tables < side->answers.sources + side->answers.count; tables++) {
        const struct pfl_batch *metrics = tables->of[TABLE_metrics];
        struct pfl_str metric = judged_metric(side, tables);
        if (!metric.at || kind_of(tables, metric) == PFL_MEASURES_SNAPSHOT || (timed && is_beside_timed(tables, timed)))
            continue;
        double seconds = side->has_window ? 0 : seconds_of(tables);
        if (seconds == 0) {
            lengths.timeless = sources_get(tables->of[TABLE_sources], 0).path;
            continue;
        }
        lengths.count++;
        lengths.least = MIN(lengths.least, seconds);
        lengths.most = MAX(lengths.most, seconds);
        lengths.sum += seconds;
        lengths.busy += busy_seconds(tables);
        lengths.are_round &= is_multiple(seconds, ROUND_SECONDS);
        lengths.are_whole &= is_multiple(seconds, 1);
        for (size_t i = 0; i < metrics->rows; i++)
            lengths.may_be_cumulative |= pfl_metric_kind(metrics_get(metrics, i)) == PFL_MEASURES_SNAPSHOT;
    }
    return lengths;
}

static bool is_saturated(struct lengths lengths)
{
    double load = lengths.busy / lengths.sum;
    return round(load) >= 1 && fabs(load - round(load)) <= SATURATED;
}

static bool is_like_a_job(struct lengths lengths)
{
    return lengths.most <= MOST_SPREAD_OF_A_JOB * lengths.least && lengths.busy >= LEAST_LOAD_OF_A_JOB * lengths.sum;
}

static void put_lengths(struct pfl_buffer *out, const struct lengths sides[2])
{
    for (size_t i = 0; i < 2; i++) {
        struct pfl_human least = pfl_human_time(llround(sides[i].least * 1e9));
        struct pfl_human most = pfl_human_time(llround(sides[i].most * 1e9));
        bool differ = strcmp(least.text, most.text) != 0;
        pfl_putf(out, "%s%s%s%s in the %s", i ? " and " : "", least.text, differ ? " to " : "", differ ? most.text : "",
                 i ? "candidate" : "baseline");
    }
}

enum choice { SAME, PER_RUN, PER_SECOND, UNCLEAR };

// A rate hides that a job takes longer, and a total that a service was watched for longer.
static enum choice infer(const struct lengths sides[2])
{
    double ratio = sides[1].sum / (double)sides[1].count / (sides[0].sum / (double)sides[0].count);
    if (MAX(sides[0].most, sides[1].most) <= SAME_LENGTH * MIN(sides[0].least, sides[1].least))
        return SAME;
    if (sides[0].may_be_cumulative || sides[1].may_be_cumulative)
        return UNCLEAR;
    if (sides[0].are_round && sides[1].are_round)
        return is_saturated(sides[0]) && is_saturated(sides[1]) ? UNCLEAR : PER_SECOND;
    if (ratio <= SAME_MEAN && ratio >= 1 / SAME_MEAN)
        return SAME;
    return !(sides[0].are_whole && sides[1].are_whole) && is_like_a_job(sides[0]) && is_like_a_job(sides[1]) ? PER_RUN
                                                                                                             : UNCLEAR;
}

// A job that waits more, or runs on fewer CPUs, takes longer at the same cost.
static pfl_error *choose_lengths(struct pfl_side *baseline, struct pfl_side *candidate, const struct lengths sides[2],
                                 struct pfl_findings *findings)
{
    double longer = sides[1].sum / (double)sides[1].count / (sides[0].sum / (double)sides[0].count);
    double costlier = sides[1].busy / (double)sides[1].count / (sides[0].busy / (double)sides[0].count);
    if (baseline->set.criteria.metric.at || baseline->is_narrowed || !(sides[0].busy > 0) ||
        longer <= SAME_MEAN * MAX(costlier, 1))
        return NULL;
    baseline->judges_lengths = candidate->judges_lengths = true;
    SCOPED_BUFFER(message);
    pfl_puts(&message, "The runs last ");
    put_lengths(&message, sides);
    pfl_puts(&message, ". The profiles' costs do not account for that, as when a program waits more or runs on fewer "
                       "CPUs, so the `elapsed` time is judged too.");
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("longer_runs"), .share = INFINITY}, &message);
}

static pfl_error *tell_of_totals(const struct pfl_side *side, struct pfl_dict *timed, struct pfl_findings *findings)
{
    SCOPED(pfl_dict_free) struct pfl_dict told;
    pfl_dict_init(&told);
    for (size_t i = 0; i < side->answers.count; i++) {
        const struct pfl_table_set *tables = &side->answers.sources[i];
        struct pfl_str metric = leading_metric(tables);
        if (!metric.at || !is_beside_timed(tables, timed) || pfl_dict_find(&told, metric))
            continue;
        pfl_name code;
        TRY(pfl_intern(&told, metric, &code));
        SCOPED_BUFFER(message);
        pfl_putf(&message, "`%.*s` is compared per run, since its profiles %s.", STR_ARGS(metric),
                 kind_of(tables, metric) == PFL_MEASURES_SNAPSHOT ? "are snapshots" : "do not tell how long they last");
        TRY(pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("whole_runs"), metric}, &message));
    }
    return NULL;
}

pfl_error *pfl_choose_rates(struct pfl_side *baseline, struct pfl_side *candidate, struct pfl_findings *findings)
{
    const char *per = baseline->set.criteria.per;
    SCOPED(pfl_dict_free) struct pfl_dict timed;
    pfl_dict_init(&timed);
    TRY(list_timed(baseline, &timed));
    TRY(list_timed(candidate, &timed));
    struct lengths sides[2] = {lengths_of(baseline, &timed), lengths_of(candidate, &timed)};
    if (!sides[0].count || !sides[1].count) {
        sides[0] = lengths_of(baseline, NULL);
        sides[1] = lengths_of(candidate, NULL);
    }
    struct pfl_str timeless = sides[0].timeless.at ? sides[0].timeless : sides[1].timeless;
    bool has_lengths = sides[0].count && sides[1].count && !timeless.at;
    if (per && strcmp(per, "second") == 0 && !has_lengths)
        return timeless.at ? pfl_usage("leave out --per, and any --from and --to",
                                       "--per second needs to know how long each profile lasts, and %.*s does not tell",
                                       STR_ARGS(timeless))
                           : pfl_usage("leave out --per", "--per second needs profiles that are no snapshots");
    enum choice choice = per ? (strcmp(per, "second") == 0 ? PER_SECOND : SAME) : has_lengths ? infer(sides) : SAME;
    SCOPED_BUFFER(message);
    if (!per && timeless.at && baseline->of_profiles && !baseline->has_window) {
        pfl_puts(&message,
                 "The profiles do not tell how long they last, so they are compared as whole runs. Those of a "
                 "service must be equally long.");
        return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("whole_runs"), .share = INFINITY}, &message);
    }
    if (has_lengths && (choice == PER_RUN || (choice == SAME && per)))
        TRY(choose_lengths(baseline, candidate, sides, findings));
    if (choice == SAME)
        return NULL;
    pfl_puts(&message, choice == UNCLEAR ? "the profiles last " : "The profiles last ");
    put_lengths(&message, sides);
    if (choice == UNCLEAR)
        return pfl_usage(ASK, "%s, and do not tell whether the clock ended them or the program",
                         pfl_buffer_cstr(&message));
    if (choice == PER_RUN) {
        pfl_puts(&message,
                 ", and are compared as whole runs of a job. If they were cut by the clock, pass --per second.");
        return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("whole_runs"), .share = INFINITY}, &message);
    }
    baseline->per_second = candidate->per_second = true;
    baseline->seconds = sides[0].sum;
    candidate->seconds = sides[1].sum;
    pfl_putf(&message, ", so costs are rates, per second. They rise with the load too.%s",
             per ? "" : " For whole runs of a job, pass --per run.");
    TRY(pfl_findings_add(findings, (struct pfl_finding){pfl_cstr(RULE), .share = INFINITY}, &message));
    return tell_of_totals(baseline, &timed, findings);
}

bool pfl_compares_rates(const struct pfl_table_set *whole, struct pfl_str metric)
{
    bool has_rates = false;
    for (size_t i = 0; i < whole->of[TABLE_findings]->rows; i++) {
        struct findings_row row = findings_get(whole->of[TABLE_findings], i);
        if (pfl_str_is(row.rule, "whole_runs") && pfl_str_order(row.subject, metric) == 0)
            return false;
        has_rates |= pfl_str_is(row.rule, RULE);
    }
    return has_rates;
}

pfl_error *pfl_add_lengths(struct pfl_side *side)
{
    if (!side->judges_lengths)
        return NULL;
    struct benchmark_series_row about = {
        pfl_cstr("elapsed"), pfl_cstr(""), pfl_cstr("elapsed"), pfl_cstr("ns"), PFL_NONE, PFL_NONE, .decides = true};
    size_t index;
    TRY(pfl_result_set_series(&side->set, about, &index));
    struct pfl_result *result = &side->set.results.at[index];
    for (size_t i = 0; i < side->answers.count; i++) {
        struct pfl_table_set *tables = &side->answers.sources[i];
        double ns = round(seconds_of(tables) * 1e9);
        if (ns == 0 || kind_of(tables, leading_metric(tables)) == PFL_MEASURES_SNAPSHOT)
            continue;
        TRY(VEC_PUSH(&result->values, ns));
        TRY(VEC_PUSH(&result->file_medians, ns));
        TRY(measurements_add(tables->of[TABLE_measurements],
                             (struct measurements_row){about.benchmark, about.config, about.metric, about.unit,
                                                       (int64_t)result->values.count, ns, true, PFL_NONE}));
    }
    return NULL;
}

static bool is_slower(const struct pfl_table_set *whole, struct pfl_str metric, double *total)
{
    for (size_t i = 0; i < whole->of[TABLE_comparison]->rows; i++) {
        struct comparison_row row = comparison_get(whole->of[TABLE_comparison], i);
        if (row.gated && pfl_str_order(row.metric, metric) == 0) {
            *total = row.baseline;
            return pfl_str_is(row.verdict, "slower");
        }
    }
    return false;
}

pfl_error *pfl_examine_saturation(const struct pfl_side *baseline, const struct pfl_side *candidate,
                                  const struct pfl_table_set *whole, struct pfl_findings *findings)
{
    struct lengths before = lengths_of(baseline, NULL), after = lengths_of(candidate, NULL);
    bool is_cut =
        baseline->per_second || (before.are_whole && after.are_whole &&
                                 MAX(before.most, after.most) <= SAME_LENGTH * MIN(before.least, after.least));
    if (!before.count || !after.count || !is_cut || baseline->is_narrowed || !is_saturated(before) ||
        !is_saturated(after))
        return NULL;
    for (size_t i = 0; i < whole->of[TABLE_causes]->rows; i++) {
        struct causes_row cause = causes_get(whole->of[TABLE_causes], i);
        double total = INFINITY;
        if (!cause.significant || !pfl_str_is(cause.unit, "ns") || is_slower(whole, cause.metric, &total) ||
            cause.difference < LEAST_GROWTH * total)
            continue;
        SCOPED_BUFFER(message);
        pfl_putf(
            &message,
            "Both sides keep their CPUs busy, so the total cannot grow, and a slower program would only get less done. "
            "The share of `%.*s` has grown by %.0f points. Profile a fixed amount of work, or a lighter load.",
            STR_ARGS(cause.name), 100 * cause.difference / total);
        return pfl_findings_add(
            findings, (struct pfl_finding){pfl_cstr("saturated"), cause.name, .warning = true, .share = INFINITY},
            &message);
    }
    return NULL;
}
