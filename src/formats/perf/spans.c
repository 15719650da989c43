// Turns the marks of each thread into its spans.
#include "formats/perf/recording.h"

static const struct pfl_loss_kind thinned = {
    "thinned_switches", "a switch has no stack of its own, since stacks were thinned out",
    "switches have no stack of their own, since stacks were thinned out",
    "every wait keeps its length, and a short one takes the stack of a like wait of its thread", true};

/** A process may take this long from its exit record to the wake-up of its parent, while its memory is freed. */
#define LONGEST_EXIT INT64_C(100000000)

/** A wait of 2^24 ns, or 17 ms, matters by itself, and is never given another's stack. */
enum { SHORT_CLASSES = 24, MOST_EXITS_TRIED = 64 };

struct exit {
    int64_t time;
    uint32_t track;
};

struct sweep {
    struct perf_recording *recording;
    int64_t first, last; /**< Of all marks, samples and exits. */
    VEC(struct exit) exits;
    struct perf_span open; /**< The state of the thread at hand. */
    int64_t without_stack;
};

static int by_thread_and_time(const void *left, const void *right)
{
    const struct perf_mark *a = left, *b = right;
    int order = a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->time, b->time);
    return order ? order : a->kind != b->kind ? ORDER(a->kind, b->kind) : ORDER(a->detail, b->detail);
}

static int by_time(const void *left, const void *right)
{
    const struct exit *a = left, *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->track, b->track);
}

// The wake-up that ends a join or a wait for a child comes after the waker's events are closed.
static uint32_t find_exited_relative(const struct sweep *sweep, struct perf_span span)
{
    const struct perf_thread *threads = sweep->recording->history.threads.at;
    const struct exit *exits = sweep->exits.at;
    size_t end = FIRST_WITHOUT(i, 0, sweep->exits.count, exits[i].time <= span.end);
    for (size_t i = end; i && end - i < MOST_EXITS_TRIED; i--) {
        struct exit exit = exits[i - 1];
        if (exit.time <= span.start || span.end - exit.time > LONGEST_EXIT)
            break;
        const struct perf_thread *thread = &threads[exit.track];
        uint32_t pid = threads[span.track].pid;
        if (exit.track != span.track && (thread->pid == pid || thread->parent_pid == pid))
            return exit.track;
    }
    return PFL_NONE;
}

static pfl_error *change_state(struct sweep *sweep, int64_t time, enum perf_state state, uint32_t sample)
{
    struct perf_span ended = sweep->open;
    ended.end = MAX(time, ended.start);
    sweep->open = (struct perf_span){ended.end, 0, ended.track, sample, PFL_NONE, state};
    if (ended.state == STATE_BLOCKED && state == STATE_RUNNING) {
        ended.waker = find_exited_relative(sweep, ended);
        ended.by_exit = ended.waker != PFL_NONE;
    }
    return ended.end > ended.start ? VEC_PUSH(&sweep->recording->switches.spans, ended) : NULL;
}

// `stack` is the switch sample since the thread last came in, if it gave one.
static pfl_error *take_mark(struct sweep *sweep, const struct perf_mark *mark, const struct perf_mark **stack)
{
    bool has_records = sweep->recording->switches.has_records;
    if (mark->kind == MARK_WOKEN) {
        if (sweep->open.state != STATE_BLOCKED)
            return NULL;
        sweep->open.waker = mark->detail;
        return change_state(sweep, mark->time, STATE_RUNNABLE, sweep->open.sample);
    }
    if (sweep->open.state != STATE_RUNNING)
        TRY(change_state(sweep, mark->time, STATE_RUNNING, PFL_NONE));
    if (mark->kind == MARK_IN)
        *stack = NULL;
    if (mark->kind == MARK_STACK && !(*stack && mark->picked_by_count))
        *stack = mark;
    if (mark->kind != (has_records ? MARK_OUT : MARK_STACK))
        return NULL;
    uint32_t sample = *stack ? (*stack)->detail : PFL_NONE;
    *stack = NULL;
    sweep->without_stack += sample == PFL_NONE;
    return change_state(sweep, mark->time, mark->preempted ? STATE_RUNNABLE : STATE_BLOCKED, sample);
}

static uint32_t *like_wait(uint32_t samples[STATE_COUNT][SHORT_CLASSES], const struct perf_span *span, int nearby)
{
    int size = 63 - __builtin_clzll((uint64_t)(span->end - span->start));
    bool is_short = size < SHORT_CLASSES && size + nearby >= 0 && size + nearby < SHORT_CLASSES;
    return is_short && span->state != STATE_RUNNING ? &samples[span->state][size + nearby] : NULL;
}

// Where stacks were picked by count, charging each with the waits since the last would favour frequent waits over
// long ones. So a wait takes the stack of the latest of about its length, or else of the first.
static void lend_stacks(struct perf_span *spans, size_t count)
{
    uint32_t samples[STATE_COUNT][SHORT_CLASSES];
    memset(samples, 0xff, sizeof samples);
    for (size_t i = count; i--;) {
        uint32_t *known = like_wait(samples, &spans[i], 0);
        if (known && spans[i].sample != PFL_NONE)
            *known = spans[i].sample;
    }
    for (size_t i = 1; i < count; i++) { // The first began before the thread had a stack, or before the recording.
        uint32_t *known = like_wait(samples, &spans[i], 0);
        if (known && spans[i].sample != PFL_NONE)
            *known = spans[i].sample;
        static const int nearby[] = {0, 1, -1};
        for (size_t j = 0; j < COUNT_OF(nearby) && spans[i].sample == PFL_NONE; j++)
            if ((known = like_wait(samples, &spans[i], nearby[j])))
                spans[i].sample = *known;
    }
}

// A new thread is runnable from its fork. One that was there before was blocked until it came in, unless its first
// mark shows that it ran. Without switch records, a wait that nothing follows has no known end.
static pfl_error *sweep_thread(struct sweep *sweep, uint32_t track, const struct perf_mark *marks, size_t count)
{
    struct perf_switches *switches = &sweep->recording->switches;
    const struct perf_thread *thread = &sweep->recording->history.threads.at[track];
    if (!thread->tid || thread->tid == PFL_NONE || (!count && !switches->has_records))
        return NULL;
    bool came_in = count ? marks[0].kind >= MARK_WOKEN : !thread->sampled && !thread->exited;
    bool is_new = thread->start && thread->start <= INT64_MAX;
    int64_t start = is_new ? (int64_t)thread->start : switches->has_records ? sweep->first : marks[0].time;
    enum perf_state state = !came_in ? STATE_RUNNING : is_new ? STATE_RUNNABLE : STATE_BLOCKED;
    sweep->open = (struct perf_span){start, 0, track, PFL_NONE, PFL_NONE, state};
    size_t first = switches->spans.count;
    const struct perf_mark *stack = NULL;
    bool exited = thread->end && thread->end <= INT64_MAX;
    int64_t end = exited ? (int64_t)thread->end : switches->has_records ? sweep->last : marks[count - 1].time;
    for (size_t i = 0; i < count && marks[i].time <= end; i++)
        TRY(take_mark(sweep, &marks[i], &stack));
    TRY(change_state(sweep, end, STATE_BLOCKED, PFL_NONE));
    if (switches->weighed && switches->spans.count > first)
        lend_stacks(switches->spans.at + first, switches->spans.count - first);
    return NULL;
}

static pfl_error *place_marks(struct sweep *sweep, const struct pfl_job *job)
{
    const struct perf_history *history = &sweep->recording->history;
    struct perf_switches *switches = &sweep->recording->switches;
    uint32_t epoch = 0;
    for (size_t i = 0; i < switches->marks.count; i++) {
        struct perf_mark *mark = &switches->marks.at[i];
        epoch = perf_epoch_of(history, (struct perf_order){(uint64_t)mark->time, UINT64_MAX}, epoch);
        mark->thread = perf_owner_of_id(&history->thread_ids, mark->thread, epoch);
        if (mark->kind == MARK_WOKEN && mark->detail != PFL_NONE)
            mark->detail = perf_owner_of_id(&history->thread_ids, mark->detail, epoch);
        sweep->first = MIN(sweep->first, mark->time);
        sweep->last = MAX(sweep->last, mark->time);
    }
    return VEC_LONG_SORT(job, &switches->marks, by_thread_and_time);
}

static pfl_error *sweep_threads(struct sweep *sweep, const struct pfl_job *job)
{
    const struct perf_recording *recording = sweep->recording;
    const struct perf_switches *switches = &recording->switches;
    TRY(place_marks(sweep, job));
    for (size_t i = 0; i < recording->runs.count; i++) {
        const struct perf_run_summary *run = &recording->runs.at[i];
        sweep->first = MIN(sweep->first, run->first_time);
        sweep->last = run->last_time == PERF_TIMELESS ? sweep->last : MAX(sweep->last, run->last_time);
    }
    for (uint32_t track = 0; track < recording->history.threads.count; track++) {
        struct perf_thread *thread = &recording->history.threads.at[track];
        // The command's exit is the last record, and so the first to be lost.
        if (recording->unflushed && recording->ran_to_end && !thread->end && !thread->start && thread->sampled &&
            thread->pid == thread->tid)
            thread->end = (uint64_t)MAX(sweep->last, 0);
        uint64_t end = recording->history.threads.at[track].end;
        if (!end || end > INT64_MAX)
            continue;
        TRY(VEC_PUSH(&sweep->exits, (struct exit){(int64_t)end, track}));
        sweep->last = MAX(sweep->last, (int64_t)end);
    }
    VEC_SORT(&sweep->exits, by_time);
    for (size_t track = 0, end = 0; track < recording->history.threads.count; track++) {
        size_t first = end;
        while (end < switches->marks.count && switches->marks.at[end].thread == track)
            end++;
        TRY(sweep_thread(sweep, (uint32_t)track, end > first ? switches->marks.at + first : NULL, end - first));
    }
    return NULL;
}

// Without switch records, only the samples of a clock or a counter tell that a thread runs again.
pfl_error *perf_find_spans(struct perf_recording *recording, const struct pfl_job *job)
{
    struct perf_switches *switches = &recording->switches;
    switches->has_records |= switches->expects_records && !recording->simpleperf.is_recorder; // A short run has none.
    bool shows_running = switches->has_records, thins = false, takes_stacks = switches->sample_count;
    for (size_t i = 0; i < recording->events.list.count; i++) {
        const struct perf_event *event = &recording->events.list.at[i];
        shows_running |= !switches->expects_records && !event->wait_role && !perf_event_is_tracepoint(event) &&
                         (event->sampled || perf_event_counts_time(event));
        takes_stacks |= perf_event_samples_switches(event) && !perf_event_has(event, FLAG_EXCLUDE_KERNEL);
        thins |= event->wait_role == WAIT_SOME_SWITCHES;
    }
    switches->weighed = takes_stacks && shows_running;
    struct sweep sweep = {recording, INT64_MAX, INT64_MIN};
    bool has_spans = recording->ordered_by_time && (switches->has_records || switches->weighed);
    pfl_error *error = has_spans ? sweep_threads(&sweep, job) : NULL;
    free(sweep.exits.at);
    free(TAKE(switches->marks.at));
    TRY(error);
    return pfl_lose(&recording->source->losses, &thinned, thins && switches->weighed ? sweep.without_stack : 0, "%s",
                    "");
}
