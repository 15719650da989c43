// The readers of LITMUS^RT's overhead traces and schedules.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_feather_trace_reader, pfl_sched_trace_reader;
