// What long work has of its caller: threads, a way to warn and show progress, and a way to be cancelled.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/pool.h"

/** Shared by all work on one trace. */
struct pfl_caller {
    struct pfl_pool *pool;
    void (*warn)(void *user, bool failed, const char *message, const char *hint);
    bool (*progress)(void *user, const char *activity, const char *path, double fraction);
    void *user;
    pthread_mutex_t lock; /**< Held during callbacks. */
    atomic_uint cancels;  /**< Raising it cancels all jobs begun so far. */
};

/** One call of the library, one stream, or a step of either. Cancelling a step cancels the whole, and no other job. */
struct pfl_job {
    struct pfl_caller *caller;
    unsigned cancels;            /**< The caller's count when the job began. */
    const struct pfl_job *whole; /**< The job that this is a step of. May be NULL. */
    atomic_bool cancelled;
    const atomic_bool *_Atomic interrupt; /**< The pfl_interrupt of the thread that waits for the job. */
};

/** A flag that cancels the jobs that this thread waits for, and that a signal handler may set. May be NULL. */
extern _Thread_local const atomic_bool *pfl_interrupt;

struct pfl_job pfl_job_begin(struct pfl_caller *caller);
struct pfl_job pfl_job_begin_step(struct pfl_caller *caller, const struct pfl_job *whole);

/** A stream outlasts the call that began it, so each thread that reads it says while it is waiting. Accepts NULL. */
void pfl_job_set_waiting(const struct pfl_job *job, bool waiting);

void pfl_job_cancel(const struct pfl_job *job);

/** Fails if the job is cancelled. Accepts NULL. */
MUST_USE pfl_error *pfl_job_check(const struct pfl_job *job);

/** Tells the caller of a loss, or of a source that `failed`. */
void pfl_job_warn(const struct pfl_job *job, bool failed, const pfl_error *warning);

/** Progress of one activity on one file. Any thread may advance it. */
struct pfl_meter {
    const struct pfl_job *job;
    const char *activity, *path;
    uint64_t total; /**< 0 if unknown. */
    _Atomic uint64_t done;
};

/** Fails if the job is cancelled. */
MUST_USE pfl_error *pfl_meter_advance(struct pfl_meter *meter, uint64_t amount);

/** Takes a lock that another call may hold for long. Fails, without the lock, if the job is cancelled meanwhile. */
MUST_USE pfl_error *pfl_job_lock(const struct pfl_job *job, pthread_mutex_t *lock, const char *what);
