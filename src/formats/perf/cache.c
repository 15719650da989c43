#include "formats/perf/cache.h"

struct perf_cache {
    const struct perf_recording *recording;
    pthread_mutex_t lock;       /**< Guards the rest, and the members of each `struct perf_cached`. */
    struct perf_cached *cached; /**< The cache is one of its users. */
    int64_t bytes;              /**< Of the runs, and of the stacks too once those are known. */
};

static bool spend(const struct perf_cache *cache, int64_t bytes)
{
    _Atomic int64_t *budget = cache->recording->source->settings->cache_room;
    int64_t left = *budget;
    while (left >= bytes)
        if (atomic_compare_exchange_weak(budget, &left, left - bytes))
            return true;
    return false;
}

static void drop(const struct perf_cache *cache, struct perf_cached *cached)
{
    if (!cached || --cached->users)
        return;
    *cache->recording->source->settings->cache_room += cached->bytes;
    perf_decoding_destroy(cached->decoding);
    free(cached);
}

static int64_t size_of_runs(const struct perf_recording *recording)
{
    size_t bytes = 0;
    for (size_t i = 0; i < recording->runs.count; i++) {
        const struct perf_run_summary *note = &recording->runs.at[i];
        bytes += sizeof(struct perf_run_contents) + note->samples * sizeof(struct perf_decoded) +
                 note->readings * sizeof(struct perf_reading) + note->markers * sizeof(struct perf_marker);
    }
    return (int64_t)bytes;
}

pfl_error *perf_cache_create(const struct perf_recording *recording, struct perf_cache **out)
{
    TRY(ALLOCATE(*out, 1));
    **out = (struct perf_cache){recording, PTHREAD_MUTEX_INITIALIZER, NULL, size_of_runs(recording)};
    return NULL;
}

void perf_cache_destroy(struct perf_cache *cache)
{
    if (cache)
        drop(cache, cache->cached);
    free(cache);
}

static pfl_error *begin_caching(struct perf_cache *cache)
{
    TRY(ALLOCATE(cache->cached, 1));
    cache->cached->users = 1;
    pfl_error *error = NULL;
    if (spend(cache, cache->bytes)) {
        cache->cached->bytes = cache->bytes;
        error =
            perf_decoding_create(cache->recording, (struct perf_needs){.stacks = true, .names = true, .markers = true},
                                 &cache->cached->decoding);
    }
    if (!cache->cached->decoding)
        drop(cache, TAKE(cache->cached));
    return error;
}

// How large the stacks are is known only at the end.
static void review(struct perf_cache *cache)
{
    struct perf_cached *cached = cache->cached;
    if (!cached || cached->is_whole)
        return;
    if (cached->decoding->failed) {
        drop(cache, TAKE(cache->cached));
    } else if (cached->decoding->ready == cache->recording->runs.count) {
        cache->bytes = size_of_runs(cache->recording) + (int64_t)pfl_raw_stacks_size(&cached->decoding->raw);
        cached->is_whole = spend(cache, cache->bytes - cached->bytes);
        if (cached->is_whole)
            cached->bytes = cache->bytes;
        else
            drop(cache, TAKE(cache->cached));
    }
}

pfl_error *perf_cache_acquire(struct perf_cache *cache, bool fills, struct perf_cached **out)
{
    pthread_mutex_lock(&cache->lock);
    review(cache);
    pfl_error *error = !cache->cached && fills && cache->recording->source->stays_open ? begin_caching(cache) : NULL;
    *out = cache->cached && (fills || cache->cached->is_whole) ? cache->cached : NULL;
    if (*out)
        (*out)->users++;
    pthread_mutex_unlock(&cache->lock);
    return error;
}

void perf_cache_release(struct perf_cache *cache, struct perf_cached *cached)
{
    pthread_mutex_lock(&cache->lock);
    review(cache);
    drop(cache, cached);
    pthread_mutex_unlock(&cache->lock);
}
