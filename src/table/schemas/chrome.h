// What a Chrome trace holds besides its `slices`, `counters` and `markers`.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_CHROME_TABLES(T) \
    T(flows, NATIVE, "The arrows of a Chrome trace, each from one slice to another; see [chrome.md](chrome.md).") \
    T(gpu_activities, NATIVE, "Each kernel, copy and set of a PyTorch trace, with the call that launched it.") \
    T(compilations, NATIVE, "The totals of a trace that clang wrote with `-ftime-trace`.")

#define PFL_COLUMNS_flows(X, t) \
    X(t, name, NAME, "The flow's name.") \
    X(t, category, NAME, "Its category.") \
    X(t, from_track, ID, "The `track` of the slice that it leaves.") \
    X(t, from_start, TIME, "That slice's `start`.") \
    X(t, from_duration, DURATION, "Its `duration`.") \
    X(t, to_track, ID, "The `track` of the slice that it leads to.") \
    X(t, to_start, TIME, "That slice's `start`.") \
    X(t, to_duration, DURATION, "Its `duration`.")

#define PFL_COLUMNS_gpu_activities(X, t) \
    X(t, track, ID, "Row of `tracks`, which is a stream.") \
    X(t, name, NAME, "As stored.") \
    X(t, kind, NAME, "`compute`, `communication` or `memory`.") \
    X(t, device, INT, "The number of its GPU.") \
    X(t, start, TIME, "When it began on the GPU.") \
    X(t, duration, DURATION, "How long it ran.") \
    X(t, process_group, NAME, "The group of ranks that it communicates with, if the trace names one.") \
    X(t, collective, NAME, "Such as `allreduce`, if the trace names one.") \
    X(t, launch, NAME, "The API call that launched it; null if the trace lacks that.") \
    X(t, launch_track, ID, "The thread that made the call.") \
    X(t, launch_start, TIME, "When the call was made, which may be outside `--from` and `--to`.") \
    X(t, launch_duration, DURATION, "How long the call took.")

#define PFL_COLUMNS_compilations(X, t) \
    X(t, duration, DURATION, "How long the compiler ran.") \
    X(t, frontend, DURATION, "The part for parsing and instantiating templates.") \
    X(t, backend, DURATION, "The part for optimising and generating code.")

// clang-format on

PFL_CHROME_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_chrome_tables[];

/** What a slice of a PyTorch trace is, by its category. */
enum pfl_torch_role {
    PFL_TORCH_OTHER,
    PFL_TORCH_OPERATOR,
    PFL_TORCH_ANNOTATION,
    PFL_TORCH_API_CALL,
    PFL_TORCH_KERNEL,
    PFL_TORCH_MEMORY,
    PFL_TORCH_DEVICE_NOTE, /**< It is drawn on a stream, but is no work. */
};

enum pfl_torch_role pfl_torch_role_of(struct pfl_str category);
