#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/c_locale.h"
#include "base/shortage.h"

struct slot {
    bool ready;
    pfl_error *error;
};

// A pipeline under way. The pool's lock guards all of it.
struct run {
    const struct pfl_pipeline *pipeline;
    pthread_t owner;
    struct run *older;
    const struct run *outer; /**< The run in one of whose stages it was begun, or NULL. */
    struct slot *slots;
    size_t count, started, committed;
    unsigned busy;
    bool fetching, committing, owner_waits;
    pfl_error *error;
    pthread_cond_t changed;
};

struct pfl_pool {
    pthread_mutex_t lock;
    pthread_cond_t work_offered;
    struct run *newest;
    unsigned threads, worker_count, idle, waiting_owners;
    bool closing;
    pthread_t workers[];
};

/** The run whose stage this thread is in. */
static _Thread_local const struct run *current;

static unsigned cpus_allowed(void)
{
    cpu_set_t allowed;
    long count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)MAX(count, 1);
}

pfl_error *pfl_pool_create(unsigned threads, struct pfl_pool **out)
{
    threads = threads ? threads : cpus_allowed();
    threads = MIN(threads, PFL_MOST_THREADS);
    struct pfl_pool *pool = malloc(sizeof *pool + threads * sizeof(pthread_t));
    if (!pool)
        return pfl_no_memory();
    *pool = (struct pfl_pool){
        .lock = PTHREAD_MUTEX_INITIALIZER, .work_offered = PTHREAD_COND_INITIALIZER, .threads = threads};
    *out = pool;
    return NULL;
}

void pfl_pool_destroy(struct pfl_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_offered);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);
    free(pool);
}

unsigned pfl_pool_threads(const struct pfl_pool *pool)
{
    return pool->threads;
}

unsigned pfl_pool_slots(const struct pfl_pool *pool, size_t items)
{
    return pool->threads == 1 || items == 0 ? 1 : (unsigned)MIN(items, (size_t)pool->threads * 2);
}

static bool can_commit(const struct run *run)
{
    return !run->error && !run->committing && run->slots[run->committed % run->pipeline->slots].ready;
}

static bool can_start(const struct run *run)
{
    return !run->error && !run->fetching && run->started < run->count &&
           run->started - run->committed < run->pipeline->slots;
}

static bool is_over(const struct run *run)
{
    return !run->busy && (run->error || run->committed == run->count);
}

static bool is_within(const struct run *run, const struct run *outer)
{
    while (run && run != outer)
        run = run->outer;
    return run;
}

// The owner of a run helps only with what that run must wait for anyway, so it never holds up its own caller.
static bool wake_an_owner(struct pfl_pool *pool, const struct run *run)
{
    for (struct run *owned = pool->newest; pool->waiting_owners && owned; owned = owned->older) {
        if (owned->owner_waits && is_within(run, owned)) {
            owned->owner_waits = false;
            pthread_cond_signal(&owned->changed);
            return true;
        }
    }
    return false;
}

static void *serve(void *argument);

// Wakes one more thread if the run has work left. That thread does the same, so as many wake as are needed.
static void offer_work(struct pfl_pool *pool, struct run *run)
{
    if ((!can_start(run) && !can_commit(run)) || wake_an_owner(pool, run))
        return;
    if (pool->idle) {
        pthread_cond_signal(&pool->work_offered);
    } else if (pool->worker_count + 1 < pool->threads) {
        sigset_t all, before; // Signals belong to the program's own threads.
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        // Without the worker the run is only slower.
        pool->worker_count += pthread_create(&pool->workers[pool->worker_count], NULL, serve, pool) == 0;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
}

static void commit_next(struct pfl_pool *pool, struct run *run)
{
    const struct pfl_pipeline *pipeline = run->pipeline;
    size_t index = run->committed;
    unsigned slot = (unsigned)(index % pipeline->slots);
    pfl_error *error = TAKE(run->slots[slot].error);
    run->slots[slot].ready = false;
    if (!error && pipeline->commit) {
        run->committing = true;
        offer_work(pool, run);
        pthread_mutex_unlock(&pool->lock);
        error = pfl_check_shortage(pipeline->commit(pipeline->context, index, slot));
        pthread_mutex_lock(&pool->lock);
        run->committing = false;
    }
    run->error = error;
    run->committed++;
}

static void start_next(struct pfl_pool *pool, struct run *run)
{
    const struct pfl_pipeline *pipeline = run->pipeline;
    size_t index = run->started++;
    unsigned slot = (unsigned)(index % pipeline->slots);
    pfl_error *error = NULL;
    if (pipeline->fetch) {
        bool end = false;
        run->fetching = true;
        offer_work(pool, run);
        pthread_mutex_unlock(&pool->lock);
        error = pfl_check_shortage(pipeline->fetch(pipeline->context, index, slot, &end));
        pthread_mutex_lock(&pool->lock);
        run->fetching = false;
        if (end && !error) {
            run->count = MIN(run->count, index);
            return;
        }
    }
    if (!error && pipeline->work) {
        offer_work(pool, run);
        pthread_mutex_unlock(&pool->lock);
        error = pfl_check_shortage(pipeline->work(pipeline->context, index, slot));
        pthread_mutex_lock(&pool->lock);
    }
    if (error)
        run->count = MIN(run->count, index + 1);
    run->slots[slot] = (struct slot){true, error};
}

// Does one piece of the run, if it has any to give. Called with the lock held.
static bool step(struct pfl_pool *pool, struct run *run)
{
    bool commit = can_commit(run) && (!run->pipeline->commits_on_caller || pthread_equal(run->owner, pthread_self()) ||
                                      run->owner_waits || !can_start(run));
    if (!commit && !can_start(run))
        return false;
    const struct run *before = current;
    current = run;
    run->busy++;
    if (commit)
        commit_next(pool, run);
    else
        start_next(pool, run);
    run->busy--;
    current = before;
    return true;
}

// Works on the newest run that has work and lies within `outer`, or on any if that is NULL, for as long as it has.
static bool help(struct pfl_pool *pool, const struct run *outer)
{
    struct run *run = pool->newest;
    while (run && !((!outer || is_within(run, outer)) && step(pool, run)))
        run = run->older;
    if (!run)
        return false;
    while (step(pool, run)) {
    }
    if (is_over(run))
        pthread_cond_signal(&run->changed);
    return true;
}

static void *serve(void *argument)
{
    IN_C_LOCALE;
    struct pfl_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!help(pool, NULL)) {
            pool->idle++;
            pthread_cond_wait(&pool->work_offered, &pool->lock);
            pool->idle--;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

// With one slot, no two stages can overlap. Small sources have many such runs, and would crowd the pool's lock.
static pfl_error *run_alone(const struct pfl_pipeline *pipeline)
{
    for (size_t index = 0; index < pipeline->count; index++) {
        bool end = false;
        TRY(pipeline->fetch ? pfl_check_shortage(pipeline->fetch(pipeline->context, index, 0, &end)) : NULL);
        if (end)
            break;
        TRY(pipeline->work ? pfl_check_shortage(pipeline->work(pipeline->context, index, 0)) : NULL);
        TRY(pipeline->commit ? pfl_check_shortage(pipeline->commit(pipeline->context, index, 0)) : NULL);
    }
    return NULL;
}

pfl_error *pfl_pool_run(struct pfl_pool *pool, const struct pfl_pipeline *pipeline)
{
    if (pipeline->slots == 1)
        return run_alone(pipeline);
    struct run run = {.pipeline = pipeline,
                      .owner = pthread_self(),
                      .outer = current,
                      .count = pipeline->count,
                      .changed = PTHREAD_COND_INITIALIZER};
    TRY(ALLOCATE(run.slots, pipeline->slots));
    pthread_mutex_lock(&pool->lock);
    run.older = pool->newest;
    pool->newest = &run; // The lock is held until the first item is taken, so that goes to the caller.
    while (!is_over(&run)) {
        if (!step(pool, &run) && !help(pool, &run)) {
            run.owner_waits = true;
            pool->waiting_owners++;
            pthread_cond_wait(&run.changed, &pool->lock);
            pool->waiting_owners--;
            run.owner_waits = false;
        }
    }
    struct run **link = &pool->newest;
    while (*link != &run)
        link = &(*link)->older;
    *link = run.older;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&run.changed);
    for (unsigned i = 0; i < pipeline->slots; i++)
        pfl_error_free(run.slots[i].error);
    free(run.slots);
    return run.error;
}
