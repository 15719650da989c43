// The Modelverse's TEST:CONFIG:VALUE lines: one for each run, with the mean of its deciding values, times in seconds.
#include "base/number.h"
#include "base/units.h"
#include "subjects/exporter.h"
#include "subjects/results/set.h"
#include "subjects/results/subject.h"

/** Below this, six decimals would keep fewer than three digits. */
#define SMALLEST_FIXED 1e-4

static const struct pfl_loss_kind failed = {"failed_runs", "a run failed, and has no line",
                                            "runs failed, and have no line", "`perfloom report` says why", false};
static const struct pfl_loss_kind renamed = {"renamed",
                                             "a name holds a line break, or a configuration a colon; _ stands for it",
                                             NULL, "give the commands names", false};

struct writing {
    struct pfl_exporting *exporting;
    bool *is_measured; /**< By series. */
    bool has_rounds;
    uint32_t series; /**< Of the run that is being summed. */
    int64_t round, count;
    double sum;
};

static pfl_error *put_name(struct pfl_exporting *exporting, struct pfl_str name, const char *forbidden)
{
    bool changed = false;
    for (size_t i = 0; i < name.size; i++) {
        bool fits = !strchr(forbidden, name.at[i]);
        pfl_putc(&exporting->output->text, fits ? name.at[i] : '_');
        changed |= !fits;
    }
    pfl_putc(&exporting->output->text, ':');
    return pfl_lose(&exporting->losses, &renamed, changed, "%.*s", STR_ARGS(name));
}

static pfl_error *put_line(struct pfl_exporting *exporting, struct benchmark_series_row series, double value)
{
    struct pfl_buffer *out = &exporting->output->text;
    double unit_ns = pfl_unit_ns(series.unit);
    value = isnan(unit_ns) ? value : value / (1e9 / unit_ns);
    TRY(put_name(exporting, series.benchmark, "\r\n"));
    TRY(put_name(exporting, series.config, "\r\n:"));
    if (fabs(value) >= SMALLEST_FIXED || round(value * 1e6) / 1e6 == value)
        pfl_put_fixed(out, value, 6);
    else
        pfl_put_double(out, value);
    pfl_putc(out, '\n');
    return pfl_output_pause(exporting->output);
}

static struct benchmark_series_row series_of(const struct writing *writing, size_t index)
{
    return benchmark_series_get(writing->exporting->source->held.of[TABLE_benchmark_series], index);
}

static pfl_error *end_run(struct writing *writing)
{
    double count = (double)writing->count, sum = writing->sum;
    writing->count = 0;
    writing->sum = 0;
    return count ? put_line(writing->exporting, series_of(writing, writing->series), sum / count) : NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct writing *writing = context;
    struct measurements_arrays rows = measurements_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        struct benchmark_series_row series = series_of(writing, rows.series[i]);
        if (!rows.ok[i])
            TRY(pfl_lose(&writing->exporting->losses, &failed, 1, "%.*s", STR_ARGS(series.benchmark)));
        if (!rows.ok[i] || !series.decides)
            continue;
        if (!writing->has_rounds || rows.series[i] != writing->series || rows.round[i] != writing->round)
            TRY(end_run(writing));
        writing->series = rows.series[i];
        writing->round = rows.round[i];
        writing->count++;
        writing->sum += rows.value[i];
        writing->is_measured[rows.series[i]] = true;
    }
    return NULL;
}

static pfl_error *write_lines(struct pfl_exporting *exporting)
{
    size_t count = exporting->source->held.of[TABLE_benchmark_series]->rows;
    SCOPED_FREE bool *is_measured = NULL;
    TRY(ALLOCATE(is_measured, count));
    struct pfl_request request = {0};
    request.columns[TABLE_measurements] = PFL_BIT(measurements_series) | PFL_BIT(measurements_round) |
                                          PFL_BIT(measurements_value) | PFL_BIT(measurements_ok);
    struct writing writing = {exporting, is_measured, pfl_is_interleaved(&exporting->source->held)};
    TRY(pfl_scan_source(exporting->opened, exporting->job, &request, &(struct pfl_consumer){&writing, take, NULL},
                        &exporting->losses));
    TRY(end_run(&writing));
    for (size_t i = 0; i < count; i++) {
        struct benchmark_series_row series = series_of(&writing, i);
        if (series.decides && !is_measured[i] && !series.error.at && !isnan(series.stated_mean))
            TRY(put_line(exporting, series, series.stated_mean));
    }
    return NULL;
}

const struct pfl_exporter pfl_perf_data_txt_exporter = {
    .name = "perf-data-txt",
    .about = "benchmark results as TEST:CONFIG:VALUE lines",
    .needs = PFL_LIST(&TABLE_measurements),
    .takes_several = true,
    .write = write_lines,
};
