// The page of `perfloom report`. It shows a source's first metric.
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "render/page.h"

// The lengths of lists that keep a report within a screen. The first list gives way to long findings.
enum { SCREEN_LINES = 40, LINES_OF_THE_REST = 19, FEWEST_BY_SELF = 5 };
enum {
    MOST_FINDINGS = 3,
    MOST_BY_SELF = 10,
    MOST_BY_TOTAL = 5,
    MOST_LINES = 20,
    MOST_TRACKS = 4,
    MOST_OFF_CPU = 6,
    MOST_OTHER_METRICS = 4
};
enum { PATH_LINES = 3, PATH_HEAD = 2, WIDEST_STEP = 40, WIDEST_PATH = 48, DEEPEST_INDENT = 30 };

#define DETAILS (PFL_TABLE_BIT(TABLE_call_tree) | PFL_TABLE_BIT(TABLE_callers) | PFL_TABLE_BIT(TABLE_lines))

struct page {
    const struct pfl_table_set *tables;
    struct pfl_output *output;
    unsigned top;
    size_t start; /**< In the output's text. */
    struct summary_row metric;
    struct summary_row off_cpu; /**< Zeroed if off-CPU time was not recorded. */
    bool of_slices;
    struct pfl_buffer text;
};

static size_t list_length(const struct page *page, size_t usual, size_t rows)
{
    return MIN(page->top ? page->top : usual, rows);
}

// Computed tables start with `metric`, and have the rows of the first one first.
static size_t rows_of_metric(const struct page *page, enum pfl_table table)
{
    const struct pfl_batch *batch = &page->tables->of[table];
    const struct pfl_span *metrics = batch->columns[0];
    size_t count = 0;
    while (count < batch->rows && pfl_str_order(pfl_batch_text(batch, metrics[count]), page->metric.metric) == 0)
        count++;
    return count;
}

static void put_counted(struct pfl_buffer *out, const char *before, int64_t count, const char *noun)
{
    pfl_putf(out, "%s%s %s%s", before, pfl_human_count(count).text, noun, pfl_plural(count));
}

static void describe(struct page *page)
{
    struct summary_row metric = page->metric;
    struct pfl_buffer *text = &page->text;
    struct pfl_human total = pfl_human_amount(metric.total, metric.unit);
    if (metric.program.size)
        pfl_putf(text, "%.*s, ", STR_ARGS(metric.program));
    if (page->of_slices)
        pfl_putf(text, "%s from start to end, %s in regions", pfl_human_time(metric.duration).text, total.text);
    else if (metric.off_cpu)
        pfl_putf(text, "%s off CPU", total.text);
    else if (page->off_cpu.off_cpu)
        pfl_putf(text, "%s on CPU, %s off CPU", total.text, pfl_human_time(page->off_cpu.total).text);
    else
        pfl_putf(text, "%s %s%.*s", total.text, pfl_str_is(metric.unit, "ns") ? "of " : "", STR_ARGS(metric.metric));
    put_counted(text, ", ", metric.count + (metric.off_cpu ? 0 : page->off_cpu.count),
                page->of_slices ? "call" : "sample");
    if (metric.ranks != metric.tracks)
        put_counted(text, ", ", metric.tracks, "thread");
    if (metric.ranks)
        put_counted(text, metric.ranks == metric.tracks ? ", " : " of ", metric.ranks, "rank");
    else if (metric.processes > 1)
        pfl_putf(text, " of %s processes", pfl_human_count(metric.processes).text);
}

static void put_other_metrics(struct page *page)
{
    const struct pfl_batch *summary = &page->tables->of[TABLE_summary];
    if (summary->rows < 2 || (summary->rows == 2 && page->off_cpu.off_cpu))
        return;
    page->text.size = 0;
    for (size_t i = 1; i < MIN(summary->rows, MOST_OTHER_METRICS + 1); i++)
        pfl_putf(&page->text, "%s%.*s",
                 i > 1 ? ", " : "Also recorded, for --event: ", STR_ARGS(summary_get(summary, i).metric));
    if (summary->rows > MOST_OTHER_METRICS + 1)
        pfl_putf(&page->text, " and %zu more", summary->rows - MOST_OTHER_METRICS - 1);
    pfl_page_remark(page->output, pfl_buffer_str(&page->text));
}

static void add_share(struct pfl_grid *grid, const struct page *page, int64_t amount)
{
    pfl_grid_adds(grid, pfl_human_percent(amount, page->metric.total).text);
}

static pfl_error *put_functions(struct page *page, const char *what, const uint32_t *rows, size_t count)
{
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "  self", true, PFL_PLAIN);
    pfl_grid_column(&grid, " total", true, PFL_PLAIN);
    if (page->of_slices) {
        pfl_grid_column(&grid, "self time", true, PFL_PLAIN);
        pfl_grid_column(&grid, "    calls", true, PFL_PLAIN);
    }
    pfl_grid_column(&grid, pfl_buffer_set(&page->text, "%s%s", page->of_slices ? "region" : "function", what), false,
                    PFL_PLAIN);
    if (!page->of_slices)
        pfl_grid_column(&grid, "module", false, PFL_FAINT);
    for (size_t i = 0; i < count; i++) {
        struct profile_row row = profile_get(&page->tables->of[TABLE_profile], rows[i]);
        add_share(&grid, page, row.self);
        add_share(&grid, page, row.total);
        if (page->of_slices) {
            pfl_grid_adds(&grid, pfl_human_time(row.self).text);
            pfl_grid_adds(&grid, pfl_human_count(row.count).text);
        }
        pfl_grid_add(&grid, row.name);
        if (!page->of_slices)
            pfl_grid_add(&grid, row.module);
    }
    pfl_putc(&page->output->text, '\n');
    return pfl_grid_put(&grid, page->output);
}

static int by_total(const void *left, const void *right, void *totals)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = ORDER(((const int64_t *)totals)[b], ((const int64_t *)totals)[a]);
    return order ? order : ORDER(a, b);
}

static pfl_error *put_profile(struct page *page)
{
    struct profile_arrays profile = profile_of(&page->tables->of[TABLE_profile]);
    size_t count = rows_of_metric(page, TABLE_profile), with_self = 0;
    SCOPED_FREE uint32_t *rows = NULL;
    TRY(ALLOCATE(rows, count));
    bool has_callers = false;
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = i;
        with_self += profile.count[i] || profile.self[i];
        has_callers |= profile.total[i] != profile.self[i];
    }
    size_t by_self = SCREEN_LINES - LINES_OF_THE_REST;
    for (size_t i = page->start; i < page->output->text.size; i++)
        by_self -= page->output->text.at[i] == '\n' && by_self > FEWEST_BY_SELF;
    bool both = page->off_cpu.off_cpu && !page->metric.off_cpu; // Then off-CPU time takes the place of the totals.
    TRY(put_functions(page, both ? ", on CPU" : "", rows, list_length(page, MIN(by_self, MOST_BY_SELF), with_self)));
    if (!has_callers || (both && !page->top))
        return NULL;
    qsort_r(rows, count, sizeof *rows, by_total, profile.total);
    return put_functions(page, ", by total", rows, list_length(page, MOST_BY_TOTAL, count));
}

static pfl_error *put_off_cpu(struct page *page)
{
    const struct pfl_batch *stops = &page->tables->of[TABLE_off_cpu];
    if (!stops->rows)
        return NULL;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "time", true, PFL_PLAIN);
    pfl_grid_column(&grid, "off CPU in ← called from", false, PFL_PLAIN);
    for (size_t i = 0; i < list_length(page, MOST_OFF_CPU, stops->rows); i++) {
        struct off_cpu_row row = off_cpu_get(stops, i);
        pfl_grid_adds(&grid, pfl_human_percent(row.duration, page->off_cpu.total).text);
        pfl_grid_adds(&grid, pfl_human_time(row.duration).text);
        pfl_buffer_set(&page->text, "%.*s%s%.*s", STR_ARGS(pfl_bare_name(row.name)), row.caller.at ? " ← " : "",
                       STR_ARGS(row.caller.at ? pfl_bare_name(row.caller) : row.caller));
        pfl_grid_add(&grid, pfl_buffer_str(&page->text));
    }
    pfl_putc(&page->output->text, '\n');
    return pfl_grid_put(&grid, page->output);
}

static void put_step(struct pfl_buffer *out, const struct pfl_batch *path, size_t row)
{
    SCOPED_BUFFER(name);
    pfl_put_printable(&name, pfl_bare_name(hot_path_get(path, row).name));
    struct pfl_str head = pfl_text_head(pfl_buffer_str(&name), WIDEST_STEP);
    pfl_putf(out, "%s%.*s%s", row ? " → " : "", STR_ARGS(head), head.size < name.size ? "…" : "");
}

// A path too long for its lines keeps its start, and as much of its end as fits.
static void put_hot_path(struct page *page)
{
    const struct pfl_batch *path = &page->tables->of[TABLE_hot_path];
    size_t count = rows_of_metric(page, TABLE_hot_path), indent = strlen("hottest path  ");
    if (count < 2)
        return;
    struct pfl_buffer *text = &page->text;
    size_t room = PATH_LINES * (MAX(page->output->sink.width, 60) - indent - WIDEST_STEP / 3), tail = count;
    pfl_buffer_set(text, " → … 000 more (100.0%%)");
    for (size_t i = 0; i < MIN(count, PATH_HEAD); i++)
        put_step(text, path, i);
    for (; tail > PATH_HEAD; tail--) {
        put_step(text, path, tail - 1);
        if (pfl_text_width(pfl_buffer_str(text)) > room && tail < count)
            break;
    }
    text->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == PATH_HEAD && tail > i + 1) {
            pfl_putf(text, " → … %zu more", tail - i);
            i = tail;
        }
        put_step(text, path, i);
    }
    pfl_putf(text, " (%s)", pfl_human_percent(hot_path_get(path, count - 1).total, page->metric.total).text);
    pfl_putc(&page->output->text, '\n');
    pfl_page_item(page->output, PFL_STRONG, pfl_cstr("hottest path"), indent, pfl_buffer_str(text));
}

static int64_t off_cpu_time(const struct page *page, uint32_t track)
{
    const struct pfl_batch *tracks = &page->tables->of[TABLE_track_profile];
    for (size_t i = 0; i < tracks->rows; i++) {
        struct track_profile_row row = track_profile_get(tracks, i);
        if (row.track == track && pfl_str_order(row.metric, page->off_cpu.metric) == 0)
            return row.total;
    }
    return 0;
}

static pfl_error *put_tracks(struct page *page)
{
    const struct pfl_batch *tracks = &page->tables->of[TABLE_track_profile];
    size_t count = rows_of_metric(page, TABLE_track_profile), shown = list_length(page, MOST_TRACKS, count);
    if (count < 2)
        return NULL;
    bool with_mpi = false, with_off_cpu = page->off_cpu.off_cpu && !page->metric.off_cpu;
    for (size_t i = 0; i < count; i++)
        with_mpi |= track_profile_get(tracks, i).busy != track_profile_get(tracks, i).total;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, with_mpi ? "in MPI" : " share", true, PFL_PLAIN);
    pfl_grid_column(&grid,
                    with_mpi                              ? "outside MPI"
                    : with_off_cpu                        ? "on CPU"
                    : pfl_str_is(page->metric.unit, "ns") ? "time"
                                                          : "events",
                    true, PFL_PLAIN);
    if (with_off_cpu)
        pfl_grid_column(&grid, "off CPU", true, PFL_PLAIN);
    pfl_buffer_set(&page->text, "busiest %s", page->metric.ranks == page->metric.tracks ? "ranks" : "threads");
    if (shown < count)
        pfl_putf(&page->text, ", of %s", pfl_human_count((int64_t)count).text);
    pfl_grid_column(&grid, pfl_buffer_cstr(&page->text), false, PFL_PLAIN);
    for (size_t i = 0; i < shown; i++) {
        struct track_profile_row row = track_profile_get(tracks, i);
        if (with_mpi)
            pfl_grid_adds(&grid, pfl_human_percent(row.total - row.busy, row.total).text);
        else
            add_share(&grid, page, row.total);
        pfl_grid_adds(&grid, pfl_human_amount(row.busy, row.unit).text);
        if (with_off_cpu)
            pfl_grid_adds(&grid, pfl_human_time(off_cpu_time(page, row.track)).text);
        pfl_grid_add(&grid, row.name);
    }
    pfl_putc(&page->output->text, '\n');
    return pfl_grid_put(&grid, page->output);
}

struct tree_line {
    struct call_tree_row row;
    size_t calls; /**< Levels of a function calling itself, and nothing else that is shown, become one line. */
};

static bool is_same_function(struct call_tree_row a, struct call_tree_row b)
{
    return pfl_str_order(a.name, b.name) == 0 && pfl_str_order(a.module, b.module) == 0;
}

static pfl_error *fold_tree(const struct pfl_batch *tree, size_t count, struct tree_line *lines, size_t *line_count)
{
    SCOPED_FREE uint32_t *children = NULL;
    SCOPED_FREE uint32_t *by_depth = NULL; // First the row that is open at each depth, then its line.
    TRY(ALLOCATE(children, count));
    TRY(ALLOCATE(by_depth, count));
    const uint32_t *depths = call_tree_of(tree).depth;
    for (uint32_t i = 0; i < count; i++) {
        by_depth[depths[i]] = i;
        if (depths[i])
            children[by_depth[depths[i] - 1]]++;
    }
    *line_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct call_tree_row row = call_tree_get(tree, i);
        struct tree_line *parent = row.depth ? &lines[by_depth[row.depth - 1]] : NULL;
        if (parent && depths[i - 1] < row.depth && children[i - 1] == 1 && is_same_function(parent->row, row)) {
            parent->calls++;
            parent->row.self += tree->schema->table == TABLE_call_tree ? row.self : 0;
        } else {
            row.depth = parent ? parent->row.depth + 1 : 0;
            lines[(*line_count)++] = (struct tree_line){row, 1};
        }
        by_depth[depths[i]] = (uint32_t)*line_count - 1;
    }
    return NULL;
}

// Past the deepest indent, a number gives the depth.
static pfl_error *put_tree(struct page *page, enum pfl_table table, const char *heading, const char *mark)
{
    size_t count = rows_of_metric(page, table), deepest = 0;
    SCOPED_FREE struct tree_line *lines = NULL;
    TRY(ALLOCATE(lines, count));
    TRY(fold_tree(&page->tables->of[table], count, lines, &count));
    for (size_t i = 0; i < count; i++)
        deepest = MAX(deepest, lines[i].row.depth);
    size_t step = deepest * 2 <= DEEPEST_INDENT ? 2 : 1;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "  self", true, PFL_PLAIN);
    pfl_grid_column(&grid, " total", true, PFL_PLAIN);
    pfl_grid_column(&grid, heading, false, PFL_PLAIN);
    if (!page->of_slices)
        pfl_grid_column(&grid, "module", false, PFL_FAINT);
    for (size_t i = 0; i < count; i++) {
        struct call_tree_row row = lines[i].row;
        add_share(&grid, page, row.self);
        add_share(&grid, page, row.total);
        pfl_buffer_set(&page->text, "%s", row.depth ? mark : "");
        if (row.depth * step > DEEPEST_INDENT)
            pfl_putf(&page->text, "[%" PRIu32 "] ", row.depth);
        if (lines[i].calls > 1)
            pfl_putf(&page->text, "%zu× ", lines[i].calls);
        pfl_put_str(&page->text, row.name);
        pfl_grid_add_indented(&grid, MIN(row.depth * step, DEEPEST_INDENT), pfl_buffer_str(&page->text));
        if (!page->of_slices)
            pfl_grid_add(&grid, row.module);
    }
    pfl_putc(&page->output->text, '\n');
    return pfl_grid_put(&grid, page->output);
}

static pfl_error *put_lines(struct page *page)
{
    const struct pfl_batch *lines = &page->tables->of[TABLE_lines];
    size_t count = rows_of_metric(page, TABLE_lines), shown = list_length(page, MOST_LINES, count);
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "  self", true, PFL_PLAIN);
    pfl_grid_column(&grid, " total", true, PFL_PLAIN);
    pfl_grid_column(&grid, "line", false, PFL_PLAIN);
    pfl_grid_column(&grid, "function", false, PFL_FAINT);
    bool any_known = false;
    for (size_t i = 0; i < shown; i++) {
        struct lines_row row = lines_get(lines, i);
        add_share(&grid, page, row.self);
        add_share(&grid, page, row.total);
        size_t skipped = row.file.size > WIDEST_PATH ? row.file.size - WIDEST_PATH : 0; // The end of a path says most.
        while (skipped && skipped < row.file.size && (row.file.at[skipped] & 0xc0) == 0x80)
            skipped++;
        pfl_buffer_set(&page->text, "%s%.*s", skipped ? "…" : "", (int)(row.file.size - skipped),
                       row.file.at ? row.file.at + skipped : "");
        if (row.line != PFL_NONE)
            pfl_putf(&page->text, ":%" PRIu32, row.line);
        pfl_grid_add(&grid, page->text.size ? pfl_buffer_str(&page->text) : pfl_cstr("unknown"));
        pfl_grid_add(&grid, row.name);
        any_known |= row.line != PFL_NONE;
    }
    pfl_putc(&page->output->text, '\n');
    TRY(pfl_grid_put(&grid, page->output));
    if (shown < count)
        pfl_page_remark(page->output,
                        pfl_cstr(pfl_buffer_set(&page->text, "… and %zu more, which --top N shows", count - shown)));
    else if (count && !any_known)
        pfl_page_remark(page->output,
                        pfl_cstr("It has no line information. Build it with -g, or install its debug package."));
    return NULL;
}

static pfl_error *put_page(struct page *page, pfl_table_bits shown)
{
    const struct pfl_batch *summary = &page->tables->of[TABLE_summary];
    for (size_t i = 0; i < summary->rows; i++)
        page->off_cpu = summary_get(summary, i).off_cpu ? summary_get(summary, i) : page->off_cpu;
    if (summary->rows) {
        page->metric = summary_get(summary, 0);
        page->of_slices = pfl_str_is(page->metric.table, "slices");
        describe(page);
    }
    pfl_page_title(page->output, sources_get(&page->tables->of[TABLE_sources], 0).path,
                   summary->rows ? pfl_buffer_str(&page->text) : pfl_cstr("no samples or regions"));
    put_other_metrics(page);
    pfl_page_findings(page->output, &page->tables->of[TABLE_findings], MAX(page->top, MOST_FINDINGS));
    if (!summary->rows)
        return NULL;
    if (shown & PFL_TABLE_BIT(TABLE_call_tree))
        TRY(put_tree(page, TABLE_call_tree, "call tree", ""));
    if (shown & PFL_TABLE_BIT(TABLE_callers))
        TRY(put_tree(page, TABLE_callers, "callers", "← "));
    if (shown & PFL_TABLE_BIT(TABLE_lines))
        TRY(put_lines(page));
    if (shown & DETAILS)
        return NULL;
    TRY(put_profile(page));
    put_hot_path(page);
    TRY(put_off_cpu(page));
    return put_tracks(page);
}

static bool is_one_rank(const struct pfl_table_set *tables)
{
    const struct pfl_batch *summary = &tables->of[TABLE_summary];
    return summary->rows && summary_get(summary, 0).ranks == 1 && pfl_str_is(summary_get(summary, 0).table, "samples");
}

pfl_error *pfl_write_profile_pages(const struct pfl_pages *pages, struct pfl_output *output)
{
    bool combined = pages->pooled && pages->pooled->of[TABLE_rank_totals].rows && !(pages->shown & DETAILS);
    if (combined)
        TRY(pfl_write_ranks_page(pages->pooled, pages->top, output));
    for (size_t i = 0, written = combined; i < pages->count; i++) {
        if (combined && is_one_rank(pages->sources[i]))
            continue;
        pfl_puts(&output->text, written++ ? "\n\n" : "");
        struct page page = {
            .tables = pages->sources[i], .output = output, .top = pages->top, .start = output->text.size};
        pfl_error *error = put_page(&page, pages->shown);
        error = error ? error : pfl_buffer_check(&page.text);
        pfl_buffer_free(&page.text);
        TRY(error);
    }
    return NULL;
}
