// Studies the sources as a text report does, and gathers the data of its page.
#include "api/html/html.h"
#include "api/html/parts.h"
#include "base/number.h"
#include "engine/clocks.h"
#include "engine/study.h"
#include "subjects/io/tables.h"
#include "subjects/mpi/tables.h"
#include "subjects/profile/tables.h"
#include "subjects/realtime/tables.h"
#include "subjects/results/gate.h"
#include "subjects/results/tables.h"

/** Later sources get only the tables that sum them up. */
enum { MOST_IN_DETAIL = 64, LEAST_ROWS = 20, MOST_HELD = 4, MOST_TAIL_POINTS = 20000 };

#define TIMED &TABLE_samples, &TABLE_slices

/** The tables that the page embeds, and how many rows of each metric all sources may have together. */
static const struct {
    const pfl_table *table;
    unsigned rows;
    bool brief; /**< Every source has it. */
} embedded[] = {
    {&TABLE_sources, 1, true},
    {&TABLE_summary, 1000, true},
    {&TABLE_findings, 1000, true},
    {&TABLE_metadata, 1000},
    {&TABLE_profile, 4000},
    {&TABLE_off_cpu, 500},
    {&TABLE_rank_totals, 1024},
    {&TABLE_rank_profile, 1000},
    {&TABLE_efficiency, 1},
    {&TABLE_critical_profile, 200},
    {&TABLE_imbalance, 500},
    {&TABLE_file_totals, 500},
    {&TABLE_io_overview, 1, true},
    {&TABLE_io_summary, 100},
    {&TABLE_io_costs, 100},
    {&TABLE_io_operations, 1000},
    {&TABLE_io_sizes, 1000},
    {&TABLE_io_files, 500},
    {&TABLE_io_file_systems, 100},
    {&TABLE_io_combined, 200},
    {&TABLE_io_functions, 2000},
    {&TABLE_overheads, 4000, true},
    {&TABLE_overhead_histogram, 20000},
    {&TABLE_schedule, 1, true},
    {&TABLE_task_stats, 2000},
    {&TABLE_benchmarks, 5000},
    {&TABLE_comparison, 5000},
    {&TABLE_geometric_means, 1000},
    {&TABLE_causes, 1000},
    {&TABLE_history, 20000},
    {&TABLE_steps, 1000},
};

/** The tables that the page gets in a form of their own. */
#define CONDENSED                                                                                     \
    &TABLE_track_profile, &TABLE_io_heatmap, &TABLE_overhead_cdf, &TABLE_waits, &TABLE_critical_path, \
        &TABLE_message_matrix

struct reporting {
    pfl_trace *trace;
    struct pfl_job job;
    struct pfl_answers answers;
    struct pfl_combined combining;
    struct pfl_clocks clocks;
    bool is_held[MOST_HELD];
    struct pfl_buffer json;
};

static void end_reporting(struct reporting *reporting)
{
    pfl_answers_free(&reporting->answers);
    pfl_combined_free(&reporting->combining);
    pfl_clocks_free(&reporting->clocks);
    pfl_buffer_free(&reporting->json);
    for (uint32_t i = 0; i < MOST_HELD; i++)
        if (reporting->is_held[i])
            pfl_source_release(reporting->trace, i);
}

// Opening a source may mean unpacking or indexing it, which is not worth doing twice. The study reports any fault.
static void hold_sources(struct reporting *reporting)
{
    size_t count = reporting->trace->entries.count;
    for (uint32_t i = 0; count <= MOST_HELD && i < count; i++) {
        struct pfl_opened *opened;
        pfl_error *error = pfl_source_acquire(reporting->trace, &reporting->job, i, &opened);
        reporting->is_held[i] = !error;
        pfl_error_free(error);
    }
}

static pfl_error *study(struct reporting *reporting, const struct pfl_report_options *options)
{
    SCOPED(pfl_spill_free) struct pfl_spill spill = {0};
    struct pfl_questions questions = {.for_page = true,
                                      .spill = &spill,
                                      .gate = options->gate,
                                      .threshold_percent = options->threshold_percent,
                                      .least_share = PFL_DEFAULT_LEAST_SHARE,
                                      .demangle_regions = !reporting->trace->settings.options.no_demangle};
    for (size_t i = 0; i < COUNT_OF(embedded); i++)
        pfl_tables_add(&questions.tables, *embedded[i].table);
    pfl_tables_join(&questions.tables, PFL_TABLE_BITS(CONDENSED));
    size_t count = reporting->trace->entries.count;
    struct pfl_answers *answers = &reporting->answers;
    TRY(pfl_study_sources(reporting->trace, &reporting->job, &questions, 0, count, count > 1, &reporting->combining,
                          answers));
    return pfl_answers_require(answers);
}

// A point is kept when the share of samples beyond it has fallen by a tenth, which is even on a logarithmic axis.
static pfl_error *put_tails(struct pfl_buffer *json, const struct pfl_batch *points, size_t most)
{
    SCOPED(pfl_batch_free) struct pfl_batch kept = pfl_batch_of(TABLE_overhead_cdf, points->source, NULL);
    double beyond = 0;
    for (size_t i = 0; i < points->rows; i++) {
        double now = 1 - overhead_cdf_get(points, i).fraction;
        if (beyond > 0 && now > 0.9 * beyond)
            continue;
        beyond = now;
        TRY(pfl_batch_copy_row(&kept, points, i));
    }
    pfl_html_put_table(json, &kept, most);
    return NULL;
}

static pfl_error *put_tables(struct pfl_buffer *json, const struct pfl_table_set *tables, size_t parts, bool in_detail)
{
    pfl_html_key(json, "tables");
    pfl_putc(json, '{');
    for (size_t i = 0; i < COUNT_OF(embedded); i++)
        if (in_detail || embedded[i].brief)
            pfl_html_put_table(json, &tables->of[*embedded[i].table], MAX(embedded[i].rows / parts, LEAST_ROWS));
    pfl_error *error = in_detail ? put_tails(json, &tables->of[TABLE_overhead_cdf], MOST_TAIL_POINTS / parts) : NULL;
    pfl_putc(json, '}');
    return error;
}

static pfl_error *put_source(struct reporting *reporting, size_t index)
{
    static const char *const clocks[] = {"none", "shared", "assumed", "by_hand"};
    struct pfl_buffer *json = &reporting->json;
    const struct pfl_table_set *tables = &reporting->answers.sources[index];
    uint32_t number = tables->of[TABLE_sources].source;
    size_t parts = MIN(reporting->answers.count, MOST_IN_DETAIL);
    struct pfl_clock clock = reporting->clocks.of[number];
    pfl_html_next(json);
    pfl_putf(json, "{\"source\":%u,\"clock\":\"%s\",\"shift\":", number, clocks[clock.kind]);
    pfl_put_i64(json, clock.shift);
    TRY(put_tables(json, tables, parts, index < MOST_IN_DETAIL));
    if (index < MOST_IN_DETAIL) {
        struct pfl_opened *opened;
        TRY(pfl_html_put_grids(json, tables, parts));
        TRY(pfl_source_acquire(reporting->trace, &reporting->job, number, &opened));
        pfl_error *error = pfl_html_put_detail(json, opened, &reporting->job, tables, parts, clock.shift);
        pfl_source_release(reporting->trace, number);
        TRY(error);
    }
    pfl_putc(json, '}');
    return NULL;
}

static pfl_error *put_report(struct reporting *reporting)
{
    struct pfl_buffer *json = &reporting->json;
    const struct pfl_answers *answers = &reporting->answers;
    pfl_putf(json, "{\"read\":%zu,\"failed\":%zu,\"sources\":[", answers->count + answers->spilled, answers->failed);
    for (size_t i = 0; i < answers->count; i++)
        TRY(put_source(reporting, i));
    pfl_puts(json, "],\"pooled\":[");
    for (size_t i = 0; i < answers->combined; i++) {
        pfl_puts(json, i ? ",{" : "{");
        TRY(put_tables(json, &answers->sources[answers->count + i], 1, true));
        pfl_putc(json, '}');
    }
    pfl_puts(json, "]}");
    return NULL;
}

pfl_error *pfl_write_html_report(pfl_trace *trace, const struct pfl_report_options *options, struct pfl_output *output)
{
    SCOPED(end_reporting) struct reporting reporting = {trace, *output->job};
    hold_sources(&reporting);
    struct pfl_criteria criteria = pfl_criteria_of(options->gate, options->threshold_percent);
    TRY(study(&reporting, options));
    TRY(pfl_require_gated_metric(&criteria, reporting.answers.sources, reporting.answers.count));
    if (reporting.answers.count) // It opens every source again.
        TRY(pfl_align_clocks(trace, &reporting.job, PFL_LIST(TIMED), &reporting.clocks));
    TRY(put_report(&reporting));
    TRY(pfl_html_write_page(&reporting.json, output));
    TRY(pfl_output_finish(output));
    struct pfl_gate gate = {options->fail_on, output->job};
    TRY(pfl_gate_check(&gate, reporting.answers.sources, reporting.answers.count + reporting.answers.combined));
    if (options->outcomes)
        *options->outcomes = gate.outcomes;
    if (reporting.answers.failed)
        return pfl_fail(PFL_PARTIAL, NULL, NULL, "%zu of %zu sources could not be read", reporting.answers.failed,
                        trace->entries.count);
    return NULL;
}
