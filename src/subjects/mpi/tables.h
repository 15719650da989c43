// The computed tables of parallel programs: waits, the critical path, communication and imbalance.
#pragma once

#include "table/schemas/answers.h"
#include "table/schemas/common.h"
#include "table/schemas/parallel.h"

// clang-format off

#define PFL_MPI_TABLES(T) \
    T(waits, COMPUTED, "Time spent waiting for another track, by track, kind, call path and cause; see [mpi.md](mpi.md). " \
                       "The rows of one kind and call path are together, the costliest first.") \
    T(delays, COMPUTED, "The root causes of waiting: the work that made others wait, directly or through further waits, " \
                        "the costliest first. The rows add up to `waits`.") \
    T(clock_offsets, COMPUTED, "What was added to each track's times before waits were measured. It is empty if the clocks agree.") \
    T(efficiency, COMPUTED, "The POP efficiencies of a trace with several ranks or OpenMP threads: one row.") \
    T(critical_path, COMPUTED, "The stretches of the critical path, in time order.") \
    T(critical_profile, COMPUTED, "Each region's own time on the critical path. The one with the most `imbalance` leads " \
                                  "if that is 1% of the path; the others follow, the longest first.") \
    T(imbalance, COMPUTED, "How unevenly the ranks, or the threads of a single process, share each region's own time.") \
    T(deliveries, COMPUTED, "One row for each message whose send and receive were matched.") \
    T(message_matrix, COMPUTED, "Messages by sender and receiver.") \
    T(message_sizes, COMPUTED, "Messages by their length, in powers of two.") \
    T(time_profile, COMPUTED, "Each region's own time in each of at most 100 equal spans of the trace.") \
    T(region_metrics, COMPUTED, "Counters by the region that they were read in, the highest first within each metric.") \
    T(file_totals, COMPUTED, "The I/O of a trace for each file and interface, the longest time first.")

#define PFL_COLUMNS_waits(X, t) \
    X(t, track, ID, "The track that waited.") \
    X(t, kind, TEXT, "Such as `late_sender`; [mpi.md](mpi.md#wait-states) lists them.") \
    X(t, name, TEXT, "The region that it waited in.") \
    X(t, duration, DURATION, "The sum of these waits. It is always above 0.") \
    X(t, count, COUNT, "How many calls waited.") \
    X(t, longest, DURATION, "The longest of them.") \
    X(t, cause, ID, "The track that it waited for.") \
    X(t, rank, INT, "The rank of `track`.") \
    X(t, cause_rank, INT, "The rank of `cause`.") \
    X(t, caller, TEXT, "The region that called `name`.") \
    X(t, call_path, TEXT, "The regions from the outermost to `name`, separated by `;`.")

#define PFL_COLUMNS_delays(X, t) \
    X(t, track, ID, "The track that did the work; null in the row for the rest.") \
    X(t, rank, INT, "Its rank.") \
    X(t, name, TEXT, "The region. It is null for work outside all regions, and for the rest, which no work explains.") \
    X(t, duration, DURATION, "The waiting that it caused, summed over all tracks.") \
    X(t, call_path, TEXT, "As in `waits`.")

#define PFL_COLUMNS_clock_offsets(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, rank, INT, "Its rank.") \
    X(t, offset, DURATION, "What was added at the middle of the run.") \
    X(t, drift, REAL, "By how many seconds that grows in each second.")

#define PFL_COLUMNS_efficiency(X, t) \
    X(t, parallel, REAL, "`mean_useful` over `runtime`: the product of the next two.") \
    X(t, load_balance, REAL, "`mean_useful` over `most_useful`.") \
    X(t, communication, REAL, "`most_useful` over `runtime`.") \
    X(t, runtime, DURATION, "From the first entry to the last exit on the threads.") \
    X(t, threads, COUNT, "Each process's main thread, and the others that use MPI or OpenMP.") \
    X(t, mean_useful, DURATION, "The mean of their time outside MPI and OpenMP barriers.") \
    X(t, most_useful, DURATION, "The most that any has.") \
    X(t, most_track, ID, "The track that has it.") \
    X(t, total, DURATION, "The time in regions on all tracks. Percentages are of this.") \
    X(t, in_mpi, DURATION, "The part of it in MPI calls.") \
    X(t, waiting, DURATION, "The sum of `waits`.") \
    X(t, unexplained, DURATION, "The time in MPI calls that is no known wait: transfers, overhead, and calls without events.")

#define PFL_COLUMNS_critical_path(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, rank, INT, "Its rank.") \
    X(t, start, TIME, "When the path comes to this track.") \
    X(t, duration, DURATION, "How long it stays.") \
    X(t, kind, TEXT, "The wait of this track that ends at `start`, as in `waits`, or `omp_fork`; null if none does.")

#define PFL_COLUMNS_critical_profile(X, t) \
    X(t, name, TEXT, "The region; null for time outside all regions.") \
    X(t, duration, DURATION, "Its own time on the path.") \
    X(t, mean, DURATION, "As in `imbalance`.") \
    X(t, imbalance, DURATION, "How much `duration` is above `mean`, or 0: what even sharing could save.")

#define PFL_COLUMNS_imbalance(X, t) \
    X(t, name, TEXT, "The region. Those with the most `excess` come first.") \
    X(t, least, DURATION, "The lowest own time of any rank, which is 0 if one never ran it.") \
    X(t, mean, DURATION, "The mean over all ranks.") \
    X(t, most, DURATION, "The highest.") \
    X(t, excess, DURATION, "`most` less `mean`.") \
    X(t, most_track, ID, "The main track of the rank that has the highest.") \
    X(t, most_name, TEXT, "That rank or thread, as reports call it.") \
    X(t, useful, FLAG, "It is neither an MPI call nor an OpenMP barrier.")

#define PFL_COLUMNS_deliveries(X, t) \
    X(t, sender, ID, "Row of `tracks`.") \
    X(t, receiver, ID, "The track that completed the receive.") \
    X(t, sent, TIME, "As `messages.time`.") \
    X(t, received, TIME, "When the receive completed. If clocks disagree it may be before `sent`.") \
    X(t, bytes, SIZE, "Its length.") \
    X(t, tag, ID, "Its tag.")

#define PFL_COLUMNS_message_matrix(X, t) \
    X(t, sender, ID, "Row of `tracks`.") \
    X(t, receiver, ID, "As in `messages`.") \
    X(t, sender_rank, INT, "The rank of `sender`.") \
    X(t, receiver_rank, INT, "The rank of `receiver`.") \
    X(t, count, COUNT, "Sends that were not cancelled.") \
    X(t, bytes, SIZE, "The sum of their lengths.")

#define PFL_COLUMNS_message_sizes(X, t) \
    X(t, least, SIZE, "The shortest length of this class; null for messages of unknown length.") \
    X(t, most, SIZE, "The longest.") \
    X(t, count, COUNT, "Sends that were not cancelled.") \
    X(t, bytes, SIZE, "The sum of their lengths.")

#define PFL_COLUMNS_time_profile(X, t) \
    X(t, start, TIME, "When the span starts.") \
    X(t, duration, DURATION, "Its length. The last may be shorter than the others.") \
    X(t, name, TEXT, "The region.") \
    X(t, category, TEXT, "As in `slices`.") \
    X(t, self, DURATION, "Its own time within the span, on all tracks.")

#define PFL_COLUMNS_region_metrics(X, t) \
    X(t, metric, TEXT, "Row of `metrics`.") \
    X(t, unit, TEXT, "The unit of the values, to which `metrics.scale` has been applied.") \
    X(t, name, TEXT, "The region.") \
    X(t, count, COUNT, "The readings taken while it was the innermost one.") \
    X(t, self, REAL, "What the counter gained over those; null for an absolute counter.") \
    X(t, total, REAL, "The same with its callees. Recursion counts once.") \
    X(t, mean, REAL, "The mean of those readings of an absolute counter; else null.") \
    X(t, max, REAL, "The highest of them.")

#define PFL_COLUMNS_file_totals(X, t) \
    X(t, file, TEXT, "As in `file_accesses`.") \
    X(t, interface, TEXT, "The same. One that is built on another counts the same bytes again.") \
    X(t, duration, DURATION, "The sum over its reads, writes and flushes.") \
    X(t, reads, COUNT, "How many there were.") \
    X(t, bytes_read, SIZE, "What they transferred.") \
    X(t, writes, COUNT, "How many there were.") \
    X(t, bytes_written, SIZE, "What they transferred.") \
    X(t, opens, COUNT, "How many handles were created.") \
    X(t, seeks, COUNT, "How many there were.") \
    X(t, tracks, COUNT, "How many tracks used it.")

// clang-format on

PFL_MPI_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_mpi_tables[];
