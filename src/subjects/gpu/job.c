// Keeps what each rank's trace gave, until all are known.
#include "subjects/gpu/run.h"
#include "subjects/mpi/tables.h"

struct ranks {
    struct pfl_dict names;
    VEC(struct gpu_run) runs;
};

struct renaming {
    VEC(pfl_name) known;
    const struct pfl_dict *from;
    struct pfl_dict *to;
};

static pfl_error *rename_one(struct renaming *renaming, pfl_name *name)
{
    TRY(VEC_EXTEND(&renaming->known, (size_t)*name + 1, 0));
    if (!renaming->known.at[*name])
        TRY(pfl_intern(renaming->to, pfl_dict_str(renaming->from, *name), &renaming->known.at[*name]));
    *name = renaming->known.at[*name];
    return NULL;
}

pfl_error *gpu_add_rank(void **combined, struct gpu_run *run, const struct pfl_dict *names)
{
    struct ranks *ranks = *combined;
    if (!ranks) {
        TRY(ALLOCATE(ranks, 1));
        *combined = ranks;
        pfl_dict_init(&ranks->names);
    }
    SCOPED_VEC struct renaming renaming = {{0}, names, &ranks->names};
    TRY(rename_one(&renaming, &run->loader));
    for (size_t i = 0; i < run->ends.rows.count; i++)
        TRY(rename_one(&renaming, &run->ends.rows.at[i].name));
    for (size_t i = 0; i < run->stalls.rows.count; i++)
        TRY(rename_one(&renaming, &run->stalls.rows.at[i].name));
    for (size_t i = 0; i < run->exposed_kernels.rows.count; i++)
        TRY(rename_one(&renaming, &run->exposed_kernels.rows.at[i].name));
    for (size_t i = 0; i < run->pieces.count; i++)
        TRY(rename_one(&renaming, &run->pieces.at[i].name));
    for (size_t i = 0; i < run->collectives.count; i++) {
        TRY(rename_one(&renaming, &run->collectives.at[i].name));
        TRY(rename_one(&renaming, &run->collectives.at[i].group));
    }
    TRY(VEC_PUSH(&ranks->runs, *run));
    *run = (struct gpu_run){0};
    return NULL;
}

static int by_rank(const void *left, const void *right)
{
    const struct pfl_rank_origin *a = &((const struct gpu_run *)left)->origin,
                                 *b = &((const struct gpu_run *)right)->origin;
    return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->job, b->job);
}

// A profiler with a schedule writes a file for each cycle. The nth files of the ranks belong together.
static pfl_error *number_recordings(struct gpu_job *job)
{
    SCOPED_FREE struct pfl_rank_origin *origins = NULL;
    TRY(ALLOCATE(origins, job->count));
    for (size_t i = 0; i < job->count; i++)
        origins[i] = job->runs[i].origin;
    TRY(pfl_number_jobs(origins, job->count, &job->recordings));
    for (size_t i = 0; i < job->count; i++)
        job->runs[i].origin = origins[i];
    pfl_sort(job->runs, job->count, sizeof *job->runs, by_rank);
    return NULL;
}

static pfl_error *list_waiting(const struct gpu_job *job, struct pfl_table_set *out)
{
    SCOPED_BUFFER(path);
    for (size_t first = 0, end; first < job->count; first = end) {
        struct gpu_waits_row sum = {job->runs[first].origin.rank};
        for (end = first; end < job->count && job->runs[end].origin.rank == sum.rank; end++) {
            sum.collectives += job->runs[end].waits.collectives;
            sum.waited += job->runs[end].waits.waited;
            sum.exposed += job->runs[end].waits.exposed;
            sum.caused += job->runs[end].waits.caused;
        }
        TRY(gpu_waits_add(out->of[TABLE_gpu_waits], sum));
    }
    for (size_t i = 0; i < job->delays.rows.count; i++) {
        struct pfl_tally_row row = job->delays.rows.at[i];
        const char *kind = row.kind % 2 ? "[idle]" : "[gpu]";
        pfl_buffer_set(&path, "%s%s%s", kind, row.name ? ";" : "", pfl_dict_cstr(job->names, row.name));
        TRY(delays_add(out->of[TABLE_delays],
                       (struct delays_row){PFL_NONE, job->runs[row.kind / 2].origin.rank,
                                           pfl_dict_str(job->names, row.name), row.duration, pfl_buffer_str(&path)}));
    }
    return pfl_buffer_check(&path);
}

static void free_job(struct gpu_job *job)
{
    pfl_tally_free(&job->delays);
}

pfl_error *gpu_conclude_job(void *combined, struct pfl_table_set *out)
{
    struct ranks *ranks = combined;
    SCOPED(free_job) struct gpu_job job = {&ranks->names, ranks->runs.at, ranks->runs.count};
    TRY(number_recordings(&job));
    TRY(gpu_match_collectives(&job));
    pfl_tally_sort(&job.delays, job.names);
    TRY(list_waiting(&job, out));
    SCOPED(pfl_findings_free) struct pfl_findings findings = {0};
    TRY(gpu_add_findings(&job, &ranks->names, &findings));
    return pfl_findings_list(&findings, out);
}

void gpu_destroy_job(void *combined)
{
    struct ranks *ranks = combined;
    for (size_t i = 0; i < ranks->runs.count; i++)
        gpu_run_free(&ranks->runs.at[i]);
    free(ranks->runs.at);
    pfl_dict_free(&ranks->names);
    free(ranks);
}
