#include "subjects/mpi/imbalance.h"

#include "subjects/mpi/tables.h"

/** A region's time over the *units*: the ranks, or the threads if there is one process. */
struct spread {
    pfl_name name;
    bool useful;
    uint32_t units, most_track;
    int64_t least, most, sum, mean;
};

struct spreading {
    const struct pfl_study *study;
    const struct pfl_threads *threads;
    bool by_process;
    uint32_t units;
    VEC(struct spread) spreads;
};

static void count_units(struct spreading *spreading, bool *seen)
{
    const struct pfl_threads *threads = spreading->threads;
    uint32_t shown = 0, processes = 0;
    for (uint32_t track = 0; track < threads->track_count; track++) {
        if (!pfl_is_shown_thread(spreading->study, threads, track))
            continue;
        shown++;
        processes += !seen[threads->tracks[track].process];
        seen[threads->tracks[track].process] = true;
    }
    spreading->by_process = processes > 1;
    spreading->units = processes > 1 ? processes : shown;
}

// Replaces each row's track with its unit's, and sums those of one unit and name.
static pfl_error *sum_by_unit(struct spreading *spreading, struct pfl_self_times *times)
{
    const struct pfl_threads *threads = spreading->threads;
    SCOPED_FREE bool *has_unit = NULL;
    TRY(ALLOCATE(has_unit, threads->track_count));
    count_units(spreading, has_unit);
    SCOPED_MAP(index);
    size_t kept = 0;
    for (size_t i = 0; i < times->list.count; i++) {
        struct pfl_self_time region = times->list.at[i];
        uint32_t process = threads->tracks[region.track].process;
        if (spreading->by_process ? !has_unit[process] : !pfl_is_shown_thread(spreading->study, threads, region.track))
            continue;
        region.track = spreading->by_process ? threads->tracks[process].main : region.track;
        uint32_t found = pfl_map_get(&index, region.track, region.name);
        if (found != PFL_NONE) {
            times->list.at[found].self += region.self;
            continue;
        }
        if (threads->several_in_a_process)
            TRY(pfl_map_put(&index, region.track, region.name, kept));
        times->list.at[kept++] = region;
    }
    times->list.count = kept;
    return NULL;
}

static pfl_error *spread_times(struct spreading *spreading, struct pfl_self_times *times, pfl_region_means *means)
{
    TRY(sum_by_unit(spreading, times));
    SCOPED_MAP(by_name);
    for (size_t i = 0; i < times->list.count; i++) {
        const struct pfl_self_time *region = &times->list.at[i];
        size_t index = MIN(pfl_map_get(&by_name, 0, region->name), spreading->spreads.count);
        if (index == spreading->spreads.count) {
            TRY(pfl_map_put(&by_name, 0, region->name, index));
            TRY(VEC_PUSH(&spreading->spreads,
                         (struct spread){region->name, region->useful, 0, region->track, region->self, region->self}));
        }
        struct spread *spread = &spreading->spreads.at[index];
        spread->units++;
        spread->sum += region->self;
        spread->least = MIN(spread->least, region->self);
        spread->most_track = region->self > spread->most ? region->track : spread->most_track;
        spread->most = MAX(spread->most, region->self);
    }
    for (size_t i = 0; i < spreading->spreads.count; i++) {
        struct spread *spread = &spreading->spreads.at[i];
        spread->least = spread->units < spreading->units ? 0 : spread->least;
        spread->mean = spread->sum / MAX(spreading->units, 1);
        while (means->count <= spread->name)
            TRY(VEC_PUSH(means, PFL_NULL_I64));
        means->at[spread->name] = spread->mean;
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
    const struct pfl_study *study = spreading->study;
    if (spreading->units < 2 || !spreading->spreads.count)
        return NULL;
    qsort_r(spreading->spreads.at, spreading->spreads.count, sizeof(struct spread), by_excess, (void *)study);
    SCOPED_BUFFER(who);
    for (size_t i = 0; i < pfl_rows_to_list(study, spreading->spreads.count); i++) {
        const struct spread *spread = &spreading->spreads.at[i];
        who.size = 0;
        if (spreading->by_process)
            pfl_put_rank(&who, study, spreading->threads, spread->most_track);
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
        TRY(imbalance_add(study->out->of[TABLE_imbalance], row));
    }
    return pfl_buffer_check(&who);
}

pfl_error *pfl_list_imbalance(const struct pfl_study *study, const struct pfl_threads *threads,
                              struct pfl_self_times *times, pfl_region_means *out)
{
    struct spreading spreading = {.study = study, .threads = threads};
    pfl_error *error = spread_times(&spreading, times, out);
    error = error ? error : list_spreads(&spreading);
    free(spreading.spreads.at);
    return error;
}
