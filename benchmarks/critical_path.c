// Takes the place of the thread pool's pfl_pool_run() in `perfloom-timed`, to measure how much of a command is serial.
//
// Every stage runs on the calling thread, and is timed. The pipeline's rules then give the earliest time at which each
// could have ended, had there been a core for every stage that was ready. At exit, the last line on stderr has the CPU
// seconds of the whole process, and those on its critical path.
#include <stdio.h>
#include <time.h>

#include "base/pool.h"
#include "base/shortage.h"

/** The CPU time of finished pipelines that was not on their critical paths. */
static double overlapped;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double path_seconds(void)
{
    return cpu_seconds() - overlapped;
}

struct slot {
    double free_at; /**< When its last stage would have ended. */
    pfl_error *error;
};

struct run {
    const struct pfl_pipeline *pipeline;
    struct slot *slots;
    size_t count, started, committed;
    double fetched_at, committed_at;
};

static void start_next(struct run *run)
{
    const struct pfl_pipeline *pipeline = run->pipeline;
    size_t index = run->started++;
    unsigned number = (unsigned)(index % pipeline->slots);
    struct slot *slot = &run->slots[number];
    double start = MAX(run->fetched_at, slot->free_at), before = path_seconds();
    bool end = false;
    if (pipeline->fetch) {
        slot->error = pfl_check_shortage(pipeline->fetch(pipeline->context, index, number, &end));
        run->fetched_at = start + path_seconds() - before;
    }
    if (!slot->error && !end && pipeline->work)
        slot->error = pfl_check_shortage(pipeline->work(pipeline->context, index, number));
    slot->free_at = start + path_seconds() - before;
    if (slot->error || end)
        run->count = slot->error ? index + 1 : index;
}

static pfl_error *commit_next(struct run *run)
{
    const struct pfl_pipeline *pipeline = run->pipeline;
    size_t index = run->committed++;
    unsigned number = (unsigned)(index % pipeline->slots);
    struct slot *slot = &run->slots[number];
    double before = path_seconds();
    pfl_error *error = TAKE(slot->error);
    if (!error && pipeline->commit)
        error = pfl_check_shortage(pipeline->commit(pipeline->context, index, number));
    run->committed_at = MAX(run->committed_at, slot->free_at) + path_seconds() - before;
    slot->free_at = run->committed_at;
    return error;
}

pfl_error *run_in_turn(struct pfl_pool *pool, const struct pfl_pipeline *pipeline) __asm__("__wrap_pfl_pool_run");

// Work runs as far ahead of the commits as the slots allow, so it knows as little as it would on many cores.
pfl_error *run_in_turn(struct pfl_pool *pool, const struct pfl_pipeline *pipeline)
{
    struct run run = {pipeline, .count = pipeline->count};
    TRY(ALLOCATE(run.slots, pipeline->slots));
    double before = path_seconds();
    pfl_error *error = NULL;
    while (!error && run.committed < run.count) {
        size_t ahead = run.started - run.committed;
        if (!ahead || (ahead < pipeline->slots && run.started < run.count))
            start_next(&run);
        else
            error = commit_next(&run);
    }
    overlapped += path_seconds() - before - MAX(run.fetched_at, run.committed_at);
    for (unsigned i = 0; i < pipeline->slots; i++)
        pfl_error_free(run.slots[i].error);
    free(run.slots);
    return error;
}

__attribute__((destructor)) static void print_times(void)
{
    double whole = cpu_seconds();
    fprintf(stderr, "%f %f\n", whole, whole - overlapped);
}
