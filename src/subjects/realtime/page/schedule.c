#include "subjects/realtime/page/schedule.h"

#include "base/number.h"
#include "import/labels.h"
#include "subjects/realtime/page/runs.h"
#include "subjects/realtime/page/timeline.h"

enum { MOST_FINDINGS = 3, MOST_ROWS = 20, MOST_EXTRA_ROWS = 2000, WORST_RUNS_DRAWN = 3 };

/** A task or a run. */
struct rank {
    size_t index;
    int64_t missed, jobs;
    double response; /**< The longest, in periods. It orders those with the same miss ratio. */
};

static int worst_first(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    int order = ORDER((double)b->missed * (double)MAX(a->jobs, 1), (double)a->missed * (double)MAX(b->jobs, 1));
    order = order ? order : ORDER(b->response, a->response);
    return order ? order : ORDER(a->index, b->index);
}

static void add_time(struct pfl_grid *grid, int64_t time)
{
    if (time == PFL_NULL_I64)
        pfl_grid_number(grid, "-", NAN);
    else
        pfl_grid_number(grid, pfl_human_time(time).text, (double)time);
}

static void add_count(struct pfl_grid *grid, int64_t count)
{
    pfl_grid_number(grid, pfl_human_count(count).text, (double)count);
}

static void add_real_time(struct pfl_grid *grid, double time)
{
    add_time(grid, fabs(time) < 0x1p63 ? llround(time) : PFL_NULL_I64);
}

static void add_misses(struct pfl_grid *grid, int64_t missed, int64_t jobs, int64_t tardiness)
{
    add_count(grid, jobs);
    pfl_grid_number(grid, missed ? pfl_human_percent(missed, jobs).text : "0", pfl_share(missed, jobs));
    pfl_grid_tint(grid, missed ? PFL_ALARM : PFL_PLAIN);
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
    struct schedule_row totals = schedule_get(tables->of[TABLE_schedule], 0);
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
    if (shown < count && !output->pictures)
        pfl_putf(&text, "… and %zu more, which --top N shows. ", count - shown);
    pfl_puts(&text, legend);
    pfl_page_remark(output, pfl_buffer_str(&text));
}

typedef VEC(size_t) index_list;

static pfl_error *rank_tasks(const struct pfl_batch *tasks, index_list *out)
{
    SCOPED_FREE struct rank *ranks = NULL;
    TRY(ALLOCATE(ranks, tasks->rows));
    for (size_t i = 0; i < tasks->rows; i++) {
        struct task_stats_row row = task_stats_get(tasks, i);
        ranks[i] = (struct rank){i, row.missed, row.jobs,
                                 row.jobs && row.period > 0 ? (double)row.max_response / (double)row.period : 0};
    }
    pfl_sort(ranks, tasks->rows, sizeof *ranks, worst_first);
    for (size_t i = 0; i < tasks->rows; i++)
        TRY(VEC_PUSH(out, ranks[i].index));
    return NULL;
}

// Besides its subject, a finding names the tasks that ran in its place, each before a time in brackets.
static void keep_named_tasks(const struct pfl_table_set *tables, struct pfl_page *output)
{
    const struct pfl_batch *tasks = tables->of[TABLE_task_stats], *findings = tables->of[TABLE_findings];
    SCOPED_BUFFER(mention);
    for (size_t task = 0; task < tasks->rows; task++) {
        struct pfl_str name = task_stats_get(tasks, task).name;
        pfl_buffer_set(&mention, " %.*s (", STR_ARGS(name));
        for (size_t i = 0; i < findings->rows && !mention.failed; i++) {
            struct findings_row finding = findings_get(findings, i);
            if (pfl_str_order(finding.subject, name) == 0 ||
                memmem(finding.message.at, finding.message.size, mention.at, mention.size))
                pfl_page_keep(output, name);
        }
    }
    output->failed |= mention.failed;
}

static void put_tasks(const struct pfl_batch *tasks, const size_t *order, unsigned top, const struct pfl_card *card,
                      struct pfl_page *output)
{
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "task", false, PFL_PLAIN);
    add_columns(&grid, (const char *[]){"period", "jobs", "missed", "tardiness", "median", "p99", "max", "blocked",
                                        "preempt", "migr", NULL});
    pfl_grid_extra_column(&grid, "cost", true);
    size_t shown = MIN(top ? top : MOST_ROWS, tasks->rows);
    for (size_t i = 0; i < tasks->rows; i++) {
        struct task_stats_row row = task_stats_get(tasks, order[i]);
        if (!pfl_page_row(output, &grid, i < shown, row.name))
            break;
        pfl_grid_add(&grid, row.name);
        add_time(&grid, row.period);
        add_misses(&grid, row.missed, row.jobs, row.max_tardiness);
        add_real_time(&grid, row.median_response);
        add_real_time(&grid, row.p99_response);
        add_time(&grid, row.max_response);
        add_time(&grid, row.suspensions ? row.max_blocking : PFL_NULL_I64);
        add_count(&grid, row.preemptions);
        add_count(&grid, row.migrations);
        add_time(&grid, row.cost);
    }
    grid.table = "task_stats";
    grid.most_rows = MOST_EXTRA_ROWS;
    pfl_page_table(output, &grid, card);
    put_rest(output, shown, tasks->rows, "Median, p99 and max are response times. Tardiness and blocked are maxima.");
}

// With the name of a `run`, they are the extra variants for one of many. `drawn` may be empty.
static pfl_error *put_tasks_and_picture(const struct pfl_table_set *tables, const struct pfl_drawn_schedule *drawn,
                                        struct pfl_str run, unsigned top, size_t parts, struct pfl_page *output)
{
    const struct pfl_batch *tasks = tables->of[TABLE_task_stats];
    if (!tasks->rows)
        return NULL;
    SCOPED_VEC index_list order = {0};
    TRY(rank_tasks(tasks, &order));
    struct pfl_choice choice = {run.at ? "Run" : NULL, run};
    put_tasks(tasks, order.at, top, PFL_CARD("tasks", "Tasks", .choices = {choice}, .extra = run.at != NULL), output);
    if (drawn->schedule.tasks.count != tasks->rows)
        return NULL;
    keep_named_tasks(tables, output);
    return pfl_draw_schedule(drawn, order.at, parts, choice, output);
}

/** Of many runs, those that get a picture: the worst, and the first with each of two kinds of findings. */
struct drawn_runs {
    const struct pfl_pages *pages;
    size_t count, sources[WORST_RUNS_DRAWN + 2];
    struct pfl_drawn_schedule schedules[WORST_RUNS_DRAWN + 2];
    size_t folder; /**< The size of what their paths share. */
};

static void free_drawn_runs(struct drawn_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        pfl_drawn_schedule_free(&runs->schedules[i]);
}

static struct pfl_str name_run(const struct drawn_runs *runs, size_t source)
{
    struct pfl_str path = pfl_page_source(runs->pages->sources[source]).path;
    return (struct pfl_str){path.at + runs->folder, path.size - runs->folder};
}

static size_t find_run(const struct drawn_runs *runs, size_t source)
{
    size_t i = 0;
    while (i < runs->count && runs->sources[i] != source)
        i++;
    return i;
}

static pfl_error *read_run(struct drawn_runs *runs, size_t source)
{
    if (source == runs->pages->count || find_run(runs, source) < runs->count)
        return NULL;
    runs->sources[runs->count] = source;
    return pfl_drawn_schedule_read(runs->pages, runs->pages->sources[source], &runs->schedules[runs->count++]);
}

static size_t first_with_finding(const struct pfl_pages *pages, const char *rule)
{
    for (size_t source = 0; source < pages->count; source++)
        for (size_t i = 0; i < pages->sources[source]->of[TABLE_findings]->rows; i++)
            if (pfl_str_is(findings_get(pages->sources[source]->of[TABLE_findings], i).rule, rule))
                return source;
    return pages->count;
}

static pfl_error *read_runs(struct drawn_runs *runs, const struct rank *ranks)
{
    for (size_t i = 0; i < MIN(runs->pages->count, WORST_RUNS_DRAWN); i++)
        TRY(read_run(runs, ranks[i].index));
    TRY(read_run(runs, first_with_finding(runs->pages, "deadline_miss")));
    return read_run(runs, first_with_finding(runs->pages, "overdue_job"));
}

static void find_run_evidence(const void *context, size_t source, struct findings_row finding,
                              struct pfl_evidence *evidence)
{
    const struct drawn_runs *runs = context;
    size_t run = find_run(runs, source);
    if (run < runs->count && finding.subject.at) {
        evidence->option = name_run(runs, source);
        pfl_find_schedule_evidence(&runs->schedules[run], finding, evidence);
    } else {
        *evidence = (struct pfl_evidence){"runs", .row = name_run(runs, source)};
    }
}

static void add_run(struct pfl_grid *grid, const struct pfl_table_set *tables, struct pfl_str name)
{
    struct schedule_row row = schedule_get(tables->of[TABLE_schedule], 0);
    pfl_grid_add(grid, name);
    add_count(grid, row.tasks);
    add_misses(grid, row.missed, row.jobs, row.max_tardiness);
    add_count(grid, row.preemptions);
    add_count(grid, row.migrations);
}

static pfl_error *put_runs(const struct pfl_pages *pages, struct pfl_page *output)
{
    SCOPED_FREE struct rank *ranks = NULL;
    TRY(ALLOCATE(ranks, pages->count));
    int64_t jobs = 0, missed = 0;
    for (size_t i = 0; i < pages->count; i++) {
        struct schedule_row row = schedule_get(pages->sources[i]->of[TABLE_schedule], 0);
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
    SCOPED(free_drawn_runs) struct drawn_runs runs = {pages, .folder = folder.size};
    if (output->pictures)
        TRY(read_runs(&runs, ranks));
    pfl_page_common_findings(pages, true, find_run_evidence, &runs, output);

    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "run", false, PFL_PLAIN);
    add_columns(&grid, (const char *[]){"tasks", "jobs", "missed", "tardiness", "preempt", "migr", NULL});
    size_t shown = MIN(pages->top ? pages->top : MOST_ROWS, pages->count);
    for (size_t i = 0; i < pages->count && pfl_page_row(output, &grid, i < shown, name_run(&runs, ranks[i].index)); i++)
        add_run(&grid, pages->sources[ranks[i].index], name_run(&runs, ranks[i].index));
    grid.table = "schedule";
    grid.most_rows = MOST_EXTRA_ROWS;
    pfl_page_table(output, &grid, PFL_CARD("runs", "Runs"));
    put_rest(output, shown, pages->count, "Tardiness is the maximum. Name one run to see its tasks.");
    for (size_t i = 0; i < runs.count; i++)
        TRY(put_tasks_and_picture(pages->sources[runs.sources[i]], &runs.schedules[i], name_run(&runs, runs.sources[i]),
                                  pages->top, runs.count, output));
    return pfl_buffer_check(&text);
}

pfl_error *pfl_write_schedule_pages(const struct pfl_pages *pages, struct pfl_page *output)
{
    if (pages->count > PFL_MOST_PAGES)
        return put_runs(pages, output);
    for (size_t i = 0; i < pages->count; i++) {
        const struct pfl_table_set *tables = pages->sources[i];
        SCOPED(pfl_drawn_schedule_free) struct pfl_drawn_schedule drawn = {0};
        if (output->pictures)
            TRY(pfl_drawn_schedule_read(pages, tables, &drawn));
        put_title(tables, output);
        pfl_page_findings(output, (struct pfl_finding_list){tables->of[TABLE_findings], MAX(pages->top, MOST_FINDINGS),
                                                            .find = pfl_find_schedule_evidence, .context = &drawn});
        TRY(put_tasks_and_picture(tables, &drawn, (struct pfl_str){0}, pages->top, pages->count, output));
    }
    return NULL;
}
