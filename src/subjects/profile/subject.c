#include "subjects/profile/subject.h"

#include "subjects/profile/tables.h"

const struct pfl_subject pfl_profile_subject = {
    .name = "profile",
    .tables = PFL_TABLE_GROUPS(pfl_answer_tables, pfl_profile_tables),
    .analyses = PFL_ANALYSES(&pfl_costs_analysis),
};
