#include "base/job.h"

#include "base/text.h"

struct pfl_job pfl_job_begin(struct pfl_caller *caller)
{
    return pfl_job_begin_step(caller, NULL);
}

struct pfl_job pfl_job_begin_step(struct pfl_caller *caller, const struct pfl_job *whole)
{
    return (struct pfl_job){caller, atomic_load(&caller->cancels), whole};
}

pfl_error *pfl_job_check(const struct pfl_job *job)
{
    for (; job; job = job->whole)
        if (atomic_load(&job->caller->cancels) != job->cancels)
            return pfl_fail(PFL_CANCELLED, NULL, NULL, "cancelled");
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
            atomic_fetch_add(&caller->cancels, 1);
        pthread_mutex_unlock(&caller->lock);
    }
    return pfl_job_check(meter->job);
}
