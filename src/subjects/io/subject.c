#include "subjects/io/subject.h"

#include "subjects/io/tables.h"

const struct pfl_subject pfl_io_subject = {
    .name = "io",
    .tables = PFL_TABLE_GROUPS(pfl_io_tables),
    .analyses = PFL_ANALYSES(&pfl_io_analysis, &pfl_overlap_analysis),
    .exporters = PFL_EXPORTERS(&pfl_darshan_parser_exporter, &pfl_darshan_dxt_exporter),
};
