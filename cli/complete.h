// `perfloom --complete WORD...`: what may come next on a command line. The scripts in completions/ ask it.
#pragma once

#include "cli/options.h"

/**
 * `words` are those after "perfloom", up to the unfinished one, which may be empty. The first line printed says what
 * the shell should add by itself: files, folders, programs or nothing. Each further line is "WORD<tab>DESCRIPTION".
 */
MUST_USE pfl_error *print_completions(const struct command *const *commands, size_t count, char **words);
