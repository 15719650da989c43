#include "export/export.h"

const struct pfl_exporter pfl_perf_data_txt_exporter = {"perf-data-txt"};
