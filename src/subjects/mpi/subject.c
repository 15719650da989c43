#include "subjects/mpi/subject.h"

#include "subjects/mpi/cube/cube.h"
#include "subjects/mpi/scaling/tables.h"
#include "subjects/mpi/tables.h"

const struct pfl_subject pfl_mpi_subject = {
    .name = "mpi",
    .tables = PFL_TABLE_GROUPS(pfl_mpi_tables, pfl_visit_tables, pfl_scaling_tables),
    .analyses = PFL_ANALYSES(&pfl_cube_analysis, &pfl_parallel_analysis, &pfl_time_profile_analysis,
                             &pfl_region_metrics_analysis, &pfl_file_totals_analysis),
    .exporters = PFL_EXPORTERS(&pfl_otf2_exporter),
};
