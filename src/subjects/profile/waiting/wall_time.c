// `wall_time`: what the run's end waited for. It follows one thread, and wherever that waited for another, that other.
// So each instant counts once, and threads for which nobody waits do not count.
#include "subjects/profile/tables.h"
#include "subjects/profile/waiting/threads.h"

enum { LONGEST_CHAIN = 32 };

struct walk {
    const struct pfl_threads *threads;
    struct pfl_wait_sums sums;
    int64_t running, sampled;
};

struct stretch {
    uint32_t track;
    int64_t from, to;
    struct pfl_doing waiter; /**< Its kind is PFL_ACTIVITIES for the thread at the start of the chain. */
    unsigned depth;
};

static pfl_error *charge(struct walk *walk, struct pfl_doing waiter, struct pfl_doing doing, int64_t duration)
{
    return pfl_wait_sums_add(&walk->sums, (struct pfl_wait_sum){0, 0, waiter, doing, duration});
}

static pfl_error *charge_samples(struct walk *walk, struct stretch part)
{
    const struct pfl_thread *thread = &walk->threads->of[part.track];
    walk->running += part.to - part.from;
    for (size_t i = pfl_sample_from(thread, part.from); i < thread->samples.count; i++) {
        struct pfl_thread_sample sample = thread->samples.at[i];
        if (sample.time >= part.to)
            break;
        walk->sampled += sample.weight;
        TRY(charge(walk, part.waiter, (struct pfl_doing){walk->threads->places[sample.node].runs_in, PFL_IS_RUNNING},
                   sample.weight));
    }
    return NULL;
}

// The earliest running span, of any thread of the same process, that overlaps the stretch. Empty if there is none.
static struct stretch find_running_sibling(const struct pfl_threads *threads, struct stretch stretch)
{
    const struct pfl_batch *tracks = threads->costs->study->source->held.of[TABLE_tracks];
    struct stretch found = {stretch.track, stretch.to, stretch.to, stretch.waiter};
    for (uint32_t track = 0; track < threads->count; track++) {
        const struct pfl_thread *thread = &threads->of[track];
        if (tracks_get(tracks, track).pid != tracks_get(tracks, stretch.track).pid)
            continue;
        for (size_t i = pfl_span_from(thread, stretch.from); i < thread->spans.count; i++) {
            struct pfl_thread_span span = thread->spans.at[i];
            if (MAX(span.start, stretch.from) >= found.from)
                break;
            if (span.kind >= PFL_IS_RUNNABLE)
                found = (struct stretch){track, MAX(span.start, stretch.from), MIN(span.end, stretch.to),
                                         stretch.waiter, stretch.depth};
        }
    }
    return found;
}

static pfl_error *follow(struct walk *walk, struct stretch stretch, int64_t *covered);

// Any thread of a Go program may take up its work, so the program waits only while none of them runs.
// NOLINTNEXTLINE(misc-no-recursion): `follow` goes no further from a span that is not blocked.
static pfl_error *follow_running_siblings(struct walk *walk, struct stretch stretch, int64_t *covered)
{
    while (stretch.from < stretch.to) {
        struct stretch part = find_running_sibling(walk->threads, stretch);
        TRY(part.from < part.to ? follow(walk, part, covered) : NULL);
        stretch.from = part.to;
    }
    return NULL;
}

// `*covered` is the part of the stretch in which the thread lived. The rest stays with the one that waited for it.
// NOLINTNEXTLINE(misc-no-recursion): LONGEST_CHAIN bounds it.
static pfl_error *follow(struct walk *walk, struct stretch stretch, int64_t *covered)
{
    const struct pfl_thread *thread = &walk->threads->of[stretch.track];
    for (size_t i = pfl_span_from(thread, stretch.from); i < thread->spans.count; i++) {
        const struct pfl_thread_span *span = &thread->spans.at[i];
        if (span->start >= stretch.to)
            break;
        struct stretch part = {stretch.track, MAX(span->start, stretch.from), MIN(span->end, stretch.to),
                               stretch.waiter};
        *covered += part.to - part.from;
        if (span->kind == PFL_IS_RUNNING) {
            TRY(charge_samples(walk, part));
            continue;
        }
        struct pfl_doing doing = pfl_doing_in(walk->threads, span);
        int64_t passed_on = 0;
        bool is_parked = span->kind != PFL_IS_RUNNABLE && walk->threads->places[span->node].hidden_by == PFL_IN_GO;
        struct pfl_doing waiter = is_parked ? stretch.waiter : doing;
        if (span->waker != PFL_NONE && stretch.depth < LONGEST_CHAIN)
            TRY(follow(walk, (struct stretch){span->waker, part.from, part.to, waiter, stretch.depth + 1}, &passed_on));
        else if (is_parked && stretch.depth <= LONGEST_CHAIN) {
            part.depth = LONGEST_CHAIN + 1;
            TRY(follow_running_siblings(walk, part, &passed_on));
        }
        TRY(charge(walk, stretch.waiter, doing, part.to - part.from - passed_on));
    }
    return NULL;
}

// A command is over when its first thread is. A process that lives on has no end to wait for, so its busiest thread
// stands for it.
static uint32_t choose_thread(const struct pfl_threads *threads, bool *is_command)
{
    const struct pfl_batch *tracks = threads->costs->study->source->held.of[TABLE_tracks];
    uint32_t busiest = PFL_NONE, command = PFL_NONE;
    size_t unforked = 0;
    for (uint32_t track = 0; track < threads->count; track++) {
        const struct pfl_thread *thread = &threads->of[track];
        if (!thread->spans.count)
            continue;
        struct tracks_row row = tracks_get(tracks, track);
        bool leads = row.start == PFL_NULL_I64 && row.pid == row.tid;
        unforked += leads;
        command = leads && row.end != PFL_NULL_I64 ? track : command;
        busiest = busiest == PFL_NONE || thread->running > threads->of[busiest].running ? track : busiest;
    }
    *is_command = command != PFL_NONE && unforked == 1;
    return *is_command ? command : busiest;
}

// Switches give the running time exactly, and samples only estimate it. What they miss has no name.
static pfl_error *fit_samples(struct walk *walk)
{
    double scale = walk->sampled > walk->running ? (double)walk->running / (double)walk->sampled : 1;
    int64_t rest = walk->running;
    for (size_t i = 0; i < walk->sums.list.count; i++) {
        struct pfl_wait_sum *sum = &walk->sums.list.at[i];
        if (sum->meanwhile.kind != PFL_IS_RUNNING)
            continue;
        sum->duration = (int64_t)((double)sum->duration * scale);
        rest -= sum->duration;
    }
    return charge(walk, (struct pfl_doing){0, PFL_ACTIVITIES}, (struct pfl_doing){0, PFL_IS_RUNNING}, rest);
}

static void end_walk(struct walk *walk)
{
    pfl_wait_sums_free(&walk->sums);
}

pfl_error *pfl_list_wall_time(const struct pfl_threads *threads)
{
    bool is_command;
    uint32_t track = choose_thread(threads, &is_command);
    if (track == PFL_NONE)
        return NULL;
    const struct pfl_study *study = threads->costs->study;
    if (is_command && pfl_study_wants(study, TABLE_tracks)) // So `compare` knows that it saw a whole run.
        TRY(tracks_add(study->out->of[TABLE_tracks], tracks_get(study->source->held.of[TABLE_tracks], track)));
    SCOPED(end_walk) struct walk walk = {threads};
    int64_t covered = 0;
    TRY(follow(&walk, (struct stretch){track, INT64_MIN, INT64_MAX, {0, PFL_ACTIVITIES}}, &covered));
    TRY(fit_samples(&walk));
    pfl_wait_sums_sort(&walk.sums, threads->costs);
    for (size_t i = 0; i < walk.sums.list.count; i++) {
        struct pfl_wait_sum sum = walk.sums.list.at[i];
        const char *waiter_kind = sum.waiting.kind < PFL_ACTIVITIES ? pfl_activity_names[sum.waiting.kind] : NULL;
        TRY(wall_time_add(threads->costs->study->out->of[TABLE_wall_time],
                          (struct wall_time_row){pfl_cstr(pfl_activity_names[sum.meanwhile.kind]),
                                                 pfl_own_name(threads, sum.meanwhile.function),
                                                 pfl_own_module(threads, sum.meanwhile.function),
                                                 pfl_own_name(threads, sum.waiting.function), pfl_cstr(waiter_kind),
                                                 sum.duration}));
    }
    return NULL;
}
