// What the commands that read recordings have in common.
#pragma once

#include "cli/options.h"

/** Writes a command's results. `trace` is NULL if there are no inputs. */
typedef pfl_error *command_body(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink);

/** Opens the destination and the inputs, runs `body`, and closes them. */
MUST_USE pfl_error *run_on_inputs(const struct settings *settings, const char *const *inputs, command_body *body);

/** The error for a command that was given no input. */
FAILURE missing_input(const struct command *command);

/** Such a filter scans each source once more, so it pays to keep what was decoded. */
bool filters_stacks(const struct pfl_open_options *options);
