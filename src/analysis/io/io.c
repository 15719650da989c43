#include "analysis/study.h"

const struct pfl_analysis pfl_io_analysis = {0};
