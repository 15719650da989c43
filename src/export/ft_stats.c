#include "export/export.h"

const struct pfl_exporter pfl_ft_stats_exporter = {"ft-compute-stats"};
