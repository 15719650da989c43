// `report --by`: the cost of each module, source file, process, thread, or value of a label.
#pragma once

#include "subjects/profile/costs.h"

enum pfl_breakdown { PFL_BY_MODULE, PFL_BY_FILE, PFL_BY_PROCESS, PFL_BY_THREAD, PFL_BY_LABEL };

enum pfl_breakdown pfl_breakdown_named(const char *by);

/** Sums a batch of samples by metric and set of labels. */
MUST_USE pfl_error *pfl_take_labels(const struct pfl_costs *costs, struct pfl_cost_worker *worker,
                                    const struct pfl_batch *samples);

/** Gives no rows for regions by module, file or label. A label that the only source lacks is refused. */
MUST_USE pfl_error *pfl_list_breakdown(const struct pfl_metric_costs *metric);
