// `time_profile`. The first pass finds when the trace starts and ends, and a second fills the bins.
#include "subjects/mpi/regions.h"
#include "subjects/mpi/subject.h"
#include "subjects/mpi/tables.h"

enum { MOST_BINS = 100 };

struct cell {
    uint32_t bin;
    pfl_name name, category;
    int64_t self;
};

/** Time that slices of a depth took in a bin, which their caller has yet to subtract from its own. */
struct callee_time {
    uint32_t depth, bin;
    int64_t amount;
};

struct worker {
    struct pfl_period period;
    struct pfl_map index;
    VEC(struct cell) cells;
    VEC(struct callee_time) callee_times;
};

struct time_profile {
    struct pfl_study *study;
    struct worker *workers;
    struct pfl_period period;
    int64_t width;
};

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct time_profile *profile;
    TRY(ALLOCATE(profile, 1));
    *state = profile;
    profile->study = study;
    profile->period = PFL_NO_PERIOD;
    TRY(ALLOCATE(profile->workers, study->workers));
    for (unsigned i = 0; i < study->workers; i++)
        profile->workers[i].period = PFL_NO_PERIOD;
    study->request.adds_slices = true;
    study->request.columns[TABLE_slices] |= PFL_PERIOD_COLUMNS;
    return NULL;
}

static void destroy(void *state)
{
    struct time_profile *profile = state;
    for (unsigned i = 0; profile->workers && i < profile->study->workers; i++) {
        pfl_map_free(&profile->workers[i].index);
        free(profile->workers[i].cells.at);
        free(profile->workers[i].callee_times.at);
    }
    free(profile->workers);
    free(profile);
}

static pfl_error *take_period(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct pfl_period *period = &((struct time_profile *)state)->workers[worker].period;
    if (batch->schema->table == TABLE_slices)
        *period = pfl_period_union(*period, pfl_period_of_slices(batch));
    return NULL;
}

// Regions of one name may differ in their category, so that is part of the key.
static pfl_error *add_cell(struct worker *worker, struct cell cell)
{
    uint64_t key = (uint64_t)cell.category << 32 | cell.name;
    uint32_t index = pfl_map_get(&worker->index, cell.bin, key);
    if (index != PFL_NONE) {
        worker->cells.at[index].self += cell.self;
        return NULL;
    }
    TRY(pfl_map_put(&worker->index, cell.bin, key, worker->cells.count));
    return VEC_PUSH(&worker->cells, cell);
}

static pfl_error *add_callee_time(struct worker *worker, struct callee_time callee_time)
{
    struct callee_time *last =
        worker->callee_times.count ? &worker->callee_times.at[worker->callee_times.count - 1] : NULL;
    if (last && last->depth == callee_time.depth && last->bin == callee_time.bin) {
        last->amount += callee_time.amount;
        return NULL;
    }
    return callee_time.depth ? VEC_PUSH(&worker->callee_times, callee_time) : NULL;
}

static struct pfl_period bin_period(const struct time_profile *profile, uint32_t bin)
{
    int64_t from = profile->period.from + bin * profile->width;
    return (struct pfl_period){from, from + MIN(profile->width, profile->period.to - from)};
}

static pfl_error *take_slices(void *state, unsigned worker_number, const struct pfl_batch *batch)
{
    const struct time_profile *profile = state;
    struct worker *worker = &profile->workers[worker_number];
    struct slices_arrays rows = slices_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        while (worker->callee_times.count &&
               worker->callee_times.at[worker->callee_times.count - 1].depth > rows.depth[i]) {
            struct callee_time callee_time = worker->callee_times.at[--worker->callee_times.count];
            TRY(add_cell(worker, (struct cell){callee_time.bin, rows.name[i], rows.category[i], -callee_time.amount}));
        }
        struct pfl_period rest =
            pfl_period_overlap((struct pfl_period){rows.start[i], rows.start[i] + rows.duration[i]}, profile->period);
        while (rest.from < rest.to) {
            uint32_t bin = (uint32_t)((rest.from - profile->period.from) / profile->width);
            int64_t amount = pfl_period_length(pfl_period_overlap(rest, bin_period(profile, bin)));
            TRY(add_cell(worker, (struct cell){bin, rows.name[i], rows.category[i], amount}));
            TRY(add_callee_time(worker, (struct callee_time){rows.depth[i], bin, amount}));
            rest.from += amount;
        }
    }
    return NULL;
}

static int by_bin(const void *left, const void *right, void *study)
{
    const struct cell *a = left, *b = right;
    int order = ORDER(a->bin, b->bin);
    order = order ? order : ORDER(b->self, a->self);
    order = order ? order : pfl_name_order(study, a->name, b->name);
    return order ? order : pfl_name_order(study, a->category, b->category);
}

static pfl_error *list_cells(const struct time_profile *profile)
{
    struct pfl_study *study = profile->study;
    struct worker *all = &profile->workers[0];
    for (const struct worker *worker = all + 1; worker < all + study->workers; worker++)
        for (size_t i = 0; i < worker->cells.count; i++)
            TRY(add_cell(all, worker->cells.at[i]));
    if (all->cells.count)
        qsort_r(all->cells.at, all->cells.count, sizeof *all->cells.at, by_bin, study);
    for (size_t i = 0; i < all->cells.count; i++) {
        struct cell cell = all->cells.at[i];
        struct pfl_period bin = bin_period(profile, cell.bin);
        struct time_profile_row row = {
            bin.from, pfl_period_length(bin), {0}, pfl_dict_str(&study->source->names, cell.category), cell.self};
        TRY(pfl_region_text(study, cell.name, &row.name));
        if (cell.self)
            TRY(time_profile_add(study->out->of[TABLE_time_profile], row));
    }
    return NULL;
}

static pfl_error *finish(void *state)
{
    struct time_profile *profile = state;
    for (unsigned i = 0; i < profile->study->workers; i++)
        profile->period = pfl_period_union(profile->period, profile->workers[i].period);
    if (!pfl_period_length(profile->period))
        return NULL;
    profile->width = (pfl_period_length(profile->period) - 1) / MOST_BINS + 1;
    struct pfl_request request = {.adds_slices = true};
    request.columns[TABLE_slices] =
        PFL_PERIOD_COLUMNS | PFL_BIT(slices_name) | PFL_BIT(slices_category) | PFL_BIT(slices_depth);
    TRY(pfl_study_again(profile->study, &request, &(struct pfl_consumer){profile, take_slices, NULL}));
    return list_cells(profile);
}

const struct pfl_analysis pfl_time_profile_analysis = {
    .needs = PFL_LIST(&TABLE_call_paths),
    .gives = PFL_LIST(&TABLE_time_profile),
    .create = create,
    .take = take_period,
    .finish = finish,
    .destroy = destroy,
};
