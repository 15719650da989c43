#include "subjects/mpi/critical_path.h"

#include "subjects/mpi/tables.h"

enum { RECORDS_PER_TRIM = 256 };

struct segment {
    struct pfl_period period;
    uint32_t track;
    enum pfl_wait_kind kind;
};

typedef VEC(struct segment) segment_list;

static uint32_t last_thread(const struct pfl_threads *threads)
{
    uint32_t last = PFL_NONE;
    for (uint32_t track = 0; track < threads->track_count; track++)
        if (threads->tracks[track].is_thread &&
            (last == PFL_NONE || threads->tracks[track].lifetime.to > threads->tracks[last].lifetime.to))
            last = track;
    return last;
}

// Each call is passed once, so the walk ends even if bad clocks let tracks wait for each other.
static pfl_error *find_crossing(const struct pfl_threads *threads, const struct pfl_calls *calls, uint32_t track,
                                int64_t time, uint32_t *left, struct pfl_mpi_call *out)
{
    while (*left) {
        if (*left % RECORDS_PER_TRIM == 0)
            TRY(pfl_record_store_trim(calls->store));
        const struct pfl_mpi_call *call = pfl_call_at(calls, track, --*left);
        if (call->until <= time && (pfl_call_waits(call) || call->kind == PFL_FORKED)) {
            *out = *call;
            return NULL;
        }
    }
    *out = (struct pfl_mpi_call){.until = MIN(threads->tracks[track].lifetime.from, time), .cause = PFL_NONE};
    return NULL;
}

static pfl_error *walk(const struct pfl_study *study, const struct pfl_threads *threads, const struct pfl_calls *calls,
                       segment_list *out)
{
    SCOPED_FREE uint32_t *left = NULL;
    TRY(ALLOCATE(left, threads->track_count));
    for (uint32_t track = 0; track < threads->track_count; track++)
        left[track] = calls->of[track].count;
    uint32_t track = last_thread(threads);
    for (int64_t time = track == PFL_NONE ? 0 : threads->tracks[track].lifetime.to; track != PFL_NONE;) {
        struct pfl_mpi_call call;
        TRY(find_crossing(threads, calls, track, time, &left[track], &call));
        struct pfl_period shown = pfl_period_overlap((struct pfl_period){call.until, time}, pfl_window(study));
        if (pfl_period_length(shown) && pfl_filter_keeps_track(study->filter, track))
            TRY(VEC_PUSH(out, (struct segment){shown, track, shown.from == call.until ? call.kind : PFL_NO_WAIT}));
        time = call.until;
        track = call.cause;
    }
    return NULL;
}

struct summing {
    const pfl_track_paths *paths;
    int64_t *times;
};

static void add_work(void *context, uint32_t number, int64_t duration)
{
    const struct summing *summing = context;
    summing->times[number - 1 < summing->paths->count ? summing->paths->at[number - 1].label : 0] += duration;
}

// A long period is read in parts, so that the store can be trimmed between them.
static pfl_error *sum_period(struct pfl_work_reader reader, uint32_t track, struct pfl_period period,
                             struct summing *summing)
{
    const struct pfl_timelines *timelines = reader.timelines;
    while (timelines->of[track].count && period.from < period.to) {
        size_t next = (size_t)pfl_timeline_find(reader, track, period.from) + RECORDS_PER_TRIM;
        int64_t to = next < timelines->of[track].count ? pfl_timeline_start(timelines, track, next) : period.to;
        to = to > period.from ? MIN(to, period.to) : period.to;
        pfl_timeline_visit(reader, track, (struct pfl_period){period.from, to},
                           (struct pfl_work_visitor){add_work, NULL, summing});
        TRY(pfl_record_store_trim(timelines->store));
        period.from = to;
    }
    return NULL;
}

pfl_error *pfl_walk_critical_path(struct pfl_operations *operations, const struct pfl_threads *threads,
                                  pfl_critical_times *out)
{
    const struct pfl_study *study = operations->study;
    const struct pfl_calls *calls = &operations->calls;
    if (threads->thread_count < 2)
        return NULL;
    for (size_t node = 0; node < calls->tree.nodes.count; node++)
        TRY(VEC_EXTEND(out, (size_t)calls->tree.nodes.at[node].label + 1, 0));
    SCOPED_VEC segment_list segments = {0};
    TRY(walk(study, threads, calls, &segments));
    SCOPED_FREE uint32_t *near = NULL;
    TRY(ALLOCATE(near, threads->track_count));
    while (segments.count) {
        struct segment segment = segments.at[--segments.count];
        int64_t duration = pfl_period_length(segment.period);
        TRY(sum_period((struct pfl_work_reader){&operations->work, near}, segment.track,
                       pfl_as_recorded(&operations->clocks, segment.track, segment.period),
                       &(struct summing){&calls->paths[segment.track], out->at}));
        if (pfl_study_wants(study, TABLE_critical_path))
            TRY(critical_path_add(study->out->of[TABLE_critical_path],
                                  (struct critical_path_row){segment.track, pfl_rank_of(study, segment.track),
                                                             segment.period.from, duration,
                                                             pfl_cstr(pfl_wait_kinds[segment.kind].name)}));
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

int64_t pfl_critical_imbalance(const pfl_critical_times *times, const pfl_region_means *means, pfl_name name)
{
    if (name >= times->count || name >= means->count || means->at[name] == PFL_NULL_I64)
        return PFL_NULL_I64;
    return MAX(times->at[name] - means->at[name], 0);
}

// The region that is most worth evening out leads, as it does in the findings.
static void lead_with_imbalance(struct share *shares, size_t count, const pfl_critical_times *times,
                                const pfl_region_means *means)
{
    int64_t length = 0, most = 0;
    size_t lead = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t imbalance = pfl_critical_imbalance(times, means, shares[i].name);
        length += shares[i].duration;
        lead = imbalance > most ? i : lead;
        most = MAX(most, imbalance);
    }
    if (!lead || pfl_share(most, length) < PFL_WORTH_A_NOTE)
        return;
    struct share first = shares[lead];
    memmove(shares + 1, shares, lead * sizeof *shares);
    shares[0] = first;
}

pfl_error *pfl_list_critical_profile(const struct pfl_study *study, const pfl_critical_times *times,
                                     const pfl_region_means *means)
{
    SCOPED_VEC VEC(struct share) shares = {0};
    for (pfl_name name = 0; name < times->count; name++)
        if (times->at[name])
            TRY(VEC_PUSH(&shares, (struct share){name, times->at[name]}));
    if (shares.count)
        qsort_r(shares.at, shares.count, sizeof *shares.at, longest_first, (void *)study);
    lead_with_imbalance(shares.at, shares.count, times, means);
    for (size_t i = 0; i < pfl_rows_to_list(study, shares.count); i++) {
        struct critical_profile_row row = {{0}, shares.at[i].duration, PFL_NULL_I64, PFL_NULL_I64};
        row.imbalance = pfl_critical_imbalance(times, means, shares.at[i].name);
        if (row.imbalance != PFL_NULL_I64)
            row.mean = means->at[shares.at[i].name];
        TRY(pfl_region_text(study, shares.at[i].name, &row.name));
        TRY(critical_profile_add(study->out->of[TABLE_critical_profile], row));
    }
    return NULL;
}
