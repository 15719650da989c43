#include "subjects/mpi/self_times.h"

#include "table/schemas/mpi_terms.h"

/** The sums of the track that a worker is reading. */
struct pfl_self_times_worker {
    VEC(uint32_t) index; /**< By name, an index of `list` plus one. */
    VEC(struct pfl_self_time) list;
};

pfl_error *pfl_self_times_init(struct pfl_self_times *times, struct pfl_study *study)
{
    times->study = study;
    study->request.columns[TABLE_slices] |=
        PFL_PERIOD_COLUMNS | PFL_BIT(slices_name) | PFL_BIT(slices_category) | PFL_BIT(slices_self);
    TRY(pfl_intern(&study->source->names, pfl_cstr("MPI"), &times->mpi));
    return ALLOCATE(times->workers, study->workers);
}

void pfl_self_times_free(struct pfl_self_times *times)
{
    for (unsigned i = 0; times->workers && i < times->study->workers; i++) {
        free(times->workers[i].index.at);
        free(times->workers[i].list.at);
    }
    free(times->workers);
    free(times->list.at);
}

static pfl_error *add_region(const struct pfl_self_times *times, struct pfl_self_times_worker *worker,
                             const struct pfl_batch *slices, size_t i)
{
    struct slices_arrays rows = slices_of(slices);
    pfl_name name = rows.name[i];
    bool in_mpi = rows.category[i] == times->mpi || pfl_is_mpi_name(pfl_dict_cstr(&times->study->source->names, name));
    TRY(VEC_EXTEND(&worker->index, (size_t)name + 1, 0));
    TRY(VEC_PUSH(&worker->list, (struct pfl_self_time){rows.track[i], name, rows.self[i],
                                                       rows.start[i] + rows.duration[i], in_mpi, !in_mpi}));
    worker->index.at[name] = (uint32_t)worker->list.count;
    return NULL;
}

pfl_error *pfl_self_times_take(struct pfl_self_times *times, unsigned worker_number, const struct pfl_batch *slices)
{
    struct pfl_self_times_worker *worker = &times->workers[worker_number];
    struct slices_arrays rows = slices_of(slices);
    for (size_t i = 0, count = slices->rows; i < count; i++) {
        const uint32_t *index = worker->index.at;
        struct pfl_self_time *list = worker->list.at;
        for (size_t known = worker->index.count; i < count && rows.name[i] < known && index[rows.name[i]]; i++)
            list[index[rows.name[i]] - 1].self += rows.self[i];
        if (i < count)
            TRY(add_region(times, worker, slices, i));
    }
    return NULL;
}

void pfl_self_times_take_sums(struct pfl_self_times *times, unsigned worker_number, const struct pfl_path_sums *sums)
{
    const struct pfl_self_times_worker *worker = &times->workers[worker_number];
    for (const struct pfl_path_sum *sum = sums->at; sum < sums->at + sums->count; sum++)
        worker->list.at[worker->index.at[sum->name] - 1].self += sum->self;
}

static bool starts_mpi(const struct pfl_self_times *times, const struct pfl_self_time *region)
{
    struct pfl_str name = pfl_dict_str(&times->study->source->names, region->name);
    return region->in_mpi && (pfl_str_is(name, "MPI_Init") || pfl_str_is(name, "MPI_Init_thread"));
}

pfl_error *pfl_self_times_commit(struct pfl_self_times *times, unsigned worker_number)
{
    struct pfl_self_times_worker *worker = &times->workers[worker_number];
    for (size_t i = 0; i < worker->list.count; i++) {
        const struct pfl_self_time *region = &worker->list.at[i];
        worker->index.at[region->name] = 0;
        times->total += region->self;
        if (starts_mpi(times, region)) {
            times->in_init += region->self;
            times->init_end = MAX(times->init_end, region->first_end);
        }
        TRY(VEC_PUSH(&times->list, *region));
    }
    worker->list.count = 0;
    return NULL;
}

void pfl_self_times_mark_barriers(struct pfl_self_times *times, const struct pfl_map *barriers)
{
    for (size_t i = 0; i < times->list.count; i++)
        times->list.at[i].useful &= pfl_map_get(barriers, 0, times->list.at[i].name) == PFL_NONE;
}
