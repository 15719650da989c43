// The page of `perfloom report`. It shows a source's first metric.
#include "subjects/mpi/page/parallel.h"
#include "subjects/mpi/tables.h"
#include "subjects/profile/tables.h"

enum { MOST_FINDINGS = 3, MOST_OTHER_METRICS = 4 };

#define DETAILS &TABLE_call_tree, &TABLE_callers, &TABLE_lines

static void put_counted(struct pfl_buffer *out, const char *before, int64_t count, const char *noun)
{
    pfl_putf(out, "%s%s %s%s", before, pfl_human_count(count).text, noun, pfl_plural(count));
}

static void describe(struct pfl_profile_page *page)
{
    struct summary_row metric = page->metric;
    struct pfl_buffer *text = &page->text;
    struct pfl_human total = pfl_human_amount(metric.total, metric.unit);
    if (metric.program.size)
        pfl_putf(text, "%.*s, ", STR_ARGS(metric.program));
    if (page->of_slices)
        pfl_putf(text, "%s from start to end, %s in regions", pfl_human_time(metric.duration).text, total.text);
    else if (metric.off_cpu)
        pfl_putf(text, "%s off CPU", total.text);
    else if (page->off_cpu.off_cpu)
        pfl_putf(text, "%s on CPU, %s off CPU", total.text, pfl_human_time(page->off_cpu.total).text);
    else
        pfl_putf(text, "%s %s%.*s", total.text, pfl_str_is(metric.unit, "ns") ? "of " : "", STR_ARGS(metric.metric));
    if (!page->of_slices && metric.start == PFL_NULL_I64 && metric.tracks == 1 && !metric.program.size)
        return; // A profile without times or threads, such as folded stacks, has only its weights.
    put_counted(text, ", ", metric.count + (metric.off_cpu ? 0 : page->off_cpu.count),
                page->of_slices ? "call" : "sample");
    if (metric.ranks != metric.tracks)
        put_counted(text, ", ", metric.tracks, "thread");
    if (metric.ranks)
        put_counted(text, metric.ranks == metric.tracks ? ", " : " of ", metric.ranks, "rank");
    else if (metric.processes > 1)
        pfl_putf(text, " of %s processes", pfl_human_count(metric.processes).text);
}

static void put_other_metrics(struct pfl_profile_page *page)
{
    const struct pfl_batch *summary = &page->tables->of[TABLE_summary];
    if (summary->rows < 2 || (summary->rows == 2 && page->off_cpu.off_cpu))
        return;
    page->text.size = 0;
    for (size_t i = 1; i < MIN(summary->rows, MOST_OTHER_METRICS + 1); i++)
        pfl_putf(&page->text, "%s%.*s",
                 i > 1 ? ", " : "Also recorded, for --event: ", STR_ARGS(summary_get(summary, i).metric));
    if (summary->rows > MOST_OTHER_METRICS + 1)
        pfl_putf(&page->text, " and %zu more", summary->rows - MOST_OTHER_METRICS - 1);
    pfl_page_remark(page->output, pfl_buffer_str(&page->text));
}

static void put_summed_events(struct pfl_profile_page *page)
{
    const struct pfl_batch *metadata = &page->tables->of[TABLE_metadata];
    for (size_t i = 0; i < metadata->rows; i++)
        if (pfl_str_is(metadata_get(metadata, i).key, "summed_events"))
            pfl_page_remark(page->output, pfl_cstr(pfl_buffer_set(&page->text, "Summed, unless --event picks one: %.*s",
                                                                  STR_ARGS(metadata_get(metadata, i).value))));
}

static pfl_error *put_page(struct pfl_profile_page *page, pfl_table_bits shown)
{
    const struct pfl_batch *summary = &page->tables->of[TABLE_summary];
    for (size_t i = 0; i < summary->rows; i++)
        page->off_cpu = summary_get(summary, i).off_cpu ? summary_get(summary, i) : page->off_cpu;
    if (summary->rows) {
        page->metric = summary_get(summary, 0);
        page->of_slices = pfl_str_is(page->metric.table, "slices");
        describe(page);
    }
    pfl_page_title(page->output, sources_get(&page->tables->of[TABLE_sources], 0).path,
                   summary->rows ? pfl_buffer_str(&page->text) : pfl_cstr("no samples or regions"));
    put_other_metrics(page);
    put_summed_events(page);
    page->with_waits = page->tables->of[TABLE_efficiency].rows;
    TRY(pfl_page_causes(page, MAX(page->top, MOST_FINDINGS)));
    if (!summary->rows)
        return NULL;
    if (pfl_tables_have(shown, TABLE_call_tree))
        TRY(pfl_page_tree(page, TABLE_call_tree, "call tree", ""));
    if (pfl_tables_have(shown, TABLE_callers))
        TRY(pfl_page_tree(page, TABLE_callers, "callers", "← "));
    if (pfl_tables_have(shown, TABLE_lines))
        TRY(pfl_page_lines(page));
    if (pfl_tables_have_any(shown, PFL_LIST(DETAILS)))
        return NULL;
    if (page->with_waits) {
        TRY(pfl_page_waits(page));
        pfl_page_parallel_figures(page);
    }
    TRY(pfl_page_functions(page));
    pfl_page_hot_path(page);
    TRY(pfl_page_off_cpu(page));
    return pfl_page_tracks(page);
}

static bool is_one_rank(const struct pfl_table_set *tables)
{
    const struct pfl_batch *summary = &tables->of[TABLE_summary];
    return summary->rows && summary_get(summary, 0).ranks == 1 && pfl_str_is(summary_get(summary, 0).table, "samples");
}

// The ranks of a job record the same events, so the first speaks for all.
static pfl_error *put_other_metrics_of_ranks(const struct pfl_pages *pages, struct pfl_page *output)
{
    size_t first = 0;
    while (first < pages->count && !is_one_rank(pages->sources[first]))
        first++;
    if (first == pages->count)
        return NULL;
    struct pfl_profile_page page = {.tables = pages->sources[first], .output = output};
    put_other_metrics(&page);
    pfl_error *error = pfl_buffer_check(&page.text);
    pfl_buffer_free(&page.text);
    return error;
}

pfl_error *pfl_write_profile_pages(const struct pfl_pages *pages, struct pfl_page *output)
{
    bool combined = pages->combined && pages->combined->of[TABLE_rank_totals].rows &&
                    !pfl_tables_have_any(pages->shown, PFL_LIST(DETAILS));
    if (combined) {
        TRY(pfl_write_ranks_page(pages->combined, pages->top, output));
        TRY(put_other_metrics_of_ranks(pages, output));
    }
    for (size_t i = 0; i < pages->count; i++) {
        if (combined && is_one_rank(pages->sources[i]))
            continue;
        struct pfl_profile_page page = {.tables = pages->sources[i], .output = output, .top = pages->top};
        pfl_error *error = put_page(&page, pages->shown);
        error = error ? error : pfl_buffer_check(&page.text);
        pfl_buffer_free(&page.text);
        TRY(error);
    }
    return NULL;
}
