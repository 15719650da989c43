#include "formats/perf/numbering.h"

enum { PREFETCH_DISTANCE = 24, SAMPLES_PREFETCHED = 16 };

void perf_numbering_free(struct perf_numbering *numbering)
{
    pfl_trie_free(&numbering->known);
    pfl_map_free(&numbering->sites);
    for (size_t i = 0; i < PERF_THREAD_SLOTS; i++)
        free(numbering->paths[i].at);
}

static inline uint32_t root_of(const struct perf_decoded *sample)
{
    return sample->cut ? PFL_TRUNCATED_ROOT : PFL_NONE;
}

// A label that holds the whole site saves looking that up. False if it does not fit; the top bit is left for those.
static inline bool plain_label(const struct perf_step *step, uint64_t *out)
{
    enum { OFFSET_BITS = 49, BINARIES = 1 << 14 };
    uint64_t offset = step->offset + PFL_BIT(OFFSET_BITS - 1); // Kernel addresses are small negative numbers.
    uint32_t binary = step->binary + 1;
    *out = (uint64_t)binary << OFFSET_BITS | offset;
    return likely(offset < PFL_BIT(OFFSET_BITS) && binary < BINARIES);
}

// Follows a sample's steps while they are known, and makes them part of what it shares. `ahead` steps are left in all.
static pfl_error *follow(const struct pfl_trie *trie, const struct perf_step *steps, size_t ahead,
                         struct perf_thread_slot *thread, struct perf_stack_delta *delta, struct perf_decoded *sample)
{
    size_t shared = delta->shared, count = delta->steps, taken = 0;
    if (shared > thread->stacks.count || !trie->entries || !(shared || count))
        return NULL;
    TRY(VEC_RESERVE(&thread->stacks, shared + count));
    uint32_t *path = thread->stacks.at, stack = shared ? path[shared - 1] : root_of(sample);
    for (uint64_t label; taken < count && plain_label(&steps[taken], &label); taken++) {
        if (taken + PREFETCH_DISTANCE < ahead)
            pfl_trie_prefetch(trie, steps[taken + PREFETCH_DISTANCE].path_hash);
        uint32_t child = pfl_trie_peek(trie, stack, label, steps[taken].path_hash);
        if (child == PFL_NONE)
            break;
        stack = path[shared + taken] = child;
    }
    thread->stacks.count = shared + taken;
    delta->shared += (uint32_t)taken;
    delta->steps -= (uint32_t)taken;
    sample->stack = delta->shared ? stack : PFL_NONE;
    return NULL;
}

static pfl_error *skip(const struct pfl_trie *trie, struct perf_decoder *decoder, struct perf_decoded_run *run)
{
    const struct perf_step *steps = decoder->steps.at;
    size_t total = decoder->steps.count;
    for (size_t i = 0, first = 0; i < decoder->deltas.count; i++) {
        struct perf_stack_delta delta = decoder->deltas.at[i];
        struct perf_decoded *sample = &run->contents.samples.at[delta.sample];
        size_t end = first + delta.steps;
        TRY(follow(trie, steps + first, total - first, &decoder->threads[delta.slot], &delta, sample));
        if (delta.steps || sample->stack == PFL_NONE)
            TRY(VEC_PUSH(&run->deltas, delta));
        for (size_t at = end - delta.steps; at < end; at++) {
            if (at + PREFETCH_DISTANCE < total && trie->entries)
                pfl_trie_prefetch(trie, steps[at + PREFETCH_DISTANCE].path_hash);
            TRY(VEC_PUSH(&run->steps, steps[at]));
        }
        first = end;
    }
    return NULL;
}

pfl_error *perf_skip_known(struct perf_numbering *numbering, struct perf_decoder *decoder, struct perf_decoded_run *run)
{
    run->steps.count = run->deltas.count = 0;
    if (!decoder->steps.count)
        return NULL;
    for (size_t i = 0; i < PERF_THREAD_SLOTS; i++)
        decoder->threads[i].stacks.count = 0;
    pthread_rwlock_rdlock(&numbering->lock);
    pfl_error *error =
        skip(&(struct pfl_trie){.entries = numbering->known.entries, .mask = numbering->known.mask}, decoder, run);
    pthread_rwlock_unlock(&numbering->lock);
    return error;
}

static pfl_error *reserve(struct perf_numbering *numbering, size_t more)
{
    if (pfl_trie_has_room(&numbering->known, more))
        return NULL;
    struct pfl_trie smaller = numbering->known, larger;
    TRY(pfl_trie_enlarge(&smaller, more, &larger));
    pthread_rwlock_wrlock(&numbering->lock);
    numbering->known = larger;
    pthread_rwlock_unlock(&numbering->lock);
    pfl_trie_free(&smaller);
    return NULL;
}

static inline pfl_error *site_of(struct perf_numbering *numbering, const struct perf_step *step, uint32_t *out)
{
    *out = pfl_map_get(&numbering->sites, step->binary, step->offset);
    if (likely(*out != PFL_NONE))
        return NULL;
    TRY(pfl_add_site(numbering->raw, step->binary, step->offset, out));
    return pfl_map_put(&numbering->sites, step->binary, step->offset, *out);
}

// Most steps that come here make a new stack, and each would wait for memory three times.
static ALWAYS_INLINE void prefetch_ahead(const struct perf_numbering *numbering, const struct perf_step *step,
                                         size_t left)
{
    enum { AHEAD = 12 };
    const struct pfl_map *sites = &numbering->sites;
    if (left <= AHEAD || !sites->entries)
        return;
    pfl_trie_prefetch_new(&numbering->known, step[AHEAD].path_hash);
    __builtin_prefetch(&sites->entries[pfl_hash(step[AHEAD].offset, step[AHEAD].binary) & sites->mask]);
}

// `*stack` is the parent, and becomes the stack of the step.
static inline pfl_error *take_step(struct perf_numbering *numbering, const struct perf_step *step, uint32_t *stack)
{
    uint32_t parent = *stack, site;
    uint64_t label;
    if (!plain_label(step, &label)) {
        TRY(site_of(numbering, step, &site));
        label = PFL_BIT(63) | site;
    }
    *stack = pfl_trie_find(&numbering->known, parent, label, step->path_hash);
    if (*stack != PFL_NONE)
        return NULL;
    TRY(site_of(numbering, step, &site));
    TRY(pfl_add_raw_stack(numbering->raw, parent, site, stack));
    pfl_trie_put(&numbering->known, parent, label, step->path_hash, *stack);
    return NULL;
}

pfl_error *perf_number_stacks(struct perf_numbering *numbering, struct perf_decoded_run *run)
{
    TRY(reserve(numbering, run->steps.count));
    struct perf_decoded *samples = run->contents.samples.at;
    for (size_t i = 0, next = 0; i < run->deltas.count; i++) {
        const struct perf_stack_delta *delta = &run->deltas.at[i];
        if (i + SAMPLES_PREFETCHED < run->deltas.count) // They may lie in another core's cache.
            __builtin_prefetch(&samples[delta[SAMPLES_PREFETCHED].sample]);
        struct perf_decoded *sample = &samples[delta->sample];
        __typeof__(numbering->paths[0]) *path = &numbering->paths[delta->slot];
        size_t depth = delta->shared, count = depth + delta->steps;
        TRY(VEC_RESERVE(path, count));
        uint32_t stack = !depth ? root_of(sample) : sample->stack != PFL_NONE ? sample->stack : path->at[depth - 1];
        for (; depth < count; depth++, next++) {
            prefetch_ahead(numbering, &run->steps.at[next], run->steps.count - next);
            TRY(take_step(numbering, &run->steps.at[next], &stack));
            path->at[depth] = stack;
        }
        sample->stack = count ? stack : PFL_NONE;
    }
    return NULL;
}
