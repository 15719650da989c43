// The records that map a file or memory into a process or the kernel.
#pragma once

#include "formats/perf/recording.h"

/** Completes `change`, which has the record's time and thread, and adds it to the history. */
MUST_USE pfl_error *perf_take_mapping(struct perf_recording *recording, struct perf_record *record,
                                      struct perf_change *change);
