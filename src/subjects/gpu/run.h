// What the findings need of one trace, and what a job needs of each of its ranks.
#pragma once

#include "engine/study.h"
#include "subjects/gpu/layers.h"
#include "subjects/gpu/tables.h"
#include "subjects/profile/rank_jobs.h"
#include "subjects/tally.h"

/** Where several run at once, the time goes to the first. */
enum gpu_kind { GPU_COMPUTE, GPU_COMMUNICATION, GPU_MEMORY, GPU_IDLE };

/** A stretch of a GPU's time. The pieces fill its span. */
struct gpu_piece {
    int64_t start, end;
    pfl_name name; /**< The operator, or else the kernel; while it is idle, what the host was in. */
    uint32_t kind : 2, collective : 30; /**< An index plus one, or 0. */
};

struct gpu_collective {
    int64_t start, end, step;
    pfl_name name, group;
    int64_t wait;     /**< For the last rank to join. Set by gpu_match_collectives(), like the next. */
    int64_t since;    /**< When the last collective of its group ended. */
    uint32_t meeting; /**< Or PFL_NONE. */
};

struct gpu_run {
    struct pfl_rank_origin origin;
    bool has_launches, has_operators;
    int64_t span, exposed;        /**< Summed over its devices. */
    int64_t kernels, compute;     /**< Their number, and the sum of their durations. */
    int64_t lead, loader_in_lead; /**< If it has one step, the idle time from its start to the first activity. */
    pfl_name loader;              /**< Of that time. */
    struct pfl_tally ends;        /**< The steps' time before any activity and after all, by what the host was in. */
    int64_t with_ends;            /**< That and all the time between. */
    int64_t steps, devices;
    struct pfl_tally stalls; /**< By `enum gpu_stall` and name. */
    struct pfl_tally exposed_kernels;
    VEC(struct gpu_collective) collectives; /**< By start. Only a rank of a job has these and the pieces. */
    VEC(struct gpu_piece) pieces;
    struct gpu_waits_row waits;
};

void gpu_run_free(struct gpu_run *run);

/** Appends a kernel's name for people: demangled, and without its return type and parameters. */
void gpu_put_kernel(struct pfl_buffer *out, const char *name);

/** One trace, or the ranks of a job. */
struct gpu_job {
    const struct pfl_dict *names;
    struct gpu_run *runs;
    size_t count;
    uint32_t recordings; /**< Of the rank that has the most. */
    int64_t unmatched;   /**< Collectives. */
    /** The waiting that each name caused, with its exposed `part`. `kind` is twice the index of a run, plus one if that
     * rank's GPU was idle. */
    struct pfl_tally delays;
};

/** Finds who waited for whom, and what the late rank did meanwhile. */
MUST_USE pfl_error *gpu_match_collectives(struct gpu_job *job);

/** Subjects are added to `names`. */
MUST_USE pfl_error *gpu_add_findings(const struct gpu_job *job, struct pfl_dict *names, struct pfl_findings *findings);

/** See `struct pfl_analysis`. The first takes the run out of `*run`. */
MUST_USE pfl_error *gpu_add_rank(void **combined, struct gpu_run *run, const struct pfl_dict *names);
MUST_USE pfl_error *gpu_conclude_job(void *combined, struct pfl_table_set *out);
void gpu_destroy_job(void *combined);
