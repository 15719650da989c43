// Reads the perf.data of Linux perf and of Android's simpleperf.
//
// Opening makes one quick pass, which checks every record and collects what changes processes: mappings, names,
// forks. Those few are put in time order, and each state they lead to is a numbered *epoch*. A sample finds its
// epoch by its time, so the samples themselves need no ordering, and runs of them decode in parallel.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_perf_reader;
