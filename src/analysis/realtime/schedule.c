#include "analysis/study.h"

const struct pfl_analysis pfl_schedule_analysis = {0};
