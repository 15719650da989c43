// Pools the overheads of sources whose labels agree on some keys. This is the state behind `combine` and `conclude`.
#pragma once

#include "subjects/realtime/series.h"

bool pfl_groups_replace_sources(const struct pfl_study *study);
MUST_USE pfl_error *pfl_groups_add(void **groups, const struct pfl_study *study, const struct pfl_series_set *set);
MUST_USE pfl_error *pfl_groups_list(void *groups, struct pfl_table_set *out);
void pfl_groups_destroy(void *groups);
