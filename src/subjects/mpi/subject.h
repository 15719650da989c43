// Why ranks and threads wait for each other.
#pragma once

#include "subjects/subject.h"

extern const struct pfl_subject pfl_mpi_subject;

extern const struct pfl_analysis pfl_parallel_analysis, pfl_time_profile_analysis, pfl_region_metrics_analysis,
    pfl_file_totals_analysis;
extern const struct pfl_exporter pfl_otf2_exporter;
