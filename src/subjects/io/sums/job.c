#include "subjects/io/sums/job.h"

#include "table/schemas/darshan.h"

void pfl_io_job_init(struct pfl_io_job *job, const struct pfl_source *source)
{
    job->source = source;
    job->header = io_logs_get(source->held.of[TABLE_io_logs], 0);
    const struct pfl_batch *modules = source->held.of[TABLE_io_modules];
    for (size_t i = 0; i < IO_LAYERS; i++) {
        struct pfl_io_layer *layer = &job->layers[i];
        layer->kind = &pfl_io_kinds[i];
        layer->job_ranks = job->header.nprocs;
        layer->run_time = MAX(job->header.run_time, 0);
        layer->source = source;
        for (size_t row = 0; row < modules->rows; row++)
            layer->partial |= io_modules_of(modules).partial[row] &&
                              pfl_str_is(io_modules_get(modules, row).module, layer->kind->name);
    }
}

pfl_error *pfl_io_job_conclude(struct pfl_io_job *job, size_t most_files, struct pfl_pool *pool)
{
    for (size_t i = 0; i < IO_LAYERS; i++) {
        struct pfl_io_layer *layer = &job->layers[i];
        pfl_io_layer_conclude(layer);
        TRY(pfl_io_file_stats_of(layer, most_files, pool, &job->stats[i]));
        if (layer->files.count && (!job->costliest || layer->time_by_slowest > job->io_time)) {
            job->costliest = layer;
            job->io_time = layer->time_by_slowest;
        }
    }
    pfl_striping_conclude(&job->striping);
    return pfl_io_spread_over_osts(&job->layers[IO_POSIX], &job->striping, &job->osts);
}

void pfl_io_job_free(struct pfl_io_job *job)
{
    for (size_t i = 0; i < IO_LAYERS; i++) {
        pfl_io_layer_free(&job->layers[i]);
        pfl_io_file_stats_free(&job->stats[i]);
    }
    pfl_striping_free(&job->striping);
    free(job->osts.at);
}

struct pfl_str pfl_io_type_of_mount(const struct pfl_io_job *job, pfl_name mount)
{
    const struct pfl_batch *mounts = job->source->held.of[TABLE_mounts];
    for (size_t i = 0; i < mounts->rows; i++)
        if (mounts_of(mounts).mount[i] == mount)
            return pfl_dict_str(&job->source->names, mounts_of(mounts).fs_type[i]);
    return (struct pfl_str){0};
}

struct pfl_str pfl_io_program(const struct pfl_io_job *job)
{
    struct pfl_str exe = job->header.exe;
    size_t start = 0, end = 0;
    for (; end < exe.size && exe.at[end] != ' '; end++)
        start = exe.at[end] == '/' ? end + 1 : start;
    return (struct pfl_str){exe.at + start, end - start};
}
