#include "subjects/realtime/subject.h"

#include "subjects/realtime/tables.h"

static const struct pfl_option options[] = {
    {PFL_OPTION(group_by, TEXT), "--group-by", "KEY,...", "pool traces over all labels but these"},
    {PFL_OPTION(seed, COUNT), "--equal-samples", "SEED", "cut groups at random to the size of the smallest",
     offsetof(struct pfl_open_options, equal_samples)},
    {PFL_OPTION(equal_samples, FLAG)},
    {0},
};

const struct pfl_subject pfl_realtime_subject = {
    .name = "realtime",
    .options = {"For groups of overhead traces", options},
    .tables = PFL_TABLE_GROUPS(pfl_realtime_tables),
    .analyses = PFL_ANALYSES(&pfl_overheads_analysis, &pfl_schedule_analysis),
    .exporters =
        PFL_EXPORTERS(&pfl_ft2csv_exporter, &pfl_ft_stats_exporter, &pfl_job_stats_exporter, &pfl_parse_exps_exporter),
};
