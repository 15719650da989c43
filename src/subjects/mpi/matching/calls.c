#include "subjects/mpi/matching/calls.h"

const struct pfl_wait_words pfl_wait_kinds[PFL_WAIT_KINDS] = {
    [PFL_LATE_SENDER] = {"late_sender", "waits for a late sender", "send earlier"},
    [PFL_LATE_RECEIVER] = {"late_receiver", "waits for a late receiver", "post the receive earlier"},
    [PFL_WAIT_AT_BARRIER] = {"wait_at_barrier", "waits at a barrier", "drop the barrier"},
    [PFL_WAIT_AT_NXN] = {"wait_at_nxn", "waits at an NxN collective", "use a non-blocking collective"},
    [PFL_LATE_BROADCAST] = {"late_broadcast", "waits for a late broadcast", "broadcast earlier"},
    [PFL_EARLY_REDUCE] = {"early_reduce", "waits of an early reduce's root", "give the root more"},
    [PFL_EARLY_SCAN] = {"early_scan", "waits of a scan for lower ranks", "give the higher ranks more"},
    [PFL_WAIT_AT_NONBLOCKING] = {"wait_at_nonblocking", "waits for a non-blocking collective",
                                 "post the collective earlier"},
    [PFL_WAIT_AT_FENCE] = {"wait_at_fence", "waits at a window's fence",
                           "synchronise only with the ranks that are accessed"},
    [PFL_WAIT_AT_WINDOW_LOCK] = {"wait_at_window_lock", "waits for a window's lock", "do less while the lock is held"},
    [PFL_WAIT_AT_FILE] = {"wait_at_file_collective", "waits in collective I/O", "use independent I/O"},
    [PFL_WAIT_AT_INIT] = {"wait_at_init", "waits for the last rank to start MPI", "call MPI_Init first"},
    [PFL_WAIT_AT_FINALIZE] = {"wait_at_finalize", "waits for the last rank to finish", "start that work earlier"},
    [PFL_WAIT_AT_OMP_LOCK] = {"wait_at_omp_lock", "waits for an OpenMP lock", "do less while the lock is held"},
    [PFL_WAIT_AT_OMP_BARRIER] = {"wait_at_omp_barrier", "waits at an OpenMP barrier",
                                 "try schedule(dynamic) or nowait"},
    [PFL_FORKED] = {"omp_fork"},
};
