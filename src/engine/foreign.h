// Knows the files of other profilers that we do not read, so that a message can name them and say what to do.
#pragma once

#include "base/common.h"

struct pfl_foreign_format {
    const char *what; /**< Such as "it is a callgrind profile, which perfloom does not read". */
    const char *remedy;
};

/** NULL if these first bytes are of no such format. */
const struct pfl_foreign_format *pfl_foreign_format_of(struct pfl_str head);
