// The page that combines the recordings of an MPI job's processes.
#include <inttypes.h>

#include "base/number.h"
#include "subjects/profile/page/profile.h"
#include "subjects/profile/tables.h"

enum { MOST_FINDINGS = 4, MOST_FUNCTIONS = 12, RANKS_AT_EACH_END = 3 };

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
    for (size_t i = 0; i < MIN(profile->rows, most) && rank_profile_get(profile, i).self; i++) {
        struct rank_profile_row row = rank_profile_get(profile, i);
        pfl_grid_adds(&grid, pfl_human_percent(row.self, whole).text);
        pfl_grid_adds(&grid, pfl_human_percent(row.total, whole).text);
        pfl_grid_adds(&grid, pfl_human_amount(row.least, row.unit).text);
        pfl_grid_adds(&grid, pfl_human_amount(row.self / ranks, row.unit).text);
        pfl_grid_adds(&grid, pfl_human_amount(row.most, row.unit).text);
        pfl_grid_adds(&grid, pfl_buffer_set(&text, "%" PRId64, row.most_rank));
        pfl_grid_add(&grid, row.name);
        pfl_grid_add(&grid, row.module);
    }
    pfl_page_table(output, &grid, PFL_CARD(0));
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
        if (i >= at_each_end && ranks->rows - i > at_each_end)
            continue;
        struct rank_totals_row row = rank_totals_get(ranks, i);
        pfl_grid_adds(&grid, pfl_human_percent(row.total - row.busy, row.total).text);
        pfl_grid_adds(&grid, pfl_human_amount(row.busy, row.unit).text);
        pfl_grid_adds(&grid,
                      pfl_buffer_set(&text, "%.2f×", busy ? (double)row.busy * (double)ranks->rows / (double)busy : 1));
        pfl_grid_adds(&grid, pfl_buffer_set(&text, "rank %" PRId64, row.rank));
        pfl_grid_add(&grid, row.host);
    }
    pfl_page_table(output, &grid, PFL_CARD(0));
    return NULL;
}

pfl_error *pfl_write_ranks_page(const struct pfl_table_set *combined, unsigned top, struct pfl_page *output)
{
    const struct pfl_batch *ranks = &combined->of[TABLE_rank_totals];
    struct rank_totals_row sum = rank_totals_get(ranks, 0);
    for (size_t i = 1; i < ranks->rows; i++) {
        sum.count += rank_totals_get(ranks, i).count;
        sum.total += rank_totals_get(ranks, i).total;
        sum.busy += rank_totals_get(ranks, i).busy;
    }
    SCOPED_BUFFER(title);
    SCOPED_BUFFER(about);
    pfl_putf(&title, "%s ranks", pfl_human_count((int64_t)ranks->rows).text);
    pfl_putf(&about, "%s %s%.*s, %s samples, %s in MPI", pfl_human_amount(sum.total, sum.unit).text,
             pfl_str_is(sum.unit, "ns") ? "of " : "", STR_ARGS(sum.metric), pfl_human_count(sum.count).text,
             pfl_human_percent(sum.total - sum.busy, sum.total).text);
    pfl_page_title(output, pfl_buffer_str(&title), pfl_buffer_str(&about));
    pfl_page_remark(output, pfl_cstr("Name one rank's file for its own report."));
    pfl_page_findings(output, (struct pfl_finding_list){&combined->of[TABLE_findings], MAX(top, MOST_FINDINGS)});
    TRY(put_functions(&combined->of[TABLE_rank_profile], sum.total, (int64_t)ranks->rows, top ? top : MOST_FUNCTIONS,
                      output));
    return put_ranks(ranks, sum.busy, top ? top : RANKS_AT_EACH_END, output);
}
