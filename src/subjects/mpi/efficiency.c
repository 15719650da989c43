#include "subjects/mpi/efficiency.h"

#include "subjects/mpi/tables.h"

// Between its regions a main thread runs code that was not instrumented, and any other thread is idle.
pfl_error *pfl_list_efficiency(const struct pfl_study *study, const struct pfl_threads *threads,
                               const struct pfl_self_times *times, const struct pfl_wait_sums *waits)
{
    struct efficiency_row row = {.total = times->total, .waiting = waits ? waits->total : PFL_NULL_I64};
    struct pfl_period run = PFL_NO_PERIOD;
    double all_useful = 0;
    for (size_t track = 0, next = 0; track < threads->track_count; track++) {
        int64_t in_regions = 0, lost = 0;
        for (; next < times->list.count && times->list.at[next].track == track; next++) {
            const struct pfl_self_time *region = &times->list.at[next];
            in_regions += region->self;
            lost += region->useful ? 0 : region->self;
            row.in_mpi += region->in_mpi ? region->self : 0;
        }
        if (!pfl_is_shown_thread(study, threads, track))
            continue;
        const struct pfl_track_role *thread = &threads->tracks[track];
        struct pfl_period life = pfl_period_overlap(thread->lifetime, pfl_window(study));
        int64_t useful =
            (thread->main == track ? pfl_period_length(pfl_period_overlap(thread->recorded, pfl_window(study)))
                                   : in_regions) -
            lost;
        if (!row.threads++ || useful > row.most_useful) {
            row.most_useful = useful;
            row.most_track = track;
        }
        all_useful += (double)useful;
        run = pfl_period_length(life) ? pfl_period_union(run, life) : run;
    }
    row.runtime = pfl_period_length(run) ? MAX(pfl_period_length(run), row.most_useful) : 0;
    row.unexplained = waits ? row.in_mpi : PFL_NULL_I64;
    for (size_t i = 0; waits && i < waits->groups.count; i++)
        row.unexplained -=
            pfl_is_among_threads(waits->groups.at[i].kind) ? 0 : MIN(waits->groups.at[i].duration, row.unexplained);
    if (threads->thread_count < 2 || !row.runtime)
        return NULL;
    double mean = all_useful / (double)row.threads;
    row.mean_useful = llround(mean);
    row.parallel = mean / (double)row.runtime;
    row.load_balance = row.most_useful ? mean / (double)row.most_useful : 1;
    row.communication = pfl_share(row.most_useful, row.runtime);
    return efficiency_add(study->out->of[TABLE_efficiency], row);
}
