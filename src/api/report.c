// `report` and `info`: each is an ordered list of tables, shown as pages to people and as rows to programs.
#include "api/kept.h"
#include "api/options.h"
#include "api/pages.h"
#include "api/start.h"
#include "engine/study.h"
#include "output/info.h"
#include "output/rows.h"
#include "subjects/profile/sum/sum.h"
#include "subjects/subject.h"
#include "symbols/demangle.h"
#include "table/schemas/listings.h"

enum { MOST_HELD = 4 };

struct document {
    pfl_trace *trace;
    struct pfl_questions questions;
    pfl_table tables[PFL_MOST_TABLES];
    size_t table_count;
    size_t asked; /**< How many of them the options ask for in particular. They come last. */
    bool is_info;
    unsigned top;
    struct pfl_spill spill;
    struct pfl_combined combining;
    struct pfl_answers answers;
    bool serves_tables, serves_pages;
};

/** Opening a source may mean unpacking or indexing it, which is not worth doing twice. */
struct held_sources {
    pfl_trace *trace;
    struct pfl_opened *of[MOST_HELD];
};

static void free_document(void *scan)
{
    struct document *document = scan;
    if (!document)
        return;
    pfl_answers_free(&document->answers);
    pfl_combined_free(&document->combining);
    pfl_spill_free(&document->spill);
    pfl_trace_release(document->trace);
    free(document);
}

static void drop_document(struct document **document)
{
    free_document(*document);
}

static pfl_error *new_document(pfl_trace *trace, struct document **out)
{
    TRY(ALLOCATE(*out, 1));
    pfl_trace_retain(trace);
    (*out)->trace = trace;
    return NULL;
}

void pfl_kept_free(struct pfl_kept *kept)
{
    for (size_t i = 0; i < COUNT_OF(kept->scans); i++)
        if (kept->scans[i] && (!i || kept->scans[i] != kept->scans[0]))
            kept->free_scan(kept->scans[i]);
}

// The study reports any fault.
static void hold_sources(struct held_sources *held, const struct pfl_job *job)
{
    size_t count = held->trace->entries.count;
    for (uint32_t i = 0; count <= MOST_HELD && i < count; i++) {
        struct pfl_opened *opened;
        pfl_error *error = pfl_source_acquire(held->trace, job, i, &opened);
        held->of[i] = error ? NULL : opened;
        pfl_error_free(error);
    }
}

static void release_sources(struct held_sources *held)
{
    for (uint32_t i = 0; i < MOST_HELD; i++)
        if (held->of[i])
            pfl_source_release(held->trace, i);
}

static void release_handle(pfl_trace **trace)
{
    if (*trace)
        pfl_trace_release(*trace);
}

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

static pfl_error *write_table(const struct document *document, pfl_table table, struct pfl_output *output)
{
    const struct pfl_answers *answers = &document->answers;
    struct ArrowArrayStream stream;
    TRY(pfl_spill_stream(document->questions.spill, answers->sources, answers->count + answers->combined, table,
                         &stream));
    return pfl_write_rows(&stream, pfl_schemas[table].name, output);
}

// Besides the tables that every such document has, a report holds those of the kinds of sources in it.
static pfl_error *write_tables(const struct document *document, struct pfl_output *output)
{
    pfl_table tables[PFL_MOST_TABLES];
    size_t count = 0;
    pfl_table_bits more = document->answers.reported;
    for (; count < document->table_count; count++)
        pfl_tables_remove(&more, tables[count] = document->tables[count]);
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (pfl_tables_have(more, table))
            tables[count++] = table;
    bool json = output->sink.format == PFL_JSON;
    for (size_t i = 0; i < count; i++) {
        if (json)
            pfl_putf(&output->text, "%s\"%s\": ", i ? ",\n" : "{\n", pfl_schemas[tables[i]].name);
        TRY(write_table(document, tables[i], output));
    }
    pfl_puts(&output->text, json ? "\n}\n" : "");
    return NULL;
}

// For the formats that hold only one.
static pfl_table main_table(const struct document *document, const struct pfl_analysis *lead)
{
    return document->is_info ? TABLE_contents
           : document->asked ? document->tables[document->table_count - 1]
                             : *lead->main_table;
}

static pfl_error *write_answers(const struct document *document, struct pfl_output *output)
{
    const struct pfl_answers *answers = &document->answers;
    if (holds_one_table(output))
        return write_table(document, main_table(document, answers->first_lead), output);
    if (!is_page(output))
        return write_tables(document, output);
    SCOPED_PAGE(page, output);
    if (!document->is_info)
        TRY(pfl_build_report_page(document->trace, answers, document->questions.tables, document->top, output->job,
                                  &page));
    for (size_t i = 0; document->is_info && i < answers->count; i++)
        TRY(pfl_write_info(&answers->sources[i], &page));
    return pfl_page_write(&page, output);
}

/** `output` is NULL if any form of tables may be wanted. */
static pfl_table_bits tables_written(const struct document *document, const struct pfl_output *output)
{
    if (output && is_page(output))
        return (pfl_table_bits){0};
    if (!output || !holds_one_table(output))
        return document->questions.tables;
    pfl_table_bits tables = {0};
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++)
        if ((*analysis)->main_table)
            pfl_tables_add(&tables, main_table(document, *analysis));
    return tables;
}

// What a question names may be in the recording, and only not in what the filter keeps.
static pfl_error *mention_filter(const pfl_trace *trace, pfl_error *error)
{
    if (!error || error->code != PFL_USAGE || !trace->names.patterns.count)
        return error;
    SCOPED_BUFFER(hint);
    pfl_puts(&hint, "the filter may have taken it out, so try without");
    for (size_t i = 0; i < trace->names.patterns.count; i++)
        pfl_putf(&hint, "%s %s", i ? " and" : "", pfl_name_rule_options[trace->names.patterns.at[i].rule]);
    if (error->hint)
        pfl_putf(&hint, "; otherwise, %s", error->hint);
    return pfl_error_with_hint(error, pfl_buffer_cstr(&hint));
}

static pfl_error *study(struct document *document, const struct pfl_job *job)
{
    size_t count = document->trace->entries.count;
    TRY(pfl_study_sources(document->trace, job, &document->questions, 0, count, count > 1, &document->combining,
                          &document->answers));
    TRY(pfl_answers_require(&document->answers));
    for (const struct pfl_subject **subject = pfl_subjects; *subject; subject++)
        if ((*subject)->check_answers)
            TRY(mention_filter(document->trace, (*subject)->check_answers(&document->questions, &document->answers)));
    return NULL;
}

static pfl_error *write_document(const struct document *document, const struct pfl_report_options *options,
                                 struct pfl_output *output)
{
    const struct pfl_answers *answers = &document->answers;
    TRY(write_answers(document, output));
    TRY(pfl_output_finish(output));
    unsigned outcomes = 0;
    for (const struct pfl_subject **subject = pfl_subjects; *subject; subject++)
        if ((*subject)->judge)
            TRY((*subject)->judge(answers, options->fail_on, output->job, &outcomes));
    if (options->outcomes)
        *options->outcomes = outcomes;
    if (answers->failed)
        return pfl_fail(PFL_PARTIAL, NULL, NULL, "%zu of %zu sources could not be read", answers->failed,
                        pfl_count_files_read(document->trace));
    return NULL;
}

static void choose_tables(struct document *document, const struct pfl_report_options *options)
{
    include(document, TABLE_sources);
    include(document, TABLE_summary);
    include(document, TABLE_findings);
    for (const struct pfl_subject **subject = pfl_subjects; *subject; subject++)
        for (pfl_table_list table = (*subject)->always; table && *table; table++)
            include(document, **table);
    include(document, TABLE_diagnostics);
    for (const struct pfl_subject **subject = pfl_subjects; *subject; subject++) {
        pfl_table asked[PFL_MOST_TABLES];
        size_t count = (*subject)->list_asked ? (*subject)->list_asked(options, asked) : 0;
        for (size_t i = 0; i < count; i++, document->asked++)
            include(document, asked[i]);
    }
}

// A document that is kept serves all pages or all tables. That of one source serves both, unless `top` cuts its tables.
static void plan_report(struct document *document, const struct pfl_report_options *options,
                        const struct pfl_output *output, bool is_kept)
{
    bool serves_both = is_kept && document->trace->entries.count == 1 && !options->top && is_page(output);
    document->serves_pages = is_page(output);
    document->serves_tables = serves_both || !is_page(output);
    document->top = options->top;
    document->questions = (struct pfl_questions){
        .callers = options->callers,
        .lines = options->lines,
        .callees = options->callees,
        .by = options->by,
        .source = options->source,
        .annotate = options->annotate,
        .least_share = options->min_percent ? options->min_percent / 100 : PFL_DEFAULT_LEAST_SHARE,
        .depth = options->depth,
        .gate = options->gate,
        .threshold_percent = options->threshold_percent,
        .for_page = !document->serves_tables,
        .most_rows = document->serves_tables ? options->top : 0,
        .demangle_regions = document->serves_pages && !document->trace->settings.options.no_demangle,
        .spill = &document->spill,
        .packs = true,
    };
    choose_tables(document, options);
    for (const struct pfl_analysis *const *analysis = pfl_analyses; *analysis; analysis++) {
        pfl_tables_join(&document->questions.tables, pfl_tables_of((*analysis)->reported));
        if (is_kept ? document->serves_pages : output->sink.format == PFL_HTML)
            pfl_tables_join(&document->questions.tables, pfl_tables_of((*analysis)->pictured));
    }
    document->spill.tables = tables_written(document, is_kept && !is_page(output) ? NULL : output);
}

// Tables keep the names of regions as they are stored.
static bool has_mangled_regions(const struct pfl_source *source)
{
    SCOPED_BUFFER(shown);
    for (pfl_name name = 1; pfl_tables_have(source->fills, TABLE_call_paths) && name <= source->names.count; name++) {
        shown.size = 0;
        pfl_put_demangled(&shown, pfl_dict_cstr(&source->names, name));
        if (strcmp(pfl_buffer_cstr(&shown), pfl_dict_cstr(&source->names, name)) != 0)
            return true;
    }
    return false;
}

pfl_error *pfl_report_keeping(pfl_trace *trace, const struct pfl_report_options *options, const struct pfl_sink *sink,
                              struct pfl_kept *kept)
{
    ENTER_LIBRARY;
    struct pfl_report_options taken;
    struct pfl_job job = pfl_job_begin(&trace->caller);
    SCOPED(pfl_output_free) struct pfl_output output = {.job = &job};
    TRY(TAKE_OPTIONS(options, &taken));
    TRY(pfl_take_picture_sink(sink, PFL_HTML, &output));
    if (taken.tree + !!taken.callers + !!taken.callees + !!taken.by + !!taken.lines + !!taken.source +
                !!taken.annotate >
            1 &&
        holds_one_table(&output))
        return pfl_usage("ask for one at a time, or use --format json",
                         "CSV and TSV hold one table, and the options ask for several");
    SCOPED(release_handle) pfl_trace *summed = NULL;
    const struct document *known = kept ? kept->scans[is_page(&output)] : NULL;
    if (!known)
        TRY(pfl_sum_profiles(trace, &job, &summed));
    trace = known ? known->trace : summed ? summed : trace;
    SCOPED(release_sources) struct held_sources held = {trace};
    if (output.sink.format == PFL_HTML)
        hold_sources(&held, &job);
    if (known)
        return write_document(known, &taken, &output);

    SCOPED(drop_document) struct document *document = NULL;
    TRY(new_document(trace, &document));
    plan_report(document, &taken, &output, kept != NULL);
    bool may_differ = document->serves_tables && document->questions.demangle_regions;
    if (may_differ && !held.of[0])
        TRY(pfl_source_acquire(trace, &job, 0, &held.of[0]));
    TRY(study(document, &job));
    if (!kept)
        return write_document(document, &taken, &output);
    kept->free_scan = free_document;
    kept->scans[is_page(&output)] = document;
    if (document->serves_tables && !kept->scans[0] && !(may_differ && has_mangled_regions(held.of[0]->source)))
        kept->scans[0] = document;
    document = NULL;
    return write_document(kept->scans[is_page(&output)], &taken, &output);
}

pfl_error *pfl_report(pfl_trace *trace, const struct pfl_report_options *options, const struct pfl_sink *sink)
{
    return pfl_report_keeping(trace, options, sink, NULL);
}

pfl_error *pfl_info(pfl_trace *trace, const struct pfl_sink *sink)
{
    ENTER_LIBRARY;
    struct pfl_job job = pfl_job_begin(&trace->caller);
    SCOPED(pfl_output_free) struct pfl_output output = {.job = &job};
    TRY(pfl_take_sink(sink, &output));
    SCOPED(drop_document) struct document *document = NULL;
    TRY(new_document(trace, &document));
    document->is_info = document->questions.packs = true;
    const pfl_table always[] = {TABLE_sources, TABLE_metadata, TABLE_metrics, TABLE_contents, TABLE_diagnostics};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        include(document, always[i]);
    document->spill.tables = tables_written(document, &output);
    document->questions.spill = is_page(&output) ? NULL : &document->spill; // Every source gets its page.
    TRY(study(document, &job));
    return write_document(document, &(struct pfl_report_options){0}, &output);
}
