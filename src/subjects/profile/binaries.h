// Finds the file behind a row of `binaries` again, for its code and for the time of its build.
#pragma once

#include "subjects/profile/costs.h"

struct pfl_module;

/** Why recorded code of this module has no lines, and if there is a remedy, that too. */
const char *pfl_why_no_lines(struct pfl_str module);

/** `*out` is NULL if the file that was recorded is not to be had. Then `why_not` gets a sentence or two. */
MUST_USE pfl_error *pfl_module_of_binary(const struct pfl_costs *costs, uint32_t binary, struct pfl_module **out,
                                         struct pfl_buffer *why_not);
