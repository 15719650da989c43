// `report` and `info`: each is an ordered list of tables, shown as pages to people and as rows to programs.
#include "api/frame.h"
#include "api/options.h"
#include "api/start.h"
#include "base/text.h"
#include "engine/study.h"
#include "output/info.h"
#include "output/rows.h"
#include "subjects/profile/page/timeline.h"
#include "subjects/profile/tables.h"
#include "subjects/results/gate.h"
#include "table/schemas/listings.h"

struct document {
    pfl_trace *trace;
    struct pfl_questions questions;
    pfl_table tables[PFL_MOST_TABLES];
    size_t table_count;
    pfl_table main_table; /**< For the formats that hold only one. */
    unsigned top;
    unsigned fail_on;
    unsigned *outcomes; /**< May be NULL. */
};

static void include(struct document *document, pfl_table table)
{
    document->tables[document->table_count++] = table;
    pfl_tables_add(&document->questions.tables, table);
}

static bool is_page(const struct pfl_output *output)
{
    return output->sink.format == PFL_TEXT || output->sink.format == PFL_MARKDOWN || output->sink.format == PFL_HTML;
}

static bool holds_one_table(const struct pfl_output *output)
{
    return output->sink.format == PFL_CSV || output->sink.format == PFL_TSV;
}

static pfl_error *write_table(const struct document *document, const struct pfl_answers *answers, pfl_table table,
                              struct pfl_output *output)
{
    struct ArrowArrayStream stream;
    TRY(pfl_spill_stream(document->questions.spill, answers->sources, answers->count + answers->combined, table,
                         &stream));
    return pfl_write_rows(&stream, pfl_schemas[table].name, output);
}

static bool stands_alone(const struct pfl_analysis *analysis, const struct pfl_table_set *combined)
{
    for (pfl_table_list table = analysis->stands_alone; combined && table && *table; table++)
        if (combined->of[**table].rows)
            return true;
    return combined && combined->of[TABLE_findings].rows;
}

static pfl_error *write_pages(const struct document *document, const struct pfl_answers *answers,
                              const struct pfl_job *job, struct pfl_page *page)
{
    pfl_describe_filters(page, document->trace);
    SCOPED(pfl_shared_timeline_free) struct pfl_shared_timeline timeline = {0};
    if (page->pictures && answers->count)
        TRY(pfl_shared_timeline_begin(document->trace, job, page, &timeline));
    const struct pfl_pages common = {.shown = document->questions.tables,
                                     .top = document->top,
                                     .trace = document->trace,
                                     .job = job,
                                     .timeline = &timeline,
                                     .parts = MAX(MIN(answers->count, PFL_MOST_PICTURED), 1)};
    SCOPED_FREE const struct pfl_table_set **sources = NULL;
    TRY(ALLOCATE(sources, answers->count));
    for (const struct pfl_analysis *const *lead = pfl_analyses; *lead; lead++) {
        struct pfl_pages pages = common;
        pages.sources = sources;
        for (size_t i = 0; i < answers->count + answers->combined; i++)
            if (answers->leads[i] == *lead)
                *(i < answers->count ? &sources[pages.count++] : &pages.combined) = &answers->sources[i];
        if (!(*lead)->write_pages || (!pages.count && !stands_alone(*lead, pages.combined)))
            continue;
        TRY((*lead)->write_pages(&pages, page));
    }
    if (timeline.block)
        TRY(pfl_shared_timeline_end(&common, answers->sources, answers->count));
    if (!page->title.size)
        page->title = pfl_cstr(pfl_name_inputs(page, document->trace));
    if (answers->failed)
        page->notice = pfl_cstr(pfl_page_format(page, "%zu of %zu sources could not be read.", answers->failed,
                                                document->trace->entries.count));
    pfl_add_sources_card(page, answers->sources, answers->count);
    return NULL;
}

// Besides the tables that every such document has, a report holds those of the kinds of sources in it.
static pfl_error *write_tables(const struct document *document, const struct pfl_answers *answers,
                               struct pfl_output *output)
{
    struct document whole = *document;
    pfl_table_bits more = answers->reported;
    for (size_t i = 0; i < document->table_count; i++)
        pfl_tables_remove(&more, document->tables[i]);
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (pfl_tables_have(more, table))
            include(&whole, table);
    bool json = output->sink.format == PFL_JSON;
    for (size_t i = 0; i < whole.table_count; i++) {
        if (json)
            pfl_putf(&output->text, "%s\"%s\": ", i ? ",\n" : "{\n", pfl_schemas[whole.tables[i]].name);
        TRY(write_table(document, answers, whole.tables[i], output));
    }
    pfl_puts(&output->text, json ? "\n}\n" : "");
    return NULL;
}

static pfl_error *write_answers(const struct document *document, const struct pfl_answers *answers,
                                struct pfl_output *output)
{
    pfl_table main_table = document->main_table;
    if (holds_one_table(output))
        return write_table(document, answers,
                           main_table == TABLE_profile ? *answers->first_lead->main_table : main_table, output);
    if (!is_page(output))
        return write_tables(document, answers, output);
    SCOPED_PAGE(page, output);
    if (main_table != TABLE_contents)
        TRY(write_pages(document, answers, output->job, &page));
    for (size_t i = 0; main_table == TABLE_contents && i < answers->count; i++)
        TRY(pfl_write_info(&answers->sources[i], &page));
    return pfl_page_write(&page, output);
}

// Offers the costliest functions whose names hold the one that was not found, or else the nearest in spelling.
static pfl_error *check_function(const char *wanted, pfl_table table, const struct pfl_answers *answers)
{
    enum { MOST_OFFERS = 5 };
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(hint);
    size_t offers = 0;
    bool sampled = false;
    for (size_t source = 0; source < answers->count; source++) {
        const struct pfl_table_set *tables = &answers->sources[source];
        if (tables->of[table].rows)
            return NULL;
        sampled |=
            tables->of[TABLE_summary].rows && pfl_str_is(summary_get(&tables->of[TABLE_summary], 0).table, "samples");
        for (size_t i = 0; i < tables->of[TABLE_profile].rows && offers < MOST_OFFERS; i++) {
            struct pfl_guess guess = {.word = wanted};
            const char *bare = pfl_buffer_set(&name, "'%.*s'",
                                              STR_ARGS(pfl_bare_name(profile_get(&tables->of[TABLE_profile], i).name)));
            bool offered = strstr(pfl_buffer_cstr(&hint), bare) != NULL;
            name.size -= name.size != 0;
            bare = pfl_buffer_cstr(&name) + (name.size != 0);
            pfl_guess_offer(&guess, bare);
            if (!offered && profile_get(&tables->of[TABLE_profile], i).total &&
                (guess.best || strcasestr(bare, wanted)))
                pfl_putf(&hint, "%s'%s'", offers++ ? ", " : "did you mean ", bare);
        }
    }
    if (table == TABLE_lines && !sampled)
        return pfl_usage("use --callers or --tree", "--lines needs samples; regions have no lines");
    pfl_puts(&hint, offers ? "?" : "`perfloom table profile` lists the names");
    return pfl_usage(pfl_buffer_cstr(&hint), "no function or region named '%s' has any cost", wanted);
}

// Of each source, if they are many.
static pfl_table_bits tables_written(const struct document *document, const struct pfl_output *output)
{
    if (is_page(output))
        return (pfl_table_bits){0};
    if (!holds_one_table(output))
        return document->questions.tables;
    pfl_table_bits tables = PFL_TABLE_BITS(&document->main_table);
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++)
        if ((*analysis)->main_table)
            pfl_tables_add(&tables, *(*analysis)->main_table);
    return tables;
}

static pfl_error *write_document(pfl_trace *trace, const struct document *document, struct pfl_output *output)
{
    size_t count = trace->entries.count;
    SCOPED(pfl_answers_free) struct pfl_answers answers = {0};
    SCOPED(pfl_combined_free) struct pfl_combined combining = {0};
    TRY(pfl_study_sources(trace, output->job, &document->questions, 0, count, count > 1, &combining, &answers));
    TRY(pfl_answers_require(&answers));
    if (document->questions.callers)
        TRY(check_function(document->questions.callers, TABLE_callers, &answers));
    if (document->questions.lines)
        TRY(check_function(document->questions.lines, TABLE_lines, &answers));
    struct pfl_criteria criteria = pfl_criteria_of(document->questions.gate, document->questions.threshold_percent);
    TRY(pfl_require_gated_metric(&criteria, answers.sources, answers.count));
    TRY(write_answers(document, &answers, output));
    TRY(pfl_output_finish(output));
    struct pfl_gate gate = {document->fail_on, output->job};
    TRY(pfl_gate_check(&gate, answers.sources, answers.count + answers.combined));
    if (document->outcomes)
        *document->outcomes = gate.outcomes;
    if (answers.failed)
        return pfl_fail(PFL_PARTIAL, NULL, NULL, "%zu of %zu sources could not be read", answers.failed, count);
    return NULL;
}

pfl_error *pfl_report(pfl_trace *trace, const struct pfl_report_options *options, const struct pfl_sink *sink)
{
    ENTER_LIBRARY;
    struct pfl_report_options taken;
    struct pfl_job job = pfl_job_begin(&trace->caller);
    SCOPED(pfl_output_free) struct pfl_output output = {.job = &job};
    TRY(TAKE_OPTIONS(options, &taken));
    TRY(pfl_take_picture_sink(sink, PFL_HTML, &output));
    if (taken.tree + !!taken.callers + !!taken.lines > 1 && holds_one_table(&output))
        return pfl_usage("ask for one at a time, or use --format json",
                         "CSV and TSV hold one table, so only one of the tree, callers and lines");
    struct document document = {
        .trace = trace,
        .questions = {.callers = taken.callers,
                      .lines = taken.lines,
                      .least_share = taken.min_percent ? taken.min_percent / 100 : PFL_DEFAULT_LEAST_SHARE,
                      .depth = taken.depth,
                      .gate = taken.gate,
                      .threshold_percent = taken.threshold_percent,
                      .for_page = is_page(&output),
                      .most_rows = is_page(&output) ? 0 : taken.top,
                      .demangle_regions = is_page(&output) && !trace->settings.options.no_demangle},
        .main_table = taken.lines     ? TABLE_lines
                      : taken.callers ? TABLE_callers
                      : taken.tree    ? TABLE_call_tree
                                      : TABLE_profile,
        .top = taken.top,
        .fail_on = taken.fail_on,
        .outcomes = taken.outcomes,
    };
    const pfl_table always[] = {TABLE_sources,  TABLE_summary,       TABLE_findings,   TABLE_profile,
                                TABLE_hot_path, TABLE_track_profile, TABLE_diagnostics};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        include(&document, always[i]);
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++) {
        pfl_tables_join(&document.questions.tables, pfl_tables_of((*analysis)->reported));
        if (output.sink.format == PFL_HTML)
            pfl_tables_join(&document.questions.tables, pfl_tables_of((*analysis)->pictured));
    }
    if (taken.tree)
        include(&document, TABLE_call_tree);
    if (taken.lines)
        include(&document, TABLE_lines);
    if (taken.callers)
        include(&document, TABLE_callers);
    SCOPED(pfl_spill_free) struct pfl_spill spill = {tables_written(&document, &output)};
    document.questions.spill = &spill;
    return write_document(trace, &document, &output);
}

pfl_error *pfl_info(pfl_trace *trace, const struct pfl_sink *sink)
{
    ENTER_LIBRARY;
    struct pfl_job job = pfl_job_begin(&trace->caller);
    SCOPED(pfl_output_free) struct pfl_output output = {.job = &job};
    TRY(pfl_take_sink(sink, &output));
    struct document document = {trace, .main_table = TABLE_contents};
    const pfl_table always[] = {TABLE_sources, TABLE_metadata, TABLE_metrics, TABLE_contents, TABLE_diagnostics};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        include(&document, always[i]);
    SCOPED(pfl_spill_free) struct pfl_spill spill = {tables_written(&document, &output)};
    document.questions.spill = is_page(&output) ? NULL : &spill; // Every source gets its page.
    return write_document(trace, &document, &output);
}
