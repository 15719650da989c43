// Sums each region's own time on each track.
#include "subjects/mpi/parallel.h"

static pfl_error *add_load(const struct pfl_parallel *parallel, struct pfl_parallel_worker *worker,
                           const struct pfl_batch *slices, size_t i)
{
    struct slices_arrays rows = slices_of(slices);
    pfl_name name = rows.name[i];
    bool in_mpi =
        rows.category[i] == parallel->mpi || pfl_is_mpi_name(pfl_dict_cstr(&parallel->study->source->names, name));
    TRY(VEC_EXTEND(&worker->load_index, (size_t)name + 1, 0));
    TRY(VEC_PUSH(&worker->loads,
                 (struct pfl_load){rows.track[i], name, rows.self[i], rows.start[i] + rows.duration[i], in_mpi}));
    worker->load_index.at[name] = (uint32_t)worker->loads.count;
    return NULL;
}

pfl_error *pfl_take_loads(struct pfl_parallel *parallel, struct pfl_parallel_worker *worker,
                          const struct pfl_batch *slices)
{
    struct slices_arrays rows = slices_of(slices);
    for (size_t i = 0, count = slices->rows; i < count; i++) {
        const uint32_t *index = worker->load_index.at;
        struct pfl_load *loads = worker->loads.at;
        for (size_t known = worker->load_index.count; i < count && rows.name[i] < known && index[rows.name[i]]; i++)
            loads[index[rows.name[i]] - 1].self += rows.self[i];
        if (i < count)
            TRY(add_load(parallel, worker, slices, i));
    }
    struct pfl_parallel_track *track = &parallel->tracks[rows.track[0]];
    track->shown = pfl_period_union(track->shown, pfl_period_of_slices(slices));
    return NULL;
}

static bool starts_mpi(const struct pfl_parallel *parallel, const struct pfl_load *load)
{
    struct pfl_str name = pfl_dict_str(&parallel->study->source->names, load->name);
    return load->in_mpi && (pfl_str_is(name, "MPI_Init") || pfl_str_is(name, "MPI_Init_thread"));
}

pfl_error *pfl_commit_loads(struct pfl_parallel *parallel, struct pfl_parallel_worker *worker)
{
    for (size_t i = 0; i < worker->loads.count; i++) {
        const struct pfl_load *load = &worker->loads.at[i];
        worker->load_index.at[load->name] = 0;
        parallel->total += load->self;
        if (starts_mpi(parallel, load)) {
            parallel->starting += load->self;
            parallel->started = MAX(parallel->started, load->first_end);
        }
        TRY(VEC_PUSH(&parallel->loads, *load));
    }
    worker->loads.count = 0;
    return NULL;
}
