// `perfloom --manual`: the manual page, written from the tables that --help is written from.
#pragma once

#include "cli/options.h"

/** Prints man(7) source. */
void print_manual(const char *introduction, const struct command *const *commands, size_t count);
