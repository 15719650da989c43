#include "base/long_work.h"

/** Fewer items are sorted without a look at the job. */
enum { STEP = 1 << 16 };

struct sorting {
    const struct pfl_job *job;
    size_t size;
    int (*order)(const void *, const void *);
    size_t largest_half;
    char *scratch; /**< For that many bytes, once some halves are out of order. */
};

// What is out of order in the first half moves out of the way. The rest of it always fits the gap that is left.
static pfl_error *merge(struct sorting *sorting, char *items, size_t half, size_t count)
{
    size_t size = sorting->size;
    char *second = items + half * size, *end = items + count * size;
    char *out = items + size * FIRST_WITHOUT(i, 0, half, sorting->order(items + i * size, second) <= 0);
    if (!sorting->scratch)
        TRY(ALLOCATE(sorting->scratch, sorting->largest_half));
    const char *first = sorting->scratch, *first_end = mempcpy(sorting->scratch, out, (size_t)(second - out));
    pfl_error *error = NULL;
    for (size_t done = 1; first < first_end && second < end && !error; done++, out += size) {
        bool second_leads = sorting->order(first, second) > 0;
        memcpy(out, second_leads ? second : first, size);
        second += second_leads ? size : 0;
        first += second_leads ? 0 : size;
        error = pfl_check_turn(sorting->job, done);
    }
    memcpy(out, first, (size_t)(first_end - first));
    return error;
}

static pfl_error *sort(struct sorting *sorting, char *items, size_t count)
{
    size_t half = count / 2;
    char *second = items + half * sorting->size;
    if (count >= STEP)
        TRY(pfl_job_check(sorting->job));
    if (half > 1)
        TRY(sort(sorting, items, half));
    if (count - half > 1)
        TRY(sort(sorting, second, count - half));
    return sorting->order(second - sorting->size, second) <= 0 ? NULL : merge(sorting, items, half, count);
}

pfl_error *pfl_long_sort(const struct pfl_job *job, void *items, size_t count, size_t size,
                         int (*order)(const void *, const void *))
{
    struct sorting sorting = {job, size, order, count / 2 * size};
    pfl_error *error = count > 1 ? sort(&sorting, items, count) : NULL;
    free(sorting.scratch);
    return error;
}
