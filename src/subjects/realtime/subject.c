#include "subjects/realtime/subject.h"

#include "subjects/realtime/tables.h"

const struct pfl_subject pfl_realtime_subject = {
    .name = "realtime",
    .tables = PFL_TABLE_GROUPS(pfl_realtime_tables),
    .analyses = PFL_ANALYSES(&pfl_overheads_analysis, &pfl_schedule_analysis),
    .exporters =
        PFL_EXPORTERS(&pfl_ft2csv_exporter, &pfl_ft_stats_exporter, &pfl_job_stats_exporter, &pfl_parse_exps_exporter),
};
