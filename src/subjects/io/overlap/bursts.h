// When each file was being read or written, on the common time line.
//
// A request takes microseconds, samples are a millisecond apart, and clocks agree less well than that. So requests that
// follow each other closely count as one *burst*, with the time between them.
#pragma once

#include "engine/clocks.h"

enum { PFL_MOST_BUSY_FILES = 32 };

struct pfl_burst {
    int64_t rank; /**< -1 in the list that stands for all ranks. */
    int64_t start, end;
};

struct pfl_busy_file {
    pfl_name name;
    int64_t io_time;
    bool traced, has_ranks;
    VEC(struct pfl_burst) bursts; /**< By rank, then in time order; those of one rank do not overlap. */
};

/** A zeroed one may be freed. */
struct pfl_busy_files {
    struct pfl_dict names;
    VEC(struct pfl_busy_file) list; /**< The costliest first. */
};

/** Finds the files with the most I/O time in the trace's I/O logs, at most PFL_MOST_BUSY_FILES. */
MUST_USE pfl_error *pfl_find_busy_files(pfl_trace *trace, const struct pfl_job *job, const struct pfl_clocks *clocks,
                                        struct pfl_busy_files *out);
void pfl_busy_files_free(struct pfl_busy_files *files);

/** How much of [start, end) lies in the file's bursts. `rank` is PFL_NULL_I64 where it is unknown. */
int64_t pfl_time_in_bursts(const struct pfl_busy_file *file, int64_t rank, int64_t start, int64_t end);
