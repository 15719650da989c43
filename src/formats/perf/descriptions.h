// The records that describe a recording's events and features. A pipe has no header to hold those.
#pragma once

#include "formats/perf/recording.h"

/** Sets `ordered_by_time` by the events that are known so far. */
void perf_choose_order(struct perf_recording *recording);
MUST_USE pfl_error *perf_take_description(struct perf_recording *recording, struct perf_record *record);
