#include "subjects/realtime/page/trends.h"

#include "base/number.h"
#include "import/labels.h"
#include "subjects/realtime/page/runs.h"
#include "subjects/realtime/tables.h"

enum { MOST_LINES = 8, MOST_POINTS = 60000 };
enum figure { MAXIMUM, P999, P99, MEAN, MEDIAN, FIGURES };

static const char *const figure_names[FIGURES] = {"Maximum", "99.9th percentile", "99th percentile", "Mean", "Median"};

/** A row of `overheads`, and its place in the charts against one label. */
struct run {
    struct overheads_row row;
    pfl_name event, line; /**< Numbered as they first come. */
    struct pfl_str value; /**< Of that label. */
    double x;
};

struct trends {
    struct pfl_page *page;
    VEC(struct run) runs;
    struct pfl_buffer keys; /**< The labels that vary. */
    struct pfl_dict events;
    size_t points, charts_left_out;
};

static void free_trends(struct trends *trends)
{
    free(trends->runs.at);
    pfl_buffer_free(&trends->keys);
    pfl_dict_free(&trends->events);
}

static pfl_error *gather(struct trends *trends, const struct pfl_table_set *const *sets, size_t count)
{
    SCOPED_BUFFER(differing);
    SCOPED_BUFFER(event);
    bool has_unit[2] = {0};
    for (size_t set = 0; set < count; set++) {
        for (size_t i = 0; i < sets[set]->of[TABLE_overheads]->rows; i++) {
            struct overheads_row row = overheads_get(sets[set]->of[TABLE_overheads], i);
            if (!row.count)
                continue;
            TRY(VEC_PUSH(&trends->runs, (struct run){row}));
            pfl_add_differing_keys(&differing, trends->runs.at[0].row.labels, row.labels);
            has_unit[pfl_str_is(row.unit, "ns")] |= !row.latency;
        }
    }
    for (size_t i = 0; i < trends->runs.count; i++) {
        struct run *run = &trends->runs.at[i];
        bool names_unit = has_unit[0] && has_unit[1] && !pfl_str_is(run->row.unit, "ns");
        pfl_buffer_set(&event, "%.*s%s", STR_ARGS(run->row.event), names_unit ? " (cycles)" : "");
        TRY(pfl_intern(&trends->events, pfl_buffer_str(&event), &run->event));
    }
    struct pfl_str rest = pfl_buffer_str(&differing);
    for (struct pfl_label key; pfl_labels_next(&rest, &key);)
        if (!pfl_str_is(key.key, "trial") && !pfl_str_is(key.key, "source"))
            pfl_labels_set(&trends->keys, key.key, key.json);
    return pfl_first_error(pfl_buffer_check(&differing), pfl_buffer_check(&trends->keys));
}

static bool is_numeric(const struct trends *trends, struct pfl_str key)
{
    for (size_t i = 0; i < trends->runs.count; i++)
        if (isnan(pfl_label_number(pfl_labels_find(trends->runs.at[i].row.labels, key).value)))
            return false;
    return true;
}

static int by_place(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return a->event != b->event ? ORDER(a->event, b->event)
           : a->line != b->line ? ORDER(a->line, b->line)
                                : ORDER(a->x, b->x);
}

// Of runs with equal labels, means are weighted and the other figures take the worst.
static double combine(const struct run *runs, size_t count, enum figure figure)
{
    double worst = 0, sum = 0, samples = 0;
    for (size_t i = 0; i < count; i++) {
        struct overheads_row row = runs[i].row;
        const double figures[FIGURES] = {row.max, row.p999, row.p99, row.mean, row.median};
        worst = fmax(worst, figures[figure]);
        sum += row.sum;
        samples += (double)row.count;
    }
    return figure == MEAN ? sum / samples : worst;
}

/** The horizontal axis, which is one label, and the lines, which are the values of the others. */
struct layout {
    struct pfl_str key;
    bool whole;
    struct pfl_dict ticks; /**< The values of the label, unless they are numbers. */
    struct pfl_dict lines;
};

static void free_layout(struct layout *layout)
{
    pfl_dict_free(&layout->ticks);
    pfl_dict_free(&layout->lines);
}

static void draw_chart(struct trends *trends, const struct layout *layout, const struct run *runs, size_t count,
                       enum figure figure)
{
    struct pfl_page *page = trends->page;
    struct pfl_block *plot = pfl_page_plot(
        page,
        PFL_CARD("trend", "Overhead by label",
                 "Where runs have the same labels, the mean pools them and the other figures take the worst. "
                 "--group-by pools their samples.",
                 {{"Event", pfl_dict_str(&trends->events, runs->event)},
                  {"Against", layout->key},
                  {"Figure", pfl_cstr(figure_names[figure])}}),
        (struct pfl_axis){pfl_page_format(page, "%.*s", STR_ARGS(layout->key)), .whole = layout->whole},
        (struct pfl_axis){pfl_page_format(page, "%s of %.*s", figure_names[figure], STR_ARGS(runs->row.event)),
                          pfl_page_format(page, "%.*s", STR_ARGS(runs->row.unit)), .from_zero = true});
    for (pfl_name tick = 1; tick <= layout->ticks.count; tick++)
        pfl_plot_tick(plot, pfl_dict_str(&layout->ticks, tick));
    SCOPED_BUFFER(note);
    size_t lines = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = FIRST_WITHOUT(i, first, count, by_place(&runs[i], &runs[first]) == 0);
        bool starts_line = !first || runs[first].line != runs[first - 1].line;
        lines += starts_line;
        if (lines > MOST_LINES)
            continue;
        struct pfl_str name = pfl_dict_str(&layout->lines, runs[first].line);
        if (starts_line)
            pfl_plot_line(plot, name, false);
        double y = combine(runs + first, end - first, figure);
        pfl_buffer_set(&note, "%.*s%s%.*s=%.*s: %s", STR_ARGS(name), name.size ? " " : "", STR_ARGS(layout->key),
                       STR_ARGS(runs[first].value),
                       pfl_human_amount(y < 0x1p63 ? llround(y) : INT64_MAX, runs->row.unit).text);
        pfl_plot_point(plot, runs[first].x, y, pfl_buffer_str(&note));
        trends->points++;
    }
    if (lines > MOST_LINES)
        pfl_page_remark(
            page, pfl_cstr(pfl_page_format(page, "Only the first %d of %zu groups are drawn; --group-by picks fewer.",
                                           MOST_LINES, lines)));
    page->failed |= note.failed;
}

static pfl_error *draw_against(struct trends *trends, struct pfl_str key, bool numeric)
{
    SCOPED(free_layout) struct layout layout = {key, .whole = true};
    pfl_dict_init(&layout.ticks);
    pfl_dict_init(&layout.lines);
    SCOPED_BUFFER(line);
    struct run *runs = trends->runs.at;
    for (struct run *run = runs; run < runs + trends->runs.count; run++) {
        run->value = pfl_labels_find(run->row.labels, key).value;
        run->value = run->value.at ? run->value : pfl_cstr("none");
        pfl_name tick = 0;
        if (!numeric)
            TRY(pfl_intern(&layout.ticks, run->value, &tick));
        run->x = numeric ? pfl_label_number(run->value) : tick - 1;
        layout.whole &= run->x == floor(run->x);
        line.size = 0;
        pfl_put_group(&line, pfl_buffer_str(&trends->keys), run->row.labels, key);
        TRY(pfl_intern(&layout.lines, pfl_buffer_str(&line), &run->line));
    }
    VEC_SORT(&trends->runs, by_place);
    for (size_t first = 0, end; first < trends->runs.count; first = end) {
        end = FIRST_WITHOUT(i, first, trends->runs.count, runs[i].event == runs[first].event);
        bool fits = trends->points < MOST_POINTS;
        trends->charts_left_out += fits ? 0 : FIGURES;
        for (enum figure figure = 0; fits && figure < FIGURES; figure++)
            draw_chart(trends, &layout, runs + first, end - first, figure);
    }
    return pfl_buffer_check(&line);
}

pfl_error *pfl_draw_trends(const struct pfl_table_set *const *sets, size_t count, const char *title,
                           struct pfl_page *page)
{
    SCOPED(free_trends) struct trends trends = {page};
    pfl_dict_init(&trends.events);
    TRY(gather(&trends, sets, count));
    if (title && trends.keys.size)
        pfl_page_title(page, pfl_cstr(title), pfl_cstr(""))->forms = PFL_EXTRA;
    for (int numeric = 1; numeric >= 0; numeric--) { // Labels that are numbers come first.
        struct pfl_str keys = pfl_buffer_str(&trends.keys);
        for (struct pfl_label key; pfl_labels_next(&keys, &key);)
            if (is_numeric(&trends, key.key) == numeric)
                TRY(draw_against(&trends, key.key, numeric));
    }
    if (trends.charts_left_out) {
        pfl_page_gap(page);
        pfl_page_remark(page,
                        pfl_cstr(pfl_page_format(page, "%zu more charts by label are left out; --event picks fewer.",
                                                 trends.charts_left_out)))
            ->forms = PFL_EXTRA;
    }
    return NULL;
}
