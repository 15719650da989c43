#include "subjects/io/io.h"

#include <inttypes.h>

#include "output/page.h"
#include "subjects/io/rules.h"
#include "subjects/io/subject.h"
#include "subjects/io/tables.h"

/** Files that a page can list, for each layer. */
enum { MOST_FILES_ON_A_PAGE = 500 };

#define REPORTED                                                                                                   \
    &TABLE_io_overview, &TABLE_io_summary, &TABLE_io_costs, &TABLE_io_operations, &TABLE_io_sizes,                 \
        &TABLE_io_common_sizes, &TABLE_io_patterns, &TABLE_io_file_kinds, &TABLE_io_files, &TABLE_io_file_systems, \
        &TABLE_io_ranks, &TABLE_io_osts, &TABLE_io_heatmap, &TABLE_io_combined

struct pfl_str pfl_io_program(const struct pfl_io *io)
{
    struct pfl_str exe = io->job.exe;
    size_t start = 0, end = 0;
    for (; end < exe.size && exe.at[end] != ' '; end++)
        start = exe.at[end] == '/' ? end + 1 : start;
    return (struct pfl_str){exe.at + start, end - start};
}

const char *pfl_io_name_of(const struct pfl_io_file *file, struct pfl_buffer *scratch)
{
    return file->name && *file->name ? file->name : pfl_buffer_set(scratch, "%" PRIu64, file->id);
}

static bool wants_rules(const struct pfl_study *study)
{
    return pfl_study_wants(study, TABLE_findings) || (pfl_study_wants(study, TABLE_io_combined) && study->among > 1);
}

// The heatmap module sees all I/O, where DXT may have run out of room. Only DXT can be narrowed by file or zoomed.
static void request_heat(struct pfl_io *io)
{
    struct pfl_study *study = io->study;
    const struct pfl_open_options *options = &study->source->settings->options;
    bool narrowed = pfl_filter_has_window(study->filter) || (options->include_names && *options->include_names) ||
                    (options->exclude_names && *options->exclude_names);
    bool traced = pfl_tables_have(study->source->fills, TABLE_dxt) &&
                  (narrowed || !pfl_tables_have(study->source->fills, TABLE_heatmap));
    study->request.columns[traced ? TABLE_dxt : TABLE_heatmap] = PFL_ALL_COLUMNS;
    int64_t end = MAX(pfl_seconds_to_ns(io->job.run_time), 0);
    io->heat = (struct pfl_heat){io->job.nprocs, MIN(MAX(study->filter->from, 0), end), MIN(study->filter->to, end)};
}

static bool is_picked(const struct pfl_study *study, const struct pfl_io_kind *kind)
{
    return !study->filter->metric ||
           study->filter->metric == pfl_dict_find(&study->source->names, pfl_cstr(kind->name));
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct pfl_io *io;
    TRY(ALLOCATE(io, 1));
    *state = io;
    io->study = study;
    io->job = io_logs_get(&study->source->held.of[TABLE_io_logs], 0);
    const struct pfl_batch *modules = &study->source->held.of[TABLE_io_modules];
    for (size_t i = 0; i < IO_LAYERS; i++) {
        struct pfl_io_layer *layer = &io->layers[i];
        layer->kind = &pfl_io_kinds[i];
        layer->job_ranks = io->job.nprocs;
        for (size_t row = 0; row < modules->rows; row++)
            layer->partial |= io_modules_of(modules).partial[row] &&
                              pfl_str_is(io_modules_get(modules, row).module, layer->kind->name);
        if (is_picked(study, layer->kind) &&
            !pfl_tables_are_same(study->questions->tables, PFL_TABLE_BITS(&TABLE_io_heatmap))) {
            layer->namer = study->source;
            study->request.columns[*layer->kind->table] |= pfl_io_columns_of(layer->kind);
        }
    }
    if (wants_rules(study) || pfl_study_wants(study, TABLE_io_osts))
        study->request.columns[TABLE_lustre_components] = study->request.columns[TABLE_lustre_stripes] =
            PFL_ALL_COLUMNS;
    if (pfl_study_wants(study, TABLE_io_heatmap))
        request_heat(io);
    return NULL;
}

// A log is one partition, so batches come one at a time.
static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct pfl_io *io = state;
    for (size_t i = 0; i < IO_LAYERS; i++)
        if (*pfl_io_kinds[i].table == batch->schema->table)
            return io->layers[i].namer ? pfl_io_layer_take(&io->layers[i], batch) : NULL;
    if (io->study->request.columns[batch->schema->table] != PFL_ALL_COLUMNS)
        return NULL;
    TRY(pfl_striping_take(&io->striping, batch));
    return pfl_heat_take(&io->heat, batch);
}

static size_t files_to_rank(const struct pfl_study *study)
{
    if (!pfl_study_wants(study, TABLE_io_files))
        return 0;
    return study->questions->for_page ? MOST_FILES_ON_A_PAGE : pfl_rows_to_list(study, SIZE_MAX);
}

static pfl_error *finish(void *state)
{
    struct pfl_io *io = state;
    for (size_t i = 0; i < IO_LAYERS; i++) {
        struct pfl_io_layer *layer = &io->layers[i];
        pfl_io_layer_conclude(layer);
        TRY(pfl_io_take_census(layer, files_to_rank(io->study), io->study->job->caller->pool, &io->censuses[i]));
        if (layer->files.count && (!io->lead || layer->time_by_slowest > io->io_time)) {
            io->lead = layer;
            io->io_time = layer->time_by_slowest;
        }
    }
    pfl_striping_conclude(&io->striping);
    TRY(pfl_io_spread_over_osts(io));
    if (wants_rules(io->study))
        TRY(pfl_io_apply_rules(io));
    return pfl_io_list(io);
}

static void destroy(void *state)
{
    struct pfl_io *io = state;
    for (size_t i = 0; i < IO_LAYERS; i++) {
        pfl_io_layer_free(&io->layers[i]);
        pfl_io_census_free(&io->censuses[i]);
    }
    pfl_striping_free(&io->striping);
    pfl_heat_free(&io->heat);
    free(io->osts.at);
    pfl_arena_free(&io->subjects);
    free(io);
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
    .combine = pfl_io_combine,
    .conclude = pfl_io_conclude_combined,
    .destroy_combined = pfl_io_destroy_combined,
    .for_combining = PFL_LIST(&TABLE_io_combined, &TABLE_io_functions),
    .write_pages = pfl_write_io_pages,
};
