// Benchmark results: our own file, and those of other tools. docs/result-files.md says how each maps to rows.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_own_results_reader, pfl_hyperfine_reader, pfl_google_benchmark_reader,
    pfl_pytest_benchmark_reader, pfl_go_benchmark_reader, pfl_perf_data_txt_reader, pfl_results_csv_reader,
    pfl_jmh_reader, pfl_criterion_reader, pfl_benchmarkdotnet_reader;
