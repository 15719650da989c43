// Drives a reader through one partition, a step at a time.
#pragma once

#include "engine/trace.h"

struct pfl_partition {
    struct pfl_opened *opened;
    struct pfl_scan scan; /**< The driver sets its `tables`. */
    struct pfl_meter *meter;
    struct pfl_staging *staging; /**< While rows pass through the filter of stacks. */
    void *cursor;
    uint64_t reported;
    bool done;
};

struct pfl_partition pfl_partition_for(struct pfl_opened *opened, const struct pfl_job *job,
                                       const struct pfl_request *request, struct pfl_meter *meter);
/** A meter for all partitions of a source. */
struct pfl_meter pfl_source_meter(const struct pfl_opened *opened, const struct pfl_job *job);
/** How many partitions a request has to read: all or none. */
uint32_t pfl_partitions_to_read(const struct pfl_opened *opened, const struct pfl_request *request);

MUST_USE pfl_error *pfl_partition_begin(struct pfl_partition *partition, uint32_t index);
/** Ends the partition when it is done, or fails. */
MUST_USE pfl_error *pfl_partition_step(struct pfl_partition *partition);
/** May be called at any time, and again. */
void pfl_partition_end(struct pfl_partition *partition);
