// Spreads each file's POSIX traffic over its OSTs, as if every byte of its extent had been used equally.
#pragma once

#include "subjects/io/sums/layer.h"
#include "subjects/io/sums/striping.h"

/** The part of the POSIX layer that falls on one OST. Bytes are fractions of files' bytes. */
struct pfl_io_ost {
    pfl_name mount;
    int64_t ost, files;
    double bytes_read, bytes_written, time, cost;
    double largest;      /**< The most bytes of one file. */
    double longest_wait; /**< The most that one rank spent in one of its files. */
    const struct pfl_io_file *last_file, *slowest_file;
    size_t first_seen;
};

/** The costliest first. The caller frees `at`. */
typedef VEC(struct pfl_io_ost) pfl_io_osts;

MUST_USE pfl_error *pfl_io_spread_over_osts(const struct pfl_io_layer *posix, const struct pfl_striping *striping,
                                            pfl_io_osts *out);

/** How many stripes hold the largest part of a file; 0 if its layout is unknown. */
int64_t pfl_io_stripes_of(const struct pfl_striping *striping, const struct pfl_io_file *file);
