// The page of one result file, which is also what `bench` prints, and the page of `compare`.
#include "base/text.h"
#include "subjects/results/page/results_page.h"

enum { MOST_FINDINGS = 6 };

static struct pfl_str noted(const struct pfl_table_set *tables, const char *key)
{
    for (size_t i = 0; i < tables->of[TABLE_metadata].rows; i++)
        if (pfl_str_is(metadata_get(&tables->of[TABLE_metadata], i).key, key))
            return metadata_get(&tables->of[TABLE_metadata], i).value;
    return (struct pfl_str){0};
}

static void put_part(struct pfl_buffer *out, const char *before, struct pfl_str text)
{
    if (text.size)
        pfl_putf(out, "%s%s%.*s", out->size ? ", " : "", before, STR_ARGS(text));
}

// "1 slower, 3 same, threshold 2%". Failures are counted in `benchmarks` if it is given, since a baseline has no row.
static void put_tally(struct pfl_buffer *out, const struct pfl_batch *comparison, const struct pfl_batch *benchmarks)
{
    enum { FAILED = 2 };
    static const char *const kinds[][2] = {
        {"slower", "slower"},       {"worse", "worse"},   {"failed", "failed"},
        {"missing", "missing"},     {"faster", "faster"}, {"better", "better"},
        {"same", "same"},           {"new", "new"},       {"inconclusive", "inconclusive"},
        {NULL, "without a verdict"}};
    int64_t counts[COUNT_OF(kinds)] = {0};
    struct comparison_row judged = {.threshold = NAN};
    for (size_t i = 0; i < comparison->rows; i++) {
        struct comparison_row row = comparison_get(comparison, i);
        size_t kind = 0;
        while (kinds[kind][0] &&
               !pfl_str_is(row.verdict.at ? pfl_cstr(pfl_verdict_words(row)) : row.reason, kinds[kind][0]))
            kind++;
        counts[kind] += row.decides && !(benchmarks && kind == FAILED);
        judged = row.verdict.at && row.decides && !judged.allows_drift ? row : judged;
    }
    for (size_t i = 0; benchmarks && i < benchmarks->rows; i++)
        counts[FAILED] += benchmarks_get(benchmarks, i).failed != 0;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        if (counts[kind])
            pfl_putf(out, "%s%s %s", out->size ? ", " : "", pfl_human_count(counts[kind]).text, kinds[kind][1]);
    put_part(out, judged.allows_drift ? "allowance for drift " : "threshold ",
             pfl_cstr(pfl_human_share(judged.threshold).text));
}

static pfl_error *write_head(struct pfl_results_page *page, struct pfl_str title)
{
    pfl_page_title(page->output, title, pfl_buffer_str(&page->text));
    return pfl_write_verdict(page);
}

// What `bench` has just measured may lie in a temporary file, whose name would say nothing.
static pfl_error *write_title(struct pfl_results_page *page, bool alone)
{
    struct sources_row source = sources_get(&page->tables->of[TABLE_sources], 0);
    bool is_ours = pfl_str_is(source.format, "perfloom-results");
    struct pfl_buffer *about = &page->text;
    about->size = 0;
    put_part(about, "", is_ours ? pfl_cstr("") : source.format);
    put_part(about, "",
             pfl_cstr(is_ours && pfl_str_is(noted(page->tables, "interrupted"), "true") ? "interrupted" : ""));
    put_tally(about, &page->tables->of[TABLE_comparison], &page->tables->of[TABLE_benchmarks]);
    put_part(about, "on ", noted(page->tables, "host"));
    put_part(about, "", pfl_cstr(pfl_human_date(source.origin_unix_ns).text));
    return write_head(page, is_ours && alone ? pfl_cstr("Benchmarks") : source.path);
}

static pfl_error *write_source(const struct pfl_table_set *tables, bool alone, unsigned top, struct pfl_page *output)
{
    SCOPED(pfl_results_page_free) struct pfl_results_page page = {tables, .top = top, .output = output};
    TRY(pfl_results_page_init(&page));
    TRY(write_title(&page, alone));
    TRY(pfl_write_statistics(&page));
    TRY(pfl_suits_matrix(&page) ? pfl_write_matrix(&page) : pfl_write_changes(&page));
    TRY(pfl_write_conclusions(&page));
    TRY(pfl_write_failures(&page, &tables->of[TABLE_benchmarks], ""));
    pfl_page_findings(output, (struct pfl_finding_list){&tables->of[TABLE_findings], top ? top : MOST_FINDINGS});
    return NULL;
}

// Then it takes the place of all pages but the newest.
static bool has_history(const struct pfl_pages *pages)
{
    return pages->combined && pages->combined->of[TABLE_findings].rows;
}

static const struct pfl_table_set *newest_of(const struct pfl_pages *pages)
{
    const struct pfl_table_set *newest = pages->sources[0];
    const struct pfl_batch *history = &pages->combined->of[TABLE_history];
    bool all_dated = true;
    for (size_t i = 0; i < pages->count; i++) {
        int64_t date = sources_get(&pages->sources[i]->of[TABLE_sources], 0).origin_unix_ns;
        all_dated &= date != PFL_NULL_I64;
        newest = date >= sources_get(&newest->of[TABLE_sources], 0).origin_unix_ns ? pages->sources[i] : newest;
    }
    for (size_t i = 0; !all_dated && history->rows && i < pages->count; i++) // It lists each series oldest first.
        if (pfl_str_order(sources_get(&pages->sources[i]->of[TABLE_sources], 0).path,
                          history_get(history, history->rows - 1).path) == 0)
            return pages->sources[i];
    return newest;
}

pfl_error *pfl_write_result_pages(const struct pfl_pages *pages, struct pfl_page *output)
{
    if (has_history(pages)) {
        TRY(pfl_write_history(pages, output));
        return write_source(newest_of(pages), false, pages->top, output);
    }
    for (size_t i = 0; i < pages->count; i++) {
        TRY(write_source(pages->sources[i], pages->count == 1, pages->top, output));
    }
    return NULL;
}

pfl_error *pfl_write_comparison_page(struct pfl_compared_side baseline, struct pfl_compared_side candidate,
                                     const struct pfl_table_set *whole, unsigned top, struct pfl_page *output)
{
    SCOPED(pfl_results_page_free)
    struct pfl_results_page page = {whole, .of_two_sides = true, .top = top, .output = output};
    TRY(pfl_results_page_init(&page));
    SCOPED_BUFFER(title);
    pfl_putf(&title, "%.*s against %.*s", STR_ARGS(candidate.name), STR_ARGS(baseline.name));
    put_tally(&page.text, &whole->of[TABLE_comparison], NULL);
    TRY(write_head(&page, pfl_buffer_str(&title)));
    TRY(pfl_write_changes(&page));
    TRY(pfl_write_conclusions(&page));
    TRY(pfl_write_failures(&page, candidate.benchmarks, ""));
    TRY(pfl_write_failures(&page, baseline.benchmarks, " in the baseline"));
    pfl_page_findings(output, (struct pfl_finding_list){&whole->of[TABLE_findings], top ? top : MOST_FINDINGS});
    return pfl_buffer_check(&title);
}
