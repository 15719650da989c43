#include "analysis/study.h"

const struct pfl_analysis pfl_parallel_analysis = {0};
