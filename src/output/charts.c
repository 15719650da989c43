// Every chart is a list of items, each with the numbers that follow it. html/script/charts.js reads them back.
#include "output/charts.h"

/** An item's `flags` say what it is, where a chart has several sorts. */
enum { BAR, SERIES };
enum { LINE, FILLED_LINE, RULE, TICK };
enum { TRACK, OF_SAMPLES = 1, PLAIN = 2, MARKERS = 4, STOP = 8, OWNER = 16 };

static void add_item(struct pfl_block *block, struct pfl_str label, struct pfl_str note, unsigned flags)
{
    struct pfl_page *page = block->page;
    struct pfl_chart_item item = {pfl_page_name(page, label), pfl_page_name(page, note), flags, block->numbers.count};
    page->failed |= VEC_PUSH(&block->items, item) != NULL;
}

static void add_numbers(struct pfl_block *block, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        block->page->failed |= VEC_PUSH(&block->numbers, numbers[i]) != NULL;
}

#define ADD_NUMBERS(block, ...) add_numbers(block, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))
#define NO_TEXT ((struct pfl_str){0})

static const char *copy(struct pfl_page *page, const char *text)
{
    return text ? pfl_page_format(page, "%s", text) : NULL;
}

static struct pfl_block *add_chart(struct pfl_page *page, enum pfl_block_kind kind, const struct pfl_card *card,
                                   struct pfl_axis across, struct pfl_axis up)
{
    struct pfl_block *block = pfl_page_add(page, kind, card);
    block->forms = PFL_EXTRA;
    block->across = across;
    block->up = up;
    const char **texts[] = {&block->across.title, &block->across.unit, &block->up.title, &block->up.unit};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = copy(page, *texts[i]);
    return block;
}

struct pfl_block *pfl_page_chart(struct pfl_page *page, enum pfl_block_kind kind, const struct pfl_card *card)
{
    return add_chart(page, kind, card, (struct pfl_axis){0}, (struct pfl_axis){0});
}

void pfl_chart_add(struct pfl_block *chart, struct pfl_str label, struct pfl_str note, unsigned flags,
                   const double *numbers, size_t count)
{
    add_item(chart, label, note, flags);
    add_numbers(chart, numbers, count);
}

struct pfl_block *pfl_page_bars(struct pfl_page *page, const struct pfl_card *card, struct pfl_axis axis)
{
    return add_chart(page, PFL_BLOCK_BARS, card, axis, (struct pfl_axis){0});
}

void pfl_bars_series(struct pfl_block *bars, struct pfl_str name)
{
    add_item(bars, name, NO_TEXT, SERIES);
}

void pfl_bars_add(struct pfl_block *bars, struct pfl_str label, const double *values, size_t count)
{
    add_item(bars, label, NO_TEXT, BAR);
    add_numbers(bars, values, count);
}

struct pfl_block *pfl_page_heatmap(struct pfl_page *page, const struct pfl_card *card, struct pfl_axis across,
                                   struct pfl_axis down, const char *unit)
{
    struct pfl_block *heatmap = add_chart(page, PFL_BLOCK_HEATMAP, card, across, down);
    heatmap->unit = copy(page, unit);
    add_item(heatmap, NO_TEXT, NO_TEXT, 0);
    return heatmap;
}

// Places are stored in cells, which makes them short.
void pfl_heatmap_add(struct pfl_block *heatmap, double x, double y, double value)
{
    if (value > 0)
        ADD_NUMBERS(heatmap, x / heatmap->across.step, y / heatmap->up.step, value);
}

struct pfl_block *pfl_page_intervals(struct pfl_page *page, const struct pfl_card *card)
{
    return pfl_page_chart(page, PFL_BLOCK_INTERVALS, card);
}

void pfl_intervals_add(struct pfl_block *intervals, struct pfl_interval interval)
{
    add_item(intervals, interval.label, interval.note, interval.style);
    ADD_NUMBERS(intervals, interval.estimate, interval.low, interval.high, interval.threshold);
}

struct pfl_block *pfl_page_dots(struct pfl_page *page, const struct pfl_card *card, struct pfl_axis axis)
{
    return add_chart(page, PFL_BLOCK_DOTS, card, axis, (struct pfl_axis){0});
}

void pfl_dots_add(struct pfl_block *dots, struct pfl_str label, unsigned series, double median, const double *values,
                  size_t count)
{
    add_item(dots, label, NO_TEXT, series);
    ADD_NUMBERS(dots, median);
    add_numbers(dots, values, count);
}

struct pfl_block *pfl_page_plot(struct pfl_page *page, const struct pfl_card *card, struct pfl_axis across,
                                struct pfl_axis up)
{
    return add_chart(page, PFL_BLOCK_PLOT, card, across, up);
}

void pfl_plot_line(struct pfl_block *plot, struct pfl_str name, bool filled)
{
    add_item(plot, name, NO_TEXT, filled ? FILLED_LINE : LINE);
}

void pfl_plot_point(struct pfl_block *plot, double x, double y, struct pfl_str note)
{
    ADD_NUMBERS(plot, x, y, pfl_page_name(plot->page, note));
}

void pfl_plot_rule(struct pfl_block *plot, double x)
{
    add_item(plot, NO_TEXT, NO_TEXT, RULE);
    ADD_NUMBERS(plot, x);
}

void pfl_plot_tick(struct pfl_block *plot, struct pfl_str name)
{
    add_item(plot, name, NO_TEXT, TICK);
}

struct pfl_block *pfl_page_flame_graph(struct pfl_page *page, const struct pfl_card *card, const char *unit)
{
    struct pfl_block *graph = pfl_page_chart(page, PFL_BLOCK_FLAME_GRAPH, card);
    graph->unit = copy(page, unit);
    add_item(graph, NO_TEXT, NO_TEXT, 0);
    return graph;
}

void pfl_flame_graph_add(struct pfl_block *graph, struct pfl_box box)
{
    ADD_NUMBERS(graph, box.parent, box.name, box.module, box.candidate, box.baseline);
}

struct pfl_block *pfl_page_timeline(struct pfl_page *page, const struct pfl_card *card)
{
    return pfl_page_chart(page, PFL_BLOCK_TIMELINE, card);
}

static int by_depth_and_start(const void *left, const void *right)
{
    const struct pfl_merged_span *a = left, *b = right;
    return a->depth != b->depth ? ORDER(a->depth, b->depth) : ORDER(a->start, b->start);
}

// A span is its depth, its start from that of the one before, its length, name, count, and what it lacks of being full.
void pfl_timeline_add(struct pfl_block *timeline, const struct pfl_timeline_track *track, struct pfl_spans *spans)
{
    add_item(timeline, track->label, track->heading,
             TRACK | (track->of_samples ? OF_SAMPLES : 0) | (track->plain ? PLAIN : 0));
    ADD_NUMBERS(timeline, spans->grain_bits ? (double)(UINT64_C(1) << spans->grain_bits) : 0, (double)spans->too_deep);
    VEC_SORT(&spans->list, by_depth_and_start);
    for (size_t i = 0; i < spans->list.count; i++) {
        const struct pfl_merged_span *span = &spans->list.at[i];
        int64_t length = span->end - span->start;
        ADD_NUMBERS(timeline, span->depth, (double)(span->start - (i ? span[-1].start : -track->shift)), (double)length,
                    track->name ? track->name(track->context, span->name) : span->name, span->count,
                    (double)(length - span->busy));
    }
}

void pfl_timeline_tie(struct pfl_block *timeline, uint32_t source, uint32_t track)
{
    add_item(timeline, NO_TEXT, NO_TEXT, OWNER);
    ADD_NUMBERS(timeline, source, track);
}

void pfl_timeline_mark(struct pfl_block *timeline, enum pfl_marker marker, const char *name, int64_t time)
{
    if (!timeline->items.count || timeline->items.at[timeline->items.count - 1].flags != MARKERS)
        add_item(timeline, NO_TEXT, NO_TEXT, MARKERS);
    ADD_NUMBERS(timeline, marker, pfl_page_name(timeline->page, pfl_cstr(name)), (double)time);
}

void pfl_timeline_stop(struct pfl_block *timeline, const char *button, int64_t from, int64_t to)
{
    add_item(timeline, pfl_cstr(button), NO_TEXT, STOP);
    ADD_NUMBERS(timeline, (double)from, (double)to);
}
