// The blocks of a page that are pictures. Only HTML shows them, so add them only if `page->pictures` is set. Each can
// be saved as SVG, and its data as CSV. Say what was left out of one with pfl_page_remark(). NaN stands for no value.
#pragma once

#include "output/page.h"
#include "output/spans.h"

// Horizontal bars, each a stack of one value for every series.

struct pfl_block *pfl_page_bars(struct pfl_page *page, const struct pfl_card *card, struct pfl_axis axis);
/** All come before the first bar. */
void pfl_bars_series(struct pfl_block *bars, struct pfl_str name);
void pfl_bars_add(struct pfl_block *bars, struct pfl_str label, const double *values, size_t count);

// A grid of cells, darker where the value is higher. An axis without a unit counts things, such as ranks.

struct pfl_block *pfl_page_heatmap(struct pfl_page *page, const struct pfl_card *card, struct pfl_axis across,
                                   struct pfl_axis down, const char *unit);
/** `x` and `y` are where the cell starts. */
void pfl_heatmap_add(struct pfl_block *heatmap, double x, double y, double value);

// Estimates of relative changes, each with its interval, against a band around zero.

struct pfl_interval {
    struct pfl_str label;
    struct pfl_str note; /**< Stands after it: "+12.0% slower". */
    double estimate, low, high, threshold;
    enum pfl_style style; /**< PFL_ALARM for a sure change for the worse, PFL_NOTICE for one for the better. */
};

struct pfl_block *pfl_page_intervals(struct pfl_page *page, const struct pfl_card *card);
void pfl_intervals_add(struct pfl_block *intervals, struct pfl_interval interval);

// Rows of measurements, each a dot, with their median.

struct pfl_block *pfl_page_dots(struct pfl_page *page, const struct pfl_card *card, struct pfl_axis axis);
/** Rows of one `series` have the same colour and mark. */
void pfl_dots_add(struct pfl_block *dots, struct pfl_str label, unsigned series, double median, const double *values,
                  size_t count);

// Lines over two axes. Steps and histograms are lines with a point at each corner.

struct pfl_block *pfl_page_plot(struct pfl_page *page, const struct pfl_card *card, struct pfl_axis across,
                                struct pfl_axis up);
/** Starts a line. One that is `filled` is an outline down to the axis. */
void pfl_plot_line(struct pfl_block *plot, struct pfl_str name, bool filled);
/** Adds to the line just started. A point with a `note` gets a mark, which shows the note when pointed at. */
void pfl_plot_point(struct pfl_block *plot, double x, double y, struct pfl_str note);
/** A dashed vertical line. Not between the points of a line. */
void pfl_plot_rule(struct pfl_block *plot, double x);
/** Names the next of the places 0, 1, 2... of the horizontal axis. Not between the points of a line. */
void pfl_plot_tick(struct pfl_block *plot, struct pfl_str name);

// Differential flame graphs, whose boxes are coloured by their change. output/profile_block.h has the other kind.

struct pfl_box {
    uint32_t parent;       /**< Counted from 0 in the order of adding. The first box is the root; parents come first. */
    pfl_name name, module; /**< From pfl_page_name(). */
    double candidate, baseline;
};

struct pfl_block *pfl_page_flame_graph(struct pfl_page *page, const struct pfl_card *card, const char *unit);
void pfl_flame_graph_add(struct pfl_block *graph, struct pfl_box box);

// Time lines, which zoom and pan. Times are in ns.

struct pfl_timeline_track {
    struct pfl_str label;
    struct pfl_str heading; /**< Stands above it, and so starts a group of tracks. May be empty. */
    bool of_samples;        /**< Neighbours of one name are drawn as one bar. */
    bool plain;             /**< All spans have one colour, and show no name. */
    int64_t shift;          /**< Is added to its times. */
    /** Turns the name of a span into one from pfl_page_name(). If NULL, it is one already. */
    pfl_name (*name)(void *context, uint32_t name);
    void *context;
};

enum pfl_marker {
    PFL_MARKER_UP,    /**< An arrow. Arrows are drawn where there is room for them. */
    PFL_MARKER_DOWN,  /**< Likewise. */
    PFL_MARKER_CROSS, /**< In the colour of alarm, and always drawn. */
};

struct pfl_block *pfl_page_timeline(struct pfl_page *page, const struct pfl_card *card);
/** Sorts `spans` and copies them. The time line itself says if any were merged or too deep. */
void pfl_timeline_add(struct pfl_block *timeline, const struct pfl_timeline_track *track, struct pfl_spans *spans);
/** Says which track of a profile the one last added is. Such a time line shows the selection, and changes its span. */
void pfl_timeline_tie(struct pfl_block *timeline, uint32_t source, uint32_t track);
/** Marks an instant on the track last added. `name` is for the legend: "deadline". No shift is added. */
void pfl_timeline_mark(struct pfl_block *timeline, enum pfl_marker marker, const char *name, int64_t time);
/** Adds a span that the button with this text zooms in on. Each press goes to the next. */
void pfl_timeline_stop(struct pfl_block *timeline, const char *button, int64_t from, int64_t to);

// For the other files of this folder.

struct pfl_block *pfl_page_chart(struct pfl_page *page, enum pfl_block_kind kind, const struct pfl_card *card);
void pfl_chart_add(struct pfl_block *chart, struct pfl_str label, struct pfl_str note, unsigned flags,
                   const double *numbers, size_t count);
