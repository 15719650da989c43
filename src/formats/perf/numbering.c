#include "formats/perf/numbering.h"

enum { STEPS_AHEAD = 24 };

pfl_error *perf_numbering_init(struct perf_numbering *numbering, struct pfl_raw_stacks *raw)
{
    numbering->raw = raw;
    TRY(perf_known_reserve(&numbering->stacks, 0));
    return perf_known_reserve(&numbering->sites, 0);
}

void perf_numbering_free(struct perf_numbering *numbering)
{
    perf_known_free(&numbering->stacks);
    perf_known_free(&numbering->sites);
}

void perf_numbering_tidy(struct perf_numbering *numbering)
{
    perf_known_drop_outgrown(&numbering->stacks);
    perf_known_drop_outgrown(&numbering->sites);
}

static inline uint64_t site_key(const struct perf_step *step)
{
    return perf_site_label(step->binary, step->offset) * UINT64_C(0x9e3779b97f4a7c15);
}

// The path after so many of a delta's steps.
static inline uint64_t path_after(const struct perf_stack_delta *delta, const struct perf_step *steps, size_t count)
{
    return *(count ? &steps[count - 1].path : &delta->base_path);
}

/** A stack whose leaf is new. Its steps from `known` on are new too. */
struct search {
    const struct perf_stack_delta *delta;
    const struct perf_step *steps;
    uint32_t known, base;
};

// Asks for what the next round will read, and for the site of the step that has turned out to be new.
static ALWAYS_INLINE void prefetch_caller(const struct perf_known_table *stacks, const struct perf_known_table *sites,
                                          const struct search *search)
{
    if (!search->known)
        return;
    perf_known_prefetch(stacks, path_after(search->delta, search->steps, search->known - 1));
    perf_known_prefetch(sites, site_key(&search->steps[search->known - 1]));
}

// All searches go one caller further in each round, so they wait for memory together.
static void find_known_callers(const struct perf_known_table *stacks, const struct perf_known_table *sites,
                               struct search *searches, size_t count)
{
    struct search *open[PERF_MOST_MET];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        open[left] = &searches[i];
        left += searches[i].known != 0;
    }
    while (left) {
        size_t kept = 0;
        for (size_t i = 0; i < left; i++) {
            struct search *search = open[i];
            search->base = perf_known_find(stacks, path_after(search->delta, search->steps, --search->known));
            if (search->base == PFL_NONE && search->known) {
                open[kept++] = search;
                prefetch_caller(stacks, sites, search);
            }
        }
        left = kept;
    }
}

static pfl_error *keep_new_steps(const struct search *search, struct perf_stack_deltas *fresh)
{
    struct perf_stack_delta delta = *search->delta;
    bool is_cut = delta.base_path == PERF_CUT_PATH;
    delta.has_base = search->base != PFL_NONE || delta.base_path == PERF_WHOLE_PATH || is_cut;
    *delta.stack = search->base == PFL_NONE && is_cut ? PFL_TRUNCATED_ROOT : search->base;
    delta.steps -= search->known;
    TRY(VEC_RESERVE(&fresh->steps, fresh->steps.count + delta.steps));
    for (size_t i = 0, first = fresh->steps.count; i < delta.steps; i++)
        fresh->steps.at[first + i] = search->steps[search->known + i];
    fresh->steps.count += delta.steps;
    return VEC_PUSH(&fresh->list, delta);
}

pfl_error *perf_skip_known(const struct perf_numbering *numbering, struct perf_stack_deltas *met,
                           struct perf_stack_deltas *fresh)
{
    const struct perf_known_table stacks = *numbering->stacks.table, sites = *numbering->sites.table;
    const struct perf_stack_delta *deltas = met->list.at;
    const struct perf_step *steps = met->steps.at;
    size_t count = met->list.count, first_fresh = fresh->steps.count, missed = 0;
    met->list.count = met->steps.count = 0;
    struct search searches[PERF_MOST_MET];
    for (size_t i = 0, at = 0; i < count; at += deltas[i++].steps) {
        uint32_t stack = perf_known_find(&stacks, path_after(&deltas[i], steps + at, deltas[i].steps));
        if (stack == PFL_NONE) {
            searches[missed++] = (struct search){&deltas[i], steps + at, deltas[i].steps, PFL_NONE};
            prefetch_caller(&stacks, &sites, &searches[missed - 1]);
        }
        *deltas[i].stack = stack;
    }
    find_known_callers(&stacks, &sites, searches, missed);
    for (size_t i = 0; i < missed; i++)
        TRY(keep_new_steps(&searches[i], fresh));
    for (size_t i = first_fresh; i < fresh->steps.count; i++)
        fresh->steps.at[i].site = perf_known_find(&sites, site_key(&fresh->steps.at[i]));
    return NULL;
}

static pfl_error *number_site(struct perf_numbering *numbering, const struct perf_step *step, uint32_t *out)
{
    TRY(perf_known_reserve(&numbering->sites, 1));
    struct perf_known_bucket *bucket;
    *out = perf_known_seek(numbering->sites.table, site_key(step), &bucket);
    if (*out != PFL_NONE)
        return NULL;
    TRY(pfl_add_site(numbering->raw, step->binary, step->offset, out));
    perf_known_put(bucket, site_key(step), *out);
    numbering->sites.count++;
    return NULL;
}

pfl_error *perf_number_stacks(struct perf_numbering *numbering, const struct perf_stack_deltas *fresh)
{
    TRY(perf_known_reserve(&numbering->stacks, fresh->steps.count));
    const struct perf_known_table stacks = *numbering->stacks.table;
    const struct perf_step *steps = fresh->steps.at;
    for (size_t i = 0; i < MIN(fresh->steps.count, STEPS_AHEAD); i++)
        perf_prefetch_to_write(perf_known_bucket_of(&stacks, steps[i].path));
    for (size_t i = 0, at = 0; i < fresh->list.count; i++) {
        const struct perf_stack_delta *delta = &fresh->list.at[i];
        if (i + STEPS_AHEAD < fresh->list.count) // The sample may lie in another core's cache.
            perf_prefetch_to_write(delta[STEPS_AHEAD].stack);
        uint32_t stack = delta->has_base ? *delta->stack : perf_known_find(&stacks, delta->base_path);
        for (size_t end = at + delta->steps; at < end; at++) {
            if (at + STEPS_AHEAD < fresh->steps.count)
                perf_prefetch_to_write(perf_known_bucket_of(&stacks, steps[at + STEPS_AHEAD].path));
            uint32_t parent = stack, site = steps[at].site;
            struct perf_known_bucket *bucket;
            stack = perf_known_seek(&stacks, steps[at].path, &bucket);
            if (stack != PFL_NONE)
                continue;
            if (unlikely(site == PFL_NONE))
                TRY(number_site(numbering, &steps[at], &site));
            TRY(pfl_add_raw_stack(numbering->raw, parent, site, &stack));
            perf_known_put(bucket, steps[at].path, stack);
        }
        *delta->stack = stack;
    }
    numbering->stacks.count = numbering->raw->stacks.count;
    return NULL;
}
