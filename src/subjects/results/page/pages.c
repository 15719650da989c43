#include "subjects/results/page/pages.h"

#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"
#include "subjects/profile/page/difference.h"
#include "subjects/results/page/results_page.h"
#include "subjects/results/rates.h"
#include "subjects/results/set.h"

enum { MOST_FINDINGS = 6 };

static void put_part(struct pfl_buffer *out, const char *before, struct pfl_str text)
{
    if (text.size)
        pfl_putf(out, "%s%s%.*s", out->size ? ", " : "", before, STR_ARGS(text));
}

// "1 slower, 3 same, threshold 2%". Failures are counted in `benchmarks` if it is given, since a baseline has no row.
static void put_verdict_counts(struct pfl_buffer *out, const struct pfl_batch *comparison,
                               const struct pfl_batch *benchmarks)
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
    struct sources_row source = sources_get(page->tables->of[TABLE_sources], 0);
    bool is_ours = pfl_str_is(source.format, "perfloom-results");
    struct pfl_buffer *about = &page->text;
    about->size = 0;
    put_part(about, "", is_ours ? pfl_cstr("") : source.format);
    put_part(
        about, "",
        pfl_cstr(is_ours && pfl_str_is(pfl_metadata_value(page->tables, "interrupted"), "true") ? "interrupted" : ""));
    put_verdict_counts(about, page->tables->of[TABLE_comparison], page->tables->of[TABLE_benchmarks]);
    put_part(about, "on ", pfl_metadata_value(page->tables, "host"));
    put_part(about, "", pfl_cstr(pfl_human_date(source.origin_unix_ns).text));
    return write_head(page, is_ours && alone ? pfl_cstr("Benchmarks") : source.path);
}

// Which commits `bench --rev` has measured. That of the working tree is followed by a plus sign and a hash of its
// files.
static void write_revisions(struct pfl_results_page *page)
{
    static const char prefix[] = "revision.";
    const struct pfl_batch *metadata = page->tables->of[TABLE_metadata];
    for (size_t i = 0; i < metadata->rows; i++) {
        struct metadata_row row = metadata_get(metadata, i);
        if (!pfl_str_starts(row.key, prefix) || !row.value.size)
            continue;
        struct pfl_str name = {row.key.at + strlen(prefix), row.key.size - strlen(prefix)};
        struct pfl_str subject =
            pfl_metadata_value(page->tables, pfl_page_format(page->output, "subject.%.*s", STR_ARGS(name)));
        pfl_page_remarkf(page->output, "'%.*s' is %s%.*s: %.*s", STR_ARGS(name),
                         memchr(row.value.at, '+', row.value.size) ? "the working tree on top of " : "",
                         (int)MIN(row.value.size, 10), row.value.at, STR_ARGS(subject));
    }
    struct pfl_str reused = pfl_metadata_value(page->tables, "reused_builds");
    if (reused.size)
        pfl_page_remarkf(page->output, "Builds reused from the cache: %.*s", STR_ARGS(reused));
}

static void find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    static const struct {
        const char *rules, *cards;
    } places[] = {
        {"too_few unpaired noisy_wall_time", "runs comparison"},
        {"other_machine passed_over other_events", "sources"},
        {"no_symbols unknown_code build_id_mismatch unchecked_names few_samples", "causes comparison"},
    };
    evidence->cards = "comparison benchmarks";
    for (size_t i = 0; i < COUNT_OF(places); i++)
        evidence->cards = pfl_word_in(finding.rule, places[i].rules) ? places[i].cards : evidence->cards;
}

static void write_findings(struct pfl_results_page *page)
{
    pfl_page_findings(page->output,
                      (struct pfl_finding_list){page->tables->of[TABLE_findings], page->top ? page->top : MOST_FINDINGS,
                                                .find = find_evidence});
}

// Within one file, the number of a series is its row of `benchmarks`.
static pfl_error *take_runs(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct pfl_runs *runs = context;
    if (batch->schema->table != TABLE_measurements)
        return NULL;
    struct measurements_arrays rows = measurements_of(batch);
    for (size_t i = 0; i < batch->rows; i++)
        if (rows.ok[i] && rows.series[i] < runs->by_row.count)
            TRY(VEC_PUSH(&runs->by_row.at[rows.series[i]], rows.value[i]));
    return NULL;
}

static pfl_error *draw_runs(const struct pfl_pages *pages, struct pfl_results_page *page)
{
    const struct pfl_batch *benchmarks = page->tables->of[TABLE_benchmarks];
    SCOPED(pfl_runs_free) struct pfl_runs runs = {0};
    TRY(VEC_EXTEND(&runs.by_row, benchmarks->rows, 0));
    SCOPED_RESCAN(rescan);
    TRY(pfl_rescan_open(pages, page->tables, &rescan));
    struct pfl_request request = {0};
    request.columns[TABLE_measurements] =
        PFL_BIT(measurements_series) | PFL_BIT(measurements_value) | PFL_BIT(measurements_ok);
    TRY(pfl_rescan_run(&rescan, &request, &(struct pfl_consumer){&runs, take_runs}));
    for (size_t i = 0; i < runs.by_row.count; i++)
        TRY(pfl_sort_values(runs.by_row.at[i].at, runs.by_row.at[i].count));
    return pfl_draw_runs(page, &(struct pfl_drawn_side){NULL, benchmarks, &runs}, 1, pages->parts);
}

static pfl_error *write_source(const struct pfl_pages *pages, const struct pfl_table_set *tables, bool pictures,
                               struct pfl_page *output)
{
    SCOPED(pfl_results_page_free) struct pfl_results_page page = {tables, .top = pages->top, .output = output};
    TRY(pfl_results_page_init(&page));
    TRY(write_title(&page, pages->count == 1));
    TRY(pfl_write_statistics(&page, NULL));
    bool has_matrix = pfl_suits_matrix(&page);
    if (has_matrix)
        pfl_write_matrix(&page);
    if (!has_matrix || pictures)
        TRY(pfl_write_changes(&page, has_matrix));
    if (pictures)
        TRY(pfl_draw_changes(&page));
    TRY(pfl_write_conclusions(&page));
    TRY(pfl_write_failures(&page, tables->of[TABLE_benchmarks], ""));
    write_findings(&page);
    write_revisions(&page);
    if (pictures && !has_matrix)
        pfl_draw_configurations(&page);
    return pictures ? draw_runs(pages, &page) : NULL;
}

// Then it takes the place of all pages but the newest.
static bool has_history(const struct pfl_pages *pages)
{
    return pages->combined && pages->combined->of[TABLE_findings]->rows;
}

static const struct pfl_table_set *newest_of(const struct pfl_pages *pages)
{
    const struct pfl_table_set *newest = pages->sources[0];
    const struct pfl_batch *history = pages->combined->of[TABLE_history];
    bool all_dated = true, all_committed = true;
    for (size_t i = 0; i < pages->count; i++) {
        int64_t date = sources_get(pages->sources[i]->of[TABLE_sources], 0).origin_unix_ns;
        all_dated &= date != PFL_NULL_I64;
        all_committed &= pfl_metadata_value(pages->sources[i], "commit_time").size > 0;
        newest = date >= sources_get(newest->of[TABLE_sources], 0).origin_unix_ns ? pages->sources[i] : newest;
    }
    for (size_t i = 0; (!all_dated || all_committed) && history->rows && i < pages->count;
         i++) // It lists each series oldest first.
        if (pfl_str_order(sources_get(pages->sources[i]->of[TABLE_sources], 0).path,
                          history_get(history, history->rows - 1).path) == 0)
            return pages->sources[i];
    return newest;
}

pfl_error *pfl_write_result_pages(const struct pfl_pages *pages, struct pfl_page *output)
{
    if (has_history(pages)) {
        TRY(pfl_write_history(pages, false, output));
        struct pfl_pages newest = *pages;
        newest.parts = 1;
        return write_source(&newest, newest_of(pages), output->pictures, output);
    }
    for (size_t i = 0; i < pages->count; i++)
        TRY(write_source(pages, pages->sources[i], pfl_wants_pictures(pages, i, output), output));
    return pages->combined && output->pictures ? pfl_write_history(pages, true, output) : NULL;
}

static struct pfl_str input_of(const pfl_trace *trace)
{
    const struct pfl_entry *first = &trace->entries.at[0];
    return (struct pfl_str){first->path, strnlen(first->path, first->input_size)};
}

static pfl_error *add_side_statistics(const struct pfl_table_set *tables, const char *side, unsigned top,
                                      struct pfl_page *output)
{
    SCOPED(pfl_results_page_free) struct pfl_results_page page = {tables, .top = top, .output = output};
    TRY(pfl_results_page_init(&page));
    return pfl_write_statistics(&page, side);
}

pfl_error *pfl_write_comparison_page(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_job *job,
                                     const struct pfl_compared_tables *compared, unsigned top, struct pfl_page *output)
{
    const struct pfl_table_set *before = compared->sets.at, *after = &compared->sets.at[compared->first_candidate];
    SCOPED(pfl_results_page_free)
    struct pfl_results_page page = {&compared->whole, .of_two_sides = true, .top = top, .output = output};
    TRY(pfl_results_page_init(&page));
    put_verdict_counts(&page.text, compared->whole.of[TABLE_comparison], NULL);
    TRY(write_head(&page, pfl_cstr(pfl_page_format(output, "%.*s against %.*s", STR_ARGS(input_of(candidate)),
                                                   STR_ARGS(input_of(baseline))))));
    TRY(pfl_write_changes(&page, false));
    if (output->pictures)
        TRY(pfl_draw_changes(&page));
    TRY(pfl_write_conclusions(&page));
    TRY(pfl_write_failures(&page, after->of[TABLE_benchmarks], ""));
    TRY(pfl_write_failures(&page, before->of[TABLE_benchmarks], " in the baseline"));
    write_findings(&page);
    if (!output->pictures)
        return NULL;
    if (before->of[TABLE_profile]->rows) {
        bool of_rates = pfl_compares_rates(&compared->whole, profile_get(before->of[TABLE_profile], 0).metric);
        TRY(pfl_add_difference(baseline, candidate, of_rates ? compared->seconds : (double[2]){0}, job, output));
    }
    const struct pfl_drawn_side sides[] = {{"baseline", before->of[TABLE_benchmarks], &compared->baseline_runs},
                                           {"candidate", after->of[TABLE_benchmarks], &compared->candidate_runs}};
    pfl_draw_configurations(&page);
    TRY(pfl_draw_runs(&page, sides, COUNT_OF(sides), 1));
    TRY(add_side_statistics(after, "candidate", top, output));
    return add_side_statistics(before, "baseline", top, output);
}
