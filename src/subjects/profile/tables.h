// The computed tables of samples and regions.
#pragma once

#include "table/schemas/answers.h"
#include "table/schemas/common.h"

// clang-format off

#define PFL_PROFILE_TABLES(T) \
    T(track_profile, COMPUTED, "Cost by track, the busiest first within each metric.") \
    T(off_cpu, COMPUTED, "Where threads left the CPU, the longest time first.") \
    T(thread_states, COMPUTED, "How long each thread ran, waited for a CPU and was blocked.") \
    T(wall_time, COMPUTED, "What the run's end waited for, the longest first. The rows add up to the elapsed time.") \
    T(blockers, COMPUTED, "All blocked time, by where a thread waited and what its waker did meanwhile; the longest first.") \
    T(rank_totals, COMPUTED, "For the recordings of an MPI job's processes: the cost of each rank. It combines sources.") \
    T(rank_profile, COMPUTED, "Their cost by function, and how unevenly the ranks share it. It combines sources.") \
    T(mpi_profile, COMPUTED, "As `profile`, for samples of an MPI program, with all that an MPI call does as its own cost.") \
    T(origins, COMPUTED, "For a profile of memory or of waiting: the cost by the program's own function, the highest first.") \
    T(summed_profiles, REPORTED, "The profiles that a report has added up, and how each differs from the rest.") \
    T(hot_path, COMPUTED, "From the root, the costliest callee at each step, while it has 5% and outweighs its caller's self.") \
    T(call_tree, COMPUTED, "Calls merged by function, depth first, down to 1% of the total. `report --tree` takes other limits.") \
    T(callers, REPORTED, "The callers of one function, then theirs, depth first. Only `report --callers` gives it.") \
    T(callees, REPORTED, "What one function calls, then what those call, depth first. Only `report --callees` gives it.") \
    T(breakdown, REPORTED, "Cost by module, file, process, thread or label, the highest first. Only `report --by` gives it.") \
    T(lines, REPORTED, "Cost by source line of one function. Only `report --lines` gives it.") \
    T(source_lines, REPORTED, "The same in their order, with their text and five lines around each. Only `report --source` gives it.") \
    T(instructions, REPORTED, "The instructions of one function, with their costs. Only `report --annotate` gives it.")

#define PFL_COLUMNS_track_profile(X, t) \
    X(t, metric, TEXT, "The event, or `time` for slices.") \
    X(t, unit, TEXT, "The unit of `total` and `busy`.") \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, name, TEXT, "The track as reports call it.") \
    X(t, count, COUNT, "Samples or calls.") \
    X(t, total, AMOUNT, "The sum of its weights or self times.") \
    X(t, busy, AMOUNT, "The same, less the time in MPI.") \
    X(t, pid, INT, "As in `tracks`.") \
    X(t, process, TEXT, "The name of its process.")

#define PFL_COLUMNS_off_cpu(X, t) \
    X(t, name, TEXT, "The innermost function outside the kernel, as in `profile`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, caller, TEXT, "The nearest caller in another module; null if there is none.") \
    X(t, caller_module, TEXT, "The base name of its file.") \
    X(t, count, COUNT, "How often threads left the CPU there.") \
    X(t, duration, DURATION, "How long they stayed off it.")

#define PFL_COLUMNS_thread_states(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, running, DURATION, "On a CPU.") \
    X(t, runnable, DURATION, "Waiting for a CPU: since its fork, a preemption or a recorded wake-up.") \
    X(t, blocked, DURATION, "Waiting for anything else.") \
    X(t, thread, TEXT, "The track as reports call it.")

#define PFL_COLUMNS_wall_time(X, t) \
    X(t, kind, TEXT, "`running`, `runnable`, or a kind of wait as in `blockers`.") \
    X(t, name, TEXT, "The program's own function; null if it is unknown.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, waiter, TEXT, "The function in which another thread waited for this one, if it is known.") \
    X(t, waiter_kind, TEXT, "The kind of that wait; null if there was none.") \
    X(t, duration, DURATION, "Its part of the elapsed time.")

#define PFL_COLUMNS_blockers(X, t) \
    X(t, track, ID, "The thread that waited.") \
    X(t, name, TEXT, "The program's own function in which it waited; null without a stack.") \
    X(t, kind, TEXT, "`sleep`, `lock`, `condition`, `disk`, `pipe`, `network`, `terminal`, `poll`, `child`, or else `blocked`.") \
    X(t, waker, ID, "The track that ended the wait; null if none is known.") \
    X(t, waker_name, TEXT, "The program's own function in which the waker was meanwhile.") \
    X(t, waker_kind, TEXT, "What it did there: `running`, `runnable` or a kind of wait.") \
    X(t, duration, DURATION, "How long. Each wait is shared out in up to 64 even steps.")

#define PFL_COLUMNS_rank_totals(X, t) \
    X(t, metric, TEXT, "The event.") \
    X(t, unit, TEXT, "The unit of `total` and `busy`.") \
    X(t, rank, INT, "The rank.") \
    X(t, host, TEXT, "The machine that it ran on.") \
    X(t, count, COUNT, "Its samples.") \
    X(t, total, AMOUNT, "Their weight.") \
    X(t, busy, AMOUNT, "The same, less the samples under an MPI call, where ranks spin while they wait.") \
    X(t, whole, AMOUNT, "`total` without `--focus`, `--ignore` and `--hide`.")

#define PFL_COLUMNS_rank_profile(X, t) \
    X(t, metric, TEXT, "The event.") \
    X(t, unit, TEXT, "The unit of `self`, `total`, `least` and `most`.") \
    X(t, name, TEXT, "As in `profile`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, self, AMOUNT, "Its own cost on all ranks. That of an MPI call includes all that the call does.") \
    X(t, total, AMOUNT, "The same with its callees.") \
    X(t, least, AMOUNT, "The lowest own cost of any rank.") \
    X(t, most, AMOUNT, "The highest.") \
    X(t, most_rank, INT, "The rank that has the highest.")

#define PFL_COLUMNS_origins(X, t) \
    X(t, metric, TEXT, "The metric.") \
    X(t, unit, TEXT, "The unit of `cost` and `via_cost`.") \
    X(t, name, TEXT, "The innermost of the program's own functions; in a stack without one, the function of a library.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, cost, AMOUNT, "Its own cost and that of the libraries that it calls. The rows add up to the whole.") \
    X(t, via, TEXT, "The costliest of the libraries' functions that it calls; null if there is none.") \
    X(t, via_cost, AMOUNT, "The part of `cost` that is under that function.") \
    X(t, own, FLAG, "It is the program's own function.")

#define PFL_COLUMNS_summed_profiles(X, t) \
    X(t, path, TEXT, "The file.") \
    X(t, metric, TEXT, "The leading metric.") \
    X(t, unit, TEXT, "The unit of `total`.") \
    X(t, total, AMOUNT, "Its cost in this profile.") \
    X(t, duration, DURATION, "How long the profile was recorded for; null if it does not tell.") \
    X(t, load, REAL, "Its total over the median profile's; both per second, if all have a duration and are no snapshots.") \
    X(t, differs, FLAG, "It stands out from the rest, by `function` or else by `load`.") \
    X(t, function, TEXT, "The function that has a far greater share here than in the others; null if none has.") \
    X(t, share, REAL, "That function's share of this profile, with its callees.") \
    X(t, usual_share, REAL, "The median of its shares of all profiles. One below 1% counts as 0.")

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

#define PFL_COLUMNS_callees(X, t) \
    PFL_TREE_COLUMNS(X, t, "0 for the function, 1 for what it calls.", "Its own cost on this path.", \
                     "The same with its callees. Under recursion, paths start at the outermost call.")

#define PFL_COLUMNS_mpi_profile(X, t) PFL_COLUMNS_profile(X, t)

#define PFL_COLUMNS_breakdown(X, t) \
    X(t, metric, TEXT, "The event, or `time` for slices.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, by, TEXT, "`module`, `file`, `process`, `thread`, or the name of a label.") \
    X(t, name, TEXT, "Its value; null for the samples that have none.") \
    X(t, count, COUNT, "Samples or calls. For a module or file, those whose innermost frame is in it.") \
    X(t, self, AMOUNT, "Their weight, or self time.") \
    X(t, total, AMOUNT, "For a module or file, the weight of the samples with any frame in it. Otherwise `self`.")

#define PFL_COLUMNS_source_lines(X, t) \
    PFL_COLUMNS_lines(X, t) \
    X(t, text, TEXT, "The line; null if the file that was built is not to be had.") \
    X(t, note, TEXT, "Why `text` is null.")

#define PFL_COLUMNS_instructions(X, t) \
    X(t, metric, TEXT, "The event.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, name, TEXT, "The function.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, symbol_start, ADDRESS, "As in `frames`. It tells the copies of an inlined function apart.") \
    X(t, inlined_into, TEXT, "The function of that symbol, if it is another.") \
    X(t, address, ADDRESS, "Where the instruction starts. Without `text`, as in `frames`.") \
    X(t, count, COUNT, "Samples taken here, in the function's own code.") \
    X(t, self, AMOUNT, "Their weight.") \
    X(t, total, AMOUNT, "The same with code that was inlined here, and with what the instruction calls.") \
    X(t, text, TEXT, "As objdump prints it; null if the binary or objdump is not to be had.") \
    X(t, file, TEXT, "Its source file. For inlined code, the innermost.") \
    X(t, line, ID, "Its source line.") \
    X(t, note, TEXT, "Why `text` is null.")

#define PFL_COLUMNS_lines(X, t) \
    X(t, metric, TEXT, "The event.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, name, TEXT, "The function.") \
    X(t, file, TEXT, "Source file; null if there is no line information.") \
    X(t, line, ID, "Source line.") \
    X(t, count, COUNT, "Samples taken on this line.") \
    X(t, self, AMOUNT, "Their weight.") \
    X(t, total, AMOUNT, "The same with the calls that the line makes, inlined ones too. Recursion counts once.")

// clang-format on

PFL_PROFILE_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_profile_tables[];
