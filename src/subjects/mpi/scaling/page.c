// The page of `scale`.
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "output/charts.h"
#include "subjects/mpi/scaling/scaling.h"
#include "subjects/profile/parallel_runs.h"

enum { MOST_FUNCTIONS = 10, MOST_PLOTTED = 6, PARTS = 1000000 };
/** A function is not worth naming if it loses less than this part of the time. */
enum { ONE_IN = 200 };

struct writing {
    struct pfl_page *page;
    const struct pfl_batch *sizes, *functions;
    struct scaling_row first, last;
    size_t from, to; /**< The functions of the last size that lose time. */
    int64_t whole;   /**< The time per rank at that size. */
    bool weak, with_threads;
    struct pfl_buffer text;
};

static const char *size_of(struct writing *writing, struct scaling_row row)
{
    writing->text.size = 0;
    pfl_put_run_size(&writing->text, row.ranks, row.threads);
    return pfl_page_format(writing->page, "%s", pfl_buffer_cstr(&writing->text));
}

static struct pfl_human percent(double fraction)
{
    return pfl_human_percent(llround(fraction * PARTS), PARTS);
}

static int64_t self_at(const struct writing *writing, struct pfl_str name, struct scaling_row size)
{
    for (size_t i = 0; i < writing->functions->rows; i++) {
        struct scaling_profile_row row = scaling_profile_get(writing->functions, i);
        if (row.threads == size.threads && row.ranks == size.ranks && pfl_str_order(row.name, name) == 0)
            return row.self;
    }
    return 0;
}

static void put_head(struct writing *writing)
{
    struct pfl_page *page = writing->page;
    struct scaling_row first = writing->first, last = writing->last, fastest = first;
    int64_t runs = 0;
    for (size_t i = 0; i < writing->sizes->rows; i++) {
        struct scaling_row row = scaling_get(writing->sizes, i);
        runs += row.runs;
        fastest = row.elapsed < fastest.elapsed ? row : fastest;
    }
    const char *smallest = size_of(writing, first), *largest = size_of(writing, last),
               *best = size_of(writing, fastest);
    pfl_page_title(
        page, pfl_cstr(writing->weak ? "Weak scaling" : "Strong scaling"),
        pfl_cstr(pfl_page_format(page, "%s runs of %zu sizes", pfl_human_count(runs).text, writing->sizes->rows)));
    struct pfl_buffer *text = &writing->text;
    pfl_buffer_set(text, "A run takes %s on %s and %s on %s: " PFL_STRESS "%s efficiency" PFL_STRESS ".",
                   pfl_human_time(first.elapsed).text, smallest, pfl_human_time(last.elapsed).text, largest,
                   percent(last.efficiency).text);
    if (!writing->weak && fastest.elapsed < last.elapsed)
        pfl_putf(text, " It is fastest on %s.", best);
    if (writing->from < writing->to) {
        struct scaling_profile_row worst = scaling_profile_get(writing->functions, writing->from);
        pfl_puts(text, " The largest loss is ");
        if (pfl_str_is(worst.name, PFL_IDLE)) {
            pfl_puts(text, "idle time");
        } else {
            pfl_puts(text, "in ");
            pfl_put_code(text, pfl_bare_name(worst.name));
        }
        pfl_putf(text, ", with %s on each rank.", pfl_human_time(worst.lost).text);
    }
    pfl_page_headline(page, pfl_buffer_str(text));
    pfl_page_fact(page, "Speed-up", pfl_page_format(page, "%.2f×", last.speedup));
    pfl_page_fact(page, "Efficiency", percent(last.efficiency).text);
}

static void put_sizes(struct writing *writing)
{
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "ranks", true, PFL_PLAIN);
    if (writing->with_threads)
        pfl_grid_column(&grid, "threads", true, PFL_PLAIN);
    for (const char *const *name = (const char *[]){"runs", "elapsed", "speed-up", "efficiency", NULL}; *name; name++)
        pfl_grid_column(&grid, *name, true, PFL_PLAIN);
    pfl_grid_extra_column(&grid, "shortest", true);
    pfl_grid_extra_column(&grid, "longest", true);
    for (size_t i = 0; i < writing->sizes->rows; i++) {
        struct scaling_row row = scaling_get(writing->sizes, i);
        pfl_grid_amount(&grid, row.ranks, pfl_cstr(""));
        if (writing->with_threads)
            pfl_grid_amount(&grid, row.threads, pfl_cstr(""));
        pfl_grid_amount(&grid, row.runs, pfl_cstr(""));
        pfl_grid_amount(&grid, row.elapsed, pfl_cstr("ns"));
        pfl_grid_number(&grid, pfl_page_format(writing->page, "%.2f×", row.speedup), row.speedup);
        pfl_grid_percent(&grid, llround(row.efficiency * PARTS), PARTS);
        pfl_grid_amount(&grid, row.least, pfl_cstr("ns"));
        pfl_grid_amount(&grid, row.most, pfl_cstr("ns"));
    }
    pfl_page_table(writing->page, &grid, PFL_CARD("sizes", "Sizes", "Of several runs, the median counts."));
}

static void put_functions(struct writing *writing, unsigned top)
{
    if (writing->from == writing->to)
        return;
    struct pfl_page *page = writing->page;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "lost", true, PFL_PLAIN);
    pfl_grid_column(&grid, "of the run", true, PFL_PLAIN);
    pfl_grid_column(&grid, size_of(writing, writing->first), true, PFL_PLAIN);
    pfl_grid_column(&grid, size_of(writing, writing->last), true, PFL_PLAIN);
    pfl_grid_column(&grid, "function, by time per rank", false, PFL_PLAIN);
    for (size_t i = writing->from; i < writing->to; i++) {
        struct scaling_profile_row row = scaling_profile_get(writing->functions, i);
        if (!pfl_page_row(page, &grid, i - writing->from < (top ? top : MOST_FUNCTIONS), row.name))
            continue;
        pfl_grid_amount(&grid, row.lost, pfl_cstr("ns"));
        pfl_grid_percent(&grid, row.lost, writing->whole);
        pfl_grid_amount(&grid, self_at(writing, row.name, writing->first), pfl_cstr("ns"));
        pfl_grid_amount(&grid, row.self, pfl_cstr("ns"));
        pfl_grid_add(&grid, row.name);
    }
    pfl_page_table(page, &grid,
                   PFL_CARD("functions", "What stops scaling",
                            "Lost is the own time per rank above what perfect scaling would leave."));
}

static void put_plots(struct writing *writing)
{
    struct pfl_page *page = writing->page;
    struct pfl_axis across = {writing->with_threads ? "threads" : "ranks", .log = true, .whole = true};
    struct pfl_block *plot = pfl_page_plot(page, PFL_CARD("speedup", "Speed-up", .half = true), across,
                                           (struct pfl_axis){"speed-up", .log = true});
    for (int perfect = 0; perfect < 2; perfect++) {
        pfl_plot_line(plot, pfl_cstr(perfect ? "perfect" : "measured"), false);
        for (size_t i = 0; i < writing->sizes->rows; i++) {
            struct scaling_row row = scaling_get(writing->sizes, i);
            const char *note = pfl_page_format(page, "%s: %s", size_of(writing, row), pfl_human_time(row.elapsed).text);
            pfl_plot_point(plot, (double)row.threads, perfect ? row.speedup / row.efficiency : row.speedup,
                           pfl_cstr(perfect ? NULL : note));
        }
    }
    if (writing->from == writing->to)
        return;
    plot = pfl_page_plot(page, PFL_CARD("losses", "The functions that lose most", .half = true), across,
                         (struct pfl_axis){"own time per rank", "ns", .from_zero = true});
    for (size_t i = writing->from; i < MIN(writing->to, writing->from + MOST_PLOTTED); i++) {
        struct pfl_str name = scaling_profile_get(writing->functions, i).name;
        pfl_plot_line(plot, pfl_bare_name(name), false);
        for (size_t size = 0; size < writing->sizes->rows; size++) {
            struct scaling_row row = scaling_get(writing->sizes, size);
            pfl_plot_point(plot, (double)row.threads, (double)self_at(writing, name, row),
                           pfl_cstr(size_of(writing, row)));
        }
    }
}

pfl_error *pfl_write_scaling_page(const struct pfl_table_set *tables, bool weak, unsigned top, struct pfl_page *page)
{
    const struct pfl_batch *sizes = tables->of[TABLE_scaling], *functions = tables->of[TABLE_scaling_profile];
    struct scaling_row last = scaling_get(sizes, sizes->rows - 1);
    struct writing writing = {page, sizes, functions, scaling_get(sizes, 0), last, .weak = weak};
    writing.whole = llround((double)last.elapsed * (double)last.threads / (double)last.ranks);
    for (size_t i = 0; i < sizes->rows; i++)
        writing.with_threads |= scaling_get(sizes, i).threads != scaling_get(sizes, i).ranks;
    struct scaling_profile_arrays rows = scaling_profile_of(functions);
    writing.from = FIRST_WITHOUT(i, 0, functions->rows, rows.threads[i] != last.threads || rows.ranks[i] != last.ranks);
    writing.to = FIRST_WITHOUT(i, writing.from, functions->rows, rows.lost[i] > writing.whole / ONE_IN);
    put_head(&writing);
    if (page->pictures)
        put_plots(&writing);
    put_sizes(&writing);
    put_functions(&writing, top);
    pfl_error *error = pfl_buffer_check(&writing.text);
    pfl_buffer_free(&writing.text);
    return error;
}
