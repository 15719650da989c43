#include "table/schemas/benchmarks.h"

PFL_DEFINE_TABLES(pfl_benchmark_tables, PFL_BENCHMARK_TABLES);
