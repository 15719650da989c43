// How evenly ranks share each region's time.
#include "subjects/mpi/parallel.h"
#include "subjects/mpi/tables.h"

/** A region's time over the *units*: the ranks, or the threads if there is one process. */
struct spread {
    pfl_name name;
    bool useful;
    uint32_t units, most_track;
    int64_t least, most, sum, mean;
};

struct spreading {
    struct pfl_parallel *parallel;
    bool by_process;
    uint32_t units;
    VEC(struct spread) spreads; /**< In the order of `means`. */
};

static void count_units(struct spreading *spreading, bool *seen)
{
    const struct pfl_parallel *parallel = spreading->parallel;
    uint32_t threads = 0, processes = 0;
    for (uint32_t track = 0; track < parallel->track_count; track++) {
        if (!pfl_is_shown_thread(parallel, track))
            continue;
        threads++;
        processes += !seen[parallel->tracks[track].process];
        seen[parallel->tracks[track].process] = true;
    }
    spreading->by_process = processes > 1;
    spreading->units = processes > 1 ? processes : threads;
}

// Replaces each load's track with its unit's, and sums those of one unit and name.
static pfl_error *sum_by_unit(struct spreading *spreading)
{
    struct pfl_parallel *parallel = spreading->parallel;
    SCOPED_FREE bool *has_unit = NULL;
    TRY(ALLOCATE(has_unit, parallel->track_count));
    count_units(spreading, has_unit);
    SCOPED_MAP(index);
    size_t kept = 0;
    for (size_t i = 0; i < parallel->loads.count; i++) {
        struct pfl_load load = parallel->loads.at[i];
        uint32_t process = parallel->tracks[load.track].process;
        if (spreading->by_process ? !has_unit[process] : !pfl_is_shown_thread(parallel, load.track))
            continue;
        load.track = spreading->by_process ? parallel->tracks[process].main : load.track;
        uint32_t found = pfl_map_get(&index, load.track, load.name);
        if (found != PFL_NONE) {
            parallel->loads.at[found].self += load.self;
            continue;
        }
        if (parallel->has_threads)
            TRY(pfl_map_put(&index, load.track, load.name, kept));
        parallel->loads.at[kept++] = load;
    }
    parallel->loads.count = kept;
    return NULL;
}

static pfl_error *spread_loads(struct spreading *spreading)
{
    struct pfl_parallel *parallel = spreading->parallel;
    TRY(sum_by_unit(spreading));
    for (size_t i = 0; i < parallel->loads.count; i++) {
        const struct pfl_load *load = &parallel->loads.at[i];
        size_t index = MIN(pfl_map_get(&parallel->mean_index, 0, load->name), spreading->spreads.count);
        if (index == spreading->spreads.count) {
            TRY(pfl_map_put(&parallel->mean_index, 0, load->name, index));
            TRY(VEC_PUSH(&spreading->spreads, (struct spread){load->name, pfl_is_useful(parallel, load), 0, load->track,
                                                              load->self, load->self}));
        }
        struct spread *spread = &spreading->spreads.at[index];
        spread->units++;
        spread->sum += load->self;
        spread->least = MIN(spread->least, load->self);
        spread->most_track = load->self > spread->most ? load->track : spread->most_track;
        spread->most = MAX(spread->most, load->self);
    }
    for (size_t i = 0; i < spreading->spreads.count; i++) {
        struct spread *spread = &spreading->spreads.at[i];
        spread->least = spread->units < spreading->units ? 0 : spread->least;
        spread->mean = spread->sum / MAX(spreading->units, 1);
        TRY(VEC_PUSH(&parallel->means, spread->mean));
    }
    return NULL;
}

static int by_excess(const void *left, const void *right, void *study)
{
    const struct spread *a = left, *b = right;
    int order = ORDER(b->most - b->mean, a->most - a->mean);
    return order ? order : pfl_name_order(study, a->name, b->name);
}

static pfl_error *list_spreads(struct spreading *spreading)
{
    const struct pfl_parallel *parallel = spreading->parallel;
    struct pfl_study *study = parallel->study;
    if (spreading->units < 2 || !spreading->spreads.count)
        return NULL;
    qsort_r(spreading->spreads.at, spreading->spreads.count, sizeof(struct spread), by_excess, study);
    SCOPED_BUFFER(who);
    for (size_t i = 0; i < pfl_rows_to_list(study, spreading->spreads.count); i++) {
        const struct spread *spread = &spreading->spreads.at[i];
        who.size = 0;
        if (spreading->by_process)
            pfl_put_worker(&who, parallel, spread->most_track);
        else
            pfl_put_track(&who, study->source, spread->most_track);
        struct imbalance_row row = {{0},
                                    spread->least,
                                    spread->mean,
                                    spread->most,
                                    spread->most - spread->mean,
                                    spread->most_track,
                                    pfl_buffer_str(&who),
                                    spread->useful};
        TRY(pfl_region_text(study, spread->name, &row.name));
        TRY(imbalance_add(&study->out->of[TABLE_imbalance], row));
    }
    return pfl_buffer_check(&who);
}

pfl_error *pfl_list_imbalance(struct pfl_parallel *parallel)
{
    struct spreading spreading = {.parallel = parallel};
    pfl_error *error = spread_loads(&spreading);
    error = error ? error : list_spreads(&spreading);
    free(spreading.spreads.at);
    return error;
}
