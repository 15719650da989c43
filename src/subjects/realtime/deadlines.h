// Explains missed deadlines: where a job's time went, and what ran while it waited.
#pragma once

#include "subjects/realtime/schedule.h"

/** Adds the findings about missed deadlines, and about jobs that never complete. */
MUST_USE pfl_error *pfl_examine_deadlines(const struct pfl_schedule *schedule, struct pfl_findings *findings);
