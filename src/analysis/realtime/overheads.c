#include "analysis/study.h"

const struct pfl_analysis pfl_overheads_analysis = {0};
