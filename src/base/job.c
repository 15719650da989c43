#include "base/job.h"

#include <time.h>

#include "base/text.h"

_Thread_local const atomic_bool *pfl_interrupt;

struct pfl_job pfl_job_begin(struct pfl_caller *caller)
{
    return pfl_job_begin_step(caller, NULL);
}

struct pfl_job pfl_job_begin_step(struct pfl_caller *caller, const struct pfl_job *whole)
{
    return (struct pfl_job){caller, atomic_load(&caller->cancels), whole, .interrupt = whole ? NULL : pfl_interrupt};
}

// Work gets its job as const, since it changes nothing but the atomic members, and those only through this file.
static struct pfl_job *outermost(const struct pfl_job *job)
{
    while (job->whole)
        job = job->whole;
    return (struct pfl_job *)job;
}

void pfl_job_set_waiting(const struct pfl_job *job, bool waiting)
{
    if (job)
        outermost(job)->interrupt = waiting ? pfl_interrupt : NULL;
}

void pfl_job_cancel(const struct pfl_job *job)
{
    outermost(job)->cancelled = true;
}

pfl_error *pfl_job_check(const struct pfl_job *job)
{
    for (; job; job = job->whole) {
        const atomic_bool *interrupt = job->interrupt;
        if (job->cancelled || job->caller->cancels != job->cancels || (interrupt && *interrupt)) {
            pfl_job_cancel(job);
            return pfl_fail(PFL_CANCELLED, NULL, NULL, "cancelled");
        }
    }
    return NULL;
}

void pfl_job_warn(const struct pfl_job *job, bool failed, const pfl_error *warning)
{
    struct pfl_caller *caller = job->caller;
    if (!caller->warn)
        return;
    pthread_mutex_lock(&caller->lock);
    caller->warn(caller->user, failed, warning->message, warning->hint);
    pthread_mutex_unlock(&caller->lock);
}

pfl_error *pfl_meter_advance(struct pfl_meter *meter, uint64_t amount)
{
    if (!meter->job)
        return NULL;
    struct pfl_caller *caller = meter->job->caller;
    uint64_t done = atomic_fetch_add(&meter->done, amount) + amount;
    if (caller->progress && pthread_mutex_trylock(&caller->lock) == 0) {
        SCOPED_BUFFER(path);
        pfl_put_printable(&path, pfl_cstr(meter->path));
        double fraction = meter->total ? (double)MIN(done, meter->total) / (double)meter->total : -1;
        if (!caller->progress(caller->user, meter->activity, pfl_buffer_cstr(&path), fraction))
            pfl_job_cancel(meter->job);
        pthread_mutex_unlock(&caller->lock);
    }
    return pfl_job_check(meter->job);
}

pfl_error *pfl_job_lock(const struct pfl_job *job, pthread_mutex_t *lock, const char *what)
{
    enum { TURN_NS = 100 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };
    struct pfl_meter meter = {job, "waiting for", what};
    for (;;) {
        struct timespec due;
        clock_gettime(CLOCK_REALTIME, &due);
        due.tv_sec += (due.tv_nsec + TURN_NS) / SECOND_NS;
        due.tv_nsec = (due.tv_nsec + TURN_NS) % SECOND_NS;
        if (pthread_mutex_timedlock(lock, &due) == 0)
            return NULL;
        TRY(pfl_meter_advance(&meter, 0));
    }
}
