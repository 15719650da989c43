// What a log holds that cannot be true or is not I/O, and so is left out of the sums.
#pragma once

#include "subjects/io/sums/files.h"

/** Counters that are negative or no number, and the first of them. */
struct pfl_io_impossible {
    int64_t count, rank;
    const char *counter;
    uint64_t id;
    double value;
};

static inline void pfl_io_note_impossible(struct pfl_io_impossible *all, const char *counter, uint64_t id, int64_t rank,
                                          double value)
{
    if (!all->count++)
        *all = (struct pfl_io_impossible){1, rank, counter, id, value};
}

/** Records that spent their time waiting for the other end of a pipe, and the one that waited longest. */
struct pfl_io_pipes {
    int64_t count;
    double time, longest;
    uint64_t id;
};

/** No pipe is looked for in a record with less time. */
#define IO_SHORTEST_PIPE_WAIT 1.0

/** Darshan does not record a file's type, so this goes by its name, which may be NULL, and by how it was used. */
bool pfl_io_is_pipe(const char *name, const struct pfl_io_traffic *traffic, int64_t opens, int64_t seeks);
