// What to do about a fault in a file. A remedy names only the libraries and the file system that the file is used with.
#pragma once

#include "subjects/io/sums/job.h"

/** How a file is used. */
struct pfl_io_setting {
    bool shared, lustre, hdf5, pnetcdf, mpiio;
    bool collective; /**< Most of its MPI-IO requests are. */
    bool written;    /**< Through MPI-IO, if it has that. */
    bool repeated;   /**< Each rank goes over the same few bytes many times. */
};

/** How often the reads, and the writes, covered their extent after the first time. Only POSIX records what it takes. */
int64_t pfl_io_repeats(const struct pfl_io_file *file);

/** For files that pfl_io_is_import(). */
#define IO_REMEDY_FOR_IMPORTS                                                                                          \
    "Most of that is Python importing modules. Keep the environment in a container image, or on storage local to the " \
    "node."

struct pfl_io_setting pfl_io_setting_of(const struct pfl_io_job *job, const struct pfl_io_layer *layer,
                                        const struct pfl_io_file *file);

void pfl_io_remedy_amplified(struct pfl_buffer *out, struct pfl_io_setting setting);
void pfl_io_remedy_syncs(struct pfl_buffer *out, struct pfl_io_setting setting);
void pfl_io_remedy_small(struct pfl_buffer *out, struct pfl_io_setting setting);
void pfl_io_remedy_misaligned(struct pfl_buffer *out, struct pfl_io_setting setting);
void pfl_io_remedy_random(struct pfl_buffer *out, struct pfl_io_setting setting);
void pfl_io_remedy_redundant(struct pfl_buffer *out, struct pfl_io_setting setting);
void pfl_io_remedy_independent(struct pfl_buffer *out, struct pfl_io_setting setting);
void pfl_io_remedy_narrow(struct pfl_buffer *out, struct pfl_io_setting setting);
