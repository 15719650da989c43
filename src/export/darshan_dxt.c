#include "export/export.h"

const struct pfl_exporter pfl_darshan_dxt_exporter = {"darshan-dxt-parser"};
