// The analysis of I/O logs, which runs the stages in turn: sums/ adds up a log's records, rules/ diagnoses the sums,
// log_tables.c lists them, and combined.c adds each log to the totals of all.
#include "subjects/io/combined.h"
#include "subjects/io/log_tables.h"
#include "subjects/io/page/pages.h"
#include "subjects/io/rules/diagnose.h"
#include "subjects/io/subject.h"
#include "subjects/io/sums/heatmap.h"
#include "subjects/io/tables.h"

/** Files that a page can list for each layer, besides those that findings name. */
enum { MOST_FILES_ON_A_PAGE = 500 };

#define REPORTED                                                                                                   \
    &TABLE_io_overview, &TABLE_io_summary, &TABLE_io_costs, &TABLE_io_operations, &TABLE_io_sizes,                 \
        &TABLE_io_common_sizes, &TABLE_io_patterns, &TABLE_io_file_kinds, &TABLE_io_files, &TABLE_io_file_systems, \
        &TABLE_io_ranks, &TABLE_io_osts, &TABLE_io_heatmap, &TABLE_io_combined

struct state {
    struct pfl_study *study;
    struct pfl_io_job job;
    bool draws_bins; /**< The heatmap comes from the heatmap module. */
    struct pfl_io_heatmap heatmap;
    struct pfl_io_findings findings;
    struct pfl_reducer reducer;
};

static bool wants_rules(const struct pfl_study *study)
{
    return pfl_study_wants(study, TABLE_findings) || (pfl_study_wants(study, TABLE_io_combined) && study->among > 1);
}

// The heatmap module sees all I/O, where DXT may have run out of room. Only DXT can be narrowed by file or zoomed.
static void request_heatmap(struct state *io)
{
    struct pfl_study *study = io->study;
    const struct pfl_open_options *options = &study->source->settings->options;
    bool narrowed = pfl_filter_has_window(study->filter) || (options->include_names && *options->include_names) ||
                    (options->exclude_names && *options->exclude_names);
    bool traced = pfl_tables_have(study->source->fills, TABLE_dxt) &&
                  (narrowed || !pfl_tables_have(study->source->fills, TABLE_heatmap));
    study->request.columns[traced ? TABLE_dxt : TABLE_heatmap] = PFL_ALL_COLUMNS;
    io->draws_bins = !traced;
    int64_t end = MAX(pfl_seconds_to_ns(io->job.header.run_time), 0);
    io->heatmap = (struct pfl_io_heatmap){io->job.header.nprocs, MIN(MAX(study->filter->from, 0), end),
                                          MIN(study->filter->to, end)};
}

static bool is_picked(const struct pfl_study *study, const struct pfl_io_kind *kind)
{
    return !study->filter->metric ||
           study->filter->metric == pfl_dict_find(&study->source->names, pfl_cstr(kind->name));
}

// NULL unless the table has records that are wanted.
static struct pfl_io_layer *layer_of(struct state *io, pfl_table table)
{
    for (size_t i = 0; i < IO_LAYERS; i++)
        if (*pfl_io_kinds[i].table == table && io->reducer.columns[table])
            return &io->job.layers[i];
    return NULL;
}

static pfl_error *take_part(void *state, unsigned part, const struct pfl_batch *batch, size_t stride)
{
    return pfl_io_layer_take_part(layer_of(state, batch->schema->table), part, batch, stride);
}

static pfl_error *settle_part(void *state, unsigned part, pfl_table table, bool counts)
{
    return pfl_io_layer_settle_part(layer_of(state, table), part, counts);
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct state *io;
    TRY(ALLOCATE(io, 1));
    *state = io;
    io->study = study;
    pfl_io_job_init(&io->job, study->source);
    bool only_heatmap = pfl_tables_are_same(study->questions->tables, PFL_TABLE_BITS(&TABLE_io_heatmap));
    for (size_t i = 0; i < IO_LAYERS; i++) {
        const struct pfl_io_kind *kind = &pfl_io_kinds[i];
        if (is_picked(study, kind) && !only_heatmap)
            io->reducer.columns[*kind->table] = pfl_io_columns_of(kind);
    }
    io->reducer.context = io;
    io->reducer.take = take_part;
    io->reducer.settle = settle_part;
    study->request.reducer = &io->reducer;
    if (wants_rules(study) || pfl_study_wants(study, TABLE_io_osts))
        study->request.columns[TABLE_lustre_components] = study->request.columns[TABLE_lustre_stripes] =
            PFL_ALL_COLUMNS;
    if (pfl_study_wants(study, TABLE_io_heatmap))
        request_heatmap(io);
    if (wants_rules(study))
        study->request.columns[TABLE_heatmap] = PFL_ALL_COLUMNS;
    return NULL;
}

// A log is one partition, so batches come one at a time.
static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct state *io = state;
    struct pfl_io_layer *layer = layer_of(io, batch->schema->table);
    if (layer)
        return pfl_io_layer_take(layer, batch);
    if (io->study->request.columns[batch->schema->table] != PFL_ALL_COLUMNS)
        return NULL;
    if (batch->schema->table == TABLE_heatmap) {
        pfl_io_check_bins(batch, &io->job.impossible_bins);
        return io->draws_bins ? pfl_io_heatmap_take(&io->heatmap, batch) : NULL;
    }
    TRY(pfl_striping_take(&io->job.striping, batch));
    return pfl_io_heatmap_take(&io->heatmap, batch);
}

static size_t files_to_rank(const struct pfl_study *study)
{
    if (!pfl_study_wants(study, TABLE_io_files))
        return 0;
    return study->questions->for_page ? MOST_FILES_ON_A_PAGE : pfl_rows_to_list(study, SIZE_MAX);
}

static pfl_error *hand_over(const struct pfl_io_findings *findings, struct pfl_findings *out)
{
    SCOPED_BUFFER(message);
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct pfl_io_finding *found = &findings->list.at[i];
        pfl_puts(&message, found->message);
        struct pfl_finding finding = {pfl_cstr(found->rule), pfl_cstr(found->subject), .warning = found->warning,
                                      .share = found->share};
        TRY(pfl_findings_add(out, finding, &message));
    }
    return VEC_PUSH(&out->covered, "partial_module");
}

static pfl_error *finish(void *state)
{
    struct state *io = state;
    struct pfl_study *study = io->study;
    TRY(pfl_io_job_conclude(&io->job, files_to_rank(study), study->job->caller->pool));
    if (wants_rules(study)) {
        TRY(pfl_io_diagnose(&io->job, &io->findings));
        TRY(hand_over(&io->findings, &study->findings));
    }
    bool for_page = study->questions->for_page;
    bool with_evidence = for_page || pfl_study_wants(study, TABLE_io_evidence);
    struct pfl_io_listing wanted = {study->questions->tables, for_page ? 0 : pfl_rows_to_list(study, SIZE_MAX),
                                    with_evidence && pfl_study_wants(study, TABLE_io_files) ? &io->findings : NULL};
    TRY(pfl_io_list_job(&io->job, &wanted, study->out));
    return pfl_io_heatmap_list(&io->heatmap, &study->source->names, study->out->of[TABLE_io_heatmap]);
}

static void destroy(void *state)
{
    struct state *io = state;
    pfl_io_findings_free(&io->findings);
    pfl_io_heatmap_free(&io->heatmap);
    pfl_io_job_free(&io->job);
    free(io);
}

static pfl_error *combine(void **combined, void *state)
{
    const struct state *io = state;
    const struct pfl_study *study = io->study;
    if (study->among < 2 || !wants_rules(study))
        return NULL;
    if (!*combined && !(*combined = pfl_io_totals_create(study->questions->for_page)))
        return pfl_no_memory();
    return pfl_io_totals_add(*combined, study->trace->entries.at[study->source->number].path, &io->job, &io->findings);
}

static pfl_error *conclude(void *combined, struct pfl_table_set *out)
{
    return pfl_io_totals_list(combined, out);
}

static void destroy_combined(void *combined)
{
    pfl_io_totals_destroy(combined);
}

const struct pfl_analysis pfl_io_analysis = {
    .needs = PFL_LIST(&TABLE_io_logs),
    .gives = PFL_LIST(REPORTED, &TABLE_profile, &TABLE_findings),
    .reported = PFL_LIST(REPORTED),
    .main_table = &TABLE_io_summary,
    .create = create,
    .take = take,
    .finish = finish,
    .destroy = destroy,
    .combine = combine,
    .conclude = conclude,
    .destroy_combined = destroy_combined,
    .for_combining = PFL_LIST(&TABLE_io_combined, &TABLE_io_functions),
    .write_pages = pfl_write_io_pages,
    .pictured = PFL_LIST(&TABLE_io_evidence),
    .stands_alone = PFL_LIST(&TABLE_io_combined),
};
