#include "subjects/realtime/page/distributions.h"

#include "subjects/realtime/page/runs.h"
#include "subjects/realtime/tables.h"

enum { MOST_LINES = 8 };

static bool is_of_series(struct overheads_row series, struct pfl_str event, struct pfl_str unit, struct pfl_str labels)
{
    return pfl_str_order(series.event, event) == 0 && pfl_str_order(series.unit, unit) == 0 &&
           pfl_str_order(series.labels, labels) == 0;
}

static void draw_histogram(struct pfl_block *plot, const struct pfl_table_set *tables, struct overheads_row series)
{
    const struct pfl_batch *bins = tables->of[TABLE_overhead_histogram];
    const struct pfl_str no_note = {0};
    double reached = NAN;
    for (size_t i = 0; i < bins->rows; i++) {
        struct overhead_histogram_row bin = overhead_histogram_get(bins, i);
        if (bin.low <= 0 || !is_of_series(series, bin.event, bin.unit, bin.labels))
            continue;
        if (reached < bin.low)
            pfl_plot_point(plot, reached, 0, no_note);
        if (reached != bin.low)
            pfl_plot_point(plot, bin.low, 0, no_note);
        pfl_plot_point(plot, bin.low, (double)bin.count, no_note);
        pfl_plot_point(plot, bin.high, (double)bin.count, no_note);
        reached = bin.high;
    }
    if (!isnan(reached))
        pfl_plot_point(plot, reached, 0, no_note);
}

// A point is kept when the share of samples beyond it has fallen by a tenth, which is even on a logarithmic axis.
static void draw_tail(struct pfl_block *plot, const struct pfl_table_set *tables, struct overheads_row series)
{
    const struct pfl_batch *points = tables->of[TABLE_overhead_cdf];
    double beyond = 1;
    for (size_t i = 0; i < points->rows; i++) {
        struct overhead_cdf_row point = overhead_cdf_get(points, i);
        if (!is_of_series(series, point.event, point.unit, point.labels) ||
            (beyond < 1 && 1 - point.fraction > 0.9 * beyond))
            continue;
        pfl_plot_point(plot, point.value, beyond, (struct pfl_str){0});
        beyond = 1 - point.fraction;
        pfl_plot_point(plot, point.value, beyond, (struct pfl_str){0});
    }
}

static bool is_same_event(struct overheads_row a, struct overheads_row b)
{
    return pfl_str_order(a.event, b.event) == 0 && pfl_str_order(a.unit, b.unit) == 0;
}

// A maximum that is in doubt has a finding, so it goes first. Then the highest maxima do.
static bool goes_before(const struct pfl_batch *rows, size_t one, size_t other)
{
    struct overheads_row a = overheads_get(rows, one), b = overheads_get(rows, other);
    return a.doubtful != b.doubtful ? a.doubtful : a.max != b.max ? a.max > b.max : one < other;
}

/** The rows of `overheads` that get a line in the charts of one event. */
struct lines {
    size_t rows[MOST_LINES], count, left_out;
};

static int ascending(const void *left, const void *right)
{
    return ORDER(*(const size_t *)left, *(const size_t *)right);
}

static struct lines choose_lines(const struct pfl_batch *rows, size_t first)
{
    struct lines lines = {0};
    for (size_t i = first; i < rows->rows; i++) {
        if (!overheads_get(rows, i).count || !is_same_event(overheads_get(rows, first), overheads_get(rows, i)))
            continue;
        if (lines.count < MOST_LINES) {
            lines.rows[lines.count++] = i;
            continue;
        }
        size_t last = 0;
        for (size_t line = 1; line < lines.count; line++)
            last = goes_before(rows, lines.rows[last], lines.rows[line]) ? line : last;
        lines.rows[last] = goes_before(rows, i, lines.rows[last]) ? i : lines.rows[last];
        lines.left_out++;
    }
    pfl_sort(lines.rows, lines.count, sizeof *lines.rows, ascending);
    return lines;
}

static const struct chart {
    const char *id, *title, *about;
    struct pfl_axis up;
    void (*draw)(struct pfl_block *plot, const struct pfl_table_set *tables, struct overheads_row series);
} charts[] = {
    {"histogram",
     "Histogram",
     "Twenty bins to a power of ten. Samples of 0 are not drawn.",
     {"Samples", .from_zero = true, .whole = true},
     draw_histogram},
    {"tail",
     "Tail",
     "The share of samples above each value, at a choice of exact points.",
     {"Samples above", "share", .log = true},
     draw_tail},
};

static void draw_event(const struct pfl_table_set *tables, size_t first, struct pfl_str keys, bool names_unit,
                       struct pfl_page *page)
{
    const struct pfl_batch *rows = tables->of[TABLE_overheads];
    struct overheads_row event = overheads_get(rows, first);
    struct lines lines = choose_lines(rows, first);
    const char *unit = pfl_page_format(page, "%.*s", STR_ARGS(event.unit));
    struct pfl_str option =
        names_unit ? pfl_cstr(pfl_page_format(page, "%.*s (%s)", STR_ARGS(event.event), unit)) : event.event;
    SCOPED_BUFFER(name);
    for (const struct chart *chart = charts; chart < charts + COUNT_OF(charts); chart++) {
        struct pfl_block *plot =
            pfl_page_plot(page, PFL_CARD(chart->id, chart->title, chart->about, {{"Event", option}}, .half = true),
                          (struct pfl_axis){"Overhead", unit, .log = true}, chart->up);
        for (size_t i = 0; i < lines.count; i++) {
            struct overheads_row series = overheads_get(rows, lines.rows[i]);
            name.size = 0;
            pfl_put_group(&name, keys, series.labels, (struct pfl_str){0});
            pfl_plot_line(plot, name.size ? pfl_buffer_str(&name) : series.event,
                          lines.count == 1 && chart->draw == draw_histogram);
            chart->draw(plot, tables, series);
        }
        if (lines.left_out)
            pfl_page_remark(
                page, pfl_cstr(pfl_page_format(
                          page, "Of %zu groups, %d are drawn: those whose maximum is in doubt, and then the highest.",
                          lines.count + lines.left_out, MOST_LINES)));
    }
    page->failed |= name.failed;
}

// The rows of an event follow each other. It may have two units, and the second is then named.
void pfl_draw_distributions(const struct pfl_table_set *tables, struct pfl_str keys, struct pfl_page *page)
{
    const struct pfl_batch *rows = tables->of[TABLE_overheads];
    bool is_drawn[2] = {0};
    for (size_t i = 0; i < rows->rows; i++) {
        struct overheads_row row = overheads_get(rows, i);
        if (i && pfl_str_order(row.event, overheads_get(rows, i - 1).event) != 0)
            is_drawn[0] = is_drawn[1] = false;
        bool in_ns = pfl_str_is(row.unit, "ns");
        if (!row.count || is_drawn[in_ns])
            continue;
        draw_event(tables, i, keys, is_drawn[!in_ns], page);
        is_drawn[in_ns] = true;
    }
}
