#include "analysis/study.h"

const struct pfl_analysis pfl_results_analysis = {0};
