#include "subjects/realtime/series.h"

#include "base/number.h"
#include "subjects/realtime/tables.h"

/** The points of the cumulative distribution are this close, as a share of all and of the samples above. */
enum { CDF_STEPS = 1000, TAIL_STEPS = 20 };

void pfl_series_set_free(struct pfl_series_set *set)
{
    for (size_t i = 0; i < set->list.count; i++)
        pfl_distribution_free(&set->list.at[i].distribution);
    free(set->list.at);
    pfl_buffer_free(&set->labels);
}

static uint64_t key_of(const struct pfl_series *series)
{
    return ((uint64_t)series->id * 2 + series->in_ns) << 32 | series->cpu;
}

static void add_losses(struct overhead_losses_row *sum, const struct overhead_losses_row *more)
{
    sum->hole += more->hole;
    sum->trace_ended += more->trace_ended;
    sum->restarted += more->restarted;
    sum->other_record += more->other_record;
    sum->bad_time += more->bad_time;
    sum->interrupted += more->interrupted;
    sum->non_rt += more->non_rt;
    sum->interrupted_between += more->interrupted_between;
    sum->before_first_end += more->before_first_end;
    sum->struck_out += more->struck_out;
}

pfl_error *pfl_series_add(struct pfl_series_set *set, const struct pfl_series *more)
{
    size_t count = set->list.count, at = FIRST_WITHOUT(i, 0, count, key_of(&set->list.at[i]) < key_of(more));
    if (at == count || key_of(&set->list.at[at]) != key_of(more)) {
        TRY(VEC_EXTEND(&set->list, count + 1, 0));
        memmove(&set->list.at[at + 1], &set->list.at[at], (count - at) * sizeof *more);
        set->list.at[at] = (struct pfl_series){more->id, more->in_ns, more->cpu, .cpu_mhz = more->cpu_mhz};
        memcpy(set->list.at[at].event, more->event, sizeof more->event);
    }
    struct pfl_series *series = &set->list.at[at];
    series->cpu_mhz = series->cpu_mhz == more->cpu_mhz ? series->cpu_mhz : NAN;
    add_losses(&series->lost, &more->lost);
    series->traces += more->traces;
    series->records += more->records;
    series->missing_records += more->missing_records;
    return pfl_distribution_merge(&series->distribution, &more->distribution);
}

static int64_t count_incomplete(const struct overhead_losses_row *lost)
{
    return lost->hole + lost->trace_ended + lost->restarted + lost->other_record + lost->bad_time;
}

// Samples left out on purpose are not lost, nor is an event's first pair, which is no likelier to be long.
static int64_t count_lost(const struct overhead_losses_row *lost)
{
    return count_incomplete(lost) + lost->interrupted + lost->interrupted_between + lost->struck_out;
}

static int64_t count_all(const struct pfl_series *series)
{
    return count_lost(&series->lost) + series->lost.non_rt + series->cut + series->distribution.count;
}

static double share_lost(const struct pfl_series *series)
{
    return pfl_share(count_lost(&series->lost), count_all(series));
}

static struct pfl_str unit_of(const struct pfl_series *series)
{
    return pfl_cstr(series->in_ns ? "ns" : "cycles");
}

static struct overheads_row describe(const struct pfl_series *series, struct pfl_str labels)
{
    const struct pfl_distribution *distribution = &series->distribution;
    double variance = pfl_distribution_variance(distribution);
    double missing = pfl_share(series->missing_records, series->missing_records + series->records);
    return (struct overheads_row){
        .event = pfl_cstr(series->event),
        .unit = unit_of(series),
        .count = distribution->count,
        .min = pfl_distribution_quantile(distribution, 0),
        .max = pfl_distribution_quantile(distribution, 1000),
        .sum = pfl_distribution_sum(distribution),
        .mean = pfl_distribution_mean(distribution),
        .median = pfl_distribution_quantile(distribution, 500),
        .p95 = pfl_distribution_quantile(distribution, 950),
        .p99 = pfl_distribution_quantile(distribution, 990),
        .p999 = pfl_distribution_quantile(distribution, 999),
        .variance = variance,
        .stddev = sqrt(variance),
        .incomplete = count_incomplete(&series->lost),
        .interrupted = series->lost.interrupted,
        .non_rt = series->lost.non_rt,
        .silent = series->lost.interrupted_between + series->lost.before_first_end,
        .struck_out = series->lost.struck_out,
        .cut = series->cut,
        .doubtful = MAX(share_lost(series), missing) >= PFL_WORTH_A_WARNING,
        .latency = pfl_is_latency(series),
        .cpu_mhz = series->cpu_mhz,
        .traces = series->traces,
        .labels = labels,
    };
}

static pfl_error *list_cpu(const struct pfl_series *series, struct overheads_row row, struct pfl_batch *out)
{
#define AS_COPY(from, column, ...) .column = (from).column,
    return overheads_by_cpu_add(out,
                                (struct overheads_by_cpu_row){.cpu = series->cpu, PFL_COLUMNS_overheads(AS_COPY, row)});
#undef AS_COPY
}

// The preferred numbers of the R20 series, rounded so that all edges from 10 on are whole. Below that a bin is 1 wide.
static double edge_of(unsigned bin)
{
    static const double edges[] = {10, 11, 12, 14, 16, 18, 20, 22, 25, 28, 32, 36, 40, 45, 50, 56, 63, 71, 80, 90};
    if (bin < 10)
        return bin;
    double edge = edges[(bin - 10) % COUNT_OF(edges)];
    for (size_t power = (bin - 10) / COUNT_OF(edges); power; power--)
        edge *= 10;
    return edge;
}

static pfl_error *list_histogram(const struct pfl_series *series, struct pfl_str labels, struct pfl_batch *out)
{
    const struct pfl_value_count *values = series->distribution.values.at;
    for (size_t i = 0, count = series->distribution.values.count, bin = 0; i < count && isfinite(values[i].value);
         bin++) {
        struct overhead_histogram_row row = {
            pfl_cstr(series->event), unit_of(series), edge_of(bin), edge_of(bin + 1), 0, labels};
        for (; i < count && values[i].value < row.high; i++)
            row.count += values[i].count;
        if (row.count)
            TRY(overhead_histogram_add(out, row));
    }
    return NULL;
}

static pfl_error *list_cdf(const struct pfl_series *series, struct pfl_str labels, struct pfl_batch *out)
{
    int64_t all = series->distribution.count, count = 0, listed = 0;
    for (size_t i = 0; i < series->distribution.values.count; i++) {
        struct pfl_value_count next = series->distribution.values.at[i];
        count += next.count;
        if (i && count - listed < MIN(all / CDF_STEPS, (all - count) / TAIL_STEPS))
            continue;
        listed = count;
        TRY(overhead_cdf_add(out, (struct overhead_cdf_row){pfl_cstr(series->event), unit_of(series), next.value, count,
                                                            pfl_share(count, all), labels}));
    }
    return NULL;
}

pfl_error *pfl_series_list(struct pfl_series *series, struct pfl_str labels, pfl_table_bits wanted,
                           struct pfl_table_set *out)
{
    TRY(pfl_distribution_sort(&series->distribution));
    if (series->cpu != PFL_NONE)
        return pfl_tables_have(wanted, TABLE_overheads_by_cpu)
                   ? list_cpu(series, describe(series, labels), out->of[TABLE_overheads_by_cpu])
                   : NULL;
    if (pfl_tables_have(wanted, TABLE_overhead_histogram))
        TRY(list_histogram(series, labels, out->of[TABLE_overhead_histogram]));
    if (pfl_tables_have(wanted, TABLE_overhead_cdf))
        TRY(list_cdf(series, labels, out->of[TABLE_overhead_cdf]));
    return overheads_add(out->of[TABLE_overheads], describe(series, labels));
}

static void explain_losses(const struct overhead_losses_row *lost, struct pfl_buffer *out)
{
    const struct {
        int64_t count;
        const char *what, *remedy;
    } reasons[] = {
        {lost->interrupted + lost->interrupted_between, "to interrupts",
         "Long pairs are the likeliest to be hit; route interrupts to a CPU of their own."},
        {lost->hole, "at holes", "Trace fewer events, or raise CONFIG_SCHED_OVERHEAD_TRACE_SHIFT."},
        {lost->other_record, "to another record of the task",
         "Trace locks in a run of their own, without CXS and SCHED2."},
        {lost->restarted, "to a second START", "Check that every path through the code reaches the END trace point."},
        {lost->bad_time + lost->struck_out, "to bad times",
         "Check that the cycle counters are steady, and agree between CPUs."},
        {lost->trace_ended, "at the end of the trace", "Trace for longer."},
        {lost->before_first_end, "before the first END", "Trace for longer."},
    };
    size_t gravest = 0;
    const char *gap = " (";
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (!reasons[i].count)
            continue;
        pfl_putf(out, "%s%s %s", gap, pfl_human_count(reasons[i].count).text, reasons[i].what);
        gravest = reasons[i].count > reasons[gravest].count ? i : gravest;
        gap = ", ";
    }
    pfl_putf(out, "), so its maximum may be too low. %s", reasons[gravest].remedy);
}

pfl_error *pfl_series_examine(const struct pfl_series *series, struct pfl_str group, struct pfl_findings *findings)
{
    double share = share_lost(series);
    bool only_best_effort = !series->distribution.count && series->lost.non_rt;
    if (series->cpu != PFL_NONE || (share < PFL_WORTH_A_NOTE && !only_best_effort))
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%s%s%s%.*s", series->event[0] > '9' ? "" : "Event ", series->event, group.size ? " with " : "",
             STR_ARGS(group));
    struct pfl_finding finding = {pfl_cstr("untrusted_maximum"), pfl_cstr(series->event), NULL,
                                  share >= PFL_WORTH_A_WARNING, share};
    if (only_best_effort) {
        finding = (struct pfl_finding){pfl_cstr("no_real_time_samples"), finding.subject, .share = INFINITY};
        pfl_putf(&message, " has no samples, since none of its %s involves a real-time task. %s",
                 pfl_human_count(series->lost.non_rt).text,
                 pfl_is_latency(series) ? "Only real-time latencies count; trace while the task set runs."
                                        : "Use --best-effort to keep them.");
    } else {
        int64_t first = series->lost.before_first_end;
        pfl_putf(&message, " lost %s of its samples",
                 pfl_human_percent(count_lost(&series->lost) + first, count_all(series) + first).text);
        explain_losses(&series->lost, &message);
    }
    return pfl_findings_add(findings, finding, &message);
}
