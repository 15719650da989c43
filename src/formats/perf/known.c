#include "formats/perf/known.h"

#include "base/pages.h"

/** Up to LARGE_BITS, moving the keys costs more than the memory of a table that is four times as large. */
enum { FIRST_BITS = 6, LARGE_BITS = 18 };

static bool holds(unsigned bits, size_t count)
{
    return count <= (size_t)(bits < LARGE_BITS ? 3 : 4) << bits;
}

static void move_keys(const struct perf_known_table *from, const struct perf_known_table *to)
{
    for (const struct perf_known_bucket *bucket = from->buckets; bucket <= from->buckets + from->mask; bucket++) {
        for (uint32_t place = 0; place < bucket->count; place++) {
            size_t i = bucket->keys[place] >> to->shift;
            while (to->buckets[i].count == PERF_BUCKET_KEYS)
                i = (i + 1) & to->mask;
            perf_known_put(&to->buckets[i], bucket->keys[place], bucket->numbers[place]);
        }
    }
}

pfl_error *perf_known_reserve(struct perf_known *known, size_t more)
{
    struct perf_known_table *smaller = known->table;
    unsigned bits = smaller ? 64 - smaller->shift : FIRST_BITS;
    if (smaller && holds(bits, known->count + more))
        return NULL;
    while (!holds(bits, known->count + more))
        bits += bits < LARGE_BITS ? 2 : 1;
    size_t size = sizeof(struct perf_known_bucket) << bits;
    SCOPED_FREE struct perf_known_table *larger = NULL;
    TRY(ALLOCATE(larger, 1));
    *larger = (struct perf_known_table){size < PFL_LARGE_PAGE ? aligned_alloc(sizeof(struct perf_known_bucket), size)
                                                              : pfl_allocate_large(size),
                                        64 - bits, ((size_t)1 << bits) - 1, smaller};
    if (!larger->buckets)
        return pfl_no_memory();
    memset(larger->buckets, 0, size);
    if (smaller)
        move_keys(smaller, larger);
    known->table = TAKE(larger);
    return NULL;
}

static void free_tables(struct perf_known_table *table)
{
    while (table) {
        struct perf_known_table *outgrown = table->outgrown;
        free(table->buckets);
        free(table);
        table = outgrown;
    }
}

void perf_known_drop_outgrown(struct perf_known *known)
{
    struct perf_known_table *table = known->table;
    free_tables(table ? TAKE(table->outgrown) : NULL);
}

void perf_known_free(struct perf_known *known)
{
    free_tables(known->table);
}
