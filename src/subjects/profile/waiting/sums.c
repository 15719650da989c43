// Adds up time by who waited where, and by what another thread did meanwhile.
#include "subjects/profile/waiting/threads.h"

void pfl_wait_sums_free(struct pfl_wait_sums *sums)
{
    free(sums->list.at);
    pfl_map_free(&sums->halves);
    pfl_map_free(&sums->index);
}

static pfl_error *number_half(struct pfl_map *halves, uint32_t track, struct pfl_doing doing, uint32_t *out)
{
    uint64_t key = (uint64_t)doing.function << 32 | doing.kind;
    *out = (uint32_t)MIN(pfl_map_get(halves, track, key), halves->count);
    return *out == halves->count ? pfl_map_put(halves, track, key, *out) : NULL;
}

pfl_error *pfl_wait_sums_add(struct pfl_wait_sums *sums, struct pfl_wait_sum more)
{
    if (more.duration <= 0)
        return NULL;
    uint32_t waiting, meanwhile;
    TRY(number_half(&sums->halves, more.track, more.waiting, &waiting));
    TRY(number_half(&sums->halves, more.waker, more.meanwhile, &meanwhile));
    uint32_t known = pfl_map_get(&sums->index, waiting, meanwhile);
    if (known != PFL_NONE) {
        sums->list.at[known].duration += more.duration;
        return NULL;
    }
    TRY(pfl_map_put(&sums->index, waiting, meanwhile, sums->list.count));
    return VEC_PUSH(&sums->list, more);
}

static int longest_first(const void *left, const void *right, void *costs)
{
    const struct pfl_wait_sum *a = left, *b = right;
    int order = ORDER(b->duration, a->duration);
    order = order ? order : ORDER(a->track, b->track);
    order = order ? order : ORDER(a->waker, b->waker);
    order = order ? order : ORDER(a->waiting.kind, b->waiting.kind);
    order = order ? order : ORDER(a->meanwhile.kind, b->meanwhile.kind);
    order = order ? order : pfl_function_order(costs, a->waiting.function, b->waiting.function);
    return order ? order : pfl_function_order(costs, a->meanwhile.function, b->meanwhile.function);
}

void pfl_wait_sums_sort(struct pfl_wait_sums *sums, const struct pfl_costs *costs)
{
    if (sums->list.count)
        qsort_r(sums->list.at, sums->list.count, sizeof *sums->list.at, longest_first, (void *)costs);
}
