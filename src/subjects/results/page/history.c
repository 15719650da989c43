// Many result files: how each series went, and the steps in it.
#include "subjects/results/page/results_page.h"

enum { SPARK_WIDTH = 24, MOST_SERIES_DRAWN = 200, MOST_POINTS = 20000 };

static void put_spark(struct pfl_buffer *out, const struct pfl_batch *history, size_t from, size_t count)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double means[SPARK_WIDTH] = {0}, low = INFINITY, high = -INFINITY;
    size_t width = MIN(count, SPARK_WIDTH);
    for (size_t bar = 0; bar < width; bar++) {
        size_t first = count * bar / width, end = count * (bar + 1) / width;
        for (size_t i = first; i < end; i++)
            means[bar] += history_get(history, from + i).median / (double)(end - first);
        low = fmin(low, means[bar]);
        high = fmax(high, means[bar]);
    }
    double range = fmax(high - low, fabs(high) / 5); // Small noise stays flat.
    out->size = 0;
    for (size_t bar = 0; bar < width; bar++)
        pfl_puts(out, bars[range > 0 ? lround((means[bar] - low) / range * 7) : 0]);
}

static void write_courses(struct pfl_results_page *page, const struct pfl_batch *history, const size_t *starts,
                          size_t count)
{
    SCOPED_GRID(grid);
    pfl_results_name_columns(page, &grid);
    pfl_grid_column(&grid, "files", true, PFL_FAINT);
    pfl_grid_column(&grid, "first", true, PFL_PLAIN);
    pfl_grid_column(&grid, "last", true, PFL_PLAIN);
    pfl_grid_column(&grid, "course", true, PFL_PLAIN);
    for (size_t i = 0; i < count; i++) {
        struct history_row first = history_get(history, starts[i]), last = history_get(history, starts[i + 1] - 1);
        if (!pfl_results_row(page, &grid, i, (struct pfl_row_key){first.benchmark, first.config}))
            break;
        pfl_results_name_cells(page, &grid, (struct pfl_row_key){first.benchmark, first.config, first.metric});
        pfl_grid_amount(&grid, (int64_t)(starts[i + 1] - starts[i]), pfl_cstr(""));
        pfl_grid_value(&grid, first.median, first.unit);
        pfl_grid_value(&grid, last.median, last.unit);
        put_spark(&page->text, history, starts[i], starts[i + 1] - starts[i]);
        pfl_grid_add(&grid, pfl_buffer_str(&page->text));
    }
    grid.table = "history";
    pfl_page_table(page->output, &grid, PFL_CARD("series", "Series"));
    pfl_results_more(page, count, "history", PFL_TEXT_ONLY);
}

static bool trips_gate(struct steps_row step)
{
    return step.gated && pfl_str_is(step.verdict, "slower");
}

typedef VEC(size_t) row_list;

// The slowdowns that still stand come first.
static pfl_error *rank_steps(const struct pfl_batch *steps, row_list *out)
{
    for (size_t i = 0; i < 2 * steps->rows; i++)
        if (trips_gate(steps_get(steps, i % steps->rows)) == (i < steps->rows))
            TRY(VEC_PUSH(out, i % steps->rows));
    return NULL;
}

// Its option in the chart's menu.
static struct pfl_str name_series(struct pfl_results_page *page, struct pfl_row_key key)
{
    return pfl_cstr(pfl_page_format(page->output, "%s, %.*s", pfl_results_name(page, key).at, STR_ARGS(key.metric)));
}

static pfl_error *write_steps(struct pfl_results_page *page, const struct pfl_batch *steps, row_list order)
{
    SCOPED_BUFFER(text);
    pfl_page_gap(page->output);
    for (size_t i = 0; i < order.count && i < pfl_results_shown(page, order.count); i++) {
        struct steps_row step = steps_get(steps, order.at[i]);
        pfl_buffer_set(&text, "%.*s: %.*s %s (%s to %s) from %.*s",
                       STR_ARGS(pfl_results_name(page, (struct pfl_row_key){step.benchmark, step.config})),
                       STR_ARGS(step.metric), pfl_human_change(step.change).text,
                       pfl_human_value(step.before, step.unit).text, pfl_human_value(step.after, step.unit).text,
                       STR_ARGS(step.path));
        if (step.commit.size)
            pfl_putf(&text, " (commit %.*s)", (int)MIN(step.commit.size, 10), step.commit.at);
        else if (step.unix_ns != PFL_NULL_I64)
            pfl_putf(&text, " (%s)", pfl_human_date(step.unix_ns).text);
        pfl_puts(&text, !isnan(step.p_value) ? " on."
                        : step.files_since < 3
                            ? " on. It takes three files to tell a step from an outlier."
                            : " on. Fewer than three files come before it, so they may be outliers.");
        struct comparison_row as_compared = {.metric = step.metric, .unit = step.unit, .verdict = step.verdict};
        struct pfl_row_key key = {step.benchmark, step.config, step.metric};
        struct pfl_evidence evidence = {"history", name_series(page, key)};
        evidence.row = pfl_results_name(page, key);
        pfl_page_finding(page->output, pfl_cstr(step.verdict.at ? pfl_verdict_words(as_compared) : "changed"),
                         pfl_buffer_str(&text), &evidence)
            ->style = pfl_str_is(step.verdict, "slower") ? PFL_ALARM : PFL_NOTICE;
    }
    if (!steps->rows)
        pfl_page_remark(page->output, pfl_cstr("No step stands out from the noise."));
    pfl_results_more(page, steps->rows, "steps", PFL_ALL_FORMS);
    return pfl_buffer_check(&text);
}

static struct pfl_str base_name(struct pfl_str path)
{
    const char *slash = path.size ? memrchr(path.at, '/', path.size) : NULL;
    return slash ? (struct pfl_str){slash + 1, (size_t)(path.at + path.size - slash - 1)} : path;
}

// Files go by their date, or else by what tells their paths apart.
static void put_ticks(struct pfl_block *plot, const struct pfl_batch *history, size_t from, size_t to)
{
    struct history_row first = history_get(history, from), last = history_get(history, to - 1);
    bool dated = first.unix_ns != PFL_NULL_I64 && last.unix_ns != PFL_NULL_I64 &&
                 strcmp(pfl_human_date(first.unix_ns).text, pfl_human_date(last.unix_ns).text) != 0;
    bool names_differ = pfl_str_order(base_name(first.path), base_name(last.path)) != 0;
    for (size_t i = from; i < to; i++) {
        struct history_row row = history_get(history, i);
        struct pfl_str name = base_name(row.path),
                       folder = {row.path.at, row.path.size - MIN(name.size + 1, row.path.size)};
        struct pfl_human date = pfl_human_date(row.unix_ns);
        pfl_plot_tick(plot, dated ? pfl_cstr(date.text) : names_differ ? name : base_name(folder));
    }
}

static bool is_of_series(struct steps_row step, struct history_row row)
{
    return pfl_str_order(step.benchmark, row.benchmark) == 0 && pfl_str_order(step.config, row.config) == 0 &&
           pfl_str_order(step.metric, row.metric) == 0;
}

static void draw_series(struct pfl_results_page *page, size_t from, size_t to)
{
    const struct pfl_batch *history = page->tables->of[TABLE_history], *steps = page->tables->of[TABLE_steps];
    struct history_row first = history_get(history, from);
    struct pfl_str name = name_series(page, (struct pfl_row_key){first.benchmark, first.config, first.metric});
    struct pfl_axis up = {pfl_page_format(page->output, "Median %.*s", STR_ARGS(first.metric)),
                          pfl_page_format(page->output, "%.*s", STR_ARGS(pfl_chart_unit(first.unit)))};
    struct pfl_block *plot =
        pfl_page_plot(page->output,
                      PFL_CARD("history", "History", "The median in each result file. A dashed line marks a step.",
                               {{"Series", name}}),
                      (struct pfl_axis){"Result file, oldest first", .whole = true}, up);
    put_ticks(plot, history, from, to);
    for (size_t step = 0; step < steps->rows; step++)
        for (size_t i = from; i < to && is_of_series(steps_get(steps, step), first); i++)
            if (pfl_str_order(steps_get(steps, step).path, history_get(history, i).path) == 0)
                pfl_plot_rule(plot, (double)(i - from) - 0.5);
    pfl_plot_line(plot, name, false);
    for (size_t i = from; i < to; i++) {
        struct history_row row = history_get(history, i);
        pfl_buffer_set(&page->text, "%.*s: %s", STR_ARGS(row.path), pfl_human_value(row.median, row.unit).text);
        pfl_plot_point(plot, (double)(i - from), row.median * pfl_chart_factor(row.unit), pfl_buffer_str(&page->text));
    }
}

// The series of the steps that the page tells come first, and are always drawn.
static pfl_error *draw_history(struct pfl_results_page *page, const size_t *starts, size_t count, row_list steps)
{
    SCOPED_FREE bool *is_drawn = NULL;
    TRY(ALLOCATE(is_drawn, count));
    size_t drawn = 0, points = 0, dropped = 0;
    for (size_t i = 0; i < steps.count + count; i++) {
        size_t series = i - steps.count;
        if (i < steps.count) {
            struct steps_row step = steps_get(page->tables->of[TABLE_steps], steps.at[i]);
            series =
                pfl_row_index_find(&page->benchmarks, (struct pfl_row_key){step.benchmark, step.config, step.metric});
        }
        if (series >= count || is_drawn[series] || starts[series + 1] - starts[series] < 2)
            continue;
        is_drawn[series] = true;
        if (i >= pfl_results_shown(page, steps.count) && (drawn >= MOST_SERIES_DRAWN || points >= MOST_POINTS)) {
            dropped++;
            continue;
        }
        draw_series(page, starts[series], starts[series + 1]);
        drawn++;
        points += starts[series + 1] - starts[series];
    }
    if (dropped) {
        pfl_page_gap(page->output);
        pfl_buffer_set(&page->text, "%s more series are not drawn: see the table history.",
                       pfl_human_count((int64_t)dropped).text);
        pfl_page_remark(page->output, pfl_buffer_str(&page->text))->forms = PFL_EXTRA;
    }
    return NULL;
}

static void find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    evidence->cards = pfl_str_is(finding.rule, "history")   ? "history"
                      : pfl_str_is(finding.rule, "undated") ? "sources"
                                                            : "series";
}

static struct pfl_block *write_title(struct pfl_results_page *page, const struct pfl_pages *pages)
{
    int64_t first = INT64_MAX, last = PFL_NULL_I64;
    for (size_t i = 0; i < pages->count; i++) {
        int64_t date = sources_get(pages->sources[i]->of[TABLE_sources], 0).origin_unix_ns;
        first = MIN(first, date);
        last = MAX(last, date);
    }
    pfl_buffer_set(&page->text, "%s result files, ", pfl_human_count((int64_t)pages->count).text);
    if (first == PFL_NULL_I64)
        pfl_puts(&page->text, "not all with a date");
    else
        pfl_putf(&page->text, "%s to %s", pfl_human_date(first).text, pfl_human_date(last).text);
    return pfl_page_title(page->output, pfl_cstr("History"), pfl_buffer_str(&page->text));
}

pfl_error *pfl_write_history(const struct pfl_pages *pages, bool few, struct pfl_page *output)
{
    const struct pfl_batch *history = pages->combined->of[TABLE_history];
    SCOPED(pfl_results_page_free) struct pfl_results_page page = {pages->combined, .top = pages->top, .output = output};
    TRY(pfl_results_page_init(&page));
    SCOPED_VEC VEC(size_t) starts = {0};
    for (size_t i = 0; i < history->rows; i++) {
        struct history_row row = history_get(history, i);
        struct pfl_row_key key = {row.benchmark, row.config, row.metric};
        if (pfl_row_index_find(&page.benchmarks, key) != PFL_NONE)
            continue;
        TRY(pfl_row_index_add(&page.benchmarks, key, false, starts.count));
        TRY(VEC_PUSH(&starts, i));
        page.names_configs |= row.config.size != 0;
    }
    TRY(VEC_PUSH(&starts, history->rows));
    page.names_metrics = page.benchmarks.metrics.count > 1;
    SCOPED_VEC row_list steps = {0};
    if (few) {
        if (starts.count - 1 == history->rows) // No series is in two files.
            return NULL;
        write_title(&page, pages)->forms = PFL_EXTRA;
        return draw_history(&page, starts.at, starts.count - 1, steps);
    }
    write_title(&page, pages);
    TRY(rank_steps(pages->combined->of[TABLE_steps], &steps));
    TRY(write_steps(&page, pages->combined->of[TABLE_steps], steps));
    pfl_page_findings(output,
                      (struct pfl_finding_list){pages->combined->of[TABLE_findings], SIZE_MAX, .find = find_evidence});
    if (output->pictures)
        TRY(draw_history(&page, starts.at, starts.count - 1, steps));
    write_courses(&page, history, starts.at, starts.count - 1);
    return NULL;
}
