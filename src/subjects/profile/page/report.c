// The page of `perfloom report`. It shows a source's first metric.
#include "engine/study.h"
#include "subjects/profile/page/measured.h"
#include "subjects/profile/page/profile.h"
#include "subjects/profile/tables.h"

enum { MOST_OTHER_METRICS = 4 };

#define DETAILS                                                                                            \
    &TABLE_call_tree, &TABLE_callers, &TABLE_callees, &TABLE_breakdown, &TABLE_lines, &TABLE_source_lines, \
        &TABLE_instructions

static void put_counted(struct pfl_buffer *out, const char *before, int64_t count, const char *noun)
{
    pfl_putf(out, "%s%s %s%s", before, pfl_human_count(count).text, noun, pfl_plural(count));
}

static void describe(struct pfl_profile_page *page)
{
    struct summary_row metric = page->metric;
    struct pfl_buffer *text = &page->text;
    struct pfl_human total = pfl_human_amount(metric.total, metric.unit);
    if (page->elapsed.whole && metric.processes > 2) // The busiest program is seldom the one that the others work for.
        pfl_putf(text, "%s processes, ", pfl_human_count(metric.processes).text);
    else if (metric.program.size)
        pfl_putf(text, "%.*s, ", STR_ARGS(metric.program));
    struct pfl_elapsed elapsed = page->elapsed;
    if (elapsed.whole) {
        pfl_putf(text, "%s elapsed: %s running, %s runnable, %s blocked", pfl_human_time(elapsed.whole).text,
                 pfl_human_time(elapsed.running).text, pfl_human_time(elapsed.runnable).text,
                 pfl_human_time(elapsed.blocked).text);
        return;
    }
    if (page->of_slices && pfl_str_is(metric.metric, "time"))
        pfl_putf(text, "%s from start to end, %s in regions", pfl_human_time(metric.duration).text, total.text);
    else if (metric.off_cpu)
        pfl_putf(text, "%s off CPU", total.text);
    else if (page->off_cpu.off_cpu)
        pfl_putf(text, "%s on CPU, %s off CPU", total.text, pfl_human_time(page->off_cpu.total).text);
    else
        pfl_put_measured(page);
    if (!page->of_slices && metric.start == PFL_NULL_I64 && !metric.program.size) {
        pfl_put_timeless(page);
        return;
    }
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
    const struct pfl_batch *summary = page->tables->of[TABLE_summary];
    size_t of_waiting = 0; // The page itself shows what those say.
    for (size_t i = 1; i < summary->rows; i++) {
        struct summary_row row = summary_get(summary, i);
        of_waiting += (page->off_cpu.off_cpu && (row.off_cpu || pfl_str_is(row.metric, "wall"))) ||
                      (page->elapsed.whole && pfl_str_starts(row.metric, "sched:sched_wak"));
    }
    if (summary->rows < 2 + of_waiting)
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
    const struct pfl_batch *metadata = page->tables->of[TABLE_metadata];
    for (size_t i = 0; i < metadata->rows; i++)
        if (pfl_str_is(metadata_get(metadata, i).key, "summed_events"))
            pfl_page_remark(page->output, pfl_cstr(pfl_buffer_set(&page->text, "Summed, unless --event picks one: %.*s",
                                                                  STR_ARGS(metadata_get(metadata, i).value))));
}

static void put_kept_share(struct pfl_profile_page *page)
{
    struct summary_row metric = page->metric;
    if (metric.whole != metric.total)
        pfl_page_remarkf(page->output, "The filter keeps %s of %s. Shares are of that whole.",
                         pfl_human_percent(metric.total, metric.whole).text,
                         pfl_human_amount(metric.whole, metric.unit).text);
}

static void put_facts(struct pfl_profile_page *page)
{
    struct summary_row metric = page->metric;
    struct pfl_page *output = page->output;
    pfl_page_fact(output, "Program", pfl_page_format(output, "%.*s", STR_ARGS(metric.program)));
    pfl_page_fact(output,
                  page->of_slices && pfl_str_is(metric.metric, "time")
                      ? "Time in regions"
                      : pfl_page_format(output, "%.*s", STR_ARGS(metric.metric)),
                  pfl_human_amount(metric.total, metric.unit).text);
    if (page->elapsed.whole)
        pfl_page_fact(output, "Elapsed", pfl_human_time(page->elapsed.whole).text);
    if (page->off_cpu.off_cpu && !metric.off_cpu)
        pfl_page_fact(output, "Off the CPU", pfl_human_time(page->off_cpu.total).text);
    if (metric.count || page->of_slices)
        pfl_page_fact(output, page->of_slices ? "Calls" : "Samples",
                      pfl_human_count(metric.count + (metric.off_cpu ? 0 : page->off_cpu.count)).text);
    if (metric.duration != PFL_NULL_I64)
        pfl_page_fact(output, "Duration", pfl_human_time(metric.duration).text);
    if (metric.ranks)
        pfl_page_fact(output, "Ranks", pfl_human_count(metric.ranks).text);
    if (metric.tracks != metric.ranks)
        pfl_page_fact(output, "Threads", pfl_human_count(metric.tracks).text);
}

void pfl_find_profile_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    static const char *const of_modules[] = {"no_symbols", "build_id_mismatch", "unchecked_names"};
    static const char *const of_times[] = {"lost_samples",     "throttled",     "unclosed_regions", "misnested_regions",
                                           "unmatched_leaves", "time_reversed", "no_clock",         "long_startup"};
    *evidence =
        (struct pfl_evidence){pfl_str_ends(finding.rule, "_stacks") ? "flame functions" : "functions", finding.subject};
    for (size_t i = 0; i < COUNT_OF(of_modules); i++)
        if (pfl_str_is(finding.rule, of_modules[i]))
            *evidence = (struct pfl_evidence){"flame functions", .row = finding.subject};
    for (size_t i = 0; i < COUNT_OF(of_times); i++)
        if (pfl_str_is(finding.rule, of_times[i]))
            evidence->cards = "load functions";
    if (pfl_str_is(finding.rule, "truncated_stacks") || pfl_str_is(finding.rule, "unfinished_stacks"))
        evidence->row = pfl_cstr("[truncated]");
    if (pfl_str_is(finding.rule, "unknown_code"))
        evidence->row = pfl_cstr("[unknown]");
}

void pfl_profile_page_begin(struct pfl_profile_page *page, const struct pfl_pages *pages, size_t index,
                            struct pfl_page *output)
{
    *page = (struct pfl_profile_page){pages, pages->sources[index], output, pages->top,
                                      .pictured = pfl_wants_pictures(pages, index, output)};
    const struct pfl_batch *summary = page->tables->of[TABLE_summary];
    for (size_t i = 0; i < summary->rows; i++)
        page->off_cpu = summary_get(summary, i).off_cpu ? summary_get(summary, i) : page->off_cpu;
    page->elapsed = pfl_elapsed_of(page->tables);
    if (summary->rows) {
        page->metric = summary_get(summary, 0);
        page->of_slices = page->metric.of_regions;
    }
    bool has_costs = summary->rows || page->elapsed.whole;
    if (has_costs)
        describe(page);
    pfl_page_title(page->output, sources_get(page->tables->of[TABLE_sources], 0).path,
                   has_costs ? pfl_buffer_str(&page->text) : pfl_cstr("no samples or regions"));
    pfl_page_waiting_headline(page);
    pfl_page_origins_headline(page);
    put_other_metrics(page);
    put_summed_events(page);
    put_kept_share(page);
    if (summary->rows && output->pictures)
        put_facts(page);
}

void pfl_profile_page_end(struct pfl_profile_page *page)
{
    page->output->failed |= page->text.failed;
    pfl_buffer_free(&page->text);
}

bool pfl_shows_details(const struct pfl_pages *pages)
{
    return pfl_tables_have_any(pages->shown, PFL_LIST(DETAILS));
}

// Another source or another metric has the function, or else the report would have been refused.
static void put_missing_details(struct pfl_profile_page *page)
{
    for (pfl_table_list table = PFL_LIST(DETAILS); *table; table++) {
        const struct pfl_batch *rows = page->tables->of[**table];
        if (**table == TABLE_call_tree || !pfl_tables_have(page->pages->shown, **table) ||
            pfl_rows_of_metric(page, **table))
            continue;
        pfl_page_gap(page->output);
        if (rows->rows)
            pfl_page_remarkf(page->output, "The function has no cost in %.*s. Add --event %.*s.",
                             STR_ARGS(page->metric.metric),
                             STR_ARGS(pfl_batch_text(rows, *(const struct pfl_span *)rows->columns[0])));
        else
            pfl_page_remarkf(page->output, "This source has no rows for `%s`.", rows->schema->name);
    }
}

pfl_error *pfl_page_costs(struct pfl_profile_page *page)
{
    pfl_table_bits shown = page->pages->shown;
    if (!pfl_shows_details(page->pages) || page->output->pictures)
        pfl_page_waiting(page);
    if (!page->tables->of[TABLE_summary]->rows)
        return pfl_page_thread_states(page);
    if (pfl_tables_have(shown, TABLE_call_tree))
        TRY(pfl_page_tree(page, TABLE_call_tree, "call tree", ""));
    if (pfl_rows_of_metric(page, TABLE_callers))
        TRY(pfl_page_tree(page, TABLE_callers, "callers", "← "));
    if (pfl_rows_of_metric(page, TABLE_callees))
        TRY(pfl_page_tree(page, TABLE_callees, "callees", "→ "));
    pfl_page_breakdown(page);
    if (pfl_rows_of_metric(page, TABLE_lines))
        TRY(pfl_page_lines(page));
    pfl_page_source(page);
    pfl_page_instructions(page);
    put_missing_details(page);
    if (pfl_shows_details(page->pages) && !page->output->pictures)
        return NULL;
    pfl_page_origins(page);
    TRY(pfl_page_functions(page));
    pfl_page_summed_profiles(page);
    TRY(pfl_page_hot_path(page));
    if (!page->elapsed.whole)
        TRY(pfl_page_off_cpu(page));
    bool by_program;
    TRY(pfl_page_programs(page, &by_program));
    if (by_program && !page->output->pictures && !page->top)
        return NULL;
    return page->elapsed.whole ? pfl_page_thread_states(page) : pfl_page_tracks(page);
}

static pfl_error *put_page(const struct pfl_pages *pages, size_t index, struct pfl_page *output)
{
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++)
        for (pfl_table_list table = (*analysis)->leads_section; table && *table; table++)
            if (pages->sources[index]->of[**table]->rows)
                return (*analysis)->write_section(pages, index, output);
    SCOPED(pfl_profile_page_end) struct pfl_profile_page page;
    pfl_profile_page_begin(&page, pages, index, output);
    pfl_page_findings(output,
                      (struct pfl_finding_list){page.tables->of[TABLE_findings], MAX(page.top, PFL_PROFILE_FINDINGS),
                                                .find = pfl_find_profile_evidence});
    return pfl_page_costs(&page);
}

static bool is_one_rank(const struct pfl_table_set *tables)
{
    const struct pfl_batch *summary = tables->of[TABLE_summary];
    return summary->rows && summary_get(summary, 0).ranks == 1 && !summary_get(summary, 0).of_regions;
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
    bool combined = pages->combined && pages->combined->of[TABLE_rank_totals]->rows && !pfl_shows_details(pages);
    if (combined) {
        TRY(pfl_write_ranks_page(pages->combined, pages->top, output));
        TRY(put_other_metrics_of_ranks(pages, output));
    }
    for (size_t i = 0; i < pages->count; i++) // HTML has room for each rank's own section too.
        if (!combined || !is_one_rank(pages->sources[i]) || pfl_wants_pictures(pages, i, output))
            TRY(put_page(pages, i, output));
    return NULL;
}
