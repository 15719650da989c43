// The formats of tracepoints, which give their names and the layout of their payloads.
#pragma once

#include "formats/perf/recording.h"

/** If the formats do not fit, it sets the cursor's `overrun`. */
MUST_USE pfl_error *perf_take_tracing_data(struct perf_recording *recording, struct cursor *in);

/** False if the event has no such field, or the sample's payload is too short for it. */
bool perf_read_field(const struct perf_events *events, const struct perf_sample *sample, enum perf_field_name name,
                     uint64_t *out);
