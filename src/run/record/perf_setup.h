// Finds a `perf record` command line that works on this machine, or the reason why none does.
#pragma once

#include "run/record/recording.h"
#include "run/words.h"

/** Gives the command up to its target: append `-- COMMAND` or `-p PID`. It writes `path`, which is used for a trial. */
MUST_USE pfl_error *record_set_up_perf(struct pfl_recording *recording, const char *path, struct pfl_words *out);

/** The error for what a perf that failed has printed. */
FAILURE record_explain_perf(struct pfl_buffer *output);
