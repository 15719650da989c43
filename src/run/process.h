// Other programs: starting them, waiting for a bounded time, keeping what they say, and ending them with their
// children.
#pragma once

#include "base/buffer.h"
#include "run/tree.h"

enum pfl_process_mode {
    /** It has our stdin, stdout, stderr and process group, so the terminal and MPI launchers treat it as us. */
    PFL_IN_FOREGROUND,
    /** It has no stdin and a process group of its own, which Ctrl-C does not reach. Its stdout and stderr are kept. */
    PFL_CAPTURED,
};

/** A zeroed one may be closed. */
struct pfl_process {
    pid_t pid;
    enum pfl_process_mode mode;
    bool running;
    int status;               /**< As from wait(), once it is not running. */
    struct pfl_buffer output; /**< At least the last megabyte. */
    int exit_fd, output_fd;   /**< -1 if there is none. */
    pfl_relatives descendants;
};

#define SCOPED_PROCESS(name) SCOPED(pfl_process_close) struct pfl_process name = {0}

/** Nanoseconds on a clock that never jumps. */
int64_t pfl_now(void);

#define PFL_MS INT64_C(1000000)
#define PFL_SECOND (1000 * PFL_MS)

/** Fails as PFL_NOT_FOUND, or PFL_UNREADABLE, unless `name` can be run: as a path if it has a slash, else from PATH. */
MUST_USE pfl_error *pfl_check_program(const char *name);

/** `arguments` ends with NULL. No shell is involved. */
MUST_USE pfl_error *pfl_process_start(const char *const *arguments, enum pfl_process_mode mode,
                                      struct pfl_process *out);

/** Waits until it ends, a signal arrives or the time is up. True if it has ended, whatever its children do. */
bool pfl_process_wait(struct pfl_process *process, int64_t ns);

/** Signals all its descendants, and says whether there is any. Signal 0 only notes them, for when they are orphans. */
bool pfl_process_signal_descendants(struct pfl_process *process, int number);

/** Kills it and its descendants if it still runs, and frees it. What an ended process has left running stays. */
void pfl_process_close(struct pfl_process *process);

/** Appends "exited with code 3" or "was killed by signal 11 (Segmentation fault)". */
void pfl_put_ending(struct pfl_buffer *out, int status);

/** Appends the last lines of a program's output as one line, for a message. */
void pfl_put_tail(struct pfl_buffer *out, struct pfl_str output);
