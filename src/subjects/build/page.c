// One report for all compilations of a build.
#include "subjects/build/subject.h"
#include "subjects/build/tables.h"
#include "subjects/profile/page/profile.h"
#include "table/schemas/common.h"

enum { MOST_ROWS = 6, MOST_OWN_SECTIONS = 4 };

struct compilation {
    struct pfl_str path;
    int64_t time;
};

static int longest_first(const void *left, const void *right)
{
    const struct compilation *a = left, *b = right;
    return a->time != b->time ? ORDER(b->time, a->time) : pfl_str_order(a->path, b->path);
}

static int64_t self_of_kind(const struct pfl_batch *costs, const char *kind)
{
    int64_t sum = 0;
    for (size_t i = 0; i < costs->rows; i++)
        sum += !kind || pfl_str_is(build_costs_get(costs, i).kind, kind) ? build_costs_get(costs, i).self : 0;
    return sum;
}

static void put_headline(const struct pfl_batch *costs, int64_t whole, struct pfl_page *page)
{
    size_t first = 0;
    while (first < costs->rows && pfl_str_is(build_costs_get(costs, first).kind, "other"))
        first++;
    if (first == costs->rows)
        return;
    struct build_costs_row row = build_costs_get(costs, first);
    SCOPED_BUFFER(text);
    pfl_putf(&text, "The %.*s ", STR_ARGS(row.kind));
    pfl_put_code(&text, row.name);
    pfl_putf(&text, " takes " PFL_STRESS "%s" PFL_STRESS " of the time, with all that it needs.",
             pfl_human_percent(row.total, whole).text);
    pfl_putf(&text, " Parsing headers takes %s in all, and instantiating templates %s.",
             pfl_human_percent(self_of_kind(costs, "header"), whole).text,
             pfl_human_percent(self_of_kind(costs, "template"), whole).text);
    pfl_page_headline(page, pfl_buffer_str(&text));
    page->failed |= text.failed;
}

static void put_costs(const struct pfl_pages *pages, const char *kind, const char *title, int64_t whole,
                      struct pfl_page *page)
{
    const struct pfl_batch *costs = pages->combined->of[TABLE_build_costs];
    SCOPED_GRID(grid);
    grid.fitted = grid.distinct = true;
    static const char *const headings[] = {"total", "self", "time", "count"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        pfl_grid_column(&grid, headings[i], true, PFL_PLAIN);
    pfl_grid_column(&grid, kind, false, PFL_PLAIN);
    size_t listed = 0;
    for (size_t i = 0; i < costs->rows; i++) {
        struct build_costs_row row = build_costs_get(costs, i);
        if (!pfl_str_is(row.kind, kind) ||
            !pfl_page_row(page, &grid, listed++ < (pages->top ? pages->top : MOST_ROWS), row.name))
            continue;
        pfl_grid_percent(&grid, row.total, whole);
        pfl_grid_percent(&grid, row.self, whole);
        pfl_grid_amount(&grid, row.total, pfl_cstr("ns"));
        pfl_grid_number(&grid, pfl_human_count(row.count).text, (double)row.count);
        pfl_grid_add(&grid, row.name);
    }
    grid.table = "build_costs";
    if (listed)
        pfl_page_table(page, &grid, PFL_CARD(kind, title));
}

static pfl_error *put_compilations(const struct pfl_pages *pages, int64_t whole, struct pfl_page *page)
{
    SCOPED_VEC VEC(struct compilation) list = {0};
    for (size_t i = 0; i < pages->count; i++) {
        struct pfl_batch *const *tables = pages->sources[i]->of;
        if (tables[TABLE_summary]->rows)
            TRY(VEC_PUSH(&list, (struct compilation){sources_get(tables[TABLE_sources], 0).path,
                                                     summary_get(tables[TABLE_summary], 0).total}));
    }
    VEC_SORT(&list, longest_first);
    SCOPED_GRID(grid);
    grid.fitted = grid.distinct = true;
    pfl_grid_column(&grid, "total", true, PFL_PLAIN);
    pfl_grid_column(&grid, "time", true, PFL_PLAIN);
    pfl_grid_column(&grid, "compilation", false, PFL_PLAIN);
    for (size_t i = 0; i < list.count; i++) {
        if (!pfl_page_row(page, &grid, i < (pages->top ? pages->top : MOST_ROWS), list.at[i].path))
            continue;
        pfl_grid_percent(&grid, list.at[i].time, whole);
        pfl_grid_amount(&grid, list.at[i].time, pfl_cstr("ns"));
        pfl_grid_add(&grid, list.at[i].path);
    }
    grid.table = "compilations";
    pfl_page_table(page, &grid, PFL_CARD("compilations", "Compilations"));
    return NULL;
}

pfl_error *build_write_pages(const struct pfl_pages *pages, struct pfl_page *page)
{
    struct pfl_pages own = *pages;
    own.combined = NULL;
    if (!pages->combined || pfl_shows_details(pages))
        return pfl_write_profile_pages(&own, page);
    const struct pfl_batch *costs = pages->combined->of[TABLE_build_costs];
    int64_t whole = self_of_kind(costs, NULL);
    pfl_page_title(page,
                   pages->count == 1 ? sources_get(pages->sources[0]->of[TABLE_sources], 0).path
                                     : pfl_cstr(pfl_page_format(page, "%s compilations",
                                                                pfl_human_count((int64_t)pages->count).text)),
                   pfl_cstr(pfl_page_format(page, "%s in the compiler", pfl_human_time(whole).text)));
    put_headline(costs, whole, page);
    put_costs(pages, "header", "Headers", whole, page);
    put_costs(pages, "template", "Templates", whole, page);
    put_costs(pages, "function", "Functions that were optimised", whole, page);
    TRY(pages->count > 1 ? put_compilations(pages, whole, page) : NULL);
    return page->pictures && pages->count <= MOST_OWN_SECTIONS ? pfl_write_profile_pages(&own, page) : NULL;
}
