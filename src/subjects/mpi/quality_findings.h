// What to know before trusting the waits: what could not be matched, clocks that disagree, and a long start-up.
#pragma once

#include "subjects/mpi/matching/messages.h"
#include "subjects/mpi/self_times.h"
#include "subjects/mpi/threads.h"

MUST_USE pfl_error *pfl_report_anomalies(struct pfl_study *study, const struct pfl_threads *threads,
                                         const struct pfl_message_anomalies *messages,
                                         const struct pfl_anomaly *collectives);
MUST_USE pfl_error *pfl_report_long_startup(struct pfl_study *study, const struct pfl_threads *threads,
                                            const struct pfl_self_times *times);

/** Fills `clock_offsets`, and adds a note if a clock was moved by enough to matter. */
MUST_USE pfl_error *pfl_report_clocks(struct pfl_study *study, const struct pfl_threads *threads,
                                      const struct pfl_rank_clocks *clocks);
