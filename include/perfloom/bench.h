/** Running benchmarks. perfloom.h includes this. */
#ifndef PERFLOOM_BENCH_H
#define PERFLOOM_BENCH_H

#include "perfloom.h"

struct pfl_bench_options {
    size_t size;
};

#endif
