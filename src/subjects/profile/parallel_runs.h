// Gathers sources into runs, each with its size, its elapsed time and its functions' own times. A run is a trace, a
// Cube profile, a sampled recording, or the recordings of one job's ranks.
#pragma once

#include "engine/study.h"
#include "subjects/profile/tables.h"

/** What each source's answers must have. */
#define PFL_RUN_TABLES &TABLE_profile, &TABLE_summary, &TABLE_track_profile

/** Stands for the time for which a run's threads were in no region, or off the CPU. */
#define PFL_IDLE "[idle]"

struct pfl_run_cost {
    struct pfl_str name, module;
    double self; /**< In ns, on all threads. */
};

/** A row of `wall_time` as a cause. One without a function goes by its state. */
struct pfl_run_cost pfl_wall_time_cost(struct wall_time_row row);

/** Its text belongs to the answers. */
struct pfl_parallel_run {
    size_t source; /**< The first of its sources. */
    struct pfl_str path, program;
    int64_t ranks, threads, elapsed; /**< A program without MPI has one rank. `threads` is of all ranks. */
    int64_t sources;
    bool of_regions;
    VEC(struct pfl_run_cost) costs; /**< They add up to `threads` times `elapsed`. A name may come more than once. */
};

/** A zeroed one is empty. */
struct pfl_parallel_runs {
    VEC(struct pfl_parallel_run) list;
    struct pfl_str timeless; /**< The path of the first source that does not tell its elapsed time, if any. */
};

/** `jobs` is from pfl_find_whole_jobs(). */
MUST_USE pfl_error *pfl_gather_parallel_runs(const struct pfl_answers *answers, const uint32_t *jobs,
                                             struct pfl_parallel_runs *out);
void pfl_parallel_runs_free(struct pfl_parallel_runs *runs);

/** Appends "4 ranks", "8 threads" or "4 ranks with 8 threads". */
void pfl_put_run_size(struct pfl_buffer *out, int64_t ranks, int64_t threads);
