#include "formats/pprof/paths.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"

enum { BLOCK = 128, USUAL_PROBES = 3 };

struct __attribute__((packed, aligned(4))) pprof_known_path {
    uint64_t hash;
    uint32_t stored; /**< The stack plus one; 0 in a free slot. */
};

static struct pprof_known_path *seek(const struct pprof_known_paths *known, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        struct pprof_known_path *slot = &known->slots[i & known->mask];
        if (slot->hash == hash || !slot->stored)
            return slot;
    }
}

pfl_error *pprof_reserve_paths(struct pprof_known_paths *known, size_t count)
{
    if (known->slots && 3 * count <= 2 * known->mask)
        return NULL;
    struct pprof_known_paths larger = {.mask = 63, .count = known->count, .empty = known->empty};
    while (3 * count > 2 * larger.mask)
        larger.mask = 2 * larger.mask + 1;
    TRY(ALLOCATE(larger.slots, larger.mask + 1));
    pfl_claim_pages(larger.slots, (larger.mask + 1) * sizeof *larger.slots);
    for (size_t i = 0; known->slots && i <= known->mask; i++)
        if (known->slots[i].stored)
            *seek(&larger, known->slots[i].hash) = known->slots[i];
    free(known->slots);
    *known = larger;
    return NULL;
}

static size_t end_of_id(const struct pprof_path *path, size_t offset)
{
    while (path->ids.at[offset++] & 128)
        continue;
    return offset;
}

static pfl_error *add_step(struct pprof_path *path, size_t offset)
{
    size_t size = path->ids.size - offset;
    uint64_t hash = XXH3_64bits(path->ids.at + offset, size % BLOCK);
    return VEC_PUSH(&path->steps, (struct pprof_step){offset, hash ^ path->seeds.at[size / BLOCK]});
}

pfl_error *pprof_prepare_path(const struct pprof_known_paths *known, struct pprof_path *path)
{
    path->seeds.count = path->steps.count = 0;
    uint64_t seed = 0;
    TRY(VEC_PUSH(&path->seeds, seed));
    for (size_t end = path->ids.size; end >= BLOCK; end -= BLOCK)
        TRY(VEC_PUSH(&path->seeds, seed = XXH3_64bits_withSeed(path->ids.at + end - BLOCK, BLOCK, seed + 1)));
    for (size_t i = 0, at = 0; i < USUAL_PROBES && at < path->ids.size; i++, at = end_of_id(path, at)) {
        TRY(add_step(path, at));
        __builtin_prefetch(&known->slots[path->steps.at[i].hash & known->mask]);
    }
    return NULL;
}

static pfl_error *add_stack(struct pprof_profile *profile, const uint8_t *sample, struct pfl_wire in, uint32_t *stack)
{
    const char *path = profile->source->input.path;
    struct pfl_batch *rows = profile->source->held.of[TABLE_stacks];
    uint64_t id = 0;
    if (!pfl_wire_number(&in, &id))
        return pfl_corrupt(path, pprof_offset(profile, sample), "a sample has a location whose id is too long");
    uint32_t location = pprof_find(&profile->locations, id);
    if (location == PFL_NONE)
        return pfl_corrupt(path, pprof_offset(profile, sample),
                           "a sample has location %" PRIu64 ", which the profile does not have", id);
    if (!profile->places[location].count)
        TRY(pprof_place(profile, location));
    struct pprof_location place = profile->places[location];
    if (rows->rows + place.count > INT32_MAX)
        return pfl_fail(PFL_LIMIT, path, "take a shorter profile",
                        "the stacks have more than the limit of 2^31 frames");
    for (uint32_t i = 0; i < place.count; i++) {
        struct stacks_row row = {(uint32_t)rows->rows, *stack, place.first + i};
        TRY(stacks_add(rows, row));
        *stack = row.stack;
    }
    return NULL;
}

static pfl_error *find_no_stack(struct pprof_profile *profile, struct pprof_known_paths *known, uint32_t *out)
{
    struct pfl_batch *frames = profile->source->held.of[TABLE_frames], *stacks = profile->source->held.of[TABLE_stacks];
    if (!known->empty) {
        struct frames_row frame = pfl_frame_of(0);
        frame.frame = (uint32_t)frames->rows;
        TRY(pfl_intern(&profile->source->names, pfl_cstr("[no stack]"), &frame.function));
        TRY(frames_add(frames, frame));
        TRY(stacks_add(stacks, (struct stacks_row){(uint32_t)stacks->rows, PFL_NONE, frame.frame}));
        known->empty = (uint32_t)stacks->rows;
    }
    *out = known->empty - 1;
    return NULL;
}

pfl_error *pprof_find_stack(struct pprof_profile *profile, struct pprof_known_paths *known, struct pprof_path *path,
                            const uint8_t *sample, uint32_t *out)
{
    if (!path->ids.size)
        return find_no_stack(profile, known, out);
    size_t unknown = 0;
    *out = PFL_NONE;
    for (size_t at = 0; at < path->ids.size; at = end_of_id(path, at), unknown++) {
        if (unknown == path->steps.count)
            TRY(add_step(path, at));
        *out = seek(known, path->steps.at[unknown].hash)->stored - 1;
        if (*out != PFL_NONE)
            break;
    }
    TRY(pprof_reserve_paths(known, known->count + unknown));
    while (unknown--) {
        struct pprof_step step = path->steps.at[unknown];
        struct pfl_str rest = {path->ids.at + step.offset, path->ids.size - step.offset};
        TRY(add_stack(profile, sample, pfl_wire_of(rest), out));
        *seek(known, step.hash) = (struct pprof_known_path){step.hash, *out + 1};
        known->count++;
    }
    return NULL;
}
