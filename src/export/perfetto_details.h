// What the start of a slice carries besides its name: the flows that begin or end there, and its `args`.
#pragma once

#include "export/nesting.h"

struct perfetto_flow_end {
    int64_t start, end;
    uint64_t id;
    uint32_t track;
    bool terminates, is_written;
};

/** A zeroed one is empty. One thread at a time may add to it. */
struct perfetto_flows {
    VEC(struct perfetto_flow_end) ends;
    int64_t backwards;
};

/** Takes a batch of `flows`. `*last_id` counts those of all sources. */
MUST_USE pfl_error *perfetto_take_flows(struct perfetto_flows *flows, const struct pfl_batch *batch, uint64_t *last_id);
/** Follows the last batch. */
MUST_USE pfl_error *perfetto_index_flows(struct perfetto_flows *flows, const struct pfl_job *job,
                                         struct pfl_losses *losses);

// These two append fields of a track event.

void perfetto_put_flows(struct pfl_buffer *out, struct perfetto_flows *flows, uint32_t track,
                        const struct pfl_slice *slice);
/** `args` is a JSON object, or has no address. */
void perfetto_put_args(struct pfl_buffer *out, struct pfl_str args);
