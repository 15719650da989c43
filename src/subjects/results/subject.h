// Whether benchmarks got slower, and why.
#pragma once

#include "subjects/subject.h"

extern const struct pfl_subject pfl_results_subject;

extern const struct pfl_analysis pfl_results_analysis;
extern const struct pfl_exporter pfl_perf_data_txt_exporter;
