// What the threads that launch work were in, at any time. Filters do not apply, since a launch precedes its activity.
#pragma once

#include "engine/study.h"
#include "subjects/gpu/layers.h"

/** In the order in which they explain a gap. Their labels are names. */
enum { GPU_IN_LOADER, GPU_IN_CALL, GPU_IN_ANNOTATION, GPU_HOST_LAYERS };

struct gpu_host_slice {
    int64_t start, end;
    pfl_name name;
    uint32_t depth : 24, is_loader : 1, is_operator : 1, is_call : 1, is_annotation : 1, synchronizes : 1;
};

struct gpu_operator {
    int64_t start, end;
    pfl_name name;
    uint32_t parent; /**< Or PFL_NONE. */
};

struct gpu_step {
    int64_t start, end, number;
    uint32_t track;
};

struct gpu_thread {
    bool launches;
    int64_t last_launch; /**< The start of its last API call that launches work. Set only if it `launches`. */
    VEC(struct gpu_host_slice) slices; /**< Only while it is read. */
    VEC(struct gpu_step) steps;
    gpu_layer layers[GPU_HOST_LAYERS];
    VEC(struct gpu_operator) operators; /**< By start. */
    VEC(struct gpu_interval) waits;     /**< The calls that wait for the GPU, labelled with their names. */
};

struct gpu_host {
    struct gpu_thread *threads; /**< By track. */
    size_t count;
    VEC(struct gpu_step) steps; /**< By start. */
};

void gpu_host_free(struct gpu_host *host);

/** `threads` must be there, with `launches` set. */
MUST_USE pfl_error *gpu_read_host(const struct pfl_study *study, struct gpu_host *host);

/** The innermost operator around a call, or 0. */
pfl_name gpu_operator_around(const struct gpu_thread *thread, int64_t start, int64_t end);
/** The name that one of its layers has at that time, or 0. */
pfl_name gpu_name_at(const struct gpu_thread *thread, unsigned layer, int64_t time);
/** The number of the step at that time, or -1. */
int64_t gpu_step_at(const struct gpu_host *host, int64_t time);
