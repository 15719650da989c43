#include "export/export.h"

const struct pfl_exporter pfl_job_stats_exporter = {"st-job-stats"};
