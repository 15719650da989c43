// The tables that say what a GPU did, and why it did nothing. docs/gpu.md defines their figures.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_GPU_TABLES(T) \
    T(gpu_summary, COMPUTED, "How each GPU of a PyTorch trace spent its time; see [gpu.md](gpu.md). Each figure is a union over its streams.") \
    T(gpu_kernels, COMPUTED, "Kernels, copies and sets by name and operator, the longest first.") \
    T(gpu_idle, COMPUTED, "What the host did while the GPU was idle, the longest first. It adds up to `gpu_summary.idle`.") \
    T(gpu_stalls, COMPUTED, "The same idle time by its cause, the longest first.") \
    T(gpu_steps, COMPUTED, "The steps that the profiler marked on the host, in order.") \
    T(gpu_waits, COMPUTED, "For each rank of a job, the waiting in the collectives that could be matched.")

#define PFL_COLUMNS_gpu_summary(X, t) \
    X(t, rank, INT, "As the trace's `distributedInfo` gives it; null without that.") \
    X(t, device, INT, "The number of the GPU.") \
    X(t, span, DURATION, "From the start of its first activity to the end of its last.") \
    X(t, idle, DURATION, "The part of `span` without any activity.") \
    X(t, compute, DURATION, "The time in which a kernel computed.") \
    X(t, communication, DURATION, "The time in which a kernel of NCCL or RCCL ran.") \
    X(t, memory, DURATION, "The time in which memory was copied or set.") \
    X(t, exposed_communication, DURATION, "The part of `communication` with no `compute` beside it.")

#define PFL_COLUMNS_gpu_kernels(X, t) \
    X(t, name, TEXT, "As stored.") \
    X(t, kind, TEXT, "`compute`, `communication` or `memory`.") \
    X(t, operator, TEXT, "The innermost operator around its launch; null if there is none, or no launch.") \
    X(t, count, COUNT, "How often it ran.") \
    X(t, duration, DURATION, "The sum of its durations.")

#define PFL_COLUMNS_gpu_idle(X, t) \
    X(t, rank, INT, "As in `gpu_summary`.") \
    X(t, name, TEXT, "What the thread that launched the next activity was in; null for all the rest.") \
    X(t, duration, DURATION, "The idle time.")

#define PFL_COLUMNS_gpu_stalls(X, t) \
    X(t, rank, INT, "As in `gpu_summary`.") \
    X(t, cause, TEXT, "`input`, `synchronization`, `launches`, `host`, `queued` or `unknown`.") \
    X(t, name, TEXT, "As in `gpu_idle`; for `synchronization`, where the host had waited for the GPU.") \
    X(t, duration, DURATION, "The idle time.")

#define PFL_COLUMNS_gpu_steps(X, t) \
    X(t, rank, INT, "As in `gpu_summary`.") \
    X(t, step, INT, "The N of `ProfilerStep#N`.") \
    X(t, start, TIME, "When the host began it.") \
    X(t, duration, DURATION, "How long the host took for it.")

#define PFL_COLUMNS_gpu_waits(X, t) \
    X(t, rank, INT, "As in `gpu_summary`.") \
    X(t, collectives, COUNT, "How many of its collectives were matched with those of other ranks.") \
    X(t, waited, DURATION, "How long they waited for a later rank. The rows of `delays` add up to this.") \
    X(t, exposed, DURATION, "The part of that with no compute beside it.") \
    X(t, caused, DURATION, "The waiting of other ranks that its own work caused, directly or through a third.")

// clang-format on

PFL_GPU_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_gpu_tables[];

/** Why a GPU is idle. */
enum gpu_stall {
    GPU_STALL_INPUT,
    GPU_STALL_SYNCHRONIZATION, /**< The host is late only because it waited for the GPU before. */
    GPU_STALL_LAUNCHES,
    GPU_STALL_HOST,
    GPU_STALL_QUEUED, /**< The launch has returned. */
    GPU_STALL_UNKNOWN,
    GPU_STALLS_END
};

/** As in `gpu_stalls.cause`. */
extern const char *const gpu_stall_names[GPU_STALLS_END];
