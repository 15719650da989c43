#include "subjects/results/side.h"

#include "base/number.h"
#include "import/labels.h"
#include "subjects/profile/rank_jobs.h"
#include "subjects/profile/tables.h"
#include "subjects/results/profile_kinds.h"
#include "subjects/results/rates.h"
#include "table/schemas/compared.h"

enum { SOURCES_PER_STEP = 256 };

struct gathering {
    struct pfl_result_set *set;
    struct pfl_map members; /**< By job and member: how often it was met. */
    struct pfl_map runs;    /**< By job and that count. */
    struct pfl_map places;  /**< By profiles and run: its place among their runs. */
    struct pfl_buffer job, member;
    uint32_t run_count;
    bool per_second;
};

static void free_gathering(struct gathering *gathering)
{
    pfl_map_free(&gathering->members);
    pfl_map_free(&gathering->runs);
    pfl_map_free(&gathering->places);
    pfl_buffer_free(&gathering->job);
    pfl_buffer_free(&gathering->member);
}

// The members of a job are its ranks, or the files in one folder whose labels differ only in the CPU. A member that
// comes again starts the next run.
static pfl_error *find_run(struct gathering *gathering, const struct pfl_table_set *tables, uint32_t mpi_job,
                           uint32_t *out)
{
    struct sources_row source = sources_get(tables->of[TABLE_sources], 0);
    const char *slash = memrchr(source.path.at, '/', source.path.size);
    gathering->job.size = gathering->member.size = 0;
    if (mpi_job != PFL_NOT_A_RANK) {
        pfl_put_i64(&gathering->job, mpi_job);
        pfl_put_i64(&gathering->member, pfl_rank_origin_of(tables).rank);
    } else {
        pfl_putf(&gathering->job, "%.*s\n%.*s", slash ? (int)(slash - source.path.at) : 0, source.path.at,
                 STR_ARGS(source.format));
    }
    for (struct pfl_label label; pfl_labels_next(&source.labels, &label);) {
        bool tells_member = pfl_str_is(label.key, "cpu") || pfl_str_is(label.key, "msg");
        pfl_putf(tells_member ? &gathering->member : &gathering->job, "\n%.*s=%.*s", STR_ARGS(label.key),
                 STR_ARGS(label.value));
    }
    TRY(pfl_first_error(pfl_buffer_check(&gathering->job), pfl_buffer_check(&gathering->member)));
    pfl_name job, member;
    TRY(pfl_intern(&gathering->set->names, pfl_buffer_str(&gathering->job), &job));
    TRY(pfl_intern(&gathering->set->names, pfl_buffer_str(&gathering->member), &member));
    uint32_t order = pfl_map_get(&gathering->members, job, member) + 1; // PFL_NONE wraps to 0.
    TRY(pfl_map_put(&gathering->members, job, member, order));
    *out = MIN(pfl_map_get(&gathering->runs, job, order), gathering->run_count);
    gathering->run_count += *out == gathering->run_count;
    return pfl_map_put(&gathering->runs, job, order, *out);
}

static pfl_error *add_profile(struct gathering *gathering, const struct pfl_table_set *tables, uint32_t mpi_job,
                              const char *benchmark)
{
    struct pfl_result_set *set = gathering->set;
    uint32_t run;
    TRY(find_run(gathering, tables, mpi_job, &run));
    struct pfl_profiles *profiles = NULL;
    double divisor = 1;
    for (size_t i = 0; i < tables->of[TABLE_profile]->rows; i++) {
        struct profile_row row = profile_get(tables->of[TABLE_profile], i);
        if (!profiles || pfl_str_order(row.metric, profiles->metric) != 0) {
            TRY(pfl_result_set_profiles(
                set, (struct pfl_profiles){pfl_cstr(benchmark), pfl_cstr(""), row.metric, row.unit}, &profiles));
            divisor = gathering->per_second ? pfl_rate_divisor(tables, row.metric) : 1;
        }
        if (pfl_str_order(row.unit, profiles->unit) != 0)
            return pfl_usage("compare recordings of one kind; for overhead traces, --cpu-mhz gives all one unit",
                             "%.*s is counted both in %.*s and in %.*s", STR_ARGS(row.metric), STR_ARGS(row.unit),
                             STR_ARGS(profiles->unit));
        profiles->decides |= i == 0;
        uint32_t index = (uint32_t)(profiles - set->profiles.at);
        uint32_t place = (uint32_t)MIN(pfl_map_get(&gathering->places, index, run), profiles->rounds.count);
        if (place == profiles->rounds.count) {
            TRY(pfl_map_put(&gathering->places, index, run, place));
            TRY(VEC_PUSH(&profiles->rounds, (int64_t)run + 1));
        }
        if (row.self != PFL_NULL_I64 && row.self != 0)
            TRY(VEC_PUSH(&profiles->costs,
                         (struct pfl_round_cost){row.name, row.module, place, (double)row.self / divisor}));
    }
    return NULL;
}

// Each run's whole cost is a measurement. It is listed with the run's first source.
static pfl_error *add_totals(struct pfl_side *side, const struct pfl_profiles *profiles, const size_t *first_sources)
{
    size_t index;
    TRY(pfl_result_set_series(&side->set,
                              (struct benchmark_series_row){profiles->benchmark, profiles->config, profiles->metric,
                                                            profiles->unit, PFL_NONE, PFL_NONE,
                                                            .decides = profiles->decides},
                              &index));
    struct pfl_result *result = &side->set.results.at[index];
    size_t first = result->values.count;
    TRY(VEC_EXTEND(&result->values, first + profiles->rounds.count, 0));
    for (size_t i = 0; i < profiles->costs.count; i++)
        result->values.at[first + profiles->costs.at[i].run] += profiles->costs.at[i].self;
    for (size_t i = 0; i < profiles->rounds.count; i++) {
        int64_t round = profiles->rounds.at[i];
        TRY(VEC_PUSH(&result->file_medians, result->values.at[first + i]));
        TRY(measurements_add(side->answers.sources[first_sources[round - 1]].of[TABLE_measurements],
                             (struct measurements_row){profiles->benchmark, profiles->config, profiles->metric,
                                                       profiles->unit, round, result->values.at[first + i], true,
                                                       PFL_NONE}));
    }
    return NULL;
}

static bool has_compared_costs(const struct pfl_answers *answers)
{
    size_t count = 0;
    for (size_t i = 0; i < answers->count; i++) {
        if (answers->sources[i].of[TABLE_profile]->rows && !answers->sources[i].of[TABLE_compared_costs]->rows)
            return false;
        count += answers->sources[i].of[TABLE_compared_costs]->rows;
    }
    return count;
}

// The files of a build add up to one run, and the ranks of a job are averaged.
static pfl_error *add_compared_costs(struct pfl_side *side, struct gathering *gathering, const uint32_t *mpi_jobs)
{
    SCOPED_VEC VEC(size_t) first_sources = {0};
    SCOPED_VEC VEC(double) members = {0};
    struct pfl_profiles *profiles = NULL;
    for (size_t source = 0; source < side->answers.count; source++) {
        const struct pfl_table_set *tables = &side->answers.sources[source];
        const struct pfl_batch *costs = tables->of[TABLE_compared_costs];
        if (!costs->rows || mpi_jobs[source] == PFL_REMNANT)
            continue;
        struct compared_costs_row first = compared_costs_get(costs, 0);
        if (profiles && pfl_str_order(first.metric, profiles->metric) != 0)
            return pfl_usage("give each side traces of one kind",
                             "one side has traces that measure %.*s, and others that measure %.*s",
                             STR_ARGS(profiles->metric), STR_ARGS(first.metric));
        TRY(pfl_result_set_profiles(
            &side->set, (struct pfl_profiles){pfl_cstr("total"), pfl_cstr(""), first.metric, pfl_cstr("ns")},
            &profiles));
        profiles->decides = true;
        uint32_t run = 0;
        TRY(first.summed ? NULL : find_run(gathering, tables, mpi_jobs[source], &run));
        if (run == members.count) {
            TRY(VEC_PUSH(&profiles->rounds, (int64_t)run + 1));
            TRY(VEC_PUSH(&first_sources, source));
            TRY(VEC_PUSH(&members, first.summed));
        }
        members.at[run] += !first.summed;
        for (size_t i = 0; i < costs->rows; i++)
            TRY(VEC_PUSH(&profiles->costs,
                         (struct pfl_round_cost){
                             compared_costs_get(costs, i).name, {0}, run, compared_costs_get(costs, i).amount}));
    }
    if (!members.count)
        return NULL;
    for (size_t i = 0; i < profiles->costs.count; i++)
        profiles->costs.at[i].self /= members.at[profiles->costs.at[i].run];
    return add_totals(side, profiles, first_sources.at);
}

static pfl_error *add_recordings(struct pfl_side *side, const struct pfl_job *job, bool with_runs)
{
    SCOPED(free_gathering) struct gathering gathering = {&side->set, .per_second = side->per_second};
    SCOPED_FREE uint32_t *mpi_jobs = NULL;
    TRY(pfl_find_whole_jobs(side->answers.sources, side->answers.count, job, &mpi_jobs));
    if (has_compared_costs(&side->answers))
        return add_compared_costs(side, &gathering, mpi_jobs);
    TRY(with_runs ? pfl_gather_parallel_runs(&side->answers, mpi_jobs, &side->runs) : NULL);
    SCOPED_VEC VEC(size_t) first_sources = {0};
    for (size_t i = 0; i < side->answers.count; i++) {
        if (side->answers.sources[i].of[TABLE_profile]->rows && mpi_jobs[i] != PFL_REMNANT)
            TRY(add_profile(&gathering, &side->answers.sources[i], mpi_jobs[i],
                            side->kinds.count ? side->kinds.at[i].benchmark : "total"));
        if (first_sources.count < gathering.run_count)
            TRY(VEC_PUSH(&first_sources, i));
    }
    for (size_t i = 0; first_sources.count && i < side->set.profiles.count; i++)
        TRY(add_totals(side, &side->set.profiles.at[i], first_sources.at));
    return NULL;
}

static struct pfl_str program_of(const struct pfl_table_set *tables)
{
    struct pfl_str path = pfl_metadata_value(tables, "executable");
    const char *slash = path.size ? memrchr(path.at, '/', path.size) : NULL;
    return slash ? (struct pfl_str){slash + 1, (size_t)(path.at + path.size - slash - 1)} : path;
}

static bool has_several_programs(const struct pfl_side *side)
{
    struct pfl_str first = {0};
    for (size_t i = 0; i < side->sources.count; i++) {
        struct pfl_str program = program_of(&side->sources.at[i]);
        first = first.at ? first : program;
        if (program.at && pfl_str_order(program, first) != 0)
            return true;
    }
    return false;
}

// Two programs may each have a benchmark of one name. But a side's only program may be called `old`, and the other's
// `new`.
static pfl_error *add_results(struct pfl_side *side)
{
    bool names_programs = has_several_programs(side);
    for (size_t i = 0; i < side->sources.count; i++) {
        const struct pfl_table_set *tables = &side->sources.at[i];
        if (tables->of[TABLE_benchmark_series]->rows)
            TRY(pfl_result_set_add(&side->set, tables, names_programs ? program_of(tables) : (struct pfl_str){0}));
    }
    return NULL;
}

void pfl_side_free(struct pfl_side *side)
{
    for (size_t i = 0; i < side->sources.count; i++)
        pfl_table_set_free(&side->sources.at[i]);
    free(side->sources.at);
    free(side->answers.sources);
    free(side->kinds.at);
    pfl_parallel_runs_free(&side->runs);
    pfl_result_set_free(&side->set);
}

static pfl_error *keep_source(struct pfl_side *side, struct pfl_table_set *tables)
{
    bool is_answer = !side->answers.count || !tables->of[TABLE_benchmark_series]->rows;
    TRY(is_answer ? NULL : pfl_table_set_pack(tables));
    TRY(VEC_PUSH(&side->sources, *tables));
    if (is_answer)
        side->answers.sources[side->answers.count++] = *tables;
    *tables = (struct pfl_table_set){0};
    return NULL;
}

static void note_scopes(struct pfl_side *side, const pfl_trace *trace)
{
    for (size_t i = 0; i < side->answers.count; i++) {
        const struct pfl_table_set *tables = &side->answers.sources[i];
        const struct pfl_reader *reader = trace->entries.at[tables->of[TABLE_sources]->source].reader;
        bool lacks_kernel = pfl_metadata_value(tables, "user_space_only").at;
        if (reader && reader->samples_kernel)
            *(lacks_kernel ? &side->scopes.without : &side->scopes.with_kernel) =
                sources_get(tables->of[TABLE_sources], 0).path;
    }
}

pfl_error *pfl_side_read(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole, bool for_page,
                         bool with_runs)
{
    struct pfl_job job = pfl_job_begin_step(&trace->caller, whole);
    struct pfl_questions questions = {
        .tables = PFL_TABLE_BITS(PFL_RUN_TABLES, &TABLE_origins, &TABLE_benchmark_series, &TABLE_diagnostics),
        .least_share = PFL_DEFAULT_LEAST_SHARE,
        .checks_quality = true,
        .charges_waits_to_program = true,
        .demangle_regions = for_page && !trace->settings.options.no_demangle};
    if (!for_page)
        pfl_tables_add(&questions.tables, TABLE_measurements);
    const struct pfl_open_options *kept = &trace->settings.options;
    if (!kept->track && !trace->names.patterns.count)
        pfl_tables_add(&questions.tables, TABLE_compared_costs);
    // A part of the stacks does not account for the elapsed time.
    if (with_runs && !trace->names.patterns.count && !kept->event && !kept->track && !kept->to_ns) {
        pfl_tables_add(&questions.tables, TABLE_wall_time);
        pfl_tables_add(&questions.tables, TABLE_tracks);
    }
    SCOPED(pfl_combined_free) struct pfl_combined combining = {0};
    TRY(ALLOCATE(side->answers.sources, trace->entries.count));
    for (size_t first = 0; first < trace->entries.count; first += SOURCES_PER_STEP) {
        SCOPED(pfl_answers_free) struct pfl_answers some = {0};
        size_t count = MIN(trace->entries.count - first, SOURCES_PER_STEP);
        TRY(pfl_study_sources(trace, &job, &questions, first, count, false, &combining, &some));
        for (size_t i = 0; i < some.count; i++)
            TRY(keep_source(side, &some.sources[i]));
    }
    note_scopes(side, trace);
    TRY(with_runs ? pfl_note_kinds(side, trace) : NULL);
    return pfl_prepare_profiles(side, trace);
}

pfl_error *pfl_side_gather(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole, bool with_runs)
{
    struct pfl_job job = pfl_job_begin_step(&trace->caller, whole);
    TRY(add_recordings(side, &job, with_runs && !trace->names.patterns.count && !trace->settings.options.event));
    TRY(add_results(side));
    for (size_t i = 0; with_runs && i < side->answers.count; i++)
        if (side->answers.sources[i].of[TABLE_wall_time]->rows) // A program that only waits may have no sample.
            return NULL;
    return pfl_side_check(side, trace);
}

pfl_error *pfl_side_check(const struct pfl_side *side, const pfl_trace *trace)
{
    if (!side->set.results.count)
        return pfl_fail(PFL_EMPTY, trace->entries.at[0].path, "`perfloom info` shows what it holds",
                        "there is nothing to compare: no measurement, and no cost");
    return NULL;
}

pfl_error *pfl_side_study(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole, bool for_page)
{
    TRY(pfl_side_read(side, trace, whole, for_page, false));
    TRY(pfl_side_gather(side, trace, whole, false));
    return pfl_result_set_finish(&side->set);
}
