#include "formats/darshan/adler.h"

#include <libdeflate.h>

#ifdef __x86_64__
#include <immintrin.h>

/** Over a run, no 32-bit lane overflows. */
enum { MODULUS = 65521, STEP = 64, RUN = 4096, AHEAD = 4096 };

__attribute__((target("avx2"))) static int64_t sum_lanes(__m256i vector)
{
    int32_t lanes[8];
    int64_t sum = 0;
    memcpy(lanes, &vector, sizeof lanes);
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        sum += lanes[i];
    return sum;
}

// `low` sums the bytes, and `high` each value of `low`: a byte counts once for every byte from it to the end.
__attribute__((target("avx2"))) static uint32_t sum_runs(uint32_t before, const uint8_t *at, size_t runs)
{
    const __m256i zero = _mm256_setzero_si256(), ones = _mm256_set1_epi16(1);
    // Each weight lacks half a step. So those of the later half are negative, and two steps add up in 16 bits.
    const __m256i earlier =
        _mm256_set_epi64x(0x0102030405060708, 0x090a0b0c0d0e0f10, 0x1112131415161718, 0x191a1b1c1d1e1f20);
    const __m256i later = _mm256_sub_epi8(earlier, _mm256_set1_epi8(STEP / 2));
    int64_t low = before & 0xffff, high = before >> 16;
    while (runs--) {
        __m256i sums = zero, sums_before = zero, weighted = zero;
        for (const uint8_t *end = at + RUN; at < end;) {
            __m256i pairs = zero;
#pragma GCC unroll 2
            for (size_t i = 0; i < 2; i++, at += STEP) {
                // NOLINTNEXTLINE(performance-no-int-to-ptr): it may be past the end.
                __builtin_prefetch((const void *)((uintptr_t)at + AHEAD));
                __m256i first = _mm256_loadu_si256((const void *)at),
                        second = _mm256_loadu_si256((const void *)(at + 32));
                sums_before = _mm256_add_epi32(sums_before, sums);
                sums = _mm256_add_epi32(sums,
                                        _mm256_add_epi32(_mm256_sad_epu8(first, zero), _mm256_sad_epu8(second, zero)));
                pairs = _mm256_add_epi16(
                    pairs, _mm256_add_epi16(_mm256_maddubs_epi16(first, earlier), _mm256_maddubs_epi16(second, later)));
            }
            weighted = _mm256_add_epi32(weighted, _mm256_madd_epi16(pairs, ones));
        }
        int64_t sum = sum_lanes(sums);
        high = (high + low * RUN + sum_lanes(sums_before) * STEP + sum * (STEP / 2) + sum_lanes(weighted)) % MODULUS;
        low = (low + sum) % MODULUS;
    }
    return (uint32_t)(high << 16 | low);
}
#endif

uint32_t darshan_adler32(uint32_t before, const void *bytes, size_t size)
{
#ifdef __x86_64__
    if (size >= RUN && __builtin_cpu_supports("avx2"))
        return libdeflate_adler32(sum_runs(before, bytes, size / RUN), (const char *)bytes + size - size % RUN,
                                  size % RUN);
#endif
    return libdeflate_adler32(before, bytes, size);
}
