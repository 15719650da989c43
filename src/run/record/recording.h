// What both recorders have of their caller: the options, a way to tell it things, and its wish to stop.
#pragma once

#include "run/guard.h"
#include "run/pending.h"

/** How often the caller is asked whether to go on. */
#define RECORD_TICK (50 * PFL_MS)

struct pfl_recording {
    struct pfl_record_options options;
    enum pfl_urge urge;   /**< The strongest so far. */
    const char *activity; /**< For progress; NULL while the user's command has the terminal. */
    double fraction;
    bool ran_out_of_time; /**< perf's command was ended, since the duration had passed. */
};

/** Records `options.command` or `options.pids` with perf. */
MUST_USE pfl_error *pfl_record_with_perf(struct pfl_recording *recording);

void record_note(const struct pfl_recording *recording, const char *format, ...) PRINTF(2);
/** Consumes `warning`. */
void record_warn(const struct pfl_recording *recording, pfl_error *warning);
void record_saved(const struct pfl_recording *recording, const char *path, int64_t rank);

static inline void record_set_activity(struct pfl_recording *recording, const char *activity)
{
    recording->activity = activity;
    recording->fraction = -1;
}

/** Shows progress, and fails as cancelled if the caller's urge has reached `urge`. */
MUST_USE pfl_error *record_check(struct pfl_recording *recording, enum pfl_urge urge);

/** Lets time pass, unless the caller wants to finish. */
MUST_USE pfl_error *record_pause(struct pfl_recording *recording, int64_t ns);

/**
 * Runs a command in the foreground, and gives its wait() status. If the caller wants to finish, the command and its
 * descendants get SIGTERM, and soon SIGKILL; but a recorder, which is a command with a `file`, has as long as it needs
 * to save its work. It is also ended once its own command has run for the duration. If we are killed they are ended
 * too, and then `wish` is carried out.
 */
MUST_USE pfl_error *record_run(struct pfl_recording *recording, const char *const *command,
                               const struct pfl_pending *file, struct pfl_guard_cleanup wish, int *status);

/** The error for the user's command, which ended with this status. */
FAILURE record_command_failed(const struct pfl_recording *recording, int status);
