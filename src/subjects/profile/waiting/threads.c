#include "subjects/profile/waiting/threads.h"

#include "subjects/profile/tables.h"

/** An exit that lies further back is only taken to end the waits that are usual for a parent. */
#define PROMPT_EXIT INT64_C(10000000)

static pfl_name find_clock(struct pfl_source *source)
{
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++) {
        struct metrics_row row = metrics_get(metrics, i);
        if (pfl_str_is(row.table, "samples") && pfl_str_is(row.unit, "ns") && !row.off_cpu)
            return pfl_dict_find(&source->names, row.metric);
    }
    return 0;
}

// Findings depend on whether the run mostly waited, and must be those of a report also when they are asked for alone.
static bool needs_wall_time(const struct pfl_study *study)
{
    return pfl_study_wants(study, TABLE_wall_time) || (pfl_study_wants(study, TABLE_findings) && !study->filter->names);
}

pfl_error *pfl_threads_create(struct pfl_costs *costs)
{
    struct pfl_study *study = costs->study;
    struct pfl_source *source = study->source;
    bool with_stacks = pfl_study_wants(study, TABLE_blockers) || needs_wall_time(study);
    with_stacks &= !study->filter->metric || study->filter->metric == source->wall; // They need both of its parts.
    if (!pfl_tables_have(source->fills, TABLE_thread_spans) ||
        (!with_stacks && !pfl_study_wants(study, TABLE_thread_states)))
        return NULL;
    TRY(ALLOCATE(costs->threads, 1));
    struct pfl_threads *threads = costs->threads;
    *threads = (struct pfl_threads){costs, with_stacks, find_clock(source)};
    TRY(ALLOCATE(threads->of, source->held.of[TABLE_tracks]->rows));
    threads->count = source->held.of[TABLE_tracks]->rows;
    study->request.columns[TABLE_thread_spans] = study->request.columns[TABLE_binaries] = PFL_ALL_COLUMNS;
    TRY(pfl_intern(&source->names, pfl_cstr("running"), &threads->running));
    return pfl_intern(&source->names, pfl_cstr("runnable"), &threads->runnable);
}

void pfl_threads_destroy(struct pfl_threads *threads)
{
    if (!threads)
        return;
    for (size_t i = 0; i < threads->count; i++) {
        free(threads->of[i].spans.at);
        free(threads->of[i].samples.at);
    }
    free(threads->of);
    free(threads->places);
    free(threads);
}

static uint32_t node_of(uint32_t stack)
{
    return stack == PFL_NONE ? PFL_ROOT_NODE : PFL_FIRST_STACK + stack;
}

static pfl_error *take_span(struct pfl_threads *threads, struct thread_spans_row row)
{
    struct pfl_thread *thread = &threads->of[row.track];
    bool runs = row.state == threads->running, may_run = row.state == threads->runnable;
    *(runs ? &thread->running : may_run ? &thread->runnable : &thread->blocked) += row.duration;
    struct pfl_thread_span span = {row.start, row.start + row.duration, node_of(row.stack), row.waker,
                                   .by_exit = row.by_exit};
    span.kind = runs ? PFL_IS_RUNNING : may_run ? PFL_IS_RUNNABLE : PFL_DOES_WAIT;
    return threads->with_stacks ? VEC_PUSH(&thread->spans, span) : NULL;
}

// The rows of a track come from one partition, so no two workers touch one thread.
pfl_error *pfl_threads_take(struct pfl_threads *threads, const struct pfl_batch *batch)
{
    for (size_t i = 0; batch->schema->table == TABLE_thread_spans && i < batch->rows; i++)
        TRY(take_span(threads, thread_spans_get(batch, i)));
    for (size_t i = 0; batch->schema->table == TABLE_samples && threads->with_stacks && i < batch->rows; i++) {
        struct samples_row row = samples_get(batch, i);
        if (row.event == threads->clock && row.weight > 0)
            TRY(VEC_PUSH(&threads->of[row.track].samples,
                         (struct pfl_thread_sample){row.time, row.weight, node_of(row.stack)}));
    }
    return NULL;
}

static int by_time(const void *left, const void *right)
{
    const struct pfl_thread_sample *a = left, *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->node, b->node);
}

// A relative's exit may fall into a wait by chance. It ends no sleep and no I/O.
static void classify_waits(const struct pfl_threads *threads, uint32_t track)
{
    const struct pfl_thread *thread = &threads->of[track];
    const struct pfl_batch *tracks = threads->costs->study->source->held.of[TABLE_tracks];
    for (size_t i = 0; i < thread->spans.count; i++) {
        struct pfl_thread_span *span = &thread->spans.at[i];
        if (span->kind != PFL_DOES_WAIT)
            continue;
        span->kind = threads->places[span->node].kind;
        if (!span->by_exit || span->kind == PFL_DOES_CHILD)
            continue;
        struct tracks_row exited = tracks_get(tracks, span->waker);
        bool as_parent =
            exited.pid != tracks_get(tracks, track).pid && (span->kind == PFL_DOES_POLL || span->kind == PFL_DOES_PIPE);
        if (span->kind == PFL_DOES_SLEEP || span->kind == PFL_DOES_DISK ||
            (!as_parent && span->end - exited.end > PROMPT_EXIT))
            span->waker = PFL_NONE;
    }
}

static pfl_error *list_states(const struct pfl_threads *threads)
{
    const struct pfl_study *study = threads->costs->study;
    SCOPED_BUFFER(name);
    for (uint32_t track = 0; track < threads->count; track++) {
        const struct pfl_thread *thread = &threads->of[track];
        name.size = 0;
        pfl_put_track(&name, study->source, track);
        if (thread->running || thread->runnable || thread->blocked)
            TRY(thread_states_add(study->out->of[TABLE_thread_states],
                                  (struct thread_states_row){track, thread->running, thread->runnable, thread->blocked,
                                                             pfl_buffer_str(&name)}));
    }
    return pfl_buffer_check(&name);
}

pfl_error *pfl_threads_finish(struct pfl_threads *threads)
{
    const struct pfl_study *study = threads->costs->study;
    if (pfl_study_wants(study, TABLE_thread_states))
        TRY(list_states(threads));
    if (!threads->with_stacks)
        return NULL;
    TRY(pfl_find_places(threads->costs, &threads->places));
    for (size_t i = 0; i < threads->count; i++) {
        VEC_SORT(&threads->of[i].samples, by_time);
        classify_waits(threads, (uint32_t)i);
    }
    if (pfl_study_wants(study, TABLE_blockers))
        TRY(pfl_list_blockers(threads));
    return needs_wall_time(study) ? pfl_list_wall_time(threads) : NULL;
}

struct pfl_str pfl_own_name(const struct pfl_threads *threads, uint32_t function)
{
    const struct pfl_costs *costs = threads->costs;
    return pfl_dict_str(&costs->study->source->names, function ? costs->functions.list.at[function].name : 0);
}

struct pfl_str pfl_own_module(const struct pfl_threads *threads, uint32_t function)
{
    const struct pfl_costs *costs = threads->costs;
    return pfl_dict_str(&costs->study->source->names, function ? costs->functions.list.at[function].module : 0);
}
