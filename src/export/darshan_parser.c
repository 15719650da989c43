#include "export/export.h"

const struct pfl_exporter pfl_darshan_parser_exporter = {"darshan-parser"};
