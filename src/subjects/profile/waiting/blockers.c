// `blockers`: each wait is shared out by what its waker did meanwhile.
#include "subjects/profile/tables.h"
#include "subjects/profile/waiting/threads.h"

/** Many idle threads may wait for one that switches often, so the waker is only looked at in even steps. */
enum { FINEST_STEP_NS = 1000000, MOST_STEPS = 64 };

static struct pfl_doing doing_at(const struct pfl_threads *threads, const struct pfl_thread *thread, int64_t time)
{
    size_t index = pfl_span_from(thread, time);
    if (index == thread->spans.count || thread->spans.at[index].start > time)
        return (struct pfl_doing){0, PFL_ACTIVITIES};
    if (thread->spans.at[index].kind != PFL_IS_RUNNING)
        return pfl_doing_in(threads, &thread->spans.at[index]);
    if (!thread->samples.count)
        return (struct pfl_doing){0, PFL_IS_RUNNING};
    size_t sample = MIN(pfl_sample_from(thread, time), thread->samples.count - 1);
    return (struct pfl_doing){threads->places[thread->samples.at[sample].node].runs_in, PFL_IS_RUNNING};
}

static pfl_error *add_wait(const struct pfl_threads *threads, uint32_t track, const struct pfl_thread_span *span,
                           struct pfl_wait_sums *sums)
{
    int64_t left = span->end - span->start;
    struct pfl_wait_sum sum = {track, span->waker, pfl_doing_in(threads, span), {0, PFL_ACTIVITIES}, left};
    if (span->waker == PFL_NONE)
        return pfl_wait_sums_add(sums, sum);
    for (int64_t steps = MIN(left / FINEST_STEP_NS + 1, MOST_STEPS); steps; steps--, left -= sum.duration) {
        sum.duration = left / steps;
        sum.meanwhile = doing_at(threads, &threads->of[span->waker], span->end - left + sum.duration / 2);
        TRY(pfl_wait_sums_add(sums, sum));
    }
    return NULL;
}

pfl_error *pfl_list_blockers(const struct pfl_threads *threads)
{
    const struct pfl_study *study = threads->costs->study;
    SCOPED(pfl_wait_sums_free) struct pfl_wait_sums sums = {0};
    for (uint32_t track = 0; track < threads->count; track++) {
        TRY(pfl_job_check(study->job));
        for (size_t i = 0; i < threads->of[track].spans.count; i++)
            if (threads->of[track].spans.at[i].kind < PFL_IS_RUNNABLE)
                TRY(add_wait(threads, track, &threads->of[track].spans.at[i], &sums));
    }
    pfl_wait_sums_sort(&sums, threads->costs);
    for (size_t i = 0; i < sums.list.count; i++) {
        struct pfl_wait_sum sum = sums.list.at[i];
        const char *meanwhile = sum.meanwhile.kind < PFL_ACTIVITIES ? pfl_activity_names[sum.meanwhile.kind] : NULL;
        TRY(blockers_add(study->out->of[TABLE_blockers],
                         (struct blockers_row){sum.track, pfl_own_name(threads, sum.waiting.function),
                                               pfl_cstr(pfl_activity_names[sum.waiting.kind]), sum.waker,
                                               pfl_own_name(threads, sum.meanwhile.function), pfl_cstr(meanwhile),
                                               sum.duration}));
    }
    return NULL;
}
