// The page of schedules: a row for each task, or among many runs for each run.
#include "base/number.h"
#include "import/labels.h"
#include "subjects/realtime/page/runs.h"
#include "subjects/realtime/tables.h"

enum { MOST_FINDINGS = 3, MOST_ROWS = 20 };

/** A task or a run. */
struct rank {
    size_t index;
    int64_t missed, jobs;
    double strain; /**< Orders those with the same miss ratio. */
};

static int worst_first(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    int order = ORDER((double)b->missed * (double)MAX(a->jobs, 1), (double)a->missed * (double)MAX(b->jobs, 1));
    order = order ? order : ORDER(b->strain, a->strain);
    return order ? order : ORDER(a->index, b->index);
}

static void add_time(struct pfl_grid *grid, int64_t time)
{
    pfl_grid_adds(grid, time == PFL_NULL_I64 ? "-" : pfl_human_time(time).text);
}

static void add_real_time(struct pfl_grid *grid, double time)
{
    add_time(grid, fabs(time) < 0x1p63 ? llround(time) : PFL_NULL_I64);
}

static void add_misses(struct pfl_grid *grid, int64_t missed, int64_t jobs, int64_t tardiness)
{
    pfl_grid_adds(grid, pfl_human_count(jobs).text);
    pfl_grid_adds(grid, missed ? pfl_human_percent(missed, jobs).text : "0");
    add_time(grid, missed ? tardiness : PFL_NULL_I64);
}

static void add_columns(struct pfl_grid *grid, const char *const *headings)
{
    for (; *headings; headings++)
        pfl_grid_column(grid, *headings, true, PFL_PLAIN);
}

static void put_outcome(struct pfl_buffer *out, int64_t jobs, int64_t missed)
{
    pfl_putf(out, "%s job%s, ", pfl_human_count(jobs).text, pfl_plural(jobs));
    if (missed)
        pfl_putf(out, "%s missed (%s)", pfl_human_count(missed).text, pfl_human_percent(missed, jobs).text);
    else
        pfl_puts(out, "none missed");
}

static void put_title(const struct pfl_table_set *tables, struct pfl_page *output)
{
    struct schedule_row totals = schedule_get(&tables->of[TABLE_schedule], 0);
    struct pfl_str scheduler = pfl_label_value(pfl_page_source(tables).labels, "scheduler");
    SCOPED_BUFFER(text);
    pfl_putf(&text, "%.*s%s%s task%s on %s CPU%s", STR_ARGS(scheduler), scheduler.size ? ", " : "",
             pfl_human_count(totals.tasks).text, pfl_plural(totals.tasks), pfl_human_count(totals.cpus).text,
             pfl_plural(totals.cpus));
    if (totals.duration != PFL_NULL_I64)
        pfl_putf(&text, " for %s", pfl_human_time(totals.duration).text);
    pfl_puts(&text, ", ");
    put_outcome(&text, totals.jobs, totals.missed);
    if (totals.incomplete)
        pfl_putf(&text, ", %s never completed", pfl_human_count(totals.incomplete).text);
    pfl_page_title(output, pfl_page_source(tables).path, pfl_buffer_str(&text));
    output->failed |= text.failed;
}

static void put_rest(struct pfl_page *output, size_t shown, size_t count, const char *legend)
{
    SCOPED_BUFFER(text);
    if (shown < count)
        pfl_putf(&text, "… and %zu more, which --top N shows. ", count - shown);
    pfl_puts(&text, legend);
    pfl_page_remark(output, pfl_buffer_str(&text));
}

static pfl_error *put_tasks(const struct pfl_batch *tasks, unsigned top, struct pfl_page *output)
{
    SCOPED_FREE struct rank *ranks = NULL;
    TRY(ALLOCATE(ranks, tasks->rows));
    for (size_t i = 0; i < tasks->rows; i++) {
        struct task_stats_row row = task_stats_get(tasks, i);
        ranks[i] = (struct rank){i, row.missed, row.jobs,
                                 row.jobs && row.period > 0 ? (double)row.max_response / (double)row.period : 0};
    }
    pfl_sort(ranks, tasks->rows, sizeof *ranks, worst_first);
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "task", false, PFL_PLAIN);
    add_columns(&grid, (const char *[]){"period", "jobs", "missed", "tardiness", "median", "p99", "max", "blocked",
                                        "preempt", "migr", NULL});
    size_t shown = MIN(top ? top : MOST_ROWS, tasks->rows);
    for (size_t i = 0; i < shown; i++) {
        struct task_stats_row row = task_stats_get(tasks, ranks[i].index);
        pfl_grid_add(&grid, row.name);
        add_time(&grid, row.period);
        add_misses(&grid, row.missed, row.jobs, row.max_tardiness);
        add_real_time(&grid, row.median_response);
        add_real_time(&grid, row.p99_response);
        add_time(&grid, row.max_response);
        add_time(&grid, row.suspensions ? row.max_blocking : PFL_NULL_I64);
        pfl_grid_adds(&grid, pfl_human_count(row.preemptions).text);
        pfl_grid_adds(&grid, pfl_human_count(row.migrations).text);
    }
    pfl_page_table(output, &grid, PFL_CARD(0));
    put_rest(output, shown, tasks->rows, "Median, p99 and max are response times. Tardiness and blocked are maxima.");
    return NULL;
}

static void add_run(struct pfl_grid *grid, const struct pfl_table_set *tables, size_t folder)
{
    struct schedule_row row = schedule_get(&tables->of[TABLE_schedule], 0);
    struct pfl_str path = pfl_page_source(tables).path;
    path = (struct pfl_str){path.at + folder, path.size - folder};
    pfl_grid_add(grid, path);
    pfl_grid_adds(grid, pfl_human_count(row.tasks).text);
    add_misses(grid, row.missed, row.jobs, row.max_tardiness);
    pfl_grid_adds(grid, pfl_human_count(row.preemptions).text);
    pfl_grid_adds(grid, pfl_human_count(row.migrations).text);
}

static pfl_error *put_runs(const struct pfl_pages *pages, struct pfl_page *output)
{
    SCOPED_FREE struct rank *ranks = NULL;
    TRY(ALLOCATE(ranks, pages->count));
    int64_t jobs = 0, missed = 0;
    for (size_t i = 0; i < pages->count; i++) {
        struct schedule_row row = schedule_get(&pages->sources[i]->of[TABLE_schedule], 0);
        ranks[i] = (struct rank){i, row.missed, row.jobs};
        jobs += row.jobs;
        missed += row.missed;
    }
    pfl_sort(ranks, pages->count, sizeof *ranks, worst_first);
    SCOPED_BUFFER(text);
    pfl_putf(&text, "%s schedules, ", pfl_human_count((int64_t)pages->count).text);
    put_outcome(&text, jobs, missed);
    struct pfl_str folder = pfl_common_folder(pages);
    pfl_page_title(output, folder.size ? folder : pfl_cstr("./"), pfl_buffer_str(&text));
    pfl_page_common_findings(pages, true, output);

    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "run", false, PFL_PLAIN);
    add_columns(&grid, (const char *[]){"tasks", "jobs", "missed", "tardiness", "preempt", "migr", NULL});
    size_t shown = MIN(pages->top ? pages->top : MOST_ROWS, pages->count);
    for (size_t i = 0; i < shown; i++)
        add_run(&grid, pages->sources[ranks[i].index], folder.size);
    pfl_page_table(output, &grid, PFL_CARD(0));
    put_rest(output, shown, pages->count, "Tardiness is the maximum. Name one run to see its tasks.");
    return pfl_buffer_check(&text);
}

pfl_error *pfl_write_schedule_pages(const struct pfl_pages *pages, struct pfl_page *output)
{
    if (pages->count > PFL_MOST_PAGES)
        return put_runs(pages, output);
    for (size_t i = 0; i < pages->count; i++) {
        const struct pfl_table_set *tables = pages->sources[i];
        put_title(tables, output);
        pfl_page_findings(output,
                          (struct pfl_finding_list){&tables->of[TABLE_findings], MAX(pages->top, MOST_FINDINGS)});
        if (tables->of[TABLE_task_stats].rows)
            TRY(put_tasks(&tables->of[TABLE_task_stats], pages->top, output));
    }
    return NULL;
}
