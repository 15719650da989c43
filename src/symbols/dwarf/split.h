// Split DWARF: the entries of a unit lie in a .dwo file of its own, or in a .dwp package beside the program.
#pragma once

#include "symbols/dwarf/units.h"

/** A zeroed one is closed. */
struct pfl_split_file {
    struct pfl_elf elf;
    struct pfl_units units;
};

void pfl_split_file_close(struct pfl_split_file *file);

/** Opens the package of the file at `path`, if there is one. `job` may be NULL. */
MUST_USE pfl_error *pfl_package_open(const char *path, const struct pfl_job *job, struct pfl_split_file *out);

/** Finds the unit of a skeleton of the file at `path`. `*out` is NULL if it is missing, and else lives in `file`. */
MUST_USE pfl_error *pfl_split_unit_of(const struct pfl_unit *skeleton, const char *path,
                                      const struct pfl_split_file *package, struct pfl_split_file *file,
                                      struct pfl_unit **out);
