// Numbers by a 64-bit key whose upper bits are well mixed. One thread adds, while others look up without a lock.
#pragma once

#include <stdatomic.h>

#include "base/error.h"

enum { PERF_BUCKET_KEYS = 5 };

/** One cache line, which is searched without a branch. Keys that do not fit go into the next. */
struct perf_known_bucket {
    uint64_t keys[PERF_BUCKET_KEYS]; /**< 0 in a free place. */
    uint32_t numbers[PERF_BUCKET_KEYS];
    uint32_t count; /**< Only for the thread that adds. */
};

struct perf_known_table {
    struct perf_known_bucket *buckets;
    unsigned shift;
    size_t mask;
    struct perf_known_table *outgrown;
};

/** A zeroed one is empty. Reserve room before any other use. */
struct perf_known {
    struct perf_known_table *_Atomic table;
    size_t count;
};

/** Makes room for `more`. The table before stays, for the threads that are reading it. */
MUST_USE pfl_error *perf_known_reserve(struct perf_known *known, size_t more);
/** Call it while no thread is reading. */
void perf_known_drop_outgrown(struct perf_known *known);
void perf_known_free(struct perf_known *known);

static inline struct perf_known_bucket *perf_known_bucket_of(const struct perf_known_table *table, uint64_t key)
{
    return &table->buckets[key >> table->shift];
}

/** The number of a key, or else PFL_NONE. Then `*out` is the bucket where the key belongs. */
static ALWAYS_INLINE uint32_t perf_known_seek(const struct perf_known_table *table, uint64_t key,
                                              struct perf_known_bucket **out)
{
    key += !key;
    for (size_t i = key >> table->shift;; i = (i + 1) & table->mask) {
        struct perf_known_bucket *bucket = *out = &table->buckets[i];
        unsigned matches = 0;
        uint64_t stored;
#pragma GCC unroll 5
        for (unsigned place = 0; place < PERF_BUCKET_KEYS; place++) {
            stored = __atomic_load_n(&bucket->keys[place], __ATOMIC_ACQUIRE);
            matches |= (unsigned)(stored == key) << place;
        }
        if (matches)
            return bucket->numbers[__builtin_ctz(matches)];
        if (likely(!stored))
            return PFL_NONE;
    }
}

static ALWAYS_INLINE uint32_t perf_known_find(const struct perf_known_table *table, uint64_t key)
{
    struct perf_known_bucket *bucket;
    return perf_known_seek(table, key, &bucket);
}

/** Adds to the bucket that perf_known_seek() gave. The caller counts it. */
static inline void perf_known_put(struct perf_known_bucket *bucket, uint64_t key, uint32_t number)
{
    uint32_t place = bucket->count++;
    bucket->numbers[place] = number;
    __atomic_store_n(&bucket->keys[place], key + !key, __ATOMIC_RELEASE);
}

// GCC drops the call of a function that only prefetches, unless it has inlined it first.
static ALWAYS_INLINE void perf_known_prefetch(const struct perf_known_table *table, uint64_t key)
{
    __builtin_prefetch(perf_known_bucket_of(table, key));
}

/** Also takes the line from the other cores. For x86, compilers use this instruction only if told of a newer CPU. */
static ALWAYS_INLINE void perf_prefetch_to_write(const void *at)
{
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(at));
#else
    __builtin_prefetch(at, 1);
#endif
}
