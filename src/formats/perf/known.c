#include "formats/perf/known.h"

enum { PREFETCH_DISTANCE = 24 };

pfl_error *perf_known_reserve(struct perf_known *known, size_t more)
{
    if (pfl_trie_has_room(&known->trie, more))
        return NULL;
    struct pfl_trie smaller = known->trie, larger;
    TRY(pfl_trie_enlarge(&smaller, more, &larger));
    pthread_rwlock_wrlock(&known->lock);
    known->trie = larger;
    pthread_rwlock_unlock(&known->lock);
    pfl_trie_free(&smaller);
    return NULL;
}

// Follows a sample's steps while they are known, and makes them part of what it shares. `ahead` steps are left in all.
static pfl_error *follow(const struct pfl_trie *trie, const struct perf_step *steps, size_t ahead,
                         struct perf_strand *strand, struct perf_decoded *sample)
{
    size_t shared = sample->shared, count = sample->steps, taken = 0;
    if (shared > strand->stacks.count || !trie->entries)
        return NULL;
    TRY(VEC_RESERVE(&strand->stacks, shared + count));
    uint32_t *path = strand->stacks.at, stack = shared ? path[shared - 1] : perf_root_of(sample);
    for (uint64_t label; taken < count && perf_plain_label(&steps[taken], &label); taken++) {
        if (taken + PREFETCH_DISTANCE < ahead)
            pfl_trie_prefetch(trie, steps[taken + PREFETCH_DISTANCE].path_hash);
        uint32_t child = pfl_trie_peek(trie, stack, label, steps[taken].path_hash);
        if (child == PFL_NONE)
            break;
        stack = path[shared + taken] = child;
    }
    strand->stacks.count = shared + taken;
    sample->shared += (uint32_t)taken;
    sample->steps -= (uint32_t)taken;
    sample->shared_stack = sample->shared ? stack : PFL_NONE;
    return NULL;
}

static pfl_error *skip(const struct pfl_trie *trie, struct perf_decoder *decoder, struct perf_decoded_run *run)
{
    const struct perf_step *steps = decoder->steps.at;
    size_t total = decoder->steps.count;
    for (size_t i = 0, first = 0; i < run->samples.count; i++) {
        struct perf_decoded *sample = &run->samples.at[i];
        size_t end = first + sample->steps;
        TRY(follow(trie, steps + first, total - first, &decoder->strands[perf_strand_of(sample->tid)], sample));
        for (size_t at = end - sample->steps; at < end; at++) {
            if (at + PREFETCH_DISTANCE < total && trie->entries)
                pfl_trie_prefetch(trie, steps[at + PREFETCH_DISTANCE].path_hash);
            TRY(VEC_PUSH(&run->steps, steps[at]));
        }
        first = end;
    }
    return NULL;
}

pfl_error *perf_skip_known(struct perf_known *known, struct perf_decoder *decoder, struct perf_decoded_run *run)
{
    run->steps.count = 0;
    if (!decoder->steps.count)
        return NULL;
    for (size_t i = 0; i < PERF_STRANDS; i++)
        decoder->strands[i].stacks.count = 0;
    pthread_rwlock_rdlock(&known->lock);
    pfl_error *error = skip(&(struct pfl_trie){.entries = known->trie.entries, .mask = known->trie.mask}, decoder, run);
    pthread_rwlock_unlock(&known->lock);
    return error;
}
