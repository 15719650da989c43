#include "subjects/mpi/period_profiles.h"

/** Where a profile's weight changes. */
struct step {
    int64_t time;
    int64_t weight; /**< The change, until the scan starts; then the weight from here on. */
    int64_t area;   /**< The weighted time before it. */
};

struct pfl_period_weights {
    VEC(struct step) steps[PFL_PERIOD_PROFILES];
};

struct worker {
    pfl_period_sum_list by_name;
    pfl_period_sum_list by_depth; /**< The whole area of the slices at a depth that ended since their caller began. */
};

struct scan {
    struct pfl_period_profiles *profiles;
    struct worker *workers;
};

pfl_error *pfl_period_profiles_init(struct pfl_period_profiles *profiles, const struct pfl_study *study)
{
    profiles->study = study;
    TRY(ALLOCATE(profiles->tracks, study->source->held.of[TABLE_tracks].rows));
    TRY(ALLOCATE(profiles->revisits, study->source->held.of[TABLE_tracks].rows));
    profiles->track_count = study->source->held.of[TABLE_tracks].rows;
    return NULL;
}

void pfl_period_profiles_free(struct pfl_period_profiles *profiles)
{
    for (size_t track = 0; track < profiles->track_count; track++) {
        for (unsigned profile = 0; profile < PFL_PERIOD_PROFILES; profile++)
            free(profiles->tracks[track].steps[profile].at);
        pfl_buffer_free(&profiles->revisits[track].marks);
        free(profiles->revisits[track].periods.at);
    }
    free(profiles->revisits);
    free(profiles->tracks);
    free(profiles->by_name.at);
}

pfl_error *pfl_period_profiles_add(struct pfl_period_profiles *profiles, unsigned profile, uint32_t track,
                                   struct pfl_period period, int weight)
{
    if (!pfl_period_length(period))
        return NULL;
    TRY(VEC_PUSH(&profiles->tracks[track].steps[profile], (struct step){period.from, weight}));
    return VEC_PUSH(&profiles->tracks[track].steps[profile], (struct step){period.to, -weight});
}

static int by_time(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return ORDER(a->time, b->time);
}

static void add_up_steps(struct pfl_period_weights *track)
{
    for (unsigned profile = 0; profile < PFL_PERIOD_PROFILES; profile++) {
        VEC_SORT(&track->steps[profile], by_time);
        struct step *steps = track->steps[profile].at;
        for (size_t i = 1; i < track->steps[profile].count; i++) {
            steps[i].area = steps[i - 1].area + steps[i - 1].weight * (steps[i].time - steps[i - 1].time);
            steps[i].weight += steps[i - 1].weight;
        }
    }
}

/** A period in which no weight changes, and the areas before one time in it. */
struct level {
    struct pfl_period period;
    struct pfl_period_sums weights, areas;
    bool idle;
};

static struct level level_at(const struct pfl_period_weights *track, int64_t time)
{
    struct level level = {{INT64_MIN, INT64_MAX}, .idle = true};
    for (unsigned profile = 0; profile < PFL_PERIOD_PROFILES; profile++) {
        const struct step *steps = track->steps[profile].at;
        size_t count = track->steps[profile].count, next = FIRST_WITHOUT(i, 0, count, steps[i].time <= time);
        if (next < count)
            level.period.to = MIN(level.period.to, steps[next].time);
        if (!next)
            continue;
        struct step step = steps[next - 1];
        level.period.from = MAX(level.period.from, step.time);
        level.weights.of[profile] = step.weight;
        level.areas.of[profile] = step.area + step.weight * (time - step.time);
        level.idle &= !step.weight;
    }
    return level;
}

static pfl_error *list_periods(const struct pfl_period_weights *track, struct pfl_revisit *out)
{
    for (struct level level = level_at(track, INT64_MIN); level.period.to != INT64_MAX;) {
        bool joins = !level.idle;
        level = level_at(track, level.period.to);
        if (!level.idle && joins)
            out->periods.at[out->periods.count - 1].to = level.period.to;
        else if (!level.idle)
            TRY(VEC_PUSH(&out->periods, level.period));
    }
    return NULL;
}

// A slice's own area is its whole area less that of its callees, which ended before it.
static inline pfl_error *charge(struct worker *worker, pfl_name name, uint32_t depth, struct pfl_period_sums area)
{
    if (unlikely(name >= worker->by_name.count || depth + 1 >= worker->by_depth.count)) {
        TRY(VEC_EXTEND(&worker->by_name, (size_t)name + 1, 0));
        TRY(VEC_EXTEND(&worker->by_depth, (size_t)depth + 2, 0));
    }
    struct pfl_period_sums *own = &worker->by_name.at[name], *siblings = &worker->by_depth.at[depth];
    for (unsigned profile = 0; profile < PFL_PERIOD_PROFILES; profile++) {
        own->of[profile] += area.of[profile] - siblings[1].of[profile];
        siblings[0].of[profile] += area.of[profile];
    }
    siblings[1] = (struct pfl_period_sums){0};
    return NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    const struct scan *scan = context;
    struct slices_arrays rows = slices_of(batch);
    const struct pfl_period_weights *track = &scan->profiles->tracks[rows.track[0]];
    struct level level = level_at(track, rows.start[0]);
    for (size_t i = 0, count = batch->rows; i < count; i++) {
        int64_t start = rows.start[i], end = start + rows.duration[i];
        struct pfl_period_sums area;
        if (likely(start >= level.period.from && end <= level.period.to)) {
            if (level.idle)
                continue;
            for (unsigned profile = 0; profile < PFL_PERIOD_PROFILES; profile++)
                area.of[profile] = level.weights.of[profile] * rows.duration[i];
        } else {
            struct pfl_period_sums before = level_at(track, start).areas;
            level = level_at(track, end);
            for (unsigned profile = 0; profile < PFL_PERIOD_PROFILES; profile++)
                area.of[profile] = level.areas.of[profile] - before.of[profile];
        }
        TRY(charge(&scan->workers[worker], rows.name[i], rows.depth[i], area));
    }
    return NULL;
}

static pfl_error *add_worker(struct pfl_period_profiles *profiles, const struct worker *worker)
{
    TRY(VEC_EXTEND(&profiles->by_name, worker->by_name.count, 0));
    for (size_t name = 0; name < worker->by_name.count; name++)
        for (unsigned profile = 0; profile < PFL_PERIOD_PROFILES; profile++)
            profiles->by_name.at[name].of[profile] += worker->by_name.at[name].of[profile];
    return NULL;
}

pfl_error *pfl_period_profiles_scan(struct pfl_period_profiles *profiles)
{
    SCOPED_FREE bool *wanted = NULL;
    TRY(ALLOCATE(wanted, profiles->track_count));
    for (size_t track = 0; track < profiles->track_count; track++) {
        add_up_steps(&profiles->tracks[track]);
        TRY(list_periods(&profiles->tracks[track], &profiles->revisits[track]));
        wanted[track] = profiles->revisits[track].periods.count;
    }
    struct pfl_filter filter = {.from = INT64_MIN, .to = INT64_MAX, .tracks = wanted};
    struct pfl_request request = {.filter = &filter, .revisits = profiles->revisits};
    request.columns[TABLE_slices] = PFL_PERIOD_COLUMNS | PFL_BIT(slices_name) | PFL_BIT(slices_depth);
    struct scan scan = {profiles};
    TRY(ALLOCATE(scan.workers, profiles->study->workers));
    pfl_error *error = pfl_study_again(profiles->study, &request, &(struct pfl_consumer){&scan, take, NULL});
    for (unsigned i = 0; i < profiles->study->workers; i++) {
        error = error ? error : add_worker(profiles, &scan.workers[i]);
        free(scan.workers[i].by_name.at);
        free(scan.workers[i].by_depth.at);
    }
    free(scan.workers);
    return error;
}
