// Sums a profile's time by track and region, and hands that to the stages that traces go through too.
#include "subjects/mpi/cube/cube.h"
#include "subjects/mpi/efficiency.h"
#include "subjects/mpi/imbalance.h"
#include "subjects/mpi/tables.h"
#include "table/schemas/mpi_terms.h"

struct track_time {
    uint32_t root;
    int64_t in_root, longest; /**< The rows of a root come together. */
    bool is_parallel;         /**< It uses MPI or OpenMP. */
};

struct region_kind {
    bool in_mpi, in_openmp, useful;
};

/** A profile is one partition, so one worker has all its rows. */
struct analysis {
    struct pfl_study *study;
    pfl_name time;
    size_t region_count;
    struct pfl_visited_region *regions; /**< By frame. */
    struct region_kind *kinds;          /**< Likewise. */
    uint32_t *roots;                    /**< By stack. */
    struct track_time *tracks;
    struct pfl_map index; /**< By track and name, a place in `times`. */
    struct pfl_self_times times;
    struct pfl_threads threads;
    pfl_region_means means;
};

// Old profiles have no roles, but OPARI2's names.
static struct region_kind kind_of(const struct pfl_dict *names, struct cube_regions_row region)
{
    struct pfl_str name = pfl_dict_str(names, region.name), paradigm = pfl_dict_str(names, region.paradigm);
    bool in_mpi = pfl_str_is(paradigm, "mpi") || pfl_is_mpi_name(name.at);
    bool in_openmp = pfl_str_is(paradigm, "openmp") || pfl_str_starts(name, "!$omp ");
    bool is_barrier = pfl_str_ends(pfl_dict_str(names, region.role), "barrier") ||
                      pfl_str_starts(name, "!$omp barrier") || pfl_str_starts(name, "!$omp ibarrier") ||
                      pfl_str_starts(name, "!$omp implicit barrier");
    return (struct region_kind){in_mpi, in_openmp, !in_mpi && !(in_openmp && is_barrier)};
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct pfl_source *source = study->source;
    pfl_name time = pfl_dict_find(&source->names, pfl_cstr("time"));
    if (!source->elapsed || !pfl_filter_keeps_metric(study->filter, time))
        return NULL;
    const struct pfl_batch *regions = source->held.of[TABLE_cube_regions], *stacks = source->held.of[TABLE_stacks];
    struct analysis *analysis;
    TRY(ALLOCATE(analysis, 1));
    *analysis = (struct analysis){study, time, regions->rows};
    *state = analysis;
    TRY(ALLOCATE(analysis->regions, regions->rows));
    TRY(ALLOCATE(analysis->kinds, regions->rows));
    TRY(ALLOCATE(analysis->roots, stacks->rows));
    TRY(ALLOCATE(analysis->tracks, source->held.of[TABLE_tracks]->rows));
    for (size_t i = 0; i < regions->rows; i++) {
        analysis->regions[i].about = cube_regions_get(regions, i);
        analysis->kinds[i] = kind_of(&source->names, analysis->regions[i].about);
    }
    for (uint32_t i = 0; i < stacks->rows; i++) {
        uint32_t parent = stacks_get(stacks, i).parent;
        analysis->roots[i] = parent == PFL_NONE ? i : analysis->roots[parent];
    }
    study->request.columns[TABLE_samples] = PFL_ALL_COLUMNS;
    return NULL;
}

static void destroy(void *state)
{
    struct analysis *analysis = state;
    free(analysis->regions);
    free(analysis->kinds);
    free(analysis->roots);
    free(analysis->tracks);
    pfl_map_free(&analysis->index);
    free(analysis->times.list.at);
    free(analysis->threads.tracks);
    free(analysis->means.at);
    free(analysis);
}

static pfl_error *take_row(struct analysis *analysis, struct samples_row row, uint32_t frame)
{
    struct pfl_visited_region *region = &analysis->regions[frame];
    struct region_kind kind = analysis->kinds[frame];
    region->visits += row.period;
    region->self += row.weight;

    struct track_time *track = &analysis->tracks[row.track];
    track->in_root = (track->root == analysis->roots[row.stack] ? track->in_root : 0) + row.weight;
    track->root = analysis->roots[row.stack];
    track->longest = MAX(track->longest, track->in_root);
    track->is_parallel |= kind.in_mpi || kind.in_openmp;

    struct pfl_self_times *times = &analysis->times;
    size_t place = MIN(pfl_map_get(&analysis->index, row.track, region->about.name), times->list.count);
    if (place == times->list.count) {
        TRY(pfl_map_put(&analysis->index, row.track, region->about.name, place));
        TRY(VEC_PUSH(&times->list, (struct pfl_self_time){.track = row.track,
                                                          .name = region->about.name,
                                                          .in_mpi = kind.in_mpi,
                                                          .useful = kind.useful}));
    }
    times->list.at[place].self += row.weight;
    times->total += row.weight;
    return NULL;
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct analysis *analysis = state;
    const struct pfl_batch *stacks = analysis->study->source->held.of[TABLE_stacks];
    for (size_t i = 0; batch->schema->table == TABLE_samples && i < batch->rows; i++) {
        struct samples_row row = samples_get(batch, i);
        if (row.event == analysis->time)
            TRY(take_row(analysis, row, stacks_of(stacks).frame[row.stack]));
    }
    return NULL;
}

static pfl_error *find_threads(struct analysis *analysis)
{
    const struct pfl_source *source = analysis->study->source;
    const struct pfl_batch *locations = source->held.of[TABLE_cube_locations];
    struct pfl_threads *threads = &analysis->threads;
    threads->track_count = (uint32_t)locations->rows;
    TRY(ALLOCATE(threads->tracks, locations->rows));
    for (uint32_t i = 0; i < locations->rows; i++) {
        struct cube_locations_row row = cube_locations_get(locations, i);
        const struct track_time *track = &analysis->tracks[i];
        bool is_thread = pfl_str_is(pfl_dict_str(&source->names, row.kind), "thread") && track->longest &&
                         (row.main == i || track->is_parallel);
        threads->tracks[i] = (struct pfl_track_role){.process = row.main,
                                                     .main = row.main,
                                                     .lifetime = {0, track->longest},
                                                     .recorded = {0, track->longest},
                                                     .is_thread = is_thread};
        threads->thread_count += is_thread;
        threads->several_in_a_process |= row.main != i;
    }
    return NULL;
}

static int by_track(const void *left, const void *right)
{
    const struct pfl_self_time *a = left, *b = right;
    return a->track != b->track ? ORDER(a->track, b->track) : ORDER(a->name, b->name);
}

static pfl_error *finish(void *state)
{
    struct analysis *analysis = state;
    struct pfl_self_times *times = &analysis->times;
    if (!times->total)
        return NULL;
    VEC_SORT(&times->list, by_track);
    TRY(find_threads(analysis));
    TRY(pfl_list_efficiency(analysis->study, &analysis->threads, times, NULL));
    TRY(pfl_list_imbalance(analysis->study, &analysis->threads, times, &analysis->means));
    return pfl_list_region_visits(analysis->study, analysis->regions, analysis->region_count);
}

#define TABLES &TABLE_efficiency, &TABLE_imbalance, &TABLE_region_visits

const struct pfl_analysis pfl_cube_analysis = {
    .needs = PFL_LIST(&TABLE_cube_values),
    .gives = PFL_LIST(TABLES, &TABLE_findings),
    .reported = PFL_LIST(TABLES),
    .create = create,
    .take = take,
    .finish = finish,
    .destroy = destroy,
    .leads_section = PFL_LIST(&TABLE_region_visits),
    .write_section = pfl_write_cube_section,
};
