// What a scheduler costs, and which deadlines were missed.
#pragma once

#include "subjects/subject.h"

extern const struct pfl_subject pfl_realtime_subject;

extern const struct pfl_analysis pfl_overheads_analysis, pfl_schedule_analysis;
extern const struct pfl_exporter pfl_ft2csv_exporter, pfl_ft_stats_exporter, pfl_job_stats_exporter,
    pfl_parse_exps_exporter;
