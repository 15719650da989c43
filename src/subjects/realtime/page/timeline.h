// The picture of a schedule: what ran on each CPU, and each task against its releases and deadlines.
#pragma once

#include "subjects/pages.h"
#include "subjects/realtime/deadlines.h"

/** The time around a job that a finding is about. */
struct pfl_job_window {
    const struct pfl_task *task;
    int64_t job, from, to;
};

/** A schedule that was read again. A zeroed one is empty, and has no evidence. */
struct pfl_drawn_schedule {
    struct pfl_rescan rescan;
    struct pfl_schedule schedule;
    int64_t origin; /**< Its first event, from which the picture counts, as --from and --to do. */
    pfl_misses misses;
    VEC(struct pfl_job_window) windows; /**< In the order of the findings. */
};

MUST_USE pfl_error *pfl_drawn_schedule_read(const struct pfl_pages *pages, const struct pfl_table_set *tables,
                                            struct pfl_drawn_schedule *out);
void pfl_drawn_schedule_free(struct pfl_drawn_schedule *drawn);

/** A pfl_find_evidence whose context is a drawn schedule. */
void pfl_find_schedule_evidence(const void *drawn, struct findings_row finding, struct pfl_evidence *evidence);

/**
 * Adds the time line. `order` has the indices of all tasks, the worst first. If they do not all fit, those that the
 * page names are kept. The page's room is shared among so many `parts`.
 */
MUST_USE pfl_error *pfl_draw_schedule(const struct pfl_drawn_schedule *drawn, const size_t *order, size_t parts,
                                      struct pfl_choice choice, struct pfl_page *page);
