#include "subjects/mpi/probes.h"

struct worker {
    pfl_probe_sum_list by_name;
    pfl_probe_sum_list by_depth; /**< The whole area of the slices at a depth that ended since their caller began. */
};

struct running {
    struct pfl_probes *probes;
    struct worker *workers;
};

pfl_error *pfl_probes_init(struct pfl_probes *probes, const struct pfl_study *study)
{
    probes->study = study;
    TRY(ALLOCATE(probes->tracks, study->source->held.of[TABLE_tracks].rows));
    TRY(ALLOCATE(probes->revisits, study->source->held.of[TABLE_tracks].rows));
    probes->track_count = study->source->held.of[TABLE_tracks].rows;
    return NULL;
}

void pfl_probes_free(struct pfl_probes *probes)
{
    for (size_t track = 0; track < probes->track_count; track++) {
        for (unsigned probe = 0; probe < PFL_PROBES; probe++)
            free(probes->tracks[track].edges[probe].at);
        pfl_buffer_free(&probes->revisits[track].marks);
        free(probes->revisits[track].periods.at);
    }
    free(probes->revisits);
    free(probes->tracks);
    free(probes->by_name.at);
}

pfl_error *pfl_probe(struct pfl_probes *probes, unsigned probe, uint32_t track, struct pfl_period period, int weight)
{
    if (!pfl_period_length(period))
        return NULL;
    TRY(VEC_PUSH(&probes->tracks[track].edges[probe], (struct pfl_edge){period.from, weight}));
    return VEC_PUSH(&probes->tracks[track].edges[probe], (struct pfl_edge){period.to, -weight});
}

static int by_time(const void *left, const void *right)
{
    const struct pfl_edge *a = left, *b = right;
    return ORDER(a->time, b->time);
}

static void add_up_edges(struct pfl_probed_track *track)
{
    for (unsigned probe = 0; probe < PFL_PROBES; probe++) {
        VEC_SORT(&track->edges[probe], by_time);
        struct pfl_edge *edges = track->edges[probe].at;
        for (size_t i = 1; i < track->edges[probe].count; i++) {
            edges[i].area = edges[i - 1].area + edges[i - 1].weight * (edges[i].time - edges[i - 1].time);
            edges[i].weight += edges[i - 1].weight;
        }
    }
}

/** A period in which no weight changes, and the areas before one time in it. */
struct level {
    struct pfl_period period;
    struct pfl_probe_sums weights, areas;
    bool idle;
};

static struct level level_at(const struct pfl_probed_track *track, int64_t time)
{
    struct level level = {{INT64_MIN, INT64_MAX}, .idle = true};
    for (unsigned probe = 0; probe < PFL_PROBES; probe++) {
        const struct pfl_edge *edges = track->edges[probe].at;
        size_t count = track->edges[probe].count, next = FIRST_WITHOUT(i, 0, count, edges[i].time <= time);
        if (next < count)
            level.period.to = MIN(level.period.to, edges[next].time);
        if (!next)
            continue;
        struct pfl_edge edge = edges[next - 1];
        level.period.from = MAX(level.period.from, edge.time);
        level.weights.of[probe] = edge.weight;
        level.areas.of[probe] = edge.area + edge.weight * (time - edge.time);
        level.idle &= !edge.weight;
    }
    return level;
}

static pfl_error *list_periods(const struct pfl_probed_track *track, struct pfl_revisit *out)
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
static inline pfl_error *charge(struct worker *worker, pfl_name name, uint32_t depth, struct pfl_probe_sums area)
{
    if (unlikely(name >= worker->by_name.count || depth + 1 >= worker->by_depth.count)) {
        TRY(VEC_EXTEND(&worker->by_name, (size_t)name + 1, 0));
        TRY(VEC_EXTEND(&worker->by_depth, (size_t)depth + 2, 0));
    }
    struct pfl_probe_sums *own = &worker->by_name.at[name], *siblings = &worker->by_depth.at[depth];
    for (unsigned probe = 0; probe < PFL_PROBES; probe++) {
        own->of[probe] += area.of[probe] - siblings[1].of[probe];
        siblings[0].of[probe] += area.of[probe];
    }
    siblings[1] = (struct pfl_probe_sums){0};
    return NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    const struct running *running = context;
    struct slices_arrays rows = slices_of(batch);
    const struct pfl_probed_track *track = &running->probes->tracks[rows.track[0]];
    struct level level = level_at(track, rows.start[0]);
    for (size_t i = 0, count = batch->rows; i < count; i++) {
        int64_t start = rows.start[i], end = start + rows.duration[i];
        struct pfl_probe_sums area;
        if (likely(start >= level.period.from && end <= level.period.to)) {
            if (level.idle)
                continue;
            for (unsigned probe = 0; probe < PFL_PROBES; probe++)
                area.of[probe] = level.weights.of[probe] * rows.duration[i];
        } else {
            struct pfl_probe_sums before = level_at(track, start).areas;
            level = level_at(track, end);
            for (unsigned probe = 0; probe < PFL_PROBES; probe++)
                area.of[probe] = level.areas.of[probe] - before.of[probe];
        }
        TRY(charge(&running->workers[worker], rows.name[i], rows.depth[i], area));
    }
    return NULL;
}

static pfl_error *add_worker(struct pfl_probes *probes, const struct worker *worker)
{
    TRY(VEC_EXTEND(&probes->by_name, worker->by_name.count, 0));
    for (size_t name = 0; name < worker->by_name.count; name++)
        for (unsigned probe = 0; probe < PFL_PROBES; probe++)
            probes->by_name.at[name].of[probe] += worker->by_name.at[name].of[probe];
    return NULL;
}

pfl_error *pfl_probes_run(struct pfl_probes *probes)
{
    SCOPED_FREE bool *wanted = NULL;
    TRY(ALLOCATE(wanted, probes->track_count));
    for (size_t track = 0; track < probes->track_count; track++) {
        add_up_edges(&probes->tracks[track]);
        TRY(list_periods(&probes->tracks[track], &probes->revisits[track]));
        wanted[track] = probes->revisits[track].periods.count;
    }
    struct pfl_filter filter = {.from = INT64_MIN, .to = INT64_MAX, .tracks = wanted};
    struct pfl_request request = {.filter = &filter, .revisits = probes->revisits};
    request.columns[TABLE_slices] = PFL_PERIOD_COLUMNS | PFL_BIT(slices_name) | PFL_BIT(slices_depth);
    struct running running = {probes};
    TRY(ALLOCATE(running.workers, probes->study->workers));
    pfl_error *error = pfl_study_again(probes->study, &request, &(struct pfl_consumer){&running, take, NULL});
    for (unsigned i = 0; i < probes->study->workers; i++) {
        error = error ? error : add_worker(probes, &running.workers[i]);
        free(running.workers[i].by_name.at);
        free(running.workers[i].by_depth.at);
    }
    free(running.workers);
    return error;
}
