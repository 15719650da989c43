// Many result files: how each series went, and the steps in it.
#include "subjects/results/page/results_page.h"

enum { SPARK_WIDTH = 24 };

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

static pfl_error *write_courses(struct pfl_results_page *page, const struct pfl_batch *history, const size_t *starts,
                                size_t count)
{
    SCOPED_GRID(grid);
    pfl_results_name_columns(page, &grid);
    pfl_grid_column(&grid, "files", true, PFL_FAINT);
    pfl_grid_column(&grid, "first", true, PFL_PLAIN);
    pfl_grid_column(&grid, "last", true, PFL_PLAIN);
    pfl_grid_column(&grid, "course", true, PFL_PLAIN);
    for (size_t i = 0; i < pfl_results_shown(page, count); i++) {
        struct history_row first = history_get(history, starts[i]), last = history_get(history, starts[i + 1] - 1);
        pfl_results_name_cells(page, &grid, (struct pfl_row_key){first.benchmark, first.config, first.metric});
        pfl_grid_adds(&grid, pfl_human_count((int64_t)(starts[i + 1] - starts[i])).text);
        pfl_grid_adds(&grid, pfl_human_value(first.median, first.unit).text);
        pfl_grid_adds(&grid, pfl_human_value(last.median, last.unit).text);
        put_spark(&page->text, history, starts[i], starts[i + 1] - starts[i]);
        pfl_grid_add(&grid, pfl_buffer_str(&page->text));
    }
    pfl_page_table(page->output, &grid, PFL_CARD(0));
    pfl_results_more(page, count, "history");
    return NULL;
}

static bool trips_gate(struct steps_row step)
{
    return step.gated && pfl_str_is(step.verdict, "slower");
}

// The slowdowns that still stand come first.
static pfl_error *write_steps(struct pfl_results_page *page, const struct pfl_batch *steps)
{
    SCOPED_VEC VEC(size_t) order = {0};
    for (size_t i = 0; i < 2 * steps->rows; i++)
        if (trips_gate(steps_get(steps, i % steps->rows)) == (i < steps->rows))
            TRY(VEC_PUSH(&order, i % steps->rows));
    SCOPED_BUFFER(text);
    pfl_page_gap(page->output);
    for (size_t i = 0; i < order.count && i < pfl_results_shown(page, order.count); i++) {
        struct steps_row step = steps_get(steps, order.at[i]);
        pfl_buffer_set(&text, "%.*s: %.*s %s (%s to %s) from %.*s",
                       STR_ARGS(pfl_results_name(page, (struct pfl_row_key){step.benchmark, step.config})),
                       STR_ARGS(step.metric), pfl_human_change(step.change).text,
                       pfl_human_value(step.before, step.unit).text, pfl_human_value(step.after, step.unit).text,
                       STR_ARGS(step.path));
        if (step.unix_ns != PFL_NULL_I64)
            pfl_putf(&text, " (%s)", pfl_human_date(step.unix_ns).text);
        pfl_puts(&text, !isnan(step.p_value) ? " on."
                        : step.files_since < 3
                            ? " on. It takes three files to tell a step from an outlier."
                            : " on. Fewer than three files come before it, so they may be outliers.");
        struct comparison_row as_compared = {.metric = step.metric, .unit = step.unit, .verdict = step.verdict};
        pfl_page_item(page->output, pfl_str_is(step.verdict, "slower") ? PFL_ALARM : PFL_NOTICE,
                      pfl_cstr(step.verdict.at ? pfl_verdict_words(as_compared) : "changed"), strlen("warning  "),
                      pfl_buffer_str(&text));
    }
    if (!steps->rows)
        pfl_page_remark(page->output, pfl_cstr("No step stands out from the noise."));
    pfl_results_more(page, steps->rows, "steps");
    return pfl_buffer_check(&text);
}

static void write_title(struct pfl_results_page *page, const struct pfl_pages *pages)
{
    int64_t first = INT64_MAX, last = PFL_NULL_I64;
    for (size_t i = 0; i < pages->count; i++) {
        int64_t date = sources_get(&pages->sources[i]->of[TABLE_sources], 0).origin_unix_ns;
        first = MIN(first, date);
        last = MAX(last, date);
    }
    pfl_buffer_set(&page->text, "%s result files, ", pfl_human_count((int64_t)pages->count).text);
    if (first == PFL_NULL_I64)
        pfl_puts(&page->text, "not all with a date");
    else
        pfl_putf(&page->text, "%s to %s", pfl_human_date(first).text, pfl_human_date(last).text);
    pfl_page_title(page->output, pfl_cstr("History"), pfl_buffer_str(&page->text));
}

pfl_error *pfl_write_history(const struct pfl_pages *pages, struct pfl_page *output)
{
    const struct pfl_batch *history = &pages->combined->of[TABLE_history];
    SCOPED(pfl_results_page_free) struct pfl_results_page page = {pages->combined, .top = pages->top, .output = output};
    TRY(pfl_results_page_init(&page));
    SCOPED_VEC VEC(size_t) starts = {0};
    for (size_t i = 0; i < history->rows; i++) {
        struct history_row row = history_get(history, i);
        struct pfl_row_key key = {row.benchmark, row.config, row.metric};
        if (pfl_row_index_find(&page.benchmarks, key) != PFL_NONE)
            continue;
        TRY(pfl_row_index_add(&page.benchmarks, key, false, i));
        TRY(VEC_PUSH(&starts, i));
        page.names_configs |= row.config.size != 0;
    }
    TRY(VEC_PUSH(&starts, history->rows));
    page.names_metrics = page.benchmarks.metrics.count > 1;
    write_title(&page, pages);
    TRY(write_steps(&page, &pages->combined->of[TABLE_steps]));
    pfl_page_findings(output, (struct pfl_finding_list){&pages->combined->of[TABLE_findings], SIZE_MAX});
    return write_courses(&page, history, starts.at, starts.count - 1);
}
