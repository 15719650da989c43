// A keeper is a small process that starts one program at a time, measures it, and ends all that it leaves behind.
//
// It is apart from us for three reasons. A program's peak memory starts at that of its parent. Orphans come to the
// keeper, so one wait() tells that a tree is gone, even one that has changed its session. And if we are killed, the
// keeper sees its socket close and ends the tree.
#pragma once

#include "base/input.h"
#include "run/bench/counters.h"
#include "run/process.h"
#include "run/suite/command.h"

enum { PFL_KEPT_STDERR = 2000, PFL_LONGEST_ORDER = 128 << 10 };

#define PFL_TIME_TO_OBEY (200 * PFL_MS)

/** How a program ended, and what its whole tree used. */
struct pfl_ending {
    int status, start_errno;
    int64_t wall, cpu, rss; /**< `rss` is -1 if the keeper's own size hides it. */
    int64_t counters[PFL_COUNTER_COUNT];
    char left_running[64]; /**< With PFL_AWAIT_CHILDREN, the names of the processes that had to be ended. */
    size_t stderr_size;
    char stderr_tail[PFL_KEPT_STDERR];
};

enum pfl_keeping {
    PFL_KEEP_OUTPUT = 1,    /**< Its stdout goes to `output`, and not to /dev/null. */
    PFL_SPARE_CHILDREN = 2, /**< What it leaves running stays until the keeper's next stop. */
    PFL_AWAIT_CHILDREN = 4, /**< Children that are about to end count in `wall`, and any others are named. */
};

/** A zeroed one may be closed. */
struct pfl_keeper {
    pid_t pid;
    int socket;
    bool busy;
    size_t padding; /**< Unless it is 0, programs get the variable PERFLOOM_PADDING with so many bytes. */
    struct pfl_input output;
    struct pfl_buffer order;
    struct pfl_ending ending; /**< Of the last program, once it is not busy. */
};

/** Does nothing if it is open. `counters` has a bit for each hardware counter to read. */
MUST_USE pfl_error *pfl_keeper_open(struct pfl_keeper *keeper, unsigned counters);
/** Returns once everything that it has started is gone. */
void pfl_keeper_close(struct pfl_keeper *keeper);

/** Fails as PFL_PROGRAM_FAILED if there is no such program. `keeping` has bits of `enum pfl_keeping`. */
MUST_USE pfl_error *pfl_keeper_start(struct pfl_keeper *keeper, struct pfl_command *command, unsigned keeping);
/** Waits until it is not busy, a signal arrives or the time is up. */
MUST_USE pfl_error *pfl_keeper_wait(struct pfl_keeper *keeper, int64_t ns);
/** Sends SIGTERM to the program's group, and SIGKILL to all that is left after `grace_ns`. Does not wait. */
void pfl_keeper_stop(struct pfl_keeper *keeper, int64_t grace_ns);
/** How many bytes the last program with PFL_KEEP_OUTPUT has printed so far. */
uint64_t pfl_keeper_output_size(struct pfl_keeper *keeper);

// Between the two processes:

/** To start a program, it is followed by strings: the folder, the program, the words and the additions to `environ`. */
struct pfl_keeper_request {
    int64_t grace_ns;
    uint32_t words, variables, keeping; /**< No words: stop. */
};

/** The life of the forked process. It starts with all signals blocked. */
_Noreturn void pfl_keeper_serve(int socket, int output, unsigned counters);
