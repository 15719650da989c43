// Walks through the time of one GPU, and asks the host about each gap.
#pragma once

#include "subjects/gpu/host.h"
#include "subjects/gpu/run.h"

struct gpu_activity {
    int64_t device, start, end, launch_start, launch_end;
    pfl_name name, operator_name, launch, group;
    pfl_name collective_name;           /**< Such as "all_to_allv", where the kernel's own event says it. */
    uint32_t launch_track;              /**< PFL_NONE without a launch. */
    uint32_t kind : 2, collective : 30; /**< As in `struct gpu_piece`. */
};

/** What the devices of a source add to. */
struct gpu_sums {
    const struct pfl_study *study;
    const struct gpu_host *host;
    struct gpu_run *run;
    struct pfl_tally idle;
    /** By `enum gpu_kind`, name and operator: all the time of the steps, also before and after the span. */
    struct pfl_tally step_time;
};

/** The activities are those of one device, by start. With `keeps_pieces`, it fills the run's `pieces`. */
MUST_USE pfl_error *gpu_examine_device(struct gpu_sums *sums, const struct gpu_activity *activities, size_t count,
                                       bool keeps_pieces, struct gpu_summary_row *out);

/** Fills the run's `ends` and `with_ends`, from the activities of all devices. */
MUST_USE pfl_error *gpu_examine_ends(struct gpu_sums *sums, const struct gpu_activity *activities, size_t count);
