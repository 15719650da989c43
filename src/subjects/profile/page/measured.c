#include "subjects/profile/page/measured.h"

#include "base/text.h"
#include "import/tracks.h"
#include "subjects/profile/origins/origins.h"
#include "subjects/profile/tables.h"

enum { MOST_ORIGINS = 5, MOST_IN_HTML = 1000 };
/** The costliest of the program's own functions leads if it has a tenth of the whole. */
enum { LEAST_PART_TO_LEAD = 10 };

static enum pfl_metric_kind kind_of(const struct pfl_profile_page *page)
{
    const struct pfl_batch *metrics = page->tables->of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++)
        if (pfl_str_order(metrics_get(metrics, i).metric, page->metric.metric) == 0)
            return pfl_metric_kind(metrics_get(metrics, i));
    return PFL_MEASURES_UNKNOWN;
}

static bool is_difference(const struct pfl_profile_page *page)
{
    const struct pfl_batch *diagnostics = page->tables->of[TABLE_diagnostics];
    for (size_t i = 0; i < diagnostics->rows; i++)
        if (pfl_str_is(diagnostics_get(diagnostics, i).kind, "negative_weights"))
            return kind_of(page) != PFL_MEASURES_ALLOCATION; // What was allocated only grows.
    return false;
}

void pfl_put_measured(struct pfl_profile_page *page)
{
    struct summary_row metric = page->metric;
    struct pfl_buffer *text = &page->text;
    struct pfl_human total = pfl_human_amount(metric.total, metric.unit);
    bool of_time = pfl_str_is(metric.unit, "ns"), of_bytes = pfl_str_is(metric.unit, "bytes");
    enum pfl_metric_kind kind = kind_of(page);
    const char *words = kind == PFL_MEASURES_WAIT && of_time          ? "of waiting"
                        : kind == PFL_MEASURES_ALLOCATION && of_bytes ? "allocated"
                        : kind == PFL_MEASURES_SNAPSHOT && of_bytes   ? "in use"
                                                                      : NULL;
    words = is_difference(page) ? "of net change" : words;
    size_t summed = page->tables->of[TABLE_summed_profiles]->rows;
    if (summed)
        pfl_putf(text, "the sum of %s profiles: ", pfl_human_count((int64_t)summed).text);
    if (words)
        pfl_putf(text, "%s %s (%.*s)", total.text, words, STR_ARGS(metric.metric));
    else if (pfl_str_is(metric.metric, "goroutine"))
        pfl_putf(text, "%s goroutine%s", total.text, pfl_plural(metric.total));
    else if (pfl_str_is(metric.metric, "weight"))
        pfl_putf(text, "a total weight of %s", total.text);
    else
        pfl_putf(text, "%s %s%.*s", total.text, of_time || of_bytes ? "of " : "", STR_ARGS(metric.metric));
}

void pfl_put_timeless(struct pfl_profile_page *page)
{
    struct summary_row metric = page->metric;
    enum pfl_metric_kind kind = kind_of(page);
    if (metric.duration != PFL_NULL_I64 && kind != PFL_MEASURES_SNAPSHOT)
        pfl_putf(&page->text, " in %s", pfl_human_time(metric.duration).text);
    if (metric.count && metric.count != metric.total)
        pfl_putf(&page->text, ", %s sample%s", pfl_human_count(metric.count).text, pfl_plural(metric.count));
    if (metric.tracks > 1 && !page->tables->of[TABLE_summed_profiles]->rows)
        pfl_putf(&page->text, ", %s threads", pfl_human_count(metric.tracks).text);
}

void pfl_page_origins_headline(struct pfl_profile_page *page)
{
    if (!page->tables->of[TABLE_summary]->rows || !pfl_rows_of_metric(page, TABLE_origins) ||
        pfl_shows_details(page->pages))
        return;
    const struct pfl_batch *origins = page->tables->of[TABLE_origins];
    size_t lead = 0, count = pfl_rows_of_metric(page, TABLE_origins);
    while (lead < count && !origins_get(origins, lead).own)
        lead++;
    lead = lead < count && origins_get(origins, lead).cost >= page->metric.total / LEAST_PART_TO_LEAD ? lead : 0;
    struct origins_row row = origins_get(origins, lead);
    if (row.cost <= 0 || is_difference(page))
        return;
    enum pfl_metric_kind kind = kind_of(page);
    const char *amount =
        pfl_page_format(page->output, PFL_STRESS "%s (%s)" PFL_STRESS, pfl_human_amount(row.cost, row.unit).text,
                        pfl_human_percent(row.cost, page->metric.whole).text);
    bool waits = kind == PFL_MEASURES_WAIT && pfl_str_is(row.unit, "ns"), allocates = pfl_str_is(row.unit, "bytes");
    bool holds_lock = waits && pfl_is_unlock(row.via.at ? row.via : row.name);
    struct pfl_buffer *text = &page->text;
    pfl_buffer_set(text, "%s", "");
    if (holds_lock)
        pfl_putf(text, "Others waited %s for locks that %s", amount, row.via.at ? "" : "were released in ");
    pfl_put_code(text, pfl_bare_name(row.name));
    if (holds_lock)
        pfl_puts(text, row.via.at ? " held" : "");
    else
        pfl_putf(text, " %s %s%s",
                 waits       ? "waited"
                 : allocates ? "allocated"
                             : "accounts for",
                 amount, allocates && kind == PFL_MEASURES_SNAPSHOT ? " of the memory in use" : "");
    if (!holds_lock && row.via.at && row.via_cost > row.cost / 2) {
        pfl_putf(text, ", %s%s ", row.via_cost < row.cost - row.cost / 20 ? "mostly " : "", waits ? "in" : "through");
        pfl_put_code(text, pfl_bare_name(row.via));
    }
    pfl_puts(text, row.own ? "." : ". That is a library's code, in stacks without a function of the program's own.");
    if (lead) {
        pfl_puts(text, " A library's ");
        pfl_put_code(text, pfl_bare_name(origins_get(origins, 0).name));
        pfl_putf(text, " has %s, in stacks without a function of the program's own.",
                 pfl_human_percent(origins_get(origins, 0).cost, page->metric.total).text);
    }
    pfl_page_headline(page->output, pfl_buffer_str(text));
}

void pfl_page_origins(struct pfl_profile_page *page)
{
    size_t count = pfl_rows_of_metric(page, TABLE_origins), shown = pfl_list_length(page, MOST_ORIGINS, count);
    if (!count)
        return;
    struct pfl_str unit = page->metric.unit;
    SCOPED_GRID(grid);
    grid.fitted = true;
    grid.table = "origins";
    grid.most_rows = MOST_IN_HTML;
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid,
                    pfl_str_is(unit, "ns")      ? "waiting"
                    : pfl_str_is(unit, "bytes") ? "bytes"
                                                : "count",
                    true, PFL_PLAIN);
    pfl_grid_column(&grid, "your function", false, PFL_PLAIN);
    pfl_grid_column(&grid, "through", false, PFL_FAINT);
    for (size_t i = 0; i < count; i++) {
        struct origins_row row = origins_get(page->tables->of[TABLE_origins], i);
        if (!pfl_page_row(page->output, &grid, i < shown, row.name))
            continue;
        pfl_add_share(&grid, page, row.cost);
        pfl_grid_amount(&grid, row.cost, unit);
        pfl_grid_add(&grid,
                     row.own ? row.name : pfl_cstr(pfl_buffer_set(&page->text, "(none) %.*s", STR_ARGS(row.name))));
        pfl_grid_add(&grid, row.via_cost > row.cost / 2 ? row.via : pfl_cstr(""));
    }
    pfl_page_table(
        page->output, &grid,
        PFL_CARD("origins", "Origins", "Each of the program's own functions, with the libraries that it calls."));
}

// Text has the findings about those that differ.
void pfl_page_summed_profiles(struct pfl_profile_page *page)
{
    const struct pfl_batch *profiles = page->tables->of[TABLE_summed_profiles];
    if (!profiles->rows || !page->output->pictures)
        return;
    SCOPED_GRID(grid);
    grid.table = "summed_profiles";
    grid.most_rows = MOST_IN_HTML;
    pfl_grid_column(&grid, "profile", false, PFL_PLAIN);
    pfl_grid_column(&grid, "total", true, PFL_PLAIN);
    pfl_grid_column(&grid, "length", true, PFL_PLAIN);
    pfl_grid_column(&grid, "stands out by", false, PFL_PLAIN);
    for (int differs = 1; differs >= 0; differs--) {
        for (size_t i = 0; i < profiles->rows; i++) {
            struct summed_profiles_row row = summed_profiles_get(profiles, i);
            if (row.differs != differs || !pfl_page_row(page->output, &grid, false, row.path))
                continue;
            pfl_grid_add(&grid, row.path);
            pfl_grid_amount(&grid, row.total, row.unit);
            pfl_grid_add(&grid, pfl_cstr(row.duration == PFL_NULL_I64 ? "" : pfl_human_time(row.duration).text));
            pfl_grid_add(&grid, row.function.at ? row.function : pfl_cstr(row.differs ? "its total" : ""));
        }
    }
    pfl_page_table(page->output, &grid,
                   PFL_CARD("profiles", "Profiles", "The files that were added up.", .extra = true));
}
