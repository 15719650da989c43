#include "subjects/profile/parallel_runs.h"

#include <math.h>

#include "base/number.h"
#include "subjects/profile/rank_jobs.h"

/** A sampled thread is a helper, and does not count, if the busiest has this many times its cost. */
enum { HELPER_RATIO = 20 };

void pfl_parallel_runs_free(struct pfl_parallel_runs *runs)
{
    for (size_t i = 0; i < runs->list.count; i++)
        free(runs->list.at[i].costs.at);
    free(runs->list.at);
}

void pfl_put_run_size(struct pfl_buffer *out, int64_t ranks, int64_t threads)
{
    if (ranks > 1 || threads == ranks)
        pfl_putf(out, "%s rank%s%s", pfl_human_count(ranks).text, pfl_plural(ranks), threads == ranks ? "" : " with ");
    if (threads != ranks)
        pfl_putf(out, "%s thread%s", pfl_human_count(threads).text, pfl_plural(threads));
}

struct pfl_run_cost pfl_wall_time_cost(struct wall_time_row row)
{
    const char *nameless = pfl_str_is(row.kind, "running")    ? "[running, not sampled]"
                           : pfl_str_is(row.kind, "runnable") ? "[waiting for a CPU]"
                                                              : "[off the CPU]";
    return (struct pfl_run_cost){row.name.at ? row.name : pfl_cstr(nameless), row.module, (double)row.duration};
}

/** The first metric of work on the CPU. Its `duration` is that of all metrics, and 0 if they have none. */
static struct summary_row find_work(const struct pfl_batch *summary)
{
    struct summary_row work = {0};
    int64_t duration = 0;
    for (size_t i = 0; i < summary->rows; i++) {
        struct summary_row row = summary_get(summary, i);
        duration = MAX(duration, row.duration);
        if (!work.metric.at && !row.off_cpu && !pfl_str_is(row.metric, "wall") && row.total > 0)
            work = row;
    }
    work.duration = work.metric.at && (!work.of_regions || pfl_str_is(work.metric, "time")) ? duration : 0;
    return work;
}

// Events other than time, such as cycles, are taken to be spread over the busiest thread's whole run.
static pfl_error *add_source(struct pfl_parallel_run *run, const struct pfl_table_set *tables, struct summary_row work)
{
    const struct pfl_batch *tracks = tables->of[TABLE_track_profile], *profile = tables->of[TABLE_profile];
    int64_t busiest = 1;
    for (size_t i = 0; i < tracks->rows; i++)
        if (pfl_str_order(track_profile_get(tracks, i).metric, work.metric) == 0)
            busiest = MAX(busiest, track_profile_get(tracks, i).total);
    for (size_t i = 0; i < tracks->rows; i++) {
        struct track_profile_row row = track_profile_get(tracks, i);
        run->threads +=
            pfl_str_order(row.metric, work.metric) == 0 && (work.of_regions || row.total >= busiest / HELPER_RATIO);
    }
    run->sources++;
    run->ranks += MAX(work.ranks, 1);
    run->elapsed = MAX(run->elapsed, work.duration);
    double ns = pfl_str_is(work.unit, "ns") ? 1 : (double)work.duration / (double)busiest;
    for (size_t i = 0; i < profile->rows; i++) {
        struct profile_row row = profile_get(profile, i);
        if (row.self > 0 && pfl_str_order(row.metric, work.metric) == 0)
            TRY(VEC_PUSH(&run->costs, (struct pfl_run_cost){row.name, row.module, (double)row.self * ns}));
    }
    return NULL;
}

// The recorded ranks of a job stand for those that were not.
static pfl_error *complete(struct pfl_parallel_run *run, int64_t launched)
{
    double factor = (double)MAX(launched, run->ranks) / (double)run->ranks;
    run->ranks = MAX(launched, run->ranks);
    run->threads = MAX(llround((double)run->threads * factor), run->ranks);
    double idle = (double)run->threads * (double)run->elapsed;
    for (size_t i = 0; i < run->costs.count; i++) {
        run->costs.at[i].self *= factor;
        idle -= run->costs.at[i].self;
    }
    return fabs(idle) < 1 ? NULL : VEC_PUSH(&run->costs, (struct pfl_run_cost){pfl_cstr(PFL_IDLE), {0}, idle});
}

pfl_error *pfl_gather_parallel_runs(const struct pfl_answers *answers, const uint32_t *jobs,
                                    struct pfl_parallel_runs *out)
{
    SCOPED_MAP(by_job);
    for (size_t i = 0; i < answers->count; i++) {
        const struct pfl_table_set *tables = &answers->sources[i];
        struct pfl_str path = sources_get(tables->of[TABLE_sources], 0).path;
        struct summary_row work = find_work(tables->of[TABLE_summary]);
        if (!work.duration && jobs[i] == PFL_NOT_A_RANK && !out->timeless.at)
            out->timeless = path;
        if (!work.duration || jobs[i] == PFL_REMNANT)
            continue;
        size_t index = MIN(pfl_map_get(&by_job, 0, jobs[i]), out->list.count);
        if (index == out->list.count)
            TRY(VEC_PUSH(&out->list, (struct pfl_parallel_run){i, path, work.program, .of_regions = work.of_regions}));
        if (jobs[i] != PFL_NOT_A_RANK)
            TRY(pfl_map_put(&by_job, 0, jobs[i], index));
        TRY(add_source(&out->list.at[index], tables, work));
    }
    for (struct pfl_parallel_run *run = out->list.at; run && run < out->list.at + out->list.count; run++)
        TRY(complete(run, pfl_rank_origin_of(&answers->sources[run->source]).size));
    return NULL;
}
