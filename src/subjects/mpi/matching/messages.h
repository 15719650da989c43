// Matches sends with receives, and tells the calls that complete them whom they waited for.
#pragma once

#include "subjects/mpi/matching/anomaly.h"
#include "subjects/mpi/matching/operations.h"

struct pfl_message_anomalies {
    struct pfl_anomaly unmatched_sends, unmatched_receives;
    struct pfl_anomaly open_receives;  /**< Posted, and never completed. */
    struct pfl_anomaly early_receives; /**< Completed before their send, by at most `worst`. */
};

/** Also fills `deliveries`. `out` starts zeroed. */
MUST_USE pfl_error *pfl_match_messages(struct pfl_operations *operations, struct pfl_message_anomalies *out);
