// --save and --resume. The file is a results file whose configurations are commits. It holds no state of the search,
// which takes the same way again when it is given the same rounds.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "run/bisect/bisect.h"
#include "subjects/results/set.h"

enum { MOST_ROUNDS = 1 << 24 };

#define IDENTITY_KEY "bisect"

void bisect_file_free(struct pfl_bisect_file *file)
{
    pfl_answers_free(&file->answers);
    pfl_combined_free(&file->combining);
    if (file->trace)
        pfl_trace_release(file->trace);
}

pfl_error *bisect_read_file(const struct pfl_bisect *bisect, const char *path, pfl_table_bits tables,
                            struct pfl_bisect_file *out)
{
    struct pfl_open_options options = *bisect->plan.options.open;
    options.warn = NULL;
    TRY(pfl_trace_create((const char *[]){path, NULL}, &options, &out->trace));
    struct pfl_job job = pfl_job_begin(&out->trace->caller);
    TRY(pfl_study_sources(out->trace, &job, &(struct pfl_questions){tables}, 0, 1, false, &out->combining,
                          &out->answers));
    return pfl_answers_require(&out->answers);
}

static pfl_error *identify(struct pfl_bisect *bisect)
{
    SCOPED_BUFFER(text);
    pfl_putf(&text, "%s %s %s\n", bisect->commits.at[0].hash, bisect->commits.at[bisect->commits.count - 1].hash,
             bisect->plan.repository.prefix);
    FOR_EACH_CELL (&bisect->plan, cell) {
        const char *gate = cell->scope.entry.benchmark->gate;
        pfl_putf(&text, "%s\n%s\n%s %s\n", cell->label, cell->names.command, cell->names.gate, gate ? gate : "");
    }
    if (bisect->plan.repository.build) {
        SCOPED_COMMAND(build);
        TRY(revisions_build_command(&bisect->plan.repository, ".", &build));
        pfl_command_describe(&build, &text);
    }
    snprintf(bisect->identity, sizeof bisect->identity, "x%016" PRIx64, pfl_hash_text(0, pfl_buffer_str(&text)));
    return pfl_buffer_check(&text);
}

static void add_to_set(struct pfl_commit_set *set, size_t commit)
{
    size_t place = 0;
    while (place < set->count && set->of[place] < commit)
        place++;
    if (set->count == BISECT_MOST_IN_TRIAL || (place < set->count && set->of[place] == commit))
        return;
    memmove(set->of + place + 1, set->of + place, (set->count++ - place) * sizeof *set->of);
    set->of[place] = commit;
}

static pfl_error *take_value(struct pfl_bisect *bisect, struct measurements_row row, struct benchmark_series_row about)
{
    size_t commit = 0, series;
    while (commit < bisect->commits.count && !pfl_str_is(row.config, bisect->commits.at[commit].hash))
        commit++;
    if (commit == bisect->commits.count || !row.ok || !row.benchmark.size || row.round < 1 || row.round > MOST_ROUNDS)
        return NULL;
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(unit);
    struct pfl_written_metric metric = {pfl_buffer_set(&name, "%.*s", STR_ARGS(about.metric)),
                                        about.unit.size ? pfl_buffer_set(&unit, "%.*s", STR_ARGS(about.unit)) : NULL,
                                        about.higher_is_better, !about.unclear};
    TRY(bisect_find_series(bisect, row.benchmark, metric, &series));
    TRY(VEC_EXTEND(&bisect->rounds, (size_t)row.round, 0));
    add_to_set(&bisect->rounds.at[row.round - 1].commits, commit);
    return bisect_set_value(bisect, (size_t)row.round - 1, commit, series, row.value);
}

// A line that a crash has torn is dropped.
static pfl_error *mend_end(struct pfl_input *file)
{
    uint64_t size = file->size;
    for (char last = 0; size; size--) {
        TRY(pfl_input_read(file, size - 1, &last, 1, "the last line"));
        if (last == '\n')
            break;
    }
    file->size = size;
    return ftruncate(file->fd, (off_t)size) == 0 ? NULL : pfl_write_error(file->path, errno);
}

static pfl_error *resume(struct pfl_bisect *bisect)
{
    const char *path = bisect->plan.options.save;
    SCOPED(bisect_file_free) struct pfl_bisect_file file = {0};
    TRY(bisect_read_file(bisect, path, PFL_TABLE_BITS(&TABLE_measurements, &TABLE_benchmark_series), &file));
    const struct pfl_table_set *tables = file.answers.sources;
    if (!pfl_str_is(pfl_metadata_value(tables, IDENTITY_KEY), bisect->identity))
        return pfl_fail(PFL_USAGE, path, "give the same commits and commands, or choose another name for --save",
                        "is not the file of this search");
    const struct pfl_batch *values = tables->of[TABLE_measurements], *series = tables->of[TABLE_benchmark_series];
    for (size_t i = 0; i < values->rows; i++) {
        struct measurements_row row = measurements_get(values, i);
        if (row.series < series->rows)
            TRY(take_value(bisect, row, benchmark_series_get(series, row.series)));
    }
    bench_note(&bisect->plan, "going on from the rounds in %s", path);
    return mend_end(&bisect->writer.file);
}

pfl_error *bisect_open_journal(struct pfl_bisect *bisect)
{
    if (!bisect->plan.options.save)
        return NULL;
    TRY(identify(bisect));
    TRY(pfl_results_writer_open(bisect->plan.options.save, &bisect->writer));
    return bisect->writer.file.size ? resume(bisect) : NULL;
}

static pfl_error *write_header(struct pfl_bisect *bisect, const pfl_written_cells *cells)
{
    SCOPED_VEC VEC(struct pfl_written_metric) metrics = {0};
    for (size_t i = 0; i < bisect->series.count; i++) {
        size_t known = 0;
        while (known < metrics.count && strcmp(metrics.at[known].name, bisect->series.at[i].metric.name) != 0)
            known++;
        if (known == metrics.count)
            TRY(VEC_PUSH(&metrics, bisect->series.at[i].metric));
    }
    bisect->writer.facts = (const char *const[]){IDENTITY_KEY, bisect->identity, NULL};
    pfl_error *error = pfl_results_write_header(
        &bisect->writer, &(struct pfl_written_header){.started_unix_ns = time(NULL) * PFL_SECOND,
                                                      .machine = (const char *const[]){NULL},
                                                      .threshold = bisect->plan.judging.threshold,
                                                      .metrics = metrics.at,
                                                      .cells = cells->at,
                                                      .metric_count = metrics.count,
                                                      .cell_count = cells->count});
    bisect->writer.facts = NULL;
    return error;
}

pfl_error *bisect_save_rounds(struct pfl_bisect *bisect, size_t first)
{
    if (!bisect->plan.options.save || first == bisect->rounds.count)
        return NULL;
    struct pfl_commit_set commits = bisect->rounds.at[first].commits;
    SCOPED_VEC pfl_written_cells cells = {0};
    for (size_t i = 0; i < bisect->series.count * commits.count; i++) {
        const struct pfl_bisect_series *series = bisect->series.at + i / commits.count;
        const char *hash = bisect->commits.at[commits.of[i % commits.count]].hash;
        TRY(VEC_PUSH(&cells, (struct pfl_written_cell){series->name, hash, series->name, series->metric.name}));
    }
    TRY(write_header(bisect, &cells));
    for (size_t round = first; round < bisect->rounds.count; round++) {
        for (size_t i = 0; i < cells.count; i++) {
            struct pfl_written_value value = {
                cells.at[i].gate, bisect_value(bisect, round, commits.of[i % commits.count], i / commits.count)};
            struct pfl_written_run run = {cells.at + i, (unsigned)round + 1, .values = &value, .value_count = 1};
            if (!isnan(value.value))
                TRY(pfl_results_write_run(&bisect->writer, &run));
        }
    }
    return pfl_results_write_end(&bisect->writer);
}
