// Tells which tracks are the threads of the program, and gives their POP efficiencies.
#include "subjects/mpi/parallel.h"
#include "subjects/mpi/tables.h"

static bool communicates(const struct pfl_parallel *parallel, uint32_t track)
{
    return parallel->calls[track].count || parallel->transfers[track].count;
}

static bool is_more_main(const struct pfl_parallel *parallel, uint32_t a, uint32_t b)
{
    if (communicates(parallel, a) != communicates(parallel, b))
        return communicates(parallel, a);
    return pfl_period_length(parallel->tracks[a].whole) > pfl_period_length(parallel->tracks[b].whole);
}

// A process that neither is a rank nor communicates, such as a sensor's, has no thread.
void pfl_find_threads(struct pfl_parallel *parallel)
{
    for (uint32_t track = 0; track < parallel->track_count; track++) {
        struct pfl_parallel_track *first = &parallel->tracks[parallel->tracks[track].process];
        if (track == parallel->tracks[track].process || is_more_main(parallel, track, first->main))
            first->main = track;
    }
    for (uint32_t i = 0; i < parallel->track_count; i++) {
        struct pfl_parallel_track *track = &parallel->tracks[i];
        track->main = parallel->tracks[track->process].main;
        track->is_thread =
            track->whole.from <= track->whole.to &&
            (communicates(parallel, i) || (track->main == i && pfl_rank_of(parallel, i) != PFL_NULL_I64));
        parallel->thread_count += track->is_thread;
    }
}

// Between its regions a main thread runs code that was not instrumented, and any other thread is idle.
pfl_error *pfl_list_efficiency(struct pfl_parallel *parallel)
{
    struct efficiency_row row = {.total = parallel->total, .waiting = parallel->waiting};
    struct pfl_period run = PFL_NO_PERIOD;
    double all_useful = 0;
    for (size_t track = 0, next = 0; track < parallel->track_count; track++) {
        int64_t in_regions = 0, lost = 0;
        for (; next < parallel->loads.count && parallel->loads.at[next].track == track; next++) {
            const struct pfl_load *load = &parallel->loads.at[next];
            in_regions += load->self;
            lost += pfl_is_useful(parallel, load) ? 0 : load->self;
            row.in_mpi += load->in_mpi ? load->self : 0;
        }
        if (!pfl_is_shown_thread(parallel, track))
            continue;
        const struct pfl_parallel_track *thread = &parallel->tracks[track];
        struct pfl_period life = pfl_period_overlap(thread->whole, pfl_window(parallel));
        int64_t useful = (thread->main == track ? pfl_period_length(life) : in_regions) - lost;
        if (!row.threads++ || useful > row.most_useful) {
            row.most_useful = useful;
            row.most_track = track;
        }
        all_useful += (double)useful;
        run = pfl_period_length(life) ? pfl_period_union(run, life) : run;
    }
    row.runtime = pfl_period_length(run);
    if (parallel->thread_count < 2 || !row.runtime)
        return NULL;
    double mean = all_useful / (double)row.threads;
    row.mean_useful = llround(mean);
    row.parallel = mean / (double)row.runtime;
    row.load_balance = row.most_useful ? mean / (double)row.most_useful : 1;
    row.communication = pfl_share(row.most_useful, row.runtime);
    return efficiency_add(&parallel->study->out->of[TABLE_efficiency], row);
}
