// Turns a suite's command into a program and its words. A shell is used only if the text needs one, and then it gets
// the values of placeholders as variables, so it never reads them as code.
#pragma once

#include "run/suite/expand.h"

/** A zeroed one is empty. */
struct pfl_command {
    struct pfl_words words;
    struct pfl_words environment; /**< NAME=VALUE, in addition to ours. */
    const char *folder;           /**< Where it runs; NULL for where we do. */
    struct pfl_buffer program;    /**< Its path, once that has been found. */
};

#define SCOPED_COMMAND(name) SCOPED(pfl_command_free) struct pfl_command name = {0}

void pfl_command_free(struct pfl_command *command);

/** `node` is a text, or a list of words. `out` must be empty. */
MUST_USE pfl_error *pfl_command_create(const struct pfl_scope *scope, const struct pfl_yaml *node,
                                       struct pfl_command *out);

/** Searches the PATH that the command will have, once. Fails as PFL_PROGRAM_FAILED. */
MUST_USE pfl_error *pfl_command_find_program(struct pfl_command *command);

/** Appends text that a shell would run in the same way. */
void pfl_command_describe(const struct pfl_command *command, struct pfl_buffer *out);
