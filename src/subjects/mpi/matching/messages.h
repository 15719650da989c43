// Matches sends with receives, and tells the calls that complete them whom they waited for.
#pragma once

#include "subjects/mpi/matching/anomaly.h"
#include "subjects/mpi/matching/operations.h"

struct pfl_message_anomalies {
    struct pfl_anomaly unmatched_sends, unmatched_receives;
    struct pfl_anomaly open_receives;  /**< Posted, and never completed. */
    struct pfl_anomaly early_receives; /**< Completed before their send, by at most `worst`. */
};

/** Gives each request that one thread posted and another completed a single record. It comes before matching. */
MUST_USE pfl_error *pfl_join_requests(struct pfl_operations *operations);

/** `out` starts zeroed. */
MUST_USE pfl_error *pfl_match_messages(struct pfl_operations *operations, bool with_deliveries,
                                       struct pfl_message_anomalies *out);
