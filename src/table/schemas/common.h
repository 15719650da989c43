// The tables that any reader may fill. Each table also has a first column, `source`, which a batch holds once.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_COMMON_TABLES(T) \
    T(sources, COMMON, "One row for each recording.") \
    T(metadata, COMMON, "What a recording says about itself: host, command line, versions.") \
    T(diagnostics, COMMON, "What was lost, skipped or assumed. Asking for it reads and checks the whole source.") \
    T(metrics, COMMON, "What a recording measures. `--event` picks one of these.") \
    T(tracks, COMMON, "Threads, ranks and other things with a time line.") \
    T(samples, COMMON, "One row for each sample. A perf group read gives one for each member whose count rose.") \
    T(stacks, COMMON, "Call stacks as a tree. A parent's number is lower than its children's.") \
    T(frames, COMMON, "The places in code that stacks are made of.") \
    T(binaries, COMMON, "The files that frames lie in, and where their names came from.") \
    T(slices, COMMON, "Spans of time, nested on each track, in the order they end.") \
    T(call_paths, COMMON, "The tree of slice names on each track. A parent's number is lower than its children's.") \
    T(counters, COMMON, "Readings of counters.") \
    T(messages, COMMON, "One row for each point-to-point send.") \
    T(thread_spans, COMMON, "Each stretch that a thread spent running, runnable or blocked, by track and then by time.") \
    T(markers, COMMON, "Instants: context switches, the points at which samples were lost, and those of a Chrome trace.")

#define PFL_COLUMNS_sources(X, t) \
    X(t, path, TEXT, "The file; for a member of an archive, `ARCHIVE/NAME`.") \
    X(t, format, TEXT, "As `--input-format` names it.") \
    X(t, version, TEXT, "The version of the program or library that wrote it.") \
    X(t, origin_unix_ns, INT, "The Unix time of time 0, if the file tells; plus any offset of `--align`.") \
    X(t, labels, JSON, "Keys and values that describe the run.")

#define PFL_COLUMNS_metadata(X, t) \
    X(t, key, TEXT, "Such as `host`, `command` or `creator`.") \
    X(t, value, TEXT, "Its value.")

#define PFL_COLUMNS_diagnostics(X, t) \
    X(t, kind, TEXT, "Such as `lost_samples` or `truncated`; [findings.md](findings.md) lists them.") \
    X(t, count, COUNT, "How many things it concerns.") \
    X(t, message, TEXT, "What happened.") \
    X(t, severity, TEXT, "`warning`, which also goes to stderr, or `note`.") \
    X(t, remedy, TEXT, "What to do about it.")

#define PFL_COLUMNS_metrics(X, t) \
    X(t, metric, TEXT, "A sampled event, `time` for slices, or a counter.") \
    X(t, unit, TEXT, "`ns`, `bytes`, `events`, or a counter's own unit.") \
    X(t, table, TEXT, "Where its rows are: `samples`, `slices` or `counters`; `profile` for `wall`, which adds up two events.") \
    X(t, scale, REAL, "What a counter's value is multiplied by to be in that unit.") \
    X(t, tracepoint, FLAG, "Each sample is an occurrence of a traced event.") \
    X(t, off_cpu, FLAG, "Each sample weighs the time for which its thread then stayed off the CPU.") \
    X(t, kind, TEXT, "In another profiler's file, what it measures: `cpu`, `wall`, `wait`, `allocation`, or " \
                     "`snapshot` for what exists at one moment, such as the heap in use. Null if that is unknown.")

#define PFL_COLUMNS_tracks(X, t) \
    X(t, track, ID, "Its number within the source.") \
    X(t, name, NAME, "The thread's last name, or the location's name.") \
    X(t, pid, INT, "Process id.") \
    X(t, tid, INT, "Thread id. A thread id that is used again gets a new track.") \
    X(t, rank, INT, "The rank of its process among all MPI processes.") \
    X(t, location, U64, "OTF2's location id.") \
    X(t, process, NAME, "The name of its process or location group.") \
    X(t, start, TIME, "When the thread was forked; null if that was not recorded.") \
    X(t, end, TIME, "When it exited; null if that was not recorded.")

#define PFL_COLUMNS_samples(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, time, TIME, "When it was taken; null in a profile without times.") \
    X(t, event, NAME, "Row of `metrics`.") \
    X(t, period, COUNT, "The period as recorded; for a group read, the rise of the count. In a Cube " \
                        "profile, the visits.") \
    X(t, weight, COUNT, "What the sample stands for, in the metric's unit. Null if it starts a span with no end.") \
    X(t, stack, ID, "Row of `stacks` for its innermost frame.") \
    X(t, cpu, ID, "The CPU, if it was recorded.") \
    X(t, labels, OBJECT, "What the profiler tagged it with, such as pprof's labels; null if nothing.")

#define PFL_COLUMNS_stacks(X, t) \
    X(t, stack, ID, "Its number within the source.") \
    X(t, parent, ID, "The caller's row; null at a root.") \
    X(t, frame, ID, "Row of `frames`.") \
    X(t, truncated, FLAG, "A root that had callers which the recording does not hold.")

#define PFL_COLUMNS_frames(X, t) \
    X(t, frame, ID, "Its number within the source.") \
    X(t, function, NAME, "Null if no symbol covers the address.") \
    X(t, module, NAME, "The base name of its file.") \
    X(t, address, ADDRESS, "The ELF address if the file or its symbols tell, else the offset in it; outside files, " \
                           "the address in memory. For a caller, an address inside the call.") \
    X(t, file, NAME, "Source file.") \
    X(t, line, ID, "Source line. Where a call was inlined, the line of that call.") \
    X(t, inline_depth, ID, "0 for the function that holds the code, 1 for one inlined into that, and so on.") \
    X(t, binary, ID, "Row of `binaries`.") \
    X(t, symbol_start, ADDRESS, "The ELF address of the symbol that holds `address`.")

#define PFL_COLUMNS_binaries(X, t) \
    X(t, binary, ID, "Its number within the source.") \
    X(t, module, NAME, "The base name.") \
    X(t, path, NAME, "The path as recorded.") \
    X(t, build_id, TEXT, "In hex: the recorded one, or else that of the file that was found.") \
    X(t, kind, NAME, "`user`, `kernel`, `java`, or `jit` for other memory without a file.") \
    X(t, base, ADDRESS, "The ELF address of its first segment, if that is known.") \
    X(t, symbols, NAME, "`full`, `stripped` (exported names only), `recorded` (the recording's own), `missing`, " \
                        "`mismatch` (another build) or `unreadable`.") \
    X(t, replaced, FLAG, "No build id was recorded, and the file at its path is no longer the one that was mapped.") \
    X(t, detail, TEXT, "The file that gave the names, or what was looked for and where.")

#define PFL_COLUMNS_slices(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, name, NAME, "The region's name as stored.") \
    X(t, category, NAME, "The region's paradigm, such as `MPI` or `OPENMP`.") \
    X(t, start, TIME, "When it was entered.") \
    X(t, duration, DURATION, "From entry to exit, callees included.") \
    X(t, self, DURATION, "The duration less that of its direct callees.") \
    X(t, depth, ID, "How many slices enclose it.") \
    X(t, path, ID, "With `track`, the row of `call_paths`.") \
    X(t, recursive, FLAG, "A slice of the same name encloses it.") \
    X(t, resumed, FLAG, "It continues a call whose task was suspended, and is not a call of its own.") \
    X(t, args, OBJECT, "The arguments that the tracer recorded with it; null if none.")

#define PFL_COLUMNS_call_paths(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, path, ID, "Its number within the track.") \
    X(t, parent, ID, "The caller's path; null at a root.") \
    X(t, name, NAME, "The name of its slices.")

#define PFL_COLUMNS_counters(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, name, NAME, "Row of `metrics`.") \
    X(t, time, TIME, "When it was read.") \
    X(t, value, REAL, "As recorded. Integers past 2^53 are exact only in `events.fields`.")

#define PFL_COLUMNS_messages(X, t) \
    X(t, sender, ID, "Row of `tracks`.") \
    X(t, receiver, ID, "Row of `tracks`; null if the definitions do not tell.") \
    X(t, time, TIME, "When it was sent.") \
    X(t, bytes, SIZE, "Its length.") \
    X(t, tag, INT, "Its tag.") \
    X(t, communicator, NAME, "The communicator's name.")

#define PFL_COLUMNS_thread_spans(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, start, TIME, "When it began.") \
    X(t, duration, DURATION, "How long it lasted.") \
    X(t, state, NAME, "`running`, `runnable` (it waits for a CPU) or `blocked`.") \
    X(t, stack, ID, "Row of `stacks` for where the thread left the CPU; null if it runs, or if that is unknown.") \
    X(t, waker, ID, "The track that ended a blocked span; null if none is known.") \
    X(t, by_exit, FLAG, "No wake-up was recorded, and `waker` is a child or sibling that exited shortly before the end.")

#define PFL_COLUMNS_markers(X, t) \
    X(t, track, ID, "Row of `tracks`; null if no thread is known.") \
    X(t, time, TIME, "When it happened.") \
    X(t, name, NAME, "`switch_in`, `switch_out`, `preempted` (switched out, but runnable) or `lost_samples`. " \
                     "In a Chrome trace, its own name.") \
    X(t, count, COUNT, "How many samples were lost.")

// clang-format on

PFL_COMMON_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_common_tables[];
