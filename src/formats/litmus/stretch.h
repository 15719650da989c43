// Records with no hole between them, and columns in which vectors find the next record of a CPU or a task.
#pragma once

#include "formats/litmus/timestamp.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { FT_CHUNK = 512, FT_LANES = 16, FT_MASK_BITS = 64 };

/** A search reads past `count`, and ignores what it finds there. */
struct ft_stretch {
    const struct ft_record *records;
    size_t count;
    uint8_t kinds[FT_CHUNK + FT_MASK_BITS], cpus[FT_CHUNK + FT_LANES];
    uint16_t pids[FT_CHUNK + FT_LANES];
};

/** `kinds` are by id, and then by CPU. */
void ft_stretch_fill(struct ft_stretch *restrict stretch, const struct ft_record *restrict records, size_t count,
                     const uint8_t *restrict kinds, bool has_pids);

typedef uint8_t ft_bytes __attribute__((vector_size(FT_LANES), aligned(1), may_alias));
typedef uint16_t ft_shorts __attribute__((vector_size(FT_LANES), aligned(1), may_alias));

/** A bit for each byte of a comparison. */
static inline unsigned ft_bits_of(ft_bytes equal)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)equal);
#else
    uint64_t halves[2];
    memcpy(halves, &equal, sizeof halves);
    const uint64_t own_bits = 0x8040201008040201, add_bytes = 0x0101010101010101;
    return (unsigned)((halves[0] & own_bits) * add_bytes >> 56 | (halves[1] & own_bits) * add_bytes >> 56 << 8);
#endif
}

/** A bit for each of the FT_MASK_BITS records from `first` on that is of a kind. */
static inline uint64_t ft_of_kind(const struct ft_stretch *stretch, size_t first, uint8_t kind)
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < FT_MASK_BITS; i += FT_LANES)
        bits |= (uint64_t)ft_bits_of((ft_bytes)(*(const ft_bytes *)&stretch->kinds[first + i] == kind)) << i;
    return stretch->count - first < FT_MASK_BITS ? bits & ((UINT64_C(1) << (stretch->count - first)) - 1) : bits;
}

/** The first record of a CPU from `from` on, which is at most `count`. If there is none, `count` or more. */
static inline size_t ft_next_of_cpu(const struct ft_stretch *stretch, size_t from, uint8_t cpu)
{
    do {
        unsigned bits = ft_bits_of((ft_bytes)(*(const ft_bytes *)&stretch->cpus[from] == cpu));
        if (likely(bits))
            return from + (unsigned)__builtin_ctz(bits);
    } while ((from += FT_LANES) < stretch->count);
    return from;
}

/** The same for a task. */
static inline size_t ft_next_of_task(const struct ft_stretch *stretch, size_t from, uint16_t pid)
{
    do {
        const ft_shorts *pids = (const ft_shorts *)&stretch->pids[from];
        unsigned bits = ft_bits_of((ft_bytes)(pids[0] == pid)) | ft_bits_of((ft_bytes)(pids[1] == pid)) << FT_LANES;
        if (likely(bits))
            return from + (unsigned)__builtin_ctz(bits) / sizeof pid;
    } while ((from += FT_LANES) < stretch->count);
    return from;
}
