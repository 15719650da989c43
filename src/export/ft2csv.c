#include "export/export.h"

const struct pfl_exporter pfl_ft2csv_exporter = {"ft2csv"};
