// What readers tell of parallel programs: messages, collectives, counters in regions, and file accesses.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_PARALLEL_TABLES(T) \
    T(transfers, NATIVE, "One row for each send and each receive that was not cancelled, in the order they complete.") \
    T(collectives, NATIVE, "One row for each track's part in an MPI collective, an OpenMP barrier, a lock or a blocking probe.") \
    T(readings, NATIVE, "The rows of `counters` that were read inside a region, with that region.") \
    T(file_accesses, NATIVE, "The I/O operations of a trace, in the order they complete.")

#define PFL_CALL_COLUMNS(X, t) \
    X(t, call, INT, "Numbers the track's calls that complete something, in this table and its sibling, as they end.") \
    X(t, name, NAME, "The region of that call. Outside any MPI call, the innermost region.") \
    X(t, path, ID, "With `track`, that region's row of `call_paths`.") \
    X(t, start, TIME, "When the call was entered. Outside any MPI call, the time of the event.") \
    X(t, end, TIME, "When it returned.")

#define PFL_COLUMNS_transfers(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, turn, INT, "Numbers the track's sends and receives in the order they were posted.") \
    X(t, sends, FLAG, "It is a send.") \
    X(t, peer, ID, "The track that the other side's rank stands for; null if the trace does not tell.") \
    X(t, communicator, ID, "Its id in `definitions`.") \
    X(t, tag, ID, "The message's tag.") \
    X(t, bytes, SIZE, "Its length.") \
    X(t, request, U64, "The id of its request; null if it is blocking.") \
    X(t, posted, TIME, "When the call that posts it was entered; null if the track has only its completion.") \
    X(t, time, TIME, "When the message was sent or received; null if that event is not on this track.") \
    PFL_CALL_COLUMNS(X, t) \
    X(t, probe, INT, "The `call` of the blocking probe that found this message; else null.")

#define PFL_COLUMNS_collectives(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, pattern, NAME, "`barrier`, `all_to_all`, `some_to_some` (`MPI_Alltoallv` and `w`), `one_to_all`, `all_to_one`, " \
                        "`scan`, `init`, `finalize`, `fence`, `file`, `other`, `probe`, `window_lock`, " \
                        "`shared_window_lock`, `window_unlock`, `omp_lock`, `omp_unlock`, `omp_barrier`, or `omp_fork` " \
                        "for a thread that joins a team.") \
    X(t, communicator, ID, "The id of the communicator, thread team or locked window in `definitions`, or of an OpenMP lock.") \
    X(t, members, ID, "How many take part; null if the trace does not tell.") \
    X(t, root, ID, "The track of the root, of a lock's target, or of the thread that forked; null if there is none.") \
    X(t, bytes_sent, SIZE, "By this track.") \
    X(t, bytes_received, SIZE, "By this track.") \
    X(t, busy, DURATION, "The time for which an OpenMP barrier ran tasks.") \
    PFL_CALL_COLUMNS(X, t) \
    X(t, turn, INT, "Numbers the track's rows in the order they were posted.") \
    X(t, posted, TIME, "When the call that posts a non-blocking collective was entered; else null.") \
    X(t, place, ID, "For a scan, the track's rank in the communicator; else null.")

#define PFL_COLUMNS_readings(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, path, ID, "With `track`, the row of `call_paths` that ran up to the reading.") \
    X(t, name, NAME, "Row of `metrics`.") \
    X(t, time, TIME, "When it was read.") \
    X(t, level, REAL, "The value of an absolute counter, such as memory in use; else null.") \
    X(t, rise, REAL, "What any other counter gained since the reading before; else null.")

#define PFL_COLUMNS_file_accesses(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, file, NAME, "The file's name, or else the handle's.") \
    X(t, interface, NAME, "The I/O paradigm, such as `POSIX I/O`.") \
    X(t, operation, NAME, "`open`, `read`, `write`, `flush` or `seek`.") \
    X(t, start, TIME, "When it began.") \
    X(t, duration, DURATION, "Until it completed; null for `open` and `seek`, and if it never did.") \
    X(t, bytes, SIZE, "What was transferred, which may be less than was asked for.")

// clang-format on

PFL_PARALLEL_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_parallel_tables[];
