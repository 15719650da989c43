// Every run as a dot. Unrelated benchmarks would not share an axis well, so each has its own chart if it has several
// series.
#include "subjects/results/page/results_page.h"

enum { MOST_CHARTS = 400, FEWEST_CHARTS = 12, MOST_ROWS = 40 };
enum { MOST_DOTS = 200000, MOST_IN_A_ROW = 2000, FEWEST_IN_A_ROW = 10 };

/** The charts are ordered by the best of these that any of their rows has. */
enum interest { IN_HEADLINE, NAMED, DECIDES, OTHER, INTERESTS };

struct row {
    size_t side, index;
    pfl_name chart, name; /**< Numbered as they first come. */
    enum interest interest;
};

struct drawing {
    struct pfl_results_page *page;
    const struct pfl_drawn_side *sides;
    size_t side_count;
    VEC(struct row) rows;
    struct pfl_dict charts, names;
    size_t dots_in_a_row;
};

static void free_drawing(struct drawing *drawing)
{
    free(drawing->rows.at);
    pfl_dict_free(&drawing->charts);
    pfl_dict_free(&drawing->names);
}

static struct benchmarks_row series_of(const struct drawing *drawing, struct row row)
{
    return benchmarks_get(drawing->sides[row.side].benchmarks, row.index);
}

static enum interest interest_of(struct pfl_results_page *page, struct benchmarks_row series, struct pfl_str name)
{
    if (!series.decides)
        return OTHER;
    if (page->headline_row &&
        pfl_str_order(comparison_get(page->tables->of[TABLE_comparison], page->headline_row - 1).benchmark,
                      series.benchmark) == 0)
        return IN_HEADLINE;
    return pfl_page_keeps(page->output, name) ? NAMED : DECIDES;
}

static pfl_error *list_rows(struct drawing *drawing)
{
    for (size_t side = 0; side < drawing->side_count; side++) {
        const struct pfl_drawn_side *from = &drawing->sides[side];
        for (size_t i = 0; i < MIN(from->benchmarks->rows, from->runs->by_row.count); i++) {
            if (!from->runs->by_row.at[i].count)
                continue;
            struct row row = {side, i};
            struct benchmarks_row series = series_of(drawing, row);
            struct pfl_str name =
                pfl_results_name(drawing->page, (struct pfl_row_key){series.benchmark, series.config});
            row.interest = interest_of(drawing->page, series, name);
            TRY(pfl_intern(&drawing->names, name, &row.name));
            TRY(VEC_PUSH(&drawing->rows, row));
        }
    }
    return NULL;
}

static pfl_error *choose_charts(struct drawing *drawing)
{
    const struct pfl_row_index *all =
        drawing->side_count > 1 ? &drawing->page->comparisons : &drawing->page->benchmarks;
    bool by_benchmark = all->benchmarks.count > 1 && (drawing->side_count > 1 || all->configs.count > 1);
    SCOPED_BUFFER(option);
    for (enum interest interest = 0; interest < INTERESTS; interest++) {
        for (size_t i = 0; i < drawing->rows.count; i++) {
            if (drawing->rows.at[i].interest != interest)
                continue;
            struct benchmarks_row series = series_of(drawing, drawing->rows.at[i]);
            option.size = 0;
            if (by_benchmark)
                pfl_putf(&option, "%.*s, ", STR_ARGS(series.benchmark));
            pfl_put_str(&option, series.metric);
            struct pfl_str unit = pfl_chart_unit(series.unit);
            if (unit.size && !pfl_str_is(unit, "ns") && pfl_str_order(unit, series.metric) != 0)
                pfl_putf(&option, " (%.*s)", STR_ARGS(unit));
            TRY(pfl_intern(&drawing->charts, pfl_buffer_str(&option), &drawing->rows.at[i].chart));
        }
    }
    return pfl_buffer_check(&option);
}

static int by_chart(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->chart != b->chart ? ORDER(a->chart, b->chart)
           : a->name != b->name ? ORDER(a->name, b->name)
                                : ORDER(a->side, b->side);
}

// Of too many values, evenly spaced ones are kept, with the least and the greatest. Returns how many are not.
static size_t add_row(const struct drawing *drawing, struct pfl_block *chart, struct row row, struct pfl_str label,
                      unsigned color)
{
    struct benchmarks_row series = series_of(drawing, row);
    const pfl_values *all = &drawing->sides[row.side].runs->by_row.at[row.index];
    double values[MOST_IN_A_ROW], factor = pfl_chart_factor(series.unit);
    size_t kept = MIN(all->count, drawing->dots_in_a_row);
    for (size_t i = 0; i < kept; i++)
        values[i] = all->at[i * (all->count - 1) / MAX(kept - 1, 1)] * factor;
    pfl_dots_add(chart, label, color, series.median * factor, values, kept);
    return all->count - kept;
}

static void draw_chart(const struct drawing *drawing, const struct row *rows, size_t count)
{
    struct pfl_page *output = drawing->page->output;
    struct benchmarks_row first = series_of(drawing, rows[0]);
    struct pfl_block *chart = pfl_page_dots(
        output,
        PFL_CARD("runs", "Runs", "Every run is a dot.", {{"Series", pfl_dict_str(&drawing->charts, rows->chart)}}),
        (struct pfl_axis){pfl_page_format(output, "%.*s", STR_ARGS(first.metric)),
                          pfl_page_format(output, "%.*s", STR_ARGS(pfl_chart_unit(first.unit)))});
    struct pfl_buffer *text = &drawing->page->text;
    size_t dropped_rows = 0, dropped_runs = 0;
    for (size_t i = 0; i < count; i++) {
        struct pfl_str name = pfl_dict_str(&drawing->names, rows[i].name);
        if (i >= MOST_ROWS && !pfl_page_keeps(output, name)) {
            dropped_rows++;
            continue;
        }
        const char *side = drawing->sides[rows[i].side].name;
        bool needs_name = !side || rows[0].name != rows[count - 1].name;
        pfl_buffer_set(text, "%s%s%.*s", side ? side : "", side && needs_name ? ": " : "",
                       needs_name ? (int)name.size : 0, name.at);
        dropped_runs += add_row(drawing, chart, rows[i], pfl_buffer_str(text), (unsigned)(side ? rows[i].side : i));
    }
    if (dropped_runs)
        pfl_page_remark(output, pfl_cstr(pfl_buffer_set(text, "To keep the page small, %s runs are left out, evenly.",
                                                        pfl_human_count((int64_t)dropped_runs).text)));
    if (dropped_rows)
        pfl_page_remark(output,
                        pfl_cstr(pfl_buffer_set(text, "%s more series are left out: see the table measurements.",
                                                pfl_human_count((int64_t)dropped_rows).text)));
}

pfl_error *pfl_draw_runs(struct pfl_results_page *page, const struct pfl_drawn_side *sides, size_t count, size_t parts)
{
    SCOPED(free_drawing) struct drawing drawing = {page, sides, count};
    pfl_dict_init(&drawing.charts);
    pfl_dict_init(&drawing.names);
    TRY(list_rows(&drawing));
    TRY(choose_charts(&drawing));
    VEC_SORT(&drawing.rows, by_chart);
    const struct row *rows = drawing.rows.at;
    size_t most_charts = MAX(MOST_CHARTS / parts, FEWEST_CHARTS);
    for (size_t i = 0; i < drawing.rows.count; i++)
        most_charts = rows[i].interest <= NAMED ? MAX(most_charts, rows[i].chart) : most_charts;
    size_t drawn = FIRST_WITHOUT(i, 0, drawing.rows.count, rows[i].chart <= most_charts);
    drawing.dots_in_a_row = MAX(MIN(MOST_DOTS / parts / MAX(drawn, 1), MOST_IN_A_ROW), FEWEST_IN_A_ROW);
    for (size_t first = 0, end; first < drawn; first = end) {
        end = FIRST_WITHOUT(i, first, drawn, rows[i].chart == rows[first].chart);
        draw_chart(&drawing, rows + first, end - first);
    }
    if (drawn < drawing.rows.count) {
        pfl_page_gap(page->output);
        pfl_buffer_set(&page->text, "The runs of %s more series are not drawn: see the table measurements.",
                       pfl_human_count((int64_t)(drawing.rows.count - drawn)).text);
        pfl_page_remark(page->output, pfl_buffer_str(&page->text))->forms = PFL_EXTRA;
    }
    return NULL;
}
