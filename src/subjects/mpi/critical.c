// The critical path: back from the thread that ends last, and at the end of each wait across to its cause.
#include "subjects/mpi/parallel.h"
#include "subjects/mpi/tables.h"

struct stretch {
    struct pfl_period period;
    uint32_t track;
    enum pfl_wait_kind kind;
};

typedef VEC(struct stretch) stretch_list;

static uint32_t last_thread(const struct pfl_parallel *parallel)
{
    uint32_t last = PFL_NONE;
    for (uint32_t track = 0; track < parallel->track_count; track++)
        if (parallel->tracks[track].is_thread &&
            (last == PFL_NONE || parallel->tracks[track].whole.to > parallel->tracks[last].whole.to))
            last = track;
    return last;
}

// Each call is passed once, so the walk ends even if bad clocks let tracks wait for each other.
static struct pfl_call last_crossing(struct pfl_parallel *parallel, uint32_t track, int64_t time, uint32_t *passed)
{
    for (uint32_t count = parallel->calls[track].count; *passed < count;) {
        const struct pfl_call *call = pfl_call_at(parallel, track, count - ++*passed);
        if ((pfl_call_waits(call) || call->kind == PFL_FORKED) && call->until <= time)
            return *call;
    }
    return (struct pfl_call){.until = MIN(parallel->tracks[track].whole.from, time), .cause = PFL_NONE};
}

static pfl_error *walk(struct pfl_parallel *parallel, stretch_list *out)
{
    SCOPED_FREE uint32_t *passed = NULL;
    TRY(ALLOCATE(passed, parallel->track_count));
    uint32_t track = last_thread(parallel);
    for (int64_t time = track == PFL_NONE ? 0 : parallel->tracks[track].whole.to; track != PFL_NONE;) {
        struct pfl_call call = last_crossing(parallel, track, time, &passed[track]);
        struct pfl_period shown = pfl_period_overlap((struct pfl_period){call.until, time}, pfl_window(parallel));
        if (pfl_period_length(shown) && pfl_filter_keeps_track(parallel->study->filter, track))
            TRY(VEC_PUSH(out, (struct stretch){shown, track, shown.from == call.until ? call.kind : PFL_NO_WAIT}));
        time = call.until;
        track = call.cause;
    }
    return NULL;
}

pfl_error *pfl_walk_critical_path(struct pfl_parallel *parallel)
{
    const struct pfl_study *study = parallel->study;
    if (parallel->thread_count < 2)
        return NULL;
    SCOPED_VEC stretch_list stretches = {0};
    TRY(walk(parallel, &stretches));
    while (stretches.count) {
        struct stretch stretch = stretches.at[--stretches.count];
        int64_t length = pfl_period_length(stretch.period);
        parallel->critical_length += length;
        if (pfl_study_wants(study, TABLE_critical_profile))
            TRY(pfl_probe(&parallel->probes, PFL_CRITICAL_PROBE, stretch.track, stretch.period, 1));
        if (pfl_study_wants(study, TABLE_critical_path))
            TRY(critical_path_add(&study->out->of[TABLE_critical_path],
                                  (struct critical_path_row){stretch.track, pfl_rank_of(parallel, stretch.track),
                                                             stretch.period.from, length,
                                                             pfl_cstr(pfl_wait_kinds[stretch.kind])}));
    }
    return NULL;
}

struct share {
    pfl_name name;
    int64_t duration;
};

static int longest_first(const void *left, const void *right, void *study)
{
    const struct share *a = left, *b = right;
    int order = ORDER(b->duration, a->duration);
    return order ? order : pfl_name_order(study, a->name, b->name);
}

pfl_error *pfl_list_critical_profile(const struct pfl_parallel *parallel)
{
    struct pfl_study *study = parallel->study;
    SCOPED_VEC VEC(struct share) shares = {0};
    int64_t outside = parallel->critical_length;
    for (pfl_name name = 1; name < parallel->probes.by_name.count; name++) {
        int64_t duration = parallel->probes.by_name.at[name].of[PFL_CRITICAL_PROBE];
        outside -= duration;
        if (duration)
            TRY(VEC_PUSH(&shares, (struct share){name, duration}));
    }
    if (outside)
        TRY(VEC_PUSH(&shares, (struct share){0, outside}));
    if (shares.count)
        qsort_r(shares.at, shares.count, sizeof *shares.at, longest_first, study);
    for (size_t i = 0; i < pfl_rows_to_list(study, shares.count); i++) {
        struct critical_profile_row row = {{0}, shares.at[i].duration, PFL_NULL_I64, PFL_NULL_I64};
        uint32_t mean = pfl_map_get(&parallel->mean_index, 0, shares.at[i].name);
        if (mean != PFL_NONE) {
            row.mean = parallel->means.at[mean];
            row.imbalance = MAX(row.duration - row.mean, 0);
        }
        TRY(pfl_region_text(study, shares.at[i].name, &row.name));
        TRY(critical_profile_add(&study->out->of[TABLE_critical_profile], row));
    }
    return NULL;
}
