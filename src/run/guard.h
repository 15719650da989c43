// Ends a program and its descendants when we are killed, which no handler of ours could do after SIGKILL.
#pragma once

#include "run/process.h"

/** What to do once they have ended. It runs in a fork of our process, so it must not call the library's user. */
struct pfl_guard_cleanup {
    void (*run)(void *context);
    void *context;
};

/** A process of ours that sleeps for as long as we live. A zeroed one may be dismissed. */
struct pfl_guard {
    pid_t pid;
};

#define SCOPED_GUARD(name) SCOPED(pfl_guard_dismiss) struct pfl_guard name = {0}

/** After our death, `process` and its descendants get SIGTERM, and SIGKILL if they outlast `grace_ns`. */
MUST_USE pfl_error *pfl_guard_post(const struct pfl_process *process, int64_t grace_ns, struct pfl_guard_cleanup wish,
                                   struct pfl_guard *out);

void pfl_guard_dismiss(struct pfl_guard *guard);
