// The page that combines the recordings of an MPI job's processes.
#include <inttypes.h>

#include "base/number.h"
#include "subjects/profile/page/profile.h"
#include "subjects/profile/tables.h"

enum { MOST_FINDINGS = 4, MOST_FUNCTIONS = 12, RANKS_AT_EACH_END = 3, MOST_BARS = 1024 };

static pfl_error *put_functions(const struct pfl_batch *profile, int64_t whole, int64_t ranks, size_t most,
                                struct pfl_page *output)
{
    SCOPED_GRID(grid);
    SCOPED_BUFFER(text);
    grid.fitted = true;
    static const char *const figures[] = {"  self", " total", "least", "mean", "most", "on rank"};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        pfl_grid_column(&grid, figures[i], true, PFL_PLAIN);
    pfl_grid_column(&grid, "function", false, PFL_PLAIN);
    pfl_grid_column(&grid, "module", false, PFL_FAINT);
    for (size_t i = 0; i < profile->rows; i++) {
        struct rank_profile_row row = rank_profile_get(profile, i);
        if (!pfl_page_row(output, &grid, i < most && row.self, row.name))
            break;
        pfl_grid_percent(&grid, row.self, whole);
        pfl_grid_percent(&grid, row.total, whole);
        pfl_grid_amount(&grid, row.least, row.unit);
        pfl_grid_amount(&grid, row.self / ranks, row.unit);
        pfl_grid_amount(&grid, row.most, row.unit);
        pfl_grid_number(&grid, pfl_buffer_set(&text, "%" PRId64, row.most_rank), (double)row.most_rank);
        pfl_grid_add(&grid, row.name);
        pfl_grid_add(&grid, row.module);
    }
    grid.table = "rank_profile";
    pfl_page_table(output, &grid, PFL_CARD("functions", "Functions of all ranks"));
    return NULL;
}

static pfl_error *put_ranks(const struct pfl_batch *ranks, int64_t busy, size_t at_each_end, struct pfl_page *output)
{
    SCOPED_GRID(grid);
    SCOPED_BUFFER(text);
    grid.fitted = true;
    pfl_grid_column(&grid, "in MPI", true, PFL_PLAIN);
    pfl_grid_column(&grid, "outside MPI", true, PFL_PLAIN);
    pfl_grid_column(&grid, "of the mean", true, PFL_PLAIN);
    pfl_grid_column(&grid, ranks->rows > 2 * at_each_end ? "most and least busy ranks" : "ranks", false, PFL_PLAIN);
    pfl_grid_column(&grid, "host", false, PFL_FAINT);
    for (size_t i = 0; i < ranks->rows; i++) {
        struct rank_totals_row row = rank_totals_get(ranks, i);
        const char *name = pfl_page_format(output, "rank %" PRId64, row.rank);
        double ratio = busy ? (double)row.busy * (double)ranks->rows / (double)busy : 1;
        if (!pfl_page_row(output, &grid, i < at_each_end || ranks->rows - i <= at_each_end, pfl_cstr(name)))
            continue;
        pfl_grid_percent(&grid, row.total - row.busy, row.total);
        pfl_grid_amount(&grid, row.busy, row.unit);
        pfl_grid_number(&grid, pfl_buffer_set(&text, "%.2f×", ratio), ratio);
        pfl_grid_adds(&grid, name);
        pfl_grid_add(&grid, row.host);
    }
    grid.table = "rank_totals";
    pfl_page_table(output, &grid, PFL_CARD("ranks", "Ranks"));
    return NULL;
}

// The ranks come busiest first, so a cut keeps both ends.
static void put_bars(const struct pfl_batch *ranks, struct pfl_page *output)
{
    struct rank_totals_row first = rank_totals_get(ranks, 0);
    struct pfl_axis axis = {pfl_page_format(output, "%.*s", STR_ARGS(first.metric)),
                            pfl_page_format(output, "%.*s", STR_ARGS(first.unit))};
    struct pfl_block *bars =
        pfl_page_bars(output, PFL_CARD("rank-bars", "Cost by rank", "Ranks spin in MPI while they wait."), axis);
    pfl_bars_series(bars, pfl_cstr("outside MPI"));
    pfl_bars_series(bars, pfl_cstr("in MPI"));
    for (size_t i = 0; i < ranks->rows; i++) {
        struct rank_totals_row row = rank_totals_get(ranks, i);
        if (i < MOST_BARS / 2 || ranks->rows - i <= MOST_BARS / 2)
            pfl_bars_add(bars, pfl_cstr(pfl_page_format(output, "rank %" PRId64, row.rank)),
                         (double[]){(double)row.busy, (double)(row.total - row.busy)}, 2);
    }
    if (ranks->rows > MOST_BARS)
        pfl_page_remarkf(output, "These are the %d most and least busy of %zu ranks.", MOST_BARS, ranks->rows);
}

static void find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    evidence->cards = pfl_str_is(finding.rule, "rank_imbalance")                                         ? "rank-bars"
                      : pfl_str_ends(finding.rule, "_ranks") || pfl_str_is(finding.rule, "several_jobs") ? "ranks"
                                                                                                         : "functions";
}

pfl_error *pfl_write_ranks_page(const struct pfl_table_set *combined, unsigned top, struct pfl_page *output)
{
    const struct pfl_batch *ranks = combined->of[TABLE_rank_totals];
    struct rank_totals_row sum = rank_totals_get(ranks, 0);
    for (size_t i = 1; i < ranks->rows; i++) {
        sum.count += rank_totals_get(ranks, i).count;
        sum.total += rank_totals_get(ranks, i).total;
        sum.whole += rank_totals_get(ranks, i).whole;
        sum.busy += rank_totals_get(ranks, i).busy;
    }
    SCOPED_BUFFER(title);
    SCOPED_BUFFER(about);
    pfl_putf(&title, "%s ranks", pfl_human_count((int64_t)ranks->rows).text);
    pfl_putf(&about, "%s %s%.*s, %s samples, %s in MPI", pfl_human_amount(sum.total, sum.unit).text,
             pfl_str_is(sum.unit, "ns") ? "of " : "", STR_ARGS(sum.metric), pfl_human_count(sum.count).text,
             pfl_human_percent(sum.total - sum.busy, sum.total).text);
    pfl_page_title(output, pfl_buffer_str(&title), pfl_buffer_str(&about));
    pfl_page_remark(output, pfl_cstr("Name one rank's file for its own report."))->forms = PFL_TEXT_ONLY;
    pfl_page_findings(output, (struct pfl_finding_list){combined->of[TABLE_findings], MAX(top, MOST_FINDINGS),
                                                        .find = find_evidence});
    if (output->pictures)
        put_bars(ranks, output);
    TRY(put_functions(combined->of[TABLE_rank_profile], sum.whole, (int64_t)ranks->rows, top ? top : MOST_FUNCTIONS,
                      output));
    return put_ranks(ranks, sum.busy, top ? top : RANKS_AT_EACH_END, output);
}
