#include "subjects/mpi/matching/calls.h"

const struct pfl_wait_words pfl_wait_kinds[PFL_WAIT_KINDS] = {
    [PFL_LATE_SENDER] = {"late_sender", "waits for a late sender", "send earlier"},
    [PFL_LATE_RECEIVER] = {"late_receiver", "waits for a late receiver", "post the receive earlier"},
    [PFL_WAIT_AT_BARRIER] = {"wait_at_barrier", "waits at a barrier", "drop the barrier"},
    [PFL_WAIT_AT_NXN] = {"wait_at_nxn", "waits at an NxN collective", "use a non-blocking collective"},
    [PFL_LATE_BROADCAST] = {"late_broadcast", "waits for a late broadcast", "broadcast earlier"},
    [PFL_EARLY_REDUCE] = {"early_reduce", "waits of an early reduce's root", "give the root more"},
    [PFL_WAIT_AT_OMP_BARRIER] = {"wait_at_omp_barrier", "waits at an OpenMP barrier",
                                 "try schedule(dynamic) or nowait"},
    [PFL_FORKED] = {"omp_fork"},
};

// A call that completes several requests waits once: for its latest sender, or else for its latest receiver.
// A sender that came in time is kept too, since blame looks for when two tracks last met.
void pfl_offer_cause(struct pfl_mpi_call *call, enum pfl_wait_kind kind, uint32_t cause, int64_t arrival)
{
    int64_t until = MIN(arrival, call->end);
    bool waits = until > call->start;
    bool better = kind == call->kind          ? until > call->until
                  : kind == PFL_LATE_RECEIVER ? waits && !pfl_call_waits(call)
                                              : waits || call->kind == PFL_NO_WAIT;
    if (!better || call->polls)
        return;
    call->kind = kind;
    call->cause = cause;
    call->until = until;
}
