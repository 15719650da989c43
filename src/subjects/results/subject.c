#include "subjects/results/subject.h"

#include "subjects/results/tables.h"

const struct pfl_subject pfl_results_subject = {
    .name = "results",
    .tables = PFL_TABLE_GROUPS(pfl_results_tables),
    .analyses = PFL_ANALYSES(&pfl_results_analysis),
    .exporters = PFL_EXPORTERS(&pfl_perf_data_txt_exporter),
};
