#include "subjects/gpu/tables.h"

PFL_DEFINE_TABLES(pfl_gpu_tables, PFL_GPU_TABLES);

const char *const gpu_stall_names[GPU_STALLS_END] = {"input", "synchronization", "launches",
                                                     "host",  "queued",          "unknown"};
