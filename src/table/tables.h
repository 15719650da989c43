// Every table and column, written once. Indices, row structs, Arrow schemas and docs/tables.md derive from this.
// Each table also has a first column, `source`, which batches hold once and not per row.
#pragma once

#include "table/tables_io.h"
#include "table/tables_parallel.h"
#include "table/tables_realtime.h"
#include "table/tables_results.h"

// clang-format off

/** `W` gets the wide tables, which have no row structs, and whose columns only src/table/schema.c needs to see. */
#define PFL_TABLES(T, W) \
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
    T(markers, COMMON, "Instants: context switches, and the points at which samples were lost.") \
    T(events, NATIVE, "Every event record of an OTF2 archive, in file order on each track.") \
    T(definitions, NATIVE, "The global definitions of an OTF2 archive, in file order.") \
    PFL_IO_TABLES(T, W) \
    PFL_REALTIME_TABLES(T) \
    PFL_PARALLEL_TABLES(T) \
    PFL_RESULT_TABLES(T) \
    T(summary, COMPUTED, "Totals for each metric that has samples or slices.") \
    T(findings, COMPUTED, "What is wrong, or what to know before trusting the figures; the gravest first.") \
    T(profile, COMPUTED, "Cost by function or region, the highest self cost first within each metric.") \
    T(track_profile, COMPUTED, "Cost by track, the busiest first within each metric.") \
    T(off_cpu, COMPUTED, "Where threads left the CPU, the longest time first.") \
    T(rank_totals, COMPUTED, "For the recordings of an MPI job's processes: the cost of each rank. It pools sources.") \
    T(rank_profile, COMPUTED, "Their cost by function, and how unevenly the ranks share it. It pools sources.") \
    T(io_functions, COMPUTED, "What ran during the I/O of the 32 costliest files, given I/O logs beside profiles or traces. It pools sources.") \
    T(hot_path, COMPUTED, "From the root, the costliest callee at each step, while it has 5% and outweighs its caller's self.") \
    T(call_tree, COMPUTED, "Calls merged by function, depth first, down to 1% of the total. `report --tree` takes other limits.") \
    T(callers, REPORTED, "The callers of one function, then theirs, depth first. Only `report --callers` gives it.") \
    T(lines, REPORTED, "Cost by source line of one function. Only `report --lines` gives it.") \
    T(contents, COMPUTED, "The tables that a source fills.") \
    T(symbols, REPORTED, "What `perfloom symbolize` gives: the innermost function first. It has no `source`.") \
    T(columns, REPORTED, "The columns of every table. `perfloom table --list` gives it.")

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
    X(t, unit, TEXT, "`ns`, `events`, or a counter's own unit.") \
    X(t, table, TEXT, "Where its rows are: `samples`, `slices` or `counters`.") \
    X(t, scale, REAL, "What a counter's value is multiplied by to be in that unit.") \
    X(t, tracepoint, FLAG, "Each sample is an occurrence of a traced event.") \
    X(t, off_cpu, FLAG, "Each sample weighs the time for which its thread then stayed off the CPU.")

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
    X(t, time, TIME, "When it was taken.") \
    X(t, event, NAME, "Row of `metrics`.") \
    X(t, period, COUNT, "The period as recorded; for a group read, the rise of the count.") \
    X(t, weight, COUNT, "What the sample stands for, in the metric's unit. Null if it starts a span with no end.") \
    X(t, stack, ID, "Row of `stacks` for its innermost frame.") \
    X(t, cpu, ID, "The CPU, if it was recorded.")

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
    X(t, resumed, FLAG, "It continues a call whose task was suspended, and is not a call of its own.")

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

#define PFL_COLUMNS_markers(X, t) \
    X(t, track, ID, "Row of `tracks`; null if no thread is known.") \
    X(t, time, TIME, "When it happened.") \
    X(t, name, NAME, "`switch_in`, `switch_out`, `preempted` (switched out, but runnable) or `lost_samples`.") \
    X(t, count, COUNT, "How many samples were lost.")

#define PFL_COLUMNS_events(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, time, TIME, "When it happened.") \
    X(t, tick, U64, "The timestamp with clock offsets applied.") \
    X(t, type, NAME, "As otf2-print spells it, or `UNKNOWN`.") \
    X(t, name, NAME, "The name of the first definition that it refers to, such as its region.") \
    X(t, fields, JSON, "Its fields. Strings are given as text, other references as ids of `definitions`.") \
    X(t, attributes, JSON, "Its attributes by name; null if it has none.") \
    X(t, record, BYTES, "Attribute list and record, little-endian, with ids mapped. Only given when named.")

#define PFL_COLUMNS_definitions(X, t) \
    X(t, type, NAME, "As otf2-print spells it.") \
    X(t, id, U64, "Null for the types that have none.") \
    X(t, name, NAME, "Its name; for a string, its text.") \
    X(t, fields, JSON, "Its fields, as in `events`.") \
    X(t, record, BYTES, "The record, little-endian. Only given when named, and then unknown types are rows too.")

#define PFL_COLUMNS_summary(X, t) \
    X(t, metric, TEXT, "The event, or `time` for slices.") \
    X(t, unit, TEXT, "The unit of `total`.") \
    X(t, table, TEXT, "`samples` or `slices`.") \
    X(t, count, COUNT, "Samples or calls.") \
    X(t, total, AMOUNT, "The sum of all weights or self times. Percentages are of this.") \
    X(t, tracks, COUNT, "Tracks that have any.") \
    X(t, processes, COUNT, "The processes that those belong to.") \
    X(t, ranks, COUNT, "How many of the processes are MPI ranks.") \
    X(t, start, TIME, "The earliest time.") \
    X(t, duration, DURATION, "From there to the latest.") \
    X(t, program, TEXT, "The name of the process with the most samples.") \
    X(t, off_cpu, FLAG, "As in `metrics`.")

#define PFL_COLUMNS_findings(X, t) \
    X(t, rule, TEXT, "One of those in [findings.md](findings.md).") \
    X(t, severity, TEXT, "`warning` or `note`.") \
    X(t, subject, TEXT, "The module, file, event, task or rank that it is about; null for the whole source.") \
    X(t, message, TEXT, "The evidence and a remedy.") \
    X(t, share, REAL, "The part of the samples or of the time that is at stake, up to 1; null if there is none.")

#define PFL_COLUMNS_profile(X, t) \
    X(t, metric, TEXT, "The event, or `time` for slices.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, name, TEXT, "The function or region. Code without a symbol is `MODULE+0xADDRESS`, or `[unknown]`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, count, COUNT, "Samples whose innermost frame it is, or calls.") \
    X(t, total_count, COUNT, "Samples with it anywhere on the stack, or calls that are not recursive.") \
    X(t, self, AMOUNT, "The weight of the `count` samples, or exclusive time.") \
    X(t, total, AMOUNT, "The weight of the `total_count` samples, or inclusive time. Recursion counts once.")

#define PFL_COLUMNS_track_profile(X, t) \
    X(t, metric, TEXT, "The event, or `time` for slices.") \
    X(t, unit, TEXT, "The unit of `total` and `busy`.") \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, name, TEXT, "The track as reports call it.") \
    X(t, count, COUNT, "Samples or calls.") \
    X(t, total, AMOUNT, "The sum of its weights or self times.") \
    X(t, busy, AMOUNT, "The same, less the time in MPI.")

#define PFL_COLUMNS_off_cpu(X, t) \
    X(t, name, TEXT, "The innermost function outside the kernel, as in `profile`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, caller, TEXT, "The nearest caller in another module; null if there is none.") \
    X(t, caller_module, TEXT, "The base name of its file.") \
    X(t, count, COUNT, "How often threads left the CPU there.") \
    X(t, duration, DURATION, "How long they stayed off it.")

#define PFL_COLUMNS_rank_totals(X, t) \
    X(t, metric, TEXT, "The event.") \
    X(t, unit, TEXT, "The unit of `total` and `busy`.") \
    X(t, rank, INT, "The rank.") \
    X(t, host, TEXT, "The machine that it ran on.") \
    X(t, count, COUNT, "Its samples.") \
    X(t, total, AMOUNT, "Their weight.") \
    X(t, busy, AMOUNT, "The same, less the samples under an MPI call, where ranks spin while they wait.")

#define PFL_COLUMNS_rank_profile(X, t) \
    X(t, metric, TEXT, "The event.") \
    X(t, unit, TEXT, "The unit of `self`, `total`, `least` and `most`.") \
    X(t, name, TEXT, "As in `profile`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, self, AMOUNT, "Its own cost on all ranks.") \
    X(t, total, AMOUNT, "The same with its callees.") \
    X(t, least, AMOUNT, "The lowest own cost of any rank.") \
    X(t, most, AMOUNT, "The highest.") \
    X(t, most_rank, INT, "The rank that has the highest.")

#define PFL_COLUMNS_io_functions(X, t) \
    X(t, file, TEXT, "The file. It counts as busy between requests that are at most 10 ms apart.") \
    X(t, traced, FLAG, "Its requests are known. If not, it counts as busy from its first read or write to its last.") \
    X(t, recording, ID, "The source that the functions are from.") \
    X(t, metric, TEXT, "That source's first, or the one that `--event` picks.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, name, TEXT, "The function or region, as in `profile`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, depth, ID, "The fewest callers that it had.") \
    X(t, self, AMOUNT, "Its own cost while the file was busy.") \
    X(t, total, AMOUNT, "The same with its callees. Recursion counts once.") \
    X(t, share, REAL, "`total` as a part of all that the recording has in that time.")

#define PFL_TREE_COLUMNS(X, t, depth_doc, self_doc, total_doc) \
    X(t, metric, TEXT, "The event, or `time` for slices.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, depth, ID, depth_doc) \
    X(t, name, TEXT, "As in `profile`. Stacks that were cut have the root `[truncated]`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, self, AMOUNT, self_doc) \
    X(t, total, AMOUNT, total_doc)

#define PFL_COLUMNS_hot_path(X, t) PFL_COLUMNS_call_tree(X, t)

#define PFL_COLUMNS_call_tree(X, t) \
    PFL_TREE_COLUMNS(X, t, "0 for a root.", "Its own cost on this path.", "The same with its callees.")

#define PFL_COLUMNS_callers(X, t) \
    PFL_TREE_COLUMNS(X, t, "0 for the function, 1 for its callers.", "The function's own cost when called this way.", \
                     "The same with its callees. Under recursion the outermost call counts.")

#define PFL_COLUMNS_lines(X, t) \
    X(t, metric, TEXT, "The event.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, name, TEXT, "The function.") \
    X(t, file, TEXT, "Source file; null if there is no line information.") \
    X(t, line, ID, "Source line.") \
    X(t, count, COUNT, "Samples taken on this line.") \
    X(t, self, AMOUNT, "Their weight.") \
    X(t, total, AMOUNT, "The same with the calls that the line makes, inlined ones too. Recursion counts once.")

#define PFL_COLUMNS_symbols(X, t) \
    X(t, address, ADDRESS, "As it was asked for.") \
    X(t, inline_depth, ID, "As in `frames`.") \
    X(t, function, TEXT, "Null if no symbol covers the address.") \
    X(t, file, TEXT, "Source file.") \
    X(t, line, ID, "Source line.")

#define PFL_COLUMNS_contents(X, t) \
    X(t, table, TEXT, "The table's name.") \
    X(t, rows, COUNT, "How many rows it has; null for a computed table.") \
    X(t, columns, TEXT, "Its columns, separated by commas.")

#define PFL_COLUMNS_columns(X, t) \
    X(t, table, TEXT, "The table's name.") \
    X(t, column, TEXT, "The column's name; null in the row that describes the table.") \
    X(t, type, TEXT, "Its Arrow type.") \
    X(t, unit, TEXT, "Its unit, if it is fixed.") \
    X(t, description, TEXT, "What it means.")

// clang-format on
