#include "export/export.h"

const struct pfl_exporter pfl_parse_exps_exporter = {"parse-exps"};
