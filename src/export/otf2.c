#include "export/export.h"

const struct pfl_exporter pfl_otf2_exporter = {"otf2"};
