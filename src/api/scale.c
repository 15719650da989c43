// `scale`: two tables, shown as a page to people and as rows to programs.
#include "api/kept.h"
#include "api/options.h"
#include "api/pages.h"
#include "api/start.h"
#include "output/rows.h"
#include "subjects/mpi/scaling/scaling.h"
#include "subjects/profile/parallel_runs.h"
#include "table/arrow.h"

struct scaled {
    struct pfl_answers answers;
    struct pfl_table_set whole;
};

static void free_scaled(void *state)
{
    struct scaled *scaled = state;
    if (!scaled)
        return;
    pfl_answers_free(&scaled->answers);
    pfl_table_set_free(&scaled->whole);
    free(scaled);
}

static pfl_error *study(pfl_trace *trace, const struct pfl_job *job, const struct pfl_scale_options *options,
                        bool for_page, struct scaled *out)
{
    struct pfl_questions questions = {.tables = PFL_TABLE_BITS(PFL_RUN_TABLES, &TABLE_diagnostics),
                                      .demangle_regions = for_page && !trace->settings.options.no_demangle};
    for (size_t i = 0; i < trace->names.patterns.count; i++)
        if (trace->names.patterns.at[i].rule != PFL_HIDE)
            return pfl_usage("use --hide, or `perfloom compare` on two of the runs",
                             "scale accounts for all of the elapsed time, so --focus and --ignore do not apply");
    SCOPED(pfl_combined_free) struct pfl_combined combining = {0};
    TRY(pfl_study_sources(trace, job, &questions, 0, trace->entries.count, false, &combining, &out->answers));
    TRY(pfl_table_set_init(&out->whole, PFL_NONE, NULL));
    return pfl_list_scaling(&out->answers, job, options->weak, for_page ? 0 : options->top, &out->whole);
}

static pfl_error *write_tables(const struct scaled *scaled, struct pfl_output *output)
{
    const pfl_table tables[] = {TABLE_scaling, TABLE_scaling_profile, TABLE_sources, TABLE_metadata, TABLE_diagnostics};
    bool json = output->sink.format == PFL_JSON,
         just_one = output->sink.format == PFL_CSV || output->sink.format == PFL_TSV;
    for (size_t i = 0; i < (just_one ? 1 : COUNT_OF(tables)); i++) {
        const char *name = pfl_schemas[tables[i]].name;
        if (json)
            pfl_putf(&output->text, "%s\"%s\": ", i ? ",\n" : "{\n", name);
        struct ArrowArrayStream stream;
        if (pfl_schemas[tables[i]].origin == PFL_REPORTED)
            TRY(pfl_arrow_stream_of(&scaled->whole, 1, tables[i], &stream));
        else
            TRY(pfl_arrow_stream_of(scaled->answers.sources, scaled->answers.count, tables[i], &stream));
        TRY(pfl_write_rows(&stream, name, output));
    }
    pfl_puts(&output->text, json ? "\n}\n" : "");
    return NULL;
}

static pfl_error *write_page(pfl_trace *trace, const struct scaled *scaled, const struct pfl_scale_options *options,
                             struct pfl_output *output)
{
    SCOPED_PAGE(page, output);
    const char *filters = pfl_describe_filters(&page, trace);
    if (*filters)
        page.filters = pfl_cstr(pfl_page_format(&page, "Filtered by %s", filters));
    TRY(pfl_write_scaling_page(&scaled->whole, options->weak, options->top, &page));
    pfl_add_sources_card(&page, scaled->answers.sources, scaled->answers.count);
    return pfl_page_write(&page, output);
}

pfl_error *pfl_scale_keeping(pfl_trace *trace, const struct pfl_scale_options *options, const struct pfl_sink *sink,
                             struct pfl_kept *kept)
{
    ENTER_LIBRARY;
    struct pfl_scale_options taken;
    struct pfl_job job = pfl_job_begin(&trace->caller);
    SCOPED(pfl_output_free) struct pfl_output output = {.job = &job};
    TRY(TAKE_OPTIONS(options, &taken));
    TRY(pfl_take_picture_sink(sink, PFL_HTML, &output));
    bool is_page =
        output.sink.format == PFL_TEXT || output.sink.format == PFL_MARKDOWN || output.sink.format == PFL_HTML;
    if (!kept->scans[is_page]) {
        struct scaled *scaled;
        TRY(ALLOCATE(scaled, 1));
        pfl_error *error = study(trace, &job, &taken, is_page, scaled);
        if (error) {
            free_scaled(scaled);
            return error;
        }
        kept->scans[is_page] = scaled;
        kept->free_scan = free_scaled;
    }
    TRY(is_page ? write_page(trace, kept->scans[is_page], &taken, &output)
                : write_tables(kept->scans[is_page], &output));
    return pfl_output_finish(&output);
}

pfl_error *pfl_scale(pfl_trace *trace, const struct pfl_scale_options *options, const struct pfl_sink *sink)
{
    SCOPED(pfl_kept_free) struct pfl_kept kept = {0};
    return pfl_scale_keeping(trace, options, sink, &kept);
}
