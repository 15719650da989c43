// Gathers the activities, follows each to its operator, and lists the tables of one trace.
#include <strings.h>

#include "base/long_work.h"
#include "subjects/gpu/device.h"
#include "subjects/gpu/subject.h"
#include "subjects/mpi/tables.h"
#include "table/schemas/chrome.h"
#include "table/schemas/compared.h"

static const char *const kind_names[] = {
    [GPU_COMPUTE] = "compute", [GPU_COMMUNICATION] = "communication", [GPU_MEMORY] = "memory"};

/** The activities come from one partition, and so to one worker. */
struct analysis {
    struct pfl_study *study;
    VEC(struct gpu_activity) activities;
    struct gpu_run run;
    int64_t rank;
    bool is_of_job; /**< Its findings are made with those of the other ranks. */
};

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct analysis *analysis;
    TRY(ALLOCATE(analysis, 1));
    *analysis = (struct analysis){study, .run.origin = pfl_rank_origin_of(&study->source->held)};
    *state = analysis;
    analysis->rank = analysis->run.origin.rank < 0 ? PFL_NULL_I64 : analysis->run.origin.rank;
    analysis->is_of_job = study->among > 1 && analysis->run.origin.size > 1;
    study->request.columns[TABLE_gpu_activities] = PFL_ALL_COLUMNS;
    return VEC_PUSH(&study->findings.covered, "crossing_slices"); // Most traces have some, and no figure here minds.
}

static void destroy(void *state)
{
    struct analysis *analysis = state;
    free(analysis->activities.at);
    gpu_run_free(&analysis->run);
    free(analysis);
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct analysis *analysis = state;
    struct pfl_dict *names = &analysis->study->source->names;
    if (batch->schema->table != TABLE_gpu_activities)
        return NULL;
    pfl_name compute = pfl_dict_find(names, pfl_cstr(kind_names[GPU_COMPUTE]));
    pfl_name memory = pfl_dict_find(names, pfl_cstr(kind_names[GPU_MEMORY]));
    for (size_t i = 0; i < batch->rows; i++) {
        struct gpu_activities_row row = gpu_activities_get(batch, i);
        enum gpu_kind kind = row.kind == compute ? GPU_COMPUTE : row.kind == memory ? GPU_MEMORY : GPU_COMMUNICATION;
        TRY(VEC_PUSH(&analysis->activities,
                     (struct gpu_activity){row.device, row.start, row.start + row.duration, row.launch_start,
                                           row.launch ? row.launch_start + row.launch_duration : 0, row.name, 0,
                                           row.launch, row.process_group, row.collective, row.launch_track, kind}));
    }
    return NULL;
}

static int by_device_and_start(const void *left, const void *right)
{
    const struct gpu_activity *a = left, *b = right;
    return a->device != b->device ? ORDER(a->device, b->device) : ORDER(a->start, b->start);
}

static pfl_error *list_kernels(struct analysis *analysis, const struct gpu_host *host)
{
    const struct pfl_dict *names = &analysis->study->source->names;
    SCOPED_TALLY(kernels);
    for (size_t i = 0; i < analysis->activities.count; i++) {
        TRY(pfl_check_turn(analysis->study->job, i));
        struct gpu_activity *activity = &analysis->activities.at[i];
        if (activity->launch_track != PFL_NONE)
            activity->operator_name = gpu_operator_around(&host->threads[activity->launch_track],
                                                          activity->launch_start, activity->launch_end);
        int64_t duration = activity->end - activity->start;
        TRY(pfl_tally_add(
            &kernels, (struct pfl_tally_row){activity->kind, activity->name, activity->operator_name, 1, duration}));
        analysis->run.has_launches |= activity->launch_track != PFL_NONE;
        analysis->run.has_operators |=
            activity->launch_track != PFL_NONE && host->threads[activity->launch_track].operators.count;
        analysis->run.kernels += activity->kind == GPU_COMPUTE;
        analysis->run.compute += activity->kind == GPU_COMPUTE ? duration : 0;
    }
    pfl_tally_sort(&kernels, names);
    for (size_t i = 0; i < pfl_rows_to_list(analysis->study, kernels.rows.count); i++) {
        struct pfl_tally_row row = kernels.rows.at[i];
        TRY(gpu_kernels_add(analysis->study->out->of[TABLE_gpu_kernels],
                            (struct gpu_kernels_row){pfl_dict_str(names, row.name), pfl_cstr(kind_names[row.kind]),
                                                     pfl_dict_str(names, row.other), row.count, row.duration}));
    }
    return NULL;
}

// Where the kernel's event does not name its collective, the slice around its launch does, as in "nccl:all_to_all".
static const char *name_collective(const struct gpu_sums *sums, const struct gpu_activity *activity)
{
    const struct pfl_dict *names = &sums->study->source->names;
    if (activity->collective_name || activity->launch_track == PFL_NONE)
        return pfl_dict_cstr(names, activity->collective_name);
    const pfl_name around[] = {activity->operator_name, gpu_name_at(&sums->host->threads[activity->launch_track],
                                                                    GPU_IN_ANNOTATION, activity->launch_start)};
    for (size_t i = 0; i < COUNT_OF(around); i++)
        if (pfl_str_starts(pfl_dict_str(names, around[i]), "nccl:"))
            return pfl_dict_cstr(names, around[i]) + strlen("nccl:");
    return "";
}

// NCCL makes an all-to-all of sends and receives too.
static bool involves_its_group(const struct gpu_sums *sums, const struct gpu_activity *activity)
{
    const char *collective = name_collective(sums, activity);
    return strcasestr(collective, "all_to_all") || strcasestr(collective, "alltoall") ||
           !(strstr(pfl_dict_cstr(&sums->study->source->names, activity->name), "SendRecv") ||
             strncasecmp(collective, "send", strlen("send")) == 0 ||
             strncasecmp(collective, "recv", strlen("recv")) == 0);
}

static pfl_error *list_collectives(const struct gpu_sums *sums, struct gpu_activity *activities, size_t count)
{
    struct gpu_run *run = sums->run;
    for (struct gpu_activity *activity = activities; activity < activities + count; activity++) {
        if (activity->kind != GPU_COMMUNICATION || !involves_its_group(sums, activity))
            continue;
        int64_t step = activity->launch_track == PFL_NONE ? -1 : gpu_step_at(sums->host, activity->launch_start);
        TRY(VEC_PUSH(&run->collectives, (struct gpu_collective){activity->start, activity->end, step, activity->name,
                                                                activity->group, .meeting = PFL_NONE}));
        activity->collective = (uint32_t)run->collectives.count;
    }
    return NULL;
}

// A rank meets the others on one device. A window cuts each rank's kernels by its own clock, so they cannot be matched.
static pfl_error *examine_devices(struct analysis *analysis, struct gpu_sums *sums)
{
    const struct pfl_study *study = analysis->study;
    struct gpu_activity *activities = analysis->activities.at;
    bool matches = analysis->is_of_job && !pfl_filter_has_window(study->filter) && !study->filter->tracks;
    for (size_t first = 0, end; first < analysis->activities.count; first = end) {
        end = FIRST_WITHOUT(i, first, analysis->activities.count, activities[i].device == activities[first].device);
        TRY(matches ? list_collectives(sums, activities + first, end - first) : NULL);
        bool meets = matches && analysis->run.collectives.count;
        matches &= !meets;
        struct gpu_summary_row row = {analysis->rank, activities[first].device};
        TRY(gpu_examine_device(sums, activities + first, end - first, meets, &row));
        TRY(gpu_summary_add(study->out->of[TABLE_gpu_summary], row));
    }
    return NULL;
}

static pfl_error *list_idle_time(struct analysis *analysis, struct pfl_tally *idle)
{
    const struct pfl_dict *names = &analysis->study->source->names;
    struct pfl_batch *const *out = analysis->study->out->of;
    pfl_tally_sort(idle, names);
    pfl_tally_sort(&analysis->run.stalls, names);
    for (size_t i = 0; i < idle->rows.count; i++)
        TRY(gpu_idle_add(out[TABLE_gpu_idle],
                         (struct gpu_idle_row){analysis->rank, pfl_dict_str(names, idle->rows.at[i].name),
                                               idle->rows.at[i].duration}));
    for (size_t i = 0; i < analysis->run.stalls.rows.count; i++) {
        struct pfl_tally_row row = analysis->run.stalls.rows.at[i];
        TRY(gpu_stalls_add(out[TABLE_gpu_stalls],
                           (struct gpu_stalls_row){analysis->rank, pfl_cstr(gpu_stall_names[row.kind]),
                                                   pfl_dict_str(names, row.name), row.duration}));
    }
    return NULL;
}

// A step that the window cuts counts by its part.
static pfl_error *list_steps(const struct analysis *analysis, const struct gpu_host *host, double *count)
{
    const struct pfl_filter *filter = analysis->study->filter;
    *count = 0;
    for (size_t i = 0; i < host->steps.count; i++) {
        struct gpu_step step = host->steps.at[i];
        int64_t start = MAX(step.start, filter->from), end = MIN(step.end, filter->to);
        if (start >= end)
            continue;
        *count += pfl_share(end - start, step.end - step.start);
        TRY(gpu_steps_add(analysis->study->out->of[TABLE_gpu_steps],
                          (struct gpu_steps_row){analysis->rank, step.number, start, end - start}));
    }
    return NULL;
}

static pfl_error *list_step_time(const struct pfl_study *study, struct pfl_tally *time, double steps)
{
    const struct pfl_dict *names = &study->source->names;
    double parts = (steps > 0 ? steps : 1) * (double)study->out->of[TABLE_gpu_summary]->rows;
    SCOPED_BUFFER(name);
    pfl_tally_sort(time, names);
    for (size_t i = 0; i < time->rows.count; i++) {
        struct pfl_tally_row row = time->rows.at[i];
        if (row.kind == GPU_IDLE) {
            pfl_buffer_set(&name, "[idle]%s%s", row.name ? " " : "", pfl_dict_cstr(names, row.name));
        } else {
            pfl_buffer_set(&name, "%s%s", pfl_dict_cstr(names, row.other), row.other ? ": " : "");
            gpu_put_kernel(&name, pfl_dict_cstr(names, row.name));
        }
        TRY(compared_costs_add(study->out->of[TABLE_compared_costs],
                               (struct compared_costs_row){pfl_cstr(steps > 0 ? "step" : "gpu_span"),
                                                           pfl_buffer_str(&name), (double)row.duration / parts}));
    }
    return pfl_buffer_check(&name);
}

static void free_sums(struct gpu_sums *sums)
{
    pfl_tally_free(&sums->idle);
    pfl_tally_free(&sums->step_time);
}

static pfl_error *finish(void *state)
{
    struct analysis *analysis = state;
    struct pfl_study *study = analysis->study;
    if (!analysis->activities.count)
        return NULL;
    SCOPED(gpu_host_free) struct gpu_host host = {.count = study->source->held.of[TABLE_tracks]->rows};
    TRY(ALLOCATE(host.threads, host.count));
    for (size_t i = 0; i < analysis->activities.count; i++)
        if (analysis->activities.at[i].launch_track != PFL_NONE)
            host.threads[analysis->activities.at[i].launch_track] = (struct gpu_thread){true, INT64_MIN};
    TRY(gpu_read_host(study, &host));
    TRY(VEC_LONG_SORT(study->job, &analysis->activities, by_device_and_start));
    TRY(list_kernels(analysis, &host));
    SCOPED(free_sums) struct gpu_sums sums = {study, &host, &analysis->run};
    TRY(examine_devices(analysis, &sums));
    TRY(gpu_examine_ends(&sums, analysis->activities.at, analysis->activities.count));
    TRY(list_idle_time(analysis, &sums.idle));
    double steps;
    TRY(list_steps(analysis, &host, &steps));
    analysis->run.steps = (int64_t)ceil(steps);
    TRY(pfl_study_wants(study, TABLE_compared_costs) ? list_step_time(study, &sums.step_time, steps) : NULL);
    // With --track, the other streams' work would pass for idle time.
    analysis->is_of_job &= !study->filter->tracks;
    if (analysis->is_of_job || study->filter->tracks || !pfl_study_wants(study, TABLE_findings))
        return NULL;
    return gpu_add_findings(&(struct gpu_job){&study->source->names, &analysis->run, 1, 1}, &study->source->names,
                            &study->findings);
}

static pfl_error *combine(void **combined, void *state)
{
    struct analysis *analysis = state;
    return analysis->is_of_job && analysis->activities.count
               ? gpu_add_rank(combined, &analysis->run, &analysis->study->source->names)
               : NULL;
}

#define OF_EACH_TRACE &TABLE_gpu_summary, &TABLE_gpu_kernels, &TABLE_gpu_idle, &TABLE_gpu_stalls, &TABLE_gpu_steps

static const struct pfl_analysis analysis = {
    .needs = PFL_LIST(&TABLE_gpu_activities),
    .gives = PFL_LIST(OF_EACH_TRACE, &TABLE_gpu_waits, &TABLE_delays, &TABLE_compared_costs, &TABLE_findings),
    .reported = PFL_LIST(OF_EACH_TRACE, &TABLE_gpu_waits, &TABLE_delays),
    .main_table = &TABLE_gpu_summary,
    .create = create,
    .take = take,
    .finish = finish,
    .destroy = destroy,
    .write_pages = gpu_write_pages,
    .combine = combine,
    .conclude = gpu_conclude_job,
    .destroy_combined = gpu_destroy_job,
};

const struct pfl_subject pfl_gpu_subject = {
    .name = "gpu",
    .tables = PFL_TABLE_GROUPS(pfl_gpu_tables, pfl_compared_cost_tables),
    .analyses = PFL_ANALYSES(&analysis),
};
